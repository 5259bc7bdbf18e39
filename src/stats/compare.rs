//! Whether two samples differ. Checked against: `scipy.stats.mannwhitneyu` and `ttest_ind`.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::{mean, sd};

/// Each value's rank from 1, with ties sharing their mean rank.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|a, b| values[*a].total_cmp(&values[*b]));
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|a, b| values[*a] == values[*b]) {
        tied.iter().for_each(|at| ranks[*at] = below as f64 + (tied.len() + 1) as f64 / 2.0);
        below += tied.len();
    }
    ranks
}

/// The number of pairs in which the first sample's value is the greater, a tie counting as half.
fn wins(ranks: &[f64], first: usize) -> f64 {
    ranks[..first].iter().sum::<f64>() - (first * (first + 1)) as f64 / 2.0
}

/// The chance that a value from `above` exceeds one from `below`: the area under the ROC curve.
pub fn auc(above: &[f64], below: &[f64]) -> f64 {
    wins(&ranks(&[above, below].concat()), above.len()) / (above.len() * below.len()) as f64
}

/// The two-sided p of the Mann-Whitney test: exact where a sample has at most eight values and none is tied, and
/// otherwise normal, corrected for ties and continuity.
pub fn mann_whitney(a: &[f64], b: &[f64]) -> f64 {
    let (ranks, pairs) = (ranks(&[a, b].concat()), (a.len() * b.len()) as f64);
    let (count, fewer) = (ranks.len() as f64, a.len().min(b.len()));
    let least_wins = wins(&ranks, a.len()).min(pairs - wins(&ranks, a.len()));
    // Ties show as a loss in the spread of the ranks.
    let spread: f64 = ranks.iter().map(|rank| (rank - (count + 1.0) / 2.0).powi(2)).sum();
    let is_tied = spread < count * (count * count - 1.0) / 12.0 - 0.25;
    if fewer == 0 || spread == 0.0 {
        return 1.0;
    }
    if fewer <= 8 && !is_tied {
        return (2.0 * share_of_orders(fewer, ranks.len() - fewer, least_wins as usize)).min(1.0);
    }
    let z = (pairs / 2.0 - least_wins - 0.5) / (pairs * spread / (count * (count - 1.0))).sqrt();
    (2.0 * Normal::standard().sf(z)).min(1.0)
}

/// The share of all orders with at most `wins`, from the coefficients of the Gaussian binomial.
fn share_of_orders(fewer: usize, more: usize, wins: usize) -> f64 {
    let (mut ways, mut orders) = (vec![0.0; wins + 1], 1.0);
    ways[0] = 1.0;
    for step in 1..=fewer {
        (more + step..=wins).rev().for_each(|at| ways[at] -= ways[at - more - step]);
        (step..=wins).for_each(|at| ways[at] += ways[at - step]);
        orders *= (more + step) as f64 / step as f64;
    }
    ways.iter().sum::<f64>() / orders
}

/// The two-sided p of Welch's t test; `None` where neither sample varies, or one has a single value.
pub fn welch_test(a: &[f64], b: &[f64]) -> Option<f64> {
    let [(error_a, count_a), (error_b, count_b)] =
        [a, b].map(|values| (sd(values).powi(2) / values.len() as f64, values.len() as f64));
    let freedom = (error_a + error_b).powi(2) / (error_a.powi(2) / (count_a - 1.0) + error_b.powi(2) / (count_b - 1.0));
    let t = (mean(a) - mean(b)).abs() / (error_a + error_b).sqrt();
    Some(2.0 * StudentsT::new(0.0, 1.0, freedom).ok()?.sf(t))
}

#[test]
fn closed_forms_hold() {
    // Three values wholly above four is one order of 35, and so is the reverse.
    assert!((mann_whitney(&[5.0, 6.0, 7.0], &[1.0, 2.0, 3.0, 4.0]) - 2.0 / 35.0).abs() < 1e-12);
    assert_eq!(auc(&[1.0, 2.0], &[1.0, 0.0]), 3.5 / 4.0);
    // With two degrees of freedom, p is 1 - t / sqrt(2 + t²).
    assert!((welch_test(&[0.0, 2.0], &[2.0, 4.0]).unwrap() - (1.0 - 0.5f64.sqrt())).abs() < 1e-9);
}
