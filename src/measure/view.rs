//! A recording made ready to look at. It holds no name, date or treatment.

use super::paper::Tracing;
use super::{Repetition, Trace, limb};
use crate::domain::Task;
use crate::recording::Recorded;

#[derive(Clone, Debug)]
pub enum View {
    Trace(Trace),
    Cycles(Repetition),
    Paper(Tracing),
}

impl Default for View {
    fn default() -> Self {
        Self::Trace(Trace::default())
    }
}

impl View {
    pub fn of(recorded: &Recorded, task: Task) -> Self {
        match recorded {
            Recorded::Paper(paper) => Self::Paper(Tracing::new(paper)),
            Recorded::Limb(limb) if !task.is_held_still() => Self::Cycles(limb::cycles(limb, task)),
            _ => Self::Trace(Trace::new(&recorded.track())),
        }
    }

    pub fn duration_s(&self) -> f64 {
        match self {
            Self::Trace(trace) => trace.duration_s,
            Self::Cycles(found) => found.values.len() as f64 / Repetition::RATE_HZ,
            Self::Paper(_) => 0.0,
        }
    }
}
