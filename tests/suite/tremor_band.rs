//! The band amplitude, the estimated grade and unusual tremors, against closed-form and planted truth.

use std::f64::consts::TAU;

use rayon::prelude::*;
use tremorlab::domain::{Site, Task, Verdict};
use tremorlab::measure::catalogue::{
    AMPLITUDE, BAND_AMPLITUDE, BAND_ANGLE, ESTIMATED_GRADE, FREQUENCY, PEAK_AMPLITUDE, SECONDARY_FREQUENCY,
};
use tremorlab::measure::{Analysis, analyse};
use tremorlab::recording::{Limb, Pen, Quantity, Recorded, Sensor};
use tremorlab::synth::{Body, Drawing};

/// A sine with a peak-to-peak amplitude.
pub fn compute_sine(amplitude: f64, frequency_hz: f64, time_s: f64) -> f64 {
    amplitude / 2.0 * (TAU * frequency_hz * time_s).sin()
}

/// An accelerometer at 100 Hz, with gravity along z, that moves along x.
pub fn create_sensor(duration_s: f64, displacement_mm: impl Fn(f64) -> f64) -> Sensor {
    const STEP_S: f64 = 1e-3;
    let time_s: Vec<f64> = (0..(100.0 * duration_s) as u32).map(|index| f64::from(index) / 100.0).collect();
    let differentiate = |&at_s: &f64| {
        (displacement_mm(at_s - STEP_S) - 2.0 * displacement_mm(at_s) + displacement_mm(at_s + STEP_S)) / STEP_S.powi(2)
    };
    let mut random = tremorlab::stats::random(1, 0);
    let mut acc = [
        time_s.iter().map(|at_s| differentiate(at_s) / 1000.0).collect(),
        vec![0.0; time_s.len()],
        vec![9.81; time_s.len()],
    ];
    for value in acc.iter_mut().flatten() {
        *value += rand::RngExt::random_range(&mut random, -0.01..0.01);
    }
    Sensor { site: None, time_s, triples: [(Quantity::Acc, acc)].into() }
}

pub fn analyse_sensor(sensor: Sensor) -> Analysis {
    Recorded::Limb(Limb { sensors: vec![sensor] }).analyse(Task::PosturalTremor)
}

fn draw_circle(duration_s: f64, displacement_mm: impl Fn(f64) -> f64) -> Pen {
    let mut pen = Drawing { seconds: duration_s, ..Drawing::default() }.draw().pen;
    for (x, time_s) in pen.x.iter_mut().zip(&pen.time_s) {
        *x += displacement_mm(*time_s);
    }
    pen
}

#[track_caller]
pub fn assert_within_10_pct(analysis: &Analysis, expected: &[(&str, f64)]) {
    for (name, expected) in expected {
        let actual = analysis.value(name);
        assert!(actual.is_some_and(|value| (value / expected - 1.0).abs() < 0.1), "{name}: {actual:?}, not {expected}");
    }
}

#[test]
fn peaks_from_1_to_20_hz_are_measured() {
    for (amplitude_mm, frequency_hz) in [(20.0, 1.2), (8.0, 1.5), (4.0, 2.5), (2.0, 13.0), (2.0, 16.0), (0.5, 19.5)] {
        let tremor = |time_s| compute_sine(amplitude_mm, frequency_hz, time_s);
        let expected = [(FREQUENCY, frequency_hz), (AMPLITUDE, amplitude_mm), (BAND_AMPLITUDE, amplitude_mm)];
        assert_within_10_pct(&analyse_sensor(create_sensor(20.0, tremor)), &expected);
        assert_within_10_pct(&analyse(&draw_circle(30.0, tremor), Task::Circle), &expected);
    }
}

#[test]
fn two_tremors_are_told_apart() {
    let pairs = [
        [(10.0, 4.4), (9.0, 5.8)],
        [(3.0, 10.0), (1.0, 5.0)],
        [(2.0, 16.0), (0.3, 8.0)],
        [(5.0, 4.5), (2.0, 7.5)],
        [(6.0, 6.5), (4.0, 3.8)],
    ];
    for [(first_mm, first_hz), (second_mm, second_hz)] in pairs {
        let tremor = |time_s| compute_sine(first_mm, first_hz, time_s) + compute_sine(second_mm, second_hz, time_s);
        let expected = [
            (FREQUENCY, first_hz),
            (AMPLITUDE, first_mm),
            (SECONDARY_FREQUENCY, second_hz),
            (BAND_AMPLITUDE, f64::hypot(first_mm, second_mm)),
        ];
        assert_within_10_pct(&analyse_sensor(create_sensor(20.0, tremor)), &expected);
        assert_within_10_pct(&analyse(&draw_circle(30.0, tremor), Task::Circle), &expected);
    }
}

#[test]
fn a_harmonic_is_no_second_tremor() {
    let analysis =
        analyse_sensor(create_sensor(20.0, |at_s| compute_sine(3.0, 5.0, at_s) + compute_sine(4.0, 10.0, at_s)));
    assert_within_10_pct(&analysis, &[(FREQUENCY, 5.0), (AMPLITUDE, 5.0)]);
    assert_eq!(analysis.value(SECONDARY_FREQUENCY), None);
    let has_secondary = |seed: &u64| {
        let drawing = Drawing { seconds: 30.0, tremor_mm: 8.0, seed: *seed, ..Drawing::default() };
        analyse(&drawing.draw().pen, Task::Circle).value(SECONDARY_FREQUENCY).is_some()
    };
    assert!((0..100).into_par_iter().filter(has_secondary).count() <= 2);
}

#[test]
fn slow_irregular_tremor_is_measured() {
    let analyse_drawing = |seed: u64| {
        let drawing = Drawing {
            task: Task::Spiral,
            seconds: 14.0,
            rate_hz: 160.0,
            tremor_mm: 1.5,
            tremor_hz: 3.4,
            tremor_bandwidth_hz: 1.0,
            intermittency: 0.0,
            seed,
            ..Drawing::default()
        };
        analyse(&drawing.draw().pen, Task::Spiral)
    };
    let analyses: Vec<Analysis> = (0..200).into_par_iter().map(analyse_drawing).collect();
    let is_measured = |analysis: &&Analysis| (analysis.value(BAND_AMPLITUDE).unwrap() / 1.5 - 1.0).abs() < 0.15;
    let measured_count = analyses.iter().filter(is_measured).count();
    let detected_count = analyses.iter().filter(|analysis| analysis.value(FREQUENCY).is_some()).count();
    println!("Slow irregular tremor: {measured_count} of 200 within 15%, and a peak in {detected_count}");
    assert!(measured_count >= 190);
}

#[test]
fn a_brief_tremor_is_found() {
    // A Hann burst of 3 s in 30 s: its mean square is 3/8 of a tenth of a steady one's.
    let burst = |time_s: f64| {
        let phase = ((time_s - 12.0) / 3.0).clamp(0.0, 1.0);
        compute_sine(6.0, 5.0, time_s) * (0.5 - 0.5 * (TAU * phase).cos())
    };
    for analysis in [analyse_sensor(create_sensor(30.0, burst)), analyse(&draw_circle(30.0, burst), Task::Circle)] {
        assert_within_10_pct(&analysis, &[(FREQUENCY, 5.0), (BAND_AMPLITUDE, 6.0 * 0.0375f64.sqrt())]);
        assert!(analysis.value(PEAK_AMPLITUDE).unwrap() > 4.0);
        assert_eq!(analysis.value(ESTIMATED_GRADE), Some(1.0));
    }
}

#[test]
fn a_fidget_is_left_out_of_the_band_amplitude() {
    let fidget = |time_s: f64| 40.0 * (-((time_s - 8.0) / 0.12).powi(2)).exp();
    let analysis = analyse_sensor(create_sensor(20.0, |time_s| compute_sine(2.0, 6.0, time_s) + fidget(time_s)));
    assert_within_10_pct(&analysis, &[(BAND_AMPLITUDE, 2.0)]);
    assert_eq!(analyse_sensor(create_sensor(20.0, fidget)).value(ESTIMATED_GRADE), Some(0.0));
}

#[test]
fn the_grade_follows_the_amplitude_anchors() {
    let estimate_grade = |amplitude_mm, site| {
        let sensor = create_sensor(10.0, |time_s| compute_sine(amplitude_mm, 3.5, time_s));
        analyse_sensor(Sensor { site, ..sensor }).value(ESTIMATED_GRADE).unwrap()
    };
    let grades = [0.9, 1.1, 9.5, 10.5, 29.0, 31.0, 97.0, 103.0].map(|amplitude_mm| estimate_grade(amplitude_mm, None));
    assert_eq!(grades, [0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 4.0]);
    assert_eq!([0.45, 0.55].map(|amplitude_mm| estimate_grade(amplitude_mm, Some(Site::Wrist))), [0.0, 1.0]);
}

#[test]
fn physiological_tremor_has_a_size_and_no_grade() {
    let plan = Drawing { task: Task::PosturalTremor, seconds: 20.0, physiological_mm: 0.4, ..Drawing::default() };
    let log = Body::new(&plan).log(tremorlab::domain::Modality::Inertial, &[Site::Index], &plan);
    let analysis = log.recorded().analyse(plan.task);
    assert_within_10_pct(&analysis, &[(BAND_AMPLITUDE, 0.4), (BAND_ANGLE, (0.4 / Body::LEVER_MM).to_degrees())]);
    assert_eq!((analysis.value(ESTIMATED_GRADE), analysis.quality.verdict), (Some(0.0), Verdict::Good));
}
