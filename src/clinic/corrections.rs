//! Putting mistakes right: withdrawing, moving and merging, each with a reason and each reversible.

use serde_json::json;
use strum::VariantArray;

use super::error::require;
use super::recordings::check_visit;
use super::{Action, Clinic, Error, Result, filled, patient_note, patients, recordings};
use crate::domain::text::counted;
use crate::domain::*;
use crate::registry::{Columns, Correction, Db, Note, Recording, StoredPatient};
use crate::report::row;

pub(super) fn listed(models: &[ModelId]) -> String {
    models.iter().map(ModelId::to_string).collect::<Vec<_>>().join(", ")
}

impl Correction {
    pub const HEADING: [&str; 5] = ["#", "Date", "By", "What", "Reason"];

    pub fn in_words(&self) -> String {
        self.recording.as_ref().map_or(self.what.clone(), |recording| format!("{}, the {recording}", self.what))
    }

    pub fn cells(&self) -> Vec<String> {
        row![
            self.id,
            self.at.date_naive(),
            self.account,
            format!("{}{}", self.in_words(), if self.is_undone { " (undone)" } else { "" }),
            self.reason
        ]
    }
}

/// A refusal outweighs all, and a yes to research needs both.
fn stricter(purpose: Purpose, answers: [Option<bool>; 2]) -> Option<bool> {
    match answers {
        _ if answers.contains(&Some(false)) => Some(false),
        [own, other] if purpose == Purpose::Research => own.and(other),
        [own, _] => own,
    }
}

impl Clinic {
    pub(super) fn begin_correction(
        &self,
        db: Db,
        notes: &mut Vec<Note>,
        patients: [PatientId; 2],
        subject: String,
        verb: &str,
        reason: &str,
    ) -> Result<CorrectionId> {
        let (reason, what) = (filled("reason", reason)?, format!("{verb} {subject}"));
        let id = db.add_correction(patients, &what, reason, self.account.id)?;
        notes.push(patient_note(patients[0], subject, format!("{verb} (correction {id}): {reason}")));
        Ok(id)
    }

    /// Gives the visit's treatment to those of its results that were filed with none; as a correction, also to the
    /// latest run of results in one other state. Says how many there were.
    pub fn fill_in_treatment(&self, id: VisitId, is_correction: bool) -> Result<usize> {
        self.write(Action::Correct, |db, notes| {
            let (visit, none) = (db.visit(id)?, Treatment::default());
            let recordings =
                db.counted_recordings(visit.patient, Purpose::Care)?.into_iter().filter(|one| one.visit == id);
            let forms = db.assessments_of(visit.patient)?.into_iter().filter(|one| one.visit == id);
            let mut results: Vec<_> = recordings
                .map(|one| (one.context.at, one.context.treatment, (Columns::RecordingTreatment, one.id.0)))
                .chain(
                    forms.map(|one| (one.content.at, one.content.treatment, (Columns::AssessmentTreatment, one.id.0))),
                )
                .collect();
            results.sort_by_key(|(at, ..)| *at);
            let (blank, noted): (Vec<_>, Vec<_>) = results.into_iter().partition(|(_, had, _)| *had == none);
            let mistaken = noted.chunk_by(|a, b| a.1 == b.1).next_back().filter(|_| is_correction).unwrap_or_default();
            let due = blank.iter().chain(mistaken).filter(|(_, had, _)| *had != visit.treatment);
            let rows: Vec<_> = due.map(|(.., row)| *row).collect();
            if rows.is_empty() {
                return Ok(0);
            }
            let (subject, Treatment { medication, left_lead, right_lead }) = (format!("visit {id}"), visit.treatment);
            let correction = self.begin_correction(
                db,
                notes,
                [visit.patient; 2],
                subject,
                "filled in the treatment of",
                if is_correction { "noted wrongly" } else { "noted late" },
            )?;
            let to = json!([medication, left_lead, right_lead]);
            rows.iter().try_for_each(|(columns, row)| db.correct(correction, *columns, *row, to.clone()))?;
            Ok(rows.len())
        })
    }

    /// The recording is kept, but no longer counts anywhere.
    pub fn withdraw_recording(&self, id: RecordingId, reason: &str) -> Result<()> {
        self.write(Action::Withdraw, |db, notes| {
            let recording = recordings::stored(db, id)?;
            require(recording.status != Status::Superseded, || format!("recording {id} is already withdrawn"))?;
            let correction = self.begin_correction(
                db,
                notes,
                [recording.patient; 2],
                format!("recording {id}"),
                "withdrew",
                reason,
            )?;
            Ok(db.correct(correction, Columns::RecordingStanding, id.0, json!([Status::Superseded, reason.trim()]))?)
        })
    }

    pub fn withdraw_assessment(&self, id: AssessmentId, reason: &str) -> Result<()> {
        self.write(Action::Withdraw, |db, notes| {
            let patient = db
                .assessment_patient(id)?
                .ok_or_else(|| Error::NotFound(format!("assessment {id}"), "patient show"))?;
            let correction =
                self.begin_correction(db, notes, [patient; 2], format!("assessment {id}"), "withdrew", reason)?;
            Ok(db.correct(correction, Columns::AssessmentStanding, id.0, json!([reason.trim()]))?)
        })
    }

    /// Its ratings and measures go with it. Refuses if someone else has moved it since `seen` was read.
    pub fn move_recording(&self, seen: &Recording, to: PatientId, side: Side, reason: &str) -> Result<String> {
        self.write(Action::Correct, |db, notes| {
            let (now, to, id) = (recordings::stored(db, seen.id)?, patients::stored(db, to)?, seen.id);
            require((now.visit, now.context.side, now.status) == (seen.visit, seen.context.side, seen.status), || {
                "someone else has just changed this recording; open it again".into()
            })?;
            require((now.patient, now.context.side) != (to.id, side), || {
                "it is there already; give another patient or the other side".into()
            })?;
            require(patients::stored(db, now.patient)?.is_synthetic == to.is_synthetic, || {
                "a recording cannot move between a real and a synthetic patient".into()
            })?;
            check_visit(db, &to, now.context.at)?;
            let correction =
                self.begin_correction(db, notes, [now.patient, to.id], format!("recording {id}"), "moved", reason)?;
            db.correct(
                correction,
                Columns::RecordingPlace,
                id.0,
                json!([db.visit_on(to.id, now.context.at.date_naive())?, side]),
            )?;
            let models = Some(db.models_from(&[id])?)
                .filter(|models| !models.is_empty())
                .map(|models| format!(" These models learnt from it as it was: {}.", listed(&models)));
            Ok(format!(
                "Recording {id} is now the {side} side of {} (correction {correction}).{}",
                to.details.banner(),
                models.unwrap_or_default()
            ))
        })
    }

    /// What differs between two records, and what merging would do.
    pub fn merge_preview(&self, from: &StoredPatient, into: &StoredPatient) -> Result<Vec<String>> {
        self.read(Action::Correct, |db| {
            let (own, other) = (&from.details, &into.details);
            let fields = [
                ("name", own.name != other.name),
                ("birth date", own.born != other.born),
                ("sex", own.sex != other.sex),
                ("diagnosis", own.group != other.group),
                ("study", own.study != other.study),
                ("notes", own.notes != other.notes),
                ("consent", own.consent != other.consent),
            ];
            let differing: Vec<&str> =
                fields.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name).collect();
            let recordings = [db.every_recording_of(from.id)?, db.every_recording_of(into.id)?];
            let (mut both, others) = (db.models_from(&recordings[0])?, db.models_from(&recordings[1])?);
            both.retain(|model| others.contains(model));
            let mut sentences = vec![
                format!("{}, with {},", own.banner(), counted(recordings[0].len(), "recording")),
                format!("becomes part of {}.", other.banner()),
            ];
            sentences.extend((!differing.is_empty()).then(|| {
                format!(
                    "They differ in: {}. The second's details stand, with the stricter consent.",
                    differing.join(", ")
                )
            }));
            sentences.extend((!both.is_empty()).then(|| {
                format!("These models took them for two people, which flatters their figures: {}.", listed(&both))
            }));
            Ok(sentences)
        })
    }

    /// The old record number goes on finding the patient.
    pub fn merge_patients(&self, from: &StoredPatient, into: &StoredPatient, reason: &str) -> Result<CorrectionId> {
        self.write(Action::Correct, |db, notes| {
            require(from.id != into.id, || "those are one patient already".into())?;
            require(from.is_synthetic == into.is_synthetic, || {
                "a real and a synthetic patient cannot be merged".into()
            })?;
            for seen in [from, into] {
                let now = patients::numbered(db, &seen.details.number)?;
                require(now.id == seen.id && now.details == seen.details, || {
                    "someone else has just changed one of them; open them again".into()
                })?;
            }
            let correction =
                self.begin_correction(db, notes, [from.id, into.id], format!("patient {}", from.id), "merged", reason)?;
            db.merge(correction, from.id, into.id)?;
            for purpose in Purpose::VARIANTS.iter().copied() {
                let answers = [into, from].map(|patient| *patient.details.consent.clone().answer(purpose));
                if stricter(purpose, answers) != answers[0] {
                    db.correct_consent(
                        correction,
                        (into.id, purpose),
                        [answers[0], stricter(purpose, answers)],
                        self.account.id,
                    )?;
                }
            }
            Ok(correction)
        })
    }

    /// The latest first.
    pub fn corrections(&self, patient: PatientId) -> Result<Vec<Correction>> {
        self.read(Action::Correct, |db| Ok(db.corrections_of(patient)?))
    }

    pub fn undo(&self, id: CorrectionId, reason: &str) -> Result<()> {
        self.write(Action::Correct, |db, notes| {
            let correction =
                db.correction(id)?.ok_or_else(|| Error::NotFound(format!("correction {id}"), "correction list"))?;
            require(!correction.is_undone, || format!("correction {id} is already undone"))?;
            notes.push(patient_note(
                correction.patient,
                format!("correction {id}"),
                format!("undone: {}", filled("reason", reason)?),
            ));
            require(db.undo(id)?, || {
                "what it changed has changed again, or its samples were filed again; undo the later change first".into()
            })?;
            db.part_consent(id, self.account.id)?;
            // What was withdrawn has no score from a model that came since.
            super::jobs::queue_rescore(db, self.account.id)
        })?;
        self.wake_worker()
    }
}
