//! Strides and freezing of gait from an inertial sensor on one foot, in any mounting. See docs/gait.md.

mod foot;
mod freezing;
mod strides;
mod summary;

use std::ops::Range;

use super::even::RATE_HZ;
use super::movement::Movement;
use super::repetition::{Cycle, MovementSignal};
use crate::domain::Task;
use crate::measure::{MissingReason, catalogue};
use crate::recording::Triple;
use crate::signal::filter::moving_mean;
use foot::Foot;

pub fn measure_walk(acc: Option<&Triple>, gyr: Option<&Triple>, is_valid: &[bool], task: Task) -> Movement {
    let mut movement = Movement { groups: vec![catalogue::STRIDES, catalogue::WALK], ..Movement::default() };
    let Some(gyr) = gyr else {
        movement.lack = Some(MissingReason::NoGyroscope);
        return movement;
    };
    let foot = Foot::new(acc, gyr, is_valid);
    let trembling = freezing::find_trembling(&foot);
    let mut strides;
    if task == Task::Gait {
        strides = strides::find_walking_strides(&foot);
        // The baseline is the integration's drift.
        let baseline_deg = moving_mean(&foot.pitch_deg, to_samples(foot::BASELINE_RADIUS_S));
        movement.found.values = foot.pitch_deg.iter().zip(baseline_deg).map(|(pitch, drift)| pitch - drift).collect();
        movement.found.signal = MovementSignal::FootPitch;
    } else {
        (strides, movement.found.values) = strides::find_rotation_strides(&foot);
        movement.found.signal = MovementSignal::FootHeading;
    }
    strides.retain(|stride| !overlaps_any(&trembling, &stride.get_swing()));
    let freezes = freezing::find_episodes(&foot, &strides, &trembling);
    movement.values = summary::compute_measures(&foot, &strides, freezes.as_deref());

    let freezes = freezes.unwrap_or_default();
    let events: [(&str, Vec<f64>); 4] = [
        ("heel_strike_s", strides.iter().map(|stride| stride.heel_strike_s).collect()),
        ("toe_off_s", strides.iter().map(|stride| to_seconds(stride.toe_off)).collect()),
        ("freezing_start_s", freezes.iter().map(|freeze| to_seconds(freeze.start)).collect()),
        ("freezing_end_s", freezes.iter().map(|freeze| to_seconds(freeze.end)).collect()),
    ];
    movement.events = events.map(|(name, times_s)| (name.into(), times_s)).into();
    for stride in &strides {
        movement.found.cycles.push(Cycle { start: stride.toe_off, peak: stride.heel_strike, end: stride.heel_strike });
    }
    movement.found.freezes = freezes;
    movement
}

const fn to_samples(duration_s: f64) -> usize {
    (duration_s * RATE_HZ) as usize
}

fn to_seconds(sample_count: usize) -> f64 {
    sample_count as f64 / RATE_HZ
}

/// The maximal ranges of consecutive indices at which `flags` is true.
fn find_runs(flags: impl IntoIterator<Item = bool>) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    for (index, is_set) in flags.into_iter().enumerate() {
        if is_set {
            push_merged(&mut runs, index..index + 1, 0);
        }
    }
    runs
}

/// Appends `range`, or extends the last range if at most `max_gap` indices separate them. Starts must not decrease.
fn push_merged(ranges: &mut Vec<Range<usize>>, range: Range<usize>, max_gap: usize) {
    match ranges.last_mut() {
        Some(last) if range.start <= last.end + max_gap => last.end = last.end.max(range.end),
        _ => ranges.push(range),
    }
}

/// `ranges` must be sorted and disjoint.
fn overlaps_any(ranges: &[Range<usize>], range: &Range<usize>) -> bool {
    let index = ranges.partition_point(|other| other.end <= range.start);
    ranges.get(index).is_some_and(|other| other.start < range.end)
}
