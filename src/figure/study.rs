//! Charts of distributions and classes.

use super::{Axis, Figure, Ink, Layer, Points, Warp};
use crate::stats::extent;

fn roomy(values: impl IntoIterator<Item = f64>) -> Axis {
    let (low, high) = extent(values.into_iter().filter(|value| value.is_finite()));
    let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
    let margin = 0.05 * (high - low).max(0.01);
    Axis::linear(low - margin, high + margin)
}

/// Each box is a name with its least value, quartiles and greatest.
pub fn box_plot(title: impl Into<String>, boxes: &[(&str, [f64; 5])]) -> Figure {
    let lines = |(place, (_, [least, low, median, high, greatest])): (usize, &(&str, [f64; 5]))| {
        let (x, half) = (place as f64 + 0.5, 0.2);
        let outline =
            [(-half, low), (half, low), (half, high), (-half, high), (-half, low)].map(|(off, y)| (x + off, *y));
        [
            Layer::Line(Ink::Main, outline.into()),
            Layer::Line(Ink::Main, vec![(x, *least), (x, *low)]),
            Layer::Line(Ink::Main, vec![(x, *high), (x, *greatest)]),
            Layer::Line(Ink::Second, vec![(x - 1.3 * half, *median), (x + 1.3 * half, *median)]),
        ]
    };
    let ticks = boxes.iter().enumerate().map(|(place, (name, _))| (place as f64 + 0.5, (*name).into())).collect();
    let x = Axis { low: 0.0, high: boxes.len().max(1) as f64, warp: Warp::Linear, ticks };
    Figure::new(
        title,
        x,
        roomy(boxes.iter().flat_map(|(_, values)| *values)),
        boxes.iter().enumerate().flat_map(lines).collect(),
    )
}

/// `shares` fill even bins across `span`.
pub fn histogram(title: impl Into<String>, (low, high): (f64, f64), shares: &[f64]) -> Figure {
    let width = (high - low) / shares.len() as f64;
    let bar = |(bin, share): (usize, &f64)| {
        Layer::Area(Ink::Second, [0.15, 0.85].map(|edge| (low + (bin as f64 + edge) * width, *share)).into())
    };
    let y = Axis::linear(0.0, shares.iter().fold(0.1, |top, share| share.max(top)));
    Figure::new(
        title,
        Axis::linear(low, high),
        y,
        shares.iter().enumerate().filter(|(_, share)| **share > 0.0).map(bar).collect(),
    )
}

/// Of correlations in hundredths.
pub fn heat_map(title: String, matrix: &[Vec<i8>]) -> Figure {
    let level = |r: &i8| ((i32::from(*r) + 100) * 255 / 200) as u8;
    let axis = Axis::new(0.0, 1.0, Warp::Linear, &[]);
    let layer = Layer::Heat(matrix.iter().map(|column| column.iter().rev().map(level).collect()).collect());
    Figure { is_square: true, ..Figure::new(title, axis.clone(), axis, vec![layer]) }
}

/// Each class has its own shape as well as its own ink.
pub fn discriminants(classes: &[String], points: &[Points]) -> Figure {
    const SHAPES: [(&str, Ink, (f64, f64)); 4] = [
        ("-", Ink::Main, (1.0, 0.0)),
        ("|", Ink::Second, (0.0, 1.0)),
        ("/", Ink::Alert, (1.0, 1.0)),
        ("\\", Ink::Guide, (1.0, -1.0)),
    ];
    let (x, y) =
        (roomy(points.iter().flatten().map(|point| point.0)), roomy(points.iter().flatten().map(|point| point.1)));
    let reach = (0.008 * (x.high - x.low), 0.015 * (y.high - y.low));
    let marks = points.iter().zip(SHAPES.iter().cycle()).flat_map(|(own, (_, ink, (across, up)))| {
        own.iter().map(move |(x, y)| {
            Layer::Line(*ink, [-1.0, 1.0].map(|end| (x + end * across * reach.0, y + end * up * reach.1)).into())
        })
    });
    let legend: Vec<String> =
        classes.iter().zip(SHAPES.iter().cycle()).map(|(class, (mark, ..))| format!("{mark} {class}")).collect();
    let axes = if classes.len() > 2 { "LDA 2 over LDA 1" } else { "LDA 1" };
    Figure::new(format!("{axes}, as fitted: {}", legend.join("  ")), x, y, marks.collect())
}
