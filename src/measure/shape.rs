//! Whether a drawing is the figure that was asked for.

use std::f64::consts::TAU;

use super::{RATE_HZ, Track};
use crate::domain::Task;
use crate::signal::filter::moving_mean;
use crate::stats::{Scatter, mean, sd};

/// The centre of the algebraic least-squares circle; `None` for points in a line.
pub fn centre(track: &Track) -> Option<[f64; 2]> {
    let x: Vec<f64> = track.strokes.iter().flat_map(|stroke| &stroke.x).copied().collect();
    let y: Vec<f64> = track.strokes.iter().flat_map(|stroke| &stroke.y).copied().collect();
    let (mean_x, mean_y, Scatter { xx, yy, xy }) = (mean(&x), mean(&y), Scatter::of(&x, &y));
    let (mut pull_x, mut pull_y) = (0.0, 0.0);
    for (x, y) in x.iter().zip(&y).map(|(x, y)| (x - mean_x, y - mean_y)) {
        pull_x += x * (x * x + y * y) / 2.0;
        pull_y += y * (x * x + y * y) / 2.0;
    }
    let determinant = xx * yy - xy * xy;
    (determinant > 1e-9 * (xx + yy).powi(2)).then(|| {
        [mean_x + (yy * pull_x - xy * pull_y) / determinant, mean_y + (xx * pull_y - xy * pull_x) / determinant]
    })
}

/// How often the pen goes around the figure's centre. Each sample counts by its squared radius, since the angle means
/// little near the centre.
pub fn measure_revolutions_hz(track: &Track) -> f64 {
    let Some([centre_x, centre_y]) = centre(track) else { return 0.0 };
    let (mut cross_sum, mut dot_sum) = (0.0, 0.0);
    for stroke in &track.strokes {
        for ([x0, x1], [y0, y1]) in stroke.x.array_windows().zip(stroke.y.array_windows()) {
            let [x0, y0, x1, y1] = [x0 - centre_x, y0 - centre_y, x1 - centre_x, y1 - centre_y];
            cross_sum += x0 * y1 - y0 * x1;
            dot_sum += x0 * x1 + y0 * y1;
        }
    }
    f64::atan2(cross_sum, dot_sum).abs() * RATE_HZ / TAU
}

/// Handwriting has a rhythm of its own in the tremor band, so it must not pass for a circle or a spiral.
pub fn follows_template(track: &Track, task: Task) -> bool {
    let Some([centre_x, centre_y]) = centre(track) else { return false };
    // A quarter of a second's mean takes out most of even a severe tremor.
    let smooth = |values: &[f64]| moving_mean(values, 12).into_iter().step_by(5);
    let path = track.strokes.iter().flat_map(|stroke| smooth(&stroke.x).zip(smooth(&stroke.y)));
    let path: Vec<(f64, f64)> = path.map(|(x, y)| (x - centre_x, y - centre_y)).collect();
    let radii: Vec<f64> = path.iter().map(|(x, y)| x.hypot(*y)).collect();
    let turn = |[(x0, y0), (x1, y1)]: &[(f64, f64); 2]| (x0 * y1 - y0 * x1).atan2(x0 * x1 + y0 * y1);
    // An ideal spiral's radius varies by 0.35 to 0.6 of its mean, and a traced circle's by under 0.1.
    match sd(&radii) / mean(&radii) {
        spread if task.is_circle() => spread < 0.25,
        spread => spread > 0.15 && path.array_windows().map(turn).sum::<f64>().abs() > TAU,
    }
}
