//! `today`, `visit`, `medication`, `compare` and `cohort`.

use anyhow::{Context, Result};
use chrono::NaiveDate;
use clap::{Args, Subcommand};
use serde_json::json;

use super::options::{DateArgument, State, resolve_date, within};
use super::output::{Output, with_bar};
use super::session::sign_in;
use crate::clinic::{Action, Clinic, Cohort, Expected};
use crate::domain::dates::parse_past_time;
use crate::domain::dosage::Prescription;
use crate::domain::{PrescriptionId, now};
use crate::registry::Visit;

#[derive(Args)]
pub struct On {
    /// [default: today]
    #[arg(long, value_name = "DATE")]
    on: Option<DateArgument>,
}

impl On {
    pub fn resolve(&self, clinic: &Clinic) -> Result<NaiveDate> {
        Ok(resolve_date(&self.on, clinic)?.unwrap_or(now().date_naive()))
    }

    pub fn list(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ViewPatient)?;
        let list = clinic.day_list(self.resolve(&clinic)?)?;
        let object = |one: &Expected| {
            json!({ "patient": one.patient.details.number, "visit": one.visit,
            "results": one.results, "reminder": one.reminder })
        };
        out.table(list.iter().map(object).collect::<Vec<_>>(), &Expected::HEADING, list.iter().map(Expected::cells))
    }
}

#[derive(Args)]
pub struct VisitCommand {
    /// The record number
    patient: String,
    #[command(flatten)]
    on: On,
    /// Put the patient on that day's list. Any other change does so too
    #[arg(long)]
    open: bool,
    #[command(flatten)]
    state: State,
    /// Also give the treatment to the visit's results that were filed with none
    #[arg(long)]
    also_earlier: bool,
    /// The visit's latest results were filed under a wrong treatment: give them this one too
    #[arg(long)]
    correct: bool,
    /// When the last dose was taken, such as 07:30 or "2024-03-26 22:00"
    #[arg(long, value_name = "TIME")]
    dose_at: Option<String>,
    /// The protocol that is planned
    #[arg(long, value_name = "ID")]
    protocol: Option<String>,
    #[arg(long)]
    close: bool,
}

impl VisitCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ViewPatient)?;
        let day = self.on.resolve(&clinic)?;
        let date_order = clinic.resolve_date_order(None)?;
        let patient = clinic.patient(&self.patient)?.id;
        let protocols = clinic.protocols(Some(patient))?;
        anyhow::ensure!(
            self.protocol.iter().all(|id| protocols.iter().any(|own| own.id == *id)),
            "there is no such protocol; see `tremorlab protocol list`"
        );
        let dose_at = self.dose_at.map(|text| parse_past_time(&text, day, date_order)).transpose()?;
        if self.open
            || self.close
            || self.state.is_given()
            || dose_at.is_some()
            || self.protocol.is_some()
            || self.also_earlier
            || self.correct
        {
            let seen = clinic.open_visit(patient, day)?;
            let (treatment, protocol) =
                (self.state.to_update().apply_to(seen.treatment), self.protocol.or(seen.protocol.clone()));
            clinic.change_visit(
                &seen,
                &Visit {
                    treatment,
                    dose_at: dose_at.or(seen.dose_at),
                    protocol,
                    is_closed: self.close || (seen.is_closed && !self.open),
                    ..seen.clone()
                },
            )?;
            if self.also_earlier || self.correct {
                let count = clinic.fill_in_treatment(seen.id, self.correct)?;
                super::output::say(format_args!("Changed {}.", crate::domain::text::counted(count, "earlier result")));
            }
        }
        let history = clinic.open_patient(patient)?;
        let visit = history
            .visit_on(day)
            .with_context(|| format!("they have no visit on {day}; add --open, or give another day with --on"))?;
        let value = json!({ "visit": visit, "checklist": history.checklist(visit, &protocols),
            "levodopa_equivalent": history.equivalent_on(day), "changes": history.changes(None, day).json() });
        out.show(value, || history.visit_sections(visit, &protocols))
    }
}

#[derive(Subcommand)]
pub enum MedicationCommand {
    /// List a drug as taken from a day on
    Add {
        patient: String,
        /// Such as levodopa, ropinirole or pramipexole-salt. A drug with no factor marks the total as incomplete
        drug: String,
        /// Of each dose; for levodopa, its own milligrams only
        #[arg(long, value_parser = within(0.001..=10_000.0))]
        mg: f64,
        /// How often a day
        #[arg(long, default_value_t = 1.0, value_parser = within(0.1..=24.0))]
        times: f64,
        #[command(flatten)]
        on: On,
    },
    /// End one, from the first day without it
    Stop {
        id: PrescriptionId,
        #[command(flatten)]
        on: On,
    },
    /// What is taken on a day, with its levodopa equivalent
    List {
        patient: String,
        #[command(flatten)]
        on: On,
    },
}

impl MedicationCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::EditPatient)?;
        match self {
            Self::Add { patient, drug, mg, times, on } => {
                let id = clinic.prescribe(
                    clinic.patient(&patient)?.id,
                    &Prescription { drug, mg, times_a_day: times, started: on.resolve(&clinic)?, stopped: None },
                )?;
                out.done(json!({ "id": id }), format_args!("Listed as prescription {id}."))
            }
            Self::Stop { id, on } => {
                clinic.stop_drug(id, on.resolve(&clinic)?).map(|()| out.done(json!({ "id": id }), "Stopped."))?
            }
            Self::List { patient, on } => {
                let day = on.resolve(&clinic)?;
                let history = clinic.open_patient(clinic.patient(&patient)?.id)?;
                out.show(
                    json!({ "prescriptions": history.prescriptions,
                    "levodopa_equivalent": history.equivalent_on(day) }),
                    || vec![history.medication_section(day)],
                )
            }
        }
    }
}

#[derive(Args)]
pub struct Compare {
    patient: String,
    /// [default: for each result, the latest like it]
    #[arg(long, value_name = "DATE")]
    from: Option<DateArgument>,
    /// [default: the latest visit]
    #[arg(long, value_name = "DATE")]
    to: Option<DateArgument>,
}

impl Compare {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ViewPatient)?;
        let history = clinic.open_patient(clinic.patient(&self.patient)?.id)?;
        anyhow::ensure!(
            history.patient.details.consent.care != Some(false),
            "they have declined to be recorded, so their results are hidden"
        );
        let days = history.days();
        let from = resolve_date(&self.from, &clinic)?;
        let to =
            resolve_date(&self.to, &clinic)?.or(days.last().copied()).context("nothing is recorded for them yet")?;
        anyhow::ensure!(from.is_none_or(|from| from < to), "--from must be an earlier day than --to; swap them");
        for day in from.into_iter().chain([to]) {
            anyhow::ensure!(days.contains(&day), "they have no result on {day}; see `tremorlab patient show`");
        }
        let changes = history.changes(from, to);
        out.show(changes.json(), || changes.sections(&format!("{}, {to}", history.patient.details.banner())))
    }
}

#[derive(Args)]
pub struct CohortCommand {
    /// Without a visit for this long, a patient is overdue
    #[arg(long, default_value_t = Cohort::MONTHS)]
    months: u32,
}

impl CohortCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ViewPatient)?;
        let cohort = with_bar(&clinic.progress, || clinic.cohort(self.months))?;
        super::output::say(cohort.title());
        let rows: Vec<Vec<String>> = cohort.rows().into_iter().map(|(_, cells)| cells).collect();
        let objects: Vec<_> =
            rows.iter().map(|cells| json!({ "patient": cells[1], "last_visit": cells[2], "why": cells[3] })).collect();
        out.table(objects, &Cohort::HEADING, rows.into_iter())
    }
}
