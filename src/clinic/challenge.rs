//! A levodopa challenge. What its visit holds before the dose is the baseline, and what follows are the repeats.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::error::require;
use super::history::Histories;
use super::{Action, Clinic, Error, Form, History, Result, filled, patient_note, patients};
use crate::care::Level;
use crate::care::challenge::{Dose, Endpoint, Response};
use crate::domain::{ChallengeId, Medication, Moment, PatientId, Treatment, VisitId, now};
use crate::registry::{Columns, StoredChallenge, Visit};

/// Trials closer together than this are one repeat.
const MAX_TRIAL_GAP: TimeDelta = TimeDelta::minutes(5);

impl History {
    /// Each scale's total, then its tremor part, since tremor may resist a drug that helps the rest; then the measures.
    pub fn compute_responses(&self, visit: VisitId, dose: &Dose) -> Vec<Response> {
        [self.compute_scale_responses(visit, dose), self.compute_measure_responses(visit, dose)].concat()
    }

    fn compute_scale_responses(&self, visit: VisitId, dose: &Dose) -> Vec<Response> {
        let mut forms_by_scale = BTreeMap::<_, Vec<&Form>>::new();
        for form in self.forms.iter().filter(|form| form.assessment.visit == visit) {
            forms_by_scale.entry((&form.scale.definition.id, form.scale.id)).or_default().push(form);
        }
        let mut responses = Vec::new();
        for forms in forms_by_scale.into_values() {
            let ([.., baseline], repeats) = dose.split_results(&forms, |form| form.assessment.content.at) else {
                continue;
            };
            let compare = |endpoint, includes_field: &dyn Fn(&str) -> bool| {
                let repeats = repeats.iter().filter_map(|form| {
                    let grades = [baseline, form].map(|form| &form.assessment.content.grades);
                    dose.compare_grades(form.assessment.content.at, grades, includes_field)
                });
                Response { endpoint, repeats: repeats.collect() }
            };
            let scale = &baseline.scale.definition;
            responses.push(compare(Endpoint::ScaleTotal { scale_id: scale.id.clone() }, &|_| true));
            if let Some(tremor) = scale.subscores.iter().find(|subscore| subscore.name.eq_ignore_ascii_case("tremor")) {
                let fields = scale.fields();
                let is_tremor_field =
                    |id: &str| fields.iter().any(|field| field.id == id && tremor.items.contains(&field.item.id));
                responses.push(compare(Endpoint::TremorSubscore { scale_id: scale.id.clone() }, &is_tremor_field));
            }
        }
        responses
    }

    fn compute_measure_responses(&self, visit: VisitId, dose: &Dose) -> Vec<Response> {
        let mut results_by_task = BTreeMap::<_, Vec<_>>::new();
        for entry in self.entries.iter().filter(|entry| entry.recording.visit == visit) {
            let context = &entry.recording.context;
            if let Some((tracked, level)) = Level::of(entry.analysis.as_ref(), entry.recording.inability) {
                results_by_task.entry((context.task, context.side)).or_default().push((context.at, tracked, level));
            }
        }
        let average =
            |trials: &[(Moment, _, Level)]| Level::average(&Vec::from_iter(trials.iter().map(|trial| trial.2)));
        let mut responses = Vec::new();
        for ((task, side), mut results) in results_by_task {
            let tracked = results.iter().find_map(|(_, tracked, _)| *tracked).unwrap_or_default();
            results.retain(|(_, measure, _)| measure.is_none_or(|measure| measure == tracked));
            let (baseline, repeats) = dose.split_results(&results, |(at, ..)| *at);
            let Some(baseline) = average(baseline) else { continue };
            let repeats = repeats.chunk_by(|a, b| b.0 - a.0 < MAX_TRIAL_GAP).filter_map(|trials| {
                Some(dose.compare_levels(trials[0].0, baseline, average(trials)?, tracked.more_is_better))
            });
            responses
                .push(Response { endpoint: Endpoint::Measure { task, side, tracked }, repeats: repeats.collect() });
        }
        responses
    }

    /// The time from the last regular dose to the challenge's.
    pub fn get_washout(&self, challenge: &StoredChallenge) -> Option<TimeDelta> {
        let last_dose_at = self.visits.iter().find(|visit| visit.id == challenge.visit)?.dose_at?;
        Some(challenge.dose.at - last_dose_at).filter(|washout| *washout > TimeDelta::zero())
    }
}

impl Clinic {
    /// The visit's medication state becomes "between" until it is observed again. A second dose for one visit
    /// corrects the first.
    pub fn give_dose(&self, patient: PatientId, dose: &Dose) -> Result<ChallengeId> {
        let dose = Dose { drug: filled("drug", &dose.drug)?.into(), ..dose.clone() };
        require(
            dose.minutes.is_sorted_by(|a, b| a < b)
                && (1..=20).contains(&dose.minutes.len())
                && dose.minutes.iter().all(|minutes| (1..=720).contains(minutes)),
            || "plan 1 to 20 repeats, at rising minutes from 1 to 720".into(),
        )?;
        require(dose.at <= now(), || "give the time at which the dose was swallowed, not a later one".into())?;
        let history =
            self.read(Action::AddRecording, |db| Histories::unjudged(db)?.of(db, patients::stored(db, patient)?))?;
        let visit_id = history
            .visit_on(dose.at.date_naive())
            .map(|visit| visit.id)
            .filter(|visit_id| !history.compute_responses(*visit_id, &dose).is_empty())
            .ok_or_else(|| {
                Error::Refused("record the baseline first: a bedside scale or a recording, earlier that day".into())
            })?;
        let dose_json = serde_json::to_string(&dose)?;
        self.write(Action::AddRecording, |db, notes| {
            let id = match db.challenges_of(patient)?.into_iter().find(|challenge| challenge.visit == visit_id) {
                Some(StoredChallenge { id, dose: old, .. }) => {
                    let reason = format!("it was {} mg at {}", old.mg, old.at.format("%H:%M"));
                    let subject = format!("challenge {id}");
                    let correction =
                        self.begin_correction(db, notes, [patient; 2], subject, "changed the dose of", &reason)?;
                    db.correct(correction, Columns::ChallengeDose, id.0, serde_json::json!([dose_json]))?;
                    id
                }
                None => {
                    let visit = db.visit(visit_id)?;
                    let treatment = Treatment { medication: Medication::Between, ..visit.treatment };
                    db.put_visit(&Visit { treatment, ..visit })?;
                    db.add_challenge(visit_id, &dose)?
                }
            };
            notes.push(patient_note(patient, format!("challenge {id}"), &dose_json));
            Ok(id)
        })
    }

    /// Stops its reminders.
    pub fn end_challenge(&self, challenge: &StoredChallenge) -> Result<()> {
        self.write(Action::AddRecording, |db, notes| {
            notes.push(patient_note(challenge.patient, format!("challenge {}", challenge.id), "ended"));
            require(db.end_challenge(challenge.id)?, || "it has already ended".into())
        })
    }
}
