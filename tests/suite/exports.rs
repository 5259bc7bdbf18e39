//! What exports hold and hide. `tests/peers/test_exports.py` gives them to other people's validators.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use chrono::{Datelike, Days};

use crate::support::{ESCAPE, Site, rows};

/// Each file's text, by name; an archive's are unpacked.
fn contents(site: &Site, name: &str) -> BTreeMap<String, String> {
    let Ok(mut archive) = zip::ZipArchive::new(std::fs::File::open(site.path(name)).unwrap()) else {
        return [(name.into(), site.read(name))].into();
    };
    let entry = |at| {
        let (mut file, mut bytes) = (archive.by_index(at).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.enclosed_name().unwrap().display().to_string(), String::from_utf8_lossy(&bytes).into())
    };
    (0..zip::ZipArchive::new(std::fs::File::open(site.path(name)).unwrap()).unwrap().len()).map(entry).collect()
}

#[test]
fn no_marker_and_no_true_date_is_in_any_pseudonymised_format() {
    let site = Site::new();
    site.ok("patient add --id ZQNUMBER --name ZQNAME --born 1931-07-19 --notes ZQNOTES --consent research");
    // Its clock counts from 1970, as some devices' do, and starts on the day of the visit.
    let row = |at: u32| format!("{:.2},{},{}\n", 1_321_178_400.0 + f64::from(at) / 100.0, at % 50, at % 70);
    site.write("ZQFILE.csv", format!("time_s,x_mm,y_mm\n{}", (0..2500).map(row).collect::<String>()));
    site.ok("simulate --task paper-spiral -o ZQSCAN.png");
    site.ok("simulate --task finger-tap -o ZQTAP.csv");
    let context = "--patient ZQNUMBER --side left --at 2011-11-13~10:43";
    for (file, task) in [("ZQFILE.csv", "circle"), ("ZQSCAN.png", "paper-spiral"), ("ZQTAP.csv", "finger-tap")] {
        site.ok(&format!("import {file} --task {task} {context} --device ZQDEVICE"));
    }
    site.write("ratings.csv", "recording,rater,score\n1,ZQRATER,9\n");
    site.ok("rating import ratings.csv --scale tremor_score");
    site.add_user("ZQUSER", "clinician").ok("rating add --patient ZQNUMBER --scale hoehn_yahr --at 2011-11-13 2");
    let markers = ["zq", "1931-07", "2011-11-13", "20111113", "10:43", "13211784", "png"];
    let found = |options: &str| {
        site.write("out", site.run(&format!("export {options} -o -")).stdout);
        let all = format!("{:?}", contents(&site, "out")).to_lowercase();
        assert!(all.contains("finger") || options.contains("dictionary"), "{options}");
        markers.into_iter().filter(|marker| all.contains(marker)).collect::<Vec<_>>()
    };
    for format in ["csv", "csv --rows visit", "xlsx", "xlsx --rows visit", "dictionary", "fhir", "bids", "redcap"] {
        assert_eq!(found(&format!("--format {format}")), [""; 0], "{format}");
        assert!(format == "dictionary" || found(&format!("--format {format} --identified")).len() >= 3, "{format}");
    }
    site.fails("export --format reports -o reports", "must be identified");
}

#[test]
fn a_name_is_never_a_formula_markup_or_a_path() {
    let site = Site::new();
    site.ok("patient add --id ../=1 --name =1+1 --group <script>&\"");
    site.add_drawing("../=1", 1.0, 1, "");
    let all = |format: &str| {
        site.write("out", site.run(&format!("export --identified --format {format} -o -")).stdout);
        contents(&site, "out")
    };
    for (format, file) in [("csv", "out"), ("redcap", "records.csv"), ("bids", "participants.tsv")] {
        assert!(all(format)[file].contains("'=1+1"), "{format}");
    }
    let sheet = &all("xlsx")["xl/worksheets/sheet1.xml"];
    assert!(sheet.contains("<t>=1+1</t>") && sheet.contains("&lt;script&gt;&amp;") && !sheet.contains("<f>"));
    assert!(all("reports").iter().all(|(name, pdf)| name.starts_with("report-1-") && pdf.starts_with("%PDF")));
}

#[test]
fn the_rows_of_visits_hold_every_value_of_the_long_table() {
    let site = Site::demo(3, 24);
    site.add_drawing("DEMO-001", 1.0, 1, "--at 2020-01-01 --medication off");
    site.add_drawing("DEMO-001", 2.0, 2, "--at 2020-01-01 --medication off");
    let table = |options: &str| rows(&String::from_utf8(site.run(&format!("export {options} -o -")).stdout).unwrap());
    let (long, wide) = (table(""), table("--rows visit"));
    let meanings: HashMap<_, _> =
        table("--rows visit --format dictionary").into_iter().map(|row| (row["name"].clone(), row)).collect();
    assert!(wide[0].keys().all(|column| meanings.contains_key(column)));
    assert_eq!(meanings["circle_right_off_no2_tremor_amplitude_mm"]["unit"], "mm");
    for visit in &wide {
        let own = long.iter().filter(|row| (&row["patient"], &row["date"]) == (&visit["patient"], &visit["date"]));
        let mut expected: Vec<_> = own.map(|row| &row["value"]).filter(|value| !value.is_empty()).collect();
        let values = visit.iter().filter(|(name, value)| {
            !long[0].contains_key(*name) && !value.is_empty() && !name.ends_with("tremor_found")
        });
        let mut values: Vec<_> = values.map(|(_, value)| value).collect();
        [&mut expected, &mut values].into_iter().for_each(|all| all.sort());
        assert!(!values.is_empty() && values == expected);
    }
    let found = |row: &&HashMap<String, String>| row["circle_right_off_tremor_found"] == "true";
    assert!(wide.iter().filter(found).all(|row| !row["circle_right_off_tremor_amplitude_mm"].is_empty()));
    let marked: Vec<_> = long.iter().enumerate().filter(|(_, row)| row["last_row"] == "true").collect();
    assert!(marked.len() == 1 && marked[0].0 == long.len() - 1);
}

#[test]
fn two_months_exports_join_and_a_saved_one_follows_the_calendar() {
    let (site, today) = (Site::new(), chrono::Local::now().date_naive());
    let last = today - Days::new(today.day().into());
    site.ok("patient add --id 1 --name Synthetic --consent research");
    site.add_drawing("1", 1.0, 1, &format!("--at {last}"));
    site.add_drawing("1", 1.0, 2, "");
    site.ok("rating add --patient 1 --scale hoehn_yahr 2");
    let values = |filter: &str| {
        site.ok(&format!("export -o out.csv {filter}"));
        let row = |row: HashMap<String, String>| ["patient", "date", "event", "value"].map(|name| row[name].clone());
        rows(&site.read("out.csv")).into_iter().map(row).collect::<Vec<_>>()
    };
    site.ok("export --identified --last-month --save Monthly");
    let months = [values("--saved monthly"), values(&format!("--saved monthly --from {today}"))];
    assert!(months.iter().all(|month| !month.is_empty()) && months.concat() == values("--identified"));
    assert!(values("--task spiral").is_empty() && values("--task circle").len() == 2 * months[0].len());
    assert!(site.ok("export --preview --last-month").contains(&format!("{} values from 1 visit", months[0].len())));

    let mut screen = site.workstation(&[]);
    screen.press("6Emon\r").expect("last month").press("\r").expect("from 1 visit");
    screen
        .press("write it\x1b[A\x1b[A\x1b[A\x1b[Ascreen\r")
        .expect("It is in")
        .press("E")
        .expect("FHIR")
        .press(ESCAPE)
        .quit();
    assert_eq!(rows(&site.read("screen.csv")).len(), months[0].len());
    site.ok("export --forget monthly");
    site.fails("export --saved monthly -o -", "no saved export");
}

#[test]
fn a_challenge_and_a_trial_keep_their_doses_and_settings() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic --consent research");
    site.ok("medication add 1 levodopa --mg 100 --times 3 --on 2025-01-01");
    site.add_drawing("1", 4.0, 1, "--at 2025-03-01~09:00");
    site.ok("visit 1 --on 2025-03-01 --medication off --also-earlier");
    site.ok("challenge dose 1 --mg 200 --at 2025-03-01~09:10");
    site.add_drawing("1", 1.0, 2, "--at 2025-03-01~09:40 --medication on");
    site.ok("programming start 1 --hemisphere left --target VIM --unit mA --limit 4 --step 0.5");
    site.ok("simulate --task postural-tremor -o trial.csv");
    site.ok("programming try 1 trial.csv --contact 2 --amplitude 1.5 --pulse-us 60 --hz 130");
    site.ok("export -o out.csv");
    let names = "medication levodopa_equivalent_mg challenge_mg minutes_since_dose trial_contact trial_amplitude";
    let said = |row: &HashMap<String, String>| names.split(' ').map(|name| row[name].clone() + ";").collect::<String>();
    let mut events: Vec<_> = rows(&site.read("out.csv")).iter().map(said).collect();
    events.dedup();
    assert_eq!(events, ["off;300;200;-10;;;", "on;300;200;30;;;", "unknown;300;;;2;1.5;"]);
    site.fails("export --format csv -o out.xlsx", "no .xlsx file");
}

#[test]
fn a_redcap_instance_keeps_its_number() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic --consent research");
    let numbers = || -> HashMap<String, String> {
        site.ok("export --format redcap -o out.zip");
        let records = rows(&contents(&site, "out.zip")["records.csv"]);
        records[1..].iter().map(|row| (row["redcap_repeat_instance"].clone(), row["event"].clone())).collect()
    };
    site.add_drawing("1", 1.0, 1, "--at 2025-02-01");
    site.add_drawing("1", 1.0, 2, "--at 2025-03-01");
    let before = numbers();
    site.ok("recording withdraw 1 --reason wrong");
    site.add_drawing("1", 1.0, 3, "--at 2025-01-01");
    let after = numbers();
    assert!(after["2"] == before["2"] && after.contains_key("3") && after.len() == 2);
}

#[test]
fn an_export_that_fails_leaves_no_file_and_no_whole_archive() {
    let site = Site::demo(2, 8);
    site.decrypted().execute("DELETE FROM chunk WHERE recording = 8", ()).unwrap();
    for name in ["folder", "out.zip"] {
        site.fails(&format!("export --format bids -o {name}"), "damaged");
    }
    assert_eq!(site.path("").read_dir().unwrap().count(), 2, "only the password and the registry");
    let streamed = site.run("export --format bids -o -").stdout;
    assert!(streamed.starts_with(b"PK") && zip::ZipArchive::new(std::io::Cursor::new(streamed)).is_err());
}
