//! From one sensor's raw triples to tracks in the plane of its movement, which the tremor measure takes as a pen's.

use std::ops::Range;

use faer::{Mat, Side};

use super::even::sizes;
use super::plausibility::{find_implausible_gravity_m_s2, measure_clipped_share};
use crate::domain::Site;
use crate::measure::quality::{SensorFault, SensorIssue};
use crate::measure::track::BRIDGED_S;
use crate::measure::{RATE_HZ, Stroke, Track};
use crate::recording::{Quantity, Sensor, Triple};
use crate::signal::clock;
use crate::signal::filter::Butterworth;
use crate::signal::resample::Resampler;
use crate::simd::dot;
use crate::stats::{extent, mean};

/// Even a sensor on a table changes its last digit sooner than this.
const FROZEN_S: f64 = 1.0;
/// Stands in for a drawing's size, so that peaks under 0.02 mm or 0.02° count as rounding.
const NOMINAL_SIZE: f64 = 100.0;

#[derive(Default)]
pub struct Signals {
    pub site: Option<Site>,
    /// In millimetres, from the tracker or the accelerometer.
    pub linear: Option<Track>,
    /// In degrees, from the gyroscope.
    pub angular: Option<Track>,
    pub duration_s: f64,
    pub usable_s: f64,
    pub frozen_s: f64,
    pub rate_hz: Option<f64>,
    pub clipped_share: f64,
    pub gaps: usize,
    /// What the accelerometer makes of gravity, where that cannot be right. It is then not used.
    pub wrong_gravity_m_s2: Option<f64>,
    /// A triple that never changed, though the other did. It is not used.
    pub dead_part: Option<Quantity>,
    /// Whether the gyroscope reads more than a limb can do. It is then not used.
    pub is_too_fast: bool,
    /// The stretches of samples that are neither broken nor frozen.
    pub runs: Vec<Range<usize>>,
}

fn high_pass(values: &[f64], cutoff_hz: f64) -> Vec<f64> {
    Butterworth::high_pass(4, cutoff_hz, RATE_HZ).apply_padded(values, 200)
}

/// Replaces each lone sample that bends the series far more than any near it does: a corrupt frame, or a knock.
fn without_spikes(values: &[f64]) -> Vec<f64> {
    let bend = |at: usize| (values[at] - (values[at - 1] + values[at + 1]) / 2.0).abs();
    let mut mended = values.to_vec();
    for at in 6..values.len().saturating_sub(6) {
        let is_the_tip = bend(at) > bend(at - 1).max(bend(at + 1));
        if is_the_tip && (2..6).all(|away| bend(at) > 6.0 * bend(at - away).max(bend(at + away))) {
            mended[at] = (values[at - 1] + values[at + 1]) / 2.0;
        }
    }
    mended
}

/// By the trapezoid rule, less its drift below `cutoff_hz`.
fn integrate(values: &[f64], cutoff_hz: f64) -> Vec<f64> {
    let (centre, mut sum) = (mean(values), 0.0);
    let step = |value: &f64| {
        sum += (value - centre) / RATE_HZ;
        sum - (value - centre) / RATE_HZ / 2.0
    };
    high_pass(&values.iter().map(step).collect::<Vec<_>>(), cutoff_hz)
}

/// A tremor that tilts the sensor swings gravity across its axes, which at 4 Hz is a sixth of a fingertip's reading.
fn without_tilt(acc: &Triple, gyr: &Triple) -> Triple {
    let angle = gyr.each_ref().map(|rates| integrate(rates, 0.5));
    let gravity = gravity(acc);
    std::array::from_fn(|axis| {
        let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
        let swing =
            |at: usize| (angle[next][at] * gravity[last][at] - angle[last][at] * gravity[next][at]).to_radians();
        acc[axis].iter().enumerate().map(|(at, value)| value + swing(at)).collect()
    })
}

/// Projects runs onto the two main axes of their movement above 2 Hz, since sensors are strapped on askew.
fn in_plane(runs: &[(f64, Triple)], factor: f64) -> Vec<Stroke> {
    let quick: Vec<Triple> =
        runs.iter().map(|(_, triple)| triple.each_ref().map(|axis| high_pass(axis, 2.0))).collect();
    let scatter = Mat::from_fn(3, 3, |a, b| quick.iter().map(|triple| dot(&triple[a], &triple[b])).sum::<f64>());
    let axes = scatter.self_adjoint_eigen(Side::Lower).map_or(Mat::identity(3, 3), |eigen| eigen.U().to_owned());
    let stroke = |(start_s, triple): &(f64, Triple)| {
        let along = |column: usize| {
            let values = (0..triple[0].len())
                .map(|at| factor * (0..3).map(|axis| axes[(axis, column)] * triple[axis][at]).sum::<f64>());
            let centre = mean(&values.clone().collect::<Vec<_>>());
            values.map(|value| value - centre).collect()
        };
        Stroke { start_s: *start_s, x: along(2), y: along(1), pressure: Vec::new() }
    };
    runs.iter().map(stroke).collect()
}

fn gravity(acc: &Triple) -> Triple {
    acc.each_ref().map(|axis| {
        let centre = mean(axis);
        // Mirrored, so that a tremor's value at either end is not taken for gravity.
        let mirrored: Vec<f64> =
            axis.iter().rev().chain(axis).chain(axis.iter().rev()).map(|value| value - centre).collect();
        Butterworth::low_pass(2, 0.5, RATE_HZ).apply(&mirrored)[axis.len()..][..axis.len()]
            .iter()
            .map(|slow| slow + centre)
            .collect()
    })
}

impl Signals {
    /// Its faults alone, with no tracks.
    pub fn surveyed(sensor: &Sensor) -> Self {
        let mut signals = Self { site: sensor.site, clipped_share: measure_clipped_share(sensor), ..Self::default() };
        let Some(period_s) = clock::period_s(&sensor.time_s).filter(clock::is_a_devices) else { return signals };
        signals.runs = signals.survey(sensor, period_s);
        let is_constant = |triple: &Triple| triple.iter().all(|axis| axis.iter().all(|value| *value == axis[0]));
        let live = |quantity: Quantity| sensor.triples.get(&quantity).filter(|_| !signals.runs.is_empty());
        let [acc, gyr] = [Quantity::Acc, Quantity::Gyr].map(live);
        signals.dead_part =
            [Quantity::Acc, Quantity::Gyr].into_iter().find(|quantity| live(*quantity).is_some_and(is_constant));
        signals.wrong_gravity_m_s2 =
            acc.filter(|acc| !is_constant(acc)).and_then(|acc| find_implausible_gravity_m_s2(acc, period_s.recip()));
        signals.is_too_fast = gyr.is_some_and(|gyr| crate::stats::quantile(&sizes(gyr), 0.99) > 4_000.0);
        signals
    }

    /// `recording_s` is the duration of the longest of the limb's sensors.
    pub fn list_issues(&self, recording_s: f64) -> Vec<SensorIssue> {
        use SensorFault::*;
        let Self { duration_s, usable_s, frozen_s, .. } = *self;
        let missing_pct = 100.0 * (1.0 - (usable_s + frozen_s) / duration_s);
        let clipped_pct = 100.0 * self.clipped_share;
        let faults = [
            self.wrong_gravity_m_s2.map(|gravity_m_s2| ImplausibleGravity { gravity_m_s2 }),
            self.is_too_fast.then_some(ImplausibleRotationRate),
            self.dead_part.map(|part| if part == Quantity::Acc { AccelerometerConstant } else { GyroscopeConstant }),
            (frozen_s > 0.0).then_some(SensorFrozen { frozen_s, frozen_pct: 100.0 * frozen_s / duration_s }),
            self.rate_hz.filter(|rate_hz| *rate_hz < 49.0).map(|rate_hz| SensorRateLow { rate_hz }),
            (recording_s >= 3.0 && usable_s + frozen_s < 3.0).then_some(TooFewUsableSamples { usable_s }),
            (missing_pct > 10.0).then_some(SamplesMissing { missing_pct }),
            (clipped_pct > 0.5).then_some(SensorClipped { clipped_pct }),
            (self.gaps > 0).then_some(SensorGaps { count: self.gaps }),
        ];
        faults.into_iter().flatten().map(|fault| SensorIssue { site: self.site, fault }).collect()
    }

    pub fn trusts(&self, quantity: Quantity) -> bool {
        let is_wrong = (quantity == Quantity::Acc && self.wrong_gravity_m_s2.is_some())
            || (quantity == Quantity::Gyr && self.is_too_fast);
        !is_wrong && self.dead_part != Some(quantity)
    }

    pub fn new(sensor: &Sensor) -> Self {
        let signals = Self::surveyed(sensor);
        let Some(period_s) = signals.rate_hz.map(f64::recip) else { return signals };
        let (runs, resampler) = (&signals.runs, Resampler::new(period_s.recip(), RATE_HZ));
        let origin_s = extent(sensor.time_s.iter().copied()).0;
        let resampled = |quantity: Quantity| -> Option<Vec<(f64, Triple)>> {
            let triple = sensor.triples.get(&quantity).filter(|_| signals.trusts(quantity))?;
            let of_run = |run: &Range<usize>| {
                let stamps_s: Vec<f64> =
                    sensor.time_s[run.clone()].iter().map(|at_s| at_s - sensor.time_s[run.start]).collect();
                let time_s = clock::even_times(&stamps_s, period_s);
                (
                    sensor.time_s[run.start] - origin_s,
                    triple.each_ref().map(|axis| resampler.apply(&time_s, &without_spikes(&axis[run.clone()]))),
                )
            };
            Some(runs.iter().map(of_run).collect())
        };
        let (mut acc, gyr) = (resampled(Quantity::Acc), resampled(Quantity::Gyr));
        let track = |runs: Vec<(f64, Triple)>, factor: f64, derivatives: i32| Track {
            strokes: in_plane(&runs, factor),
            derivatives,
            in_mm: true,
            duration_s: signals.duration_s,
            source_hz: signals.rate_hz,
            size: NOMINAL_SIZE,
            is_limb: true,
            ..Track::default()
        };

        for ((_, acc), (_, gyr)) in acc.iter_mut().flatten().zip(gyr.iter().flatten()) {
            *acc = without_tilt(acc, gyr);
        }
        let linear = resampled(Quantity::Position)
            .map(|runs| track(runs, 1.0, 0))
            .or_else(|| acc.map(|runs| track(runs, 1000.0, 2)));
        let angular = gyr.map(|runs| track(runs, 1.0, 1));
        Self { linear, angular, ..signals }
    }

    /// Notes the sensor's faults, and gives the stretches that are neither broken nor frozen.
    fn survey(&mut self, sensor: &Sensor, period_s: f64) -> Vec<Range<usize>> {
        let (time_s, all) = (&sensor.time_s, (0..sensor.time_s.len()).collect::<Vec<_>>());
        let is_unchanged = |a: &usize, b: &usize| sensor.triples.values().flatten().all(|axis| axis[*a] == axis[*b]);
        let mut live = Vec::new();
        for same in all.chunk_by(is_unchanged) {
            match same.len() as f64 * period_s {
                length_s if length_s >= FROZEN_S => self.frozen_s += length_s,
                _ => live.extend(same),
            }
        }
        let steps_s: Vec<f64> = time_s.windows(2).map(|pair| pair[1] - pair[0]).collect();
        self.duration_s =
            period_s + steps_s.iter().map(|step_s| if *step_s < -BRIDGED_S { period_s } else { *step_s }).sum::<f64>();
        self.gaps =
            steps_s.iter().filter(|step_s| !(-1.5 * period_s..=(1.5 * period_s).max(0.025)).contains(*step_s)).count();
        let is_joined =
            |a: &usize, b: &usize| a + 1 == *b && (-1.5 * period_s..=BRIDGED_S + period_s).contains(&steps_s[*a]);
        let runs = live.chunk_by(is_joined).map(|run| run[0]..run[run.len() - 1] + 1);
        let length_s = |run: &Range<usize>| time_s[run.end - 1] - time_s[run.start];
        let runs: Vec<Range<usize>> = runs.filter(|run| run.len() >= 8 && length_s(run) >= 0.5).collect();
        self.usable_s = runs.iter().map(|run| (length_s(run) + period_s).min(run.len() as f64 * period_s)).sum();
        self.rate_hz = Some(period_s.recip());
        runs
    }

    /// Positions in the plane. Rotation alone is drawn as it would move a point 100 mm from its axis.
    pub fn path(self) -> Option<Track> {
        let is_linear = self.linear.is_some();
        let mut track = self.linear.or(self.angular)?;
        for axis in track.strokes.iter_mut().flat_map(|stroke| [&mut stroke.x, &mut stroke.y]) {
            (0..track.derivatives).for_each(|_| *axis = integrate(axis, 1.0));
        }
        let size = if is_linear { NOMINAL_SIZE } else { 130.0 / 100f64.to_radians() };
        Some(Track { derivatives: 0, in_mm: is_linear, size, ..track })
    }
}
