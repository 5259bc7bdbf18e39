//! Brisk, small and interrupted taps against planted truth.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use rand::RngExt;
use tremorlab::domain::{Modality, Site, Task, Verdict};
use tremorlab::measure::{Analysis, MissingReason};
use tremorlab::recording::{Log, Sample, Stream};
use tremorlab::stats::random;
use tremorlab::synth::{Body, Drawing, Movement};

const GYROSCOPE_RATE_HZ: f64 = 200.0;
const REST_S: f64 = 2.0;

/// Maps the elapsed fraction of a stroke to the fraction of its distance.
type Profile = fn(f64) -> f64;
const COSINE: Profile = |elapsed| (1.0 - (PI * elapsed).cos()) / 2.0;
const ACCELERATING: Profile = |elapsed| elapsed * elapsed;
const LINEAR: Profile = |elapsed| elapsed;
const MINIMUM_JERK: Profile = |elapsed| elapsed.powi(3) * (10.0 - 15.0 * elapsed + 6.0 * elapsed * elapsed);

/// A closed-form train of taps, one for each of `sizes`.
#[derive(Clone)]
struct Taps {
    sizes: Vec<f64>,
    start_s: f64,
    period_s: f64,
    opening_s: f64,
    open_dwell_s: f64,
    closing_s: f64,
    closing_profile: Profile,
    /// The first peak of a damped 12 Hz ringing after contact, as a fraction of the tap's size.
    rebound_fraction: f64,
}

impl Taps {
    fn new_sinusoidal(sizes: Vec<f64>, frequency_hz: f64) -> Self {
        let period_s = frequency_hz.recip();
        Self {
            sizes,
            start_s: REST_S,
            period_s,
            opening_s: period_s / 2.0,
            open_dwell_s: 0.0,
            closing_s: period_s / 2.0,
            closing_profile: COSINE,
            rebound_fraction: 0.0,
        }
    }

    fn new_brisk(sizes: Vec<f64>, frequency_hz: f64) -> Self {
        Self {
            opening_s: 0.3 / frequency_hz,
            open_dwell_s: 0.15 / frequency_hz,
            closing_s: 0.05,
            closing_profile: ACCELERATING,
            ..Self::new_sinusoidal(sizes, frequency_hz)
        }
    }

    fn get_end_s(&self) -> f64 {
        self.start_s + self.period_s * self.sizes.len() as f64
    }

    fn evaluate(&self, time_s: f64) -> f64 {
        if !(self.start_s..self.get_end_s()).contains(&time_s) {
            return 0.0;
        }
        let cycle = (time_s - self.start_s) / self.period_s;
        let size = self.sizes[(cycle as usize).min(self.sizes.len() - 1)];
        let elapsed_s = cycle.fract() * self.period_s;
        let since_release_s = elapsed_s - self.opening_s - self.open_dwell_s;
        let since_contact_s = since_release_s - self.closing_s;
        if since_release_s < 0.0 {
            size * COSINE((elapsed_s / self.opening_s).min(1.0))
        } else if since_contact_s < 0.0 {
            size * (1.0 - (self.closing_profile)(since_release_s / self.closing_s))
        } else {
            let envelope = (-(since_contact_s - 1.0 / 48.0) / 0.04).exp();
            size * self.rebound_fraction * envelope * (TAU * 12.0 * since_contact_s).sin()
        }
    }
}

fn create_stream(modality: Modality, site: Site) -> Stream {
    Stream { modality, site: Some(site), model: String::new(), identity: String::new() }
}

/// Samples alternate between the thumb and the index finger, which alone moves.
fn record_tracker(taps: &Taps, rate_hz: f64) -> Log {
    let (mut noise, mut samples) = (random(1, 0), Vec::new());
    for frame in 0..((taps.get_end_s() + REST_S) * rate_hz) as usize {
        let time_s = frame as f64 / rate_hz;
        for (stream, offset_mm) in [0.0, 20.0 + taps.evaluate(time_s)].into_iter().enumerate() {
            let position = [250.0, 0.8 * offset_mm, 50.0 + 0.6 * offset_mm];
            let position = position.map(|mm| mm + noise.random_range(-0.1..0.1));
            samples.push(Sample { stream, arrival_s: time_s, ..Sample::new(Some(time_s), position, [0.0; 3]) });
        }
    }
    Log { streams: [Site::Thumb, Site::Index].map(|site| create_stream(Modality::Tracker, site)).into(), samples }
}

fn scale_index_positions(log: &mut Log, times_s: Range<f64>, factor: f64) {
    for sample in log.samples.iter_mut().filter(|sample| sample.stream == 1 && times_s.contains(&sample.arrival_s)) {
        sample.values[0] = sample.values[0].map(|position| position.map(|mm| mm * factor));
    }
}

fn record_gyroscope(duration_s: f64, angle_deg: impl Fn(f64) -> f64) -> Log {
    let (mut noise, mut samples) = (random(2, 0), Vec::new());
    for index in 0..(duration_s * GYROSCOPE_RATE_HZ) as usize {
        let (time_s, half_step_s) = (index as f64 / GYROSCOPE_RATE_HZ, 0.5 / GYROSCOPE_RATE_HZ);
        let rate = (angle_deg(time_s + half_step_s) - angle_deg(time_s - half_step_s)) * GYROSCOPE_RATE_HZ;
        let rates = [0.6, 0.8, 0.0].map(|component| component * rate + noise.random_range(-1.0..1.0));
        let acceleration = [0.0, 0.0, 9.81].map(|component| component + noise.random_range(-0.02..0.02));
        samples.push(Sample { arrival_s: time_s, ..Sample::new(Some(time_s), acceleration, rates) });
    }
    Log { streams: vec![create_stream(Modality::Inertial, Site::Index)], samples }
}

fn analyse_log(log: &Log) -> Analysis {
    log.recorded().analyse(Task::FingerTap)
}

fn analyse_gyroscope(taps: &Taps) -> Analysis {
    analyse_log(&record_gyroscope(taps.get_end_s() + REST_S, |time_s| taps.evaluate(time_s)))
}

#[track_caller]
fn assert_near(analysis: &Analysis, name: &str, expected: f64, tolerance: f64, case: &str) {
    let actual = analysis.value(name).unwrap_or(f64::NAN);
    assert!((actual - expected).abs() <= tolerance, "{case}: {name} is {actual}, expected {expected}");
}

fn get_missing_reason(analysis: &Analysis, name: &str) -> Option<MissingReason> {
    analysis.readings.iter().find(|reading| reading.measure.name == name).unwrap().value.err()
}

#[test]
fn taps_that_close_in_50_ms_are_counted_at_every_tracker_rate() {
    let mut max_error_mm = 0.0f64;
    for rate_hz in [30.0, 60.0, 120.0] {
        for (profile_index, closing_profile) in [COSINE, ACCELERATING, LINEAR, MINIMUM_JERK].into_iter().enumerate() {
            for frequency_hz in [0.8, 1.2, 1.37, 2.3, 3.1, 4.1] {
                let taps = Taps { closing_profile, ..Taps::new_brisk(vec![100.0; 30], frequency_hz) };
                let analysis = analyse_log(&record_tracker(&taps, rate_hz));
                let case = format!("profile {profile_index} at {frequency_hz} Hz, sampled at {rate_hz} Hz");
                assert_near(&analysis, "count", 30.0, 0.0, &case);
                assert_near(&analysis, "amplitude_mm", 100.0, 10.0, &case);
                assert_near(&analysis, "hesitations", 0.0, 0.0, &case);
                max_error_mm = max_error_mm.max((analysis.value("amplitude_mm").unwrap() - 100.0).abs());
            }
        }
    }
    println!("largest amplitude error: {max_error_mm:.1} mm");
}

#[test]
fn rebound_is_no_position_jump() {
    for rate_hz in [30.0, 60.0, 120.0] {
        let taps = Taps { rebound_fraction: 0.2, ..Taps::new_brisk(vec![100.0; 30], 2.3) };
        assert_near(&analyse_log(&record_tracker(&taps, rate_hz)), "count", 30.0, 0.0, &format!("{rate_hz} Hz"));
    }
}

#[test]
fn hemisphere_flips_are_repaired_at_every_phase_of_a_brisk_tap() {
    let taps = Taps::new_brisk(vec![100.0; 12], 2.0);
    for rate_hz in [30.0, 60.0, 120.0] {
        for frame in 0..(taps.period_s * rate_hz) as usize {
            let (mut log, start_s) = (record_tracker(&taps, rate_hz), 3.0 + frame as f64 / rate_hz);
            scale_index_positions(&mut log, start_s..start_s + 1.3, -1.0);
            let analysis = analyse_log(&log);
            assert_near(&analysis, "count", 12.0, 0.0, &format!("flip at {start_s} s, sampled at {rate_hz} Hz"));
            assert!(analysis.quality.list_codes().contains(&"hemisphere_flips"));
        }
    }
}

#[test]
fn count_is_withheld_only_if_a_gap_can_hide_taps() {
    let taps = Taps { start_s: 4.0, ..Taps::new_sinusoidal(vec![60.0; 20], 2.0) };
    let analyse_with_jump = |times_s: Range<f64>, factor: f64| {
        let mut log = record_tracker(&taps, 60.0);
        scale_index_positions(&mut log, times_s, factor);
        analyse_log(&log)
    };
    let at_rest = analyse_with_jump(1.0..1.5, 1.1);
    assert_near(&at_rest, "count", 20.0, 0.0, "25 mm jump at rest");
    assert!(at_rest.quality.list_codes().contains(&"position_jumps"));

    let mut log = record_tracker(&Taps { start_s: 0.4, ..taps.clone() }, 60.0);
    log.samples.retain(|sample| sample.stream == 0 || sample.arrival_s > 0.2);
    assert_near(&analyse_log(&log), "count", 20.0, 0.0, "one sensor starts 0.2 s late");

    let analyse_with_dropout = |times_s: Range<f64>| {
        let mut log = record_tracker(&taps, 60.0);
        log.samples.retain(|sample| !times_s.contains(&sample.arrival_s));
        analyse_log(&log)
    };
    let mostly_lost = analyse_with_dropout(6.0..12.5);
    assert_eq!(mostly_lost.quality.verdict, Verdict::Retake);
    for (case, analysis) in [
        ("jump", analyse_with_jump(7.0..7.8, 1.4)),
        ("jump until the end", analyse_with_jump(11.0..20.0, -1.4)),
        ("dropout", analyse_with_dropout(7.0..7.8)),
        ("dropout at the first taps", analyse_with_dropout(3.0..5.2)),
        ("long dropout", mostly_lost),
    ] {
        assert_eq!(get_missing_reason(&analysis, "count"), Some(MissingReason::PartialRecording), "{case}");
        assert!(analysis.quality.list_codes().contains(&"partial_count"), "{case}");
        assert_near(&analysis, "frequency_hz", 2.0, 0.04, case);
        assert_near(&analysis, "amplitude_mm", 60.0, 3.0, case);
    }
}

#[test]
fn runs_of_small_taps_are_counted() {
    for fraction in [0.1, 0.15, 0.2, 0.3] {
        for run in [0..6, 8..10, 8..18, 16..24, 2..24] {
            for frequency_hz in [1.0, 2.2, 3.7, 5.0] {
                let sizes: Vec<f64> =
                    (0..24).map(|index| if run.contains(&index) { 50.0 * fraction } else { 50.0 }).collect();
                let smooth = Taps::new_sinusoidal(sizes.clone(), frequency_hz);
                let brisk = Taps { rebound_fraction: 0.15, ..Taps::new_brisk(sizes, frequency_hz) };
                let case = format!("taps {run:?} at {fraction} of the size and {frequency_hz} Hz");
                for taps in [smooth, brisk] {
                    for analysis in [analyse_gyroscope(&taps), analyse_log(&record_tracker(&taps, 60.0))] {
                        assert_near(&analysis, "count", 24.0, 0.0, &case);
                        assert_near(&analysis, "hesitations", 0.0, 0.0, &case);
                    }
                }
            }
        }
    }
}

#[test]
fn tremor_in_a_pause_is_not_counted() {
    // The last case is a tremor that stops during the movement and re-emerges in the pause.
    for (frequency_hz, tremor_hz, tremor_times_s) in
        [(2.0, 5.3, 0.0..20.0), (4.0, 4.6, 0.0..20.0), (2.0, 5.3, 6.0..9.0)]
    {
        let sizes = (0..22).map(|index| if (8..14).contains(&index) { 0.0 } else { 40.0 }).collect();
        let taps = Taps::new_sinusoidal(sizes, frequency_hz);
        let log = record_gyroscope(taps.get_end_s() + REST_S, |time_s| {
            let tremor_deg = 3.0 * (TAU * tremor_hz * time_s).sin();
            taps.evaluate(time_s) + if tremor_times_s.contains(&time_s) { tremor_deg } else { 0.0 }
        });
        assert_near(&analyse_log(&log), "count", 16.0, 0.0, &format!("{tremor_hz} Hz tremor in {tremor_times_s:?}"));
    }
}

#[test]
fn decrement_is_bounded_and_relative_to_the_higher_end() {
    let ramp = |first: f64, last: f64| (0..21).map(|index| first + (last - first) * f64::from(index) / 20.0).collect();
    let step = |first: f64, last: f64| [vec![first; 14], vec![last; 7]].concat();
    let reversed = |sizes: Vec<f64>| sizes.into_iter().rev().collect();
    for (sizes, expected_pct) in [
        (ramp(50.0, 30.0), 40.0),
        (ramp(30.0, 50.0), -40.0),
        // The line through each of these passes below zero.
        (step(6.0, 60.0), -100.0),
        (reversed(step(6.0, 60.0)), 100.0),
    ] {
        let analysis = analyse_gyroscope(&Taps::new_sinusoidal(sizes, 2.0));
        for name in ["amplitude_decrement_pct", "speed_decrement_pct"] {
            assert_near(&analysis, name, expected_pct, 1.0, "decrement");
            assert!(analysis.value(name).unwrap().abs() <= 100.0);
        }
    }
}

#[test]
fn rebound_is_no_hesitation_at_either_end_of_the_signal() {
    for rebound_fraction in [0.1, 0.25] {
        for frequency_hz in [1.0, 2.5, 4.0] {
            let taps = Taps { rebound_fraction, ..Taps::new_brisk(vec![40.0; 20], frequency_hz) };
            // Starting open makes the contact the signal's peak.
            for start_s in [0.0, REST_S + taps.opening_s] {
                let log = record_gyroscope(taps.get_end_s(), |time_s| taps.evaluate(time_s.max(start_s)));
                let case = format!("rebound of {rebound_fraction} at {frequency_hz} Hz from {start_s} s");
                assert_near(&analyse_log(&log), "hesitations", 0.0, 0.0, &case);
            }
        }
    }
}

#[test]
fn habitual_dwell_is_no_halt_but_a_stop_is() {
    // A sinusoid is under 5% of its top speed for 2 / π × asin(0.05) of the time.
    let sinusoid_pct = 200.0 / PI * 0.05f64.asin();
    let mut taps = Taps { rebound_fraction: 0.1, ..Taps::new_brisk(vec![40.0; 20], 2.0) };
    assert_near(&analyse_gyroscope(&taps), "halts_pct", sinusoid_pct, 1.0, "dwell at both ends");
    taps.sizes[8..12].fill(0.0);
    assert_near(&analyse_gyroscope(&taps), "halts_pct", 20.0 + 0.8 * sinusoid_pct, 2.0, "2 s stop in 10 s");
}

#[test]
fn tremor_alone_is_refused_as_tapping() {
    for (tremor_hz, amplitude_deg) in [(4.0, 12.0), (5.2, 6.0), (7.5, 4.0)] {
        let analysis = analyse_log(&record_gyroscope(13.0, |time_s| {
            let phase = TAU * tremor_hz * time_s + (0.9 * time_s).sin();
            amplitude_deg / 2.0 * (1.0 + 0.3 * (1.3 * time_s).sin()) * (phase.sin() + 0.1 * (2.0 * phase).sin())
        }));
        assert_eq!(analysis.quality.verdict, Verdict::Retake, "{tremor_hz} Hz");
        assert_eq!(analysis.quality.list_codes()[0], "tremor_instead_of_movement");
        assert_eq!(get_missing_reason(&analysis, "count"), Some(MissingReason::TremorOnly));
    }
}

#[test]
fn fast_small_tapping_is_not_refused_as_tremor() {
    let from_rest = Taps::new_sinusoidal(vec![6.0; 50], 5.2);
    let varying_sizes = (0..50).map(|index| 7.0 + 1.5 * f64::from(index).sin()).collect();
    let with_fixed_end = Taps { start_s: 0.0, ..Taps::new_sinusoidal(varying_sizes, 5.2) };
    let with_impacts = Taps { start_s: 0.0, ..Taps::new_brisk(vec![6.0; 50], 5.2) };
    for (case, taps, tremor_deg) in [
        ("from rest", &from_rest, 0.0),
        ("with tremor", &from_rest, 1.5),
        ("with a fixed end", &with_fixed_end, 0.0),
        ("with impacts", &with_impacts, 0.0),
    ] {
        let analysis = analyse_log(&record_gyroscope(taps.get_end_s(), |time_s| {
            taps.evaluate(time_s) + tremor_deg / 2.0 * (TAU * 4.6 * time_s).sin()
        }));
        assert_eq!(analysis.quality.verdict, Verdict::Good, "{case}");
        assert_near(&analysis, "count", 50.0, 0.0, case);
    }
}

#[test]
fn simulated_brisk_taps_rebound_and_keep_their_planted_hesitations() {
    let movement = Movement { closing_s: Some(0.05), rebound_fraction: 0.2, hesitations: 3, ..Movement::default() };
    let plan = Drawing {
        task: Task::FingerTap,
        seconds: 13.0,
        rate_hz: GYROSCOPE_RATE_HZ,
        tremor_mm: 0.0,
        movement,
        ..Drawing::default()
    };
    let body = Body::new(&plan);
    // The first tap of 30° starts at 3 s and makes contact at 3.35 s.
    for (time_s, expected_deg) in [(3.3, 30.0), (3.35, 0.0), (3.385, 6.0), (3.45, 0.0)] {
        assert!((body.performance.angle_deg.at(time_s) - expected_deg).abs() < 1e-6, "{time_s} s");
    }
    for (modality, sites) in
        [(Modality::Inertial, &[Site::Index][..]), (Modality::Tracker, &[Site::Thumb, Site::Index])]
    {
        let analysis = analyse_log(&body.log(modality, sites, &plan));
        assert_near(&analysis, "count", body.performance.sizes_deg.len() as f64, 0.0, "simulated");
        assert_near(&analysis, "hesitations", 3.0, 0.0, "simulated");
    }
}
