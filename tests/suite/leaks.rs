//! What must not leave the clinic, or stay behind on its disks.

use std::os::unix::fs::PermissionsExt;

use crate::support::{PASSWORD, Site, eventually, files_under, rows};

#[test]
fn a_pseudonymised_export_never_selects_by_true_date() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic --consent research");
    site.add_drawing("1", 1.0, 1, "--at 2025-01-10");
    site.add_drawing("1", 1.0, 2, "--at 2025-07-10");
    for filter in ["--from 2025-01-10", "--to 2025-01-10", "--last-month"] {
        site.fails(&format!("export {filter} -o out.csv"), "--shifted-from");
        site.fails(&format!("export {filter} --save monthly"), "--shifted-from");
    }
    assert!(!site.path("out.csv").exists());
    assert!(site.ok("export --to 2025-01-10 --preview").contains("from 1 visit"));
    assert!(site.ok("export --to 2025-01-10 --identified -o out.csv").contains("from 1 visit"));

    site.ok("export -o out.csv");
    let shifted_day = rows(&site.read("out.csv"))[0]["date"].clone();
    site.ok(&format!("export --shifted-from {shifted_day} --shifted-to {shifted_day} -o out.csv"));
    let selected = rows(&site.read("out.csv"));
    assert!(!selected.is_empty() && selected.iter().all(|row| row["date"] == shifted_day));
}

#[test]
fn a_pseudonymised_export_holds_the_diagnosis_code_and_never_its_text() {
    let site = Site::new();
    let texts = ["essential~hypertension,~wife~ZQNAME", "Essential~Tremor", "Holmes"];
    for (index, text) in texts.into_iter().enumerate() {
        site.ok(&format!("patient add --id {index} --name Synthetic{index} --consent research --group {text}"));
        site.add_drawing(&index.to_string(), 1.0, index, "");
    }
    let export_group = |patient: usize, options: &str| {
        site.ok(&format!("export --patient {patient} {options} -o out.csv"));
        rows(&site.read("out.csv"))[0]["group"].clone()
    };
    assert_eq!([0, 1, 2].map(|patient| export_group(patient, "")), ["other", "essential-tremor", "other"]);
    assert_eq!(export_group(2, "--identified"), "Holmes");

    site.fails("diagnosis add tremor --synonyms ET", "already means essential-tremor");
    site.ok("diagnosis add holmes-tremor --synonyms Holmes");
    site.ok("patient edit 0 --diagnosis-code dystonia");
    site.fails("patient edit 1 --diagnosis-code dystonia", "means essential-tremor");
    assert_eq!([0, 2].map(|patient| export_group(patient, "")), ["dystonia", "holmes-tremor"]);
}

#[test]
fn only_essential_tremor_gets_the_published_threshold() {
    let site = Site::new();
    for (patient, text, expected) in [(1, "essential~hypertension", None), (2, "ET", Some("better"))] {
        site.ok(&format!("patient add --id {patient} --name Synthetic{patient} --group {text}"));
        for (visit, tremor_mm) in [(1, 6), (7, 1)] {
            for trial in 0..4 {
                let seed = 100 * patient + 10 * visit + trial;
                site.ok(&format!("simulate --task spiral --tremor-mm {tremor_mm} --seed {seed} -o {seed}.csv"));
                site.ok(&format!(
                    "import {seed}.csv --patient {patient} --task spiral --side left --at 2025-0{visit}-10"
                ));
            }
        }
        assert_eq!(site.json(&format!("compare {patient}"))["measures"][0]["call"].as_str(), expected);
    }
}

#[test]
fn an_empty_study_selects_nobody() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    site.add_drawing("1", 1.0, 1, "");
    site.fails("consent --study= --give research", "fill in the study");
    site.fails("export --study= --identified -o -", "fill in the study");
    assert!(site.json("patient show 1")["patient"]["consent"]["research"].is_null());
}

#[test]
fn a_model_with_a_patients_grade_or_free_text_stays_in_the_clinic() {
    let site = Site::demo(12, 48);
    let forest = site.json("train --model forest --wait")["model"].clone();
    site.fails(&format!("model export {forest} -o model"), "stays here");

    for number in 1..=12 {
        site.ok(&format!("patient edit DEMO-{number:03} --group ZQ{}", number % 2));
    }
    let classifier = site.json("train --target group --model lda --wait")["model"].clone();
    site.fails(&format!("model export {classifier} -o model"), "free text");
    assert!(!site.path("model").exists());
}

#[test]
fn a_password_that_is_easy_to_guess_is_refused() {
    let site = Site::new();
    for password in ["password", "        ", "12345678", "Password1", "tremorlab1", "annabelle1"] {
        site.write("new", password);
        site.fails("user add annabelle --role rater --new-password-file new", "choose a");
    }
}

#[test]
fn failed_sign_ins_are_audited_and_delayed() {
    let site = Site::new();
    site.write("password", "not the password");
    for _ in 0..3 {
        site.fails("patient list", "wrong account name or password");
    }
    site.signed_in_as("ZQMISTYPED").fails("patient list", "wrong account name or password");
    assert!(!site.read("home/sign-in-failures.json").to_lowercase().contains("zqmistyped"));
    site.write("password", PASSWORD);
    let audited = site.ok("audit sign-in-failed");
    assert!(
        audited.contains("3 failed attempts as boss") && audited.contains("1 failed attempt as (unknown"),
        "{audited}"
    );
    assert_eq!(site.list("audit sign-in-failed").len(), 2);
}

#[test]
fn the_keys_file_changes_only_with_its_audit_row() {
    let site = Site::new();
    let keys = site.read("home/keys");
    let trigger = "CREATE TRIGGER crash BEFORE INSERT ON audit WHEN new.action <> 'sign-in'
        BEGIN SELECT raise(ABORT, 'crash'); END";
    site.decrypted().execute_batch(trigger).unwrap();
    site.write("new", "another long phrase");
    site.fails("user password boss --new-password-file new", "crash");
    site.fails("user add intruder --role admin --new-password-file new", "crash");
    assert_eq!(site.read("home/keys"), keys);
}

#[test]
fn a_killed_export_leaves_no_names_behind() {
    let site = Site::demo(20, 200);
    std::fs::create_dir(site.path("out")).unwrap();
    for (options, may_leave_draft) in [("--format bids -o out/all.zip", false), ("--format bids -o out/all", true)] {
        let mut export = site.command(&format!("export --identified {options}")).spawn().unwrap();
        let has_open_output = || {
            let descriptors = std::fs::read_dir(format!("/proc/{}/fd", export.id())).ok()?;
            descriptors
                .flatten()
                .find(|entry| entry.path().read_link().is_ok_and(|path| path.starts_with(site.path("out"))))
        };
        eventually(has_open_output).unwrap();
        export.kill().unwrap();
        assert!(!export.wait().unwrap().success());
        if may_leave_draft {
            site.ok("patient list");
        }
        assert_eq!(site.path("out").read_dir().unwrap().count(), 0, "{:?}", files_under(&site.path("out")));
    }
    site.ok("export -o out/all.csv");
    assert_eq!(site.path("out/all.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
