//! How well raters agree.

use super::{Estimate, Z_95, f_quantile, mean};

/// Intraclass correlations: two-way random effects, absolute agreement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Icc {
    /// ICC(2,1), for one rater's score.
    pub single: Estimate,
    /// ICC(2,k), for the mean of all raters' scores.
    pub average: Estimate,
}

/// `scores` has a row for each subject, with one score from every rater. `None` where the ICC is undefined.
///
/// Source: Shrout and Fleiss, "Intraclass correlations: uses in assessing rater reliability".
/// Checked against: `pingouin.intraclass_corr`.
pub fn icc(scores: &[Vec<f64>]) -> Option<Icc> {
    let raters = scores.first()?.len();
    let (n, k) = (scores.len() as f64, raters as f64);
    if scores.len() < 2 || raters < 2 || scores.iter().flatten().all(|score| *score == scores[0][0]) {
        return None;
    }
    let by_subject: Vec<f64> = scores.iter().map(|row| mean(row)).collect();
    let by_rater: Vec<f64> = (0..raters).map(|rater| scores.iter().map(|row| row[rater]).sum::<f64>() / n).collect();
    let grand = mean(&by_subject);
    let squares = |values: &[f64]| values.iter().map(|value| (value - grand).powi(2)).sum::<f64>();
    let (subject_squares, rater_squares) = (k * squares(&by_subject), n * squares(&by_rater));
    let error_squares = scores.iter().map(|row| squares(row)).sum::<f64>() - subject_squares - rater_squares;
    let (subjects, judges) = (subject_squares / (n - 1.0), rater_squares / (k - 1.0));
    let error = error_squares.max(0.0) / ((n - 1.0) * (k - 1.0));

    let value = (subjects - error) / (subjects + (k - 1.0) * error + k * (judges - error) / n);
    let single = if value > 1.0 - 1e-12 {
        Estimate::around(1.0, 0.0)
    } else {
        // Satterthwaite's degrees of freedom, in a form that stands when the error is zero.
        let (a, b) = (k * value * judges, (n * (1.0 + (k - 1.0) * value) - k * value) * error);
        let freedom = (k - 1.0) * (n - 1.0) * (a + b).powi(2) / ((n - 1.0) * a * a + b * b);
        let (upper, lower) = (f_quantile(0.975, n - 1.0, freedom)?, f_quantile(0.975, freedom, n - 1.0)?);
        let rest = k * judges + (k * n - k - n) * error;
        Estimate {
            value,
            low: n * (subjects - upper * error) / (upper * rest + n * subjects),
            high: n * (lower * subjects - error) / (rest + n * lower * subjects),
        }
    };
    // Spearman-Brown has a pole at -1/(k-1), so far below zero it is held at -1.
    let step_up = |r: f64| if r > -1.0 / (2.0 * k - 1.0) { k * r / (1.0 + (k - 1.0) * r) } else { -1.0 };
    let average = Estimate { value: step_up(single.value), low: step_up(single.low), high: step_up(single.high) };
    [single.value, single.low, single.high].iter().all(|part| part.is_finite()).then_some(Icc { single, average })
}

/// Cohen's kappa with quadratic weights on the scores' own values, so that unused grades keep their place.
///
/// Source of the interval: Fleiss, Cohen and Everitt, "Large sample standard errors of kappa and weighted kappa".
/// Checked against: `sklearn.metrics.cohen_kappa_score` and `statsmodels.stats.inter_rater.cohens_kappa`.
pub fn quadratic_kappa(first: &[f64], second: &[f64]) -> Option<Estimate> {
    let count = first.len() as f64;
    let moments = |scores: &[f64]| {
        let centre = mean(scores);
        (centre, scores.iter().map(|score| (score - centre).powi(2)).sum::<f64>() / count)
    };
    let ((mean_a, variance_a), (mean_b, variance_b)) = (moments(first), moments(second));
    let by_chance = variance_a + variance_b + (mean_a - mean_b).powi(2);
    if first.len() < 2 || by_chance < 1e-12 {
        return None;
    }
    let pairs = || first.iter().zip(second);
    let ratio = pairs().map(|(a, b)| (a - b).powi(2)).sum::<f64>() / count / by_chance;
    let chance_of = |a: f64, b: f64| (a - mean_b).powi(2) + variance_b + (b - mean_a).powi(2) + variance_a;
    let influence: Vec<f64> = pairs().map(|(a, b)| (a - b).powi(2) - ratio * chance_of(*a, *b)).collect();
    let kappa = Estimate::around(1.0 - ratio, Z_95 * (moments(&influence).1 / count).sqrt() / by_chance);
    Some(Estimate { low: kappa.low.max(-1.0), high: kappa.high.min(1.0), ..kappa })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrout_and_fleiss_example() {
        let scores = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]];
        let icc = icc(&scores.map(|row| row.map(f64::from).to_vec())).unwrap();
        assert_eq!(icc.single.to_string(), "0.29 (0.02 to 0.76)");
        assert_eq!(icc.average.to_string(), "0.62 (0.07 to 0.93)");
    }

    #[test]
    fn a_constant_offset_lowers_absolute_agreement() {
        let scores: Vec<_> = (1..=5).map(|score| vec![f64::from(score), f64::from(score + 2)]).collect();
        assert!((icc(&scores).unwrap().single.value - 0.556).abs() < 5e-4);
    }

    #[test]
    fn unused_grades_count_in_kappa() {
        let kappa = quadratic_kappa(&[0.0, 1.0, 1.0, 4.0, 4.0, 0.0], &[0.0, 1.0, 4.0, 4.0, 1.0, 1.0]).unwrap();
        assert!((kappa.value - 0.412).abs() < 5e-4);
    }

    #[test]
    fn without_variance_agreement_is_undefined() {
        assert_eq!(icc(&[vec![2.0, 2.0], vec![2.0, 2.0]]), None);
        assert_eq!(quadratic_kappa(&[2.0, 2.0], &[2.0, 2.0]), None);
    }
}
