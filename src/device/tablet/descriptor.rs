//! What a HID report descriptor says about a pen.

use hidreport::{Field, FieldAttributes, Report, ReportDescriptor, VariableField};

use super::Scale;
use super::layouts::{Bits, Fields};

const DIGITIZER_PAGES: [u16; 2] = [0x0D, 0xFF0D];

pub fn parse(bytes: &[u8]) -> Option<ReportDescriptor> {
    is_modest(bytes).then(|| ReportDescriptor::try_from(bytes).ok())?
}

/// The parser makes a field for every count that it is given, and panics on a usage with no page, or on popping more
/// than was pushed.
fn is_modest(mut bytes: &[u8]) -> bool {
    let (is_short, mut collections, mut usage_minimum) = (bytes.len() <= 4096, 0usize, 0);
    let (mut has_page, mut pushed) = (false, Vec::new());
    while let Some((prefix, rest)) = bytes.split_first().filter(|_| is_short) {
        let Some((data, rest)) = rest.split_at_checked([0, 1, 2, 4][usize::from(prefix & 3)]) else { return false };
        let value = data.iter().rev().fold(0u32, |value, byte| value << 8 | u32::from(*byte));
        match prefix & 0xFC {
            0x74 | 0x94 if value > 4096 => return false,
            0x18 => usage_minimum = value,
            0x28 if value.wrapping_sub(usage_minimum) > 0xFFFF => return false,
            0x04 => has_page = true,
            0x80 | 0x90 | 0xB0 | 0xA0 if !has_page => return false,
            0xA4 => pushed.push(has_page),
            0xB4 if pushed.is_empty() => return false,
            0xB4 => has_page = pushed.pop() == Some(true),
            0xA0 => collections += 1,
            0xC0 if collections == 0 => return false,
            0xC0 => collections -= 1,
            _ => {}
        }
        bytes = rest;
    }
    is_short
}

fn id(report: &impl Report) -> Option<u8> {
    report.report_id().map(u8::from)
}

pub fn report_lengths(descriptor: &ReportDescriptor) -> Vec<(u8, usize)> {
    descriptor.input_reports().iter().map(|report| (id(report).unwrap_or(0), report.size_in_bytes())).collect()
}

fn logical_span(field: &VariableField) -> f64 {
    f64::from(i32::from(field.logical_maximum)) - f64::from(i32::from(field.logical_minimum))
}

fn mm_per_count(field: &VariableField) -> Option<f64> {
    let mm_per_unit =
        [(0x11, 10.0), (0x13, 25.4)].into_iter().find(|(unit, _)| field.unit.map(u32::from) == Some(*unit))?.1;
    let span = f64::from(i32::from(field.physical_maximum?)) - f64::from(field.physical_minimum.map_or(0, i32::from));
    // The exponent is a signed half byte, though some write a whole one.
    let exponent = (i32::from(field.unit_exponent?) << 28) >> 28;
    let size_mm = span * 10f64.powi(exponent) * mm_per_unit;
    (30.0..2000.0).contains(&size_mm).then(|| size_mm / logical_span(field))
}

fn pen(report: &impl Report) -> Option<Fields> {
    let variables = report
        .fields()
        .iter()
        .filter_map(|field| if let Field::Variable(variable) = field { Some(variable) } else { None });
    let find = |pages: &[u16], usage: u16| {
        let is_it = |field: &&VariableField| {
            pages.contains(&field.usage.usage_page.into()) && u16::from(field.usage.usage_id) == usage
        };
        variables
            .clone()
            .find(is_it)
            .filter(|field| field.bits.len() <= 32 && !field.is_relative() && logical_span(field) > 0.0)
    };
    let bits = |field: &VariableField| Bits { range: field.bits.clone(), is_signed: field.is_signed() };
    let digitizer = |usage: u16| find(&DIGITIZER_PAGES, usage).map(bits);
    let [x, y] = [0x30, 0x31].map(|usage| find(&[0x01], usage).or_else(|| find(&[0xFF0D], 0x100 + usage)));
    let (x, y, pressure) = (x?, y?, find(&DIGITIZER_PAGES, 0x30)?);
    let extent = [x, y].map(|field| i32::from(field.logical_maximum).max(1));
    // Some give a fixed range on both axes with the sizes of a tablet on its side, which may or may not be so.
    let is_believable = |[across, down]: &[f64; 2]| extent[0] != extent[1] || across >= down;
    let mm_per_count = mm_per_count(x).zip(mm_per_count(y)).map(<[f64; 2]>::from).filter(is_believable);
    Some(Fields {
        id: id(report),
        lengths: report.size_in_bytes()..=usize::MAX,
        scale: Scale { extent, top_pressure: i32::from(pressure.logical_maximum).max(1), mm_per_count },
        position: [x, y].map(bits),
        pressure: bits(pressure),
        tilt: [0x3D, 0x3E].map(digitizer),
        height: find(&[0xFF0D], 0x132).map(bits),
        tip: digitizer(0x42),
        erasers: [0x3C, 0x45].into_iter().filter_map(digitizer).collect(),
        in_range: digitizer(0x32),
        has_pressure: None,
    })
}

/// Each report that holds a position and a pressure.
pub fn pens(descriptor: &ReportDescriptor) -> Vec<Fields> {
    descriptor.input_reports().iter().filter_map(pen).collect()
}
