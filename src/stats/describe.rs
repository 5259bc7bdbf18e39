//! Summaries of one or two samples. With too few values they give NaN, which callers turn into a reason.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// With n − 1 in the denominator.
pub fn sd(values: &[f64]) -> f64 {
    (co_moment(values, values) / (values.len() as f64 - 1.0)).sqrt()
}

/// With n in the denominator.
pub fn population_sd(values: &[f64]) -> f64 {
    (co_moment(values, values) / values.len() as f64).sqrt()
}

/// The standard deviation over the mean.
pub fn cv(values: &[f64]) -> f64 {
    sd(values) / mean(values)
}

pub fn rms(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

/// Interpolates between order statistics, as NumPy and R do by default.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let position = share.clamp(0.0, 1.0) * (values.len() - 1) as f64;
    let mut values = values.to_vec();
    let (_, &mut below, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    below + position.fract() * above.iter().copied().reduce(f64::min).map_or(0.0, |next| next - below)
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The least and the greatest.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}

/// Pearson's r; `None` where either sample does not vary.
pub fn correlation(x: &[f64], y: &[f64]) -> Option<f64> {
    let varies = |values: &[f64]| values.iter().any(|value| *value != values[0]);
    let r = co_moment(x, y) / (co_moment(x, x) * co_moment(y, y)).sqrt();
    (varies(x) && varies(y) && r.is_finite()).then(|| r.clamp(-1.0, 1.0))
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub offset: f64,
    pub slope: f64,
}

impl Line {
    /// Least squares. The line is level where `x` does not vary.
    pub fn fit(x: &[f64], y: &[f64]) -> Self {
        let spread = co_moment(x, x);
        let slope = if spread > 0.0 { co_moment(x, y) / spread } else { 0.0 };
        Self { offset: mean(y) - slope * mean(x), slope }
    }

    pub fn at(self, x: f64) -> f64 {
        self.offset + self.slope * x
    }
}

/// The sums of products of two coordinates, from which their main axis follows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scatter {
    pub xx: f64,
    pub yy: f64,
    pub xy: f64,
}

impl Scatter {
    pub fn of(x: &[f64], y: &[f64]) -> Self {
        Self { xx: co_moment(x, x), yy: co_moment(y, y), xy: co_moment(x, y) }
    }

    /// The first principal component as a unit vector, with its largest loading positive.
    pub fn main_axis(self) -> [f64; 2] {
        let (sin, cos) = (0.5 * (2.0 * self.xy).atan2(self.xx - self.yy)).sin_cos();
        if -sin > cos { [-cos, -sin] } else { [cos, sin] }
    }

    pub fn along(self, [a, b]: [f64; 2]) -> f64 {
        a * a * self.xx + 2.0 * a * b * self.xy + b * b * self.yy
    }

    pub fn total(self) -> f64 {
        self.xx + self.yy
    }
}

fn co_moment(x: &[f64], y: &[f64]) -> f64 {
    let (mean_x, mean_y) = (mean(x), mean(y));
    x.iter().zip(y).map(|(x, y)| (x - mean_x) * (y - mean_y)).sum()
}

/// The least value, the quartiles and the greatest.
pub fn quartiles(values: &[f64]) -> [f64; 5] {
    [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(values, share))
}

/// The share of the weight in each of `bins` even bins. Each item is a value and its weight.
pub fn histogram(items: impl Iterator<Item = (f64, f64)>, (low, high): (f64, f64), bins: usize) -> Vec<f64> {
    let mut weights = vec![0.0; bins];
    items.for_each(|(value, weight)| {
        weights[(((value - low) / (high - low) * bins as f64) as usize).min(bins - 1)] += weight
    });
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.into_iter().map(|weight| weight / total).collect()
}

/// The median of the values within `reach` places of each, over as many as exist.
pub fn running_median(values: &[f64], reach: usize) -> Vec<f64> {
    (0..values.len()).map(|at| median(&values[at.saturating_sub(reach)..(at + reach + 1).min(values.len())])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anscombes_first_set_gives_its_published_figures() {
        let x = [10.0, 8.0, 13.0, 9.0, 11.0, 14.0, 6.0, 4.0, 12.0, 7.0, 5.0];
        let y = [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68];
        let line = Line::fit(&x, &y);
        assert!((sd(&x).powi(2) - 11.0).abs() < 1e-12);
        assert!((correlation(&x, &y).unwrap() - 0.816).abs() < 5e-4);
        assert!((line.offset - 3.0).abs() < 1e-3 && (line.slope - 0.5).abs() < 1e-3);
        assert_eq!((median(&x), quantile(&x, 0.25), quantile(&x, 1.0)), (9.0, 6.5, 14.0));
        assert_eq!(correlation(&x, &[0.1; 11]), None);
    }
}
