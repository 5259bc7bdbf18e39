//! Issues of one wearable or tracker sensor.

use crate::domain::text::counted;
use crate::measure::quality::SensorFault::*;
use crate::measure::quality::SensorIssue;

pub fn describe_issue(issue: &SensorIssue) -> String {
    let name = issue.site.map_or("sensor".into(), |site| format!("{site} sensor"));
    match issue.fault {
        ImplausibleGravity { gravity_m_s2 } => {
            format!("The {name} reads gravity as {gravity_m_s2:.1} m/s², not 9.8. Correct its unit.")
        }
        ImplausibleRotationRate => format!("The {name} turns faster than a limb can. Correct its gyroscope's unit."),
        AccelerometerConstant => format!("The {name}'s accelerometer never changed, so it was not used."),
        GyroscopeConstant => format!("The {name}'s gyroscope never changed, so it was not used."),
        SensorFrozen { frozen_s, .. } => {
            format!("The {name} gave one unchanging value for {frozen_s:.0} s. Switch it off and on.")
        }
        SensorRateLow { rate_hz } => format!("The {name} gave only {rate_hz:.0} samples a second."),
        TooFewUsableSamples { usable_s } => {
            format!("The {name} gave {usable_s:.1} s that can be used, and 3 s are needed. Record again.")
        }
        SamplesMissing { missing_pct } => format!(
            "The {name} has no samples for {missing_pct:.0}% of the time. Check its connection, or the file's times."
        ),
        SensorClipped { clipped_pct } => format!(
            "The {name} was clipped at the end of its range for {clipped_pct:.0}% of the time, so sizes read too \
             small. Set a wider range."
        ),
        SensorGaps { count } => format!("The {name} had {}.", counted(count, "gap")),
        RepeatedMovement { frequency_hz } => format!(
            "The {name} shows a voluntary movement at {frequency_hz:.1} Hz, such as tapping or reaching, and not a tremor. \
             Check the task."
        ),
        StrongestSensor => format!("Strongest at the {name}."),
    }
}
