//! Sums of products of every pair of rows. Most of a reservoir's time goes here.
//!
//! A general matrix product would first repack the rows, which at these sizes costs as much as the product itself.

use faer::Mat;
use pulp::{Simd, WithSimd};

use super::dynamics::Lanes;

/// Adds to the lower triangle of `sums` the products of its rows, each the first `length` of `stride` in `rows`.
pub fn accumulate(sums: &mut Mat<f64>, rows: &[Lanes], stride: usize, length: usize) {
    crate::simd::arch().dispatch(Gram { sums, rows, stride, length });
}

struct Gram<'a> {
    sums: &'a mut Mat<f64>,
    rows: &'a [Lanes],
    stride: usize,
    length: usize,
}

impl WithSimd for Gram<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // The largest tile of sums that stays in registers.
        if S::REGISTER_COUNT >= 32 { self.tiles::<S, 5, 5>(simd) } else { self.tiles::<S, 4, 3>(simd) }
    }
}

impl Gram<'_> {
    #[inline(always)]
    fn tiles<S: Simd, const WIDTH: usize, const HEIGHT: usize>(self, simd: S) {
        let count = self.sums.nrows();
        let vectors = self.length * size_of::<Lanes>() / size_of::<S::f32s>();
        // The last tile overhangs, and repeats the last row.
        let row = |at: usize| -> &[S::f32s] {
            &bytemuck::cast_slice(&self.rows[at.min(count - 1) * self.stride..])[..vectors]
        };
        for first_column in (0..count).step_by(WIDTH) {
            let across: [_; WIDTH] = std::array::from_fn(|at| row(first_column + at));
            for first_row in (first_column..count).step_by(HEIGHT) {
                let down: [_; HEIGHT] = std::array::from_fn(|at| row(first_row + at));
                let tile = tile(simd, across, down, vectors);
                for (column, sums) in (first_column..count).zip(tile) {
                    for (total, sum) in self.sums.col_as_slice_mut(column)[first_row..].iter_mut().zip(sums) {
                        *total += f64::from(sum);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn tile<S: Simd, const WIDTH: usize, const HEIGHT: usize>(
    simd: S,
    mut across: [&[S::f32s]; WIDTH],
    mut down: [&[S::f32s]; HEIGHT],
    vectors: usize,
) -> [[f32; HEIGHT]; WIDTH] {
    // Cut again here, the rows need no bounds check in the loop.
    for row in &mut across {
        *row = &row[..vectors];
    }
    for row in &mut down {
        *row = &row[..vectors];
    }
    let mut sums = [[simd.splat_f32s(0.0); HEIGHT]; WIDTH];
    for step in 0..vectors {
        for a in 0..WIDTH {
            for b in 0..HEIGHT {
                sums[a][b] = simd.mul_add_e_f32s(across[a][step], down[b][step], sums[a][b]);
            }
        }
    }
    let mut totals = [[0.0; HEIGHT]; WIDTH];
    for a in 0..WIDTH {
        for b in 0..HEIGHT {
            totals[a][b] = simd.reduce_sum_f32s(sums[a][b]);
        }
    }
    totals
}
