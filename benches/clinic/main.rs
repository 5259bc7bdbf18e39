//! Times each feature through the commands and the screens, on the demo and on a clinic of 100,000 patients with a
//! million measures. Then it runs the scripts that time the peers.
//!
//! `cargo bench --bench clinic [-- small large commands screens peers]` runs them all unless some are named.
#![allow(clippy::unwrap_used, reason = "a failed step should stop the run")]

mod commands;
mod large;
mod screens;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/support.rs"]
mod support;

use support::Site;

/// A line of `/proc/PID/status`, in megabytes.
fn memory_mb(process: u32, name: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.split(name).nth(1)?.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}

fn main() {
    let is_named = |name: &&str| std::env::args().any(|argument| argument == *name);
    let is_wanted = |name: &str, among: &[&str]| is_named(&name) || !among.iter().any(is_named);
    let (sizes, parts) = (["small", "large"], ["commands", "screens", "peers"]);
    for size in sizes.into_iter().filter(|size| is_wanted(size, &sizes) && !is_named(&"peers")) {
        let site = Site::new();
        site.ok("demo --keep --seed 7");
        large::add_ten_years(&site);
        if size == "large" {
            large::grow(&site);
        }
        println!(
            "\n{size}: {} MB, in {}",
            site.path("home/registry.db").metadata().unwrap().len() >> 20,
            site.path("").display()
        );
        is_wanted("screens", &parts).then(|| screens::run(&site));
        is_wanted("commands", &parts).then(|| commands::run(&site));
    }
    for script in ["beside_peers.py", "learners_and_pictures.py", "slow_link.py"]
        .into_iter()
        .filter(|_| is_wanted("peers", &parts))
    {
        assert!(std::process::Command::new("python3").arg(format!("benches/{script}")).status().unwrap().success());
    }
}
