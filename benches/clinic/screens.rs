//! Keys, from the press to the last byte of the answer, with the workstation pinned to one core.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::support::{BINARY, ESCAPE, PASSWORD, Site, Terminal};

const DOWN: &str = "\x1b[B";
/// Longer than the pause between redraws of a wait.
const QUIET: Duration = Duration::from_millis(230);

/// Milliseconds and bytes.
fn answer(screen: &mut Terminal, key: &str) -> (f64, usize) {
    let (before, pressed) = (screen.last_output().1, Instant::now());
    screen.press(key);
    while pressed.max(screen.last_output().0).elapsed() < QUIET && pressed.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(20));
    }
    let (at, bytes) = screen.last_output();
    (1e3 * at.saturating_duration_since(pressed).as_secs_f64(), bytes - before)
}

/// In nanoseconds, over every thread.
fn cpu_ns(process: u32) -> u64 {
    let tasks = std::fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    let stats = tasks.map(|task| std::fs::read_to_string(task.path().join("schedstat")).unwrap());
    stats.map(|stat| stat.split(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

pub fn run(site: &Site) {
    let mut screen = site.terminal(Path::new("taskset"), &["-c", "0", BINARY], &[]);
    screen.expect("Sign in").press(&format!("\r{PASSWORD}"));
    let (started, process) = (Instant::now(), screen.child.process_id().unwrap());
    let hash_ms = (site.key(), 1e3 * started.elapsed().as_secs_f64()).1;
    let (sign_in_ms, memory_mb) = (answer(&mut screen, "\r").0, crate::memory_mb(process, "VmRSS").unwrap());
    println!("Sign-in {sign_in_ms:.0} ms, of which the password's hash {hash_ms:.0} ms; then {memory_mb:.0} MB");
    let (before_ns, bytes) = (cpu_ns(process), screen.last_output().1);
    std::thread::sleep(Duration::from_secs(10));
    println!(
        "Idle for 10 s: {} ns of processor, {} bytes",
        cpu_ns(process) - before_ns,
        screen.last_output().1 - bytes
    );

    let letters = |text: &'static str| -> Vec<&str> { text.split_inclusive(|_| true).collect() };
    let queries =
        ["/sonber ha", "/0048211", "/1961-03", "/zzq", "/ane mak", "/synthetic long"].map(letters).join(&ESCAPE);
    let steps: [(&str, Vec<&str>, &str); 20] = [
        ("Moving down the list", vec![DOWN; 40], "Name"),
        (
            "Paging, End and Home",
            [vec!["\x1b[6~"; 12], vec!["\x1b[F", "\x1b[5~", "\x1b[5~", "\x1b[H"]].concat(),
            "Name",
        ),
        ("Searching", queries, "1 patient"),
        ("Opening ten years", vec!["\r"], "LONG"),
        ("Moving through them", vec![DOWN; 30], "LONG"),
        ("Opening a recording", vec!["\r"], "Deviation"),
        ("Help and the palette", vec!["?", ESCAPE, ":", "t", "h", ESCAPE], "Deviation"),
        ("A visit, and two compared", vec![ESCAPE, "v", ESCAPE, "c", "\r"], "Finding"),
        ("A scale", [vec![ESCAPE], letters("bmds\r012340123401234012340123401234012\r")].concat(), "Saved"),
        ("Today", vec!["8"], "Today"),
        ("Who is worse or overdue", vec!["c"], "Last visit"),
        ("Rounds", vec!["3"], "Rounds"),
        ("Models", vec!["4", DOWN, DOWN], "Models"),
        ("Jobs, Admin, Devices", vec!["5", "6", "7"], "Devices"),
        ("The audit log", vec!["6", "l", DOWN, ESCAPE], "Accounts"),
        ("A rater's inbox", vec!["2"], "rounds"),
        ("The first drawing", vec!["\r", "b"], "Deviation"),
        ("A grade, and the next", letters("012345678901234567890123456789"), "Deviation"),
        ("Back to the list", vec![ESCAPE, "1"], "Name"),
        ("A form", letters("nNEW2\tSynthetic\t1950-01-31"), "Synthetic"),
    ];
    let mut all = Vec::new();
    for (name, keys, text) in steps {
        let (mut times_ms, bytes): (Vec<f64>, Vec<usize>) =
            keys.into_iter().map(|key| answer(&mut screen, key)).unzip();
        assert!(screen.text().contains(text), "{name}\n{}", screen.text());
        times_ms.sort_by(f64::total_cmp);
        let (median_ms, worst_ms) = (times_ms[times_ms.len() / 2], times_ms[times_ms.len() - 1]);
        println!("{median_ms:6.1} ms, worst {worst_ms:6.1} ms and {:5} bytes  {name}", bytes.iter().max().unwrap());
        all.extend(times_ms);
    }
    let (quick, memory_mb) =
        (all.iter().filter(|ms| **ms <= 16.0).count(), crate::memory_mb(process, "VmRSS").unwrap());
    println!("{quick} of {} keys within 16 ms; then {memory_mb:.0} MB", all.len());
    screen.quit();
}
