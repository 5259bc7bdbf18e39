//! Keeps a FHIR server up to date, through the outbox.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::selection::Selection;
use crate::clinic::{Action, Clinic, Error, Result, note, patients};
use crate::domain::PatientId;
use crate::domain::text::counted;
use crate::exchange::fhir;
use crate::exchange::fhir_server::{Failure, Server};
use crate::registry::{Db, Destination, ExportOptions, Parcel};

/// Patients whose changes are queued in one write.
const BATCH: usize = 100;

/// Counts of visits.
#[derive(Default, serde::Serialize)]
pub struct Pushed {
    pub sent: usize,
    pub unchanged: usize,
    /// Still in the outbox, for the next push.
    pub waiting: usize,
    pub problems: Vec<String>,
    #[serde(skip)]
    left_out: String,
    #[serde(skip)]
    is_down: bool,
}

impl std::fmt::Display for Pushed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { sent, unchanged, waiting, problems, left_out, .. } = self;
        write!(f, "Sent {}; {unchanged} unchanged; {waiting} in the outbox.{left_out}", counted(*sent, "visit"))?;
        problems.iter().take(20).try_for_each(|problem| write!(f, "\n{problem}"))
    }
}

fn unpacked(parcel: &Parcel) -> Result<Vec<Value>> {
    Ok(serde_json::from_slice(&zstd::decode_all(parcel.resources.as_slice())?).map_err(std::io::Error::from)?)
}

/// Each visit of theirs that differs from the outbox's. What no longer stands stays in it, retracted.
fn changes(db: Db, selection: &Selection, to: Destination, id: PatientId) -> Result<Vec<(String, Vec<u8>)>> {
    let mut visits = BTreeMap::new();
    let person = selection.visits_of(id, |person, visit| {
        let resources = fhir::visit(person, visit);
        visits.insert(fhir::url(&resources[0]).to_owned(), resources);
        Ok(())
    })?;
    let mut before = BTreeMap::new();
    for parcel in db.parcels(to, id)? {
        visits.entry(parcel.visit.clone()).or_default();
        before.insert(parcel.visit.clone(), unpacked(&parcel)?);
    }
    let (patient, mut changed) = (fhir::patient(&person), Vec::new());
    for (visit, mut resources) in visits {
        let before = before.remove(&visit).unwrap_or_default();
        // A visit that was sent under a merged record, or an old pseudonym, never mentions the present patient.
        if !resources.is_empty() || before.iter().any(|old| fhir::url(old) == fhir::url(&patient)) {
            resources.insert(0, patient.clone());
        }
        let standing: HashSet<String> = resources.iter().map(|resource| fhir::url(resource).into()).collect();
        resources.extend(before.iter().filter(|old| !standing.contains(fhir::url(old))).cloned().map(fhir::retracted));
        if resources != before {
            changed.push((visit, zstd::encode_all(Value::from(resources).to_string().as_bytes(), 3)?));
        }
    }
    Ok(changed)
}

impl Clinic {
    /// The server that was last given something new.
    pub fn last_server(&self) -> Result<Option<String>> {
        self.read(Action::Push, |db| Ok(db.last_server()?))
    }

    /// Queues whatever has changed, and sends what is queued. Nothing is sent of a patient who no longer consents.
    pub fn push(&self, server: &Server, is_identified: bool, study: Option<String>) -> Result<Pushed> {
        self.wait_for_remeasuring()?;
        let options = &ExportOptions { is_identified, study, ..ExportOptions::default() };
        let (to, mut pushed) = ((server.base.as_str(), is_identified), Pushed::default());
        let (patients, left_out) = self.read(Action::Push, |db| {
            Selection::new(db, options, &self.progress).map(|all| (all.patients.clone(), all.left_out()))
        })?;
        let _alone = self
            .registry
            .home
            .try_lock("push")?
            .ok_or(Error::Refused("another push is running; wait for it".into()))?;
        self.log(Action::Push, note(format!("{} chosen, {}", patients.len(), options.manner()), &server.base))?;
        let underway = self.progress.begin(patients.len());
        for batch in patients.chunks(BATCH) {
            self.fill_outbox(batch, options, to)?;
            for id in batch {
                let read =
                    |db: Db| Ok(db.is_allowed(*id, options.purpose())?.then(|| db.parcels(to, *id)).transpose()?);
                for parcel in self.read(Action::Push, read)?.into_iter().flatten() {
                    self.progress.check()?;
                    match parcel.is_sent {
                        true => pushed.unchanged += 1,
                        false if pushed.is_down => pushed.waiting += 1,
                        false => self.deliver(server, *id, &parcel, &mut pushed)?,
                    }
                }
                underway.step()?;
            }
        }
        Ok(Pushed { left_out, ..pushed })
    }

    fn deliver(&self, server: &Server, patient: PatientId, parcel: &Parcel, pushed: &mut Pushed) -> Result<()> {
        let Err(failure) = server.send(unpacked(parcel)?) else {
            pushed.sent += 1;
            return self.write(Action::Push, |db, _| Ok(db.mark_sent(parcel)?));
        };
        (pushed.waiting, pushed.is_down) = (pushed.waiting + 1, !matches!(failure, Failure::Refused(_)));
        let number = self.read(Action::Push, |db| patients::stored(db, patient))?.details.number;
        pushed.problems.push(match pushed.is_down {
            true => format!("The server cannot be used: {failure}. Push again later."),
            false => format!("The server refused a visit of patient {number}: {failure}"),
        });
        Ok(())
    }

    fn fill_outbox(&self, batch: &[PatientId], options: &ExportOptions, to: Destination) -> Result<()> {
        let changed: Vec<_> = self.read(Action::Push, |db| {
            let selection = Selection::of_nobody(db, options, &self.progress)?;
            let allowed = |id: &&PatientId| db.is_allowed(**id, options.purpose()).unwrap_or(false);
            batch.iter().filter(allowed).map(|id| Ok((*id, changes(db, &selection, to, *id)?))).collect::<Result<_>>()
        })?;
        self.write(Action::Push, |db, _| {
            let mut all = changed.iter().flat_map(|(id, visits)| visits.iter().map(move |visit| (*id, visit)));
            Ok(all.try_for_each(|(id, (visit, resources))| db.queue_parcel(to, id, visit, resources))?)
        })
    }
}
