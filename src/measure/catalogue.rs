//! Each measure's name, unit and label, for screens, reports and exports alike.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Debug, PartialEq)]
pub struct Measure {
    pub name: &'static str,
    pub unit: &'static str,
    pub label: &'static str,
}

pub const FREQUENCY: &str = "tremor_frequency_hz";
pub const AMPLITUDE: &str = "tremor_amplitude_mm";
pub const PEAK_AMPLITUDE: &str = "tremor_peak_amplitude_mm";
pub const RELATIVE_AMPLITUDE: &str = "tremor_amplitude_pct";
pub const TIME_SHARE: &str = "tremor_time_share";
pub const BELOW: &str = "tremor_below_mm";
pub const RELATIVE_BELOW: &str = "tremor_below_pct";
pub const ANGLE: &str = "tremor_amplitude_deg";
pub const ANGLE_BELOW: &str = "tremor_below_deg";
pub const ORIENTATION_SD: &str = "orientation_sd_deg";
pub const COUNT: &str = "count";
pub const RHYTHM_HZ: &str = "frequency_hz";
pub const SLOW_MOVEMENT: &str = "slow_movement_mm";
pub const BAND_AMPLITUDE: &str = "band_amplitude_mm";
pub const BAND_ANGLE: &str = "band_amplitude_deg";
pub const RELATIVE_BAND_AMPLITUDE: &str = "band_amplitude_pct";
pub const ESTIMATED_GRADE: &str = "estimated_grade";
pub const SECONDARY_FREQUENCY: &str = "secondary_frequency_hz";

/// The measures that stand for a movement's size, the most fitting first.
pub const MOVEMENT_SIZES: [&str; 3] = ["amplitude_deg", "amplitude_mm", "excursion_deg"];

const fn measure(name: &'static str, unit: &'static str, label: &'static str) -> Measure {
    Measure { name, unit, label }
}

/// Given for every recording.
pub const TREMOR: &[Measure] = &[
    measure(BAND_AMPLITUDE, "mm", "Oscillation at 3-12 Hz"),
    measure(ESTIMATED_GRADE, "", "Estimated grade, 0-4"),
    measure(AMPLITUDE, "mm", "Tremor, peak to peak"),
    measure(PEAK_AMPLITUDE, "mm", "At its strongest 2 s"),
    measure(FREQUENCY, "Hz", "Frequency"),
    measure(SECONDARY_FREQUENCY, "Hz", "Second tremor's frequency"),
    measure(TIME_SHARE, "", "Share of time with tremor"),
    measure(RELATIVE_BAND_AMPLITUDE, "%", "Oscillation against drawing size"),
    measure(RELATIVE_AMPLITUDE, "%", "Tremor against drawing size"),
    measure(BELOW, "mm", "No tremor larger than"),
    measure(RELATIVE_BELOW, "%", "That against drawing size"),
    measure(SLOW_MOVEMENT, "mm", "Irregular slow movement"),
];

/// Also given for a limb, where there is a gyroscope.
pub const ROTATION: &[Measure] = &[
    measure(BAND_ANGLE, "deg", "Rotation at 3-12 Hz"),
    measure(ANGLE, "deg", "Rotation, peak to peak"),
    measure(ANGLE_BELOW, "deg", "No rotation larger than"),
];

/// The 23 features of a circle, under the names of the paper's Table 1.
pub const CIRCLE: &[Measure] = &[
    measure("PSDc_var_3Hz", "mm²", "Power above 3 Hz"),
    measure("PSDc_var_3Hz_log", "log10 mm²", "Power above 3 Hz, log"),
    measure("f_tQ_mod", "Hz", "Usual peak frequency"),
    measure("abs_f_tQ_dist_5Hz", "Hz", "Peak's distance from 5 Hz"),
    measure("avg_tQ_max", "", "Peak over background"),
    measure("avg_tQ_max_log", "log10", "Peak over background, log"),
    measure("sd_tQ_max", "", "Peak's spread"),
    measure("sd_tQ_max_log", "log10", "Peak's spread, log"),
    measure("cv_tQ_max", "", "Peak's relative spread"),
    measure("avg_alpha", "", "Spectral slope"),
    measure("sd_alpha", "", "Slope's spread"),
    measure("cv_alpha", "", "Slope's relative spread"),
    measure("avg_abs_Vt.LP.1", "mm/s", "Drawing speed"),
    measure("sd_abs_Vt.LP.1", "mm/s", "Speed's spread"),
    measure("sd_abs_Vt.LP.1_log", "log10 mm/s", "Speed's spread, log"),
    measure("cv_abs_Vt.LP.1", "", "Speed's relative spread"),
    measure("avg_press", "", "Pen pressure"),
    measure("sd_press", "", "Pressure's spread"),
    measure("cv_press", "", "Pressure's relative spread"),
    measure("Vt.HP.C5_MSEn_2_5", "", "Irregularity at 0.05 s"),
    measure("Vt.HP.C5_MSEn_2_10", "", "Irregularity at 0.1 s"),
    measure("Vt.HP.C5_MSEn_2_25", "", "Irregularity at 0.25 s"),
    measure("Vt.HP.C5_MSEn_2_50", "", "Irregularity at 0.5 s"),
];

/// Sizes and speeds are in units of the drawing's RMS radius, so they need no scale.
pub const SPIRAL: &[Measure] = &[
    measure("ripple_log", "log10", "Movement at 3-12 Hz, log"),
    measure("speed_log", "log10 /s", "Drawing speed, log"),
    measure("speed_cv", "", "Speed's relative spread"),
    measure("jerk_log", "log10", "Jerk for that speed, log"),
    measure("tightness", "", "Turns in one radius"),
    measure("spiral_error_log", "log10", "Error from the fitted spiral, log"),
    measure("pressure_mean", "", "Pen pressure"),
    measure("pressure_cv", "", "Pressure's relative spread"),
    measure("pressure_ripple_log", "log10", "Quick changes of pressure, log"),
];

pub const PAPER: &[Measure] = &[
    measure(ORIENTATION_SD, "deg", "Spread of the line's direction"),
    measure("orientation_mean_deg", "deg", "Mean of the line's direction"),
    measure("drawing_size_mm", "mm", "Size of the drawing"),
];

/// Of any repeated movement.
pub const RHYTHM: &[Measure] = &[
    measure(COUNT, "", "Count"),
    measure(RHYTHM_HZ, "Hz", "Frequency"),
    measure("pauses", "", "Pauses"),
    measure("pause_time_s", "s", "Time in pauses"),
    measure("hesitations", "", "Hesitations"),
    measure("halts_pct", "%", "Time halted"),
    measure("amplitude_decrement_pct", "%", "Loss of amplitude"),
    measure("speed_decrement_pct", "%", "Loss of speed"),
    measure("frequency_cv", "", "CV of frequency"),
    measure("amplitude_cv", "", "CV of amplitude"),
    measure("peak_speed_cv", "", "CV of speed"),
    measure("periodicity", "", "Periodicity"),
];

/// The part of [`RHYTHM`] that a walk has.
pub const STRIDES: &[Measure] = RHYTHM.split_at(3).0;

macro_rules! sized {
    ($unit:literal) => {
        &[
            measure(concat!("amplitude_", $unit), $unit, "Amplitude"),
            measure(concat!("max_amplitude_", $unit), $unit, "Greatest amplitude"),
            measure(concat!("opening_speed_", $unit, "_s"), concat!($unit, "/s"), "Opening speed"),
            measure(concat!("closing_speed_", $unit, "_s"), concat!($unit, "/s"), "Closing speed"),
            measure(concat!("max_speed_", $unit, "_s"), concat!($unit, "/s"), "Greatest speed"),
            measure(concat!("max_opening_speed_", $unit, "_s"), concat!($unit, "/s"), "Greatest opening speed"),
            measure(concat!("max_closing_speed_", $unit, "_s"), concat!($unit, "/s"), "Greatest closing speed"),
            measure(concat!("opening_acceleration_", $unit, "_s2"), concat!($unit, "/s²"), "Opening acceleration"),
            measure(concat!("opening_deceleration_", $unit, "_s2"), concat!($unit, "/s²"), "Opening deceleration"),
            measure(concat!("closing_acceleration_", $unit, "_s2"), concat!($unit, "/s²"), "Closing acceleration"),
            measure(concat!("closing_deceleration_", $unit, "_s2"), concat!($unit, "/s²"), "Closing deceleration"),
            measure(concat!("amplitude_slope_", $unit), concat!($unit, "/cycle"), "Slope of amplitude"),
            measure(concat!("speed_slope_", $unit, "_s"), concat!($unit, "/s/cycle"), "Slope of speed"),
            measure(concat!("amplitude_rate_", $unit, "_s"), concat!($unit, "/s"), "Amplitude × frequency"),
        ]
    };
}

pub const DEGREES: &[Measure] = sized!("deg");
pub const MILLIMETRES: &[Measure] = sized!("mm");

pub const ANGULAR: &[Measure] = &[
    measure("mean_angular_speed", "deg/s", "Mean angular speed"),
    measure("min_angular_speed", "deg/s", "Least angular speed"),
    measure("max_angular_speed", "deg/s", "Greatest angular speed"),
    measure("mean_angular_acceleration", "deg/s²", "Mean angular acceleration"),
    measure("min_angular_acceleration", "deg/s²", "Least angular acceleration"),
    measure("max_angular_acceleration", "deg/s²", "Greatest angular acceleration"),
];

macro_rules! of_a_finger {
    ($name:literal, $label:literal) => {
        &[
            measure(concat!($name, "_mean_speed_mm_s"), "mm/s", concat!($label, ": mean speed")),
            measure(concat!($name, "_min_speed_mm_s"), "mm/s", concat!($label, ": least speed")),
            measure(concat!($name, "_max_speed_mm_s"), "mm/s", concat!($label, ": greatest speed")),
            measure(concat!($name, "_min_acceleration_mm_s2"), "mm/s²", concat!($label, ": least acceleration")),
            measure(concat!($name, "_max_acceleration_mm_s2"), "mm/s²", concat!($label, ": greatest acceleration")),
            measure(concat!($name, "_speed_cv"), "", concat!($label, ": CV of speed")),
            measure(concat!($name, "_halts_pct"), "%", concat!($label, ": time halted")),
        ]
    };
}

pub const THUMB: &[Measure] = of_a_finger!("thumb", "Thumb");
pub const INDEX: &[Measure] = of_a_finger!("index", "Index");

pub const HEEL_TOE: &[Measure] = &[
    measure("toe_frequency_hz", "Hz", "Toe frequency"),
    measure("heel_frequency_hz", "Hz", "Heel frequency"),
    measure("toe_angle_deg", "deg", "Toe angle"),
    measure("heel_angle_deg", "deg", "Heel angle"),
    measure("toe_angle_cv", "", "CV of toe angle"),
    measure("heel_angle_cv", "", "CV of heel angle"),
];

pub const WALK: &[Measure] = &[
    measure("walk_time_s", "s", "Time taken"),
    measure("stride_time_s", "s", "Stride time"),
    measure("swing_time_s", "s", "Swing time"),
    measure("stance_time_s", "s", "Stance time"),
    measure("stance_pct", "%", "Relative stance"),
    measure("excursion_deg", "deg", "Angular excursion"),
    measure("stride_length_m", "m", "Stride length"),
    measure("cadence_per_min", "steps/min", "Cadence"),
    measure("gait_speed_m_s", "m/s", "Gait speed"),
    measure("stride_time_cv", "", "CV of stride time"),
    measure("freezing_episodes", "", "Freezing episodes"),
    measure("freezing_time_s", "s", "Time frozen"),
    measure("freezing_time_pct", "%", "Share of time frozen"),
];

macro_rules! spectral {
    ($name:literal, $unit:literal, $label:literal) => {
        &[
            measure(concat!($name, "_power"), concat!("(", $unit, ")²"), concat!($label, " power")),
            measure(concat!($name, "_fundamental_hz"), "Hz", concat!($label, " fundamental")),
            measure(concat!($name, "_peak_density"), concat!("(", $unit, ")²/Hz"), concat!($label, " peak")),
            measure(concat!($name, "_low_band_pct"), "%", concat!($label, " 3.5-7.5 Hz")),
            measure(concat!($name, "_high_band_pct"), "%", concat!($label, " 8-12 Hz")),
        ]
    };
}

pub const ACCELEROMETER: &[Measure] = spectral!("acc", "m/s²", "Acceleration");
pub const GYROSCOPE: &[Measure] = spectral!("gyr", "deg/s", "Rotation");
pub const EFFORT: &[Measure] = &[measure("iav_m_s", "m/s", "Summed acceleration (IAV)")];

/// In the order in which they are shown, under their titles.
pub const GROUPS: &[(&str, &[&[Measure]])] = &[
    ("Paper spiral", &[PAPER]),
    ("Tremor", &[TREMOR]),
    ("Gyroscope", &[ROTATION]),
    ("Circle features", &[CIRCLE]),
    ("Spiral", &[SPIRAL]),
    ("Rhythm", &[RHYTHM]),
    ("Walk", &[WALK]),
    ("Angle", &[DEGREES, HEEL_TOE, ANGULAR]),
    ("Distance", &[MILLIMETRES, THUMB, INDEX]),
    ("Power", &[ACCELEROMETER, GYROSCOPE, EFFORT]),
];

pub fn all() -> impl Iterator<Item = &'static Measure> {
    GROUPS.iter().flat_map(|(_, groups)| groups.iter().copied().flatten())
}

/// With its place in [`all`].
pub fn placed(name: &str) -> Option<(usize, &'static Measure)> {
    static BY_NAME: LazyLock<HashMap<&str, (usize, &Measure)>> =
        LazyLock::new(|| all().enumerate().map(|(place, measure)| (measure.name, (place, measure))).collect());
    BY_NAME.get(name).copied()
}

pub fn find(name: &str) -> Option<&'static Measure> {
    placed(name).map(|(_, measure)| measure)
}

#[test]
fn names_are_unique() {
    assert!(all().enumerate().all(|(place, measure)| placed(measure.name).unwrap().0 == place));
}
