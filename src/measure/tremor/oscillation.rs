//! The size of the oscillation in the tremor band, whether or not it has a peak.
//!
//! A voluntary movement, such as a fidget or a correction of the pen, has most of its displacement below the band and
//! spills into it. A tremor has little below its own frequency. So where the slow movement exceeds both its usual
//! size and the oscillation, the recording's typical oscillation stands in for the one measured.

use std::ops::Range;

use super::peak::Peak;
use super::spectrum::Spectrum;
use super::{BACKGROUND_ON_AXIS, to_peak_to_peak};
use crate::measure::RATE_HZ;
use crate::simd::dot;
use crate::stats::median;

pub const TREMOR_BAND_HZ: Range<f64> = 3.0..12.0;
const VOLUNTARY_BAND_HZ: Range<f64> = 1.0..2.5;
/// Here the background under a peak is mostly the tail of the voluntary movement, and is subtracted.
const VOLUNTARY_TAIL_HZ: Range<f64> = 0.0..4.5;
/// About the duration of a fidget, and one cycle of the slowest voluntary movement.
const VOLUNTARY_WINDOW_S: f64 = 1.28;
/// The window for which the grade's floor was set.
const GRADE_WINDOW_S: f64 = 2.56;
/// Overlapping windows differ little, so a median takes one sample in this many.
const MEDIAN_STRIDE: usize = 8;

/// Peak to peak, in the track's unit.
pub struct Oscillation {
    /// 2√2 × RMS over the recording.
    pub amplitude: f64,
    /// The median over short windows.
    pub median_amplitude: f64,
}

fn find_median(smoothed: &[f64]) -> f64 {
    median(&smoothed.iter().copied().step_by(MEDIAN_STRIDE).collect::<Vec<_>>())
}

/// The band is widened to take in `peaks`. Below `lowest_hz` lies the task's own movement.
pub fn measure_oscillation(spectrum: &Spectrum, peaks: &[Peak], lowest_hz: f64) -> Oscillation {
    let tremor_band_hz = TREMOR_BAND_HZ.start.max(lowest_hz)..TREMOR_BAND_HZ.end;

    let slow_background =
        BACKGROUND_ON_AXIS * peaks.iter().map(|peak| peak.sum_background(&VOLUNTARY_TAIL_HZ)).sum::<f64>();
    let bands_hz: Vec<_> = peaks.iter().map(|peak| peak.band_hz.clone()).chain([tremor_band_hz]).collect();
    let power = spectrum.compute_power_over_time(&bands_hz);

    let voluntary_end_hz = bands_hz.iter().map(|band_hz| band_hz.start).fold(VOLUNTARY_BAND_HZ.end, f64::min);
    let voluntary_power = spectrum.compute_power_over_time(&[VOLUNTARY_BAND_HZ.start..voluntary_end_hz]);
    let voluntary_power = spectrum.smooth_power(&voluntary_power, VOLUNTARY_WINDOW_S);
    let usual_voluntary_power = find_median(&voluntary_power);
    let compute_weight = |(voluntary, oscillation): (&f64, f64)| {
        let allowed = usual_voluntary_power.max(oscillation);
        if *voluntary > allowed { (allowed / voluntary).powi(2) } else { 1.0 }
    };
    let weights: Vec<f64> =
        voluntary_power.iter().zip(spectrum.smooth_power(&power, VOLUNTARY_WINDOW_S)).map(compute_weight).collect();

    let median_power = find_median(&spectrum.smooth_power(&power, GRADE_WINDOW_S));
    let kept_share = dot(&spectrum.taper_weights, &weights) / (spectrum.duration_s * RATE_HZ);
    let kept_power = dot(&power, &weights) / dot(&spectrum.taper_weights, &weights);
    let mean_power = kept_share * kept_power + (1.0 - kept_share) * kept_power.min(median_power);

    // The background is an estimate, so it may take no more than half of what was measured.
    let subtract_background = |power: f64| to_peak_to_peak((power - slow_background).max(power / 2.0));
    Oscillation { amplitude: subtract_background(mean_power), median_amplitude: subtract_background(median_power) }
}
