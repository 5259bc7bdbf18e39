//! Why a measure has no value.

use serde::{Deserialize, Serialize};

/// The registry stores the serialised names, so renaming a variant needs a new method version.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MissingReason {
    /// With the minimum duration in seconds.
    TooShort(u32),
    /// With the minimum duration of an unbroken stroke in seconds.
    Broken(u32),
    Still,
    SlowRate,
    NoTremor,
    /// For a detection limit, which exists only where no tremor was detected.
    Tremor,
    NoSecondPeak,
    NoScale,
    NoPressure,
    NoFullPressure,
    NotACircle,
    NoSensor,
    OnlyRotation,
    NoRotation,
    NoSignal,
    NoMovement,
    FewCycles,
    PartialRecording,
    TremorOnly,
    NoGyroscope,
    NoPageScale,
    NoDrawingTime,
    Tangled,
    Undefined,
}
