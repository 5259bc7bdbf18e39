//! One pipeline on one table, fold by fold. Every fitted step sees only the fold's training side.

use serde::{Deserialize, Serialize};

use super::validation::Splits;
use crate::learn::{Dataset, Fit, Learner, Pipeline, Predictor, Selector, TABLE, folds};
use crate::stats::{correlation, mean};

pub struct Study {
    pub data: Dataset,
    /// Of the columns.
    pub names: Vec<String>,
    pub classes: Vec<String>,
    pub pipeline: Pipeline,
    pub splits: Splits,
    pub seed: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fold {
    /// For each held-out row.
    answers: Vec<Vec<f64>>,
    /// The same from each of [`Study::rivals`].
    pub(super) rivals: Vec<Vec<Vec<f64>>>,
    pub(super) runs: Vec<Run>,
}

/// One run of evolution, by its accuracy or its r.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub train: f64,
    pub test: f64,
    pub(super) columns: Vec<usize>,
}

impl Fold {
    /// In the order of [`Splits::rows`].
    pub fn answers(folds: &[Self]) -> Vec<Vec<f64>> {
        folds.iter().flat_map(|fold| fold.answers.clone()).collect()
    }
}

impl Study {
    /// The selectors and learners that are shown beside this one, on the same folds.
    pub(super) fn rivals(&self) -> (&[Selector], &[Learner]) {
        match self.pipeline.learner {
            Learner::Table => (&TABLE.0, &TABLE.1),
            Learner::Cgp => (std::slice::from_ref(&self.pipeline.selector), &[Learner::Svm, Learner::Forest]),
            _ => (&[], &[]),
        }
    }

    pub fn fold(&self, index: usize) -> Fold {
        let (rows, noise, seed) =
            (self.splits.fold(index), self.splits.noise, self.seed.wrapping_add((index as u64) << 32));
        let (train, test) = (self.data.subset(&folds::complement(rows, self.data.rows())), self.data.subset(rows));
        let predictor = self.pipeline.fit(&train, noise, seed);
        let rivals = if self.rivals().0.is_empty() {
            Vec::new()
        } else {
            self.pipeline.fit_each(&train, self.rivals(), noise, seed)
        };
        let run = |program: &crate::learn::cgp::Program| {
            let alone = Predictor {
                fit: Fit::Cgp(vec![program.clone()]),
                inputs: predictor.inputs.clone(),
                pipeline: self.pipeline,
            };
            let [train, test] = [&train, &test].map(|side| merit(side, &alone.predict_all(side, 0.0, seed)));
            let unprojected = program.used().into_iter().filter(|_| alone.inputs.projection.is_none());
            Run { train, test, columns: unprojected.map(|input| alone.inputs.columns[input].column).collect() }
        };
        Fold {
            answers: predictor.predict_all(&test, noise, seed),
            rivals: rivals.iter().map(|rival| rival.predict_all(&test, noise, seed)).collect(),
            runs: if let Fit::Cgp(programs) = &predictor.fit { programs.iter().map(run).collect() } else { Vec::new() },
        }
    }

    /// The mean absolute error, or the share misclassified, over the folds that are done.
    pub fn error_so_far(&self, done: &[Fold]) -> f64 {
        mean(
            &self
                .splits
                .rows()
                .zip(Fold::answers(done))
                .map(|(row, answer)| self.data.loss(row, &answer).sqrt())
                .collect::<Vec<_>>(),
        )
    }
}

/// Accuracy, or r.
fn merit(data: &Dataset, answers: &[Vec<f64>]) -> f64 {
    match data.classes {
        0 => correlation(&data.labels, &answers.concat()).unwrap_or(0.0),
        _ => 1.0 - mean(&answers.iter().enumerate().map(|(row, answer)| data.loss(row, answer)).collect::<Vec<_>>()),
    }
}
