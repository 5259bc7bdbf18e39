//! Backups, restoring, a change of key, and what is left when a file is damaged.

use std::path::PathBuf;

use rand::RngExt;
use tremorlab::registry::keys::Keys;
use tremorlab::registry::{BackupState, Home, Registry};

use crate::support::{PASSWORD, Site, eventually};

fn backups(site: &Site, folder: &str) -> Vec<PathBuf> {
    let all = site.path(folder).read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|ending| ending == "backup")).collect()
}

#[test]
fn a_backup_restores_whole_on_another_computer_with_the_recovery_key() {
    let (site, other) = (Site::empty(), Site::empty());
    let key = site.json("init")["recovery_key"].as_str().unwrap().to_owned();
    site.ok("demo --keep --patients 10 --drawings 40");
    let _open_session = site.clinic();
    site.ok("patient add --id ZQNUMBER --name ZQNAME");
    site.ok("backup -o one.backup");
    let bytes = std::fs::read(site.path("one.backup")).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).to_lowercase().contains("zqname"));
    site.fails("restore one.backup", "in use by another session");
    assert!(site.ok("restore one.backup --check").contains("holds 11 patients"));

    other.write("one.backup", bytes);
    other.write("erased.txt", site.read("erased.txt"));
    other.write("password", "not the password");
    other.fails("restore one.backup", "wrong account name or password");
    other.write("password", key);
    other.ok("restore one.backup");
    other.write("password", PASSWORD);
    other.ok("verify");
    assert_eq!(other.ok("export --identified -o -"), site.ok("export --identified -o -"));
}

#[test]
fn restoring_erases_again_and_sets_the_old_registry_aside() {
    let (site, other) = (Site::demo(3, 6), Site::empty());
    site.add_user("nurse", "clinician");
    let file = site.json("backup --folder disk")["file"].as_str().unwrap().to_owned();
    site.clinic().erase(site.clinic().patient("DEMO-002").unwrap().id, "DEMO-002").unwrap();
    site.ok("patient add --id later --name Synthetic");
    site.ok("consent DEMO-003 --decline research");
    site.signed_in_as("nurse").fails(&format!("restore {file}"), "admin role");
    site.ok("user disable nurse");
    for place in [&other, &site] {
        place.ok(&format!("restore {file}"));
        let numbers: Vec<_> = place.list("patient list").iter().map(|one| one["id"].clone()).collect();
        assert_eq!(numbers, ["DEMO-001", "DEMO-003"]);
        place.ok("verify");
    }
    site.fails("export --patient DEMO-003 --preview", "consented");
    site.signed_in_as("nurse").fails("patient list", "wrong account name");
    let inside = site.path("home").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let aside = inside.into_iter().find(|path| path.to_string_lossy().contains("replaced-")).unwrap();
    assert!(site.command("patient show later").env("TREMORLAB_HOME", aside).output().unwrap().status.success());
}

#[test]
fn an_admin_who_has_left_or_stepped_down_cannot_restore_their_way_back() {
    let site = Site::new();
    let former = site.add_user("former", "admin");
    site.ok("backup -o one.backup");
    site.ok("user roles former --role rater");
    former.fails("restore one.backup", "admin role");
    site.ok("user disable former");
    former.fails("restore one.backup", "does not open the registry that is here");
}

#[test]
fn restoring_erases_by_what_was_theirs_when_they_were_erased() {
    let site = Site::demo(3, 6);
    site.ok("correction merge DEMO-002 --into DEMO-001 --reason same");
    site.ok("backup -o one.backup");
    site.ok("correction undo 1 --reason not");
    site.ok("correction move 5 --patient DEMO-001 --reason theirs");
    site.ok("erase DEMO-001 --confirm DEMO-001");
    site.ok("restore one.backup");
    let held = |id: &str| site.json(&format!("patient show {id}"))["recordings"].as_array().unwrap().len();
    assert_eq!((site.list("patient list").len(), held("DEMO-002"), held("DEMO-003")), (2, 2, 1));
    site.ok("verify");
}

#[test]
fn an_erasure_that_was_cut_off_is_finished_at_the_next_sign_in() {
    let site = Site::demo(2, 2);
    let registry = Registry::open(&Home(site.path("home")), site.key()).unwrap();
    registry.write(|db| db.erase(tremorlab::domain::PatientId(1))).unwrap();
    assert!(registry.read(|db| db.needs_scrubbing()).unwrap());
    site.ok("patient list");
    eventually(|| (!registry.read(|db| db.needs_scrubbing()).unwrap()).then_some(())).unwrap();
    assert!(!site.read("home/erased.txt").is_empty());
}

#[test]
fn the_first_sign_in_of_a_day_backs_up_and_a_failure_is_shown() {
    let site = Site::demo(1, 2);
    let (home, manual) =
        (Home(site.path("home")), PathBuf::from(site.json("backup --folder disk")["file"].as_str().unwrap()));
    let stem = manual.to_str().unwrap().split("manual-").next().unwrap();
    std::fs::remove_file(&manual).unwrap();
    let today = PathBuf::from(format!("{stem}daily-{}.backup", tremorlab::domain::now().date_naive()));
    (10..30).for_each(|day| std::fs::write(format!("{stem}daily-2020-01-{day}.backup"), "").unwrap());
    (10..30).for_each(|day| std::fs::write(format!("{stem}daily-2999-01-{day}.backup"), "").unwrap());
    site.write("disk/mine.backup", "");
    let next_day = |has_ended: fn(&BackupState) -> bool| {
        let yesterday = Some(tremorlab::domain::now() - chrono::Days::new(1));
        BackupState { last_good: yesterday, last_tried: yesterday, ..BackupState::load(&home).unwrap() }
            .save(&home)
            .unwrap();
        site.ok("patient list");
        eventually(|| has_ended(&BackupState::load(&home).unwrap()).then_some(())).unwrap();
    };
    next_day(|ledger| ledger.last_good.unwrap().date_naive() == tremorlab::domain::now().date_naive());
    assert!(today.exists() && site.path("disk/mine.backup").exists() && backups(&site, "disk").len() == 14 + 20 + 1);
    site.ok("doctor");

    std::fs::rename(site.path("disk"), site.path("unplugged")).unwrap();
    next_day(|ledger| ledger.failed_because.is_some());
    site.fails("doctor", "mend each fault");
    let mut screen = site.workstation(&[]);
    screen.press("6").expect("24 hours old; no backup was made").press("b\x15unplugged\r").expect("Backed up to");
    screen.press("\x1b[B").expect("under an hour old").press("d").expect("for its owner alone").quit();
}

#[test]
fn after_a_change_of_key_an_old_keys_file_opens_nothing() {
    let site = Site::demo(1, 2);
    let (home, stays, leaves) =
        (Home(site.path("home")), site.add_user("stays", "clinician"), site.add_user("leaves", "rater"));
    let old_key = Keys::load(&home).unwrap().open("leaves", PASSWORD).unwrap();
    site.ok("user disable leaves");
    let session = stays.clinic();
    site.fails("user change-key", "in use by another session");
    drop((Registry::open(&home, old_key.clone()).unwrap(), session));
    site.ok("user change-key");
    assert!(Registry::open(&home, old_key).is_err());
    leaves.fails("patient list", "wrong account name");
    assert_eq!(stays.list("patient list").len(), 1);
    site.ok("verify");
}

#[test]
fn what_is_from_a_newer_version_is_refused_untouched() {
    let site = Site::demo(1, 2);
    site.decrypted().pragma_update(None, "user_version", 99).unwrap();
    let mut archive = zip::ZipWriter::new(std::fs::File::create(site.path("newer.backup")).unwrap());
    let before = ["keys", "registry.db"].map(|name| {
        let bytes = std::fs::read(site.path("home").join(name)).unwrap();
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        std::io::Write::write_all(&mut archive, &bytes).map(|()| bytes).unwrap()
    });
    archive.finish().unwrap();
    ["patient list", "backup", "restore newer.backup"].into_iter().for_each(|line| site.fails(line, "newer tremorlab"));
    assert!(before == ["keys", "registry.db"].map(|name| std::fs::read(site.path("home").join(name)).unwrap()));
    site.write("home/keys", r#"{"format": 2}"#);
    site.fails("patient list", "newer tremorlab");

    let site = Site::new();
    site.write("model", "tremorlab model 2\nanything");
    site.fails("model import model", "newer tremorlab");
}

#[test]
fn a_cut_or_flipped_registry_is_named_as_damaged_and_never_backed_up() {
    let site = Site::demo(3, 12);
    let good_backup = site.json("backup")["file"].as_str().unwrap().to_owned();
    let (good, backed_up) =
        (std::fs::read(site.path("home/registry.db")).unwrap(), std::fs::read(&good_backup).unwrap());
    let mut random = tremorlab::stats::random(1, 0);
    let flipped = |bytes: &[u8], at: usize| [&bytes[..at], &[bytes[at] ^ 4], &bytes[at + 1..]].concat();
    let cuts = [0, 100, 4096, good.len() / 2, good.len() - 4096].map(|length| good[..length].to_vec());
    let places = [5, 100, 5000].into_iter().chain((0..9).map(|_| random.random_range(0..good.len())));
    for (case, bytes) in cuts.into_iter().chain(places.map(|at| flipped(&good, at))).enumerate() {
        site.write("home/registry.db", &bytes);
        ["backup", "verify"].into_iter().for_each(|line| site.fails(line, "tremorlab restore"));
        assert!(std::fs::read(&good_backup).unwrap() == backed_up, "{case}");
        let _ = ["wal", "shm"].map(|ending| std::fs::remove_file(site.path(&format!("home/registry.db-{ending}"))));
    }
    for bytes in [flipped(&backed_up, backed_up.len() / 2), backed_up[..backed_up.len() - 9].to_vec()] {
        site.write("bad.backup", bytes);
        site.fails("restore bad.backup", "try another");
    }

    let mut screen = site.screen(&[], &[]);
    screen.expect("F3 Restore").press("\x1bOR").expect("manual").press("\r").expect("set aside");
    screen.press(&format!("boss\r{PASSWORD}\rr\r")).expect("Restored 3 patients").quit();
    site.ok("verify");
}

#[test]
fn an_edited_removed_reordered_or_cut_off_audit_row_is_found() {
    let tamperings = [
        ("UPDATE audit SET account = 2 WHERE sequence = 3", "breaks at row 3"),
        ("UPDATE audit_detail SET detail = 'x' WHERE sequence = 3", "breaks at row 3"),
        ("DELETE FROM audit_detail WHERE sequence = 3; DELETE FROM audit WHERE sequence = 3", "breaks at row 4"),
        (
            "UPDATE audit SET sequence = -sequence WHERE sequence IN (3, 4);
            UPDATE audit SET sequence = 7 + sequence WHERE sequence < 0",
            "breaks at row 3",
        ),
        ("DELETE FROM audit_detail WHERE sequence > 2; DELETE FROM audit WHERE sequence > 2", "the last backup holds"),
    ];
    for (sql, fault) in tamperings {
        let site = Site::new();
        site.add_user("other", "rater");
        site.ok("backup");
        let unguard = "PRAGMA foreign_keys = OFF; DROP TRIGGER audit_never_changes; DROP TRIGGER audit_is_never_cut";
        site.decrypted().execute_batch(&format!("{unguard}; {sql}")).unwrap();
        site.ok("backup");
        let output = site.run("verify");
        assert!(!output.status.success() && String::from_utf8(output.stdout).unwrap().contains(fault), "{sql}");
    }
}

#[test]
fn a_registry_made_in_a_folder_that_is_in_use_leaves_its_contents_alone() {
    let site = Site::empty();
    let own = ["home/draft", "home/next"].map(|name| site.path(name));
    own.iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
    site.ok("init");
    site.ok("user change-key");
    assert!(own.iter().all(|folder| folder.exists()));
}

#[test]
fn the_recovery_key_opens_the_screens() {
    let site = Site::empty();
    let key = site.json("init")["recovery_key"].as_str().unwrap().to_owned();
    let mut screen = site.screen(&[], &[]);
    screen.expect("F2 Lost password").press(&format!("\x1bOQboss\r{key}\ra new password\ra new password\r"));
    screen.expect("0 patients").quit();
    site.fails("patient list", "wrong account name or password");
}

#[test]
fn restoring_brings_back_no_key_that_has_been_replaced() {
    let site = Site::empty();
    let recovery_key = |line: &str| site.json(line)["recovery_key"].as_str().unwrap().to_owned();
    let (old, old_key) = (recovery_key("init"), site.key());
    site.ok("backup -o one.backup");
    let new = recovery_key("user recovery-key");
    site.ok("user change-key");
    site.write("home/registry.db", "");
    site.ok("restore one.backup");
    let recover = "user recover boss --recovery-key-file key --new-password-file password";
    site.write("key", old);
    site.fails(recover, "not this registry's recovery key");
    site.write("key", new);
    site.ok(recover);
    assert!(Registry::open(&Home(site.path("home")), old_key).is_err());
    site.ok("verify");
}

#[test]
fn a_backup_by_hand_replaces_no_other_and_a_recovery_key_changes_only_once_confirmed() {
    let site = Site::new();
    (0..2).for_each(|_| drop(site.ok("backup --folder disk")));
    assert_eq!(backups(&site, "disk").len(), 2);

    let (keys, mut screen) = (site.read("home/keys"), site.workstation(&[]));
    screen.press("6:recovery\r").expect("A new recovery key").press("\x1b").expect("New account");
    assert_eq!(site.read("home/keys"), keys);
    screen.press(":recovery\r").expect("A new recovery key");
    let key = screen.text().split_whitespace().find(|word| word.matches('-').count() == 7).unwrap().to_owned();
    screen.press(&format!("{}\r", &key[key.len() - 4..])).expect("no longer works").quit();
    site.write("key", key);
    site.ok("user recover boss --recovery-key-file key --new-password-file password");
}
