//! The headline of a repeated movement or a walk.

use super::explain_missing;
use crate::domain::text::counted;
use crate::measure::Analysis;
use crate::measure::catalogue::{self, COUNT, MOVEMENT_SIZES, RHYTHM_HZ};

/// A smaller change of amplitude is not worth a mention.
const MIN_DECREMENT_PCT: f64 = 5.0;

fn format_movement_size(analysis: &Analysis) -> Option<String> {
    let (name, size) = MOVEMENT_SIZES.into_iter().find_map(|name| Some((name, analysis.value(name)?)))?;
    Some(if catalogue::find(name)?.unit == "deg" { format!("{size:.0}°") } else { format!("{size:.0} mm") })
}

fn get_time_frozen_pct(analysis: &Analysis) -> Option<f64> {
    analysis.value("freezing_time_pct").filter(|pct| *pct > 0.0)
}

pub fn summarise_movement(analysis: &Analysis) -> String {
    let mut parts = Vec::from_iter(analysis.value(COUNT).map(|count| format!("{count}x")));
    match get_time_frozen_pct(analysis) {
        Some(pct) => parts.push(format!("{pct:.0}% frozen")),
        None => {
            parts.extend(analysis.value(RHYTHM_HZ).map(|hz| format!("{hz:.1} Hz")));
            parts.extend(format_movement_size(analysis));
        }
    }
    if parts.is_empty() { "not measured".into() } else { parts.join(" ") }
}

pub fn describe_movement(analysis: &Analysis) -> String {
    let is_walk = analysis.series.contains_key("heel_strike_s");
    let mut text = match analysis.value(COUNT) {
        Some(count) => counted(count as usize, if is_walk { "stride" } else { "cycle" }),
        None if analysis.value(RHYTHM_HZ).is_some() => "Not counted in full; cycles".into(),
        None => return format!("Not measured: {}.", explain_missing(analysis, COUNT)),
    };
    match analysis.value("cadence_per_min") {
        Some(cadence) => text += &format!(" at {cadence:.0} steps/min"),
        None => text.extend(analysis.value(RHYTHM_HZ).map(|hz| format!(" at {hz:.2} Hz"))),
    }
    text.extend(analysis.value("gait_speed_m_s").map(|speed| format!(", {speed:.2} m/s")));
    text.extend(format_movement_size(analysis).map(|size| format!(", {size}")));
    text.extend(analysis.value("stance_pct").map(|pct| format!(", {pct:.0}% stance")));
    if let Some(pct) = analysis.value("amplitude_decrement_pct").filter(|pct| pct.abs() >= MIN_DECREMENT_PCT) {
        text += &format!(", {} by {:.0}%", if pct > 0.0 { "fading" } else { "growing" }, pct.abs());
    }
    for (name, noun) in [("pauses", "pause"), ("hesitations", "hesitation"), ("freezing_episodes", "freeze")] {
        text.extend(analysis.value(name).map(|count| format!(", {}", counted(count as usize, noun))));
    }
    text.extend(get_time_frozen_pct(analysis).map(|pct| format!(" ({pct:.0}% of the time)")));
    text + "."
}
