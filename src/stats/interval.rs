//! Estimates with 95% intervals.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, FisherSnedecor, StudentsT};

use super::{mean, quantile, random, sd};

/// The standard normal quantile that leaves 2.5% above it.
pub const Z_95: f64 = 1.959_963_984_540_054;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub fn around(value: f64, margin: f64) -> Self {
        Self { value, low: value - margin, high: value + margin }
    }

    /// The mean with Student's interval; `None` for fewer than two values.
    pub fn of_mean(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        Some(Self::around(mean(values), t_95(count - 1.0)? * sd(values) / count.sqrt()))
    }

    pub fn excludes_zero(self) -> bool {
        self.low > 0.0 || self.high < 0.0
    }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let digits = f.precision().unwrap_or(2);
        write!(f, "{:.digits$} ({:.digits$} to {:.digits$})", self.value, self.low, self.high)
    }
}

pub fn t_95(freedom: f64) -> Option<f64> {
    Some(StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975))
}

pub fn f_quantile(share: f64, freedom_above: f64, freedom_below: f64) -> Option<f64> {
    Some(FisherSnedecor::new(freedom_above, freedom_below).ok()?.inverse_cdf(share))
}

/// The percentile bootstrap of a `statistic` of summed terms, resampling whole groups.
///
/// Each group is given as its sums, so a resample costs one addition a group however many rows it has.
pub fn bootstrap<const N: usize>(
    groups: &[[f64; N]],
    seed: u64,
    statistic: impl Fn([f64; N]) -> Option<f64>,
) -> Option<Estimate> {
    let add = |sums: [f64; N], (group, draws): (&[f64; N], &f64)| {
        std::array::from_fn(|term| sums[term] + draws * group[term])
    };
    resampled(groups.len(), seed, |draws| statistic(groups.iter().zip(draws).fold([0.0; N], add)))
}

/// The same for any `statistic` of how often each of `count` groups was drawn.
pub fn resampled(count: usize, seed: u64, statistic: impl Fn(&[f64]) -> Option<f64>) -> Option<Estimate> {
    const RESAMPLES: usize = 2000;
    // Drawing is most of the work, so it takes a quicker generator than the usual one.
    let (mut draws, mut random) = (vec![1.0; count], Xoshiro256PlusPlus::from_rng(&mut random(seed, 0)));
    let value = statistic(&draws)?;
    let resample = |_| {
        draws.fill(0.0);
        (0..count).for_each(|_| draws[random.random_range(0..count as u32) as usize] += 1.0);
        statistic(&draws)
    };
    let values: Vec<f64> = (0..RESAMPLES).filter_map(resample).collect();
    (!values.is_empty()).then(|| Estimate { value, low: quantile(&values, 0.025), high: quantile(&values, 0.975) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bootstrap_of_a_mean_approaches_students_interval() {
        let values: Vec<f64> = (0..200).map(|index| f64::from(index % 17)).collect();
        let groups: Vec<[f64; 2]> = values.iter().map(|value| [*value, 1.0]).collect();
        let resampled = bootstrap(&groups, 1, |[sum, count]| Some(sum / count)).unwrap();
        let student = Estimate::of_mean(&values).unwrap();
        assert!((resampled.low - student.low).abs() < 0.06 && (resampled.high - student.high).abs() < 0.06);
    }
}
