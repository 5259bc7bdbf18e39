//! From a table's row to what a learner sees: screened, filled, scaled, and selected or projected.

use serde::{Deserialize, Serialize};

use super::algebra::{Affine, centred, principal_axes};
use super::{Dataset, discriminant, selection};
use crate::domain::words;
use crate::stats::{extent, mean, population_sd};

words! {
    pub enum Selector { None, Cfs, Pca, Pearson, Chi2, Wrapper, PcaLda }

    /// `None` is for columns that already share a scale.
    pub enum Scaling { Standard, MinMax, None }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub columns: Vec<Scaled>,
    pub projection: Option<Affine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaled {
    pub column: usize,
    /// Stands in for an absent value.
    pub mean: f64,
    pub origin: f64,
    pub unit: f64,
}

impl Inputs {
    /// Leaves out the columns that do not vary, and those that fail the screen where there are controls.
    pub fn scaled(data: &Dataset, scaling: Scaling) -> Self {
        let screened = if data.controls.is_empty() { (0..data.columns).collect() } else { selection::screen(data) };
        let mut values = Vec::new();
        let scale = |column: usize| {
            values.clear();
            values.extend(data.values.iter().skip(column).step_by(data.columns).filter(|value| !value.is_nan()));
            let (mean, (low, high)) = (mean(&values), extent(values.iter().copied()));
            let (origin, unit) = match scaling {
                Scaling::Standard => (mean, population_sd(&values)),
                Scaling::MinMax => (low, high - low),
                Scaling::None => (0.0, 1.0),
            };
            (low < high && unit.is_normal()).then_some(Scaled { column, mean, origin, unit })
        };
        Self { columns: screened.into_iter().filter_map(scale).collect(), projection: None }
    }

    /// `scaled` is the training side as these inputs give it. Rankers, and the wrapper at most, keep `keep` columns.
    pub fn narrowed(&self, scaled: &Dataset, selector: Selector, keep: usize, seed: u64) -> Self {
        let chosen = match selector {
            _ if self.columns.is_empty() => Vec::new(),
            Selector::None => return self.clone(),
            Selector::Cfs => selection::correlation_based(scaled),
            Selector::Pearson => selection::best(&selection::pearson(scaled), keep),
            Selector::Chi2 => selection::best(&selection::chi_squared(scaled), keep),
            Selector::Wrapper => selection::wrapper(scaled, keep, seed),
            Selector::Pca | Selector::PcaLda => {
                let (x, origin) = centred(scaled.matrix());
                let principal = principal_axes(x.as_ref(), 0.95);
                let (axes, most) = match selector {
                    Selector::Pca => (principal, keep),
                    _ => (&principal * discriminant::axes((&x * &principal).as_ref(), scaled), 2),
                };
                let projection = Some(Affine::along(axes.subcols(0, axes.ncols().min(most)), &origin));
                return Self { columns: self.columns.clone(), projection };
            }
        };
        Self { columns: chosen.into_iter().map(|place| self.columns[place]).collect(), projection: None }
    }

    pub fn apply(&self, row: &[f64]) -> Vec<f64> {
        let scale = |own: &Scaled| {
            (row.get(own.column).filter(|value| !value.is_nan()).unwrap_or(&own.mean) - own.origin) / own.unit
        };
        let scaled: Vec<f64> = self.columns.iter().map(scale).collect();
        match &self.projection {
            Some(projection) => projection.apply(&scaled),
            None => scaled,
        }
    }
}
