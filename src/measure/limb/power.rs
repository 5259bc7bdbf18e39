//! The wearable paper's spectral features, summed over a sensor's three axes.

use std::ops::Range;

use super::even::{RATE_HZ, sizes};
use crate::measure::Values;
use crate::measure::catalogue::Measure;
use crate::recording::Triple;
use crate::signal::spectrum::Welch;
use crate::stats::mean;

/// The integral of the acceleration's size over 10 s, the paper's length of exercise.
pub fn iav(acc: &Triple, span: Range<usize>) -> Values {
    vec![("iav_m_s", Ok(10.0 * mean(&sizes(acc)[span])))]
}

/// From 0.5 Hz up to `top_hz`, under the names of `group`.
pub fn spectral(triple: &Triple, span: Range<usize>, top_hz: f64, group: &'static [Measure]) -> Values {
    let ([x, y, z], nothing) = (triple.each_ref().map(|axis| &axis[span.clone()]), vec![0.0; span.len()]);
    let Some(spectrum) =
        (Welch { window: 800, step: 400, fft: 2048, rate_hz: RATE_HZ }).of([(x, y), (z, &nothing[..])])
    else {
        return Values::new();
    };
    // The two stretches were averaged, and are to be added.
    let within = |low_hz: f64, high_hz: f64| {
        spectrum.bins().filter(move |(hz, _)| (low_hz..=high_hz).contains(hz)).map(|(hz, density)| (hz, 2.0 * density))
    };
    let power = |low_hz, high_hz| within(low_hz, high_hz).map(|(_, density)| density * spectrum.step_hz).sum::<f64>();
    let (peak_hz, peak) = within(0.5, top_hz).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    let all = power(0.5, top_hz);
    let figures = [all, peak_hz, peak, 100.0 * power(3.5, 7.5) / all, 100.0 * power(8.0, 12.0) / all];
    group.iter().zip(figures).map(|(measure, figure)| (measure.name, Ok(figure))).collect()
}
