//! The tremor measures against planted truth.

use rand::RngExt;
use rayon::prelude::*;
use tremorlab::domain::{Task, Verdict};
use tremorlab::measure::catalogue::{AMPLITUDE, BELOW, FREQUENCY, PEAK_AMPLITUDE, SLOW_MOVEMENT, TIME_SHARE};
use tremorlab::measure::{Analysis, analyse};
use tremorlab::stats::random;
use tremorlab::synth::Drawing;

fn measured(drawing: &Drawing) -> Analysis {
    analyse(&drawing.draw().pen, drawing.task)
}

fn share(count: u64, holds: impl Fn(u64) -> bool + Sync) -> f64 {
    (0..count).into_par_iter().filter(|seed| holds(*seed)).count() as f64 / count as f64
}

#[test]
fn planted_tremor_is_recovered_at_every_rate() {
    for rate_hz in [60.0, 100.0, 133.0, 200.0] {
        let recovered = share(250, |seed| {
            let mut random = random(seed, rate_hz as u64);
            let drawing = Drawing {
                seconds: 60.0,
                tremor_mm: 0.5 * 60f64.powf(random.random()),
                tremor_hz: random.random_range(2.0..12.0),
                intermittency: random.random_range(0.0..1.0),
                lifts: random.random_range(0..4),
                jitter: random.random_range(0.0..0.4),
                rate_hz,
                seed: random.random(),
                ..Drawing::default()
            };
            let planted = drawing.draw();
            let analysis = analyse(&planted.pen, Task::Circle);
            let near =
                |name, truth: f64, within| analysis.value(name).is_some_and(|value| (value - truth).abs() <= within);
            near(AMPLITUDE, drawing.tremor_mm, (0.05 * drawing.tremor_mm).max(0.05))
                && near(FREQUENCY, planted.tremor_hz, 0.15)
        });
        println!("{rate_hz} Hz: {:.1}% recovered", 100.0 * recovered);
        assert!(recovered >= 0.95);
    }
}

#[test]
fn tremor_free_drawings_are_rarely_given_a_tremor() {
    let clean = Drawing::default();
    let disturbances = [
        ("clean", clean.clone()),
        ("sensor noise", Drawing { noise_mm: 0.15, ..clean.clone() }),
        ("pixel rounding", Drawing { pixel_mm: 0.27, rate_hz: 133.0, ..clean.clone() }),
        ("dyskinesia", Drawing { dyskinesia_mm: 8.0, ..clean.clone() }),
        ("lifts and jitter", Drawing { lifts: 1, jitter: 0.4, rate_hz: 200.0, ..clean }),
    ];
    let mut worst: f64 = 0.0;
    for (name, drawing) in disturbances {
        for seconds in [5.0, 10.0, 100.0] {
            let alarms =
                share(300, |seed| measured(&Drawing { seconds, seed, ..drawing.clone() }).value(FREQUENCY).is_some());
            println!("{name}, {seconds} s: {:.1}% false alarms", 100.0 * alarms);
            worst = worst.max(alarms);
        }
    }
    assert!(worst <= 0.05);
}

#[test]
fn a_tremor_twice_the_stated_bound_is_found() {
    let found = share(100, |seed| {
        let drawing = Drawing { seconds: 30.0, tremor_hz: 4.0 + 0.08 * seed as f64, seed, ..Drawing::default() };
        let Some(bound_mm) = measured(&drawing).value(BELOW) else { return true };
        measured(&Drawing { tremor_mm: 2.0 * bound_mm, ..drawing }).value(AMPLITUDE).is_some()
    });
    assert!(found >= 0.95, "{found}");
}

#[test]
fn a_burst_shows_in_the_peak_and_the_time_share() {
    let mut pen = Drawing { seconds: 60.0, ..Drawing::default() }.draw().pen;
    for (x, at_s) in pen.x.iter_mut().zip(&pen.time_s).filter(|(_, at_s)| (20.0..35.0).contains(*at_s)) {
        *x += 2.0 * (std::f64::consts::TAU * 6.0 * at_s).sin();
    }
    let analysis = analyse(&pen, Task::Circle);
    for (name, truth) in [(PEAK_AMPLITUDE, 4.0), (AMPLITUDE, 2.0), (TIME_SHARE, 0.25), (FREQUENCY, 6.0)] {
        assert!((analysis.value(name).unwrap() / truth - 1.0).abs() < 0.08, "{name}: {:?}", analysis.value(name));
    }
}

#[test]
fn dyskinesia_is_measured_and_said_to_hide_tremor() {
    let analysis = measured(&Drawing { dyskinesia_mm: 8.0, ..Drawing::default() });
    // Both axes move, and a fifth of the planted power lies outside 1-4 Hz.
    assert!((9.0..11.5).contains(&analysis.value(SLOW_MOVEMENT).unwrap()));
    assert!(analysis.quality.verdict == Verdict::Usable && analysis.quality.list_codes() == ["slow_movement"]);
}

#[test]
fn an_unknown_scale_gives_a_frequency_and_no_millimetres() {
    let mut pen = Drawing { tremor_mm: 3.0, ..Drawing::default() }.draw().pen;
    pen.mm_per_unit = None;
    let analysis = analyse(&pen, Task::Circle);
    assert!(analysis.value(FREQUENCY).is_some());
    assert!(analysis.readings.iter().all(|reading| !reading.measure.unit.contains("mm") || reading.value.is_err()));
}

#[test]
fn a_frozen_pen_or_the_wrong_figure_needs_a_retake() {
    let mut frozen = Drawing::default().draw().pen;
    frozen.x.fill(3.0);
    frozen.y.fill(4.0);
    let analysis = analyse(&frozen, Task::Circle);
    assert!(analysis.quality.verdict == Verdict::Retake && analysis.value(BELOW).is_none());
    let spiral = Drawing { task: Task::Spiral, seconds: 30.0, ..Drawing::default() }.draw().pen;
    assert_eq!(analyse(&spiral, Task::Circle).quality.verdict, Verdict::Retake);
    assert_eq!(analyse(&Drawing::default().draw().pen, Task::Spiral).quality.verdict, Verdict::Retake);
    assert_eq!(analyse(&spiral, Task::Spiral).quality.verdict, Verdict::Good);
}

#[test]
fn wild_samples_give_finite_values_or_reasons() {
    (0..400).into_par_iter().for_each(|seed| {
        let mut random = random(seed, 0);
        let seconds = 10f64.powf(random.random_range(-2.0..1.5));
        let mut pen = Drawing { seconds, tremor_mm: 2.0, seed, ..Drawing::default() }.draw().pen;
        for _ in 0..random.random_range(0..30) {
            let values = [&mut pen.time_s, &mut pen.x, &mut pen.y].into_iter().nth(random.random_range(0..3)).unwrap();
            let from = random.random_range(0..values.len());
            let wild = values[from] * [0.0, 1.0, -1.0, 1e6, 1.001][random.random_range(0..5)];
            values.iter_mut().skip(from).take(random.random_range(1..300)).for_each(|value| *value = wild);
        }
        let analysis = analyse(&pen, Task::Circle);
        assert!(analysis.readings.iter().all(|reading| reading.value.as_ref().map_or(true, |value| value.is_finite())));
        assert!(analysis.duration_s.is_finite());
    });
}

#[test]
fn a_plain_tremor_is_found_in_five_seconds() {
    let found = share(300, |seed| {
        let tremor_hz = 3.0 + 0.03 * seed as f64;
        let analysis = measured(&Drawing { seconds: 5.0, tremor_mm: 3.0, tremor_hz, seed, ..Drawing::default() });
        analysis.value(FREQUENCY).is_some_and(|hz| (hz - tremor_hz).abs() < 0.6)
    });
    println!("5 s: {:.1}% of 3 mm tremors found", 100.0 * found);
    assert!(found >= 0.95);
}
