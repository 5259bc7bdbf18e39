//! Changes to the keys file. Each is committed to the database first, so that none takes effect without its audit row.

use super::keys::{Keys, Slot};
use super::sql::Json;
use super::{Db, Registry, Result};

impl Db<'_> {
    /// `None` removes the slot.
    pub fn queue_key_slot(self, name: &str, slot: Option<&Slot>) -> Result<()> {
        self.run("REPLACE INTO pending_key_slot VALUES (?, ?)", (name.to_lowercase(), slot.map(Json)))?;
        Ok(())
    }
}

impl Registry {
    /// Idempotent, so that opening the registry can finish what a crash interrupted.
    pub fn apply_pending_key_slots(&self) -> Result<()> {
        if !self.read(|db| db.value::<bool>("SELECT EXISTS (SELECT 1 FROM pending_key_slot)", ()))? {
            return Ok(());
        }
        self.write(|db| {
            let mut keys = Keys::load(&self.home)?;
            for (name, Json(slot)) in db.all::<(String, Json<Option<Slot>>)>("SELECT * FROM pending_key_slot", ())? {
                keys = keys.with(&name, slot);
            }
            keys.save(&self.home)?;
            db.run("DELETE FROM pending_key_slot", ()).map(drop)
        })
    }
}
