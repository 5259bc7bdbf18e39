//! A box of fields, which every question uses.

mod choice;
mod field;

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow, bail};
use crossterm::event::KeyEvent;
use ratatui::prelude::*;

use crate::clinic::{self, Clinic};
use crate::domain::text::number_within;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{POPUP_WIDTH, popup, prose};
pub use field::{Field, choice, secret, text, word};

/// `None` for an empty field.
pub fn number(label: &str, text: &str, range: RangeInclusive<f64>) -> Result<Option<f64>> {
    filled(text).map(|text| number_within(&text, &range).map_err(|problem| anyhow!("{label}: {problem}"))).transpose()
}

pub fn filled(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The parts of a list with commas between.
pub fn listed(text: &str) -> Vec<String> {
    text.split(',').filter_map(filled).collect()
}

type Submit = Box<dyn Fn(&[Field], &mut Cx<Form>) -> Result<()>>;

pub struct Form {
    title: String,
    preface: Vec<String>,
    fields: Vec<Field>,
    focus_index: usize,
    submit: Submit,
}

impl Form {
    /// The form stays open, with all that was typed, until `submit` or its answer closes it.
    pub fn new<const N: usize>(
        title: impl Into<String>,
        fields: [Field; N],
        submit: impl Fn([String; N], &mut Cx<Self>) -> Result<()> + 'static,
    ) -> Self {
        const { assert!(N > 0, "a form needs a field to hold the focus") };
        let submit = move |fields: &[Field], cx: &mut Cx<Self>| {
            submit(std::array::from_fn(|index| fields[index].value().into()), cx)
        };
        Self {
            title: title.into(),
            preface: Vec::new(),
            fields: fields.into(),
            focus_index: 0,
            submit: Box::new(submit),
        }
    }

    /// A question that takes yes or no. No closes the form.
    pub fn ask_yes_or_no(title: impl Into<String>, on_yes: impl Fn(&mut Cx<Self>) + 'static) -> Self {
        Self::new(title, [choice("Go ahead", ["yes", "no"]).required()], move |[answer], cx| {
            if answer == "yes" {
                on_yes(cx)
            } else {
                cx.close()
            }
            Ok(())
        })
    }

    /// Yes does `work`, and shows the message that it returns.
    pub fn confirm(
        title: &str,
        question: String,
        work: impl FnOnce(&mut Clinic) -> clinic::Result<String> + Clone + Send + 'static,
    ) -> Self {
        Self::ask_yes_or_no(title, move |cx| cx.finish(work.clone())).preface([question])
    }

    pub fn preface(self, sentences: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { preface: sentences.into_iter().map(|sentence| sentence.to_string()).collect(), ..self }
    }

    /// Starts at the first required field that is empty.
    pub fn focus_first_missing(self) -> Self {
        Self { focus_index: self.fields.iter().position(Field::is_missing).unwrap_or(0), ..self }
    }

    /// So that a wrong password is typed afresh.
    pub fn forget_secrets(&mut self) {
        self.fields.iter_mut().filter(|field| field.is_secret).for_each(Field::clear);
        self.focus_index = self.fields.iter().position(|field| field.is_secret).unwrap_or(self.focus_index);
    }

    fn count_visible_fields(&self) -> usize {
        self.fields.iter().take_while(|field| !field.is_rare).count()
    }

    /// The first field that Enter has yet to stop at.
    fn find_next_stop(&self) -> Option<usize> {
        let is_stop =
            |(index, field): (usize, &Field)| index != self.focus_index && (field.is_missing() || field.is_unvisited);
        self.fields.iter().enumerate().position(is_stop)
    }

    fn move_focus(&mut self, index: usize) -> Result<()> {
        let field = &mut self.fields[self.focus_index];
        field.commit()?;
        field.is_unvisited = false;
        self.focus_index = index;
        Ok(())
    }

    fn advance_or_submit(&mut self, cx: &mut Cx<Self>) -> Result<()> {
        let next_stop = self.find_next_stop();
        let field = &mut self.fields[self.focus_index];
        field.commit()?;
        field.validate()?;
        if field.is_missing() && next_stop.is_none_or(|index| index > self.focus_index) {
            bail!("\"{}\" is needed", field.label);
        }
        match next_stop {
            Some(index) => self.move_focus(index),
            None => (self.submit)(&self.fields, cx),
        }
    }

    fn step_focus(&mut self, cx: &mut Cx<Self>) {
        let count = self.count_visible_fields();
        let step = if matches!(cx.key.as_str(), "Tab" | "Down") { 1 } else { count - 1 };
        self.move_focus((self.focus_index + step) % count).unwrap_or_else(|error| cx.complain(error));
    }

    fn show_rare_fields(&mut self, cx: &mut Cx<Self>) {
        match self.move_focus(self.count_visible_fields()) {
            Ok(()) => self.fields.iter_mut().for_each(|field| field.is_rare = false),
            Err(error) => cx.complain(error),
        }
    }
}

impl Screen for Form {
    const IS_POPUP: bool = true;
    const HOLDS_WORK: bool = true;

    fn keys(&self) -> Vec<Binding<Self>> {
        let field = &self.fields[self.focus_index];
        let select_next = |form: &mut Self, cx: &mut Cx<Self>| {
            form.fields[form.focus_index].select_next_choice(cx.key == "Left");
        };
        vec![
            bind::<Self>("Enter", if self.find_next_stop().is_none() { "Done" } else { "Next" }, |form, cx| {
                form.advance_or_submit(cx).unwrap_or_else(|error| cx.complain(error))
            }),
            bind("Tab Down BackTab Up", "Field", Self::step_focus)
                .family("Tab ↑↓")
                .when(self.count_visible_fields() > 1),
            bind("Ctrl-O", "More options", Self::show_rare_fields)
                .when(self.count_visible_fields() < self.fields.len()),
            bind("Right Left", "Choose, or type it", select_next).family("←→").when(!field.choices.is_empty()),
            // Within typed text, a space separates the words of a choice.
            bind("Space", "Next choice", select_next).quiet().when(!field.choices.is_empty() && !field.has_query()),
        ]
    }

    fn takes_text(&self) -> bool {
        true
    }

    fn typed(&mut self, key: KeyEvent, _: &mut Cx<Self>) {
        self.fields[self.focus_index].handle_key(key);
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let preface = prose(self.preface.iter().map(String::as_str).chain(self.preface.first().map(|_| "")));
        let preface_rows = if self.preface.is_empty() { 0 } else { preface.line_count(POPUP_WIDTH) };
        let help_rows =
            if self.fields.iter().any(|field| !field.help.is_empty() || field.choices.len() > 4) { 3 } else { 0 };
        let visible_fields = &self.fields[..self.count_visible_fields()];
        let inner = popup(frame, area, &self.title, preface_rows + visible_fields.len() + help_rows, look);
        let rows = [Constraint::Max(preface_rows as u16), Constraint::Min(1), Constraint::Length(help_rows as u16)];
        let [top, middle, bottom] = inner.layout(&Layout::vertical(rows));
        frame.render_widget(preface, top);
        let label_width = self.fields.iter().map(|field| field.label.len()).max().unwrap_or(0) as u16 + 3;
        let first_index = (self.focus_index + 1).saturating_sub(usize::from(middle.height));
        for (row, (index, field)) in middle.rows().zip(visible_fields.iter().enumerate().skip(first_index)) {
            let [label, value] = row.layout(&Layout::horizontal([label_width.into(), Constraint::Fill(1)]));
            let has_focus = index == self.focus_index;
            let name = Span::from(format!("{}{}", field.label, if field.is_missing() { "*" } else { "" }));
            frame.render_widget(if has_focus { name.reversed() } else { name.fg(look.theme.dim) }, label);
            field.render_value(frame, value, has_focus, look);
            if has_focus {
                let help = if field.do_choices_fit(value.width) {
                    prose(["", field.help])
                } else {
                    prose([field.list_choices_from_selected()])
                };
                frame.render_widget(help.fg(look.theme.dim), bottom);
            }
        }
    }
}
