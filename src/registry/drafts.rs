//! A journal of unfinished outputs, so that one left by a killed process is found and removed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::{Home, Result};
use crate::{atomic, os};

const DIRECTORY: &str = ".tremorlab-pending";

/// A file that holds a draft's path. It is locked while its process lives.
pub struct JournalEntry {
    path: PathBuf,
    _lock: File,
}

impl Drop for JournalEntry {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

impl Home {
    pub fn register_draft(&self, draft_path: &Path) -> Result<JournalEntry> {
        let directory = self.0.join(DIRECTORY);
        os::private_folder(&directory)?;
        let path = directory.join(draft_path.file_name().unwrap_or_default());
        let mut file = os::private_file(&path)?;
        file.lock()?;
        file.write_all(&std::path::absolute(draft_path)?.into_os_string().into_vec())?;
        file.sync_all()?;
        Ok(JournalEntry { path, _lock: file })
    }

    /// An entry stays while its draft cannot be reached, as on a disk that is unplugged.
    pub fn remove_abandoned_drafts(&self) {
        for entry in self.0.join(DIRECTORY).read_dir().into_iter().flatten().flatten() {
            let mut bytes = Vec::new();
            let Ok(mut file) = File::open(entry.path()) else { continue };
            // An empty entry is one that its writer has not locked yet.
            if file.read_to_end(&mut bytes).is_err() || bytes.is_empty() || file.try_lock().is_err() {
                continue;
            }
            let draft_path = PathBuf::from(OsString::from_vec(bytes));
            if atomic::get_parent(&draft_path).is_dir() && atomic::remove_draft(&draft_path).is_ok() {
                fs::remove_file(entry.path()).ok();
            }
        }
    }
}
