//! How alike the drawings of each class are, as the tablet spiral paper correlates them.

use faer::Mat;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::learn::Dataset;
use crate::learn::algebra::unit_columns;
use crate::stats::{mann_whitney, mean, quartiles, random, sd};

const PERMUTATIONS: usize = 999;
/// A heat map has at most this many drawings a side, spread evenly over its class.
const SHOWN: usize = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likeness {
    pub within: Vec<Within>,
    pub tests: Vec<Difference>,
}

/// The correlations between different drawings of one class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Within {
    pub class: String,
    pub mean: f64,
    pub sd: f64,
    pub quartiles: [f64; 5],
    /// The share in each tenth from -1 to 1.
    pub histogram: Vec<f64>,
    /// In hundredths.
    pub matrix: Vec<Vec<i8>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub classes: [String; 2],
    /// Takes the correlations to be independent, which they are not.
    pub mann_whitney_p: f64,
    /// From dealing whole patients between the two classes.
    pub permutation_p: f64,
}

fn pairs(rows: &[usize], r: &Mat<f64>) -> Vec<f64> {
    (0..rows.len()).flat_map(|a| (0..a).map(move |b| r[(rows[a], rows[b])])).collect()
}

fn permutation_p(data: &Dataset, r: &Mat<f64>, classes: [&[usize]; 2], seed: u64) -> f64 {
    let by_patient = |rows: &[usize]| {
        let mut rows = rows.to_vec();
        rows.sort_by_key(|row| data.groups[*row]);
        rows.chunk_by(|a, b| data.groups[*a] == data.groups[*b]).map(<[usize]>::to_vec).collect::<Vec<_>>()
    };
    let [first, second] = classes.map(by_patient);
    let (count, mut patients, mut random) = (first.len(), [first, second].concat(), random(seed, 4));
    let gap = |patients: &[Vec<usize>]| {
        (mean(&pairs(&patients[..count].concat(), r)) - mean(&pairs(&patients[count..].concat(), r))).abs()
    };
    let seen = gap(&patients);
    let as_wide = (0..PERMUTATIONS).filter(|_| {
        patients.shuffle(&mut random);
        gap(&patients) >= seen - 1e-12
    });
    (as_wide.count() + 1) as f64 / (PERMUTATIONS + 1) as f64
}

impl Likeness {
    /// Of the classes that have three drawings or more. Beyond 300 in a class, an even sample is taken.
    pub fn of(data: &Dataset, classes: &[String], seed: u64) -> Self {
        let thinned = |rows: &[usize], most: usize| {
            rows.iter().copied().step_by(rows.len().div_ceil(most).max(1)).collect::<Vec<_>>()
        };
        let all = |data: &Dataset| data.by_class(&(0..data.rows()).collect::<Vec<_>>());
        let data = &data.subset(&all(data).iter().flat_map(|rows| thinned(rows, 300)).collect::<Vec<_>>());
        let drawings = unit_columns(data.matrix().transpose());
        let r = drawings.transpose() * &drawings;
        let members: Vec<(&String, Vec<usize>)> =
            classes.iter().zip(all(data)).filter(|(_, rows)| rows.len() >= 3).collect();
        let within = |(class, rows): &(&String, Vec<usize>)| {
            let (values, shown) = (pairs(rows, &r), thinned(rows, SHOWN));
            let matrix =
                shown.iter().map(|a| shown.iter().map(|b| (100.0 * r[(*a, *b)]).round() as i8).collect()).collect();
            let histogram = crate::stats::histogram(values.iter().map(|value| (*value, 1.0)), (-1.0, 1.0), 20);
            Within {
                class: (*class).clone(),
                mean: mean(&values),
                sd: sd(&values),
                quartiles: quartiles(&values),
                histogram,
                matrix,
            }
        };
        let test = |[a, b]: [&(&String, Vec<usize>); 2]| Difference {
            classes: [a.0.clone(), b.0.clone()],
            mann_whitney_p: mann_whitney(&pairs(&a.1, &r), &pairs(&b.1, &r)),
            permutation_p: permutation_p(data, &r, [&a.1, &b.1], seed),
        };
        let couples = members
            .iter()
            .enumerate()
            .flat_map(|(at, later)| members[..at].iter().map(move |earlier| [earlier, later]));
        Self { within: members.iter().map(within).collect(), tests: couples.map(test).collect() }
    }
}
