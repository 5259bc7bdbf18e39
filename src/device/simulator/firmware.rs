//! What each serial device says and obeys, written from its wire facts and apart from its decoder.

use super::Fault;
use crate::device::bench::Chosen;
use crate::device::serial::Kind;
use crate::device::serial::lines::Description;
use crate::domain::Site;
use crate::recording::GRAVITY_M_S2;

/// Gives the two triples at a site, or with `None` at the device's own.
pub type Sense<'a> = &'a mut dyn FnMut(Option<Site>) -> [[f64; 3]; 2];

pub trait Firmware: Send {
    /// `None` over USB, where any rate will do.
    fn baud(&self) -> Option<u32>;
    /// `None` while it is not streaming.
    fn rate_hz(&self) -> Option<f64>;
    fn hear(&mut self, byte: u8, reply: &mut Vec<u8>);
    /// One sample's bytes.
    fn speak(&mut self, clock_s: f64, sense: Sense) -> Vec<u8>;
}

/// As it comes from the factory, but for `faults`.
pub fn of(chosen: &Chosen, faults: &[Fault]) -> Box<dyn Firmware> {
    let has = |fault| faults.contains(&fault);
    // Far enough before the wrap for set-up to end first.
    let clock_from_s = |span_s: f64| if has(Fault::ClockWrap) { span_s - 4.0 } else { 0.0 };
    let is_left = has(Fault::LeftSettings);
    match (chosen.kind, &chosen.lines) {
        (Kind::Patriot, _) => Box::new(Patriot {
            baud: if has(Fault::WrongBaud) { 57_600 } else { 115_200 },
            clock_from_s: clock_from_s(2f64.powi(32) / 1000.0),
            is_streaming: is_left,
            is_echoing: is_left,
            filters: [is_left; 2],
            ..Patriot::default()
        }),
        (Kind::Witmotion, _) => Box::new(WitMotion {
            baud: if has(Fault::WrongBaud) { 38_400 } else { 9600 },
            clock_from_s: clock_from_s(3600.0),
            rate_hz: 10.0,
            content: 0x1E,
            is_stuck: has(Fault::StuckRate),
            is_combined: is_left,
            heard: Vec::new(),
        }),
        (Kind::Lines, Some(description)) => {
            Box::new(Lines { description: description.clone(), rate_hz: chosen.rate_hz, heard: Vec::new() })
        }
        _ => Box::new(Ximu3 { divisor: if is_left { 0 } else { 8 }, is_binary: !is_left, heard: Vec::new() }),
    }
}

fn single_floats(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = u8> {
    values.into_iter().flat_map(|value| (value as f32).to_le_bytes())
}

#[derive(Default)]
struct Patriot {
    baud: u32,
    clock_from_s: f64,
    is_streaming: bool,
    is_echoing: bool,
    is_binary: bool,
    is_metric: bool,
    has_times: bool,
    /// A filter would damp the tremor, which is shown here as halving it.
    filters: [bool; 2],
    frames: u32,
    heard: Vec<u8>,
}

fn patriot_record(station: u8, command: u8, body: &[u8]) -> Vec<u8> {
    [&[b'P', b'A', station, command, 0x20, 0], &(body.len() as u16).to_le_bytes()[..], body].concat()
}

impl Firmware for Patriot {
    fn baud(&self) -> Option<u32> {
        Some(self.baud)
    }

    fn rate_hz(&self) -> Option<f64> {
        self.is_streaming.then_some(60.0)
    }

    fn hear(&mut self, byte: u8, reply: &mut Vec<u8>) {
        reply.extend(self.is_echoing.then_some(byte));
        match byte {
            b'P' if self.heard.is_empty() => self.is_streaming = false,
            b'\r' => match &std::mem::take(&mut self.heard)[..] {
                b"C" => (self.is_streaming, self.frames) = (true, 0),
                [b'F', value] => self.is_binary = *value == b'1',
                [b'U', value] => self.is_metric = *value == b'1',
                [0x05, value] => self.is_echoing = *value == b'1',
                b"U" => reply.extend(patriot_record(0, b'U', &[u8::from(self.is_metric), 0, 0, 0])),
                b"\x150" => reply.extend(patriot_record(0, 0x15, &[3, 0, 0, 0])),
                b"X0,1,0,0" => self.filters[0] = false,
                b"Y0,1,0,0" => self.filters[1] = false,
                [b'O', items @ ..] => self.has_times = items == b"*,2,4,8,9,1",
                [] | [b'H' | b'Q', ..] => {}
                _ => reply.extend(b"Invalid Command\r\n"),
            },
            _ => self.heard.push(byte.to_ascii_uppercase()),
        }
    }

    fn speak(&mut self, clock_s: f64, sense: Sense) -> Vec<u8> {
        self.frames += 1;
        let record = |(station, site): (u8, Site)| {
            let [position_mm, angles] = sense(Some(site));
            let gain = if self.frames == 1 || self.filters.contains(&true) { 0.5 } else { 1.0 };
            let values =
                position_mm.map(|mm| gain * mm / if self.is_metric { 10.0 } else { 25.4 }).into_iter().chain(angles);
            if !self.is_binary {
                return format!("0{station}  {}\r\n", values.map(|value| format!("{value:8.3} ")).collect::<String>())
                    .into_bytes();
            }
            let counters = [((self.clock_from_s + clock_s) * 1000.0) as u64 as u32, self.frames];
            let times = counters.into_iter().filter(|_| self.has_times).flat_map(u32::to_le_bytes);
            patriot_record(station, b'C', &single_floats(values).chain(times).chain(*b"\r\n").collect::<Vec<u8>>())
        };
        [(1, Site::Thumb), (2, Site::Index)].into_iter().flat_map(record).collect()
    }
}

struct WitMotion {
    baud: u32,
    clock_from_s: f64,
    rate_hz: f64,
    content: u8,
    is_stuck: bool,
    /// The Bluetooth models' one frame, with no time and no checksum.
    is_combined: bool,
    heard: Vec<u8>,
}

impl Firmware for WitMotion {
    fn baud(&self) -> Option<u32> {
        Some(self.baud)
    }

    fn rate_hz(&self) -> Option<f64> {
        Some(self.rate_hz.min(f64::from(self.baud) / 110.0 / f64::from(self.content.count_ones().max(1))))
    }

    fn hear(&mut self, byte: u8, _: &mut Vec<u8>) {
        self.heard.push(byte);
        if let [.., 0xFF, 0xAA, 0x69, 0x88, 0xB5, 0xFF, 0xAA, register, value, 0] = self.heard[..] {
            match (register, value) {
                (0x02, _) => self.content = value,
                (0x03, 6..=11) if !self.is_stuck => {
                    self.rate_hz = [10.0, 20.0, 50.0, 100.0, 125.0, 200.0][usize::from(value) - 6]
                }
                (0x04, 1..=7) => {
                    self.baud = [4800, 9600, 19_200, 38_400, 57_600, 115_200, 230_400][usize::from(value) - 1]
                }
                _ => {}
            }
            self.heard.clear();
        }
    }

    fn speak(&mut self, clock_s: f64, sense: Sense) -> Vec<u8> {
        let counts = |values: [f64; 3], full: f64| {
            values.map(|value| ((value / full * 32768.0).round() as i16).to_le_bytes()).concat()
        };
        let [acceleration, rate] = sense(None);
        let (acceleration, rate) = (counts(acceleration, 16.0 * GRAVITY_M_S2), counts(rate, 2000.0));
        if self.is_combined {
            return [&[0x55, 0x61], &acceleration[..], &rate, &[0; 6]].concat();
        }
        let ms = ((self.clock_from_s + clock_s) * 1000.0) as u64;
        let time = [24, 1, 1, ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000, (ms % 1000) >> 8]
            .map(|byte| byte as u8);
        let frame = |(kind, values): (u8, &[u8])| {
            let mut frame = [&[0x55, 0x50 + kind], values].concat();
            frame.resize(10, 0);
            frame.push(frame.iter().fold(0u8, |sum, byte| sum.wrapping_add(*byte)));
            frame
        };
        (0..)
            .zip([&time[..], &acceleration, &rate, &[], &[]])
            .filter(|(kind, _)| self.content >> kind & 1 == 1)
            .flat_map(frame)
            .collect()
    }
}

struct Ximu3 {
    divisor: u64,
    is_binary: bool,
    heard: Vec<u8>,
}

impl Firmware for Ximu3 {
    fn baud(&self) -> Option<u32> {
        None
    }

    fn rate_hz(&self) -> Option<f64> {
        (self.divisor > 0).then(|| 400.0 / self.divisor as f64)
    }

    fn hear(&mut self, byte: u8, reply: &mut Vec<u8>) {
        self.heard.push(byte);
        let Some(line) = (byte == b'\n').then(|| std::mem::take(&mut self.heard)) else { return };
        for (key, mut value) in serde_json::from_slice::<serde_json::Map<_, _>>(&line).unwrap_or_default() {
            match key.as_str() {
                "ping" => value = serde_json::json!({ "interface": "USB", "name": "x-IMU3", "sn": "SIMULATED" }),
                "inertial_message_rate_divisor" => self.divisor = value.as_u64().unwrap_or(self.divisor),
                "binary_mode_enabled" => self.is_binary = value.as_bool().unwrap_or(self.is_binary),
                "apply" => {}
                _ => value = serde_json::json!({ "error": "Unknown command" }),
            }
            reply.extend(format!("{{\"{key}\":{value}}}\n").bytes());
        }
    }

    fn speak(&mut self, clock_s: f64, sense: Sense) -> Vec<u8> {
        let ([acceleration, rate], time_us) = (sense(None), (clock_s * 1e6) as u64);
        let values = rate.into_iter().chain(acceleration.map(|value| value / GRAVITY_M_S2));
        if !self.is_binary {
            return format!("I,{time_us}{}\n", values.map(|value| format!(",{value:.4}")).collect::<String>()).into();
        }
        let stuffed = |byte: u8| match byte {
            b'\n' => vec![0xDB, 0xDC],
            0xDB => vec![0xDB, 0xDD],
            other => vec![other],
        };
        [0xC9]
            .into_iter()
            .chain(time_us.to_le_bytes().into_iter().chain(single_floats(values)).flat_map(stuffed))
            .chain(*b"\n")
            .collect()
    }
}

struct Lines {
    description: Description,
    rate_hz: u32,
    heard: Vec<u8>,
}

impl Firmware for Lines {
    fn baud(&self) -> Option<u32> {
        Some(self.description.baud)
    }

    fn rate_hz(&self) -> Option<f64> {
        self.heard.ends_with(self.description.start.as_bytes()).then_some(f64::from(self.rate_hz))
    }

    fn hear(&mut self, byte: u8, _: &mut Vec<u8>) {
        self.heard.push(byte);
    }

    fn speak(&mut self, clock_s: f64, sense: Sense) -> Vec<u8> {
        let Description { columns, acc_unit, gyro_unit, acc_counts, gyro_counts, .. } = &self.description;
        let field = |column: &String| {
            let value = match column.rsplit('_').collect::<Vec<_>>()[..] {
                [unit, "time"] => {
                    clock_s
                        * [("ms", 1e3), ("us", 1e6)]
                            .iter()
                            .find(|(own, _)| *own == unit)
                            .map_or(1.0, |(_, ticks)| *ticks)
                }
                [axis, quantity, ref site @ ..] => {
                    let [acceleration, rate] = sense(site.first().and_then(|site| site.parse().ok()));
                    let axis = "xyz".find(axis).unwrap_or(0);
                    if quantity == "acc" {
                        acceleration[axis] * acc_counts / acc_unit.in_m_s2()
                    } else {
                        rate[axis] * gyro_counts / gyro_unit.in_deg_s()
                    }
                }
                _ => 0.0,
            };
            format!("{value:.5}")
        };
        (columns.iter().map(field).collect::<Vec<_>>().join(",") + "\r\n").into()
    }
}
