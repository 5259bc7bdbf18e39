//! The audit log. Each row's hash covers the row before it.

use super::sql::rows;
use super::{Db, Result, random_bytes};
use crate::domain::{AccountId, PatientId, now};

/// What an operation says of itself.
#[derive(Default)]
pub struct Note {
    /// Internal ids only.
    pub subject: String,
    /// Whose details these are.
    pub patient: Option<PatientId>,
    pub detail: String,
}

rows! {
    #[derive(serde::Serialize)]
    pub struct AuditRow {
        pub sequence: i64,
        pub at: crate::domain::Moment,
        pub account: String,
        pub action: String,
        pub subject: String,
        /// The record number.
        pub patient: Option<String>,
        pub detail: Option<String>,
        /// The values of the assessment that the row is about, whether or not it has been withdrawn.
        pub grades: Option<String>,
    }
}

/// Sequence, time, account, action and subject.
type Head = (i64, String, i64, String, String);

fn link(previous: &[u8; 32], head: &Head, detail_hash: &[u8; 32]) -> [u8; 32] {
    let (sequence, at, account, action, subject) = head;
    let text = format!("{sequence}\n{at}\n{account}\n{action}\n{subject}\n");
    blake3::Hasher::new().update(previous).update(detail_hash).update(text.as_bytes()).finalize().into()
}

impl Db<'_> {
    pub fn audit(self, account: AccountId, action: &str, note: Note) -> Result<()> {
        let last = self.first("SELECT sequence, chain FROM audit ORDER BY sequence DESC LIMIT 1", ())?;
        let (before, previous): (i64, [u8; 32]) = last.unwrap_or_default();
        let salt = random_bytes()?;
        let detail_hash: [u8; 32] = blake3::keyed_hash(&salt, note.detail.as_bytes()).into();
        let head = (before + 1, now().to_rfc3339(), account.0, action.to_owned(), note.subject);
        let chain = link(&previous, &head, &detail_hash);
        let row = (head.0, head.1, head.2, head.3, head.4, detail_hash, chain);
        self.run("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
        self.run("INSERT INTO audit_detail VALUES (?, ?, ?, ?)", (head.0, note.patient, salt, note.detail)).map(drop)
    }

    pub fn last_audited(self) -> Result<Option<crate::domain::Moment>> {
        self.maybe("SELECT at FROM audit ORDER BY sequence DESC LIMIT 1", ())
    }

    /// The newest row's sequence and hash.
    pub(super) fn audit_head(self) -> Result<Option<(i64, String)>> {
        self.first("SELECT sequence, hex(chain) FROM audit ORDER BY sequence DESC LIMIT 1", ())
    }

    pub(super) fn audit_hash(self, sequence: i64) -> Result<Option<String>> {
        self.maybe("SELECT hex(chain) FROM audit WHERE sequence = ?", [sequence])
    }

    /// The latest first, of those that hold every one of `words` in any letter case. Without `shows_care`, a row
    /// about a patient has no detail.
    pub fn audit_rows(self, words: &[&str], most: u32, shows_care: bool) -> Result<Vec<AuditRow>> {
        let sql = "SELECT sequence, at, account.name AS account, action, subject, number AS patient,
                iif(?3 OR number IS NULL, detail, NULL) AS detail,
                iif(?3 AND subject GLOB 'assessment [0-9]*', (
                    SELECT group_concat(format('%s=%g', field, value), ' ' ORDER BY CAST(field AS INTEGER),
                        CAST(substr(field, instr(field, '.') + 1) AS INTEGER), field)
                    FROM assessment_field WHERE assessment = CAST(substr(subject, 12) AS INTEGER)
                ), NULL) AS grades
            FROM audit JOIN account ON account.id = audit.account LEFT JOIN audit_detail USING (sequence)
                LEFT JOIN patient ON patient.id = audit_detail.patient";
        let sql = format!(
            "SELECT * FROM ({sql}) WHERE NOT EXISTS (SELECT 1 FROM json_each(?1)
                WHERE NOT instr(lower(concat_ws(' ', at, account, action, subject, patient, detail)), lower(value)))
            ORDER BY sequence DESC LIMIT ?2"
        );
        self.all(&sql, (super::sql::Json(words), most, shows_care))
    }

    /// The first row that does not follow from those before it, or whose detail has changed.
    pub fn first_broken_audit_row(self) -> Result<Option<i64>> {
        let sql = "SELECT sequence, at, account, action, subject, detail_hash, chain, salt, detail
            FROM audit LEFT JOIN audit_detail USING (sequence) ORDER BY sequence";
        let mut statement = self.0.prepare(sql)?;
        let (mut rows, mut previous) = (statement.query(())?, [0; 32]);
        while let Some(row) = rows.next()? {
            let (head, detail_hash): (Head, [u8; 32]) = (row.try_into()?, row.get(5)?);
            let detail = row.get::<_, Option<[u8; 32]>>(7)?.zip(row.get::<_, Option<String>>(8)?);
            previous = link(&previous, &head, &detail_hash);
            if previous != row.get::<_, [u8; 32]>(6)?
                || detail.is_some_and(|(salt, detail)| blake3::keyed_hash(&salt, detail.as_bytes()) != detail_hash)
            {
                return Ok(Some(head.0));
            }
        }
        Ok(None)
    }

    /// What SQLite finds wrong with the file itself.
    pub fn file_faults(self) -> Result<Vec<String>> {
        let mut faults: Vec<String> = self.column("PRAGMA integrity_check", ())?;
        faults.retain(|line| line != "ok");
        if !faults.is_empty() {
            return Ok(faults);
        }
        let orphans: Vec<String> = self.column("SELECT DISTINCT \"table\" FROM pragma_foreign_key_check", ())?;
        faults.extend(orphans.iter().map(|table| format!("a row of {table} refers to one that is gone")));
        Ok(faults)
    }
}
