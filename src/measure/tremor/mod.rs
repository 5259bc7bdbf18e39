//! The size of the oscillation in the tremor band, and the amplitude and frequency of any spectral peak in it.

mod oscillation;
mod peak;
mod search;
mod spectrum;

use std::ops::Range;

pub use oscillation::TREMOR_BAND_HZ;

use super::catalogue::{
    AMPLITUDE, BAND_AMPLITUDE, BELOW, ESTIMATED_GRADE, FREQUENCY, PEAK_AMPLITUDE, RELATIVE_AMPLITUDE,
    RELATIVE_BAND_AMPLITUDE, RELATIVE_BELOW, SECONDARY_FREQUENCY, SLOW_MOVEMENT, TIME_SHARE,
};
use super::grade::estimate_grade;
use super::{MissingReason, RATE_HZ, Track, Values};
use crate::domain::Site;
use oscillation::{Oscillation, measure_oscillation};
use peak::Peak;
use search::Search;
use spectrum::{MIN_STROKE_S, Spectrum, centre_band};

const MIN_DURATION_S: u32 = 3;
pub const MIN_RATE_HZ: f64 = 29.5;
/// A tremor at 20 Hz drifts a little beyond it.
const SEARCHED_HZ: Range<f64> = 1.0..20.3;
/// The share of the sample rate up to which a peak is sought.
const MAX_FREQUENCY_SHARE: f64 = 0.475;
const SLOW_MOVEMENT_END_HZ: f64 = 4.0;
const ALL_FREQUENCIES_HZ: Range<f64> = 0.0..f64::INFINITY;
/// The share of a circular background that lies along the major axis of the moment: 0.75 beside a strong tremor,
/// 0.89 with none.
const BACKGROUND_ON_AXIS: f64 = 0.8;

/// Sizes are peak to peak, in the track's unit.
pub struct Finding {
    pub oscillation: Oscillation,
    /// The tremor, or else the detection limit.
    pub tremor: Result<Tremor, f64>,
    secondary_frequency_hz: Option<f64>,
    /// Irregular movement at 1-4 Hz.
    pub slow_movement: f64,
    /// The part of it that lies below the tremor band.
    pub movement_below_band: f64,
    pub sparkline: Vec<u8>,
}

pub struct Tremor {
    pub frequency_hz: f64,
    pub amplitude: f64,
    /// Over the strongest 2 s.
    pub peak_amplitude: f64,
    time_share: f64,
}

fn to_peak_to_peak(power: f64) -> f64 {
    (8.0 * power.max(0.0)).sqrt()
}

/// The task's own movement reaches up to `voluntary_limit_hz`, so no tremor is sought below that.
pub fn measure_tremor(track: &Track, voluntary_limit_hz: f64) -> Result<Finding, MissingReason> {
    let rate_hz = track.source_hz.unwrap_or(RATE_HZ);
    if rate_hz < MIN_RATE_HZ {
        return Err(MissingReason::SlowRate);
    }
    if track.drawn_s() < f64::from(MIN_DURATION_S) {
        return Err(MissingReason::TooShort(MIN_DURATION_S));
    }
    if track.size <= 2.0 * track.pixel {
        return Err(MissingReason::Still);
    }
    let spectrum = Spectrum::new(track).ok_or(MissingReason::Broken(MIN_STROKE_S))?;
    let lowest_hz = SEARCHED_HZ.start.max(voluntary_limit_hz);
    let search = Search {
        spectrum: &spectrum,
        range_hz: lowest_hz..SEARCHED_HZ.end.min(MAX_FREQUENCY_SHARE * rate_hz),
        // Rounding a steady movement to pixels makes a sawtooth, whose fundamental has 0.05 pixel² of power.
        min_power: (0.05 * track.pixel.powi(2)).max((2e-4 * track.size).powi(2) / 8.0),
        visible_power: (0.01 * track.size).powi(2) / 8.0,
    };
    let mut peaks = search.find_peaks();
    if peaks.is_empty() && track.derivatives == 1 {
        peaks.extend(search.find_dominant_rotation());
    }
    let tremor = match peaks.first() {
        Some(primary) => Ok(follow_peak(&spectrum, primary, peaks.get(1))),
        None => Err(to_peak_to_peak(search.compute_detection_limit())),
    };
    Ok(Finding {
        oscillation: measure_oscillation(&spectrum, &peaks, lowest_hz),
        tremor,
        secondary_frequency_hz: peaks.get(1).map(|peak| peak.frequency_hz),
        slow_movement: measure_irregular_movement(&spectrum, &peaks, &(lowest_hz..SLOW_MOVEMENT_END_HZ)),
        movement_below_band: measure_irregular_movement(&spectrum, &peaks, &(lowest_hz..TREMOR_BAND_HZ.start)),
        sparkline: compute_sparkline(&spectrum, track.nominal_scale()),
    })
}

/// The size of what `band_hz` holds besides `peaks` and their harmonics.
fn measure_irregular_movement(spectrum: &Spectrum, peaks: &[Peak], band_hz: &Range<f64>) -> f64 {
    let sum_tremor = |peak: &Peak| peak.sum_excess(spectrum, band_hz) + peak.sum_harmonics(spectrum, band_hz, None);
    to_peak_to_peak(spectrum.get_power(band_hz) - peaks.iter().map(sum_tremor).sum::<f64>())
}

/// Measures the tremor at `peak` moment by moment, so that it may drift, turn, and come and go.
fn follow_peak(spectrum: &Spectrum, peak: &Peak, secondary: Option<&Peak>) -> Tremor {
    let background = BACKGROUND_ON_AXIS * peak.sum_background(&ALL_FREQUENCIES_HZ);
    let fundamental_power = peak.sum_excess(spectrum, &ALL_FREQUENCIES_HZ);
    let harmonic_power = peak.sum_harmonics(spectrum, &ALL_FREQUENCIES_HZ, secondary);
    let harmonic_gain = if fundamental_power > 0.0 { 1.0 + harmonic_power / fundamental_power } else { 1.0 };
    let power = spectrum.compute_power_over_time(std::slice::from_ref(&peak.band_hz));
    let list_excess = |window_s: f64| spectrum.smooth_power(&power, window_s).into_iter().map(|mean| mean - background);
    let mean_power = power.iter().sum::<f64>() / (spectrum.duration_s * RATE_HZ);
    let mean_excess = (mean_power - background).max(peak.core_excess);
    let half_window = RATE_HZ as usize;
    let max_excess = list_excess(2.0).take(power.len() - half_window).skip(half_window).fold(mean_excess, f64::max);
    // Tremor is present where it clears the background, and a seventh of its greatest amplitude.
    let present_count = list_excess(1.0).filter(|excess| *excess > (1.5 * background).max(0.02 * max_excess)).count();
    Tremor {
        frequency_hz: peak.frequency_hz,
        amplitude: to_peak_to_peak(mean_excess * harmonic_gain),
        peak_amplitude: to_peak_to_peak(max_excess * harmonic_gain),
        time_share: present_count as f64 / power.len() as f64,
    }
}

/// The amplitude in 24 bands from 2 to 14 Hz, on a logarithmic scale from 0.1 mm to 20 mm.
fn compute_sparkline(spectrum: &Spectrum, mm_per_unit: f64) -> Vec<u8> {
    let compute_level = |hz: f64| {
        let amplitude_mm = to_peak_to_peak(spectrum.get_power(&centre_band(hz, 0.5))) * mm_per_unit;
        (255.0 * (amplitude_mm / 0.1).ln() / 200f64.ln()) as u8
    };
    (0..24).map(|step| compute_level(2.25 + 0.5 * f64::from(step))).collect()
}

impl Finding {
    /// A tremor that is absent from most windows is still seen, so one whose mean is visible gets at least 1.
    fn estimate_grade(&self, site: Option<Site>) -> f64 {
        let grade_of_mean = estimate_grade(self.oscillation.amplitude, site);
        estimate_grade(self.oscillation.median_amplitude, site).max(grade_of_mean.min(1.0))
    }

    /// `site` is that of the sensor, where there is one and it is known.
    pub fn list_values(&self, track: &Track, site: Option<Site>) -> Values {
        let require_scale = |value: f64| if track.in_mm { Ok(value) } else { Err(MissingReason::NoScale) };
        let to_percent = |size: f64| 100.0 * size / track.size;
        let tremor = self.tremor.as_ref().map_err(|_| MissingReason::NoTremor);
        let detection_limit = self.tremor.as_ref().err().copied().ok_or(MissingReason::Tremor);
        vec![
            (BAND_AMPLITUDE, require_scale(self.oscillation.amplitude)),
            (RELATIVE_BAND_AMPLITUDE, Ok(to_percent(self.oscillation.amplitude))),
            (ESTIMATED_GRADE, require_scale(self.estimate_grade(site))),
            (AMPLITUDE, tremor.and_then(|tremor| require_scale(tremor.amplitude))),
            (PEAK_AMPLITUDE, tremor.and_then(|tremor| require_scale(tremor.peak_amplitude))),
            (FREQUENCY, tremor.map(|tremor| tremor.frequency_hz)),
            (SECONDARY_FREQUENCY, tremor.and(self.secondary_frequency_hz.ok_or(MissingReason::NoSecondPeak))),
            (TIME_SHARE, tremor.map(|tremor| tremor.time_share)),
            (RELATIVE_AMPLITUDE, tremor.map(|tremor| to_percent(tremor.amplitude))),
            (BELOW, detection_limit.and_then(require_scale)),
            (RELATIVE_BELOW, detection_limit.map(to_percent)),
            (SLOW_MOVEMENT, require_scale(self.slow_movement)),
        ]
    }
}
