//! The structure of picture files: whether they are complete, and the resolution that they state.

use std::ops::RangeInclusive;

use hayro::hayro_syntax::{Filter, Pdf};
use memchr::memmem;

use super::scale::MM_PER_INCH;

const JPEG_JFIF: u8 = 0xE0;
const JPEG_END_OF_IMAGE: u8 = 0xD9;
/// Restart markers and the start of the image, which have no length field.
const JPEG_STANDALONE_MARKERS: RangeInclusive<u8> = 0xD0..=0xD8;
const PNG_SIGNATURE_LENGTH: usize = 8;
const TIFF_X_RESOLUTION: u16 = 282;
const TIFF_Y_RESOLUTION: u16 = 283;
const TIFF_RESOLUTION_UNIT: u16 = 296;
const TIFF_EXIF_DIRECTORY: u16 = 34_665;
/// Exposure time, f-number and focal length, which a camera writes and a scanner does not.
const EXIF_CAMERA_TAGS: [u16; 3] = [33_434, 33_437, 37_386];
const CM_PER_INCH: f64 = MM_PER_INCH / 10.0;

fn read_array<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

/// Each marker with its payload. `None` if the file ends before the end-of-image marker.
fn parse_jpeg_segments(mut bytes: &[u8]) -> Option<Vec<(u8, &[u8])>> {
    let mut segments = Vec::new();
    loop {
        bytes = &bytes[memchr::memchr(0xFF, bytes)? + 1..];
        let marker = *bytes.first()?;
        if marker == JPEG_END_OF_IMAGE {
            return Some(segments);
        }
        // 0x00 follows a literal 0xFF in compressed data, and 0xFF is padding.
        if matches!(marker, 0x00 | 0x01 | 0xFF) || JPEG_STANDALONE_MARKERS.contains(&marker) {
            continue;
        }
        // Skipping by length passes over an embedded thumbnail, which has its own end-of-image marker.
        let end = 1 + usize::from(u16::from_be_bytes(read_array(bytes, 1)?));
        segments.push((marker, bytes.get(3..end)?));
        bytes = &bytes[end..];
    }
}

/// Each chunk's type with its payload. `None` if the file ends before the IEND chunk.
fn parse_png_chunks(bytes: &[u8]) -> Option<Vec<([u8; 4], &[u8])>> {
    let mut chunks = Vec::new();
    let mut remaining = bytes.get(PNG_SIGNATURE_LENGTH..)?;
    loop {
        let length = u32::from_be_bytes(read_array(remaining, 0)?) as usize;
        let chunk_type = read_array(remaining, 4)?;
        if &chunk_type == b"IEND" {
            return Some(chunks);
        }
        let (payload, after_payload) = remaining.get(8..)?.split_at_checked(length)?;
        chunks.push((chunk_type, payload));
        remaining = after_payload.get(size_of::<u32>()..)?;
    }
}

pub fn is_complete_jpeg(bytes: &[u8]) -> bool {
    parse_jpeg_segments(bytes).is_some()
}

pub fn is_complete_png(bytes: &[u8]) -> bool {
    parse_png_chunks(bytes).is_some()
}

/// A linearised or updated PDF has several end-of-file markers, so no object may follow the last one.
pub fn is_complete_pdf(bytes: &[u8]) -> bool {
    memmem::rfind(bytes, b"%%EOF").is_some_and(|offset| memmem::find(&bytes[offset..], b" obj").is_none())
}

pub fn has_truncated_jpeg(pdf: &Pdf) -> bool {
    let mut streams = pdf.objects().into_iter().filter_map(|object| object.into_stream());
    streams.any(|stream| stream.filters()[..] == [Filter::DctDecode] && !is_complete_jpeg(&stream.raw_data()))
}

/// Horizontal and vertical pixels per inch.
pub type Resolution = [f64; 2];

pub fn read_jfif_resolution(bytes: &[u8]) -> Option<Resolution> {
    let (_, header) = parse_jpeg_segments(bytes)?
        .into_iter()
        .find(|(marker, payload)| *marker == JPEG_JFIF && payload.starts_with(b"JFIF\0"))?;
    let units_per_inch = match header.get(7)? {
        1 => 1.0,
        2 => CM_PER_INCH,
        _ => return None,
    };
    let densities = [read_array(header, 8)?, read_array(header, 10)?];
    Some(densities.map(|density| f64::from(u16::from_be_bytes(density)) * units_per_inch))
}

pub fn read_png_resolution(bytes: &[u8]) -> Option<Resolution> {
    const UNIT_METRE: u8 = 1;
    let (_, payload) = parse_png_chunks(bytes)?.into_iter().find(|(chunk_type, _)| chunk_type == b"pHYs")?;
    if *payload.get(8)? != UNIT_METRE {
        return None;
    }
    let densities = [read_array(payload, 0)?, read_array(payload, 4)?];
    Some(densities.map(|per_metre| f64::from(u32::from_be_bytes(per_metre)) * MM_PER_INCH / 1000.0))
}

/// The first directory of a TIFF file, or of an Exif block, which has the same layout but describes no pixels.
pub struct TiffTags<'a>(pub &'a [u8]);

impl TiffTags<'_> {
    fn read_big_endian<const N: usize>(&self, offset: usize) -> Option<[u8; N]> {
        let mut bytes = read_array(self.0, offset)?;
        if self.0.starts_with(b"II") {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn read_u16(&self, offset: usize) -> Option<u16> {
        self.read_big_endian(offset).map(u16::from_be_bytes)
    }

    fn read_u32(&self, offset: usize) -> Option<usize> {
        self.read_big_endian(offset).map(|bytes| u32::from_be_bytes(bytes) as usize)
    }

    /// The offset of the value field of `tag`, in the directory whose offset is stored at `pointer_offset`.
    fn find_field_in(&self, pointer_offset: usize, tag: u16) -> Option<usize> {
        const ENTRY_LENGTH: usize = 12;
        let directory = self.read_u32(pointer_offset)?;
        let mut entries = (0..usize::from(self.read_u16(directory)?)).map(|index| directory + 2 + ENTRY_LENGTH * index);
        entries.find(|entry| self.read_u16(*entry) == Some(tag)).map(|entry| entry + 8)
    }

    fn find_field(&self, tag: u16) -> Option<usize> {
        self.find_field_in(4, tag)
    }

    fn read_rational(&self, tag: u16) -> Option<f64> {
        let offset = self.read_u32(self.find_field(tag)?)?;
        Some(self.read_u32(offset)? as f64 / self.read_u32(offset + 4)? as f64)
    }

    pub fn read_resolution(&self) -> Option<Resolution> {
        let units_per_inch = match self.find_field(TIFF_RESOLUTION_UNIT).and_then(|offset| self.read_u16(offset)) {
            None | Some(2) => 1.0,
            Some(3) => CM_PER_INCH,
            Some(_) => return None,
        };
        let densities = [self.read_rational(TIFF_X_RESOLUTION)?, self.read_rational(TIFF_Y_RESOLUTION)?];
        Some(densities.map(|density| density * units_per_inch))
    }

    pub fn is_from_camera(&self) -> bool {
        self.find_field(TIFF_EXIF_DIRECTORY)
            .is_some_and(|pointer| EXIF_CAMERA_TAGS.iter().any(|tag| self.find_field_in(pointer, *tag).is_some()))
    }
}
