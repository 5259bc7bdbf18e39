//! The measures of a walk, from its strides and freezing episodes.

use std::ops::Range;

use super::foot::Foot;
use super::strides::Stride;
use super::{overlaps_any, to_seconds};
use crate::measure::{MissingReason, Values};
use crate::stats::{cv, mean, median};

/// A stride time above this multiple of the median has room for a missed step, and is a pause.
const PAUSE_RATIO: f64 = 1.6;
/// One stride of a foot spans one step of each foot.
const STEPS_PER_STRIDE: f64 = 2.0;

/// `freezes` is `None` where freezing could not be assessed.
pub fn compute_measures(foot: &Foot, strides: &[Stride], freezes: Option<&[Range<usize>]>) -> Values {
    let (Some(first), Some(last)) = (strides.first(), strides.last()) else { return vec![("count", Ok(0.0))] };
    let episodes = freezes.unwrap_or_default();
    let start = episodes.first().map_or(first.toe_off, |episode| episode.start.min(first.toe_off));
    let end_s = last.heel_strike_s.max(to_seconds(episodes.last().map_or(0, |episode| episode.end)));
    let walk_time_s = end_s - to_seconds(start);

    let (steady_pairs, pause_count) = select_steady_pairs(foot, strides, episodes);
    let stride_times_s: Vec<f64> = steady_pairs.iter().map(compute_stride_time_s).collect();
    let stance_times_s: Vec<f64> =
        steady_pairs.iter().map(|[previous, next]| to_seconds(next.toe_off) - previous.heel_strike_s).collect();
    let stride_time_s = mean(&stride_times_s);
    let stance_time_s = mean(&stance_times_s);
    let regular_strides = strides.iter().filter(|stride| is_regular(stride, episodes));
    let excursions_deg: Vec<f64> = regular_strides.clone().map(|stride| stride.excursion_deg).collect();
    let freezing_time_s = freezes.map_or(f64::NAN, |freezes| to_seconds(freezes.iter().map(Range::len).sum()));
    let mut values = vec![
        ("count", strides.len() as f64),
        ("frequency_hz", stride_time_s.recip()),
        ("pauses", pause_count as f64),
        ("walk_time_s", walk_time_s),
        ("stride_time_s", stride_time_s),
        ("swing_time_s", stride_time_s - stance_time_s),
        ("stance_time_s", stance_time_s),
        ("stance_pct", 100.0 * stance_time_s / stride_time_s),
        ("excursion_deg", mean(&excursions_deg)),
        ("cadence_per_min", STEPS_PER_STRIDE * 60.0 / stride_time_s),
        ("stride_time_cv", cv(&stride_times_s)),
        ("freezing_episodes", freezes.map_or(f64::NAN, |freezes| freezes.len() as f64)),
        ("freezing_time_s", freezing_time_s),
        ("freezing_time_pct", 100.0 * freezing_time_s / walk_time_s),
    ];
    if strides.iter().any(|stride| stride.length_m.is_some()) {
        let lengths_m: Vec<f64> = regular_strides.filter_map(|stride| stride.length_m).collect();
        let steady_lengths_m: Vec<f64> = steady_pairs.iter().filter_map(|[_, next]| next.length_m).collect();
        values.push(("stride_length_m", mean(&lengths_m)));
        values.push(("gait_speed_m_s", mean(&steady_lengths_m) / stride_time_s));
    }
    let require_finite = |value: f64| if value.is_finite() { Ok(value) } else { Err(MissingReason::FewCycles) };
    values.into_iter().map(|(name, value)| (name, require_finite(value))).collect()
}

fn is_regular(stride: &Stride, freezes: &[Range<usize>]) -> bool {
    !stride.is_turning && !overlaps_any(freezes, &stride.get_swing())
}

fn compute_stride_time_s([previous, next]: &[Stride; 2]) -> f64 {
    next.heel_strike_s - previous.heel_strike_s
}

/// The consecutive strides that no freeze, gap, pause or sharp turn interrupts, and the number of pauses.
fn select_steady_pairs(foot: &Foot, strides: &[Stride], freezes: &[Range<usize>]) -> (Vec<[Stride; 2]>, usize) {
    let mut pairs: Vec<[Stride; 2]> = strides.array_windows().copied().collect();
    pairs.retain(|[previous, next]| {
        let range = previous.heel_strike..next.heel_strike;
        !overlaps_any(freezes, &range) && !foot.has_gap(range)
    });
    let max_time_s = PAUSE_RATIO * median(&pairs.iter().map(compute_stride_time_s).collect::<Vec<_>>());
    let pause_count = pairs.extract_if(.., |pair| compute_stride_time_s(pair) > max_time_s).count();
    pairs.retain(|[previous, next]| !previous.is_turning && !next.is_turning);
    (pairs, pause_count)
}
