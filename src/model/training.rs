//! What a model is trained on, and the card that every kind of model gets.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::scoring::Familiar;
use super::study::{Fold, Study};
use super::validation::{Splits, margin_90};
use super::{Body, Card, Case, Insights, Judged, Method, Model, Plan, Recipe, Trained, ensemble};
use crate::domain::text::counted;
use crate::domain::{Material, PatientId, RecordingId};
use crate::learn::Dataset;
use crate::measure::spiral::Curves;
use crate::measure::{METHOD_VERSION, features};
use crate::stats::Estimate;

/// Fewer cannot fill five outer folds and five inner ones, with errors enough left for an interval.
const LEAST_PATIENTS: usize = 10;
const LEAST_CASES: usize = 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Labelled {
    /// One; or for the battery, all of a visit's.
    pub recordings: Vec<RecordingId>,
    pub patient: PatientId,
    /// A grade, a total, or a class's place.
    pub label: f64,
    /// Each rater's own grade, of which the label is the median.
    pub grades: Vec<f64>,
    pub age_years: Option<f64>,
    pub is_control: bool,
    pub case: Case,
}

/// What is still needed before a model can be trained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Shortfall {
    pub patients: usize,
    pub recordings: usize,
    #[serde(skip)]
    task: Material,
}

/// Everything that a model depends on, fixed when its job starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Training {
    pub recipe: Recipe,
    pub top: f64,
    /// Empty where the labels are values.
    pub classes: Vec<String>,
    pub cases: Vec<Labelled>,
    pub left_out: usize,
    pub rater_icc: Option<Estimate>,
}

impl Shortfall {
    pub fn of(cases: &[Labelled], task: Material) -> Option<Self> {
        let patients = LEAST_PATIENTS.saturating_sub(count_patients(cases));
        let recordings = LEAST_CASES.saturating_sub(cases.len()).max(patients);
        (recordings > 0).then_some(Self { patients, recordings, task })
    }
}

impl std::fmt::Display for Shortfall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", counted(self.recordings, &format!("more rated {}", self.task.noun())))?;
        if self.patients > 0 { write!(f, ", from at least {}", counted(self.patients, "more patient")) } else { Ok(()) }
    }
}

pub fn count_patients<'a>(cases: impl IntoIterator<Item = &'a Labelled>) -> usize {
    cases.into_iter().map(|case| case.patient).collect::<BTreeSet<_>>().len()
}

impl Training {
    pub fn labels(&self) -> Dataset {
        let (labels, groups) = self.cases.iter().map(|case| (case.label, case.patient.0 as usize)).unzip();
        Dataset { labels, groups, classes: self.classes.len(), ..Dataset::default() }
    }

    /// Why its classes cannot be learnt, with the remedy.
    pub fn fault(&self) -> Option<String> {
        self.recipe.classifies().then(|| super::classes::fault(&self.labels())).flatten()
    }

    pub fn steps(&self) -> usize {
        match &self.recipe.method {
            Method::Preset(preset) => preset.steps(),
            Method::Plan(plan) => plan.scheme.splits(&self.labels(), self.recipe.seed).count(),
        }
    }

    /// `curves` has each case's, where the plan reads those in place of measures.
    pub fn study(&self, plan: &Plan, curves: &[Vec<f64>]) -> Study {
        let mut data = self.labels();
        let names: Vec<String> = match plan.wanted_curves() {
            [] => features::of(self.recipe.task).into_iter().map(|feature| feature.label).collect(),
            wanted => Curves::names(wanted),
        };
        data.columns = names.len();
        data.values = if curves.is_empty() {
            self.cases.iter().flat_map(|one| one.case.row(usize::MAX, &[])).collect()
        } else {
            curves.concat()
        };
        if self.recipe.task == Material::Battery {
            (data.controls, data.has_sides) = (self.cases.iter().map(|one| one.is_control).collect(), true);
        }
        let splits = plan.scheme.splits(&data, self.recipe.seed);
        Study { data, names, classes: self.classes.clone(), pipeline: plan.pipeline, splits, seed: self.recipe.seed }
    }

    /// Puts the model and its card together from every fold's result.
    pub fn finish(&self, study: &Study, folds: &[Fold]) -> Option<(Model, Card)> {
        let (predictor, mut answers) = (study.pipeline.fit(&study.data, 0.0, study.seed), Fold::answers(folds));
        answers
            .iter_mut()
            .flatten()
            .filter(|_| self.classes.is_empty())
            .for_each(|value| *value = value.clamp(0.0, self.top));
        let insights = Insights::of(study, folds, Some(&predictor));
        let trained = Trained { predictor, classes: self.classes.clone(), confusion: Vec::new(), blind_margin: 0.0 };
        let mut model = self.model(Body::Pipeline(Box::new(trained)));
        let card = self.card(&mut model, &study.splits, &answers)?;
        Some((model, Card { insights, ..card }))
    }

    pub(super) fn model(&self, body: Body) -> Model {
        Model {
            recipe: self.recipe.clone(),
            method: METHOD_VERSION,
            top: self.top,
            synthetic: self.cases.iter().any(|labelled| labelled.case.synthetic),
            familiar: Familiar::with(self.cases.iter().map(|labelled| &labelled.case)),
            margin: 0.0,
            body,
        }
    }

    /// Judges a model from another clinic by its `answers` for these cases, and fits its interval and what it counts
    /// as familiar to them.
    pub fn adopt(&self, foreign: &Model, answers: &[Vec<f64>]) -> Option<(Model, Card)> {
        let local = self.model(foreign.body.clone());
        let mut model =
            Model { synthetic: local.synthetic || foreign.synthetic, recipe: foreign.recipe.clone(), ..local };
        let card = self.card(&mut model, &Splits::nothing_trained(&self.labels()), answers)?;
        Some((model, card))
    }

    /// Also gives the model its intervals.
    pub(super) fn card(&self, model: &mut Model, splits: &Splits, answers: &[Vec<f64>]) -> Option<Card> {
        let data = self.labels();
        let ages: Vec<Option<f64>> = self.cases.iter().map(|case| case.age_years).collect();
        let mut judged = splits.judge(&data, &self.classes, answers, &ages)?;
        // One rater strays further than the median of several, and the interval is for one rater.
        let margin = |answer: &dyn Fn(usize) -> f64| {
            let errors =
                |(place, row): (usize, usize)| self.cases[row].grades.iter().map(move |grade| grade - answer(place));
            margin_90(splits.rows().enumerate().flat_map(errors))
        };
        if let Judged::Values(validation) = &mut judged {
            validation.margin = margin(&|place| answers[place][0]);
            model.margin = validation.margin;
        }
        let mut card = Card {
            recordings: self.cases.len(),
            patients: count_patients(&self.cases),
            left_out: self.left_out,
            split: splits.in_words.replace("group", "patient"),
            held_out: splits.held_out(&data, answers, |row| self.cases[row].recordings[0].0),
            rater_icc: self.rater_icc,
            validation: judged,
            usage: Vec::new(),
            correlations: Vec::new(),
            spread: Vec::new(),
            retuned_reservoirs: 0,
            insights: Insights::default(),
        };
        match (&mut model.body, &card.validation) {
            (Body::Pipeline(trained), Judged::Classes(classes)) => trained.confusion.clone_from(&classes.confusion),
            (Body::Pipeline(trained), _) => {
                let usual = crate::stats::mean(&data.labels);
                trained.blind_margin = margin(&|_| usual);
            }
            (Body::Members(preset, members), _) => {
                let reservoirs = members.iter().filter_map(|member| member.reservoir.as_ref());
                card.retuned_reservoirs =
                    reservoirs.filter(|one| (one.exponent - one.target_exponent).abs() > 0.001).count();
                card.usage = ensemble::usage(preset, members);
            }
        }
        if self.classes.is_empty() && self.recipe.task != Material::Battery {
            let correlation = |(column, feature): (usize, features::Feature)| {
                let values: Vec<f64> =
                    self.cases.iter().map(|one| one.case.series[column].unwrap_or(f64::NAN)).collect();
                Some((feature.measure.name.to_owned(), Splits::nothing_trained(&data).correlation(&data, &values)?))
            };
            card.correlations =
                features::of(self.recipe.task).into_iter().enumerate().filter_map(correlation).collect();
        }
        Some(card)
    }
}
