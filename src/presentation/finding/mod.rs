//! What a recording shows, as a headline and as a few characters for a list.

mod movement;
mod paper;
mod tremor;

use crate::domain::text::rounded;
use crate::measure::Analysis;
use crate::measure::catalogue::{COUNT, ESTIMATED_GRADE, ORIENTATION_SD};

/// The units of a size's three measures: linear, angular, and against the drawing's size.
const UNITS: [&str; 3] = [" mm", "°", "%"];

pub fn describe_finding(analysis: &Analysis) -> String {
    match analysis.value(ORIENTATION_SD) {
        Some(spread_deg) => paper::describe_spiral(analysis, spread_deg),
        None if analysis.get_reading(COUNT).is_some() => movement::describe_movement(analysis),
        None => tremor::describe_tremor(analysis),
    }
}

pub fn summarise_finding(analysis: &Analysis) -> String {
    match analysis.value(ORIENTATION_SD) {
        Some(spread_deg) => paper::summarise_spiral(analysis, spread_deg),
        None if analysis.get_reading(COUNT).is_some() => movement::summarise_movement(analysis),
        None => tremor::summarise_tremor(analysis),
    }
}

/// The first of `names` that has a value, with its unit.
fn format_size(analysis: &Analysis, names: [&str; 3]) -> Option<String> {
    names.into_iter().zip(UNITS).find_map(|(name, unit)| Some(format!("{}{unit}", rounded(analysis.value(name)?))))
}

fn add_reference(size: String) -> String {
    if size.ends_with('%') { size + " of the drawing's size" } else { size }
}

/// A sentence that starts with a space, or nothing.
fn describe_grade(analysis: &Analysis) -> String {
    analysis.value(ESTIMATED_GRADE).map(|grade| format!(" Estimated grade {grade}.")).unwrap_or_default()
}

/// Why the measure `name` has no value.
fn explain_missing(analysis: &Analysis, name: &str) -> String {
    let reason = analysis.get_reading(name).and_then(|reading| reading.value.err());
    reason.map(super::describe_missing_reason).unwrap_or_default()
}
