//! From samples at any times to samples at one rate.

use super::filter::Butterworth;

/// Brings signals of about `source_hz` to `target_hz`, removing first what would alias.
pub struct Resampler {
    target_hz: f64,
    oversampling: usize,
    anti_alias: Option<Butterworth>,
}

impl Resampler {
    pub fn new(source_hz: f64, target_hz: f64) -> Self {
        // A clock that runs a little fast has nothing above the target's Nyquist frequency worth a filter.
        let oversampling = (source_hz / target_hz - 0.02).ceil().max(1.0) as usize;
        let fine_hz = target_hz * oversampling as f64;
        let anti_alias = (oversampling > 1).then(|| Butterworth::low_pass(8, 0.4 * target_hz, fine_hz));
        Self { target_hz, oversampling, anti_alias }
    }

    /// `time_s` rises strictly, and has at least two entries. The result starts at its first.
    pub fn apply(&self, time_s: &[f64], values: &[f64]) -> Vec<f64> {
        let fine = spline(time_s, values, self.target_hz * self.oversampling as f64);
        match &self.anti_alias {
            Some(filter) => filter.apply(&fine).into_iter().step_by(self.oversampling).collect(),
            None => fine,
        }
    }
}

/// From the first time on, at one rate.
fn spline(time_s: &[f64], values: &[f64], rate_hz: f64) -> Vec<f64> {
    if time_s.iter().enumerate().all(|(sample, at_s)| ((at_s - time_s[0]) * rate_hz - sample as f64).abs() < 1e-6) {
        return values.to_vec();
    }
    let count = ((time_s[time_s.len() - 1] - time_s[0]) * rate_hz + 1e-3) as usize + 1;
    spline_at(time_s, values, (0..count).map(|sample| time_s[0] + sample as f64 / rate_hz))
}

/// A natural cubic spline at rising times. Straight lines would lose 13% of a 12 Hz tremor sampled at 60 Hz; this
/// loses 0.5%.
pub fn spline_at(time_s: &[f64], values: &[f64], wanted_s: impl Iterator<Item = f64>) -> Vec<f64> {
    let last = time_s.len() - 1;
    let step = |index: usize| time_s[index + 1] - time_s[index];
    let slope = |index: usize| (values[index + 1] - values[index]) / step(index);
    let (mut upper, mut curvature) = (vec![0.0; last + 1], vec![0.0; last + 1]);
    for index in 1..last {
        let (before, after) = (step(index - 1), step(index));
        let scale = 1.0 / (2.0 * (before + after) - before * upper[index - 1]);
        upper[index] = after * scale;
        curvature[index] = (6.0 * (slope(index) - slope(index - 1)) - before * curvature[index - 1]) * scale;
    }
    for index in (1..last).rev() {
        curvature[index] -= upper[index] * curvature[index + 1];
    }

    let mut index = 0;
    let value_at = |at_s: f64| {
        while index + 1 < last && time_s[index + 1] <= at_s {
            index += 1;
        }
        let b = (at_s - time_s[index]) / step(index);
        let a = 1.0 - b;
        let bend = (a * a * a - a) * curvature[index] + (b * b * b - b) * curvature[index + 1];
        a * values[index] + b * values[index + 1] + bend * step(index).powi(2) / 6.0
    };
    wanted_s.map(value_at).collect()
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    fn resampled_tone(tone_hz: f64, source_hz: f64) -> Vec<f64> {
        let time_s: Vec<f64> = (0..2000).map(|sample| f64::from(sample) / source_hz).collect();
        let values: Vec<f64> = time_s.iter().map(|at_s| (TAU * tone_hz * at_s).sin()).collect();
        Resampler::new(source_hz, 100.0).apply(&time_s, &values)
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(40))]
        #[test]
        fn a_tone_survives_any_source_rate(tone_hz in 1.0..12.0, source_hz in 60.0..500.0) {
            for (sample, value) in resampled_tone(tone_hz, source_hz).iter().enumerate().take(300).skip(30) {
                assert!((value - (TAU * tone_hz * sample as f64 / 100.0).sin()).abs() < 0.012);
            }
        }
    }

    #[test]
    fn what_would_alias_to_five_hertz_is_removed() {
        let left = &resampled_tone(95.0, 240.0)[100..700];
        let part =
            |wave: fn(f64) -> f64| (0..600).map(|at| left[at] * wave(TAU * 0.05 * at as f64) / 300.0).sum::<f64>();
        assert!(part(f64::sin).hypot(part(f64::cos)) < 1e-3);
    }
}
