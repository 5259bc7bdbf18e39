//! Recording live into the registry. It runs on a thread with its own connection, so no screen can hold it up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use super::recordings::{self, check_visit, origin_for};
use super::{Action, Clinic, Entry, Error, Result, patient_note, patients};
use crate::device::{Ending, Plan, Rig};
use crate::domain::{Origin, PatientId, RecordingId, Status, Verdict};
use crate::measure::{Analysis, View};
use crate::recording::{Log, Recorded};
use crate::registry::{Attempt, Context, NewTrial, Registry, StoredPatient};
use crate::report::findings;

const LOCK: &str = "capture";

/// A recording under way. Dropping it stores what has come and leaves it unsealed, to be offered at the next start.
pub struct Capture {
    should_stop: Arc<AtomicBool>,
    is_abandoned: Arc<AtomicBool>,
    thread: Option<JoinHandle<Result<Taken>>>,
}

/// A recording that has ended.
pub struct Taken {
    /// `None` in practice.
    pub id: Option<RecordingId>,
    pub verdict: Verdict,
    pub sentences: Vec<String>,
    pub view: View,
}

impl Capture {
    /// Ends it now, as complete.
    pub fn stop(&self) {
        self.should_stop.store(true, Ordering::Relaxed);
    }

    /// `None` until it has ended.
    pub fn outcome(&mut self) -> Option<Result<Taken>> {
        let joined = self.thread.take_if(|thread| thread.is_finished())?.join();
        Some(joined.unwrap_or_else(|_| Err(Error::Refused("a fault stopped the recording; please report this".into()))))
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
        self.stop();
        self.thread.take().into_iter().for_each(|thread| _ = thread.join());
    }
}

impl Taken {
    fn new(
        id: Option<RecordingId>,
        view: View,
        analysis: &Analysis,
        mut sentences: Vec<String>,
        ending: Ending,
    ) -> Self {
        let verdict = if ending == Ending::Complete { analysis.quality.verdict } else { Verdict::Retake };
        if let Ending::CutOff(reason) = ending {
            sentences.insert(0, format!("Stopped early: {reason}."));
        }
        Self { id, verdict, sentences, view }
    }
}

fn nothing_came(ending: Ending) -> Error {
    match ending {
        Ending::CutOff(reason) => Error::Refused(reason),
        Ending::Complete => crate::device::Error::NothingCame.into(),
    }
}

impl Clinic {
    /// Starts recording. Without a patient it is practice, and nothing is stored.
    pub fn capture(
        &self,
        rig: Arc<Rig>,
        patient: Option<PatientId>,
        context: Context,
        trial: Option<&NewTrial>,
        seconds: f64,
    ) -> Result<Capture> {
        let (should_stop, is_abandoned) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
        let (stop, abandon, plan) = (should_stop.clone(), is_abandoned.clone(), Plan { task: context.task, seconds });
        let should_stop_now = move || stop.load(Ordering::Relaxed);
        let Some(patient) = patient else {
            let thread = std::thread::spawn(move || {
                let mut log = Log { streams: rig.streams.clone(), samples: Vec::new() };
                let ending = rig.take(plan, should_stop_now, |samples| {
                    log.samples.extend(samples);
                    Ok::<_, Error>(())
                })?;
                let recorded = log.recorded();
                let analysis = recorded.analyse(plan.task);
                Ok(Taken::new(None, View::of(&recorded, plan.task), &analysis, findings::sentences(&analysis), ending))
            });
            return Ok(Capture { should_stop, is_abandoned, thread: Some(thread) });
        };
        let lock = self.registry.home.try_lock(LOCK)?;
        let lock = lock.ok_or_else(|| Error::Refused("another session is recording; wait for it to end".into()))?;
        let registry = Registry::open(&self.registry.home, self.registry.key.clone())?;
        let clinic = Self { worker_program: self.worker_program.clone(), ..Self::of(registry, self.account.clone()) };
        let id = self.write(Action::AddRecording, |db, notes| {
            let patient = patients::stored(db, patient)?;
            check_visit(db, &patient, context.at)?;
            let origin = if rig.stage.is_some() { Origin::Synthetic } else { origin_for(&patient, Origin::Device) };
            let id = db.add_recording(
                patient.id,
                &context,
                (origin, ""),
                Attempt::Capturing(&rig.streams),
                self.account.id,
            )?;
            notes.push(patient_note(patient.id, format!("recording {id}"), "live"));
            if let Some(trial) = trial {
                super::programming::insert_trial(db, notes, trial, id)?;
            }
            Ok(id)
        })?;
        let thread = std::thread::spawn(move || {
            let _lock = lock;
            let keep = |samples: &[_]| {
                if samples.is_empty() { Ok(()) } else { clinic.registry.write(|db| db.append_samples(id, samples)) }
            };
            let ending = rig.take(plan, should_stop_now, keep)?;
            super::error::require(!abandon.load(Ordering::Relaxed), || "it was abandoned".into())?;
            let status = if ending == Ending::Complete { Status::Complete } else { Status::Incomplete };
            let Some((entry, recorded, analysis)) = clinic.seal(id, status)? else { return Err(nothing_came(ending)) };
            Ok(Taken::new(
                Some(id),
                View::of(&recorded, entry.recording.context.task),
                &analysis,
                entry.sentences(),
                ending,
            ))
        });
        Ok(Capture { should_stop, is_abandoned, thread: Some(thread) })
    }

    /// Measures and scores what reached the disk. An attempt with no samples is withdrawn.
    fn seal(&self, id: RecordingId, status: Status) -> Result<Option<(Entry, Recorded, Analysis)>> {
        let read = |db: crate::registry::Db| {
            let recording = recordings::stored(db, id)?;
            let models = db.active_models(&[crate::domain::Material::Task(recording.context.task)])?;
            Ok((recording, db.samples(id)?, models))
        };
        let (recording, samples, models) = self.read(Action::AddRecording, read)?;
        let Some(samples) = samples.sealed()? else {
            return self.withdraw_recording(id, "nothing was captured").map(|()| None);
        };
        let recorded = samples.unpack()?;
        let analysis = recorded.analyse(recording.context.task);
        let scores = recordings::scores(&models, &recorded, &analysis, &recording.context, recording.origin);
        let entry = self.write(Action::AddRecording, |db, notes| {
            db.seal(id, &samples, status)?;
            notes.push(patient_note(recording.patient, format!("recording {id}"), status.to_string()));
            recordings::keep_results(db, id, &analysis, &scores, self.account.id)
        })?;
        self.wake_worker().map(|()| Some((entry, recorded, analysis)))
    }

    /// Seals, as incomplete, each capture that a crash or a closed terminal cut off, and gives it with its patient.
    pub fn recover_captures(&self) -> Result<Vec<(StoredPatient, Entry)>> {
        let unsealed = || self.read(Action::AddRecording, |db| Ok(db.unsealed()?));
        // One that is under way holds the lock.
        let lock = if unsealed()?.is_empty() { None } else { self.registry.home.try_lock(LOCK)? };
        let mut recovered = Vec::new();
        for recording in if lock.is_some() { unsealed()? } else { Vec::new() } {
            let patient = self.read(Action::AddRecording, |db| patients::stored(db, recording.patient))?;
            recovered.extend(self.seal(recording.id, Status::Incomplete)?.map(|(entry, ..)| (patient, entry)));
        }
        Ok(recovered)
    }
}
