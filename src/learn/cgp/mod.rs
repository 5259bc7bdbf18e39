//! Cartesian genetic programming: a small formula, found by mutation.
//!
//! Source: "Objective Evaluation of Bradykinesia in Parkinson's Disease using Evolutionary Algorithms".
//! Deviation: the function set has no constants, so a row takes the class whose mean output is nearest, in place of a
//! fixed threshold. For a value, fitness is r² and the output is rescaled by a straight line.

mod evolution;
mod formula;

pub use evolution::{Evolution, Fitness};
use serde::{Deserialize, Serialize};

use super::algebra::softmax;

/// A divisor smaller than this leaves the other operand as it is.
const LEAST_DIVISOR: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::VariantArray)]
enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Mean,
    Min,
    Max,
    Mod,
}

impl Function {
    #[inline(always)]
    fn apply(self, a: f64, b: f64) -> f64 {
        let protected = |result: f64| if b.abs() < LEAST_DIVISOR { a } else { result };
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => protected(a / b),
            Self::Mean => (a + b) / 2.0,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Mod => protected(a - b * (a / b).floor()),
        }
    }
}

/// Operands count the inputs first, then the nodes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Node {
    function: Function,
    operands: [usize; 2],
}

/// The active part of an evolved graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    inputs: usize,
    nodes: Vec<Node>,
    output: usize,
    pub reading: Reading,
}

/// How the output becomes an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    Line {
        offset: f64,
        slope: f64,
    },
    /// Each class's mean output, where it had rows, and the spread about those.
    Nearest {
        means: Vec<Option<f64>>,
        variance: f64,
    },
}

impl Program {
    pub fn predict(&self, row: &[f64]) -> Vec<f64> {
        let mut values = row.to_vec();
        let at = |values: &[f64], place: usize| values.get(place).copied().unwrap_or(0.0);
        for Node { function, operands: [a, b] } in &self.nodes {
            values.push(function.apply(at(&values, *a), at(&values, *b)));
        }
        let output = Some(at(&values, self.output)).filter(|output| output.is_finite()).unwrap_or(0.0).clamp(-1e9, 1e9);
        match &self.reading {
            Reading::Line { offset, slope } => vec![offset + slope * output],
            Reading::Nearest { means, variance } => {
                let log = |mean: &Option<f64>| mean.map_or(f64::MIN, |mean| mean * (output - mean / 2.0) / variance);
                softmax(means.iter().map(log).collect())
            }
        }
    }

    /// The inputs that it reads, in order.
    pub fn used(&self) -> Vec<usize> {
        let operands = || self.nodes.iter().flat_map(|node| node.operands).chain([self.output]);
        (0..self.inputs).filter(|input| operands().any(|operand| operand == *input)).collect()
    }
}
