//! `scans` and `battery`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::options::{DateArgument, Dates, FileHints, resolve_date, word};
use super::output::{Output, say};
use super::session::sign_in;
use crate::clinic::{Action, Known, Scanned};
use crate::domain::Side;
use crate::domain::dates::parse_moment;
use crate::report::findings;

#[derive(Args)]
pub struct Scans {
    /// Pictures, or folders of them, named such as 0017_2019-03-27_left.png
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// For all of them, in place of what their names say
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    #[command(flatten)]
    dates: Dates,
    #[arg(long, value_parser = word::<Side>())]
    side: Option<Side>,
    /// File those that are ready; otherwise they are only listed
    #[arg(long)]
    file: bool,
    #[command(flatten)]
    hints: FileHints,
}

impl Scans {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::AddRecording)?;
        let patient = self.patient.map(|number| clinic.patient(&number)).transpose()?;
        let date_order = clinic.resolve_date_order(self.dates.date_order)?;
        let at = self.at.map(|text| parse_moment(&text, date_order)).transpose()?;
        let scans = clinic.read_scans(
            &self.paths,
            &self.hints.hints(),
            &Known { patient, at, side: self.side, ..Known::default() },
        )?;
        let ready = scans.iter().filter(|scan| scan.is_ready()).count();
        if self.file {
            let new = clinic.file_scans(&scans)?.iter().filter(|filed| filed.is_new).count();
            say(format_args!("Filed {new}; {} already here; {} not ready.", ready - new, scans.len() - ready));
        } else {
            say(format_args!(
                "{ready} of {} are ready. Nothing was filed; check the list, then add --file.",
                scans.len()
            ));
        }
        let object = |scan: &Scanned| {
            let Known { patient, at, side, .. } = &scan.known;
            json!({
                "file": scan.path.to_string_lossy(), "page": scan.page + 1,
                "patient": patient.as_ref().map(|patient| &patient.details.number),
                "at": at, "side": side, "problem": scan.problem(),
                "analysis": scan.found.as_ref().ok().map(|(_, analysis)| findings::json(analysis)),
            })
        };
        out.table(scans.iter().map(object).collect::<Vec<_>>(), &Scanned::HEADING, scans.iter().map(Scanned::cells))
    }
}

#[derive(Args)]
pub struct Battery {
    #[arg(long, value_name = "ID")]
    patient: String,
    /// The latest on or before this day [default: the latest]
    #[arg(long, value_name = "DATE")]
    on: Option<DateArgument>,
}

impl Battery {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ViewPatient)?;
        let day = resolve_date(&self.on, &clinic)?;
        let battery = clinic.battery(clinic.patient(&self.patient)?.id, day)?;
        out.show(battery.json(), || battery.sections())
    }
}
