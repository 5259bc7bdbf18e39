//! Whole scales, entered with the patient present.

use serde_json::json;

use super::error::require;
use super::recordings::check_visit;
use super::{Action, Clinic, Error, Result, filled, patient_note, patients};
use crate::domain::AssessmentId;
use crate::registry::{Assessment, Columns, Db, Note, StoredAssessment};

/// Checks and stores an assessment.
pub(super) fn keep(db: Db, notes: &mut Vec<Note>, assessment: &Assessment) -> Result<AssessmentId> {
    check_visit(db, &patients::stored(db, assessment.patient)?, assessment.at)?;
    filled("rater", &assessment.rater)?;
    require(!assessment.grades.is_empty(), || "grade at least one field".into())?;
    let id = db.add_assessment(assessment)?;
    notes.push(patient_note(assessment.patient, format!("assessment {id}"), ""));
    Ok(id)
}

fn check_grades(db: Db, assessment: &Assessment) -> Result<()> {
    let scale = db.scale(assessment.scale)?.definition;
    let fields = scale.fields();
    for (id, value) in &assessment.grades {
        let field = fields.iter().find(|field| field.id == *id);
        field.ok_or_else(|| Error::NotFound(format!("field {id}"), "scale show"))?.item.check(*value)?;
    }
    Ok(())
}

impl Clinic {
    pub fn assess(&self, assessment: &Assessment) -> Result<AssessmentId> {
        self.write(Action::Assess, |db, notes| check_grades(db, assessment).and_then(|()| keep(db, notes, assessment)))
    }

    /// Puts `assessment` in the place of the `old` one. Undoing it changes them round again.
    pub fn correct_assessment(&self, old: AssessmentId, assessment: &Assessment) -> Result<AssessmentId> {
        self.write(Action::Assess, |db, notes| {
            let is_it = |own: &StoredAssessment| own.id == old && own.content.scale == assessment.scale;
            let refusal =
                format!("assessment {old} is withdrawn, or is of another patient or scale; open the patient again");
            let rater = db
                .assessments_of(assessment.patient)?
                .into_iter()
                .find(is_it)
                .ok_or(Error::Refused(refusal))?
                .content
                .rater;
            // It stays the examiner's. Who mended it is in the correction.
            let new = check_grades(db, assessment)
                .and_then(|()| keep(db, notes, &Assessment { rater, ..assessment.clone() }))?;
            db.hold_back_assessment(new, "its correction was undone")?;
            let (subject, reason) = (format!("assessment {old}"), format!("replaced by assessment {new}"));
            let correction =
                self.begin_correction(db, notes, [assessment.patient; 2], subject, "corrected", &reason)?;
            db.correct(correction, Columns::AssessmentStanding, old.0, json!([reason]))?;
            db.correct(correction, Columns::AssessmentStanding, new.0, json!([null]))?;
            Ok(new)
        })
    }
}
