//! Issues of a drawing on a tablet.

use serde::{Deserialize, Serialize};

use super::{QualityIssue, judge_share};
use crate::domain::{Task, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(tag = "code", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DrawingIssue {
    NothingDrawn,
    DrawingTooShort { drawn_s: f64 },
    PenStill,
    StrokesTooShort,
    TabletRateTooLow { rate_hz: f64 },
    WrongFigure { task: Task },
    ImplausibleSize { size_mm: f64, template_mm: f64 },
    SizeUnlikeTemplate { size_mm: f64 },
    TooShortToScore { drawn_s: f64 },
    DrawnTooFast { revolutions_hz: f64, lowest_tremor_hz: f64 },
    PenOffSurface { lifted_pct: f64 },
    PenAtEdge { clipped_pct: f64 },
    TabletRateLow { rate_hz: f64 },
    SlowMovement,
    UnknownTabletScale,
    ClockSteppedBack { count: usize },
    StraySamples { count: usize },
    PenLifts { count: usize },
    TabletGaps { count: usize },
    RepeatedTimestamps { count: usize },
}

impl DrawingIssue {
    pub(super) fn get_verdict(&self) -> Verdict {
        match *self {
            Self::NothingDrawn
            | Self::DrawingTooShort { .. }
            | Self::PenStill
            | Self::StrokesTooShort
            | Self::TabletRateTooLow { .. }
            | Self::WrongFigure { .. }
            | Self::ImplausibleSize { .. } => Verdict::Retake,
            Self::PenOffSurface { lifted_pct } => judge_share(lifted_pct, 50.0),
            Self::PenAtEdge { clipped_pct } => judge_share(clipped_pct, 25.0),
            Self::SizeUnlikeTemplate { .. }
            | Self::TooShortToScore { .. }
            | Self::DrawnTooFast { .. }
            | Self::TabletRateLow { .. }
            | Self::SlowMovement
            | Self::UnknownTabletScale
            | Self::ClockSteppedBack { .. } => Verdict::Usable,
            Self::StraySamples { .. }
            | Self::PenLifts { .. }
            | Self::TabletGaps { .. }
            | Self::RepeatedTimestamps { .. } => Verdict::Good,
        }
    }
}

impl From<DrawingIssue> for QualityIssue {
    fn from(issue: DrawingIssue) -> Self {
        Self::Drawing(issue)
    }
}
