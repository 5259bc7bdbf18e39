//! The settings that apply to the whole clinic.

use super::sql::rows;
use super::{Db, Result};
use crate::domain::dates::DateOrder;

rows! {
    #[derive(Copy, PartialEq, serde::Serialize)]
    pub struct Settings {
        /// How long a screen may be idle before it locks.
        pub lock_minutes: u32,
        /// `None` refuses a date that has two readings.
        pub date_order: Option<DateOrder>,
    }
}

impl Db<'_> {
    pub fn get_settings(self) -> Result<Settings> {
        self.one("SELECT lock_minutes, date_order FROM clinic", ())
    }

    pub fn update_settings(self, settings: &Settings) -> Result<()> {
        self.run("UPDATE clinic SET lock_minutes = ?, date_order = ?", (settings.lock_minutes, settings.date_order))?;
        Ok(())
    }
}
