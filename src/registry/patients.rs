//! Patients and their consent.

use chrono::NaiveDate;
use rusqlite::Row;
use uuid::Uuid;

use super::sql::{Json, rows};
use super::{Db, Result};
use crate::domain::text::folded;
use crate::domain::{AccountId, Consent, Patient, PatientId, Purpose, now};

rows! {
    pub struct StoredPatient {
        pub id: PatientId,
        pub uuid: Uuid,
        pub is_synthetic: bool,
        /// `None` where no diagnosis is recorded.
        pub diagnosis_code: Option<String>,
        pub details: Patient as nested,
    }

    /// A line of the patient list.
    pub struct PatientRow {
        pub patient: StoredPatient as nested,
        pub last_visit: Option<NaiveDate>,
        pub recordings: u32,
    }
}

impl StoredPatient {
    pub fn has_diagnosis(&self, code: &str) -> bool {
        self.diagnosis_code.as_deref() == Some(code)
    }
}

impl TryFrom<&Row<'_>> for Patient {
    type Error = rusqlite::Error;

    fn try_from(row: &Row) -> rusqlite::Result<Self> {
        let mut consent = Consent::default();
        for (purpose, is_given) in row.get::<_, Json<Vec<(Purpose, Option<u8>)>>>("consent")?.0 {
            *consent.answer(purpose) = is_given.map(|is_given| is_given != 0);
        }
        Ok(Self {
            number: row.get("number")?,
            name: row.get("name")?,
            born: row.get("born")?,
            sex: row.get("sex")?,
            group: row.get("diagnosis")?,
            assigned_diagnosis_code: row.get("assigned_diagnosis_code")?,
            study: row.get("study")?,
            dominant_hand: row.get("dominant_hand")?,
            notes: row.get("notes")?,
            consent,
        })
    }
}

pub(super) const COLUMNS: &str = "patient.*, (SELECT json_group_array(json_array(purpose, is_given) ORDER BY id)
    FROM consent WHERE consent.patient = patient.id) AS consent,
    (SELECT code FROM patient_diagnosis WHERE patient_diagnosis.patient = patient.id) AS diagnosis_code";

impl Db<'_> {
    /// Adds a patient, or with `id` replaces one's details. Their answers go through [`Self::add_consent`].
    pub fn put_patient(self, id: Option<PatientId>, patient: &Patient, is_synthetic: bool) -> Result<PatientId> {
        let Patient {
            number,
            name,
            born,
            sex,
            group,
            assigned_diagnosis_code,
            study,
            dominant_hand,
            notes,
            consent: _,
        } = patient;
        let search = folded(&format!("{name} {number} {}", born.map(|born| born.to_string()).unwrap_or_default()));
        let sql = "INSERT INTO patient VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, NULL, ?13)
            ON CONFLICT (id) DO UPDATE SET number = ?3, name = ?4, born = ?5, sex = ?6, diagnosis = ?7, study = ?8,
                dominant_hand = ?9, notes = ?10, search = ?12, assigned_diagnosis_code = ?13
            RETURNING id";
        self.value(
            sql,
            (
                id,
                Uuid::new_v4(),
                number,
                name,
                born,
                sex,
                group,
                study,
                dominant_hand,
                notes,
                is_synthetic,
                search,
                assigned_diagnosis_code,
            ),
        )
    }

    pub fn add_consent(self, id: PatientId, purpose: Purpose, answer: Option<bool>, by: AccountId) -> Result<()> {
        self.run("INSERT INTO consent VALUES (NULL, ?, ?, ?, ?, ?)", (id, purpose, answer, now(), by)).map(drop)
    }

    /// Each latest answer that is not a yes, of someone who was once asked.
    pub fn refusals(self) -> Result<Vec<(Uuid, Purpose)>> {
        let sql = "SELECT uuid, purpose FROM permission JOIN patient ON patient.id = permission.patient
            WHERE NOT is_allowed AND (patient.id, purpose) IN (SELECT patient, purpose FROM consent)";
        self.all(sql, ())
    }

    /// Does nothing for a patient who is not here, or who does not allow it anyway.
    pub fn refuse(self, patient: Uuid, purpose: Purpose, by: AccountId) -> Result<()> {
        match self.maybe("SELECT coalesce(merged_into, id) FROM patient WHERE uuid = ?", [patient])? {
            Some(id) if self.is_allowed(id, purpose)? => self.add_consent(id, purpose, Some(false), by),
            _ => Ok(()),
        }
    }

    pub fn patient(self, id: PatientId) -> Result<Option<StoredPatient>> {
        self.first(&format!("SELECT {COLUMNS} FROM patient WHERE id = ?"), [id])
    }

    pub fn patient_numbered(self, number: &str) -> Result<Option<StoredPatient>> {
        let id = "SELECT coalesce(merged_into, id) FROM patient WHERE number = ?";
        self.first(&format!("SELECT {COLUMNS} FROM patient WHERE id = ({id})"), [number.trim()])
    }

    pub fn patients_born(self, born: NaiveDate) -> Result<Vec<StoredPatient>> {
        self.all(&format!("SELECT {COLUMNS} FROM patient WHERE born = ? AND merged_into IS NULL"), [born])
    }

    /// A few whose names start with these words, whatever their case and accents.
    pub fn patients_named(self, name: &str) -> Result<Vec<StoredPatient>> {
        let sql = format!("SELECT {COLUMNS} FROM patient WHERE search BETWEEN ?1 || ' ' AND ?1 || '!' LIMIT 20");
        self.all(&sql, [folded(name.trim())])
    }

    /// The latest hundred healthy controls who have worn a sensor.
    pub fn controls(self, is_synthetic: bool) -> Result<Vec<PatientId>> {
        let sql =
            "SELECT id FROM patient JOIN patient_diagnosis ON patient_diagnosis.patient = id WHERE code = ?1 AND is_synthetic = ?2
        AND EXISTS (SELECT 1 FROM visit JOIN recording ON recording.visit = visit.id
            WHERE visit.patient = patient.id AND task IN (SELECT value FROM json_each(?3)))
        ORDER BY id DESC LIMIT 100";
        self.column(
            sql,
            (
                crate::domain::diagnosis::CONTROL,
                is_synthetic,
                super::sql::Json(crate::domain::Material::Battery.tasks()),
            ),
        )
    }

    /// The record of each patient, merged duplicates apart, with its study.
    pub fn list_patient_studies(self) -> Result<Vec<(PatientId, String)>> {
        self.all("SELECT id, study FROM patient WHERE merged_into IS NULL", ())
    }

    pub fn count_patients(self) -> Result<u32> {
        self.value("SELECT count(*) FROM patient WHERE search > ''", ())
    }

    /// In the order given.
    pub fn patient_rows(self, ids: &[PatientId]) -> Result<Vec<PatientRow>> {
        let sql = format!(
            "SELECT {COLUMNS},
                (SELECT max(day) FROM visit WHERE patient = patient.id
                    AND (EXISTS (SELECT 1 FROM recording WHERE recording.visit = visit.id)
                        OR EXISTS (SELECT 1 FROM assessment WHERE assessment.visit = visit.id))) AS last_visit,
                (SELECT count(*) FROM visit JOIN recording ON recording.visit = visit.id
                    WHERE visit.patient = patient.id AND status <> 'superseded') AS recordings
            FROM json_each(?) AS wanted JOIN patient ON patient.id = wanted.value ORDER BY wanted.key"
        );
        self.all(&sql, [Json(ids)])
    }

    /// Of the patients with recordings. A model for sharing also needs their consent to research.
    pub fn count_left_out_of_training(self, is_for_sharing: bool) -> Result<u32> {
        let sql = "SELECT count(*) FROM (SELECT DISTINCT patient AS id FROM attended) AS seen WHERE EXISTS (
            SELECT 1 FROM permission WHERE patient = seen.id AND NOT is_allowed
                AND (purpose = 'training' OR (purpose = 'research' AND ?)))";
        self.value(sql, [is_for_sharing])
    }

    pub fn is_allowed(self, id: PatientId, purpose: Purpose) -> Result<bool> {
        self.value("SELECT is_allowed FROM permission WHERE patient = ? AND purpose = ?", (id, purpose))
    }

    pub fn first_visit(self, id: PatientId) -> Result<Option<NaiveDate>> {
        self.value("SELECT min(day) FROM attended WHERE patient = ?", [id])
    }
}
