//! Issues of a repeated movement, and repairs of a tracker's samples.

use serde::{Deserialize, Serialize};

use super::{QualityIssue, judge_share};
use crate::domain::{Task, Verdict};

/// With more of a movement lost, the remainder does not represent its rate and size.
const MAX_LOST_PCT: f64 = 50.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(tag = "code", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MovementIssue {
    NoMovement,
    NoStride,
    CountedWithoutGyroscope,
    GyroscopeRequired { task: Task },
    UnsuitableSensors { task: Task },
    HemisphereFlips { count: usize },
    StaleFirstSample,
    PositionJumps { unusable_s: f64 },
    PartialCount { lost_s: f64, lost_pct: f64 },
    TremorInsteadOfMovement { task: Task, frequency_hz: f64 },
}

impl MovementIssue {
    pub(super) fn get_verdict(&self) -> Verdict {
        match self {
            Self::GyroscopeRequired { .. } | Self::UnsuitableSensors { .. } | Self::TremorInsteadOfMovement { .. } => {
                Verdict::Retake
            }
            Self::PartialCount { lost_pct, .. } => judge_share(*lost_pct, MAX_LOST_PCT),
            Self::NoMovement | Self::NoStride | Self::CountedWithoutGyroscope | Self::PositionJumps { .. } => {
                Verdict::Usable
            }
            Self::HemisphereFlips { .. } | Self::StaleFirstSample => Verdict::Good,
        }
    }
}

impl From<MovementIssue> for QualityIssue {
    fn from(issue: MovementIssue) -> Self {
        Self::Movement(issue)
    }
}
