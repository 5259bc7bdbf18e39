//! The headline of a spiral on paper.

use super::tremor::BAND_AMPLITUDES;
use super::{add_reference, describe_grade, explain_missing, format_size};
use crate::measure::Analysis;
use crate::measure::catalogue::{ESTIMATED_GRADE, FREQUENCY, RELATIVE_BAND_AMPLITUDE};

pub fn summarise_spiral(analysis: &Analysis, spread_deg: f64) -> String {
    format!("SD {spread_deg:.1}° {}", format_size(analysis, BAND_AMPLITUDES).unwrap_or_default())
}

pub fn describe_spiral(analysis: &Analysis, spread_deg: f64) -> String {
    let frequency = analysis.value(FREQUENCY).map(|hz| format!(" at {hz:.1} Hz")).unwrap_or_default();
    let tremor = match format_size(analysis, BAND_AMPLITUDES).map(add_reference) {
        None => format!("No size of tremor: {}.", explain_missing(analysis, RELATIVE_BAND_AMPLITUDE)),
        Some(size) if analysis.value(ESTIMATED_GRADE) == Some(0.0) => {
            format!("Physiological, {size}{frequency} (estimated grade 0).")
        }
        Some(size) => format!("Tremor of {size} peak to peak{frequency}.{}", describe_grade(analysis)),
    };
    format!("{tremor} The line wavers from its course by {spread_deg:.1}° (SD).")
}
