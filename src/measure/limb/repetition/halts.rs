//! The time for which a movement stands still, apart from its habitual dwell at each end.

use std::f64::consts::PI;

use super::measures::find_max;
use super::{RATE_HZ, Repetition};
use crate::stats::median;

/// The fraction of top speed under which a movement has halted, from the tracker paper.
const HALT_SPEED_FRACTION: f64 = 0.05;
/// A dwell up to this multiple of the trial's median is habitual, since dwells vary from cycle to cycle.
const HABITUAL_DWELL_RATIO: f64 = 1.5;
/// Half of a cycle at 1 Hz. A longer stop is a halt even if it occurs in every cycle.
const MAX_HABITUAL_DWELL_S: f64 = 0.5;

/// Returns the fraction of a sampling interval spent under `threshold`. A quick movement reverses within one interval.
fn compute_halted_fraction(from: f64, to: f64, threshold: f64) -> f64 {
    if from == to {
        return f64::from(from.abs() < threshold);
    }
    let limit = |speed: f64| speed.max(-threshold).min(threshold);
    (limit(to) - limit(from)) / (to - from)
}

impl Repetition {
    /// Returns the percentage of the movement's valid time that is spent halted. `speeds` has one value per sample.
    pub fn compute_halts_pct(&self, speeds: &[f64]) -> f64 {
        let Some(span) = self.span() else { return f64::NAN };
        let valid_indices = span.filter(|index| self.is_valid.get(*index) == Some(&true));
        let threshold = HALT_SPEED_FRACTION * find_max(valid_indices.clone().map(|index| speeds[index].abs()));
        let mut moving_indices = valid_indices.clone().filter(|index| speeds[*index].abs() >= threshold);
        let (Some(first), Some(last)) = (moving_indices.next(), moving_indices.next_back()) else { return f64::NAN };
        let (mut halted, mut interval_count) = (vec![0.0; speeds.len()], 0);
        for index in valid_indices.filter(|index| (first..last).contains(index)) {
            halted[index] = compute_halted_fraction(speeds[index], speeds[index + 1], threshold);
            interval_count += 1;
        }
        100.0 * (halted.iter().sum::<f64>() - self.sum_habitual_dwells(&halted)) / f64::from(interval_count)
    }

    /// Returns the part of `halted`, in samples, by which the habitual dwells outlast the reversals of a sinusoid.
    fn sum_habitual_dwells(&self, halted: &[f64]) -> f64 {
        let amplitudes = self.amplitudes(&self.values);
        let max_amplitude = find_max(amplitudes.iter().copied());
        let period = RATE_HZ / self.frequency_hz();
        let mut total = 0.0;
        for dwells in &self.dwells {
            let mut excesses = Vec::new();
            for dwell in dwells {
                let relative_threshold = HALT_SPEED_FRACTION * max_amplitude / amplitudes[dwell.cycle_index];
                let reversal = period / PI * relative_threshold.min(1.0).asin();
                let dwell_halted: f64 = dwell.samples.clone().map(|index| halted[index]).sum();
                excesses.push((dwell_halted - reversal).max(0.0));
            }
            let allowance = (HABITUAL_DWELL_RATIO * median(&excesses)).min(MAX_HABITUAL_DWELL_S * RATE_HZ);
            total += excesses.iter().map(|excess| excess.min(allowance)).sum::<f64>();
        }
        total
    }
}
