//! One patient: every recording and assessment, and the trend for each hand.

use ratatui::prelude::*;

use super::form::{Form, text};
use super::reports::Reporting;
use super::{Menu, Pager, acquire, bedside, corrections, filing, patient_form, recording, visit};
use crate::clinic::Subject;
use crate::clinic::{self, Entry, History};
use crate::domain::{PatientId, Treatment, now};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::terms::{self, Terms};
use crate::tui::theme::Look;
use crate::tui::widgets::{Cursor, Listing, WIDE, heading, plot_or, prose, shortened, sparkline};

pub struct Timeline {
    history: History,
    /// Places in the history's lists, the latest first.
    order: Vec<Place>,
    cursor: Cursor,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Form(usize),
    Entry(usize),
}

pub fn open<S: Screen>(id: PatientId, cx: &mut Cx<S>) {
    cx.ask(move |clinic| clinic.open_patient(id), |_, history, cx| cx.open(Timeline::new(history)));
}

impl Timeline {
    pub fn new(history: History) -> Self {
        let entries =
            history.entries.iter().enumerate().map(|(at, entry)| (entry.recording.context.at, Place::Entry(at)));
        let forms = history.forms.iter().enumerate().map(|(at, form)| (form.assessment.content.at, Place::Form(at)));
        let mut timed: Vec<_> = entries.chain(forms).collect();
        timed.sort_by(|a, b| b.cmp(a));
        let mut cursor = Cursor::default();
        cursor.set_count(timed.len());
        Self { order: timed.into_iter().map(|(_, place)| place).collect(), history, cursor }
    }

    fn selected_entry(&self) -> Option<&Entry> {
        match self.order.get(self.cursor.at)? {
            Place::Entry(at) => self.history.entries.get(*at),
            Place::Form(_) => None,
        }
    }

    /// What was last entered today, to save typing it again. Another day's would be a guess.
    fn todays_treatment(&self) -> Treatment {
        self.history.visit_on(now().date_naive()).map(|visit| visit.treatment).unwrap_or_default()
    }

    fn open_selected(&mut self, cx: &mut Cx<Self>) {
        let banner = self.history.patient.details.banner();
        match self.order[self.cursor.at] {
            Place::Entry(at) => recording::open(self.history.entries[at].recording.id, banner, cx),
            Place::Form(at) => cx.open(Pager::new(banner, self.history.forms[at].sections())),
        }
    }

    fn selected_day(&self) -> Option<chrono::NaiveDate> {
        Some(match *self.order.get(self.cursor.at)? {
            Place::Entry(at) => self.history.entries[at].recording.context.at.date_naive(),
            Place::Form(at) => self.history.forms[at].assessment.content.at.date_naive(),
        })
    }

    /// The selected visit, against any other.
    fn compare(&mut self, cx: &mut Cx<Self>) {
        let Some(day) = self.selected_day() else { return };
        if self.history.days().len() < 2 {
            return cx.warn("There is no other visit to compare with yet.");
        }
        let history = std::rc::Rc::new(self.history.clone());
        let others = history.days().into_iter().rev().filter(|other| *other != day).map(Some);
        cx.open([None].into_iter().chain(others).fold(Menu::new(format!("Compare {day} with")), |menu, other| {
            let (history, (before, after)) =
                (history.clone(), other.filter(|other| *other > day).map_or((other, day), |later| (Some(day), later)));
            menu.item(other.map_or("The last comparable results".into(), |other| other.to_string()), "", move |shell| {
                shell.open(Pager::new(
                    history.patient.details.banner(),
                    history.changes(before, after).sections(&format!("At the visit of {after}")),
                ));
            })
        }));
    }

    /// A recording's patient or hand, or a scale's grades.
    fn mend(&mut self, cx: &mut Cx<Self>) {
        let History { patient, entries, forms, .. } = &self.history;
        match self.order[self.cursor.at] {
            Place::Entry(at) => cx.open(corrections::move_recording(patient, &entries[at])),
            Place::Form(at) => cx.open(bedside::Bedside::correcting(patient.clone(), &forms[at])),
        }
    }

    fn withdraw(&mut self, cx: &mut Cx<Self>) {
        let (what, id) = match self.order[self.cursor.at] {
            Place::Entry(at) => (self.history.entries[at].title(), Ok(self.history.entries[at].recording.id)),
            Place::Form(at) => {
                (self.history.forms[at].cells()[..2].join(" "), Err(self.history.forms[at].assessment.id))
            }
        };
        let form = Form::new("Withdraw", [text("Reason", "").required()], move |[reason], cx| {
            let withdraw = move |clinic: &mut clinic::Clinic| match id {
                Ok(recording) => clinic.withdraw_recording(recording, &reason),
                Err(assessment) => clinic.withdraw_assessment(assessment, &reason),
            };
            cx.finish(move |clinic| withdraw(clinic).map(|()| "Withdrawn. U undoes it.".into()));
            Ok(())
        });
        cx.open(form.preface([what, "It is kept, but leaves the trend, rating, training and exports.".into()]));
    }

    fn row(&self, place: usize, spark_width: usize, look: &Look) -> Vec<Span<'static>> {
        let (cells, analysis) = match self.order[place] {
            Place::Entry(at) => (self.history.entries[at].cells(), self.history.entries[at].analysis.as_ref()),
            Place::Form(at) => (self.history.forms[at].cells(), None),
        };
        let mut spans: Vec<Span> = cells.into_iter().map(Span::from).collect();
        if let Some((analysis, quality)) = analysis.zip(spans.last_mut()) {
            quality.style = look.theme.verdict(analysis.quality.verdict).into();
            spans.push(sparkline(&analysis.sparkline, spark_width, look).fg(look.theme.second));
        }
        spans
    }
}

impl Listing for Timeline {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Timeline {
    const TERMS: Terms = terms::TIMELINE;

    fn opened(&mut self, _: &mut Cx<Self>) {}

    fn shown(&mut self, cx: &mut Cx<Self>) {
        let id = self.history.patient.id;
        cx.ask(
            move |clinic| clinic.reread_patient(id),
            |this, history, _| {
                let old = std::mem::replace(this, Self::new(history)).cursor;
                if this.cursor.count == old.count {
                    this.cursor = old;
                }
            },
        );
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let may_record = self.history.patient.details.consent.care != Some(false);
        vec![
            bind("Enter", "Open", Self::open_selected).when(!self.order.is_empty()),
            bind::<Self>("r", "Record", |this, cx| {
                acquire::open(Some(this.history.patient.clone()), this.todays_treatment(), cx)
            })
            .when(may_record),
            bind::<Self>("i", "Import files", |this, cx| {
                let picker = filing::import(this.history.patient.clone(), this.todays_treatment(), cx.get_date_order());
                cx.open(picker);
            })
            .when(may_record),
            bind::<Self>("v", "Today's visit", |this, cx| visit::open(this.history.patient.id, now().date_naive(), cx))
                .when(may_record),
            bind::<Self>("b", "Scale", |this, cx| {
                bedside::choose(this.history.patient.clone(), this.todays_treatment(), cx)
            })
            .when(may_record),
            bind("c", "Compare", Self::compare).when(!self.order.is_empty()),
            self.report_key(),
            bind("m", "Mend", Self::mend).when(!self.order.is_empty()),
            bind("x", "Withdraw", Self::withdraw).when(!self.order.is_empty()),
            bind::<Self>("V", "Its visit", |this, cx| {
                this.selected_day().into_iter().for_each(|day| visit::open(this.history.patient.id, day, cx))
            })
            .when(!self.order.is_empty()),
            bind::<Self>("u", "Unable", |this, cx| {
                cx.open(filing::unable(this.history.patient.id, this.todays_treatment()))
            })
            .when(may_record),
            bind::<Self>("w", "Wearables' summary", |this, cx| {
                let worn =
                    this.selected_entry().map(|entry| &entry.recording.context).filter(|own| !own.task.is_drawn());
                let (id, day) = (this.history.patient.id, worn.map(|context| context.at.date_naive()));
                cx.ask(
                    move |clinic| clinic.battery(id, day),
                    |this, battery, cx| cx.open(Pager::new(this.history.patient.details.banner(), battery.sections())),
                );
            })
            .when(self.history.entries.iter().any(|entry| !entry.recording.context.task.is_drawn())),
            bind("e", "Edit patient", |this, cx| patient_form::open_edit(this.history.patient.clone(), cx)),
            bind("n", "Next, new patient", |_, cx| patient_form::open_new(true, cx)),
            bind("M", "Merge a duplicate", |this, cx| cx.open(corrections::merge(this.history.patient.clone()))),
            bind("U", "Undo", |this, cx| corrections::undo(this.history.patient.id, cx)),
            Self::moves(),
        ]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let details = &self.history.patient.details;
        let area =
            heading(frame, area, &format!("{}  {}", details.banner(), self.history.patient.describe_diagnosis()), look);
        if self.order.is_empty() {
            let has_declined = details.consent.care == Some(false);
            let advice = if has_declined {
                "This patient has declined to be recorded."
            } else {
                "Nothing is recorded yet. r records from a device, and i imports a file."
            };
            return frame.render_widget(prose([advice]).fg(look.theme.dim), area);
        }
        let halves = [Constraint::Fill(1); 2];
        let (list, trends): (Rect, [Rect; 2]) = if area.width >= WIDE {
            let [left, right] =
                area.layout(&Layout::horizontal([Constraint::Max(100), Constraint::Min(48)]).spacing(2));
            let [list, about] = left.layout(&Layout::vertical([Constraint::Fill(1), 8.into()]));
            if let Some(entry) = self.selected_entry() {
                let about = heading(frame, about, &entry.title(), look);
                frame.render_widget(prose(entry.sentences()), about);
            }
            (list, right.layout(&Layout::vertical(halves)))
        } else {
            let [list, finding, below] =
                area.layout(&Layout::vertical([Constraint::Fill(10), 1.into(), Constraint::Fill(9)]));
            let words =
                self.selected_entry().and_then(|entry| entry.sentences().into_iter().next()).unwrap_or_default();
            frame.render_widget(prose([shortened(&words, finding.width.into())]).fg(look.theme.dim), finding);
            (list, below.layout(&Layout::horizontal(halves).spacing(2)))
        };
        let has_long_names =
            self.history.entries.iter().any(|entry| entry.recording.context.task.to_string().len() > 8);
        let names = [&Entry::HEADING[..], &["2-14 Hz"]].concat();
        self.cursor.table(frame, list, &names, look, |place| {
            self.row(
                place,
                if list.width >= 95 {
                    24
                } else if has_long_names {
                    6
                } else {
                    12
                },
                look,
            )
        });
        let entry = self.selected_entry().or(self.history.entries.last());
        match entry.and_then(|entry| self.history.find_series_key(entry)) {
            Some(key) => {
                for (area, figure) in trends.into_iter().zip(self.history.trends(&key)) {
                    plot_or(frame, area, &figure, "No such result yet.", look);
                }
            }
            None => frame.render_widget(prose(["", "This task has no trend yet."]).fg(look.theme.dim), trends[0]),
        }
    }
}

impl Reporting for Timeline {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Patient(self.history.patient.details.number.clone(), None))
    }
}
