//! A printed Archimedean spiral among the ink. No hand keeps so close to one for so long.

use std::f64::consts::TAU;

use super::blots::{Hull, distance};
use super::polar::{centre, polar, solve};
use crate::recording::Paper;
use crate::signal::gradients::Gradients;
use crate::signal::picture::Point;

/// A printed line's middle lies within this many pixels of the fit.
const EXACT: f64 = 1.5;
const TERMS: usize = 11;
/// For each turn.
const STEPS: f64 = 90.0;

pub struct Guide {
    centre: Point,
    /// The radius's offset and pitch, then what a slight shift, squeeze or tilt of the picture adds, and what a
    /// guide that is built of half circles does.
    weights: [f64; TERMS],
    /// In unwound turns.
    span: (f64, f64),
}

fn terms(turns: f64, radius: f64) -> [f64; TERMS] {
    let ((sin, cos), reach) = ((TAU * turns).sin_cos(), radius / 500.0);
    let (sin_2, cos_2) = (2.0 * sin * cos, cos * cos - sin * sin);
    [
        1.0,
        turns,
        cos,
        sin,
        reach * cos_2,
        reach * sin_2,
        reach * reach * cos,
        reach * reach * sin,
        cos_2,
        sin_2,
        reach * reach,
    ]
}

/// The pitch and offset that put most points in one narrow band.
fn likeliest(points: &[(f64, f64)], radius: f64) -> [f64; 2] {
    const BANDS: usize = 32;
    let tried = (30..=320).map(|step| f64::from(step) / 24.0).flat_map(|turns| [radius / turns, -radius / turns]);
    let fullest = |pitch: f64| {
        let mut counts = [0; BANDS];
        points
            .iter()
            .for_each(|(radius, turns)| counts[((radius / pitch - turns + 64.0) * BANDS as f64) as usize % BANDS] += 1);
        let pair = |band: usize| counts[band] + counts[(band + 1) % BANDS];
        let band = (0..BANDS).max_by_key(|band| pair(*band)).unwrap_or(0);
        (pair(band), [pitch * (band + 1) as f64 / BANDS as f64, pitch])
    };
    tried.map(fullest).max_by_key(|(count, _)| *count).map_or([0.0, radius], |(_, line)| line)
}

impl Guide {
    pub fn pitch(&self) -> f64 {
        self.weights[1].abs()
    }

    /// The unwound angle of the nearest pass, and how far outside that pass the point lies.
    fn locate(&self, point: Point) -> (f64, f64) {
        let (radius, turns) = polar(point, self.centre);
        let outside = radius - crate::simd::dot(&terms(turns, radius), &self.weights);
        let whole = (outside / self.weights[1]).round();
        (turns + whole, outside - whole * self.weights[1])
    }

    /// The distance from the best-fitting Archimedean spiral within which nine tenths of `skeleton` lie.
    pub fn measure_residual_px(skeleton: &[Point], outline: &Hull) -> f64 {
        let guide = Self::fit(skeleton, outline);
        crate::stats::quantile(&skeleton.iter().map(|point| guide.locate(*point).1.abs()).collect::<Vec<_>>(), 0.9)
    }

    /// Leaves `span` empty.
    fn fit(skeleton: &[Point], outline: &Hull) -> Self {
        // The blur is wide, so half the resolution loses nothing.
        let (halved, radius) = (|point: &Point| point.map(|at| at / 2.0), outline.diameter() / 2.0);
        let gradients = Gradients::of(skeleton.iter().map(halved), Paper::SIDE as usize / 2, 1.0);
        let some: Vec<Point> = skeleton.iter().copied().step_by(skeleton.len().div_ceil(1_500).max(1)).collect();
        let headings: Vec<_> =
            some.iter().map(|point| (*point, gradients.along(halved(point), 2.0).main_axis(), 1.0)).collect();
        let centre = centre(&headings, (outline.middle(), radius), 0.03);
        let [offset, pitch] = likeliest(&some.iter().map(|point| polar(*point, centre)).collect::<Vec<_>>(), radius);
        let mut guide = Self { centre, weights: [0.0; TERMS], span: (0.0, 0.0) };
        guide.weights[..2].copy_from_slice(&[offset, pitch]);
        let usable: Vec<Point> = some.into_iter().filter(|point| distance(*point, centre) > 0.1 * radius).collect();
        for round in 0..16 {
            let tolerance = (pitch.abs() / 12.0 * 0.8f64.powi(round)).max(EXACT / 2.0);
            let row = |point: &Point| {
                let ((turns, outside), radius) = (guide.locate(*point), distance(*point, guide.centre));
                (terms(turns, radius), outside, (1.0 + (outside / tolerance).powi(2)).powi(-2))
            };
            let change = solve(&usable.iter().map(row).collect::<Vec<_>>());
            crate::simd::add_scaled(&mut guide.weights, 1.0, &change);
            // A shift is exact as a move of the centre, and only nearly so as a term.
            guide.centre = [0, 1].map(|axis| guide.centre[axis] + std::mem::take(&mut guide.weights[2 + axis]));
        }
        guide
    }

    pub fn find(skeleton: &[Point], outline: &Hull) -> Option<Self> {
        let mut guide = Self::fit(skeleton, outline);
        let radius = outline.diameter() / 2.0;
        let exact = skeleton.iter().map(|point| guide.locate(*point)).filter(|(_, outside)| outside.abs() < EXACT);
        let mut steps: Vec<i64> = exact.map(|(turns, _)| (turns * STEPS).floor() as i64).collect();
        steps.sort_unstable();
        steps.dedup();
        let run = steps.chunk_by(|a, b| b - a <= 6).max_by_key(|run| run.len())?;
        guide.span = (run[0] as f64 / STEPS, (run[run.len() - 1] + 1) as f64 / STEPS);
        let turns = guide.span.1 - guide.span.0;
        (turns >= 1.5 && turns * guide.pitch() > 0.6 * radius && run.len() as f64 > 0.85 * turns * STEPS)
            .then_some(guide)
    }

    /// The ink that is not the guide's. Where a pen that traces the guide is nowhere beside it, the pen is on it.
    pub fn remove(&self, ink: &[Point], skeleton: &[Point], width: impl Fn(&[Point]) -> f64) -> Vec<Point> {
        // The guide runs on into the centre, where it is too steep to fit.
        let is_printed = |point: Point, reach: f64| {
            let ((turns, outside), radius) = (self.locate(point), distance(point, self.centre));
            let steepness = (self.pitch() / TAU / radius.max(1.0)).hypot(1.0);
            ((self.span.0 - 0.02..self.span.1 + 0.02).contains(&turns) || radius < self.pitch())
                && outside.abs() < reach * steepness
        };
        let middle: Vec<Point> = skeleton.iter().copied().filter(|point| is_printed(*point, EXACT)).collect();
        let reach = width(&middle) / 2.0 + EXACT + 0.5;
        let drawn: Vec<(f64, f64)> =
            skeleton.iter().filter(|point| !is_printed(**point, reach)).map(|point| self.locate(*point)).collect();
        let is_traced = crate::stats::median(&drawn.iter().map(|(_, outside)| outside.abs()).collect::<Vec<_>>())
            < self.pitch() / 4.0;
        let step = |turns: f64| (turns * STEPS).floor() as i64;
        let beside: std::collections::HashSet<i64> =
            drawn.iter().flat_map(|(turns, _)| step(*turns) - 5..=step(*turns) + 5).collect();
        let is_hidden = |point: Point| is_traced && !beside.contains(&step(self.locate(point).0));
        ink.iter().copied().filter(|point| !is_printed(*point, reach) || is_hidden(*point)).collect()
    }
}
