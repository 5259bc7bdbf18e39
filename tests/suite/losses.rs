//! Nothing irreplaceable is overwritten, deleted or brought back.

use std::io::Read;
use std::process::Stdio;

use crate::support::{PASSWORD, Site, eventually, files_under};

fn copy_file(from: &Site, to: &Site, name: &str) {
    to.write(name, std::fs::read(from.path(name)).unwrap());
}

fn list_record_numbers(site: &Site) -> Vec<String> {
    site.list("patient list").iter().map(|patient| patient["id"].as_str().unwrap().into()).collect()
}

#[test]
fn a_script_replaces_only_an_earlier_output() {
    let site = Site::demo(2, 4);
    site.ok("backup -o one.backup");
    site.draw("real.csv", 1);
    site.write("colleague.txt", "another long phrase\n");
    site.ok("simulate --task circle -o overwritten.csv");
    site.write("overwritten.csv", site.read("real.csv"));
    for name in ["one.backup", "real.csv", "overwritten.csv", "password", "colleague.txt"] {
        let contents = std::fs::read(site.path(name)).unwrap();
        for command in ["report --cohort", "simulate --task circle", "devices template"] {
            site.fails(&format!("{command} -o {name}"), "choose another name");
        }
        assert!(std::fs::read(site.path(name)).unwrap() == contents, "{name}");
    }
    site.fails("export -o real.csv", "not an earlier report or export");
    site.fails("backup -o real.csv", "not an earlier report or export");

    let reports = ["txt", "html", "pdf"].map(|extension| format!("report --patient DEMO-001 -o report.{extension}"));
    let tables = ["csv", "xlsx", "json"].map(|extension| format!("export -o export.{extension}"));
    let archives =
        ["bids", "redcap", "reports"].map(|format| format!("export --identified --format {format} -o all.zip"));
    let others =
        ["export --format dictionary -o export.csv", "devices template -o t.pdf", "simulate --task circle -o s.csv"];
    for command in [reports, tables, archives, others.map(String::from)].concat() {
        site.ok(&command);
        site.ok(&command);
    }
}

#[test]
fn a_person_cannot_replace_a_recording_or_the_password_file_either() {
    let site = Site::empty();
    site.draw("real.csv", 1);
    for (name, expected) in [("real.csv", "is a recording"), ("password", "is the password file")] {
        let mut screen = site.screen(&["simulate", "--task", "circle", "-o", name], &[]);
        assert!(!screen.expect(expected).child.wait().unwrap().success());
    }
}

#[test]
fn only_a_verified_backup_of_the_same_clinic_replaces_a_backup() {
    let (site, other) = (Site::new(), Site::new());
    site.ok("backup -o one.backup");
    site.ok("backup -o one.backup");
    copy_file(&site, &other, "one.backup");
    other.fails("backup -o one.backup", "same clinic");
    site.decrypted().execute_batch("UPDATE audit_detail SET detail = 'altered'").unwrap();
    site.fails("backup -o one.backup", "fails verification");
}

#[test]
fn doctor_does_not_take_an_overwritten_file_for_a_backup() {
    let site = Site::new();
    std::fs::write(site.json("backup")["file"].as_str().unwrap(), "a report").unwrap();
    site.fails("doctor", "mend each fault");
}

#[test]
fn an_erased_patient_stays_erased_when_a_backup_file_is_restored_elsewhere() {
    let site = Site::demo(2, 4);
    site.ok("backup -o one.backup");
    site.ok("erase DEMO-001 --confirm DEMO-001");
    let other = Site::empty();
    other.ok(&format!("restore {}", site.path("one.backup").display()));
    assert_eq!(list_record_numbers(&other), ["DEMO-002"]);

    let without_list = Site::empty();
    copy_file(&site, &without_list, "one.backup");
    without_list.fails("restore one.backup", "--without-erasure-list");
    assert!(!without_list.path("home/registry.db").exists());
    let mut screen = without_list.screen(&[], &[]);
    screen.expect("F3 Restore").press("\x1bORone\r").press(&format!("boss\r{PASSWORD}\rrestore it\r"));
    screen.expect("no erased.txt").press("restore it anyway\r").expect("Restored 2 patients").quit();
}

#[test]
fn a_backup_disk_that_missed_an_erasure_is_named_and_catches_up() {
    let site = Site::demo(2, 4);
    std::fs::create_dir(site.path("disk")).unwrap();
    site.ok("backup -o disk/one.backup");
    std::fs::rename(site.path("disk"), site.path("unplugged")).unwrap();
    assert!(site.ok("erase DEMO-001 --confirm DEMO-001").contains("plug that disk in"));
    std::fs::rename(site.path("unplugged"), site.path("disk")).unwrap();
    site.ok("backup");
    assert_eq!(site.read("disk/erased.txt"), site.read("home/erased.txt"));
}

#[test]
fn restoring_another_clinics_backup_names_both_and_stops() {
    let (north, south) = (Site::empty(), Site::empty());
    north.ok("init --clinic North");
    south.ok("init --clinic South");
    south.ok("patient add --id 1 --name Synthetic");
    north.ok("backup -o one.backup");
    let restore = format!("restore {}", north.path("one.backup").display());
    south.fails(&restore, "\"North\"");
    south.fails(&restore, "\"South\"");
    assert_eq!(list_record_numbers(&south), ["1"]);
    south.ok(&format!("{restore} --other-clinic"));
    assert!(list_record_numbers(&south).is_empty());
}

#[test]
fn restoring_brings_back_no_role_or_password_that_was_taken_away() {
    let site = Site::new();
    let nurse = site.add_user("nurse", "clinician,admin");
    site.ok("backup -o one.backup");
    site.ok("user roles nurse --role clinician");
    site.write("new", "another long phrase");
    site.ok("user password nurse --new-password-file new");
    site.ok("restore one.backup");
    assert_eq!(site.list("user list")[1]["roles"], serde_json::json!(["clinician"]));
    nurse.fails("patient list", "wrong account name or password");
}

#[test]
fn a_missing_backup_disk_is_announced_and_backups_go_on_without_it() {
    let site = Site::new();
    let (nurse, rater) = (site.add_user("nurse", "clinician"), site.add_user("ann", "rater"));
    site.ok("backup --folder disk");
    std::fs::remove_dir_all(site.path("disk")).unwrap();
    let today = tremorlab::domain::now().date_naive();
    let month_ago = (today - chrono::Days::new(30)).to_string();
    site.write(
        "home/backups.toml",
        site.read("home/backups.toml").replace(&format!("\"{today}"), &format!("\"{month_ago}")),
    );

    let alert = format!("No backup has reached its folder since {month_ago}");
    assert!(nurse.ok("patient list").contains(&alert) && !rater.ok("rate queue").contains(&alert));
    nurse.workstation(&[]).expect(&alert).quit();
    let find_backup =
        || files_under(&site.path("home/backups")).into_iter().find(|path| path.to_string_lossy().contains("daily"));
    eventually(find_backup).unwrap();
}

#[test]
fn no_manual_backup_is_ever_deleted() {
    let site = Site::new();
    let first = site.json("backup")["file"].as_str().unwrap().to_owned();
    for _ in 0..15 {
        site.ok("backup");
    }
    assert!(std::path::Path::new(&first).exists());
}

#[test]
fn erasing_succeeds_while_another_session_reads() {
    let site = Site::demo(12, 120);
    // The pipe fills, so the export holds its snapshot until the output is read.
    let mut reader = site.command("export -o -").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut output = reader.stdout.take().unwrap();
    output.read_exact(&mut [0]).unwrap();
    assert!(site.ok("erase DEMO-001 --confirm DEMO-001").contains("as soon as it finishes"));
    std::io::copy(&mut output, &mut std::io::sink()).unwrap();
    assert!(reader.wait().unwrap().success());
    let is_scrubbed = || {
        site.decrypted().query_row("SELECT NOT needs_scrubbing FROM clinic", (), |row| row.get::<_, bool>(0)).unwrap()
    };
    eventually(|| is_scrubbed().then_some(())).unwrap();
}
