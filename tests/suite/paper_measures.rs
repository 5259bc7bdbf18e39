//! Paper spirals: colour, scale, damaged files, shape and size, in generated pictures.

use std::f64::consts::TAU;
use std::io::Cursor;

use image::codecs::jpeg::{JpegEncoder, PixelDensity};
use image::{DynamicImage, GrayImage, ImageEncoder, ImageFormat, Luma, Rgb, RgbImage, imageops};
use tremorlab::domain::{Task, Verdict};
use tremorlab::measure::Analysis;
use tremorlab::measure::catalogue::{
    AMPLITUDE, BAND_AMPLITUDE, ESTIMATED_GRADE, ORIENTATION_SD, RELATIVE_BAND_AMPLITUDE,
};
use tremorlab::measure::paper::{analyse, find};
use tremorlab::measure::quality::PaperIssue;
use tremorlab::recording::file::{FileError, Hints};
use tremorlab::recording::picture_file::{Page, pages};
use tremorlab::recording::{Paper, fingerprint};
use tremorlab::synth::{Drawing, Scan};

const BLACK: [f64; 3] = [0.12, 0.12, 0.12];
const BLUE: [f64; 3] = [0.22, 0.25, 0.7];
const RED: [f64; 3] = [0.8, 0.2, 0.22];
const GREEN: [f64; 3] = [0.15, 0.55, 0.3];
const WHITE: [f64; 3] = [1.0; 3];
const SIDE_PX: u32 = 700;

/// Three turns on a square of [`SIDE_PX`], as the share of each pixel that the line covers. `offset_px` takes the angle.
fn draw_spiral(width_px: i32, offset_px: impl Fn(f64) -> f64) -> GrayImage {
    let mut canvas = GrayImage::new(2 * SIDE_PX, 2 * SIDE_PX);
    for step in 0..12_000 {
        let angle = 3.0 * TAU * f64::from(step) / 12_000.0;
        let radius = 20.0 + 90.0 * angle / TAU + offset_px(angle);
        let [x, y] = [angle.cos(), angle.sin()].map(|component| (f64::from(SIDE_PX) + 2.0 * radius * component) as i32);
        imageproc::drawing::draw_filled_circle_mut(&mut canvas, (x, y), width_px, Luma([255]));
    }
    imageops::thumbnail(&canvas, SIDE_PX, SIDE_PX)
}

fn draw_pen(width_px: i32, tremor_px: f64) -> GrayImage {
    draw_spiral(width_px, |angle| 5.0 * (1.3 * angle).sin() + tremor_px * (12.0 * angle + 0.5 * angle * angle).sin())
}

/// Colours are transmittances. An opaque pen covers the guide, and a translucent one is hidden by it.
fn render_photograph(pen: (&GrayImage, [f64; 3]), guide: (&GrayImage, [f64; 3]), is_opaque: bool) -> RgbImage {
    const PAPER: [f64; 3] = [238.0, 232.0, 215.0];
    RgbImage::from_fn(SIDE_PX, SIDE_PX, |x, y| {
        let [pen_cover, guide_cover] = [pen.0, guide.0].map(|cover| f64::from(cover.get_pixel(x, y)[0]) / 255.0);
        let light = 0.7 + 0.3 * f64::from(x) / f64::from(SIDE_PX);
        Rgb([0, 1, 2].map(|channel| {
            let printed = 1.0 - guide_cover * (1.0 - guide.1[channel]);
            let inked = pen.1[channel] * if is_opaque { 1.0 } else { printed };
            (PAPER[channel] * light * (printed + pen_cover * (inked - printed))) as u8
        }))
    })
}

/// Blurs the chroma and keeps the luma, as JPEG's subsampling does.
fn blur_chroma(picture: &RgbImage, sigma_px: f32) -> RgbImage {
    let get_luma = |pixel: &Rgb<u8>| i32::from(tremorlab::signal::picture::compute_luma(pixel.0));
    let mut blurred = imageproc::filter::gaussian_blur_f32(picture, sigma_px);
    for (pixel, original) in blurred.pixels_mut().zip(picture.pixels()) {
        let difference = get_luma(original) - get_luma(pixel);
        pixel.0 = pixel.0.map(|value| (i32::from(value) + difference).clamp(0, 255) as u8);
    }
    blurred
}

fn encode(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn encode_jpeg(picture: &GrayImage, dpi: u16, exif: Option<Vec<u8>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new(&mut bytes);
    encoder.set_pixel_density(PixelDensity::dpi(dpi));
    if let Some(exif) = exif {
        encoder.set_exif_metadata(exif).unwrap();
    }
    picture.write_with_encoder(encoder).unwrap();
    bytes
}

/// One page of `size_mm` that `jpeg` fills. It has no cross-reference table, which a reader rebuilds.
fn wrap_in_pdf(jpeg: &[u8], (width, height): (u32, u32), size_mm: [f64; 2]) -> Vec<u8> {
    let [width_pt, height_pt] = size_mm.map(|mm| mm * 72.0 / 25.4);
    let content = format!("{width_pt} 0 0 {height_pt} 0 0 cm /Scan Do");
    let header = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n\
        3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 {width_pt} {height_pt}]/Contents 4 0 R\
        /Resources<</XObject<</Scan 5 0 R>>>>>> endobj\n4 0 obj <</Length {}>> stream\n{content}\nendstream endobj\n\
        5 0 obj <</Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceGray/BitsPerComponent 8\
        /Filter/DCTDecode/Length {}>> stream\n",
        content.len(),
        jpeg.len()
    );
    [header.as_bytes(), jpeg, b"\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF\n"].concat()
}

/// A little-endian TIFF header and one directory. `data` follows at offset 14 + 12 × the number of entries.
fn build_tiff(entries: &[(u16, u16, u32)], data: &[u8]) -> Vec<u8> {
    let mut bytes = [&b"II*\0\x08\0\0\0"[..], &(entries.len() as u16).to_le_bytes()].concat();
    for (tag, field_type, value) in entries {
        bytes.extend([&tag.to_le_bytes()[..], &field_type.to_le_bytes(), &[1, 0, 0, 0], &value.to_le_bytes()].concat());
    }
    [&bytes, &[0; 4][..], data].concat()
}

fn read_paper(bytes: &[u8], hints: &Hints) -> Paper {
    let mut found: Vec<_> = pages(bytes, |page| find(page, hints)).unwrap().into_iter().flatten().collect();
    assert_eq!(found.len(), 1);
    found.remove(0).paper
}

fn analyse_file(bytes: &[u8]) -> Analysis {
    analyse(&read_paper(bytes, &Hints::default()))
}

fn measure_spread(analysis: &Analysis) -> f64 {
    analysis.value(ORIENTATION_SD).unwrap()
}

/// An A6 page at 300 dpi, which has the pixel count of A4 at 150 dpi, with 3 mm of tremor.
fn scan_a6_page() -> GrayImage {
    let drawing = Drawing { task: Task::PaperSpiral, seconds: 20.0, tremor_mm: 3.0, ..Drawing::default() };
    let page = Scan { is_own_sheet: false, places_mm: vec![(0.0, 0.0)], ..Scan::default() }.of(&drawing);
    imageops::crop_imm(&page, 877, 620, 1754, 1240).to_image()
}

#[test]
fn a_guide_of_another_colour_does_not_change_the_spread() {
    let guide = draw_spiral(6, |_| 0.0);
    for tremor_px in [0.0, 3.0, 8.0] {
        let pen = draw_pen(4, tremor_px);
        for (pen_colour, guide_colour, is_opaque) in
            [(BLUE, BLACK, true), (GREEN, BLACK, true), (BLUE, RED, true), (BLACK, RED, false), (BLACK, BLUE, false)]
        {
            let [guided, free] = [guide_colour, WHITE].map(|guide_colour| {
                let picture = render_photograph((&pen, pen_colour), (&guide, guide_colour), is_opaque);
                analyse_file(&encode(blur_chroma(&picture, 0.8), ImageFormat::Jpeg))
            });
            let spreads = [&guided, &free].map(measure_spread);
            let case = format!("{pen_colour:?} on {guide_colour:?}, {tremor_px} px: {spreads:.1?}");
            assert!((spreads[0] - spreads[1]).abs() < 1.5, "{case}");
            assert!(guided.quality.list_codes().contains(&"guide_removed"), "{case}");
            assert!(!free.quality.list_codes().contains(&"guide_removed"), "{case}");
        }
    }
}

#[test]
fn a_ballpoint_that_the_guide_hides_is_ranked_by_its_tremor_in_a_small_jpeg() {
    let guide = draw_spiral(6, |_| 0.0);
    let pens = [0.0, 4.0, 9.0].map(|tremor_px| draw_pen(3, tremor_px));
    for side_px in [300, 500, 700] {
        let spreads = pens.each_ref().map(|pen| {
            let picture = render_photograph((pen, BLUE), (&guide, BLACK), false);
            let picture = imageops::resize(&picture, side_px, side_px, imageops::FilterType::Triangle);
            measure_spread(&analyse_file(&encode(blur_chroma(&picture, 1.2), ImageFormat::Jpeg)))
        });
        println!("{side_px} px: {spreads:.1?}");
        assert!(spreads[0] < 6.0 && spreads.is_sorted_by(|a, b| 1.5 * a < *b), "{side_px} px: {spreads:.1?}");
    }
}

#[test]
fn a_single_ink_is_cut_out_as_in_grey() {
    let pen = draw_pen(4, 5.0);
    let guide = draw_spiral(6, |_| 0.0);
    for (pen_colour, guide_colour) in [(BLUE, WHITE), (RED, WHITE), (BLACK, BLACK)] {
        let mut picture = render_photograph((&pen, pen_colour), (&guide, guide_colour), true);
        // A scanner whose red row is one pixel out of register puts coloured fringes on every line.
        for (x, y) in (0..SIDE_PX).flat_map(|y| (1..SIDE_PX).map(move |x| (x, y))) {
            picture[(x - 1, y)][0] = picture[(x, y)][0];
        }
        let bytes = encode(picture, ImageFormat::Png);
        let grey = pages(&bytes, |page| page.grey).unwrap().remove(0);
        let expected = find(Page { grey, mm_per_pixel: None }, &Hints::default()).remove(0).paper;
        assert!(read_paper(&bytes, &Hints::default()) == expected, "{pen_colour:?} on {guide_colour:?}");
    }
}

#[test]
fn a_tag_that_conflicts_with_the_pixel_count_gives_no_millimetres_until_the_dpi_is_given() {
    let bytes = encode_jpeg(&scan_a6_page(), 300, None);
    let analysis = analyse_file(&bytes);
    assert_eq!((analysis.quality.verdict, analysis.quality.list_codes()), (Verdict::Usable, vec!["scale_conflict"]));
    assert!([AMPLITUDE, BAND_AMPLITUDE, ESTIMATED_GRADE].iter().all(|name| analysis.value(name).is_none()));
    let message = tremorlab::presentation::describe_issues(&analysis.quality).join(" ");
    assert!(["105 by 149", "A4", "--dpi", "300", "150"].iter().all(|text| message.contains(text)), "{message}");

    let analysis = analyse(&read_paper(&bytes, &Hints { mm_per_unit: Some(25.4 / 300.0), ..Hints::default() }));
    assert_eq!(analysis.quality.list_codes(), ["scale_from_user"]);
    assert!((analysis.value(AMPLITUDE).unwrap() - 3.0).abs() < 0.3);
}

#[test]
fn the_source_of_the_scale_is_reported_and_stored() {
    let a6 = scan_a6_page();
    let mut a5 = GrayImage::from_pixel(1748, 2480, Luma([255]));
    imageops::replace(&mut a5, &a6, 0, 600);
    let cropped = imageops::crop_imm(&a6, 200, 0, 1400, 1240).to_image();
    let exposure_time_directory = [1, 0, 0x9A, 0x82, 5, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    let camera_exif = build_tiff(&[(34_665, 4, 26)], &exposure_time_directory);
    let sheet = Scan { dpi: 150.0, ..Scan::default() }.of(&Drawing {
        task: Task::PaperSpiral,
        tremor_mm: 3.0,
        ..Drawing::default()
    });
    let pdf = wrap_in_pdf(&encode_jpeg(&a6, 72, None), a6.dimensions(), [148.0, 105.0]);
    for (bytes, expected_code, expected_mm) in [
        (encode_jpeg(&a6, 150, None), "scale_from_tag", Some(6.0)),
        (encode_jpeg(&a6, 72, None), "scale_from_page_size", Some(6.0)),
        (encode_jpeg(&a5, 300, None), "scale_from_tag", Some(3.0)),
        (encode_jpeg(&a5, 300, Some(camera_exif)), "unknown_page_scale", None),
        (encode_jpeg(&cropped, 300, None), "unconfirmed_resolution_tag", None),
        (encode_jpeg(&sheet, 300, None), "scale_from_sheet", Some(3.0)),
        (pdf, "scale_from_pdf_page", Some(3.0)),
    ] {
        let paper = read_paper(&bytes, &Hints::default());
        assert!(Paper::from_channels(&paper.channels()).as_ref() == Some(&paper), "{expected_code}");
        let analysis = analyse(&paper);
        assert_eq!(analysis.quality.list_codes(), [expected_code]);
        assert_eq!(analysis.quality.verdict == Verdict::Good, expected_mm.is_some());
        assert_eq!(analysis.value(AMPLITUDE).map(f64::round), expected_mm, "{expected_code}");
    }
}

#[test]
fn png_and_tiff_resolution_tags_are_read() {
    let png = encode(GrayImage::new(1240, 1754), ImageFormat::Png);
    // 11,811 pixels per metre on each axis, with the chunk's CRC. It follows the signature and the IHDR chunk.
    let chunk = b"\0\0\0\x09pHYs\0\0\x2e\x23\0\0\x2e\x23\x01\x78\xa5\x3f\x76";
    let png = [&png[..33], chunk, &png[33..]].concat();
    let entries = [
        (256, 4, 1240),
        (257, 4, 1754),
        (258, 3, 8),
        (262, 3, 1),
        (273, 4, 118),
        (279, 4, 1240 * 1754),
        (282, 5, 110),
        (283, 5, 110),
    ];
    let tiff = build_tiff(&entries, &[&600u32.to_le_bytes()[..], &2u32.to_le_bytes(), &vec![0; 1240 * 1754]].concat());
    for bytes in [png, tiff] {
        let scale_source = pages(&bytes, |page| page.scale.source).unwrap()[0];
        let issue = PaperIssue::from_scale(&Paper { scale_source, ..Paper::default() });
        assert!(matches!(issue, PaperIssue::ScaleConflict { tag_dpi: 300.0, page_dpi: 150.0, .. }), "{issue:?}");
    }
}

#[test]
fn a_format_1_recording_opens_with_its_scale_and_its_fingerprint() {
    let paper = read_paper(&encode(scan_a6_page(), ImageFormat::Png), &Hints::default());
    let mut channels = paper.channels();
    channels.retain(|channel| ["ink_x", "ink_y", "mm_per_pixel", "centre", "seconds"].contains(&channel.name.as_str()));
    assert_eq!(fingerprint(&channels), fingerprint(&paper.channels()));
    let analysis = analyse(&Paper::from_channels(&channels).unwrap());
    assert_eq!(analysis.quality.list_codes(), ["scale_source_not_stored"]);
    assert_eq!(analysis.value(AMPLITUDE).unwrap(), analyse(&paper).value(AMPLITUDE).unwrap());
}

#[test]
fn a_truncated_picture_is_refused_and_trailing_bytes_are_not() {
    let picture = draw_pen(4, 5.0);
    let is_refused = |bytes: &[u8]| matches!(pages(bytes, drop), Err(FileError::TruncatedPicture));
    // A thumbnail has an end-of-image marker of its own.
    let thumbnail = encode(GrayImage::new(8, 8), ImageFormat::Jpeg);
    let jpeg = encode_jpeg(&picture, 72, Some(build_tiff(&[], &thumbnail)));
    let wrap = |jpeg: &[u8]| wrap_in_pdf(jpeg, picture.dimensions(), [50.0, 50.0]);
    assert!(is_refused(&wrap(&jpeg[..jpeg.len() / 2])));
    for bytes in [wrap(&jpeg), jpeg, encode(picture.clone(), ImageFormat::Png), encode(picture, ImageFormat::Tiff)] {
        for kept_pct in [10, 55, 99] {
            assert!(is_refused(&bytes[..bytes.len() * kept_pct / 100]), "{kept_pct}% of {:?}", &bytes[..4]);
        }
        assert_eq!(pages(&[&bytes[..], b"\0\0\xff\xd8\xff\xe1 motion photo"].concat(), drop).unwrap().len(), 1);
    }
}

#[test]
fn a_group_3_fax_is_decoded() {
    // ITU-T T.4: end of line, then runs of 2 white, 3 black and 3 white; end of line, then 8 white.
    let bits = ["000000000001", "0111", "10", "1000", "000000000001", "10011", "0"].concat();
    let data: Vec<u8> = (0..5).map(|index| u8::from_str_radix(&bits[8 * index..][..8], 2).unwrap()).collect();
    let entries = [(256, 3, 8), (257, 3, 2), (259, 3, 3), (262, 3, 0), (273, 4, 86), (279, 4, 5)];
    let grey = pages(&build_tiff(&entries, &data), |page| page.grey).unwrap().remove(0);
    assert_eq!(grey.into_raw(), [[255, 255, 0, 0, 0, 255, 255, 255], [255; 8]].concat());
}

/// At 6 pixels per mm the spiral is about 90 mm wide.
fn analyse_line(offset_px: impl Fn(f64) -> f64) -> Analysis {
    let mut grey = draw_spiral(3, offset_px);
    imageops::invert(&mut grey);
    analyse(&find(Page { grey, mm_per_pixel: Some(1.0 / 6.0) }, &Hints::default())[0].paper)
}

#[test]
fn a_lopsided_smooth_spiral_scores_below_a_round_one_with_a_slight_tremor() {
    let lopsided = analyse_line(|angle| angle * (1.5 * (3.0 * angle).sin() + 1.2 * (2.0 * angle + 1.0).cos()));
    let tremulous = analyse_line(|angle| 0.07 * angle * (30.0 * angle).sin() + 0.5 * (30.0 * angle).sin());
    let spreads = [&lopsided, &tremulous].map(measure_spread);
    assert!(spreads[0] < 4.0 && 2.0 * spreads[0] < spreads[1], "{spreads:.1?}");
    assert_eq!((lopsided.value(AMPLITUDE), lopsided.value(ESTIMATED_GRADE)), (None, Some(0.0)));
}

#[test]
fn the_band_amplitude_is_the_planted_size_with_or_without_a_detected_tremor() {
    for (planted_mm, expected_grade, is_detected) in [(0.3, 0.0, false), (2.0, 1.0, true), (4.0, 1.0, true)] {
        let analysis = analyse_line(|angle| 3.0 * planted_mm * (20.0 * angle).sin());
        let amplitude_mm = analysis.value(BAND_AMPLITUDE).unwrap();
        assert!((amplitude_mm / planted_mm - 1.0).abs() < 0.15, "{amplitude_mm} for {planted_mm} mm");
        assert_eq!(analysis.value(ESTIMATED_GRADE), Some(expected_grade));
        assert_eq!(analysis.value(AMPLITUDE).is_some(), is_detected, "{planted_mm} mm");
        let expected_pct = 100.0 * amplitude_mm / analysis.value("drawing_size_mm").unwrap();
        assert!((analysis.value(RELATIVE_BAND_AMPLITUDE).unwrap() - expected_pct).abs() < 1e-9);
    }
}
