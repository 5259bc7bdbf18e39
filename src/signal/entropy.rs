//! Sample entropy.

use crate::simd::vectorised;

/// Sample entropy with m = 2 of stretches whose templates are pooled; `None` where no two templates match.
///
/// Source: Richman and Moorman, "Physiological time-series analysis using approximate entropy and sample entropy".
pub fn sample_entropy(stretches: &[Vec<f64>], tolerance: f64) -> Option<f64> {
    let mut templates: Vec<[f64; 3]> = stretches.iter().flat_map(|stretch| stretch.array_windows().copied()).collect();
    // Sorted by their first value, only a short run of neighbours can match a template.
    templates.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let [first, second, third]: [Vec<f64>; 3] =
        std::array::from_fn(|place| templates.iter().map(|template| template[place]).collect());
    let (twos, threes) = vectorised!({
        let (mut twos, mut threes, mut end) = (0u64, 0u64, 0);
        for (index, template) in templates.iter().enumerate() {
            while end < first.len() && (end <= index || first[end] - template[0] <= tolerance) {
                end += 1;
            }
            for (second, third) in second[index + 1..end].iter().zip(&third[index + 1..end]) {
                let two = (second - template[1]).abs() <= tolerance;
                twos = twos.wrapping_add(u64::from(two));
                threes = threes.wrapping_add(u64::from(two & ((third - template[2]).abs() <= tolerance)));
            }
        }
        (twos, threes)
    });
    (threes > 0).then(|| (twos as f64 / threes as f64).ln())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn uniform_noise_has_the_entropy_of_its_match_probability() {
        let mut random = crate::stats::random(1, 0);
        let noise: Vec<f64> = (0..6000).map(|_| random.random()).collect();
        let match_probability = 1.0 - 0.9f64.powi(2);
        assert!((sample_entropy(&[noise], 0.1).unwrap() + match_probability.ln()).abs() < 0.01);
    }

    #[test]
    fn a_repeating_series_has_none_and_a_rising_one_is_undefined() {
        assert_eq!(sample_entropy(&[[1.0, 5.0, 9.0].repeat(20)], 0.5), Some(0.0));
        assert_eq!(sample_entropy(&[vec![1.0, 2.0, 3.0, 4.0, 5.0]], 0.5), None);
    }
}
