//! Why the registry could not be used, and what to do about it.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use rusqlite::ErrorCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no registry in {0}; make one with `tremorlab init`, or set TREMORLAB_HOME")]
    Missing(PathBuf),
    #[error("there is already a registry in {0}; set TREMORLAB_HOME to make another")]
    Exists(PathBuf),
    #[error("this computer names no folder for data; set TREMORLAB_HOME")]
    NoHome,
    #[error("this is from a newer tremorlab, and was left as it is; upgrade this one")]
    Newer,
    #[error("{0} is damaged; put back the latest backup with `tremorlab restore`")]
    Damaged(String),
    #[error("the disk is full, so this was not kept; free some space, and try again")]
    Full,
    #[error(
        "the registry's folder cannot be written; run as the account that owns it, or check that its disk is writable"
    )]
    ReadOnly,
    #[error("the registry is in use by another session or a job; close them all, and try again")]
    InUse,
    #[error("the registry is being restored or given a new key; try again in a moment")]
    BeingReplaced,
    #[error("{0} is no tremorlab backup, or is damaged; try another")]
    BadBackup(PathBuf),
    #[error("no backup was made in {0} ({1}); check that it is there, writable and not full")]
    NoBackup(PathBuf, String),
    #[error(transparent)]
    Stopped(#[from] crate::progress::Stopped),
    #[error("the registry could not be used ({0}); nothing was changed. Check its disk, and run `tremorlab verify`")]
    Sql(rusqlite::Error),
    #[error("the registry could not be upgraded ({0}); nothing was changed")]
    Migration(rusqlite_migration::Error),
    #[error("the registry's folder could not be used ({0}); check its disk and its owner")]
    Io(io::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error().map(|own| (own.code, own.extended_code)) {
            // The log's index is the first thing that a full disk denies.
            Some((ErrorCode::DiskFull, _) | (_, rusqlite::ffi::SQLITE_IOERR_SHMSIZE)) => Self::Full,
            Some((ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied, _)) => Self::ReadOnly,
            Some((ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase, _)) => Self::Damaged("the registry".into()),
            _ => Self::Sql(error),
        }
    }
}

impl From<rusqlite_migration::Error> for Error {
    fn from(error: rusqlite_migration::Error) -> Self {
        match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
            other => Self::Migration(other),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::Full,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Self::ReadOnly,
            _ => Self::Io(error),
        }
    }
}
