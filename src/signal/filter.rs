//! Zero-phase filters.

use std::f64::consts::PI;

use sci_rs::signal::filter::design::{DigitalFilter, FilterBandType, FilterOutputType, Sos, butter_dyn};
use sci_rs::signal::filter::sosfiltfilt_dyn;

use super::fourier;

/// A Butterworth filter, run forward and backward as `scipy.signal.sosfiltfilt` does.
pub struct Butterworth(Vec<Sos<f64>>);

impl Butterworth {
    pub fn low_pass(order: usize, cutoff_hz: f64, rate_hz: f64) -> Self {
        Self::design(FilterBandType::Lowpass, order, cutoff_hz, rate_hz)
    }

    pub fn high_pass(order: usize, cutoff_hz: f64, rate_hz: f64) -> Self {
        Self::design(FilterBandType::Highpass, order, cutoff_hz, rate_hz)
    }

    fn design(band: FilterBandType, order: usize, cutoff_hz: f64, rate_hz: f64) -> Self {
        // sci-rs panics on a cut-off at or beyond the Nyquist frequency.
        let cutoff_hz = cutoff_hz.min(0.49 * rate_hz);
        match butter_dyn(order, vec![cutoff_hz], Some(band), Some(false), Some(FilterOutputType::Sos), Some(rate_hz)) {
            DigitalFilter::Sos(filter) => Self(filter.sos),
            _ => unreachable!("second-order sections were asked for"),
        }
    }

    pub fn apply(&self, signal: &[f64]) -> Vec<f64> {
        // sci-rs also panics on a signal shorter than its own padding.
        let shortest = 3 * (2 * self.0.len() + 1) + 2;
        self.apply_padded(signal, if signal.len() < shortest { shortest } else { 0 })
    }

    /// Gives the filter `margin` extra samples at each end to settle in, which SciPy's short padding does not.
    pub fn apply_padded(&self, signal: &[f64], margin: usize) -> Vec<f64> {
        if signal.is_empty() {
            return Vec::new();
        }
        let mut filtered = sosfiltfilt_dyn(extend(signal, margin, Edge::Odd).iter(), &self.0);
        filtered.truncate(margin + signal.len());
        filtered.split_off(margin)
    }
}

/// How a signal is continued past its ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    /// As in a mirror.
    Even,
    /// Turned about the end point, which keeps the slope.
    Odd,
}

/// As `numpy.pad(mode="reflect")`, reflecting again where the margin is longer than the signal.
fn extend(signal: &[f64], margin: usize, edge: Edge) -> Vec<f64> {
    let span = signal.len() - 1;
    let mut extended = [&vec![signal[0]; margin], signal, &vec![signal[span]; margin]].concat();
    let (first, last) = (margin, margin + span);
    for distance in (1..=margin).filter(|_| span > 0) {
        let pivot = (distance - 1) / span * span;
        let reflect = |end: f64, image: f64| if edge == Edge::Odd { 2.0 * end - image } else { image };
        extended[first - distance] = reflect(extended[first - pivot], extended[first + distance - 2 * pivot]);
        extended[last + distance] = reflect(extended[last + pivot], extended[last + 2 * pivot - distance]);
    }
    extended
}

/// A linear-phase FIR filter, designed as `scipy.signal.firwin` does with a Hann window.
pub struct Fir(Vec<f64>);

impl Fir {
    /// Passes `low_hz` to `high_hz`; a `low_hz` of zero makes it a low-pass. The number of `taps` is odd.
    pub fn band_pass(taps: usize, low_hz: f64, high_hz: f64, rate_hz: f64) -> Self {
        let half = (taps / 2) as f64;
        let lags = || (0..taps).map(|tap| tap as f64 - half);
        let angle = |hz: f64| 2.0 * PI * hz / rate_hz;
        let ideal = |hz: f64, lag: f64| if lag == 0.0 { angle(hz) } else { (angle(hz) * lag).sin() / lag };
        let weights: Vec<f64> =
            lags().map(|lag| (ideal(high_hz, lag) - ideal(low_hz, lag)) * (1.0 + (PI * lag / half).cos())).collect();
        let centre_hz = if low_hz == 0.0 { 0.0 } else { (low_hz + high_hz) / 2.0 };
        let gain: f64 = lags().zip(&weights).map(|(lag, weight)| weight * (angle(centre_hz) * lag).cos()).sum();
        Self(weights.iter().map(|weight| weight / gain).collect())
    }

    pub fn apply(&self, signal: &[f64], edge: Edge) -> Vec<f64> {
        if signal.is_empty() {
            return Vec::new();
        }
        let extended = extend(signal, self.0.len() / 2, edge);
        let length = fourier::quick_length(extended.len());
        let taps = self.0.iter().copied().chain(std::iter::repeat(0.0));
        let both = fourier::of_pair(extended.into_iter().zip(taps), length);
        let mut product: Vec<_> = (0..length).map(|bin| fourier::separate(&both, bin)).map(|(a, b)| a * b).collect();
        fourier::inverse(&mut product);
        product[self.0.len() - 1..][..signal.len()].iter().map(|value| value.re / length as f64).collect()
    }
}

/// By central differences, and by one-sided ones at the ends.
pub fn derivative(values: &[f64], rate_hz: f64) -> Vec<f64> {
    let around = |at: usize| (at.saturating_sub(1), (at + 1).min(values.len() - 1));
    (0..values.len())
        .map(around)
        .map(|(from, to)| (values[to] - values[from]) * rate_hz / (to - from).max(1) as f64)
        .collect()
}

/// The mean of the values within `reach` places of each, over as many as exist.
pub fn moving_mean(values: &[f64], reach: usize) -> Vec<f64> {
    let mut sums = vec![0.0; values.len() + 1];
    for (index, value) in values.iter().enumerate() {
        sums[index + 1] = sums[index] + value;
    }
    let around = |index: usize| (index.saturating_sub(reach), (index + reach + 1).min(values.len()));
    (0..values.len()).map(around).map(|(from, to)| (sums[to] - sums[from]) / (to - from) as f64).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone(hz: f64) -> Vec<f64> {
        (0..4000).map(|sample| (2.0 * PI * hz * f64::from(sample) / 100.0).cos()).collect()
    }

    #[test]
    fn short_signals_extend_as_numpy_pads_them() {
        assert_eq!(extend(&[1.0, 2.0, 4.0], 3, Edge::Even), [2.0, 4.0, 2.0, 1.0, 2.0, 4.0, 2.0, 1.0, 2.0]);
        assert_eq!(extend(&[1.0, 2.0, 4.0], 3, Edge::Odd), [-4.0, -2.0, 0.0, 1.0, 2.0, 4.0, 6.0, 7.0, 8.0]);
    }

    #[test]
    fn filters_halve_a_tone_at_their_cutoff_without_delay() {
        let fir = Fir::band_pass(1001, 1.0, 12.0, 100.0);
        assert!((Butterworth::low_pass(4, 5.0, 100.0).apply(&tone(5.0))[2000] - 0.5).abs() < 1e-6);
        for (hz, gain) in [(0.25, 0.0), (1.0, 0.5), (5.0, 1.0), (12.0, 0.5), (20.0, 0.0)] {
            assert!((fir.apply(&tone(hz), Edge::Odd)[2000] - gain).abs() < 1e-3, "{hz} Hz");
        }
    }

    #[test]
    fn a_constant_of_any_length_passes_a_low_pass() {
        for length in 0..60 {
            let filtered = Butterworth::low_pass(8, 70.0, 100.0).apply(&vec![3.0; length]);
            assert!(filtered.len() == length && filtered.iter().all(|value| (value - 3.0).abs() < 1e-6));
        }
    }
}
