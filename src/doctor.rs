//! Checks of this computer. None needs a password, so none can say anything of a patient.

use std::io::IsTerminal;
use std::path::Path;

use chrono::TimeDelta;

use crate::device::Listed;
use crate::device::bench::Bench;
use crate::domain::text::counted;
use crate::domain::{now, words};
use crate::os;
use crate::registry::keys::Keys;
use crate::registry::{BackupState, Home};
use crate::report::{Section, row};

words! {
    pub enum State { Good, Note, Fault }
}

#[derive(serde::Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub state: State,
    /// With the remedy, where one is needed.
    pub says: String,
}

type Said = (State, String);

fn terminal() -> Said {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable).unwrap_or_default();
    match crossterm::terminal::size().ok().filter(|_| std::io::stdin().is_terminal()) {
        None => (State::Note, "none, so only commands work; with ssh, give -t".into()),
        Some(_) if variable("TERM").is_none_or(|term| term == "dumb") => {
            (State::Fault, "set TERM, such as to xterm".into())
        }
        Some((width, height)) if width < 80 || height < 24 => {
            (State::Note, format!("{width} by {height}; make it 80 by 24"))
        }
        Some(_) if !locale.to_lowercase().contains("utf") => {
            (State::Note, "charts need UTF-8; set LANG=C.UTF-8".into())
        }
        Some((width, height)) => (State::Good, format!("{width} by {height}, UTF-8")),
    }
}

fn registry(home: &Home) -> Said {
    match (Keys::load(home), os::is_private(&home.0), tempfile::tempfile_in(&home.0)) {
        (Err(error), ..) if !home.has_registry() => (State::Note, error.to_string()),
        (Err(error), ..) => (State::Fault, error.to_string()),
        (.., Err(error)) => (State::Fault, crate::registry::Error::from(error).to_string()),
        (_, false, _) => (State::Fault, format!("others can enter {}; run chmod 700 on it", home.0.display())),
        _ => (State::Good, format!("{}, for its owner alone", home.0.display())),
    }
}

/// A backup and an erasure each need room for a copy of the registry.
fn disk(home: &Home) -> Said {
    let needed_bytes = 2 * home.database().metadata().map_or(0, |file| file.len()) + (100 << 20);
    match home.0.ancestors().chain([Path::new(".")]).find_map(|folder| os::free_bytes(folder).ok()).unwrap_or(0) {
        free if free < needed_bytes => {
            (State::Fault, format!("{} MB free; make it {} MB", free >> 20, needed_bytes >> 20))
        }
        free => (State::Good, format!("{} MB free", free >> 20)),
    }
}

pub fn backups(ledger: &BackupState, home: &Home) -> Said {
    let (folder, age) = (ledger.get_directory(home), ledger.last_good.map(|at| now() - at));
    let last = match age {
        None => "the first is due an hour after set-up".into(),
        Some(age) if age < TimeDelta::hours(1) => "the last is under an hour old".into(),
        Some(age) if age < TimeDelta::days(2) => {
            format!("the last is {} old", counted(age.num_hours() as usize, "hour"))
        }
        Some(age) => format!("the last is {} days old", age.num_days()),
    };
    match &ledger.failed_because {
        Some(problem) => (State::Fault, format!("{last}; {problem}")),
        None if age.is_some_and(|age| age < -TimeDelta::hours(1)) => {
            (State::Fault, "the last is in the future; set the clock".into())
        }
        None if ledger.directory.is_some() && !folder.is_dir() => {
            (State::Fault, format!("{last}; plug in {}", folder.display()))
        }
        None if ledger.last_file.as_ref().is_some_and(|file| !crate::registry::is_backup_file(file)) => {
            (State::Fault, "the last one's file is gone, or is no longer a backup; back up now".into())
        }
        None if ledger.directory.is_none() || os::share_a_disk(&folder, &home.0) => {
            (State::Note, format!("{last}; they go to the registry's own disk, so choose a folder on another"))
        }
        None if age.is_none_or(|age| age > TimeDelta::days(7)) => {
            (State::Note, format!("{last}; signing in makes one"))
        }
        None => (State::Good, format!("{last}, in {}", folder.display())),
    }
}

fn devices(home: &Home) -> Vec<Said> {
    let said = |listed: &Listed| {
        let [name, port, state] = listed.cells();
        match listed {
            Listed::Chosen(_, Some(path)) if !os::may_use(path) => {
                (State::Fault, format!("{name} on {port} may not be opened; install the udev rule, or join dialout"))
            }
            Listed::Refused(reason) => (State::Fault, reason.clone()),
            Listed::Chosen(_, None) => (State::Note, format!("{name} on {port} is unplugged")),
            Listed::Port(_) => {
                (State::Note, format!("the port {port} is not in use; choose it under Devices if it is a sensor's"))
            }
            _ => (State::Good, format!("{name} on {port}: {state}")),
        }
    };
    match Bench::load(&home.0).map(|bench| bench.list()) {
        Ok(all) if all.is_empty() => vec![(State::Note, "none is plugged in; files can still be imported".into())],
        Ok(all) => all.iter().map(said).collect(),
        Err(error) => vec![(State::Fault, error.to_string())],
    }
}

pub fn examine(home: &Home) -> Vec<Finding> {
    let ledger = BackupState::load(home).ok().filter(|_| home.has_registry());
    let all = [("terminal", terminal()), ("registry", registry(home)), ("disk", disk(home))].into_iter();
    let all = all.chain(ledger.map(|ledger| ("backups", backups(&ledger, home))));
    let all = all.chain(devices(home).into_iter().map(|said| ("device", said)));
    all.map(|(check, (state, says))| Finding { check, state, says }).collect()
}

pub fn section(findings: &[Finding]) -> Section {
    Section::new("", findings.iter().map(|finding| row![finding.state, finding.check, finding.says]))
}
