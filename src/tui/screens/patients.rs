//! The patient list, searched as you type.

use crossterm::event::KeyEvent;
use ratatui::prelude::*;
use tui_input::Input;

use super::form::{Form, choice, filled, text};
use super::picker::Picker;
use super::reports::Reporting;
use super::{corrections, patient_form, timeline};
use crate::clinic::Entry;
use crate::clinic::Subject;
use crate::clinic::{Action, RatingSource};
use crate::domain::dates::DateOrder;
use crate::domain::text::counted;
use crate::registry::{PatientRow, StoredPatient};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{self, Cursor, Listing, heading};

/// Rows fetched beyond those that the screen could show, on each side of the selection.
const SPARE_ROWS: usize = 20;

#[derive(Default)]
pub struct Patients {
    clinic: String,
    query: Input,
    is_searching: bool,
    cursor: Cursor,
    /// The rows from `first` on.
    rows: Vec<PatientRow>,
    first: usize,
    has_looked_for_cut_off: bool,
}

fn offer((patient, entry): (StoredPatient, Entry)) -> Form {
    let (id, seconds) = (entry.recording.id, entry.analysis.as_ref().map_or(0.0, |analysis| analysis.duration_s));
    let preface = [
        patient.details.banner(),
        entry.title(),
        format!("{seconds:.0} s of it were captured, and are kept as incomplete."),
    ];
    let form =
        Form::new("A recording was cut off", [choice("Now", ["keep it", "withdraw it"])], move |[answer], cx| {
            cx.finish(move |clinic| match answer.as_str() {
                "keep it" => Ok("Kept. The protocol resumes at that step.".into()),
                _ => clinic.withdraw_recording(id, "cut off").map(|()| "Withdrawn.".into()),
            });
            Ok(())
        });
    form.preface(preface)
}

impl Patients {
    fn row(&self, place: usize) -> Option<&PatientRow> {
        self.rows.get(place.checked_sub(self.first)?)
    }

    fn open(&mut self, cx: &mut Cx<Self>) {
        self.is_searching = false;
        self.row(self.cursor.at).into_iter().for_each(|row| timeline::open(row.patient.id, cx));
    }

    fn clear_search(&mut self, cx: &mut Cx<Self>) {
        (self.query, self.is_searching) = (Input::default(), false);
        self.shown(cx);
    }
}

impl Listing for Patients {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }

    fn moved(&mut self, cx: &mut Cx<Self>) {
        let (at, reach) = (self.cursor.at, cx.rows);
        let ends = [at.saturating_sub(reach), (at + reach).min(self.cursor.count.saturating_sub(1))];
        if ends.iter().any(|end| self.row(*end).is_none()) {
            self.shown(cx);
        }
    }
}

impl Screen for Patients {
    fn shown(&mut self, cx: &mut Cx<Self>) {
        let (query, reach) = (self.query.value().to_owned(), cx.rows + SPARE_ROWS);
        let (first, end) = (self.cursor.at.saturating_sub(reach), self.cursor.at + reach + 1);
        let find = move |clinic: &mut crate::clinic::Clinic| {
            Ok((clinic.name()?, clinic.find_patients(&query, first as u32, (end - first) as u32)?))
        };
        cx.ask(find, move |this, (clinic, (rows, count)), _| {
            (this.clinic, this.rows, this.first) = (clinic, rows, first);
            this.cursor.set_count(count as usize);
        });
        if cx.may(Action::AddRecording) && !std::mem::replace(&mut self.has_looked_for_cut_off, true) {
            cx.ask(
                |clinic| clinic.recover_captures(),
                |_, recovered, cx| recovered.into_iter().for_each(|one| cx.open(offer(one))),
            );
        }
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let is_idle = !self.is_searching;
        vec![
            bind("Enter", "Open", Self::open).needs(Action::ViewPatient).when(self.cursor.count > 0),
            bind::<Self>("/", "Search", |this, _| (this.query, this.is_searching) = (Input::default(), true))
                .when(is_idle),
            bind("Esc", "Clear search", Self::clear_search).when(self.is_searching || !self.query.value().is_empty()),
            bind::<Self>("n", "New patient", |_, cx| patient_form::open_new(false, cx))
                .needs(Action::EditPatient)
                .when(is_idle),
            bind::<Self>("i", "Import patients", |_, cx| cx.open(Picker::one("A table of patients", patients_form)))
                .needs(Action::EditPatient)
                .when(is_idle),
            bind::<Self>("s", "Scans", |_, cx| {
                let form = super::scans::of_folder(cx.folder.clone());
                cx.open(form)
            })
            .needs(Action::AddRecording)
            .when(is_idle),
            bind("I", "Import ratings", import_ratings).needs(Action::ImportRatings).when(is_idle),
            self.report_key().when(is_idle),
            bind::<Self>("", "Import a table of recordings", |_, cx| {
                cx.open(Picker::one("A table of recordings", manifest_form))
            })
            .needs(Action::AddRecording)
            .when(is_idle)
            .quiet(),
            bind::<Self>("", "Consent for everyone listed", |this, cx| {
                cx.open(corrections::consent(this.query.value().into(), this.cursor.count))
            })
            .needs(Action::EditPatient)
            .when(is_idle && self.cursor.count > 0)
            .quiet(),
            bind::<Self>("X", "Erase", |this, cx| {
                this.row(this.cursor.at).into_iter().for_each(|row| corrections::erase(row.patient.clone(), cx))
            })
            .needs(Action::Erase)
            .when(is_idle && self.cursor.count > 0),
            Self::moves(),
        ]
    }

    fn resized(&mut self, cx: &mut Cx<Self>) {
        self.moved(cx);
    }

    fn takes_text(&self) -> bool {
        self.is_searching
    }

    fn typed(&mut self, key: KeyEvent, cx: &mut Cx<Self>) {
        if self.is_searching && widgets::edit(&mut self.query, key) {
            self.cursor.at = 0;
            self.shown(cx);
        }
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let query = self.query.value();
        let matching = if query.is_empty() { String::new() } else { format!(" matching \"{query}\"") };
        let area = heading(
            frame,
            area,
            &format!("{}: {}{matching}", self.clinic, counted(self.cursor.count, "patient")),
            look,
        );
        let [search, list] = area.layout(&Layout::vertical([u16::from(self.is_searching).into(), Constraint::Fill(1)]));
        if self.is_searching {
            widgets::query(frame, search, &self.query, "name, record number or birth date", look);
        }
        let when_empty = if query.is_empty() {
            "Nobody is registered yet. With the clinician's role, n registers a patient."
        } else {
            "Nobody matches. Esc clears the search."
        };
        let extra: &[&str] =
            if area.width >= widgets::WIDE { &["Sex", "Hand", "Study", "Research", "Notes"] } else { &[] };
        let cells = |row: &PatientRow| {
            let details = &row.patient.details;
            let research = patient_form::answer_word(details.consent.research);
            let more = crate::report::row![details.sex, details.dominant_hand, details.study, research, details.notes];
            row.cells().into_iter().chain(more.into_iter().take(extra.len())).collect()
        };
        let names = [&PatientRow::HEADING, extra].concat();
        self.cursor.list(frame, list, &names, when_empty, look, |place| self.row(place).map(cells).unwrap_or_default());
    }
}

fn date_order_field() -> super::form::Field {
    choice("Dates", ["as the file shows", "day-first", "month-first"]).help("How to read a date such as 01/02/2024.")
}

pub fn encoding_field() -> super::form::Field {
    text("Encoding", "").help("Only if the file is not UTF-8; for example windows-1252.")
}

pub fn encoding(label: &str) -> anyhow::Result<Option<&'static encoding_rs::Encoding>> {
    filled(label).map(|label| crate::table::encoding_named(&label).map_err(anyhow::Error::msg)).transpose()
}

fn patients_form(path: std::path::PathBuf) -> Form {
    let preface = [
        path.display().to_string(),
        "It needs the columns id and name. It may have born, sex, group, study, hand, notes and consent.".into(),
    ];
    let form = Form::new("Import patients", [date_order_field(), encoding_field()], move |[order, label], cx| {
        let (path, encoding, order) = (path.clone(), encoding(&label)?, order.parse::<DateOrder>().ok());
        let preview =
            move |clinic: &mut crate::clinic::Clinic| Ok((clinic.preview_patients(&path, encoding, order)?, path));
        cx.ask(preview, move |_, (preview, path), cx| {
            let form = Form::ask_yes_or_no("Import patients", move |cx| {
                let path = path.clone();
                cx.finish(move |clinic| Ok(clinic.import_patients(&path, encoding, order)?.0.to_string()));
            });
            cx.replace(form.preface(preview.sentences().into_iter().take(10)));
        });
        Ok(())
    });
    form.preface(preface)
}

fn manifest_form(path: std::path::PathBuf) -> Form {
    let preface =
        [path.display().to_string(), "It needs the columns file, patient, task and date, and usually side.".into()];
    let form = Form::new("Import recordings", [date_order_field(), encoding_field()], move |[order, label], cx| {
        let (path, order) = (path.clone(), order.parse().ok());
        let hints = crate::recording::file::Hints { encoding: encoding(&label)?, ..Default::default() };
        cx.finish(move |clinic| Ok(clinic.import_manifest(&path, &hints, order)?.to_string()));
        Ok(())
    });
    form.preface(preface)
}

fn import_ratings(_: &mut Patients, cx: &mut Cx<Patients>) {
    cx.ask(
        |clinic| clinic.scales(),
        |_, scales, cx| {
            let names: Vec<String> = scales.into_iter().map(|scale| scale.definition.id).collect();
            cx.open(Picker::one("A table of ratings", move |path| {
                let item = text("Item", "").help("Only for ratings of recordings on a scale of several items.");
                let fields = [choice("Scale", &names).at("").required(), item, date_order_field(), encoding_field()];
                let preface = [
                    path.display().to_string(),
                    "It needs patient, date and the scale's fields; or recording, rater and score.".into(),
                ];
                let form = Form::new("Import ratings", fields, move |[scale, item, order, label], cx| {
                    let (path, encoding, order) = (path.clone(), encoding(&label)?, order.parse().ok());
                    let target = format!("{scale}:{item}").into();
                    cx.finish(move |clinic| {
                        Ok(clinic.import_ratings(&RatingSource { path: &path, target, encoding, order })?.to_string())
                    });
                    Ok(())
                });
                form.preface(preface)
            }));
        },
    );
}

impl Reporting for Patients {
    fn subject(&self) -> Option<Subject> {
        self.row(self.cursor.at).map(|row| Subject::Patient(row.patient.details.number.clone(), None))
    }
}
