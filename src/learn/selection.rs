//! Choosing columns, on the training side alone.
//!
//! Source: "Data-Driven Models for Objective Grading Improvement of Parkinson's Disease".
//! Deviation: the wrapper judges subsets with a linear model whatever the learner, so that it can be nested.
//! Checked against: scikit-learn's `r_regression`, and SciPy's `chi2_contingency`.

use std::collections::HashSet;

use faer::Mat;
use faer::linalg::solvers::Solve;

use super::algebra::{centred, greatest, unit_columns};
use super::{Dataset, folds};
use crate::stats::{mann_whitney, random, ranks};

/// The p of each column's difference between controls and the rest; `None` with under three of either.
pub fn contrast(data: &Dataset, column: usize) -> Option<([Vec<f64>; 2], f64)> {
    let values = data.column(column);
    let side = |wanted: bool| {
        let own =
            values.iter().zip(&data.controls).filter(|(value, is_control)| **is_control == wanted && !value.is_nan());
        own.map(|(value, _)| *value).collect::<Vec<_>>()
    };
    let [patients, controls] = [false, true].map(side);
    (patients.len().min(controls.len()) >= 3)
        .then(|| mann_whitney(&patients, &controls))
        .map(|p| ([patients, controls], p))
}

/// The columns that tell patients from controls on either side of the body; all, if none does.
pub fn screen(data: &Dataset) -> Vec<usize> {
    let passes: Vec<bool> =
        (0..data.columns).map(|column| contrast(data, column).is_some_and(|(_, p)| p <= 0.05)).collect();
    let stays = |column: &usize| passes[*column] || (data.has_sides && passes[column ^ 1]) || !passes.contains(&true);
    (0..data.columns).filter(stays).collect()
}

/// The size of each column's correlation with the labels; for classes, with the class that it tells best.
pub fn pearson(data: &Dataset) -> Vec<f64> {
    let products = unit_columns(data.targets().as_ref()).transpose() * unit_columns(data.matrix());
    products.col_iter().map(|column| column.norm_max()).collect()
}

/// Pearson's χ² of each column's quartiles against the classes, or against the labels' quartiles.
pub fn chi_squared(data: &Dataset) -> Vec<f64> {
    let count = data.rows() as f64;
    let quartiles =
        |values: &[f64]| ranks(values).iter().map(|rank| (4.0 * (rank - 0.5) / count) as usize).collect::<Vec<_>>();
    let kinds =
        if data.classes == 0 { quartiles(&data.labels) } else { (0..data.rows()).map(|row| data.class(row)).collect() };
    let statistic = |column: usize| {
        let mut table = vec![[0.0; 4]; data.classes.max(4)];
        kinds.iter().zip(quartiles(&data.column(column))).for_each(|(kind, bin)| table[*kind][bin] += 1.0);
        let term = |row: &[f64; 4], bin: usize| {
            let expected = row.iter().sum::<f64>() * table.iter().map(|row| row[bin]).sum::<f64>() / count;
            if expected > 0.0 { (row[bin] - expected).powi(2) / expected } else { 0.0 }
        };
        table.iter().map(|row| (0..4).map(|bin| term(row, bin)).sum::<f64>()).sum()
    };
    (0..data.columns).map(statistic).collect()
}

/// The places of the `count` greatest merits, the best first.
pub fn best(merits: &[f64], count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..merits.len()).collect();
    order.sort_by(|a, b| merits[*b].total_cmp(&merits[*a]));
    order.into_iter().take(count).collect()
}

/// Hall's correlation-based subset, by best-first search that stops after five expansions with no gain.
pub fn correlation_based(data: &Dataset) -> Vec<usize> {
    struct Subset {
        columns: Vec<usize>,
        relevance: f64,
        redundancy: f64,
    }
    let merit = |subset: &Subset| subset.relevance / subset.redundancy.max(1e-100).sqrt();
    let (relevance, x) = (pearson(data), unit_columns(data.matrix()));
    let likeness = x.transpose() * &x;
    let mut open = vec![Subset { columns: Vec::new(), relevance: 0.0, redundancy: 0.0 }];
    let (mut seen, mut best, mut stale) = (HashSet::new(), (-1.0, Vec::new()), 0);
    while stale < 5 && !open.is_empty() {
        let parent = open.swap_remove(greatest(&open.iter().map(merit).collect::<Vec<_>>()));
        stale += 1;
        for column in (0..data.columns).filter(|column| !parent.columns.contains(column)) {
            let mut columns = [&parent.columns[..], &[column]].concat();
            columns.sort_unstable();
            let shared: f64 = parent.columns.iter().map(|own| likeness[(*own, column)].abs()).sum();
            let child = Subset {
                columns,
                relevance: parent.relevance + relevance[column],
                redundancy: parent.redundancy + 1.0 + 2.0 * shared,
            };
            if merit(&child) > best.0 + 1e-5 {
                (best, stale) = ((merit(&child), child.columns.clone()), 0);
            }
            if seen.insert(child.columns.clone()) {
                open.push(child);
            }
        }
    }
    best.1
}

/// Adds the column that most lowers a linear model's error in five folds by group, while that gains over 1%.
pub fn wrapper(data: &Dataset, most: usize, seed: u64) -> Vec<usize> {
    let (x, y) = (unit_columns(data.matrix()), centred(data.targets().as_ref()).0);
    let products = |rows: &[usize]| {
        let pick = |all: &Mat<f64>| Mat::from_fn(rows.len(), all.ncols(), |row, column| all[(rows[row], column)]);
        let x = pick(&x);
        (x.transpose() * &x, x.transpose() * pick(&y))
    };
    let sides = |test: Vec<usize>| [products(&folds::complement(&test, data.rows())), products(&test)];
    let folds: Vec<_> =
        folds::by_group(&data.groups, &data.labels, 5, &mut random(seed, 1)).into_iter().map(sides).collect();
    let error = |columns: &[usize]| {
        let within = |(gram, right): &(Mat<f64>, Mat<f64>), ridge: f64| {
            let square = Mat::from_fn(columns.len(), columns.len(), |a, b| {
                gram[(columns[a], columns[b])] + ridge * f64::from(a == b)
            });
            (square, Mat::from_fn(columns.len(), right.ncols(), |a, target| right[(columns[a], target)]))
        };
        let change = |[train, test]: &[(Mat<f64>, Mat<f64>); 2]| {
            let ((gram, right), (test_gram, test_right)) = (within(train, 1e-3), within(test, 0.0));
            let weights = gram.partial_piv_lu().solve(right);
            (weights.transpose() * (test_gram * &weights - 2.0 * test_right)).diagonal().column_vector().sum()
        };
        y.squared_norm_l2() + folds.iter().map(change).sum::<f64>()
    };
    let (mut chosen, mut least) = (Vec::new(), f64::INFINITY);
    while chosen.len() < most {
        let tried = (0..data.columns).filter(|column| !chosen.contains(column));
        let tried = tried.map(|column| (error(&[&chosen[..], &[column]].concat()), column));
        let Some((error, column)) = tried.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 < 0.99 * least)
        else {
            break;
        };
        least = error;
        chosen.push(column);
    }
    chosen
}
