//! What to train.

use serde::{Deserialize, Serialize};

use super::{Kind, Preset, Scheme};
use crate::domain::scale::Target;
use crate::domain::{Material, Task, words};
use crate::learn::{Learner, Pipeline, Scaling, Selector};
use crate::measure::METHOD_VERSION;
use crate::measure::spiral::{Curve, Curves};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub task: Material,
    pub target: Target,
    #[serde(flatten)]
    pub method: Method,
    pub seed: u64,
    /// Learns only from patients who agreed to research, so that the model may leave the clinic.
    pub shareable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Method {
    Preset(Preset),
    Plan(Plan),
}

words! {
    /// What a learner reads: the task's measures, or a tablet spiral's curves.
    pub enum Features {
        #[strum(to_string = "measures", serialize = "kinematic")]
        Measures,
        Radius,
        Residue,
        Both,
    }
}

/// Any learner on any task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub features: Features,
    pub curves: Curves,
    pub pipeline: Pipeline,
    pub scheme: Scheme,
    pub classify: bool,
    /// Where each class after the first starts. With none, each grade is a class.
    pub cutoffs: Vec<f64>,
}

impl Recipe {
    /// Whether its features are computed today as they were under the method version `method`.
    pub fn has_same_features_as(&self, method: u32) -> bool {
        let is_circle = self.task.tasks().iter().all(|task| task.is_circle());
        let reads_curves = self.plan().is_some_and(|plan| !plan.wanted_curves().is_empty());
        // A circle's features and a spiral's curves are the same in every method so far.
        let oldest_method = if is_circle || reads_curves { 1 } else { METHOD_VERSION };
        (oldest_method..=METHOD_VERSION).contains(&method)
    }
    /// For the usual circle.
    pub fn new(target: Target, kind: Kind) -> Self {
        Self::of(Material::Task(Task::Circle), target, Method::Preset(Preset::new(kind)))
    }

    pub fn of(task: Material, target: Target, method: Method) -> Self {
        Self { task, target, method, seed: 0, shareable: false }
    }

    pub fn plan(&self) -> Option<&Plan> {
        if let Method::Plan(plan) = &self.method { Some(plan) } else { None }
    }

    pub fn classifies(&self) -> bool {
        self.plan().is_some_and(|plan| plan.classifies() || self.target.is_group())
    }

    /// Why it cannot be trained, with the remedy.
    pub fn fault(&self) -> Option<String> {
        let most = Preset::MOST_REPEATS;
        match &self.method {
            Method::Preset(_) if !self.task.is_circle() || self.target.is_group() => {
                Some("ts, esn and ensemble learn ratings of circles; choose another model, such as auto".into())
            }
            Method::Preset(preset) => {
                (!(1..=most).contains(&preset.repeats)).then(|| format!("repeats must be from 1 to {most}"))
            }
            Method::Plan(plan) if plan.features != Features::Measures && self.task != Material::Task(Task::Spiral) => {
                Some("only a tablet spiral has a radius and a residue; choose the measures".into())
            }
            Method::Plan(plan) => (plan.cutoffs.len() >= crate::learn::Dataset::MOST_CLASSES
                || !plan.cutoffs.is_sorted_by(|a, b| a < b))
            .then(|| "give at most 14 cut-offs, in rising order".into()),
        }
    }
}

impl Plan {
    /// As the task's own paper has it.
    pub fn usual(task: Material, features: Features, learner: Option<Learner>) -> Self {
        let (own, scaling, selector) = match task {
            _ if features != Features::Measures => (Learner::Svm, Scaling::None, Selector::PcaLda),
            Material::Battery => (Learner::Table, Scaling::MinMax, Selector::None),
            Material::Task(Task::PaperSpiral) => (Learner::Bayes, Scaling::Standard, Selector::None),
            Material::Task(_) => (Learner::Auto, Scaling::Standard, Selector::None),
        };
        let pipeline = Pipeline { scaling, selector, ..Pipeline::new(learner.unwrap_or(own)) };
        let scheme = if task == Material::Battery { Scheme::TenFold } else { Scheme::FiveFold };
        Self { features, curves: Curves::default(), pipeline, scheme, classify: false, cutoffs: Vec::new() }
    }

    pub fn classifies(&self) -> bool {
        let Pipeline { learner, selector, .. } = self.pipeline;
        self.classify || !self.cutoffs.is_empty() || learner.needs_classes() || selector == Selector::PcaLda
    }

    pub fn wanted_curves(&self) -> &'static [Curve] {
        match self.features {
            Features::Measures => &[],
            Features::Radius => &[Curve::Radius],
            Features::Residue => &[Curve::Residue],
            Features::Both => &[Curve::Radius, Curve::Residue],
        }
    }
}

impl std::fmt::Display for Recipe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { task, target, .. } = self;
        f.pad(&match &self.method {
            Method::Preset(preset) => format!("{preset} for {target}"),
            Method::Plan(Plan { features: Features::Measures, pipeline, .. }) => {
                format!("{task} {} for {target}", pipeline.learner)
            }
            Method::Plan(Plan { features, pipeline, .. }) => {
                format!("{task} {features} {} for {target}", pipeline.learner)
            }
        })
    }
}
