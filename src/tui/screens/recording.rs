//! One recording, as a clinician sees it.

use std::time::Duration;

use ratatui::prelude::*;

use super::Pager;
use super::form::{Form, choice, number, text};
use crate::clinic::{Action, Clinic, Entry, Result};
use crate::domain::{RecordingId, Side};
use crate::measure::View;
use crate::recording::Recorded;
use crate::report::findings;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::terms::{self, Terms};
use crate::tui::theme::Look;
use crate::tui::widgets::{self, Viewer, WIDE, heading, prose};

pub struct RecordingView {
    banner: String,
    entry: Entry,
    viewer: Viewer,
    shows_more: bool,
    /// The same task on the other side, for a repeated movement.
    other_side: Option<View>,
}

fn load(id: RecordingId, banner: String) -> impl FnOnce(&mut Clinic) -> Result<RecordingView> {
    move |clinic| {
        let (entry, recorded) = clinic.open_recording(id)?;
        let view = |recorded: Recorded| View::of(&recorded, entry.recording.context.task);
        let own = recorded.map(view).unwrap_or_default();
        let other_side = if let View::Cycles(_) = own { clinic.other_side(&entry)?.map(view) } else { None };
        Ok(RecordingView {
            banner,
            shows_more: !matches!(own, View::Cycles(_)),
            viewer: Viewer::new(own),
            entry,
            other_side,
        })
    }
}

pub fn open<S: Screen>(id: RecordingId, banner: String, cx: &mut Cx<S>) {
    cx.ask(load(id, banner), |_, view, cx| cx.open(view));
}

pub fn open_instead<S: Screen>(id: RecordingId, banner: String, cx: &mut Cx<S>) {
    cx.ask(load(id, banner), |_, view, cx| cx.replace(view));
}

impl AsMut<Viewer> for RecordingView {
    fn as_mut(&mut self) -> &mut Viewer {
        &mut self.viewer
    }
}

impl RecordingView {
    fn make_anchor(&mut self, cx: &mut Cx<Self>) {
        let id = self.entry.recording.id;
        let task = self.entry.recording.context.task;
        let list_grades = move |clinic: &mut Clinic| {
            let mut grades = Vec::new();
            for rubric in clinic.rubrics()?.into_iter().filter(|rubric| rubric.item.shown_by.contains(&task)) {
                let anchor = clinic.anchor_list(&rubric.target)?.into_iter().find(|(_, anchor_id)| *anchor_id == id);
                grades.push((rubric.target, anchor.map(|(grade, _)| grade)));
            }
            Ok(grades)
        };
        cx.ask(list_grades, move |_, mut grades, cx| {
            grades.sort_by_key(|(_, grade)| grade.is_none());
            let grade = grades.first().and_then(|(_, grade)| *grade);
            let fields = [
                text("Grade", grade.map(|grade| grade.to_string()).unwrap_or_default())
                    .help("Empty to stop it being an example."),
                choice("Scale", grades.iter().map(|(target, _)| target)),
            ];
            let form = Form::new("An example for raters", fields, move |[grade, target], cx| {
                let grade = number("Grade", &grade, 0.0..=10.0)?;
                cx.finish(move |clinic| clinic.set_anchor(&target.into(), grade, id));
                Ok(())
            });
            cx.open(form.preface(["Raters will see this drawing, with no name, as the example of a grade."]));
        });
    }
}

impl Screen for RecordingView {
    const TERMS: Terms = terms::CHARTS;

    fn keys(&self) -> Vec<Binding<Self>> {
        let (views, has_two) = match self.viewer.shown() {
            View::Trace(_) => (["Spectrogram", "Deviation"], true),
            View::Paper(_) => (["Directions", "Enlarged"], true),
            View::Cycles(_) => (["Both sides", "This side"], self.other_side.is_some()),
        };
        let mut keys = vec![
            bind::<Self>("Enter", "All measures", |this, cx| cx.open(Pager::new(&this.banner, this.entry.sections()))),
            bind::<Self>("v", views[usize::from(self.shows_more)], |this, _| this.shows_more ^= true).when(has_two),
        ];
        keys.extend(self.viewer.keys());
        keys.push(bind("a", "Use as an example", Self::make_anchor).needs(Action::SetAnchor));
        keys.into_iter().map(|binding| binding.when(self.entry.recording.inability.is_none())).collect()
    }

    fn pace(&self) -> Option<Duration> {
        self.viewer.pace()
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let mut area = heading(frame, area, &self.banner, look);
        if let (true, Some(analysis)) = (area.width >= WIDE + 55, &self.entry.analysis) {
            let [left, right] = area.layout(&Layout::horizontal([Constraint::Fill(1), 52.into()]).spacing(2));
            frame.render_widget(widgets::sections(&findings::measures(analysis), look).wrap(Default::default()), right);
            area = left;
        }
        let words = prose(self.entry.sentences());
        let rows = (words.line_count(area.width) as u16).min(area.height / 3);
        let [title, text, charts] = area.layout(&Layout::vertical([1.into(), rows.into(), Constraint::Fill(1)]));
        frame.render_widget(words, text);
        let has_drawing = self.entry.recording.inability.is_none();
        let state = if has_drawing { format!("; {}", self.viewer.state()) } else { String::new() };
        frame.render_widget(Line::from(self.entry.title() + &state).fg(look.theme.dim), title);
        match self.other_side.as_ref().filter(|_| self.shows_more) {
            Some(other) => {
                self.viewer.beside(frame, charts, other, self.entry.recording.context.side == Side::Right, look)
            }
            None if has_drawing => self.viewer.view(frame, charts, self.shows_more, look),
            None => {}
        }
    }
}
