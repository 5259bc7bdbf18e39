//! Reading and changing the clinic's settings.

use super::error::require;
use super::{Action, Clinic, Result, note};
use crate::domain::dates::DateOrder;
use crate::registry::Settings;

impl Clinic {
    pub fn get_settings(&self) -> Result<Settings> {
        self.read(Action::OwnAccount, |db| Ok(db.get_settings()?))
    }

    pub fn update_settings(&self, settings: &Settings) -> Result<()> {
        self.write(Action::ManageAccounts, |db, notes| {
            require((1..=240).contains(&settings.lock_minutes), || "give 1 to 240 minutes".into())?;
            notes.push(note("settings", serde_json::to_string(settings)?));
            Ok(db.update_settings(settings)?)
        })
    }

    /// The order that a command or a file states, or else the clinic's.
    pub fn resolve_date_order(&self, stated: Option<DateOrder>) -> Result<Option<DateOrder>> {
        Ok(stated.or(self.get_settings()?.date_order))
    }
}
