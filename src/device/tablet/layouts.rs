//! Where a pen's fields lie in a report.

use std::ops::{Range, RangeInclusive};

use super::{Point, Report, Scale};

/// Little-endian bits of a report, counted from its first.
#[derive(Clone, Debug)]
pub struct Bits {
    pub range: Range<usize>,
    pub is_signed: bool,
}

impl Bits {
    fn of(&self, report: &[u8]) -> Option<i32> {
        let bytes = report.get(self.range.start / 8..self.range.end.div_ceil(8))?;
        let word = bytes.iter().rev().fold(0u64, |word, byte| word << 8 | u64::from(*byte)) >> (self.range.start % 8);
        let spare = 64 - self.range.len().clamp(1, 32);
        Some(if self.is_signed {
            ((word << spare).cast_signed() >> spare) as i32
        } else {
            (word << spare >> spare) as i32
        })
    }
}

/// A report whose fields each lie in one run of bits: Wacom's layouts B to E, and any that a descriptor gives.
#[derive(Clone, Debug)]
pub struct Fields {
    pub id: Option<u8>,
    pub lengths: RangeInclusive<usize>,
    pub scale: Scale,
    pub position: [Bits; 2],
    pub pressure: Bits,
    pub tilt: [Option<Bits>; 2],
    pub height: Option<Bits>,
    pub tip: Option<Bits>,
    pub erasers: Vec<Bits>,
    /// Set while the position means something.
    pub in_range: Option<Bits>,
    /// Set while the pressure does.
    pub has_pressure: Option<Bits>,
}

impl Fields {
    pub fn fits(&self, id: u8, length: usize) -> bool {
        self.id.is_none_or(|own| own == id) && self.lengths.contains(&length)
    }

    /// `None` for another kind of report.
    pub fn decode(&self, report: &[u8]) -> Option<Report> {
        self.fits(*report.first()?, report.len()).then_some(())?;
        let value = |bits: &Option<Bits>| bits.as_ref().and_then(|bits| bits.of(report));
        if value(&self.in_range) == Some(0) {
            return Some(Report::OutOfRange);
        }
        let pressure = if value(&self.has_pressure) == Some(0) { 0 } else { self.pressure.of(report)? };
        let point = Point {
            x: self.position[0].of(report)?,
            y: self.position[1].of(report)?,
            pressure,
            tilt: self.tilt.each_ref().map(|bits| value(bits).unwrap_or(0)),
            height: value(&self.height).unwrap_or(0),
            is_touching: value(&self.tip).map_or(pressure > 0, |tip| tip != 0),
            is_eraser: self.erasers.iter().any(|bits| bits.of(report) == Some(1)),
        };
        Some(Report::Pen(point, self.scale))
    }

    /// `layout` is B, C, D or E.
    pub fn wacom(layout: char, scale: Scale) -> Self {
        let bytes =
            |first: usize, count: usize, is_signed: bool| Bits { range: 8 * first..8 * (first + count), is_signed };
        // Id, lengths, flags byte, eraser bits, "position valid" bit, bytes for x, bytes for a tilt, height byte.
        let (id, lengths, flags, erasers, valid, width, tilt_width, height) = match layout {
            'B' => (0x02, 9..=10, 1, 3..4, 6, 2, 0, 8),
            'C' => (0x10, 27..=usize::MAX, 1, 3..5, 5, 3, 1, 16),
            'D' => (0x1E, 34..=usize::MAX, 2, 4..6, 6, 3, 2, 19),
            _ => (0x1F, 18..=usize::MAX, 2, 4..6, 6, 2, 2, 13),
        };
        let flag = |bit: usize| Bits { range: 8 * flags + bit..8 * flags + bit + 1, is_signed: false };
        let pressure = flags + 1 + 2 * width;
        Self {
            id: Some(id),
            lengths,
            scale,
            position: [0, 1].map(|axis| bytes(flags + 1 + axis * width, width, false)),
            pressure: bytes(pressure, 2, false),
            tilt: [0, 1]
                .map(|axis| (tilt_width > 0).then(|| bytes(pressure + 2 + axis * tilt_width, tilt_width, true))),
            height: Some(bytes(height, 1, false)),
            tip: Some(flag(0)),
            erasers: erasers.map(flag).collect(),
            in_range: Some(flag(valid)),
            has_pressure: (layout == 'B').then(|| flag(5)),
        }
    }
}

/// The Intuos2 to Intuos Pro generation 1: ten big-endian bytes, with fields split across them.
#[derive(Clone, Debug, Default)]
pub struct LayoutA {
    pub id: u8,
    /// The lowest bit of x and y is not a count.
    pub is_intuos2: bool,
    pub has_tilt: bool,
    /// From the last entry packet. A pen that was already in range sends none, and is taken to be the tip.
    is_eraser: bool,
    /// An art pen sends its rotation in place of the pressure in every other report.
    pressure: i32,
}

impl LayoutA {
    pub fn new(id: u8, is_intuos2: bool, has_tilt: bool) -> Self {
        Self { id, is_intuos2, has_tilt, ..Self::default() }
    }

    pub fn decode(&mut self, report: &[u8], scale: Scale) -> Report {
        let Some(bytes) = <[u8; 10]>::try_from(report).ok().filter(|bytes| bytes[0] == self.id) else {
            return Report::Other;
        };
        let [_, kind, x_high, x_low, y_high, y_low, p, q, r, rest] = bytes.map(i32::from);
        match (kind, kind >> 1 & 0xF) {
            (0xC0..=0xC3, _) => {
                (self.is_eraser, self.pressure) = (x_low & 0x80 != 0, 0);
                return Report::OutOfRange;
            }
            (0x20 | 0x21, _) => return Report::OutOfRange,
            (0x80 | 0x81, _) => {
                (self.is_eraser, self.pressure) = (false, 0);
                return Report::OutOfRange;
            }
            (0xA0.., 0..=3) => {
                self.pressure = (p << 3 | q >> 6 << 1 | kind & 1) >> i32::from(scale.top_pressure < 2047)
            }
            (0xA0.., 5 | 10) => {}
            _ => return Report::Other,
        }
        let coarse = i32::from(self.is_intuos2);
        let point = Point {
            x: (x_high << 9 | x_low << 1 | rest >> 1 & 1) >> coarse,
            y: (y_high << 9 | y_low << 1 | rest & 1) >> coarse,
            pressure: self.pressure,
            tilt: if self.has_tilt && kind >> 1 & 0xF <= 3 {
                [((q & 0x3F) << 1 | r >> 7) - 64, (r & 0x7F) - 64]
            } else {
                [0; 2]
            },
            height: rest >> 2 >> coarse,
            is_touching: self.pressure > 10,
            is_eraser: self.is_eraser,
        };
        Report::Pen(point, scale)
    }
}
