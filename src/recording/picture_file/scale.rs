//! Decides a page's scale from its pixel count and its resolution tag.

use std::ops::RangeInclusive;

use super::container::Resolution;
use crate::recording::ScaleSource;

pub const MM_PER_INCH: f64 = 25.4;
/// The settings that scanners offer. Lower tags, such as 72 and 96, are the defaults of cameras and screens.
const SCANNER_DPI: [f64; 7] = [100.0, 150.0, 200.0, 300.0, 400.0, 600.0, 1200.0];
/// A4, Letter, and a scanner bed that holds both. Only these are inferred from a pixel count.
const OFFICE_PAPER_MM: [[f64; 2]; 3] = [[210.0, 297.0], [215.9, 279.4], [215.9, 297.0]];
/// A3, A5, A6, B5, Legal and Half Letter.
const OTHER_PAPER_MM: [[f64; 2]; 6] =
    [[297.0, 420.0], [148.0, 210.0], [105.0, 148.0], [176.0, 250.0], [215.9, 355.6], [139.7, 215.9]];
/// From a crop around one small spiral to the bed of an A3 scanner.
const SCAN_LENGTH_MM: RangeInclusive<f64> = 30.0..=440.0;
/// Scanners trim or add a few pixels at each edge.
const RELATIVE_TOLERANCE: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PageScale {
    pub mm_per_pixel: Option<f64>,
    pub source: ScaleSource,
}

fn is_close(actual: f64, expected: f64) -> bool {
    (actual / expected - 1.0).abs() < RELATIVE_TOLERANCE
}

/// The short side, then the long side.
fn compute_size_mm((width, height): (u32, u32), dpi: f64) -> [f64; 2] {
    [width.min(height), width.max(height)].map(|pixels| f64::from(pixels) * MM_PER_INCH / dpi)
}

fn matches_any(size_mm: [f64; 2], papers_mm: &[[f64; 2]]) -> bool {
    papers_mm.iter().any(|paper_mm| is_close(size_mm[0], paper_mm[0]) && is_close(size_mm[1], paper_mm[1]))
}

fn is_standard_paper(size_mm: [f64; 2]) -> bool {
    matches_any(size_mm, &OFFICE_PAPER_MM) || matches_any(size_mm, &OTHER_PAPER_MM)
}

fn is_plausible_tag(dimensions: (u32, u32), [horizontal_dpi, vertical_dpi]: Resolution) -> bool {
    is_close(horizontal_dpi, vertical_dpi)
        && horizontal_dpi.round() >= SCANNER_DPI[0]
        && SCAN_LENGTH_MM.contains(&compute_size_mm(dimensions, horizontal_dpi)[1])
}

impl PageScale {
    fn from_dpi(dpi: f64, source: ScaleSource) -> Self {
        Self { mm_per_pixel: Some(MM_PER_INCH / dpi), source }
    }

    fn unresolved(source: ScaleSource) -> Self {
        Self { mm_per_pixel: None, source }
    }

    pub fn from_user(mm_per_pixel: f64) -> Self {
        Self { mm_per_pixel: Some(mm_per_pixel), source: ScaleSource::User { dpi: MM_PER_INCH / mm_per_pixel } }
    }

    /// A tag survives resizing, and all A sizes have one shape, so neither a tag nor a pixel count overrules the other.
    pub(super) fn from_picture(dimensions: (u32, u32), tags: &[Resolution]) -> Self {
        let tag_dpi = tags.iter().find(|tag| is_plausible_tag(dimensions, **tag)).map(|tag| tag[0].round());
        let page_dpi =
            SCANNER_DPI.into_iter().find(|dpi| matches_any(compute_size_mm(dimensions, *dpi), &OFFICE_PAPER_MM));
        match (tag_dpi, page_dpi) {
            (None, None) => Self::default(),
            (None, Some(dpi)) => Self::from_dpi(dpi, ScaleSource::PageSize { dpi }),
            (Some(tag_dpi), Some(dpi)) if is_close(tag_dpi, dpi) => Self::from_dpi(dpi, ScaleSource::Tag { dpi }),
            (Some(tag_dpi), Some(page_dpi)) => {
                let [tag_width_mm, tag_length_mm] = compute_size_mm(dimensions, tag_dpi);
                Self::unresolved(ScaleSource::Conflict { tag_dpi, page_dpi, tag_width_mm, tag_length_mm })
            }
            (Some(dpi), None) if is_standard_paper(compute_size_mm(dimensions, dpi)) => {
                Self::from_dpi(dpi, ScaleSource::Tag { dpi })
            }
            (Some(dpi), None) => Self::unresolved(ScaleSource::UnconfirmedTag { dpi }),
        }
    }

    /// The pixel count of a PDF page follows from `render_dpi`, so only the page's stated size is evidence.
    pub(super) fn from_pdf_page(dimensions: (u32, u32), render_dpi: f64) -> Self {
        let [width_mm, length_mm] = compute_size_mm(dimensions, render_dpi);
        if is_standard_paper([width_mm, length_mm]) {
            Self::from_dpi(render_dpi, ScaleSource::PdfPage { width_mm, length_mm })
        } else {
            Self::default()
        }
    }
}
