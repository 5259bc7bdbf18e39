//! A levodopa challenge: when repeats are due, and how much each improved on the baseline.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Level, Tracked};
use crate::domain::{Moment, Side, Task};

/// A result up to this long before its planned time counts for it.
const MAX_EARLINESS: TimeDelta = TimeDelta::minutes(10);
/// No dopaminergic drug acts sooner, so an earlier result is no response to the dose.
const MIN_ONSET_MINUTES: u32 = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dose {
    pub drug: String,
    pub mg: f64,
    pub at: Moment,
    /// When repeats are planned, after the dose.
    pub minutes: Vec<u32>,
    pub threshold_pct: f64,
}

/// Where a result lies in a challenge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Baseline,
    /// After the dose, but before it can act.
    Latency,
    Repeat,
}

/// What is followed over a challenge.
#[derive(Clone, Debug, PartialEq)]
pub enum Endpoint {
    ScaleTotal { scale_id: String },
    TremorSubscore { scale_id: String },
    Measure { task: Task, side: Side, tracked: Tracked },
}

#[derive(Clone, Debug)]
pub struct Response {
    pub endpoint: Endpoint,
    pub repeats: Vec<Repeat>,
}

#[derive(Clone, Debug)]
pub struct Repeat {
    pub minutes: i64,
    /// For a scale, this and `value` are sums over the fields that were scored both times.
    pub baseline: Level,
    pub value: Level,
    /// Negative for a worsening. It is a bound where either level is a detection limit.
    pub improvement_pct: Option<f64>,
}

impl Dose {
    pub fn with_defaults(mg: f64, at: Moment) -> Self {
        Self { drug: "levodopa".into(), mg, at, minutes: vec![30, 60, 90, 120], threshold_pct: 30.0 }
    }

    /// The minutes after the dose from which a result is a repeat.
    pub fn get_onset_minutes(&self) -> u32 {
        self.minutes.first().map_or(MIN_ONSET_MINUTES, |first| MIN_ONSET_MINUTES.min(*first))
    }

    pub fn get_phase(&self, at: Moment) -> Phase {
        if at <= self.at {
            Phase::Baseline
        } else if at - self.at < TimeDelta::minutes(self.get_onset_minutes().into()) {
            Phase::Latency
        } else {
            Phase::Repeat
        }
    }

    /// Splits results, oldest first, into the baseline and the repeats. Those in the dose's own minute are the
    /// baseline only if there is no earlier one, since the time of a dose is typed without seconds.
    pub fn split_results<'a, T>(&self, results: &'a [T], get_time: impl Fn(&T) -> Moment) -> (&'a [T], &'a [T]) {
        let count_until = |end: Moment| results.partition_point(|result| get_time(result) <= end);
        let baseline_count = match count_until(self.at) {
            0 => count_until(self.at + TimeDelta::milliseconds(59_999)),
            count => count,
        };
        let first_repeat = results.partition_point(|result| self.get_phase(get_time(result)) != Phase::Repeat);
        (&results[..baseline_count], &results[first_repeat..])
    }

    /// The planned minute of the next repeat, and its time, given when the latest result was taken.
    pub fn next_due(&self, latest: Option<Moment>) -> Option<(u32, Moment)> {
        let latest_repeat = latest.filter(|latest| self.get_phase(*latest) == Phase::Repeat);
        let mut due = self.minutes.iter().map(|minutes| (*minutes, self.at + TimeDelta::minutes((*minutes).into())));
        due.find(|(_, at)| latest_repeat.is_none_or(|latest| latest < *at - MAX_EARLINESS))
    }

    pub fn compare_levels(&self, at: Moment, baseline: Level, value: Level, more_is_better: bool) -> Repeat {
        let ratio = value.ratio_to(baseline).map(|ratio| ratio.value()).filter(|ratio| ratio.is_finite());
        // Subtracting the levels keeps an improvement of exactly 30% from rounding to just under it.
        let improvement_pct = ratio.and(baseline.size()).zip(value.size()).map(|(baseline, value)| {
            100.0 * if more_is_better { value - baseline } else { baseline - value } / baseline
        });
        Repeat { minutes: (at - self.at).num_minutes(), baseline, value, improvement_pct }
    }

    /// Over the fields that both examinations scored and that `includes_field`.
    pub fn compare_grades(
        &self,
        at: Moment,
        [before, after]: [&BTreeMap<String, f64>; 2],
        includes_field: impl Fn(&str) -> bool,
    ) -> Option<Repeat> {
        let pairs = before
            .iter()
            .filter(|(field, _)| includes_field(field))
            .filter_map(|(field, grade)| Some((*grade, *after.get(field)?)));
        let (baseline, value) = pairs.reduce(|sums, grades| (sums.0 + grades.0, sums.1 + grades.1))?;
        Some(self.compare_levels(at, Level::Size(baseline), Level::Size(value), false))
    }
}

impl Response {
    pub fn find_best(&self) -> Option<&Repeat> {
        let assessable = self.repeats.iter().filter_map(|repeat| Some((repeat.improvement_pct?, repeat)));
        assessable.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, repeat)| repeat)
    }

    /// The protocol's threshold applies to a scale's total alone.
    pub fn get_threshold_pct(&self, dose: &Dose) -> Option<f64> {
        matches!(self.endpoint, Endpoint::ScaleTotal { .. }).then_some(dose.threshold_pct)
    }

    /// Judged before rounding.
    pub fn meets_threshold(&self, dose: &Dose) -> Option<bool> {
        Some(self.find_best()?.improvement_pct? >= self.get_threshold_pct(dose)?)
    }
}
