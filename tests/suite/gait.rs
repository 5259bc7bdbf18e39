//! Strides and freezing of gait against planted truth.

use tremorlab::domain::Task;
use tremorlab::measure::Analysis;
use tremorlab::recording::{Log, Sample};
use tremorlab::stats::{cv, mean};
use tremorlab::synth::gait::{FreezingKind, Walk, WalkPlan};

const FREEZING_KINDS: [FreezingKind; 2] = [FreezingKind::Trembling, FreezingKind::SmallSteps];

fn analyze_log(log: &Log) -> Analysis {
    log.recorded().analyse(Task::Gait)
}

fn create_freezing_plan(freezing_kind: FreezingKind, seed: u64) -> WalkPlan {
    WalkPlan { duration_s: 45.0, freezing_episodes: 2, freezing_kind, seed, ..WalkPlan::default() }
}

/// Both logs must have the default rate, and the same seed so that the mounting is the same.
fn append_log(log: &mut Log, other: &Log) {
    let offset_s = log.samples.len() as f64 / WalkPlan::default().rate_hz;
    for sample in &other.samples {
        let time_s = offset_s + sample.arrival_s;
        log.samples.push(Sample { arrival_s: time_s, device_s: Some(time_s), ..*sample });
    }
}

#[track_caller]
fn assert_measure(analysis: &Analysis, name: &str, expected: f64, tolerance: f64) {
    let actual = analysis.value(name).unwrap_or(f64::NAN);
    assert!((actual - expected).abs() <= tolerance, "{name} is {actual}, expected {expected} ± {tolerance}");
}

#[track_caller]
fn assert_events(analysis: &Analysis, name: &str, expected_s: impl Iterator<Item = f64>, tolerance_s: f64) {
    let expected_s: Vec<f64> = expected_s.collect();
    let actual_s = &analysis.series[name];
    let is_close = actual_s.iter().zip(&expected_s).all(|(actual, expected)| (actual - expected).abs() <= tolerance_s);
    assert!(actual_s.len() == expected_s.len() && is_close, "{name} is {actual_s:.2?}, expected {expected_s:.2?}");
}

#[track_caller]
fn assert_heel_strikes(analysis: &Analysis, walk: &Walk) {
    assert_events(analysis, "heel_strike_s", walk.strides.iter().map(|stride| stride.heel_strike_s), 0.04);
}

/// Each edge may be off by up to one stride, since an episode runs from a heel strike to a toe-off.
#[track_caller]
fn assert_freezes(analysis: &Analysis, walk: &Walk) {
    assert_events(analysis, "freezing_start_s", walk.freezes_s.iter().map(|freeze| freeze.start), 1.0);
    assert_events(analysis, "freezing_end_s", walk.freezes_s.iter().map(|freeze| freeze.end), 1.0);
    assert_measure(analysis, "freezing_episodes", walk.freezes_s.len() as f64, 0.0);
}

#[test]
fn cadence_speed_and_variability_match_from_brisk_to_shuffling() {
    let cases = [(1.6, 0.9, false), (1.3, 1.1, false), (0.5, 2.0, false), (1.3, 1.1, true), (1.0, 0.8, true)];
    for (seed, (stride_length_m, stride_time_s, is_shuffling)) in (0..20).zip(cases.into_iter().cycle()) {
        let plan = WalkPlan { seed, stride_length_m, stride_time_s, is_shuffling, ..WalkPlan::default() };
        let walk = WalkPlan { stride_time_cv: 0.04, ..plan }.simulate();
        let analysis = analyze_log(&walk.log);
        let times_s: Vec<f64> = walk.strides.array_windows().map(|[a, b]| b.heel_strike_s - a.heel_strike_s).collect();
        let length_m = walk.strides[0].length_m;
        assert_heel_strikes(&analysis, &walk);
        assert_freezes(&analysis, &walk);
        assert_measure(&analysis, "cadence_per_min", 120.0 / mean(&times_s), 0.2);
        assert_measure(&analysis, "stride_time_cv", cv(&times_s), 0.003);
        assert_measure(&analysis, "stride_length_m", length_m, 0.05 * length_m);
        assert_measure(&analysis, "gait_speed_m_s", length_m / mean(&times_s), 0.05 * length_m / mean(&times_s));
    }
}

#[test]
fn freezing_is_timed_and_excluded_from_the_steady_measures() {
    for (seed, kind) in (0..20).zip(FREEZING_KINDS.into_iter().cycle()) {
        let walk = create_freezing_plan(kind, seed).simulate();
        let analysis = analyze_log(&walk.log);
        assert_eq!(walk.freezes_s.len(), 2);
        assert_freezes(&analysis, &walk);
        // Small steps are counted, and trembling is not.
        assert_heel_strikes(&analysis, &walk);
        let frozen_s: f64 = walk.freezes_s.iter().map(|freeze| freeze.end - freeze.start).sum();
        assert_measure(&analysis, "freezing_time_s", frozen_s, 2.0);
        assert_measure(&analysis, "freezing_time_pct", 100.0 * frozen_s / 40.0, 5.0);
        assert_measure(&analysis, "pauses", 0.0, 0.0);
        assert_measure(&analysis, "cadence_per_min", 120.0 / 1.1, 2.0);
        assert_measure(&analysis, "stride_time_cv", 0.02, 0.012);
        assert_measure(&analysis, "stride_length_m", 1.3, 0.05);
    }
}

#[test]
fn freezing_is_found_when_its_steps_outnumber_the_full_strides() {
    let walk = WalkPlan { interruption_s: 12.0, ..create_freezing_plan(FreezingKind::SmallSteps, 1) }.simulate();
    let regular_count = walk.strides.iter().filter(|stride| stride.is_regular).count();
    assert!(3 * regular_count < walk.strides.len());
    assert_freezes(&analyze_log(&walk.log), &walk);
}

#[test]
fn trembling_before_the_first_stride_is_freezing() {
    let mut walk = WalkPlan { freezing_episodes: 1, ..WalkPlan::default() }.simulate();
    let freeze_s = walk.freezes_s[0].clone();
    walk.log.samples.retain(|sample| sample.arrival_s >= freeze_s.start);
    walk.freezes_s[0] = 0.0..freeze_s.end - freeze_s.start;
    assert_freezes(&analyze_log(&walk.log), &walk);
}

#[test]
fn turns_and_voluntary_stops_are_not_freezing() {
    for seed in 0..10 {
        let walk = WalkPlan { duration_s: 60.0, pause_count: 2, turn_count: 2, seed, ..WalkPlan::default() }.simulate();
        let analysis = analyze_log(&walk.log);
        assert_eq!(walk.strides.iter().filter(|stride| !stride.is_regular).count(), 4);
        assert_heel_strikes(&analysis, &walk);
        assert_measure(&analysis, "freezing_time_s", 0.0, 0.0);
        assert_measure(&analysis, "pauses", 2.0, 0.0);
        assert_measure(&analysis, "gait_speed_m_s", 1.3 / 1.1, 0.05);
    }
}

#[test]
fn a_change_of_pace_is_not_freezing() {
    let mut walk = WalkPlan { duration_s: 40.0, ..WalkPlan::default() }.simulate();
    let faster = WalkPlan { duration_s: 15.0, stride_time_s: 0.8, ..WalkPlan::default() }.simulate();
    append_log(&mut walk.log, &faster.log);
    let analysis = analyze_log(&walk.log);
    assert_measure(&analysis, "count", (walk.strides.len() + faster.strides.len()) as f64, 0.0);
    assert_measure(&analysis, "freezing_time_s", 0.0, 0.0);
}

#[test]
fn without_gravity_only_length_and_speed_are_missing() {
    for (kind, has_accelerometer) in FREEZING_KINDS.into_iter().flat_map(|kind| [(kind, true), (kind, false)]) {
        let mut walk = create_freezing_plan(kind, 3).simulate();
        let standing = walk.log.samples[0].values[0].unwrap();
        for sample in &mut walk.log.samples {
            let acc = sample.values[0].filter(|_| has_accelerometer);
            sample.values[0] = acc.map(|acc| std::array::from_fn(|axis| acc[axis] - standing[axis]));
        }
        let analysis = analyze_log(&walk.log);
        assert_heel_strikes(&analysis, &walk);
        assert_freezes(&analysis, &walk);
        assert_eq!([analysis.value("stride_length_m"), analysis.value("gait_speed_m_s")], [None, None]);
    }
}

#[test]
fn steps_that_only_change_the_heading_are_counted() {
    let mut walk = WalkPlan { duration_s: 20.0, ..WalkPlan::default() }.simulate();
    let plan = WalkPlan { duration_s: 10.0, stride_length_m: 0.0, stride_turn_deg: 40.0, ..WalkPlan::default() };
    let pivots = plan.simulate();
    append_log(&mut walk.log, &pivots.log);
    assert_measure(&analyze_log(&walk.log), "count", (walk.strides.len() + pivots.strides.len()) as f64, 0.0);
}

#[test]
fn a_turn_on_the_spot_is_assessed_for_freezing() {
    for (kind, freezing_episodes) in FREEZING_KINDS.into_iter().flat_map(|kind| [(kind, 0), (kind, 1)]) {
        let plan = WalkPlan { stride_length_m: 0.0, stride_turn_deg: 70.0, ..create_freezing_plan(kind, 4) };
        let walk = WalkPlan { freezing_episodes, ..plan }.simulate();
        assert_freezes(&walk.log.recorded().analyse(Task::Rotation), &walk);
    }
}

#[test]
fn missing_samples_are_neither_a_freeze_nor_a_pause() {
    let mut walk = WalkPlan::default().simulate();
    walk.log.samples.retain(|sample| !(12.2..15.3).contains(&sample.arrival_s));
    let analysis = analyze_log(&walk.log);
    assert_measure(&analysis, "freezing_time_s", 0.0, 0.0);
    assert_measure(&analysis, "pauses", 0.0, 0.0);
    assert_measure(&analysis, "cadence_per_min", 120.0 / 1.1, 2.0);
}

#[test]
fn any_excerpt_gives_ordered_events_and_no_freezing_value_without_enough_strides() {
    let walk = WalkPlan { freezing_episodes: 1, turn_count: 1, ..WalkPlan::default() }.simulate();
    for start in (0..2_000).step_by(137) {
        for length in [1, 2, 10, 45, 130, 333, 900] {
            let log = Log { samples: walk.log.samples[start..start + length].to_vec(), ..walk.log.clone() };
            let recorded = log.recorded();
            for analysis in [Task::Gait, Task::Rotation].map(|task| recorded.analyse(task)) {
                assert!(analysis.series.values().all(|times_s| times_s.is_sorted()), "{start}, {length}");
                let has_enough_strides = analysis.value("count").is_some_and(|count| count >= 4.0);
                assert_eq!(analysis.value("freezing_time_pct").is_some(), has_enough_strides, "{start}, {length}");
            }
        }
    }
}
