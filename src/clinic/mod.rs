//! What people do. Roles, audit, blinding and jobs live here, once, for the screens and the commands alike.

mod access;
mod accounts;
mod backups;
mod battery;
mod bedside;
mod blind;
mod capture;
mod challenge;
mod challenge_text;
mod changes;
mod clock;
mod cohort;
mod corrections;
mod course;
mod demo;
mod demo_care;
mod demo_tasks;
mod describe;
mod diagnoses;
mod erasure;
mod error;
mod export;
mod file_kind;
mod files;
mod history;
mod import;
mod jobs;
mod labels;
mod manifest;
mod models;
mod output;
mod patient_file;
mod patients;
mod programming;
mod programming_text;
mod protocols;
mod rating_file;
mod recordings;
mod reports;
mod restoring;
mod rounds;
mod scales;
mod scans;
mod settings;
mod sign_in;
mod ssh;
mod verification;
mod visits;
pub mod worker;

pub use access::Action;
pub use accounts::{Founding, random_recovery_key, validate_password};
pub use battery::Battery;
pub use blind::{Blind, Inbox, Ticket};
pub use capture::{Capture, Taken};
pub use changes::Changes;
pub use clock::CLOCK_ACCEPTED;
pub use cohort::Cohort;
pub use demo::Demo;
pub use error::{Error, Result};
pub use export::Pushed;
pub use file_kind::{FileKind, identify_file, mark_as_synthetic};
pub use files::Imported;
pub use history::{Entry, Form, Graded, History};
pub use import::ImportRequest;
pub use models::Readiness;
pub use output::{confirm_replacement, write_output};
pub use programming::Programming;
pub use protocols::Examination;
pub use rating_file::RatingSource;
pub use recordings::{Filed, Filing};
pub use reports::Subject;
pub use restoring::{RestoreRequest, RestoreRisk};
pub use rounds::{RoundPlan, RoundProgress, Selection};
pub use scans::{Known, Scanned, is_picture};
pub use ssh::untagged;
pub use visits::{Expected, Reminder};

use std::cell::RefCell;
use std::path::PathBuf;

use crate::device::bench::Bench;
use crate::domain::Word;
use crate::progress::Progress;
use crate::registry::{Account, Db, Directory, Note, Registry};

/// One person's session.
pub struct Clinic {
    registry: Registry,
    account: Account,
    /// The program to start as the worker. Without one, jobs wait in the queue.
    worker_program: Option<PathBuf>,
    /// Only the demo has one: its simulated devices.
    demo_bench: Option<Bench>,
    directory: RefCell<Directory>,
    /// Of whatever this session is doing.
    pub progress: Progress,
}

impl Clinic {
    fn of(registry: Registry, account: Account) -> Self {
        let (worker_program, demo_bench, directory, progress) = Default::default();
        Self { registry, account, worker_program, demo_bench, directory, progress }
    }
    pub fn account(&self) -> &Account {
        &self.account
    }

    fn is_demo(&self) -> bool {
        self.demo_bench.is_some()
    }

    pub fn name(&self) -> Result<String> {
        self.read(Action::OwnAccount, |db| Ok(db.clinic_name()?))
    }

    /// The account as it is now, so that a change of roles reaches open sessions at once.
    fn read_account(&self, db: Db) -> Result<Account> {
        db.account(self.account.id)?.filter(|account| !account.is_disabled).ok_or(Error::Disabled)
    }

    /// Checks that the account's current roles permit `action`.
    fn admit(&self, db: Db, action: Action) -> Result<()> {
        let account = self.read_account(db)?;
        self.require_standing_key()?;
        error::require(!action.is_out_of_reach(), || "that works only at the clinic's own computer".into())?;
        if action.is_open_to(&account.roles) { Ok(()) } else { Err(Error::Forbidden(action)) }
    }

    fn read<T>(&self, action: Action, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.registry.read(|db| self.admit(db, action).and_then(|()| work(db)))
    }

    /// The work and its audit rows are kept together or not at all.
    fn write<T>(&self, action: Action, work: impl FnOnce(Db, &mut Vec<Note>) -> Result<T>) -> Result<T> {
        self.registry.write(|db| {
            self.admit(db, action)?;
            (action != Action::AcceptClock).then(|| clock::check_clock(db)).transpose()?;
            let mut notes = Vec::new();
            let value = work(db, &mut notes)?;
            notes.into_iter().try_for_each(|note| db.audit(self.account.id, action.word(), note))?;
            Ok(value)
        })
    }

    /// For work that calls [`Db::queue_key_slot`]. The keys file changes only once the audit rows have committed.
    fn write_with_keys<T>(&self, action: Action, work: impl FnOnce(Db, &mut Vec<Note>) -> Result<T>) -> Result<T> {
        let value = self.write(action, work)?;
        self.registry.apply_pending_key_slots()?;
        Ok(value)
    }

    /// Logs that something is about to be seen or copied.
    fn log(&self, action: Action, note: Note) -> Result<()> {
        self.write(action, |_, notes| {
            notes.push(note);
            Ok(())
        })
    }

    /// Refuses at once what would be refused after files were read or questions asked.
    pub fn check(&self, action: Action) -> Result<()> {
        self.read(action, |_| Ok(()))
    }
}

fn note(subject: impl Into<String>, detail: impl Into<String>) -> Note {
    Note { subject: subject.into(), patient: None, detail: detail.into() }
}

fn patient_note(patient: crate::domain::PatientId, subject: impl Into<String>, detail: impl Into<String>) -> Note {
    Note { patient: Some(patient), ..note(subject, detail) }
}

/// `text`, trimmed, if it is one line within the limit of a field.
fn one_line<'a>(what: &str, text: &'a str) -> Result<&'a str> {
    const MOST_CHARACTERS: usize = 200;
    error::require(text.chars().count() <= MOST_CHARACTERS && !text.trim().contains(char::is_control), || {
        format!("the {what} must be one line of at most {MOST_CHARACTERS} characters, with no control characters")
    })?;
    Ok(text.trim())
}

/// The same, where it may not be empty.
fn filled<'a>(what: &str, text: &'a str) -> Result<&'a str> {
    error::require(!text.trim().is_empty(), || format!("fill in the {what}"))?;
    one_line(what, text)
}
