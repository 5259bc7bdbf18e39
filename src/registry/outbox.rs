//! What FHIR servers have been sent, or are to be.

use super::sql::rows;
use super::{Db, Result};
use crate::domain::PatientId;

rows! {
    /// One visit, as one server has it or is to have it.
    pub struct Parcel {
        pub id: i64,
        /// The encounter's identifier.
        pub visit: String,
        /// FHIR resources as JSON, compressed.
        pub resources: Vec<u8>,
        pub is_sent: bool,
    }
}

/// A server's address, and whether it is told who the patients are.
pub type Destination<'a> = (&'a str, bool);

impl Db<'_> {
    /// With those of the records that were merged into theirs.
    pub fn parcels(self, (server, is_identified): Destination, patient: PatientId) -> Result<Vec<Parcel>> {
        let sql = "SELECT * FROM outbox WHERE server = ? AND is_identified = ?
            AND patient IN (SELECT ?3 UNION SELECT id FROM patient WHERE merged_into = ?3) ORDER BY id";
        self.all(sql, (server, is_identified, patient))
    }

    pub fn queue_parcel(self, to: Destination, patient: PatientId, visit: &str, resources: &[u8]) -> Result<()> {
        let sql = "INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, ?, 0)
            ON CONFLICT DO UPDATE SET resources = excluded.resources, is_sent = 0";
        self.run(sql, (to.0, to.1, patient, visit, resources)).map(drop)
    }

    pub fn mark_sent(self, parcel: &Parcel) -> Result<()> {
        self.run("UPDATE outbox SET is_sent = 1 WHERE id = ?", [parcel.id]).map(drop)
    }

    pub fn last_server(self) -> Result<Option<String>> {
        self.maybe("SELECT server FROM outbox ORDER BY id DESC LIMIT 1", ())
    }
}
