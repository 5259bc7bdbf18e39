//! WitMotion sensors: 11-byte frames of one quantity each, or 20-byte frames of all.

use super::{Dialect, Front, Order, Unwrapped};
use crate::recording::{GRAVITY_M_S2, Sample};

const START: u8 = 0x55;
const TIME: u8 = 0x50;
const ACCELERATION: u8 = 0x51;
const RATE: u8 = 0x52;
const COMBINED: u8 = 0x61;

pub struct WitMotion {
    rate_hz: u32,
    /// The parts of the sample that is arriving.
    time_s: Option<f64>,
    acceleration: Option<[f64; 3]>,
    /// Once it has sent a time, a sample without one has lost a frame.
    sends_time: bool,
    clock: Unwrapped,
}

fn triple(bytes: &[u8], full_scale: f64) -> [f64; 3] {
    std::array::from_fn(|axis| f64::from(i16::from_le_bytes(bytes.as_chunks().0[axis])) / 32768.0 * full_scale)
}

fn acceleration(bytes: &[u8]) -> [f64; 3] {
    triple(bytes, 16.0 * GRAVITY_M_S2)
}

impl WitMotion {
    pub fn new(rate_hz: u32) -> Self {
        Self { rate_hz, time_s: None, acceleration: None, sends_time: false, clock: Unwrapped::default() }
    }

    fn frame(&mut self, bytes: &[u8], out: &mut Vec<Sample>) -> Front {
        let sum = |frame: &[u8]| frame.iter().fold(0u8, |sum, byte| sum.wrapping_add(*byte));
        match *bytes {
            [START] => Front::Unfinished,
            // With no checksum, only the next frame's start vouches for this one.
            [START, kind @ (COMBINED | 0x71), ..] => match bytes.get(20..22) {
                None => Front::Unfinished,
                Some([START, COMBINED | 0x71]) => {
                    out.extend(
                        (kind == COMBINED)
                            .then(|| Sample::new(None, acceleration(&bytes[2..]), triple(&bytes[8..], 2000.0))),
                    );
                    Front::Frame(20)
                }
                Some(_) => Front::Junk(1),
            },
            [START, TIME..=0x5F, ..] if bytes.len() < 11 => Front::Unfinished,
            [START, kind @ TIME..=0x5F, _, _, _, _, minute, second, low, high, check, ..]
                if sum(&bytes[..10]) == check =>
            {
                match kind {
                    TIME => {
                        let read_s = 60.0 * f64::from(minute)
                            + f64::from(second)
                            + f64::from(u16::from_le_bytes([low, high])) / 1000.0;
                        (self.time_s, self.acceleration, self.sends_time) =
                            (Some(self.clock.at(read_s, 3600.0)), None, true);
                    }
                    ACCELERATION if self.acceleration.is_some() => {
                        (self.time_s, self.acceleration) = (None, Some(acceleration(&bytes[2..])))
                    }
                    ACCELERATION => self.acceleration = Some(acceleration(&bytes[2..])),
                    RATE => {
                        let (time_s, acceleration) = (self.time_s.take(), self.acceleration.take());
                        let whole = acceleration.filter(|_| time_s.is_some() || !self.sends_time);
                        out.extend(
                            whole.map(|acceleration| Sample::new(time_s, acceleration, triple(&bytes[2..], 2000.0))),
                        );
                    }
                    _ => {}
                }
                Front::Frame(11)
            }
            _ => Front::Junk(1),
        }
    }
}

impl Dialect for WitMotion {
    fn model(&self) -> String {
        "WitMotion".into()
    }

    fn bauds(&self) -> Vec<u32> {
        vec![115_200, 9600, 230_400, 57_600, 38_400, 19_200, 4800]
    }

    /// Nothing is saved, so the sensor is as it was after a power cycle.
    fn orders(&self) -> Vec<Order> {
        let write = |register: u8, value: u8| {
            [
                Order::Send(vec![0xFF, 0xAA, 0x69, 0x88, 0xB5], 100),
                Order::Send(vec![0xFF, 0xAA, register, value, 0], 100),
            ]
        };
        let mut orders = vec![Order::AwaitFrames];
        // On too slow a line it lowers its rate without notice, so the baud rate goes first.
        orders.extend(write(0x04, 0x06).into_iter().chain([Order::Baud(115_200)]));
        // Time, acceleration and rate; a 44 Hz low-pass; the sampling rate.
        orders.extend(
            [write(0x02, 0x07), write(0x1F, 3), write(0x03, if self.rate_hz > 100 { 0x0B } else { 0x09 })]
                .into_iter()
                .flatten(),
        );
        orders
    }

    fn decode(&mut self, bytes: &[u8], out: &mut Vec<Sample>) -> Front {
        let front = self.frame(bytes, out);
        if let Front::Junk(_) = front {
            // What follows may be another sample's.
            (self.time_s, self.acceleration) = (None, None);
        }
        front
    }
}
