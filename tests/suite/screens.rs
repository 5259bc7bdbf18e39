//! The binary on a pseudo-terminal at 80×24.

use crate::support::{ENTER, ESCAPE, PASSWORD, Site, eventually};

#[test]
fn the_whole_main_job_runs_from_the_keyboard() {
    let site = Site::empty();
    site.ok("simulate --task circle --seconds 25 --tremor-mm 3 --tremor-hz 6 --seed 100 -o first.csv");
    site.ok("simulate --task circle --seconds 25 --tremor-mm 8 --seed 101 -o later.csv");
    let mut screen = site.screen(&[], &[]);
    screen.expect("step 1 of 3").press(&format!("Test clinic\rboss\r{PASSWORD}\r{PASSWORD}\r")).expect("step 2 of 3");
    let key = screen.text().split_whitespace().find(|word| word.matches('-').count() == 7).unwrap().to_owned();
    screen
        .press(&key[key.len() - 4..])
        .press(ENTER)
        .expect("step 3 of 3: devices")
        .press(ENTER)
        .expect("Test clinic: 0 patients");

    screen.press("n00123\rZoë Marker\t27 Mar 1958\t\t\t\t\ty\r").expect("Zoë Marker, 00123, born 1958-03-27");
    screen.press("ifirst\rr\rc\r\r").expect("Path, 170 mm");
    let words: Vec<String> = screen.text().split_whitespace().map(Into::into).collect();
    let before = |unit: &str| words[words.iter().position(|word| word == unit).unwrap() - 1].parse::<f64>().unwrap();
    assert!((before("mm") - 3.0).abs() < 0.15 && (before("Hz.") - 6.0).abs() < 0.3);
    screen.press(ESCAPE).press("ifirst\rl\rc\r\r").expect("Not filed again");

    for patient in 0..12 {
        site.ok(&format!("patient add --id S{patient} --name Synthetic~{patient}"));
        for seed in 3 * patient..3 * patient + 3 {
            site.add_drawing(&format!("S{patient}"), 0.3 * 1.11f64.powi(seed as i32), seed, "");
        }
    }
    screen.press("4").expect("needs 30 more rated circles, from at least 10");
    screen.press("2\r").expect("Can you see this?").press("b").expect(": 1 of");
    let count: usize = screen.text().split(" 1 of ").nth(1).unwrap().split(';').next().unwrap().parse().unwrap();
    for number in 1..=count {
        // The rater knows only what the screen shows.
        let grade = screen.expect(&format!(": {number} of")).deviation_height().round();
        screen.press(&grade.to_string());
    }
    screen.expect("last of this queue").press(ESCAPE).press("4t\r\r").expect("made model 1");
    screen.press("\ra").expect("It now scores each new drawing");

    screen.press("1/zoe\r").expect("right circle").press("ilater\rl\rc\r\r").expect("(90%: ");
    let scores = |id: usize| site.json("patient show 00123")["recordings"][id]["scores"][0]["score"]["value"].as_f64();
    assert!(scores(1).unwrap() > eventually(|| scores(0)).unwrap() + 0.5);
    screen.press(":export\r\rwrite it\x1b[A\x1b[A\x1b[A\x1b[Aout.csv\r").expect("of 1 patient, pseudonymised").quit();
    let export = site.read("out.csv");
    assert!(export.contains("model-score,tremor_score") && !export.contains("Marker") && !export.contains("00123,"));
}

#[test]
fn the_demo_tours_switches_role_and_leaves_nothing_behind() {
    let site = Site::empty();
    let mut screen = site.screen(&["demo", "--patients", "12", "--drawings", "48"], &[]);
    screen
        .expect("A synthetic clinic (1 of 3)")
        .press("\r\r\r")
        .expect("12 patients")
        .press("\r")
        .expect("right circle, ON, mm");
    screen.press("RR").expect("with the roles: rater");
    assert!(!screen.text().contains("Patients"));
    screen.press("R5").expect("made model 2").quit();
    assert_eq!(std::fs::read_dir(site.path("")).unwrap().count(), 1);
}

#[test]
fn four_sizes_of_tremor_look_different_and_in_order() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    for (grade, tremor_mm) in [0.0, 0.5, 2.0, 8.0, 1.0].into_iter().enumerate() {
        site.add_drawing("1", tremor_mm, grade, "");
    }
    (0..4).for_each(|grade| drop(site.ok(&format!("round anchor {} {grade}", grade + 1))));
    for (theme, keys) in [("plain", "2\ra"), ("dark", "2\rba")] {
        let mut screen = site.workstation(&[("TREMORLAB_THEME", theme)]);
        screen.press(keys);
        let heights = [0, 1, 2, 3]
            .map(|grade| screen.press(&grade.to_string()).expect(&format!("grade {grade}")).deviation_height());
        assert!(heights.windows(2).all(|pair| pair[1] > pair[0] + 0.5), "{theme}: {heights:?}");
        assert_eq!(screen.bytes().contains(|glyph| ('\u{2800}'..='\u{28FF}').contains(&glyph)), theme == "dark");
    }
}

#[test]
fn no_color_is_honoured() {
    let site = Site::new();
    assert!(site.workstation(&[]).bytes().contains("38;5;"));
    assert!(!site.workstation(&[("NO_COLOR", "1")]).bytes().contains("8;5;"));
}

#[test]
fn the_whole_motor_examination_takes_a_key_a_field_and_one_to_save() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    let mut screen = site.workstation(&[]);
    screen.press("\rbmds\r").expect("3.18");
    let keys: String = "01234".chars().cycle().take(33).collect();
    screen.press(&keys).press(ENTER).expect("63/132");
    let grades = &site.json("patient show 1")["assessments"][0]["grades"];
    assert_eq!((grades.as_object().unwrap().len(), &grades["3.3a"], &grades["3.18"]), (33, &2.0.into(), &2.0.into()));
}

#[test]
fn two_raters_work_at_once_and_a_dropped_link_loses_nothing() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    (0..12).for_each(|seed| drop(site.add_drawing("1", 1.0, seed, "")));
    let raters = ["ann", "bob"].map(|name| site.add_user(name, "rater"));
    let mut screens = raters.each_ref().map(|rater| rater.workstation(&[]));
    for screen in &mut screens {
        screen.press("\rb12t3u45c267");
    }
    for mut screen in screens {
        screen.expect(": 9 of");
        let pid = rustix::process::Pid::from_raw(screen.child.process_id().unwrap() as i32).unwrap();
        rustix::process::kill_process(pid, rustix::process::Signal::HUP).unwrap();
        screen.child.wait().unwrap();
    }
    let history = site.json("patient show 1");
    for name in ["ann", "bob"] {
        let ratings =
            history["recordings"].as_array().unwrap().iter().flat_map(|one| one["ratings"].as_array().unwrap());
        let mut grades: Vec<_> = ratings
            .filter(|one| one["rater"] == name)
            .map(|one| one["value"].as_f64().map(|grade| grade as u8))
            .collect();
        grades.sort();
        assert_eq!(grades, [None, Some(1), Some(2), Some(4), Some(5), Some(6), Some(7), Some(10)]);
    }
    assert_eq!(raters[0].list("rate queue").len(), 4);
}

#[test]
fn a_list_that_scrolls_sends_under_two_kilobytes_a_key() {
    let site = Site::new();
    let name = |at: u32| blake3::hash(&at.to_le_bytes()).to_hex()[..16].to_owned();
    let row = |at: u32| format!("{},{at:02} {},19{}-0{}-1{}\n", name(at + 99), name(at), 30 + at, 1 + at % 9, at % 7);
    site.write("p.csv", format!("id,name,born\n{}", (0..40).map(row).collect::<String>()));
    site.ok("patient import p.csv");
    let mut screen = site.workstation(&[]);
    screen.press(&"\x1b[B".repeat(25)).expect(&name(25));
    for at in 26..40 {
        let before = screen.last_output().1;
        assert!(screen.press("\x1b[B").expect(&name(at)).last_output().1 - before < 2000);
    }
}

#[test]
fn a_scale_is_mended_and_a_wrong_medication_state_corrected() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    site.ok("visit 1 --medication off");
    site.add_drawing("1", 1.0, 0, "");
    let held = |list: &str| site.json("patient show 1")[list].as_array().unwrap().clone();
    let mut screen = site.workstation(&[]);
    screen.press("\rbmds\r12\r\r").expect("31 missing").press(&format!("m{}\r", "3".repeat(31))).expect("96/132");
    assert_eq!(held("assessments").len(), 1);
    screen.press("U\rslip\r").expect("31 missing");
    assert_eq!(held("assessments").len(), 1);

    screen.press("vt\x1b[D\r\x1b[A\x1b[A\x1b[D\r").expect("also for 2 earlier results").quit();
    assert_eq!(held("recordings")[0]["medication"], "on");
}

#[test]
fn an_import_takes_its_day_from_the_name_and_keeps_rare_options_aside() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    site.draw("circle_2019-03-27.csv", 1);
    let mut screen = site.workstation(&[]);
    screen.press("\ricircle\r").expect("More options");
    assert!(!screen.text().contains("Full pressure"));
    screen.press("\x0f").expect("Full pressure").press("\rr\rc\r\r").expect("right circle, 2019-03-27");
    screen.press("?").expect("What it shows").quit();
}

#[test]
fn the_audit_log_is_searched_and_holds_no_export_that_was_refused() {
    let site = Site::demo(2, 4);
    site.add_user("ann", "rater");
    site.fails("export -o home/keys", "part of a registry");
    site.ok("export -o out.csv");
    assert_eq!(site.list("audit EXPORT csv").len(), 1);
    site.workstation(&[]).press("6lann\r").expect("log: 1 row,").expect("added ann: rater").quit();

    site.ok("patient add --id 9 --name Zqname");
    let clerk = site.add_user("clerk", "admin");
    assert_eq!((site.list("audit zqname").len(), clerk.list("audit zqname").len()), (1, 0));
    assert!(!clerk.ok("audit --json").contains("Zqname"));
}

#[test]
fn a_person_is_asked_before_a_command_replaces_a_file() {
    let site = Site::empty();
    site.write("a.csv", "precious");
    for (answer, is_kept) in [("\r", true), ("y\r", false)] {
        let mut screen = site.screen(&["simulate", "--task", "circle", "-o", "a.csv"], &[]);
        screen.expect("Replace it?").press(answer);
        assert_eq!(screen.child.wait().unwrap().success(), !is_kept);
        assert_eq!(site.read("a.csv") == "precious", is_kept);
    }
}
