//! A first-order Sugeno system with Gaussian memberships, started from fuzzy c-means.
//!
//! Source: "Data-Driven Models for Objective Grading Improvement of Parkinson's Disease".
//! Deviation: the rules' least squares have a slight ridge, since a clinic has few patients for so many weights.

use faer::Mat;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::Dataset;
use super::algebra::{ridge, softmax, squared_distance};
use crate::simd::dot;
use crate::stats::{mean, population_sd, random};

const RULES: usize = 2;
const EPOCHS: usize = 40;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anfis(Vec<Rule>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rule {
    /// Each input's centre and width.
    bells: Vec<(f64, f64)>,
    /// For each input's distance from its centre, in widths.
    slopes: Vec<f64>,
    level: f64,
}

impl Rule {
    fn offsets(&self, row: &[f64]) -> Vec<f64> {
        self.bells.iter().zip(row).map(|((centre, width), value)| (value - centre) / width).collect()
    }
}

/// Fuzzy c-means with exponent 2. Gives each cluster's centre and spread in each column.
fn clusters(data: &Dataset, seed: u64) -> Vec<Vec<(f64, f64)>> {
    let (mut random, columns) = (random(seed, 0), (0..data.columns).map(|at| data.column(at)).collect::<Vec<_>>());
    let mut shares: Vec<Vec<f64>> =
        (0..data.rows()).map(|_| softmax((0..RULES).map(|_| 5.0 * random.random::<f64>()).collect())).collect();
    let weights = |shares: &[Vec<f64>], cluster: usize| {
        softmax(shares.iter().map(|own| 2.0 * own[cluster].max(1e-100).ln()).collect())
    };
    for _ in 0..200 {
        let centre = |weights: Vec<f64>| columns.iter().map(|column| dot(column, &weights)).collect::<Vec<_>>();
        let centres: Vec<_> = (0..RULES).map(|cluster| centre(weights(&shares, cluster))).collect();
        let mut moved: f64 = 0.0;
        for (row, own) in shares.iter_mut().enumerate() {
            let new = softmax(
                centres.iter().map(|centre| -squared_distance(centre, data.row(row)).max(1e-100).ln()).collect(),
            );
            moved = moved.max((new[0] - own[0]).abs());
            *own = new;
        }
        if moved < 1e-5 {
            break;
        }
    }
    let bell = |column: &Vec<f64>, weights: &[f64]| {
        let centre = dot(column, weights);
        let variance: f64 = column.iter().zip(weights).map(|(value, weight)| weight * (value - centre).powi(2)).sum();
        (centre, variance.sqrt().max(0.3 * population_sd(column)).max(1e-9))
    };
    let bells = |weights: Vec<f64>| columns.iter().map(|column| bell(column, &weights)).collect();
    (0..RULES).map(|cluster| bells(weights(&shares, cluster))).collect()
}

impl Anfis {
    /// Each rule's offsets, and its share of the answer.
    fn fire(&self, row: &[f64]) -> (Vec<Vec<f64>>, Vec<f64>) {
        let offsets: Vec<Vec<f64>> = self.0.iter().map(|rule| rule.offsets(row)).collect();
        let shares = softmax(offsets.iter().map(|own| -dot(own, own) / 2.0).collect());
        (offsets, shares)
    }

    fn outputs(&self, offsets: &[Vec<f64>]) -> Vec<f64> {
        self.0.iter().zip(offsets).map(|(rule, own)| rule.level + dot(&rule.slopes, own)).collect()
    }

    pub fn predict(&self, row: &[f64]) -> f64 {
        let (offsets, shares) = self.fire(row);
        dot(&shares, &self.outputs(&offsets))
    }

    fn solve_rules(&mut self, data: &Dataset) {
        let (each, usual) = (data.columns + 1, mean(&data.labels));
        let fired: Vec<_> = (0..data.rows()).map(|row| self.fire(data.row(row))).collect();
        let term =
            |row: usize, at: usize| fired[row].1[at / each] * fired[row].0[at / each].get(at % each).unwrap_or(&1.0);
        let (x, y) = (
            Mat::from_fn(data.rows(), RULES * each, term),
            Mat::from_fn(data.rows(), 1, |row, _| data.labels[row] - usual),
        );
        let solved = ridge(x.as_ref(), y.as_ref(), 1.0);
        for (rule, own) in self.0.iter_mut().zip(solved.col_as_slice(0).chunks(each)) {
            (rule.slopes, rule.level) = (own[..data.columns].to_vec(), usual + own[data.columns]);
        }
    }

    /// Moves the memberships down the squared error's gradient, by `step` widths in all.
    fn descend(&mut self, data: &Dataset, step: f64) {
        let mut gradient = vec![0.0; 2 * RULES * data.columns];
        for (row, label) in data.labels.iter().enumerate() {
            let (offsets, shares) = self.fire(data.row(row));
            let outputs = self.outputs(&offsets);
            let answer = dot(&shares, &outputs);
            for (at, (pair, offset)) in gradient.chunks_mut(2).zip(offsets.iter().flatten()).enumerate() {
                let pull =
                    (answer - label) * shares[at / data.columns] * (outputs[at / data.columns] - answer) * offset;
                (pair[0], pair[1]) = (pair[0] + pull, pair[1] + pull * offset);
            }
        }
        let scale = step / dot(&gradient, &gradient).sqrt().max(1e-100);
        for ((centre, width), pair) in self.0.iter_mut().flat_map(|rule| &mut rule.bells).zip(gradient.chunks(2)) {
            (*centre, *width) = (*centre - scale * pair[0] * *width, *width * (-scale * pair[1]).exp());
        }
    }

    pub fn fit(data: &Dataset, seed: u64) -> Self {
        let mut system = Self(
            clusters(data, seed).into_iter().map(|bells| Rule { bells, slopes: Vec::new(), level: 0.0 }).collect(),
        );
        system.solve_rules(data);
        for epoch in 0..EPOCHS {
            system.descend(data, 0.1 * (1.0 - epoch as f64 / EPOCHS as f64));
            system.solve_rules(data);
        }
        system
    }
}
