//! Issues of a repeated movement, and repairs of a tracker's samples.

use crate::domain::text::counted;
use crate::measure::quality::MovementIssue::{self, *};

pub fn describe_issue(issue: &MovementIssue) -> String {
    match *issue {
        NoMovement => "No movement was found.".into(),
        NoStride => "No stride was found.".into(),
        CountedWithoutGyroscope => "With no gyroscope there are no angles, and the count is less sure.".into(),
        GyroscopeRequired { task } => format!("A {task} needs a gyroscope on the foot."),
        UnsuitableSensors { task } => format!("These sensors cannot show a {task}. Check the task."),
        HemisphereFlips { count } => format!("Repaired {}.", counted(count, "hemisphere flip")),
        StaleFirstSample => "Dropped a stale first sample.".into(),
        PartialCount { lost_s, .. } => {
            format!(
                "There is no count, since {lost_s:.1} s of the movement could not be used. Record again for a count."
            )
        }
        TremorInsteadOfMovement { task, frequency_hz } => {
            format!("This looks like a tremor at {frequency_hz:.1} Hz, not the movement of {task}. Check the task.")
        }
        PositionJumps { unusable_s } => {
            format!("Left out {unusable_s:.1} s in which a position jumped. Keep the hand in front of the transmitter.")
        }
    }
}
