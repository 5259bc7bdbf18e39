//! Feeds each parser damaged copies of good input, and measures whatever it accepts. It is seeded, and not guided by
//! coverage. A panic, 30 s on one case, or 2 GB of memory is a failure, and leaves its input in the temporary folder.
//!
//! `cargo bench --bench fuzz [-- SECONDS TARGET…]` gives each target ten minutes of processor time by default.
#![allow(clippy::unwrap_used, reason = "a failed step should stop the run")]

mod damage;
mod targets;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Mutex;

use rand::seq::IndexedRandom;
use rustix::process::{Resource, Rlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

const HANG_S: f64 = 30.0;

/// The input in hand, and the processor time at which it was taken up.
static CASE: Mutex<Option<(Vec<u8>, f64)>> = Mutex::new(None);
static PANICS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

fn cpu_s() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

fn keep_case(fault: &str) {
    let input = CASE.lock().unwrap().clone().unwrap_or_default().0;
    let path = std::env::temp_dir().join(format!("fuzz-{}", &blake3::hash(&input).to_hex()[..8]));
    std::fs::write(&path, input).unwrap();
    println!("{fault}: {}", path.display());
}

fn watch() {
    setrlimit(Resource::Data, Rlimit { current: Some(2 << 30), maximum: None }).unwrap();
    std::panic::set_hook(Box::new(|panic| {
        if PANICS.lock().unwrap().insert(panic.location().unwrap().to_string()) {
            keep_case(&panic.to_string());
        }
    }));
    std::thread::spawn(|| {
        while CASE.lock().unwrap().as_ref().is_none_or(|(_, since_s)| cpu_s() - since_s < HANG_S) {
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        keep_case("a hang");
        std::process::exit(1);
    });
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    let seconds: f64 = arguments.iter().find_map(|argument| argument.parse().ok()).unwrap_or(600.0);
    let is_named = |name: &str| arguments.iter().any(|argument| argument == name);
    let wants_all = !targets::ALL.iter().any(|(name, _)| is_named(name));
    watch();
    for (name, make) in targets::ALL.iter().filter(|(name, _)| wants_all || is_named(name)) {
        let folder = tempfile::tempdir().unwrap();
        let targets::Target { mut corpus, accepts } = make(folder.path());
        assert!(corpus.iter().all(|seed| accepts(seed)), "{name} refuses one of its own seeds");
        let (mut random, seeds, until_s) = (tremorlab::stats::random(1, 0), corpus.len(), cpu_s() + seconds);
        let (mut cases, mut accepted) = (0, 0);
        while cpu_s() < until_s {
            let input = damage::damaged(corpus.choose(&mut random).unwrap(), &corpus, &mut random);
            *CASE.lock().unwrap() = Some((input.clone(), cpu_s()));
            cases += 1;
            // What is accepted is damaged further, so that faults add up.
            if catch_unwind(AssertUnwindSafe(|| accepts(&input))).unwrap_or(false) && input.len() < 1 << 20 {
                accepted += 1;
                corpus.push(input);
                if corpus.len() > 4 * seeds + 8 {
                    corpus.remove(seeds);
                }
            }
        }
        CASE.lock().unwrap().take();
        println!("{name}: {cases} cases in {seconds} s, {accepted} accepted");
    }
    if PANICS.lock().unwrap().is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
