//! Pictures whose pixels are on or off.

use std::ops::Range;
use std::sync::LazyLock;

use image::GrayImage;

use super::picture::Point;

pub const ON: u8 = 255;

/// Each row's stretches of pixels that are on. A page is mostly blank, so these are far fewer than its pixels.
pub fn runs(mask: &GrayImage) -> Vec<(usize, Range<usize>)> {
    let mut runs = Vec::new();
    for (y, row) in mask.chunks(mask.width().max(1) as usize).enumerate() {
        let mut x = 0;
        while let Some(blank) = memchr::memchr(ON, &row[x..]) {
            let start = x + blank;
            x = start + row[start..].iter().take_while(|value| **value == ON).count();
            runs.push((y, start..x));
        }
    }
    runs
}

/// The offsets within `radius` of a pixel.
pub fn disc(radius: f64) -> Vec<Point> {
    let steps = || (-(radius as i32)..=radius as i32).map(f64::from);
    steps().flat_map(|y| steps().map(move |x| [x, y])).filter(|[x, y]| x.hypot(*y) <= radius).collect()
}

/// Whether Guo and Hall's thinning keeps a pixel, in even and odd passes, by its neighbours clockwise from above.
static STAYS: LazyLock<[[bool; 256]; 2]> = LazyLock::new(|| {
    let stays = |is_odd: bool, neighbours: usize| {
        let p: [bool; 8] = std::array::from_fn(|at| neighbours >> at & 1 == 1);
        let count = |term: &dyn Fn(usize) -> bool| [0, 2, 4, 6].into_iter().filter(|at| term(*at)).count();
        let sides = count(&|at| p[(at + 7) % 8] | p[at]).min(count(&|at| p[at] | p[at + 1]));
        let is_held = if is_odd { (p[0] | p[1] | !p[3]) & p[2] } else { (p[4] | p[5] | !p[7]) & p[6] };
        count(&|at| !p[at] & (p[at + 1] | p[(at + 2) % 8])) != 1 || !(2..=3).contains(&sides) || is_held
    };
    [false, true].map(|is_odd| std::array::from_fn(|neighbours| stays(is_odd, neighbours)))
});

/// A square whose edge is always off, so that every pixel that is on has eight neighbours.
#[derive(Clone)]
pub struct Mask(GrayImage);

impl Mask {
    pub fn new(side: usize, points: impl IntoIterator<Item = Point>) -> Self {
        let mut mask = Self(GrayImage::new(side as u32, side as u32));
        for point in points {
            if let Some(place) = mask.place(point) {
                (*mask.0)[place] = ON;
            }
        }
        mask
    }

    pub fn picture(&self) -> &GrayImage {
        &self.0
    }

    fn side(&self) -> usize {
        self.0.width() as usize
    }

    /// The nearest row or column, unless that is the edge or beyond.
    fn line(&self, at: f64) -> Option<usize> {
        Some((at + 0.5) as u32 as usize).filter(|at| (1..self.side() - 1).contains(at))
    }

    fn place(&self, [x, y]: Point) -> Option<usize> {
        Some(self.line(y)? * self.side() + self.line(x)?)
    }

    pub fn has(&self, point: Point) -> bool {
        self.place(point).is_some_and(|place| (*self.0)[place] == ON)
    }

    /// As if drawn again with a round brush.
    pub fn thickened(mut self, radius: f64) -> Self {
        let (side, brush) = (self.side(), disc(radius));
        let rows: Vec<Point> = brush.chunk_by(|a, b| a[1] == b[1]).map(|row| row[row.len() - 1]).collect();
        for (y, xs) in runs(&self.0) {
            for [reach, down] in &rows {
                let Some(row) = self.line(y as f64 + down) else { continue };
                let xs = xs.start.saturating_sub(*reach as usize).max(1)..(xs.end + *reach as usize).min(side - 1);
                (*self.0)[row * side..][xs].fill(ON);
            }
        }
        self
    }

    /// A new square, where each pixel is a vote of nine, `apart` from each other, around the place here that `source`
    /// gives for it on each axis.
    pub fn voted(&self, side: usize, apart: f64, source: impl Fn(usize, f64) -> f64) -> Self {
        // The edge is off, so it stands for all that lies beyond.
        let voters = |axis: usize, at: usize| {
            [-apart, 0.0, apart].map(|offset| self.line(source(axis, at as f64) + offset).unwrap_or(0))
        };
        let (columns, mut voted) = ((1..side - 1).map(|x| voters(0, x)).collect::<Vec<_>>(), Self::new(side, []));
        let mut votes = vec![0u8; self.side()];
        for (y, row) in voted.0.chunks_mut(side).enumerate().take(side - 1).skip(1) {
            votes.fill(0);
            for voter in voters(1, y) {
                let own = &(*self.0)[voter * self.side()..];
                votes.iter_mut().zip(own).for_each(|(votes, own)| *votes = votes.wrapping_add(own & 1));
            }
            for (pixel, [a, b, c]) in row[1..].iter_mut().zip(&columns) {
                *pixel = ON * u8::from(votes[*a] + votes[*b] + votes[*c] > 4);
            }
        }
        voted
    }

    /// The middle of every stroke, one pixel wide.
    pub fn skeleton(mut self) -> Vec<Point> {
        let (side, mut gone, mut idle) = (self.side(), Vec::new(), 0);
        let mut left: Vec<usize> =
            runs(&self.0).into_iter().flat_map(|(y, xs)| xs.map(move |x| y * side + x)).collect();
        let pixels: &mut [u8] = &mut self.0;
        // No pen is so wide as to need more passes.
        for stays in STAYS.iter().cycle().take(61) {
            left.retain(|at| {
                let near = &pixels[at - side - 1..][..2 * side + 3];
                let around = [1, 2, side + 2, 2 * side + 2, 2 * side + 1, 2 * side, side, 0];
                let stays = stays[usize::from((0..8).fold(0, |bits, bit| bits | near[around[bit]] & 1 << bit))];
                gone.extend((!stays).then_some(*at));
                stays
            });
            idle = if gone.is_empty() { idle + 1 } else { 0 };
            gone.drain(..).for_each(|place| pixels[place] = 0);
            if idle == 2 {
                break;
            }
        }
        left.into_iter().map(|place| [(place % side) as f64, (place / side) as f64]).collect()
    }
}
