//! Input past each stated limit is refused, within 500 MB.

use std::process::Command;

use crate::support::{BINARY, Site};

fn refuses(site: &Site, line: &str, because: &str) {
    let (own, mut capped) = (site.command(line), Command::new("prlimit"));
    capped.args(["--data=500000000", BINARY]).args(own.get_args()).current_dir(site.path(""));
    let started = std::time::Instant::now();
    let output = capped.envs(own.get_envs().map(|(name, value)| (name, value.unwrap()))).output().unwrap();
    println!("{:.2} s: {line}: {because}", started.elapsed().as_secs_f64());
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains(because), "{line}: {message}");
}

#[test]
fn a_table_or_a_recording_past_its_limit_is_refused() {
    let site = Site::empty();
    let analyze = |because: &str| refuses(&site, "analyze in --task circle", because);
    let timed = |rate_hz: u32, seconds: u32| {
        let row = |at: u32| format!("{:.5},{}.25,{}.75,0.5\n", f64::from(at) / f64::from(rate_hz), at % 97, at % 89);
        format!("time_s,x_mm,y_mm,pressure\n{}", (0..rate_hz * seconds).map(row).collect::<String>())
    };
    std::fs::File::create(site.path("in")).unwrap().set_len((128 << 20) + 1).unwrap();
    analyze("128 MB");
    refuses(&site, "analyze /dev/zero --task circle", "128 MB");
    let texts = [
        ("1,".repeat(2001), "2,000 columns"),
        ("1,1,1,1,1,1,1,1\n".repeat(8_000_000), "25 million cells"),
        (",".repeat(120_000_000), "1 MB in one row"),
        (timed(200, 7_210), "two hours"),
        (timed(3_000, 20), "2,500"),
    ];
    for (text, because) in texts {
        site.write("in", text);
        analyze(because);
    }
    // A stray cell in a sheet's far corner spans 17 billion cells.
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, "x").unwrap().write(1_048_575, 16_383, "y").unwrap();
    book.save(site.path("in")).unwrap();
    analyze("2,000 columns");
}

#[test]
fn a_picture_past_its_limit_is_refused() {
    let site = Site::empty();
    image::GrayImage::new(12_500, 12_500).save(site.path("wide.png")).unwrap();
    let mut pages = tiff::encoder::TiffEncoder::new(std::fs::File::create(site.path("long.tif")).unwrap()).unwrap();
    (0..101).for_each(|_| pages.write_image::<tiff::encoder::colortype::Gray8>(8, 8, &[0; 64]).unwrap());
    for name in ["wide.png", "long.tif"] {
        refuses(&site, &format!("analyze {name} --task paper-spiral"), "150 million pixels or 100 pages");
    }
}

#[test]
fn a_manifest_a_scale_or_a_model_past_its_limit_is_refused() {
    let site = Site::new();
    site.write("in", format!("file,patient,task,date\n{}", "a.csv,1,circle,2025-01-01\n".repeat(5001)));
    refuses(&site, "manifest in", "5,000 rows");
    refuses(&site, "scale add in", "100 kB");
    let endless = zstd::encode_all(std::io::Read::take(std::io::repeat(b' '), 600 << 20), 1).unwrap();
    site.write("in", [b"tremorlab model 1\n".as_slice(), &endless].concat());
    refuses(&site, "model import in", "damaged");
}
