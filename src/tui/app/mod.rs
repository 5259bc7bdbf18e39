//! The stack of open screens, and the routing of keys and answers to them.

use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::Receiver;
use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui_image::picker::Picker;

use super::backend::{self, Reply, Session};
use super::keys::{self, Hint};
use super::screen::{AnyScreen, Call, Effect, Shell};
use super::screens::{self, Menu, Pager};
use super::sections::{self, Everywhere};
use super::theme::Look;
use super::{Start, chrome};
use crate::report::{Section, row};

mod idle;
mod reminder;
#[cfg(test)]
mod tests;

/// The id of [`Everywhere`], which is on no stack.
const EVERYWHERE: u64 = 0;

pub struct App {
    shell: Shell,
    stack: Vec<(u64, Box<dyn AnyScreen>)>,
    everywhere: Everywhere,
    section: &'static str,
    last_id: u64,
    replies: Receiver<Reply>,
    backend: JoinHandle<()>,
    touched: SystemTime,
    parked: Option<idle::Parked>,
}

/// A binding that works now: its screen's id, its place in that screen's table, and its hint.
type Live = (u64, usize, Hint);

impl App {
    pub fn new(start: Start, graphics: Option<Picker>) -> Self {
        let output_folder = std::env::current_dir().unwrap_or_default();
        let (clinic, home, folder) = match start {
            Start::Door(home) => (None, Some(home), output_folder.clone()),
            Start::Demo(clinic, folder) => (Some(*clinic), None, folder),
        };
        let session = Session::of(clinic.as_ref());
        let (requests, replies, backend) = backend::spawn(clinic);
        let (look, key, effects) = (Look::new(graphics), String::new(), Vec::new());
        let mut shell = Shell {
            requests,
            session,
            look,
            key,
            rows: 24,
            folder,
            output_folder,
            message: None,
            effects,
            awaited: 0,
            awaited_since: Instant::now(),
        };
        match &home {
            Some(home) => screens::door(home, &mut shell),
            None => {
                sections::go_home(&mut shell);
                shell.open(screens::Tour::default());
            }
        }
        let everywhere = Everywhere { home, depth: 0, is_signed_in: false, is_at_work: false };
        let (stack, touched, parked) = (Vec::new(), SystemTime::now(), None);
        let mut app =
            Self { shell, stack, everywhere, section: "", last_id: EVERYWHERE, replies, backend, touched, parked };
        app.settle();
        app
    }

    pub fn replies(&self) -> Receiver<Reply> {
        self.replies.clone()
    }

    pub fn has_quit(&self) -> bool {
        self.stack.is_empty()
    }

    pub fn is_waiting(&self) -> bool {
        self.shell.awaited > 0
    }

    /// Ticks wait for an awaited answer as keys do, so that no screen asks for the same thing twice.
    pub fn pace(&self) -> Option<Duration> {
        self.stack.last()?.1.traits().pace.filter(|_| !self.is_waiting())
    }

    /// Waits until every request is done, but stops an export or the like.
    pub fn finish(self) {
        let stop = |session: &Session| session.progress.should_stop.store(true, std::sync::atomic::Ordering::Relaxed);
        self.shell.session.iter().for_each(stop);
        drop((self.stack, self.parked, self.shell));
        self.backend.join().ok();
    }

    /// The top screen's bindings, then those that work everywhere, less any key that the screen has claimed.
    fn live(&self) -> Vec<Live> {
        let Some((top, screen)) = self.stack.last() else { return Vec::new() };
        let of = |id: u64, screen: &dyn AnyScreen| -> Vec<Live> {
            let is_live = |hint: &Hint| hint.is_live && hint.needs.is_none_or(|action| self.shell.may(action));
            screen
                .hints()
                .into_iter()
                .enumerate()
                .filter(|(_, hint)| is_live(hint))
                .map(|(at, hint)| (id, at, hint))
                .collect()
        };
        let own = of(*top, screen.as_ref());
        let is_claimed = |key: &str| {
            (screen.traits().takes_text && key.chars().count() == 1) || own.iter().any(|(_, _, hint)| hint.takes(key))
        };
        let unclaimed = |(id, place, mut hint): Live| {
            while is_claimed(hint.shown()) {
                hint.keys = hint.keys.split_once(' ').map_or("", |(_, others)| others);
            }
            (id, place, hint)
        };
        let shared: Vec<Live> = of(EVERYWHERE, &self.everywhere).into_iter().map(unclaimed).collect();
        [own, shared].concat()
    }

    fn call(&mut self, id: u64, call: Call) {
        match self.stack.iter_mut().find(|(own, _)| *own == id) {
            Some((_, screen)) => screen.call(call, id, &mut self.shell),
            None => self.everywhere.call(call, EVERYWHERE, &mut self.shell),
        }
    }

    fn top(&self) -> u64 {
        self.stack.last().map_or(EVERYWHERE, |(id, _)| *id)
    }

    pub fn press(&mut self, key: KeyEvent) {
        self.touch();
        (self.shell.key, self.shell.message) = (keys::name(key), None);
        match self.live().into_iter().find(|(_, _, hint)| hint.takes(&self.shell.key)) {
            Some((id, place, _)) => self.call(id, Call::Act(place)),
            None => self.call(self.top(), Call::Typed(key)),
        }
        self.settle();
    }

    pub fn resize(&mut self, rows: u16) {
        self.shell.rows = rows.into();
        self.call(self.top(), Call::Resized);
    }

    /// Until a wait is long enough to be drawn. Drawing a shorter one would only flicker, and cost a slow link bytes.
    pub fn until_wait_shows(&self) -> Option<Duration> {
        let left = Duration::from_millis(40).checked_sub(self.shell.awaited_since.elapsed());
        left.filter(|_| self.is_waiting())
    }

    pub fn tick(&mut self) {
        if self.is_recording() {
            self.touch();
        }
        self.call(self.top(), Call::Tick);
        self.settle();
    }

    pub fn receive(&mut self, Reply { screen, is_awaited, then, session }: Reply) {
        self.shell.awaited -= usize::from(is_awaited);
        self.shell.look.follow(session.as_ref().map(|session| &session.account));
        self.shell.session = session;
        let asker = self.stack.iter_mut().find(|(id, _)| *id == screen).map(|(_, screen)| screen.as_mut() as _);
        then(if screen == EVERYWHERE { Some(&mut self.everywhere) } else { asker }, &mut self.shell);
        self.settle();
    }

    /// Applies effects until none is left, and tells each screen that is new or has come to the top.
    fn settle(&mut self) {
        while !self.shell.effects.is_empty() {
            let (top, last_id) = (self.top(), self.last_id);
            for effect in std::mem::take(&mut self.shell.effects) {
                self.apply(effect);
                (self.everywhere.depth, self.everywhere.is_signed_in) =
                    (self.stack.len(), self.shell.session.is_some());
                self.everywhere.is_at_work = self.stack.iter().any(|(_, screen)| screen.traits().holds_work);
            }
            let is_due = |id: &u64| *id > last_id || (*id == self.top() && *id != top);
            let due: Vec<u64> = self.stack.iter().map(|(id, _)| *id).filter(is_due).collect();
            due.into_iter().for_each(|id| self.call(id, if id > last_id { Call::Opened } else { Call::Shown }));
        }
    }

    fn apply(&mut self, effect: Effect) {
        match effect {
            Effect::Open(screen) => {
                self.last_id += 1;
                self.stack.push((self.last_id, screen));
            }
            Effect::Close(closed) => self.stack.retain(|(id, _)| *id != closed),
            Effect::Back => drop(self.stack.pop()),
            Effect::Quit => self.stack.clear(),
            Effect::ForgetParked => self.parked = None,
            Effect::Start(section, screen) => {
                if self.unpark() {
                    return;
                }
                self.section = section;
                self.stack.clear();
                self.apply(Effect::Open(screen));
            }
            Effect::Invoke(label) => {
                if let Some((id, place, _)) = self.live().into_iter().find(|(_, _, hint)| hint.label == label) {
                    self.call(id, Call::Act(place));
                }
            }
            Effect::Help => {
                let (own, shared): (Vec<Live>, Vec<Live>) =
                    self.live().into_iter().partition(|(id, ..)| *id != EVERYWHERE);
                let key = |hint: &Hint| if hint.keys.is_empty() { ":" } else { hint.shown() };
                let rows = |live: Vec<Live>| live.into_iter().map(|(_, _, hint)| row![key(&hint), hint.label]);
                let terms = self.stack.iter().rev().take(1).flat_map(|(_, screen)| screen.traits().terms);
                let mut sections = vec![
                    Section::new("On this screen", rows(own)),
                    Section::new("What it shows", terms.map(|(term, meaning)| row![term, meaning])),
                    Section::new("Everywhere; : finds each by its name", rows(shared)),
                ];
                sections.retain(|section| !section.rows.is_empty());
                self.shell.open(Pager::new("Help", sections));
            }
            Effect::Palette => {
                let hints = self.live().into_iter().map(|(_, _, hint)| hint).filter(|hint| !hint.is_family());
                let menu = hints.fold(Menu::new("Do what?"), |menu, hint| {
                    menu.item(hint.label, hint.shown(), move |shell| shell.effects.push(Effect::Invoke(hint.label)))
                });
                self.shell.open(menu);
            }
        }
    }

    pub fn view(&self, frame: &mut Frame) {
        let hints: Vec<Hint> = self.live().into_iter().map(|(_, _, hint)| hint).collect();
        let Some(body) = chrome::surround(frame, &self.shell, self.section, &hints) else { return };
        let body = chrome::message(frame, body, &self.shell);
        let base = self.stack.iter().rposition(|(_, screen)| !screen.traits().is_popup);
        let top = self.stack.len().checked_sub(1).filter(|top| Some(*top) != base);
        // An image would show through what is drawn over it.
        self.shell.look.is_covered.set(top.is_some());
        for place in base.into_iter().chain(top) {
            self.stack[place].1.draw(frame, body, &self.shell.look);
        }
    }
}
