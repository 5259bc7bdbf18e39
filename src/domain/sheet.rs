//! The printed sheet for paper spirals. Places are millimetres from the centre of a landscape page, A4 or Letter.

use super::{Side, Task};

/// Clockwise from the top left.
pub const CORNER_MARKS: [(f64, f64); 4] = [(-122.0, -88.0), (122.0, -88.0), (122.0, 88.0), (-122.0, 88.0)];
/// A fifth mark says which way is up.
pub const TOP_MARK: (f64, f64) = (-100.0, -88.0);
pub const BOX_MM: f64 = 124.0;
pub const BOXES: [(Side, (f64, f64)); 2] = [(Side::Left, (-63.0, 10.0)), (Side::Right, (63.0, 10.0))];

/// The sheet's ink, apart from its words.
pub struct Disc {
    pub at_mm: (f64, f64),
    pub radius_mm: f64,
    pub colour: [u8; 3],
}

/// Later discs cover earlier ones. Guides are pale, and dotted so that even a black photocopy of them is only specks.
pub fn discs() -> Vec<Disc> {
    const APART_MM: f64 = 2.5;
    let mark =
        |at_mm| [(4.5, 0), (3.3, 255), (1.5, 0)].map(|(radius_mm, grey)| Disc { at_mm, radius_mm, colour: [grey; 3] });
    let mut guide = vec![(0.0, 0.0)];
    for (x, y) in (0..20_000).map(|step| Task::PaperSpiral.template_point(f64::from(step) / 20_000.0)) {
        let (last_x, last_y) = guide[guide.len() - 1];
        guide.extend(((x - last_x).hypot(y - last_y) >= APART_MM).then_some((x, y)));
    }
    let (half, along) = (BOX_MM / 2.0, |step: i32| BOX_MM * (f64::from(step) / 31.0 - 0.5));
    guide.extend(
        (0..31)
            .flat_map(|step| [(along(step), -half), (half, along(step)), (-along(step), half), (-half, -along(step))]),
    );
    let dots = BOXES.iter().flat_map(|(_, (across, down))| guide.iter().map(move |(x, y)| (across + x, down + y)));
    let dots = dots.map(|at_mm| Disc { at_mm, radius_mm: 0.3, colour: [150, 215, 245] });
    CORNER_MARKS.into_iter().chain([TOP_MARK]).flat_map(mark).chain(dots).collect()
}
