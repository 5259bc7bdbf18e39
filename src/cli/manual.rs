//! `completions`, `man` and `measures`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, CommandFactory};

use serde_json::json;

use super::Arguments;
use super::output::Output;
use crate::measure::catalogue::{self, Measure};
use crate::report::row;

#[derive(Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator panics where it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "tremorlab", &mut script);
        Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
    }
}

pub fn measures(out: Output) -> Result<()> {
    let described = |one: &Measure| json!({ "name": one.name, "unit": one.unit, "label": one.label });
    let rows = catalogue::all().map(|one| row![one.name, one.unit, one.label]);
    out.table(catalogue::all().map(described).collect::<Vec<_>>(), &["Measure", "Unit", "Meaning"], rows)
}

#[derive(Args)]
pub struct Man {
    folder: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<()> {
        let write = |()| clap_mangen::generate_to(Arguments::command(), &self.folder);
        Ok(std::fs::create_dir_all(&self.folder)
            .and_then(write)
            .map_err(|error| crate::clinic::Error::in_file(&self.folder, error))?)
    }
}
