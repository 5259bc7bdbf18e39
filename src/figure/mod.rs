//! Charts as data. Each is built once, and knows nothing of where it is drawn.

pub mod charts;
mod gait;
pub mod live;
pub mod pen;
mod raster;
pub mod study;
pub mod views;

pub use raster::{Pixel, Raster};

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// Whether it must be drawn as wide as it is tall.
    pub is_square: bool,
    /// Whether a point beyond an axis is pinned to the edge and marked, and not cut off.
    pub marks_overflow: bool,
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub warp: Warp,
    /// The most important first: a renderer drops those that would collide.
    pub ticks: Vec<(f64, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Warp {
    Linear,
    Log,
    /// Linear within this distance of zero, and logarithmic beyond it on both sides.
    Asinh(f64),
}

/// What a mark means. Where two meet, the later wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ink {
    Guide,
    Main,
    Second,
    Alert,
}

pub type Points = Vec<(f64, f64)>;

#[derive(Clone, Debug, PartialEq)]
pub enum Layer {
    Line(Ink, Points),
    Dots(Ink, Points),
    /// Dots of one pixel.
    Specks(Ink, Points),
    /// A line, filled down to the bottom.
    Area(Ink, Points),
    /// Even columns of even rows, bottom first, each from 0 to 255.
    Heat(Vec<Vec<u8>>),
}

impl Axis {
    /// Ticks are labelled with their values.
    pub fn new(low: f64, high: f64, warp: Warp, ticks: &[f64]) -> Self {
        let ticks = ticks.iter().filter(|tick| (low..=high).contains(*tick)).map(|tick| (*tick, tick.to_string()));
        Self { low, high, warp, ticks: ticks.collect() }
    }

    /// With about five round ticks.
    pub fn linear(low: f64, high: f64) -> Self {
        let high = high.max(low + 1e-3);
        let exponent = ((high - low) / 6.0).log10().floor();
        let sizes = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * 10f64.powf(exponent));
        let step = sizes.into_iter().find(|step| (high - low) / step <= 6.0).unwrap_or(sizes[3]);
        let digits = (-step.log10().floor()).max(0.0) as usize;
        let ticks = ((low / step).ceil() as i64..=(high / step + 1e-9).floor() as i64).map(|count| count as f64 * step);
        Self { low, high, warp: Warp::Linear, ticks: ticks.map(|tick| (tick, format!("{tick:.digits$}"))).collect() }
    }

    /// Where a value lies: 0 at `low`, 1 at `high`.
    pub fn share(&self, value: f64) -> f64 {
        let warped = |value: f64| match self.warp {
            Warp::Linear => value,
            Warp::Log => value.max(f64::MIN_POSITIVE).ln(),
            Warp::Asinh(knee) => (value / knee).asinh(),
        };
        (warped(value) - warped(self.low)) / (warped(self.high) - warped(self.low))
    }
}

impl Figure {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis, layers: Vec<Layer>) -> Self {
        Self { title: title.into(), x, y, is_square: false, marks_overflow: true, layers }
    }

    /// Whether it has nothing but guides.
    pub fn is_empty(&self) -> bool {
        self.layers.iter().all(|layer| match layer {
            Layer::Line(ink, points)
            | Layer::Dots(ink, points)
            | Layer::Specks(ink, points)
            | Layer::Area(ink, points) => *ink == Ink::Guide || points.is_empty(),
            Layer::Heat(columns) => columns.iter().all(Vec::is_empty),
        })
    }
}
