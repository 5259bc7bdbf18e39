//! `report`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use strum::VariantArray;

use super::options::{DateArgument, resolve_date, word};
use super::session::sign_in;
use crate::clinic::{Action, Subject};
use crate::domain::ModelId;
use crate::report::document::Format;

#[derive(Args)]
#[command(group = ArgGroup::new("subject").required(true).args(["patient", "cohort", "model"]))]
pub struct Report {
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Only that day's visit, with its challenge or programming
    #[arg(long,  value_name = "DATE", conflicts_with_all = ["cohort", "model"])]
    on: Option<DateArgument>,
    /// Who has worsened, and who is overdue
    #[arg(long)]
    cohort: bool,
    #[arg(long, value_name = "ID")]
    model: Option<ModelId>,
    /// [default: as the file's name ends, or else text]
    #[arg(long, value_parser = word::<Format>())]
    format: Option<Format>,
    /// - is standard output
    #[arg(short, long, value_name = "PATH", default_value = "-")]
    output: PathBuf,
}

impl Report {
    pub fn run(self, out: super::output::Output) -> Result<()> {
        ensure!(
            !out.json || self.output.as_os_str() != "-",
            "a report is not JSON; name a file with -o, or use `compare --json`"
        );
        let is_named =
            |format: &Format| self.output.extension().is_some_and(|end| end.eq_ignore_ascii_case(format.extension()));
        let format = self.format.or(Format::VARIANTS.iter().copied().find(is_named)).unwrap_or(Format::Text);
        let is_shown = self.output.as_os_str() == "-" && std::io::stdout().is_terminal();
        ensure!(
            format != Format::Pdf || !is_shown,
            "a terminal cannot show a PDF; name a file with -o, or redirect it"
        );
        let clinic = sign_in(Action::Report)?;
        let day = resolve_date(&self.on, &clinic)?;
        let subject = self.patient.map(|number| Subject::Patient(number, day)).or(self.model.map(Subject::Model));
        Ok(clinic.report(&subject.unwrap_or(Subject::Cohort), format, &self.output)?)
    }
}
