//! A whole scale from the number keys: one key for each field, and one to save.

use ratatui::prelude::*;

use super::form::{Form, text};
use crate::domain::dates::{format_moment, get_unedited_moment, parse_moment};
use crate::domain::text::inert;
use crate::domain::{AssessmentId, Moment, Treatment, now};
use crate::registry::{Assessment, StoredPatient, StoredScale};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{GradeKeys, Mailbox, heading, prose, treatment_keys};

const COLUMN_WIDTH: u16 = 38;

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Open,
    Missing,
    Grade(f64),
}

pub struct Bedside {
    patient: StoredPatient,
    scale: StoredScale,
    treatment: Treatment,
    time: Moment,
    new_time: Mailbox<Moment>,
    answers: Vec<Answer>,
    /// One past the last field once that is graded, so that a stray key overwrites nothing.
    at: usize,
    grade_keys: GradeKeys,
    /// The key that was warned about, with the answers at that time.
    warned: Option<(String, Vec<Answer>)>,
    /// The saved one that this corrects.
    old: Option<AssessmentId>,
}

pub fn choose<S: Screen>(patient: StoredPatient, treatment: Treatment, cx: &mut Cx<S>) {
    let item = move |menu: super::Menu, scale: StoredScale| {
        let (patient, name, fields) = (
            patient.clone(),
            scale.definition.name.clone(),
            crate::domain::text::counted(scale.definition.fields().len(), "field"),
        );
        menu.item(name, fields, move |shell| shell.open(Bedside::new(patient.clone(), scale.clone(), treatment)))
    };
    cx.ask(
        |clinic| clinic.scales(),
        |_, scales, cx| cx.open(scales.into_iter().fold(super::Menu::new("Which scale?"), item)),
    );
}

impl AsMut<Treatment> for Bedside {
    fn as_mut(&mut self) -> &mut Treatment {
        &mut self.treatment
    }
}

impl Bedside {
    pub fn new(patient: StoredPatient, scale: StoredScale, treatment: Treatment) -> Self {
        let answers = vec![Answer::Open; scale.definition.fields().len()];
        Self {
            patient,
            scale,
            treatment,
            time: now(),
            new_time: Mailbox::default(),
            answers,
            at: 0,
            grade_keys: GradeKeys::default(),
            warned: None,
            old: None,
        }
    }

    /// Opens at the first field that has no grade.
    pub fn correcting(patient: StoredPatient, form: &crate::clinic::Form) -> Self {
        let (content, values) = (&form.assessment.content, form.values());
        Self {
            time: content.at,
            at: values.iter().position(Option::is_none).unwrap_or(0),
            answers: values.into_iter().map(|value| value.map_or(Answer::Missing, Answer::Grade)).collect(),
            old: Some(form.assessment.id),
            ..Self::new(patient, form.scale.clone(), content.treatment)
        }
    }

    fn values(&self) -> Vec<Option<f64>> {
        self.answers.iter().map(|answer| if let Answer::Grade(value) = answer { Some(*value) } else { None }).collect()
    }

    fn answer(&mut self, answer: Answer) {
        if let Some(own) = self.answers.get_mut(self.at) {
            (*own, self.at) = (answer, self.at + 1);
        }
    }

    fn grade(&mut self, cx: &mut Cx<Self>) {
        let fields = self.scale.definition.fields();
        let Some(field) = fields.get(self.at) else {
            return cx.complain("there is no field left; Enter saves, Backspace goes back");
        };
        match self.grade_keys.take(&cx.key, field.item) {
            Some(Ok(value)) => self.answer(Answer::Grade(value)),
            Some(Err(error)) => cx.complain(error),
            None => {}
        }
    }

    /// Says `warning` the first time, and lets the same key through the second.
    fn is_confirmed(&mut self, key: &str, warning: String, cx: &mut Cx<Self>) -> bool {
        let now = Some((key.to_owned(), self.answers.clone()));
        let is_repeated = std::mem::replace(&mut self.warned, now.clone()) == now;
        if !is_repeated {
            cx.warn(warning);
        }
        is_repeated
    }

    fn save(&mut self, cx: &mut Cx<Self>) {
        let open = self.answers.iter().filter(|answer| **answer == Answer::Open).count();
        if open > 0
            && !self.is_confirmed("Enter", format!("{open} still empty; Enter again saves them as missing."), cx)
        {
            return;
        }
        let (scale, values) = (&self.scale.definition, self.values());
        let saved = format!("Saved {}: {}.", scale.name, crate::report::or_dash(scale.totals(&values).last()));
        let (patient, rater, grades, old) = (self.patient.id, cx.account_name(), scale.by_field(&values), self.old);
        let new = Assessment { patient, at: self.time, scale: self.scale.id, rater, treatment: self.treatment, grades };
        cx.finish(move |clinic| {
            old.map_or_else(|| clinic.assess(&new), |old| clinic.correct_assessment(old, &new)).map(|_| saved)
        });
    }

    fn ask_when(&mut self, cx: &mut Cx<Self>) {
        let post = self.new_time.poster();
        let time = self.time;
        cx.open(Form::new(
            "When was it done?",
            [text("When", format_moment(time)).required().help("Such as 2024-03-27 14:30.")],
            move |[when], cx| {
                if get_unedited_moment(&when, Some(time)).is_none() {
                    post(parse_moment(&when, cx.get_date_order())?);
                }
                cx.close();
                Ok(())
            },
        ));
    }

    fn leave(&mut self, cx: &mut Cx<Self>) {
        let is_blank = self.values().iter().all(Option::is_none);
        if is_blank || self.is_confirmed("Esc", "These grades are not saved; Esc again throws them away.".into(), cx) {
            cx.close();
        }
    }
}

impl Screen for Bedside {
    const HOLDS_WORK: bool = true;

    fn shown(&mut self, _: &mut Cx<Self>) {
        self.time = self.new_time.take().unwrap_or(self.time);
    }
    fn keys(&self) -> Vec<Binding<Self>> {
        let fields = self.scale.definition.fields();
        let mut keys = vec![
            GradeKeys::binding(fields[self.at.min(fields.len() - 1)].item, Self::grade),
            bind("x -", "Missing", |this, _| this.answer(Answer::Missing)),
            bind("Enter", "Save", Self::save),
            bind::<Self>("Up Backspace Down Tab", "Field", |this, cx| {
                let is_back = matches!(cx.key.as_str(), "Up" | "Backspace");
                this.at = if is_back { this.at.saturating_sub(1) } else { (this.at + 1).min(this.answers.len()) };
            })
            .family("↑↓"),
            bind("w", "When", Self::ask_when),
        ];
        keys.extend(treatment_keys().into_iter().chain([bind("Esc", "Discard", Self::leave)]));
        keys
    }

    /// No single key may leave the form with its grades unsaved.
    fn takes_text(&self) -> bool {
        true
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let scale = &self.scale.definition;
        let area = heading(frame, area, &self.patient.details.banner(), look);
        let totals = scale.totals(&self.values());
        let totals =
            prose([totals.iter().map(|total| format!("{} {total}", total.name)).collect::<Vec<_>>().join("; ")]).bold();
        let [title, grid, sums] = area.layout(&Layout::vertical([1.into(), Constraint::Fill(1), 2.into()]));
        let state = format!("{}, {}; {}", inert(&scale.name), self.time.date_naive(), self.treatment);
        frame.render_widget(Line::from(state).fg(look.theme.dim), title);
        frame.render_widget(totals, sums);

        let (columns, rows) =
            (usize::from((grid.width + 2) / (COLUMN_WIDTH + 2)).max(1), usize::from(grid.height).max(1));
        let first_column = (self.at.min(self.answers.len() - 1) / rows + 1).saturating_sub(columns);
        for (place, field) in scale.fields().iter().enumerate().skip(first_column * rows).take(columns * rows) {
            let value = match self.answers[place] {
                _ if place == self.at && self.grade_keys.adds_half => "_.5".into(),
                Answer::Open => "_".into(),
                Answer::Missing => "x".into(),
                Answer::Grade(value) => value.to_string(),
            };
            let label = format!("{:<6.6}{:<28.28}", field.id, inert(&field.label()));
            let line = Line::from(vec![label.into(), format!("{value:>3} ").fg(look.theme.key).bold()]);
            let (x, y) =
                (grid.x + (place / rows - first_column) as u16 * (COLUMN_WIDTH + 2), grid.y + (place % rows) as u16);
            let cell = Rect::new(x, y, COLUMN_WIDTH, 1).intersection(grid);
            frame.render_widget(if place == self.at { line.reversed() } else { line }, cell);
        }
    }
}
