//! The smoothed course of a drawn line, against which its wavering is measured.

use std::collections::HashMap;
use std::f64::consts::TAU;

use super::blots::distance;
use super::polar::polar;
use crate::signal::picture::Point;
use crate::stats::Scatter;

/// The smoothing window's radius as a share of the drawing's diameter. A 5 Hz tremor in three turns drawn in 10 s has
/// waves a tenth of the diameter long, so the window spans about two. A lopsided turn bends over a quarter turn or more.
const WINDOW_RADIUS_SHARE: f64 = 0.1;
/// Ink in adjacent cells counts as connected, which spans the skips of a pencil but not the gap between two turns.
const CELL_SIZE_SHARE: f64 = 0.012;

#[derive(Default)]
struct Cell {
    centroid: Point,
    point_count: f64,
    radius: f64,
    turns: f64,
    neighbours: Vec<usize>,
}

/// The cells that hold `points`, and each point's cell index.
fn build_cells(points: &[Point], centre: Point, cell_size: f64) -> (Vec<Cell>, Vec<usize>) {
    let mut cells: Vec<Cell> = Vec::new();
    let mut index_by_key = HashMap::new();
    let mut cell_indices = Vec::with_capacity(points.len());
    for point in points {
        let key = point.map(|coordinate| (coordinate / cell_size).floor() as i64);
        let index = *index_by_key.entry(key).or_insert(cells.len());
        if index == cells.len() {
            cells.push(Cell::default());
        }
        let cell = &mut cells[index];
        cell.point_count += 1.0;
        cell.centroid = [0, 1].map(|axis| cell.centroid[axis] + (point[axis] - cell.centroid[axis]) / cell.point_count);
        cell_indices.push(index);
    }
    for ([column, row], index) in &index_by_key {
        let cell = &mut cells[*index];
        (cell.radius, cell.turns) = polar(cell.centroid, centre);
        let keys = (-1..=1).flat_map(|dy| (-1..=1).map(move |dx| [column + dx, row + dy]));
        cell.neighbours = keys.filter_map(|key| index_by_key.get(&key).copied()).collect();
    }
    (cells, cell_indices)
}

/// The principal axis of the ink that is connected to cell `origin` within `window_radius`. Polar coordinates make an
/// Archimedean spiral straight, so that the one-sided window at the end of a stroke has no bias.
fn fit_course_angle(cells: &[Cell], origin: usize, window_radius: f64, last_visitor: &mut [usize]) -> f64 {
    let mut pending = vec![(origin, 0.0)];
    last_visitor[origin] = origin;
    let [mut weight_sum, mut x_sum, mut y_sum, mut xx, mut yy, mut xy] = [0.0; 6];
    while let Some((index, turns)) = pending.pop() {
        let cell = &cells[index];
        let taper = 1.0 - (distance(cell.centroid, cells[origin].centroid) / window_radius).powi(2);
        if taper <= 0.0 {
            continue;
        }
        let weight = taper * cell.point_count;
        let x = TAU * turns * cells[origin].radius;
        let y = cell.radius - cells[origin].radius;
        weight_sum += weight;
        x_sum += weight * x;
        y_sum += weight * y;
        xx += weight * x * x;
        yy += weight * y * y;
        xy += weight * x * y;
        for neighbour in &cell.neighbours {
            if std::mem::replace(&mut last_visitor[*neighbour], origin) != origin {
                let step_turns = cells[*neighbour].turns - cell.turns;
                pending.push((*neighbour, turns + step_turns - step_turns.round()));
            }
        }
    }
    let scatter = Scatter {
        xx: xx - x_sum * x_sum / weight_sum,
        yy: yy - y_sum * y_sum / weight_sum,
        xy: xy - x_sum * y_sum / weight_sum,
    };
    let [tangential, radial] = scatter.main_axis();
    (radial / tangential).atan().to_degrees()
}

/// For each of `points`, the angle in degrees between the line's course and a circle around `centre`.
pub fn compute_course_angles(points: &[Point], centre: Point, diameter: f64) -> Vec<f64> {
    let (cells, cell_indices) = build_cells(points, centre, CELL_SIZE_SHARE * diameter);
    let mut last_visitor = vec![usize::MAX; cells.len()];
    let angles: Vec<f64> = (0..cells.len())
        .map(|origin| fit_course_angle(&cells, origin, WINDOW_RADIUS_SHARE * diameter, &mut last_visitor))
        .collect();
    cell_indices.into_iter().map(|index| angles[index]).collect()
}
