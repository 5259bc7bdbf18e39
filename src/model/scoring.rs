//! A score for a case, or the reason for none.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Body, Member, Model, Preset, Trained, limited};
use crate::domain::{Material, Task, Verdict};
use crate::learn::algebra::greatest;
use crate::learn::reservoir::Signal;
use crate::measure::Analysis;
use crate::measure::catalogue;
use crate::measure::circle::reservoir_input;
use crate::measure::features::{self, Feature};
use crate::recording::Recorded;
use crate::stats::{extent, mean, sd};

/// A feature further than this from the training mean, in standard deviations, is beyond what was learnt.
const FAMILIAR_SDS: f64 = 6.0;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NoScore {
    #[error("the recording needs a retake")]
    Retake,
    #[error("{0}")]
    Unmeasured(String),
    #[error("the model was trained on synthetic recordings, and this one is real")]
    SyntheticModel,
    #[error("the measures have changed since the model was trained; train it again")]
    OldMethod,
    #[error("the model has not seen this kind of device")]
    Device,
    #[error("it lasted {0:.0} s, and the model needs {1:.0} to {2:.0} s")]
    Length(f64, f64, f64),
    #[error("unlike the recordings that the model learnt from ({0})")]
    Unfamiliar(String),
}

/// A recording, or a visit's battery, as a model sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// In the order of [`features::of`].
    pub series: Vec<Option<f64>>,
    pub device: String,
    pub rate_hz: f64,
    pub duration_s: f64,
    pub synthetic: bool,
}

/// What a model reads of the samples themselves.
pub enum Raw {
    Nothing,
    Signal(Signal),
    Curves(Vec<f64>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// For a class, its place from 0.
    pub value: f64,
    /// A rater's grade falls between these nine times in ten.
    pub low: f64,
    pub high: f64,
    /// The class, then any others that it takes to cover nine in ten held-out cases with that answer.
    pub classes: Vec<String>,
    /// What moved it furthest from the average case's score.
    pub drivers: Vec<(String, f64)>,
}

/// What the training cases were like. A circle's features depend on the tablet and the length, not only on tremor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Familiar {
    /// Each kind of device with its rate, to the nearest hertz.
    pub devices: BTreeSet<(String, u32)>,
    pub durations_s: (f64, f64),
    /// Each feature's mean and standard deviation.
    features: Vec<Option<(f64, f64)>>,
}

impl Case {
    pub fn new(analysis: &Analysis, task: Task, device: &str, synthetic: bool) -> Result<Self, NoScore> {
        if analysis.quality.verdict == Verdict::Retake {
            return Err(NoScore::Retake);
        }
        // Whatever keeps this one from being measured, such as an unknown scale, leaves a model nothing to go on.
        if let Some(power) = analysis.readings.iter().find(|reading| reading.measure == &catalogue::CIRCLE[0]) {
            power.value.map_err(|reason| NoScore::Unmeasured(crate::presentation::describe_missing_reason(reason)))?;
        }
        Ok(Self {
            series: features::of(Material::Task(task)).iter().map(|feature| feature.value(analysis)).collect(),
            device: device.into(),
            rate_hz: analysis.rate_hz.unwrap_or(0.0),
            duration_s: analysis.duration_s,
            synthetic,
        })
    }

    /// A learner's row: the first `series_columns` features, then a reservoir's.
    pub(super) fn row(&self, series_columns: usize, reservoir_features: &[f32]) -> impl Iterator<Item = f64> {
        let series = self.series.iter().take(series_columns).map(|value| value.unwrap_or(f64::NAN));
        series.chain(reservoir_features.iter().map(|value| f64::from(*value)))
    }
}

impl Familiar {
    pub(super) fn with<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> Self {
        let feature = |column: usize| {
            let values: Vec<f64> = cases.clone().filter_map(|case| case.series[column]).collect();
            (values.len() > 1).then(|| (mean(&values), sd(&values)))
        };
        let (shortest_s, longest_s) = extent(cases.clone().map(|case| case.duration_s));
        Self {
            devices: cases.clone().map(|case| (case.device.clone(), case.rate_hz.round() as u32)).collect(),
            durations_s: (shortest_s.round(), longest_s.round()),
            features: (0..cases.clone().next().map_or(0, |case| case.series.len())).map(feature).collect(),
        }
    }

    /// Each feature that was learnt: whether the case has it, and if so whether it is far from the training cases'.
    fn compare<'a>(&'a self, case: &'a Case, task: Material) -> impl Iterator<Item = (Feature, Option<bool>)> + 'a {
        let each = features::of(task).into_iter().zip(&case.series).zip(&self.features);
        each.filter_map(|((feature, value), known)| {
            let (mean, sd) = (*known)?;
            // A long-tailed feature is judged by its logarithm. A rare peak frequency is no novelty.
            let is_judged =
                catalogue::find(&format!("{}_log", feature.measure.name)).is_none() && feature.measure.unit != "Hz";
            Some((feature, value.map(|value| is_judged && (value - mean).abs() > FAMILIAR_SDS * sd)))
        })
    }

    /// The share of the learnt features that the case lacks.
    fn missing(&self, case: &Case, task: Material) -> f64 {
        mean(&self.compare(case, task).map(|(_, is_far)| f64::from(is_far.is_none())).collect::<Vec<_>>())
    }

    fn admit(&self, case: &Case, task: Material) -> Result<(), NoScore> {
        let (shortest_s, longest_s) = self.durations_s;
        // A file rarely says what made it, and then only its rate can be compared.
        let is_its_kind = |kind: &String| kind.is_empty() || case.device.is_empty() || *kind == case.device;
        let is_known =
            |(kind, hz): &(String, u32)| is_its_kind(kind) && (case.rate_hz / f64::from(*hz) - 1.0).abs() < 0.1;
        let far: Vec<Feature> =
            self.compare(case, task).filter(|(_, is_far)| *is_far == Some(true)).map(|(feature, _)| feature).collect();
        let present = case.series.iter().flatten().count();
        match (task, far.first()) {
            _ if task.is_circle() && !self.devices.iter().any(is_known) => Err(NoScore::Device),
            _ if task.is_circle() && !(0.8 * shortest_s..=1.25 * longest_s).contains(&case.duration_s) => {
                Err(NoScore::Length(case.duration_s, 0.8 * shortest_s, 1.25 * longest_s))
            }
            (Material::Task(_), _) if self.missing(case, task) > 0.5 => Err(NoScore::Device),
            (Material::Battery, _) if self.missing(case, task) == 1.0 => {
                Err(NoScore::Unmeasured("the model knows none of these tasks".into()))
            }
            // Among many features with long tails, a few are far out in any severe case.
            (_, Some(first)) if task.is_circle() || 5 * far.len() >= present => {
                Err(NoScore::Unfamiliar(first.label.to_lowercase()))
            }
            _ => Ok(()),
        }
    }
}

fn unbroken() -> NoScore {
    NoScore::Unmeasured("too little unbroken drawing".into())
}

fn strongest(effects: impl IntoIterator<Item = (String, f64)>) -> Vec<(String, f64)> {
    let mut drivers: Vec<(String, f64)> = effects.into_iter().collect();
    drivers.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    drivers.truncate(3);
    drivers
}

/// A value, or a score for each class; and what drove it.
pub struct Answer(pub Vec<f64>, Vec<(String, f64)>);

impl Model {
    pub fn raw(&self, recorded: &Recorded) -> Raw {
        let read = match (&self.body, self.recipe.plan()) {
            (Body::Members(_, members), _) if members.iter().any(|member| member.reservoir.is_some()) => {
                reservoir_input(&recorded.track()).map(Raw::Signal)
            }
            (_, Some(plan)) if !plan.wanted_curves().is_empty() => {
                plan.curves.of(&recorded.track(), plan.wanted_curves()).map(Raw::Curves)
            }
            _ => None,
        };
        read.unwrap_or(Raw::Nothing)
    }

    /// Whether this model may be applied to the case at all, familiar or not.
    pub fn may_read(&self, case: &Case) -> Result<(), NoScore> {
        match (self.recipe.has_same_features_as(self.method), self.synthetic && !case.synthetic) {
            (false, _) => Err(NoScore::OldMethod),
            (_, true) => Err(NoScore::SyntheticModel),
            _ => Ok(()),
        }
    }

    pub fn score(&self, case: &Case, raw: &Raw) -> Result<Score, NoScore> {
        self.may_read(case)?;
        self.familiar.admit(case, self.recipe.task)?;
        self.predict(case, raw)
    }

    pub fn predict(&self, case: &Case, raw: &Raw) -> Result<Score, NoScore> {
        let Answer(answer, drivers) = self.answer(case, raw)?;
        let margin = match &self.body {
            Body::Pipeline(trained) if !trained.classes.is_empty() => {
                return Ok(trained.called(greatest(&answer), drivers));
            }
            // With every feature missing, the model would know no more than the mean does.
            Body::Pipeline(trained) => {
                let lost = self.familiar.missing(case, self.recipe.task)
                    * (trained.blind_margin.powi(2) - self.margin.powi(2));
                (self.margin.powi(2) + lost.max(0.0)).sqrt()
            }
            Body::Members(..) => self.margin,
        };
        let [low, high] = [answer[0] - margin, answer[0] + margin].map(|points| points.clamp(0.0, self.top));
        Ok(Score { value: answer[0], low, high, classes: Vec::new(), drivers })
    }

    pub fn answer(&self, case: &Case, raw: &Raw) -> Result<Answer, NoScore> {
        let Answer(mut answer, drivers) = match &self.body {
            Body::Members(preset, members) => self.of_members(preset, members, case, raw)?,
            Body::Pipeline(trained) => self.of_pipeline(trained, case, raw)?,
        };
        if answer.len() != self.classes().len().max(1) || !answer.iter().all(|value| value.is_finite()) {
            return Err(NoScore::Unfamiliar("no finite score".into()));
        }
        answer.iter_mut().filter(|_| self.classes().is_empty()).for_each(|value| *value = value.clamp(0.0, self.top));
        Ok(Answer(answer, drivers))
    }

    fn of_members(&self, preset: &Preset, members: &[Member], case: &Case, raw: &Raw) -> Result<Answer, NoScore> {
        let series_columns = preset.series_columns();
        let row = |member: &Member| -> Option<Vec<f64>> {
            let is_heard = member.linear.terms.iter().any(|term| term.column >= series_columns);
            let heard = match (member.reservoir.as_ref().filter(|_| is_heard), raw) {
                (Some(reservoir), Raw::Signal(signal)) => reservoir.features(signal),
                (Some(_), _) => return None,
                (None, _) => Vec::new(),
            };
            Some(case.row(series_columns, &heard).collect())
        };
        let rows: Vec<Vec<f64>> = members.par_iter().map(row).collect::<Option<_>>().ok_or_else(unbroken)?;
        let (share, mut value, mut effects) = (1.0 / members.len() as f64, 0.0, BTreeMap::new());
        for (member, row) in members.iter().zip(&rows) {
            value += share * limited(member.linear.predict(row), self.top);
            for term in &member.linear.terms {
                let label = preset.column_label(term.column, member.reservoir.as_ref());
                *effects.entry(label).or_insert(0.0) += share * term.effect(row);
            }
        }
        Ok(Answer(vec![value], strongest(effects.into_iter().map(|(label, points)| (label.into(), points)))))
    }

    /// A feature's effect is how far the answer moves when the feature is taken to be average.
    fn of_pipeline(&self, Trained { predictor, .. }: &Trained, case: &Case, raw: &Raw) -> Result<Answer, NoScore> {
        if self.recipe.plan().is_some_and(|plan| !plan.wanted_curves().is_empty()) {
            let Raw::Curves(curves) = raw else { return Err(unbroken()) };
            return Ok(Answer(predictor.predict(curves), Vec::new()));
        }
        let row: Vec<f64> = case.row(usize::MAX, &[]).collect();
        let answer = predictor.predict(&row);
        let effect = |(column, feature): (usize, Feature)| {
            predictor.inputs.columns.iter().find(|own| own.column == column)?;
            let mut without = row.clone();
            *without.get_mut(column)? = f64::NAN;
            Some((feature.label, answer.get(greatest(&answer))? - predictor.predict(&without).get(greatest(&answer))?))
        };
        let drivers = strongest(features::of(self.recipe.task).into_iter().enumerate().filter_map(effect));
        Ok(Answer(answer, drivers))
    }
}

impl Trained {
    fn called(&self, class: usize, drivers: Vec<(String, f64)>) -> Score {
        // One more than was seen of each class, so that a rare answer is not taken for a sure one.
        let count = |truth: usize| {
            self.confusion.get(truth).and_then(|row| row.get(class)).map_or(0.0, |count| f64::from(*count)) + 0.5
        };
        let mut covered: Vec<usize> = (0..self.classes.len()).collect();
        covered.sort_by(|a, b| (*b == class).cmp(&(*a == class)).then(count(*b).total_cmp(&count(*a))));
        let mut left = 0.9 * covered.iter().map(|truth| count(*truth)).sum::<f64>();
        covered.retain(|truth| (left > 0.0, left -= count(*truth)).0);
        let (low, high) = extent(covered.iter().map(|truth| *truth as f64));
        Score {
            value: class as f64,
            low,
            high,
            classes: covered.iter().map(|truth| self.classes[*truth].clone()).collect(),
            drivers,
        }
    }
}
