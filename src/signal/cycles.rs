//! The one detector of repeated movement. It reads a position or an angle, never a rate.

use super::filter::moving_mean;
use super::fourier::{self, Complex64};
use crate::stats::{Line, extent, median, rms, running_median};

/// A swing under this share of its neighbours' is a wobble within a movement.
const LEAST_SHARE: f64 = 0.4;

/// Subtracting a tremor shortens a signal's path, or leaves it about the same. Subtracting a harmonic of a brisk
/// movement adds ripple to its dwells, and lengthens the path by more than this ratio.
const MAX_PATH_RATIO: f64 = 1.03;

/// The places of the peaks and troughs, in turn, between which the signal moves by at least `least` of that place.
pub fn turning_points(values: &[f64], least: impl Fn(usize) -> f64) -> Vec<usize> {
    let (mut turns, mut low, mut high, mut is_rising) = (Vec::new(), 0, 0, None);
    for (at, value) in values.iter().enumerate() {
        low = if *value < values[low] { at } else { low };
        high = if *value > values[high] { at } else { high };
        if is_rising != Some(true) && value - values[low] >= least(at) {
            turns.push(low);
            (is_rising, high) = (Some(true), at);
        } else if is_rising != Some(false) && values[high] - value >= least(at) {
            turns.push(high);
            (is_rising, low) = (Some(false), at);
        }
    }
    turns.extend(is_rising.map(|is_rising| if is_rising { high } else { low }));
    turns
}

/// The same, with each swing judged against those around it, so that a fading movement is followed down to `floor`.
pub fn swings(values: &[f64], floor: f64) -> Vec<usize> {
    let sizes = |turns: &[usize]| {
        turns.array_windows().map(|[from, to]| (values[*to] - values[*from]).abs()).collect::<Vec<_>>()
    };
    // From the top down, since a tremor breaks a slow swing into many small ones.
    let (low, high) = extent(values.iter().copied());
    let mut tried = std::iter::successors(Some((high - low) / 3.0), |least| Some(least / 2.0))
        .take(5)
        .map(|least| sizes(&turning_points(values, |_| least.max(floor))));
    let mut largest = tried.clone().find(|sizes| sizes.len() >= 4).or(tried.next()).unwrap_or_default();
    largest.sort_by(|a, b| b.total_cmp(a));
    largest.truncate(7);
    let usual = median(&largest);
    let floor = floor.max(0.06 * usual);
    let mut turns = turning_points(values, |_| floor.max(LEAST_SHARE * usual));
    for _ in 0..8 {
        let (around, mut least) = (running_median(&sizes(&turns), 2), Vec::with_capacity(values.len()));
        around
            .iter()
            .zip(turns.iter().skip(1))
            .for_each(|(size, end)| least.resize(*end, floor.max(LEAST_SHARE * size)));
        least.resize(values.len(), least.last().copied().unwrap_or(floor));
        let finer = turning_points(values, |at| least[at]);
        if std::mem::replace(&mut turns, finer) == turns {
            break;
        }
    }
    turns
}

/// Where, between `from` and `to`, the signal has covered `share` of the way: the last time for a share under a half,
/// and otherwise the first. Between samples.
pub fn crossing(values: &[f64], from: usize, to: usize, share: f64) -> f64 {
    let covered = |at: usize| (values[at] - values[from]) / (values[to] - values[from]);
    let is_passed = |at: &usize| covered(*at) <= share && share < covered(at + 1);
    let place = if share < 0.5 { (from..to).rfind(is_passed) } else { (from..to).find(is_passed) };
    place.map_or(from as f64, |at| at as f64 + (share - covered(at)) / (covered(at + 1) - covered(at)))
}

fn compute_path_length(values: &[f64]) -> f64 {
    values.array_windows().map(|[from, to]| (to - from).abs()).sum()
}

fn adds_ripple(values: &[f64], line: &[f64]) -> bool {
    let residual: Vec<f64> = values.iter().zip(line).map(|(value, line)| value - line).collect();
    compute_path_length(&residual) > MAX_PATH_RATIO * compute_path_length(values)
}

/// A narrow line between 3.5 and 12 Hz that is not the movement's own, as a signal. `still` counts the samples before
/// the movement starts: a line that shows there is tremor even where a harmonic would be.
pub fn tremor(values: &[f64], rate_hz: f64, movement_hz: f64, still: usize) -> Option<Vec<f64>> {
    let places: Vec<f64> = (0..values.len()).map(|at| at as f64).collect();
    let (first, last) = (*values.first()?, *values.last()?);
    let drift = Line { offset: first, slope: (last - first) / values.len() as f64 };
    let length = fourier::quick_length(values.len() + 4 * rate_hz as usize);
    let terms = fourier::of_pair(values.iter().zip(&places).map(|(value, at)| (value - drift.at(*at), 0.0)), length);
    let step_hz = rate_hz / length as f64;
    let bin = |hz: f64| (hz / step_hz).round() as usize;
    let power = moving_mean(&terms[..length / 2].iter().map(Complex64::norm_sqr).collect::<Vec<_>>(), bin(0.2));
    let band = |hz: f64| {
        let gain = |at: usize| (-((at as f64 * step_hz - hz) / 0.7).powi(4)).exp();
        let mut own: Vec<Complex64> = terms
            .iter()
            .enumerate()
            .map(|(at, term)| if at < length / 4 { term * gain(at) } else { Complex64::ZERO })
            .collect();
        fourier::inverse(&mut own);
        own[..values.len()].iter().map(|value| 2.0 * value.re / length as f64).collect::<Vec<f64>>()
    };
    let stands_out = |hz: &f64| {
        let apart = [0.8, if movement_hz < 1.6 { movement_hz } else { 0.8 }];
        (hz - movement_hz).abs() > 1.2
            && apart.iter().flat_map(|off| [hz - off, hz + off]).all(|other| power[bin(*hz)] > 4.0 * power[bin(other)])
    };
    let is_a_crest = |at: &usize| power[at - bin(0.4)..=at + bin(0.4)].iter().all(|other| *other <= power[*at]);
    let mut lines: Vec<f64> =
        (bin(3.5)..bin(12.0)).filter(is_a_crest).map(|at| at as f64 * step_hz).filter(stands_out).collect();
    lines.sort_by(|a, b| power[bin(*b)].total_cmp(&power[bin(*a)]));
    let quiet = still.saturating_sub(rate_hz as usize);
    lines.into_iter().take(3).map(|hz| (hz, band(hz))).find_map(|(hz, line)| {
        let harmonic = (hz / movement_hz).round();
        let is_harmonic = harmonic * movement_hz < 12.5
            && (harmonic <= 3.0 || movement_hz >= 1.6)
            && (hz - harmonic * movement_hz).abs() < 0.3;
        let precedes_movement = quiet as f64 > rate_hz / 2.0 && rms(&line[..quiet]) > 0.4 * rms(&line);
        (precedes_movement || !(is_harmonic || adds_ripple(values, &line))).then_some(line)
    })
}
