//! `import` and `recording`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::options::{Attempt, FileHints, word};
use super::output::{Output, say};
use super::session::sign_in;
use crate::clinic::{Action, Entry, Graded};
use crate::domain::{Inability, RecordingId};
use crate::report::findings;

#[derive(Args)]
pub struct Import {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    attempt: Attempt,
    #[command(flatten)]
    file: FileHints,
}

impl Import {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::AddRecording)?;
        let request = self.attempt.to_import_request(&clinic, self.files, self.file.hints())?;
        for filed in clinic.import_files(&request)? {
            say(format_args!("{}: {filed}", filed.file_name));
            filed
                .entry
                .sentences()
                .iter()
                .filter(|_| filed.is_new)
                .for_each(|sentence| say(format_args!("  {sentence}")));
            let mut value = entry_json(&filed.entry);
            value["is_new"] = filed.is_new.into();
            out.show(value, Vec::new)?;
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Manifest {
    /// A table with the columns file, patient, task and date; it may have side, medication, left_lead, right_lead, part
    /// and device
    table: PathBuf,
    #[command(flatten)]
    dates: super::options::Dates,
    #[command(flatten)]
    file: FileHints,
}

impl Manifest {
    pub fn run(self, out: Output) -> Result<()> {
        let imported =
            sign_in(Action::AddRecording)?.import_manifest(&self.table, &self.file.hints(), self.dates.date_order)?;
        out.done(&imported, &imported)
    }
}

pub fn entry_json(Entry { recording, analysis, scores, ratings }: &Entry) -> Value {
    let rating = |Graded { target, rating, .. }: &Graded| {
        json!({ "target": target, "rater": rating.rater,
        "value": rating.value })
    };
    let mut value = json!({
        "id": recording.id, "file": recording.file_name, "origin": recording.origin, "status": recording.status,
        "dose_at": recording.dose_at, "unable": recording.inability, "scores": scores,
        "ratings": ratings.iter().map(rating).collect::<Vec<_>>(),
    });
    if let (Value::Object(object), Value::Object(context)) = (&mut value, json!(recording.context)) {
        object.extend(context.into_iter().chain(analysis.iter().flat_map(findings::json)));
    }
    value
}

#[derive(Subcommand)]
pub enum RecordingCommand {
    /// Its measures, ratings and scores
    Show { id: RecordingId },
    /// Record that the patient could not do a task
    Unable {
        #[command(flatten)]
        attempt: Attempt,
        #[arg(long, value_parser = word::<Inability>())]
        reason: Inability,
    },
    /// Keep it, but stop it from counting. `correction undo` brings it back
    Withdraw {
        id: RecordingId,
        #[arg(long)]
        reason: String,
    },
}

impl RecordingCommand {
    pub fn run(self, out: Output) -> Result<()> {
        match self {
            Self::Show { id } => {
                let (entry, _) = sign_in(Action::ViewPatient)?.open_recording(id)?;
                out.show(entry_json(&entry), || entry.sections())
            }
            Self::Unable { attempt, reason } => {
                let side = attempt.side.context("say which side with --side")?;
                let clinic = sign_in(Action::AddRecording)?;
                let id = clinic.record_inability(
                    clinic.patient(&attempt.visit.patient)?.id,
                    &attempt.to_context(&clinic, side)?,
                    None,
                    reason,
                )?;
                out.done(json!({ "id": id }), format_args!("Filed as recording {id}."))
            }
            Self::Withdraw { id, reason } => {
                sign_in(Action::Withdraw)?.withdraw_recording(id, &reason)?;
                out.done(json!({ "id": id }), format_args!("Withdrew recording {id}."))
            }
        }
    }
}
