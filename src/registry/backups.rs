//! Backups: a ZIP archive of the encrypted database and its keys, taken while sessions go on.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use zip::ZipArchive;

use super::home::{DATABASE, KEYS};
use super::keys::Keys;
use super::{BackupState, Error, Home, Registry, Result};
use crate::atomic::{self, DRAFT_PREFIX};
use crate::domain::now;
use crate::exchange::files::{Archive, Files};
use crate::progress::Progress;

const LOCK: &str = "backup";
const MAX_DAILY_BACKUPS: usize = 14;
const MAX_KEYS_BYTES: u64 = 16 << 20;

/// The newest audit row's sequence and hash.
type AuditHead = Option<(i64, String)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The only kind that is ever deleted.
    Daily,
    Manual,
    /// From this format.
    Upgrade(usize),
}

pub fn is_backup_archive(archive: &ZipArchive<File>) -> bool {
    [KEYS, DATABASE].iter().all(|name| archive.index_for_name(name).is_some())
}

pub fn is_backup_file(path: &Path) -> bool {
    open_archive(path).is_some_and(|archive| is_backup_archive(&archive))
}

fn open_archive(path: &Path) -> Option<ZipArchive<File>> {
    ZipArchive::new(File::open(path).ok()?).ok()
}

/// Deletes all but the latest backups whose names start with `prefix`, up to `newest`, and abandoned drafts.
fn prune_backups(directory: &Path, prefix: &str, newest: &Path) -> io::Result<()> {
    let mut backups = Vec::new();
    for entry in directory.read_dir()?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let age = entry.metadata()?.modified()?.elapsed().unwrap_or_default();
        if name.starts_with(prefix) && name.ends_with(".backup") && entry.path() <= newest {
            backups.push(entry.path());
        } else if name.starts_with(DRAFT_PREFIX) && entry.path().is_file() && age > Duration::from_hours(12) {
            fs::remove_file(entry.path())?;
        }
    }
    backups.sort();
    backups.iter().rev().skip(MAX_DAILY_BACKUPS).try_for_each(fs::remove_file)
}

impl Registry {
    /// The caller holds the lock. The inner error is `output`'s.
    fn write_archive(&self, output: &mut dyn Write, progress: &Progress) -> Result<io::Result<AuditHead>> {
        let draft = self.home.scratch(".tremorlab-backup-draft")?;
        let audit_head = self.copy_to(&draft.0, &self.key, progress)?;
        Keys::load(&self.home)?.save(&draft.0)?;
        let mut archive = Archive::stored(output);
        let add = |name| io::copy(&mut File::open(draft.0.0.join(name))?, archive.open(name)?).map(drop);
        Ok([KEYS, DATABASE].into_iter().try_for_each(add).and_then(|()| archive.finish()).map(|()| audit_head))
    }

    /// The inner error is `output`'s.
    pub fn back_up_to(&self, output: &mut dyn Write, progress: &Progress) -> Result<io::Result<()>> {
        let _lock = self.home.lock(LOCK)?;
        Ok(self.write_archive(output, progress)?.map(drop))
    }

    /// Puts the erasure list in a directory that holds a backup, and keeps it up to date from now on.
    pub fn add_backup_destination(&self, directory: &Path) -> Result<()> {
        let _lock = self.home.lock(LOCK)?;
        self.publish_erasure_list(directory)?;
        let mut state = BackupState::load(&self.home)?;
        state.destinations.insert(directory.canonicalize()?);
        state.save(&self.home)
    }

    pub fn is_origin_of_backup(&self, backup: &Path) -> Result<bool> {
        let read_keys = || {
            let mut archive = open_archive(backup)?;
            serde_json::from_reader::<_, Keys>(archive.by_name(KEYS).ok()?.take(MAX_KEYS_BYTES)).ok()
        };
        let keys = Keys::load(&self.home)?;
        Ok(read_keys().is_some_and(|backup_keys| backup_keys.shares_a_slot_with(&keys)))
    }

    /// A `directory` applies to later backups too. An automatic backup that cannot reach its directory goes to the
    /// default one, and the failure is recorded.
    pub fn back_up(&self, directory: Option<&Path>, occasion: Occasion, progress: &Progress) -> Result<PathBuf> {
        let _lock = self.home.lock(LOCK)?;
        let clinic = self.read(|db| db.get_clinic_identity())?;
        // Two clinics may share a directory.
        let prefix = format!("tremorlab-{}", &clinic.id[..6]);
        let mut state = BackupState { last_tried: Some(now()), clinic: Some(clinic), ..BackupState::load(&self.home)? };
        state.save(&self.home)?;
        let chosen_directory = directory.map(PathBuf::from).or(state.directory.clone());
        match self.write_backup(chosen_directory.as_deref(), &prefix, occasion, progress) {
            Ok((path, audit_head)) => {
                // A new backup must not hide that rows were cut from the audit log.
                if self.read(|db| state.find_lost_audit_row(db))?.is_none() {
                    state.audit_head = audit_head;
                }
                state.destinations.extend(state.directory.take().into_iter().chain(chosen_directory.clone()));
                state.directory = chosen_directory;
                state.last_good = Some(now());
                state.last_file = Some(path.clone());
                state.failed_because = None;
                state.save(&self.home)?;
                // A disk that was unplugged during an erasure may be back.
                self.publish_erasure_lists()?;
                Ok(path)
            }
            Err(error) => {
                BackupState { failed_because: Some(error.to_string()), ..state }.save(&self.home)?;
                if occasion == Occasion::Manual || chosen_directory.is_none() || !matches!(error, Error::NoBackup(..)) {
                    return Err(error);
                }
                Ok(self.write_backup(None, &prefix, occasion, progress)?.0)
            }
        }
    }

    /// Only the default directory is created. A chosen one that is missing is a disk that is not plugged in.
    fn write_backup(
        &self,
        chosen_directory: Option<&Path>,
        prefix: &str,
        occasion: Occasion,
        progress: &Progress,
    ) -> Result<(PathBuf, AuditHead)> {
        let directory = chosen_directory.map_or_else(|| self.home.get_default_backup_directory(), PathBuf::from);
        let (prefix, time_format) = match occasion {
            Occasion::Daily => (format!("{prefix}-daily-"), "%F"),
            Occasion::Manual => (format!("{prefix}-manual-"), "%F-%H%M%S%.3f"),
            Occasion::Upgrade(format) => (format!("{prefix}-format-{format}-"), "%F"),
        };
        let path = directory.join(format!("{prefix}{}.backup", now().format(time_format)));
        let write = || -> Result<_, Box<dyn std::error::Error>> {
            if chosen_directory.is_none() {
                crate::os::private_folder(&directory)?;
            }
            let audit_head = atomic::write(&path, |output| -> Result<_, Box<dyn std::error::Error>> {
                Ok(self.write_archive(output, progress)??)
            })?;
            self.publish_erasure_list(&directory)?;
            if occasion == Occasion::Daily {
                prune_backups(&directory, &prefix, &path)?;
            }
            Ok(audit_head)
        };
        match write().map_err(|error| error.downcast::<Error>()) {
            Ok(audit_head) => Ok((path, audit_head)),
            Err(Ok(registry_error)) => Err(*registry_error),
            Err(Err(io_error)) => Err(Error::NoBackup(directory, io_error.to_string())),
        }
    }
}

impl Home {
    /// Extracts a backup's two files into this empty directory. Their checksums are verified on the way.
    pub fn unpack(&self, backup: &Path) -> Result<()> {
        let invalid = || Error::BadBackup(backup.into());
        let mut archive = open_archive(backup).ok_or_else(invalid)?;
        for name in [KEYS, DATABASE] {
            // Both are stored uncompressed, so neither can unpack to more than the archive's own size.
            let entry =
                archive.by_name(name).ok().filter(|entry| entry.compression() == zip::CompressionMethod::Stored);
            let copied = io::copy(&mut entry.ok_or_else(invalid)?, &mut crate::os::private_file(&self.0.join(name))?);
            copied.map_err(|error| if error.raw_os_error().is_some() { error.into() } else { invalid() })?;
        }
        Ok(())
    }
}
