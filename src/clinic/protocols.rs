//! Getting ready to record: the protocol, and the devices that it needs.

use std::path::Path;
use std::sync::Arc;

use super::{Action, Clinic, Error, Result, filled, note};
use crate::device::Rig;
use crate::device::bench::Bench;
use crate::domain::protocol::{BUILT_IN, Protocol, Step, next_step};
use crate::domain::{PatientId, now};

/// A protocol with its devices open.
pub struct Examination {
    pub rig: Arc<Rig>,
    pub steps: Vec<Step>,
    /// Where it was left today.
    pub next: usize,
}

impl Clinic {
    /// The one that is booked for today comes first; or else the one last used with this patient, or with anyone.
    pub fn protocols(&self, patient: Option<PatientId>) -> Result<Vec<Protocol>> {
        self.read(Action::ListPatients, |db| {
            let own = db.protocol_definitions()?;
            let preferred_ids = db.list_preferred_protocols(patient, now().date_naive())?;
            let mut protocols: Vec<Protocol> = Vec::new();
            for definition in BUILT_IN.into_iter().chain(own.iter().map(String::as_str)) {
                let protocol = Protocol::parse(definition).map_err(Error::Refused)?;
                match protocols.iter_mut().find(|earlier| earlier.id == protocol.id) {
                    Some(earlier) => *earlier = protocol,
                    None => protocols.push(protocol),
                }
            }
            protocols
                .sort_by_key(|protocol| preferred_ids.iter().position(|id| *id == protocol.id).unwrap_or(usize::MAX));
            Ok(protocols)
        })
    }

    /// It takes the place of any with the same id.
    pub fn add_protocol(&self, path: &Path) -> Result<Protocol> {
        self.check(Action::AddProtocol)?;
        let definition = super::files::read_definition(path)?;
        let protocol = Protocol::parse(&definition).map_err(|problem| Error::in_file(path, problem))?;
        self.write(Action::AddProtocol, |db, notes| {
            notes.push(note("", &definition));
            Ok(db.put_protocol(filled("protocol's id", &protocol.id)?, &definition)?)
        })?;
        Ok(protocol)
    }

    pub fn bench(&self) -> Result<Bench> {
        self.check(Action::Devices)?;
        Ok(self.demo_bench.clone().map_or_else(|| Bench::load(&self.registry.home.0), Ok)?)
    }

    pub fn change_bench(&mut self, change: impl FnOnce(&mut Bench)) -> Result<()> {
        let mut bench = self.bench()?;
        change(&mut bench);
        match &mut self.demo_bench {
            Some(own) => *own = bench,
            None => bench.save(&self.registry.home.0)?,
        }
        Ok(())
    }

    /// Without a patient, it is practice.
    pub fn begin_examination(&self, protocol: &Protocol, patient: Option<PatientId>) -> Result<Examination> {
        crate::remote::require_local().map_err(|error| super::Error::Refused(error.to_string()))?;
        let rig = self.bench()?.open(protocol.device)?;
        let steps = protocol.steps(&rig.sites());
        super::error::require(!steps.is_empty(), || {
            "no sensor has a site that this protocol needs; assign them under Devices".into()
        })?;
        steps.iter().try_for_each(|step| rig.check_fit(step.exercise.task))?;
        let done = |patient| {
            self.read(Action::AddRecording, |db| Ok(db.steps_done(patient, &protocol.id, now().date_naive())?))
        };
        let next = next_step(&steps, &patient.map(done).transpose()?.unwrap_or_default());
        Ok(Examination { rig: Arc::new(rig), steps, next })
    }
}
