//! Why a measure has no value.

use crate::measure::MissingReason;

/// A clause in lower case, for use within a sentence or a table's cell.
pub fn describe_missing_reason(reason: MissingReason) -> String {
    let text = match reason {
        MissingReason::TooShort(minimum_s) => return format!("under {minimum_s} s of drawing"),
        MissingReason::Broken(minimum_s) => return format!("no unbroken stroke of {minimum_s} s"),
        MissingReason::Still => "the pen did not move",
        MissingReason::SlowRate => "too few samples a second",
        MissingReason::NoTremor => "no tremor was found",
        MissingReason::Tremor => "tremor was found",
        MissingReason::NoSecondPeak => "no second tremor was found",
        MissingReason::NoScale => "the size of a position unit is unknown",
        MissingReason::NoPressure => "no pressure was recorded",
        MissingReason::NoFullPressure => "the full pressure of the pen is unknown",
        MissingReason::NotACircle => "the drawing is not a circle",
        MissingReason::NoSensor => "no sensor measures it",
        MissingReason::OnlyRotation => "the tremor shows only as rotation",
        MissingReason::NoRotation => "the tremor does not turn the sensor",
        MissingReason::NoSignal => "the sensor gave too little to measure",
        MissingReason::NoMovement => "no movement was found",
        MissingReason::FewCycles => "too few cycles",
        MissingReason::PartialRecording => "part of the recording could not be used",
        MissingReason::TremorOnly => "the recording shows a tremor, not the movement",
        MissingReason::NoGyroscope => "it takes a gyroscope",
        MissingReason::NoPageScale => "the picture's scale is unknown",
        MissingReason::NoDrawingTime => "the drawing time was not given",
        MissingReason::Tangled => "the line runs into itself",
        MissingReason::Undefined => "undefined for this recording",
    };
    text.into()
}
