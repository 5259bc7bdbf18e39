//! Paper spirals against planted truth, in generated scans and photographs.

use image::GrayImage;
use rand::RngExt;
use rayon::prelude::*;
use tremorlab::domain::{Side, Task};
use tremorlab::measure::Analysis;
use tremorlab::measure::catalogue::{AMPLITUDE, FREQUENCY, ORIENTATION_SD};
use tremorlab::measure::paper::{analyse, find};
use tremorlab::recording::file::Hints;
use tremorlab::recording::picture_file::Page;
use tremorlab::stats::extent;
use tremorlab::synth::{Drawing, Scan};

use crate::support::{ENTER, ESCAPE, Site};

fn drawing(tremor_mm: f64, seed: u64) -> Drawing {
    Drawing { task: Task::PaperSpiral, seconds: 20.0, tremor_mm, intermittency: 0.15, seed, ..Drawing::default() }
}

fn plain() -> Scan {
    Scan { is_own_sheet: false, places_mm: vec![(0.0, 0.0)], ..Scan::default() }
}

fn all(grey: GrayImage) -> Vec<Analysis> {
    let hints = Hints { seconds: Some(20.0), ..Hints::default() };
    find(Page { grey, mm_per_pixel: None }, &hints).iter().map(|found| analyse(&found.paper)).collect()
}

#[track_caller]
fn one(scan: &Scan, drawing: &Drawing) -> Analysis {
    let mut found = all(scan.of(drawing));
    assert_eq!(found.len(), 1, "{scan:?}, {} mm", drawing.tremor_mm);
    found.remove(0)
}

fn spread(scan: &Scan, drawing: &Drawing) -> f64 {
    one(scan, drawing).value(ORIENTATION_SD).unwrap()
}

#[test]
fn orientation_follows_the_tremor_and_not_the_scanner_or_the_pen() {
    let scans = [
        Scan { dpi: 150.0, pen_mm: 0.3, ..plain() },
        Scan { dpi: 150.0, pen_mm: 0.8, turned_deg: 33.0, ..plain() },
        Scan { dpi: 300.0, pen_mm: 0.5, turned_deg: 70.0, places_mm: vec![(-30.0, 40.0)], ..plain() },
        Scan { dpi: 600.0, pen_mm: 0.3, turned_deg: 45.0, pen_grey: 150, ..plain() },
        Scan { dpi: 600.0, pen_mm: 0.8, places_mm: vec![(80.0, -40.0)], ..plain() },
    ];
    let range = |mm: f64| extent(scans.par_iter().map(|scan| spread(scan, &drawing(mm, 1))).collect::<Vec<_>>());
    let ranges = [0.0, 0.5, 1.0, 2.0, 3.0, 4.0].map(range);
    println!("{ranges:.2?}");
    // At 4 mm the waves run into each other, and the manual gives the wider spread.
    assert!(ranges[..5].iter().all(|(low, high)| high - low <= 1.5) && ranges.is_sorted_by(|a, b| a.1 < b.0));
}

#[test]
fn writing_between_the_turns_is_no_part_of_the_drawing() {
    let page = plain().of(&drawing(0.5, 1));
    let ink = |grey| {
        tremorlab::measure::paper::Tracing::new(&find(Page { grey, mm_per_pixel: None }, &Hints::default())[0].paper)
            .ink
            .len() as f64
    };
    let mut written = page.clone();
    // Rings, as letters, in the space between two turns.
    let (middle, is_clear) = ((page.width() as i32 / 2, page.height() as i32 / 2), |x: i32, y: i32| {
        (-40..40).all(|across| (-40..40).all(|down| page.get_pixel((x + across) as u32, (y + down) as u32).0[0] > 180))
    });
    let places = (-4..=4).flat_map(|across| (-4..=4).map(move |down| (middle.0 + 90 * across, middle.1 + 90 * down)));
    let places: Vec<_> = places
        .filter(|(x, y)| (x - middle.0).pow(2) + (y - middle.1).pow(2) < 400 * 400 && is_clear(*x, *y))
        .step_by(5)
        .collect();
    for (place, radius) in places.iter().flat_map(|place| (18..26).map(|radius| (*place, radius))) {
        imageproc::drawing::draw_hollow_circle_mut(&mut written, place, radius, image::Luma([40]));
    }
    assert!(places.len() >= 2 && (ink(written) / ink(page) - 1.0).abs() < 0.005, "{places:?}");
}

#[test]
fn a_line_that_breaks_is_not_taken_for_a_guide_and_a_drawing() {
    let page = plain().of(&drawing(0.0, 1));
    let whole = all(page.clone())[0].value(ORIENTATION_SD).unwrap();
    for (across, down) in [(1.0, 0.0), (0.6, 0.8), (0.0, -1.0), (-0.8, 0.6)] {
        // A blank stripe through the centre cuts each turn in two.
        let mut broken = page.clone();
        let off = |x: u32, y: u32| across * (f64::from(x) - 1754.0) + down * (f64::from(y) - 1240.0);
        broken.enumerate_pixels_mut().filter(|(x, y, _)| off(*x, *y).abs() < 6.0).for_each(|(.., own)| own.0 = [255]);
        let found = all(broken).remove(0);
        assert!(!found.quality.list_codes().contains(&"guide_removed"), "{across}, {down}");
        assert!((found.value(ORIENTATION_SD).unwrap() - whole).abs() < 1.0, "{across}, {down}");
    }
}

#[test]
fn a_photograph_of_the_sheet_gives_millimetres_and_hertz() {
    let errors = |(seed, tremor_mm): (usize, f64)| {
        let scan = Scan {
            dpi: 200.0,
            slant: 0.18,
            turned_deg: [7.0, 175.0, -9.0][seed % 3],
            pen_grey: [40, 120][seed % 2],
            ..Scan::default()
        };
        let (drawing, value) =
            (drawing(tremor_mm, seed as u64), |analysis: &Analysis, name| analysis.value(name).unwrap_or(0.0));
        let analysis = one(&scan, &drawing);
        (
            tremor_mm,
            value(&analysis, AMPLITUDE) / tremor_mm - 1.0,
            analysis.value(FREQUENCY).map(|hz| hz / drawing.draw().tremor_hz - 1.0),
        )
    };
    let errors: Vec<_> =
        [1.0, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0, 10.0].into_par_iter().enumerate().map(errors).collect();
    println!("{errors:.2?}");
    assert!(errors.iter().all(|(mm, size, hz)| size.abs() < 0.15 && hz.map_or(*mm > 6.0, |hz| hz.abs() < 0.15)));
    assert!(one(&Scan::default(), &drawing(0.0, 0)).value(AMPLITUDE).is_none());
}

#[test]
fn a_black_guide_under_the_pen_is_taken_away() {
    for tremor_mm in [1.0, 4.0] {
        let (guided, free) = (
            one(&Scan { has_guide: true, ..plain() }, &drawing(tremor_mm, 2)),
            spread(&plain(), &drawing(tremor_mm, 2)),
        );
        println!("{tremor_mm} mm: {:.1?} with the guide, {free:.1} without", guided.value(ORIENTATION_SD));
        assert!(guided.quality.list_codes().contains(&"guide_removed"));
        assert!((guided.value(ORIENTATION_SD).unwrap() / free - 1.0).abs() < 0.12);
    }
}

#[test]
fn several_spirals_are_found_and_writing_frames_and_noise_are_not() {
    let mut page = Scan { dpi: 150.0, places_mm: vec![(-70.0, 0.0), (70.0, 0.0)], ..plain() }.of(&drawing(2.0, 3));
    let clean = all(page.clone());
    let mut blank = GrayImage::from_pixel(page.width(), page.height(), [255].into());
    for picture in [&mut page, &mut blank] {
        // A frame around both, and looped writing in the corner beside one.
        let frame =
            (60..1690).flat_map(|x| [(x, 200), (x, 1050)]).chain((200..1050).flat_map(|y| [(60, y), (1690, y)]));
        let writing = (0..4000)
            .map(f64::from)
            .map(|t| ((100.0 + t / 25.0 + 12.0 * (t / 50.0).cos()) as u32, (950.0 + 20.0 * (t / 50.0).sin()) as u32));
        frame
            .chain(writing)
            .for_each(|(x, y)| [0, 1].into_iter().for_each(|step| picture.put_pixel(x + step, y + step, [20].into())));
    }
    assert_eq!((clean.len(), all(page)), (2, clean));
    let mut random = tremorlab::stats::random(0, 0);
    let noise = GrayImage::from_fn(800, 600, |_, _| [random.random()].into());
    let empty_sheet = Scan { places_mm: Vec::new(), ..Scan::default() }.of(&drawing(0.0, 0));
    let circle = plain().of(&Drawing { task: Task::Circle, seconds: 20.0, ..Drawing::default() });
    for picture in [blank, noise, empty_sheet, circle, GrayImage::new(1, 1), GrayImage::new(3000, 2)] {
        assert!(all(picture).is_empty());
    }
}

#[test]
fn the_sheet_says_which_hand_drew_even_upside_down() {
    let grey =
        Scan { dpi: 150.0, turned_deg: 180.0, places_mm: vec![(-63.0, 10.0)], ..Scan::default() }.of(&drawing(2.0, 4));
    let sides: Vec<_> =
        find(Page { grey, mm_per_pixel: None }, &Hints::default()).iter().map(|found| found.side).collect();
    assert_eq!(sides, [Some(Side::Left)]);
}

#[test]
fn a_folder_is_reviewed_then_filed_and_rated_blind() {
    let site = Site::new();
    std::fs::create_dir(site.path("old")).unwrap();
    site.ok("patient add --id 0017 --name Synthetic");
    for (seed, name) in ["0017_2019-03-27.png", "0017_2020-05-01.png", "unnamed.png"].into_iter().enumerate() {
        site.ok(&format!("simulate --task paper-spiral --tremor-mm 3 --seed {seed} -o old/{name}"));
    }
    site.write("old/zz.png", "not a picture");
    let problems: Vec<_> = site
        .list("scans old")
        .iter()
        .map(|scan| scan["problem"].as_str().unwrap_or("")[..].chars().take(15).collect::<String>())
        .collect();
    assert_eq!(problems, ["", "", "needs a known p", "cannot be read "]);
    assert!(
        site.ok("scans old --file").contains("Filed 2") && site.ok("scans old --file").contains("Filed 0; 2 already")
    );
    site.fails("analyze old/unnamed.png --task paper-spiral --crop 0,0,40,40", "shows no spiral");

    let mut screen = site.workstation(&[]);
    screen.press("s").expect("Read a folder").press(&format!("old{ENTER}")).expect("2 of 4 ready");
    screen
        .press("\x1b[B\x1b[Be")
        .expect("Who drew it")
        .press(&format!("0017\t2021-01-02{ENTER}"))
        .expect("3 of 4 ready");
    screen.press("c").expect("Frame one spiral").press(ENTER).expect("no spiral in the frame");
    screen
        .press(&format!("{}++{ENTER}", "\x1b[C".repeat(15)))
        .expect("Save those")
        .press("m\x1b[C")
        .expect("Move the centre");
    screen.press(&ENTER.repeat(2)).expect("Filed 1 spiral; 2 already here").press(ESCAPE).quit();
    let ticket = site.list("rate queue")[0]["ticket"].as_str().unwrap().to_owned();
    assert!(site.ok(&format!("rate show {ticket}")).contains("mm square"));
    site.ok("verify");
}
