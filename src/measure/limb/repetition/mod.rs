//! The cycles of a repeated movement, and what they measure, whichever sensor saw them.
//!
//! Sources: "Objective Evaluation of Bradykinesia in Parkinson's Disease using Evolutionary Algorithms", and
//! "Data-Driven Models for Objective Grading Improvement of Parkinson's Disease".
//! Deviations: the band reaches 20 Hz, since 5 Hz would make quick taps look small, and a tremor is taken out first.

mod coverage;
mod halts;
mod hesitations;
mod measures;
mod small_cycles;
mod tremor_check;

use std::ops::Range;

use super::even::RATE_HZ;
use crate::signal::cycles::{crossing, swings, tremor};
use crate::signal::filter::Butterworth;
use crate::stats::{median, rms};

/// The fraction of a removed tremor's amplitude that can remain, since no tremor is a pure tone.
const TREMOR_RESIDUAL_FRACTION: f64 = 0.6;
/// A stroke has left one end at this fraction of its size, and reached the other with this fraction to go.
const DWELL_FRACTION: f64 = 0.15;
/// A cycle starts and ends within this fraction of its size from its lowest value.
const REST_FRACTION: f64 = 0.001;
/// The low-pass filter carries the step at a gap's edge this far: 50 ms.
const GAP_MARGIN_SAMPLES: usize = 10;
/// Two sensors may start one 60 Hz frame apart, which is no gap.
const MAX_INVALID_SAMPLES: usize = 4;
/// A pause exceeds the median dwell by this time, and by this fraction of the median period.
const MIN_PAUSE_S: f64 = 0.2;
const MIN_PAUSE_FRACTION: f64 = 0.2;

/// One movement out and back, in samples. A pause before or after it is outside it.
#[derive(Clone, Copy, Debug)]
pub struct Cycle {
    pub start: usize,
    pub peak: usize,
    pub end: usize,
}

/// The quantity in which a movement's cycles are found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MovementSignal {
    #[default]
    Angle,
    FingerSeparation,
    ForearmRotation,
    FootPitch,
    FootHeading,
    UpwardSpeed,
    Acceleration,
}

impl MovementSignal {
    /// Whether the signal is a position or an angle, so that its swings are the movement's size.
    fn is_displacement(self) -> bool {
        !matches!(self, Self::UpwardSpeed | Self::Acceleration)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Angle => "Angle, degrees",
            Self::FingerSeparation => "Finger separation, mm",
            Self::ForearmRotation => "Rotation, degrees",
            Self::FootPitch => "Foot's pitch, degrees",
            Self::FootHeading => "Foot's heading, degrees",
            Self::UpwardSpeed => "Upward speed, m/s",
            Self::Acceleration => "Acceleration, m/s²",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Repetition {
    /// At [`Self::RATE_HZ`]. Opening is upward.
    pub values: Vec<f64>,
    pub signal: MovementSignal,
    pub cycles: Vec<Cycle>,
    pub hesitations: Vec<usize>,
    /// Stops well beyond the usual dwell at either end of the movement.
    pub pauses: Vec<Range<usize>>,
    /// In a walk, the episodes of freezing of gait.
    pub freezes: Vec<Range<usize>>,
    /// From the middle of each outward movement to the next, with whether a pause falls within it.
    periods_s: Vec<(f64, bool)>,
    /// Whether the movement starts from open, so that a cycle closes first.
    is_inverted: bool,
    /// The stays at each cycle's peak, then those between cycles.
    dwells: [Vec<Dwell>; 2],
    /// For each of `values`, whether it was measured, and not held through a gap.
    is_valid: Vec<bool>,
    /// The tremor's frequency, if the cycles are those of a tremor.
    pub(super) tremor_hz: Option<f64>,
}

/// The stay at one end of the movement.
#[derive(Clone, Debug)]
struct Dwell {
    samples: Range<usize>,
    cycle_index: usize,
}

pub fn smoothed(values: &[f64]) -> Vec<f64> {
    Butterworth::low_pass(4, 20.0, RATE_HZ).apply(values)
}

/// Returns the fractional index at which each stroke between two of `turns` is half complete.
fn find_midpoints(values: &[f64], turns: &[usize]) -> Vec<f64> {
    turns.array_windows().map(|[from, to]| crossing(values, *from, *to, 0.5)).collect()
}

/// Returns the median period in samples, or NaN with fewer than 3 `midpoints`.
fn compute_median_period(midpoints: &[f64]) -> f64 {
    median(&midpoints.array_windows().map(|[from, _, to]| to - from).collect::<Vec<_>>())
}

/// Subtracts a tremor from `values`. Returns the remaining turning points and the tremor's peak-to-peak amplitude.
fn remove_tremor(values: &mut [f64], min_swing: f64) -> (Vec<usize>, f64) {
    let (mut turns, mut amplitude) = (swings(values, min_swing), 0.0f64);
    // The second pass removes the tremor's harmonic.
    for _ in 0..2 {
        let midpoints = find_midpoints(values, &turns);
        let period = compute_median_period(&midpoints);
        if !period.is_finite() {
            break;
        }
        let Some(line) = tremor(values, RATE_HZ, RATE_HZ / period, midpoints[0] as usize) else { break };
        crate::simd::add_scaled(values, -1.0, &line);
        turns = swings(values, min_swing);
        amplitude = amplitude.max(8f64.sqrt() * rms(&line));
    }
    (turns, amplitude)
}

fn negate_values(values: &mut [f64]) {
    for value in values {
        *value = -*value;
    }
}

/// Returns the cycle that peaks between two troughs, and the fractional indices at which it leaves the first trough,
/// arrives at the peak, leaves the peak and arrives at the second trough.
fn delimit_cycle(values: &[f64], [before, peak, after]: [usize; 3]) -> (Cycle, [f64; 4]) {
    let fractions = [DWELL_FRACTION, 1.0 - DWELL_FRACTION];
    let [rise_start, rise_end] = fractions.map(|fraction| crossing(values, before, peak, fraction));
    let [fall_start, fall_end] = fractions.map(|fraction| crossing(values, peak, after, fraction));
    // The minimum of a long rest is noise or drift, so each end is sought near its stroke.
    let find_minimum = |first: usize, last: usize| (first..=last).min_by(|a, b| values[*a].total_cmp(&values[*b]));
    let earliest = ((2.0 * rise_start - rise_end) as usize).max(before);
    let latest = ((2.0 * fall_end - fall_start) as usize + 1).min(after);
    let start = find_minimum(earliest, rise_start as usize).unwrap_or(before);
    let end = find_minimum(fall_end as usize, latest).unwrap_or(after);
    let is_at_rest =
        |index: usize, rest: usize| values[index] - values[rest] < REST_FRACTION * (values[peak] - values[rest]);
    let start = (start..peak).rfind(|index| is_at_rest(*index, start)).unwrap_or(start);
    let end = (peak..end).find(|index| is_at_rest(*index, end)).unwrap_or(end);
    (Cycle { start, peak, end }, [rise_start, rise_end, fall_start, fall_end])
}

impl Repetition {
    pub const RATE_HZ: f64 = RATE_HZ;

    /// A swing under `min_swing` is no movement. Unless `is_signed`, the first movement is taken to be the opening.
    pub fn find(
        unfiltered: &[f64],
        is_valid: &[bool],
        (signal, min_swing, is_signed): (MovementSignal, f64, bool),
    ) -> Self {
        let with_tremor = smoothed(unfiltered);
        let mut values = with_tremor.clone();
        let (mut turns, tremor_amplitude) = remove_tremor(&mut values, min_swing);
        let tremor_residual = TREMOR_RESIDUAL_FRACTION * tremor_amplitude;
        if signal.is_displacement() {
            // Within an established rhythm, half of `min_swing` is enough evidence of a cycle.
            turns =
                small_cycles::insert_small_cycles(&values, &with_tremor, &turns, tremor_residual.max(min_swing / 2.0));
        }
        let starts_downward = turns.get(1).is_some_and(|second| values[*second] < values[turns[0]]);
        if starts_downward {
            negate_values(&mut values);
        }
        let is_inverted = starts_downward && is_signed;
        let mut found = Self { values, signal, is_inverted, is_valid: is_valid.to_vec(), ..Self::default() };
        let periods = found.add_cycles(&turns, tremor_residual.max(min_swing / 3.0));
        found.add_pauses(&periods);
        found.tremor_hz = found.detect_tremor(unfiltered);
        if is_inverted {
            negate_values(&mut found.values);
        }
        found
    }

    /// Adds each cycle that touches no gap, with its dwells and hesitations. `turns` start with a trough. Returns the
    /// periods, from the middle of one rise to the middle of the next.
    fn add_cycles(&mut self, turns: &[usize], min_reversal: f64) -> Vec<Range<f64>> {
        let (values, is_valid) = (&self.values, &self.is_valid);
        let mut periods = Vec::new();
        let mut previous: Option<(usize, f64, f64)> = None;
        let mut previous_fall = 0.0;
        for &[before, peak, after] in turns.array_windows().step_by(2) {
            let (cycle, [rise_start, rise_end, fall_start, fall_end]) = delimit_cycle(values, [before, peak, after]);
            let preceding_fall = std::mem::replace(&mut previous_fall, values[peak] - values[after]);
            let margin_end = (cycle.end + GAP_MARGIN_SAMPLES).min(is_valid.len());
            let surroundings = &is_valid[cycle.start.saturating_sub(GAP_MARGIN_SAMPLES)..margin_end];
            if coverage::count_invalid(surroundings) > MAX_INVALID_SAMPLES {
                previous = None;
                continue;
            }
            let has_gap = is_valid[before..=after].contains(&false);
            let extent = if has_gap { cycle } else { Cycle { start: before, peak, end: after } };
            self.hesitations.extend(hesitations::find_hesitations(values, extent, preceding_fall, min_reversal));
            let (cycle_index, midpoint) = (self.cycles.len(), crossing(values, before, peak, 0.5));
            self.cycles.push(cycle);
            self.dwells[0].push(Dwell { samples: rise_end as usize..fall_start as usize, cycle_index });
            if let Some((previous_end, previous_midpoint, previous_fall_end)) = previous
                && !is_valid[previous_end.min(cycle.start)..cycle.start].contains(&false)
            {
                self.dwells[1].push(Dwell { samples: previous_fall_end as usize..rise_start as usize, cycle_index });
                periods.push(previous_midpoint..midpoint);
            }
            previous = Some((cycle.end, midpoint, fall_end));
        }
        periods
    }

    fn add_pauses(&mut self, periods: &[Range<f64>]) {
        let median_period = median(&periods.iter().map(|period| period.end - period.start).collect::<Vec<_>>());
        let min_excess = (MIN_PAUSE_FRACTION * median_period).max(MIN_PAUSE_S * RATE_HZ);
        for dwells in &self.dwells {
            let median_length = median(&dwells.iter().map(|dwell| dwell.samples.len() as f64).collect::<Vec<_>>());
            for dwell in dwells {
                if dwell.samples.len() as f64 > median_length + min_excess {
                    self.pauses.push(dwell.samples.clone());
                }
            }
        }
        for period in periods {
            let has_pause = self.pauses.iter().any(|pause| period.contains(&(pause.start as f64)));
            self.periods_s.push(((period.end - period.start) / RATE_HZ, has_pause));
        }
    }

    /// From the first cycle to the last.
    pub fn span(&self) -> Option<Range<usize>> {
        Some(self.cycles.first()?.start..self.cycles.last()?.end + 1)
    }
}
