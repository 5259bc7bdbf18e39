//! The direction of strokes, from the gradient of points that have been blurred by a Gaussian.

use super::picture::Point;
use crate::simd::{exp, vectorised};
use crate::stats::Scatter;

pub struct Gradients {
    side: usize,
    /// Along x and along y. A window may run past the end of a row, where its weights are zero.
    values: [Vec<f32>; 2],
}

/// The pixels within three sigma of a place along one axis.
struct Window<const WIDTH: usize> {
    pixels: std::ops::Range<usize>,
    weights: [f32; WIDTH],
    /// Each weight times its pixel's offset.
    slopes: [f32; WIDTH],
}

impl<const WIDTH: usize> Window<WIDTH> {
    #[inline(always)]
    fn new(side: usize, at: f64, sigma: f64) -> Self {
        debug_assert!(6.0 * sigma < WIDTH as f64);
        let end = ((at + 3.0 * sigma) as usize + 1).min(side);
        let pixels = ((at - 3.0 * sigma).ceil() as usize).min(end)..end;
        let (first, count, per_sigma) = ((pixels.start as f64 - at) as f32, pixels.len() as i32, sigma.recip() as f32);
        let (mut weights, mut slopes) = ([0.0; WIDTH], [0.0; WIDTH]);
        for step in 0..WIDTH {
            let offset = first + step as f32;
            let weight = exp(-0.5 * (offset * per_sigma) * (offset * per_sigma));
            weights[step] = if (step as i32) < count { weight } else { 0.0 };
            slopes[step] = offset * weights[step];
        }
        Self { pixels, weights, slopes }
    }
}

impl Gradients {
    /// `sigma` is at most 2.5.
    pub fn of(points: impl IntoIterator<Item = Point>, side: usize, sigma: f64) -> Self {
        let mut values = [(); 2].map(|()| vec![0.0; side * side + 32]);
        vectorised!(for [x, y] in points {
            let (across, down) = (Window::<16>::new(side, x, sigma), Window::<16>::new(side, y, sigma));
            for (step, row) in down.pixels.enumerate() {
                let terms = [(&across.slopes, down.weights[step]), (&across.weights, down.slopes[step])];
                for (values, (shape, size)) in values.iter_mut().zip(terms) {
                    let own = &mut values[row * side + across.pixels.start..][..16];
                    own.iter_mut().zip(shape).for_each(|(own, shape)| *own += size * shape);
                }
            }
        });
        Self { side, values }
    }

    /// The structure tensor, turned so that its main axis runs along the strokes. `sigma` is at most 5.
    pub fn along(&self, [x, y]: Point, sigma: f64) -> Scatter {
        let [xx, yy, xy] = vectorised!({
            let (across, down) = (Window::<32>::new(self.side, x, sigma), Window::<32>::new(self.side, y, sigma));
            let mut sums = [[0.0f32; 32]; 3];
            for (row, weight) in down.pixels.zip(down.weights) {
                let start = row * self.side + across.pixels.start;
                let (gx, gy) = (&self.values[0][start..][..32], &self.values[1][start..][..32]);
                for at in 0..32 {
                    sums[0][at] += weight * gy[at] * gy[at];
                    sums[1][at] += weight * gx[at] * gx[at];
                    sums[2][at] -= weight * gx[at] * gy[at];
                }
            }
            sums.map(|columns| {
                f64::from(columns.iter().zip(across.weights).map(|(sum, weight)| sum * weight).sum::<f32>())
            })
        });
        Scatter { xx, yy, xy }
    }
}
