//! The LASSO's solution as its penalty falls. It is a straight line between the points where a feature joins or leaves.
//!
//! Source: Efron, Hastie, Johnstone and Tibshirani, "Least angle regression".

use super::Problem;
use crate::simd::{add_scaled, dot, vectorised};

/// A feature with less variance than this, alone or beyond the active ones, has nothing of its own to add.
const LEAST_VARIANCE: f64 = 1e-9;

/// The path for a problem less some held-out rows. Its products are the whole problem's less theirs.
pub struct Path<'a> {
    problem: &'a Problem,
    held_out: &'a [usize],
    rows: f64,
    label_mean: f64,
    means: Vec<f64>,
    inverse_sds: Vec<f64>,
    penalty: f64,
    /// Each feature's correlation with the residual, and how fast that falls with the penalty.
    correlations: Vec<f64>,
    rates: Vec<f64>,
    may_join: Vec<bool>,
    active: Vec<Active>,
    /// The rows of the lower Cholesky factor of the active features' correlations.
    factor: Vec<Vec<f64>>,
    /// The next bend, and the penalty at which it comes.
    next: (Bend, f64),
    bends_left: usize,
}

struct Active {
    column: usize,
    sign: f64,
    weight: f64,
    /// The weight's gain for each unit that the penalty falls.
    velocity: f64,
    /// With every feature.
    correlations: Vec<f64>,
}

#[derive(Clone, Copy)]
enum Bend {
    Joins { column: usize },
    Leaves { place: usize },
}

impl<'a> Path<'a> {
    pub fn new(problem: &'a Problem, held_out: &'a [usize]) -> Self {
        let columns = problem.columns;
        let rows = (problem.labels.len() - held_out.len()) as f64;
        let mut means = vec![0.0; columns];
        let mut squares: Vec<f64> = problem.gram.iter().step_by(columns + 1).copied().collect();
        let mut correlations = problem.label_products.clone();
        vectorised!(for index in held_out {
            let row = problem.row(*index);
            add_scaled(&mut means, -1.0 / rows, row);
            add_scaled(&mut correlations, -problem.labels[*index], row);
            squares.iter_mut().zip(row).for_each(|(sum, value)| *sum -= value * value);
        });
        let label_mean = -held_out.iter().map(|index| problem.labels[*index]).sum::<f64>() / rows;
        let variances = squares.iter().zip(&means).map(|(sum, mean)| sum / rows - mean * mean);
        let inverse_sds: Vec<f64> =
            variances.map(|v| if v > LEAST_VARIANCE { v.sqrt().recip() } else { 0.0 }).collect();
        for ((sum, mean), inverse_sd) in correlations.iter_mut().zip(&means).zip(&inverse_sds) {
            *sum = (*sum / rows - mean * label_mean) * inverse_sd;
        }
        let first = (0..columns).max_by(|a, b| correlations[*a].abs().total_cmp(&correlations[*b].abs())).unwrap_or(0);
        let penalty = correlations[first].abs();
        Self {
            problem,
            held_out,
            rows,
            label_mean,
            means,
            may_join: vec![true; columns],
            inverse_sds,
            penalty,
            correlations,
            rates: vec![0.0; columns],
            active: Vec::new(),
            factor: Vec::new(),
            next: (Bend::Joins { column: first }, penalty),
            // Ties can make the bends cycle. No honest path has nearly this many.
            bends_left: 50 * columns + 100,
        }
    }

    /// Each active column with its weight, in the problem's own standardisation.
    pub fn weights(&self) -> impl Iterator<Item = (usize, f64)> {
        self.active.iter().map(|feature| (feature.column, feature.weight * self.inverse_sds[feature.column]))
    }

    /// The mean squared error on the held-out rows, at a penalty no higher than the last.
    pub fn held_out_error(&mut self, penalty: f64) -> f64 {
        self.descend_to(penalty);
        let weights: Vec<(usize, f64)> = self.weights().collect();
        let offset = self.label_mean - weights.iter().map(|(column, weight)| weight * self.means[*column]).sum::<f64>();
        let error = |index: &usize| {
            let row = self.problem.row(*index);
            offset + weights.iter().map(|(column, weight)| weight * row[*column]).sum::<f64>()
                - self.problem.labels[*index]
        };
        self.held_out.iter().map(|index| error(index).powi(2)).sum::<f64>() / self.held_out.len() as f64
    }

    pub fn descend_to(&mut self, penalty: f64) {
        vectorised!(while self.penalty > penalty && self.bends_left > 0 {
            let (bend, bend_penalty) = self.next;
            let reached = bend_penalty.max(penalty);
            let fall = self.penalty - reached;
            add_scaled(&mut self.correlations, -fall, &self.rates);
            self.active.iter_mut().for_each(|feature| feature.weight += fall * feature.velocity);
            self.penalty = reached;
            if bend_penalty > penalty {
                match bend {
                    Bend::Joins { column } => self.join(column),
                    Bend::Leaves { place } => self.leave(place),
                }
                self.aim();
                self.bends_left -= 1;
            }
        });
    }

    #[inline(always)]
    fn join(&mut self, column: usize) {
        self.may_join[column] = false;
        let mut correlations = self.problem.gram[column * self.problem.columns..][..self.problem.columns].to_vec();
        let (quads, rest) = self.held_out.as_chunks::<4>();
        for quad in quads {
            let rows = quad.map(|index| self.problem.row(index));
            add_four(&mut correlations, rows.map(|row| -row[column]), rows);
        }
        for row in rest.iter().map(|index| self.problem.row(*index)) {
            add_scaled(&mut correlations, -row[column], row);
        }
        let (share, own_mean, own_inverse_sd) = (self.rows.recip(), self.means[column], self.inverse_sds[column]);
        for ((sum, mean), inverse_sd) in correlations.iter_mut().zip(&self.means).zip(&self.inverse_sds) {
            *sum = (*sum * share - mean * own_mean) * inverse_sd * own_inverse_sd;
        }
        let mut row = self.solve_lower(self.active.iter().map(|feature| correlations[feature.column]).collect());
        let own_variance = correlations[column] - dot(&row, &row);
        if own_variance > LEAST_VARIANCE {
            row.push(own_variance.sqrt());
            self.factor.push(row);
            let sign = self.correlations[column].signum();
            self.active.push(Active { column, sign, weight: 0.0, velocity: 0.0, correlations });
        }
    }

    #[inline(always)]
    fn leave(&mut self, place: usize) {
        self.active.remove(place);
        self.factor.remove(place);
        // Givens rotations make the factor triangular again.
        for pivot in place..self.factor.len() {
            let (a, b) = (self.factor[pivot][pivot], self.factor[pivot][pivot + 1]);
            let length = (a * a + b * b).sqrt();
            let (cos, sin) = (a / length, b / length);
            for row in &mut self.factor[pivot..] {
                (row[pivot], row[pivot + 1]) =
                    (cos * row[pivot] + sin * row[pivot + 1], cos * row[pivot + 1] - sin * row[pivot]);
            }
            self.factor[pivot].pop();
        }
        // A feature that was turned away as redundant may now have something to add.
        self.may_join.fill(true);
        self.active.iter().for_each(|feature| self.may_join[feature.column] = false);
    }

    #[inline(always)]
    fn solve_lower(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (place, row) in self.factor.iter().enumerate() {
            values[place] = (values[place] - dot(&row[..place], &values)) / row[place];
        }
        values
    }

    /// Finds the direction of the next straight piece, and the bend that ends it.
    #[inline(always)]
    fn aim(&mut self) {
        let mut velocities = self.solve_lower(self.active.iter().map(|feature| feature.sign).collect());
        for (place, row) in self.factor.iter().enumerate().rev() {
            let velocity = velocities[place] / row[place];
            add_scaled(&mut velocities[..place], -velocity, row);
            self.active[place].velocity = velocity;
        }
        self.rates.fill(0.0);
        let (quads, rest) = self.active.as_chunks::<4>();
        for quad in quads.iter().map(<[Active; 4]>::each_ref) {
            add_four(
                &mut self.rates,
                quad.map(|feature| feature.velocity),
                quad.map(|feature| &feature.correlations[..]),
            );
        }
        for feature in rest {
            add_scaled(&mut self.rates, feature.velocity, &feature.correlations);
        }

        let (mut bend, mut fall) = (self.next.0, self.penalty);
        for (column, (correlation, rate)) in self.correlations.iter().zip(&self.rates).enumerate() {
            // Most features are far from joining, and this test needs no division.
            if (correlation - fall * rate).abs() > self.penalty - fall && self.may_join[column] {
                let sign = (correlation - fall * rate).signum();
                let closing = 1.0 - sign * rate;
                if closing > 1e-10 {
                    (bend, fall) =
                        (Bend::Joins { column }, ((self.penalty - sign * correlation) / closing).clamp(0.0, fall));
                }
            }
        }
        for (place, feature) in self.active.iter().enumerate() {
            if feature.velocity * feature.sign < 0.0 && -feature.weight / feature.velocity < fall {
                (bend, fall) = (Bend::Leaves { place }, (-feature.weight / feature.velocity).max(0.0));
            }
        }
        self.next = (bend, self.penalty - fall);
    }
}

/// Four [`add_scaled`] in one pass over the target.
#[inline(always)]
fn add_four(target: &mut [f64], factors: [f64; 4], [a, b, c, d]: [&[f64]; 4]) {
    for ((((target, a), b), c), d) in target.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        *target += (factors[0] * a + factors[1] * b) + (factors[2] * c + factors[3] * d);
    }
}
