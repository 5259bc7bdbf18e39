//! Removing a patient from the file itself.

use std::collections::BTreeSet;

use uuid::Uuid;

use super::sql::Json;
use super::{Db, Result};
use crate::domain::{ModelId, Patient, PatientId, RecordingId, now};
use crate::model::Card;

/// The patient `?1`, with the records that were merged into theirs.
const THEY: &str = "(SELECT id FROM patient WHERE ?1 IN (id, merged_into))";

impl Db<'_> {
    pub fn every_recording_of(self, patient: PatientId) -> Result<Vec<RecordingId>> {
        self.column(
            &format!("SELECT recording.id FROM recording JOIN visit ON visit.id = visit WHERE patient IN {THEY}"),
            [patient],
        )
    }

    /// Of an older backup: the patients to erase again. A record that was merged with one of them, and was not erased
    /// itself, is parted from them. What was moved to them later is gathered under a record made for the purpose.
    pub fn to_erase_again(self, ids: &BTreeSet<Uuid>) -> Result<Vec<PatientId>> {
        let (listed, mut patients) =
            (Json(ids.iter().map(|id| id.simple().to_string()).collect::<Vec<_>>()), Vec::new());
        let among = "uuid IN (SELECT unhex(value) FROM json_each(?1))";
        let own = format!("(SELECT id FROM patient WHERE {among})");
        let merges = format!(
            "SELECT id FROM correction WHERE what LIKE 'merged%' AND NOT is_undone
                AND (patient IN {own}) <> (other_patient IN {own}) ORDER BY id DESC"
        );
        self.column(&merges, [&listed])?.into_iter().try_for_each(|merge| self.undo(merge).map(drop))?;
        patients.extend(self.column::<PatientId>(&format!("SELECT * FROM {own}"), [&listed])?);
        let strays =
            |table: &str| format!("{among} AND (SELECT patient FROM visit WHERE id = {table}.visit) NOT IN {own}");
        for table in ["recording", "assessment"] {
            if self.value(&format!("SELECT EXISTS (SELECT 1 FROM {table} WHERE {})", strays(table)), [&listed])? {
                let details =
                    Patient { number: Uuid::new_v4().to_string(), name: "erased".into(), ..Patient::default() };
                let holder = self.put_patient(None, &details, false)?;
                let visit = self.visit_on(holder, now().date_naive())?;
                self.run(&format!("UPDATE {table} SET visit = ?2 WHERE {}", strays(table)), (&listed, visit))?;
                patients.push(holder);
            }
        }
        Ok(patients)
    }

    pub fn remember_erased(self, ids: &BTreeSet<Uuid>) -> Result<()> {
        ids.iter().try_for_each(|id| self.run("INSERT OR IGNORE INTO erased VALUES (?, ?)", (id, now())).map(drop))
    }

    pub fn put_card(self, id: ModelId, card: &Card) -> Result<()> {
        self.run("UPDATE model SET card = ? WHERE id = ?", (Json(card), id)).map(drop)
    }

    pub fn remove_model(self, id: ModelId) -> Result<()> {
        self.run("UPDATE job SET model = NULL WHERE model = ?", [id])?;
        let tables = [("score", "model"), ("activation", "model"), ("model_case", "model"), ("model", "id")];
        tables.iter().try_for_each(|(table, column)| {
            self.run(&format!("DELETE FROM {table} WHERE {column} = ?"), [id]).map(drop)
        })
    }

    /// Only random ids stay, so that an older backup can be erased again when it is restored.
    pub fn erase(self, patient: PatientId) -> Result<()> {
        let visits = format!("(SELECT id FROM visit WHERE patient IN {THEY})");
        let recordings = format!("(SELECT id FROM recording WHERE visit IN {visits})");
        let corrections = format!("(SELECT id FROM correction WHERE patient IN {THEY} OR other_patient IN {THEY})");
        let of_recordings =
            ["chunk", "measure", "analysis", "score", "rating", "round_recording", "anchor", "model_case", "trial"];
        let mut deletions = vec![
            // A recording that was moved here has details under the patient whose it was.
            format!(
                "audit_detail WHERE patient IN {THEY} OR sequence IN (SELECT sequence FROM audit
                    WHERE subject IN (SELECT 'recording ' || id FROM {recordings}))"
            ),
            format!("corrected WHERE correction IN {corrections}"),
            format!("correction WHERE id IN {corrections}"),
            format!("trial WHERE programming IN (SELECT id FROM programming WHERE visit IN {visits})"),
            format!("assessment_field WHERE assessment IN (SELECT id FROM assessment WHERE visit IN {visits})"),
        ];
        deletions.extend(of_recordings.map(|table| format!("{table} WHERE recording IN {recordings}")));
        deletions.extend(
            ["recording", "assessment", "programming", "challenge"]
                .map(|table| format!("{table} WHERE visit IN {visits}")),
        );
        deletions.extend(
            ["visit", "prescription", "consent", "instance", "outbox"]
                .map(|table| format!("{table} WHERE patient IN {THEY}")),
        );
        let remember = format!(
            "INSERT OR IGNORE INTO erased SELECT uuid, ?2 FROM patient WHERE id IN {THEY}
            UNION SELECT uuid, ?2 FROM recording WHERE visit IN {visits}
            UNION SELECT uuid, ?2 FROM assessment WHERE visit IN {visits}"
        );
        self.run(&remember, (patient, now()))?;
        self.request_scrubbing()?;
        deletions
            .iter()
            .chain([&format!("patient WHERE id IN {THEY}")])
            .try_for_each(|rows| self.run(&format!("DELETE FROM {rows}"), [patient]).map(drop))?;
        // A job that has not ended holds its own copy of every case.
        let sql = "UPDATE job SET state = 'failed', failed_because = 'a patient was erased; train again',
            sparkline_in_hand = x''
            WHERE id IN (SELECT job FROM job_step WHERE length(result) > 0)";
        self.run(sql, ())?;
        self.run("DELETE FROM job_step WHERE job IN (SELECT id FROM job WHERE state = 'failed')", ()).map(drop)
    }
}
