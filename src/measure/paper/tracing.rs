//! The drawn line, less any printed guide, with its centre and its direction at each point.

use std::f64::consts::PI;

use super::blots::{Blot, Hull, blots, distance};
use super::course::compute_course_angles;
use super::guide::Guide;
use super::polar::{centre, polar};
use crate::recording::Paper;
use crate::signal::gradients::Gradients;
use crate::signal::mask::{Mask, disc};
use crate::signal::picture::Point;
use crate::stats::{histogram, quantile};

/// Every drawing is brought to this diameter and this line width in pixels, so that scanner and pen do not matter.
const DIAMETER: f64 = 512.0;
const LINE_WIDTH: f64 = 7.0;
const SIDE: usize = Paper::SIDE as usize;

#[derive(Clone, Debug, Default)]
pub struct Tracing {
    /// In the paper's pixels.
    pub ink: Vec<Point>,
    /// The middle of the line, at the standard width.
    pub line: Vec<Point>,
    /// Whether a guide, or much else, was left out.
    pub was_cleared: bool,
    pub centre: Point,
    pub middle: Point,
    pub diameter: f64,
    pub line_width: f64,
    /// Whether all of the ink is one exact spiral.
    pub is_exact: bool,
    pub mm_per_pixel: Option<f64>,
    /// Along the line: its angle from its own course plus the mean angle from a circle, in degrees, and the length
    /// that the sample stands for.
    pub orientations: Vec<(f64, f64)>,
}

fn points(paper: &Paper) -> Vec<Point> {
    paper.ink.iter().map(|pixel| pixel.map(f64::from)).collect()
}

/// Where the drawing is mostly long strokes, letters among them and short marks outside them are no part of it.
fn without_writing(ink: Vec<Point>) -> Vec<Point> {
    let mask = Mask::new(SIDE, ink.iter().copied());
    let (long, short): (Vec<_>, Vec<_>) =
        blots(mask.picture()).into_iter().partition(|blot| blot.size >= 0.25 * SIDE as f64);
    let mut kept: Vec<Point> = long.into_iter().flat_map(|blot| blot.points).collect();
    if (kept.len() as f64) < 0.6 * ink.len() as f64 {
        return ink;
    }
    let outline = Hull::of(&kept);
    // A stretch of the line is thin or solid, whereas a letter or a word is broad and hollow.
    let is_a_stretch = |blot: &Blot| {
        let (area, is_long) = (Hull::of(&blot.points).area(), blot.size > 0.08 * SIDE as f64);
        let is_a_stroke = area < 0.2 * blot.size.powi(2) || blot.points.len() as f64 > 0.7 * area;
        if outline.beyond(blot.centroid) < 0.0 { is_long || is_a_stroke } else { is_long && is_a_stroke }
    };
    kept.extend(short.into_iter().filter(is_a_stretch).flat_map(|blot| blot.points));
    kept.sort_by(|a, b| a[1].total_cmp(&b[1]).then(a[0].total_cmp(&b[0])));
    kept
}

/// From the share of a disc that the line covers. Other lines in the disc only add to that, so a low quantile is taken.
pub(super) fn width(mask: &Mask, middle: &[Point]) -> f64 {
    // The smaller the disc, the fewer other lines it takes in.
    width_within(mask, middle, (0.9 * width_within(mask, middle, 10.0)).clamp(4.0, 10.0))
}

fn width_within(mask: &Mask, middle: &[Point], radius: f64) -> f64 {
    let disc = disc(radius);
    let covered = |[x, y]: &Point| {
        disc.iter().filter(|[across, down]| mask.has([x + across, y + down])).count() as f64 / disc.len() as f64
    };
    let share =
        quantile(&middle.iter().step_by(middle.len().div_ceil(500).max(1)).map(covered).collect::<Vec<_>>(), 0.25);
    let of_a_strip = |half: f64| 2.0 * (half * (1.0 - half * half).sqrt() + half.asin()) / PI;
    2.0 * (disc.len() as f64 / PI).sqrt()
        * (1..200).map(|step| f64::from(step) / 200.0).find(|half| of_a_strip(*half) >= share).unwrap_or(1.0)
}

/// Seen from afar, even a severe tremor is a band that runs around the centre. Also gives how nearly, from -1 to 1.
fn coarse_centre(ink: &[Point], outline: &Hull) -> (Point, f64) {
    const ACROSS: f64 = 96.0;
    let (middle, zoom) = (outline.middle(), 0.8 * ACROSS / outline.diameter());
    let small = ink
        .iter()
        .step_by(ink.len().div_ceil(12_000).max(1))
        .map(|point| [0, 1].map(|axis| ACROSS / 2.0 + zoom * (point[axis] - middle[axis])));
    let gradients = Gradients::of(small, ACROSS as usize, 1.5);
    let heading = |[x, y]: Point| {
        let tensor = gradients.along([ACROSS / 2.0 + 2.0 * x, ACROSS / 2.0 + 2.0 * y], 1.0);
        ([middle[0] + 2.0 * x / zoom, middle[1] + 2.0 * y / zoom], tensor.main_axis(), tensor.total().sqrt())
    };
    let headings: Vec<_> = disc(0.21 * ACROSS).into_iter().map(heading).collect();
    let centre = centre(&headings, (middle, outline.diameter() / 2.0), 0.7);
    let around =
        headings.iter().map(|(point, direction, weight)| weight * (2.0 * relative(*point, *direction, centre)).cos());
    (centre, around.sum::<f64>() / headings.iter().map(|(.., weight)| weight).sum::<f64>())
}

/// Zero for a line that runs around the centre; within a right angle either way.
fn relative(point: Point, [across, down]: [f64; 2], centre: Point) -> f64 {
    let (x, y) = (point[0] - centre[0], point[1] - centre[1]);
    (x * across + y * down).atan2(x * down - y * across).tan().atan()
}

/// Whether ink lies all around a centre, in more than one ring, and runs around it.
fn winds(ink: &[Point]) -> bool {
    let outline = Hull::of(ink);
    if outline.diameter() < 100.0 || ink.len() as f64 > 0.75 * outline.area() {
        return false;
    }
    let (centre, around) = coarse_centre(ink, &outline);
    let mut spans = [(f64::MAX, 0.0f64); 36];
    for (radius, turns) in ink.iter().step_by(3).map(|point| polar(*point, centre)) {
        let (near, far) = &mut spans[(turns * 36.0) as usize];
        (*near, *far) = (near.min(radius), far.max(radius));
    }
    around > 0.3 && spans.iter().filter(|(near, far)| *near < 0.8 * far).count() >= 20
}

impl Tracing {
    pub(super) fn is_a_spiral(paper: &Paper) -> bool {
        winds(&points(paper))
    }

    pub fn new(paper: &Paper) -> Self {
        let all = points(paper);
        let mask = Mask::new(SIDE, all.iter().copied());
        let skeleton = mask.clone().skeleton();
        if paper.is_guide_removed {
            return Self { was_cleared: true, ..Self::of(all, &skeleton, paper) };
        }
        let guide = Guide::find(&skeleton, &Hull::of(&all));
        let drawn = guide.map(|guide| guide.remove(&all, &skeleton, |middle| width(&mask, middle)));
        match drawn {
            Some(drawn) if (0.15..0.85).contains(&(drawn.len() as f64 / all.len() as f64)) => {
                Self::of(drawn, &skeleton, paper)
            }
            // With next to nothing removed, or left, there was only one line.
            Some(_) => Self { is_exact: true, ..Self::of(all, &skeleton, paper) },
            None => Self::between_the_lines(&mask, &skeleton, paper).unwrap_or_else(|| Self::of(all, &skeleton, paper)),
        }
    }

    /// A guide of another shape shows as a second whole spiral, apart from the drawn one and far smoother.
    fn between_the_lines(mask: &Mask, skeleton: &[Point], paper: &Paper) -> Option<Self> {
        let [first, second] = <[_; 2]>::try_from(blots(mask.picture()).into_iter().take(2).collect::<Vec<_>>()).ok()?;
        // Two stretches of one broken line are as large, but do not each wind.
        (second.size > 0.7 * first.size && winds(&first.points) && winds(&second.points)).then_some(())?;
        let [first, second] = [first, second].map(|blot| Self::of(blot.points, skeleton, paper));
        let (rough, smooth) = if first.spread_deg() > second.spread_deg() { (first, second) } else { (second, first) };
        (smooth.spread_deg() < rough.spread_deg().min(16.0) / 2.0).then_some(rough)
    }

    /// `skeleton` is that of all the ink, of which `ink` is the drawn part.
    fn of(ink: Vec<Point>, skeleton: &[Point], paper: &Paper) -> Self {
        let ink = without_writing(ink);
        let (own, outline) = (Mask::new(SIDE, ink.iter().copied()), Hull::of(&ink));
        let (middle, guide): (Vec<Point>, Vec<Point>) = skeleton.iter().partition(|point| own.has(**point));
        let line_width = width(&own, &middle);
        let (diameter, centre) = (
            (outline.diameter() - line_width).max(1.0),
            paper.centre.unwrap_or_else(|| coarse_centre(&ink, &outline).0),
        );
        let mut tracing = Self {
            ink,
            was_cleared: guide.len() > middle.len() / 4,
            centre,
            middle: outline.middle(),
            diameter,
            line_width,
            mm_per_pixel: paper.mm_per_pixel,
            ..Self::default()
        };
        tracing.orient(own);
        tracing
    }

    fn along_the_line(&self, term: impl Fn(f64) -> f64) -> f64 {
        let length: f64 = self.orientations.iter().map(|(_, length)| length).sum();
        self.orientations.iter().map(|(angle, own)| term(*angle) * own).sum::<f64>() / length
    }

    pub fn mean_deg(&self) -> f64 {
        self.along_the_line(|angle| angle)
    }

    pub fn spread_deg(&self) -> f64 {
        (self.along_the_line(|angle| angle * angle) - self.mean_deg().powi(2)).sqrt()
    }

    fn orient(&mut self, mask: Mask) {
        let (zoom, side) = (DIAMETER / self.diameter, DIAMETER as usize + 64);
        let mask = mask.thickened(((LINE_WIDTH / zoom - self.line_width) / 2.0).max(0.0) + 0.3);
        let source = |axis: usize, at: f64| self.middle[axis] + (at - side as f64 / 2.0) / zoom;
        let original = |[x, y]: Point| [source(0, x), source(1, y)];
        // A vote among near pixels smooths a pencil's rough edge, which thinning would turn into whiskers.
        let skeleton = mask.voted(side, 1.5 / zoom, source).skeleton();
        let gradients = Gradients::of(skeleton.iter().copied(), side, 2.0);
        self.line = skeleton.iter().copied().map(original).collect();
        let course_angles = compute_course_angles(&self.line, self.centre, self.diameter);
        let mut angle_sum = 0.0;
        let mut length_sum = 0.0;
        for ((pixel, point), course_angle) in skeleton.iter().zip(&self.line).zip(course_angles) {
            // Near the centre any spiral is steep, and a small error in the centre is a large angle.
            if distance(*point, self.centre) <= 0.05 * self.diameter {
                continue;
            }
            let direction = gradients.along(*pixel, 3.0).main_axis();
            let angle = relative(*point, direction, self.centre).to_degrees();
            let length = direction[0].abs().max(direction[1].abs()).recip();
            self.orientations.push((angle - course_angle, length));
            angle_sum += angle * length;
            length_sum += length;
        }
        // The mean stays that of the published method, which shows how fast the spiral widens.
        for (angle, _) in &mut self.orientations {
            *angle = (*angle + angle_sum / length_sum + 90.0).rem_euclid(180.0) - 90.0;
        }
    }

    /// The share of the line in each 10° from -90° to 90°.
    pub fn histogram(&self) -> Vec<f64> {
        histogram(self.orientations.iter().copied(), (-90.0, 90.0), 18)
    }
}
