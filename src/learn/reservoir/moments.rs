//! The means and covariances of a reservoir's states and of shifted copies of its input.

use std::cell::RefCell;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use super::dynamics::{LANES, Lanes, Run};
use super::{Reservoir, Signal, gram};
use crate::simd::vectorised;

/// States are nearly collinear. This share of their mean variance keeps a readout independent of rounding.
const RIDGE: f64 = 1e-4;
/// States wait in a block of about this many cache lines, to stay near the core until they are multiplied.
const BLOCK_LINES: usize = 8_000;

thread_local! {
    static BLOCK: RefCell<Vec<Lanes>> = const { RefCell::new(Vec::new()) };
}

pub struct Moments {
    neurons: usize,
    pub steps: f64,
    pub means: Vec<f64>,
    /// The lower triangle, over neurons and then shifts.
    pub covariance: Mat<f64>,
}

/// Cuts a series from `start` into one `piece` for each lane, each with `reach` steps of its neighbours at both ends.
fn dealt<T: Copy + Into<f32>>(series: &[T], start: usize, piece: usize, reach: usize) -> Vec<Lanes> {
    let mut steps = vec![Lanes::default(); piece + 2 * reach];
    for lane in 0..LANES {
        let first = start + lane * piece;
        let own = series.get(first.saturating_sub(reach)..).unwrap_or_default();
        for (step, value) in steps[reach.saturating_sub(first)..].iter_mut().zip(own) {
            step.0[lane] = (*value).into();
        }
    }
    steps
}

impl Moments {
    pub fn new(reservoir: &Reservoir, signal: &Signal, shifts: &[isize]) -> Self {
        let neurons = reservoir.size();
        // The last row marks the steps that count, so its products are the sums.
        let marks = neurons + shifts.len();
        let start = signal.counts.iter().position(|counts| *counts).unwrap_or(0);
        let piece = (signal.values.len() - start).div_ceil(LANES);
        let reach = shifts.iter().map(|shift| shift.unsigned_abs()).fold(reservoir.washout, usize::max);
        let inputs = dealt(&signal.values, start, piece, reach);
        let input = |step: isize| inputs[reach.wrapping_add_signed(step)];
        let masks = dealt(&signal.counts, start, piece, 0);

        let mut run = Run::new(reservoir);
        for step in -(reservoir.washout as isize)..0 {
            run.step(&input(step), None);
        }
        // Single precision would lose a small variance beside a large mean, so a rough mean comes off first.
        let origins: Vec<f32> =
            run.state[..neurons].iter().map(|state| state.0.iter().sum::<f32>() / LANES as f32).collect();
        let mut sums = Mat::zeros(marks + 1, marks + 1);
        // An odd stride keeps the rows from crowding into the same cache sets.
        let stride = piece.div_ceil((piece * marks).div_ceil(BLOCK_LINES).max(1)) | 1;
        BLOCK.with_borrow_mut(|block| {
            block.resize(block.len().max(stride * (marks + 1)), Lanes::default());
            for first in (0..piece).step_by(stride) {
                let length = stride.min(piece - first);
                for (column, step) in (first as isize..).take(length).enumerate() {
                    run.step(&input(step), None);
                    let mask = masks[step as usize].0;
                    vectorised!(for ((row, state), origin) in
                        block.chunks_exact_mut(stride).zip(&*run.state).zip(&origins)
                    {
                        row[column].0 = std::array::from_fn(|lane| (state.0[lane] - origin) * mask[lane]);
                    });
                    for (row, shifted) in (neurons..).zip(shifts.iter().map(|shift| input(step + shift))) {
                        block[row * stride + column].0 = std::array::from_fn(|lane| shifted.0[lane] * mask[lane]);
                    }
                    block[marks * stride + column].0 = mask;
                }
                gram::accumulate(&mut sums, block, stride, length);
            }
        });
        let steps = sums[(marks, marks)];
        let mut means: Vec<f64> = (0..marks).map(|row| sums[(marks, row)] / steps).collect();
        let share = steps.recip();
        for column in 0..marks {
            for (sum, mean) in sums.col_as_slice_mut(column)[column..].iter_mut().zip(&means[column..]) {
                *sum = *sum * share - mean * means[column];
            }
        }
        sums.truncate(marks, marks);
        means.iter_mut().zip(origins).for_each(|(mean, origin)| *mean += f64::from(origin));
        Self { neurons, steps, means, covariance: sums }
    }

    /// The ridge regression of each shifted input on the states: one column of weights each.
    pub fn readouts(&self) -> Mat<f64> {
        let (states, _, shifted, _) = self.covariance.split_at(self.neurons, self.neurons);
        let ridge = RIDGE * states.diagonal().column_vector().sum() / self.neurons as f64;
        let mut states = states.to_owned();
        states.diagonal_mut().column_vector_mut().iter_mut().for_each(|variance| *variance += ridge);
        // Only states that never move fail to factorise, and they predict nothing.
        states
            .llt(Side::Lower)
            .map_or_else(|_| Mat::zeros(self.neurons, shifted.nrows()), |factor| factor.solve(shifted.transpose()))
    }

    /// For each shift, the squared correlation between it and what its `readout` makes of these states.
    pub fn explained(&self, readouts: &Mat<f64>) -> impl Iterator<Item = f64> {
        let states = Mat::from_fn(self.neurons, self.neurons, |a, b| self.covariance[(a.max(b), a.min(b))]);
        let spread = states * readouts;
        (0..readouts.ncols()).map(move |shift| {
            let (readout, row) = (readouts.col(shift), self.neurons + shift);
            let shared = self.covariance.row(row).subcols(0, self.neurons) * readout;
            shared * shared
                / (readout.transpose() * spread.col(shift) * self.covariance[(row, row)]).max(f64::MIN_POSITIVE)
        })
    }
}
