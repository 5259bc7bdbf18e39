//! Locks a workstation that has been left alone, and gives its screens back to the same person.

use std::time::{Duration, SystemTime};

use super::{App, EVERYWHERE};
use crate::domain::{AccountId, Moment};
use crate::tui::backend::{Request, Work};
use crate::tui::screen::AnyScreen;
use crate::tui::screens;

/// What was open when it locked.
pub struct Parked {
    account: AccountId,
    section: &'static str,
    stack: Vec<(u64, Box<dyn AnyScreen>)>,
    /// A challenge's next repeat, which still rings.
    pub due: Option<Moment>,
}

impl App {
    /// A recording counts as activity. The time of day is used, since it runs on while the computer sleeps.
    pub(super) fn touch(&mut self) {
        self.touched = SystemTime::now();
    }

    /// `None` where it is not to lock.
    pub fn until_lock(&self) -> Option<Duration> {
        let may_lock = self.everywhere.home.is_some() && self.parked.is_none() && !self.is_recording();
        let session = self.shell.session.as_ref().filter(|_| may_lock)?;
        let idle = self.touched.elapsed().unwrap_or_default();
        Some(Duration::from_mins(session.settings.lock_minutes.into()).saturating_sub(idle))
    }

    pub(super) fn is_recording(&self) -> bool {
        self.stack.iter().any(|(_, screen)| screen.traits().is_recording)
    }

    /// Signs out, so that the key is forgotten too. Says whether it did.
    pub fn lock_if_idle(&mut self) -> bool {
        let due = self.repeat_due();
        let Some(home) = self.everywhere.home.clone().filter(|_| self.until_lock() == Some(Duration::ZERO)) else {
            return false;
        };
        let account_name = self.shell.account_name();
        let (section, stack) = (self.section, std::mem::take(&mut self.stack));
        self.parked = self.shell.session.take().map(|own| Parked { account: own.account.id, section, stack, due });
        let forget: Work = Box::new(|clinic| {
            *clinic = None;
            Box::new(|_, _| {})
        });
        self.shell.send(Request { screen: EVERYWHERE, is_awaited: true, work: forget });
        screens::show_sign_in(&home, Some(account_name), &mut self.shell);
        self.shell.say("Locked while idle. Sign in again to go on where you were.");
        self.settle();
        true
    }

    /// Call it where a section is about to open. Says whether the parked screens have come back instead.
    pub(super) fn unpark(&mut self) -> bool {
        let Some(account) = self.shell.session.as_ref().map(|session| session.account.id) else { return false };
        let Some(parked) = self.parked.take() else { return false };
        if parked.account == account {
            (self.section, self.stack) = (parked.section, parked.stack);
        } else if parked.stack.iter().any(|(_, screen)| screen.traits().holds_work) {
            self.shell.say("A colleague had left a form open. What they had not saved is gone; please tell them.");
        }
        parked.account == account
    }
}
