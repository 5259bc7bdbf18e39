//! When a challenge's next repeat is due, also while the screen is locked.

use std::time::Duration;

use super::App;
use crate::domain::{Moment, now};

impl App {
    pub(super) fn repeat_due(&self) -> Option<Moment> {
        let own = self.shell.session.as_ref().and_then(|session| Some(session.reminder.as_ref()?.due));
        own.or_else(|| self.parked.as_ref()?.due)
    }

    /// Until a challenge's next repeat; zero once it is due.
    pub fn until_repeat(&self) -> Option<Duration> {
        self.repeat_due().map(|due| (due - now()).to_std().unwrap_or_default())
    }

    /// A locked screen names nobody.
    pub fn announce_repeat(&mut self) {
        if self.parked.is_some() {
            self.shell.say("A challenge's repeat is due. Sign in to see whose.");
        }
    }
}
