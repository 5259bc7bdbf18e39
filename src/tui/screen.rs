//! What a screen is, and what it may ask for. A screen does no I/O of its own.

use std::any::Any;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::backend::{Request, Session, Then};
use super::keys::{Binding, Hint};
use super::terms::Terms;
use super::theme::Look;
use crate::clinic::{Action, Clinic, Error, Result};
use crate::domain::dates::DateOrder;

pub trait Screen: Sized + 'static {
    /// Whether the screen beneath stays in view.
    const IS_POPUP: bool = false;

    /// Whether it holds something that would be lost by going to another section.
    const HOLDS_WORK: bool = false;

    /// Explained in its help.
    const TERMS: Terms = &[];

    fn keys(&self) -> Vec<Binding<Self>>;

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look);

    /// Called once. A screen that comes with its data need not read it again.
    fn opened(&mut self, cx: &mut Cx<Self>) {
        self.shown(cx);
    }

    /// Called each time it comes back to the top, and by default when it opens.
    fn shown(&mut self, _: &mut Cx<Self>) {}

    /// For a screen that fetches only what fits.
    fn resized(&mut self, _: &mut Cx<Self>) {}

    /// Whether plain characters are text here, and not commands.
    fn takes_text(&self) -> bool {
        false
    }

    /// Whether a patient is performing, so that the screen must not lock.
    fn is_recording(&self) -> bool {
        false
    }

    /// Gets the keys that no binding took.
    fn typed(&mut self, _: KeyEvent, _: &mut Cx<Self>) {}

    /// How often it wants [`Self::tick`].
    fn pace(&self) -> Option<Duration> {
        None
    }

    fn tick(&mut self, _: &mut Cx<Self>) {}
}

pub enum Call {
    Opened,
    Shown,
    Typed(KeyEvent),
    Tick,
    Resized,
    /// The binding at this place in the screen's table.
    Act(usize),
}

/// A [`Screen`] of any type.
pub trait AnyScreen: Any {
    fn hints(&self) -> Vec<Hint>;
    fn draw(&self, frame: &mut Frame, area: Rect, look: &Look);
    fn call(&mut self, call: Call, id: u64, shell: &mut Shell);
    fn traits(&self) -> Traits;
}

pub struct Traits {
    pub is_popup: bool,
    pub holds_work: bool,
    pub takes_text: bool,
    pub is_recording: bool,
    pub pace: Option<Duration>,
    pub terms: Terms,
}

impl<S: Screen> AnyScreen for S {
    fn hints(&self) -> Vec<Hint> {
        self.keys().into_iter().map(|binding| binding.hint).collect()
    }

    fn draw(&self, frame: &mut Frame, area: Rect, look: &Look) {
        self.view(frame, area, look);
    }

    fn call(&mut self, call: Call, id: u64, shell: &mut Shell) {
        let cx = &mut Cx { shell, id, screen: PhantomData };
        match call {
            Call::Opened => self.opened(cx),
            Call::Shown => self.shown(cx),
            Call::Typed(key) => self.typed(key, cx),
            Call::Tick => self.tick(cx),
            Call::Resized => self.resized(cx),
            Call::Act(place) => self.keys().get(place).into_iter().for_each(|binding| (binding.act)(self, cx)),
        }
    }

    fn traits(&self) -> Traits {
        let (takes_text, is_recording, pace) = (self.takes_text(), self.is_recording(), self.pace());
        Traits { is_popup: S::IS_POPUP, holds_work: S::HOLDS_WORK, takes_text, is_recording, pace, terms: S::TERMS }
    }
}

pub enum Effect {
    Open(Box<dyn AnyScreen>),
    /// Closes the screen with this id.
    Close(u64),
    Back,
    /// Closes everything, and opens this under the named section.
    Start(&'static str, Box<dyn AnyScreen>),
    /// Runs the live binding with this label.
    Invoke(&'static str),
    /// Drops the screens that an idle lock put away.
    ForgetParked,
    Help,
    Palette,
    Quit,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Done,
    Warning,
    Refusal,
}

/// What all screens share.
pub struct Shell {
    pub requests: Sender<Request>,
    pub session: Option<Session>,
    pub look: Look,
    /// The name of the key being handled.
    pub key: String,
    /// The terminal's height.
    pub rows: usize,
    /// Where the file picker was last.
    pub folder: PathBuf,
    /// Where files are written. Patients' data must not land in whatever shared folder was last picked from.
    pub output_folder: PathBuf,
    pub message: Option<(String, Tone)>,
    pub effects: Vec<Effect>,
    pub awaited: usize,
    pub awaited_since: Instant,
}

impl Shell {
    pub fn open(&mut self, screen: impl Screen) {
        self.effects.push(Effect::Open(Box::new(screen)));
    }

    pub fn send(&mut self, request: Request) {
        let is_awaited = request.is_awaited;
        if self.requests.send(request).is_ok() && is_awaited {
            (self.awaited, self.awaited_since) = (self.awaited + 1, Instant::now());
        }
    }

    pub fn say(&mut self, message: impl Display) {
        self.message = Some((message.to_string(), Tone::Done));
    }

    pub fn warn(&mut self, warning: impl Display) {
        self.message = Some((warning.to_string(), Tone::Warning));
    }

    pub fn complain(&mut self, error: impl Display) {
        self.message = Some((error.to_string(), Tone::Refusal));
    }

    pub fn may(&self, action: Action) -> bool {
        self.session.as_ref().is_some_and(|session| action.is_open_to(&session.account.roles))
    }

    pub fn get_date_order(&self) -> Option<DateOrder> {
        self.session.as_ref()?.settings.date_order
    }

    pub fn account_name(&self) -> String {
        self.session.as_ref().map(|session| session.account.name.clone()).unwrap_or_default()
    }
}

/// The shell, as one screen sees it. An answer goes only to the screen that asked, so a late one never appears under
/// another patient's name.
pub struct Cx<'a, S> {
    shell: &'a mut Shell,
    id: u64,
    screen: PhantomData<S>,
}

impl<S> Deref for Cx<'_, S> {
    type Target = Shell;

    fn deref(&self) -> &Shell {
        self.shell
    }
}

impl<S> DerefMut for Cx<'_, S> {
    fn deref_mut(&mut self) -> &mut Shell {
        self.shell
    }
}

fn signed_in<T>(work: impl FnOnce(&mut Clinic) -> Result<T>) -> impl FnOnce(&mut Option<Clinic>) -> Result<T> {
    |clinic| work(clinic.as_mut().ok_or(Error::SignIn)?)
}

impl<S: Screen> Cx<'_, S> {
    pub fn close(&mut self) {
        self.shell.effects.push(Effect::Close(self.id));
    }

    pub fn replace(&mut self, screen: impl Screen) {
        self.close();
        self.open(screen);
    }

    /// Keys wait for the answer. An error is shown, and `then` is not run.
    pub fn ask<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Clinic) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut S, T, &mut Cx<S>) + Send + 'static,
    ) {
        self.send(true, signed_in(work), then);
    }

    /// The same, while keys go on being handled.
    pub fn ask_aside<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Clinic) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut S, T, &mut Cx<S>) + Send + 'static,
    ) {
        self.send(false, signed_in(work), then);
    }

    /// Does something, says what `work` returns, and closes this screen.
    pub fn finish(&mut self, work: impl FnOnce(&mut Clinic) -> Result<String> + Send + 'static) {
        self.ask(work, |_, message, cx| {
            cx.close();
            cx.say(message);
        });
    }

    /// Does something, says `message`, and reads this screen's data again.
    pub fn change(&mut self, message: &'static str, work: impl FnOnce(&mut Clinic) -> Result<()> + Send + 'static) {
        self.ask(work, move |screen, (), cx| {
            screen.shown(cx);
            cx.say(message);
        });
    }

    /// For work that signs in or out.
    pub fn send<T: Send + 'static>(
        &mut self,
        is_awaited: bool,
        work: impl FnOnce(&mut Option<Clinic>) -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut S, T, &mut Cx<S>) + Send + 'static,
    ) {
        let id = self.id;
        let work = Box::new(move |clinic: &mut Option<Clinic>| -> Then {
            let outcome = work(clinic);
            Box::new(move |screen, shell| match (outcome, screen.and_then(|screen| screen.downcast_mut())) {
                (Ok(value), Some(screen)) => then(screen, value, &mut Cx { shell, id, screen: PhantomData }),
                (Ok(_), None) => {}
                (Err(error), _) => shell.complain(error),
            })
        });
        self.shell.send(Request { screen: id, is_awaited, work });
    }
}
