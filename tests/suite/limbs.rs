//! Wearables' and trackers' files and measures, against planted truth.

use rand::RngExt;
use rayon::prelude::*;
use tremorlab::domain::{Modality, Site, Task};
use tremorlab::measure::catalogue::{AMPLITUDE, ANGLE, FREQUENCY};
use tremorlab::stats::random;
use tremorlab::synth::{Body, Drawing};

use crate::support::Site as Folder;

#[test]
fn planted_tremor_is_recovered_and_none_is_invented() {
    for (modality, rate_hz) in [(Modality::Inertial, 100.0), (Modality::Inertial, 200.0), (Modality::Tracker, 60.0)] {
        let trial = |seed: u64| {
            let mut random = random(seed, 0);
            let (tremor_mm, tremor_hz) = (0.5 * 40f64.powf(random.random()), random.random_range(3.0..12.0));
            let plan = Drawing {
                task: Task::RestTremor,
                seconds: 13.0,
                rate_hz,
                tremor_mm,
                tremor_hz,
                intermittency: 0.2,
                seed,
                ..Drawing::default()
            };
            let measure = |plan: &Drawing| {
                Body::new(plan).log(modality, &[Site::Thumb, Site::Index], plan).recorded().analyse(plan.task)
            };
            let analysis = measure(&plan);
            let near = |name, truth: f64, within: f64| {
                analysis.value(name).is_some_and(|value| (value - truth).abs() < within)
            };
            let degrees = (tremor_mm / Body::LEVER_MM).to_degrees();
            let is_recovered = near(AMPLITUDE, tremor_mm, 0.05 * tremor_mm)
                && near(FREQUENCY, Body::new(&plan).tremor_hz, 0.15)
                && (modality == Modality::Tracker || near(ANGLE, degrees, 0.05 * degrees));
            (is_recovered, measure(&Drawing { tremor_mm: 0.0, ..plan }).value(FREQUENCY).is_some())
        };
        let results: Vec<_> = (0..100).into_par_iter().map(trial).collect();
        let (recovered, invented) =
            (results.iter().filter(|one| one.0).count(), results.iter().filter(|one| one.1).count());
        println!("{modality} at {rate_hz} Hz: {recovered}% recovered, {invented}% false alarms");
        assert!(recovered >= 95 && invented <= 5);
    }
}

#[test]
fn a_corrupt_value_and_a_corrupt_stamp_change_nothing() {
    let plan = Drawing { task: Task::RestTremor, seconds: 13.0, tremor_mm: 0.5, ..Drawing::default() };
    let mut log = Body::new(&plan).log(Modality::Inertial, &[Site::Index], &plan);
    let clean = log.recorded().analyse(plan.task);
    log.samples[400].values[0] = Some([200.0, 0.0, 0.0]);
    log.samples[800].device_s = Some(12.0);
    let spoilt = log.recorded().analyse(plan.task);
    assert!((spoilt.value(AMPLITUDE).unwrap() / clean.value(AMPLITUDE).unwrap() - 1.0).abs() < 0.01);
    assert_eq!(spoilt.quality, clean.quality);
}

#[test]
fn a_closed_form_sine_gives_its_size_in_any_units_and_spelling() {
    let (site, omega) = (Folder::empty(), std::f64::consts::TAU * 5.0);
    // 2 mm and 4 degrees peak to peak, about the axis of gravity so that neither disturbs the other.
    let table = |header: &str, acc_unit: f64, gyro_unit: f64| {
        let row = |at_s: f64| {
            let (acc, rate) = (0.001 * omega * omega * (omega * at_s).sin(), 2.0 * omega * (omega * at_s).cos());
            format!("{at_s},{},0,{},0,0,{}\n", acc / acc_unit, 9.8 / acc_unit, rate / gyro_unit)
        };
        site.write(
            "a.csv",
            format!("{header}\n{}", (0..1500).map(|at| row(f64::from(at) / 128.0)).collect::<String>()),
        );
    };
    let check = |options: &str| {
        let measures = &site.json(&format!("analyze a.csv --task rest-tremor {options}"))["measures"];
        for (name, truth) in [(AMPLITUDE, 2.0), (ANGLE, 4.0), (FREQUENCY, 5.0)] {
            assert!((measures[name].as_f64().unwrap() / truth - 1.0).abs() < 0.01, "{name}: {measures}");
        }
    };
    let plain = "time_s,acc_x,acc_y,acc_z,gyr_x,gyr_y,gyr_z";
    table(plain, 1.0, 1.0);
    check("");
    table(plain, 9.80665, 57.29578);
    site.fails("analyze a.csv --task rest-tremor", "--acc-unit");
    check("--acc-unit g --gyro-unit rad/s");
    table(plain, 0.009_806_65, 1.0);
    let in_milli_g = site.json("analyze a.csv --task rest-tremor");
    assert!(in_milli_g["quality"]["verdict"] == "retake" && in_milli_g["measures"][AMPLITUDE].is_null());
    table(plain, 1.0, f64::INFINITY);
    assert!(site.ok("analyze a.csv --task rest-tremor").contains("gyroscope never changed"));
    let named =
        |quantity: &str, unit: &str| ["X", "Y", "Z"].map(|axis| format!("{quantity} {axis} ({unit})")).join(",");
    table(&format!("Export\nTime,{},{}", named("Accelerometer", "g"), named("Gyroscope", "deg/s")), 9.80665, 1.0);
    check("");
    table(&plain.replace("acc_z", "other"), 1.0, 1.0);
    site.fails("analyze a.csv --task rest-tremor", "only some of the three acc");
}

#[test]
fn a_tracker_file_with_a_stale_row_and_a_flip_measures_as_a_clean_one() {
    let site = Folder::new();
    site.ok("simulate --task rest-tremor --sensor tracker --rate 60 --tremor-mm 3 -o clean.csv");
    let spoil = |(row, line): (usize, &str)| {
        let factor = if row == 1 {
            0.3
        } else if (300..400).contains(&row) {
            -1.0
        } else {
            return format!("{line}\n");
        };
        let cell = |(column, text): (usize, &str)| {
            (text.parse::<f64>().unwrap() * if (7..10).contains(&column) { factor } else { 1.0 }).to_string()
        };
        line.split(',').enumerate().map(cell).collect::<Vec<_>>().join(",") + "\n"
    };
    site.write("spoilt.csv", site.read("clean.csv").lines().enumerate().map(spoil).collect::<String>());
    site.ok("patient add --id 1 --name Synthetic");
    let filed = site.json("import spoilt.csv --patient 1 --task rest-tremor --side left");
    assert!((filed["measures"][AMPLITUDE].as_f64().unwrap() - 3.0).abs() < 0.15);
    let reasons = filed["quality"]["reasons"].to_string();
    assert!(reasons.contains("2 hemisphere flips") && reasons.contains("stale"), "{reasons}");
    site.ok("round add Rest --target mds_updrs3:3.17");
    let ticket = site.list("rate queue")[0]["ticket"].as_str().unwrap().to_owned();
    assert!(site.ok(&format!("rate show {ticket}")).contains('⣿'));
    site.ok("verify");
}
