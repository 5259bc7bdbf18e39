//! Visits, the treatment carried along each, and medication.

use chrono::NaiveDate;

use super::patients::COLUMNS;
use super::sql::rows;
use super::{Db, Result, StoredPatient};
use crate::care::change::REPEAT_DAYS;
use crate::domain::dosage::Prescription;
use crate::domain::*;

rows! {
    #[derive(PartialEq, serde::Serialize)]
    pub struct Visit {
        #[serde(skip)]
        pub id: VisitId,
        #[serde(skip)]
        pub patient: PatientId,
        pub day: NaiveDate,
        /// As last entered.
        pub treatment: Treatment as nested,
        pub dose_at: Option<Moment>,
        pub protocol: Option<String>,
        pub is_closed: bool,
    }

    #[derive(serde::Serialize)]
    pub struct StoredPrescription {
        pub id: PrescriptionId,
        #[serde(skip)]
        pub patient: PatientId,
        #[serde(flatten)]
        pub content: Prescription as nested,
    }

    pub struct LastSeen {
        pub patient: StoredPatient as nested,
        pub day: NaiveDate,
    }
}

impl TryFrom<&rusqlite::Row<'_>> for Prescription {
    type Error = rusqlite::Error;

    fn try_from(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        Ok(Self {
            drug: row.get("drug")?,
            mg: row.get("mg")?,
            times_a_day: row.get("times_a_day")?,
            started: row.get("started")?,
            stopped: row.get("stopped")?,
        })
    }
}

impl Db<'_> {
    /// A visit is one patient's day at the clinic.
    pub fn visit_on(self, patient: PatientId, day: NaiveDate) -> Result<VisitId> {
        if let Some(known) = self.maybe("SELECT id FROM visit WHERE patient = ? AND day = ?", (patient, day))? {
            return Ok(known);
        }
        let near = "UPDATE visit SET is_repeat = 1 WHERE patient = ?1 AND day BETWEEN date(?2, -?3 || ' days')
            AND date(?2, ?3 || ' days')";
        let is_repeat = self.run(near, (patient, day, REPEAT_DAYS))?;
        self.value(
            "INSERT INTO visit (patient, day, is_repeat) VALUES (?, ?, ?) RETURNING id",
            (patient, day, is_repeat),
        )
    }

    /// The visit of that moment, which from now on carries `treatment`, if any of it is known.
    pub(super) fn visit_at(self, patient: PatientId, at: Moment, treatment: Treatment) -> Result<VisitId> {
        let (id, Treatment { medication, left_lead, right_lead }) =
            (self.visit_on(patient, at.date_naive())?, treatment);
        if treatment != Treatment::default() {
            self.run(
                "UPDATE visit SET medication = ?, left_lead = ?, right_lead = ? WHERE id = ?",
                (medication, left_lead, right_lead, id),
            )?;
        }
        Ok(id)
    }

    pub fn visit(self, id: VisitId) -> Result<Visit> {
        self.one("SELECT * FROM visit WHERE id = ?", [id])
    }

    /// Oldest first.
    pub fn visits_of(self, patient: PatientId) -> Result<Vec<Visit>> {
        self.all("SELECT * FROM attended WHERE patient = ? ORDER BY day", [patient])
    }

    pub fn visits_on(self, day: NaiveDate) -> Result<Vec<Visit>> {
        self.all(
            "SELECT attended.* FROM attended JOIN patient ON patient.id = patient WHERE day = ?
            AND merged_into IS NULL ORDER BY attended.id",
            [day],
        )
    }

    pub fn put_visit(self, Visit { id, treatment, dose_at, protocol, is_closed, .. }: &Visit) -> Result<()> {
        let sql = "UPDATE visit SET medication = ?, left_lead = ?, right_lead = ?, dose_at = ?, protocol = ?,
            is_closed = ?, is_booked = 1 WHERE id = ?";
        self.run(
            sql,
            (treatment.medication, treatment.left_lead, treatment.right_lead, dose_at, protocol, is_closed, id),
        )
        .map(drop)
    }

    /// The latest recordings of visits that lie within days of another, by patient.
    pub fn repeated_recordings(self) -> Result<Vec<super::Recording>> {
        let sql = "SELECT * FROM counted WHERE purpose = 'care' AND visit IN (SELECT id FROM visit WHERE is_repeat
            ORDER BY id DESC LIMIT 400) ORDER BY patient";
        self.all(sql, ())
    }

    /// The patients with at least two visits. The latest seen are last.
    pub fn list_returning_patients(self) -> Result<Vec<PatientId>> {
        let sql = "SELECT patient FROM visit GROUP BY patient HAVING count(*) > 1 ORDER BY max(day), patient";
        self.column(sql, ())
    }

    /// The patients with no visit since `day`, the latest seen first.
    pub fn last_seen_before(self, day: NaiveDate, most: u32) -> Result<Vec<LastSeen>> {
        let sql = format!(
            "SELECT {COLUMNS}, day FROM attended JOIN patient ON patient.id = attended.patient
                WHERE day < ? AND merged_into IS NULL
                AND NOT EXISTS (SELECT 1 FROM attended AS later WHERE later.patient = patient.id
                    AND later.day > attended.day)
             ORDER BY day DESC LIMIT ?"
        );
        self.all(&sql, (day, most))
    }

    pub fn add_prescription(
        self,
        patient: PatientId,
        Prescription { drug, mg, times_a_day, started, stopped }: &Prescription,
    ) -> Result<PrescriptionId> {
        self.value(
            "INSERT INTO prescription VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
            (patient, drug, mg, times_a_day, started, stopped),
        )
    }

    pub fn prescriptions_of(self, patient: PatientId) -> Result<Vec<StoredPrescription>> {
        self.all("SELECT * FROM prescription WHERE patient = ? ORDER BY started, id", [patient])
    }

    pub fn prescription(self, id: PrescriptionId) -> Result<Option<StoredPrescription>> {
        self.first("SELECT * FROM prescription WHERE id = ?", [id])
    }
}
