//! Rounds, scales, imported ratings and agreement.

use serde_json::{Value, json};
use tremorlab::domain::scale::Target;

use crate::support::Site;

fn grade_all(rater: &Site, grade: u8) {
    for item in rater.list("rate queue") {
        rater.ok(&format!("rate give {} {grade}", item["ticket"].as_str().unwrap()));
    }
}

#[test]
fn agreement_gives_the_check_values() {
    let site = Site::empty();
    let agreement = |first: &[u8], second: &[u8]| {
        let rows = first.iter().zip(second).enumerate().map(|(at, (a, b))| format!("r{at},A,{a}\nr{at},B,{b}\n"));
        site.write("t.csv", format!("recording,rater,score\n{}", rows.collect::<String>()));
        site.json("agreement t.csv")
    };
    let near = |value: &Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 5e-4;
    assert!(near(&agreement(&[1, 2, 3, 4, 5], &[3, 4, 5, 6, 7])["icc_2_1"], 0.556));
    assert!(near(&agreement(&[1, 2, 3, 4, 5], &[3, 4, 5, 6, 7])["raters"][1]["bias"]["value"], 2.0));
    assert!(near(&agreement(&[0, 1, 1, 4, 4, 0], &[0, 1, 4, 4, 1, 1])["pairs"][0]["quadratic_kappa"]["value"], 0.412));
    assert!(near(&agreement(&[1; 12], &[1, 1, 1, 1, 1, 1, 4, 4, 4, 4, 4, 4])["raters"][1]["drift"]["value"], 3.0));
    assert!(agreement(&[2, 2, 2], &[2, 2, 2])["icc_2_1"].is_null() && site.ok("agreement t.csv").contains("undefined"));
}

#[test]
fn a_large_disagreement_goes_to_a_third_rater_who_stays_out_of_the_agreement() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    (1..=3).for_each(|seed| drop(site.add_drawing("1", 1.0, seed, "")));
    let [_, _, third] = ["ann", "bob", "cy"].map(|name| site.add_user(name, "rater"));
    site.ok("round close 1");
    site.ok("round add Study --recordings 1,2,3 --raters ann,bob");
    assert!(third.list("rate queue").is_empty());
    site.write("r.csv", "file,rater,score\nd1.csv,ann,1\nd1.csv,bob,3\nd2.csv,ann,2\nD2.csv,Bob,5\n3,ann,7\n3,bob,7\n");
    site.ok("rating import r.csv --scale tremor_score");
    assert_eq!((third.list("rate queue").len(), &site.list("round list")[1]["awaiting_third_rater"]), (1, &json!(1)));
    grade_all(&third, 4);
    assert_eq!(
        site.json("recording show 2")["ratings"][2],
        json!({ "target": "tremor_score", "rater": "cy", "value": 4.0 })
    );
    assert_eq!(site.json("agreement")["raters"].as_array().unwrap().len(), 2);
}

#[test]
fn the_standing_round_takes_in_new_drawings_but_not_unfit_ones() {
    let site = Site::new();
    ["1", "2"].iter().for_each(|id| drop(site.ok(&format!("patient add --id {id} --name Synthetic"))));
    site.add_drawing("1", 1.0, 1, "");
    grade_all(&site, 2);
    site.add_drawing("2", 1.0, 2, "");
    site.ok("simulate --task spiral -o spiral.csv");
    assert_eq!(site.json("import spiral.csv --patient 1 --task circle --side left")["quality"]["verdict"], "retake");
    assert_eq!(site.list("rate queue").len(), 1);
    site.ok("patient edit 2 --decline care");
    assert!(site.list("rate queue").is_empty());
}

#[test]
fn an_even_round_takes_in_the_rare_severe_drawings() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    (0..30).for_each(|seed| drop(site.add_drawing("1", [4.0, 20.0].get(seed).copied().unwrap_or(0.6), seed, "")));
    site.ok("round close 1");
    site.ok("round add Even --even 5");
    grade_all(&site, 1);
    let recordings = site.json("patient show 1")["recordings"].as_array().unwrap().clone();
    let rated: Vec<bool> = recordings.iter().map(|one| one["ratings"] != json!([])).collect();
    assert!(rated[0] && rated[1] && rated.iter().filter(|rated| **rated).count() == 5);
}

#[test]
fn a_total_is_prorated_over_three_missing_fields_and_withheld_beyond() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    let total = |missing: usize| {
        let grades =
            ["2"; 10].into_iter().chain(["1"; 23].into_iter().skip(missing)).chain(["x"; 4].into_iter().take(missing));
        let saved =
            site.json(&format!("rating add --patient 1 --scale mds-updrs3 {}", grades.collect::<Vec<_>>().join(",")));
        saved["totals"].as_array().unwrap().last().unwrap()["points"].as_f64()
    };
    assert_eq!([total(0), total(3), total(4)], [Some(43.0), Some(44.0), None]);
    site.fails("rating add --patient 1 --scale hoehn_yahr 3.5", "not a grade");
    site.fails("rating add --patient 1 --scale updrs 1", "choose one of");
}

#[test]
fn a_clinics_own_scale_takes_ratings_from_a_spreadsheet_and_labels_drawings() {
    let site = Site::new();
    let scale = "id = 'own'\nversion = 1\nname = 'Own'\n\
        items = [{ id = '1', label = 'Hand', sites = ['right', 'left'], shown_by = ['circle'] }, { id = '2', label = 'Head' }]";
    site.write("own.toml", scale);
    site.ok("scale add own.toml");
    site.fails("scale add own.toml", "higher");
    site.ok("patient add --id 007 --name Synthetic");
    for (seed, options) in
        ["2020-03-27 --medication off", "2020-03-27 --medication on", "2020-03-28 --medication off"].iter().enumerate()
    {
        site.add_drawing("007", 1.0, seed, &format!("--at {options}"));
    }
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "Clinic ratings").unwrap();
    sheet.write_row(2, 0, ["Patient ID", "Date", "Medication", "1A", "1b", "Item 2", "Comment"]).unwrap();
    sheet.write_row(3, 0, ["007", "27.03.2020", "OFF"]).unwrap().write_row(3, 3, [3, 1, 0]).unwrap();
    book.save(site.path("wide.xlsx")).unwrap();
    assert_eq!(
        site.json("rating import wide.xlsx --scale own"),
        json!({ "added": 1, "already_here": 0, "columns_not_read": ["Comment"] })
    );
    let long = "patient,date,medication,item,side,score\n007,2020-03-27,off,1,R,3\n007,2020-03-27,off,1b,,1\n007,2020-03-27,off,2,,0\n";
    site.write("long.csv", long);
    assert_eq!(site.json("rating import long.csv --scale own")["already_here"], 1);
    site.write("bad.csv", long.replace("1,R,3", "1,,3"));
    site.fails("rating import bad.csv --scale own", "row 2: give the side");
    let readiness = site.clinic().readiness().unwrap();
    let own = readiness.iter().find(|one| one.target == Target::from("own:1".to_owned())).unwrap();
    assert_eq!(own.rated_recordings, 1, "only the drawing of that day and treatment is labelled");
}

#[test]
fn a_standing_round_holds_what_a_listed_one_may() {
    let site = Site::new();
    for (seed, id) in ["kept", "withdrawn", "declined", "relented"].into_iter().enumerate() {
        site.ok(&format!("patient add --id {id} --name Synthetic"));
        site.add_drawing(id, 1.0, seed, "");
    }
    site.ok("round add All --recordings 1,2,3,4");
    site.ok("recording withdraw 2 --reason wrong");
    site.ok("consent declined relented --decline care");
    site.ok("consent relented --give care");
    let sizes: Vec<_> = site.list("round list").iter().map(|round| round["recordings"].clone()).collect();
    assert_eq!(sizes, [2, 2]);
}
