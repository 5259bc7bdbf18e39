//! What a recording is, and its file formats. Knows nothing of patients.

pub mod file;
mod limb;
mod limb_columns;
mod limb_csv;
pub mod limb_file;
mod log;
mod paper;
mod pen;
pub mod pen_file;
pub mod picture_file;
mod repair;

pub use limb::{Limb, Quantity, Sensor, Triple, column_name, column_sites};
pub use log::{Log, Sample, Stream, times_s};
pub use paper::{Paper, ScaleSource};
pub use pen::Pen;
pub use repair::Repairs;

pub const GRAVITY_M_S2: f64 = 9.806_65;

#[derive(Clone, Debug, PartialEq)]
pub enum Recorded {
    Pen(Pen),
    /// From wearables or a tracker.
    Limb(Limb),
    Paper(Paper),
}

impl Recorded {
    pub fn pen(&self) -> Option<&Pen> {
        if let Self::Pen(pen) = self { Some(pen) } else { None }
    }

    pub fn channels(&self) -> Vec<Channel> {
        match self {
            Self::Pen(pen) => pen.channels(),
            Self::Limb(limb) => limb.channels(),
            Self::Paper(paper) => paper.channels(),
        }
    }

    /// The product's CSV; for paper, a PNG.
    pub fn write(&self, out: impl std::io::Write) -> std::io::Result<()> {
        match self {
            Self::Pen(pen) => pen.write_csv(out),
            Self::Limb(limb) => limb_csv::write(limb, out),
            Self::Paper(paper) => picture_file::write_png(&paper.picture(), out),
        }
    }
}

/// One named series of raw samples: the form in which every kind of recording is stored.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Channel {
    pub name: String,
    pub values: Vec<f64>,
}

/// A hash of the samples alone, so that one recording saved in two ways is still the same recording.
pub fn fingerprint(channels: &[Channel]) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    for channel in channels.iter().filter(|channel| !paper::PROVENANCE_CHANNELS.contains(&channel.name.as_str())) {
        hasher.update(channel.name.as_bytes()).update(&(channel.values.len() as u64).to_le_bytes());
        // Adding zero turns -0 into 0, which spreadsheets do when they save.
        hasher.update(&channel.values.iter().flat_map(|value| (value + 0.0).to_le_bytes()).collect::<Vec<u8>>());
    }
    hasher.finalize().into()
}
