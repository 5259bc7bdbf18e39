//! Support vector machines with a Gaussian kernel. Checked against: scikit-learn's SVC and SVR.

mod solver;
use serde::{Deserialize, Serialize};

use super::Dataset;
use super::algebra::{softmax, squared_distance};
use crate::stats::{mean, population_sd};

/// In standard deviations of the labels.
const EPSILON: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Svm {
    Value {
        machine: Machine,
        mean: f64,
        sd: f64,
    },
    /// One machine for each pair of classes, positive for the first.
    Classes {
        classes: usize,
        duels: Vec<(usize, usize, Machine)>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    gamma: f64,
    offset: f64,
    /// Training rows, each with its weight.
    support: Vec<(f64, Vec<f64>)>,
}

impl Machine {
    fn fit(rows: &[&[f64]], gamma: f64, wanted: &[(f64, f64)]) -> Self {
        let (weights, offset) = solver::solve(rows, gamma, wanted);
        let support = weights.into_iter().zip(rows).filter(|(weight, _)| *weight != 0.0);
        Self { gamma, offset, support: support.map(|(weight, row)| (weight, row.to_vec())).collect() }
    }

    fn decide(&self, row: &[f64]) -> f64 {
        let pull = |(weight, own): &(f64, Vec<f64>)| weight * (-self.gamma * squared_distance(own, row)).exp();
        self.offset + self.support.iter().map(pull).sum::<f64>()
    }
}

impl Svm {
    /// With no `gamma`, it is one over the summed variance, as scikit-learn's `scale`.
    pub fn fit(data: &Dataset, cost: f64, gamma: Option<f64>) -> Self {
        let gamma = gamma.unwrap_or((data.columns as f64 * population_sd(&data.values).powi(2)).max(1e-12).recip());
        if data.classes == 0 {
            let (mean, sd) = (mean(&data.labels), population_sd(&data.labels).max(1e-12));
            let edge =
                |side: f64| data.labels.iter().map(move |label| ((label - mean) / sd - side * EPSILON, side * cost));
            let rows: Vec<_> = (0..data.rows()).map(|row| data.row(row)).collect();
            let machine = Machine::fit(&rows, gamma, &edge(1.0).chain(edge(-1.0)).collect::<Vec<_>>());
            return Self::Value { machine, mean, sd };
        }
        let counts = data.class_counts();
        let duel = |(first, second): (usize, usize)| {
            let rows = (0..data.rows()).filter(|row| [first, second].contains(&data.class(*row)));
            let wanted = |row: usize| if data.class(row) == first { (1.0, cost) } else { (-1.0, -cost) };
            let (rows, wanted): (Vec<_>, Vec<_>) = rows.map(|row| (data.row(row), wanted(row))).unzip();
            let machine = match counts[first].min(counts[second]) {
                0.0 => Machine { gamma: 0.0, offset: (counts[first] - counts[second]).signum(), support: Vec::new() },
                _ => Machine::fit(&rows, gamma, &wanted),
            };
            (first, second, machine)
        };
        let pairs = (0..data.classes).flat_map(|second| (0..second).map(move |first| (first, second)));
        Self::Classes { classes: data.classes, duels: pairs.map(duel).collect() }
    }

    pub fn predict(&self, row: &[f64]) -> Vec<f64> {
        match self {
            Self::Value { machine, mean, sd } => vec![mean + sd * machine.decide(row)],
            Self::Classes { classes, duels } => {
                let decisions: Vec<f64> = duels.iter().map(|(.., machine)| machine.decide(row)).collect();
                let standing = |class: usize| {
                    let own = duels.iter().zip(&decisions).filter(|((a, b, _), _)| class == *a || class == *b);
                    let leads = own.map(|((first, ..), decision)| if class == *first { *decision } else { -decision });
                    let (votes, lead) =
                        leads.fold((0.0, 0.0), |(votes, sum), lead| (votes + f64::from(lead > 0.0), sum + lead));
                    // Among several classes, votes decide and the summed lead only breaks a tie.
                    if *classes == 2 { lead } else { votes + lead / (3.0 * (lead.abs() + 1.0)) }
                };
                softmax((0..*classes).map(standing).collect())
            }
        }
    }
}
