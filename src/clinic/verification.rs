//! The audit log, and the checks that nothing has been altered.

use super::{Action, Clinic, Result};
use crate::registry::{AuditRow, BackupState};

impl Clinic {
    /// The latest rows that hold each word of `query`.
    pub fn audit_log(&self, query: &str, most: u32) -> Result<Vec<AuditRow>> {
        self.read(Action::Verify, |db| {
            let words: Vec<&str> = query.split_whitespace().collect();
            Ok(db.audit_rows(&words, most, self.admit(db, Action::ViewPatient).is_ok())?)
        })
    }

    /// What is wrong with the file, the recordings' hashes and the audit chain.
    pub fn verify(&self) -> Result<Vec<String>> {
        let ledger = BackupState::load(&self.registry.home)?;
        self.read(Action::Verify, |db| {
            let mut faults = db.file_faults()?;

            faults.extend(db.first_broken_audit_row()?.map(|row| format!("the audit chain breaks at row {row}")));
            let lost = |row| format!("audit row {row}, which the last backup holds, is gone or altered");
            faults.extend(ledger.find_lost_audit_row(db)?.map(lost));
            let recordings = db.recordings_with_samples()?;
            let underway = self.progress.begin(recordings.len());
            for id in recordings {
                faults.extend(db.samples(id)?.unpack().err().map(|_| format!("recording {id} is not as it was filed")));
                underway.step()?;
            }
            Ok(faults)
        })
    }
}
