//! Honest figures for any learner: splits by patient, held-out errors, baselines and intervals.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Classification;
use crate::domain::words;
use crate::learn::lasso::Problem;
use crate::learn::{Dataset, folds};
use crate::stats::{Estimate, Line, bootstrap, mean, quantile, random};

words! {
    /// How rows are held out. `NoisyFiveFold` adds Gaussian noise of 0.01 to what the learner sees.
    pub enum Scheme { LeaveOneOut, HoldOut, FiveFold, NoisyFiveFold, TenFold }
}

pub struct Splits {
    /// The rows that each outer split holds out.
    folds: Vec<Vec<usize>>,
    pub noise: f64,
    pub in_words: String,
}

/// One held-out case. For classes, the label and the answer are their places.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldOut {
    pub id: i64,
    pub fold: usize,
    pub label: f64,
    pub answer: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Judged {
    Values(Box<Validation>),
    Classes(Classification),
}

/// What the LASSO made of the held-out rows, under λ_MIN and under λ_1SE.
pub struct Penalised {
    /// In the order of [`Splits::rows`].
    pub predictions: [Vec<f64>; 2],
    /// The geometric means over splits.
    pub penalties: [f64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// `None` where the predictions do not vary.
    pub r: Option<Estimate>,
    pub rmse: Estimate,
    pub mae: Estimate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    pub metrics: Metrics,
    /// From always predicting the training side's mean.
    pub mean_only: Metrics,
    pub age_only: Option<Metrics>,
    /// How far the mean squared error falls below that of `mean_only`.
    pub gain: Estimate,
    /// Nine in ten errors are within this.
    pub margin: f64,
    /// Each held-out label with its prediction.
    pub points: Vec<(f64, f64)>,
}

impl Scheme {
    pub fn splits(self, data: &Dataset, seed: u64) -> Splits {
        let dealt = |count: usize| folds::by_group(&data.groups, &data.labels, count, &mut random(seed, u64::MAX));
        let (folds, in_words) = match self {
            Self::LeaveOneOut => (dealt(data.rows()), "one group left out at a time"),
            Self::HoldOut => (dealt(4).into_iter().take(1).collect(), "a quarter of groups held out"),
            Self::FiveFold => (dealt(5), "5 folds by group"),
            Self::NoisyFiveFold => (dealt(5), "5 folds by group, with noise"),
            Self::TenFold => (dealt(10), "10 folds by group"),
        };
        Splits { folds, noise: if self == Self::NoisyFiveFold { 0.01 } else { 0.0 }, in_words: in_words.into() }
    }
}

impl Splits {
    /// Five folds, so that every row is held out once.
    pub fn five_fold(data: &Dataset, seed: u64) -> Self {
        Scheme::FiveFold.splits(data, seed)
    }

    /// The circle paper's one split, 60% to 40% and stratified by score, but by patient.
    pub fn sixty_forty(data: &Dataset, seed: u64) -> Self {
        let mut held_out: Vec<usize> = Self::five_fold(data, seed).folds.into_iter().take(2).flatten().collect();
        held_out.sort_unstable();
        Self { folds: vec![held_out], noise: 0.0, in_words: "40% of groups held out".into() }
    }

    /// For a model that was trained elsewhere.
    pub fn nothing_trained(data: &Dataset) -> Self {
        Self { folds: vec![(0..data.rows()).collect()], noise: 0.0, in_words: "trained elsewhere, checked here".into() }
    }

    pub fn count(&self) -> usize {
        self.folds.len()
    }

    pub fn fold(&self, index: usize) -> &[usize] {
        &self.folds[index]
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.folds.iter().flatten().copied()
    }

    /// `answers` are in the order of [`Self::rows`]. `ages` has one entry for each row of `data`, or is empty.
    pub fn judge(
        &self,
        data: &Dataset,
        classes: &[String],
        answers: &[Vec<f64>],
        ages: &[Option<f64>],
    ) -> Option<Judged> {
        match classes {
            [] => Some(Judged::Values(Box::new(self.validate(data, &answers.concat(), ages)?))),
            _ => self.classify(data, classes, answers, ages).map(Judged::Classes),
        }
    }

    pub fn held_out(&self, data: &Dataset, answers: &[Vec<f64>], id: impl Fn(usize) -> i64) -> Vec<HeldOut> {
        let rows = self.folds.iter().enumerate().flat_map(|(fold, rows)| rows.iter().map(move |row| (fold, *row)));
        let one = |((fold, row), answer): ((usize, usize), &Vec<f64>)| HeldOut {
            id: id(row),
            fold,
            label: data.labels[row],
            answer: data.answer(answer),
        };
        rows.zip(answers).map(one).collect()
    }

    /// Scaling, filling and tuning see only each split's training side.
    pub fn lasso(&self, data: &Dataset, repeats: usize, seed: u64) -> Penalised {
        let mut held_out = Penalised { predictions: [Vec::new(), Vec::new()], penalties: [1.0; 2] };
        for (split, test) in self.folds.iter().enumerate() {
            let problem = Problem::new(data, &folds::complement(test, data.labels.len()));
            for (rule, penalty) in problem.tune(repeats, &mut random(seed, split as u64)).into_iter().enumerate() {
                let fit = problem.fit(penalty);
                held_out.predictions[rule].extend(test.iter().map(|row| fit.predict(data.row(*row))));
                held_out.penalties[rule] *= penalty.powf(1.0 / self.folds.len() as f64);
            }
        }
        held_out
    }

    /// Predictions from a straight line in one variable. An absent value gets the mean.
    fn line_in(&self, labels: &[f64], variable: &[Option<f64>]) -> Vec<f64> {
        let predict = |test: &Vec<usize>| {
            let mut train = folds::complement(test, labels.len());
            if train.is_empty() {
                train.clone_from(test);
            }
            let overall = mean(&train.iter().map(|row| labels[*row]).collect::<Vec<_>>());
            let (x, y): (Vec<f64>, Vec<f64>) =
                train.iter().filter_map(|row| Some((variable[*row]?, labels[*row]))).unzip();
            let line = (x.len() > 1).then(|| Line::fit(&x, &y));
            test.iter().map(|row| line.zip(variable[*row]).map_or(overall, |(line, x)| line.at(x))).collect::<Vec<_>>()
        };
        self.folds.iter().flat_map(predict).collect()
    }

    /// Sums of per-row terms for each group, ready for the bootstrap.
    pub(super) fn by_group<const N: usize>(
        &self,
        data: &Dataset,
        terms: impl Fn(usize, f64) -> [f64; N],
    ) -> Vec<[f64; N]> {
        let mut sums: BTreeMap<usize, [f64; N]> = BTreeMap::new();
        for (place, row) in self.rows().enumerate() {
            let sums = sums.entry(data.groups[row]).or_insert([0.0; N]);
            sums.iter_mut().zip(terms(place, data.labels[row])).for_each(|(sum, term)| *sum += term);
        }
        sums.into_values().collect()
    }

    /// Pearson's r between the labels and one value for each held-out row. NaN marks an absent value.
    pub fn correlation(&self, data: &Dataset, values: &[f64]) -> Option<Estimate> {
        let origin = *values.iter().find(|value| !value.is_nan())?;
        let sums = self.by_group(data, |place, y| match values[place] - origin {
            x if x.is_nan() => [0.0; 6],
            x => [1.0, x, y, x * x, y * y, x * y],
        });
        bootstrap(&sums, 0, |[n, x, y, xx, yy, xy]| {
            let (spread_x, spread_y) = (n * xx - x * x, n * yy - y * y);
            (spread_x > 1e-12 * n * xx && spread_y > 1e-12 * n * yy)
                .then(|| (n * xy - x * y) / (spread_x * spread_y).sqrt())
        })
    }

    fn metrics(&self, data: &Dataset, predictions: &[f64]) -> Option<Metrics> {
        let errors =
            self.by_group(data, |at, label| [1.0, (predictions[at] - label).powi(2), (predictions[at] - label).abs()]);
        Some(Metrics {
            r: self.correlation(data, predictions),
            rmse: bootstrap(&errors, 0, |[n, squares, _]| Some((squares / n).sqrt()))?,
            mae: bootstrap(&errors, 0, |[n, _, sizes]| Some(sizes / n))?,
        })
    }

    /// `None` where nothing was held out.
    fn validate(&self, data: &Dataset, predictions: &[f64], ages: &[Option<f64>]) -> Option<Validation> {
        let means = self.line_in(&data.labels, &vec![None; data.labels.len()]);
        let gains =
            self.by_group(data, |at, label| [1.0, (means[at] - label).powi(2) - (predictions[at] - label).powi(2)]);
        let points: Vec<(f64, f64)> =
            self.rows().map(|row| data.labels[row]).zip(predictions.iter().copied()).collect();

        let has_ages = ages.iter().any(Option::is_some);
        Some(Validation {
            metrics: self.metrics(data, predictions)?,
            mean_only: Metrics { r: None, ..self.metrics(data, &means)? },
            age_only: has_ages.then(|| self.metrics(data, &self.line_in(&data.labels, ages))).flatten(),
            gain: bootstrap(&gains, 0, |[n, gain]| Some(gain / n))?,
            margin: margin_90(points.iter().map(|(label, prediction)| label - prediction)),
            points,
        })
    }
}

/// The size within which nine in ten errors lie. The conformal rank allows for how few were seen.
pub fn margin_90(errors: impl Iterator<Item = f64>) -> f64 {
    let sizes: Vec<f64> = errors.map(f64::abs).collect();
    quantile(&sizes, 0.9 * (1.0 + 1.0 / sizes.len() as f64))
}

impl Judged {
    /// A model of pure noise beats the baseline one time in ten, so the whole interval must.
    pub fn beats_the_baseline(&self) -> bool {
        match self {
            Self::Values(values) => values.gain.low > 1e-9,
            Self::Classes(classes) => classes.gain.low > 1e-9,
        }
    }

    pub fn baseline(&self) -> &'static str {
        if self.classes().is_empty() { "the mean" } else { "the commonest class" }
    }

    pub fn classes(&self) -> &[String] {
        if let Self::Classes(judged) = self { &judged.classes } else { &[] }
    }

    pub fn figure_names(&self) -> [&'static str; 2] {
        if self.classes().is_empty() { ["r", "RMSE"] } else { ["Accuracy", "AUC"] }
    }

    pub fn figures(&self) -> [Option<f64>; 2] {
        match self {
            Self::Values(values) => [values.metrics.r, Some(values.metrics.rmse)],
            Self::Classes(classes) => [Some(classes.accuracy), classes.auc],
        }
        .map(|estimate| Some(estimate?.value))
    }
}
