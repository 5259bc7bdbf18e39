//! The clinic's list of diagnoses, which an admin can extend.

use super::error::require;
use super::{Action, Clinic, Error, Result, filled, note};
use crate::domain::diagnosis::normalize_term;
use crate::domain::{Diagnosis, Patient};
use crate::registry::Db;

/// Checks that the assigned code is in the list, and does not contradict the text.
pub(super) fn validate_assigned_code(db: Db, patient: &Patient) -> Result<()> {
    let Some(code) = &patient.assigned_diagnosis_code else { return Ok(()) };
    if !db.list_diagnoses()?.iter().any(|diagnosis| diagnosis.code == *code) {
        return Err(Error::NotFound(format!("diagnosis code \"{code}\""), "diagnosis list"));
    }
    match db.find_diagnosis_code(&patient.group)? {
        Some(text_code) if text_code != *code => Err(Error::Refused(format!(
            "the diagnosis \"{}\" means {text_code}, but its code is {code}; change one of them",
            patient.group
        ))),
        _ => Ok(()),
    }
}

impl Clinic {
    pub fn list_diagnoses(&self) -> Result<Vec<Diagnosis>> {
        self.read(Action::ListPatients, |db| Ok(db.list_diagnoses()?))
    }

    /// Every patient whose text is its name or a synonym has this code from now on.
    pub fn save_diagnosis(&self, diagnosis: &Diagnosis) -> Result<()> {
        let code = filled("code", &diagnosis.code)?.to_lowercase();
        require(code.len() <= 40 && code.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c)), || {
            format!("the code \"{code}\" must be up to 40 letters, digits, hyphens and dots")
        })?;
        let name = filled("name", &diagnosis.name)?.to_owned();
        let synonyms = diagnosis.synonyms.iter().map(|synonym| Ok(filled("synonym", synonym)?.to_owned()));
        let diagnosis = Diagnosis { code, name, synonyms: synonyms.collect::<Result<_>>()? };
        self.write(Action::AddDiagnosis, |db, notes| {
            for term in [&diagnosis.code, &diagnosis.name].into_iter().chain(&diagnosis.synonyms) {
                require(!normalize_term(term).is_empty(), || format!("\"{term}\" needs a letter or a digit"))?;
                if let Some(other) = db.find_diagnosis_code(term)?.filter(|other| *other != diagnosis.code) {
                    return Err(Error::Refused(format!("\"{term}\" already means {other}; leave it out")));
                }
            }
            notes.push(note("diagnosis list", serde_json::to_string(&diagnosis)?));
            Ok(db.upsert_diagnosis(&diagnosis)?)
        })
    }
}
