//! Changes that can be undone. Each keeps the values before and after it, and fails if a row is not as expected.

use serde_json::Value;

use super::sql::{Json, rows};
use super::{Db, Result};
use crate::domain::*;

words! {
    /// The columns that a correction may change.
    pub enum Columns {
        RecordingPlace, RecordingStanding, AssessmentVisit, AssessmentStanding, ProgrammingVisit, ChallengeVisit,
        PrescriptionPatient, PrescriptionEnd, PatientIdentity, ConsentAnswer, VisitState, ChallengeDose,
        RecordingTreatment, AssessmentTreatment,
    }
}

impl Columns {
    fn sql(self) -> (&'static str, &'static str) {
        match self {
            Self::RecordingPlace => ("recording", "visit, side"),
            Self::RecordingStanding => ("recording", "status, superseded_because"),
            Self::AssessmentVisit => ("assessment", "visit"),
            Self::AssessmentStanding => ("assessment", "superseded_because"),
            Self::ProgrammingVisit => ("programming", "visit"),
            Self::ChallengeVisit => ("challenge", "visit"),
            Self::PrescriptionPatient => ("prescription", "patient"),
            Self::PrescriptionEnd => ("prescription", "stopped"),
            Self::PatientIdentity => ("patient", "merged_into, search"),
            Self::VisitState => ("visit", "medication, left_lead, right_lead, dose_at, protocol, is_booked, is_closed"),
            Self::RecordingTreatment => ("recording", "medication, left_lead, right_lead"),
            Self::AssessmentTreatment => ("assessment", "medication, left_lead, right_lead"),
            Self::ChallengeDose => ("challenge", "dose"),
            Self::ConsentAnswer => ("consent", "is_given"),
        }
    }
}

rows! {
    #[derive(serde::Serialize)]
    pub struct Correction {
        pub id: CorrectionId,
        pub at: Moment,
        pub account: String,
        #[serde(skip)]
        pub patient: PatientId,
        /// Internal ids only.
        pub what: String,
        /// The side, task and day of the recording, where it changed just one.
        pub recording: Option<String>,
        pub reason: String,
        pub is_undone: bool,
    }
}

const CORRECTIONS: &str = "SELECT correction.id, at, name AS account, patient, what, reason, is_undone,
        (SELECT side || ' ' || task || ' of ' || substr(recording.at, 1, 10) FROM recording
            WHERE what LIKE '% recording %' AND id = CAST(substr(what, instr(what, ' recording ') + 11) AS INTEGER))
        AS recording
    FROM correction JOIN account ON account.id = correction.account";

impl Db<'_> {
    /// `patients` are the one whose record it was, and the one whose it is.
    pub fn add_correction(
        self,
        patients: [PatientId; 2],
        what: &str,
        reason: &str,
        by: AccountId,
    ) -> Result<CorrectionId> {
        self.value(
            "INSERT INTO correction VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, (SELECT coalesce(max(id), 0)
                FROM consent)) RETURNING id",
            (now(), by, patients[0], patients[1], what, reason),
        )
    }

    /// Whether the row held `from`, and could take `to`.
    fn swap(self, columns: Columns, row: i64, from: &str, to: &str) -> Result<bool> {
        let (table, names) = columns.sql();
        let values =
            (0..names.split(',').count()).map(|place| format!("?3 ->> {place}")).collect::<Vec<_>>().join(", ");
        self.run(
            &format!(
                "UPDATE OR IGNORE {table} SET ({names}) = ({values}) WHERE id = ?1 AND json_array({names}) = json(?2)"
            ),
            (row, from, to),
        )
    }

    fn held<T: rusqlite::types::FromSql>(self, columns: Columns, row: i64) -> Result<T> {
        let (table, names) = columns.sql();
        self.value(&format!("SELECT json_array({names}) FROM {table} WHERE id = ?"), [row])
    }

    /// `to` is an array, with a value for each column.
    pub fn correct(self, correction: CorrectionId, columns: Columns, row: i64, to: Value) -> Result<()> {
        let before: String = self.held(columns, row)?;
        self.swap(columns, row, &before, &to.to_string())?
            .then_some(())
            .ok_or(rusqlite::Error::StatementChangedRows(0))?;
        self.run(
            "INSERT INTO corrected VALUES (NULL, ?, ?, ?, ?, ?)",
            (correction, columns, row, before, self.held::<String>(columns, row)?),
        )
        .map(drop)
    }

    /// Whether every row was still as the correction left it. If not, the transaction must be rolled back.
    pub fn undo(self, correction: CorrectionId) -> Result<bool> {
        let sql = "SELECT columns, row, after, before FROM corrected WHERE correction = ? ORDER BY id DESC";
        for (columns, row, after, before) in self.all::<(Columns, i64, String, String)>(sql, [correction])? {
            if !self.swap(columns, row, &after, &before)? {
                return Ok(false);
            }
        }
        self.run("UPDATE correction SET is_undone = 1 WHERE id = ? AND NOT is_undone", [correction])
    }

    pub fn correction(self, id: CorrectionId) -> Result<Option<Correction>> {
        self.first(&format!("{CORRECTIONS} WHERE correction.id = ?"), [id])
    }

    /// The latest first.
    pub fn corrections_of(self, patient: PatientId) -> Result<Vec<Correction>> {
        self.all(
            &format!("{CORRECTIONS} WHERE patient = ?1 OR other_patient = ?1 ORDER BY correction.id DESC"),
            [patient],
        )
    }

    /// Gives all that is `from`'s to `into`, and leaves `from` as another name for them.
    pub fn merge(self, correction: CorrectionId, from: PatientId, into: PatientId) -> Result<()> {
        let own = self.visits_of(into)?;
        for visit in self.visits_of(from)?.into_iter().filter(|visit| own.iter().all(|own| own.day != visit.day)) {
            let Json(state) = self.held(Columns::VisitState, visit.id.0)?;
            self.correct(correction, Columns::VisitState, self.visit_on(into, visit.day)?.0, state)?;
        }
        for columns in
            [Columns::RecordingPlace, Columns::AssessmentVisit, Columns::ProgrammingVisit, Columns::ChallengeVisit]
        {
            let (table, names) = columns.sql();
            let sql = format!(
                "SELECT {table}.id, day, json_array({names}) FROM {table} JOIN visit ON visit.id = visit
                    WHERE patient = ?"
            );
            for (row, day, Json(mut values)) in self.all::<(i64, chrono::NaiveDate, Json<Value>)>(&sql, [from])? {
                values[0] = self.visit_on(into, day)?.0.into();
                self.correct(correction, columns, row, values)?;
            }
        }
        for row in self.column("SELECT id FROM prescription WHERE patient = ?", [from])? {
            self.correct(correction, Columns::PrescriptionPatient, row, serde_json::json!([into]))?;
        }
        for row in self.column("SELECT id FROM patient WHERE ?1 IN (id, merged_into)", [from])? {
            self.correct(correction, Columns::PatientIdentity, row, serde_json::json!([into, ""]))?;
        }
        Ok(())
    }

    /// After a merge is undone, nobody knows which of the two gave an answer that came while they were one. A
    /// refusal goes to both, and any other answer is taken back.
    pub fn part_consent(self, merge: CorrectionId, by: AccountId) -> Result<()> {
        let sql = "SELECT correction.patient, other_patient, purpose, is_given, max(consent.id)
            FROM correction JOIN consent ON consent.patient = other_patient
            WHERE correction.id = ? AND what LIKE 'merged%' AND consent.id > last_consent
                AND consent.id NOT IN (SELECT row FROM corrected WHERE columns = 'consent-answer')
            GROUP BY purpose";
        let earlier = "SELECT is_given FROM consent WHERE patient = ? AND purpose = ?
            AND id <= (SELECT last_consent FROM correction WHERE id = ?) ORDER BY id DESC";
        for (from, into, purpose, answer, _) in
            self.all::<(PatientId, PatientId, Purpose, Option<bool>, i64)>(sql, [merge])?
        {
            match answer {
                Some(false) => {
                    [from, into].into_iter().try_for_each(|patient| self.add_consent(patient, purpose, answer, by))?
                }
                _ => self.add_consent(into, purpose, self.maybe(earlier, (into, purpose, merge))?.flatten(), by)?,
            }
        }
        Ok(())
    }

    /// A new answer that undoing turns back into `before`.
    pub fn correct_consent(
        self,
        correction: CorrectionId,
        (patient, purpose): (PatientId, Purpose),
        [before, after]: [Option<bool>; 2],
        by: AccountId,
    ) -> Result<()> {
        self.add_consent(patient, purpose, before, by)?;
        self.correct(correction, Columns::ConsentAnswer, self.0.last_insert_rowid(), serde_json::json!([after]))
    }

    /// The models that learnt from any of these recordings.
    pub fn models_from(self, recordings: &[RecordingId]) -> Result<Vec<ModelId>> {
        self.column(
            "SELECT DISTINCT model FROM model_case WHERE recording IN (SELECT value FROM json_each(?)) ORDER BY model",
            [Json(recordings)],
        )
    }
}
