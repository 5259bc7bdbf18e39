//! The list of erased ids. A copy lies beside every backup, so that restoring one can erase them again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::{BackupState, Db, Home, Registry, Result};

pub(super) const FILE_NAME: &str = "erased.txt";

fn parse_ids(bytes: &[u8]) -> BTreeSet<Uuid> {
    String::from_utf8_lossy(bytes).lines().filter_map(|line| line.trim().parse().ok()).collect()
}

/// `None` where the directory has no list. An empty list says that nobody has been erased.
pub fn read_erasure_list(directory: &Path) -> Result<Option<BTreeSet<Uuid>>> {
    let path = directory.join(FILE_NAME);
    Ok(if path.exists() { Some(parse_ids(&std::fs::read(path)?)) } else { None })
}

impl Db<'_> {
    pub fn list_erased_ids(self) -> Result<Vec<Uuid>> {
        self.column("SELECT uuid FROM erased", ())
    }
}

impl Home {
    /// Appends the ids that the list in this directory lacks. Another clinic's lines stay.
    pub fn extend_erasure_list(&self, ids: impl IntoIterator<Item = Uuid>) -> Result<()> {
        let path = self.0.join(FILE_NAME);
        let old_contents = self.read(FILE_NAME)?;
        let listed = parse_ids(&old_contents);
        let new_lines: String = ids.into_iter().filter(|id| !listed.contains(id)).map(|id| format!("{id}\n")).collect();
        if new_lines.is_empty() && path.exists() {
            return Ok(());
        }
        let separator: &[u8] = if old_contents.last().is_none_or(|byte| *byte == b'\n') { b"" } else { b"\n" };
        Ok(crate::atomic::write(&path, |output| {
            output.write_all(&[&old_contents, separator, new_lines.as_bytes()].concat())
        })?)
    }
}

impl Registry {
    pub(super) fn publish_erasure_list(&self, directory: &Path) -> Result<()> {
        Home(directory.into()).extend_erasure_list(self.read(|db| db.list_erased_ids())?)
    }

    /// Updates the list beside the registry and in every backup destination. Returns the destinations that failed.
    pub fn publish_erasure_lists(&self) -> Result<Vec<PathBuf>> {
        self.publish_erasure_list(&self.home.0)?;
        let state = BackupState::load(&self.home)?;
        let mut destinations = state.destinations;
        destinations.extend(state.directory);
        destinations.extend(Some(self.home.get_default_backup_directory()).filter(|directory| directory.exists()));
        Ok(destinations.into_iter().filter(|directory| self.publish_erasure_list(directory).is_err()).collect())
    }
}
