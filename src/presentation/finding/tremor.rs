//! The headline of a drawing or a tremor recording.

use super::{add_reference, describe_grade, explain_missing, format_size};
use crate::domain::text::rounded;
use crate::measure::Analysis;
use crate::measure::catalogue::{
    BAND_AMPLITUDE, BAND_ANGLE, ESTIMATED_GRADE, FREQUENCY, PEAK_AMPLITUDE, RELATIVE_BAND_AMPLITUDE,
    SECONDARY_FREQUENCY, TIME_SHARE,
};

pub const BAND_AMPLITUDES: [&str; 3] = [BAND_AMPLITUDE, BAND_ANGLE, RELATIVE_BAND_AMPLITUDE];

/// A burst of twice the smallest visible size is seen, however rare.
const MIN_VISIBLE_BURST_MM: f64 = 2.0;

fn is_physiological(analysis: &Analysis) -> bool {
    analysis.value(ESTIMATED_GRADE) == Some(0.0)
        && analysis.value(PEAK_AMPLITUDE).is_none_or(|amplitude_mm| amplitude_mm < MIN_VISIBLE_BURST_MM)
}

/// A few characters for a list, with the size that trends follow: `2.31 mm 5.2 Hz`.
pub fn summarise_tremor(analysis: &Analysis) -> String {
    let Some(size) = format_size(analysis, BAND_AMPLITUDES) else { return "not measured".into() };
    match analysis.value(FREQUENCY) {
        Some(frequency_hz) => format!("{size} {frequency_hz:.1} Hz"),
        None => format!("{size} no peak"),
    }
}

pub fn describe_tremor(analysis: &Analysis) -> String {
    let Some(band_size) = format_size(analysis, BAND_AMPLITUDES).map(add_reference) else {
        return format!("Not measured: {}.", explain_missing(analysis, BAND_AMPLITUDE));
    };
    let frequency_hz = analysis.value(FREQUENCY);
    if is_physiological(analysis) {
        let frequency = frequency_hz.map(|hz| format!(" at {hz:.1} Hz")).unwrap_or_default();
        return format!("No visible tremor: physiological, {band_size}{frequency}. Estimated grade 0.");
    }
    let grade = describe_grade(analysis);
    let Some(frequency_hz) = frequency_hz else {
        return format!("Oscillation of {band_size} peak to peak at 3-12 Hz, with no clear peak.{grade}");
    };
    let mut text = format!("Tremor of {band_size} peak to peak at {frequency_hz:.1} Hz");
    text.extend(analysis.value(SECONDARY_FREQUENCY).map(|hz| format!(" and {hz:.1} Hz")));
    // The grade comes early, since a list shows only the first line.
    text += &format!(".{grade} Present {:.0}% of the time", 100.0 * analysis.value(TIME_SHARE).unwrap_or(1.0));
    // With two tremors the strongest 2 s are of the first alone, and may be the smaller figure.
    let maximum_mm = analysis.value(PEAK_AMPLITUDE).filter(|mm| Some(*mm) > analysis.value(BAND_AMPLITUDE));
    text.extend(maximum_mm.map(|mm| format!(" (up to {} mm)", rounded(mm))));
    text + "."
}
