//! Finds the spirals on a page, and cuts out each one's ink.

use std::borrow::Cow;

use image::GrayImage;
use imageproc::geometric_transformations::Projection;

use super::Tracing;
use super::blots::{Blot, Hull, blots, distance, drawings};
use super::cutout::{Cutout, MIN_RELATIVE_DARKNESS};
use super::inks::ChannelDarkness;
use super::levels::measure_paper_grain;
use super::separation::separate_pen;
use crate::domain::{Side, sheet};
use crate::recording::file::Hints;
use crate::recording::picture_file::{ColourPlanes, DecodedPage, PageScale};
use crate::recording::{Paper, ScaleSource};
use crate::signal::picture::{Point, darkness, resampled, shrunk, spread};

/// Enough for A4 at 300 dpi. A finer scan is averaged down.
const MOST_PIXELS_ACROSS: u32 = 3_600;
const SEARCHED_PIXELS_ACROSS: u32 = 1_300;
const BOX_PIXELS_PER_MM: f32 = 8.0;

pub struct Found {
    pub paper: Paper,
    /// Known from the product's own sheet.
    pub side: Option<Side>,
}

fn long_side(picture: &GrayImage) -> u32 {
    picture.width().max(picture.height())
}

fn at_most(picture: &GrayImage, pixels: u32) -> (Cow<'_, GrayImage>, f64) {
    match long_side(picture).div_ceil(pixels).min(16) {
        0 | 1 => (Cow::Borrowed(picture), 1.0),
        factor => (Cow::Owned(shrunk(picture, factor)), factor.into()),
    }
}

fn above(dark: &GrayImage, level: f64) -> GrayImage {
    imageproc::contrast::threshold(dark, level as u8, imageproc::contrast::ThresholdType::Binary)
}

fn square(picture: &GrayImage, onto: Projection, side: u32) -> GrayImage {
    let back = onto.invert();
    resampled(picture, side, |point| back * point)
}

/// From the sheet's millimetres to pixels, if its five marks are there: each a dot in a ring.
fn own_sheet(dark: &GrayImage) -> Option<Projection> {
    let (small, factor) = at_most(dark, 2 * SEARCHED_PIXELS_ACROSS / 3 * 2);
    let blots: Vec<Blot> =
        blots(&above(&small, 90.0)).into_iter().filter(|blot| blot.size >= 3.0).take(3_000).collect();
    let is_its_dot = |ring: &Blot, dot: &Blot| {
        (2.0..4.2).contains(&(ring.size / dot.size))
            && distance(ring.centroid, dot.centroid) < 0.08 * ring.size
            && dot.points.len() as f64 > 0.4 * dot.size.powi(2)
    };
    let marks = blots.iter().filter(|ring| blots.iter().any(|dot| is_its_dot(ring, dot)));
    let marks: Vec<Point> = marks.take(7).map(|ring| ring.centroid.map(|at| (at + 0.5) * factor - 0.5)).collect();
    let single = |(x, y): (f64, f64)| (x as f32, y as f32);
    let choices =
        (0..marks.len().pow(4)).map(|choice| [0, 1, 2, 3].map(|place| choice / marks.len().pow(place) % marks.len()));
    choices.filter(|choice| (1..4).all(|at| !choice[..at].contains(&choice[at]))).find_map(|choice| {
        let corners = choice.map(|mark| marks[mark]);
        let is_upright = (0..4).all(|at| {
            Hull(vec![corners[at], corners[(at + 1) % 4], corners[(at + 2) % 4]]).area()
                > 0.02 * distance(corners[0], corners[2]).powi(2)
        });
        let onto = is_upright.then(|| {
            Projection::from_control_points(sheet::CORNER_MARKS.map(single), corners.map(|[x, y]| single((x, y))))
        })??;
        let (x, y) = onto * single(sheet::TOP_MARK);
        let mut others = marks.iter().filter(|mark| !corners.contains(mark));
        others
            .any(|mark| distance(*mark, [x.into(), y.into()]) < 0.012 * distance(corners[0], corners[1]))
            .then_some(onto)
    })
}

/// The darkness of a page's colour planes.
struct PageColour {
    channels: ChannelDarkness,
    /// A plane's pixels per pixel of the page's darkness.
    scale: f32,
}

impl PageColour {
    /// `page_reduction` is the picture's pixels per pixel of the page's darkness.
    fn new(colour: ColourPlanes, page_reduction: f64) -> Self {
        let channels = colour.planes.map(|plane| {
            let mut darkness = evened(plane).0;
            // Noise gives blank paper some darkness, and most in the blue channel.
            let paper_darkness = measure_paper_grain(&darkness).0 as u8;
            for value in darkness.iter_mut() {
                *value = value.saturating_sub(paper_darkness);
            }
            darkness
        });
        Self { channels: ChannelDarkness(channels), scale: page_reduction as f32 / colour.reduction as f32 }
    }
}

fn cut_drawing(cutout: &Cutout, colour: Option<&PageColour>, min_relative_darkness: f64) -> Paper {
    if let Some(colour) = colour
        && let Some(paper) = separate_pen(cutout, &cutout.cut_channels(&colour.channels, colour.scale))
    {
        return paper;
    }
    let strokes = cutout.find_all_strokes(min_relative_darkness);
    let ink = strokes.into_iter().flat_map(|blot| blot.points).map(|point| point.map(|value| value as u16)).collect();
    Paper { ink, ..Paper::default() }
}

/// In reading order.
fn find_spirals(
    dark: &GrayImage,
    colour: Option<&PageColour>,
    min_relative_darkness: f64,
    scale: PageScale,
) -> Vec<Paper> {
    let (small, factor) = at_most(dark, SEARCHED_PIXELS_ACROSS);
    let (paper, grain) = measure_paper_grain(&small);
    let least = (0.06 * f64::from(long_side(&small))).max(40.0);
    let mut outlines = drawings(blots(&spread(above(&small, paper + grain), 1, u8::max)), least);
    outlines.iter_mut().flat_map(|outline| &mut outline.0).flatten().for_each(|at| *at = (*at + 0.5) * factor - 0.5);
    outlines.retain(|outline| outline.area() > 0.25 * outline.diameter().powi(2));
    let row = outlines.first().map_or(1.0, |largest| 0.7 * largest.diameter());
    let top = outlines.iter().map(|outline| outline.middle()[1]).fold(f64::MAX, f64::min);
    outlines.sort_by_key(|outline| (((outline.middle()[1] - top) / row) as i64, outline.middle()[0] as i64));
    let papers = outlines.iter().map(|outline| {
        let cutout = Cutout::new(dark, outline);
        Paper {
            mm_per_pixel: scale.mm_per_pixel.map(|mm| mm / cutout.zoom),
            scale_source: scale.source,
            ..cut_drawing(&cutout, colour, min_relative_darkness)
        }
    });
    papers.filter(Tracing::is_a_spiral).collect()
}

fn evened(grey: GrayImage) -> (GrayImage, f64) {
    let (grey, factor) = match at_most(&grey, MOST_PIXELS_ACROSS) {
        (Cow::Owned(smaller), factor) => (smaller, factor),
        (Cow::Borrowed(_), factor) => (grey, factor),
    };
    let reach = (long_side(&grey) / 60).max(8);
    (darkness(grey, reach), factor)
}

/// The page's ink, as shares of its longer side.
pub fn overview(page: DecodedPage) -> Vec<Point> {
    let dark = evened(page.grey).0;
    let small = at_most(&dark, SEARCHED_PIXELS_ACROSS / 2).0;
    let ((paper, grain), side) = (measure_paper_grain(&small), f64::from(long_side(&small)));
    let strokes = blots(&above(&small, paper + grain)).into_iter().filter(|blot| blot.size > 4.0);
    strokes.flat_map(|blot| blot.points).map(|point| point.map(|at| at / side)).collect()
}

pub fn find(page: impl Into<DecodedPage>, hints: &Hints) -> Vec<Found> {
    let centre = hints.centre.map(|shares| shares.map(|share| share * f64::from(Paper::SIDE)));
    let timed = |Found { paper, side }| Found { paper: Paper { centre, seconds: hints.seconds, ..paper }, side };
    search(page.into(), hints).into_iter().map(timed).collect()
}

fn search(page: DecodedPage, hints: &Hints) -> Vec<Found> {
    let (mut dark, factor) = evened(page.grey);
    let sheet = own_sheet(&dark);
    if let Some([left, top, right, bottom]) = hints.crop {
        let (side, paper) = (f64::from(long_side(&dark)), measure_paper_grain(&dark).0 as u8);
        let is_outside = |x: u32, y: u32| {
            !(left..right).contains(&(f64::from(x) / side)) || !(top..bottom).contains(&(f64::from(y) / side))
        };
        dark.enumerate_pixels_mut().filter(|(x, y, _)| is_outside(*x, *y)).for_each(|(.., pixel)| pixel.0 = [paper]);
    }
    let Some(sheet) = sheet else {
        let mut scale = hints.mm_per_unit.map_or(page.scale, PageScale::from_user);
        scale.mm_per_pixel = scale.mm_per_pixel.map(|mm| mm * factor);
        let colour = page.colour.map(|colour| PageColour::new(colour, factor));
        let papers = find_spirals(&dark, colour.as_ref(), MIN_RELATIVE_DARKNESS, scale);
        return papers.into_iter().map(|paper| Found { paper, side: None }).collect();
    };
    let in_box = |(side, (x, y)): (Side, (f64, f64))| {
        let (half, scale) = (sheet::BOX_MM as f32 / 2.0, BOX_PIXELS_PER_MM);
        let onto =
            Projection::scale(scale, scale) * Projection::translate(half - x as f32, half - y as f32) * sheet.invert();
        let box_scale = PageScale { mm_per_pixel: Some(scale.recip().into()), source: ScaleSource::Sheet };
        // The sheet's guide is pale and dotted, so it drops out without colour.
        let papers = find_spirals(&square(&dark, onto, (2.0 * half * scale) as u32), None, 0.45, box_scale);
        let size = |paper: &Paper| paper.mm_per_pixel.unwrap_or(0.0);
        papers.into_iter().max_by(|a, b| size(a).total_cmp(&size(b))).map(|paper| Found { paper, side: Some(side) })
    };
    sheet::BOXES.into_iter().filter_map(in_box).collect()
}
