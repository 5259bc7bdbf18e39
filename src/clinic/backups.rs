//! Backing up.

use std::path::{Path, PathBuf};

use super::error::require;
use super::file_kind::FileKind;
use super::output::{check_replaceable, inspect_destination};
use super::{Action, Clinic, Error, Result, note};
use crate::registry::{BackupState, Home, Occasion};

impl Clinic {
    /// Writes one file, with the erasure list beside it. The daily backups know nothing of it.
    pub fn back_up_to(&self, path: &Path) -> Result<()> {
        self.check(Action::BackUp)?;
        match inspect_destination(path)? {
            FileKind::Backup if self.registry.is_origin_of_backup(path)? => {
                require(self.verify()?.is_empty(), || {
                    format!("the registry fails verification, so {} is kept; choose another name", path.display())
                })?;
            }
            kind => check_replaceable(path, kind)?,
        }
        self.write_draft(path, |draft| {
            draft.write_file(|output| {
                self.log(Action::BackUp, note("to a file", path.to_string_lossy()))?;
                Ok(self.registry.back_up_to(output, &self.progress)??)
            })
        })?;
        if path != Path::new("-") && path.symlink_metadata()?.is_file() {
            self.registry.add_backup_destination(crate::atomic::get_parent(path))?;
        }
        Ok(())
    }

    /// Makes a backup now. With a `directory`, it and the later ones go there.
    pub fn back_up(&self, directory: Option<&Path>) -> Result<PathBuf> {
        self.log(Action::BackUp, note("to the folder", directory.unwrap_or(Path::new("")).to_string_lossy()))?;
        let create = |directory: &Path| {
            require(!directory.is_file(), || format!("{} is a file; name a folder", directory.display()))?;
            std::fs::create_dir_all(directory)
                .and_then(|()| directory.canonicalize())
                .map_err(|error| Error::in_file(directory, error))
        };
        let directory = directory.map(create).transpose()?;
        Ok(self.registry.back_up(directory.as_deref(), Occasion::Manual, &self.progress)?)
    }

    pub fn backups(&self) -> Result<(BackupState, Home)> {
        self.read(Action::Verify, |_| Ok((BackupState::load(&self.registry.home)?, self.registry.home.clone())))
    }

    /// Says so if backups are not reaching their directory. Clinicians are told too, since admins seldom sign in.
    pub fn get_backup_alert(&self) -> Result<Option<String>> {
        self.check(Action::ListPatients)?;
        let state = BackupState::load(&self.registry.home)?;
        let is_directory_missing = state.directory.as_ref().is_some_and(|directory| !directory.is_dir());
        if state.has_backup_from_today() || !(is_directory_missing || state.failed_because.is_some()) {
            return Ok(None);
        }
        let since = state.last_good.map(|at| format!(" since {}", at.date_naive())).unwrap_or_default();
        let remedy = if is_directory_missing { "plug in the backup disk" } else { "tell an admin" };
        Ok(Some(format!("No backup has reached its folder{since}; {remedy}.")))
    }
}
