//! The LASSO on standardised features, with glmnet's objective, penalty grid and cross-validation.
//!
//! Deviation: the path is followed exactly and not by coordinate descent, which crawls on collinear features.
//! Checked against: `cv.glmnet` on the same folds.

mod path;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::{Dataset, Linear, Term, folds};
use crate::domain::words;
use crate::simd::{add_scaled, dot};
use crate::stats::{Random, mean};
use path::Path;

const GRID: usize = 100;
const FOLDS: usize = 5;
/// Paths stop once the error has been above its minimum for this many penalties, and is clearly rising.
const PATIENCE: usize = 12;

words! {
    /// Which cross-validated penalty to take: the one of least error, or the strongest within one standard error.
    pub enum Penalty {
        Min,
        #[strum(to_string = "1se")]
        #[serde(rename = "1se")]
        OneSe,
    }
}

/// Training rows, standardised, with the products that every fold shares.
pub struct Problem {
    columns: usize,
    values: Vec<f64>,
    /// Less their mean.
    labels: Vec<f64>,
    groups: Vec<usize>,
    label_mean: f64,
    means: Vec<f64>,
    sds: Vec<f64>,
    gram: Vec<f64>,
    label_products: Vec<f64>,
}

impl Problem {
    pub fn new(data: &Dataset, rows: &[usize]) -> Self {
        let (columns, count) = (data.columns, rows.len() as f64);
        let mut values: Vec<f64> = rows.iter().flat_map(|row| data.row(*row)).copied().collect();
        let column_sums = |values: &[f64], term: fn(f64) -> f64| {
            let mut sums = vec![0.0; columns];
            for row in values.chunks_exact(columns) {
                sums.iter_mut()
                    .zip(row)
                    .for_each(|(sum, value)| *sum += if value.is_nan() { 0.0 } else { term(*value) });
            }
            sums
        };
        let present = column_sums(&values, |_| 1.0);
        let means: Vec<f64> =
            column_sums(&values, |value| value).iter().zip(present).map(|(sum, n)| sum / n.max(1.0)).collect();
        for row in values.chunks_exact_mut(columns) {
            row.iter_mut()
                .zip(&means)
                .for_each(|(value, mean)| *value = if value.is_nan() { 0.0 } else { *value - mean });
        }
        let sds: Vec<f64> =
            column_sums(&values, |value| value * value).iter().map(|sum| (sum / count).sqrt()).collect();
        let scales: Vec<f64> =
            sds.iter().zip(&means).map(|(sd, mean)| if *sd > 1e-12 * mean.abs() { 1.0 / sd } else { 0.0 }).collect();
        let labels: Vec<f64> = rows.iter().map(|row| data.labels[*row]).collect();
        let label_mean = mean(&labels);
        let labels: Vec<f64> = labels.iter().map(|label| label - label_mean).collect();
        let mut label_products = vec![0.0; columns];
        for (row, label) in values.chunks_exact_mut(columns).zip(&labels) {
            row.iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale);
            add_scaled(&mut label_products, *label, row);
        }
        let groups = rows.iter().map(|row| data.groups[*row]).collect();
        Self { columns, gram: gram(&values, columns), values, labels, groups, label_mean, means, sds, label_products }
    }

    fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.columns..][..self.columns]
    }

    /// From the weakest penalty that keeps every weight at zero, down in even logarithmic steps.
    pub fn grid(&self) -> Vec<f64> {
        let top = self.label_products.iter().fold(1e-12, |top, sum| sum.abs().max(top)) / self.labels.len() as f64;
        let ratio: f64 = if self.labels.len() < self.columns { 0.01 } else { 1e-4 };
        (0..GRID).map(|step| top * ratio.powf(step as f64 / (GRID - 1) as f64)).collect()
    }

    /// λ_MIN and λ_1SE, from repeated 5-fold cross-validation by group.
    pub fn tune(&self, repeats: usize, random: &mut Random) -> [f64; 2] {
        let deal = |_| folds::by_group(&self.groups, &self.labels, FOLDS, random);
        self.tune_on(&(0..repeats).map(deal).collect::<Vec<_>>())
    }

    /// The same on given folds: for each repeat, each fold's rows. There are at least two folds.
    pub fn tune_on(&self, repeats: &[Vec<Vec<usize>>]) -> [f64; 2] {
        let grid = self.grid();
        let mut paths: Vec<Path> = repeats.par_iter().flatten().map(|held_out| Path::new(self, held_out)).collect();
        let least =
            |curve: &[(f64, f64)]| (0..curve.len()).min_by(|a, b| curve[*a].0.total_cmp(&curve[*b].0)).unwrap_or(0);
        let mut curve = Vec::new();
        for penalties in grid.chunks(PATIENCE / 3) {
            let errors: Vec<Vec<f64>> = paths
                .par_iter_mut()
                .map(|path| penalties.iter().map(|penalty| path.held_out_error(*penalty)).collect())
                .collect();
            curve.extend((0..penalties.len()).map(|step| pooled(repeats, errors.iter().map(|errors| errors[step]))));
            let (best, last) = (least(&curve), curve.len() - 1);
            if last >= best + PATIENCE && curve[last].0 > curve[best].0 + 0.25 * curve[best].1 {
                break;
            }
        }
        let best = least(&curve);
        let simplest = curve.iter().position(|(error, _)| *error <= curve[best].0 + curve[best].1).unwrap_or(best);
        [grid[best], grid[simplest]]
    }

    pub fn fit(&self, penalty: f64) -> Linear {
        let mut path = Path::new(self, &[]);
        path.descend_to(penalty);
        let term =
            |(column, weight): (usize, f64)| Term { column, mean: self.means[column], sd: self.sds[column], weight };
        Linear {
            centre: self.label_mean,
            terms: path.weights().filter(|(_, weight)| *weight != 0.0).map(term).collect(),
        }
    }
}

/// The mean squared error and its standard error, each averaged over repeats, from every fold's error in order.
fn pooled(repeats: &[Vec<Vec<usize>>], mut errors: impl Iterator<Item = f64>) -> (f64, f64) {
    let (mut means, mut standard_errors) = (Vec::new(), Vec::new());
    for folds in repeats {
        let rows: usize = folds.iter().map(Vec::len).sum();
        let shares: Vec<f64> = folds.iter().map(|fold| fold.len() as f64 / rows as f64).collect();
        let errors: Vec<f64> = errors.by_ref().take(folds.len()).collect();
        let centre = dot(&shares, &errors);
        let squares: Vec<f64> = errors.iter().map(|error| (error - centre).powi(2)).collect();
        means.push(centre);
        standard_errors.push((dot(&shares, &squares) / (folds.len() - 1) as f64).sqrt());
    }
    (mean(&means), mean(&standard_errors))
}

fn gram(values: &[f64], columns: usize) -> Vec<f64> {
    use BlockStructure::{Rectangular, TriangularLower};
    let by_column = MatRef::from_column_major_slice(values, columns, values.len() / columns);
    let mut gram = vec![0.0; columns * columns];
    let lower = MatMut::from_column_major_slice_mut(&mut gram, columns, columns);
    matmul(
        lower,
        TriangularLower,
        Accum::Replace,
        by_column,
        Rectangular,
        by_column.transpose(),
        Rectangular,
        1.0,
        Par::Seq,
    );
    for a in 0..columns {
        for b in 0..a {
            gram[a * columns + b] = gram[b * columns + a];
        }
    }
    gram
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// Columns share a factor, and the last repeats the first. Only columns 1 and 2 matter.
    fn planted(rows: usize, columns: usize, seed: u64) -> Dataset {
        let mut random = crate::stats::random(seed, 0);
        let mut data = Dataset { columns, groups: (0..rows).map(|row| row / 2).collect(), ..Dataset::default() };
        for _ in 0..rows {
            let shared: f64 = random.random();
            let mut row: Vec<f64> = (0..columns).map(|_| 3.0 * shared + random.random::<f64>()).collect();
            row[columns - 1] = row[0];
            data.labels.push(4.0 * row[1] - 3.0 * row[2] + 0.3 * random.random::<f64>());
            data.values.extend(row);
        }
        data
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(60))]
        #[test]
        fn solutions_meet_the_optimality_conditions(rows in 8..60usize, columns in 4..80usize, step in 0..GRID, seed: u64) {
            let data = planted(rows, columns, seed);
            let problem = Problem::new(&data, &(0..rows).collect::<Vec<_>>());
            let penalty = problem.grid()[step];
            let fit = problem.fit(penalty);
            for column in 0..columns {
                let pull = |row| problem.row(row)[column] * (data.labels[row] - fit.predict(data.row(row)));
                let slope = (0..rows).map(pull).sum::<f64>() / rows as f64 / penalty;
                match fit.terms.iter().find(|term| term.column == column) {
                    Some(term) => assert!((slope - term.weight.signum()).abs() < 1e-5, "{slope}"),
                    None => assert!(slope.abs() < 1.0 + 1e-5, "{slope}"),
                }
            }
        }
    }

    #[test]
    fn a_fold_that_shares_products_equals_a_fit_to_its_own_rows() {
        let data = planted(60, 20, 1);
        let held_out: Vec<usize> = (10..25).collect();
        let own = Problem::new(&data, &folds::complement(&held_out, 60)).fit(0.01);
        let errors: Vec<f64> =
            held_out.iter().map(|row| (own.predict(data.row(*row)) - data.labels[*row]).powi(2)).collect();
        let all = Problem::new(&data, &(0..60).collect::<Vec<_>>());
        assert!((Path::new(&all, &held_out).held_out_error(0.01) - mean(&errors)).abs() < 1e-9);
    }

    #[test]
    fn tuning_recovers_planted_weights() {
        let problem = Problem::new(&planted(300, 30, 2), &(0..300).collect::<Vec<_>>());
        let [min, one_se] = problem.tune(3, &mut crate::stats::random(0, 0));
        assert!(one_se > min);
        for term in problem.fit(min).terms {
            let planted = [0.0, 4.0, -3.0].get(term.column).copied().unwrap_or(0.0);
            assert!((term.weight / term.sd - planted).abs() < 0.1, "{term:?}");
        }
    }
}
