//! The encrypted SQLite registry: the only place with SQL.

mod accounts;
mod assessments;
mod audit;
mod backup_state;
mod backups;
mod cache;
mod captures;
mod copies;
mod corrections;
mod diagnoses;
mod directory;
mod drafts;
mod erasure;
mod erasure_list;
mod error;
mod exports;
mod home;
mod jobs;
mod key_slots;
pub mod keys;
mod measures;
mod models;
mod outbox;
mod patients;
mod ratings;
mod recordings;
mod rounds;
mod scales;
mod scrubbing;
mod sessions;
mod settings;
mod sign_in_failures;
mod sql;
mod visits;

pub use accounts::Account;
pub use assessments::{Assessment, StoredAssessment};
pub use audit::{AuditRow, Note};
pub use backup_state::{BackupState, ClinicIdentity};
pub use backups::{Occasion, is_backup_archive, is_backup_file};
pub use cache::Cache;
pub use corrections::{Columns, Correction};
pub use directory::Directory;
pub use erasure_list::read_erasure_list;
pub use error::{Error, Result};
pub use exports::{ExportFormat, ExportOptions, SavedExport};
pub use home::Home;
pub use jobs::{Job, JobState, Work};
pub use models::{StoredModel, StoredScore};
pub use outbox::{Destination, Parcel};
pub use patients::{PatientRow, StoredPatient};
pub use ratings::{Look, NewRating, Rating};
pub use recordings::{Attempt, Context, Recording, Samples};
pub use rounds::Round;
pub use scales::{Rubric, StoredScale};
pub use sessions::{NewTrial, StoredChallenge, StoredProgramming};
pub use settings::Settings;
pub use sql::Db;
pub use visits::{LastSeen, StoredPrescription, Visit};

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use keys::Key;

/// Each file of `schema/`, in order. One that has been released never changes.
pub const MIGRATIONS: &[M] =
    &[M::up(include_str!("../../schema/001_registry.sql")), M::up(include_str!("../../schema/002_clinic_rules.sql"))];

/// Of decrypted pages, for each connection.
const CACHE_KIB: i32 = 8 << 10;

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Registry {
    connection: Connection,
    in_use: File,
    pub home: Home,
    pub key: Key,
}

impl Registry {
    /// Makes a registry that appears only once `fill` has succeeded, and has saved the keys in its home.
    pub fn create<T, E: From<Error>>(home: &Home, fill: impl FnOnce(&Self) -> Result<T, E>) -> Result<(Self, T), E> {
        let exists = || Error::Exists(home.0.clone());
        let replacement = home.replacement().map_err(|error| if home.has_registry() { exists() } else { error })?;
        if home.has_registry() {
            return Err(exists().into());
        }
        let mut draft = Self::at(&replacement.draft.0, Key::random()?, OpenFlags::SQLITE_OPEN_CREATE)?;
        Migrations::from_slice(MIGRATIONS).to_latest(&mut draft.connection).map_err(Error::from)?;
        let (value, key) = (fill(&draft)?, draft.key.clone());
        let clinic = Some(draft.read(|db| db.get_clinic_identity())?);
        draft.close()?;
        // There is nothing to back up yet.
        BackupState { clinic, last_tried: Some(crate::domain::now()), ..BackupState::default() }.save(home)?;
        replacement.commit()?;
        Ok((Self::open(home, key)?, value))
    }

    pub fn open(home: &Home, key: Key) -> Result<Self> {
        Self::open_at_version(home, key, MIGRATIONS)
    }

    /// Brings it up to the last of `migrations`, in one transaction, once it has been backed up.
    pub fn open_at_version(home: &Home, key: Key, migrations: &[M]) -> Result<Self> {
        let mut registry = Self::at(home, key, OpenFlags::empty())?;
        let version = registry.read(|db| db.value::<u32>("SELECT * FROM pragma_user_version", ()))? as usize;
        match version {
            _ if version > migrations.len() => return Err(Error::Newer),
            _ if version < migrations.len() => {
                registry.back_up(None, Occasion::Upgrade(version), &Default::default())?;
                Migrations::from_slice(migrations).to_latest(&mut registry.connection)?;
            }
            _ => {}
        }
        registry.apply_pending_key_slots()?;
        Ok(registry)
    }

    fn at(home: &Home, key: Key, flags: OpenFlags) -> Result<Self> {
        let in_use = home.share()?;
        // To SQLite, a file that was cut to nothing is a new database.
        if home.database().metadata().is_ok_and(|file| file.len() == 0) {
            return Err(Error::Damaged("the registry".into()));
        }
        let connection = connect(&home.database(), &key, flags, "")?;
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")?;
        Ok(Self { connection, in_use, home: home.clone(), key })
    }

    /// Leaves everything in the one file, and nothing in its log.
    pub fn close(self) -> Result<()> {
        self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(self.connection.close().map_err(|(_, error)| error)?)
    }

    /// Runs `work` on one snapshot.
    pub fn read<T, E: From<Error>>(&self, work: impl FnOnce(Db) -> Result<T, E>) -> Result<T, E> {
        transact(&self.connection, TransactionBehavior::Deferred, work)
    }

    /// The same with a larger cache, for work that goes through every patient in another order than that of their ids.
    pub fn read_all_over<T, E: From<Error>>(&self, work: impl FnOnce(Db) -> Result<T, E>) -> Result<T, E> {
        let set_cache = |kib: i32| self.connection.pragma_update(None, "cache_size", -kib).map_err(Error::from);
        set_cache(4 * CACHE_KIB)?;
        let outcome = self.read(work);
        set_cache(CACHE_KIB)?;
        outcome
    }

    /// Keeps all of `work` or none. Other writers wait, so it must not compute.
    pub fn write<T, E: From<Error>>(&self, work: impl FnOnce(Db) -> Result<T, E>) -> Result<T, E> {
        transact(&self.connection, TransactionBehavior::Immediate, work)
    }
}

fn connect(path: &Path, key: &Key, flags: OpenFlags, layout: &str) -> Result<Connection> {
    // A connection is never shared between threads, so it needs no lock of its own.
    let connection =
        Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    // Otherwise a query is planned again for each new value that is bound to it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.pragma_update(None, "key", key.as_raw_sqlcipher_key().as_str())?;
    connection.create_scalar_function("normalize_term", 1, FunctionFlags::SQLITE_DETERMINISTIC, |context| {
        Ok(crate::domain::diagnosis::normalize_term(context.get_raw(0).as_str()?))
    })?;
    // Sorting must not spill patients' data into a temporary file.
    let settings = format!("PRAGMA temp_store = MEMORY; PRAGMA journal_mode = WAL; PRAGMA cache_size = -{CACHE_KIB}");
    connection.execute_batch(&format!("PRAGMA cipher_log_level = NONE; {layout} {settings}"))?;
    Ok(connection)
}

fn transact<T, E: From<Error>>(
    connection: &Connection,
    behaviour: TransactionBehavior,
    work: impl FnOnce(Db) -> Result<T, E>,
) -> Result<T, E> {
    let transaction = Transaction::new_unchecked(connection, behaviour).map_err(Error::from)?;
    let value = work(Db(&transaction))?;
    transaction.commit().map_err(Error::from)?;
    Ok(value)
}

pub fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(bytes)
}
