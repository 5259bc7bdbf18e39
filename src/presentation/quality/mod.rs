//! Quality issues as sentences that name the cause and what a nurse can do about it.

mod drawing;
mod movement;
mod paper;
mod sensor;

use crate::measure::quality::{Quality, QualityIssue, RecordingIssue};

pub fn describe_issues(quality: &Quality) -> Vec<String> {
    quality.issues.iter().map(describe_issue).collect()
}

pub fn describe_issue(issue: &QualityIssue) -> String {
    match issue {
        QualityIssue::Sensor(issue) => sensor::describe_issue(issue),
        QualityIssue::Drawing(issue) => drawing::describe_issue(issue),
        QualityIssue::Movement(issue) => movement::describe_issue(issue),
        QualityIssue::Paper(issue) => paper::describe_issue(issue),
        QualityIssue::Recording(RecordingIssue::RecordingTooShort { duration_s }) => {
            format!("Only {duration_s:.1} s were recorded. Record for longer.")
        }
        QualityIssue::Recording(RecordingIssue::Incomplete) => "It is incomplete: it was cut off.".into(),
        QualityIssue::Recording(RecordingIssue::LimbNotStill { .. }) => {
            "The limb was not held still, which may hide a tremor that comes and goes. Check the task.".into()
        }
    }
}
