//! What is wrong with a recording, as codes with their values, and the verdict that follows.

mod drawing;
mod movement;
mod paper;
mod sensor;

use serde::{Deserialize, Serialize};

pub use drawing::DrawingIssue;
pub use movement::MovementIssue;
pub use paper::PaperIssue;
pub use sensor::{SensorFault, SensorIssue};

use crate::domain::Verdict;

/// Serialised as its `code` and its values. No two kinds of issue may share a code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum QualityIssue {
    Sensor(SensorIssue),
    Drawing(DrawingIssue),
    Movement(MovementIssue),
    Paper(PaperIssue),
    Recording(RecordingIssue),
}

/// An issue of a recording as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(tag = "code", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RecordingIssue {
    RecordingTooShort { duration_s: f64 },
    Incomplete,
    LimbNotStill { slow_movement_mm: f64 },
}

impl RecordingIssue {
    fn get_verdict(&self) -> Verdict {
        match self {
            Self::RecordingTooShort { .. } => Verdict::Retake,
            Self::LimbNotStill { .. } => Verdict::Usable,
            Self::Incomplete => Verdict::Good,
        }
    }
}

impl From<RecordingIssue> for QualityIssue {
    fn from(issue: RecordingIssue) -> Self {
        Self::Recording(issue)
    }
}

impl QualityIssue {
    pub fn get_code(&self) -> &'static str {
        match self {
            Self::Sensor(issue) => (&issue.fault).into(),
            Self::Drawing(issue) => issue.into(),
            Self::Movement(issue) => issue.into(),
            Self::Paper(issue) => issue.into(),
            Self::Recording(issue) => issue.into(),
        }
    }

    /// The best verdict that a recording with this issue can have.
    pub fn get_verdict(&self) -> Verdict {
        match self {
            Self::Sensor(issue) => issue.fault.get_verdict(),
            Self::Drawing(issue) => issue.get_verdict(),
            Self::Movement(issue) => issue.get_verdict(),
            Self::Paper(issue) => issue.get_verdict(),
            Self::Recording(issue) => issue.get_verdict(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Quality {
    pub verdict: Verdict,
    /// The issue that decides the verdict comes first.
    pub issues: Vec<QualityIssue>,
}

impl Default for Quality {
    fn default() -> Self {
        Self { verdict: Verdict::Good, issues: Vec::new() }
    }
}

impl Quality {
    pub fn add_issue(&mut self, issue: impl Into<QualityIssue>) {
        let issue = issue.into();
        let verdict = issue.get_verdict();
        self.issues.insert(if verdict > self.verdict { 0 } else { self.issues.len() }, issue);
        self.verdict = self.verdict.max(verdict);
    }

    pub(super) fn add_issue_if(&mut self, applies: bool, issue: impl Into<QualityIssue>) {
        if applies {
            self.add_issue(issue);
        }
    }

    /// Whether movement other than tremor reaches into the tremor band.
    pub fn has_slow_movement(&self) -> bool {
        self.issues.iter().any(|issue| {
            matches!(
                issue,
                QualityIssue::Drawing(DrawingIssue::SlowMovement)
                    | QualityIssue::Recording(RecordingIssue::LimbNotStill { .. })
            )
        })
    }

    pub fn list_codes(&self) -> Vec<&'static str> {
        self.issues.iter().map(QualityIssue::get_code).collect()
    }
}

/// The verdict for a share of a recording that a fault affects.
fn judge_share(affected_pct: f64, retake_above_pct: f64) -> Verdict {
    if affected_pct > retake_above_pct { Verdict::Retake } else { Verdict::Usable }
}

/// Every code, in the order of the issue kinds.
pub fn list_all_codes() -> Vec<&'static str> {
    use strum::VariantNames;
    [
        RecordingIssue::VARIANTS,
        DrawingIssue::VARIANTS,
        SensorFault::VARIANTS,
        MovementIssue::VARIANTS,
        PaperIssue::VARIANTS,
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_unique() {
        let codes = list_all_codes();
        assert_eq!(codes.iter().collect::<std::collections::BTreeSet<_>>().len(), codes.len());
    }

    #[test]
    fn an_issue_is_stored_as_its_code_and_values() {
        let fault = SensorFault::SensorClipped { clipped_pct: 12.5 };
        let issue = QualityIssue::from(SensorIssue { site: None, fault });
        let json = serde_json::to_string(&issue).unwrap();
        assert_eq!(json, r#"{"site":null,"code":"sensor_clipped","clipped_pct":12.5}"#);
        assert_eq!(serde_json::from_str::<QualityIssue>(&json).unwrap(), issue);
    }
}
