//! Spirals on paper.
//!
//! Source: "Analysis of Patterns in Tremor Diagnosis Spiral Drawings for Automated Classification".
//! Deviation: the line is first brought to one size and width, and its orientation comes from the structure tensor. As
//! published, the measure depends on the scanner and the pen, so the paper's class boundaries do not apply.
//! Deviation: the spread is taken about the line's own smoothed course, so that a lopsided spiral is not irregular.

mod blots;
mod bridging;
mod course;
mod cutout;
mod finding;
mod guide;
mod inks;
mod levels;
mod polar;
mod separation;
mod tracing;
mod waves;

pub use finding::{Found, find, overview};
pub use tracing::Tracing;

use super::catalogue::{
    self, AMPLITUDE, BAND_AMPLITUDE, ESTIMATED_GRADE, FREQUENCY, ORIENTATION_SD, RELATIVE_AMPLITUDE,
    RELATIVE_BAND_AMPLITUDE,
};
use super::grade::estimate_grade;
use super::quality::PaperIssue;
use super::{Analysis, MissingReason, Quality, readings};
use crate::recording::Paper;

pub fn analyse(paper: &Paper) -> Analysis {
    let tracing = Tracing::new(paper);
    let oscillation = waves::measure_oscillation(&tracing);
    let waves = oscillation.and_then(|oscillation| oscillation.tremor);
    let mm = paper.mm_per_pixel.ok_or(MissingReason::NoPageScale);
    let band_amplitude = oscillation.map(|oscillation| oscillation.band_amplitude);
    let band_amplitude_mm = band_amplitude.and_then(|amplitude| Ok(mm? * amplitude));
    let values = vec![
        (ORIENTATION_SD, Ok(tracing.spread_deg())),
        ("orientation_mean_deg", Ok(tracing.mean_deg())),
        ("drawing_size_mm", mm.map(|mm| mm * tracing.diameter)),
        (BAND_AMPLITUDE, band_amplitude_mm),
        (ESTIMATED_GRADE, band_amplitude_mm.map(|amplitude_mm| estimate_grade(amplitude_mm, None))),
        (RELATIVE_BAND_AMPLITUDE, band_amplitude.map(|amplitude| 100.0 * amplitude / tracing.diameter)),
        (AMPLITUDE, waves.and_then(|waves| Ok(mm? * waves.amplitude))),
        (RELATIVE_AMPLITUDE, waves.map(|waves| 100.0 * waves.amplitude / tracing.diameter)),
        (FREQUENCY, waves.and_then(|waves| Ok(waves.cycles? / paper.seconds.ok_or(MissingReason::NoDrawingTime)?))),
    ];
    let mut readings = readings(&values, &[(catalogue::PAPER, None), (catalogue::TREMOR, None)]);
    readings.retain(|reading| values.iter().any(|(name, _)| *name == reading.measure.name));
    let mut quality = Quality::default();
    quality.add_issue_if(tracing.is_exact, PaperIssue::PossiblyPrinted);
    quality.add_issue(PaperIssue::from_scale(paper));
    quality.add_issue_if(tracing.was_cleared, PaperIssue::GuideRemoved);
    let series = [("orientation_histogram".into(), tracing.histogram())].into();
    Analysis { duration_s: paper.seconds.unwrap_or(0.0), quality, readings, series, ..Analysis::default() }
}
