//! Registering, finding and correcting patients.

use std::path::Path;

use chrono::Datelike;
use encoding_rs::Encoding;
use strum::VariantArray;

use super::error::require;
use super::files::every_row;
use super::{Action, Clinic, Error, Result, filled, one_line, patient_note};
use super::{Imported, patient_file::read_patients};
use crate::domain::dates::DateOrder;
use crate::domain::text::{counted, split_folded_words};
use crate::domain::{Consent, Patient, PatientId, Purpose, now};
use crate::registry::{Db, Note, PatientRow, StoredPatient};

pub(super) fn checked(patient: &Patient) -> Result<Patient> {
    let is_plausible = patient.born.is_none_or(|born| born.year() >= 1880 && born <= now().date_naive());
    require(is_plausible, || "the birth date must lie between 1880 and today".into())?;
    require(patient.notes.len() <= 10_000, || "the notes may be at most 10,000 characters".into())?;
    Ok(Patient {
        number: filled("record number", &patient.number)?.into(),
        name: filled("name", &patient.name)?.into(),
        group: one_line("diagnosis", &patient.group)?.into(),
        study: one_line("study", &patient.study)?.into(),
        notes: patient.notes.trim().into(),
        ..patient.clone()
    })
}

/// An empty name, as an unset shell variable gives, would select everyone who is in no study.
pub(super) fn normalize_study_filter(study: &str) -> Result<String> {
    Ok(filled("study's name", study)?.to_lowercase())
}

pub(super) fn numbered(db: Db, number: &str) -> Result<StoredPatient> {
    db.patient_numbered(number)?.ok_or_else(|| Error::NotFound(format!("patient \"{number}\""), "patient list"))
}

pub(super) fn stored(db: Db, id: PatientId) -> Result<StoredPatient> {
    db.patient(id)?.ok_or_else(|| Error::NotFound("such patient".into(), "patient list"))
}

/// A name's words, whatever their order, case and accents.
fn name_words(name: &str) -> String {
    let mut words = split_folded_words(name);
    words.sort();
    words.join(" ")
}

/// Someone else who may be the same person: their record number, and why.
fn likely_twin(db: Db, patient: &Patient) -> Result<Option<(String, &'static str)>> {
    let same_birth = patient.born.map(|born| db.patients_born(born)).transpose()?.unwrap_or_default();
    let is_alike = |other: &StoredPatient| {
        strsim::normalized_damerau_levenshtein(&name_words(&other.details.name), &name_words(&patient.name)) >= 0.75
    };
    let cannot_be_told_apart = |other: &StoredPatient| {
        patient.born.and(other.details.born).is_none() && name_words(&other.details.name) == name_words(&patient.name)
    };
    let (twins, namesakes) = (
        same_birth.into_iter().filter(is_alike).map(|twin| (twin, "the same birth date and nearly the same name")),
        db.patients_named(&patient.name)?.into_iter().filter(cannot_be_told_apart),
    );
    Ok(twins
        .chain(namesakes.map(|twin| (twin, "the same name, and no birth date tells them apart")))
        .map(|(twin, why)| (twin.details.number, why))
        .find(|(number, _)| *number != patient.number))
}

/// What importing a table of patients would do.
#[derive(serde::Serialize)]
pub struct Preview {
    pub new: Vec<Patient>,
    pub already_here: usize,
    pub warnings: Vec<String>,
    pub columns_not_read: Vec<String>,
}

impl Preview {
    pub fn sentences(&self) -> Vec<String> {
        let all = format!("{} to register; {} already here.", counted(self.new.len(), "patient"), self.already_here);
        let unread = Some(self.columns_not_read.join(", "))
            .filter(|names| !names.is_empty())
            .map(|names| format!("Columns not read: {names}."));
        let shown = |patient: &Patient| {
            format!(
                "{}  {}  {}  {}",
                patient.number,
                patient.name,
                patient.born.map_or("-".into(), |born| born.format("%-d %B %Y").to_string()),
                patient.sex
            )
        };
        [all]
            .into_iter()
            .chain(unread)
            .chain(self.new.iter().take(4).map(shown))
            .chain(self.warnings.iter().cloned())
            .collect()
    }
}

fn preview(db: Db, (patients, columns_not_read): (Vec<(u32, Patient)>, Vec<String>)) -> Result<Preview> {
    let (mut rows, mut warnings, count) = (Vec::new(), Vec::new(), patients.len());
    for (row, patient) in patients {
        match db.patient_numbered(&patient.number)? {
            Some(present) if Patient { assigned_diagnosis_code: None, ..present.details.clone() } == patient => {}
            Some(_) => rows.push(Err(format!(
                "row {row}: record number {} is already registered, with other details",
                patient.number
            ))),
            None => {
                warnings.extend(
                    likely_twin(db, &patient)?
                        .map(|(twin, _)| format!("{} may be a duplicate of {twin}.", patient.number)),
                );
                rows.push(Ok(patient));
            }
        }
    }
    let new = every_row(rows).map_err(|faults| Error::Refused(format!("{faults}. Nothing was imported.")))?;
    Ok(Preview { already_here: count - new.len(), new, warnings, columns_not_read })
}

impl Clinic {
    /// Also gives a warning where they may already be here under another number.
    pub fn add_patient(&self, patient: &Patient) -> Result<(PatientId, Option<String>)> {
        self.write(Action::EditPatient, |db, notes| {
            let warning = likely_twin(db, patient)?
                .map(|(twin, why)| format!("{twin} has {why}. If they are one person, merge them."));
            Ok((self.put_patient(db, notes, None, patient, self.is_demo())?, warning))
        })
    }

    pub fn preview_patients(
        &self,
        path: &Path,
        encoding: Option<&'static Encoding>,
        order: Option<DateOrder>,
    ) -> Result<Preview> {
        let read = read_patients(path, encoding, order, self.get_settings()?.date_order)?;
        self.read(Action::EditPatient, |db| preview(db, read))
    }

    /// All or none. Someone who is here already with the same details is passed over. Also gives warnings of
    /// duplicates.
    pub fn import_patients(
        &self,
        path: &Path,
        encoding: Option<&'static Encoding>,
        order: Option<DateOrder>,
    ) -> Result<(Imported, Vec<String>)> {
        let read = read_patients(path, encoding, order, self.get_settings()?.date_order)?;
        self.write(Action::EditPatient, |db, notes| {
            let Preview { new, already_here, warnings, columns_not_read } = preview(db, read)?;
            new.iter().try_for_each(|patient| self.put_patient(db, notes, None, patient, self.is_demo()).map(drop))?;
            Ok((Imported { added: new.len(), already_here, columns_not_read }, warnings))
        })
    }

    /// Refuses if someone else has changed the patient since `seen` was read.
    pub fn edit_patient(&self, seen: &StoredPatient, changed: &Patient) -> Result<()> {
        self.write(Action::EditPatient, |db, notes| {
            let is_as_seen = stored(db, seen.id)?.details == seen.details;
            require(is_as_seen, || "someone else has just changed this patient; open them again".into())?;
            self.put_patient(db, notes, Some(seen), changed, seen.is_synthetic).map(drop)
        })
    }

    pub(super) fn put_patient(
        &self,
        db: Db,
        notes: &mut Vec<Note>,
        old: Option<&StoredPatient>,
        new: &Patient,
        is_synthetic: bool,
    ) -> Result<PatientId> {
        let (mut new, id) = (checked(new)?, old.map(|old| old.id));
        require(db.patient_numbered(&new.number)?.is_none_or(|holder| Some(holder.id) == id), || {
            format!("record number {} is already registered; edit that patient, or correct the number", new.number)
        })?;
        super::diagnoses::validate_assigned_code(db, &new)?;
        if let Some((born, seen)) = new.born.zip(id.map(|id| db.first_visit(id)).transpose()?.flatten()) {
            require(born <= seen, || format!("the birth date is after their visit on {seen}; correct it"))?;
        }
        let id = db.put_patient(id, &new, is_synthetic)?;
        let mut before = old.map_or_else(Consent::default, |old| old.details.consent);
        for purpose in Purpose::VARIANTS.iter().copied() {
            let answer = *new.consent.answer(purpose);
            if answer != *before.answer(purpose) {
                db.add_consent(id, purpose, answer, self.account.id)?;
            }
        }
        let change = serde_json::json!({ "old": old.map(|old| &old.details), "new": new });
        notes.push(patient_note(id, "", change.to_string()));
        Ok(id)
    }

    /// Gives every one of these the same answer. Says how many that changed.
    pub fn set_consent(&self, patients: &[PatientId], answers: &[(Purpose, bool)]) -> Result<usize> {
        self.write(Action::EditPatient, |db, notes| {
            for id in patients {
                let old = stored(db, *id)?;
                let mut new = old.details.clone();
                answers.iter().for_each(|(purpose, is_given)| *new.consent.answer(*purpose) = Some(*is_given));
                if new != old.details {
                    self.put_patient(db, notes, Some(&old), &new, old.is_synthetic)?;
                }
            }
            Ok(notes.len())
        })
    }

    pub fn list_patients_in_study(&self, study: &str) -> Result<Vec<PatientId>> {
        let study = normalize_study_filter(study)?;
        let patients = self.read(Action::ListPatients, |db| Ok(db.list_patient_studies()?))?;
        let ids: Vec<_> =
            patients.into_iter().filter(|(_, name)| name.to_lowercase() == study).map(|(id, _)| id).collect();
        require(!ids.is_empty(), || "nobody is in that study; check its name".into())?;
        Ok(ids)
    }

    pub fn patient(&self, number: &str) -> Result<StoredPatient> {
        self.read(Action::ListPatients, |db| numbered(db, number))
    }

    /// One page of the patients who match every word of `query`, and how many match in all.
    pub fn find_patients(&self, query: &str, skip: u32, most: u32) -> Result<(Vec<PatientRow>, u32)> {
        self.read(Action::ListPatients, |db| {
            let mut all = self.directory.borrow_mut().find(db, query)?;
            // Enter opens the first row, which must be the patient whose record number was typed in full.
            if let Some(exact) = db.patient_numbered(query)? {
                all.retain(|id| *id != exact.id);
                all.insert(0, exact.id);
            }
            let page: Vec<_> = all.iter().copied().skip(skip as usize).take(most as usize).collect();
            Ok((db.patient_rows(&page)?, all.len() as u32))
        })
    }
}
