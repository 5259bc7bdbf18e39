//! Whether a difference between two visits is more than a patient varies from day to day.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::{Level, Ratio, Tracked};
use crate::domain::text::counted;
use crate::domain::{Medication, Side, Task, Treatment, words};
use crate::stats::{rms, t_95};

/// Visits at most this far apart, with no change of treatment, are repeats.
pub const REPEAT_DAYS: i64 = 14;
/// With fewer, the t quantile is so wide that even a fourfold change would often be missed.
const LEAST_REPEATS: usize = 10;
/// For the mean of four tablet spirals in essential tremor, a fall of 51% (doi:10.7916/D89S20H7).
const PUBLISHED_SPIRAL: f64 = 1.0 / 0.49;
/// The least changes of the MDS-UPDRS III total that matter (doi:10.1016/j.parkreldis.2015.10.006).
const PUBLISHED_TOTAL: (f64, f64) = (-3.25, 4.63);

words! {
    pub enum Call {
        Worse,
        Better,
        #[strum(to_string = "within variation")]
        Within,
    }
}

/// What must be the same for two results to be compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Like {
    pub task: Task,
    pub side: Side,
    pub tracked: Tracked,
    /// Empty for a drawing, whose millimetres are the same on any tablet.
    pub device: String,
    pub treatment: Treatment,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Point {
    pub day: NaiveDate,
    pub level: Level,
    pub trials: usize,
}

/// One point for each visit, oldest first.
#[derive(Clone, Debug)]
pub struct Course {
    pub like: Like,
    pub points: Vec<Point>,
}

/// One attempt. With `is_any_measure`, it joins each course of its task, side and treatment.
pub struct Observation {
    pub like: Like,
    pub is_any_measure: bool,
    pub day: NaiveDate,
    pub level: Level,
}

pub fn courses(mut observations: Vec<Observation>) -> Vec<Course> {
    let mut all = BTreeMap::<Like, BTreeMap<NaiveDate, Vec<Level>>>::new();
    observations.sort_by_key(|one| one.is_any_measure);
    for Observation { like, is_any_measure, day, level } in observations {
        let is_alike = |own: &&Like| {
            is_any_measure && (own.task, own.side, own.treatment) == (like.task, like.side, like.treatment)
        };
        let joined = Some(all.keys().filter(is_alike).cloned().collect::<Vec<_>>()).filter(|joined| !joined.is_empty());
        joined
            .unwrap_or(vec![like])
            .into_iter()
            .for_each(|like| all.entry(like).or_default().entry(day).or_default().push(level));
    }
    let point = |(day, trials): (NaiveDate, Vec<Level>)| {
        Some(Point { day, level: Level::average(&trials)?, trials: trials.len() })
    };
    all.into_iter().map(|(like, days)| Course { like, points: days.into_iter().filter_map(point).collect() }).collect()
}

/// The clinic's own between-day repeats: for each kind of result, differences of logarithms with their trials.
#[derive(Clone, Debug, Default)]
pub struct Variation(BTreeMap<(Task, Tracked, String), Vec<(f64, usize)>>);

/// What is known of the patient that bears on a call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Circumstances {
    pub has_essential_tremor: bool,
    /// Whether results can differ between ON and OFF, so that one with no recorded state cannot be compared.
    pub depends_on_medication: bool,
}

impl Circumstances {
    /// Fails with the reason why results under these two treatments are not compared.
    pub fn check_comparable(self, before: Treatment, after: Treatment) -> Result<(), String> {
        if before != after && after == Treatment::default() {
            Err(format!("the treatment was not noted; it was {before} before"))
        } else if before != after {
            Err(format!("the treatment differed: {before} before"))
        } else if after.medication == Medication::Unknown && self.depends_on_medication {
            Err("the medication state was not recorded".into())
        } else {
            Ok(())
        }
    }
}

/// The least ratio that is a change, and where it comes from.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Threshold {
    pub ratio: f64,
    pub source: String,
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub like: Like,
    /// Differs from that of `like` only where there is no earlier result under the same treatment.
    pub treatment_before: Treatment,
    pub before: Point,
    pub after: Point,
    /// Or else what is missing for a call.
    pub call: Result<Call, String>,
    pub threshold: Option<Threshold>,
}

impl Variation {
    /// Takes one patient's latest repeat for each side, so that nobody outweighs the rest.
    pub fn add(&mut self, courses: &[Course], treatment_changes: &[NaiveDate]) {
        let mut taken = std::collections::BTreeSet::new();
        for Course { like, points } in courses {
            let repeat = |[before, after]: &[Point; 2]| {
                let is_stable = (after.day - before.day).num_days() <= REPEAT_DAYS
                    && !treatment_changes.iter().any(|day| (before.day..=after.day).contains(day));
                let (Level::Size(from), Level::Size(to), true) = (before.level, after.level, is_stable) else {
                    return None;
                };
                Some(((to / from).ln(), before.trials.min(after.trials)))
            };
            let key = (like.task, like.tracked, like.device.clone());
            if let Some(repeat) =
                points.array_windows().rev().find_map(repeat).filter(|_| taken.insert((key.clone(), like.side)))
            {
                self.0.entry(key).or_default().push(repeat);
            }
        }
    }

    /// Repeats that averaged more trials than the visits in hand vary less, and are not used.
    pub fn threshold(&self, like: &Like, trials: usize, patient: Circumstances) -> Result<Threshold, String> {
        let repeats = self.0.get(&(like.task, like.tracked, like.device.clone())).into_iter().flatten();
        let logs: Vec<f64> = repeats.filter(|(_, own)| *own <= trials).map(|(log, _)| *log).collect();
        let is_published = like.task == Task::Spiral && trials >= 4 && patient.has_essential_tremor;
        match t_95(logs.len() as f64) {
            Some(t) if logs.len() >= LEAST_REPEATS => {
                Ok(Threshold { ratio: (t * rms(&logs)).exp(), source: format!("this clinic's {} repeats", logs.len()) })
            }
            _ if is_published => Ok(Threshold { ratio: PUBLISHED_SPIRAL, source: "the published figure".into() }),
            _ => Err(format!(
                "it takes {} of this task within {REPEAT_DAYS} days",
                counted(LEAST_REPEATS - logs.len(), "more retest")
            )),
        }
    }

    pub fn compare(
        &self,
        (earlier, before): (&Like, Point),
        (like, after): (&Like, Point),
        patient: Circumstances,
    ) -> Comparison {
        let threshold = self.threshold(like, before.trials.min(after.trials), patient);
        let call = patient.check_comparable(earlier.treatment, like.treatment).and_then(|()| {
            if earlier.device != like.device {
                return Err("the sensors differed".into());
            }
            classify_change(before.level, after.level, like.tracked, &threshold)
        });
        let treatment_before = earlier.treatment;
        Comparison { like: like.clone(), treatment_before, before, after, call, threshold: threshold.ok() }
    }
}

/// A detection limit is a bound, so it supports a call only if every size under it would give that call.
fn classify_change(
    before: Level,
    after: Level,
    tracked: Tracked,
    threshold: &Result<Threshold, String>,
) -> Result<Call, String> {
    const LIMIT_TOO_HIGH: &str = "a tremor could have gone undetected under the detection limit";
    match (before, after) {
        (Level::TooSevere, Level::TooSevere) => return Err("it was too severe at both visits".into()),
        (_, Level::TooSevere) => return Ok(Call::Worse),
        (Level::TooSevere, _) => return Ok(Call::Better),
        _ if before.is_negligible() && after.is_negligible() => return Ok(Call::Within),
        _ => {}
    }
    let ratio = after.ratio_to(before).ok_or(LIMIT_TOO_HIGH)?;
    let log_ratio = ratio.value().ln();
    if log_ratio.abs() > threshold.clone()?.ratio.ln() {
        Ok(if (log_ratio > 0.0) == tracked.more_is_better { Call::Better } else { Call::Worse })
    } else if ratio.is_bound() {
        Err(LIMIT_TOO_HIGH.into())
    } else {
        Ok(Call::Within)
    }
}

impl Comparison {
    pub fn ratio(&self) -> Option<Ratio> {
        self.after.level.ratio_to(self.before.level)
    }
}

/// For a change in a scale's total, under one treatment.
pub fn call_total(scale: &str, points: f64) -> Result<Call, String> {
    match points {
        _ if scale != "mds_updrs3" => Err("no least change is published for this scale".into()),
        points if points <= PUBLISHED_TOTAL.0 => Ok(Call::Better),
        points if points >= PUBLISHED_TOTAL.1 => Ok(Call::Worse),
        _ => Ok(Call::Within),
    }
}
