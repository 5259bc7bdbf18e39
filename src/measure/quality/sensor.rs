//! Issues of one wearable or tracker sensor.

use serde::{Deserialize, Serialize};

use super::{QualityIssue, judge_share};
use crate::domain::{Site, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SensorIssue {
    pub site: Option<Site>,
    #[serde(flatten)]
    pub fault: SensorFault,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(tag = "code", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SensorFault {
    ImplausibleGravity {
        gravity_m_s2: f64,
    },
    ImplausibleRotationRate,
    AccelerometerConstant,
    GyroscopeConstant,
    SensorFrozen {
        frozen_s: f64,
        frozen_pct: f64,
    },
    SensorRateLow {
        rate_hz: f64,
    },
    TooFewUsableSamples {
        usable_s: f64,
    },
    SamplesMissing {
        missing_pct: f64,
    },
    SensorClipped {
        clipped_pct: f64,
    },
    SensorGaps {
        count: usize,
    },
    /// The movement is a voluntary one, in a task of holding still.
    RepeatedMovement {
        frequency_hz: f64,
    },
    /// Names the sensor that the measures come from.
    StrongestSensor,
}

impl SensorFault {
    pub(super) fn get_verdict(&self) -> Verdict {
        match *self {
            Self::ImplausibleGravity { .. }
            | Self::ImplausibleRotationRate
            | Self::TooFewUsableSamples { .. }
            | Self::RepeatedMovement { .. } => Verdict::Retake,
            Self::SensorRateLow { rate_hz } if rate_hz < crate::measure::tremor::MIN_RATE_HZ => Verdict::Retake,
            Self::SensorFrozen { frozen_pct, .. } => judge_share(frozen_pct, 25.0),
            Self::SamplesMissing { missing_pct } => judge_share(missing_pct, 50.0),
            Self::SensorClipped { clipped_pct } => judge_share(clipped_pct, 10.0),
            Self::AccelerometerConstant | Self::GyroscopeConstant | Self::SensorRateLow { .. } => Verdict::Usable,
            Self::SensorGaps { .. } | Self::StrongestSensor => Verdict::Good,
        }
    }
}

impl From<SensorIssue> for QualityIssue {
    fn from(issue: SensorIssue) -> Self {
        Self::Sensor(issue)
    }
}
