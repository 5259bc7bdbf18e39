//! Spirals on a tablet: how they were drawn, and the two curves of the spiral paper.
//!
//! Source: "Essential Tremor Severity Assessment Using Handwriting Analysis and Machine Learning".
//! Where the scale is unknown, x and y are each divided by their spread, since a screen may have stretched one.

use std::f64::consts::{PI, TAU};

use faer::Mat;
use serde::{Deserialize, Serialize};

use super::tremor::TREMOR_BAND_HZ;
use super::{MissingReason, RATE_HZ, Track, Values};
use crate::domain::words;
use crate::learn::algebra::ridge;
use crate::signal::filter::{Butterworth, derivative, moving_mean};
use crate::signal::fourier::{self, Complex64};
use crate::signal::resample::spline_at;
use crate::stats::{Line, cv, extent, mean, rms, sd};

const POINTS: usize = 4096;

words! {
    pub enum Curve { Radius, Residue }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curves {
    /// How many of the lowest cosine terms stand for the intended path.
    pub coefficients: usize,
    /// The rolling mean spans the curve's length over this.
    pub divisor: usize,
}

impl Default for Curves {
    fn default() -> Self {
        Self { coefficients: 17, divisor: 100 }
    }
}

/// The strokes' x and y, in units of the drawing's RMS radius.
struct Path(Vec<[Vec<f64>; 2]>);

impl Path {
    fn new(track: &Track) -> Option<Self> {
        let mut path = Self(track.strokes_of(0.5).map(|stroke| [stroke.x.clone(), stroke.y.clone()]).collect());
        let [x, y] = path.joined();
        let (means, spreads) = ([mean(&x), mean(&y)], [sd(&x), sd(&y)]);
        let units =
            if track.in_mm { [spreads[0].hypot(spreads[1]); 2] } else { spreads.map(|spread| spread * 2f64.sqrt()) };
        for stroke in &mut path.0 {
            (0..2).for_each(|axis| {
                stroke[axis].iter_mut().for_each(|value| *value = (*value - means[axis]) / units[axis])
            });
        }
        (x.len() as f64 >= 2.0 * RATE_HZ && units.iter().all(|unit| unit.is_normal())).then_some(path)
    }

    fn joined(&self) -> [Vec<f64>; 2] {
        [0, 1].map(|axis| self.0.iter().flat_map(|stroke| &stroke[axis]).copied().collect())
    }

    fn mapped(&self, map: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        Self(self.0.iter().map(|stroke| stroke.each_ref().map(|axis| map(axis))).collect())
    }

    fn below(&self, hz: f64) -> Self {
        let filter = Butterworth::low_pass(4, hz, RATE_HZ);
        self.mapped(|axis| filter.apply_padded(axis, 100))
    }

    fn rate(&self) -> Self {
        self.mapped(|axis| derivative(axis, RATE_HZ))
    }

    fn sizes(&self) -> Vec<f64> {
        let [x, y] = self.joined();
        x.iter().zip(y).map(|(x, y)| x.hypot(y)).collect()
    }

    /// Each point's radius and unwound angle.
    fn about(&self, centre: [f64; 2]) -> (Vec<f64>, Vec<f64>) {
        let ([x, y], mut angle) = (self.joined(), 0.0);
        let polar = |(x, y): (&f64, f64)| {
            angle += ((y - centre[1]).atan2(x - centre[0]) - angle + PI).rem_euclid(TAU) - PI;
            ((x - centre[0]).hypot(y - centre[1]), angle)
        };
        x.iter().zip(y).map(polar).unzip()
    }

    /// Of the Archimedean spiral that fits best. The innermost points, whose angle means little, have no say.
    fn centre(&self) -> [f64; 2] {
        let step = |centre: [f64; 2], _| {
            let (radii, angles) = self.about(centre);
            let rows: Vec<usize> = (0..radii.len()).filter(|at| radii[*at] > 0.3).collect();
            let term =
                |row: usize, at: usize| [angles[rows[row]].cos(), angles[rows[row]].sin(), 1.0, angles[rows[row]]][at];
            let solved = ridge(
                Mat::from_fn(rows.len(), 4, term).as_ref(),
                Mat::from_fn(rows.len(), 1, |row, _| radii[rows[row]]).as_ref(),
                1e-6,
            );
            [0, 1].map(|axis| (centre[axis] + solved[(axis, 0)]).clamp(-1.0, 1.0))
        };
        (0..4).fold([0.0; 2], step)
    }
}

pub(super) fn kinematics(track: &Track) -> Result<Values, MissingReason> {
    let path = Path::new(track).ok_or(MissingReason::Broken(2))?;
    let (clean, steering) = (path.below(TREMOR_BAND_HZ.end), path.below(TREMOR_BAND_HZ.start));
    let high_pass = Butterworth::high_pass(4, TREMOR_BAND_HZ.start, RATE_HZ);
    let ripple = rms(&clean.mapped(|axis| high_pass.apply_padded(axis, 100)).sizes());
    let (speed, acceleration) = (steering.rate().sizes(), clean.rate().rate());
    let (radii, angles) = steering.about(steering.centre());
    let (radii, angles): (Vec<f64>, Vec<f64>) =
        radii.into_iter().zip(angles).filter(|(radius, _)| *radius > 0.3).unzip();
    let line = Line::fit(&angles, &radii);
    let errors: Vec<f64> = radii.iter().zip(&angles).map(|(radius, angle)| radius - line.at(*angle)).collect();
    let pressure: Vec<f64> = track.strokes.iter().flat_map(|stroke| &stroke.pressure).copied().collect();
    let pressed = |value: f64| if pressure.is_empty() { Err(MissingReason::NoPressure) } else { Ok(value) };
    let changes: Vec<f64> =
        track.strokes_of(0.5).flat_map(|stroke| high_pass.apply_padded(&stroke.pressure, 100)).collect();
    Ok(vec![
        ("ripple_log", Ok(ripple.log10())),
        ("speed_log", Ok(mean(&speed).log10())),
        ("speed_cv", Ok(cv(&speed))),
        // On a circle at constant speed, jerk is speed cubed over radius squared, which makes this zero.
        ("jerk_log", Ok((rms(&acceleration.rate().sizes()) / mean(&speed).powi(3)).log10())),
        ("tightness", Ok((TAU * line.slope.abs()).recip())),
        ("spiral_error_log", Ok(rms(&errors).log10())),
        (
            "pressure_mean",
            pressed(mean(&pressure))
                .and_then(|share| track.pressure_is_share.then_some(share).ok_or(MissingReason::NoFullPressure)),
        ),
        ("pressure_cv", pressed(cv(&pressure))),
        ("pressure_ripple_log", pressed((rms(&changes) / mean(&pressure) + 1e-4).log10())),
    ])
}

impl Curves {
    pub fn is_sound(&self) -> bool {
        (2..=500).contains(&self.coefficients) && (2..=POINTS).contains(&self.divisor)
    }

    /// A name for each point of [`Self::of`]: its curve, and which eighth of the drawing it is in.
    pub fn names(wanted: &[Curve]) -> Vec<String> {
        wanted
            .iter()
            .flat_map(|curve| (0..POINTS).map(move |at| format!("{curve}, eighth {}", 1 + 8 * at / POINTS)))
            .collect()
    }

    /// The curves end to end, each of 4096 points from 0 to 1.
    pub fn of(&self, track: &Track, wanted: &[Curve]) -> Option<Vec<f64>> {
        let path = Path::new(track)?;
        let [x, y] = path.joined().map(|values| {
            let places: Vec<f64> = (0..values.len()).map(|at| at as f64).collect();
            spline_at(&places, &values, (0..POINTS).map(|at| (at * (values.len() - 1)) as f64 / (POINTS - 1) as f64))
        });
        let curve = |curve: &Curve| {
            let sizes = match curve {
                Curve::Radius => Path(vec![[x.clone(), y.clone()]]).about(path.centre()).0,
                Curve::Residue => self.residue(&x, &y),
            };
            let smooth = moving_mean(&sizes, POINTS / self.divisor / 2);
            let (low, high) = extent(smooth.iter().copied());
            smooth.into_iter().map(move |value| (value - low) / (high - low).max(1e-12))
        };
        Some(wanted.iter().flat_map(curve).collect())
    }

    /// The Fourier transform of a mirrored signal is its cosine transform.
    fn residue(&self, x: &[f64], y: &[f64]) -> Vec<f64> {
        let points = || x.iter().copied().zip(y.iter().copied());
        let mut terms = fourier::of_pair(points().chain(points().rev()), 2 * POINTS);
        terms[..self.coefficients].fill(Complex64::ZERO);
        terms[2 * POINTS + 1 - self.coefficients..].fill(Complex64::ZERO);
        fourier::inverse(&mut terms);
        terms[..POINTS].iter().map(|left| left.norm() / (2 * POINTS) as f64).collect()
    }
}
