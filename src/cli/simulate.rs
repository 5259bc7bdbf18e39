//! The command that writes a synthetic recording.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::options::{within, word};
use super::output::say;
use crate::clinic::{mark_as_synthetic, write_output};
use crate::domain::text::counted;
use crate::domain::{Modality, Site, Task};
use crate::recording::picture_file::write_png;
use crate::synth::gait::WalkPlan;
use crate::synth::{Body, Drawing, Movement, Scan};

const IRREGULAR_BANDWIDTH_HZ: f64 = 1.0;
const BRISK_CLOSING_S: f64 = 0.05;
const BRISK_REBOUND_FRACTION: f64 = 0.08;

#[derive(Args)]
pub struct Simulate {
    #[arg(long, value_parser = word::<Task>())]
    task: Task,
    /// Peak to peak
    #[arg(long, default_value_t = 2.0, value_parser = within(0.0..=100.0), value_name = "MM")]
    tremor_mm: f64,
    #[arg(long, default_value_t = 5.2, value_parser = within(1.0..=20.0), value_name = "HZ")]
    tremor_hz: f64,
    /// Spread the tremor over a band 1 Hz wide, as in much essential tremor
    #[arg(long)]
    irregular: bool,
    /// Add a healthy hand's oscillation at 8-12 Hz, peak to peak
    #[arg(long, default_value_t = 0.0, value_parser = within(0.0..=2.0), value_name = "MM")]
    physiological_mm: f64,
    /// For a task that is not drawn: what senses it. The tremor is that of the index fingertip
    #[arg(long, value_parser = word::<Modality>(), default_value = "inertial")]
    sensor: Modality,
    /// [default: 100 for a circle, 30 for a spiral or a walk that shuffles or freezes, 13 for the others]
    #[arg(long, value_parser = within(1.0..=3600.0))]
    seconds: Option<f64>,
    /// Samples a second
    #[arg(long, default_value_t = 100.0, value_parser = within(30.0..=500.0), value_name = "HZ")]
    rate: f64,
    /// How often the pen leaves the surface
    #[arg(long, default_value_t = 0)]
    lifts: u8,
    /// For a task of movement: how slow, small and halting, from 0 to 1
    #[arg(long, default_value_t = 0.2, value_parser = within(0.0..=1.0))]
    slowness: f64,
    /// For finger tapping: close in 50 ms, with an impact and a rebound
    #[arg(long)]
    brisk: bool,
    /// For gait: take short, flat steps, with no tremor
    #[arg(long)]
    shuffling: bool,
    /// For gait: how many freezes of 4 s, with no tremor
    #[arg(long, default_value_t = 0)]
    freezes: u8,
    /// For a paper spiral: as a phone sees it, askew and in uneven light
    #[arg(long)]
    photo: bool,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Simulate {
    pub fn run(self) -> Result<()> {
        let task = self.task;
        let is_tapping = matches!(task, Task::FingerTap | Task::MiddleTap);
        ensure!(is_tapping || !self.brisk, "--brisk is for finger-tap and middle-tap, not for {task}");
        let mut bytes = Vec::new();
        let description = if self.shuffling || self.freezes > 0 {
            self.write_impaired_walk(&mut bytes)?
        } else if task.is_drawn() {
            self.write_drawing(&mut bytes)?
        } else {
            self.write_limb(&mut bytes)?
        };
        write_output(&self.output, |writer| Ok(writer.write_all(&bytes)?))?;
        mark_as_synthetic(&self.output, &bytes);
        say(format_args!("Wrote a synthetic {task} with {description}."));
        Ok(())
    }

    fn create_plan(&self) -> Drawing {
        let default_s = match self.task {
            task if task.is_circle() => 100.0,
            task if task.is_drawn() => 30.0,
            _ => 13.0,
        };
        let mut movement = Movement::of_severity(self.task, self.slowness, &mut crate::stats::random(self.seed, 0));
        if self.brisk {
            movement.closing_s = Some(BRISK_CLOSING_S);
            movement.rebound_fraction = BRISK_REBOUND_FRACTION;
        }
        Drawing {
            task: self.task,
            seconds: self.seconds.unwrap_or(default_s),
            tremor_mm: self.tremor_mm,
            tremor_hz: self.tremor_hz,
            tremor_bandwidth_hz: if self.irregular { IRREGULAR_BANDWIDTH_HZ } else { 0.0 },
            physiological_mm: self.physiological_mm,
            rate_hz: self.rate,
            lifts: self.lifts.into(),
            movement,
            seed: self.seed,
            ..Drawing::default()
        }
    }

    fn describe_tremor(&self, frequency_hz: f64) -> String {
        if self.tremor_mm == 0.0 {
            return "no tremor".into();
        }
        format!("{} mm of tremor at {frequency_hz:.2} Hz", self.tremor_mm)
    }

    /// Returns a description of what was planted, as the other writers do.
    fn write_drawing(&self, bytes: &mut Vec<u8>) -> Result<String> {
        let plan = self.create_plan();
        let planted = plan.draw();
        if self.task == Task::PaperSpiral {
            let photograph = Scan { dpi: 220.0, slant: 0.15, turned_deg: 6.0, ..Scan::default() };
            let scan = if self.photo { photograph } else { Scan::default() };
            write_png(&scan.of(&plan), bytes)?;
        } else {
            planted.pen.write_csv(bytes)?;
        }
        Ok(self.describe_tremor(planted.tremor_hz))
    }

    fn write_limb(&self, bytes: &mut Vec<u8>) -> Result<String> {
        let task = self.task;
        ensure!(self.sensor != Modality::Pen, "a pen cannot record a {task}; choose inertial or tracker");
        let plan = self.create_plan();
        let body = Body::new(&plan);
        let sites = match task.site() {
            Some(site) if site != Site::Index && self.sensor == Modality::Inertial => vec![site],
            _ => vec![Site::Thumb, Site::Index],
        };
        body.log(self.sensor, &sites, &plan).recorded().write(bytes)?;
        let tremor = self.describe_tremor(body.tremor_hz);
        if task.is_held_still() {
            return Ok(tremor);
        }
        Ok(format!("{} cycles at {:.2} Hz and {tremor}", body.performance.sizes_deg.len(), plan.movement.hz))
    }

    fn write_impaired_walk(&self, bytes: &mut Vec<u8>) -> Result<String> {
        ensure!(
            self.task == Task::Gait && self.sensor == Modality::Inertial,
            "--shuffling and --freezes need --task gait and an inertial sensor"
        );
        let defaults = WalkPlan::default();
        let plan = WalkPlan {
            duration_s: self.seconds.unwrap_or(defaults.duration_s),
            rate_hz: self.rate,
            seed: self.seed,
            is_shuffling: self.shuffling,
            freezing_episodes: self.freezes.into(),
            ..defaults
        };
        let walk = plan.simulate();
        walk.log.recorded().write(bytes)?;
        Ok(format!("{} and {}", counted(walk.strides.len(), "stride"), counted(walk.freezes_s.len(), "freeze")))
    }
}
