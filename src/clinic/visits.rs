//! Today's list, a visit's checklist, and medication.

use chrono::NaiveDate;

use super::error::require;
use super::recordings::check_visit;
use super::{Action, Clinic, Error, History, Result, filled, patient_note, patients};
use crate::domain::dosage::{Prescription, drug_named};
use crate::domain::protocol::Protocol;
use crate::domain::text::counted;
use crate::domain::*;
use crate::registry::{Columns, Db, StoredPatient, StoredPrescription, Visit};
use crate::report::{Section, headed, or_dash, row};

/// A line of the day's list.
#[derive(Clone)]
pub struct Expected {
    pub patient: StoredPatient,
    pub visit: Visit,
    pub results: usize,
    pub reminder: Option<Reminder>,
}

/// A challenge's next repeat.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Reminder {
    /// The record number.
    pub patient: String,
    pub minutes: u32,
    pub due: Moment,
}

#[derive(Clone, serde::Serialize)]
pub struct Check {
    pub item: String,
    pub state: String,
    pub is_done: bool,
}

impl std::fmt::Display for Reminder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let state = if self.due <= now() { "DUE since" } else { "at" };
        write!(f, "{} min repeat {state} {}", self.minutes, self.due.format("%H:%M"))
    }
}

impl Expected {
    pub const HEADING: [&str; 5] = ["Name", "Number", "Med.", "Results", "State"];

    pub fn cells(&self) -> Vec<String> {
        let state = if self.visit.is_closed {
            "closed"
        } else if self.results == 0 {
            "expected"
        } else {
            "open"
        };
        let Patient { name, number, .. } = &self.patient.details;
        row![
            name,
            number,
            self.visit.treatment.medication,
            self.results,
            self.reminder.as_ref().map_or(state.into(), ToString::to_string)
        ]
    }
}

fn reminders(db: Db, day: NaiveDate) -> Result<Vec<Reminder>> {
    let mut all = Vec::new();
    for challenge in db.running_challenges(day)? {
        let patient = patients::stored(db, challenge.patient)?.details.number;
        all.extend(challenge.dose.next_due(challenge.latest).map(|(minutes, due)| Reminder { patient, minutes, due }));
    }
    all.sort_by_key(|reminder| reminder.due);
    Ok(all)
}

impl History {
    pub fn visit_on(&self, day: NaiveDate) -> Option<&Visit> {
        self.visits.iter().find(|visit| visit.day == day)
    }

    /// What a visit has and lacks. Its tasks are those of the protocols that it was booked for or recorded with; before
    /// either, those of this patient's latest protocol.
    pub fn checklist(&self, visit: &Visit, protocols: &[Protocol]) -> Vec<Check> {
        let check = |item: &str, state: String, is_done| Check { item: item.into(), state, is_done };
        let (treatment, entries) =
            (visit.treatment, || self.entries.iter().filter(|entry| entry.recording.visit == visit.id));
        let mut checks = vec![check(
            "Medication state",
            treatment.medication.to_string(),
            treatment.medication != Medication::Unknown,
        )];
        if !matches!(treatment.medication, Medication::Untreated) {
            checks.push(check(
                "Last dose",
                or_dash(visit.dose_at.map(|at| at.format("%Y-%m-%d %H:%M"))),
                visit.dose_at.is_some(),
            ));
        }
        for (name, lead) in [("Left lead", treatment.left_lead), ("Right lead", treatment.right_lead)] {
            let state = if lead == Stimulation::Off { "STILL OFF".into() } else { lead.to_string() };
            checks.extend(
                (lead != Stimulation::Unknown || !self.programmings.is_empty())
                    .then(|| check(name, state, matches!(lead, Stimulation::On | Stimulation::NoImplant))),
            );
        }
        let used: Vec<&String> =
            entries().filter_map(|entry| entry.recording.context.protocol.as_ref()).chain(&visit.protocol).collect();
        let mut planned: Vec<&Protocol> = protocols.iter().filter(|protocol| used.contains(&&protocol.id)).collect();
        if used.is_empty() && visit.day >= now().date_naive() {
            let earlier_ids = self.entries.iter().rev().filter_map(|entry| entry.recording.context.protocol.as_deref());
            let find = |id: &str| protocols.iter().find(|protocol| protocol.id == id);
            planned.extend(earlier_ids.chain([protocol::DEFAULT_ID]).find_map(find));
        }
        for (exercise, side) in planned.iter().flat_map(|protocol| {
            protocol.sides.iter().flat_map(|side| protocol.tasks.iter().map(move |exercise| (exercise, *side)))
        }) {
            let own = || {
                entries().filter(|entry| {
                    (entry.recording.context.task, entry.recording.context.side) == (exercise.task, side)
                })
            };
            let done = own()
                .filter(|entry| {
                    entry.analysis.as_ref().is_some_and(|analysis| analysis.quality.verdict != Verdict::Retake)
                })
                .count();
            let unable = own().find_map(|entry| entry.recording.inability);
            let state = unable.map_or(format!("{done} of {}", exercise.trials), |why| format!("unable: {why}"));
            checks.push(check(
                &format!("{side} {}", exercise.task),
                state,
                unable.is_some() || done >= exercise.trials,
            ));
        }
        let forms = self.forms.iter().filter(|form| form.assessment.visit == visit.id);
        for form in forms {
            let state = format!("{}, {}", or_dash(form.totals().last()), form.assessment.content.treatment);
            checks.push(check(&form.scale.definition.name, state, true));
        }
        checks
    }

    pub fn medication_section(&self, day: NaiveDate) -> Section {
        let line = |StoredPrescription { id, content: drug, .. }: &StoredPrescription| {
            row![
                id,
                drug.drug,
                format!("{} mg", drug.mg),
                format!("x{}", drug.times_a_day),
                drug.started,
                or_dash(drug.stopped)
            ]
        };
        let rows = self.prescriptions.iter().filter(|drug| drug.content.is_taken_on(day)).map(line).collect();
        let title = format!("Medication: levodopa equivalent {} a day", self.equivalent_on(day));
        headed(&title, row!["#", "Drug", "Dose", "A day", "Since", "Until"], rows)
            .unwrap_or(Section::new("Medication", [row!["None is listed."]]))
    }

    pub fn visit_sections(&self, visit: &Visit, protocols: &[Protocol]) -> Vec<Section> {
        let checks = self.checklist(visit, protocols);
        let open = checks.iter().filter(|check| !check.is_done).count();
        let title = format!(
            "Visit of {}{}: {} open",
            visit.day,
            if visit.is_closed { ", closed" } else { "" },
            counted(open, "item")
        );
        let line = |Check { item, state, is_done }: Check| row![if is_done { "[x]" } else { "[ ]" }, item, state];
        let mut sections = vec![Section::new(title, checks.into_iter().map(line)), self.medication_section(visit.day)];
        sections.extend(
            self.days()
                .contains(&visit.day)
                .then(|| self.changes(None, visit.day).sections("Since the visit before"))
                .into_iter()
                .flatten(),
        );
        sections
    }
}

impl Clinic {
    /// In order of arrival.
    pub fn day_list(&self, day: NaiveDate) -> Result<Vec<Expected>> {
        self.read(Action::ViewPatient, |db| {
            let reminders = reminders(db, day)?;
            let expected = |visit: Visit| {
                let patient = patients::stored(db, visit.patient)?;
                let recordings = db
                    .counted_recordings(patient.id, Purpose::Care)?
                    .iter()
                    .filter(|one| one.visit == visit.id)
                    .count();
                let results =
                    recordings + db.assessments_of(patient.id)?.iter().filter(|one| one.visit == visit.id).count();
                let reminder = reminders.iter().find(|one| one.patient == patient.details.number).cloned();
                Ok(Expected { patient, visit, results, reminder })
            };
            db.visits_on(day)?.into_iter().map(expected).collect()
        })
    }

    /// The soonest first.
    pub fn reminders(&self) -> Result<Vec<Reminder>> {
        self.read(Action::ViewPatient, |db| reminders(db, now().date_naive()))
    }

    /// Puts the patient on that day's list, if they are not on it.
    pub fn open_visit(&self, patient: PatientId, day: NaiveDate) -> Result<Visit> {
        self.write(Action::AddRecording, |db, notes| {
            let stored = patients::stored(db, patient)?;
            check_visit(db, &stored, now())?;
            require(
                stored.details.born.is_none_or(|born| born <= day) && (day - now().date_naive()).num_days() < 1100,
                || format!("{day} cannot be this patient's visit; correct the date"),
            )?;
            let visit = db.visit(db.visit_on(patient, day)?)?;
            notes.push(patient_note(patient, format!("visit {}", visit.id), "opened"));
            Ok(db.put_visit(&visit).map(|()| visit)?)
        })
    }

    /// Refuses if someone else has changed the visit since `seen` was read.
    pub fn change_visit(&self, seen: &Visit, changed: &Visit) -> Result<()> {
        self.write(Action::AddRecording, |db, notes| {
            require(db.visit(seen.id)? == *seen, || "someone else has just changed this visit; open it again".into())?;
            require(changed.dose_at.is_none_or(|at| at <= now() && at.date_naive() <= seen.day), || {
                "the last dose cannot be in the future, or after the visit".into()
            })?;
            notes.push(patient_note(
                seen.patient,
                format!("visit {}", seen.id),
                serde_json::json!({ "old": seen, "new": changed }).to_string(),
            ));
            Ok(db.put_visit(&Visit { id: seen.id, ..changed.clone() })?)
        })
    }

    /// What was last entered for the patient's visit of that day. Another day's would be a guess.
    pub fn treatment_on(&self, patient: PatientId, day: NaiveDate) -> Result<Treatment> {
        let visits = self.read(Action::ViewPatient, |db| Ok(db.visits_of(patient)?))?;
        Ok(visits.into_iter().find(|visit| visit.day == day).map(|visit| visit.treatment).unwrap_or_default())
    }

    pub fn prescribe(&self, patient: PatientId, drug: &Prescription) -> Result<PrescriptionId> {
        let name = drug_named(filled("drug", &drug.drug)?).map_err(Error::Refused)?;
        require((0.001..=10_000.0).contains(&drug.mg) && (0.1..=24.0).contains(&drug.times_a_day), || {
            "give up to 10,000 mg, taken 0.1 to 24 times a day".into()
        })?;
        self.write(Action::EditPatient, |db, notes| {
            let (patient, drug) = (patients::stored(db, patient)?.id, Prescription { drug: name, ..drug.clone() });
            let is_listed = |own: &Prescription| {
                own.stopped.is_none() && (&own.drug, own.mg, own.times_a_day) == (&drug.drug, drug.mg, drug.times_a_day)
            };
            require(!db.prescriptions_of(patient)?.iter().any(|own| is_listed(&own.content)), || {
                "that is already listed; to change it, stop it and add the new dose".into()
            })?;
            let id = db.add_prescription(patient, &drug)?;
            notes.push(patient_note(patient, format!("prescription {id}"), serde_json::to_string(&drug)?));
            Ok(id)
        })
    }

    /// `day` is the first without it. Stopping it on its first day says that it was never taken.
    pub fn stop_drug(&self, id: PrescriptionId, day: NaiveDate) -> Result<()> {
        self.write(Action::EditPatient, |db, notes| {
            let StoredPrescription { patient, content, .. } =
                db.prescription(id)?.ok_or_else(|| Error::NotFound(format!("prescription {id}"), "medication list"))?;
            require(content.stopped.is_none(), || format!("{} has already been stopped", content.drug))?;
            require(day >= content.started, || {
                format!("it began on {}; give that day or a later one", content.started)
            })?;
            let correction =
                self.begin_correction(db, notes, [patient; 2], format!("prescription {id}"), "stopped", &content.drug)?;
            Ok(db.correct(correction, Columns::PrescriptionEnd, id.0, serde_json::json!([day]))?)
        })
    }
}
