//! The thread that owns the clinic, so that no screen waits on a disk. It serves requests in order.

use std::any::Any;
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

use super::screen::Shell;
use crate::clinic::Clinic;
use crate::registry::{Account, Settings};

/// Runs on the interface thread, on the screen that asked, if it is still open.
pub type Then = Box<dyn FnOnce(Option<&mut dyn Any>, &mut Shell) + Send>;

pub type Work = Box<dyn FnOnce(&mut Option<Clinic>) -> Then + Send>;

pub struct Request {
    pub screen: u64,
    /// Whether keys wait for the answer.
    pub is_awaited: bool,
    pub work: Work,
}

pub struct Reply {
    pub screen: u64,
    pub is_awaited: bool,
    pub then: Then,
    pub session: Option<Session>,
}

/// Who is signed in.
pub struct Session {
    pub account: Account,
    /// The soonest of any running challenge, for those who see patients.
    pub reminder: Option<crate::clinic::Reminder>,
    pub progress: crate::progress::Progress,
    pub settings: Settings,
    /// Why the daily backups are not reaching their directory.
    pub backup_alert: Option<String>,
}

impl Session {
    pub fn of(clinic: Option<&Clinic>) -> Option<Self> {
        clinic.map(|clinic| Self {
            account: clinic.account().clone(),
            progress: clinic.progress.clone(),
            // An account that can no longer read them has been disabled.
            settings: clinic.get_settings().unwrap_or(Settings { lock_minutes: 1, date_order: None }),
            backup_alert: clinic.get_backup_alert().ok().flatten(),
            reminder: clinic.reminders().ok().and_then(|all| all.into_iter().next()),
        })
    }
}

/// The thread ends when the sender is dropped and every request is done.
pub fn spawn(mut clinic: Option<Clinic>) -> (Sender<Request>, Receiver<Reply>, JoinHandle<()>) {
    let ((requests, inbox), (outbox, replies)) = (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
    let thread = std::thread::spawn(move || {
        for Request { screen, is_awaited, work } in inbox {
            let then = work(&mut clinic);
            // With nobody left to tell, the work is still done.
            outbox.send(Reply { screen, is_awaited, then, session: Session::of(clinic.as_ref()) }).ok();
        }
    });
    (requests, replies, thread)
}
