//! Learners: numbers in, numbers out. Knows nothing of tremor.

pub mod algebra;
mod anfis;
pub mod bayes;
pub mod cgp;
mod dataset;
mod discriminant;
pub mod folds;
mod forest;
mod inputs;
pub mod lasso;
mod neighbours;
mod pipeline;
pub mod reservoir;
pub mod selection;
mod svm;

pub use dataset::Dataset;
pub use inputs::{Inputs, Scaling, Selector};
pub use pipeline::{Fit, Learner, Pipeline, Predictor, TABLE};
use serde::{Deserialize, Serialize};

/// A linear predictor with few terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linear {
    /// The prediction for a row that is average in every term.
    pub centre: f64,
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub column: usize,
    pub mean: f64,
    pub sd: f64,
    /// Per standard deviation.
    pub weight: f64,
}

impl Term {
    /// An absent value counts as average.
    pub fn effect(&self, row: &[f64]) -> f64 {
        row.get(self.column)
            .filter(|value| !value.is_nan())
            .map_or(0.0, |value| self.weight * (value - self.mean) / self.sd)
    }
}

impl Linear {
    pub fn predict(&self, row: &[f64]) -> f64 {
        self.centre + self.terms.iter().map(|term| term.effect(row)).sum::<f64>()
    }
}

/// The mean of several answers, part by part.
pub fn mean_of(answers: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Vec<f64> {
    let (mut sums, mut count) = (Vec::new(), 0.0);
    for answer in answers {
        sums.resize(answer.as_ref().len(), 0.0);
        crate::simd::add_scaled(&mut sums, 1.0, answer.as_ref());
        count += 1.0;
    }
    sums.into_iter().map(|sum| sum / count).collect()
}
