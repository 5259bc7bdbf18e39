//! Sequential minimal optimisation, with LIBSVM's second-order choice of pair. Its ports keep rows sparse, which takes
//! several times as long as dense rows and vector instructions.

use std::collections::HashMap;
use std::rc::Rc;

use crate::simd::{exp, vectorised};

/// LIBSVM's, on the greatest violation of optimality.
const TOLERANCE: f64 = 1e-3;
const MOST_KEPT_BYTES: usize = 100 << 20;
const MOST_STEPS: usize = 10_000_000;

/// Gaussian kernel rows, made when they are first wanted.
struct Kernel {
    rows: usize,
    columns: Vec<Vec<f32>>,
    gamma: f32,
    kept: HashMap<usize, Rc<[f32]>>,
}

impl Kernel {
    fn new(rows: &[&[f64]], gamma: f64) -> Self {
        // Only differences matter, and they keep their digits when each column starts from zero.
        let column = |at: usize| rows.iter().map(|row| (row[at] - rows[0][at]) as f32).collect();
        let columns = (0..rows.first().map_or(0, |row| row.len())).map(column).collect();
        Self { rows: rows.len(), columns, gamma: gamma as f32, kept: HashMap::new() }
    }

    fn row(&mut self, at: usize) -> Rc<[f32]> {
        if 4 * self.rows * self.kept.len() > MOST_KEPT_BYTES {
            self.kept.clear();
        }
        let Self { rows, columns, gamma, kept } = self;
        let make = || {
            let (mut row, gamma) = (vec![0.0f32; *rows], *gamma);
            vectorised!({
                for column in columns.iter() {
                    let own = column[at];
                    row.iter_mut().zip(column).for_each(|(apart, other)| *apart += (other - own) * (other - own));
                }
                row.iter_mut().for_each(|apart| *apart = exp(-gamma * *apart));
            });
            row.into()
        };
        kept.entry(at).or_insert_with(make).clone()
    }
}

/// The last place of the greatest value.
#[inline(always)]
fn top(values: &[f64]) -> usize {
    let ((chunks, rest), mut lanes) = (values.as_chunks::<8>(), [f64::NEG_INFINITY; 8]);
    for chunk in chunks {
        for lane in 0..8 {
            lanes[lane] = if chunk[lane] > lanes[lane] { chunk[lane] } else { lanes[lane] };
        }
    }
    let most = lanes.iter().chain(rest).copied().fold(f64::NEG_INFINITY, f64::max);
    let after = chunks.iter().rposition(|chunk| chunk.iter().fold(false, |has, value| has | (*value == most)));
    let end = after.filter(|_| !rest.contains(&most)).map_or(values.len(), |chunk| 8 * chunk + 8);
    values[..end].iter().rposition(|value| *value == most).unwrap_or(0)
}

/// Each row's weight, and the offset. `wanted` holds one or more whole rounds of the rows: a target, and the limit
/// on one side of zero of the weight that pulls towards it. The weights sum to zero.
pub fn solve(rows: &[&[f64]], gamma: f64, wanted: &[(f64, f64)]) -> (Vec<f64>, f64) {
    let (mut kernel, count, barred) = (Kernel::new(rows, gamma), rows.len().max(1), f64::NEG_INFINITY);
    let mut misses: Vec<f64> = wanted.iter().map(|(target, _)| *target).collect();
    // How far each weight may still rise, and fall.
    let (mut up, mut down): (Vec<f64>, Vec<f64>) = wanted.iter().map(|(_, end)| (end.max(0.0), -end.min(0.0))).unzip();
    let (mut scores, mut bounds) = (misses.clone(), (0.0, 0.0));
    let room = |scores: &mut [f64], misses: &[f64], room: &[f64], sign: f64| {
        vectorised!({
            for (score, (miss, room)) in scores.iter_mut().zip(misses.iter().zip(room)) {
                *score = if *room > 0.0 { sign * miss } else { barred };
            }
            top(scores)
        })
    };
    for _ in 0..MOST_STEPS.min(1000 * wanted.len() + 1) {
        let (rising, lowest) = (room(&mut scores, &misses, &up, 1.0), room(&mut scores, &misses, &down, -1.0));
        bounds = (misses[rising], misses[lowest]);
        if bounds.0 - bounds.1 < TOLERANCE || up[rising] <= 0.0 || down[lowest] <= 0.0 {
            break;
        }
        let (own, curvature) = (kernel.row(rising % count), |near: f32| (2.0 - 2.0 * f64::from(near)).max(1e-12));
        let falling = vectorised!({
            for round in scores.chunks_mut(count) {
                for (score, near) in round.iter_mut().zip(own.iter()) {
                    let gap = (bounds.0 + *score).max(0.0);
                    *score = gap * gap / curvature(*near);
                }
            }
            top(&scores)
        });
        let step = ((bounds.0 - misses[falling]) / curvature(own[falling % count])).min(up[rising]).min(down[falling]);
        (up[rising], down[rising]) = (up[rising] - step, down[rising] + step);
        (up[falling], down[falling]) = (up[falling] + step, down[falling] - step);
        let other = kernel.row(falling % count);
        vectorised!(for round in misses.chunks_mut(count) {
            for (miss, (own, other)) in round.iter_mut().zip(own.iter().zip(other.iter())) {
                *miss -= step * f64::from(own - other);
            }
        });
    }
    let mut weights = vec![0.0; rows.len()];
    for (at, (_, end)) in wanted.iter().enumerate() {
        weights[at % count] += if *end > 0.0 { down[at] } else { -up[at] };
    }
    let free: Vec<f64> = (0..wanted.len()).filter(|at| up[*at].min(down[*at]) > 0.0).map(|at| misses[at]).collect();
    (weights, if free.is_empty() { bounds.0.midpoint(bounds.1) } else { crate::stats::mean(&free) })
}
