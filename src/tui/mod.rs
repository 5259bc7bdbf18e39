//! The workstation: keys in, screens out.

mod app;
mod backend;
mod chrome;
mod keys;
mod screen;
mod screens;
mod sections;
mod terms;
mod theme;
mod widgets;
mod wire;

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::Receiver;
use crossterm::event::{self, Event, KeyEventKind};
use ratatui::DefaultTerminal;
use ratatui_image::picker::{Picker, ProtocolType};

pub use screens::blind_text;

use crate::clinic::Clinic;
use crate::registry::Home;
use app::App;

/// How often a long wait is redrawn.
const PROGRESS: Duration = Duration::from_millis(200);
/// Timers stop while the computer sleeps, and the time of day does not.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

pub enum Start {
    /// Set up or sign in.
    Door(Home),
    /// With the folder where the file picker opens.
    Demo(Box<Clinic>, PathBuf),
}

pub fn run(start: Start) -> Result<()> {
    let (sender, ending) = crossbeam_channel::unbounded();
    let (on_panic, report) = (sender.clone(), std::panic::take_hook());
    crate::os::on_hang_up(move || _ = sender.send(Ok(())))?;
    // ratatui's own hook restores the terminal whichever thread panics, so the screens must end with it.
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        on_panic.send(Err(fault())).ok();
    }));
    let mut terminal = ratatui::try_init()?;
    let mut app = App::new(start, graphics());
    let outcome = catch_unwind(AssertUnwindSafe(|| serve(&mut app, &mut terminal, &ending))).unwrap_or(Err(fault()));
    // Ratings that are still on their way to the disk get there, even when the terminal is gone.
    app.finish();
    if terminal.show_cursor().and_then(|()| ratatui::try_restore()).is_err() {
        // Its destructor would panic, trying to report the same failure.
        std::mem::forget(terminal);
    }
    outcome
}

/// The terminal's graphics, if any. One that does not answer the query would cost a wait and a keystroke, so it is
/// asked only if it knows its size in pixels and is not a multiplexer.
fn graphics() -> Option<Picker> {
    let term = std::env::var("TERM").unwrap_or_default();
    let is_multiplexer = std::env::var_os("TMUX").is_some() || term.starts_with("tmux") || term.starts_with("screen");
    crossterm::terminal::window_size().ok().filter(|size| size.width > 0 && !is_multiplexer)?;
    Picker::from_query_stdio().ok().filter(|picker| picker.protocol_type() != ProtocolType::Halfblocks)
}

fn fault() -> anyhow::Error {
    anyhow::anyhow!("the workstation has closed")
}

/// Sleeps until a key, an answer or a time that matters, so that an idle workstation costs nothing.
fn serve(app: &mut App, terminal: &mut DefaultTerminal, ending: &Receiver<Result<()>>) -> Result<()> {
    let (sender, events) = crossbeam_channel::unbounded();
    std::thread::spawn(move || while event::read().is_ok_and(|event| sender.send(event).is_ok()) {});
    let (replies, mut typed, mut screen) = (app.replies(), VecDeque::new(), wire::Shown::default());
    app.resize(terminal.size()?.height);
    let (mut is_stale, mut ticked, mut was_due) = (true, Instant::now(), false);
    while !app.has_quit() && ending.is_empty() {
        if app.lock_if_idle() {
            (is_stale, typed) = (true, VecDeque::new());
        }
        let until_repeat = app.until_repeat();
        if !std::mem::replace(&mut was_due, until_repeat == Some(Duration::ZERO)) && was_due {
            is_stale = true;
            app.announce_repeat();
            crossterm::execute!(terminal.backend_mut(), crossterm::style::Print('\x07'))?;
        }
        // Every key acts on a screen that has been drawn, so no grade is given to a drawing that was never shown.
        let until_wait_shows = app.until_wait_shows();
        if until_wait_shows.is_none() && std::mem::take(&mut is_stale) {
            screen.draw(terminal, |frame| app.view(frame))?;
        }
        // Keys typed ahead wait for the answer that they are meant for.
        if let Some(key) = typed.pop_front_if(|_| !app.is_waiting()) {
            app.press(key);
            is_stale = true;
            continue;
        }
        let until_tick = app.pace().map(|pace| pace.saturating_sub(ticked.elapsed()));
        let waits = [
            until_tick,
            until_wait_shows.or(app.is_waiting().then_some(PROGRESS)),
            app.until_lock(),
            until_repeat.filter(|_| !was_due),
        ];
        crossbeam_channel::select! {
            recv(ending) -> outcome => return outcome?,
            recv(events) -> event => match event? {
                Event::Key(key) if keys::name(key) == "Ctrl-C" => break,
                Event::Key(key) if key.kind != KeyEventKind::Release => typed.push_back(key),
                Event::Resize(_, rows) => {
                    app.resize(rows);
                    is_stale = true;
                }
                _ => {}
            },
            recv(replies) -> reply => {
                app.receive(reply.map_err(|_| fault())?);
                is_stale = true;
            },
            default(waits.into_iter().flatten().fold(LONGEST_SLEEP, Duration::min)) => {
                if app.pace().is_some_and(|pace| ticked.elapsed() >= pace) {
                    app.tick();
                    (is_stale, ticked) = (true, Instant::now());
                }
                is_stale |= app.is_waiting();
            },
        }
    }
    ending.try_recv().unwrap_or(Ok(()))
}
