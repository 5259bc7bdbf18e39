//! Files that appear whole or not at all, and that only their owner can read.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::os;

/// The prefix of the name of an unfinished file or directory.
pub const DRAFT_PREFIX: &str = ".tremorlab-unfinished-";

pub fn get_parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Replaces `path` with what `fill` writes. `-` is standard output.
pub fn write<T, E: From<io::Error>>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<T, E>) -> Result<T, E> {
    Draft::new(path).write_file(fill)
}

/// A temporary name beside a destination. Whatever has that name is removed when this is dropped.
pub struct Draft<'a> {
    destination: &'a Path,
    pub path: PathBuf,
}

impl<'a> Draft<'a> {
    pub fn new(destination: &'a Path) -> Self {
        let name = format!("{DRAFT_PREFIX}{}", uuid::Uuid::new_v4().simple());
        Self { destination, path: get_parent(destination).join(name) }
    }

    /// Where the file system allows, the file has no name until it is complete, so a killed process leaves nothing.
    pub fn write_file<T, E: From<io::Error>>(self, fill: impl FnOnce(&mut dyn Write) -> Result<T, E>) -> Result<T, E> {
        if self.destination == Path::new("-") {
            return write_buffered(&mut io::stdout().lock(), fill);
        }
        // Renaming over a device or a pipe would replace it.
        if self.destination.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return write_buffered(&mut File::create(self.destination)?, fill);
        }
        let anonymous_file = os::create_anonymous_file(get_parent(self.destination)).ok();
        let is_anonymous = anonymous_file.is_some();
        let mut file = anonymous_file.map_or_else(|| os::private_file(&self.path), Ok)?;
        let value = write_buffered(&mut file, fill)?;
        file.sync_all()?;
        if is_anonymous {
            os::link_anonymous_file(&file, &self.path)?;
        }
        self.commit()?;
        Ok(value)
    }

    /// Creates the destination, which must not exist, once `fill` has filled a draft of it.
    pub fn write_directory<T, E: From<io::Error>>(self, fill: impl FnOnce(&Path) -> Result<T, E>) -> Result<T, E> {
        fs::create_dir(&self.path)?;
        os::private_folder(&self.path)?;
        let value = fill(&self.path)?;
        os::sync_disk(&self.path)?;
        self.commit()?;
        Ok(value)
    }

    fn commit(self) -> io::Result<()> {
        fs::rename(&self.path, self.destination)?;
        os::sync_folder(get_parent(self.destination))
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        remove_draft(&self.path).ok();
    }
}

/// Removes a draft, whether file or directory. A path with any other name is left alone.
pub fn remove_draft(path: &Path) -> io::Result<()> {
    let is_draft = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX));
    match path.symlink_metadata() {
        Ok(metadata) if is_draft && metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) if is_draft => fs::remove_file(path),
        _ => Ok(()),
    }
}

fn write_buffered<T, E: From<io::Error>>(
    output: &mut dyn Write,
    fill: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let mut output = BufWriter::with_capacity(1 << 16, output);
    let value = fill(&mut output)?;
    output.flush()?;
    Ok(value)
}
