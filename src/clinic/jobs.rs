//! Following and steering background jobs.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::error::require;
use super::{Action, Clinic, Error, Result, note, worker};
use crate::domain::{AccountId, JobId};
use crate::registry::{BackupState, Db, Job, JobState, Work};

const REMEASURING_POLL_INTERVAL: std::time::Duration = std::time::Duration::from_millis(250);

/// One live job is enough, since it looks for more to do before it ends.
pub(super) fn queue_rescore(db: Db, by: AccountId) -> Result<()> {
    if db.next_job()?.is_none_or(|job| job.work != Work::Rescore) {
        db.add_job(&Work::Rescore, 1, &[], by)?;
    }
    Ok(())
}

fn stored(db: Db, id: JobId) -> Result<Job> {
    db.job(id)?.ok_or_else(|| Error::NotFound(format!("job {id}"), "jobs"))
}

impl Clinic {
    /// Lets this session start `program worker`, and does so if a job was interrupted.
    pub fn with_worker(mut self, program: PathBuf) -> Result<Self> {
        self.worker_program = Some(program);
        self.wake_worker().map(|()| self)
    }

    pub fn without_worker(self) -> Self {
        Self { worker_program: None, ..self }
    }

    fn has_an_idle_job(&self) -> Result<bool> {
        Ok(self.registry.read(|db| db.next_job())?.is_some() && self.registry.home.try_lock(worker::LOCK)?.is_some())
    }

    fn has_idle_upkeep(&self) -> Result<bool> {
        let home = &self.registry.home;
        let is_due =
            !self.is_demo() && (BackupState::load(home)?.is_due() || self.registry.read(|db| db.needs_scrubbing())?);
        Ok(is_due && home.try_lock(worker::UPKEEP_LOCK)?.is_some())
    }

    /// Starts the worker if a backup or an erasure's last step is due, or a job waits with nobody at it.
    pub(super) fn wake_worker(&self) -> Result<()> {
        let Some(program) = &self.worker_program else { return Ok(()) };
        let home = &self.registry.home;
        if !self.has_an_idle_job()? && !self.has_idle_upkeep()? {
            return Ok(());
        }
        let mut command = Command::new(program);
        command.arg("worker").env("TREMORLAB_HOME", &home.0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        // Arguments and the environment can be read by others; a pipe cannot.
        child.stdin.take().map(|mut pipe| pipe.write_all(&*self.registry.key.0)).transpose()?;
        std::thread::spawn(move || child.wait());
        Ok(())
    }

    /// After an upgrade, waits until the history is measured and scored by the new method. Work that selects
    /// recordings by their stored verdict, or that sends scores out, would otherwise miss some.
    pub(super) fn wait_for_remeasuring(&self) -> Result<()> {
        let is_pending = |db: Db| -> crate::registry::Result<bool> {
            Ok(db.next_job()?.is_some_and(|job| job.work == Work::Rescore) && db.has_unmeasured_recordings()?)
        };
        while self.registry.read(is_pending)? {
            if self.worker_program.is_some() {
                self.wake_worker()?
            } else {
                self.work_here()?
            }
            std::thread::sleep(REMEASURING_POLL_INTERVAL);
        }
        Ok(())
    }

    /// Does every queued job in this process, unless a worker is at it.
    pub fn work_here(&self) -> Result<()> {
        worker::work(&self.registry)
    }

    /// The latest first. Looking also restarts a worker that has died.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let jobs = self.read(Action::ViewModels, |db| Ok(db.jobs(100)?))?;
        self.wake_worker().map(|()| jobs)
    }

    pub fn job(&self, id: JobId) -> Result<Job> {
        let job = self.read(Action::ViewModels, |db| stored(db, id))?;
        self.wake_worker().map(|()| job)
    }

    pub fn cancel_job(&self, id: JobId) -> Result<()> {
        self.write(Action::ManageJobs, |db, notes| {
            notes.push(note(format!("job {id}"), "cancelled"));
            require(db.end_job(stored(db, id)?.id, JobState::Cancelled, None)?, || {
                format!("job {id} has already ended")
            })
        })
    }

    /// Goes on from the last finished step.
    pub fn retry_job(&self, id: JobId) -> Result<()> {
        self.write(Action::ManageJobs, |db, notes| {
            notes.push(note(format!("job {id}"), "retried"));
            require(db.requeue_job(stored(db, id)?.id)?, || format!("job {id} has not failed or been cancelled"))
        })?;
        self.wake_worker()
    }
}
