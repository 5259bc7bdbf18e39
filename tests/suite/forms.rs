//! Forms and arguments save what was typed. Every test types whole words, as a person does.

use chrono::Datelike;
use serde_json::json;

use crate::support::{CLEAR_FIELD, ESCAPE, PASSWORD, Site};

fn create_site_with_patient() -> Site {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    site
}

#[test]
fn a_choice_takes_the_whole_typed_word() {
    let site = Site::new();
    let mut screen = site.workstation(&[]);
    screen.press("n1\rSynthetic\r\tfemale\tboth\t\t\tyes\tno\r").expect("Nothing is recorded yet");
    screen.press("vtoff\r\r").expect("[x]  Medication state");
    screen.press("utoo severe\rleft\rpostural\r").expect("Filed.").quit();
    let shown = site.json("patient show 1");
    let patient = &shown["patient"];
    assert_eq!((&patient["sex"], &patient["dominant_hand"]), (&json!("female"), &json!("both")));
    assert_eq!(patient["consent"], json!({ "care": null, "training": false, "research": true }));
    let saved = ["unable", "side", "task", "medication"].map(|key| shown["recordings"][0][key].clone());
    assert_eq!(saved, ["too-severe", "left", "postural-tremor", "off"]);
}

#[test]
fn stray_typing_does_not_change_a_record_number() {
    let site = create_site_with_patient();
    let mut screen = site.workstation(&[]);
    screen.press("\rfemale\r").expect("from 1 to male?").press("no\r").expect("Nothing is recorded yet");
    site.ok("patient show 1");
    screen.press("e2\r").expect("from 1 to 2?").press("yes\r").expect("Saved.").quit();
    site.ok("patient show 2");
}

#[test]
fn a_word_that_names_no_choice_or_several_is_refused() {
    let site = create_site_with_patient();
    let mut screen = site.workstation(&[]);
    screen.press("\rvto\r").expect("\"o\" could be on or off");
    screen.press("ut\t").expect("\"out\" is not one of");
    assert_eq!(site.json("visit 1")["visit"]["treatment"]["medication"], "unknown");
    screen.press(ESCAPE).press("16:database key\r").expect("someone who has left");
    let keys = site.read("home/keys");
    screen.press("no\r").expect("New account").quit();
    assert_eq!(site.read("home/keys"), keys);
}

#[test]
fn a_contact_is_typed_in_full_and_a_typed_number_replaces_the_prefilled_one() {
    let site = create_site_with_patient();
    site.ok("programming start 1 --hemisphere left --unit mA --limit 4 --contacts 1,2a,2b,2c");
    let mut screen = site.workstation(&[]);
    screen.press("\rvp\r").expect("no baseline yet").press("k2b\t2\r").expect("contact 2b, 2 mA");
    screen.press("k\t\t90\r").expect("contact 2b, 2 mA, 90 us").quit();
}

#[test]
fn a_name_or_number_typed_in_full_is_the_one_that_opens() {
    let site = Site::new();
    site.ok("patient add --id 112 --name Alpha");
    site.ok("patient add --id 12 --name Omega");
    site.draw("a-circle.csv", 1);
    site.draw("circle.csv", 2);
    let mut screen = site.workstation(&[]);
    screen.press("/12\r").expect("Omega, 12").press("icircle\r").expect("Import circle.csv").quit();
}

#[test]
fn correcting_a_dose_keeps_everything_else() {
    let site = create_site_with_patient();
    site.add_motor_examination("1", 56, "--at 2025-03-04T08:50 --medication off");
    site.ok("challenge dose 1 --mg 200 --at 2025-03-04T09:00:40 --minutes 45,90 --threshold 33");
    site.add_motor_examination("1", 31, "--at 2025-03-04T10:00 --medication on");
    let mut expected = site.json("challenge show 1");

    let mut screen = site.workstation(&[]);
    screen.press("\rV").expect("44.6%").press("L").expect("45,90").press("250\r").expect("with 250 mg").quit();
    expected["dose"]["mg"] = json!(250.0);
    assert_eq!(site.json("challenge show 1"), expected);
    assert_eq!(site.json("visit 1 --on 2025-03-04")["visit"]["treatment"]["medication"], "on");

    site.ok("challenge dose 1 --mg 150 --at 2025-03-04T09:00:40");
    expected["dose"]["mg"] = json!(150.0);
    assert_eq!(site.json("challenge show 1"), expected);
}

#[test]
fn correcting_todays_dose_from_a_script_keeps_its_time() {
    let site = create_site_with_patient();
    site.add_motor_examination("1", 56, "--medication off");
    let first = site.json("challenge dose 1 --mg 200");
    assert_eq!(site.json("challenge dose 1 --mg 250")["dose"]["at"], first["dose"]["at"]);
}

#[test]
fn every_other_form_that_corrects_opens_prefilled() {
    let site = create_site_with_patient();
    site.add_drawing("1", 1.0, 1, "--at 2025-01-01");
    site.ok("round anchor 1 7");
    site.add_motor_examination("1", 33, "--at 2025-03-04T08:50");
    let mut screen = site.workstation(&[]);
    screen.press("\rmw").expect("2025-03-04 08:50").press(ESCAPE).press("\r").expect("Saved MDS");
    screen.press("\x1b[B\ra").expect("An example for raters").press("\r").expect("example of tremor_score 7").quit();
}

#[test]
fn a_password_is_never_typed_in_clear_beside_a_prefilled_account() {
    let site = Site::new();
    let mut screen = site.screen(&[], &[]);
    screen.expect("Sign in").press(PASSWORD).expect("*************").press("\r").expect("0 patients");
    assert!(!screen.bytes().contains("horse"));
}

#[test]
fn a_two_digit_year_is_near_today_unless_it_is_a_birth_date() {
    let site = Site::new();
    let next_year = tremorlab::domain::now().year() + 1;
    let date = format!("15.01.{:02}", next_year % 100);
    site.ok(&format!("patient add --id 1 --name Synthetic --born {date}"));
    assert_eq!(site.json("patient show 1")["patient"]["born"], format!("{}-01-15", next_year - 100));
    assert_eq!(site.json(&format!("visit 1 --open --on {date}"))["visit"]["day"], format!("{next_year}-01-15"));
}

#[test]
fn a_time_with_an_offset_needs_no_seconds() {
    let recording = create_site_with_patient().add_drawing("1", 1.0, 1, "--at 2025-03-04T09:15+01:00");
    assert_eq!(recording["at"], "2025-03-04T09:15:00+01:00");
}

#[test]
fn the_clinic_sets_its_date_order_once() {
    let site = create_site_with_patient();
    site.fails("visit 1 --open --on 01/02/2025", "day first or month first");
    let mut screen = site.workstation(&[]);
    screen.press("6:date order\r\tmonth first\r").expect("Saved.");
    screen.press("1n2\rOther\r03/04/1950\r").expect("born 1950-03-04").quit();
    assert_eq!(site.json("visit 1 --open --on 01/02/2025")["visit"]["day"], "2025-01-02");

    site.ok("settings --date-order day-first");
    site.write("ambiguous.csv", "id,name,born\n3,Third,03/04/1950");
    site.write("american.csv", "id,name,born\n4,Fourth,03/04/1950\n5,Fifth,12/25/1950");
    for (file, patient, expected) in [("ambiguous", 3, "1950-04-03"), ("american", 4, "1950-03-04")] {
        site.ok(&format!("patient import {file}.csv"));
        assert_eq!(site.json(&format!("patient show {patient}"))["patient"]["born"], expected);
    }
    site.add_user("nurse", "clinician").fails("settings --date-order month-first", "admin role");
}

#[test]
fn files_marked_together_keep_the_hand_and_day_in_their_names() {
    let site = create_site_with_patient();
    site.draw("circle_2024-03-01_LEFT.csv", 1);
    site.draw("circle_2024-09-01_RIGHT.csv", 2);
    let both = "circle_2024-03-01_LEFT.csv circle_2024-09-01_RIGHT.csv";
    site.fails(&format!("import {both} --patient 1 --task circle --side right"), "is named left, not right");

    let mut screen = site.workstation(&[]);
    screen.press("\ricircle\t\t\r").expect("Import 2 files").press("\rcircle\r\r").expect("Filed 2 recordings").quit();
    let recordings = site.json("patient show 1")["recordings"].as_array().unwrap().clone();
    let saved = recordings.iter().map(|recording| (&recording["side"], &recording["at"].as_str().unwrap()[..10]));
    assert_eq!(Vec::from_iter(saved), [(&json!("left"), "2024-03-01"), (&json!("right"), "2024-09-01")]);

    site.draw("circle_ON.csv", 3);
    site.draw("circle_OFF.csv", 4);
    site.fails(
        "import circle_ON.csv circle_OFF.csv --patient 1 --task circle --side left --medication on",
        "ON and OFF",
    );
}

#[test]
fn a_thousand_with_a_comma_is_not_one() {
    let site = create_site_with_patient();
    let mut screen = site.workstation(&[]);
    screen.press("\rvdadd levodopa\r\t1,000\t1\r").expect("write 1000 or 1.000");
    screen.press(&format!("\x1b[A{CLEAR_FIELD}1000\r")).expect("equivalent 1000 mg").quit();
}
