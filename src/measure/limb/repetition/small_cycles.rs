//! Runs of small cycles between large ones, which a threshold set by the neighbouring cycles passes over.
//!
//! A run continues the movement's rhythm. A rebound is too brief, a hesitation is single or does not return to where it
//! began, and a tremor is too fast or is present before the movement starts.

use std::ops::{Range, RangeInclusive};

use super::{RATE_HZ, compute_median_period, find_midpoints};
use crate::signal::cycles::{crossing, turning_points};
use crate::stats::{extent, median, quantile};

/// Of the trial's large strokes: half of the smallest cycles to be counted, which are a tenth of them.
const MIN_SIZE_FRACTION: f64 = 0.05;
/// The quantile of stroke sizes that stands for the large strokes, so that one outlier does not.
const LARGE_STROKE_QUANTILE: f64 = 0.75;
/// A cycle returns to where it began: the smaller of its two strokes is at least this fraction of the larger.
const MIN_RETURN_FRACTION: f64 = 0.4;
/// The period within a run, as a multiple of the movement's period.
const PERIOD_RATIOS: RangeInclusive<f64> = 0.55..=2.5;
/// 9 Hz, beyond the fastest voluntary tapping.
const MIN_PERIOD_S: f64 = 0.11;
/// 3.5 Hz, the lower edge of parkinsonian tremor. A slower run counts however slow the large cycles are.
const MAX_TREMOR_PERIOD_S: f64 = 1.0 / 3.5;
/// A cycle's width at half height is at least this fraction of the shortest period. That of a sinusoid is 0.5.
const MIN_WIDTH_FRACTION: f64 = 0.35;
/// Four periods, enough for their median to pass over the gap that a run leaves.
const MIN_MIDPOINTS_FOR_PERIOD: usize = 8;
const MIN_RUN_CYCLES: usize = 2;
/// Before and after the movement the hand is being positioned, so a run there needs more evidence.
const MIN_OUTER_RUN_CYCLES: usize = 3;
/// The start of the recording in which the resting oscillation is measured.
const BASELINE_S: f64 = 1.0;
/// A tremor waxes and wanes, so a cycle must exceed the resting oscillation by this ratio.
const MIN_BASELINE_RATIO: f64 = 2.0;

struct RunCriteria {
    min_size: f64,
    /// In samples.
    periods: RangeInclusive<f64>,
}

/// Returns the smallest range of `values` over one tremor period before `movement_start`, or 0 with no such period.
fn measure_baseline_oscillation(values: &[f64], movement_start: usize) -> f64 {
    let baseline = &values[..movement_start.min((BASELINE_S * RATE_HZ) as usize)];
    let ranges = baseline.windows((MAX_TREMOR_PERIOD_S * RATE_HZ) as usize).map(|window| {
        let (min, max) = extent(window.iter().copied());
        max - min
    });
    ranges.reduce(f64::min).unwrap_or(0.0)
}

/// Returns the movement's period in samples. With few cycles it is twice the time spent at the briefer end.
fn estimate_period(midpoints: &[f64]) -> f64 {
    if midpoints.len() >= MIN_MIDPOINTS_FOR_PERIOD {
        return compute_median_period(midpoints);
    }
    let widths: Vec<f64> = midpoints.array_windows().map(|[from, to]| to - from).collect();
    let [even, odd] = [0, 1].map(|end| median(&widths.iter().copied().skip(end).step_by(2).collect::<Vec<_>>()));
    2.0 * even.min(odd)
}

/// Returns the peaks of `values` that belong to a run. Before and after the movement, a run must adjoin the first or
/// the last large stroke, which is at `outer_stroke`.
fn find_run_peaks(values: &[f64], criteria: &RunCriteria, outer_stroke: Option<usize>) -> Vec<usize> {
    let mut peaks = Vec::new();
    for &[before, peak, after] in turning_points(values, |_| criteria.min_size).array_windows() {
        let (rise, fall) = (values[peak] - values[before], values[peak] - values[after]);
        if rise <= 0.0 || rise.min(fall) < MIN_RETURN_FRACTION * rise.max(fall) {
            continue;
        }
        let width = crossing(values, peak, after, 0.5) - crossing(values, before, peak, 0.5);
        if width >= MIN_WIDTH_FRACTION * criteria.periods.start() {
            peaks.push(peak);
        }
    }
    let runs = peaks.chunk_by(|earlier, later| criteria.periods.contains(&((later - earlier) as f64)));
    let is_accepted = |run: &&[usize]| match outer_stroke {
        None => run.len() >= MIN_RUN_CYCLES,
        Some(stroke) => {
            let is_adjacent = |peak: &usize| peak.abs_diff(stroke) as f64 <= *criteria.periods.end();
            run.len() >= MIN_OUTER_RUN_CYCLES && run.iter().any(is_adjacent)
        }
    };
    runs.filter(is_accepted).flatten().copied().collect()
}

/// Returns `peaks` with the minimum of `values` before, between and after them.
fn interleave_troughs(values: &[f64], peaks: &[usize]) -> Vec<usize> {
    let find_minimum = |indices: Range<usize>| indices.min_by(|a, b| values[*a].total_cmp(&values[*b]));
    let (mut turns, mut start) = (Vec::new(), 0);
    for peak in peaks {
        turns.extend(find_minimum(start..*peak));
        turns.push(*peak);
        start = peak + 1;
    }
    turns.extend(find_minimum(start..values.len()));
    turns
}

/// Returns `turns` with the turning points of each run of small cycles. No cycle is smaller than `min_swing`.
/// `with_tremor` is `values` before the tremor was removed, which leaves ringing of the tremor's size at each stop.
pub fn insert_small_cycles(values: &[f64], with_tremor: &[f64], turns: &[usize], min_swing: f64) -> Vec<usize> {
    let midpoints = find_midpoints(values, turns);
    let period = estimate_period(&midpoints);
    if !period.is_finite() {
        return turns.to_vec();
    }
    let sizes: Vec<f64> = turns.array_windows().map(|[from, to]| (values[*to] - values[*from]).abs()).collect();
    let movement_start = (midpoints[0] - period / 4.0) as usize;
    let min_size = min_swing
        .max(MIN_SIZE_FRACTION * quantile(&sizes, LARGE_STROKE_QUANTILE))
        .max(MIN_BASELINE_RATIO * measure_baseline_oscillation(with_tremor, movement_start));
    let min_period = (PERIOD_RATIOS.start() * period).clamp(MIN_PERIOD_S * RATE_HZ, MAX_TREMOR_PERIOD_S * RATE_HZ);
    let criteria = RunCriteria { min_size, periods: min_period..=PERIOD_RATIOS.end() * period };

    let starts_with_trough = values[turns[0]] < values[turns[1]];
    let mut all_turns = Vec::new();
    for (index, turn) in turns.iter().enumerate() {
        // The stay around this turning point, oriented as a trough: a gyroscope does not show which end is closed.
        let start = if index == 0 { 0 } else { midpoints[index - 1] as usize + 1 };
        let end = midpoints.get(index).map_or(values.len(), |midpoint| *midpoint as usize + 1).max(start);
        let sign = if index.is_multiple_of(2) == starts_with_trough { 1.0 } else { -1.0 };
        let stay: Vec<f64> = values[start..end].iter().map(|value| sign * value).collect();
        let outer_stroke = if index == 0 { Some(stay.len()) } else { (index + 1 == turns.len()).then_some(0) };
        let peaks = find_run_peaks(&stay, &criteria, outer_stroke);
        if peaks.is_empty() {
            all_turns.push(*turn);
        } else {
            all_turns.extend(interleave_troughs(&stay, &peaks).into_iter().map(|offset| start + offset));
        }
    }
    all_turns
}
