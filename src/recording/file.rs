//! What every reader of a recording shares: hints, errors, and the meaning of a time column.

use encoding_rs::Encoding;

use super::Recorded;
use crate::domain::{Side, Task, words};
use crate::stats::median;
use crate::table::{TableError, name_key};

pub(super) const TIME: &str = "time_s|time_ms|time_us|t_s|t_ms|timestamp_s|timestamp_ms|timestamp_us|\
    time_sec|time_seconds|seconds|ms|time|t|timestamp";

/// Sampling rates that a device can have. The span is under 1000-fold, so it tells seconds from milliseconds.
pub const RATES_HZ: std::ops::RangeInclusive<f64> = 4.0..=2_500.0;
pub const LONGEST_S: f64 = 7_200.0;

/// What a file does not say about itself.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub mm_per_unit: Option<f64>,
    pub full_pressure: Option<f64>,
    /// Used only where there is no time column.
    pub rate_hz: Option<f64>,
    pub encoding: Option<&'static Encoding>,
    /// What each column holds, in order (`-` for one to skip), or pairs such as `x_mm=PosX`.
    pub columns: Vec<String>,
    pub acc_unit: Option<AccUnit>,
    pub gyro_unit: Option<GyroUnit>,
    /// Which of several recordings in the file is wanted.
    pub part: Option<String>,
    /// For a picture: the left, top, right and bottom of the part to search, as shares of the page's longer side.
    pub crop: Option<[f64; 4]>,
    /// For a picture: the spiral's centre, as shares of the square around it.
    pub centre: Option<[f64; 2]>,
    /// For a picture: how long the spiral took to draw.
    pub seconds: Option<f64>,
}

words! {
    #[derive(Default)]
    pub enum AccUnit {
        #[default]
        #[strum(to_string = "m/s2", serialize = "m/s^2", serialize = "m/s²")]
        #[serde(rename = "m/s2")]
        MetresPerSecondSquared,
        G,
    }

    #[derive(Default)]
    pub enum GyroUnit {
        #[default]
        #[strum(to_string = "deg/s", serialize = "dps")]
        #[serde(rename = "deg/s")]
        Degrees,
        #[strum(to_string = "rad/s")]
        #[serde(rename = "rad/s")]
        Radians,
    }
}

impl AccUnit {
    pub fn in_m_s2(self) -> f64 {
        if self == Self::G { super::GRAVITY_M_S2 } else { 1.0 }
    }
}

impl GyroUnit {
    pub fn in_deg_s(self) -> f64 {
        if self == Self::Radians { 1f64.to_degrees() } else { 1.0 }
    }
}

impl Hints {
    pub const MM_PER_UNIT: std::ops::RangeInclusive<f64> = 1e-6..=1e3;
    pub const DPI: std::ops::RangeInclusive<f64> = 1.0..=1e6;
    pub const SECONDS: std::ops::RangeInclusive<f64> = 1.0..=600.0;
    pub const FULL_PRESSURE: std::ops::RangeInclusive<f64> = 1e-3..=1e9;
}

/// One of the recordings in a file.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: Option<String>,
    /// Where the file's layout says which task this is.
    pub task: Option<Task>,
    pub recorded: Recorded,
    /// Whether its capture was cut off.
    pub is_incomplete: bool,
    /// Where the file says so.
    pub side: Option<Side>,
}

impl Part {
    pub fn of(recorded: Recorded) -> Self {
        Self { name: None, task: None, recorded, is_incomplete: false, side: None }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(
        "has no header and is in no known layout; say what its columns hold, such as --columns time_ms,x,y,pressure"
    )]
    UnknownLayout,
    #[error(
        "--columns must name x and y, and may name time_s, time_ms, pressure, contact and part; \"{0}\" does not fit"
    )]
    Columns(String),
    #[error("has no time column; name it with --columns, or give the sampling rate with --rate")]
    NoTime,
    #[error("has x and y in different units; give both in one")]
    MixedUnits,
    #[error("gives its positions in a stated unit; leave out --mm-per-unit and --dpi")]
    ScaledTwice,
    #[error("has times that do not advance; sort its rows by time, oldest first")]
    NotInOrder,
    #[error("would have {0:.3} samples a second, outside 4 to 2,500; check the unit in the time column's name")]
    Rate(f64),
    #[error("lasts longer than the limit of two hours; split it into single recordings")]
    TooLong,
    #[error("has a value beyond a billion; check its columns")]
    Implausible,
    #[error(
        "has no sensor's columns, such as acc_x, index_gyr_x or thumb_x_mm; name them, as in --columns \
            acc_x=AX,acc_y=AY,acc_z=AZ"
    )]
    NoSensor,
    #[error("has only some of the three {0} columns; add the rest, or remove them")]
    PartOfTriple(String),
    #[error("has a column \"{0}\" in a unit that is not known; convert it to m/s2, g, deg/s, rad/s or mm")]
    Unit(String),
    #[error("has accelerations that look like g; say which with --acc-unit g or --acc-unit m/s2")]
    AccUnit,
    #[error("has rotation rates that look like rad/s; say which with --gyro-unit rad/s or --gyro-unit deg/s")]
    GyroUnit,
    #[error(
        "is a Patriot's own text, which has no time or unit; give both, such as --rate 60 --mm-per-unit 25.4 for inches"
    )]
    Patriot,
    #[error("cannot be read as a picture ({0}); save it as PNG, JPEG, TIFF or PDF")]
    Picture(String),
    #[error("is damaged: its picture data is cut short, as after an interrupted transfer; copy or scan it again")]
    TruncatedPicture,
    #[error("is over the limit of 150 million pixels or 100 pages; scan it at 300 dpi, or split it")]
    HugePicture,
    #[error("shows no spiral; if there is one, crop the picture to it (--crop), or scan it darker")]
    NoSpiral,
    #[error("does not hold a {0}; choose the task that was recorded")]
    OtherTask(Task),
    #[error("{0}")]
    Capture(String),
    #[error("has no {wanted}; its parts are {found}. Choose another task or side, or name a part")]
    NoPart { wanted: String, found: String },
}

/// The parts to file: the one `named`, or else those that are not known to be of another task or side.
pub fn select(parts: Vec<Part>, task: Task, side: Option<Side>, named: Option<&str>) -> Result<Vec<Part>, FileError> {
    let describe = |part: &Part| {
        let task = part.task.map(|task| format!(" ({task})")).unwrap_or_default();
        format!("{}{task}", part.name.as_deref().unwrap_or("one with no name"))
    };
    let found = parts.iter().map(describe).take(10).collect::<Vec<_>>().join(", ");
    let is_wanted = |part: &Part| match named {
        Some(_) => part.name.as_deref() == named,
        None => part.task.is_none_or(|own| own == task) && part.side.zip(side).is_none_or(|(own, side)| own == side),
    };
    let parts: Vec<Part> = parts.into_iter().filter(is_wanted).collect();
    let wanted =
        named.map_or(side.map_or(task.to_string(), |side| format!("{side} {task}")), |name| format!("part {name}"));
    if parts.is_empty() { Err(FileError::NoPart { wanted, found }) } else { Ok(parts) }
}

/// The time column's unit: as stated, or else the one of s, ms, µs and ns that gives a device's rate.
pub(super) fn ticks_per_second<'a>(
    parts: impl Iterator<Item = &'a [f64]>,
    stated: Option<f64>,
) -> Result<f64, FileError> {
    let step = median(&parts.flat_map(crate::signal::clock::mean_steps).collect::<Vec<_>>());
    if step <= 0.0 || step.is_nan() {
        return Err(FileError::NotInOrder);
    }
    let units = stated.map_or(vec![1.0, 1e3, 1e6, 1e9], |unit| vec![unit]);
    units.iter().copied().find(|unit| RATES_HZ.contains(&(unit / step))).ok_or(FileError::Rate(units[0] / step))
}

pub(super) fn stated_ticks_per_second(column: &str) -> Option<f64> {
    let units = [("ms", 1e3), ("us", 1e6), ("sec", 1.0), ("s", 1.0)];
    units.into_iter().find(|(suffix, _)| name_key(column).ends_with(suffix)).map(|(_, ticks)| ticks)
}

pub(super) fn seconds(ticks: &[f64], ticks_per_second: f64) -> Result<Vec<f64>, FileError> {
    let time_s: Vec<f64> = ticks.iter().map(|ticks| ticks / ticks_per_second).collect();
    let length_s: f64 = time_s.windows(2).map(|pair| (pair[1] - pair[0]).clamp(0.0, 1.0)).sum();
    if length_s > LONGEST_S { Err(FileError::TooLong) } else { Ok(time_s) }
}
