//! Implausible recordings get a verdict that names the true cause, and plausible ones get none.

use std::f64::consts::TAU;

use tremorlab::domain::{Modality, Site, Task, Verdict};
use tremorlab::measure::catalogue::{AMPLITUDE, BAND_AMPLITUDE, FREQUENCY};
use tremorlab::measure::{Analysis, analyse};
use tremorlab::recording::Quantity;
use tremorlab::signal::filter::Butterworth;
use tremorlab::synth::{Body, Drawing};

use crate::tremor_band::{analyse_sensor, assert_within_10_pct, compute_sine, create_sensor};

#[track_caller]
fn assert_retake(analysis: &Analysis, code: &str) {
    assert_eq!((analysis.quality.verdict, analysis.quality.list_codes()[0]), (Verdict::Retake, code));
}

#[test]
fn the_manual_lists_every_code() {
    for code in tremorlab::measure::quality::list_all_codes() {
        assert!(include_str!("../../docs/measures.md").contains(&format!("`{code}`")), "{code}");
    }
}

#[test]
fn a_fast_circle_is_no_tremor() {
    for tremor_mm in [0.0, 3.0] {
        let mut pen = Drawing { seconds: 20.0, ..Drawing::default() }.draw().pen;
        let angles = || pen.time_s.iter().map(|time_s| (TAU * 1.7 * time_s, compute_sine(tremor_mm, 6.0, *time_s)));
        (pen.x, pen.y) = angles().map(|(angle, tremor)| (65.0 * angle.cos() + tremor, 60.0 * angle.sin())).unzip();
        let analysis = analyse(&pen, Task::Circle);
        assert_eq!(analysis.quality.list_codes(), ["drawn_too_fast"]);
        assert_eq!(analysis.value(FREQUENCY).is_some(), tremor_mm > 0.0);
        assert!((analysis.value(BAND_AMPLITUDE).unwrap() - tremor_mm).abs() < 0.3);
    }
}

#[test]
fn a_drawing_of_ten_times_or_a_tenth_of_the_size_needs_a_retake() {
    for task in [Task::Circle, Task::Spiral] {
        for mm_per_unit in [10.0, 0.1] {
            let mut pen = Drawing { task, seconds: 30.0, tremor_mm: 2.0, ..Drawing::default() }.draw().pen;
            pen.mm_per_unit = Some(mm_per_unit);
            assert_retake(&analyse(&pen, task), "implausible_size");
        }
    }
}

#[test]
fn stray_samples_at_the_origin_are_left_out() {
    let mut pen = Drawing { seconds: 30.0, tremor_mm: 1.0, ..Drawing::default() }.draw().pen;
    let expected = analyse(&pen, Task::Circle);
    for index in [0, 700, 1500, 1501, 1502, 2999] {
        (pen.x[index], pen.y[index]) = (0.0, 0.0);
    }
    let analysis = analyse(&pen, Task::Circle);
    assert_eq!(analysis.quality.list_codes(), ["stray_samples"]);
    assert_within_10_pct(
        &analysis,
        &[AMPLITUDE, BAND_AMPLITUDE, "PSDc_var_3Hz"].map(|name| (name, expected.value(name).unwrap())),
    );
}

#[test]
fn stamps_rounded_to_tenths_of_a_second_change_nothing() {
    for rate_hz in [60.0, 133.0, 200.0] {
        let mut pen = Drawing { seconds: 30.0, rate_hz, tremor_mm: 3.0, lifts: 1, ..Drawing::default() }.draw().pen;
        for time_s in &mut pen.time_s {
            *time_s = (*time_s * 10.0).round() / 10.0;
        }
        let analysis = analyse(&pen, Task::Circle);
        assert_within_10_pct(&analysis, &[(AMPLITUDE, 3.0), (BAND_AMPLITUDE, 3.0), (FREQUENCY, 5.2)]);
        assert!((analysis.rate_hz.unwrap() / rate_hz - 1.0).abs() < 0.02, "{:?}", analysis.rate_hz);
    }
}

#[test]
fn clipping_shows_through_a_filter() {
    let create_filtered_sensor = |amplitude_mm: f64, range_m_s2: f64| {
        let mut sensor = create_sensor(20.0, |time_s| compute_sine(amplitude_mm, 5.0, time_s));
        let axis = &mut sensor.triples.get_mut(&Quantity::Acc).unwrap()[0];
        let clipped: Vec<f64> = axis.iter().map(|value| value.clamp(-range_m_s2, range_m_s2)).collect();
        *axis = Butterworth::low_pass(2, 30.0, 100.0).apply(&clipped);
        sensor
    };
    assert_retake(&analyse_sensor(create_filtered_sensor(60.0, 19.6)), "sensor_clipped");
    // These just reach 2 g, within a wider range.
    for amplitude_mm in [38.0, 39.0, 40.0, 41.0, 42.0, 44.0] {
        assert_eq!(analyse_sensor(create_filtered_sensor(amplitude_mm, 78.0)).quality.issues, []);
    }
}

#[test]
fn a_large_tremor_without_gravity_is_measured() {
    // A fingertip 150 mm from the joint swings through 24° at 5 Hz, which gives a mean centripetal 3.2 m/s².
    let (lever_mm, amplitude_mm) = (150.0, 63.0);
    let mut sensor = create_sensor(20.0, |time_s| compute_sine(amplitude_mm, 5.0, time_s));
    let compute_centripetal = |time_s: &f64| {
        let speed_mm_s = compute_sine(amplitude_mm * TAU * 5.0, 5.0, time_s + 0.05);
        speed_mm_s * speed_mm_s / lever_mm / 1000.0
    };
    sensor.triples.get_mut(&Quantity::Acc).unwrap()[2] = sensor.time_s.iter().map(compute_centripetal).collect();
    let analysis = analyse_sensor(sensor);
    assert_eq!(analysis.quality.issues, []);
    assert_within_10_pct(&analysis, &[(AMPLITUDE, amplitude_mm)]);
}

#[test]
fn reaching_is_no_tremor() {
    let analyse_reaching = |hz| analyse_sensor(create_sensor(12.0, |time_s| compute_sine(400.0, hz, time_s)));
    assert_retake(&analyse_reaching(1.2), "repeated_movement");
    let slower = analyse_reaching(0.8);
    assert_eq!((slower.value(FREQUENCY), slower.quality.list_codes()), (None, vec!["limb_not_still"]));
}

#[test]
fn tapping_is_no_rest_tremor() {
    for (modality, seed) in
        [Modality::Inertial, Modality::Tracker].into_iter().flat_map(|one| (0..5).map(move |seed| (one, seed)))
    {
        let analyse_at_rest = |plan: &Drawing| {
            Body::new(plan).log(modality, &[Site::Thumb, Site::Index], plan).recorded().analyse(Task::RestTremor)
        };
        let tapping = Drawing { task: Task::FingerTap, seconds: 13.0, seed, ..Drawing::default() };
        assert_retake(&analyse_at_rest(&tapping), "repeated_movement");
        let tremor = Drawing { task: Task::RestTremor, tremor_mm: 40.0, tremor_hz: 3.5, intermittency: 1.0, ..tapping };
        assert_eq!(analyse_at_rest(&tremor).quality.verdict, Verdict::Good);
    }
}
