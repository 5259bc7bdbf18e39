//! The registry's folder: its locks, and the one step by which its database and keys are replaced together.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Error, Result};
use crate::os;

pub(super) const DATABASE: &str = "registry.db";
pub(super) const KEYS: &str = "keys";
/// Every open registry shares this lock, and a replacement takes it alone.
const IN_USE: &str = "use";
/// A replacement is made in `DRAFT`, and has happened once that is renamed to `NEXT`.
/// Both get removed, so their names are none that a person would give a folder of their own.
const DRAFT: &str = ".tremorlab-draft";
const NEXT: &str = ".tremorlab-next";
/// In those, the file that names the folder to which the old registry is to move.
const ASIDE: &str = "aside";
const LOG: &str = "registry.db-wal";

#[derive(Clone, Debug)]
pub struct Home(pub PathBuf);

fn taken(attempt: Result<(), TryLockError>) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// The same for a lock that a short job, or a process that is being started, may be about to let go.
fn taken_within(wait: Duration, attempt: impl Fn() -> Result<(), TryLockError>) -> Result<bool> {
    let deadline = Instant::now() + wait;
    while !taken(attempt())? {
        if Instant::now() > deadline {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(true)
}

impl Home {
    pub fn from_environment() -> Result<Self> {
        let usual = || Some(directories::ProjectDirs::from("", "", "tremorlab")?.data_local_dir().to_owned());
        let chosen = std::env::var_os("TREMORLAB_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        chosen.or_else(usual).map(Self).ok_or(Error::NoHome)
    }

    pub fn database(&self) -> PathBuf {
        self.0.join(DATABASE)
    }

    pub fn has_registry(&self) -> bool {
        self.database().exists() || self.0.join(NEXT).exists()
    }

    /// Whether writing to `path` would replace a file of some registry.
    pub fn holds(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_its_kind =
            [KEYS, super::backup_state::FILE_NAME, super::erasure_list::FILE_NAME, super::sign_in_failures::FILE_NAME]
                .contains(&&*name)
                || [DATABASE, "cache.db"].iter().any(|start| name.starts_with(start));
        is_its_kind && Self(path.with_file_name("")).has_registry()
    }

    /// A file that is not there is empty.
    pub(super) fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.0.join(name);
        Ok(if path.exists() { fs::read(path)? } else { Vec::new() })
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        Ok(File::create(self.0.join(name).with_extension("lock"))?)
    }

    /// Takes the named lock until the file is dropped or the process dies; `None` while another holds it.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let file = self.lock_file(name)?;
        Ok(taken(file.try_lock())?.then_some(file))
    }

    /// The same, after waiting for it.
    pub(super) fn lock(&self, name: &str) -> Result<File> {
        let file = self.lock_file(name)?;
        Ok(file.lock().map(|()| file)?)
    }

    pub(super) fn share(&self) -> Result<File> {
        let file = self.lock_file(IN_USE)?;
        let is_taken = taken_within(Duration::from_millis(200), || file.try_lock_shared())?;
        is_taken.then_some(file).ok_or(Error::BeingReplaced)
    }

    fn keep_out(&self) -> Result<File> {
        let file = self.lock_file(IN_USE)?;
        taken_within(Duration::from_secs(3), || file.try_lock())?.then_some(file).ok_or(Error::InUse)
    }

    /// Keeps every session out, and gives an empty folder in which to make the registry that will replace this one.
    pub fn replacement(&self) -> Result<Replacement<'_>> {
        os::private_folder(&self.0)?;
        self.replacement_in_turn(self.turn_to_replace()?)
    }

    pub(super) fn turn_to_replace(&self) -> Result<File> {
        let file = self.lock_file("replace")?;
        taken_within(Duration::from_millis(200), || file.try_lock())?.then_some(file).ok_or(Error::BeingReplaced)
    }

    pub(super) fn replacement_in_turn(&self, turn: File) -> Result<Replacement<'_>> {
        let lock = self.keep_out()?;
        self.move_next_in()?;
        Ok(Replacement { draft: self.scratch(DRAFT)?, home: self, _locks: [lock, turn] })
    }

    /// An empty folder, whatever a process that was killed left in it. The caller holds a lock.
    pub(super) fn scratch(&self, name: &str) -> Result<Scratch> {
        let path = self.0.join(name);
        path.exists().then(|| fs::remove_dir_all(&path)).transpose()?;
        Ok(os::private_folder(&path).map(|()| Scratch(Self(path)))?)
    }

    /// For a replacement that a crash interrupted.
    pub(super) fn finish_replacement(&self) -> Result<()> {
        if !self.0.join(NEXT).exists() {
            return Ok(());
        }
        let _lock = self.keep_out()?;
        self.move_next_in()
    }

    /// It can be stopped anywhere, and run again.
    fn move_next_in(&self) -> Result<()> {
        let next = self.0.join(NEXT);
        if next.join(DATABASE).exists() {
            if let Ok(name) = fs::read_to_string(next.join(ASIDE)) {
                let aside = self.0.join(name);
                os::private_folder(&aside)?;
                for name in [LOG, DATABASE, KEYS].into_iter().filter(|name| self.0.join(name).exists()) {
                    fs::rename(self.0.join(name), aside.join(name))?;
                }
                os::sync_folder(&aside)?;
            }
            self.remove(&[LOG, "registry.db-shm"])?;
            self.remove_cache()?;
            os::sync_folder(&self.0)?;
        }
        for name in [DATABASE, KEYS].into_iter().filter(|name| next.join(name).exists()) {
            fs::rename(next.join(name), self.0.join(name))?;
            os::sync_folder(&self.0)?;
        }
        Ok(next.exists().then(|| fs::remove_dir_all(&next)).transpose().map(drop)?)
    }

    fn remove(&self, names: &[&str]) -> Result<()> {
        Ok(names.iter().map(|name| self.0.join(name)).filter(|path| path.exists()).try_for_each(fs::remove_file)?)
    }

    pub(super) fn remove_cache(&self) -> Result<()> {
        self.remove(&["cache.db", "cache.db-wal", "cache.db-shm"])
    }
}

/// A folder that goes when this is dropped.
pub struct Scratch(pub Home);

impl Drop for Scratch {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0.0).ok();
    }
}

pub struct Replacement<'a> {
    pub draft: Scratch,
    home: &'a Home,
    _locks: [File; 2],
}

impl Replacement<'_> {
    /// Has the commit keep the present files, and says where.
    pub fn set_aside(&self) -> Result<Option<PathBuf>> {
        if !self.home.has_registry() {
            return Ok(None);
        }
        let day = crate::domain::now().date_naive();
        let name = (1..).map(|count| format!("replaced-{day}-{count}")).find(|name| !self.home.0.join(name).exists());
        let name = name.unwrap_or_default();
        crate::atomic::write(&self.draft.0.0.join(ASIDE), |out| out.write_all(name.as_bytes()))?;
        Ok(Some(self.home.0.join(name)))
    }

    /// The draft's registry must be closed.
    pub fn commit(self) -> Result<()> {
        File::open(self.draft.0.database())?.sync_all()?;
        os::sync_folder(&self.draft.0.0)?;
        fs::rename(&self.draft.0.0, self.home.0.join(NEXT))?;
        os::sync_folder(&self.home.0)?;
        self.home.move_next_in()
    }
}
