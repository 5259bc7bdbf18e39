//! `patient`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::options::{Dates, Text, word};
use super::output::{Output, say, table};
use super::recordings::entry_json;
use super::session::sign_in;
use crate::clinic::{Action, Clinic, Entry, Form, History};
use crate::domain::dates::parse_birth_date;

use crate::domain::{Handedness, Patient, Purpose, Sex};
use crate::registry::{PatientRow, StoredPatient};
use crate::report::Section;

#[derive(Subcommand)]
pub enum PatientCommand {
    /// Register a patient. Other users of this computer can see arguments; `patient import -` hides them
    Add {
        /// The clinic's record number
        #[arg(long)]
        id: String,
        #[arg(long)]
        name: String,
        #[command(flatten)]
        details: Details,
    },
    /// Change the details that are given
    Edit {
        id: String,
        #[arg(long)]
        new_id: Option<String>,
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        details: Details,
    },
    /// Register the patients in a CSV or XLSX table with the columns id and name; - reads standard input
    Import {
        file: PathBuf,
        #[command(flatten)]
        text: Text,
        #[command(flatten)]
        dates: Dates,
        /// Only show what would be registered
        #[arg(long)]
        preview: bool,
    },
    /// List the patients who match every word given
    List { words: Vec<String> },
    /// One patient's recordings and assessments
    Show { id: String },
}

#[derive(Args)]
pub struct Details {
    #[arg(long, value_name = "DATE")]
    born: Option<String>,
    #[command(flatten)]
    dates: Dates,
    #[arg(long, value_parser = word::<Sex>())]
    sex: Option<Sex>,
    /// A diagnosis, or control. Text that is in `diagnosis list` gets its code
    #[arg(long)]
    group: Option<String>,
    /// The code for a --group that is not in `diagnosis list`; empty for none
    #[arg(long, value_name = "CODE")]
    diagnosis_code: Option<String>,
    #[arg(long)]
    study: Option<String>,
    /// The dominant hand
    #[arg(long, value_parser = word::<Handedness>())]
    hand: Option<Handedness>,
    #[arg(long)]
    notes: Option<String>,
    /// Purposes that the patient agrees to. Research needs it
    #[arg(long, value_delimiter = ',', value_parser = word::<Purpose>())]
    consent: Vec<Purpose>,
    /// Purposes that the patient declines
    #[arg(long, value_delimiter = ',', value_parser = word::<Purpose>())]
    decline: Vec<Purpose>,
}

impl Details {
    fn over(self, mut old: Patient, clinic: &Clinic) -> Result<Patient> {
        let date_order = clinic.resolve_date_order(self.dates.date_order)?;
        // A code that was assigned to the old text says nothing of a new one.
        let old_code = old.assigned_diagnosis_code.take().filter(|_| self.group.iter().all(|text| *text == old.group));
        anyhow::ensure!(
            !self.consent.iter().any(|purpose| self.decline.contains(purpose)),
            "a purpose cannot be both agreed to and declined"
        );
        for (purposes, answer) in [(self.consent, true), (self.decline, false)] {
            purposes.into_iter().for_each(|purpose| *old.consent.answer(purpose) = Some(answer));
        }
        Ok(Patient {
            born: self.born.map(|text| parse_birth_date(&text, date_order)).transpose()?.or(old.born),
            sex: self.sex.unwrap_or(old.sex),
            group: self.group.unwrap_or(old.group),
            assigned_diagnosis_code: self.diagnosis_code.or(old_code).filter(|code| !code.is_empty()),
            study: self.study.unwrap_or(old.study),
            dominant_hand: self.hand.unwrap_or(old.dominant_hand),
            notes: self.notes.unwrap_or(old.notes),
            ..old
        })
    }
}

impl PatientCommand {
    pub fn run(self, out: Output) -> Result<()> {
        match self {
            Self::Add { id, name, details } => {
                let clinic = sign_in(Action::EditPatient)?;
                let patient = details.over(Patient { number: id, name, ..Patient::default() }, &clinic)?;
                let (_, warning) = clinic.add_patient(&patient)?;
                warning.into_iter().for_each(say);
                out.done(json!({ "id": patient.number }), format_args!("Registered patient {}.", patient.number))
            }
            Self::Edit { id, new_id, name, details } => {
                let clinic = sign_in(Action::EditPatient)?;
                let seen = clinic.patient(&id)?;
                let old = details.over(seen.details.clone(), &clinic)?;
                let new = Patient { number: new_id.unwrap_or(old.number), name: name.unwrap_or(old.name), ..old };
                clinic.edit_patient(&seen, &new)?;
                out.done(json!({ "id": new.number }), format_args!("Saved patient {}.", new.number))
            }
            Self::Import { file, text, dates, preview: true } => {
                let preview = sign_in(Action::EditPatient)?.preview_patients(&file, text.encoding, dates.date_order)?;
                out.show(&preview, || super::corrections::prose(&preview.sentences()))
            }
            Self::Import { file, text, dates, .. } => {
                let (imported, warnings) =
                    sign_in(Action::EditPatient)?.import_patients(&file, text.encoding, dates.date_order)?;
                warnings.into_iter().for_each(say);
                out.done(&imported, &imported)
            }
            Self::List { words } => {
                let (rows, _) = sign_in(Action::ListPatients)?.find_patients(&words.join(" "), 0, u32::MAX)?;
                let details: Vec<Value> = rows.iter().map(|row| patient_json(&row.patient)).collect();
                out.table(details, &PatientRow::HEADING, rows.iter().map(PatientRow::cells))
            }
            Self::Show { id } => {
                let clinic = sign_in(Action::ViewPatient)?;
                show(out, &clinic.open_patient(clinic.patient(&id)?.id)?)
            }
        }
    }
}

fn patient_json(patient: &StoredPatient) -> Value {
    let mut value = json!(patient.details);
    value["diagnosis_code"] = json!(patient.diagnosis_code);
    value
}

fn form_json(form: &Form) -> Value {
    let content = &form.assessment.content;
    json!({
        "id": form.assessment.id, "at": content.at, "scale": form.scale.definition.id, "rater": content.rater,
        "treatment": content.treatment, "grades": content.grades, "totals": form.totals(),
    })
}

fn show(out: Output, History { patient, entries, forms, programmings, .. }: &History) -> Result<()> {
    if patient.details.consent.care == Some(false) {
        say("This patient has declined to be recorded, so their recordings and assessments are hidden.");
    }
    let value = json!({
        "patient": patient_json(patient),
        "programming_visits": programmings.iter().map(|own| own.id).collect::<Vec<_>>(),
        "recordings": entries.iter().map(entry_json).collect::<Vec<_>>(),
        "assessments": forms.iter().map(form_json).collect::<Vec<_>>(),
    });
    out.show(value, || {
        let heading = [&["#"], &Entry::HEADING[..]].concat();
        let entries = entries.iter().map(|entry| [vec![entry.recording.id.to_string()], entry.cells()].concat());
        let forms = forms.iter().map(|form| [vec![form.assessment.id.to_string()], form.cells()].concat());
        let (recordings, assessments) = (table(&heading, entries), Section::new("Assessments", forms));
        let sections = [
            Section { title: patient.details.banner(), ..recordings },
            assessments,
            Section::new(
                "Programming visits",
                programmings.iter().map(|own| crate::report::row![own.id, own.day, own.lead]),
            ),
        ];
        sections.into_iter().filter(|section| !section.rows.is_empty()).collect()
    })
}
