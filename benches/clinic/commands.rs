//! Whole commands, by the clock, with signing in.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::Site;

const LINES: &str = "today|patient list ber|patient add --id NEW --name Synthetic~New|patient show LONG|\
    analyze a.csv --task circle|import a.csv --patient NEW --task circle --side left|recording show 1|visit LONG|\
    compare LONG|battery --patient DEMO-001|cohort|rate queue|round list|agreement|model needs|model show 1|\
    report --patient LONG -o r.pdf|report --patient LONG -o r.html|export --patient LONG -o one.csv|export -o all.csv|\
    export --rows visit -o visits.csv|export -o all.xlsx|export -o /dev/null --format fhir|\
    export --format redcap -o redcap.zip|export --format bids --study demo -o bids.zip|audit|verify|backup|\
    user change-key|correction merge NEW --into LONG --reason same|train --model ts --wait|erase LONG --confirm LONG";

/// Seconds, and the most memory seen.
fn timed(command: &mut Command) -> (f64, f64) {
    let (started, mut peak_mb) = (Instant::now(), 0.0);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        peak_mb = crate::memory_mb(child.id(), "VmHWM").unwrap_or(peak_mb);
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(child.wait().unwrap().success(), "{command:?}");
    (started.elapsed().as_secs_f64(), peak_mb)
}

pub fn run(site: &Site) {
    site.ok("simulate --task circle -o a.csv");
    for line in LINES.split('|') {
        let (seconds, peak_mb) = timed(&mut site.command(line));
        println!("{seconds:7.2} s {peak_mb:4.0} MB  {}", line.replace('~', " "));
    }
    // The peer has the same rows in one unencrypted table.
    let sqlite =
        |sql: &str| timed(Command::new("sqlite3").current_dir(site.path("")).args(["-csv", "plain.db", sql])).0;
    sqlite(".import all.csv export");
    let rows = site.read("all.csv").lines().count() - 1;
    println!("{:7.2} s          sqlite3's dump of the same {rows} rows as all.csv", sqlite("SELECT * FROM export"));
}
