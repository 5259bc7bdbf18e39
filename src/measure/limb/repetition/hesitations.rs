//! Reversals within a cycle, apart from the rebound that follows an impact.

use super::{Cycle, RATE_HZ};
use crate::signal::cycles::turning_points;

/// The fraction of a cycle's size from which a reversal is a hesitation.
const MIN_REVERSAL_FRACTION: f64 = 0.06;
/// Half of a cycle at 10 Hz, which is beyond voluntary movement. A briefer reversal is mechanical ringing.
const MIN_REVERSAL_S: f64 = 0.05;
/// A rebound or an overshoot stays within this fraction of the stroke that caused it.
const SETTLING_FRACTION: f64 = 0.3;
/// About one reaction time. A reversal that starts sooner after a stroke's arrival is part of that arrival.
const SETTLING_S: f64 = 0.2;

/// Whether the reversal `from`-`to` stays near the turning point `end`, and starts soon after a stroke of
/// `stroke_size` arrived there.
fn is_settling(values: &[f64], [from, to]: [usize; 2], end: usize, stroke_size: f64) -> bool {
    let is_near = |index: usize| (values[index] - values[end]).abs() < SETTLING_FRACTION * stroke_size;
    let earliest = from.saturating_sub((SETTLING_S * RATE_HZ) as usize);
    is_near(from) && is_near(to) && !(earliest..from).all(is_near)
}

/// Returns the index of each hesitation's local maximum. `preceding_fall` is the size of the stroke before `cycle`.
pub fn find_hesitations(values: &[f64], cycle: Cycle, preceding_fall: f64, min_reversal: f64) -> Vec<usize> {
    let Cycle { start, peak, end } = cycle;
    let (rise, fall) = (values[peak] - values[start], values[peak] - values[end]);
    let threshold = min_reversal.max(MIN_REVERSAL_FRACTION * rise);
    let mut hesitations = Vec::new();
    for (first, last, preceding_size, size) in [(start, peak, preceding_fall, rise), (peak, end, rise, fall)] {
        let is_rise = last == peak;
        for [from, to] in turning_points(&values[first..=last], |_| threshold).array_windows() {
            let (from, to) = (first + from, first + to);
            let is_reversal = (values[to] < values[from]) == is_rise;
            if is_reversal
                && (to - from) as f64 >= MIN_REVERSAL_S * RATE_HZ
                && !is_settling(values, [from, to], first, preceding_size)
                && !is_settling(values, [from, to], last, size)
            {
                hesitations.push(if is_rise { from } else { to });
            }
        }
    }
    hesitations
}
