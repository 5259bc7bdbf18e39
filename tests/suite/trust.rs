//! Nothing leaks, and nothing is lost.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Site, files_under, rows};

#[test]
fn no_name_is_in_any_file_but_an_identified_export() {
    let site = Site::demo(10, 40);
    // An open session keeps the write-ahead log on disk.
    let _session = site.clinic();
    site.ok("patient add --id ZQNUMBER --name ZQNAME --notes ZQNOTES --consent research");
    site.add_drawing("ZQNUMBER", 2.0, 1, "");
    site.ok("train --model ensemble --preset single --wait");
    site.ok("model export 2 -o model.bin");
    site.ok("export -o masked.csv");
    site.ok("export --identified -o named.csv");
    let files = files_under(&site.path(""));
    assert!(["registry.db-wal", "cache.db", "keys"].iter().all(|name| files.contains(&site.path("home").join(name))));
    for file in files.iter().filter(|file| !file.ends_with("password")) {
        let bytes = std::fs::read(file).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes).to_lowercase();
        for marker in ["zqname", "zqnumber", "synthetic 001"] {
            assert_eq!(text.contains(marker), file.ends_with("named.csv"), "{marker} in {file:?}");
        }
    }
    let model = std::fs::read(site.path("model.bin")).unwrap();
    let unpacked = String::from_utf8(zstd::decode_all(&model[b"tremorlab model 1\n".len()..]).unwrap()).unwrap();
    assert!(
        unpacked.contains("weights")
            && !["patient", "recording", "label", "Synthetic"].iter().any(|word| unpacked.contains(word))
    );
    for (name, mode) in [("home", 0o700), ("named.csv", 0o600)] {
        assert_eq!(site.path(name).metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn a_pseudonymised_export_shifts_dates_keeps_intervals_and_needs_consent() {
    let site = Site::new();
    site.ok("patient add --id A --name Aa --born 1920-01-01 --group =cmd()");
    site.ok("patient add --id B --name Bb");
    site.add_drawing("A", 2.0, 1, "--at 2020-03-01");
    site.add_drawing("B", 2.0, 2, "");
    site.ok("recording unable --patient A --task circle --side left --reason too-severe --at 2020-03-31");
    site.fails("export -o out.csv", "--consent research");
    assert!(!site.path("out.csv").exists());
    site.ok("patient edit A --consent research");
    assert!(site.ok("export -o out.csv").contains("Left out for lack of research consent: 1"));
    let rows = rows(&site.read("out.csv"));
    let (first, last) = (&rows[0], &rows[rows.len() - 1]);
    let day = |text: &str| text.parse::<chrono::NaiveDate>().unwrap();
    assert!((1..=365).contains(&(day("2020-03-01") - day(&first["date"])).num_days()));
    assert_eq!((day(&last["date"]) - day(&first["date"])).num_days(), 30);
    assert_eq!(
        [&last["absent_because"], &last["value"], &last["age_years"], &last["group"]],
        ["too-severe", "", "90", "other"]
    );
    assert!(rows.iter().all(|row| row["patient"] == first["patient"] && row["patient"].starts_with("P-")));
    assert!(site.ok("export -o -").starts_with(&site.read("out.csv")));
    assert!(site.ok("export --identified -o -").contains("'=cmd()"));
}

#[test]
fn only_a_live_password_or_the_recovery_key_opens_the_registry() {
    let site = Site::empty();
    site.write("key", site.json("init")["recovery_key"].as_str().unwrap().to_lowercase());
    site.fails("init", "already a registry");
    let nurse = site.add_user("nurse", "clinician");
    nurse.ok("patient list");
    nurse.fails("export -o -", "admin role");
    site.ok("user disable nurse");
    nurse.fails("patient list", "wrong account name or password");
    site.fails("user disable boss", "last admin");
    site.write("password", "another password");
    site.fails("patient list", "wrong account name or password");
    site.fails("user recover boss --recovery-key-file password --new-password-file password", "not this registry's");
    site.ok("user recover boss --recovery-key-file key --new-password-file password");
    assert!(site.ok("audit --json").contains("with the recovery key"));
}

#[test]
fn verify_finds_changed_samples_and_a_changed_audit_row() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    site.add_drawing("1", 1.0, 1, "");
    site.ok("verify");
    let connection = site.decrypted();
    assert!(connection.execute("UPDATE audit SET action = 'x'", ()).is_err());
    let tampering =
        "DELETE FROM chunk WHERE channel = 'pressure'; UPDATE audit_detail SET detail = 'x' WHERE sequence = 3";
    connection.execute_batch(tampering).unwrap();
    let output = site.run("verify");
    let faults = String::from_utf8(output.stdout).unwrap();
    assert!(!output.status.success() && faults.contains("breaks at row 3") && faults.contains("recording 1"));
    connection.pragma_update(None, "user_version", 99).unwrap();
    site.fails("patient list", "newer tremorlab");
}

#[test]
fn two_people_editing_one_patient_get_a_conflict() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Before");
    let clinic = site.clinic();
    let seen = clinic.patient("1").unwrap();
    site.ok("patient edit 1 --name After");
    assert!(clinic.edit_patient(&seen, &seen.details).unwrap_err().to_string().contains("someone else"));
    assert_eq!(clinic.patient("1").unwrap().details.name, "After");
}

#[test]
fn text_stays_text() {
    let site = Site::new();
    site.fails("patient add --id 1 --name a\x1b[2Jb", "control characters");
    site.ok("patient add --id 1';DROP~TABLE~patient;-- --name 100%_O'Brien --notes \x1b]0;x\x07");
    assert_eq!([site.list("patient list %_").len(), site.list("patient list %%").len()], [1, 0]);
    site.write("\x1b[31m.csv", "nonsense");
    assert!(!site.run("analyze \x1b[31m.csv --task circle").stderr.contains(&0x1b));
}

#[test]
fn no_output_replaces_a_registrys_file() {
    let site = Site::demo(1, 2);
    for name in ["keys", "registry.db", "../home/registry.db-wal"] {
        site.fails(&format!("export -o home/{name}"), "part of a registry");
        site.fails(&format!("simulate --task circle -o home/{name}"), "part of a registry");
    }
    site.ok("verify");
}

#[test]
fn a_refusal_in_a_misspelt_column_is_not_passed_over() {
    let site = Site::new();
    site.write("p.csv", "id,name,concent\n1,Synthetic,no-training\n");
    site.fails("patient import p.csv", "\"concent\" seems to be about consent");
}
