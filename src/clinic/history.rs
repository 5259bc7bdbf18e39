//! One patient over time.

use std::sync::Arc;

use super::{Action, Clinic, Result, course, patient_note, patients, recordings};
use crate::care::change::Variation;
use crate::domain::scale::{Target, Total};
use crate::domain::{PatientId, Purpose, RecordingId};
use crate::measure::Analysis;
use crate::recording::Recorded;
use crate::registry::{
    Db, Rating, Recording, StoredAssessment, StoredChallenge, StoredPatient, StoredPrescription, StoredProgramming,
    StoredScale, StoredScore, Visit,
};

/// Each list is oldest first.
#[derive(Clone)]
pub struct History {
    pub patient: StoredPatient,
    pub entries: Vec<Entry>,
    pub forms: Vec<Form>,
    pub visits: Vec<Visit>,
    pub prescriptions: Vec<StoredPrescription>,
    pub programmings: Vec<StoredProgramming>,
    pub challenges: Vec<StoredChallenge>,
    pub treatment_changes: Vec<chrono::NaiveDate>,
    /// The clinic's own repeats, by which changes are judged.
    pub variation: Arc<Variation>,
}

/// A recording with all that was made of it.
#[derive(Clone)]
pub struct Entry {
    pub recording: Recording,
    pub analysis: Option<Analysis>,
    pub scores: Vec<StoredScore>,
    pub ratings: Vec<Graded>,
}

#[derive(Clone)]
pub struct Graded {
    pub target: Target,
    pub scale_version: u32,
    pub rating: Rating,
}

/// A bedside assessment with its scale.
#[derive(Clone)]
pub struct Form {
    pub assessment: StoredAssessment,
    pub scale: StoredScale,
}

impl Form {
    /// One for each of the scale's fields.
    pub fn values(&self) -> Vec<Option<f64>> {
        let grades = &self.assessment.content.grades;
        self.scale.definition.fields().iter().map(|field| grades.get(&field.id).copied()).collect()
    }

    pub fn totals(&self) -> Vec<Total> {
        self.scale.definition.totals(&self.values())
    }
}

/// Has only the ratings on these `scales`.
pub(super) fn entry(db: Db, scales: &[StoredScale], recording: Recording) -> Result<Entry> {
    let graded = |rating: Rating| {
        let scale = scales.iter().find(|scale| scale.id == rating.scale)?;
        Some(Graded {
            target: scale.rubric(&rating.item).ok()?.target,
            scale_version: scale.definition.version,
            rating,
        })
    };
    Ok(Entry {
        analysis: db.analysis(recording.id)?,
        scores: db.scores_of(recording.id)?,
        ratings: db.ratings_of(recording.id)?.into_iter().filter_map(graded).collect(),
        recording,
    })
}

pub(super) fn forms(db: Db, scales: &[StoredScale], patient: PatientId, purpose: Purpose) -> Result<Vec<Form>> {
    let form = |assessment: StoredAssessment| {
        Some(Form { scale: scales.iter().find(|scale| scale.id == assessment.content.scale)?.clone(), assessment })
    };
    let assessments = if db.is_allowed(patient, purpose)? { db.assessments_of(patient)? } else { Vec::new() };
    Ok(assessments.into_iter().filter_map(form).collect())
}

/// Reads any number of patients, and what they share only once.
pub(super) struct Histories {
    scales: Vec<StoredScale>,
    /// That of real patients, then that of synthetic ones.
    variations: [Option<Arc<Variation>>; 2],
}

impl Histories {
    pub fn new(db: Db) -> Result<Self> {
        Ok(Self { scales: db.all_scales()?, variations: Default::default() })
    }

    /// For a caller that judges no change, and should not wait for the clinic's variation.
    pub fn unjudged(db: Db) -> Result<Self> {
        Ok(Self { variations: [Some(Arc::default()), Some(Arc::default())], ..Self::new(db)? })
    }

    pub fn of(&mut self, db: Db, patient: StoredPatient) -> Result<History> {
        let variation = match &mut self.variations[usize::from(patient.is_synthetic)] {
            Some(known) => known.clone(),
            unread => unread.insert(course::variation(db, patient.is_synthetic)?.into()).clone(),
        };
        let recordings = db.counted_recordings(patient.id, Purpose::Care)?;
        let (prescriptions, programmings) = (db.prescriptions_of(patient.id)?, db.programmings_of(patient.id)?);
        Ok(History {
            entries: recordings.into_iter().map(|one| entry(db, &self.scales, one)).collect::<Result<_>>()?,
            forms: forms(db, &self.scales, patient.id, Purpose::Care)?,
            visits: db.visits_of(patient.id)?,
            challenges: db.challenges_of(patient.id)?,
            treatment_changes: course::treatment_changes(&prescriptions, &programmings),
            prescriptions,
            programmings,
            variation,
            patient,
        })
    }
}

impl Clinic {
    /// Logs that the patient was opened.
    pub fn open_patient(&self, id: PatientId) -> Result<History> {
        self.log(Action::ViewPatient, patient_note(id, "", ""))?;
        self.reread_patient(id)
    }

    /// For a screen that has already opened them.
    pub fn reread_patient(&self, id: PatientId) -> Result<History> {
        self.read(Action::ViewPatient, |db| Histories::new(db)?.of(db, patients::stored(db, id)?))
    }

    /// The latest recording of the same task, visit, treatment and kind of sensor, on the other side.
    pub fn other_side(&self, own: &Entry) -> Result<Option<Recorded>> {
        let (Recording { patient, visit, context, .. }, names) =
            (&own.recording, |entry: &Entry| entry.analysis.as_ref().map(|own| own.readings.len()));
        let samples = self.read(Action::ViewPatient, |db| {
            let is_its_pair = |other: &Recording| {
                (other.visit, other.context.task, other.context.treatment) == (*visit, context.task, context.treatment)
                    && other.context.side != context.side
            };
            let others = db
                .counted_recordings(*patient, Purpose::Care)?
                .into_iter()
                .filter(is_its_pair)
                .map(|other| entry(db, &[], other));
            let other = others.collect::<Result<Vec<_>>>()?.into_iter().rfind(|other| names(other) == names(own));
            Ok(other.map(|other| db.samples(other.recording.id)).transpose()?)
        })?;
        Ok(samples.map(|samples| samples.unpack()).transpose()?)
    }

    /// The samples are `None` where the patient was unable to perform.
    pub fn open_recording(&self, id: RecordingId) -> Result<(Entry, Option<Recorded>)> {
        let read = |db: Db| Ok((entry(db, &db.all_scales()?, recordings::stored(db, id)?)?, db.samples(id)?));
        let (entry, samples) = self.read(Action::ViewPatient, read)?;
        self.log(Action::ViewPatient, patient_note(entry.recording.patient, format!("recording {id}"), ""))?;
        Ok((entry, samples.fingerprint.map(|_| samples.unpack()).transpose()?))
    }
}
