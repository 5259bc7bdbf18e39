//! The clinic's list of diagnoses.

use rusqlite::Row;

use super::sql::Json;
use super::{Db, Result};
use crate::domain::Diagnosis;

impl TryFrom<&Row<'_>> for Diagnosis {
    type Error = rusqlite::Error;

    fn try_from(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { code: row.get("code")?, name: row.get("name")?, synonyms: row.get::<_, Json<_>>("synonyms")?.0 })
    }
}

impl Db<'_> {
    pub fn list_diagnoses(self) -> Result<Vec<Diagnosis>> {
        self.all("SELECT * FROM diagnosis ORDER BY rowid", ())
    }

    /// Inserts it, or replaces the name and synonyms of its code.
    pub fn upsert_diagnosis(self, diagnosis: &Diagnosis) -> Result<()> {
        let Diagnosis { code, name, synonyms } = diagnosis;
        let sql = "INSERT INTO diagnosis VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET name = ?2, synonyms = ?3";
        self.run(sql, (code, name, Json(synonyms)))?;
        self.run("DELETE FROM diagnosis_term WHERE code = ?", [code])?;
        for term in diagnosis.list_terms() {
            self.run("INSERT OR IGNORE INTO diagnosis_term VALUES (?, ?)", (term, code))?;
        }
        Ok(())
    }

    /// The code whose name or synonym is the whole of `text`.
    pub fn find_diagnosis_code(self, text: &str) -> Result<Option<String>> {
        self.maybe("SELECT code FROM diagnosis_term WHERE term = normalize_term(?)", [text])
    }
}
