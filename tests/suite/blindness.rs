//! A rater learns nothing but the drawing.

use std::collections::HashMap;

use tremorlab::stats::correlation;

use crate::support::{ESCAPE, Site};

/// Every command with arguments that would work for an admin, and with some that fail.
const COMMANDS: &str = "scans . --file|battery --patient ZQNUMBER|manifest x|today|visit ZQNUMBER|compare ZQNUMBER|\
    medication list ZQNUMBER|cohort|programming show 1|challenge show ZQNUMBER|correction list ZQNUMBER|\
    consent ZQNUMBER --give research|erase ZQNUMBER|report --patient ZQNUMBER -o r|report --cohort -o r|\
    ssh add rater x --authorized-keys k|ssh revoke boss --authorized-keys k|\
    patient list|patient list zq|patient show ZQNUMBER|patient add --id zqnumber --name x|\
    patient edit ZQNUMBER --notes x|patient import ZQFILE.csv|import ZQFILE.csv --patient 1 --task circle --side left|\
    recording show 41|recording withdraw 41 --reason x|recording unable --patient 1 --task circle --side left --reason refused|\
    rating add --patient 1 --scale hoehn_yahr 1|rating import ratings.csv --scale tremor_score|rating withdraw 1 --reason x|\
    round list|round add x|round close 1|round open 1|round anchor 41 1|agreement|train|jobs|jobs wait 1|jobs cancel 1|\
    jobs retry 1|model list|model needs|model show 1|model compare 1 1|model activate 1|model rollback 1|\
    model export 1 -o -|model import x|export -o -|export --identified -o -|audit|verify|user list|demo --keep|\
    user add x --role admin --new-password-file password|user roles rater --role admin|user disable boss|\
    user password boss --new-password-file password|scale add x|protocol list|protocol add x|round anchors|user recovery-key|\
    user change-key|user lock-after 5|backup|backup -o -|accept-clock|export --list|push https://localhost";

#[test]
fn no_marker_reaches_a_rater() {
    let site = Site::demo(10, 40);
    site.ok(
        "patient add --id ZQNUMBER --name ZQNAME --born 1931-07-19 --group ZQGROUP --study ZQSTUDY --notes ZQNOTES",
    );
    site.ok("simulate --task circle -o ZQFILE.csv");
    let context = "--task circle --side left --at 2011-11-13 --medication between --left-lead no-implant";
    site.ok(&format!("import ZQFILE.csv --patient ZQNUMBER {context} --device ZQDEVICE"));
    site.write("ratings.csv", "recording,rater,score\n41,ZQRATER,9\n");
    site.ok("rating import ratings.csv --scale tremor_score");
    site.ok("round close 1");
    site.ok("round add ZQROUND --recordings 41");
    let shown = site.ok("recording show 41") + &site.ok("patient list --json") + &site.ok("recording show 1");
    let markers = ["ZQ", "1931", "2011", "between", "left", "90%:", "Synthetic", "DEMO", "simulated", "Parkinson"];
    assert!(markers.iter().all(|marker| shown.contains(marker)), "a clinician sees every marker");

    let rater = site.add_user("rater", "rater");
    let mut seen = String::new();
    for command in COMMANDS.split('|') {
        for form in [command.to_owned(), format!("{command} --json")] {
            let output = rater.run(&form);
            let message = String::from_utf8(output.stderr).unwrap();
            assert!(
                output.status.code() == Some(1) && output.stdout.is_empty() && message.contains("role"),
                "{form}: {message}"
            );
            seen += &message;
        }
    }
    let ticket = rater.list("rate queue")[0]["ticket"].as_str().unwrap().to_owned();
    for action in ["show #", "show 41", "give # 11", "give 41 1", "cannot # ~", "give # 3", "undo #", "queue"] {
        let output = rater.run(&format!("rate {}", action.replace('#', &ticket)));
        seen += &String::from_utf8([output.stdout, output.stderr].concat()).unwrap().replace(&ticket, "");
    }

    let mut screen = rater.workstation(&[]);
    let steps = [
        ("134", "Your rounds"),
        ("?", "On this screen"),
        (ESCAPE, "Your rounds"),
        (":", "Do what?"),
        (ESCAPE, "Your rounds"),
        ("\r", "Can you see"),
        ("b", ": 1 of 1"),
        ("z\x1b[A ", "zoom x2"),
        (" a", "EXAMPLE"),
        ("\t?", "On this screen"),
        (ESCAPE, "EXAMPLE"),
        ("ac", "Why can it not"),
        ("1", "last of this queue"),
        ("u", "undid cannot rate"),
    ];
    steps.iter().for_each(|(keys, text)| {
        screen.press(keys).expect(text);
    });
    site.ok("recording withdraw 41 --reason ZQREASON");
    site.ok("round close 2");
    screen.press("5").expect("not stored");
    seen += &(screen.bytes() + &screen.visited);
    assert!(seen.contains("Deviation"));
    for marker in markers {
        assert!(!seen.contains(marker), "{marker} reached the rater");
    }
}

#[test]
fn queue_order_says_nothing_of_filing_order_and_repeats_stay_far_apart() {
    let site = Site::demo(20, 200);
    let (rater, admin) = (site.add_user("rater", "rater").clinic(), site.clinic());
    // The test tells drawings apart as a rater cannot: by their exact samples.
    let print = |trace: &tremorlab::measure::Trace| trace.path[0].x.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
    let filed = |id| {
        let pen = admin.open_recording(tremorlab::domain::RecordingId(id)).unwrap().1.unwrap();
        (print(&tremorlab::measure::Trace::new(&pen.track())), id as f64)
    };
    let shown = |view| if let tremorlab::measure::View::Trace(trace) = view { print(&trace) } else { panic!() };
    let ids: HashMap<_, _> = (1..=200).map(filed).collect();
    let (mut correlations, mut same_patient, mut neighbours) = (Vec::new(), 0, 0);
    for _ in 0..8 {
        let queue = rater.inboxes().unwrap().remove(0).queue;
        let order: Vec<f64> = queue.iter().map(|ticket| ids[&shown(rater.blind(*ticket).unwrap().0)]).collect();
        let places: Vec<f64> = (0..order.len()).map(|place| place as f64).collect();
        let visit_order: Vec<f64> = order.iter().map(|id| (id - 1.0) % 10.0).collect();
        correlations.extend([&order, &visit_order].map(|values| correlation(&places, values).unwrap()));
        same_patient += order
            .windows(2)
            .filter(|pair| ((pair[0] - 1.0) / 10.0).floor() == ((pair[1] - 1.0) / 10.0).floor())
            .count();
        neighbours += order.len() - 1;
        let distance = |(place, id): (usize, &f64)| order[place + 1..].iter().position(|other| other == id);
        let distances: Vec<usize> = order.iter().enumerate().filter_map(distance).collect();
        assert!((2..=45).contains(&distances.len()) && distances.iter().all(|between| *between >= 20), "{distances:?}");
    }
    // Each limit is five standard deviations from chance.
    assert!(correlations.iter().all(|r| r.abs() < 0.36), "{correlations:?}");
    assert!((same_patient as f64 / neighbours as f64 - 0.045).abs() < 0.026);
}
