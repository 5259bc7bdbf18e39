//! Writing to a path that a user named: whole or not at all, and never over what cannot be made again.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::file_kind::{FileKind, identify_file};
use super::{Clinic, Error, Result};
use crate::atomic::Draft;
use crate::exchange::files::{Archive, Files, Folder};

static CONFIRMED_PATH: OnceLock<PathBuf> = OnceLock::new();

/// Records that a person has agreed to replace this file, although it is not one of tremorlab's outputs.
pub fn confirm_replacement(path: &Path) {
    CONFIRMED_PATH.get_or_init(|| path.into());
}

pub(super) fn inspect_destination(path: &Path) -> Result<FileKind> {
    crate::remote::admit(path).and_then(|()| identify_file(path)).map_err(|error| Error::in_file(path, error))
}

pub(super) fn check_replaceable(path: &Path, kind: FileKind) -> Result<()> {
    let problem = match kind {
        FileKind::Vacant | FileKind::Reproducible => return Ok(()),
        FileKind::Unknown if CONFIRMED_PATH.get().is_some_and(|confirmed| confirmed == path) => return Ok(()),
        FileKind::Unknown => "exists, and is not an earlier report or export; choose another name, or delete it",
        FileKind::Backup => "is a backup, which only a newer backup of the same clinic replaces; choose another name",
        FileKind::RegistryFile => "is part of a registry; choose another name",
    };
    Err(Error::in_file(path, problem))
}

/// Writes a file that holds no patient's data. `-` is standard output.
pub fn write_output<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    check_replaceable(path, inspect_destination(path)?)?;
    crate::atomic::write(path, fill).map_err(|error| explain_write_error(path, error))
}

impl Clinic {
    /// Like [`write_output`], and the next sign-in removes what a killed process has left of the file.
    pub(super) fn write_output<T>(&self, path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        check_replaceable(path, inspect_destination(path)?)?;
        self.write_draft(path, |draft| draft.write_file(fill))
    }

    /// The same for many files: one archive for `-` or a name that ends in `.zip`, and otherwise a new directory.
    pub(super) fn write_files<T>(&self, path: &Path, fill: impl FnOnce(&mut dyn Files) -> Result<T>) -> Result<T> {
        if path == Path::new("-") || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
            return self.write_output(path, |output| {
                let mut archive = Archive::new(output);
                let value = fill(&mut archive)?;
                archive.finish()?;
                Ok(value)
            });
        }
        crate::remote::admit(path).map_err(|error| Error::in_file(path, error))?;
        if path.exists() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::in_file(path, "is there already; name a new folder, or an archive that ends in .zip"));
        }
        self.write_draft(path, |draft| {
            draft.write_directory(|draft_path| {
                let mut directory = Folder::new(draft_path);
                let value = fill(&mut directory)?;
                directory.finish()?;
                Ok(value)
            })
        })
    }

    pub(super) fn write_draft<T>(&self, path: &Path, write: impl FnOnce(Draft) -> Result<T>) -> Result<T> {
        let draft = Draft::new(path);
        let _entry = self.registry.home.register_draft(&draft.path)?;
        write(draft).map_err(|error| explain_write_error(path, error))
    }
}

fn explain_write_error(path: &Path, error: Error) -> Error {
    match error {
        Error::Io(error) if error.kind() == std::io::ErrorKind::NotFound => {
            Error::in_file(path, "cannot be written (there is no such folder); check its name")
        }
        Error::Io(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Error::in_file(path, format!("cannot be written ({}); check its folder and the disk", error.kind()))
        }
        other => other,
    }
}
