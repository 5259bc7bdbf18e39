//! Draws a reservoir, and scales its weights to a Lyapunov exponent.

use std::f32::consts::TAU;

use pulp::{Simd, WithSimd};
use rand::RngExt;

use super::dynamics::{LANES, Lanes, Run, at_rest};
use super::moments::Moments;
use super::{Reservoir, Signal};
use crate::stats::{Random, random};

const TOLERANCE: f64 = 0.001;
const DRAWS: usize = 4;
/// Steps of the probe that pass before growth is measured.
pub const SETTLING: usize = 200;
pub const LONGEST_WASHOUT: usize = 300;
/// A reservoir is stable if two runs come this close, and stay so.
const FORGOTTEN: f32 = 1e-3;
/// A piece of signal counts from where they are this close. What is left moves a feature by about 1e-5.
const WASHED_OUT: f32 = 1e-2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// A multiple of ten, up to 250.
    pub size: usize,
    pub exponent: f64,
    pub leak: f32,
    pub input_scale: f32,
}

/// The one input under which every exponent is measured. Another would move it by up to 0.01.
pub fn probe() -> Vec<f32> {
    uniform_signal(1000, 0).values
}

fn uniform_signal(steps: usize, purpose: u64) -> Signal {
    let mut random = random(0, purpose);
    let values = (0..steps).map(|_| random.random_range(-1.0..1.0)).collect();
    Signal { values, counts: (0..steps).map(|step| step >= SETTLING).collect(), scale: 1.0 }
}

impl Settings {
    /// A reservoir at the exponent asked for; or, where no draw is stable there, at the nearest stable one.
    pub fn draw(self, seed: u64, purpose: u64) -> Reservoir {
        let mut random = random(seed, purpose);
        let mut untuned = self.untuned(&mut random);
        let mut reservoir = (0..)
            .find_map(|attempt: usize| {
                if (1..DRAWS).contains(&attempt) {
                    untuned = self.untuned(&mut random);
                }
                // Each retreat lowers the gain. At none, the leak alone forgets, so the search ends.
                let retreats = (attempt + 1).saturating_sub(DRAWS);
                let mut reservoir = untuned.tuned(self.exponent - 0.02 * retreats as f64);
                reservoir.washout = reservoir.forgetting_steps(&mut random)?;
                (retreats > 0 || (reservoir.exponent - self.exponent).abs() <= TOLERANCE).then_some(reservoir)
            })
            .unwrap_or(untuned);
        reservoir.memory_capacity = reservoir.measure_memory();
        reservoir
    }

    fn untuned(self, random: &mut Random) -> Reservoir {
        let links = self.size / 10;
        let sources = (0..self.size).flat_map(|_| rand::seq::index::sample(random, self.size, links));
        let sources: Vec<u8> = sources.map(|neuron| neuron as u8).collect();
        let mut weight = || random.random_range(-0.5f32..0.5);
        Reservoir {
            leak: self.leak,
            input: (0..self.size).map(|_| [weight(), weight()].map(|weight| weight * self.input_scale)).collect(),
            weights: sources.iter().map(|_| weight()).collect(),
            sources,
            target_exponent: self.exponent,
            exponent: 0.0,
            memory_capacity: 0.0,
            washout: 0,
        }
    }
}

impl Reservoir {
    /// Tries 16 gains at once, then 16 more between the two that bracket the target. The paper's Algorithm 1 steps
    /// on the absolute error as printed, so it can only go one way.
    fn tuned(&self, target: f64) -> Self {
        // Uniform weights on ±0.5 have a spectral radius near the root of a twelfth of their number in a row.
        let unit_gain = (120.0 / self.size() as f32).sqrt();
        let (mut low, mut high) = (0.02 * unit_gain, 12.0 * unit_gain);
        let mut best = (f64::INFINITY, low);
        for _ in 0..4 {
            let gains = Lanes(std::array::from_fn(|lane| low + (high - low) * lane as f32 / (LANES - 1) as f32));
            let exponents = crate::simd::arch().dispatch(Lyapunov { reservoir: self, gains });
            let above = exponents.iter().position(|exponent| *exponent > target).unwrap_or(LANES - 1).max(1);
            let nearer = if target - exponents[above - 1] < exponents[above] - target { above - 1 } else { above };
            (low, high, best) = (gains.0[above - 1], gains.0[above], (exponents[nearer], gains.0[nearer]));
            if (best.0 - target).abs() < 0.8 * TOLERANCE {
                break;
            }
        }
        Self { weights: self.weights.iter().map(|weight| weight * best.1).collect(), exponent: best.0, ..self.clone() }
    }

    /// How long two runs from different states take to meet on tremor-like input; `None` if they do not in time.
    fn forgetting_steps(&self, random: &mut Random) -> Option<usize> {
        let (mut one, mut other) = (Run::new(self), Run::new(self));
        other.state.iter_mut().for_each(|state| state.0 = std::array::from_fn(|_| random.random_range(-0.5..0.5)));
        let (mut last_apart, mut washout) = (0, 0);
        for step in 0..2 * LONGEST_WASHOUT {
            // From a pause between bursts to a strong burst, at 3 to 9 Hz of a 50 Hz series.
            let tremor = |lane: usize| {
                (TAU * (0.06 + 0.04 * (lane % 4) as f32) * step as f32).sin() * [0.05, 0.3, 0.8, 2.5][lane / 4]
            };
            let input = Lanes(std::array::from_fn(|lane| tremor(lane) + random.random_range(-0.05..0.05)));
            one.step(&input, None);
            other.step(&input, None);
            let pairs =
                || one.state[..self.size()].iter().zip(&*other.state).flat_map(|(a, b)| a.0.into_iter().zip(b.0));
            for (last, limit) in [(&mut last_apart, FORGOTTEN), (&mut washout, WASHED_OUT)] {
                if pairs().any(|(a, b)| (a - b).abs() > limit) {
                    *last = step + 1;
                }
            }
        }
        (last_apart <= LONGEST_WASHOUT).then_some(washout)
    }

    /// The sum over delays of the r² with which a readout recalls an input that it was not fitted to.
    fn measure_memory(&self) -> f64 {
        let delays: Vec<isize> = (1..=self.size().min(60) as isize).map(|delay| -delay).collect();
        let [fitted, fresh] = [1, 2].map(|purpose| Moments::new(self, &uniform_signal(3200, purpose), &delays));
        fresh.explained(&fitted.readouts()).sum()
    }
}

/// The mean log growth per step of an infinitesimal perturbation, for each lane's gain.
struct Lyapunov<'a> {
    reservoir: &'a Reservoir,
    gains: Lanes,
}

impl WithSimd for Lyapunov<'_> {
    type Output = [f64; LANES];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { reservoir, gains } = self;
        let (size, leak, probe) = (reservoir.size(), reservoir.leak, probe());
        let (mut run, mut perturbation, mut heard) = (Run::new(reservoir), at_rest(), at_rest());
        perturbation.fill(Lanes([1.0; LANES]));
        let (mut log_growth, mut shrink) = ([0.0; LANES], [1.0f32; LANES]);
        for (step, input) in probe.iter().enumerate() {
            run.step(&Lanes([*input; LANES]), Some(&gains));
            reservoir.listen(simd, &perturbation, |neuron, sum| heard[neuron] = sum);
            let mut squares = [f32::MIN_POSITIVE; LANES];
            for ((own, heard), activation) in perturbation[..size].iter_mut().zip(&*heard).zip(&*run.activation) {
                own.0 = std::array::from_fn(|lane| {
                    let slope = gains.0[lane] * (1.0 - activation.0[lane] * activation.0[lane]);
                    shrink[lane] * ((1.0 - leak) * own.0[lane] + leak * slope * heard.0[lane])
                });
                squares = std::array::from_fn(|lane| squares[lane] + own.0[lane] * own.0[lane]);
            }
            shrink = squares.map(|squares| squares.sqrt().recip());
            if step >= SETTLING {
                log_growth = std::array::from_fn(|lane| log_growth[lane] - f64::from(shrink[lane].ln()));
            }
        }
        log_growth.map(|sum| sum / (probe.len() - SETTLING) as f64)
    }
}
