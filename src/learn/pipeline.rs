//! Inputs and a learner, fitted together on one training side.

use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::algebra::{Affine, centred, ridge, softmax};
use super::anfis::Anfis;
use super::bayes::Bayes;
use super::cgp::{Evolution, Fitness, Program};
use super::forest::Forest;
use super::inputs::{Inputs, Scaling, Selector};
use super::lasso::Problem;
use super::neighbours::Neighbours;
use super::svm::Svm;
use super::{Dataset, Linear, discriminant, folds, mean_of};
use crate::domain::words;
use crate::stats::random;

words! {
    /// `Table` takes the best of [`TABLE`] by an inner split. `Auto` averages three unlike learners.
    pub enum Learner { Lasso, Linear, Svm, Forest, Anfis, Knn, Lda, Bayes, Cgp, Table, Auto }
}

/// The wearable paper's selectors and learners.
pub const TABLE: ([Selector; 5], [Learner; 4]) = (
    [Selector::Cfs, Selector::Pca, Selector::Pearson, Selector::Chi2, Selector::Wrapper],
    [Learner::Svm, Learner::Forest, Learner::Anfis, Learner::Linear],
);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub scaling: Scaling,
    pub selector: Selector,
    pub learner: Learner,
    /// How many columns a ranker keeps; otherwise one for every ten groups, and at least three.
    pub keep: Option<usize>,
    /// The SVM's C.
    pub cost: f64,
    pub neighbours: usize,
    pub fitness: Fitness,
}

/// Gives one value, or a score for each class that is highest for the likeliest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Predictor {
    /// For [`Learner::Table`], the winner.
    pub pipeline: Pipeline,
    pub inputs: Inputs,
    pub fit: Fit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fit {
    /// No column varied.
    Usual(Vec<f64>),
    Lasso(Vec<Linear>),
    Linear(Affine),
    Svm(Svm),
    Forest(Forest),
    Anfis(Vec<Anfis>),
    Knn(Neighbours),
    Lda(Affine),
    Bayes(Bayes),
    /// Every run. The first is the one that predicts.
    Cgp(Vec<Program>),
    /// Of fits that see each column as its place among these quantiles.
    Mean(Vec<Vec<f64>>, Vec<Fit>),
}

impl Learner {
    pub fn needs_classes(self) -> bool {
        matches!(self, Self::Lda | Self::Bayes)
    }
}

/// Each value's place among its column's quantiles, from 0 to 1, which takes the sting out of long tails.
fn ranked(quantiles: &[Vec<f64>], row: &[f64]) -> Vec<f64> {
    let place = |(knots, value): (&Vec<f64>, &f64)| {
        let (below, up_to) = (knots.partition_point(|knot| knot < value), knots.partition_point(|knot| knot <= value));
        let between = below.checked_sub(1).zip(knots.get(below)).filter(|_| below == up_to);
        let place =
            between.map(|(before, next)| before as f64 + 0.5 + (value - knots[before]) / (next - knots[before]));
        place.unwrap_or((below + up_to) as f64 / 2.0) / knots.len() as f64
    };
    quantiles.iter().zip(row).map(place).collect()
}

impl Fit {
    pub fn predict(&self, row: &[f64]) -> Vec<f64> {
        match self {
            Self::Usual(target) => target.clone(),
            Self::Lasso(each) => each.iter().map(|linear| linear.predict(row)).collect(),
            Self::Linear(affine) => affine.apply(row),
            Self::Svm(svm) => svm.predict(row),
            Self::Forest(forest) => forest.predict(row),
            Self::Anfis(each) => each.iter().map(|system| system.predict(row)).collect(),
            Self::Knn(neighbours) => neighbours.predict(row),
            Self::Lda(logs) => softmax(logs.apply(row)),
            Self::Bayes(bayes) => bayes.predict(row),
            Self::Cgp(runs) => runs.first().map(|program| program.predict(row)).unwrap_or_default(),
            Self::Mean(quantiles, fits) => mean_of(fits.iter().map(|fit| fit.predict(&ranked(quantiles, row)))),
        }
    }
}

impl Predictor {
    pub fn predict(&self, row: &[f64]) -> Vec<f64> {
        self.fit.predict(&self.inputs.apply(row))
    }

    /// With noise on the inputs, as the spiral paper's fourth validation has it.
    pub fn predict_all(&self, data: &Dataset, noise: f64, seed: u64) -> Vec<Vec<f64>> {
        let seen = noisy(data.mapped(|row| self.inputs.apply(row)), noise, seed.wrapping_add(1));
        (0..seen.rows()).map(|row| self.fit.predict(seen.row(row))).collect()
    }

    /// Whether training rows can be read back from it. A forest's leaf can be one row's label.
    pub fn holds_rows(&self) -> bool {
        !matches!(
            self.fit,
            Fit::Usual(_) | Fit::Lasso(_) | Fit::Linear(_) | Fit::Anfis(_) | Fit::Lda(_) | Fit::Bayes(_) | Fit::Cgp(_)
        )
    }
}

fn noisy(mut data: Dataset, noise: f64, seed: u64) -> Dataset {
    let mut random = random(seed, 2);
    data.values
        .iter_mut()
        .filter(|_| noise > 0.0)
        .for_each(|value| *value += noise * random.sample::<f64, _>(StandardNormal));
    data
}

impl Pipeline {
    pub fn new(learner: Learner) -> Self {
        let (scaling, selector, fitness) = (Scaling::Standard, Selector::None, Fitness::Accuracy);
        Self { scaling, selector, learner, keep: None, cost: 1.0, neighbours: 5, fitness }
    }

    pub fn fit(&self, data: &Dataset, noise: f64, seed: u64) -> Predictor {
        if self.learner == Learner::Table {
            return self.winner(data, seed).fit(data, noise, seed);
        }
        self.fit_each(data, (&[self.selector], &[self.learner]), noise, seed).swap_remove(0)
    }

    /// A predictor for each selector with each learner, row by row. Those of a row share their inputs.
    pub fn fit_each(
        &self,
        data: &Dataset,
        (selectors, learners): (&[Selector], &[Learner]),
        noise: f64,
        seed: u64,
    ) -> Vec<Predictor> {
        let inputs = Inputs::scaled(data, self.scaling);
        let scaled = data.mapped(|row| inputs.apply(row));
        let keep = self.keep.unwrap_or((data.count_groups() / 10).max(3));
        let row = |selector: &Selector| {
            let inputs = inputs.narrowed(&scaled, *selector, keep, seed);
            let seen = match &inputs.projection {
                Some(projection) => scaled.mapped(|row| projection.apply(row)),
                None => data.mapped(|row| inputs.apply(row)),
            };
            let seen = noisy(seen, noise, seed);
            let cell = |learner: &Learner| {
                let pipeline = Self { selector: *selector, learner: *learner, ..*self };
                Predictor { pipeline, inputs: inputs.clone(), fit: pipeline.learn(&seen, seed) }
            };
            learners.iter().map(cell).collect::<Vec<_>>()
        };
        selectors.par_iter().flat_map_iter(row).collect()
    }

    /// The cell of [`TABLE`] with the least error in five folds of the training side.
    fn winner(&self, data: &Dataset, seed: u64) -> Self {
        let errors = |test: Vec<usize>| {
            let (train, test) = (data.subset(&folds::complement(&test, data.rows())), data.subset(&test));
            let error =
                |cell: &Predictor| (0..test.rows()).map(|row| test.loss(row, &cell.predict(test.row(row)))).sum();
            self.fit_each(&train, (&TABLE.0, &TABLE.1), 0.0, seed).iter().map(error).collect::<Vec<f64>>()
        };
        let folds = folds::by_group(&data.groups, &data.labels, 5, &mut random(seed, 3));
        let errors = mean_of(folds.into_par_iter().map(errors).collect::<Vec<_>>());
        let best = (0..errors.len()).min_by(|a, b| errors[*a].total_cmp(&errors[*b])).unwrap_or(0);
        Self { selector: TABLE.0[best / TABLE.1.len()], learner: TABLE.1[best % TABLE.1.len()], ..*self }
    }

    /// Learners of one value take each class against the rest.
    fn learn(&self, data: &Dataset, seed: u64) -> Fit {
        match self.learner {
            _ if data.columns == 0 || data.count_groups() < 2 => {
                Fit::Usual(mean_of((0..data.rows()).map(|row| data.target(row))))
            }
            Learner::Lasso => {
                let fit = |one: Dataset| {
                    let problem = Problem::new(&one, &(0..one.rows()).collect::<Vec<_>>());
                    problem.fit(problem.tune(3, &mut random(seed, 0))[0])
                };
                Fit::Lasso(data.each_target().map(fit).collect())
            }
            Learner::Linear => {
                let ((x, origin), (y, usual)) = (centred(data.matrix()), centred(data.targets().as_ref()));
                let weights = ridge(x.as_ref(), y.as_ref(), 1e-12 * x.squared_norm_l2() + 1e-100);
                let mut affine = Affine::along(weights.as_ref(), &origin);
                crate::simd::add_scaled(&mut affine.offsets, 1.0, &usual);
                Fit::Linear(affine)
            }
            // Discriminants have unit variance within a class, and the spiral paper's γ is for those.
            Learner::Svm => Fit::Svm(Svm::fit(data, self.cost, (self.selector == Selector::PcaLda).then_some(0.1))),
            Learner::Forest => Fit::Forest(Forest::fit(data, 100, seed)),
            Learner::Anfis => Fit::Anfis(data.each_target().map(|one| Anfis::fit(&one, seed)).collect()),
            Learner::Knn => Fit::Knn(Neighbours::fit(data, self.neighbours)),
            Learner::Lda => Fit::Lda(discriminant::classifier(data)),
            Learner::Bayes => Fit::Bayes(Bayes::fit(data)),
            Learner::Cgp => Fit::Cgp(Evolution { fitness: self.fitness, ..Evolution::PAPER }.runs(data, seed)),
            Learner::Auto | Learner::Table => {
                let knots = |column: usize| {
                    let mut values = data.column(column);
                    values.sort_unstable_by(f64::total_cmp);
                    (0..=50).map(|knot| values[knot * (values.len() - 1) / 50]).collect()
                };
                let quantiles: Vec<Vec<f64>> = (0..data.columns).map(knots).collect();
                let data = data.mapped(|row| ranked(&quantiles, row));
                let member = |learner: Learner| Self { learner, selector: Selector::None, ..*self }.learn(&data, seed);
                Fit::Mean(
                    quantiles,
                    [Learner::Svm, Learner::Forest, Learner::Lasso].into_par_iter().map(member).collect(),
                )
            }
        }
    }
}
