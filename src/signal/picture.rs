//! Filters on grey pictures, for which imageproc has no counterpart or only a slow one.

use image::GrayImage;

use crate::simd::vectorised;

pub type Point = [f64; 2];

/// ITU-R BT.601 weights, in 256ths.
#[inline]
pub fn compute_luma([red, green, blue]: [u8; 3]) -> u8 {
    ((77 * u16::from(red) + 150 * u16::from(green) + 29 * u16::from(blue)) >> 8) as u8
}

/// Joins each square of `factor` pixels, as far as it lies within the picture, into one.
#[inline(always)]
fn pooled(picture: &GrayImage, factor: u32, join: impl Fn(u16, u16) -> u16, finish: impl Fn(u16) -> u8) -> GrayImage {
    let (width, step) = (picture.width().max(1) as usize, factor as usize);
    let mut pooled = GrayImage::new(picture.width().div_ceil(factor), picture.height().div_ceil(factor));
    let (mut columns, mut squares) = (vec![0u16; width + step], vec![0u16; width]);
    for (rows, pooled) in picture.chunks(width * step).zip(pooled.chunks_mut(width.div_ceil(step))) {
        columns.fill(0);
        for row in rows.chunks(width) {
            columns.iter_mut().zip(row).for_each(|(own, value)| *own = join(*own, (*value).into()));
        }
        // Joining at every place, and then picking, vectorises for any factor.
        squares.fill(0);
        for shift in 0..step {
            squares.iter_mut().zip(&columns[shift..]).for_each(|(own, value)| *own = join(*own, *value));
        }
        squares.iter_mut().for_each(|own| *own = finish(*own).into());
        pooled.iter_mut().zip(squares.chunks(step)).for_each(|(pixel, square)| *pixel = square[0] as u8);
    }
    pooled
}

/// The mean of each whole square of `factor` pixels.
pub fn shrunk(picture: &GrayImage, factor: u32) -> GrayImage {
    // Sums are kept in 16 bits, which hold a square of 16.
    assert!((1..=16).contains(&factor));
    let share = 65_536u32.div_ceil(factor * factor);
    let mean = |sum: u16| (u32::from(sum).wrapping_mul(share).wrapping_add(1 << 15) >> 16).min(255) as u8;
    let means = vectorised!(pooled(picture, factor, u16::wrapping_add, mean));
    let (width, height) = (picture.width() / factor, picture.height() / factor);
    let rows = means.chunks(means.width().max(1) as usize).take(height as usize).map(|row| &row[..width as usize]);
    GrayImage::from_raw(width, height, rows.collect::<Vec<_>>().concat()).unwrap_or_default()
}

/// A square, each of whose pixels is interpolated at the point that `source` gives for it. Beyond the picture, which
/// is at most 16,000 pixels across, is zero.
pub fn resampled(picture: &GrayImage, side: u32, source: impl Fn((f32, f32)) -> (f32, f32)) -> GrayImage {
    /// A perspective is as good as straight over so many pixels.
    const STRETCH: usize = 32;
    let (width, pixels, side): (u32, &[u8], _) = (picture.width(), picture, side as usize);
    let (right, bottom) = (width.saturating_sub(1), picture.height().saturating_sub(1));
    // In 65,536ths of a pixel.
    let place = |across: usize, down: usize| {
        let (x, y) = source((across as f32, down as f32));
        [x, y].map(|at| (at.clamp(-16_000.0, 16_000.0) * 65_536.0) as i32)
    };
    let below = pixels.get(width as usize..).unwrap_or_default();
    let pair = |row: &[u8], at: u32| {
        row.get(at as usize..).and_then(<[u8]>::first_chunk).map_or(0, |pair| u16::from_le_bytes(*pair))
    };
    let between = |from: u32, to: u32, share: u32| {
        from.wrapping_mul(256u32.wrapping_sub(share)).wrapping_add(to.wrapping_mul(share))
    };
    let mut square = Vec::with_capacity(side * side + STRETCH);
    vectorised!(for down in 0..side {
        let mut end = place(0, down);
        for across in (0..side).step_by(STRETCH) {
            let start = std::mem::replace(&mut end, place(across + STRETCH, down));
            let steps = [0, 1].map(|axis| (end[axis] - start[axis]) / STRETCH as i32);
            let (mut corners, mut shares) = ([0u32; STRETCH], [[0u32; STRETCH]; 2]);
            for at in 0..STRETCH {
                let x = start[0].wrapping_add(steps[0].wrapping_mul(at as i32)) as u32;
                let y = start[1].wrapping_add(steps[1].wrapping_mul(at as i32)) as u32;
                let is_within = (x >> 16 < right) & (y >> 16 < bottom);
                corners[at] = if is_within { (y >> 16).wrapping_mul(width).wrapping_add(x >> 16) } else { u32::MAX };
                (shares[0][at], shares[1][at]) = (x >> 8 & 255, y >> 8 & 255);
            }
            let (mut pairs, mut values) = ([[0u16; STRETCH]; 2], [0u8; STRETCH]);
            for at in 0..STRETCH {
                (pairs[0][at], pairs[1][at]) = (pair(pixels, corners[at]), pair(below, corners[at]));
            }
            for at in 0..STRETCH {
                let row = |pair: u16| between((pair & 255).into(), (pair >> 8).into(), shares[0][at]);
                values[at] = (between(row(pairs[0][at]), row(pairs[1][at]), shares[1][at]) >> 16) as u8;
            }
            square.extend(values);
        }
        square.truncate((down + 1) * side);
    });
    GrayImage::from_raw(side as u32, side as u32, square).unwrap_or_default()
}

/// The greatest, or the least, within `reach` pixels across and down. Each pass triples the window.
pub fn spread(mut picture: GrayImage, reach: u32, pick: impl Fn(u8, u8) -> u8 + Copy) -> GrayImage {
    let (width, mut other) = (picture.width().max(1) as usize, vec![0; picture.len()]);
    let mut covered = 0;
    while covered < reach as usize {
        let step = (2 * covered + 1).min(reach as usize - covered);
        covered += step;
        vectorised!({
            let pass = |to: &mut [u8], from: &[u8], shift: usize| {
                let shift = shift.min(from.len());
                to.copy_from_slice(from);
                to.iter_mut().zip(&from[shift..]).for_each(|(own, other)| *own = pick(*own, *other));
                to[shift..].iter_mut().zip(from).for_each(|(own, other)| *own = pick(*own, *other));
            };
            other.chunks_mut(width).zip(picture.chunks(width)).for_each(|(to, from)| pass(to, from, step));
            pass(&mut picture, &other, step * width);
        });
    }
    picture
}

/// How much darker each pixel is than the paper around it, from 0 to 255. Anything wider than twice `reach`, such as
/// a shadow or the table, counts as paper.
pub fn darkness(mut grey: GrayImage, reach: u32) -> GrayImage {
    // The light changes slowly, so it is found for cells of several pixels.
    let (cell, width) = ((reach / 14).max(1), grey.width().max(1) as usize);
    let brightest = vectorised!(pooled(&grey, cell, u16::max, |most| most as u8));
    // A cell astride the table's edge is as bright as the page, and one more cell of reach takes it back.
    let paper = spread(spread(brightest, reach / cell, u8::max), reach / cell + u32::from(cell > 1), u8::min);
    // Noise in a dark table must not pass for ink.
    let gains: [u16; 256] = std::array::from_fn(|paper| ((255 << 8) as u16).div_ceil(paper.max(90) as u16));
    let (cell, mut row_paper, mut row_gain) = (cell as usize, vec![0; width], vec![0; width]);
    for (rows, cells) in grey.chunks_mut(width * cell).zip(paper.chunks(width.div_ceil(cell))) {
        for ((paper, gain), own) in row_paper.chunks_mut(cell).zip(row_gain.chunks_mut(cell)).zip(cells) {
            paper.iter_mut().zip(gain).for_each(|(paper, gain)| (*paper, *gain) = (*own, gains[usize::from(*own)]));
        }
        vectorised!(for row in rows.chunks_mut(width) {
            for (own, (paper, gain)) in row.iter_mut().zip(row_paper.iter().zip(&row_gain)) {
                *own = (u16::from(paper.saturating_sub(*own)).wrapping_mul(*gain) >> 8) as u8;
            }
        });
    }
    grey
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ramp(width: u32, height: u32) -> GrayImage {
        GrayImage::from_fn(width, height, |x, y| [(x + 2 * y) as u8].into())
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(100))]
        #[test]
        fn a_ramp_stays_a_ramp(width in 20u32..80, height in 20u32..80, factor in 1u32..17, zoom in 0.3f32..2.0) {
            let at = |x: f32, y: f32| x + 2.0 * y;
            let small = shrunk(&ramp(width, height), factor);
            assert_eq!(small.dimensions(), (width / factor, height / factor));
            for (x, y, pixel) in small.enumerate_pixels() {
                let [x, y] = [x, y].map(|at| (at as f32 + 0.5) * factor as f32 - 0.5);
                assert!((f32::from(pixel[0]) - at(x, y)).abs() <= 1.0);
            }
            let square = resampled(&ramp(width, height), 37, |(x, y)| (zoom * y + 0.01, zoom * x + 0.01));
            for (x, y, pixel) in square.enumerate_pixels() {
                let [x, y] = [y, x].map(|at| zoom * at as f32 + 0.01);
                let is_within = x < width as f32 - 1.0 && y < height as f32 - 1.0;
                assert!((f32::from(pixel[0]) - if is_within { at(x, y) } else { 0.0 }).abs() < 1.1);
            }
        }

        #[test]
        fn a_line_is_dark_and_the_edge_of_a_table_is_not(edge in 150u32..170, reach in 8u32..60) {
            let seen = |x: u32| if x < edge { 70 } else if x == 330 { 50 } else { 200 };
            let dark = darkness(GrayImage::from_fn(501, 9, |x, _| [seen(x)].into()), reach);
            assert!(dark.enumerate_pixels().all(|(x, _, pixel)| pixel[0] == if x == 330 { 191 } else { 0 }));
        }
    }
}
