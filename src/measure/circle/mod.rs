//! The features of a traced circle.
//!
//! Source: "A Multimodal Approach to the Quantification of Kinetic Tremor in Parkinson's Disease", sections 2.3, 2.4.
//! Deviation: nothing is filtered across a pen lift; frames, templates and samples are pooled over strokes.
//! Checked against: an independent SciPy implementation, within 1%.

mod quotient;
mod reservoir_input;

pub use reservoir_input::reservoir_input;

use super::{MissingReason, RATE_HZ, Stroke, Track, Values, shape};
use crate::signal::entropy::sample_entropy;
use crate::signal::filter::{Butterworth, Edge, Fir};
use crate::signal::spectrum::Welch;
use crate::stats::{mean, sd};

pub const SHORTEST_S: u32 = 20;
/// Shorter strokes hold no frame of the spectrogram, and would add more edge than signal to the other features.
const SHORTEST_STROKE_S: u32 = 6;

pub(super) fn features(track: &Track, is_circle: bool) -> Result<Values, MissingReason> {
    let strokes: Vec<&Stroke> = track.strokes_of(SHORTEST_STROKE_S.into()).collect();
    if track.drawn_s() < f64::from(SHORTEST_S) {
        return Err(MissingReason::TooShort(SHORTEST_S));
    }
    let centre = shape::centre(track).filter(|_| is_circle).ok_or(MissingReason::NotACircle)?;
    let quotient = quotient::measure(&strokes).ok_or(MissingReason::Broken(SHORTEST_STROKE_S + 2))?;
    let mm = |value: f64| if track.in_mm { Ok(value) } else { Err(MissingReason::NoScale) };

    let welch = Welch { window: 1000, step: 200, fft: 2048, rate_hz: RATE_HZ };
    let spectrum =
        welch.of(strokes.iter().map(|stroke| (&stroke.x[..], &stroke.y[..]))).ok_or(MissingReason::Undefined)?;
    let fast_power = spectrum.bins().filter(|(hz, _)| *hz > 3.0).map(|bin| bin.1).sum::<f64>() * spectrum.step_hz;

    let velocities: Vec<Vec<f64>> = strokes.iter().map(|stroke| velocity_along(stroke, centre)).collect();
    let smoother = Butterworth::low_pass(4, 1.0, RATE_HZ);
    let speed: Vec<f64> = velocities.iter().flat_map(|velocity| smoother.apply(velocity)).map(f64::abs).collect();
    let pressure: Vec<f64> = strokes.iter().flat_map(|stroke| &stroke.pressure).copied().collect();
    let pressed = |value: f64| if pressure.is_empty() { Err(MissingReason::NoPressure) } else { Ok(value) };
    let share = |value| {
        pressed(value).and(if track.pressure_is_share { Ok(value) } else { Err(MissingReason::NoFullPressure) })
    };
    let [peak, alpha, speed, press] =
        [&quotient.highest, &quotient.alphas, &speed, &pressure].map(|values| (mean(values), sd(values)));
    let [entropy_5, entropy_10, entropy_25, entropy_50] = multiscale_entropy(velocities, [5, 10, 25, 50]);

    Ok(vec![
        ("PSDc_var_3Hz", mm(fast_power)),
        ("PSDc_var_3Hz_log", mm(fast_power.log10())),
        ("f_tQ_mod", Ok(quotient.usual_hz)),
        ("abs_f_tQ_dist_5Hz", Ok((quotient.usual_hz - 5.0).abs())),
        ("avg_tQ_max", Ok(peak.0)),
        ("avg_tQ_max_log", Ok(peak.0.log10())),
        ("sd_tQ_max", Ok(peak.1)),
        ("sd_tQ_max_log", Ok(peak.1.log10())),
        ("cv_tQ_max", Ok(peak.1 / peak.0)),
        ("avg_alpha", Ok(alpha.0)),
        ("sd_alpha", Ok(alpha.1)),
        ("cv_alpha", Ok(alpha.1 / alpha.0)),
        ("avg_abs_Vt.LP.1", mm(speed.0)),
        ("sd_abs_Vt.LP.1", mm(speed.1)),
        ("sd_abs_Vt.LP.1_log", mm(speed.1.log10())),
        ("cv_abs_Vt.LP.1", Ok(speed.1 / speed.0)),
        ("avg_press", share(press.0)),
        ("sd_press", share(press.1)),
        ("cv_press", pressed(press.1 / press.0)),
        ("Vt.HP.C5_MSEn_2_5", entropy_5),
        ("Vt.HP.C5_MSEn_2_10", entropy_10),
        ("Vt.HP.C5_MSEn_2_25", entropy_25),
        ("Vt.HP.C5_MSEn_2_50", entropy_50),
    ])
}

/// The paper's Vt: the velocity along the circle, by central differences.
fn velocity_along(stroke: &Stroke, [centre_x, centre_y]: [f64; 2]) -> Vec<f64> {
    let velocity = |at: usize| {
        let (before, after) = (at.saturating_sub(1), (at + 1).min(stroke.x.len() - 1));
        let (x, y) = (stroke.x[at] - centre_x, stroke.y[at] - centre_y);
        let swept = x * (stroke.y[after] - stroke.y[before]) - y * (stroke.x[after] - stroke.x[before]);
        swept * RATE_HZ / ((after - before) as f64 * (x * x + y * y).sqrt().max(f64::MIN_POSITIVE))
    };
    (0..stroke.x.len()).map(velocity).collect()
}

/// The paper gives no tolerance; 0.15 SD before coarse-graining is the usual one for multiscale entropy.
fn multiscale_entropy<const N: usize>(
    mut velocities: Vec<Vec<f64>>,
    scales: [usize; N],
) -> [Result<f64, MissingReason>; N] {
    let trend = Fir::band_pass(2001, 0.0, 0.05, RATE_HZ);
    for velocity in &mut velocities {
        let slow = trend.apply(velocity, Edge::Even);
        crate::simd::add_scaled(velocity, -1.0, &slow);
    }
    let tolerance = 0.15 * sd(&velocities.concat());
    scales.map(|scale| {
        let coarse: Vec<Vec<f64>> =
            velocities.iter().map(|fine| fine.chunks_exact(scale).map(mean).collect()).collect();
        sample_entropy(&coarse, tolerance).ok_or(MissingReason::Undefined)
    })
}
