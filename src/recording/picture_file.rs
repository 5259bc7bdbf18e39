//! Reads the pages of a PNG, JPEG, TIFF or PDF, upright and with their scale.

mod container;
mod fax;
mod pixels;
mod scale;

use std::io::{self, Cursor, Write};

use hayro::hayro_syntax::Pdf;
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use tiff::TiffError;
use tiff::tags::Tag;

pub use pixels::ColourPlanes;
pub use scale::PageScale;

use super::file::FileError;
use container::TiffTags;
use fax::TiffDecoder;

/// A4 at 1200 dpi has 139 million.
const MAX_PIXEL_COUNT: u64 = 150_000_000;
const MAX_SIDE_PX: u32 = 60_000;
const MAX_PAGE_COUNT: usize = 100;
const PDF_DPI: f32 = 300.0;
/// A3 at [`PDF_DPI`] fits.
const MAX_PDF_SIDE_PX: f32 = 5_000.0;
const POINTS_PER_INCH: f32 = 72.0;
pub const EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "tif", "tiff", "pdf"];

/// A grey page that comes from no file, such as a simulated scan.
pub struct Page {
    pub grey: GrayImage,
    pub mm_per_pixel: Option<f64>,
}

pub struct DecodedPage {
    pub grey: GrayImage,
    pub colour: Option<ColourPlanes>,
    pub scale: PageScale,
}

impl From<Page> for DecodedPage {
    fn from(page: Page) -> Self {
        Self { grey: page.grey, colour: None, scale: page.mm_per_pixel.map(PageScale::from_user).unwrap_or_default() }
    }
}

fn to_picture_error(error: impl ToString) -> FileError {
    FileError::Picture(error.to_string())
}

fn convert_tiff_error(error: TiffError) -> FileError {
    match error {
        TiffError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => FileError::TruncatedPicture,
        other => to_picture_error(other),
    }
}

fn check_dimensions((width, height): (u32, u32)) -> Result<(), FileError> {
    if u64::from(width) * u64::from(height) > MAX_PIXEL_COUNT || width.max(height) > MAX_SIDE_PX {
        return Err(FileError::HugePicture);
    }
    Ok(())
}

/// `header_resolution` is what the file states outside `tags`.
fn build_page(
    picture: DynamicImage,
    orientation: Orientation,
    header_resolution: Option<container::Resolution>,
    tags: &TiffTags,
) -> DecodedPage {
    let (grey, colour) = pixels::split_picture(picture, orientation);
    let mut resolutions = Vec::new();
    // A camera does not know its distance from the page, so its resolution is arbitrary.
    if !tags.is_from_camera() {
        resolutions.extend(header_resolution.into_iter().chain(tags.read_resolution()));
    }
    DecodedPage { scale: PageScale::from_picture(grey.dimensions(), &resolutions), grey, colour }
}

fn decode_page(bytes: &[u8], format: ImageFormat) -> Result<DecodedPage, FileError> {
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(to_picture_error)?;
    check_dimensions(decoder.dimensions())?;
    let orientation = decoder.orientation().map_err(to_picture_error)?;
    let exif = decoder.exif_metadata().ok().flatten().unwrap_or_default();
    let (header_resolution, tags) = match format {
        ImageFormat::Jpeg => (container::read_jfif_resolution(bytes), TiffTags(&exif)),
        ImageFormat::Png => (container::read_png_resolution(bytes), TiffTags(&exif)),
        _ => (None, TiffTags(bytes)),
    };
    let picture = DynamicImage::from_decoder(decoder).map_err(to_picture_error)?;
    Ok(build_page(picture, orientation, header_resolution, &tags))
}

/// Decodes the first page.
fn decode_tiff_page(bytes: &[u8]) -> Result<DecodedPage, FileError> {
    let mut decoder = TiffDecoder::new(Cursor::new(bytes)).map_err(convert_tiff_error)?;
    for tags in [[Tag::StripOffsets, Tag::StripByteCounts], [Tag::TileOffsets, Tag::TileByteCounts]] {
        let [offsets, lengths] = tags.map(|tag| decoder.get_tag_u64_vec(tag).unwrap_or_default());
        if offsets.into_iter().zip(lengths).any(|(offset, length)| offset.saturating_add(length) > bytes.len() as u64) {
            return Err(FileError::TruncatedPicture);
        }
    }
    if !fax::is_group_3(&mut decoder) {
        return decode_page(bytes, ImageFormat::Tiff);
    }
    check_dimensions(decoder.dimensions().map_err(convert_tiff_error)?)?;
    let grey = fax::decode_group_3(&mut decoder, bytes).ok_or_else(|| to_picture_error("its fax data is invalid"))?;
    let orientation = Orientation::from_exif_chunk(bytes).unwrap_or(Orientation::NoTransforms);
    Ok(build_page(grey.into(), orientation, None, &TiffTags(bytes)))
}

/// `image` reads a TIFF's first page only, so the header is made to point at each page in turn.
fn map_tiff_pages<T>(bytes: &[u8], mut process: impl FnMut(DecodedPage) -> T) -> Result<Vec<T>, FileError> {
    let mut decoder = TiffDecoder::new(Cursor::new(bytes)).map_err(convert_tiff_error)?;
    let mut directory_offsets = Vec::new();
    while decoder.more_images() {
        decoder.next_image().map_err(convert_tiff_error)?;
        directory_offsets.extend(decoder.ifd_pointer().map(|pointer| pointer.0 as u32));
        if directory_offsets.len() >= MAX_PAGE_COUNT {
            return Err(FileError::HugePicture);
        }
    }
    let mut results = vec![process(decode_tiff_page(bytes)?)];
    let mut bytes = bytes.to_vec();
    for offset in directory_offsets {
        let pointer = if bytes[0] == b'I' { offset.to_le_bytes() } else { offset.to_be_bytes() };
        bytes[4..8].copy_from_slice(&pointer);
        results.push(process(decode_tiff_page(&bytes)?));
    }
    Ok(results)
}

fn render_pdf_page(page: &hayro::hayro_syntax::page::Page) -> DecodedPage {
    let (width, height) = page.render_dimensions();
    let dpi = PDF_DPI.min(POINTS_PER_INCH * MAX_PDF_SIDE_PX / width.max(height));
    let settings = hayro::PixmapSettings {
        x_scale: dpi / POINTS_PER_INCH,
        y_scale: dpi / POINTS_PER_INCH,
        bg_color: hayro::vello_cpu::color::palette::css::WHITE,
    };
    let pixmap = hayro::render(page, &hayro::RenderCache::new(), &Default::default(), &Default::default(), &settings);
    let picture =
        image::RgbaImage::from_raw(pixmap.width().into(), pixmap.height().into(), pixmap.data_as_u8_slice().into());
    drop(pixmap);
    let (grey, colour) = pixels::split_picture(picture.unwrap_or_default().into(), Orientation::NoTransforms);
    DecodedPage { scale: PageScale::from_pdf_page(grey.dimensions(), dpi.into()), grey, colour }
}

fn map_pdf_pages<T>(bytes: &[u8], process: impl FnMut(DecodedPage) -> T) -> Result<Vec<T>, FileError> {
    if !container::is_complete_pdf(bytes) {
        return Err(FileError::TruncatedPicture);
    }
    let pdf = Pdf::new(bytes.to_vec()).map_err(|_| to_picture_error("the PDF is damaged or has a password"))?;
    if pdf.pages().len() > MAX_PAGE_COUNT {
        return Err(FileError::HugePicture);
    }
    if container::has_truncated_jpeg(&pdf) {
        return Err(FileError::TruncatedPicture);
    }
    Ok(pdf.pages().iter().map(render_pdf_page).map(process).collect())
}

/// Gives `process` one page at a time, so that a long file needs the memory of one.
pub fn pages<T>(bytes: &[u8], mut process: impl FnMut(DecodedPage) -> T) -> Result<Vec<T>, FileError> {
    match image::guess_format(bytes) {
        Ok(ImageFormat::Tiff) => map_tiff_pages(bytes, process),
        // The JPEG decoder fills missing rows without an error.
        Ok(ImageFormat::Jpeg) if !container::is_complete_jpeg(bytes) => Err(FileError::TruncatedPicture),
        Ok(ImageFormat::Png) if !container::is_complete_png(bytes) => Err(FileError::TruncatedPicture),
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => Ok(vec![process(decode_page(bytes, format)?)]),
        _ if bytes.starts_with(b"%PDF") => map_pdf_pages(bytes, process),
        _ => Err(to_picture_error("it is in another format")),
    }
}

pub fn write_png(picture: &GrayImage, out: impl Write) -> io::Result<()> {
    picture.write_with_encoder(image::codecs::png::PngEncoder::new(out)).map_err(|error| match error {
        ImageError::IoError(error) => error,
        other => io::Error::other(other),
    })
}
