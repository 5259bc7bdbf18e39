//! Samples that a tablet reports far from the pen, such as (0, 0) as it comes into range.

use crate::recording::Pen;
use crate::stats::{extent, median};

/// Samples on each side of the one that is judged. A median of them outvotes this many stray ones in a row.
const NEIGHBOUR_COUNT: usize = 4;
/// Of the drawing's size.
const MIN_DISTANCE_SHARE: f64 = 0.05;
/// A hand does not cover this many of its usual steps in one.
const MIN_DISTANCE_STEPS: f64 = 10.0;

/// `indices` without those of the samples that lie far from the samples around them.
pub fn drop_stray_samples(pen: &Pen, indices: &[usize]) -> Vec<usize> {
    let measure_span = |values: &[f64]| {
        let (low, high) = extent(indices.iter().map(|index| values[*index]));
        high - low
    };
    let min_distance = MIN_DISTANCE_SHARE * measure_span(&pen.x).max(measure_span(&pen.y));
    let measure_step = |&[from, to]: &[usize; 2]| (pen.x[to] - pen.x[from]).abs().max((pen.y[to] - pen.y[from]).abs());
    let steps: Vec<f64> = indices.array_windows().map(measure_step).collect();
    let is_stray = |position: usize| {
        let window = position.saturating_sub(NEIGHBOUR_COUNT)..=(position + NEIGHBOUR_COUNT).min(steps.len());
        let nearby_steps = &steps[*window.start()..*window.end()];
        if !nearby_steps.iter().any(|step| *step > min_distance) {
            return false;
        }
        let measure_offset = |values: &[f64]| {
            let nearby: Vec<f64> = indices[window.clone()].iter().map(|index| values[*index]).collect();
            (values[indices[position]] - median(&nearby)).abs()
        };
        let offset = measure_offset(&pen.x).max(measure_offset(&pen.y));
        offset > min_distance.max(MIN_DISTANCE_STEPS * median(nearby_steps))
    };
    (0..indices.len()).filter(|position| !is_stray(*position)).map(|position| indices[position]).collect()
}
