//! A routine visit, a challenge and a programming visit, played on a pseudo-terminal.

use tremorlab::device::bench::Chosen;
use tremorlab::device::serial::Kind;
use tremorlab::device::simulator::{Pretence, Stage};

use crate::support::{ENTER, ESCAPE, Site, format_minutes_ago};

/// A clinic with one patient, and a simulated wearable that lasts as long as the stage.
fn with_a_sensor() -> (Site, Stage) {
    let (site, stage) = (Site::new(), Stage::new(Pretence::default()));
    site.ok("patient add --id 007 --name Synthetic --born 1950-02-13");
    site.ok(&format!("devices add ximu3 {}", stage.plug_in(&Chosen::new(Kind::Ximu3, ""), 0).unwrap()));
    (site, stage)
}

#[test]
fn a_routine_visit_carries_its_treatment_to_each_recording() {
    let (site, _stage) = with_a_sensor();
    site.write(
        "own.toml",
        "id = 'circle'\nname = 'Own'\ndevice = 'inertial'\n[[tasks]]\ntask = 'rest-tremor'\nseconds = 6\nsay = 'Rest.'",
    );
    site.ok("protocol add own.toml");
    let mut screen = site.workstation(&[]);
    screen.press("\rv").expect("[ ]  Medication state").press("toff\t00:00\r").expect("[x]  Medication state");
    screen.press("dadd levodopa\r").expect("Add a drug").press("\t100\t3\r").expect("equivalent 300 mg");
    screen.press("r").expect("RIGHT rest-tremor: ready").press(ENTER).expect("Keep, and start the next");
    screen.press(ENTER).expect("Keep, and finish").press(ENTER).expect("0 items open");
    screen.press("C").expect("Closed.").press("8").expect("closed").quit();
    let recordings = site.json("patient show 007")["recordings"].as_array().unwrap().clone();
    assert!(
        recordings.len() == 2 && recordings.iter().all(|one| one["medication"] == "off" && one["dose_at"].is_string()),
        "{recordings:?}"
    );
    assert_eq!(site.add_drawing("007", 1.0, 1, "")["medication"], "off");
}

#[test]
fn a_challenge_is_timed_and_scored() {
    let site = Site::new();
    site.ok("patient add --id 007 --name Synthetic");
    let mut screen = site.workstation(&[]);
    screen.press("\rvl200\r").expect("baseline first").press(ESCAPE);
    screen.press(&format!("bmds\r{}w{}\r\r", "2".repeat(33), format_minutes_ago(12))).expect("66/132");
    screen.press(&format!("l200\t\t{}\r", format_minutes_ago(10))).expect("Challenge of 007: 30 min repeat at");
    screen.press(&format!("bmds\r{}\r", "1".repeat(33))).expect("50.0%").expect("30% threshold met");
    screen.press("\t").expect("% improvement").press("l").expect("No repeat is left").press("1").quit();
}

#[test]
fn a_programming_visit_steps_up_with_one_key() {
    let (site, _stage) = with_a_sensor();
    let mut screen = site.workstation(&[]);
    screen.press("\rvp\r").expect("acts on the RIGHT hand").press("VIM\tmA\t1\r").expect("left VIM lead, RIGHT hand");
    for (key, name, outcome) in [
        ("b", "Baseline, lead OFF", "Trial 1, baseline"),
        ("+", "contact 0, 0.5 mA", "Trial 2"),
        ("+", "contact 0, 1 mA", "Trial 3"),
    ] {
        screen
            .press(key)
            .expect(name)
            .expect("RIGHT postural-tremor: ready")
            .press(ENTER)
            .expect("Keep, and finish")
            .press(ENTER)
            .expect(outcome);
    }
    screen.press("espeech\tlasted\r").expect("aside").press("+").expect("limit of 1 mA");
    screen.press("k\r").expect("Leaves with contact 0, 0.5 mA").press("1").quit();
    assert_eq!(site.json("visit 007")["visit"]["treatment"]["left_lead"], "on");
}
