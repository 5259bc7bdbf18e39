//! Recordings and assessments as the values that they hold.

use std::borrow::Cow;
use std::collections::HashMap;

use chrono::NaiveDate;

use super::mask::Mask;
use crate::care::programming::Lead;
use crate::clinic::{Entry, Form, course};
use crate::domain::{Moment, PatientId, RecordingId, VisitId};
use crate::exchange::{Event, Kind, Trial, Value};
use crate::measure::{METHOD_VERSION, Reading};
use crate::presentation::describe_missing_reason;
use crate::registry::{Db, StoredChallenge, StoredPrescription, StoredProgramming};

fn points(kind: Kind, name: String, label: impl Into<Cow<'static, str>>, outcome: Result<f64, String>) -> Value {
    let (name, label) = (name.into(), label.into());
    Value { kind, name, label, side: None, outcome, unit: "points", interval: None, by: String::new(), version: None }
}

/// What one patient's events happened under.
pub struct Care {
    drugs: Vec<StoredPrescription>,
    challenges: Vec<StoredChallenge>,
    trials: HashMap<RecordingId, Trial>,
}

impl Care {
    pub fn of(db: Db, patient: PatientId) -> crate::clinic::Result<Self> {
        let mut trials = HashMap::new();
        for StoredProgramming { id, lead: Lead { hemisphere, unit, .. }, .. } in db.programmings_of(patient)? {
            for own in db.trials_of(id)? {
                let (setting, side_effect, is_lasting) = (own.setting, own.side_effect, own.is_lasting);
                trials.insert(own.recording, Trial { hemisphere, unit, setting, side_effect, is_lasting });
            }
        }
        Ok(Self { drugs: db.prescriptions_of(patient)?, challenges: db.challenges_of(patient)?, trials })
    }

    pub fn levodopa_equivalent_mg(&self, day: NaiveDate) -> Option<f64> {
        let takes_any = self.drugs.iter().any(|drug| drug.content.is_taken_on(day));
        let equivalent = course::equivalent_on(&self.drugs, day);
        (takes_any && equivalent.unknown_drugs.is_empty()).then_some(equivalent.mg)
    }

    fn event(&self, visit: VisitId, at: Moment, last_dose: Option<Moment>, mask: &Mask) -> Event {
        let dose = self.challenges.iter().find(|challenge| challenge.visit == visit).map(|challenge| &challenge.dose);
        let minutes_since_dose = dose.map(|dose| dose.at).or(last_dose).map(|dosed| (at - dosed).num_minutes() as f64);
        Event { at: mask.time(at), minutes_since_dose, challenge_mg: dose.map(|dose| dose.mg), ..Event::default() }
    }
}

pub fn of_entry(Entry { recording, analysis, scores, ratings }: Entry, care: &mut Care, mask: &Mask) -> Event {
    let (context, verdict) = (recording.context, analysis.as_ref().map(|analysis| analysis.quality.verdict));
    let unable = recording.inability.map(|why| Value {
        unit: "",
        ..points(Kind::Attempt, "unable".into(), "Why the task was not performed", Err(why.to_string()))
    });
    let measure = |Reading { measure, value }| Value {
        name: measure.name.into(),
        unit: measure.unit,
        version: Some(METHOD_VERSION),
        ..points(Kind::Measure, String::new(), measure.label, value.map_err(describe_missing_reason))
    };
    let ratings = ratings.into_iter().map(|graded| {
        // A rater's reason is free text.
        let (target, outcome) = (graded.target.to_string(), graded.rating.value.ok_or("cannot rate".into()));
        let value = points(Kind::Rating, target.clone(), format!("A rater's grade on {target}"), outcome);
        Value { by: mask.rater(&graded.rating.rater), version: Some(graded.scale_version), ..value }
    });
    let scores = scores.into_iter().map(|scored| {
        let outcome = scored.score.as_ref().map(|score| score.value).ok_or(scored.absent_because.unwrap_or_default());
        let value =
            points(Kind::ModelScore, scored.target.clone(), format!("A model's score on {}", scored.target), outcome);
        Value { by: format!("model {}", scored.model), interval: scored.score.map(|own| (own.low, own.high)), ..value }
    });
    let measures = analysis.into_iter().flat_map(|analysis| analysis.readings).map(measure);
    Event {
        id: mask.event(recording.uuid),
        trial: care.trials.remove(&recording.id),
        task: Some(context.task),
        side: Some(context.side),
        treatment: context.treatment,
        verdict,
        values: unable.into_iter().chain(measures).chain(ratings).chain(scores).collect(),
        ..care.event(recording.visit, context.at, recording.dose_at, mask)
    }
}

pub fn of_form(form: &Form, care: &Care, mask: &Mask) -> Event {
    let (scale, content) = (&form.scale.definition, &form.assessment.content);
    let by = mask.rater(&content.rater);
    let value = |kind, name: &str, label: &str, outcome| Value {
        by: by.clone(),
        version: Some(scale.version),
        ..points(kind, format!("{}:{name}", scale.id), format!("{}: {label}", scale.name), outcome)
    };
    let fields = scale.fields().into_iter().zip(form.values()).map(|(field, grade)| Value {
        side: field.side(),
        ..value(Kind::Bedside, &field.id, &field.label(), grade.ok_or("not graded".into()))
    });
    let totals = form.totals().into_iter().map(|total| {
        let kind = if total.missing > 0 && total.points.is_some() { Kind::ProratedTotal } else { Kind::Total };
        value(kind, &total.name, &total.name, total.points.ok_or(total.to_string()))
    });
    Event {
        id: mask.event(form.assessment.uuid),
        treatment: content.treatment,
        values: fields.chain(totals).collect(),
        ..care.event(form.assessment.visit, content.at, None, mask)
    }
}
