//! Power spectra of a movement in the plane: the powers of x and y, summed.

use std::f64::consts::TAU;

use super::fourier;
use crate::stats::mean;

/// The periodic Hann window.
pub fn hann(length: usize) -> Vec<f64> {
    (0..length).map(|index| 0.5 - 0.5 * (TAU * index as f64 / length as f64).cos()).collect()
}

/// A one-sided power spectral density, in the signal's unit squared per hertz, from 0 Hz up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spectrum {
    pub step_hz: f64,
    pub density: Vec<f64>,
}

impl Spectrum {
    /// Each bin's frequency and density.
    pub fn bins(&self) -> impl Iterator<Item = (f64, f64)> {
        self.density.iter().enumerate().map(|(bin, density)| (bin as f64 * self.step_hz, *density))
    }
}

/// Welch's method with a Hann window, each frame's mean removed.
///
/// Deviation: frames are pooled over several stretches, and a stretch shorter than the window is one short frame.
/// Checked against: `scipy.signal.welch`.
pub struct Welch {
    pub window: usize,
    pub step: usize,
    pub fft: usize,
    pub rate_hz: f64,
}

impl Welch {
    pub fn of<'a>(&self, stretches: impl IntoIterator<Item = (&'a [f64], &'a [f64])>) -> Option<Spectrum> {
        let mut density = vec![0.0; self.fft / 2 + 1];
        let mut window_energy = 0.0;
        for (x, y) in stretches.into_iter().filter(|(x, _)| x.len() > 1) {
            let window = hann(self.window.min(x.len()));
            let energy: f64 = window.iter().map(|weight| weight * weight).sum();
            for (x, y) in x.windows(window.len()).zip(y.windows(window.len())).step_by(self.step) {
                let (mean_x, mean_y) = (mean(x), mean(y));
                let frame = x.iter().zip(y).zip(&window).map(|((x, y), w)| ((x - mean_x) * w, (y - mean_y) * w));
                let pair = fourier::of_pair(frame, self.fft);
                for (bin, value) in pair.iter().enumerate() {
                    density[bin.min(self.fft - bin)] += value.norm_sqr();
                }
                window_energy += energy;
            }
        }
        density.iter_mut().for_each(|power| *power /= window_energy * self.rate_hz);
        (window_energy > 0.0).then(|| Spectrum { step_hz: self.rate_hz / self.fft as f64, density })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_density_of_two_tones_integrates_to_their_variance() {
        let tone = |peak: f64, hz: f64| (0..3000).map(|at| peak * (TAU * hz * f64::from(at) / 100.0).sin()).collect();
        let (x, y): (Vec<f64>, Vec<f64>) = (tone(2.0, 5.3), tone(1.0, 11.0));
        let welch = Welch { window: 1000, step: 200, fft: 2048, rate_hz: 100.0 };
        let spectrum = welch.of([(&x[..], &y[..]), (&x[..400], &y[..400])]).unwrap();
        let power =
            |low, high| spectrum.bins().filter(|(hz, _)| (low..high).contains(hz)).map(|bin| bin.1).sum::<f64>();
        assert!((power(4.0, 7.0) * spectrum.step_hz - 2.0).abs() < 1e-3);
        assert!((power(9.0, 13.0) * spectrum.step_hz - 0.5).abs() < 1e-3);
    }
}
