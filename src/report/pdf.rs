//! The one PDF writer: pages of lines and text, placed in millimetres from the top left.

use std::io;

use krilla::Document;
use krilla::geom::{PathBuilder, Point};
use krilla::page::PageSettings;
use krilla::paint::{Fill, Stroke};
use krilla::text::{Font, TextDirection};

use crate::domain::sheet::Disc;

pub const LETTER_LANDSCAPE_MM: (f64, f64) = (279.4, 215.9);
pub const A4_LANDSCAPE_MM: (f64, f64) = (297.0, 210.0);

pub enum Mark {
    Line {
        points_mm: Vec<(f64, f64)>,
        width_mm: f64,
    },
    Disc(Disc),
    /// From the left end of its baseline.
    Text {
        at_mm: (f64, f64),
        size_pt: f32,
        text: String,
    },
}

pub struct Page {
    pub size_mm: (f64, f64),
    pub marks: Vec<Mark>,
}

fn points(mm: f64) -> f32 {
    (mm * 72.0 / 25.4) as f32
}

pub fn document(pages: &[Page]) -> io::Result<Vec<u8>> {
    let failed = || io::Error::other("the PDF could not be made");
    let font = Font::new(dejavu::sans::regular().into(), 0).ok_or_else(failed)?;
    let mut document = Document::new();
    for Page { size_mm, marks } in pages {
        let mut page =
            document.start_page_with(PageSettings::from_wh(points(size_mm.0), points(size_mm.1)).ok_or_else(failed)?);
        let mut surface = page.surface();
        for mark in marks {
            match mark {
                Mark::Line { points_mm, width_mm } => {
                    let mut path = PathBuilder::new();
                    for (place, (x, y)) in points_mm.iter().enumerate() {
                        if place == 0 {
                            path.move_to(points(*x), points(*y))
                        } else {
                            path.line_to(points(*x), points(*y))
                        }
                    }
                    surface.set_fill(None);
                    surface.set_stroke(Some(Stroke { width: points(*width_mm), ..Stroke::default() }));
                    path.finish().iter().for_each(|path| surface.draw_path(path));
                }
                Mark::Disc(Disc { at_mm: (x, y), radius_mm, colour: [red, green, blue] }) => {
                    let mut path = PathBuilder::new();
                    path.move_to(points(*x), points(*y));
                    path.line_to(points(*x + 1e-3), points(*y));
                    let paint = krilla::color::rgb::Color::new(*red, *green, *blue).into();
                    surface.set_fill(None);
                    surface.set_stroke(Some(Stroke {
                        paint,
                        width: points(2.0 * radius_mm),
                        line_cap: krilla::paint::LineCap::Round,
                        ..Stroke::default()
                    }));
                    path.finish().iter().for_each(|path| surface.draw_path(path));
                }
                Mark::Text { at_mm: (x, y), size_pt, text } => {
                    surface.set_stroke(None);
                    surface.set_fill(Some(Fill::default()));
                    surface.draw_text(
                        Point::from_xy(points(*x), points(*y)),
                        font.clone(),
                        *size_pt,
                        text,
                        false,
                        TextDirection::Auto,
                    );
                }
            }
        }
        surface.finish();
        page.finish();
    }
    document.finish().map_err(|_| failed())
}
