//! A spiral's centre, and points as seen from it.

use std::f64::consts::TAU;

use faer::Mat;

use super::blots::distance;
use crate::learn::algebra::ridge;
use crate::signal::picture::Point;

/// The radius, and the angle in turns from 0 to 1.
pub fn polar(point: Point, centre: Point) -> (f64, f64) {
    (
        distance(point, centre),
        ((point[1] - centre[1]).atan2(point[0] - centre[0]) / TAU).rem_euclid(1.0).min(1.0 - 1e-12),
    )
}

/// Weighted least squares. Each row is its terms, its target and its weight.
pub fn solve<const N: usize>(rows: &[([f64; N], f64, f64)]) -> [f64; N] {
    let x = Mat::from_fn(rows.len(), N, |row, at| rows[row].0[at] * rows[row].2.sqrt());
    let y = Mat::from_fn(rows.len(), 1, |row, _| rows[row].1 * rows[row].2.sqrt());
    let solved = ridge(x.as_ref(), y.as_ref(), 1e-12 * x.squared_norm_l2() + 1e-100);
    std::array::from_fn(|at| solved[(at, 0)])
}

/// A stroke's place, its direction and its weight.
pub type Heading = (Point, [f64; 2], f64);

/// Every normal of an Archimedean spiral passes its centre at one distance, which makes the centre a linear fit.
/// Headings over `tolerance` radians from that count for little.
pub fn centre(headings: &[Heading], (start, radius): (Point, f64), tolerance: f64) -> Point {
    let (mut centre, mut miss) = (start, 0.0);
    for round in 0..12 {
        let tolerance = tolerance.max(0.6f64.powi(round));
        let row = |([x, y], [across, down], weight): &Heading| {
            let (x, y) = (x - centre[0], y - centre[1]);
            let (sign, reach) = ((x * down - y * across).signum(), x.hypot(y).max(0.2 * radius));
            let passes = sign * (x * across + y * down);
            (
                [sign * across, sign * down, 1.0],
                passes,
                weight / reach.powi(2) / (1.0 + ((passes - miss) / reach / tolerance).powi(2)).powi(2),
            )
        };
        let [x, y, distance] = solve(&headings.iter().map(row).collect::<Vec<_>>());
        (centre, miss) = ([centre[0] + x, centre[1] + y], distance);
    }
    if distance(centre, start) < 0.6 * radius { centre } else { start }
}
