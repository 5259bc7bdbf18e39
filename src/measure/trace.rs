//! A drawing made ready to look at: centred, in millimetres, with its deviation from the path that was meant.

use std::ops::Range;

use super::{RATE_HZ, Stroke, Track};
use crate::signal::filter::Butterworth;
use crate::stats::{Scatter, extent};

/// Slower movement is steering.
const STEERING_HZ: f64 = 1.75;
/// The filter rings for this many samples at each end of a stroke.
const UNSETTLED: usize = 50;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub path: Vec<Piece>,
    /// What is left of the path without the steering. Its `x` lies along the main axis of that movement.
    pub deviation: Vec<Piece>,
    pub duration_s: f64,
    /// Whether the drawing was taken to be 130 mm wide, for want of a scale.
    pub is_scale_assumed: bool,
    /// A limb's path is not worth showing.
    pub is_limb: bool,
}

/// Millimetres at [`RATE_HZ`].
#[derive(Clone, Debug)]
pub struct Piece {
    pub start_s: f64,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

impl Piece {
    pub fn within(&self, (from_s, to_s): (f64, f64)) -> Range<usize> {
        let sample = |at_s: f64| (((at_s - self.start_s) * RATE_HZ) as usize).min(self.x.len());
        sample(from_s)..sample(to_s.max(from_s))
    }

    pub fn time_s(&self, sample: usize) -> f64 {
        self.start_s + sample as f64 / RATE_HZ
    }
}

impl Trace {
    pub fn new(track: &Track) -> Self {
        let placed = |axis: fn(&Stroke) -> &Vec<f64>| {
            let (low, high) = extent(track.strokes.iter().flat_map(axis).copied());
            move |stroke: &Stroke| {
                axis(stroke).iter().map(|at| (at - (low + high) / 2.0) * track.nominal_scale()).collect()
            }
        };
        let (x, y) = (placed(|stroke| &stroke.x), placed(|stroke| &stroke.y));
        // A tablet's y runs down the page.
        let upright = |y: Vec<f64>| y.into_iter().map(|y| -y).collect();
        let piece = |stroke: &Stroke| Piece { start_s: stroke.start_s, x: x(stroke), y: upright(y(stroke)) };
        let path: Vec<Piece> = track.strokes.iter().map(piece).collect();

        let filter = Butterworth::high_pass(6, STEERING_HZ, RATE_HZ);
        let quick = |values: &[f64]| filter.apply_padded(values, 200)[UNSETTLED..values.len() - UNSETTLED].to_vec();
        let without_steering = |piece: &Piece| {
            let (x, y) = (quick(&piece.x), quick(&piece.y));
            let [a, b] = Scatter::of(&x, &y).main_axis();
            let (x, y) = x.iter().zip(&y).map(|(x, y)| (a * x + b * y, a * y - b * x)).unzip();
            Piece { start_s: piece.time_s(UNSETTLED), x, y }
        };
        let deviation = path.iter().filter(|piece| piece.x.len() > 3 * UNSETTLED).map(without_steering).collect();
        Self {
            path,
            deviation,
            duration_s: track.duration_s.max(0.01),
            is_scale_assumed: !track.in_mm,
            is_limb: track.is_limb,
        }
    }
}
