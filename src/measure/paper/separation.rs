//! Separates a pen line from a guide of another colour.
//!
//! Colour only says which ink a pixel has. The shape comes from the luma, which JPEG keeps at twice the resolution.

use image::GrayImage;

use super::Tracing;
use super::blots::{Blot, Hull};
use super::bridging::find_bridges;
use super::cutout::{Cutout, MIN_RELATIVE_DARKNESS};
use super::guide::Guide;
use super::inks::{ChannelDarkness, InkPair};
use super::polar::polar;
use super::tracing::width;
use crate::recording::Paper;
use crate::signal::mask::{Mask, runs};
use crate::signal::picture::Point;
use crate::stats::{mean, median};

const SIDE: usize = Paper::SIDE as usize;
/// What is fainter than this share of the pen's usual darkness is the guide's blurred edge, or JPEG ringing.
const MIN_PEN_RELATIVE_DARKNESS: f64 = 0.6;
/// About one line width. A smaller patch of colour is noise.
const MIN_FRAGMENT_SIZE_PX: f64 = 8.0;
/// Wide enough to stay connected on the grid on which bridges are found.
const CENTRE_LINE_RADIUS_PX: f64 = 2.0;
const SECTOR_COUNT: usize = 36;
/// Each ink must show in this many sectors around the centre, which a note or a stamp does not.
const MIN_INKED_SECTOR_COUNT: usize = 18;
/// If less than this share of the pen line is visible, the result would be the guide.
const MIN_VISIBLE_SHARE: f64 = 0.15;
/// If less than this share of the ink is removed, there was one line that varies in colour.
const MIN_REMOVED_SHARE: f64 = 0.15;
/// Notches and bridges give even a printed line this spread, so a smaller one is no evidence.
const SEPARATION_NOISE_DEG: f64 = 5.0;
/// Pen and guide cover the same area. The firm and the faint turns of one line do not.
const MIN_DIAMETER_RATIO: f64 = 0.7;

/// The line that results from taking one of the two inks for the pen.
struct Candidate {
    paper: Paper,
    line: Mask,
    visible_share: f64,
}

fn to_pixel_index([x, y]: Point) -> usize {
    y as usize * SIDE + x as usize
}

fn to_point(pixel_index: usize) -> Point {
    [(pixel_index % SIDE) as f64, (pixel_index / SIDE) as f64]
}

fn list_pixel_indices(mask: &Mask) -> Vec<usize> {
    runs(mask.picture()).into_iter().flat_map(|(y, columns)| columns.map(move |x| y * SIDE + x)).collect()
}

fn surrounds_centre(pixel_indices: &[usize]) -> bool {
    let mut counts = [0; SECTOR_COUNT];
    for index in pixel_indices {
        let (_, turns) = polar(to_point(*index), [SIDE as f64 / 2.0; 2]);
        counts[(turns * SECTOR_COUNT as f64) as usize] += 1;
    }
    // A sector with a tenth of the mean count holds only noise.
    counts.iter().filter(|count| 10 * SECTOR_COUNT * **count > pixel_indices.len()).count() >= MIN_INKED_SECTOR_COUNT
}

struct Separator<'a> {
    cutout: &'a Cutout<'a>,
    inks: InkPair<'a>,
    /// Both inks, and the blurred edges around them.
    near_ink: Mask,
    centre_lines: Mask,
    /// The median darkness in the middle of each ink's line.
    ink_darkness: [f64; 2],
}

impl Separator<'_> {
    /// The darkness picture with the other ink erased.
    fn erase_guide(&self, pen: usize) -> GrayImage {
        let is_guide = |index: &usize| {
            self.cutout.get_darkness(*index) > self.ink_darkness[1 - pen] / 2.0
                && self.inks.compute_share(pen, *index) < 0.5
        };
        let guide = Mask::new(SIDE, list_pixel_indices(&self.near_ink).into_iter().filter(is_guide).map(to_point));
        let mut darkness = self.cutout.darkness.clone();
        for index in list_pixel_indices(&guide.thickened(self.cutout.get_blur_radius_px())) {
            let pen_share = self.inks.compute_share(pen, index);
            let pen_darkness = pen_share * self.cutout.get_darkness(index);
            if pen_share < 0.5 || pen_darkness < MIN_PEN_RELATIVE_DARKNESS * self.ink_darkness[pen] {
                (*darkness)[index] = 0;
            }
        }
        darkness
    }

    fn build_candidate(&self, pen: usize) -> Candidate {
        let has_pen_colour = |blot: &Blot| {
            let shares: Vec<f64> =
                blot.points.iter().map(|point| self.inks.compute_share(pen, to_pixel_index(*point))).collect();
            mean(&shares) > 0.5
        };
        let min_contrast = MIN_PEN_RELATIVE_DARKNESS * self.ink_darkness[pen];
        let mut fragments = self.cutout.find_strokes(&self.erase_guide(pen), min_contrast, MIN_FRAGMENT_SIZE_PX);
        fragments.retain(has_pen_colour);
        let visible: Vec<Point> = fragments.iter().flat_map(|blot| blot.points.iter().copied()).collect();
        let visible_mask = Mask::new(SIDE, visible.iter().copied());
        let pen_width = width(&visible_mask, &visible_mask.clone().skeleton());
        let bridges = Mask::new(SIDE, find_bridges(&fragments, &self.near_ink, &self.centre_lines))
            .thickened((pen_width / 2.0).max(1.5));
        let line =
            Mask::new(SIDE, list_pixel_indices(&bridges).into_iter().map(to_point).chain(visible.iter().copied()));
        let ink: Vec<[u16; 2]> =
            list_pixel_indices(&line).into_iter().map(|index| to_point(index).map(|value| value as u16)).collect();
        let visible_share = visible.len() as f64 / ink.len().max(1) as f64;
        Candidate { paper: Paper { ink, is_guide_removed: true, ..Paper::default() }, line, visible_share }
    }
}

/// Either ink may be the guide. A printed line is smoother than a drawn one, and closer to an exact spiral. The first
/// can fail where the pen covers part of the guide, and the second for a guide of another shape, so both count.
fn select_pen(candidates: [Candidate; 2]) -> Option<Candidate> {
    if !candidates.iter().all(|candidate| Tracing::is_a_spiral(&candidate.paper)) {
        return None;
    }
    let tracings = candidates.each_ref().map(|candidate| Tracing::new(&candidate.paper));
    let diameters = tracings.each_ref().map(|tracing| tracing.diameter);
    if diameters[0].min(diameters[1]) < MIN_DIAMETER_RATIO * diameters[0].max(diameters[1]) {
        return None;
    }
    let irregularities = tracings.map(|tracing| {
        let residual_px = Guide::measure_residual_px(&tracing.line, &Hull::of(&tracing.line));
        tracing.spread_deg().max(SEPARATION_NOISE_DEG) * residual_px
    });
    let [first, second] = candidates;
    Some(if irregularities[0] > irregularities[1] { first } else { second })
}

/// The pen's ink alone. `None` unless the drawing has two lines that differ in colour.
pub fn separate_pen(cutout: &Cutout, channels: &ChannelDarkness) -> Option<Paper> {
    let strokes = cutout.find_all_strokes(MIN_RELATIVE_DARKNESS);
    let all_ink = Mask::new(SIDE, strokes.into_iter().flat_map(|blot| blot.points));
    let ink_indices = list_pixel_indices(&all_ink);
    let local_maxima = cutout.compute_local_maxima(&cutout.darkness);
    // Away from the middle of a line, colour fringes would pass for a second ink.
    let skeleton = all_ink.clone().skeleton();
    let ridge_indices: Vec<usize> = skeleton.iter().copied().map(to_pixel_index).collect();
    let inks = InkPair::find(channels, &local_maxima, &ridge_indices)?;
    let ridges = inks.partition(&ridge_indices);
    if !ridges.iter().all(|ridge| surrounds_centre(ridge)) {
        return None;
    }
    let ink_darkness =
        ridges.map(|ridge| median(&ridge.into_iter().map(|index| cutout.get_darkness(index)).collect::<Vec<_>>()));
    let centre_lines = Mask::new(SIDE, skeleton).thickened(CENTRE_LINE_RADIUS_PX);
    let near_ink = all_ink.thickened(cutout.get_blur_radius_px());
    let separator = Separator { cutout, inks, near_ink, centre_lines, ink_darkness };

    let pen = select_pen([0, 1].map(|ink| separator.build_candidate(ink)))?;
    let near_pen = pen.line.thickened(cutout.get_blur_radius_px());
    let removed_count = ink_indices.iter().filter(|index| !near_pen.has(to_point(**index))).count();
    if pen.visible_share < MIN_VISIBLE_SHARE || (removed_count as f64) < MIN_REMOVED_SHARE * ink_indices.len() as f64 {
        return None;
    }
    Some(pen.paper)
}
