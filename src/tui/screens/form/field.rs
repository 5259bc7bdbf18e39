//! One field of a form.

use anyhow::{Result, bail};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::prelude::*;
use tui_input::Input;

use super::choice::find_matches;
use crate::domain::Word;
use crate::domain::text::inert;
use crate::tui::theme::Look;
use crate::tui::widgets;

#[derive(Default)]
pub struct Field {
    pub(super) label: &'static str,
    pub(super) help: &'static str,
    /// The text, or the selected choice.
    value: Input,
    /// Empty for free text.
    pub(super) choices: Vec<String>,
    /// What has been typed to select a choice.
    query: Input,
    pub(super) is_secret: bool,
    is_required: bool,
    /// Until the focus has left it once.
    pub(super) is_unvisited: bool,
    pub(super) is_rare: bool,
    /// Whether typing adds to the text that the field had, where otherwise it would replace it.
    is_appending: bool,
    /// Whether a key has reached the field since it received the focus.
    is_being_edited: bool,
    check: Option<fn(&str) -> Result<()>>,
}

pub fn text(label: &'static str, value: impl ToString) -> Field {
    Field { label, value: value.to_string().into(), ..Field::default() }
}

pub fn secret(label: &'static str) -> Field {
    Field { is_secret: true, ..text(label, "") }.required()
}

/// Starts at the first choice.
pub fn choice(label: &'static str, choices: impl IntoIterator<Item = impl ToString>) -> Field {
    let choices: Vec<String> = choices.into_iter().map(|choice| choice.to_string()).collect();
    Field { value: choices.first().cloned().unwrap_or_default().into(), choices, ..text(label, "") }
}

/// With `None`, nothing is preselected and a choice is required.
pub fn word<W: Word>(label: &'static str, value: Option<W>) -> Field {
    choice(label, W::words()).at(value.map_or("", Word::word)).required()
}

impl Field {
    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }

    /// May stay as it is, but Enter stops there first.
    pub fn stop(self) -> Self {
        Self { is_unvisited: true, ..self }
    }

    /// Hidden until asked for. Such fields come last.
    pub fn rare(self) -> Self {
        Self { is_rare: true, ..self }
    }

    pub fn appending(self) -> Self {
        Self { is_appending: true, ..self }
    }

    /// Enter does not leave it until `check` passes.
    pub fn checked(self, check: fn(&str) -> Result<()>) -> Self {
        Self { check: Some(check), ..self }
    }

    pub fn at(self, value: impl ToString) -> Self {
        Self { value: value.to_string().into(), ..self }
    }

    pub fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub(super) fn value(&self) -> &str {
        self.value.value()
    }

    pub(super) fn clear(&mut self) {
        self.value.reset();
    }

    pub(super) fn is_missing(&self) -> bool {
        self.is_required && self.value().trim().is_empty()
    }

    pub(super) fn has_query(&self) -> bool {
        !self.query.value().is_empty()
    }

    /// Whether the next character replaces the whole text. Appending 2 to a prefilled 1.5 would save 1.52.
    fn is_text_selected(&self) -> bool {
        !self.is_being_edited && !self.is_appending
    }

    pub(super) fn handle_key(&mut self, key: KeyEvent) {
        if !self.choices.is_empty() {
            widgets::edit(&mut self.query, key);
            return;
        }
        let is_character = matches!(key.code, KeyCode::Char(_)) && (key.modifiers - KeyModifiers::SHIFT).is_empty();
        if is_character && self.is_text_selected() {
            self.clear();
        }
        self.is_being_edited = true;
        widgets::edit(&mut self.value, key);
    }

    pub(super) fn select_next_choice(&mut self, is_backward: bool) {
        let count = self.choices.len();
        let current =
            self.get_candidates().first().and_then(|shown| self.choices.iter().position(|choice| choice == shown));
        let index = match (current, is_backward) {
            (Some(index), false) => (index + 1) % count,
            (Some(index), true) => (index + count - 1) % count,
            (None, false) => 0,
            (None, true) => count - 1,
        };
        self.value = self.choices[index].as_str().into();
        self.query.reset();
    }

    /// The choices that the typed text matches; with none typed, the selected one.
    fn get_candidates(&self) -> Vec<&str> {
        if self.has_query() { find_matches(&self.choices, self.query.value()) } else { vec![self.value()] }
    }

    /// Accepts what was typed. Fails, and keeps it, unless it names exactly one choice.
    pub(super) fn commit(&mut self) -> Result<()> {
        let query = self.query.value();
        self.value = match self.get_candidates()[..] {
            [selected] => selected.into(),
            [] => bail!("\"{query}\" is not one of: {}", self.choices.join(", ")),
            ref several => bail!("\"{query}\" could be {}; type more of it", several.join(" or ")),
        };
        self.query.reset();
        self.is_being_edited = false;
        Ok(())
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.check.map_or(Ok(()), |check| check(self.value()))
    }

    pub(super) fn render_value(&self, frame: &mut Frame, area: Rect, has_focus: bool, look: &Look) {
        if self.choices.is_empty() {
            widgets::input(frame, area, &self.value, self.is_secret, has_focus);
            if has_focus && self.is_text_selected() {
                let width = Span::raw(self.value()).width().min(area.width.into()) as u16;
                frame.buffer_mut().set_style(Rect { width, ..area }, Style::new().underlined());
            }
        } else if has_focus {
            frame.render_widget(self.format_choices(area.width, look), area);
        } else {
            frame.render_widget(Line::from(inert(self.value())), area);
        }
    }

    /// The typed text with its candidates; otherwise all the choices, or the selected one where they do not fit.
    fn format_choices(&self, width: u16, look: &Look) -> Line<'_> {
        let format_choice = |choice: &str, is_selected: bool| {
            let span = Span::from(inert(choice).into_owned());
            [if is_selected { span.reversed() } else { span.fg(look.theme.dim) }, "  ".into()]
        };
        if self.has_query() {
            let candidates = self.get_candidates();
            let mut line = Line::from(vec![inert(self.query.value()).into(), " > ".fg(look.theme.dim)]);
            line.extend(candidates.iter().flat_map(|choice| format_choice(choice, candidates.len() == 1)));
            if candidates.is_empty() {
                line.push_span("no such choice".fg(look.theme.error));
            }
            return line;
        }
        if self.do_choices_fit(width) {
            Line::from_iter(self.choices.iter().flat_map(|choice| format_choice(choice, choice == self.value())))
        } else {
            format!("< {} >", inert(self.value())).into()
        }
    }

    pub(super) fn do_choices_fit(&self, width: u16) -> bool {
        self.choices.iter().map(|choice| Span::raw(choice).width() + 2).sum::<usize>() <= usize::from(width) + 2
    }

    /// The choices from the selected one on, so that those that do not fit come into view in turn.
    pub(super) fn list_choices_from_selected(&self) -> String {
        let mut choices = self.choices.clone();
        choices.rotate_left(self.choices.iter().position(|choice| choice == self.value()).unwrap_or(0));
        choices.join(", ")
    }
}
