//! Devices on a serial port. A dialect knows one family's bytes; the driver around it is shared.

mod driver;
pub mod lines;
mod patriot;
mod port;
mod witmotion;
mod ximu3;

pub(super) use driver::Driver;
pub use port::{Port, ports};

use crate::domain::{Modality, Site, words};
use crate::recording::Sample;

words! {
    pub enum Kind { Patriot, Witmotion, Ximu3, Lines }
}

/// What the bytes at the front of the stream are.
#[derive(Debug, PartialEq)]
pub enum Front {
    /// Too few to tell.
    Unfinished,
    /// This many belong to no frame.
    Junk(usize),
    /// This many are a good frame.
    Frame(usize),
}

/// One step of setting a device up.
pub enum Order {
    /// Sends bytes, then listens for this many milliseconds.
    Send(Vec<u8>, u64),
    /// Moves the port to another baud rate.
    Baud(u32),
    /// Goes on only after three good frames in a row, so that nothing is written at a wrong baud rate.
    AwaitFrames,
}

pub trait Dialect: Send {
    fn model(&self) -> String;

    /// The unit's own serial number, once it has said it.
    fn serial_number(&self) -> Option<String> {
        None
    }

    fn streams(&self) -> Vec<(Modality, Option<Site>)> {
        vec![(Modality::Inertial, None)]
    }

    /// The likeliest first.
    fn bauds(&self) -> Vec<u32>;

    /// Sets everything that the decoder relies on, and starts the stream.
    fn orders(&self) -> Vec<Order>;

    /// What the device has said that makes its samples unfit.
    fn objection(&self) -> Option<String> {
        None
    }

    /// Looks at the front of `bytes`, which is not empty. The answer never depends on bytes beyond those it needs.
    fn decode(&mut self, bytes: &[u8], out: &mut Vec<Sample>) -> Front;
}

impl Kind {
    /// `None` for lines, which need their description.
    pub fn dialect(self, rate_hz: u32) -> Option<Box<dyn Dialect>> {
        match self {
            Self::Patriot => Some(Box::<patriot::Patriot>::default()),
            Self::Witmotion => Some(Box::new(witmotion::WitMotion::new(rate_hz))),
            Self::Ximu3 => Some(Box::new(ximu3::Ximu3::new(rate_hz))),
            Self::Lines => None,
        }
    }
}

/// Feeds a dialect from a stream that is cut anywhere.
pub struct Decoder {
    pub dialect: Box<dyn Dialect>,
    pending: Vec<u8>,
    pub junk_bytes: usize,
    frames_in_a_row: usize,
    /// Whether enough frames have come in a row to rule out chance. Later junk does not clear it, since one read may
    /// hold both.
    pub is_synchronised: bool,
}

impl Decoder {
    pub fn new(dialect: Box<dyn Dialect>) -> Self {
        Self { dialect, pending: Vec::new(), junk_bytes: 0, frames_in_a_row: 0, is_synchronised: false }
    }

    pub fn reset_synchronisation(&mut self) {
        self.frames_in_a_row = 0;
        self.is_synchronised = false;
    }

    pub fn feed(&mut self, bytes: &[u8], out: &mut Vec<Sample>) {
        self.pending.extend(bytes);
        let mut used = 0;
        while used < self.pending.len() {
            used += match self.dialect.decode(&self.pending[used..], out) {
                Front::Unfinished => break,
                Front::Junk(count) => {
                    (self.junk_bytes, self.frames_in_a_row) = (self.junk_bytes + count, 0);
                    count
                }
                Front::Frame(count) => {
                    self.frames_in_a_row += 1;
                    self.is_synchronised |= self.frames_in_a_row >= 3;
                    count
                }
            };
        }
        self.pending.drain(..used);
    }
}

/// Hands `parse` the line at the front, without its ending. It says whether that was a frame.
fn line(bytes: &[u8], parse: impl FnOnce(&[u8]) -> Option<()>) -> Front {
    const LONGEST: usize = 1024;
    match bytes.iter().take(LONGEST).position(|byte| *byte == b'\n') {
        Some(end) => parse(&bytes[..end]).map_or(Front::Junk(end + 1), |()| Front::Frame(end + 1)),
        None if bytes.len() >= LONGEST => Front::Junk(LONGEST),
        None => Front::Unfinished,
    }
}

/// Little-endian single-precision numbers.
fn floats<const N: usize>(bytes: &[u8]) -> [f64; N] {
    std::array::from_fn(|place| f64::from(f32::from_le_bytes(bytes.as_chunks().0[place])))
}

/// Guards formats with no checksum. It also refuses NaN.
fn within(values: [f64; 3], limit: f64) -> Option<[f64; 3]> {
    values.iter().all(|value| value.abs() <= limit).then_some(values)
}

/// A device's clock, carried on across the wrap of its counter.
#[derive(Default)]
struct Unwrapped {
    last_s: Option<f64>,
    wrapped_s: f64,
}

impl Unwrapped {
    fn at(&mut self, read_s: f64, span_s: f64) -> f64 {
        // Any other step back is a restart, and is left to show as one.
        if self.last_s.replace(read_s).is_some_and(|last_s| read_s < last_s && read_s + span_s - last_s < 5.0) {
            self.wrapped_s += span_s;
        }
        read_s + self.wrapped_s
    }
}
