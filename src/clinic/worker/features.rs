//! One reservoir's features for many recordings, from the cache where they are there.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::clinic::Result;
use crate::domain::{JobId, RecordingId};
use crate::learn::reservoir::{FEATURE_BLOCKS, Reservoir, Signal};
use crate::measure::METHOD_VERSION;
use crate::measure::circle::reservoir_input;
use crate::recording::Recorded;
use crate::registry::{Cache, Registry, Samples};

/// Few enough that their samples fit in memory, and enough that a commit is a small part of the work.
const BATCH: usize = 128;

pub struct Features {
    cache: Cache,
    signals: HashMap<RecordingId, Option<Signal>>,
}

/// What `derive` makes of each recording's samples.
pub fn derived<T: Send>(
    registry: &Registry,
    ids: &[RecordingId],
    derive: impl Fn(&Recorded) -> T + Sync,
) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for batch in ids.chunks(BATCH) {
        let samples: Vec<Samples> = registry.read(|db| batch.iter().map(|id| db.samples(*id)).collect())?;
        all.extend(samples.into_par_iter().map(|samples| Ok(derive(&samples.unpack()?))).collect::<Result<Vec<_>>>()?);
    }
    Ok(all)
}

impl Features {
    pub fn new(registry: &Registry) -> Result<Self> {
        Ok(Self { cache: Cache::open(registry)?, signals: HashMap::new() })
    }

    pub fn of(
        &mut self,
        registry: &Registry,
        job: JobId,
        reservoir: &Reservoir,
        ids: &[RecordingId],
    ) -> Result<Vec<Vec<f32>>> {
        let key = blake3::hash(&serde_json::to_vec(&(METHOD_VERSION, reservoir))?).into();
        let mut known = self.cache.features(&key)?;
        let missing: Vec<RecordingId> = ids.iter().copied().filter(|id| !known.contains_key(id)).collect();
        let mut fresh = Vec::new();
        for batch in missing.chunks(BATCH) {
            registry.write(|db| db.take_in_hand(job, Some(batch[0])))?;
            let unread: Vec<RecordingId> = batch.iter().copied().filter(|id| !self.signals.contains_key(id)).collect();
            self.signals.extend(
                unread.iter().copied().zip(derived(registry, &unread, |recorded| reservoir_input(&recorded.track()))?),
            );
            let signals = &self.signals;
            let absent = || vec![f32::NAN; FEATURE_BLOCKS.len() * reservoir.size()];
            let of =
                |id: &RecordingId| (*id, signals[id].as_ref().map_or_else(absent, |signal| reservoir.features(signal)));
            fresh.par_extend(batch.par_iter().map(of));
        }
        self.cache.keep(&key, &fresh)?;
        known.extend(fresh);
        Ok(ids.iter().filter_map(|id| known.remove(id)).collect())
    }
}
