//! A figure as marks on a page. It is all black, so weight alone tells its inks apart.

use super::pdf::Mark;
use super::typeface::{width_mm, wrapped};
use crate::domain::sheet::Disc;
use crate::figure::{Figure, Ink, Layer, Pixel, Raster};

const LABEL_PT: f32 = 6.5;
const TITLE_MM: f64 = 7.0;
const LABELS_MM: (f64, f64) = (11.0, 5.0);

/// Of a row of figures, each `width_mm` wide.
pub fn height_mm(figures: &[Figure], width_mm: f64) -> f64 {
    if figures.iter().any(|figure| figure.is_square) { width_mm.min(70.0) + TITLE_MM } else { 42.0 }
}

pub fn marks(figure: &Figure, (left, top): (f64, f64), (width, height): (f64, f64)) -> Vec<Mark> {
    let text = |at_mm, text: &str| Mark::Text { at_mm, size_pt: LABEL_PT, text: super::typeface::printable(text) };
    let (side_labels, foot_labels) = if figure.is_square { (0.0, 2.0) } else { LABELS_MM };
    let (x0, y1, tall) = (left + side_labels, top + height - foot_labels, height - TITLE_MM - foot_labels);
    let wide = if figure.is_square { tall.min(width - 2.0) } else { width - side_labels - 3.0 };
    let place = |(x, y): &(f64, f64)| {
        (x0 + wide * figure.x.share(*x).clamp(0.0, 1.0), y1 - tall * figure.y.share(*y).clamp(0.0, 1.0))
    };
    let title = wrapped(&figure.title, LABEL_PT, width - side_labels - 1.0);
    let mut marks: Vec<Mark> = title
        .iter()
        .take(2)
        .rev()
        .zip(0..)
        .map(|(line, up)| text((x0, top + TITLE_MM - 1.5 - 2.7 * f64::from(up)), line))
        .collect();
    let frame = vec![(x0, y1), (x0 + wide, y1), (x0 + wide, y1 - tall), (x0, y1 - tall), (x0, y1)];
    marks.push(Mark::Line { points_mm: frame, width_mm: 0.1 });

    let mut taken: [Vec<(f64, f64)>; 2] = Default::default();
    let mut is_free = |axis: usize, from: f64, to: f64| {
        let is_free = taken[axis].iter().all(|(low, high)| to < *low || from > *high);
        taken[axis].extend(is_free.then_some((from, to)));
        is_free
    };
    for (value, label) in &figure.x.ticks {
        let (x, size) = (place(&(*value, figure.y.low)).0, width_mm(label, LABEL_PT));
        let from = (x - size / 2.0).min(x0 + wide + 2.0 - size).max(left);
        if is_free(0, from, from + size + 1.5) {
            marks.extend([
                text((from, y1 + 3.3), label),
                Mark::Line { points_mm: vec![(x, y1), (x, y1 + 0.8)], width_mm: 0.1 },
            ]);
        }
    }
    for (value, label) in &figure.y.ticks {
        let y = place(&(figure.x.low, *value)).1;
        if is_free(1, y, y + 2.6) {
            marks.extend([
                text((x0 - 1.3 - width_mm(label, LABEL_PT), y + 0.8), label),
                Mark::Line { points_mm: vec![(x0 - 0.8, y), (x0, y)], width_mm: 0.1 },
            ]);
        }
    }

    let disc = |at_mm, radius_mm, grey| Mark::Disc(Disc { at_mm, radius_mm, colour: [grey; 3] });
    for layer in &figure.layers {
        match layer {
            Layer::Line(ink, points) | Layer::Area(ink, points) => {
                let width_mm = if *ink == Ink::Guide || figure.is_square { 0.08 } else { 0.45 };
                let mut points_mm: Vec<_> = points.iter().map(place).collect();
                points_mm.dedup_by(|later, kept| (later.0 - kept.0).hypot(later.1 - kept.1) < 0.05);
                marks.push(Mark::Line { points_mm, width_mm });
            }
            Layer::Dots(ink, points) => marks
                .extend(points.iter().map(|point| disc(place(point), if *ink == Ink::Alert { 1.1 } else { 0.6 }, 0))),
            Layer::Specks(_, points) => marks.extend(points.iter().map(|point| disc(place(point), 0.1, 0))),
            Layer::Heat(_) => {
                let raster = Raster::new(figure, wide as usize, tall as usize);
                for (x, y) in (0..raster.height).flat_map(|y| (0..raster.width).map(move |x| (x, y))) {
                    if let Pixel::Heat(level) = raster.at(x, y) {
                        marks.push(disc((x0 + x as f64 + 0.7, y1 - tall + y as f64 + 0.7), 0.7, 255 - level));
                    }
                }
            }
        }
    }
    marks
}
