//! Patients and recordings, from a script.

use crate::support::Site;

#[test]
fn analyze_needs_no_registry_and_goes_on_past_a_bad_file() {
    let site = Site::empty();
    site.ok("simulate --task circle --tremor-mm 4 -o a.csv");
    let result = site.json("analyze a.csv --task circle");
    assert!((result["measures"]["tremor_amplitude_mm"].as_f64().unwrap() - 4.0).abs() < 0.2);
    assert_eq!((&result["quality"]["verdict"], result["measures"].as_object().unwrap().len()), (&"good".into(), 35));
    let output = site.run("analyze gone.csv a.csv --task circle --json");
    assert_eq!((output.status.code(), serde_json::from_slice(&output.stdout).ok()), (Some(1), Some(result)));
    assert_eq!(site.run("analyze a.csv --task square").status.code(), Some(2));
    site.fails("patient list", "tremorlab init");
    site.fails("", "need a terminal");
}

#[test]
fn the_same_samples_are_filed_once_and_an_import_is_all_or_nothing() {
    let site = Site::new();
    ["00123", "123"].iter().for_each(|id| drop(site.ok(&format!("patient add --id {id} --name Synthetic"))));
    assert_eq!(site.add_drawing("00123", 2.0, 1, "")["is_new"], true);
    site.write("again.csv", format!("Tablet export\n\n{}", site.read("d1.csv").replace(',', ";").replace('.', ",")));
    site.ok("simulate --task circle -o new.csv");
    let import = |files: &str, patient: &str| format!("import {files} --patient {patient} --task circle --side left");
    assert_eq!(site.json(&import("again.csv", "00123"))["is_new"], false);
    site.fails(&import("new.csv again.csv", "123"), "already recording 1 of patient 00123");
    site.fails(&import("new.csv password", "123"), "Nothing was imported");
    site.fails(&(import("new.csv", "123") + " --at 2999-01-01"), "future");
    assert_eq!(site.json("patient show 123")["recordings"], serde_json::json!([]));
    site.ok("recording withdraw 1 --reason wrong~patient");
    assert_eq!(site.json(&import("again.csv", "123"))["is_new"], true);
    assert_eq!(site.json("patient show 00123")["recordings"], serde_json::json!([]));
}

#[test]
fn a_patient_table_is_read_as_people_save_it() {
    let site = Site::new();
    site.write(
        "a.csv",
        "Ward list\n\nMRN;Full Name;DOB;Sex;Consent\n007;Müller, Zoë;01/02/1950;F;Research\n;;;;\n8;Li;27/03/1958;m;\n",
    );
    assert_eq!(site.json("patient import a.csv")["added"], 2);
    assert_eq!(site.json("patient import a.csv")["already_here"], 2);
    let found = &site.list("patient list zoe muller")[0];
    assert_eq!([&found["id"], &found["born"], &found["sex"]], ["007", "1950-02-01", "female"]);
    assert_eq!(found["consent"]["research"], true);
    site.write("b.csv", "id,name,born\n9,A,01/02/1950\n");
    site.fails("patient import b.csv", "row 2: \"01/02/1950\" could be day first or month first");
    site.write("c.csv", "id,name\n10,B\n8,Not Li\n");
    site.fails("patient import c.csv", "already registered");
    assert_eq!(site.list("patient list").len(), 2);
    assert!(site.ok("patient add --id 11 --name ZOE~MULLER --born 1.2.1950").contains("007 has the same birth date"));
    assert!(!site.ok("patient add --id 12 --name Zoe~Muller --born 1999-01-01").contains(" has the same"));
    assert!(site.ok("patient add --id 13 --name zoé~muller").contains("11 has the same name, and no birth date"));
    assert!(!site.ok("patient add --id 14 --name Zoe").contains(" has the same"));
}

#[test]
fn evaluate_finds_a_planted_line_and_cannot_learn_who_is_who() {
    use rand::RngExt;
    let (site, mut random) = (Site::empty(), tremorlab::stats::random(1, 0));
    let mut table = format!("who,signal,mood,a{}\n", (0..40).map(|who| format!(",is{who}")).collect::<String>());
    for who in 0..40 {
        let mood: f64 = random.random();
        for _ in 0..8 {
            let (a, flags) = (random.random::<f64>(), (0..40).map(|other| format!(",{}", u8::from(other == who))));
            table +=
                &format!("p{who},{},{mood},{a}{}\n", 3.0 * a + 0.1 * random.random::<f64>(), flags.collect::<String>());
        }
    }
    site.write("t.csv", table);
    assert!(site.json("evaluate t.csv --target signal --group who")["metrics"]["rmse"].as_f64().unwrap() < 0.04);
    assert_eq!(site.json("evaluate t.csv --target mood --group who")["beats_baseline"], false);
}

#[test]
fn the_headline_tells_a_tremor_from_a_physiological_oscillation() {
    let site = Site::empty();
    let cases = [
        ("rest-tremor", "--tremor-mm 0.2", "No visible tremor: physiological, 0.2"),
        ("rest-tremor", "--tremor-mm 0 --physiological-mm 0.3", "No visible tremor: physiological"),
        ("rest-tremor", "--tremor-mm 15", "Estimated grade 2."),
        ("spiral", "--tremor-mm 3 --tremor-hz 3.4 --irregular", "Estimated grade 1."),
        ("gait", "--freezes 2", "2 freezes"),
        ("gait", "", "0 freezes"),
        ("finger-tap", "--brisk --slowness 0 --tremor-mm 0", "0 hesitations"),
    ];
    for (index, (task, options, expected)) in cases.into_iter().enumerate() {
        site.ok(&format!("simulate --task {task} {options} -o {index}.csv"));
        let text = site.ok(&format!("analyze {index}.csv --task {task}"));
        assert!(text.contains(expected), "{task} {options}: {text}");
    }
    let quality = &site.json("analyze 2.csv --task rest-tremor")["quality"];
    assert_eq!(quality["codes"], serde_json::json!(["strongest_sensor"]));
}
