//! Processes that are killed, that crowd one another, and that panic.
//!
//! `KILLS=1000` and `CROWD_SECONDS=300` make the long runs.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::RngExt;
use rusqlite_migration::M;
use tremorlab::device::bench::Bench;
use tremorlab::domain::scale::Target;
use tremorlab::domain::{Inability, Modality, Patient, Side, Task, now};
use tremorlab::model::{Kind, Recipe};
use tremorlab::registry::{Context, Home, JobState, MIGRATIONS, Registry};

use crate::support::{PASSWORD, Site, eventually};

/// A later format, which takes long enough to be interrupted.
const MIGRATION: &str =
    "CREATE TABLE later AS SELECT * FROM chunk WHERE id < 200; ALTER TABLE visit ADD COLUMN later ANY";

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |value| value.parse().unwrap())
}

fn context() -> Context {
    let (treatment, device, protocol) = Default::default();
    Context { at: now(), task: Task::Circle, side: Side::Left, treatment, device, protocol }
}

fn migrate(home: &Home) {
    let key = tremorlab::registry::keys::Keys::load(home).unwrap().open("boss", PASSWORD).unwrap();
    Registry::open_at_version(home, key, &[MIGRATIONS, &[M::up(MIGRATION)]].concat()).unwrap();
}

/// What no command does. The other tests run it in a process of its own.
#[test]
#[ignore = "it is a part of the other tests"]
fn part() {
    let (home, part) = (Home::from_environment().unwrap(), std::env::var("PART").unwrap());
    match part.as_str() {
        "migrate" => migrate(&home),
        "record" => {
            let clinic = tremorlab::clinic::Clinic::sign_in(&home, "boss", PASSWORD).unwrap();
            let (rig, patient) = (Bench::demo().open(Modality::Pen).unwrap(), clinic.patient("DEMO-002").unwrap().id);
            let mut capture = clinic.capture(Arc::new(rig), Some(patient), context(), None, 0.9).unwrap();
            eventually(|| capture.outcome()).unwrap().unwrap();
        }
        _ => {
            std::thread::spawn(|| {
                std::fs::read("cue").unwrap();
                panic!("planted");
            });
            assert!(tremorlab::tui::run(tremorlab::tui::Start::Door(home)).is_err());
        }
    }
}

const PART: [&str; 3] = ["--ignored", "--exact", "crashes::part"];

fn as_a_process(site: &Site, part: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(PART).env("PART", part).env("TREMORLAB_HOME", site.path("home"));
    command
}

fn counts<const N: usize>(site: &Site, tables: [&str; N]) -> [i64; N] {
    let connection = site.decrypted();
    tables.map(|rows| connection.query_row(&format!("SELECT count(*) FROM {rows}"), (), |row| row.get(0)).unwrap())
}

/// The process to kill, which rows it adds, and how many.
fn prepare(site: &Site, kind: &str, round: u64) -> (Command, &'static str, i64) {
    let command = |line: &str| site.command(line);
    match kind {
        "import" => {
            (0..3).for_each(|at| site.draw(&format!("{at}.csv"), 3 * round + at));
            (command("import 0.csv 1.csv 2.csv --patient DEMO-001 --task circle --side left"), "recording", 3)
        }
        "record" => (as_a_process(site, kind), "recording WHERE status = 'complete'", 1),
        "rate" => (command(&format!("rate give {} 3", site.clinic().inboxes().unwrap()[0].queue[0])), "rating", 1),
        "merge" => {
            let clinic = site.clinic();
            for number in [format!("a{round}"), format!("b{round}")] {
                let (id, _) =
                    clinic.add_patient(&Patient { number, name: "Synthetic".into(), ..Patient::default() }).unwrap();
                clinic.record_inability(id, &context(), None, Inability::Refused).unwrap();
            }
            let both_parts = "(SELECT 1 FROM patient WHERE merged_into IS NOT NULL UNION ALL
                SELECT 1 FROM recording JOIN visit ON visit.id = visit WHERE status = 'unable'
                GROUP BY patient HAVING count(*) = 2)";
            (command(&format!("correction merge a{round} --into b{round} --reason same")), both_parts, 2)
        }
        "train" => {
            site.clinic().train(&Recipe::new(Target::usual(), Kind::Ts)).unwrap();
            site.write("key", *site.key().0);
            let mut worker = command("worker");
            worker.stdin(std::fs::File::open(site.path("key")).unwrap());
            (worker, "model", 1)
        }
        "backup" => (command("backup -o one.backup"), "account", 0),
        "change-key" => (command("user change-key"), "recording", 0),
        "restore" => {
            site.ok("backup -o one.backup");
            (command("restore one.backup"), "recording", 0)
        }
        _ => (as_a_process(site, kind), "sqlite_schema WHERE sql LIKE '%later%' AND type = 'table'", 2),
    }
}

#[test]
fn a_kill_at_any_moment_loses_nothing_that_was_acknowledged() {
    let kinds = ["import", "record", "rate", "train", "backup", "merge", "migrate", "change-key", "restore"];
    let (mut random, mut whole, mut site) = (tremorlab::stats::random(1, 0), [None; 9], Site::empty());
    let (mut kills, mut outcomes) = (0, [[0; 3]; 9]);
    for (round, place) in (0..).zip((0..kinds.len()).cycle()) {
        // A fresh clinic keeps a long run's registry small, and its timings follow the computer's load.
        if round % 90 == 0 {
            (site, whole) = (Site::demo(10, 40), [None; 9]);
            println!("{kills} kills in {round} rounds");
        }
        let (kind, (mut command, rows, adds)) = (kinds[place], prepare(&site, kinds[place], round));
        let tables = [rows, "patient", "rating", "model", "recording"];
        let before = counts(&site, tables);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let started = Instant::now();
        // The first of each kind runs to its end, which shows how long that takes.
        if let Some(whole) = whole[place] {
            std::thread::sleep(Duration::mul_f64(whole, random.random_range(0.2..1.0)));
            child.kill().unwrap();
        }
        let status = child.wait().unwrap();
        whole[place].get_or_insert(started.elapsed());
        assert!(status.success() || status.code().is_none(), "{kind} {round}: {status}");
        let after = counts(&site, tables);
        let added = after[0] - before[0];
        assert!(after.iter().zip(before).all(|(after, before)| *after >= before), "{kind} {round}");
        assert!(added == adds || (added == 0 && !status.success()), "{kind} {round}: {added} rows, {status}");
        match kind {
            "migrate" => {
                migrate(&Home(site.path("home")));
                let format = MIGRATIONS.len();
                let undo =
                    format!("DROP TABLE later; ALTER TABLE visit DROP COLUMN later; PRAGMA user_version = {format}");
                site.decrypted().execute_batch(&undo).unwrap();
                let before = site.path("home/backups").read_dir().unwrap().flatten().map(|entry| entry.path());
                let before = before
                    .into_iter()
                    .find(|path| path.to_string_lossy().contains(&format!("-format-{format}-")))
                    .unwrap();
                site.ok(&format!("restore --check {}", before.display()));
            }
            "backup" if status.success() || site.path("one.backup").exists() => {
                drop(site.ok("restore --check one.backup"))
            }
            "train" => site.clinic().work_here().unwrap(),
            _ => {}
        }
        let clinic = site.clinic();
        clinic.recover_captures().unwrap();
        assert_eq!(clinic.verify().unwrap(), [""; 0], "{kind} {round}");
        assert!(clinic.jobs().unwrap().iter().all(|job| job.state == JobState::Done), "{kind} {round}");

        outcomes[place][if status.success() { 2 } else { usize::from(added > 0) }] += 1;
        kills += u64::from(!status.success());
        if kills >= setting("KILLS", 27) {
            break;
        }
    }
    println!(
        "Killed before the commit, killed after it, and finished: {:?}",
        kinds.iter().zip(outcomes).collect::<Vec<_>>()
    );
}

#[test]
fn eight_processes_at_once_see_no_lock_error_and_the_counts_add_up() {
    let site = Site::demo(10, 40);
    let raters = ["one", "two"].map(|name| site.add_user(name, "rater"));
    let tables = ["recording", "rating", "model", "audit WHERE action = 'export'"];
    let (before, until) = (counts(&site, tables), Instant::now() + Duration::from_secs(setting("CROWD_SECONDS", 4)));
    let import = |which: u64, round: u64| {
        site.draw(&format!("{which}.csv"), 3 * round + which);
        site.ok(&format!("import {which}.csv --patient DEMO-00{} --task circle --side left", 3 + which));
    };
    let rate = |rater: &Site| {
        let ticket = eventually(|| rater.list("rate queue").first().map(|first| first["ticket"].clone())).unwrap();
        rater.ok(&format!("rate give {} 4", ticket.as_str().unwrap()));
    };
    let jobs: [&(dyn Fn(u64) + Sync); 8] = [
        &|_| assert!(as_a_process(&site, "record").output().unwrap().status.success()),
        &|round| import(0, round),
        &|round| import(1, round),
        &|round| import(2, round),
        &|_| rate(&raters[0]),
        &|_| rate(&raters[1]),
        &|_| drop(site.ok("train --model ts --wait")),
        &|_| assert!(site.ok("export -o -").contains(",true\n")),
    ];
    let done = std::thread::scope(|scope| {
        let repeat =
            |job: &(dyn Fn(u64) + Sync)| (0..).map(job).position(|()| Instant::now() > until).unwrap() as i64 + 1;
        jobs.map(|job| scope.spawn(move || repeat(job))).map(|thread| thread.join().unwrap())
    });
    println!("Done by each process: {done:?}");
    let added: Vec<i64> = counts(&site, tables).iter().zip(before).map(|(after, before)| after - before).collect();
    assert_eq!(added, [done[..4].iter().sum(), done[4] + done[5], done[6], done[7]]);
    site.ok("verify");
}

#[test]
fn a_panic_in_any_thread_gives_the_terminal_back() {
    let site = Site::new();
    assert!(Command::new("mkfifo").arg(site.path("cue")).status().unwrap().success());
    let mut screen = site.terminal(&std::env::current_exe().unwrap(), &PART, &[("PART", "panic")]);
    assert!(!screen.expect("Sign in").is_as_found());
    site.write("cue", "");
    assert!(screen.child.wait().unwrap().success() && screen.expect("1 passed").is_as_found());
}
