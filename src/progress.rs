//! How far a long task has come, for another thread to show, and a way to stop it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Default)]
pub struct Progress {
    done: Arc<AtomicUsize>,
    steps: Arc<AtomicUsize>,
    /// Once it is raised, every task ends at its next step, and tidies up as after any error.
    pub should_stop: Arc<AtomicBool>,
}

#[derive(Debug, thiserror::Error)]
#[error("stopped before the end")]
pub struct Stopped;

/// A task that is under way, until this is dropped.
pub struct Underway<'a>(&'a Progress);

impl Progress {
    pub fn begin(&self, steps: usize) -> Underway<'_> {
        self.done.store(0, Relaxed);
        self.steps.store(steps, Relaxed);
        Underway(self)
    }

    /// `None` between tasks.
    pub fn percent(&self) -> Option<usize> {
        (100 * self.done.load(Relaxed)).checked_div(self.steps.load(Relaxed))
    }

    pub fn check(&self) -> Result<(), Stopped> {
        if self.should_stop.load(Relaxed) { Err(Stopped) } else { Ok(()) }
    }
}

impl Underway<'_> {
    pub fn step(&self) -> Result<(), Stopped> {
        self.0.done.fetch_add(1, Relaxed);
        self.0.check()
    }
}

impl Drop for Underway<'_> {
    fn drop(&mut self) {
        self.0.steps.store(0, Relaxed);
    }
}
