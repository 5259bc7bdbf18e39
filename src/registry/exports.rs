//! What exports keep, and whom they choose from.

use std::collections::HashMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::sql::{Json, rows};
use super::{Db, Result};
use crate::domain::{PatientId, Purpose, Task, words};
use crate::exchange::tables::Rows;

words! {
    #[derive(Default)]
    pub enum ExportFormat {
        #[default]
        Csv,
        Xlsx,
        /// Of the CSV with the same options.
        Dictionary,
        Fhir,
        Bids,
        Redcap,
        /// Each patient's PDF.
        Reports,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExportOptions {
    pub format: ExportFormat,
    pub rows: Rows,
    pub is_identified: bool,
    pub study: Option<String>,
    /// A record number.
    pub patient: Option<String>,
    /// True dates, both included.
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    /// In place of the dates: the calendar month before the one in which it is run.
    pub is_last_month: bool,
    /// Dates as a pseudonymised export gives them, both included.
    pub shifted_from: Option<NaiveDate>,
    pub shifted_to: Option<NaiveDate>,
    /// With any, bedside scales are left out.
    pub tasks: Vec<Task>,
}

rows! {
    #[derive(Serialize)]
    pub struct SavedExport {
        pub name: String,
        pub options: ExportOptions as json,
    }

    /// A patient who has been seen, with what choosing and ordering them takes.
    pub struct Candidate {
        pub id: PatientId,
        pub uuid: Uuid,
        pub number: String,
        pub study: String,
        pub is_allowed: bool,
    }
}

impl Db<'_> {
    /// With no options, forgets it. Says whether anything changed.
    pub fn put_export(self, name: &str, options: Option<&ExportOptions>) -> Result<bool> {
        match options {
            Some(options) => self.run("REPLACE INTO saved_export VALUES (?, ?)", (name, Json(options))),
            None => self.run("DELETE FROM saved_export WHERE name = ?", [name]),
        }
    }

    pub fn saved_exports(self) -> Result<Vec<SavedExport>> {
        self.all("SELECT * FROM saved_export ORDER BY name", ())
    }

    pub fn candidates(self, purpose: Purpose) -> Result<Vec<Candidate>> {
        let sql = "SELECT id, uuid, number, study, is_allowed FROM patient JOIN permission ON permission.patient = id
            WHERE purpose = ? AND merged_into IS NULL AND id IN (SELECT patient FROM visit)";
        self.all(sql, [purpose])
    }

    /// Gives each recording and assessment that has none its patient's next number.
    pub fn number_instances(self) -> Result<()> {
        let sql =
            "INSERT INTO instance SELECT patient, uuid, row_number() OVER (PARTITION BY patient ORDER BY at, uuid)
                + (SELECT coalesce(max(number), 0) FROM instance WHERE instance.patient = visit.patient)
            FROM (SELECT visit, uuid, at FROM recording UNION ALL SELECT visit, uuid, at FROM assessment) AS own
                JOIN visit ON visit.id = own.visit
            WHERE NOT EXISTS (SELECT 1 FROM instance WHERE instance.patient = visit.patient AND event = uuid)";
        self.run(sql, ()).map(drop)
    }

    /// Each number with its patient and its event.
    pub fn list_instances(self) -> Result<Vec<(Uuid, Uuid, u32)>> {
        self.all("SELECT uuid, event, instance.number FROM instance JOIN patient ON patient.id = instance.patient", ())
    }

    /// Does nothing for a patient who is not here, or an event that has a number.
    pub fn reserve_instance(self, (patient, event, number): (Uuid, Uuid, u32)) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO instance SELECT id, ?2, ?3 FROM patient WHERE uuid = ?1";
        self.run(sql, (patient, event, number)).map(drop)
    }

    pub fn instances_of(self, patient: PatientId) -> Result<HashMap<Uuid, u32>> {
        Ok(self.all("SELECT event, number FROM instance WHERE patient = ?", [patient])?.into_iter().collect())
    }
}
