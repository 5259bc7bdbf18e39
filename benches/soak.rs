//! Records five simulated sensors at 200 Hz on the live screen while the paper's ensemble trains. Counts lost samples,
//! and the workstation's share of one core.
//!
//! `cargo bench --bench soak [-- SECONDS]` takes ten minutes unless told otherwise.
#![allow(clippy::unwrap_used, reason = "a failed step should stop the run")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/suite/support.rs"]
mod support;

use std::time::{Duration, Instant};

use strum::VariantArray;
use tremorlab::device::bench::Chosen;
use tremorlab::device::serial::Kind;
use tremorlab::device::simulator::{Pretence, Stage};
use tremorlab::domain::{RecordingId, Site};
use tremorlab::recording::Recorded;

/// User and system time, which Linux counts in hundredths of a second.
fn cpu_s(process: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

fn main() {
    let seconds: u64 = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(600);
    let (site, stage) = (support::Site::demo(64, 1100), Stage::new(Pretence::default()));
    let tasks = format!("[[tasks]]\ntask = 'rest-tremor'\nseconds = {seconds}\nsay = ''");
    site.write("soak.toml", format!("id = 'circle'\nname = 'Soak'\ndevice = 'inertial'\n{tasks}"));
    site.ok("protocol add soak.toml");
    for (place, worn) in Site::VARIANTS.iter().enumerate() {
        let kind = [Kind::Witmotion, Kind::Ximu3][place % 2];
        let port = stage.plug_in(&Chosen::new(kind, ""), place).unwrap();
        site.ok(&format!("devices add {kind} {port} --site {worn} --rate 200"));
    }
    site.ok("train --model ensemble --preset paper --repeats 20");
    let mut screen = site.workstation(&[]);
    screen.press("\rr\r").expect("RECORDING");
    let process = screen.child.process_id().unwrap();
    let (started, before_s) = (Instant::now(), cpu_s(process));
    std::thread::sleep(Duration::from_secs(seconds - 1));
    let share = (cpu_s(process) - before_s) / started.elapsed().as_secs_f64();
    let ended = Instant::now() + Duration::from_secs(1);
    screen.expect("Keep, and start the next");
    println!(
        "Workstation: {:.1}% of one core; verdict {:.1} s after the end",
        100.0 * share,
        ended.elapsed().as_secs_f64()
    );
    let training = &site.list("jobs")[0];
    assert_eq!(training["state"], "running");
    site.ok(&format!("jobs cancel {}", training["id"]));

    let Some(Recorded::Limb(limb)) = site.clinic().open_recording(RecordingId(1101)).unwrap().1 else {
        panic!("no recording")
    };
    for sensor in limb.sensors {
        // Each device stamps its samples, so a lost one leaves a step of two periods.
        let lost: f64 =
            sensor.time_s.windows(2).map(|pair| ((pair[1] - pair[0]) * 200.0).round() - 1.0).map(f64::abs).sum();
        println!("{:?}: {} samples, {lost} lost", sensor.site, sensor.time_s.len());
    }
}
