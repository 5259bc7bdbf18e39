//! Freezing of gait: the foot trembles in place, or its strides lose the walker's own size and rhythm.

use std::ops::Range;

use super::foot::Foot;
use super::strides::{REST_SPEED_DEG_S, Stride};
use super::{find_runs, push_merged, to_samples, to_seconds};
use crate::signal::cycles::turning_points;
use crate::stats::{median, quantile};

/// A gait cycle is frozen if it is a third smaller, or if its errors in size and time add up to that. Normal
/// strides vary by a few percent in both. The value was chosen on recordings with labelled freezing.
const MIN_DEVIATION: f64 = 1.0 / 3.0;
/// People who shorten their strides on purpose keep or lower their cadence, so shorter and quicker strides are more
/// specific to freezing than slower ones.
const FESTINATION_WEIGHT: f64 = 2.0;
/// The upper end of normal stride times. A slow walker who speeds up towards it is not festinating.
const MAX_FESTINATION_STRIDE_S: f64 = 1.2;
/// Raters mark episodes to about a second, and a shorter one is a single irregular step.
const MIN_EPISODE_S: f64 = 1.0;
/// People take up to three gait cycles to start, to stop, or to enter or leave a turn.
const TRANSITION_CYCLE_COUNT: f64 = 3.0;
/// With fewer strides, the walker's own size and rhythm are unknown.
const MIN_STRIDE_COUNT: usize = 4;
/// Shuffles can outnumber full strides, so sizes under this fraction of the longest do not enter any reference.
const MIN_REFERENCE_FRACTION: f64 = 0.5;
/// The lower edge of the 3-8 Hz band of trembling in place.
const MIN_TREMBLING_HZ: f64 = 3.0;
/// Peak to peak. It takes a heel that lifts, which a tremor in a loaded leg does not cause.
const MIN_TREMBLING_DEG: f64 = 2.0;

/// The interval from one toe-off to the next.
struct GaitCycle {
    range: Range<usize>,
    /// The mean size of its two strides, as a fraction of the walker's reference size.
    relative_size: f64,
    /// The mean fraction by which its two strides fall short of the reference size.
    size_deficit: f64,
    is_turning: bool,
}

/// The sorted ranges of samples in which the foot's pitch oscillates faster than stepping can.
pub fn find_trembling(foot: &Foot) -> Vec<Range<usize>> {
    let extrema = turning_points(&foot.pitch_deg, |_| MIN_TREMBLING_DEG);
    let max_half_period = to_samples(0.5 / MIN_TREMBLING_HZ);
    find_runs(extrema.array_windows().map(|[start, end]| end - start <= max_half_period))
        .into_iter()
        .map(|run| extrema[run.start]..extrema[run.end])
        .filter(|range| to_seconds(range.len()) >= MIN_EPISODE_S)
        .collect()
}

/// The sorted, disjoint ranges of samples that are frozen. `None` if there are too few strides to tell.
pub fn find_episodes(foot: &Foot, strides: &[Stride], trembling: &[Range<usize>]) -> Option<Vec<Range<usize>>> {
    if strides.len() < MIN_STRIDE_COUNT {
        return None;
    }
    let cycles = list_gait_cycles(strides);
    let reference_duration = compute_reference_duration(&cycles);
    let is_excluded: Vec<bool> = cycles
        .iter()
        .map(|cycle| {
            cycle.is_turning
                || foot.has_gap(cycle.range.clone())
                || count_longest_rest(foot, cycle.range.clone()) as f64 > reference_duration
        })
        .collect();
    let deviations = compute_deviations(&cycles, reference_duration);
    let is_frozen =
        deviations.iter().zip(&is_excluded).map(|(deviation, is_excluded)| *deviation > MIN_DEVIATION && !is_excluded);

    let mut candidates = Vec::new();
    for run in find_runs(is_frozen) {
        // The swings at either end belong to the walking before and after the episode.
        let episode = strides[run.start].heel_strike..strides[run.end].toe_off;
        let borders_excluded =
            run.start == 0 || run.end == cycles.len() || is_excluded[run.start - 1] || is_excluded[run.end];
        let is_transition = borders_excluded && (episode.len() as f64) < TRANSITION_CYCLE_COUNT * reference_duration;
        if to_seconds(episode.len()) >= MIN_EPISODE_S && !is_transition {
            candidates.push(episode);
        }
    }
    // Trembling also counts directly before the first stride and after the last, where no gait cycle covers it.
    let margin = reference_duration as usize;
    let walk = strides.first()?.toe_off.saturating_sub(margin)..strides.last()?.heel_strike + margin;
    candidates.extend(trembling.iter().filter(|range| range.start < walk.end && walk.start < range.end).cloned());
    candidates.sort_by_key(|episode| episode.start);
    let mut episodes = Vec::new();
    for episode in candidates {
        push_merged(&mut episodes, episode, 0);
    }
    Some(episodes)
}

fn list_gait_cycles(strides: &[Stride]) -> Vec<GaitCycle> {
    let mut sizes = normalize_sizes(strides.iter().map(|stride| stride.excursion_deg).collect());
    // Length is the better measure of progress, and excursion is free of integration error, so both count.
    if let Some(lengths_m) = strides.iter().map(|stride| stride.length_m).collect() {
        for (size, relative_length) in sizes.iter_mut().zip(normalize_sizes(lengths_m)) {
            *size = size.midpoint(relative_length);
        }
    }
    let pairs = strides.array_windows().zip(sizes.array_windows());
    pairs
        .map(|([first, second], [first_size, second_size])| GaitCycle {
            range: first.toe_off..second.toe_off,
            relative_size: first_size.midpoint(*second_size),
            size_deficit: 1.0 - first_size.min(1.0).midpoint(second_size.min(1.0)),
            is_turning: first.is_turning || second.is_turning,
        })
        .collect()
}

/// Divides by the upper quartile of the full strides, which turns, starts and stops do not lower.
fn normalize_sizes(sizes: Vec<f64>) -> Vec<f64> {
    let min_size = MIN_REFERENCE_FRACTION * quantile(&sizes, 0.9);
    let full_sizes: Vec<f64> = sizes.iter().copied().filter(|size| *size >= min_size).collect();
    let reference = quantile(&full_sizes, 0.75);
    sizes.iter().map(|size| size / reference).collect()
}

fn filter_full_cycles(cycles: &[GaitCycle]) -> impl Iterator<Item = &GaitCycle> {
    cycles.iter().filter(|cycle| cycle.relative_size >= MIN_REFERENCE_FRACTION)
}

/// The median duration, in samples, of the larger half of the full cycles.
fn compute_reference_duration(cycles: &[GaitCycle]) -> f64 {
    let median_size = median(&filter_full_cycles(cycles).map(|cycle| cycle.relative_size).collect::<Vec<_>>());
    let larger = cycles.iter().filter(|cycle| cycle.relative_size >= median_size);
    median(&larger.map(|cycle| cycle.range.len() as f64).collect::<Vec<_>>())
}

/// Each cycle's size deficit plus its timing error, less the lower quartile of that sum, which is the walker's
/// ordinary variability.
fn compute_deviations(cycles: &[GaitCycle], reference_duration: f64) -> Vec<f64> {
    let festination_limit = reference_duration.min(to_samples(MAX_FESTINATION_STRIDE_S) as f64);
    let compute_sum = |cycle: &GaitCycle| {
        let duration = cycle.range.len() as f64;
        let delay = (duration / reference_duration).ln().max(0.0);
        // Quicker strides of full size are only faster walking.
        let festination = (festination_limit / duration).ln().max(0.0).min(cycle.size_deficit);
        cycle.size_deficit + delay + FESTINATION_WEIGHT * festination
    };
    let baseline = quantile(&filter_full_cycles(cycles).map(compute_sum).collect::<Vec<_>>(), 0.25);
    cycles.iter().map(|cycle| compute_sum(cycle) - baseline).collect()
}

/// In samples. A walker who freezes keeps trying to step, so a foot at rest for a whole cycle is a voluntary stop.
fn count_longest_rest(foot: &Foot, range: Range<usize>) -> usize {
    let rests = find_runs(foot.speed_deg_s[range].iter().map(|speed| *speed < REST_SPEED_DEG_S));
    rests.iter().map(Range::len).max().unwrap_or(0)
}
