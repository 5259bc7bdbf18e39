//! The paper's tQ: how far the strongest band stands above a 1/f background, in each 2 s segment.

use std::ops::Range;

use crate::measure::{RATE_HZ, Stroke};
use crate::signal::filter::Butterworth;
use crate::signal::fourier::{Complex32, single_precision_plan};
use crate::signal::lad::{CAPACITY, LadFitter};
use crate::signal::spectrum::hann;
use crate::simd::{self, vectorised};

const WINDOW: usize = 512;
const STEP: usize = 5;
const FRAMES_IN_SEGMENT: usize = 40;
/// The bins from 2 to 26 Hz, to which the background is fitted.
const FITTED: Range<usize> = 11..134;
/// Of 0.5 Hz each, from 2 Hz.
const BANDS: usize = 26;
/// The bins of `FITTED` that the bands cover, rounded up to whole vectors.
const BANDED: usize = 80;
/// Ten seconds' worth.
const HIGHEST_SEGMENTS: usize = 200;

type Frame = [f32; CAPACITY];

pub struct Quotient {
    /// The highest values of tQ.
    pub highest: Vec<f64>,
    /// Minus the background's slope in each segment.
    pub alphas: Vec<f64>,
    /// The centre of the band that is most often the strongest.
    pub usual_hz: f64,
}

/// `None` where the strokes hold fewer than two segments.
pub fn measure(strokes: &[&Stroke]) -> Option<Quotient> {
    let frames = frames(strokes);
    if frames.len() <= FRAMES_IN_SEGMENT {
        return None;
    }
    let bins_hz: Vec<f32> = FITTED.map(|bin| bin as f32 * RATE_HZ as f32 / WINDOW as f32).collect();
    let log_hz: Vec<f32> = bins_hz.iter().map(|hz| hz.ln()).collect();
    let edges: [usize; BANDS + 1] =
        std::array::from_fn(|band| bins_hz.partition_point(|hz| *hz < 2.0 + 0.5 * band as f32));
    let mut fitter = LadFitter::new(&log_hz);
    let (mut quotients, mut alphas, mut wins) = (Vec::new(), Vec::new(), [0usize; BANDS]);
    vectorised!({
        // In double precision, because a burst leaves rounding behind in a running sum.
        let mut sums = [0.0f64; CAPACITY];
        for (index, frame) in frames.iter().enumerate() {
            let leaving = index.checked_sub(FRAMES_IN_SEGMENT).map_or(&[0.0; CAPACITY], |old| &frames[old]);
            let mut log_power = [0.0; CAPACITY];
            for bin in 0..CAPACITY {
                sums[bin] += f64::from(frame[bin]) - f64::from(leaving[bin]);
                log_power[bin] = simd::ln((sums[bin] as f32).max(1e-30));
            }
            if index + 1 < FRAMES_IN_SEGMENT {
                continue;
            }
            let (offset, slope) = fitter.fit(&log_power);
            let mut residual = [0.0; BANDED];
            for ((residual, power), log_hz) in residual.iter_mut().zip(&log_power).zip(&log_hz[..BANDED]) {
                *residual = simd::exp(power - offset - slope * log_hz);
            }
            let (strongest, quotient) = strongest_band(&residual, &edges);
            wins[strongest] += 1;
            quotients.push(f64::from(quotient));
            alphas.push(f64::from(-slope));
        }
    });
    let kept = HIGHEST_SEGMENTS.min(quotients.len());
    quotients.select_nth_unstable_by(kept - 1, |a, b| b.total_cmp(a));
    quotients.truncate(kept);
    let usual = (0..BANDS).rev().max_by_key(|band| wins[*band])?;
    Some(Quotient { highest: quotients, alphas, usual_hz: 2.25 + 0.5 * usual as f64 })
}

/// The strongest band, and its power over the mean of all but the three strongest, which may be its harmonics.
#[inline(always)]
fn strongest_band(residual: &[f32; BANDED], edges: &[usize; BANDS + 1]) -> (usize, f32) {
    let (mut top, mut rest, mut strongest) = ([0.0f32; 3], 0.0, 0);
    for (band, [from, to]) in edges.array_windows().enumerate() {
        // Every band has two bins or three.
        let pair = residual[*from] + residual[from + 1];
        let mut power = if to - from == 3 { (pair + residual[from + 2]) * (1.0 / 3.0) } else { pair * 0.5 };
        strongest = if power > top[0] { band } else { strongest };
        for held in &mut top {
            (*held, power) = (if power > *held { power } else { *held }, if power < *held { power } else { *held });
        }
        rest += power;
    }
    (strongest, top[0] * (BANDS - 3) as f32 / rest)
}

/// The spectrogram of x and y, summed, over the fitted bins.
fn frames(strokes: &[&Stroke]) -> Vec<Frame> {
    let high_pass = Butterworth::high_pass(4, 0.5, RATE_HZ);
    let window: Vec<Complex32> =
        hann(WINDOW).into_iter().map(|weight| Complex32::new(weight as f32, weight as f32)).collect();
    let fft = single_precision_plan(WINDOW);
    let (mut input, mut output) = ([Complex32::ZERO; WINDOW], [Complex32::ZERO; WINDOW]);
    let mut scratch = vec![Complex32::ZERO; fft.get_outofplace_scratch_len()];
    let mut frames = Vec::with_capacity(strokes.iter().map(|stroke| stroke.x.len() / STEP).sum());
    for stroke in strokes {
        let axes = high_pass.apply(&stroke.x).into_iter().zip(high_pass.apply(&stroke.y));
        let path: Vec<Complex32> = axes.map(|(x, y)| Complex32::new(x as f32, y as f32)).collect();
        vectorised!(for piece in path.windows(WINDOW).step_by(STEP) {
            for ((input, point), weight) in input.iter_mut().zip(piece).zip(&window) {
                *input = Complex32::new(point.re * weight.re, point.im * weight.im);
            }
            fft.process_outofplace_with_scratch(&mut input, &mut output, &mut scratch);
            let mut frame = [0.0; CAPACITY];
            for (power, bin) in frame.iter_mut().zip(FITTED.start..FITTED.start + CAPACITY) {
                *power = output[bin].norm_sqr() + output[WINDOW - bin].norm_sqr();
            }
            frames.push(frame);
        });
    }
    frames
}
