//! Connected patches of ink, and which of them make up one drawing.

use std::collections::HashMap;

use image::GrayImage;
use imageproc::geometry::convex_hull;
use imageproc::union_find::DisjointSetForest;

use crate::signal::mask::runs;
use crate::signal::picture::Point;
use crate::stats::extent;

pub struct Blot {
    pub points: Vec<Point>,
    pub centroid: Point,
    /// The larger of its width and height.
    pub size: f64,
}

/// A convex outline.
#[derive(Clone, Debug, Default)]
pub struct Hull(pub Vec<Point>);

pub fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

fn bounds(points: &[Point]) -> [(f64, f64); 2] {
    [0, 1].map(|axis| extent(points.iter().map(|point| point[axis])))
}

/// The patches of a mask's pixels that are on, the largest first.
pub fn blots(mask: &GrayImage) -> Vec<Blot> {
    let runs = runs(mask);
    let (mut sets, mut above) = (DisjointSetForest::new(runs.len()), 0);
    for (own, (y, xs)) in runs.iter().enumerate() {
        above += runs[above..].iter().take_while(|(row, other)| (row + 1, other.end) < (*y, xs.start)).count();
        let touching = runs[above..].iter().take_while(|(row, other)| row + 1 == *y && other.start <= xs.end);
        (above..above + touching.count()).for_each(|other| sets.union(own, other));
    }
    let (mut patches, mut places) = (Vec::<Vec<Point>>::new(), HashMap::new());
    for (own, (y, xs)) in runs.into_iter().enumerate() {
        let place = *places.entry(sets.root(own)).or_insert(patches.len());
        patches.resize(patches.len().max(place + 1), Vec::new());
        patches[place].extend(xs.map(|x| [x as f64, y as f64]));
    }
    let blot = |points: Vec<Point>| Blot {
        centroid: [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64),
        size: bounds(&points).iter().fold(0.0, |size, (low, high)| (high - low + 1.0).max(size)),
        points,
    };
    let mut blots: Vec<Blot> = patches.into_iter().map(blot).collect();
    blots.sort_by(|a, b| b.size.total_cmp(&a.size));
    blots
}

impl Hull {
    pub fn of(points: &[Point]) -> Self {
        // Only the ends of each row can be corners.
        let ends = points.chunk_by(|a, b| a[1] == b[1]).flat_map(|row| [row[0], row[row.len() - 1]]);
        let corners =
            convex_hull(ends.map(|[x, y]| imageproc::point::Point::new(x as i32, y as i32)).collect::<Vec<_>>());
        Self(corners.into_iter().map(|corner| [corner.x.into(), corner.y.into()]).collect())
    }

    fn edges(&self) -> impl Iterator<Item = (Point, Point)> {
        self.0.iter().copied().zip(self.0.iter().copied().cycle().skip(1))
    }

    pub fn diameter(&self) -> f64 {
        self.0.iter().flat_map(|a| self.0.iter().map(|b| distance(*a, *b))).fold(0.0, f64::max)
    }

    pub fn middle(&self) -> Point {
        bounds(&self.0).map(|(low, high)| low.midpoint(high))
    }

    pub fn area(&self) -> f64 {
        self.edges().map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>() / 2.0
    }

    /// How far a point lies outside the furthest edge; negative within.
    pub fn beyond(&self, point: Point) -> f64 {
        self.gauge()(point)
    }

    /// The same, for many points.
    pub fn gauge(&self) -> impl Fn(Point) -> f64 + use<> {
        let outward = |(a, b): (Point, Point)| {
            let [across, down] = [b[1] - a[1], a[0] - b[0]].map(|part| part / distance(a, b));
            [across, down, across * a[0] + down * a[1]]
        };
        let edges: Vec<[f64; 3]> = self.edges().map(outward).collect();
        move |[x, y]| {
            let outside = edges.iter().map(|[across, down, from]| across * x + down * y - from);
            outside.fold(f64::MIN, |most, own| if own > most { own } else { most })
        }
    }

    fn joined(&self, other: &Self) -> Self {
        Self::of(&[&self.0[..], &other.0].concat())
    }

    /// Whether the two fill their joint outline, as the halves of a folded drawing do. Two whole ones leave an eighth.
    fn is_completed_by(&self, other: &Self) -> bool {
        self.joined(other).area() < 1.08 * (self.area() + other.area())
    }

    fn is_touched_by(&self, other: &Self, max_gap: f64) -> bool {
        other.0.iter().any(|corner| self.beyond(*corner) < max_gap)
    }

    /// Whether it is nearly all long, straight sides: a box, a rule, or the edge of a page.
    fn is_frame(&self) -> bool {
        let (diameter, count) = (self.diameter(), self.0.len());
        let corner = |at: usize| self.0[at % count];
        let is_straight = |from: usize, to: usize| {
            (from..to).all(|at| Self(vec![corner(from), corner(to)]).beyond(corner(at)) < 0.01 * diameter)
        };
        let mut is_on_a_side = vec![false; count];
        for from in 0..count {
            let to = (from + 1..from + count).take_while(|to| is_straight(from, *to)).last().unwrap_or(from);
            if distance(corner(from), corner(to)) > 0.45 * diameter {
                (from..to).for_each(|at| is_on_a_side[at % count] = true);
            }
        }
        let lengths = || self.edges().map(|(a, b)| distance(a, b));
        lengths().zip(is_on_a_side).map(|(length, is_on)| length * f64::from(is_on)).sum::<f64>()
            >= 0.85 * lengths().sum::<f64>()
    }
}

/// Whether `blot` is one open curve, as is the end of a spiral beyond a fold. A word has ink deep within its `hull`.
fn is_arc(blot: &Blot, hull: &Hull) -> bool {
    /// Area over squared diameter: from an eighth of a circle to a little over a third.
    const AREA_RATIOS: std::ops::Range<f64> = 0.06..0.25;
    const MAX_RELATIVE_DEPTH: f64 = 0.04;
    let diameter = hull.diameter();
    let measure_distance_outside = hull.gauge();
    AREA_RATIOS.contains(&(hull.area() / diameter.powi(2)))
        && blot.points.iter().all(|point| measure_distance_outside(*point) > -MAX_RELATIVE_DEPTH * diameter)
}

/// The outline of each drawing at least `least` across: a large curved patch, grown by the patches that lie within it
/// or curve around it. Writing beside it does neither.
pub fn drawings(blots: Vec<Blot>, least: f64) -> Vec<Hull> {
    let mut left: Vec<(Blot, Hull)> = blots
        .into_iter()
        .filter(|blot| blot.size >= least / 3.0)
        .take(2_000)
        .map(|blot| (Hull::of(&blot.points), blot))
        .map(|(hull, blot)| (blot, hull))
        .collect();
    left.retain(|(blot, hull)| blot.size < 2.0 * least || !hull.is_frame());
    let mut drawings = Vec::new();
    while left.first().is_some_and(|(blot, _)| blot.size >= least) && drawings.len() < 40 {
        let mut whole = left.remove(0).1;
        let mut slack = 0.04 * whole.diameter();
        while let Some(place) = left.iter().position(|(blot, hull)| {
            whole.beyond(blot.centroid) < slack * (blot.size / (10.0 * slack)).min(2.0)
                || (blot.size > 15.0 * slack && whole.is_completed_by(hull))
                || (blot.size > 5.0 * slack && whole.is_touched_by(hull, slack / 2.0) && is_arc(blot, hull))
        }) {
            whole = whole.joined(&left.remove(place).1);
            slack = 0.04 * whole.diameter();
        }
        drawings.push(whole);
    }
    drawings
}
