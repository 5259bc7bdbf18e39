//! Whether an inertial sensor's values can be right.

use super::even::sizes;
use crate::recording::{GRAVITY_M_S2, Quantity, Sensor, Triple};
use crate::signal::gravity::{GRAVITY_RANGE_M_S2, compute_offset, compute_slow_norms, is_offset_centripetal};
use crate::stats::{extent, median, quantile};

/// The full-scale ranges that inertial sensors offer, as multiples of the smallest.
const RANGE_MULTIPLES: [f64; 4] = [1.0, 2.0, 4.0, 8.0];
const MIN_RANGES: [(Quantity, f64); 2] = [(Quantity::Acc, 2.0 * GRAVITY_M_S2), (Quantity::Gyr, 250.0)];
/// The offset that removing gravity leaves.
const MAX_RESIDUAL_M_S2: f64 = 0.5;

/// The size of the slow part of the acceleration, unless that is gravity's or gravity has been removed.
pub fn find_implausible_gravity_m_s2(acc: &Triple, rate_hz: f64) -> Option<f64> {
    let slow = compute_slow_norms(acc, rate_hz);
    // A quick, wide movement can shift one estimate of gravity, but not all three.
    let estimates = [median(&slow), median(&sizes(acc)), *slow.first()?];
    if estimates.iter().any(|estimate| GRAVITY_RANGE_M_S2.contains(estimate)) {
        return None;
    }
    // Some devices subtract the reading at rest, which leaves an offset whenever the limb is tilted.
    let is_zero_at_rest = quantile(&slow, 0.05) <= MAX_RESIDUAL_M_S2 / 2.0;
    let is_removed = compute_offset(acc) <= MAX_RESIDUAL_M_S2 || is_zero_at_rest || is_offset_centripetal(acc, rate_hz);
    (!is_removed).then_some(estimates[0])
}

/// The share of samples at which the worst axis is at the end of its range.
pub fn measure_clipped_share(sensor: &Sensor) -> f64 {
    let mut max_count = 0;
    for (quantity, min_range) in MIN_RANGES {
        for axis in sensor.triples.get(&quantity).into_iter().flatten() {
            let (low, high) = extent(axis.iter().copied());
            let count_clipped = |extreme: f64| {
                if low >= high || extreme.abs() < 0.96 * min_range {
                    return 0;
                }
                let repeat_count = axis.iter().filter(|value| **value == extreme).count();
                let ranges = RANGE_MULTIPLES.iter().map(|multiple| (multiple * min_range).copysign(extreme));
                // A filter overshoots a clipped value by up to a fifth.
                let plateau_count = (ranges.filter(|range| (0.96..1.2).contains(&(extreme / range))))
                    .map(|range| count_plateau_samples(axis, range))
                    .sum();
                if repeat_count > 2 { repeat_count.max(plateau_count) } else { plateau_count }
            };
            max_count = max_count.max(count_clipped(low) + count_clipped(high));
        }
    }
    max_count as f64 / sensor.time_s.len().max(1) as f64
}

/// A filter after the clipping leaves a plateau at `range`, where no two values are equal. A sine that just reaches
/// that level spends at most 1.5 times as long on it as in the shoulder below it.
fn count_plateau_samples(axis: &[f64], range: f64) -> usize {
    let is_on_plateau = |value: &f64| (0.975..1.025).contains(&(value / range));
    let runs = axis.chunk_by(|a, b| is_on_plateau(a) && is_on_plateau(b));
    let plateau_count = runs.map(<[f64]>::len).filter(|length| *length >= 3).sum();
    let shoulder_count = axis.iter().filter(|value| (0.875..0.975).contains(&(*value / range))).count();
    if 2 * plateau_count > 5 * shoulder_count { plateau_count } else { 0 }
}
