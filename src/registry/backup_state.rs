//! Where backups go, and how the last one went. It is in plain text, so that `doctor` needs no password.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Db, Home, Result};
use crate::domain::{Moment, now};

pub(super) const FILE_NAME: &str = "backups.toml";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BackupState {
    /// Where the daily backups go. `None` is `backups`, in the registry's directory.
    #[serde(rename = "folder")]
    pub directory: Option<PathBuf>,
    pub last_good: Option<Moment>,
    pub last_file: Option<PathBuf>,
    pub last_tried: Option<Moment>,
    pub failed_because: Option<String>,
    /// The newest audit row in the last good backup, and its hash.
    pub audit_head: Option<(i64, String)>,
    /// Every directory that has received a backup, and so must receive the erasure list.
    #[serde(default)]
    pub destinations: BTreeSet<PathBuf>,
    /// Lets `restore` recognise another clinic's backup when the registry itself cannot be read.
    pub clinic: Option<ClinicIdentity>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClinicIdentity {
    /// Derived from the clinic's secret, in hexadecimal.
    pub id: String,
    pub name: String,
}

impl Db<'_> {
    pub fn get_clinic_identity(self) -> Result<ClinicIdentity> {
        let id = data_encoding::HEXLOWER.encode(&self.secret_for("tremorlab backups")?[..16]);
        Ok(ClinicIdentity { id, name: self.clinic_name()? })
    }
}

impl BackupState {
    pub fn load(home: &Home) -> Result<Self> {
        // Backups must go on, and the screens must say why they have moved.
        let unreadable = |_| Self { failed_because: Some(format!("{FILE_NAME} was unreadable")), ..Self::default() };
        Ok(toml::from_slice(&home.read(FILE_NAME)?).unwrap_or_else(unreadable))
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        let text = toml::to_string(self).map_err(io::Error::other)?;
        Ok(crate::atomic::write(&home.0.join(FILE_NAME), |output| output.write_all(text.as_bytes()))?)
    }

    pub fn get_directory(&self, home: &Home) -> PathBuf {
        self.directory.clone().unwrap_or_else(|| home.get_default_backup_directory())
    }

    /// The audit row that the last backup holds, if the registry no longer has it as it was.
    pub fn find_lost_audit_row(&self, db: Db) -> Result<Option<i64>> {
        let Some((row, hash)) = &self.audit_head else { return Ok(None) };
        Ok((db.audit_hash(*row)?.as_ref() != Some(hash)).then_some(*row))
    }

    pub fn has_backup_from_today(&self) -> bool {
        self.last_good.is_some_and(|at| at.date_naive() == now().date_naive())
    }

    /// One that failed is tried again after an hour.
    pub fn is_due(&self) -> bool {
        !self.has_backup_from_today() && self.last_tried.is_none_or(|at| (now() - at).abs() > TimeDelta::hours(1))
    }
}

impl Home {
    pub(super) fn get_default_backup_directory(&self) -> PathBuf {
        self.0.join("backups")
    }
}
