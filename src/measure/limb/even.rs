//! A sensor's samples on one even clock, with the holes in it marked.

use faer::Mat;
use glam::DVec3;

use super::signals::Signals;
use crate::learn::algebra::eigen;
use crate::recording::file::LONGEST_S;
use crate::recording::{Sensor, Triple};
use crate::signal::clock;
use crate::signal::resample::spline_at;
use crate::simd::dot;
use crate::stats::mean;

/// Twice that of tremor's measures, since a 7 Hz tap's peak and a heel strike both fall between samples at 100 Hz.
pub const RATE_HZ: f64 = 200.0;

/// A parabola rises above its chord by 1/8 of its second difference. Twice that leaves a smooth peak unchanged.
const MAX_OVERSHOOT_RATIO: f64 = 0.25;

pub struct Even<'a> {
    pub sensor: &'a Sensor,
    /// Each unbroken stretch: its samples, their times, and its places on the clock.
    runs: Vec<(std::ops::Range<usize>, Vec<f64>, std::ops::Range<usize>)>,
    pub is_sound: Vec<bool>,
}

impl<'a> Even<'a> {
    /// The clock starts at `origin_s`, and lasts `length_s`.
    pub fn new(sensor: &'a Sensor, signals: &Signals, origin_s: f64, length_s: f64) -> Self {
        let mut is_sound = vec![false; (length_s.min(LONGEST_S) * RATE_HZ) as usize + 1];
        let place = |at_s: f64| ((at_s * RATE_HZ) as usize).min(is_sound.len());
        let run = |samples: &std::ops::Range<usize>| {
            let stamps_s: Vec<f64> = sensor.time_s[samples.clone()].iter().map(|at_s| at_s - origin_s).collect();
            let time_s = clock::even_times(&stamps_s, signals.rate_hz.unwrap_or(RATE_HZ).recip());
            let places = place(time_s[0] + 0.999 / RATE_HZ)..place(time_s[time_s.len() - 1] + 1.0 / RATE_HZ);
            (samples.clone(), time_s, places)
        };
        let runs: Vec<_> = signals.runs.iter().map(run).filter(|(.., places)| !places.is_empty()).collect();
        runs.iter().for_each(|(.., places)| is_sound[places.clone()].fill(true));
        Self { sensor, runs, is_sound }
    }

    /// One value for each of the sensor's samples, put on the clock. A hole holds the value before it.
    pub fn series(&self, values: &[f64]) -> Vec<f64> {
        let mut series = vec![f64::NAN; self.is_sound.len()];
        for (samples, time_s, places) in &self.runs {
            series[places.clone()].copy_from_slice(&spline_at(
                time_s,
                &values[samples.clone()],
                places.clone().map(|at| at as f64 / RATE_HZ),
            ));
        }
        let mut held = series.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
        series.iter_mut().for_each(|value| if value.is_nan() { *value = held } else { held = *value });
        series
    }

    pub fn triple(&self, triple: &Triple) -> Triple {
        triple.each_ref().map(|axis| self.series(axis))
    }

    /// As [`Self::triple`], without the spline's overshoot where an impact stops the sensor between two samples.
    pub fn resample_positions(&self, positions: &Triple) -> Triple {
        let mut resampled = self.triple(positions);
        for (samples, time_s, indices) in &self.runs {
            for index in indices.clone() {
                let next = time_s.partition_point(|sample_s| *sample_s <= index as f64 / RATE_HZ);
                if next < 2 || next + 1 >= time_s.len() {
                    continue;
                }
                let neighbours = std::array::from_fn(|offset| at(positions, samples.start + next - 2 + offset).into());
                let limited = limit_overshoot(at(&resampled, index).into(), neighbours);
                for (axis, value) in resampled.iter_mut().zip(limited.to_array()) {
                    axis[index] = value;
                }
            }
        }
        resampled
    }
}

/// Keeps `point` as near to the segment `from`-`to` as the smaller of the curvatures at its two ends allows.
fn limit_overshoot(point: DVec3, [before, from, to, after]: [DVec3; 4]) -> DVec3 {
    let chord = to - from;
    let fraction = (point - from).dot(chord) / chord.length_squared().max(f64::MIN_POSITIVE);
    let nearest = from + chord * fraction.clamp(0.0, 1.0);
    let curvature = (before - 2.0 * from + to).length().min((from - 2.0 * to + after).length());
    nearest.move_towards(point, MAX_OVERSHOOT_RATIO * curvature)
}

pub fn at(triple: &Triple, place: usize) -> [f64; 3] {
    triple.each_ref().map(|axis| axis[place])
}

pub fn size(vector: [f64; 3]) -> f64 {
    dot(&vector, &vector).sqrt()
}

pub fn sizes(triple: &Triple) -> Vec<f64> {
    (0..triple[0].len()).map(|place| size(at(triple, place))).collect()
}

pub fn along(triple: &Triple, axis: [f64; 3]) -> Vec<f64> {
    (0..triple[0].len()).map(|place| (0..3).map(|part| axis[part] * triple[part][place]).sum()).collect()
}

/// The direction in which a triple varies most, among those square to `across`. Sensors are strapped on askew.
pub fn main_axis(triple: &Triple, across: [f64; 3]) -> [f64; 3] {
    let means = triple.each_ref().map(|axis| mean(axis));
    let scatter = Mat::from_fn(3, 3, |a, b| dot(&triple[a], &triple[b]) - triple[a].len() as f64 * means[a] * means[b]);
    let flatten = Mat::from_fn(3, 3, |a, b| f64::from(a == b) - across[a] * across[b]);
    let axes = eigen((&flatten * scatter * &flatten).as_ref()).1;
    std::array::from_fn(|part| if axes.ncols() > 0 { axes[(part, 0)] } else { 0.0 })
}

/// The running integral, by the trapezoid rule.
pub fn integral(rates: &[f64]) -> Vec<f64> {
    let mut sum = 0.0;
    rates.iter().map(|rate| (sum += rate / RATE_HZ, sum - rate / RATE_HZ / 2.0).1).collect()
}
