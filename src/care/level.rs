//! The one number of each task that is followed over time.

use crate::domain::{Inability, Verdict};
use crate::measure::Analysis;
use crate::measure::catalogue::{
    self, BAND_AMPLITUDE, BAND_ANGLE, COUNT, ESTIMATED_GRADE, FREQUENCY, ORIENTATION_SD, RELATIVE_BAND_AMPLITUDE,
    RHYTHM_HZ,
};
use crate::stats::mean;

/// In millimetres, degrees or per cent of a drawing's size.
const MAX_NEGLIGIBLE_LIMIT: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Size(f64),
    /// No tremor was detected, and the band holds only noise or other movement. A tremor is no larger than this.
    Below(f64),
    TooSevere,
}

/// The ratio of two levels, which is only a bound where one is a detection limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ratio {
    Exactly(f64),
    AtMost(f64),
    AtLeast(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tracked {
    pub name: &'static str,
    is_band_amplitude: bool,
    pub label: &'static str,
    pub more_is_better: bool,
}

const fn track_band_amplitude(name: &'static str) -> Tracked {
    Tracked { name, is_band_amplitude: true, label: "tremor", more_is_better: false }
}

const fn track_movement(name: &'static str, label: &'static str) -> Tracked {
    Tracked { name, is_band_amplitude: false, label, more_is_better: true }
}

/// A recording is followed by the first of these that it has.
const TRACKED: [Tracked; 9] = [
    Tracked { name: ORIENTATION_SD, is_band_amplitude: false, label: "wavering", more_is_better: false },
    track_band_amplitude(BAND_AMPLITUDE),
    track_band_amplitude(BAND_ANGLE),
    track_band_amplitude(RELATIVE_BAND_AMPLITUDE),
    track_movement("amplitude_rate_deg_s", "size × rate"),
    track_movement("amplitude_rate_mm_s", "size × rate"),
    track_movement("stride_length_m", "stride"),
    track_movement("excursion_deg", "excursion"),
    track_movement(RHYTHM_HZ, "rate"),
];

impl Tracked {
    /// A tremor's size needs only its unit.
    pub fn heading(self) -> &'static str {
        if self.is_band_amplitude { self.unit() } else { self.label }
    }
    pub fn unit(self) -> &'static str {
        catalogue::find(self.name).map_or("", |measure| measure.unit)
    }
}

impl Default for Tracked {
    fn default() -> Self {
        TRACKED[1]
    }
}

impl Level {
    /// What is too severe to do belongs to no one measure. `None` where the attempt says nothing of the patient.
    pub fn of(analysis: Option<&Analysis>, inability: Option<Inability>) -> Option<(Option<Tracked>, Self)> {
        let analysis = analysis.filter(|analysis| analysis.quality.verdict != Verdict::Retake);
        if inability == Some(Inability::TooSevere) || analysis?.value(COUNT) == Some(0.0) {
            return Some((None, Self::TooSevere));
        }
        let analysis = analysis?;
        let (tracked, size) = TRACKED
            .iter()
            .find_map(|tracked| Some((*tracked, analysis.value(tracked.name).filter(|size| *size > 0.0)?)))?;
        let is_invisible = analysis.value(ESTIMATED_GRADE).map_or(size <= MAX_NEGLIGIBLE_LIMIT, |grade| grade == 0.0);
        let is_bound = tracked.is_band_amplitude
            && analysis.value(FREQUENCY).is_none()
            && (is_invisible || analysis.quality.has_slow_movement());
        Some((Some(tracked), if is_bound { Self::Below(size) } else { Self::Size(size) }))
    }

    pub fn size(self) -> Option<f64> {
        match self {
            Self::Size(size) | Self::Below(size) => Some(size),
            Self::TooSevere => None,
        }
    }

    /// Whether no tremor was detected, under a limit too small for a clinician to see.
    pub fn is_negligible(self) -> bool {
        matches!(self, Self::Below(limit) if limit <= MAX_NEGLIGIBLE_LIMIT)
    }

    /// The geometric mean of several trials, since ratings follow the logarithm. A detection limit above the mean of
    /// the measured trials adds no information and is skipped. Any other limit makes the mean an upper bound.
    pub fn average(trials: &[Self]) -> Option<Self> {
        let (mut sizes, mut limits) = (Vec::new(), Vec::new());
        for trial in trials {
            match trial {
                Self::Size(size) => sizes.push(size.ln()),
                Self::Below(limit) => limits.push(limit.ln()),
                Self::TooSevere => return Some(Self::TooSevere),
            }
        }
        if !sizes.is_empty() {
            limits.retain(|limit| *limit < mean(&sizes));
        }
        match (sizes.is_empty(), limits.is_empty()) {
            (true, true) => None,
            (false, true) => Some(Self::Size(mean(&sizes).exp())),
            (_, false) => Some(Self::Below(mean(&[sizes, limits].concat()).exp())),
        }
    }

    /// This level as a multiple of `reference`. `None` where detection limits leave even the direction open.
    pub fn ratio_to(self, reference: Self) -> Option<Ratio> {
        match (reference, self) {
            (Self::Size(from), Self::Size(to)) => Some(Ratio::Exactly(to / from)),
            (Self::Size(from), Self::Below(limit)) if limit < from => Some(Ratio::AtMost(limit / from)),
            (Self::Below(limit), Self::Size(to)) if limit < to => Some(Ratio::AtLeast(to / limit)),
            _ => None,
        }
    }
}

impl Ratio {
    /// The ratio, or its bound.
    pub fn value(self) -> f64 {
        let (Self::Exactly(value) | Self::AtMost(value) | Self::AtLeast(value)) = self;
        value
    }

    pub fn is_bound(self) -> bool {
        !matches!(self, Self::Exactly(_))
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use crate::domain::text::rounded;
        match self {
            Self::Size(size) => write!(f, "{}", rounded(*size)),
            Self::Below(limit) => write!(f, "<{}", rounded(*limit)),
            Self::TooSevere => write!(f, "too severe"),
        }
    }
}
