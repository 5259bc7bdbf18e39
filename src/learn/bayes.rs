//! Bayes' rule on one measure, with a normal distribution for each class.
//!
//! Source: "Analysis of Patterns in Tremor Diagnosis Spiral Drawings for Automated Classification".
//! Deviation: a value beyond the outermost means belongs to the outermost class, however wide another class is.

use serde::{Deserialize, Serialize};

use super::Dataset;
use super::algebra::softmax;
use crate::stats::{extent, mean, sd};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bayes(Vec<Bell>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Bell {
    count: f64,
    mean: f64,
    sd: f64,
}

impl Bell {
    fn log_density(self, value: f64) -> f64 {
        (self.count.max(1e-300) / self.sd).ln() - ((value - self.mean) / self.sd).powi(2) / 2.0
    }
}

impl Bayes {
    /// On the first column.
    pub fn fit(data: &Dataset) -> Self {
        let all = data.column(0);
        let bell = |own: Vec<f64>| Bell {
            count: own.len() as f64,
            mean: mean(if own.is_empty() { &all } else { &own }),
            sd: sd(if own.len() < 2 { &all } else { &own }).max(1e-9),
        };
        Self(data.by_class(&all).into_iter().map(bell).collect())
    }

    pub fn predict(&self, row: &[f64]) -> Vec<f64> {
        let (low, high) = extent(self.0.iter().map(|bell| bell.mean));
        let value = row.first().map_or(low, |value| value.max(low).min(high));
        softmax(self.0.iter().map(|bell| bell.log_density(value)).collect())
    }

    /// Where two classes are equally likely, if that is between their means.
    pub fn boundary(&self, first: usize, second: usize) -> Option<f64> {
        let (a, b) = (self.0[first], self.0[second]);
        let is_first = |value: f64| a.log_density(value) > b.log_density(value);
        let halve = |(own, other): (f64, f64), _| match (own + other) / 2.0 {
            middle if is_first(middle) => (middle, other),
            middle => (own, middle),
        };
        (is_first(a.mean) && !is_first(b.mean)).then(|| (0..50).fold((a.mean, b.mean), halve).0)
    }
}
