//! Whole scales, filled in at the bedside.

use std::collections::BTreeMap;

use uuid::Uuid;

use super::sql::rows;
use super::{Db, Result};
use crate::domain::*;

rows! {
    #[derive(PartialEq)]
    pub struct Assessment {
        pub patient: PatientId,
        pub at: Moment,
        pub scale: ScaleId,
        pub rater: String,
        pub treatment: Treatment as nested,
        /// By field id. A missing field is absent.
        pub grades: BTreeMap<String, f64> as json,
    }

    pub struct StoredAssessment {
        pub id: AssessmentId,
        pub uuid: Uuid,
        pub visit: VisitId,
        pub content: Assessment as nested,
    }
}

const ASSESSMENTS: &str = "SELECT assessment.*, patient,
        (SELECT json_group_object(field, value) FROM assessment_field WHERE assessment = assessment.id) AS grades
    FROM assessment JOIN visit ON visit.id = assessment.visit WHERE superseded_because IS NULL";

impl Db<'_> {
    pub fn add_assessment(self, assessment: &Assessment) -> Result<AssessmentId> {
        let Assessment { patient, at, scale, rater, treatment, grades } = assessment;
        let (visit, Treatment { medication, left_lead, right_lead }) =
            (self.visit_at(*patient, *at, *treatment)?, treatment);
        let id = self.value(
            "INSERT INTO assessment VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL) RETURNING id",
            (Uuid::new_v4(), visit, at, scale, rater, medication, left_lead, right_lead),
        )?;
        for (field, value) in grades {
            self.run("INSERT INTO assessment_field VALUES (?, ?, ?)", (id, field, value))?;
        }
        Ok(id)
    }

    /// For one that a correction is about to put in force.
    pub fn hold_back_assessment(self, id: AssessmentId, because: &str) -> Result<()> {
        self.run("UPDATE assessment SET superseded_because = ? WHERE id = ?", (because, id)).map(drop)
    }

    /// Oldest first.
    pub fn assessments_of(self, patient: PatientId) -> Result<Vec<StoredAssessment>> {
        self.all(&format!("{ASSESSMENTS} AND patient = ? ORDER BY unixepoch(at), assessment.id"), [patient])
    }

    /// In the order of entry.
    pub fn assessments_on(self, scale: ScaleId) -> Result<Vec<StoredAssessment>> {
        self.all(&format!("{ASSESSMENTS} AND scale = ? ORDER BY assessment.id"), [scale])
    }

    /// The patient, if the assessment still stands.
    pub fn assessment_patient(self, id: AssessmentId) -> Result<Option<PatientId>> {
        self.maybe(&format!("SELECT patient FROM ({ASSESSMENTS} AND assessment.id = ?)"), [id])
    }
}
