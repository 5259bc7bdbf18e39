//! The Polhemus Patriot, over RS-232, in binary.

use super::{Dialect, Front, Order, Unwrapped, floats, within};
use crate::domain::{Modality, Site};
use crate::recording::Sample;

/// Position, angles, milliseconds, frame count, CR LF.
const RECORD_BYTES: usize = 34;
const LONGEST_REPLY: usize = 300;
const CENTIMETRES: u8 = 1;

#[derive(Default)]
pub struct Patriot {
    units: Option<u8>,
    stations: Option<u8>,
    fault: Option<u8>,
    /// Whether each station's first record, which may be left from an earlier run, has gone by.
    has_started: [bool; 2],
    clocks: [Unwrapped; 2],
}

impl Patriot {
    fn record(&mut self, station: usize, body: &[u8], out: &mut Vec<Sample>) -> Option<()> {
        let [x, y, z, azimuth, elevation, roll] = floats(body.strip_suffix(b"\r\n")?);
        let (position_mm, angles) =
            (within([x, y, z], 500.0)?.map(|cm| 10.0 * cm), within([azimuth, elevation, roll], 360.0)?);
        let read_s = f64::from(u32::from_le_bytes(body.as_chunks().0[6])) / 1000.0;
        let device_s = self.clocks.get_mut(station)?.at(read_s, 2f64.powi(32) / 1000.0);
        if std::mem::replace(&mut self.has_started[station], true) {
            out.push(Sample { stream: station, ..Sample::new(Some(device_s), position_mm, angles) });
        }
        Some(())
    }
}

impl Dialect for Patriot {
    fn model(&self) -> String {
        "Polhemus Patriot".into()
    }

    fn streams(&self) -> Vec<(Modality, Option<Site>)> {
        vec![(Modality::Tracker, Some(Site::Thumb)), (Modality::Tracker, Some(Site::Index))]
    }

    fn bauds(&self) -> Vec<u32> {
        vec![115_200, 57_600]
    }

    fn orders(&self) -> Vec<Order> {
        // Stop; echo off; binary; centimetres; no filters; forward hemisphere, then tracking; the record's items.
        let settings = [
            "P\r",
            "\x050\r",
            "F1\r",
            "U1\r",
            "X0,1,0,0\r",
            "Y0,1,0,0\r",
            "H*,1,0,0\r",
            "H*,0,0,0\r",
            "O*,2,4,8,9,1\r",
        ];
        let then = [("U\r", 100), ("\x150\r", 100), ("Q0\r", 50), ("C\r", 0)];
        settings
            .map(|command| (command, 50))
            .into_iter()
            .chain(then)
            .map(|(command, ms)| Order::Send(command.into(), ms))
            .collect()
    }

    fn objection(&self) -> Option<String> {
        match (self.fault, self.units, self.stations) {
            (Some(code), ..) => Some(format!("the tracker reports fault {code:#04x}; check its source and sensors")),
            (_, units, _) if units != Some(CENTIMETRES) => {
                Some("the tracker did not confirm centimetres; restart it".into())
            }
            (.., Some(stations)) if stations & 3 != 3 => {
                Some("the tracker sees only one sensor; plug in both, and restart it".into())
            }
            _ => None,
        }
    }

    fn decode(&mut self, bytes: &[u8], out: &mut Vec<Sample>) -> Front {
        let [tag @ .., station, command, error, _, low, high] = match bytes.first_chunk::<8>() {
            _ if bytes[0] != b'P' => return Front::Junk(1),
            None => return Front::Unfinished,
            Some(header) => *header,
        };
        let length = usize::from(u16::from_le_bytes([low, high]));
        let is_record = matches!(command, b'C' | b'P');
        if tag != *b"PA" || station > 2 || length > LONGEST_REPLY || (is_record && length != RECORD_BYTES) {
            return Front::Junk(1);
        }
        let Some(body) = bytes.get(8..8 + length) else { return Front::Unfinished };
        match (command, error) {
            (_, 0x08..=0x0F | 0x12 | b'a'..=b'g' | b'A'..=b'G' | b'I') => self.fault = Some(error),
            (b'C' | b'P', 0 | 0x20) => {
                let record = usize::from(station).checked_sub(1).and_then(|station| self.record(station, body, out));
                return record.map_or(Front::Junk(1), |()| Front::Frame(8 + length));
            }
            (b'U', 0 | 0x20) => (self.units, self.has_started, self.fault) = (body.first().copied(), [false; 2], None),
            (0x15, 0 | 0x20) => self.stations = body.first().copied(),
            _ => {}
        }
        Front::Frame(8 + length)
    }
}
