//! One spiral's ink, cut from a picture. The rest of the page, which may name the patient, is not kept.

use super::Channel;

const SCALE_SOURCE_CHANNEL: &str = "scale_source";
const GUIDE_REMOVED_CHANNEL: &str = "guide_removed";
/// These describe how the samples were obtained. Format 1 lacks them, so they are no part of a fingerprint: a scan
/// that format 1 stored is still recognised when it is imported again.
pub(super) const PROVENANCE_CHANNELS: [&str; 2] = [SCALE_SOURCE_CHANNEL, GUIDE_REMOVED_CHANNEL];

/// Where a picture's scale came from, or why it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ScaleSource {
    /// The picture has no evidence of a scale, or was stored without its source.
    #[default]
    Unknown,
    /// The corner marks of the product's sheet.
    Sheet,
    User {
        dpi: f64,
    },
    /// A resolution tag that makes the picture a whole sheet of a standard size.
    Tag {
        dpi: f64,
    },
    /// The pixel count of A4 or Letter at a scanner's resolution.
    PageSize {
        dpi: f64,
    },
    PdfPage {
        width_mm: f64,
        length_mm: f64,
    },
    /// The tag and the pixel count disagree, so there is no scale.
    Conflict {
        tag_dpi: f64,
        page_dpi: f64,
        tag_width_mm: f64,
        tag_length_mm: f64,
    },
    /// A tag that nothing corroborates, so there is no scale.
    UnconfirmedTag {
        dpi: f64,
    },
}

impl ScaleSource {
    /// A code, then the values. The codes are stored, and must never change.
    fn encode(self) -> Vec<f64> {
        match self {
            Self::Unknown => Vec::new(),
            Self::Sheet => vec![1.0],
            Self::User { dpi } => vec![2.0, dpi],
            Self::Tag { dpi } => vec![3.0, dpi],
            Self::PageSize { dpi } => vec![4.0, dpi],
            Self::PdfPage { width_mm, length_mm } => vec![5.0, width_mm, length_mm],
            Self::Conflict { tag_dpi, page_dpi, tag_width_mm, tag_length_mm } => {
                vec![6.0, tag_dpi, page_dpi, tag_width_mm, tag_length_mm]
            }
            Self::UnconfirmedTag { dpi } => vec![7.0, dpi],
        }
    }

    fn decode(values: &[f64]) -> Self {
        match *values {
            [1.0] => Self::Sheet,
            [2.0, dpi] => Self::User { dpi },
            [3.0, dpi] => Self::Tag { dpi },
            [4.0, dpi] => Self::PageSize { dpi },
            [5.0, width_mm, length_mm] => Self::PdfPage { width_mm, length_mm },
            [6.0, tag_dpi, page_dpi, tag_width_mm, tag_length_mm] => {
                Self::Conflict { tag_dpi, page_dpi, tag_width_mm, tag_length_mm }
            }
            [7.0, dpi] => Self::UnconfirmedTag { dpi },
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paper {
    /// The inked pixels of a square of [`Self::SIDE`].
    pub ink: Vec<[u16; 2]>,
    pub mm_per_pixel: Option<f64>,
    pub scale_source: ScaleSource,
    /// Whether a guide of another colour has already been removed from `ink`.
    pub is_guide_removed: bool,
    /// In pixels, where the user has placed it.
    pub centre: Option<[f64; 2]>,
    /// How long it took to draw.
    pub seconds: Option<f64>,
}

impl Paper {
    pub const SIDE: u32 = 1024;

    pub fn channels(&self) -> Vec<Channel> {
        let axis = |axis: usize| self.ink.iter().map(|pixel| f64::from(pixel[axis])).collect();
        let named = [
            ("ink_x", axis(0)),
            ("ink_y", axis(1)),
            ("mm_per_pixel", self.mm_per_pixel.into_iter().collect()),
            ("centre", self.centre.into_iter().flatten().collect()),
            ("seconds", self.seconds.into_iter().collect()),
            (SCALE_SOURCE_CHANNEL, self.scale_source.encode()),
            (GUIDE_REMOVED_CHANNEL, vec![f64::from(self.is_guide_removed)]),
        ];
        named.map(|(name, values)| Channel { name: name.into(), values }).into()
    }

    /// `None` where the channels are not a paper's.
    pub fn from_channels(channels: &[Channel]) -> Option<Self> {
        let find = |name: &str| channels.iter().find(|one| one.name == name).map(|one| &one.values[..]);
        Some(Self {
            ink: find("ink_x")?.iter().zip(find("ink_y")?).map(|(x, y)| [*x as u16, *y as u16]).collect(),
            mm_per_pixel: find("mm_per_pixel")?.first().copied(),
            scale_source: ScaleSource::decode(find(SCALE_SOURCE_CHANNEL).unwrap_or_default()),
            is_guide_removed: matches!(find(GUIDE_REMOVED_CHANNEL), Some([1.0])),
            centre: find("centre")?.try_into().ok(),
            seconds: find("seconds")?.first().copied(),
        })
    }

    /// Black on white.
    pub fn picture(&self) -> image::GrayImage {
        let mut picture = image::GrayImage::from_pixel(Self::SIDE, Self::SIDE, [255].into());
        self.ink.iter().for_each(|[x, y]| picture.put_pixel((*x).into(), (*y).into(), [0].into()));
        picture
    }
}
