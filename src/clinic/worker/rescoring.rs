//! Brings measures and scores up to date, after a change of method or of model.

use std::time::Instant;

use rayon::prelude::*;

use super::Steps;
use crate::clinic::{Result, recordings};
use crate::domain::{ModelId, RecordingId};
use crate::measure::Analysis;
use crate::model::Model;
use crate::registry::{Db, Job, JobState, Recording, Registry, Samples};

const BATCH: usize = 16;

#[derive(Default)]
pub struct Rescoring {
    models: Vec<(ModelId, Model)>,
    stale: Vec<RecordingId>,
}

impl Steps for Rescoring {
    fn step(&mut self, registry: &Registry, job: &Job) -> Result<()> {
        let started = Instant::now();
        if self.stale.is_empty() {
            // Ending in the write that finds nothing stale leaves no gap for a new model to slip through.
            self.stale = registry.write(|db| -> Result<_> {
                let stale = db.stale_recordings()?;
                db.advance_job(job.id, 0, stale.len(), 0.0)?;
                stale.is_empty().then(|| db.end_job(job.id, JobState::Done, None)).transpose()?;
                Ok(stale)
            })?;
            self.models =
                registry.read(|db| db.active_models(<crate::domain::Material as strum::VariantArray>::VARIANTS))?;
            return Ok(());
        }
        let batch: Vec<RecordingId> = self.stale.drain(..BATCH.min(self.stale.len())).collect();
        let load = |db: Db, id| Ok((recordings::stored(db, id)?, db.samples(id)?, db.get_stored_analysis(id)?));
        let loaded: Vec<_> = registry.read(|db| batch.iter().map(|id| load(db, *id)).collect::<Result<_>>())?;
        let work = |(recording, samples, known): (Recording, Samples, Option<Analysis>)| {
            let (recorded, is_new) = (samples.unpack()?, known.is_none());
            let analysis = known.unwrap_or_else(|| recorded.analyse(recording.context.task));
            let scores = recordings::scores(&self.models, &recorded, &analysis, &recording.context, recording.origin);
            Ok((recording.id, is_new.then_some(analysis), scores))
        };
        let results = loaded.into_par_iter().map(work).collect::<Result<Vec<_>>>()?;
        registry.write(|db| {
            for (id, analysis, scores) in &results {
                analysis.iter().try_for_each(|analysis| db.add_analysis(*id, analysis))?;
                scores.iter().try_for_each(|(model, score)| db.put_score(*id, *model, score))?;
            }
            db.take_in_hand(job.id, self.stale.first().copied())?;
            Ok(db.advance_job(job.id, batch.len(), self.stale.len(), started.elapsed().as_secs_f64())?)
        })
    }
}
