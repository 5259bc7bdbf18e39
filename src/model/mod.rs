//! Joins measures to learners: cases, validation, cards and model files. Knows nothing of storage.

mod card;
pub mod classes;
mod ensemble;
pub mod evaluation;
mod file;
mod insights;
mod likeness;
mod preset;
mod recipe;
mod scoring;
mod study;
mod training;
mod validation;

pub use card::{Card, Spread, Usage};
pub use classes::Classification;
pub use ensemble::{Ensemble, Fitted};
pub use file::ModelFileError;
pub use insights::{Band, Contrast, Evolved, Insights, Rival};
pub use likeness::Likeness;
pub use preset::{Kind, Preset, Size};
pub use recipe::{Features, Method, Plan, Recipe};
pub use scoring::{Case, NoScore, Raw, Score};
pub use study::{Fold, Study};
pub use training::{Labelled, Shortfall, Training};
pub use validation::{HeldOut, Judged, Metrics, Scheme, Validation};

use serde::{Deserialize, Serialize};

use crate::learn::reservoir::Reservoir;
use crate::learn::{Linear, Predictor};

/// A trained model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub recipe: Recipe,
    /// The version of the measures that it reads.
    pub method: u32,
    /// The scale's top grade.
    pub top: f64,
    pub synthetic: bool,
    pub familiar: scoring::Familiar,
    /// Nine in ten held-out ratings lay within this of the score.
    pub margin: f64,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Members(Preset, Vec<Member>),
    Pipeline(Box<Trained>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trained {
    pub predictor: Predictor,
    /// Empty where it gives a value.
    classes: Vec<String>,
    /// Of the held-out cases.
    confusion: Vec<Vec<u32>>,
    /// The margin that always giving the mean would need.
    blind_margin: f64,
}

impl Model {
    pub fn classes(&self) -> &[String] {
        if let Body::Pipeline(trained) = &self.body { &trained.classes } else { &[] }
    }

    pub fn learnt_the_same_as(&self, other: &Self) -> bool {
        match (&self.body, &other.body) {
            (Body::Pipeline(own), Body::Pipeline(other)) => own.predictor == other.predictor,
            (own, other) => own == other,
        }
    }

    /// Whether patients' rows can be read back from it, so that it may not leave the clinic.
    pub fn holds_rows(&self) -> bool {
        matches!(&self.body, Body::Pipeline(trained) if trained.predictor.holds_rows())
    }
}

/// One LASSO model. Its columns are the 23 features, where the kind has them, and then its reservoir's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub reservoir: Option<Reservoir>,
    pub linear: Linear,
}

/// The paper's Equation 14: a prediction may pass the ends of the scale by half a point at most.
fn limited(prediction: f64, top: f64) -> f64 {
    let end = prediction.clamp(0.0, top);
    end + 0.5 * (prediction - end).tanh()
}
