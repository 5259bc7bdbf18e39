//! The two ways into the screens.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use clap::Args;

use super::output::say;
use super::session::sign_in;
use crate::clinic::{self, Action, Clinic};
use crate::domain::text::counted;
use crate::registry::Home;
use crate::tui::{self, Start};

fn require_terminal(otherwise: &str) -> Result<()> {
    let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    ensure!(has_terminal, "the screens need a terminal (with ssh, give -t); {otherwise}");
    Ok(())
}

pub fn open() -> Result<()> {
    require_terminal("`tremorlab --help` lists the commands")?;
    tui::run(Start::Door(Home::from_environment()?))
}

#[derive(Args)]
pub struct Demo {
    #[arg(long, default_value_t = 18)]
    patients: usize,
    /// This many circles in all, and no other task [default: 10 circles for each patient, and every task]
    #[arg(long)]
    drawings: Option<usize>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Fill the empty registry that `init` made, and exit
    #[arg(long)]
    keep: bool,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let drawings = self.drawings.unwrap_or(self.patients.saturating_mul(10));
        let demo = clinic::Demo {
            patients: self.patients,
            drawings,
            seed: self.seed,
            has_every_task: self.drawings.is_none(),
        };
        if self.keep {
            let has_model = sign_in(Action::Train)?.without_worker().fill_with_demo(&demo)?;
            let model = if has_model { "and trained a model" } else { "which is too few for a model" };
            say(format_args!(
                "Added {} with {drawings} drawings, {model}.",
                counted(self.patients, "synthetic patient")
            ));
            return Ok(());
        }
        require_terminal("`demo --keep` fills a registry without one")?;
        say("Drawing and rating a synthetic clinic...");
        let folder = tempfile::Builder::new().prefix("tremorlab-demo-").tempdir()?;
        let clinic = Clinic::open_demo(&Home(folder.path().into()), &demo)?.with_worker(std::env::current_exe()?)?;
        let samples = folder.path().join("samples");
        std::fs::create_dir(&samples)?;
        for (name, tremor_mm) in [("synthetic-slight.csv", 0.8), ("synthetic-marked.csv", 6.0)] {
            let pen = crate::synth::Drawing { tremor_mm, ..Default::default() }.draw().pen;
            crate::atomic::write(&samples.join(name), |out| pen.write_csv(out))?;
        }
        let sheet = crate::synth::Drawing {
            task: crate::domain::Task::PaperSpiral,
            seconds: 20.0,
            tremor_mm: 3.0,
            ..Default::default()
        };
        let picture = crate::synth::Scan { dpi: 120.0, ..Default::default() }.of(&sheet);
        crate::atomic::write(&samples.join("synthetic-sheet.png"), |out| {
            crate::recording::picture_file::write_png(&picture, out)
        })?;
        tui::run(Start::Demo(Box::new(clinic), samples))
    }
}
