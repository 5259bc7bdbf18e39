//! Filing recordings.

use rayon::prelude::*;

use super::error::require;
use super::programming::insert_trial;
use super::{Action, Clinic, Entry, Error, Result, history, jobs, one_line, patient_note, patients};
use crate::domain::*;
use crate::measure::Analysis;

use crate::model::{Case, Model, NoScore, Score};
use crate::recording::Recorded;

use crate::registry::{Attempt, Context, Db, NewTrial, Recording, Samples, StoredPatient};

/// A recording on its way in.
pub struct Filing {
    pub context: Context,
    pub file_name: String,
    pub recorded: Recorded,
    pub is_incomplete: bool,
}

pub struct Filed {
    /// As it stands in the registry, which for a repeat is how it was first filed.
    pub entry: Entry,
    pub is_new: bool,
    pub file_name: String,
}

type Scores = Vec<(ModelId, Result<Score, NoScore>)>;

pub(super) fn stored(db: Db, id: RecordingId) -> Result<Recording> {
    db.recording(id)?.ok_or_else(|| Error::NotFound(format!("recording {id}"), "patient show"))
}

/// What each of `models` for this task makes of a drawing.
pub(super) fn scores(
    models: &[(ModelId, Model)],
    recorded: &Recorded,
    analysis: &Analysis,
    context: &Context,
    origin: Origin,
) -> Scores {
    let case = Case::new(analysis, context.task, &context.device, origin == Origin::Synthetic);
    let models = models.iter().filter(|(_, model)| model.recipe.task == Material::Task(context.task));
    models.map(|(id, model)| (*id, case.clone().and_then(|case| model.score(&case, &model.raw(recorded))))).collect()
}

/// Refuses what cannot be filed under this patient at this time.
pub(super) fn check_visit(db: Db, patient: &StoredPatient, at: Moment) -> Result<()> {
    let Patient { number, born, .. } = &patient.details;
    require(db.is_allowed(patient.id, Purpose::Care)?, || {
        format!("patient {number} has declined to be recorded; change their consent first")
    })?;
    let day = at.date_naive();
    let is_bare = chrono::NaiveTime::from_hms_opt(12, 0, 0) == Some(at.time());
    require(!is_bare || !db.challenges_of(patient.id)?.iter().any(|own| own.dose.at.date_naive() == day), || {
        format!("{day} has a levodopa challenge, so give the time too; for noon itself, write 12:00:01")
    })?;
    // A day's grace allows for a bare date, which means noon, and for other time zones.
    require(at <= now() + chrono::Days::new(1), || format!("{day} is in the future; correct the date"))?;
    require(born.is_none_or(|born| born <= day), || format!("patient {number} was born after {day}; correct the date"))
}

/// Stores a recording's measures and scores.
pub(super) fn keep_results(
    db: Db,
    id: RecordingId,
    analysis: &Analysis,
    scores: &Scores,
    by: AccountId,
) -> Result<Entry> {
    db.add_analysis(id, analysis)?;
    scores.iter().try_for_each(|(model, score)| db.put_score(id, *model, score))?;
    // A model may have been activated while it was being scored.
    if db.lacks_a_score(id)? {
        jobs::queue_rescore(db, by)?;
    }
    history::entry(db, &[], stored(db, id)?)
}

pub(super) fn origin_for(patient: &StoredPatient, otherwise: Origin) -> Origin {
    if patient.is_synthetic { Origin::Synthetic } else { otherwise }
}

impl Clinic {
    pub fn import(&self, patient: PatientId, filings: &[Filing]) -> Result<Vec<Filed>> {
        self.import_each(&filings.iter().map(|filing| (patient, filing)).collect::<Vec<_>>(), None)
    }

    /// Measures, scores and files them all, or none.
    pub fn import_each(&self, filings: &[(PatientId, &Filing)], trial: Option<&NewTrial>) -> Result<Vec<Filed>> {
        let tasks: Vec<Material> = filings.iter().map(|(_, filing)| Material::Task(filing.context.task)).collect();
        let (filings, models) = self.read(Action::AddRecording, |db| {
            let owned = filings.iter().map(|(patient, filing)| Ok((patients::stored(db, *patient)?, *filing)));
            Ok((owned.collect::<Result<Vec<_>>>()?, db.active_models(&tasks)?))
        })?;
        type Prepared = (Samples, Analysis, Scores);
        let prepare = |(patient, Filing { context, recorded, .. }): &(StoredPatient, &Filing)| -> Result<Prepared> {
            one_line("tablet's name", &context.device)?;
            let analysis = recorded.analyse(context.task);
            let scores = scores(&models, recorded, &analysis, context, origin_for(patient, Origin::File));
            Ok((Samples::pack(recorded)?, analysis, scores))
        };
        let prepared = filings.par_iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let filed = self.write(Action::AddRecording, |db, notes| {
            let file = |((patient, filing), prepared): (&(StoredPatient, &Filing), &Prepared)| {
                let (samples, analysis, scores) = prepared;
                let (Filing { context, file_name, .. }, origin) = (filing, origin_for(patient, Origin::File));
                check_visit(db, patient, context.at)?;
                if let Some(recording) = db.recording_of(samples)? {
                    let holder = patients::stored(db, recording.patient)?;
                    require(
                        holder.id == patient.id
                            || !notes.iter().any(|note| note.subject == format!("recording {}", recording.id)),
                        || format!("{file_name} is given for two patients; keep one of them. Nothing was imported"),
                    )?;
                    require(holder.id == patient.id, || {
                        let (id, number) = (recording.id, holder.details.number);
                        format!("{file_name} is already recording {id} of patient {number}; if that is wrong, move it")
                    })?;
                    require(trial.is_none(), || {
                        format!("{file_name} is already recording {}; record the new setting afresh", recording.id)
                    })?;
                    return Ok(Filed {
                        entry: history::entry(db, &[], recording)?,
                        is_new: false,
                        file_name: file_name.clone(),
                    });
                }
                let attempt =
                    if filing.is_incomplete { Attempt::Incomplete(samples) } else { Attempt::Complete(samples) };
                let id = db.add_recording(patient.id, context, (origin, file_name), attempt, self.account.id)?;
                notes.push(patient_note(patient.id, format!("recording {id}"), file_name));
                if let Some(trial) = trial {
                    insert_trial(db, notes, trial, id)?;
                }
                Ok(Filed {
                    entry: keep_results(db, id, analysis, scores, self.account.id)?,
                    is_new: true,
                    file_name: file_name.clone(),
                })
            };
            filings.iter().zip(&prepared).map(file).collect::<Result<Vec<_>>>()
        })?;
        self.wake_worker()?;
        Ok(filed)
    }

    /// Being unable to perform a task is a result.
    pub fn record_inability(
        &self,
        patient: PatientId,
        context: &Context,
        trial: Option<&NewTrial>,
        why: Inability,
    ) -> Result<RecordingId> {
        self.write(Action::AddRecording, |db, notes| {
            let patient = patients::stored(db, patient)?;
            check_visit(db, &patient, context.at)?;
            let source = (origin_for(&patient, Origin::Device), "");
            let id = db.add_recording(patient.id, context, source, Attempt::Unable(why), self.account.id)?;
            notes.push(patient_note(patient.id, format!("recording {id}"), format!("unable: {why}")));
            if let Some(trial) = trial {
                insert_trial(db, notes, trial, id)?;
            }
            Ok(id)
        })
    }
}

impl std::fmt::Display for Filed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Recording { id, context: Context { at, task, side, .. }, .. } = &self.entry.recording;
        let verb = if self.is_new { "Filed as" } else { "Not filed again: it is already" };
        let advice = if self.is_new { "" } else { " To file it with other details, withdraw that one first." };
        write!(f, "{verb} recording {id} ({side} {task}, {}).{advice}", at.date_naive())
    }
}
