//! A track's displacement by frequency and by time.
//!
//! The template is hundreds of times larger than a slight tremor, and would leak over it at each end of a stroke.
//! So strokes are transformed as acceleration, in which the two are alike in size, and integrated back bin by bin.

use std::f64::consts::PI;
use std::ops::Range;

use crate::measure::{RATE_HZ, Track};
use crate::signal::filter::moving_mean;
use crate::signal::fourier::{self, Complex64};
use crate::stats::Scatter;

pub const CELL_HZ: f64 = 0.05;
const CELL_COUNT: usize = 600;
pub const MIN_STROKE_S: u32 = 2;
const TAPER_SAMPLES: f64 = 0.5 * RATE_HZ;

pub struct Spectrum {
    /// The transform of each stroke's tapered acceleration, and its sample count.
    strokes: Vec<(Vec<Complex64>, usize)>,
    /// For each cell of [`CELL_HZ`], the displacement's power in it and in all higher cells, pooled over strokes.
    /// Summing downward keeps the template's power out of the differences that give a band's.
    cumulative: Vec<Scatter>,
    /// The squared taper at each sample of all strokes.
    pub taper_weights: Vec<f64>,
    /// The duration that the tapers leave.
    pub duration_s: f64,
    derivative_order: i32,
}

fn compute_taper(index: usize, sample_count: usize) -> f64 {
    let from_end = (index.min(sample_count - 1 - index) as f64 + 0.5) / TAPER_SAMPLES;
    if from_end < 1.0 { 0.5 - 0.5 * (PI * from_end).cos() } else { 1.0 }
}

/// The gain at one bin of `derivative_order` true derivatives, followed by differences up to the second order.
fn compute_gain(bin: usize, fft_length: usize, derivative_order: i32) -> f64 {
    let half_angle = PI * bin as f64 / fft_length as f64;
    (2.0 * half_angle.sin()).powi(2 - derivative_order) * (2.0 * half_angle * RATE_HZ).powi(derivative_order)
}

pub fn get_cells(band_hz: &Range<f64>) -> Range<usize> {
    let get_cell = |hz: f64| ((hz / CELL_HZ).round() as usize).min(CELL_COUNT);
    get_cell(band_hz.start)..get_cell(band_hz.end).max(get_cell(band_hz.start))
}

/// The centre frequency of each cell in a band.
pub fn list_cells_hz(band_hz: &Range<f64>) -> impl Iterator<Item = f64> + use<> {
    get_cells(band_hz).map(|cell| (cell as f64 + 0.5) * CELL_HZ)
}

pub fn centre_band(centre_hz: f64, width_hz: f64) -> Range<f64> {
    centre_hz - width_hz / 2.0..centre_hz + width_hz / 2.0
}

fn add_power(cells: &mut [Scatter], transform: &[Complex64], derivative_order: i32) {
    let fft_length = transform.len();
    let cells_per_bin = RATE_HZ / fft_length as f64 / CELL_HZ;
    for bin in 1..((CELL_COUNT - 2) as f64 / cells_per_bin) as usize {
        let (x, y) = fourier::separate(transform, bin);
        let scale = 2.0 / (fft_length as f64 * compute_gain(bin, fft_length, derivative_order).powi(2));
        // A bin is narrower than a cell, and is shared by the two that it overlaps.
        let start = (bin as f64 - 0.5) * cells_per_bin;
        let first_share = ((1.0 - start.fract()) / cells_per_bin).min(1.0);
        for (cell, share) in cells[start as usize..].iter_mut().zip([first_share, 1.0 - first_share]) {
            cell.xx += share * scale * x.norm_sqr();
            cell.yy += share * scale * y.norm_sqr();
            cell.xy += share * scale * (x * y.conj()).re;
        }
    }
}

impl Spectrum {
    /// `None` where no stroke lasts [`MIN_STROKE_S`].
    pub fn new(track: &Track) -> Option<Self> {
        let derivative_order = track.derivatives;
        let [a, b, c] = [[1.0, -2.0, 1.0], [-1.0, 1.0, 0.0], [0.0, 1.0, 0.0]][derivative_order as usize];
        let mut cumulative = vec![Scatter::default(); CELL_COUNT + 1];
        let (mut strokes, mut taper_weights) = (Vec::new(), Vec::new());
        for stroke in track.strokes_of(MIN_STROKE_S.into()) {
            let sample_count = stroke.x.len() - 2;
            let taper: Vec<f64> = (0..sample_count).map(|index| compute_taper(index, sample_count)).collect();
            let get_acceleration = |values: &[f64], index: usize| {
                (a * values[index] + b * values[index + 1] + c * values[index + 2]) * taper[index]
            };
            let samples =
                (0..sample_count).map(|index| (get_acceleration(&stroke.x, index), get_acceleration(&stroke.y, index)));
            let transform = fourier::of_pair(samples, fourier::quick_length(sample_count + 200).max(2048));
            add_power(&mut cumulative, &transform, derivative_order);
            taper_weights.extend(taper.iter().map(|gain| gain * gain));
            strokes.push((transform, sample_count));
        }
        for cell in (0..CELL_COUNT).rev() {
            let higher = cumulative[cell + 1];
            cumulative[cell].xx += higher.xx;
            cumulative[cell].yy += higher.yy;
            cumulative[cell].xy += higher.xy;
        }
        let duration_s = taper_weights.iter().sum::<f64>() / RATE_HZ;
        (!strokes.is_empty()).then_some(Self { strokes, cumulative, taper_weights, duration_s, derivative_order })
    }

    /// The variances and covariance of x and y in a band.
    pub fn get_scatter(&self, band_hz: &Range<f64>) -> Scatter {
        let cells = get_cells(band_hz);
        let (from_start, from_end) = (self.cumulative[cells.start], self.cumulative[cells.end]);
        let sample_count = self.duration_s * RATE_HZ;
        Scatter {
            xx: (from_start.xx - from_end.xx) / sample_count,
            yy: (from_start.yy - from_end.yy) / sample_count,
            xy: (from_start.xy - from_end.xy) / sample_count,
        }
    }

    pub fn get_power(&self, band_hz: &Range<f64>) -> f64 {
        self.get_scatter(band_hz).total()
    }

    /// Power per hertz, along `axis` or else in both directions.
    pub fn get_density(&self, band_hz: &Range<f64>, axis: Option<[f64; 2]>) -> f64 {
        let scatter = self.get_scatter(band_hz);
        let power = axis.map_or(scatter.total(), |axis| scatter.along(axis));
        (power / (get_cells(band_hz).len().max(1) as f64 * CELL_HZ)).max(f64::MIN_POSITIVE)
    }

    /// For each sample, the power within `bands_hz` along the major axis of its ellipse, times its taper weight.
    pub fn compute_power_over_time(&self, bands_hz: &[Range<f64>]) -> Vec<f64> {
        let mut power = Vec::with_capacity(self.taper_weights.len());
        for (transform, sample_count) in &self.strokes {
            let fft_length = transform.len();
            let get_bin = |hz: f64| ((hz * fft_length as f64 / RATE_HZ).round() as usize).max(1);
            // An ellipse is two circles turning opposite ways, and its major semi-axis is the sum of their radii.
            let mut forward = vec![Complex64::ZERO; fft_length];
            let mut backward = forward.clone();
            for bin in bands_hz.iter().flat_map(|band_hz| get_bin(band_hz.start)..=get_bin(band_hz.end)) {
                let scale = compute_gain(bin, fft_length, self.derivative_order) * fft_length as f64;
                forward[bin] = transform[bin] / scale;
                backward[fft_length - bin] = transform[fft_length - bin] / scale;
            }
            fourier::inverse(&mut forward);
            fourier::inverse(&mut backward);
            let circles = forward.iter().zip(&backward).take(*sample_count);
            power.extend(circles.map(|(one, other)| (one.norm_sqr().sqrt() + other.norm_sqr().sqrt()).powi(2) / 2.0));
        }
        power
    }

    /// The mean of `power`, from [`Self::compute_power_over_time`], in a window around each sample.
    pub fn smooth_power(&self, power: &[f64], window_s: f64) -> Vec<f64> {
        let half_width = (window_s * RATE_HZ / 2.0) as usize;
        let means = moving_mean(power, half_width).into_iter().zip(moving_mean(&self.taper_weights, half_width));
        means.map(|(power, weight)| power / weight).collect()
    }
}
