//! A figure's marks on a grid of pixels. Every sample is joined to the next, so no tremor is aliased away.

use super::{Figure, Ink, Layer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pixel {
    #[default]
    Blank,
    Heat(u8),
    Ink(Ink),
}

#[derive(Hash)]
pub struct Raster {
    pub width: usize,
    pub height: usize,
    /// Row by row from the top.
    pixels: Vec<Pixel>,
}

impl Raster {
    pub fn new(figure: &Figure, width: usize, height: usize) -> Self {
        let mut raster = Self { width, height, pixels: vec![Pixel::Blank; width * height] };
        let (right, bottom) = (width.saturating_sub(1) as f64, height.saturating_sub(1) as f64);
        let place = |ink: Ink, (x, y): (f64, f64)| {
            let (x, y) = (figure.x.share(x), 1.0 - figure.y.share(y));
            let slack = if figure.marks_overflow { 0.0 } else { 1.0 };
            let (pinned_x, pinned_y) = (x.clamp(-slack, 1.0 + slack), y.clamp(-slack, 1.0 + slack));
            let is_off = figure.marks_overflow && (x - pinned_x).abs() + (y - pinned_y).abs() > 1e-9;
            (if is_off { Ink::Alert } else { ink }, (pinned_x * right, pinned_y * bottom))
        };
        for layer in &figure.layers {
            match layer {
                Layer::Line(ink, points) | Layer::Area(ink, points) => {
                    let floor = matches!(layer, Layer::Area(..)).then_some(bottom);
                    let mut previous = None;
                    for (own, to) in points.iter().map(|point| place(*ink, *point)) {
                        raster.join(previous.replace(to).unwrap_or(to), to, *ink, floor);
                        raster.mark(to, own);
                    }
                }
                Layer::Dots(ink, points) => {
                    let reach = (width.min(height) / 120) as i32;
                    for (ink, (x, y)) in points.iter().map(|point| place(*ink, *point)) {
                        (-reach..=reach).map(f64::from).for_each(|step| {
                            raster.join((x - f64::from(reach), y + step), (x + f64::from(reach), y + step), ink, None);
                        });
                    }
                }
                Layer::Specks(ink, points) => {
                    points.iter().map(|point| place(*ink, *point)).for_each(|(ink, at)| raster.mark(at, ink))
                }
                Layer::Heat(columns) => raster.heat(columns),
            }
        }
        raster
    }

    pub fn at(&self, x: usize, y: usize) -> Pixel {
        self.pixels[y * self.width + x]
    }

    fn mark(&mut self, (x, y): (f64, f64), ink: Ink) {
        let (x, y) = (x + 0.5, y + 0.5);
        if (0.0..self.width as f64).contains(&x) && (0.0..self.height as f64).contains(&y) {
            let pixel = &mut self.pixels[y as usize * self.width + x as usize];
            *pixel = Pixel::Ink(ink).max(*pixel);
        }
    }

    fn join(&mut self, from: (f64, f64), to: (f64, f64), ink: Ink, floor: Option<f64>) {
        let steps = (to.0 - from.0).abs().max((to.1 - from.1).abs()).ceil().max(1.0);
        for share in (0..=steps as usize).map(|step| step as f64 / steps) {
            let (x, y) = (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1));
            match floor {
                Some(floor) => self.join((x, y), (x, floor), ink, None),
                None => self.mark((x, y), ink),
            }
        }
    }

    /// Each pixel takes the greatest level under it, so that a narrow peak survives.
    fn heat(&mut self, columns: &[Vec<u8>]) {
        let under = |pixel: usize, pixels: usize, cells: usize| {
            let first = pixel * cells / pixels;
            first..((pixel + 1) * cells / pixels).max(first + 1).min(cells)
        };
        for (index, pixel) in self.pixels.iter_mut().enumerate() {
            let (x, y) = (index % self.width, self.height - 1 - index / self.width);
            let columns = columns[under(x, self.width, columns.len())].iter();
            let levels = columns.flat_map(|rows| &rows[under(y, self.height, rows.len())]);
            *pixel = Pixel::Heat(levels.copied().max().unwrap_or(0)).max(*pixel);
        }
    }
}
