//! The measures and the quality of a drawing on a tablet.

use std::ops::Range;

use super::grade::get_visible_floor_mm;
use super::quality::DrawingIssue;
use super::tremor::{Finding, TREMOR_BAND_HZ, measure_tremor};
use super::{Analysis, MissingReason, Quality, Track, Values, catalogue, circle, readings, shape, spiral};
use crate::domain::Task;
use crate::recording::Pen;

/// Slow movement above this, on the 130 mm circle, is not steering.
const MAX_STEERING_MM: f64 = 5.0;
/// No hand draws a figure this many times smaller or larger than its template, so the scale is wrong.
const PLAUSIBLE_SIZE_RATIOS: Range<f64> = 0.125..5.0;
const USUAL_SIZE_RATIOS: Range<f64> = 0.75..1.0 / 0.75;

/// A figure that is not quite round has a second harmonic, and the pace drifts about it.
fn compute_voluntary_limit_hz(revolutions_hz: f64) -> f64 {
    2.0 * revolutions_hz + 0.3
}

pub fn analyse(pen: &Pen, task: Task) -> Analysis {
    let track = Track::new(pen);
    let follows_template = shape::follows_template(&track, task);
    let revolutions_hz = if follows_template { shape::measure_revolutions_hz(&track) } else { 0.0 };
    let lowest_tremor_hz = compute_voluntary_limit_hz(revolutions_hz);
    let tremor = measure_tremor(&track, lowest_tremor_hz);
    let mut values = tremor.as_ref().map_or_else(|_| Values::new(), |finding| finding.list_values(&track, None));
    let mut groups = vec![(catalogue::TREMOR, tremor.as_ref().err().copied())];
    let (group, features) = match task.is_circle() {
        true => (catalogue::CIRCLE, circle::features(&track, follows_template)),
        false => (catalogue::SPIRAL, spiral::kinematics(&track)),
    };
    groups.push((group, features.as_ref().err().copied()));
    values.extend(features.unwrap_or_default());
    let mut quality = Quality::default();
    match &tremor {
        Ok(finding) => add_issues(&mut quality, &track, task, follows_template, finding),
        Err(reason) => quality.add_issue(explain_failure(&track, *reason)),
    }
    quality.add_issue_if(
        lowest_tremor_hz > TREMOR_BAND_HZ.start,
        DrawingIssue::DrawnTooFast { revolutions_hz, lowest_tremor_hz },
    );
    Analysis {
        duration_s: track.duration_s,
        rate_hz: track.source_hz,
        quality,
        readings: readings(&values, &groups),
        sparkline: tremor.map(|found| found.sparkline).unwrap_or_default(),
        ..Analysis::default()
    }
}

fn explain_failure(track: &Track, reason: MissingReason) -> DrawingIssue {
    let drawn_s = track.drawn_s();
    match reason {
        MissingReason::SlowRate => DrawingIssue::TabletRateTooLow { rate_hz: track.source_hz.unwrap_or(0.0) },
        MissingReason::Still => DrawingIssue::PenStill,
        MissingReason::Broken(_) => DrawingIssue::StrokesTooShort,
        _ if drawn_s == 0.0 => DrawingIssue::NothingDrawn,
        _ => DrawingIssue::DrawingTooShort { drawn_s },
    }
}

fn add_issues(quality: &mut Quality, track: &Track, task: Task, follows_template: bool, finding: &Finding) {
    use DrawingIssue::*;
    let (faults, drawn_s) = (track.faults, track.drawn_s());
    let rate_hz = track.source_hz.unwrap_or(0.0);
    let lifted_pct = 100.0 * (1.0 - drawn_s / track.duration_s);
    let clipped_pct = 100.0 * faults.clipped_share;
    quality.add_issue_if(!follows_template, WrongFigure { task });
    if let Some(template_mm) = task.template_mm().filter(|_| track.in_mm && follows_template) {
        let size_mm = track.size;
        // A large tremor adds to the drawing's width.
        let is_tremor_slight = !finding.tremor.as_ref().is_ok_and(|tremor| tremor.peak_amplitude >= 0.1 * size_mm);
        if !PLAUSIBLE_SIZE_RATIOS.contains(&(size_mm / template_mm)) {
            quality.add_issue(ImplausibleSize { size_mm, template_mm });
        } else if task.is_circle() && is_tremor_slight && !USUAL_SIZE_RATIOS.contains(&(size_mm / template_mm)) {
            quality.add_issue(SizeUnlikeTemplate { size_mm });
        }
    }
    quality.add_issue_if(task.is_circle() && drawn_s < f64::from(circle::SHORTEST_S), TooShortToScore { drawn_s });
    quality.add_issue_if(lifted_pct > 10.0, PenOffSurface { lifted_pct });
    quality.add_issue_if(clipped_pct > 10.0, PenAtEdge { clipped_pct });
    quality.add_issue_if(rate_hz < 50.0, TabletRateLow { rate_hz });
    let slow_mm = finding.movement_below_band * track.nominal_scale();
    let band_mm = finding.oscillation.amplitude * track.nominal_scale();
    // A tremor cannot be larger than the band's amplitude, so an invisible one hides nothing.
    let is_unsteady = slow_mm > MAX_STEERING_MM.max(band_mm) && band_mm >= get_visible_floor_mm(None);
    quality.add_issue_if(finding.tremor.is_err() && is_unsteady, SlowMovement);
    quality.add_issue_if(!track.in_mm, UnknownTabletScale);
    quality.add_issue_if(faults.steps_back > 0, ClockSteppedBack { count: faults.steps_back });
    quality.add_issue_if(faults.stray_samples > 0, StraySamples { count: faults.stray_samples });
    quality.add_issue_if(faults.lifts > 0, PenLifts { count: faults.lifts });
    quality.add_issue_if(faults.gaps > 0, TabletGaps { count: faults.gaps });
    quality.add_issue_if(faults.repeated_stamps > 0, RepeatedTimestamps { count: faults.repeated_stamps });
}
