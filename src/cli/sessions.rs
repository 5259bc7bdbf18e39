//! `programming` and `challenge`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;

use super::options::{FileHints, within, word};
use super::output::{Output, say};
use super::session::sign_in;
use super::visits::On;
use crate::care::challenge::Dose;
use crate::care::programming::{Hemisphere, Lead, Setting, SideEffect, Unit};
use crate::clinic::Action;
use crate::domain::dates::parse_past_time;
use crate::domain::{ProgrammingId, Task, now};
use crate::registry::NewTrial;

/// What is not given stays as in the latest trial, or as the last visit left it.
#[derive(Args)]
pub struct Change {
    #[arg(long)]
    contact: Option<String>,
    /// In the lead's unit
    #[arg(long, value_parser = within(0.0..=25.0))]
    amplitude: Option<f64>,
    #[arg(long, value_parser = within(10.0..=1000.0))]
    pulse_us: Option<f64>,
    #[arg(long, value_parser = within(2.0..=500.0))]
    hz: Option<f64>,
}

impl Change {
    fn over(self, old: Setting) -> Setting {
        Setting {
            contact: self.contact.unwrap_or(old.contact),
            amplitude: self.amplitude.unwrap_or(old.amplitude),
            pulse_us: self.pulse_us.unwrap_or(old.pulse_us),
            hz: self.hz.unwrap_or(old.hz),
        }
    }
}

#[derive(Subcommand)]
pub enum ProgrammingCommand {
    /// Begin a visit for one lead. What is not given is taken from its last visit
    Start {
        patient: String,
        /// Of the brain. The opposite hand is tested
        #[arg(long, value_parser = word::<Hemisphere>())]
        hemisphere: Hemisphere,
        /// Such as STN or VIM
        #[arg(long)]
        target: Option<String>,
        /// [default: 0,1,2,3]
        #[arg(long, value_delimiter = ',')]
        contacts: Vec<String>,
        #[arg(long, value_parser = word::<Unit>())]
        unit: Option<Unit>,
        /// The greatest amplitude that may be tried
        #[arg(long, value_parser = within(0.1..=25.0))]
        limit: Option<f64>,
        #[arg(long, value_parser = within(0.05..=25.0))]
        step: Option<f64>,
        /// [default: postural-tremor]
        #[arg(long, value_parser = word::<Task>())]
        task: Option<Task>,
        #[command(flatten)]
        on: On,
    },
    /// File a recording as a trial of a setting
    Try {
        id: ProgrammingId,
        file: PathBuf,
        /// With the lead off
        #[arg(long, conflicts_with_all = ["contact", "amplitude", "up"])]
        baseline: bool,
        /// One step above the latest trial
        #[arg(long, conflicts_with = "amplitude")]
        up: bool,
        #[command(flatten)]
        change: Change,
        #[command(flatten)]
        hints: Box<FileHints>,
    },
    /// Note a trial's side effect, or none
    Effect {
        id: ProgrammingId,
        #[arg(value_parser = word::<SideEffect>())]
        effect: SideEffect,
        /// It did not fade
        #[arg(long)]
        lasting: bool,
        /// [default: the latest]
        #[arg(long)]
        trial: Option<usize>,
    },
    /// Note the setting that the patient leaves with
    Keep {
        id: ProgrammingId,
        #[command(flatten)]
        change: Change,
    },
    /// The map, each contact's window, and the settings ranked
    Show { id: ProgrammingId },
}

impl ProgrammingCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ViewPatient)?;
        let id = match self {
            Self::Start { patient, hemisphere, target, contacts, unit, limit, step, task, on } => {
                let history = clinic.open_patient(clinic.patient(&patient)?.id)?;
                let last = history.last_lead(hemisphere);
                ensure!(
                    last.is_some_and(|last| unit.is_none_or(|unit| unit == last.unit)) || unit.and(limit).is_some(),
                    "for a new lead or a new unit, give --unit and --limit"
                );
                let old = last.cloned().unwrap_or(Lead::usual(hemisphere));
                let contacts = if contacts.is_empty() { old.contacts } else { contacts };
                let (target, unit, limit) =
                    (target.unwrap_or(old.target), unit.unwrap_or(old.unit), limit.unwrap_or(old.limit));
                let lead = Lead {
                    hemisphere,
                    target,
                    contacts,
                    unit,
                    limit,
                    step: step.unwrap_or(old.step),
                    task: task.unwrap_or(old.task),
                };
                let id = clinic.start_programming(history.patient.id, on.resolve(&clinic)?, &lead)?;
                say(format_args!("This is programming visit {id}."));
                id
            }
            Self::Try { id, file, baseline, up, change, hints } => {
                let session = clinic.programming(id)?;
                let (lead, setting) = (&session.stored.lead, change.over(session.current()));
                let setting = (!baseline).then(|| if up { lead.one_step_up(&setting) } else { setting });
                if let Some(warning) = setting.as_ref().and_then(|setting| session.warning(setting)) {
                    say(warning);
                }
                clinic.import_trial(&NewTrial { programming: id, setting }, &file, &hints.hints())?;
                clinic.programming(id)?.latest_in_words().into_iter().for_each(say);
                return out.show(clinic.programming(id)?.json(), Vec::new);
            }
            Self::Effect { id, effect, lasting, trial } => {
                clinic.note_side_effect(id, trial, effect, lasting).map(|()| id)?
            }
            Self::Keep { id, change } => {
                clinic.keep_setting(id, &change.over(clinic.programming(id)?.current())).map(|()| id)?
            }
            Self::Show { id } => id,
        };
        let session = clinic.programming(id)?;
        clinic.open_patient(session.stored.patient)?;
        out.show(session.json(), || session.sections())
    }
}

#[derive(Subcommand)]
pub enum ChallengeCommand {
    /// Note the dose, once the baseline is filed. Scales and recordings that follow that day are its repeats.
    /// Giving it again corrects it, and what is not given stays as it was
    Dose {
        patient: String,
        #[arg(long, value_parser = within(1.0..=2000.0))]
        mg: Option<f64>,
        /// [default: levodopa]
        #[arg(long)]
        drug: Option<String>,
        /// When it was swallowed [default: now]
        #[arg(long, value_name = "TIME")]
        at: Option<String>,
        /// When repeats are due [default: 30,60,90,120]
        #[arg(long, value_delimiter = ',')]
        minutes: Option<Vec<u32>>,
        /// The improvement that the protocol asks for, in per cent [default: 30]
        #[arg(long, value_parser = within(1.0..=100.0))]
        threshold: Option<f64>,
    },
    /// The latest challenge's time course and improvement
    Show {
        patient: String,
        #[command(flatten)]
        on: On,
    },
    /// Stop the latest challenge's reminders
    End { patient: String },
}

impl ChallengeCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let (clinic, mut day) = (sign_in(Action::ViewPatient)?, now().date_naive());
        let (Self::Dose { patient, .. } | Self::Show { patient, .. } | Self::End { patient }) = &self;
        let (patient, should_end) = (clinic.patient(patient)?.id, matches!(self, Self::End { .. }));
        match self {
            Self::Dose { mg, drug, at, minutes, threshold, .. } => {
                let date_order = clinic.resolve_date_order(None)?;
                let at = at.map(|text| parse_past_time(&text, day, date_order)).transpose()?;
                day = at.map_or(day, |at| at.date_naive());
                let doses = clinic.reread_patient(patient)?.challenges.into_iter().map(|challenge| challenge.dose);
                let old = doses.rev().find(|dose| dose.at.date_naive() == day);
                let old = old.or(mg.map(|mg| Dose::with_defaults(mg, now()))).context("give the dose with --mg")?;
                let dose = Dose {
                    drug: drug.unwrap_or(old.drug),
                    mg: mg.unwrap_or(old.mg),
                    at: at.unwrap_or(old.at),
                    minutes: minutes.unwrap_or(old.minutes),
                    threshold_pct: threshold.unwrap_or(old.threshold_pct),
                };
                clinic.give_dose(patient, &dose)?;
            }
            Self::Show { on, .. } => day = on.resolve(&clinic)?,
            Self::End { .. } => {}
        }
        let history = clinic.open_patient(patient)?;
        let challenge = history
            .challenges
            .iter()
            .rfind(|own| own.dose.at.date_naive() <= day)
            .context("they have had no challenge by that day")?;
        if should_end {
            return clinic.end_challenge(challenge).map(|()| out.done(json!({}), "Ended."))?;
        }
        out.show(history.challenge_json(challenge), || history.challenge_sections(challenge))
    }
}
