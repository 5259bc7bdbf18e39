//! A raster as an image, for terminals with Sixel, Kitty or iTerm2 graphics.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use image::{Rgb, RgbImage};
use ratatui::prelude::*;
use ratatui_image::picker::Picker;
use ratatui_image::{Image, Resize};

use crate::figure::{Pixel, Raster};
use crate::tui::theme::Look;

const MOST_KEPT: usize = 16;

/// `otherwise` stands for a colour that only the terminal knows.
fn rgb(colour: Color, otherwise: u8) -> [u8; 3] {
    match colour {
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Indexed(index @ 16..232) => {
            [36, 6, 1].map(|place| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / place % 6)])
        }
        Color::Indexed(index @ 232..) => [8 + 10 * (index - 232); 3],
        _ => [otherwise; 3],
    }
}

pub fn draw(frame: &mut Frame, area: Rect, raster: &Raster, picker: &Picker, look: &Look) {
    let (paper, hot) = (rgb(look.theme.background, 0), rgb(look.theme.second, 255));
    let colour = |x: u32, y: u32| match raster.at(x as usize, y as usize) {
        Pixel::Blank => paper,
        Pixel::Ink(ink) => rgb(look.theme.ink(ink), 255),
        Pixel::Heat(level) => std::array::from_fn(|at| {
            ((u16::from(paper[at]) * u16::from(255 - level) + u16::from(hot[at]) * u16::from(level)) / 255) as u8
        }),
    };
    let mut images = look.images.borrow_mut();
    if images.len() > MOST_KEPT {
        images.clear();
    }
    let protocol = match images.entry(BuildHasherDefault::<DefaultHasher>::new().hash_one(raster)) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => {
            let picture = RgbImage::from_fn(raster.width as u32, raster.height as u32, |x, y| Rgb(colour(x, y)));
            match picker.new_protocol(picture.into(), area.as_size(), Resize::Fit(None)) {
                Ok(protocol) => place.insert(protocol),
                Err(error) => return frame.render_widget(super::prose([format!("No image: {error}")]), area),
            }
        }
    };
    frame.render_widget(Image::new(protocol), area);
}
