//! The mean of the nearest training rows. Checked against: scikit-learn's k-NN.

use serde::{Deserialize, Serialize};

use super::algebra::squared_distance;
use super::{Dataset, mean_of};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Neighbours {
    count: usize,
    /// Each with its target.
    rows: Vec<(Vec<f64>, Vec<f64>)>,
}

impl Neighbours {
    pub fn fit(data: &Dataset, count: usize) -> Self {
        Self { count, rows: (0..data.rows()).map(|row| (data.row(row).to_vec(), data.target(row))).collect() }
    }

    pub fn predict(&self, row: &[f64]) -> Vec<f64> {
        let mut near: Vec<(f64, &Vec<f64>)> =
            self.rows.iter().map(|(own, target)| (squared_distance(own, row), target)).collect();
        if self.count < near.len() {
            near.select_nth_unstable_by(self.count, |a, b| a.0.total_cmp(&b.0));
        }
        mean_of(near.into_iter().take(self.count).map(|(_, target)| target))
    }
}
