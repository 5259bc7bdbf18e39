//! Removing every trace of deleted rows from the database file, its write-ahead log and the cache.

use std::time::Duration;

use super::{BUSY_TIMEOUT, Db, Registry, Result};

/// The values of `clinic.needs_scrubbing` besides zero.
const NEEDS_VACUUM: u8 = 1;
const NEEDS_CHECKPOINT: u8 = 2;
/// Writers wait while a checkpoint waits for readers.
const CHECKPOINT_TIMEOUT: Duration = Duration::from_millis(500);

impl Db<'_> {
    /// Whether old pages may still hold an erased patient.
    pub fn needs_scrubbing(self) -> Result<bool> {
        self.value("SELECT needs_scrubbing FROM clinic", ())
    }

    pub(super) fn request_scrubbing(self) -> Result<()> {
        self.run("UPDATE clinic SET needs_scrubbing = ?", [NEEDS_VACUUM]).map(drop)
    }
}

impl Registry {
    /// Returns whether scrubbing is complete. Another session's read holds up the last step, so call it again later.
    pub fn try_scrub(&self) -> Result<bool> {
        let _lock = self.home.lock("scrub")?;
        let sql = "SELECT needs_scrubbing, (SELECT count(*) FROM erased) FROM clinic";
        let (stage, erased_count): (u8, i64) = self.read(|db| db.one(sql, ()))?;
        if stage == NEEDS_VACUUM {
            self.publish_erasure_lists()?;
            self.home.remove_cache()?;
            // Moving rows between pages leaves copies that `secure_delete` misses. The working copy is encrypted too.
            self.connection.execute_batch("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")?;
            // An erasure that came meanwhile needs a vacuum of its own.
            let sql = "UPDATE clinic SET needs_scrubbing = ? WHERE (SELECT count(*) FROM erased) = ?";
            self.write(|db| db.run(sql, (NEEDS_CHECKPOINT, erased_count)))?;
        }
        if stage != 0 && self.try_truncate_log()? {
            self.write(|db| {
                db.run("UPDATE clinic SET needs_scrubbing = 0 WHERE needs_scrubbing = ?", [NEEDS_CHECKPOINT])
            })?;
        }
        Ok(!self.read(|db| db.needs_scrubbing())?)
    }

    fn try_truncate_log(&self) -> Result<bool> {
        self.connection.busy_timeout(CHECKPOINT_TIMEOUT)?;
        let is_blocked = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", (), |row| row.get::<_, bool>(0));
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(!is_blocked?)
    }
}
