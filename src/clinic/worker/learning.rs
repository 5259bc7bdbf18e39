//! The jobs that end in a stored model: training one, and checking one from another clinic.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Steps;
use super::features::{Features, derived};
use crate::clinic::error::require;
use crate::clinic::{Error, Result, labels, note};
use crate::domain::RecordingId;
use crate::model::{self, Card, Ensemble, Fitted, Fold, Labelled, Model, Preset, Shortfall, Study, Training};
use crate::recording::Recorded;
use crate::registry::{Job, JobState, Registry};
use crate::stats::mean;

const CHECKED_AT_ONCE: usize = 16;
/// Quick steps are committed together, since each commit waits for the disk.
const BETWEEN_COMMITS: Duration = Duration::from_millis(50);

/// Fixed when the job is queued, so that it gives the same model however often it is interrupted.
#[derive(Serialize, Deserialize)]
pub struct Input {
    pub training: Training,
    pub imported: Option<Model>,
}

impl Input {
    pub fn steps(&self) -> usize {
        if self.imported.is_some() {
            self.training.cases.len().div_ceil(CHECKED_AT_ONCE)
        } else {
            self.training.steps()
        }
    }
}

trait Method {
    type Outcome: Serialize + DeserializeOwned;

    /// Those of the step `first`, and of as many after it as are best done together.
    fn outcomes(
        &mut self,
        registry: &Registry,
        job: &Job,
        training: &Training,
        first: usize,
    ) -> Result<Vec<Self::Outcome>>;
    fn error_so_far(&self, training: &Training, done: &[Self::Outcome]) -> f64;
    fn finish(&self, training: &Training, done: &[Self::Outcome]) -> Option<(Model, Card)>;
}

struct Learning<M: Method> {
    method: M,
    training: Training,
    done: Vec<M::Outcome>,
}

pub(super) fn resume(registry: &Registry, job: &Job) -> Result<Box<dyn Steps>> {
    fn with<M: Method + 'static>(method: M, training: Training, stored: &[Vec<u8>]) -> Result<Box<dyn Steps>> {
        let done = stored.iter().skip(1).map(|bytes| serde_json::from_slice(bytes)).collect::<Result<_, _>>()?;
        Ok(Box::new(Learning { method, training, done }))
    }
    let stored = registry.read(|db| db.job_steps(job.id))?;
    match serde_json::from_slice(stored.first().map_or(&[], Vec::as_slice))? {
        Input { training, imported: Some(model) } => with(Check(model), training, &stored),
        Input { training, imported: None } => match &training.recipe.method {
            model::Method::Preset(preset) => with(Train(*preset, Features::new(registry)?), training, &stored),
            model::Method::Plan(plan) => {
                let curves = |recorded: &Recorded| plan.curves.of(&recorded.track(), plan.wanted_curves());
                let wanted = if plan.wanted_curves().is_empty() { Vec::new() } else { ids(&training.cases) };
                let curves: Option<Vec<_>> = derived(registry, &wanted, curves)?.into_iter().collect();
                let curves = curves
                    .ok_or_else(|| Error::Refused("a spiral has too little unbroken drawing; withdraw it".into()))?;
                with(training.study(plan, &curves), training, &stored)
            }
        },
    }
}

impl<M: Method> Steps for Learning<M> {
    fn step(&mut self, registry: &Registry, job: &Job) -> Result<()> {
        let (started, steps, mut fresh) = (Instant::now(), job.steps as usize, Vec::new());
        if self.done.len() >= steps {
            return self.publish(registry, job);
        }
        while self.done.len() < steps && started.elapsed() < BETWEEN_COMMITS {
            for outcome in self.method.outcomes(registry, job, &self.training, self.done.len())? {
                let (step, bytes) = (self.done.len(), serde_json::to_vec(&outcome)?);
                self.done.push(outcome);
                fresh.push((step, bytes, self.method.error_so_far(&self.training, &self.done)));
            }
        }
        registry.write(|db| {
            fresh.iter().try_for_each(|(step, bytes, error)| db.keep_step(job.id, *step, bytes, *error))?;
            Ok(db.advance_job(job.id, fresh.len(), steps - self.done.len(), started.elapsed().as_secs_f64())?)
        })
    }
}

impl<M: Method> Learning<M> {
    fn publish(&self, registry: &Registry, job: &Job) -> Result<()> {
        let too_few = || Error::Refused("too few drawings could be scored to judge the model; rate more".into());
        let (model, card) = self.method.finish(&self.training, &self.done).ok_or_else(too_few)?;
        let (file, cases) = (model.to_bytes()?, &self.training.cases);
        registry.write(|db| {
            let permitted: HashSet<_> =
                labels::permitted(db, &self.training.recipe)?.iter().map(|one| one.id).collect();
            require(cases.iter().flat_map(|case| &case.recordings).all(|id| permitted.contains(id)), || {
                "a recording or a patient's consent was withdrawn meanwhile; train again".into()
            })?;
            if db.end_job(job.id, JobState::Done, None)? {
                let is_imported = matches!(job.work, crate::registry::Work::Check(_));
                let id = db.add_model(&model, &file, &card, cases, is_imported)?;
                db.set_job_model(job.id, id)?;
                db.audit(job.account, "store-model", note(format!("model {id}"), format!("job {}", job.id)))?;
            }
            Ok(())
        })
    }
}

fn ids(cases: &[Labelled]) -> Vec<RecordingId> {
    cases.iter().map(|case| case.recordings[0]).collect()
}

struct Train(Preset, Features);

impl Method for Train {
    type Outcome = Fitted;

    fn outcomes(&mut self, registry: &Registry, job: &Job, training: &Training, step: usize) -> Result<Vec<Fitted>> {
        let reservoir = self.0.reservoir(training.recipe.seed, step);
        let features =
            reservoir.as_ref().map(|reservoir| self.1.of(registry, job.id, reservoir, &ids(&training.cases)));
        Ok(vec![Ensemble { training, preset: self.0 }.fit(step, reservoir, &features.transpose()?.unwrap_or_default())])
    }

    fn error_so_far(&self, training: &Training, done: &[Fitted]) -> f64 {
        Ensemble { training, preset: self.0 }.error_so_far(done)
    }

    fn finish(&self, training: &Training, done: &[Fitted]) -> Option<(Model, Card)> {
        Ensemble { training, preset: self.0 }.finish(done)
    }
}

impl Method for Study {
    type Outcome = Fold;

    fn outcomes(&mut self, _: &Registry, job: &Job, _: &Training, first: usize) -> Result<Vec<Fold>> {
        let end = (first + rayon::current_num_threads()).min(job.steps as usize);
        Ok((first..end).into_par_iter().map(|fold| self.fold(fold)).collect())
    }

    fn error_so_far(&self, _: &Training, done: &[Fold]) -> f64 {
        Study::error_so_far(self, done)
    }

    fn finish(&self, training: &Training, done: &[Fold]) -> Option<(Model, Card)> {
        training.finish(self, done)
    }
}

struct Check(Model);

impl Method for Check {
    /// An answer for each case of a batch, where there is one.
    type Outcome = Vec<Option<Vec<f64>>>;

    fn outcomes(
        &mut self,
        registry: &Registry,
        job: &Job,
        training: &Training,
        step: usize,
    ) -> Result<Vec<Self::Outcome>> {
        let batch = training.cases.chunks(CHECKED_AT_ONCE).nth(step).unwrap_or_default();
        registry.write(|db| db.take_in_hand(job.id, ids(batch).first().copied()))?;
        let pairs = batch.iter().zip(derived(registry, &ids(batch), |recorded| self.0.raw(recorded))?);
        Ok(vec![pairs.map(|(one, raw)| Some(self.0.answer(&one.case, &raw).ok()?.0)).collect()])
    }

    fn error_so_far(&self, training: &Training, done: &[Self::Outcome]) -> f64 {
        let (data, answers) = (training.labels(), done.iter().flatten().enumerate());
        let errors: Vec<f64> =
            answers.filter_map(|(row, answer)| Some(data.loss(row, answer.as_ref()?).sqrt())).collect();
        if errors.is_empty() { 0.0 } else { mean(&errors) }
    }

    fn finish(&self, training: &Training, done: &[Self::Outcome]) -> Option<(Model, Card)> {
        let pairs = done.iter().flatten().zip(&training.cases);
        let (answers, cases): (Vec<_>, Vec<_>) =
            pairs.filter_map(|(answer, case)| Some((answer.clone()?, case.clone()))).unzip();
        Shortfall::of(&cases, training.recipe.task).is_none().then_some(())?;
        Training { cases, ..training.clone() }.adopt(&self.0, &answers)
    }
}
