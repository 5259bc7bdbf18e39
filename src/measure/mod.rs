//! A recording in; measures and a quality verdict out. Knows nothing of storage.

pub mod catalogue;
pub mod circle;
mod drawing;
pub mod features;
pub mod grade;
mod limb;
mod missing;
pub mod paper;
pub mod quality;
mod shape;
pub mod spiral;
mod stray;
mod trace;
mod track;
mod tremor;
mod view;

use std::collections::BTreeMap;

pub use drawing::analyse;
pub use limb::{Cycle, MovementSignal, Repetition};
pub use missing::MissingReason;
pub use quality::Quality;
pub use trace::{Piece, Trace};
pub use track::{RATE_HZ, Stroke, Track};
pub use view::View;

use crate::domain::Task;
use crate::recording::Recorded;
use catalogue::Measure;

/// Raised whenever a change moves any measure, so that a trend never mixes two methods.
pub const METHOD_VERSION: u32 = 2;

type Values = Vec<(&'static str, Result<f64, MissingReason>)>;

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub measure: &'static Measure,
    /// The value, or the reason that there is none.
    pub value: Result<f64, MissingReason>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysis {
    pub duration_s: f64,
    pub rate_hz: Option<f64>,
    pub quality: Quality,
    pub readings: Vec<Reading>,
    /// The spectrum from 2 to 14 Hz, on one fixed logarithmic scale from 0 to 255.
    pub sparkline: Vec<u8>,
    /// Events, in seconds from the first sample, under names that end in `_s`; and any histogram.
    pub series: BTreeMap<String, Vec<f64>>,
}

impl Analysis {
    pub fn get_reading(&self, name: &str) -> Option<&Reading> {
        self.readings.iter().find(|reading| reading.measure.name == name)
    }

    pub fn value(&self, name: &str) -> Option<f64> {
        self.get_reading(name)?.value.ok()
    }
}

impl Recorded {
    pub fn analyse(&self, task: Task) -> Analysis {
        match self {
            Self::Pen(pen) => analyse(pen, task),
            Self::Limb(limb) => limb::analyse(limb, task),
            Self::Paper(paper) => paper::analyse(paper),
        }
    }

    /// Its path in the plane; for a limb, that of the sensor that moves most.
    pub fn track(&self) -> Track {
        match self {
            Self::Pen(pen) => Track::new(pen),
            Self::Limb(limb) => limb::displacement(limb),
            Self::Paper(_) => Track::default(),
        }
    }
}

/// A reading for every measure of each group: from `values`, or else absent for the group's reason.
fn readings(values: &Values, groups: &[(&'static [Measure], Option<MissingReason>)]) -> Vec<Reading> {
    let reading = |measure: &'static Measure, otherwise: Option<MissingReason>| {
        let value = values.iter().find(|(name, _)| *name == measure.name).map(|(_, value)| *value);
        let value = value.unwrap_or(Err(otherwise.unwrap_or(MissingReason::Undefined)));
        let finite = value.and_then(|value| if value.is_finite() { Ok(value) } else { Err(MissingReason::Undefined) });
        Reading { measure, value: finite }
    };
    let mut readings: Vec<Reading> =
        groups.iter().flat_map(|(group, why)| group.iter().map(|measure| reading(measure, *why))).collect();
    readings.sort_by_cached_key(|reading| catalogue::placed(reading.measure.name).map(|(place, _)| place));
    readings
}
