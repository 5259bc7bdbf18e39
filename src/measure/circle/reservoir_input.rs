//! What the reservoirs hear of a drawing (the paper's section 2.6).

use crate::learn::reservoir::Signal;
use crate::measure::{RATE_HZ, Track};
use crate::signal::filter::{Edge, Fir};
use crate::stats::{Scatter, mean, quantile};

/// Two seconds at 50 Hz, at each end of a stroke, are spoilt by the filter.
const EDGE_STEPS: usize = 100;

/// The 1-12 Hz band at 50 Hz, along its first principal component. `None` for under 5 s of it, or for no movement.
///
/// Deviation: a stroke's first two seconds are fed to the reservoir so that it settles, though they do not count.
pub fn reservoir_input(track: &Track) -> Option<Signal> {
    let band_pass = Fir::band_pass(1001, 1.0, 12.0, RATE_HZ);
    let (mut x, mut y, mut counts) = (Vec::new(), Vec::new(), Vec::new());
    for stroke in track.strokes_of(6.0) {
        let steps = stroke.x.len().div_ceil(2) - EDGE_STEPS;
        x.extend(band_pass.apply(&stroke.x, Edge::Odd).into_iter().step_by(2).take(steps));
        y.extend(band_pass.apply(&stroke.y, Edge::Odd).into_iter().step_by(2).take(steps));
        // The last step has no next one to predict.
        counts.extend((0..steps).map(|step| (EDGE_STEPS..steps - 1).contains(&step)));
    }
    let counted = |values: &[f64]| -> Vec<f64> {
        values.iter().zip(&counts).filter(|(_, counts)| **counts).map(|(value, _)| *value).collect()
    };
    let (counted_x, counted_y) = (counted(&x), counted(&y));
    let ([a, b], mean_x, mean_y) =
        (Scatter::of(&counted_x, &counted_y).main_axis(), mean(&counted_x), mean(&counted_y));
    let along: Vec<f64> = x.iter().zip(&y).map(|(x, y)| a * (x - mean_x) + b * (y - mean_y)).collect();
    let spread = quantile(&counted(&along), 0.75) - quantile(&counted(&along), 0.25);
    (counted_x.len() >= 250 && spread > 0.0).then(|| Signal {
        values: along.iter().map(|value| (value / spread) as f32).collect(),
        counts,
        scale: spread,
    })
}
