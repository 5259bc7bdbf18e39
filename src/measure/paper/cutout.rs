//! The square around one drawing, resampled to the size in which it is stored.

use image::GrayImage;
use imageproc::geometric_transformations::Projection;

use super::blots::{Blot, Hull, blots};
use super::inks::ChannelDarkness;
use super::levels::{compute_histogram, find_quantile, measure_paper_grain};
use crate::recording::Paper;
use crate::signal::mask::ON;
use crate::signal::picture::{Point, resampled, spread};

const SIDE_PX: f64 = Paper::SIDE as f64;
/// The drawing's diameter as a share of the square's side.
const FILL_SHARE: f64 = 0.92;
/// How far ink may lie outside the drawing's outline.
const OUTLINE_MARGIN_PX: f64 = 0.015 * SIDE_PX;
/// A smaller patch is a speck, or a dot of a dotted guide.
const MIN_STROKE_SIZE_PX: f64 = 0.02 * SIDE_PX;
/// Fainter marks are stains, show-through or JPEG ringing.
pub const MIN_RELATIVE_DARKNESS: f64 = 0.25;

pub struct Cutout<'a> {
    pub darkness: GrayImage,
    /// The square's pixels per pixel of the page.
    pub zoom: f64,
    outline: &'a Hull,
    square_to_page: Projection,
    paper_darkness: f64,
    grain: f64,
}

impl<'a> Cutout<'a> {
    pub fn new(page_darkness: &GrayImage, outline: &'a Hull) -> Self {
        let zoom = FILL_SHARE * SIDE_PX / outline.diameter();
        let [x, y] = outline.middle().map(|coordinate| (SIDE_PX / 2.0 - zoom * coordinate) as f32);
        let square_to_page = (Projection::translate(x, y) * Projection::scale(zoom as f32, zoom as f32)).invert();
        let darkness = resampled(page_darkness, Paper::SIDE, |point| square_to_page * point);
        let (paper_darkness, grain) = measure_paper_grain(page_darkness);
        Self { darkness, zoom, outline, square_to_page, paper_darkness, grain }
    }

    /// The same square of a page's colour planes, which have `plane_scale` pixels per pixel of the page.
    pub fn cut_channels(&self, page: &ChannelDarkness, plane_scale: f32) -> ChannelDarkness {
        let to_plane = |point| {
            let (x, y) = self.square_to_page * point;
            ((x + 0.5) * plane_scale - 0.5, (y + 0.5) * plane_scale - 0.5)
        };
        ChannelDarkness(page.0.each_ref().map(|plane| resampled(plane, Paper::SIDE, to_plane)))
    }

    /// A pixel's darkness above the paper's.
    pub fn get_darkness(&self, pixel_index: usize) -> f64 {
        f64::from(self.darkness.as_raw()[pixel_index]) - self.paper_darkness
    }

    /// The width of a line's blurred edge: one pixel of the page.
    pub fn get_blur_radius_px(&self) -> f64 {
        self.zoom.max(2.0)
    }

    pub fn compute_local_maxima(&self, darkness: &GrayImage) -> GrayImage {
        spread(darkness.clone(), (1.5 * self.zoom).max(4.0) as u32, u8::max)
    }

    /// The strokes that are at least `min_relative_darkness` as dark as the drawing's darkest lines.
    pub fn find_all_strokes(&self, min_relative_darkness: f64) -> Vec<Blot> {
        let line_darkness = find_quantile(&compute_histogram(&self.darkness), self.paper_darkness + self.grain, 0.9);
        let min_contrast = min_relative_darkness * (line_darkness - self.paper_darkness);
        self.find_strokes(&self.darkness, min_contrast, MIN_STROKE_SIZE_PX)
    }

    /// Ink is what is over half as dark as the darkest near it, so that a line is as wide in a faint stretch as in a
    /// firm one. Lines that are less than `min_contrast` darker than the paper drop out.
    pub fn find_strokes(&self, darkness: &GrayImage, min_contrast: f64, min_size_px: f64) -> Vec<Blot> {
        // Darkness is in whole numbers, so the fractions change nothing.
        let threshold = (self.paper_darkness + self.grain.max(min_contrast)) as u16;
        let paper_darkness = self.paper_darkness as u16;
        let mut mask = self.compute_local_maxima(darkness);
        for (pixel, value) in mask.iter_mut().zip(darkness.iter()) {
            let maximum = u16::from(*pixel);
            *pixel =
                ON * u8::from((maximum > threshold) & (u16::from(*value) << 1 > maximum.wrapping_add(paper_darkness)));
        }
        let middle = self.outline.middle();
        let measure_distance_outside = self.outline.gauge();
        let is_inside = |point: &Point| {
            let page_point = [0, 1].map(|axis| middle[axis] + (point[axis] - SIDE_PX / 2.0) / self.zoom);
            measure_distance_outside(page_point) < OUTLINE_MARGIN_PX / self.zoom
        };
        let mut strokes = blots(&mask);
        strokes.retain(|blot| blot.size > min_size_px && is_inside(&blot.centroid));
        for stroke in &mut strokes {
            stroke.points.retain(is_inside);
        }
        strokes.retain(|blot| !blot.points.is_empty());
        strokes
    }
}
