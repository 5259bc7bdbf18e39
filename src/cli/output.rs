//! Results go to standard output, and messages to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ArgMatches;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::clinic::{FileKind, confirm_replacement, identify_file};
use crate::domain::Task;
use crate::domain::text::inert;
use crate::progress::Progress;
use crate::report::Section;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `value` as one line of JSON, or else `sections` as text.
    pub fn show(self, value: impl Serialize, sections: impl FnOnce() -> Vec<Section>) -> Result<()> {
        let text = match self.json {
            true => serde_json::to_string(&value)? + "\n",
            false => sections().iter().map(Section::to_string).collect::<Vec<_>>().join("\n"),
        };
        Ok(io::stdout().lock().write_all(text.as_bytes())?)
    }

    pub fn table(self, value: impl Serialize, heading: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Result<()> {
        self.show(value, || vec![table(heading, rows)])
    }

    /// Says what was done, and gives a script the ids.
    pub fn done(self, value: impl Serialize, message: impl Display) -> Result<()> {
        say(message);
        self.show(value, Vec::new)
    }
}

pub fn table(heading: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Section {
    Section::new("", [heading.iter().map(|name| name.to_string()).collect()].into_iter().chain(rows))
}

pub fn say(message: impl Display) {
    for line in message.to_string().lines() {
        // With standard error closed there is nobody to tell.
        writeln!(io::stderr(), "{}", inert(line)).ok();
    }
}

/// A person is asked before any command's `--output` replaces a file. A script is not, and so replaces only an earlier
/// output.
pub fn ask_before_replacing(matches: &ArgMatches) -> Result<()> {
    if let Some((_, inner)) = matches.subcommand() {
        return ask_before_replacing(inner);
    }
    let is_asked = is_interactive() && crate::remote::account().is_none();
    let path = matches.try_get_one::<PathBuf>("output").ok().flatten();
    let Some(path) = path.filter(|path| is_asked && path.is_file() && path.as_os_str() != "-") else { return Ok(()) };
    if identify_file(path)? == FileKind::Unknown {
        ensure!(!is_password_file(path), "{} is the password file; choose another name", path.display());
        ensure!(!is_recording(path), "{} is a recording; choose another name", path.display());
    }
    ensure!(
        ask_yes_or_no(&format!("{} exists. Replace it?", path.display()))?,
        "nothing was written; choose another name"
    );
    confirm_replacement(path);
    Ok(())
}

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn ask_yes_or_no(question: &str) -> Result<bool> {
    write!(io::stderr(), "{} [y/N] ", inert(question))?;
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn is_password_file(path: &Path) -> bool {
    let password_path = super::session::password_file().and_then(|path| path.canonicalize().ok());
    password_path.is_some() && password_path == path.canonicalize().ok()
}

fn is_recording(path: &Path) -> bool {
    let can_read = |task| crate::device::files::read(path, &Default::default(), task).is_ok();
    crate::clinic::is_picture(path) || [Task::Circle, Task::RestTremor].into_iter().any(can_read)
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let inner = match error.downcast_ref() {
        Some(crate::clinic::Error::Io(inner)) => Some(inner),
        _ => error.downcast_ref::<io::Error>(),
    };
    inner.is_some_and(|inner| inner.kind() == io::ErrorKind::BrokenPipe)
}

/// It shows only on a terminal, and goes when it is dropped.
pub fn bar(steps: usize) -> ProgressBar {
    let bar = if steps > 1 { ProgressBar::new(steps as u64) } else { ProgressBar::hidden() };
    let style = ProgressStyle::with_template("{wide_bar} {percent}%").unwrap_or(bar.style());
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Shows a bar while `work` runs, and lets Ctrl-C stop it with no draft left behind.
pub fn with_bar<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    // Without the handlers it only stops less tidily.
    crate::os::on_interrupt(&progress.should_stop).ok();
    let (done, until_done) = crossbeam_channel::bounded::<()>(0);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let bar = bar(100);
            while until_done.recv_timeout(Duration::from_millis(250)).is_err_and(|error| error.is_timeout()) {
                progress.percent().into_iter().for_each(|percent| bar.set_position(percent as u64));
            }
        });
        let _done = done;
        work()
    })
}
