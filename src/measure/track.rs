//! From raw pen samples to unbroken strokes at one rate.

use super::stray::drop_stray_samples;
use crate::recording::Pen;
use crate::signal::clock;
use crate::signal::resample::Resampler;
use crate::stats::extent;

pub const RATE_HZ: f64 = 100.0;
/// A lift or a loss of frames up to this long is bridged.
pub(super) const BRIDGED_S: f64 = 0.1;

/// A stretch of drawing with no break in it, at [`RATE_HZ`].
#[derive(Clone, Debug, Default)]
pub struct Stroke {
    /// From the first touch.
    pub start_s: f64,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub pressure: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Track {
    pub strokes: Vec<Stroke>,
    /// Whether it comes from sensors on a limb, and so follows no template.
    pub is_limb: bool,
    /// What the strokes hold: 0 for positions, 1 for velocities, 2 for accelerations.
    pub derivatives: i32,
    /// Whether positions are millimetres, and not the file's own units.
    pub in_mm: bool,
    /// Whether pressure runs from 0 to 1.
    pub pressure_is_share: bool,
    /// From the first touch to the last.
    pub duration_s: f64,
    pub source_hz: Option<f64>,
    /// The larger of the drawing's width and height.
    pub size: f64,
    /// The step to which positions were rounded.
    pub pixel: f64,
    pub faults: Faults,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    pub lifts: usize,
    pub gaps: usize,
    pub steps_back: usize,
    pub repeated_stamps: usize,
    pub stray_samples: usize,
    /// The share of samples pinned at the drawing's outermost x or y, as at a tablet's edge.
    pub clipped_share: f64,
}

impl Track {
    pub fn new(pen: &Pen) -> Self {
        let Some(time_s) = clock::spread_coarse_stamps(&pen.time_s) else { return Self::from_stamps(pen) };
        let mut track = Self::from_stamps(&Pen { time_s, ..pen.clone() });
        track.faults.repeated_stamps = pen.time_s.array_windows().filter(|[a, b]| a == b).count();
        track
    }

    fn from_stamps(pen: &Pen) -> Self {
        let scale = pen.mm_per_unit.unwrap_or(1.0);
        let touching: Vec<usize> = (0..pen.time_s.len()).filter(|sample| pen.is_down(*sample)).collect();
        let down = drop_stray_samples(pen, &touching);
        let period_s = clock::period_s(&pen.time_s);
        let mut track = Self {
            in_mm: pen.mm_per_unit.is_some(),
            pressure_is_share: pen.full_pressure.is_some(),
            source_hz: period_s.map(f64::recip),
            faults: Faults { stray_samples: touching.len() - down.len(), ..Faults::default() },
            ..Self::default()
        };
        let Some(period_s) = period_s.filter(|period_s| clock::is_a_devices(period_s) && !down.is_empty()) else {
            return track;
        };
        let pick =
            |values: &[f64], run: &[usize], scale: f64| run.iter().map(|at| values[*at] * scale).collect::<Vec<_>>();
        track.survey(&pick(&pen.x, &down, scale), &pick(&pen.y, &down, scale));

        let resampler = Resampler::new(period_s.recip(), RATE_HZ);
        let (mut periods, mut timed_s) = (0.0, 0.0);
        let mut origin_s = pen.time_s[down[0]];
        let mut previous = None;
        let step_s = |from: usize, to: usize| pen.time_s[to] - pen.time_s[from];
        for run in
            down.chunk_by(|from, to| (-1.5 * period_s..=BRIDGED_S + 1.01 * period_s).contains(&step_s(*from, *to)))
        {
            let (first, last) = (run[0], run[run.len() - 1]);
            match previous.replace(last) {
                Some(before) if step_s(before, first) < 0.0 => {
                    track.faults.steps_back += 1;
                    origin_s += step_s(before, first) - period_s;
                }
                Some(before) if first > before + 1 => track.faults.lifts += 1,
                Some(_) => track.faults.gaps += 1,
                None => {}
            }
            track.faults.repeated_stamps += run.windows(2).filter(|pair| step_s(pair[0], pair[1]) <= 0.0).count();
            track.duration_s = pen.time_s[last] - origin_s + period_s;
            if run.len() < 4 || step_s(first, last) < 3.0 / RATE_HZ {
                continue;
            }
            let (x, y) = (pick(&pen.x, run, scale), pick(&pen.y, run, scale));
            let time_s = truest_times(run.iter().map(|at| step_s(first, *at)).collect(), period_s, &x, &y);
            for step_s in time_s.windows(2).map(|pair| pair[1] - pair[0]).filter(|step_s| *step_s < 1.5 * period_s) {
                (periods, timed_s) = (periods + 1.0, timed_s + step_s);
            }
            let pressure = pen.pressure.as_ref().map(|all| pick(all, run, pen.full_pressure.unwrap_or(1.0).recip()));
            track.strokes.push(Stroke {
                start_s: pen.time_s[first] - origin_s,
                x: resampler.apply(&time_s, &x),
                y: resampler.apply(&time_s, &y),
                pressure: pressure.map(|pressure| resampler.apply(&time_s, &pressure)).unwrap_or_default(),
            });
        }
        if timed_s > 0.0 {
            track.source_hz = Some(periods / timed_s);
        }
        track
    }

    fn survey(&mut self, x: &[f64], y: &[f64]) {
        let mut pinned = 0;
        self.pixel = f64::INFINITY;
        for values in [x, y] {
            let (low, high) = extent(values.iter().copied());
            self.size = self.size.max(high - low);
            pinned += values.iter().filter(|value| **value == low || **value == high).count();
            // A quick pen never moves by just one pixel, but its step changes by one.
            let bends = values.array_windows().map(|[a, b, c]| (a - 2.0 * b + c).abs());
            self.pixel = bends.filter(|bend| *bend > 1e-5 * (high - low)).fold(self.pixel, f64::min);
        }
        self.pixel = if self.pixel.is_finite() { self.pixel } else { 0.0 };
        self.faults.clipped_share = (pinned as f64 / x.len() as f64).min(1.0);
    }

    pub fn drawn_s(&self) -> f64 {
        self.strokes.iter().map(Stroke::seconds).sum()
    }

    pub fn strokes_of(&self, at_least_s: f64) -> impl Iterator<Item = &Stroke> + Clone {
        self.strokes.iter().filter(move |stroke| stroke.seconds() >= at_least_s)
    }

    /// Millimetres per unit, taking a drawing of unknown scale to be as wide as the 130 mm template. For display.
    pub fn nominal_scale(&self) -> f64 {
        if self.in_mm || self.size == 0.0 { 1.0 } else { 130.0 / self.size }
    }
}

impl Stroke {
    pub fn seconds(&self) -> f64 {
        self.x.len() as f64 / RATE_HZ
    }
}

/// Stamps can jitter about even sampling, or tell the truth about uneven sampling. The hand moves smoothly, so the
/// true times are those under which the path bends least.
fn truest_times(stamps_s: Vec<f64>, period_s: f64, x: &[f64], y: &[f64]) -> Vec<f64> {
    let steps_s = || stamps_s.windows(2).map(|pair| pair[1] - pair[0]);
    if steps_s().all(|step_s| (step_s - period_s).abs() < 1e-3 * period_s) {
        return stamps_s;
    }
    let even_s = clock::even_times(&stamps_s, period_s);
    let bending = |time_s: &[f64]| -> f64 {
        let bend =
            |([t0, t1, t2], [a, b, c]): (&[f64; 3], &[f64; 3])| ((c - b) / (t2 - t1) - (b - a) / (t1 - t0)).powi(2);
        [x, y].iter().flat_map(|values| time_s.array_windows().zip(values.array_windows())).map(bend).sum()
    };
    if steps_s().all(|step_s| step_s > 0.0) && bending(&stamps_s) < bending(&even_s) { stamps_s } else { even_s }
}
