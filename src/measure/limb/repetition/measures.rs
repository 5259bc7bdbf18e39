//! The measures of rhythm, size and speed of a movement's cycles.

use std::f64::consts::PI;
use std::ops::Range;

use super::{Cycle, RATE_HZ, Repetition};
use crate::measure::catalogue::Measure;
use crate::measure::{MissingReason, Values};
use crate::signal::filter::derivative;
use crate::stats::{Line, cv, extent, mean};

/// A line through fewer cycles shows no trend.
const MIN_TREND_CYCLES: usize = 3;

pub(super) fn find_max(values: impl IntoIterator<Item = f64>) -> f64 {
    extent(values).1
}

/// Returns the fall of the line fitted to `values`, as a percentage of its higher end: from -100 to 100.
fn compute_decrement_pct(values: &[f64]) -> f64 {
    if values.len() < MIN_TREND_CYCLES {
        return f64::NAN;
    }
    let line = Repetition::trend(values);
    // A fitted line can pass below zero, which a size or a speed cannot.
    let [first, last] = [0, values.len() - 1].map(|index| line.at(index as f64).max(0.0));
    100.0 * ((first - last) / first.max(last))
}

impl Repetition {
    /// While moving: a pause is counted, and does not also lower this.
    pub(super) fn frequency_hz(&self) -> f64 {
        mean(
            &self
                .periods_s
                .iter()
                .filter(|(_, is_paused)| !is_paused)
                .map(|(period_s, _)| *period_s)
                .collect::<Vec<_>>(),
        )
        .recip()
    }

    /// Of `values` in each cycle. Measured from the line between its ends, so that drift cancels.
    pub fn amplitudes(&self, values: &[f64]) -> Vec<f64> {
        let amplitude = |(place, Cycle { start, peak, end }): (usize, &Cycle)| {
            let [out, back] = [start, end].map(|rest| (values[*peak] - values[*rest]).abs());
            // A recording may start or stop in mid movement.
            let is_cut = (place == 0 || place + 1 == self.cycles.len()) && out.min(back) < 0.8 * out.max(back);
            if is_cut { out.max(back) } else { out.midpoint(back) }
        };
        self.cycles.iter().enumerate().map(amplitude).collect()
    }

    /// Through one value for each cycle.
    pub fn trend(values: &[f64]) -> Line {
        Line::fit(&(0..values.len()).map(|place| place as f64).collect::<Vec<_>>(), values)
    }

    /// Each cycle's opening, then its closing.
    pub fn phases(&self) -> impl Iterator<Item = [Range<usize>; 2]> {
        self.cycles.iter().map(|Cycle { start, peak, end }| {
            if self.is_inverted { [*peak..end + 1, *start..peak + 1] } else { [*start..peak + 1, *peak..end + 1] }
        })
    }

    /// Each cycle's top speed, opening and closing.
    fn top_speeds(&self, rates: &[f64]) -> [Vec<f64>; 2] {
        [0, 1].map(|phase| {
            self.phases().map(|phases| find_max(rates[phases[phase].clone()].iter().map(|rate| rate.abs()))).collect()
        })
    }

    /// The measures that need no unit. Without `is_true_to_size`, only those of timing.
    pub fn rhythm(&self, is_true_to_size: bool) -> Values {
        let periods_s: Vec<f64> = self.periods_s.iter().map(|(period_s, _)| *period_s).collect();
        let mut values = vec![("count", self.cycles.len() as f64)];
        if self.cycles.is_empty() {
            return vec![("count", Ok(0.0))];
        }
        values.extend([
            ("frequency_hz", self.frequency_hz()),
            ("frequency_cv", cv(&periods_s.iter().map(|period_s| period_s.recip()).collect::<Vec<_>>())),
            ("pauses", self.pauses.len() as f64),
            ("pause_time_s", self.pauses.iter().map(Range::len).sum::<usize>() as f64 / RATE_HZ),
        ]);
        let (rates, amplitudes) = (derivative(&self.values, RATE_HZ), self.amplitudes(&self.values));
        let [opening, closing] = self.top_speeds(&rates);
        let speeds: Vec<f64> = opening.iter().zip(closing).map(|(opening, closing)| opening.max(closing)).collect();
        let evenness: Vec<f64> = amplitudes
            .iter()
            .zip(&speeds)
            .map(|(amplitude, speed)| PI * self.frequency_hz() * amplitude / speed)
            .collect();
        let sized = [
            ("amplitude_cv", cv(&amplitudes)),
            ("peak_speed_cv", cv(&speeds)),
            ("amplitude_decrement_pct", compute_decrement_pct(&amplitudes)),
            ("speed_decrement_pct", compute_decrement_pct(&speeds)),
            ("periodicity", mean(&evenness)),
            ("halts_pct", self.compute_halts_pct(&rates)),
            ("hesitations", self.hesitations.len() as f64),
        ];
        values.extend(sized.into_iter().filter(|_| is_true_to_size));
        values
            .into_iter()
            .map(|(name, value)| (name, Some(value).filter(|value| value.is_finite()).ok_or(MissingReason::FewCycles)))
            .collect()
    }

    /// The measures of size and speed that `values` show in these cycles, under the names of `group`.
    pub fn sized(&self, values: &[f64], group: &'static [Measure]) -> Values {
        let (rates, amplitudes) = (derivative(values, RATE_HZ), self.amplitudes(values));
        let ([opening, closing], changes) = (self.top_speeds(&rates), derivative(&rates, RATE_HZ));
        let speeds: Vec<f64> = opening.iter().zip(&closing).map(|(opening, closing)| opening.max(*closing)).collect();
        // Acceleration is a gain in speed, whichever way the phase goes.
        let gains = |phase: usize| {
            let own = |places: Range<usize>| {
                places
                    .clone()
                    .map(|at| changes[at] * (values[places.end - 1] - values[places.start]).signum())
                    .collect::<Vec<_>>()
            };
            extent(self.phases().flat_map(|phases| own(phases[phase].clone())))
        };
        let ((open_least, open_most), (close_least, close_most)) = (gains(0), gains(1));
        let most = |values: &[f64]| find_max(values.iter().copied());
        let figures = [
            mean(&amplitudes),
            most(&amplitudes),
            mean(&opening),
            mean(&closing),
            most(&speeds),
            most(&opening),
            most(&closing),
            open_most,
            -open_least,
            close_most,
            -close_least,
            Self::trend(&amplitudes).slope,
            Self::trend(&speeds).slope,
            mean(&amplitudes) * self.frequency_hz(),
        ];
        group
            .iter()
            .zip(figures)
            .filter(|_| !self.cycles.is_empty())
            .map(|(measure, figure)| (measure.name, Ok(figure)))
            .collect()
    }
}
