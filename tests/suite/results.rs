//! Results are labelled, paired and bounded correctly.

use serde_json::{Value, json};
use tremorlab::device::bench::Chosen;
use tremorlab::device::serial::Kind;
use tremorlab::device::simulator::{Pretence, Stage};

use crate::support::{ENTER, Site, eventually};

fn create_site_with_patient(options: &str) -> Site {
    let site = Site::new();
    site.ok(&format!("patient add --id 1 --name Synthetic {options}"));
    site
}

fn find_lines<'a>(text: &'a str, part: &str) -> Vec<&'a str> {
    text.lines().filter(|line| line.contains(part)).collect()
}

#[test]
fn a_detection_limit_is_a_bound_in_a_challenge_and_a_comparison() {
    let site = create_site_with_patient("");
    site.add_drawing("1", 0.5, 1, "--at 2025-03-04T08:50 --medication off");
    site.ok("challenge dose 1 --mg 200 --at 2025-03-04T09:00");
    site.write_dyskinetic_circle("peak.csv", 2);
    let recording = site.json("import peak.csv --patient 1 --task circle --side right --at 2025-03-04T10:00");
    assert!(recording["measures"]["tremor_below_mm"].as_f64().unwrap() > 1.0, "{recording}");
    let repeat = &site.json("challenge show 1")["responses"][0]["repeats"][0];
    assert_eq!(
        (&repeat["minutes"], &repeat["improvement_pct"], &repeat["value"]),
        (&json!(60), &Value::Null, &Value::Null)
    );
    assert!(site.ok("challenge show 1").contains("not assessable"));

    site.write_dyskinetic_circle("later.csv", 3);
    site.ok("import later.csv --patient 1 --task circle --side right --at 2025-09-04 --medication off");
    let change = &site.json("compare 1")["measures"][0];
    assert!(change["call"].is_null() && change["ratio"].is_null(), "{change}");
}

#[test]
fn a_setting_whose_limit_could_hide_the_baseline_is_not_ranked() {
    let site = create_site_with_patient("");
    site.ok("programming start 1 --hemisphere left --unit mA --limit 4 --task circle");
    for (seed, tremor_mm, options) in [(1, 1.0, "--baseline"), (2, 0.5, "--contact 1 --amplitude 1")] {
        site.ok(&format!("simulate --task circle --seconds 25 --tremor-mm {tremor_mm} --seed {seed} -o {seed}.csv"));
        site.ok(&format!("programming try 1 {seed}.csv {options}"));
    }
    site.write_dyskinetic_circle("dyskinetic.csv", 2);
    site.ok("programming try 1 dyskinetic.csv --contact 2 --amplitude 3");
    let settings = site.json("programming show 1")["outcome"]["settings"].as_array().unwrap().clone();
    let ranks = settings.iter().map(|tried| (tried["setting"]["contact"].as_str().unwrap(), tried["rank"].as_u64()));
    assert_eq!(Vec::from_iter(ranks), [("1", Some(1)), ("2", None)]);
    let text = site.ok("programming show 1");
    assert_eq!(
        find_lines(&text, "Window")[0].split_whitespace().collect::<Vec<_>>(),
        ["Contact", "1", "mA", "3", "mA", "Window"]
    );
}

#[test]
fn off_and_on_are_named_on_every_row_and_paired_with_their_like() {
    let site = create_site_with_patient("");
    let visits = [("2025-01-10", 4.0, 1.0), ("2025-07-10", 8.0, 2.0)];
    for (index, (day, off_mm, on_mm)) in visits.into_iter().enumerate() {
        site.add_drawing("1", off_mm, 2 * index, &format!("--at {day}T09:00 --medication off"));
        site.add_motor_examination("1", 40 + index as u32, &format!("--at {day}T09:05"));
        site.add_drawing("1", on_mm, 2 * index + 1, &format!("--at {day}T11:00 --medication on"));
        site.add_motor_examination("1", 20, &format!("--at {day}T11:05"));
    }
    for command in ["compare 1", "visit 1 --on 2025-07-10", "report --patient 1"] {
        let text = site.ok(command);
        let rows = find_lines(&text, " 2025-01-10  ").into_iter().filter(|row| !row.trim().starts_with("2025"));
        let states: Vec<_> = rows.map(|row| row.split_whitespace().find(|word| ["ON", "OFF"].contains(word))).collect();
        assert_eq!(states, ["ON", "OFF", "OFF", "ON"].map(Some), "{text}");
        assert!(!text.contains("2025-07-10; medication"), "{text}");
    }
    let html = site.ok("report --patient 1 --format html");
    for state in ["off", "on"] {
        assert!(html.contains(&format!("First and latest circle; medication {state}")));
    }

    site.add_drawing("1", 8.0, 8, "--at 2026-01-10T09:00 --medication off");
    site.add_drawing("1", 8.0, 9, "--at 2026-01-10T10:00 --medication between");
    let changes = site.json("compare 1 --from 2025-07-10")["measures"].as_array().unwrap().clone();
    let transitional = changes.iter().find(|change| change["treatment"]["medication"] == "between").unwrap();
    assert_eq!((&transitional["treatment_before"]["medication"], &transitional["call"]), (&json!("on"), &Value::Null));
}

#[test]
fn the_cohort_judges_overdue_patients_too() {
    let site = create_site_with_patient("");
    site.ok("patient add --id 2 --name Other");
    for (day, total) in [("2020-01-10", 20), ("2020-07-10", 40)] {
        site.add_motor_examination("1", total, &format!("--at {day} --medication off"));
        site.add_drawing("2", 1.0, total as usize, &format!("--at {day}"));
    }
    assert!(site.ok("cohort").contains("1 patient worse, 1 could not be judged, 2 overdue"));
    assert_eq!(site.list("cohort")[0]["why"], "worse: MDS-UPDRS part III (OFF); overdue");
}

#[test]
fn parkinsons_disease_in_an_unknown_state_is_never_called() {
    let site = create_site_with_patient("--group Parkinson's~disease");
    for (day, total) in [("2025-01-10", 40), ("2025-07-10", 20)] {
        site.add_motor_examination("1", total, &format!("--at {day}"));
    }
    let change = &site.json("compare 1")["totals"][0];
    assert_eq!(
        (&change["call"], &change["no_call_because"]),
        (&Value::Null, &json!("the medication state was not recorded"))
    );
}

#[test]
fn a_challenge_keeps_its_washout_and_counts_no_examination_at_minute_zero() {
    let site = create_site_with_patient("");
    site.ok("visit 1 --on 2025-03-04 --medication off --dose-at 2025-03-03T20:00");
    site.add_motor_examination("1", 56, "--at 2025-03-04T08:50");
    site.add_drawing("1", 4.0, 1, "--at 2025-03-04T08:55");
    site.ok("challenge dose 1 --mg 200 --at 2025-03-04T09:00");
    site.add_motor_examination("1", 20, "--at 2025-03-04T09:00:30");
    site.add_motor_examination("1", 42, "--at 2025-03-04T10:00");
    let repeat = site.add_drawing("1", 1.0, 2, "--at 2025-03-04T10:05");
    assert!(repeat["dose_at"].as_str().unwrap().starts_with("2025-03-04T09:00"));

    let challenge = site.json("challenge show 1");
    let responses = challenge["responses"].as_array().unwrap();
    assert_eq!(responses[0]["repeats"].as_array().unwrap().len(), 1);
    assert_eq!((&responses[0]["best"]["improvement_pct"], &challenge["washout_h"]), (&json!(25.0), &json!(13.0)));
    assert!(site.json("visit 1 --on 2025-03-04")["visit"]["dose_at"].as_str().unwrap().starts_with("2025-03-03T20:00"));

    let verdicts: Vec<_> = responses.iter().map(|response| response["meets_threshold"].as_bool()).collect();
    assert_eq!(verdicts, [Some(false), None, None]);
    assert_eq!(find_lines(&site.ok("challenge show 1"), "threshold").len(), 1);
}

#[test]
fn a_trial_never_shows_the_trend_of_another_task() {
    let site = create_site_with_patient("");
    site.ok("simulate --task pronation -o pronation.csv");
    site.ok("import pronation.csv --patient 1 --task pronation --side right --at 2025-01-10");
    site.ok("programming start 1 --hemisphere left --unit mA --limit 4 --task rest-tremor");
    site.ok("simulate --task rest-tremor -o rest.csv");
    site.ok("programming try 1 rest.csv --baseline");
    site.workstation(&[]).press(ENTER).expect("This task has no trend yet").quit();
}

#[test]
fn a_trial_keeps_its_setting_when_the_terminal_hangs_up() {
    let site = create_site_with_patient("");
    let stage = Stage::new(Pretence::default());
    site.ok(&format!("devices add ximu3 {}", stage.plug_in(&Chosen::new(Kind::Ximu3, ""), 0).unwrap()));
    site.ok("programming start 1 --hemisphere left --unit mA --limit 4");
    let mut screen = site.workstation(&[]);
    screen.press("\rvp\r+").expect("ready").press(ENTER).expect("Keep, and finish");
    screen.child.kill().unwrap();
    screen.child.wait().unwrap();
    let trial = &site.json("programming show 1")["trials"][0];
    assert!(trial["setting"]["amplitude"] == 0.5 && trial["level"].is_object(), "{trial}");
}

#[test]
fn one_patients_protocol_leaves_anothers_checklist_alone() {
    let site = create_site_with_patient("");
    site.ok("patient add --id 2 --name Other");
    let checklist = site.json("visit 2 --open")["checklist"].clone();
    let stage = Stage::new(Pretence::default());
    site.ok(&format!("devices add ximu3 {}", stage.plug_in(&Chosen::new(Kind::Ximu3, ""), 0).unwrap()));
    site.write(
        "own.toml",
        "id = 'own'\nname = 'Own'\ndevice = 'inertial'\n[[tasks]]\ntask = 'gait'\nseconds = 3\nsay = ''",
    );
    site.ok("protocol add own.toml");
    let mut screen = site.workstation(&[]);
    screen.press("/Synthetic\rr").expect("Protocol").press("pOwn\r").expect("gait: ready").press("urefused\r");
    eventually(|| site.json("patient show 1")["recordings"][0].as_object().map(drop)).unwrap();
    assert_eq!(site.json("visit 2")["checklist"], checklist);
}

#[test]
fn extended_release_levodopa_must_name_its_formulation() {
    let site = create_site_with_patient("");
    site.fails("medication add 1 levodopa-extended-release --mg 100", "capsule or levodopa-extended-release-tablet");
    site.ok("medication add 1 levodopa-extended-release-tablet --mg 100 --times 4");
    site.ok("medication add 1 levodopa-extended-release-capsule --mg 100");
    assert_eq!(site.json("medication list 1")["levodopa_equivalent"]["mg"], 400.0 * 0.75 + 100.0 * 0.5);
}

fn give_grade(rater: &Site, grade: u8) {
    let ticket = rater.list("rate queue")[0]["ticket"].as_str().unwrap().to_owned();
    rater.ok(&format!("rate give {ticket} {grade}"));
}

#[test]
fn an_import_never_replaces_a_blind_grade() {
    let site = create_site_with_patient("");
    site.add_drawing("1", 1.0, 1, "");
    give_grade(&site.add_user("ann", "rater"), 3);
    site.write("grades.csv", "recording,rater,score\n1,bob,4\n1,Ann,7");
    site.fails("rating import grades.csv --scale tremor_score", "in a blind round");
    assert_eq!(
        site.json("recording show 1")["ratings"],
        json!([{ "target": "tremor_score", "rater": "ann", "value": 3.0 }])
    );
}

#[test]
fn a_dispute_goes_only_to_a_blind_rater() {
    let site = create_site_with_patient("");
    site.add_drawing("1", 1.0, 1, "");
    let [ann, bob, blind] = ["ann", "bob", "blind"].map(|name| site.add_user(name, "rater"));
    let nurse = site.add_user("nurse", "clinician,rater");
    site.ok("round close 1");
    site.ok("round add Pair --raters ann,bob");
    give_grade(&ann, 1);
    give_grade(&bob, 8);
    assert_eq!([blind, nurse, site].map(|account| account.list("rate queue").len()), [1, 0, 0]);
}

#[test]
fn tapping_is_rated_on_fixed_axes_without_findings() {
    let site = create_site_with_patient("");
    for slowness in [0, 1] {
        site.ok(&format!("simulate --task finger-tap --sensor tracker --slowness {slowness} -o {slowness}.csv"));
        site.ok(&format!("import {slowness}.csv --patient 1 --task finger-tap --side right"));
    }
    site.ok("round add Taps --target mds_updrs3:3.4");
    let queue = site.list("rate queue");
    assert_eq!(queue.len(), 2);
    for entry in queue {
        let chart = site.ok(&format!("rate show {}", entry["ticket"].as_str().unwrap()));
        assert!(chart.contains("over seconds") && chart.contains("150") && !chart.contains("hesitation"), "{chart}");
    }
}

#[test]
fn a_withdrawn_assessment_shows_its_values_in_the_audit_log() {
    let site = create_site_with_patient("");
    site.ok("rating add --patient 1 --scale hoehn_yahr 2.5");
    site.ok("rating withdraw 1 --reason slip");
    assert!(site.ok("audit withdrew").contains("=2.5"));
    assert!(!site.add_user("clerk", "admin").ok("audit withdrew --json").contains("2.5 "));
}
