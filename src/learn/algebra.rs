//! The linear algebra that learners share.

use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef, Side};
use serde::{Deserialize, Serialize};

use crate::simd::{dot, vectorised};

/// Weighted sums of a row, each with an offset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Affine {
    pub weights: Vec<Vec<f64>>,
    pub offsets: Vec<f64>,
}

impl Affine {
    /// One sum for each column of `axes`, measured from `origin`.
    pub fn along(axes: MatRef<f64>, origin: &[f64]) -> Self {
        let weights: Vec<Vec<f64>> = axes.col_iter().map(|axis| axis.iter().copied().collect()).collect();
        Self { offsets: weights.iter().map(|axis| -dot(axis, origin)).collect(), weights }
    }

    pub fn apply(&self, row: &[f64]) -> Vec<f64> {
        self.weights.iter().zip(&self.offsets).map(|(weights, offset)| offset + dot(weights, row)).collect()
    }
}

/// `x` less each column's mean, and those means.
pub fn centred(x: MatRef<f64>) -> (Mat<f64>, Vec<f64>) {
    let means: Vec<f64> = x.col_iter().map(|column| column.iter().sum::<f64>() / x.nrows() as f64).collect();
    (Mat::from_fn(x.nrows(), x.ncols(), |row, column| x[(row, column)] - means[column]), means)
}

/// Least squares with a ridge, through whichever product of `x` with itself is the smaller.
pub fn ridge(x: MatRef<f64>, y: MatRef<f64>, penalty: f64) -> Mat<f64> {
    let solve = |gram: Mat<f64>, right: MatRef<f64>| {
        (&gram + penalty * Mat::<f64>::identity(gram.nrows(), gram.nrows())).partial_piv_lu().solve(right)
    };
    match x.ncols() <= x.nrows() {
        true => solve(x.transpose() * x, (x.transpose() * y).as_ref()),
        false => x.transpose() * solve(x * x.transpose(), y),
    }
}

/// A symmetric matrix's eigenvalues that stand clear of rounding, the greatest first, with their vectors.
pub fn eigen(symmetric: MatRef<f64>) -> (Vec<f64>, Mat<f64>) {
    let Ok(eigen) = symmetric.self_adjoint_eigen(Side::Lower) else {
        return (Vec::new(), Mat::zeros(symmetric.nrows(), 0));
    };
    let mut values: Vec<f64> = eigen.S().column_vector().iter().rev().copied().collect();
    let floor = 1e-10 * values.first().map_or(0.0, |greatest| greatest.max(1e-200));
    values.retain(|value| *value > floor);
    let vectors = eigen.U().reverse_cols().subcols(0, values.len()).to_owned();
    (values, vectors)
}

/// The principal axes of centred rows, as few as hold over `share` of the variance.
pub fn principal_axes(x: MatRef<f64>, share: f64) -> Mat<f64> {
    let is_wide = x.ncols() > x.nrows();
    let (values, vectors) = eigen(if is_wide { x * x.transpose() } else { x.transpose() * x }.as_ref());
    let mut left = share * values.iter().sum::<f64>();
    let kept = values.iter().take_while(|value| (left >= 0.0, left -= **value).0).count();
    match is_wide {
        true => x.transpose() * Mat::from_fn(x.nrows(), kept, |row, axis| vectors[(row, axis)] / values[axis].sqrt()),
        false => vectors.subcols(0, kept).to_owned(),
    }
}

pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    vectorised!(crate::simd::sum_of(a, b, |a, b| (a - b) * (a - b)))
}

/// Shares that sum to one, from their logarithms.
pub fn softmax(mut logs: Vec<f64>) -> Vec<f64> {
    let top = logs.iter().copied().fold(f64::MIN, f64::max);
    logs.iter_mut().for_each(|log| *log = (*log - top).exp());
    let sum: f64 = logs.iter().sum();
    logs.into_iter().map(|share| share / sum).collect()
}

/// The place of the greatest value; of equals, the first.
pub fn greatest(values: &[f64]) -> usize {
    (0..values.len()).rev().max_by(|a, b| values[*a].total_cmp(&values[*b])).unwrap_or(0)
}

/// Centred, and of length one, so that their products are correlations.
pub fn unit_columns(x: MatRef<f64>) -> Mat<f64> {
    let x = centred(x).0;
    let sizes: Vec<f64> = x.col_iter().map(|column| column.norm_l2().max(1e-100)).collect();
    Mat::from_fn(x.nrows(), x.ncols(), |row, column| x[(row, column)] / sizes[column])
}
