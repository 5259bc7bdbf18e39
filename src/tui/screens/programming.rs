//! Trying a stimulator's settings, one key for each step up.

use anyhow::Context;
use chrono::NaiveDate;
use ratatui::prelude::*;

use super::form::{Form, choice, listed, number, text, word};
use super::{Menu, Pager, acquire};
use crate::care::programming::{Hemisphere, Lead, Setting, SideEffect};
use crate::clinic::{Clinic, History, Programming};
use crate::domain::{Task, now};
use crate::registry::{NewTrial, StoredPatient};
use crate::report::Section;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::Mailbox;

pub struct ProgrammingView {
    patient: StoredPatient,
    session: Programming,
    pager: Pager,
    chosen: Mailbox<Setting>,
}

fn pager(patient: &StoredPatient, session: &Programming) -> Pager {
    let (lead, mut sections) = (&session.stored.lead, session.sections());
    let next = format!("+ records {}.", lead.describe(&session.next_up()));
    let is_today = session.stored.day == now().date_naive();
    let latest = session
        .latest_in_words()
        .into_iter()
        .chain([next].into_iter().chain(session.warning(&session.next_up())).filter(|_| is_today));
    let Section { rows, .. } = &mut sections[0];
    rows.extend(latest.map(|sentence| vec![sentence]));
    Pager::new(patient.details.banner(), sections)
}

fn view_of(patient: StoredPatient, session: Programming) -> ProgrammingView {
    ProgrammingView { pager: pager(&patient, &session), patient, session, chosen: Mailbox::default() }
}

fn lead_form(patient: StoredPatient, last: Option<Lead>, hemisphere: Hemisphere) -> Form {
    let old = last.clone().unwrap_or(Lead::usual(hemisphere));
    let fields = [
        text("Target", &old.target).required().help("Such as STN, GPi or VIM."),
        word("Unit", last.as_ref().map(|last| last.unit)),
        text("Limit", last.as_ref().map(|last| last.limit.to_string()).unwrap_or_default())
            .required()
            .help("The greatest amplitude that may be tried."),
        text("Step", old.step).required(),
        text("Contacts", old.contacts.join(",")).required().help("As the maker labels them."),
        choice("Task", [Task::PosturalTremor, Task::RestTremor, Task::Spiral, Task::Circle, Task::SmallCircle])
            .at(old.task),
    ];
    let form =
        Form::new(format!("The {hemisphere} lead"), fields, move |[target, unit, limit, step, contacts, task], cx| {
            let (limit, step) = (
                number("Limit", &limit, 0.1..=25.0)?.unwrap_or(0.0),
                number("Step", &step, 0.05..=25.0)?.unwrap_or(0.0),
            );
            let (lead, patient) = (
                Lead {
                    hemisphere,
                    target,
                    contacts: listed(&contacts),
                    unit: unit.parse()?,
                    limit,
                    step,
                    task: task.parse()?,
                },
                patient.clone(),
            );
            let start = move |clinic: &mut Clinic| {
                Ok(view_of(
                    patient.clone(),
                    clinic.programming(clinic.start_programming(patient.id, now().date_naive(), &lead)?)?,
                ))
            };
            cx.ask(start, |_, view, cx| cx.replace(view));
            Ok(())
        });
    form.preface([format!(
        "The {hemisphere} hemisphere acts on the {} hand, which is the one tested.",
        hemisphere.hand().to_string().to_uppercase()
    )])
}

/// That day's visits go on, and today a new one starts from the lead's last.
pub fn menu(history: &History, day: NaiveDate) -> Menu {
    [Hemisphere::Left, Hemisphere::Right].into_iter().fold(Menu::new("Which lead?"), |menu, hemisphere| {
        let (label, patient) = (
            format!("{hemisphere} hemisphere, {} hand", hemisphere.hand().to_string().to_uppercase()),
            history.patient.clone(),
        );
        match history
            .programmings
            .iter()
            .find(|own| (own.day, own.lead.hemisphere) == (day, hemisphere))
            .map(|own| own.id)
        {
            Some(id) => menu.asking(label, "begun", move |cx| {
                let patient = patient.clone();
                cx.ask(move |clinic| Ok(view_of(patient, clinic.programming(id)?)), |_, view, cx| cx.replace(view));
            }),
            None if day == now().date_naive() => {
                let last = history.last_lead(hemisphere).cloned();
                menu.item(label, "", move |shell| shell.open(lead_form(patient.clone(), last.clone(), hemisphere)))
            }
            None => menu,
        }
    })
}

fn setting_form(title: &str, lead: Lead, old: Setting, then: impl Fn(Setting, &mut Cx<Form>) + 'static) -> Form {
    let fields = [
        choice("Contact", &lead.contacts).at(&old.contact),
        text("Amplitude", old.amplitude).required(),
        text("Pulse, us", old.pulse_us).required(),
        text("Hz", old.hz).required(),
    ];
    let preface = [format!("{lead}; in {}, up to {}.", lead.unit, lead.limit)];
    let form = Form::new(title, fields, move |[contact, numbers @ ..], cx| {
        let [amplitude, pulse_us, hz] =
            numbers.map(|text| number("The setting", &text, 0.0..=1000.0).map(Option::unwrap_or_default));
        let setting = Setting { contact, amplitude: amplitude?, pulse_us: pulse_us?, hz: hz? };
        lead.fault_of(&setting).map_or(Ok(()), |fault| Err(anyhow::Error::msg(fault)))?;
        then(setting, cx);
        Ok(())
    });
    form.preface(preface)
}

impl ProgrammingView {
    fn record(&mut self, setting: Option<Setting>, cx: &mut Cx<Self>) {
        if let Some(fault) = setting.as_ref().and_then(|setting| self.session.stored.lead.fault_of(setting)) {
            return cx.complain(fault);
        }
        let (protocol, treatment) =
            (self.session.protocol(setting.as_ref()), self.session.context(setting.as_ref()).treatment);
        let trial = NewTrial { programming: self.session.stored.id, setting };
        cx.open(acquire::once(self.patient.clone(), treatment, protocol, trial));
    }

    fn choose(&mut self, cx: &mut Cx<Self>) {
        let chosen = self.chosen.clone();
        cx.open(setting_form(
            "Try a setting",
            self.session.stored.lead.clone(),
            self.session.current(),
            move |setting, cx| {
                chosen.put(setting);
                cx.close();
            },
        ));
    }

    fn keep(&mut self, cx: &mut Cx<Self>) {
        let session = self.session.clone();
        let (id, best) =
            (self.session.stored.id, self.session.outcome.settings.first().filter(|best| best.rank.is_some()));
        let kept = self.session.stored.kept.as_ref();
        let shown = kept.or(best.map(|best| &best.setting)).cloned().unwrap_or_else(|| self.session.current());
        cx.open(setting_form(
            "The setting that they leave with",
            self.session.stored.lead.clone(),
            shown,
            move |setting, cx| {
                let message = session.warning(&setting).map_or("Saved. The lead is noted as on.".into(), |warning| {
                    format!("Saved, but CHECK IT. {warning}")
                });
                cx.finish(move |clinic| clinic.keep_setting(id, &setting).map(|()| message));
            },
        ));
    }

    fn side_effect(&mut self, cx: &mut Cx<Self>) {
        let id = self.session.stored.id;
        let recorded = self.session.trials.last().filter(|trial| trial.side_effect.is_one());
        let fields = [
            word("Side effect", recorded.map(|trial| trial.side_effect)),
            choice("It", ["lasted", "faded"])
                .at(recorded.map_or("", |trial| if trial.is_lasting { "lasted" } else { "faded" }))
                .required(),
            text("Trial", self.session.trials.len()).required(),
        ];
        cx.open(Form::new("Side effect", fields, move |[effect, course, trial], cx| {
            let effect: SideEffect = effect.parse()?;
            let trial = Some(trial.trim().parse().context("give the trial as a whole number")?);
            cx.finish(move |clinic| {
                clinic
                    .note_side_effect(id, trial, effect, course == "lasted" && effect.is_one())
                    .map(|()| "Noted.".into())
            });
            Ok(())
        }));
    }
}

impl AsMut<Pager> for ProgrammingView {
    fn as_mut(&mut self) -> &mut Pager {
        &mut self.pager
    }
}

impl Screen for ProgrammingView {
    fn shown(&mut self, cx: &mut Cx<Self>) {
        if let Some(setting) = self.chosen.take() {
            return self.record(Some(setting), cx);
        }
        let id = self.session.stored.id;
        cx.ask(
            move |clinic| clinic.programming(id),
            |this, session, _| (this.pager, this.session) = (pager(&this.patient, &session), session),
        );
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let has_a_setting = self.session.trials.last().is_some_and(|trial| trial.setting.is_some());
        let keys = [
            bind::<Self>("b", "Baseline", |this, cx| this.record(None, cx)),
            bind("+ =", "Step up", |this, cx| this.record(Some(this.session.next_up()), cx)),
            bind("t", "Try a setting", Self::choose),
            bind::<Self>("n", "No side effect", |this, cx| {
                let id = this.session.stored.id;
                cx.change("Noted.", move |clinic| clinic.note_side_effect(id, None, SideEffect::None, false));
            })
            .when(has_a_setting),
            bind("e", "Side effect", Self::side_effect).when(!self.session.trials.is_empty()),
            bind("k", "Keep a setting", Self::keep),
        ];
        keys.into_iter()
            .map(|binding| binding.when(self.session.stored.day == now().date_naive()))
            .chain(self.pager.bindings())
            .collect()
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        self.pager.view(frame, area, look);
    }
}
