//! Joins the visible fragments of a pen line through the guide that hides the rest.
//!
//! Ballpoint ink is translucent, so on black toner it is black. Where the pen is nowhere beside the guide, it is on it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use imageproc::union_find::DisjointSetForest;

use super::blots::Blot;
use crate::recording::Paper;
use crate::signal::mask::Mask;
use crate::signal::picture::Point;

const CELL_SIZE_PX: usize = 2;
const GRID_SIDE: usize = Paper::SIDE as usize / CELL_SIZE_PX;
/// A path may cross blank paper this near to ink, so that a skip of the pen is not bridged by a detour along the guide.
const MAX_SKIP_RADIUS_PX: f64 = 10.0;
const BLANK_COST_FACTOR: u32 = 9;
const INK_COST_FACTOR: u32 = 4;
/// A little cheaper than other ink, so that a short bridge is straight and a long one follows the guide's curve.
const CENTRE_LINE_COST_FACTOR: u32 = 3;
/// Column offset, row offset and length in tenths of a cell.
const STEPS: [(isize, isize, u32); 8] =
    [(1, 0, 10), (-1, 0, 10), (0, 1, 10), (0, -1, 10), (1, 1, 14), (1, -1, 14), (-1, 1, 14), (-1, -1, 14)];
/// A grid path has only eight directions. Averaging this many cells on each side removes its corners.
const SMOOTHING_RADIUS_CELLS: usize = 12;

/// A cell's shortest path to the nearest fragment.
#[derive(Clone, Copy)]
struct Route {
    cost: u32,
    fragment: usize,
    /// The cell itself within a fragment.
    previous_cell: usize,
}

fn get_cell_centre(cell: usize) -> Point {
    [cell % GRID_SIDE, cell / GRID_SIDE].map(|index| (index * CELL_SIZE_PX) as f64)
}

fn list_neighbours(cell: usize) -> impl Iterator<Item = (usize, u32)> {
    STEPS.into_iter().filter_map(move |(dx, dy, length)| {
        let column = (cell % GRID_SIDE).checked_add_signed(dx).filter(|column| *column < GRID_SIDE)?;
        let row = (cell / GRID_SIDE).checked_add_signed(dy).filter(|row| *row < GRID_SIDE)?;
        Some((row * GRID_SIDE + column, length))
    })
}

/// Dijkstra's algorithm from all fragments at once.
fn find_routes(fragments: &[Blot], all_ink: &Mask, centre_lines: &Mask) -> Vec<Option<Route>> {
    let passable = all_ink.clone().thickened(MAX_SKIP_RADIUS_PX);
    let mut routes = vec![None; GRID_SIDE * GRID_SIDE];
    let mut queue = BinaryHeap::new();
    for (fragment, blot) in fragments.iter().enumerate() {
        for [x, y] in &blot.points {
            let cell = *y as usize / CELL_SIZE_PX * GRID_SIDE + *x as usize / CELL_SIZE_PX;
            if routes[cell].replace(Route { cost: 0, fragment, previous_cell: cell }).is_none() {
                queue.push(Reverse((0, cell)));
            }
        }
    }
    while let Some(Reverse((cost, cell))) = queue.pop() {
        let Some(route) = routes[cell].filter(|route| route.cost == cost) else { continue };
        for (neighbour, length) in list_neighbours(cell) {
            let point = get_cell_centre(neighbour);
            let cost_factor = if centre_lines.has(point) {
                CENTRE_LINE_COST_FACTOR
            } else if all_ink.has(point) {
                INK_COST_FACTOR
            } else {
                BLANK_COST_FACTOR
            };
            let cost = cost + length * cost_factor;
            if passable.has(point) && routes[neighbour].is_none_or(|known| cost < known.cost) {
                routes[neighbour] = Some(Route { cost, fragment: route.fragment, previous_cell: cell });
                queue.push(Reverse((cost, neighbour)));
            }
        }
    }
    routes
}

fn trace_route(routes: &[Option<Route>], start: usize) -> Vec<Point> {
    let get_previous =
        |cell: &usize| routes[*cell].map(|route| route.previous_cell).filter(|previous| previous != cell);
    std::iter::successors(Some(start), get_previous).map(get_cell_centre).collect()
}

/// The centre lines of the shortest paths over `all_ink` that join `fragments`: a minimum spanning forest.
pub fn find_bridges(fragments: &[Blot], all_ink: &Mask, centre_lines: &Mask) -> Vec<Point> {
    let routes = find_routes(fragments, all_ink, centre_lines);
    let mut links = Vec::new();
    for (cell, route) in routes.iter().enumerate() {
        let Some(route) = route else { continue };
        for (neighbour, length) in list_neighbours(cell) {
            if let Some(other) = routes[neighbour].filter(|other| other.fragment > route.fragment) {
                links.push((route.cost + length + other.cost, [cell, neighbour], [route.fragment, other.fragment]));
            }
        }
    }
    links.sort_unstable();
    let mut components = DisjointSetForest::new(fragments.len());
    let mut bridges = Vec::new();
    for (_, cells, [first, second]) in links {
        if components.find(first, second) {
            continue;
        }
        components.union(first, second);
        let mut path = trace_route(&routes, cells[0]);
        path.reverse();
        path.extend(trace_route(&routes, cells[1]));
        for index in (0..path.len()).filter(|index| all_ink.has(path[*index])) {
            let radius = SMOOTHING_RADIUS_CELLS.min(index).min(path.len() - 1 - index);
            let window = &path[index - radius..=index + radius];
            bridges.push([0, 1].map(|axis| window.iter().map(|point| point[axis]).sum::<f64>() / window.len() as f64));
        }
    }
    bridges
}
