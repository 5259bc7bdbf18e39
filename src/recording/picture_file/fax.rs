//! Decodes a TIFF page in CCITT Group 3, which the TIFF decoder lacks, with the PDF decoder's fax filter.

use std::io::Cursor;

use hayro::hayro_syntax::object::{FromBytes, Stream};
use image::GrayImage;
use tiff::tags::Tag;

pub type TiffDecoder<'a> = tiff::decoder::Decoder<Cursor<&'a [u8]>>;

const COMPRESSION_GROUP_3: u32 = 3;
const TAG_T4_OPTIONS: u16 = 292;
const T4_OPTION_TWO_DIMENSIONAL: u32 = 1;
const FILL_ORDER_LOW_BIT_FIRST: u32 = 2;
const PHOTOMETRIC_BLACK_IS_ZERO: u32 = 1;

pub fn is_group_3(decoder: &mut TiffDecoder) -> bool {
    decoder.get_tag_u32(Tag::Compression).is_ok_and(|method| method == COMPRESSION_GROUP_3)
}

/// One byte per pixel, which is 255 in a white run.
fn decode_strip(data: &[u8], width: u32, row_count: u32, is_two_dimensional: bool) -> Option<Vec<u8>> {
    let header = format!(
        "<< /Length {} /Filter /CCITTFaxDecode /DecodeParms \
            << /K {} /Columns {width} /Rows {row_count} /EndOfLine true /EndOfBlock false >> >>\nstream\n",
        data.len(),
        u8::from(is_two_dimensional),
    );
    let object = [header.as_bytes(), data, b"\nendstream"].concat();
    Some(Stream::from_bytes(&object)?.decoded().ok()?.into_owned())
}

/// `decoder` reads `bytes`, and is at the page to decode. `None` if the page is malformed.
pub fn decode_group_3(decoder: &mut TiffDecoder, bytes: &[u8]) -> Option<GrayImage> {
    let (width, height) = decoder.dimensions().ok()?;
    let rows_per_strip = decoder.get_tag_u32(Tag::RowsPerStrip).unwrap_or(height).max(1);
    let options = decoder.get_tag_u32(Tag::from_u16_exhaustive(TAG_T4_OPTIONS)).unwrap_or(0);
    let is_reversed = decoder.get_tag_u32(Tag::FillOrder).is_ok_and(|order| order == FILL_ORDER_LOW_BIT_FIRST);
    let is_inverted = decoder.get_tag_u32(Tag::PhotometricInterpretation).ok()? == PHOTOMETRIC_BLACK_IS_ZERO;
    let offsets = decoder.get_tag_u32_vec(Tag::StripOffsets).ok()?;
    let lengths = decoder.get_tag_u32_vec(Tag::StripByteCounts).ok()?;
    let mut pixels = Vec::new();
    for ((offset, length), first_row) in
        offsets.into_iter().zip(lengths).zip((0..height).step_by(rows_per_strip as usize))
    {
        let mut data = bytes.get(offset as usize..)?.get(..length as usize)?.to_vec();
        if is_reversed {
            for byte in &mut data {
                *byte = byte.reverse_bits();
            }
        }
        let row_count = rows_per_strip.min(height - first_row);
        let strip = decode_strip(&data, width, row_count, options & T4_OPTION_TWO_DIMENSIONAL != 0)?;
        let strip = strip.get(..width as usize * row_count as usize)?;
        pixels.extend(strip.iter().map(|value| if is_inverted { !value } else { *value }));
    }
    GrayImage::from_raw(width, height, pixels)
}
