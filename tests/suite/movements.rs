//! Repeated movements and walks against planted truth, from wearables and from a tracker.

use std::f64::consts::PI;

use rand::RngExt;
use rayon::prelude::*;
use tremorlab::domain::{Modality, Site, Task};
use tremorlab::measure::Analysis;
use tremorlab::recording::{Quantity, Recorded};
use tremorlab::stats::{mean, random};
use tremorlab::synth::{Body, Drawing, Movement};

use crate::support::Site as Folder;

fn plan(task: Task, movement: Movement) -> Drawing {
    Drawing { task, seconds: 13.0, movement, intermittency: 0.0, ..Drawing::default() }
}

fn record(plan: &Drawing, modality: Modality, turn: u64) -> Recorded {
    let sites =
        if modality == Modality::Tracker { vec![Site::Thumb, Site::Index] } else { vec![plan.task.site().unwrap()] };
    Body::new(plan).turned(turn).log(modality, &sites, plan).recorded()
}

/// The names of the measures that are further from the truth than allowed.
fn misses(analysis: &Analysis, truths: &[(&str, f64, f64)]) -> Vec<String> {
    let miss = |(name, truth, within): &(&str, f64, f64)| {
        let value = analysis.value(name).unwrap_or(f64::INFINITY);
        ((value - truth).abs() > within * truth.abs()).then(|| format!("{name} {value:.3} for {truth:.3}"))
    };
    truths.iter().filter_map(miss).collect()
}

#[test]
fn count_frequency_and_amplitude_survive_fading_pauses_tremor_and_any_mounting() {
    let trial = |seed: u64| {
        let mut random = random(seed, 0);
        let task = [Task::FingerTap, Task::Pronation, Task::ToeTap, Task::OpenClose, Task::ArmSwing][seed as usize % 5];
        let (hz, fade) = (0.5 * 14f64.powf(random.random()), [1.0, 0.5, 0.2][seed as usize % 3]);
        let movement = Movement {
            hz,
            size_deg: random.random_range(20.0..60.0),
            fade,
            pauses: random.random_range(0..3),
            ..Movement::default()
        };
        let tremor_mm = [0.0, 0.25][seed as usize % 2] * Body::LEVER_MM * (fade * movement.size_deg).to_radians();
        let (rate_hz, tremor_hz) = (random.random_range(50.0..200.0), random.random_range(4.0..8.0));
        let plan = Drawing { rate_hz, tremor_mm, tremor_hz, seed, seconds: 16.0, ..plan(task, movement) };
        let sizes = Body::new(&plan).performance.sizes_deg;
        let truths =
            [("count", sizes.len() as f64, 0.0), ("frequency_hz", hz, 0.02), ("amplitude_deg", mean(&sizes), 0.05)];
        // A tremor at the movement's own frequency is part of the movement, and no sensor can say how much of it.
        let known = if tremor_mm > 0.0 && (tremor_hz - hz).abs() < 0.5 { 2 } else { 3 };
        let misses = misses(&record(&plan, Modality::Inertial, seed).analyse(task), &truths[..known]);
        (!misses.is_empty())
            .then(|| format!("{seed}: {movement:.2?}, tremor {tremor_mm:.1} at {tremor_hz:.1}: {misses:?}"))
    };
    let failures: Vec<String> = (0..600).into_par_iter().filter_map(trial).collect();
    assert!(failures.is_empty(), "{} of 600\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn the_trackers_measures_match_the_planted_ones_wherever_the_transmitter_is() {
    let trial = |seed: u64| {
        let (mut random, task) =
            (random(seed, 1), [Task::FingerTap, Task::OpenClose, Task::Pronation][seed as usize % 3]);
        let (hz, fade) = (random.random_range(0.8..5.0), random.random_range(0.3..0.7));
        let size_deg = if task == Task::Pronation { 140.0 } else { 35.0 };
        let movement = Movement {
            hz,
            size_deg,
            fade,
            pauses: seed as usize % 2,
            hesitations: if hz < 3.0 { seed as usize % 4 } else { 0 },
            ..Movement::default()
        };
        let plan = Drawing { rate_hz: 60.0, seed, ..plan(task, movement) };
        let (done, analysis) = (Body::new(&plan).performance, record(&plan, Modality::Tracker, seed).analyse(task));
        let (unit, scale) = if task == Task::Pronation { ("deg", 1.0) } else { ("mm", Body::LEVER_MM * PI / 180.0) };
        let speeds: Vec<f64> = (3_000..13_000)
            .map(|ms| (done.angle_deg.at(f64::from(ms + 1) / 1e3) - done.angle_deg.at(f64::from(ms) / 1e3)).abs() * 1e3)
            .collect();
        let (speeds, top) = (&speeds[..], PI * hz * size_deg);
        let is_moving = |speed: &f64| *speed >= 0.05 * top;
        let speeds = &speeds[speeds.iter().position(is_moving).unwrap()..speeds.iter().rposition(is_moving).unwrap()];
        let halts_pct = 100.0 * speeds.iter().filter(|speed| **speed < 0.05 * top).count() as f64 / speeds.len() as f64;
        let (amplitude, speed) = (format!("amplitude_{unit}"), format!("max_speed_{unit}_s"));
        let truths = [
            ("count", done.sizes_deg.len() as f64, 0.0),
            ("hesitations", done.hesitations as f64, 0.0),
            ("pauses", movement.pauses as f64, 0.0),
            (&amplitude, scale * mean(&done.sizes_deg), 0.05),
            (&speed, scale * top, 0.05),
            ("amplitude_decrement_pct", 100.0 * (1.0 - fade), 0.05),
            ("halts_pct", halts_pct, 0.05),
        ];
        let misses = misses(&analysis, &truths);
        (!misses.is_empty()).then(|| format!("{seed}: {movement:.2?}: {misses:?}"))
    };
    let failures: Vec<String> = (0..150).into_par_iter().filter_map(trial).collect();
    assert!(failures.is_empty(), "{} of 150\n{}", failures.len(), failures.join("\n"));

    let clean = record(&plan(Task::OpenClose, Movement::default()), Modality::Tracker, 0);
    let Recorded::Limb(mut moved) = clean.clone() else { panic!() };
    for [x, y, z] in moved.sensors.iter_mut().map(|sensor| sensor.triples.get_mut(&Quantity::Position).unwrap()) {
        (0..x.len()).for_each(|at| {
            (x[at], y[at], z[at]) = (0.6 * x[at] - 0.8 * y[at] + 90.0, 0.8 * x[at] + 0.6 * y[at], z[at] - 40.0)
        });
    }
    for (own, other) in
        clean.analyse(Task::OpenClose).readings.iter().zip(Recorded::Limb(moved).analyse(Task::OpenClose).readings)
    {
        assert!((own.value.unwrap() - other.value.unwrap()).abs() < 1e-4, "{}", own.measure.name);
    }
}

#[test]
fn a_still_limb_counts_zero_and_says_so() {
    for (task, modality) in [
        (Task::FingerTap, Modality::Tracker),
        (Task::Pronation, Modality::Tracker),
        (Task::ToeTap, Modality::Inertial),
        (Task::LegAgility, Modality::Inertial),
        (Task::Gait, Modality::Inertial),
        (Task::Rotation, Modality::Inertial),
    ] {
        let still = Drawing { tremor_mm: 0.5, ..plan(task, Movement { size_deg: 0.0, ..Movement::default() }) };
        let analysis = record(&still, modality, 1).analyse(task);
        assert!(
            analysis.value("count") == Some(0.0)
                && ["no_movement", "no_stride"].contains(&analysis.quality.list_codes()[0]),
            "{task}"
        );
    }
}

#[test]
fn the_legs_tasks_count_right_from_brisk_to_shuffling() {
    let cases = [
        (Task::Gait, 1.0, 80.0),
        (Task::Gait, 0.6, 14.0),
        (Task::Gait, 1.4, 20.0),
        (Task::Rotation, 0.9, 100.0),
        (Task::Rotation, 1.3, 20.0),
        (Task::LegAgility, 3.0, 30.0),
        (Task::LegAgility, 1.0, 25.0),
        (Task::HeelToe, 1.5, 30.0),
    ];
    for (turn, (task, hz, size_deg)) in (0..).zip(cases) {
        let plan = Drawing { seconds: 20.0, ..plan(task, Movement { hz, size_deg, fade: 0.7, ..Movement::default() }) };
        let sizes = Body::new(&plan).performance.sizes_deg;
        let mut truths = vec![("count", sizes.len() as f64, 0.0), ("frequency_hz", hz, 0.02)];
        truths.extend(match task {
            Task::Gait => vec![("excursion_deg", mean(&sizes), 0.05)],
            Task::HeelToe => {
                vec![("toe_angle_deg", mean(&sizes) / 2.0, 0.05), ("heel_angle_deg", mean(&sizes) / 2.0, 0.05)]
            }
            _ => Vec::new(),
        });
        assert_eq!(
            misses(&record(&plan, Modality::Inertial, turn).analyse(task), &truths),
            [""; 0],
            "{task} at {hz} Hz"
        );
    }
}

#[test]
fn the_patriots_own_text_is_repaired_and_bad_samples_never_become_taps() {
    let (site, plan) = (Folder::empty(), Drawing { rate_hz: 60.0, ..plan(Task::FingerTap, Movement::default()) });
    let (body, mut log) =
        (Body::new(&plan), Body::new(&plan).log(Modality::Tracker, &[Site::Thumb, Site::Index], &plan));
    let count = body.performance.sizes_deg.len() as f64;
    let measure = |log: &tremorlab::recording::Log| {
        let line = |sample: &tremorlab::recording::Sample| {
            let [[x, y, z], [a, e, r]] = sample.values.map(Option::unwrap);
            format!(
                "0{} {:8.3} {:8.3} {:8.3} {a:8.3} {e:8.3} {r:8.3}\r\n",
                sample.stream + 1,
                x / 25.4,
                y / 25.4,
                z / 25.4
            )
        };
        site.write("taps.txt", log.samples.iter().map(line).collect::<String>());
        site.json("analyze taps.txt --task finger-tap --rate 60 --mm-per-unit 25.4")
    };
    let scale = |log: &mut tremorlab::recording::Log, frames: std::ops::Range<usize>, factor: f64| {
        frames.for_each(|frame| log.samples[2 * frame + 1].values[0].iter_mut().flatten().for_each(|mm| *mm *= factor));
    };
    scale(&mut log, 0..1, 0.5);
    scale(&mut log, 250..330, -1.0);
    let flipped = measure(&log);
    assert!(
        flipped["measures"]["count"] == count
            && flipped["quality"]["reasons"].to_string().contains("2 hemisphere flips")
    );
    // Near the edge the range is wrong too: once while still, once amid the taps, and for one lone frame.
    scale(&mut log, 60..90, -1.3);
    scale(&mut log, 400..500, -1.25);
    scale(&mut log, 130..131, 1.4);
    let result = measure(&log);
    let (measures, cycle_count) = (&result["measures"], result["events"]["cycle_start_s"].as_array().unwrap().len());
    assert!((count - 5.0..count - 2.0).contains(&(cycle_count as f64)) && measures["count"].is_null(), "{result}");
    assert!(
        (measures["max_amplitude_mm"].as_f64().unwrap() / (Body::LEVER_MM * PI / 6.0) - 1.0).abs() < 0.02
            && measures["hesitations"] == 0.0,
        "{measures}"
    );
    site.fails("analyze taps.txt --task finger-tap", "--rate 60 --mm-per-unit 25.4");
}
