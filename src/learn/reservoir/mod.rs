//! Echo state networks as feature extractors.
//!
//! Source: "A Multimodal Approach to the Quantification of Kinetic Tremor in Parkinson's Disease", sections 2.5-2.7.
//! Deviation: a signal is cut into 16 pieces that run side by side in vector lanes. Each piece is led in by the
//! steps before it, for as long as the reservoir takes to forget its starting state.
//! Checked against: ReservoirPy's states for the same weights.

mod dynamics;
mod gram;
mod moments;
mod tuning;

use serde::{Deserialize, Serialize};

pub use tuning::Settings;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservoir {
    pub leak: f32,
    /// Each neuron's bias and its weight on the input.
    pub input: Vec<[f32; 2]>,
    /// Neuron after neuron, the neurons that it listens to (a tenth of all), and its weights on them.
    pub sources: Vec<u8>,
    pub weights: Vec<f32>,
    /// The Lyapunov exponent that was asked for, and the one that was reached.
    pub target_exponent: f64,
    pub exponent: f64,
    pub memory_capacity: f64,
    /// The steps after which the starting state no longer shows.
    pub washout: usize,
}

/// One input series.
#[derive(Clone, Debug)]
pub struct Signal {
    pub values: Vec<f32>,
    /// Whether each step's state enters the features.
    pub counts: Vec<bool>,
    /// What `values` were divided by. Readouts predict the series as it was before that.
    pub scale: f64,
}

/// The four blocks of features, each with one value for each neuron.
pub const FEATURE_BLOCKS: [&str; 4] = ["Neuron RMS", "Neuron SD", "Readout one step ahead", "Readout of the past"];

impl Reservoir {
    pub fn size(&self) -> usize {
        self.input.len()
    }

    /// Whether one that came from a file can be run.
    pub fn is_sound(&self) -> bool {
        let size = self.size();
        (10..=dynamics::MOST_NEURONS).contains(&size)
            && self.sources.len() == size * (size / 10)
            && self.weights.len() == self.sources.len()
            && self.washout <= tuning::LONGEST_WASHOUT
            && (0.0..=size as f64).contains(&self.memory_capacity)
    }

    /// Every neuron's state after each input, from rest: what other implementations are compared with.
    pub fn states(&self, inputs: &[f32]) -> Vec<Vec<f32>> {
        let mut run = dynamics::Run::new(self);
        let step = |input: &f32| {
            run.step(&dynamics::Lanes([*input; dynamics::LANES]), None);
            run.state[..self.size()].iter().map(|lanes| lanes.0[0]).collect()
        };
        inputs.iter().map(step).collect()
    }

    pub fn features(&self, signal: &Signal) -> Vec<f32> {
        let delay = ((self.memory_capacity / 2.0).round() as isize).max(1);
        let moments = moments::Moments::new(self, signal, &[1, -delay]);
        let (neurons, readouts) = (0..self.size(), moments.readouts());
        let variance = |neuron: usize| moments.covariance[(neuron, neuron)].max(0.0);
        let rms = neurons.clone().map(|neuron| (variance(neuron) + moments.means[neuron].powi(2)).sqrt());
        let sd = neurons.map(|neuron| (variance(neuron) * moments.steps / (moments.steps - 1.0)).sqrt());
        let weights = readouts.col_iter().flat_map(|readout| readout.iter()).map(|weight| weight * signal.scale);
        rms.chain(sd).chain(weights).map(|value| value as f32).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The paper's Equation 4, step by step in double precision.
    fn plain_step(reservoir: &Reservoir, state: &[f64], input: f32) -> Vec<f64> {
        let links = reservoir.size() / 10;
        let next = |(neuron, [bias, weight]): (usize, &[f32; 2])| {
            let heard = (neuron * links..(neuron + 1) * links)
                .map(|link| f64::from(reservoir.weights[link]) * state[usize::from(reservoir.sources[link])]);
            let driven = (f64::from(bias + weight * input) + heard.sum::<f64>()).tanh();
            state[neuron] + f64::from(reservoir.leak) * (driven - state[neuron])
        };
        reservoir.input.iter().enumerate().map(next).collect()
    }

    #[test]
    fn features_from_sixteen_pieces_match_one_unbroken_run() {
        let values: Vec<f32> =
            (0..3001).map(|at| at as f32).map(|at| (0.6 * at).sin() * (1.0 + (0.01 * at).sin())).collect();
        let signal =
            Signal { counts: (0..values.len()).map(|step| (300..3000).contains(&step)).collect(), values, scale: 1.0 };
        for input_scale in [0.1, 1.0, 10.0] {
            let reservoir = Settings { size: 50, exponent: -0.05, leak: 0.9, input_scale }.draw(3, 0);
            let mut states = vec![vec![0.0; 50]];
            for value in &signal.values {
                states.push(plain_step(&reservoir, &states[states.len() - 1], *value));
            }
            let features = reservoir.features(&signal);
            for neuron in 0..50 {
                let series: Vec<f64> = states[301..3001].iter().map(|state| state[neuron]).collect();
                let rms = (series.iter().map(|value| value * value).sum::<f64>() / 2700.0).sqrt();
                assert!((f64::from(features[neuron]) - rms).abs() < 1e-4);
                assert!((f64::from(features[50 + neuron]) - crate::stats::sd(&series)).abs() < 1e-4);
            }
            let ahead = |step: usize| (0..50).map(|n| f64::from(features[100 + n]) * states[step + 1][n]).sum::<f64>();
            let (said, next): (Vec<f64>, Vec<f64>) =
                (300..3000).map(|at| (ahead(at), f64::from(signal.values[at + 1]))).unzip();
            assert!((crate::stats::Line::fit(&next, &said).slope - 1.0).abs() < 0.02);
        }
    }

    #[test]
    fn a_finite_perturbation_shrinks_at_the_stated_exponent() {
        let reservoir = Settings { size: 100, exponent: -0.2, leak: 0.6, input_scale: 1.0 }.draw(1, 0);
        let (mut state, mut twin, mut growths) = (vec![0.0; 100], vec![1e-8; 100], Vec::new());
        for input in tuning::probe() {
            (state, twin) = (plain_step(&reservoir, &state, input), plain_step(&reservoir, &twin, input));
            let growth = state.iter().zip(&twin).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt() / 1e-7;
            twin = state.iter().zip(&twin).map(|(a, b)| a + (b - a) / growth).collect();
            growths.push(growth.ln());
        }
        assert!((crate::stats::mean(&growths[tuning::SETTLING..]) + 0.2).abs() < 0.001);
        assert!((2.0..50.0).contains(&reservoir.memory_capacity));
    }
}
