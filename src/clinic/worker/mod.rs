//! The background worker. It does one step of the most urgent job, commits it, and looks again.

mod features;
mod learning;
mod rescoring;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(super) use learning::Input;

use super::{Error, Result};
use crate::domain::JobId;
use crate::registry::keys::Key;
use crate::registry::{BackupState, Home, Job, JobState, Occasion, Registry, Work};

pub(super) const LOCK: &str = "worker";
pub(super) const UPKEEP_LOCK: &str = "upkeep";

const SCRUB_RETRY_INTERVAL: std::time::Duration = std::time::Duration::from_secs(1);

/// A job, with what it keeps in memory between steps.
trait Steps {
    /// Does and commits one step. The last ends the job.
    fn step(&mut self, registry: &Registry, job: &Job) -> Result<()>;
}

/// The whole life of the `worker` process, which is given the database key on standard input.
pub fn serve(home: &Home) -> Result<()> {
    crate::os::go_to_background();
    let mut key = Key([0; 32].into());
    std::io::stdin().read_exact(&mut *key.0)?;
    let registry = Registry::open(home, key)?;
    // A failure must not hold up the jobs. Each is tried again, and a backup's is shown to the staff.
    if let Some(_lock) = home.try_lock(UPKEEP_LOCK)? {
        run_maintenance(&registry).ok();
    }
    work(&registry)?;
    if registry.read(|db| db.needs_scrubbing())?
        && let Some(_lock) = home.try_lock(UPKEEP_LOCK)?
    {
        while !run_maintenance(&registry)? {
            std::thread::sleep(SCRUB_RETRY_INTERVAL);
        }
    }
    Ok(())
}

/// Scrubs, and makes the daily backup if it is due. Returns whether scrubbing is complete.
fn run_maintenance(registry: &Registry) -> Result<bool> {
    let is_scrubbed = registry.try_scrub();
    if BackupState::load(&registry.home)?.is_due() {
        registry.back_up(None, Occasion::Daily, &Default::default())?;
    }
    Ok(is_scrubbed?)
}

pub(super) fn work(registry: &Registry) -> Result<()> {
    let next = || if registry.home.has_registry() { registry.read(|db| db.next_job()) } else { Ok(None) };
    // Whoever queues a job while the lock is held starts no worker, so the queue is read again after letting go.
    while next()?.is_some() {
        let Some(_lock) = registry.home.try_lock(LOCK)? else { break };
        let mut in_hand = None;
        while let Some(job) = next()? {
            let outcome = catch_unwind(AssertUnwindSafe(|| advance(registry, &job, &mut in_hand)));
            let fault = || Err(Error::Refused("a fault in tremorlab stopped it; please report this".into()));
            if let Err(error) = outcome.unwrap_or_else(|_| fault()) {
                in_hand = None;
                registry.write(|db| db.end_job(job.id, JobState::Failed, Some(&error.to_string())))?;
            }
        }
    }
    Ok(())
}

fn advance(registry: &Registry, job: &Job, in_hand: &mut Option<(JobId, Box<dyn Steps>)>) -> Result<()> {
    let mut steps: Box<dyn Steps> = match in_hand.take() {
        Some((id, steps)) if id == job.id => steps,
        _ if job.work == Work::Rescore => Box::new(rescoring::Rescoring::default()),
        _ => learning::resume(registry, job)?,
    };
    if job.state == JobState::Running || registry.write(|db| db.take_in_hand(job.id, None))? {
        steps.step(registry, job)?;
    }
    *in_hand = Some((job.id, steps));
    Ok(())
}
