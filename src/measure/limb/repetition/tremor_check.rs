//! Tells a recording of tremor alone from a fast, small voluntary movement.
//!
//! Rate and size do not separate the two, so any one sign of a voluntary movement clears a recording: a start from
//! rest, an irregular rhythm, an impact, or a fixed end such as the thumb.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use super::{MovementSignal, RATE_HZ, Repetition};
use crate::signal::filter::derivative;
use crate::stats::{extent, median, quantile, rms};

/// From the lower edge of parkinsonian tremor to the upper edge of physiological tremor.
const TREMOR_BAND_HZ: RangeInclusive<f64> = 3.5..=12.0;
/// Fewer cycles do not show how regular a rhythm is.
const MIN_CYCLE_COUNT: usize = 10;
/// Each is about 40 mm at the fingertip. A larger oscillation is as wide as the task asks for.
const MAX_AMPLITUDE_DEG: f64 = 15.0;
const MAX_AMPLITUDE_MM: f64 = 40.0;
/// The start of a recording, in which the protocol has the limb at rest.
const BASELINE_S: f64 = 0.5;
/// A tremor already has this fraction of its median amplitude in the baseline.
const MIN_BASELINE_FRACTION: f64 = 0.4;
/// The interquartile range of a tremor's periods, over their median.
const MAX_PERIOD_SPREAD: f64 = 0.15;
/// RMS acceleration over that of a sinusoid with the same frequency and RMS speed. A second harmonic of a fifth of the
/// amplitude, which is strong for a tremor, gives 1.2.
const MAX_ACCELERATION_RATIO: f64 = 1.3;
/// A tremor waxes and wanes equally at both ends. Taps vary at the open end alone, so one end varies this much more.
const MAX_END_VARIATION_RATIO: f64 = 2.0;

fn compute_differences(values: &[f64]) -> Vec<f64> {
    values.array_windows().map(|[from, to]| to - from).collect()
}

impl Repetition {
    /// Returns the frequency of the cycles if they are those of a tremor. `unfiltered` still holds any impacts.
    pub(super) fn detect_tremor(&self, unfiltered: &[f64]) -> Option<f64> {
        let frequency_hz = self.frequency_hz();
        if !self.signal.is_displacement()
            || self.cycles.len() < MIN_CYCLE_COUNT
            || !TREMOR_BAND_HZ.contains(&frequency_hz)
        {
            return None;
        }
        let amplitude = median(&self.amplitudes(&self.values));
        let max_amplitude =
            if self.signal == MovementSignal::FingerSeparation { MAX_AMPLITUDE_MM } else { MAX_AMPLITUDE_DEG };
        let is_voluntary = amplitude > max_amplitude
            || self.starts_from_rest(amplitude)
            || self.is_irregular()
            || self.has_impacts(unfiltered, frequency_hz)
            || self.has_fixed_end();
        (!is_voluntary).then_some(frequency_hz)
    }

    fn starts_from_rest(&self, amplitude: f64) -> bool {
        let (min, max) = extent(self.values.iter().copied().take((BASELINE_S * RATE_HZ) as usize));
        max - min < MIN_BASELINE_FRACTION * amplitude
    }

    fn is_irregular(&self) -> bool {
        let periods_s: Vec<f64> = self.periods_s.iter().map(|(period_s, _)| *period_s).collect();
        quantile(&periods_s, 0.75) - quantile(&periods_s, 0.25) > MAX_PERIOD_SPREAD * median(&periods_s)
    }

    fn has_impacts(&self, unfiltered: &[f64], frequency_hz: f64) -> bool {
        let speeds = derivative(unfiltered, RATE_HZ);
        let accelerations = derivative(&speeds, RATE_HZ);
        let mut ratios = Vec::new();
        for cycle in &self.cycles {
            let samples = cycle.start..cycle.end;
            ratios.push(rms(&accelerations[samples.clone()]) / (TAU * frequency_hz * rms(&speeds[samples])));
        }
        median(&ratios) > MAX_ACCELERATION_RATIO
    }

    fn has_fixed_end(&self) -> bool {
        let (peaks, troughs): (Vec<f64>, Vec<f64>) =
            self.cycles.iter().map(|cycle| (self.values[cycle.peak], self.values[cycle.end])).unzip();
        // First differences show a slow change of size. Second differences show a quick one through the hand's drift.
        let first = [peaks, troughs].map(|levels| compute_differences(&levels));
        let second = first.each_ref().map(|differences| compute_differences(differences));
        [first, second].iter().any(|[at_peaks, at_troughs]| {
            let (at_peaks, at_troughs) = (rms(at_peaks), rms(at_troughs));
            at_peaks.max(at_troughs) > MAX_END_VARIATION_RATIO * at_peaks.min(at_troughs)
        })
    }
}
