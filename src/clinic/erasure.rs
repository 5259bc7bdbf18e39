//! Erasing a patient, and the models that contain them.

use std::path::PathBuf;

use super::corrections::listed;
use super::error::require;
use super::{Action, Clinic, Result, note, patients};
use crate::domain::text::counted;
use crate::domain::*;

use crate::registry::Db;

/// How often `erase` itself tries to finish scrubbing, before it leaves that to the worker.
const SCRUB_ATTEMPTS: usize = 6;

/// What is still to be done after an erasure has committed.
pub struct ErasureCleanup {
    is_scrubbed: bool,
    /// Backup destinations whose erasure list could not be updated.
    unreachable_destinations: Vec<PathBuf>,
}

impl std::fmt::Display for ErasureCleanup {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.is_scrubbed {
            write!(f, " Another session is reading; the file's old pages are overwritten as soon as it finishes.")?;
        }
        for directory in &self.unreachable_destinations {
            write!(
                f,
                " The backups in {} do not know of this yet; plug that disk in, and back up.",
                directory.display()
            )?;
        }
        Ok(())
    }
}

/// What erasing a patient would take with it.
#[derive(Clone, serde::Serialize)]
pub struct Erasure {
    pub recordings: usize,
    pub assessments: usize,
    /// They contain the patient's own measures.
    pub models_removed: Vec<ModelId>,
    /// They hold only weights and summaries.
    pub models_kept: Vec<ModelId>,
}

impl Erasure {
    pub fn sentences(&self) -> Vec<String> {
        let all = format!(
            "This removes the patient for good, with {} and {}.",
            counted(self.recordings, "recording"),
            counted(self.assessments, "assessment")
        );
        let removed = (!self.models_removed.is_empty())
            .then(|| format!("These models contain their measures, and go too: {}.", listed(&self.models_removed)));
        let kept = (!self.models_kept.is_empty()).then(|| {
            format!("These models learnt from them, but hold only weights, and stay: {}.", listed(&self.models_kept))
        });
        [all]
            .into_iter()
            .chain(removed)
            .chain(kept)
            .chain(["Earlier exports and backups cannot be recalled; a restore erases them again. Unfinished \
                training stops."
                .into()])
            .collect()
    }
}

fn erasure(db: Db, patient: PatientId) -> Result<Erasure> {
    let recordings = db.every_recording_of(patient)?;
    let mut erasure = Erasure {
        recordings: recordings.len(),
        assessments: db.assessments_of(patient)?.len(),
        models_removed: Vec::new(),
        models_kept: Vec::new(),
    };
    for id in db.models_from(&recordings)? {
        if db.model(id)?.holds_rows() { &mut erasure.models_removed } else { &mut erasure.models_kept }.push(id);
    }
    Ok(erasure)
}

pub(super) fn erase(db: Db, patient: PatientId) -> Result<Erasure> {
    let erasure = erasure(db, patient)?;
    erasure.models_removed.iter().try_for_each(|id| db.remove_model(*id))?;
    for mut model in db.models()?.into_iter().filter(|model| erasure.models_kept.contains(&model.id)) {
        model.card.forget_cases();
        db.put_card(model.id, &model.card)?;
    }
    Ok(db.erase(patient).map(|()| erasure)?)
}

impl Clinic {
    pub fn erasure(&self, patient: PatientId) -> Result<Erasure> {
        self.read(Action::Erase, |db| erasure(db, patient))
    }

    /// `typed` must be the patient's record number.
    pub fn erase(&self, patient: PatientId, typed: &str) -> Result<(Erasure, ErasureCleanup)> {
        let erasure = self.write(Action::Erase, |db, notes| {
            require(patients::stored(db, patient)?.details.number == typed.trim(), || {
                "to erase them, type their record number exactly".into()
            })?;
            notes.push(note(format!("patient {patient}"), ""));
            let erasure = erase(db, patient)?;
            super::jobs::queue_rescore(db, self.account.id).map(|()| erasure)
        })?;
        let unreachable_destinations = self.registry.publish_erasure_lists()?;
        let mut is_scrubbed = false;
        for _ in 0..SCRUB_ATTEMPTS {
            is_scrubbed = self.registry.try_scrub().map_err(|error| {
                super::Error::Refused(format!("they are erased, but old pages stay until a later sign-in ({error})"))
            })?;
            if is_scrubbed {
                break;
            }
            // Another connection's checkpoint fails an attempt at once.
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        self.wake_worker()?;
        Ok((erasure, ErasureCleanup { is_scrubbed, unreachable_destinations }))
    }
}
