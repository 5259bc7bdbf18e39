//! Choosing files from the keyboard.

use std::path::{Path, PathBuf};

use crossterm::event::KeyEvent;
use ratatui::prelude::*;
use tui_input::Input;

use super::form::Form;
use crate::clinic::Error;
use crate::domain::text::folded;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen, Shell};
use crate::tui::theme::Look;
use crate::tui::widgets::{self, Cursor, Listing, heading, prose};

struct Found {
    path: PathBuf,
    name: String,
    folded_name: String,
    /// `None` for a folder.
    about: Option<String>,
}

pub struct Picker {
    title: String,
    takes_many: bool,
    /// With one, other files are not listed, and the latest comes first.
    ending: Option<&'static str>,
    /// The form that follows.
    next: Box<dyn Fn(Vec<PathBuf>) -> Form>,
    folder: PathBuf,
    found: Vec<Found>,
    marked: Vec<PathBuf>,
    query: Input,
    cursor: Cursor,
}

/// A typed path, where `~` is the home folder.
pub fn resolved(folder: &Path, typed: &str) -> PathBuf {
    let home = directories::BaseDirs::new().zip(typed.trim().strip_prefix('~'));
    home.map_or(folder.join(typed.trim()), |(base, rest)| base.home_dir().join(rest.trim_start_matches('/')))
}

/// Folders first. `None` for a file.
fn contents(path: &Path) -> std::io::Result<Option<(PathBuf, Vec<Found>)>> {
    crate::remote::require_local()?;
    if !path.metadata()?.is_dir() {
        return Ok(None);
    }
    let describe = |entry: std::fs::DirEntry| {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let metadata = path.metadata().ok().filter(|_| !name.starts_with('.'))?;
        let changed = chrono::DateTime::<chrono::Local>::from(metadata.modified().ok()?).format("%Y-%m-%d %H:%M");
        let about = (!metadata.is_dir()).then(|| format!("{changed} {:>7} kB", metadata.len().div_ceil(1000)));
        Some(Found { path, folded_name: folded(&name), name, about })
    };
    let mut found: Vec<Found> = path.read_dir()?.flatten().filter_map(describe).collect();
    found.sort_by(|a, b| (a.about.is_some(), &a.folded_name).cmp(&(b.about.is_some(), &b.folded_name)));
    Ok(Some((path.canonicalize()?, found)))
}

impl Picker {
    pub fn many(title: impl Into<String>, next: impl Fn(Vec<PathBuf>) -> Form + 'static) -> Self {
        let (folder, found, marked, query, cursor) = Default::default();
        Self {
            title: title.into(),
            takes_many: true,
            ending: None,
            next: Box::new(next),
            folder,
            found,
            marked,
            query,
            cursor,
        }
    }

    pub fn one(title: &str, next: impl Fn(PathBuf) -> Form + 'static) -> Self {
        Self { takes_many: false, ..Self::many(title, move |paths| next(paths.into_iter().collect())) }
    }

    pub fn only(self, ending: &'static str) -> Self {
        Self { ending: Some(ending), ..self }
    }

    fn list(&mut self, mut found: Vec<Found>) {
        if let Some(ending) = self.ending {
            found.retain(|own| {
                own.about.is_none() || own.path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
            });
            // What is said of a file starts with its time.
            found.sort_by(|a, b| b.about.cmp(&a.about).then(b.name.cmp(&a.name)));
        }
        (self.cursor.at, self.cursor.count, self.found, self.query) = (0, found.len(), found, Input::default());
    }

    fn matches(&self) -> Vec<&Found> {
        let query = folded(self.query.value());
        let mut matches: Vec<&Found> = self.found.iter().filter(|found| found.folded_name.contains(&query)).collect();
        // Enter takes the first, which must be the file whose name was typed, with or without its extension.
        matches.sort_by_key(|found| {
            let stem = found.folded_name.rsplit_once('.').map(|(stem, _)| stem);
            !query.is_empty() && found.folded_name != query && stem != Some(&query)
        });
        matches
    }

    /// Enters a folder, or takes a file with those that are marked.
    fn take(&mut self, path: PathBuf, cx: &mut Cx<Self>) {
        let look = move |_: &mut _| Ok((contents(&path).map_err(|error| Error::in_file(&path, error))?, path));
        // A backup is picked before anyone has signed in.
        cx.send(true, look, |this, (contents, path), cx| match contents {
            Some((folder, found)) => {
                (cx.folder, this.folder) = (folder.clone(), folder);
                this.list(found);
            }
            None => cx.replace((this.next)(if this.marked.is_empty() { vec![path] } else { this.marked.clone() })),
        });
    }

    fn enter(&mut self, cx: &mut Cx<Self>) {
        let selected = self.matches().get(self.cursor.at).map(|found| found.path.clone());
        self.take(selected.unwrap_or_else(|| resolved(&self.folder, self.query.value())), cx);
    }

    fn mark(&mut self, _: &mut Cx<Self>) {
        let file =
            self.matches().get(self.cursor.at).filter(|found| found.about.is_some()).map(|found| found.path.clone());
        match file {
            Some(path) if self.marked.contains(&path) => self.marked.retain(|marked| *marked != path),
            other => self.marked.extend(other),
        }
        self.cursor.step("Down");
    }
}

impl Listing for Picker {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Picker {
    fn shown(&mut self, cx: &mut Cx<Self>) {
        self.take(cx.folder.clone(), cx);
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        vec![
            bind("Enter", if self.marked.is_empty() { "Choose" } else { "Take the marked" }, Self::enter),
            bind("Tab", "Mark", Self::mark).when(self.takes_many),
            bind::<Self>("Left Backspace", "Folder above", |this, cx| this.take(this.folder.join(".."), cx))
                .when(self.query.value().is_empty()),
            Self::moves(),
        ]
    }

    fn takes_text(&self) -> bool {
        true
    }

    /// A slash enters the folder that has been typed.
    fn typed(&mut self, key: KeyEvent, cx: &mut Cx<Self>) {
        if widgets::edit(&mut self.query, key) {
            (self.cursor.at, self.cursor.count) = (0, self.matches().len());
            if self.query.value().ends_with('/') {
                self.take(resolved(&self.folder, self.query.value()), cx);
            }
        }
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let area = heading(frame, area, &self.title, look);
        let [folder, query, list] = area.layout(&Layout::vertical([1.into(), 1.into(), Constraint::Fill(1)]));
        frame.render_widget(prose([self.folder.display().to_string()]).fg(look.theme.dim), folder);
        widgets::query(frame, query, &self.query, "type to narrow the list, or type a path", look);
        let matches = self.matches();
        self.cursor.list(
            frame,
            list,
            &[],
            "Nothing here matches. Enter takes what you typed as a path.",
            look,
            |place| {
                let Found { path, name, about, .. } = matches[place];
                let (mark, slash) =
                    (if self.marked.contains(path) { "*" } else { " " }, if about.is_none() { "/" } else { "" });
                vec![format!("{mark} {name}{slash}"), about.clone().unwrap_or_default()]
            },
        );
    }
}

/// Asks where to write, and offers a name that is not yet taken.
pub fn file_field(name: &str) -> super::form::Field {
    let name = format!("{name}-{}", crate::domain::now().format("%Y%m%d-%H%M%S"));
    super::form::text("File", name)
        .required()
        .help("In the folder where tremorlab was started, unless you give a path.")
}

/// What was typed in a [`file_field`], with this ending, unless writing there would replace a file.
pub fn output_path(typed: &str, ending: &str, shell: &Shell) -> anyhow::Result<PathBuf> {
    crate::remote::require_local()?;
    let mut path = resolved(&shell.output_folder, typed);
    if path.extension().is_none_or(|own| !own.eq_ignore_ascii_case(ending)) {
        path.add_extension(ending);
    }
    anyhow::ensure!(!path.exists(), "{} exists; choose another name", path.display());
    Ok(path)
}
