//! Issues of a spiral on paper.

use serde::{Deserialize, Serialize};

use super::QualityIssue;
use crate::domain::Verdict;
use crate::recording::{Paper, ScaleSource};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(tag = "code", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PaperIssue {
    PossiblyPrinted,
    UnknownPageScale,
    GuideRemoved,
    ScaleConflict { tag_dpi: f64, page_dpi: f64, tag_width_mm: f64, tag_length_mm: f64 },
    UnconfirmedResolutionTag { dpi: f64 },
    ScaleFromSheet,
    ScaleFromUser { dpi: f64 },
    ScaleFromTag { dpi: f64 },
    ScaleFromPageSize { dpi: f64 },
    ScaleFromPdfPage { width_mm: f64, length_mm: f64 },
    ScaleSourceNotStored,
}

impl PaperIssue {
    /// Says where the scale of `paper` came from, or why it has none.
    pub fn from_scale(paper: &Paper) -> Self {
        match paper.scale_source {
            ScaleSource::Unknown if paper.mm_per_pixel.is_some() => Self::ScaleSourceNotStored,
            ScaleSource::Unknown => Self::UnknownPageScale,
            ScaleSource::Sheet => Self::ScaleFromSheet,
            ScaleSource::User { dpi } => Self::ScaleFromUser { dpi },
            ScaleSource::Tag { dpi } => Self::ScaleFromTag { dpi },
            ScaleSource::PageSize { dpi } => Self::ScaleFromPageSize { dpi },
            ScaleSource::PdfPage { width_mm, length_mm } => Self::ScaleFromPdfPage { width_mm, length_mm },
            ScaleSource::Conflict { tag_dpi, page_dpi, tag_width_mm, tag_length_mm } => {
                Self::ScaleConflict { tag_dpi, page_dpi, tag_width_mm, tag_length_mm }
            }
            ScaleSource::UnconfirmedTag { dpi } => Self::UnconfirmedResolutionTag { dpi },
        }
    }

    pub(super) fn get_verdict(&self) -> Verdict {
        match self {
            Self::PossiblyPrinted
            | Self::UnknownPageScale
            | Self::ScaleConflict { .. }
            | Self::UnconfirmedResolutionTag { .. } => Verdict::Usable,
            Self::GuideRemoved
            | Self::ScaleFromSheet
            | Self::ScaleFromUser { .. }
            | Self::ScaleFromTag { .. }
            | Self::ScaleFromPageSize { .. }
            | Self::ScaleFromPdfPage { .. }
            | Self::ScaleSourceNotStored => Verdict::Good,
        }
    }
}

impl From<PaperIssue> for QualityIssue {
    fn from(issue: PaperIssue) -> Self {
        Self::Paper(issue)
    }
}
