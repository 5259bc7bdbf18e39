//! `correction`: moving, merging and undoing. And `erase` and `consent`.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;

use super::options::word;
use super::output::{Output, say};
use super::session::sign_in;
use crate::clinic::Action;
use crate::domain::text::counted;
use crate::domain::{CorrectionId, Purpose, RecordingId, Side};
use crate::registry::Correction;
use crate::report::Section;

#[derive(Subcommand)]
pub enum CorrectionCommand {
    /// Give a recording to the right patient or side
    Move {
        recording: RecordingId,
        #[arg(long, value_name = "ID")]
        patient: Option<String>,
        #[arg(long, value_parser = word::<Side>())]
        side: Option<Side>,
        #[arg(long)]
        reason: String,
    },
    /// Make two records of one person into one. With no reason, only show what that would do
    Merge {
        duplicate: String,
        #[arg(long, value_name = "ID")]
        into: String,
        #[arg(long)]
        reason: Option<String>,
    },
    /// A patient's withdrawals, moves and merges
    List { patient: String },
    /// Put back exactly what one changed
    Undo {
        id: CorrectionId,
        #[arg(long)]
        reason: String,
    },
}

pub fn prose(sentences: &[String]) -> Vec<Section> {
    vec![Section::new("", sentences.iter().map(|sentence| vec![sentence.clone()]))]
}

impl CorrectionCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::Correct)?;
        match self {
            Self::Move { recording, patient, side, reason } => {
                let seen = clinic.open_recording(recording)?.0.recording;
                let to =
                    patient.map_or(Ok(seen.patient), |number| clinic.patient(&number).map(|patient| patient.id))?;
                let message = clinic.move_recording(&seen, to, side.unwrap_or(seen.context.side), &reason)?;
                out.done(json!({ "correction": clinic.corrections(to)?.first().map(|latest| latest.id) }), message)
            }
            Self::Merge { duplicate, into, reason } => {
                let (from, into) = (clinic.patient(&duplicate)?, clinic.patient(&into)?);
                let preview = clinic.merge_preview(&from, &into)?;
                let id = reason.map(|reason| clinic.merge_patients(&from, &into, &reason)).transpose()?;
                say(id.map_or("Nothing was merged. To merge them, add --reason.".into(), |id| {
                    format!("Merged, as correction {id}.")
                }));
                out.show(json!({ "correction": id, "preview": preview }), || prose(&preview))
            }
            Self::List { patient } => {
                let corrections = clinic.corrections(clinic.patient(&patient)?.id)?;
                out.table(&corrections, &Correction::HEADING, corrections.iter().map(Correction::cells))
            }
            Self::Undo { id, reason } => {
                clinic.undo(id, &reason).map(|()| out.done(json!({ "correction": id }), "Undone."))?
            }
        }
    }
}

#[derive(Args)]
pub struct Erase {
    patient: String,
    /// The record number once more. Without it, only what would go is shown
    #[arg(long, value_name = "ID")]
    confirm: Option<String>,
}

impl Erase {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::Erase)?;
        let patient = clinic.patient(&self.patient)?;
        let erasure = if let Some(typed) = &self.confirm {
            let (erasure, cleanup) = clinic.erase(patient.id, typed)?;
            say(format_args!("Erased.{cleanup}"));
            erasure
        } else {
            let banner = patient.details.banner();
            say(format_args!("Nothing was erased. To erase {banner}, add --confirm with their record number."));
            clinic.erasure(patient.id)?
        };
        out.show(&erasure, || prose(&erasure.sentences()))
    }
}

#[derive(Args)]
pub struct Consent {
    /// Record numbers
    #[arg(required_unless_present = "study")]
    patients: Vec<String>,
    /// Also everyone in this study
    #[arg(long)]
    study: Option<String>,
    /// Purposes that they agree to
    #[arg(long, value_delimiter = ',', value_parser = word::<Purpose>(), required_unless_present = "decline")]
    give: Vec<Purpose>,
    /// Purposes that they decline, or withdraw from
    #[arg(long, alias = "withdraw", value_delimiter = ',', value_parser = word::<Purpose>())]
    decline: Vec<Purpose>,
}

impl Consent {
    pub fn run(self, out: Output) -> Result<()> {
        ensure!(
            !self.give.iter().any(|purpose| self.decline.contains(purpose)),
            "a purpose cannot be both agreed to and declined"
        );
        let clinic = sign_in(Action::EditPatient)?;
        let mut ids = self.patients.iter().map(|number| Ok(clinic.patient(number)?.id)).collect::<Result<Vec<_>>>()?;
        if let Some(study) = self.study {
            ids.extend(clinic.list_patients_in_study(&study)?);
        }
        let answers: Vec<_> = self
            .give
            .iter()
            .map(|purpose| (*purpose, true))
            .chain(self.decline.iter().map(|purpose| (*purpose, false)))
            .collect();
        let changed = clinic.set_consent(&ids, &answers)?;
        out.done(json!({ "changed": changed }), format_args!("Changed the consent of {}.", counted(changed, "patient")))
    }
}
