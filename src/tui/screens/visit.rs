//! One visit: its checklist, medication, what has changed, and any challenge.

use anyhow::Result;
use chrono::{Days, NaiveDate};
use ratatui::prelude::*;

use super::form::{Form, choice, filled, listed, number, text, word};
use super::reports::Reporting;
use super::{Menu, Pager, acquire, bedside, programming, timeline};
use crate::care::challenge::Dose;
use crate::clinic::Subject;
use crate::clinic::{Clinic, History};
use crate::domain::dates::{format_moment, get_unedited_moment, parse_date, parse_past_time};
use crate::domain::dosage::{self, Prescription};
use crate::domain::protocol::Protocol;
use crate::domain::text::counted;
use crate::domain::{Moment, PatientId, now};
use crate::registry::{StoredChallenge, Visit};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;

pub struct VisitView {
    history: History,
    visit: Visit,
    pager: Pager,
}

fn load(clinic: &Clinic, history: History, day: NaiveDate) -> crate::clinic::Result<VisitView> {
    let visit = history.visit_on(day).cloned().map_or_else(|| clinic.open_visit(history.patient.id, day), Ok)?;
    let protocols: Vec<Protocol> = clinic.protocols(Some(visit.patient))?;
    let challenge = history.challenges.iter().find(|own| own.visit == visit.id);
    let sections = [
        challenge.map(|own| history.challenge_sections(own)).unwrap_or_default(),
        history.visit_sections(&visit, &protocols),
    ]
    .concat();
    let pager = Pager::new(history.patient.details.banner(), sections)
        .with_figures(challenge.map(|own| history.challenge_charts(own)).unwrap_or_default());
    Ok(VisitView { history, visit, pager })
}

/// Puts the patient on that day's list, if they are not on it.
pub fn open<S: Screen>(patient: PatientId, day: NaiveDate, cx: &mut Cx<S>) {
    cx.ask(move |clinic| load(clinic, clinic.open_patient(patient)?, day), |_, view, cx| cx.open(view));
}

/// `None` for an empty field.
fn parse_dose_time(text: &str, original: Option<Moment>, day: NaiveDate, cx: &Cx<Form>) -> Result<Option<Moment>> {
    match get_unedited_moment(text, original) {
        Some(original) => Ok(Some(original)),
        None => Ok(filled(text).map(|text| parse_past_time(&text, day, cx.get_date_order())).transpose()?),
    }
}

fn treatment_form(seen: Visit) -> Form {
    let fields = [
        word("Medication", Some(seen.treatment.medication)).help(super::filing::MEDICATION_HELP),
        text("Last dose", seen.dose_at.map(format_moment).unwrap_or_default())
            .help("Such as 07:30. A time that is still to come means yesterday.")
            .stop(),
        word("DBS, left", Some(seen.treatment.left_lead))
            .help("Deep brain stimulation of the left side, which acts on the right hand."),
        word("DBS, right", Some(seen.treatment.right_lead))
            .help("Deep brain stimulation of the right side, which acts on the left hand."),
        choice("Applies", ["from now on", "also earlier", "as a correction"]).help(
            "Also earlier: to today's results with no state noted. As a correction: also to the latest ones, \
            whose state was wrong.",
        ),
    ];
    Form::new("Treatment now", fields, move |[medication, dose, left, right, reach], cx| {
        let treatment = super::filing::parse_treatment([medication, left, right])?;
        let dose_at = parse_dose_time(&dose, seen.dose_at, seen.day, cx)?;
        let seen = seen.clone();
        cx.finish(move |clinic| {
            clinic.change_visit(&seen, &Visit { treatment, dose_at, ..seen.clone() })?;
            Ok(
                match (reach != "from now on")
                    .then(|| clinic.fill_in_treatment(seen.id, reach == "as a correction"))
                    .transpose()?
                {
                    None => "Saved. It goes with each recording from now on.".into(),
                    Some(0) => {
                        "Saved. No earlier result changed; to replace a wrong state, apply it as a correction.".into()
                    }
                    Some(count) => format!("Saved, also for {}.", counted(count, "earlier result")),
                },
            )
        });
        Ok(())
    })
}

fn drug_form(patient: PatientId, day: NaiveDate, drug: &str) -> Form {
    let fields = [
        text("Drug", drug).required(),
        text("mg a dose", "").required().help("For levodopa, its own milligrams only: 100 in a 25/100 tablet."),
        text("Times a day", "").required(),
        text("Since", day).required(),
    ];
    Form::new("Add a drug", fields, move |[drug, mg, times, since], cx| {
        let (mg, times_a_day) = (
            number("mg", &mg, 0.001..=10_000.0)?.unwrap_or(0.0),
            number("Times a day", &times, 0.1..=24.0)?.unwrap_or(0.0),
        );
        let drug =
            Prescription { drug, mg, times_a_day, started: parse_date(&since, cx.get_date_order())?, stopped: None };
        cx.finish(move |clinic| clinic.prescribe(patient, &drug).map(|_| "Added.".into()));
        Ok(())
    })
}

/// With `recorded`, the form corrects that dose.
fn dose_form(visit: &Visit, recorded: Option<&Dose>) -> Form {
    let Visit { patient, day, .. } = *visit;
    let shown = recorded.cloned().unwrap_or_else(|| Dose::with_defaults(0.0, now()));
    let recorded_at = recorded.map(|dose| dose.at);
    let time = match recorded_at {
        Some(at) => text("Swallowed at", format_moment(at)).required().help("Such as 09:15."),
        None => text("Swallowed at", "").help("Empty for now; or such as 09:15."),
    };
    let fields = [
        text("mg", recorded.map(|dose| dose.mg.to_string()).unwrap_or_default()).required(),
        text("Drug", &shown.drug).required(),
        time,
        text("Repeats, min", shown.minutes.iter().map(u32::to_string).collect::<Vec<_>>().join(",")).required(),
        text("Threshold, %", shown.threshold_pct).required(),
    ];
    let message =
        if recorded.is_some() { "Corrected." } else { "The timer runs. Each repeat is announced on every screen." };
    let form = Form::new("Levodopa challenge", fields, move |[mg, drug, at, minutes, threshold], cx| {
        let at = parse_dose_time(&at, recorded_at, day, cx)?.unwrap_or_else(now);
        let minutes = listed(&minutes)
            .iter()
            .map(|minutes| minutes.parse())
            .collect::<Result<_, _>>()
            .map_err(|_| anyhow::anyhow!("the repeats must be whole minutes, with commas between"))?;
        let (mg, threshold_pct) = (
            number("mg", &mg, 1.0..=2000.0)?.unwrap_or(0.0),
            number("Threshold", &threshold, 1.0..=100.0)?.unwrap_or(0.0),
        );
        cx.finish(move |clinic| {
            clinic.give_dose(patient, &Dose { drug, mg, at, minutes, threshold_pct }).map(|_| message.into())
        });
        Ok(())
    });
    form.preface(["Today's scales and recordings so far are the baseline. Those that follow the dose are the repeats."])
}

impl VisitView {
    fn challenge(&self) -> Option<&StoredChallenge> {
        self.history.challenges.iter().find(|own| own.visit == self.visit.id)
    }

    fn drugs(&mut self, cx: &mut Cx<Self>) {
        let (patient, day) = (self.visit.patient, self.visit.day);
        let taken = self.history.prescriptions.iter().filter(|drug| drug.content.stopped.is_none());
        let menu = taken.fold(Menu::new("Medication"), |menu, drug| {
            let (id, name) = (drug.id, format!("Stop {} {} mg", drug.content.drug, drug.content.mg));
            menu.asking(name, "", move |cx| {
                cx.finish(move |clinic| {
                    clinic.stop_drug(id, day).map(|()| "Stopped. U on the timeline undoes it.".into())
                })
            })
        });
        let add = |menu: Menu, drug: &'static str| {
            menu.item(format!("Add {}", if drug.is_empty() { "another drug" } else { drug }), "", move |shell| {
                shell.open(drug_form(patient, day, drug))
            })
        };
        cx.open(dosage::drugs().chain([""]).fold(menu, add));
    }

    fn book_retest(&mut self, cx: &mut Cx<Self>) {
        let (patient, used) = (
            self.visit.patient,
            self.history.entries.iter().rev().find_map(|entry| entry.recording.context.protocol.clone()),
        );
        let fields = [
            text("On", self.visit.day + Days::new(7)).required(),
            choice("Tasks", used.into_iter().chain(["retest".into()])),
        ];
        let form = Form::new("Book a retest", fields, move |[day, protocol], cx| {
            let day = parse_date(&day, cx.get_date_order())?;
            cx.finish(move |clinic| {
                let seen = clinic.open_visit(patient, day)?;
                clinic
                    .change_visit(&seen, &Visit { protocol: Some(protocol), ..seen.clone() })
                    .map(|()| format!("They are on the list for {day}."))
            });
            Ok(())
        });
        cx.open(form.preface(["The same tasks again within 14 days, on the same treatment, show how much a patient \
            varies. Ten retested hands let the clinic call changes."]));
    }

    fn close_or_reopen(&mut self, cx: &mut Cx<Self>) {
        let (seen, treatment) = (self.visit.clone(), self.visit.treatment);
        let is_off = [treatment.left_lead, treatment.right_lead].contains(&crate::domain::Stimulation::Off);
        let message = if seen.is_closed {
            "Reopened."
        } else if is_off {
            "Closed, but STIMULATION IS STILL OFF."
        } else {
            "Closed."
        };
        cx.change(message, move |clinic| {
            clinic.change_visit(&seen, &Visit { is_closed: !seen.is_closed, ..seen.clone() })
        });
    }
}

impl AsMut<Pager> for VisitView {
    fn as_mut(&mut self) -> &mut Pager {
        &mut self.pager
    }
}

impl Screen for VisitView {
    /// A visit that was made just now is not yet in the history.
    fn opened(&mut self, cx: &mut Cx<Self>) {
        if self.history.visit_on(self.visit.day).is_none() {
            self.shown(cx);
        }
    }

    fn shown(&mut self, cx: &mut Cx<Self>) {
        let (patient, day) = (self.visit.patient, self.visit.day);
        cx.ask(move |clinic| load(clinic, clinic.reread_patient(patient)?, day), |this, view, _| *this = view);
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let (is_today, has_programming) = (
            self.visit.day == now().date_naive(),
            self.history.programmings.iter().any(|own| own.day == self.visit.day),
        );
        let mut keys = vec![
            bind::<Self>("r", "Record", |this, cx| {
                acquire::open(Some(this.history.patient.clone()), this.visit.treatment, cx)
            })
            .when(is_today),
            bind("t", "Treatment", |this, cx| cx.open(treatment_form(this.visit.clone()))),
            bind("d", "Drugs", Self::drugs),
            bind::<Self>("u", "Unable", |this, cx| {
                cx.open(super::filing::unable(this.visit.patient, this.visit.treatment))
            })
            .when(is_today),
            bind::<Self>("b", "Scale", |this, cx| {
                bedside::choose(this.history.patient.clone(), this.visit.treatment, cx)
            })
            .when(is_today),
            bind::<Self>("l", "Challenge", |this, cx| cx.open(dose_form(&this.visit, None)))
                .when(is_today && self.challenge().is_none()),
            bind::<Self>("l", "End challenge", |this, cx| {
                this.challenge()
                    .cloned()
                    .into_iter()
                    .for_each(|own| cx.change("Ended.", move |clinic| clinic.end_challenge(&own)));
            })
            .when(is_today && self.challenge().is_some_and(|own| !own.is_ended)),
            bind::<Self>("p", "Programming", |this, cx| cx.open(programming::menu(&this.history, this.visit.day)))
                .when(is_today || has_programming),
            bind::<Self>("L", "Correct the dose", |this, cx| {
                cx.open(dose_form(&this.visit, this.challenge().map(|challenge| &challenge.dose)))
            })
            .when(self.challenge().is_some()),
            self.report_key(),
            bind("k", "Retest", Self::book_retest),
            bind("C", if self.visit.is_closed { "Reopen" } else { "Close" }, Self::close_or_reopen),
            bind("o", "Timeline", |this, cx| timeline::open(this.visit.patient, cx)),
        ];
        keys.extend(self.pager.bindings());
        keys
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        self.pager.view(frame, area, look);
    }
}

impl Reporting for VisitView {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Patient(self.history.patient.details.number.clone(), Some(self.visit.day)))
    }
}
