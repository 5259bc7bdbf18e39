//! Converts a decoded picture to luma and, where it has colour, to reduced colour planes.

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage};

use crate::signal::picture::{compute_luma, shrunk};

/// A4 at 150 dpi, where a pen's line is still two pixels wide.
const MAX_PLANE_LENGTH_PX: u32 = 1_800;
/// Channels that differ by less than this are grey with rounding and sensor noise.
const MIN_CHANNEL_DIFFERENCE: u8 = 12;
/// A line has thousands of pixels, so a sparse sample finds its colour.
const COLOUR_SAMPLE_STRIDE: usize = 13;

pub struct ColourPlanes {
    /// Red, green and blue.
    pub planes: [GrayImage; 3],
    /// The page's pixels per pixel of a plane.
    pub reduction: u32,
}

fn blend_over_white(value: u8, alpha: u8) -> u8 {
    255 - (u16::from(255 - value) * u16::from(alpha) / 255) as u8
}

/// `N` is 3 for RGB and 4 for RGBA, where transparency is paper.
fn extract_plane<const N: usize>(picture: &DynamicImage, select: impl Fn([u8; 3]) -> u8) -> GrayImage {
    let convert = |pixel: &[u8; N]| {
        let value = select([pixel[0], pixel[1], pixel[2]]);
        if N == 4 { blend_over_white(value, pixel[N - 1]) } else { value }
    };
    let values = picture.as_bytes().as_chunks().0.iter().map(convert).collect();
    GrayImage::from_raw(picture.width(), picture.height(), values).unwrap_or_default()
}

fn has_colour<const N: usize>(picture: &DynamicImage) -> bool {
    let mut samples = picture.as_bytes().as_chunks::<N>().0.iter().step_by(COLOUR_SAMPLE_STRIDE);
    samples.any(|pixel| pixel[0].abs_diff(pixel[1]).max(pixel[2].abs_diff(pixel[1])) >= MIN_CHANNEL_DIFFERENCE)
}

fn orient_grey(grey: GrayImage, orientation: Orientation) -> GrayImage {
    let mut picture = DynamicImage::from(grey);
    picture.apply_orientation(orientation);
    picture.into_luma8()
}

fn split_channels<const N: usize>(
    mut picture: DynamicImage,
    orientation: Orientation,
) -> (GrayImage, Option<ColourPlanes>) {
    if !has_colour::<N>(&picture) {
        let grey = extract_plane::<N>(&picture, compute_luma);
        drop(picture);
        return (orient_grey(grey, orientation), None);
    }
    // Reduction drops the last rows and columns, so a flip after it would shift the planes against the luma.
    picture.apply_orientation(orientation);
    let reduction = picture.width().max(picture.height()).div_ceil(MAX_PLANE_LENGTH_PX).clamp(1, 16);
    let planes = [0, 1, 2].map(|channel| shrunk(&extract_plane::<N>(&picture, |rgb| rgb[channel]), reduction));
    (extract_plane::<N>(&picture, compute_luma), Some(ColourPlanes { planes, reduction }))
}

pub fn split_picture(picture: DynamicImage, orientation: Orientation) -> (GrayImage, Option<ColourPlanes>) {
    if picture.color().has_alpha() {
        split_channels::<4>(picture.into_rgba8().into(), orientation)
    } else if picture.color().has_color() {
        split_channels::<3>(picture.into_rgb8().into(), orientation)
    } else {
        (orient_grey(picture.into_luma8(), orientation), None)
    }
}
