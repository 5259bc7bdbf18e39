//! Answers from popups.

use std::sync::{Arc, Mutex};

/// Carries an answer from a menu or a form to the screen beneath, which takes it when it is shown again.
#[derive(Clone)]
pub struct Mailbox<T>(Arc<Mutex<Option<T>>>);

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Clone + 'static> Mailbox<T> {
    pub fn put(&self, answer: T) {
        self.0.lock().into_iter().zip([answer]).for_each(|(mut slot, answer)| *slot = Some(answer));
    }

    pub fn poster(&self) -> impl Fn(T) + use<T> {
        let own = self.clone();
        move |answer| own.put(answer)
    }

    /// A menu item's action.
    pub fn sender(&self, answer: T) -> impl Fn(&mut crate::tui::screen::Shell) + use<T> {
        let own = self.clone();
        move |_| own.put(answer.clone())
    }

    pub fn take(&self) -> Option<T> {
        self.0.lock().ok()?.take()
    }
}
