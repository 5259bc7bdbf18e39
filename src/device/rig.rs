//! Several open devices on one clock. Each is read on a thread of its own, so that no busy screen loses a sample.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::simulator::Stage;
use super::{Error, Result, Source};
use crate::domain::{Modality, Site, Task};
use crate::recording::{Log, Sample, Stream};

/// What is kept between recordings, for the live view.
const RECENT_S: f64 = 12.0;
/// With the time that a write takes, a crash then loses under a second.
const KEEP_EVERY_S: f64 = 0.4;
/// A spiral is finished once the pen has been up for this long.
const LIFTED_S: f64 = 2.0;

#[derive(Default)]
struct Shared {
    samples: Vec<Sample>,
    is_taking: bool,
    lost: Option<String>,
    /// For each device.
    notices: Vec<Vec<String>>,
}

pub struct Rig {
    pub streams: Vec<Stream>,
    /// A tablet's width and height.
    pub area_mm: Option<(f64, f64)>,
    /// Where a tablet's template lies.
    pub centre_mm: (f64, f64),
    /// What drives the devices, where they are simulated.
    pub stage: Option<Stage>,
    opened: Instant,
    shared: Arc<Mutex<Shared>>,
    is_closing: Arc<AtomicBool>,
    readers: Vec<JoinHandle<()>>,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub task: Task,
    pub seconds: f64,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Complete,
    /// With the reason.
    CutOff(String),
}

fn locked(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Rig {
    /// Each source comes with the site of each of its streams, where that is known.
    pub(super) fn new(sources: Vec<(Box<dyn Source>, Vec<Site>)>) -> Self {
        let (shared, is_closing) = (Arc::new(Mutex::new(Shared::default())), Arc::new(AtomicBool::new(false)));
        let (opened, mut streams, mut readers) = (Instant::now(), Vec::new(), Vec::new());
        locked(&shared).notices = sources.iter().map(|(source, _)| source.notices()).collect();
        for (device, (mut source, sites)) in sources.into_iter().enumerate() {
            let (first, shared, is_closing) = (streams.len(), shared.clone(), is_closing.clone());
            let sited =
                |(place, stream): (usize, Stream)| Stream { site: sites.get(place).copied().or(stream.site), ..stream };
            streams.extend(source.streams().into_iter().enumerate().map(sited));
            readers.push(std::thread::spawn(move || {
                let (mut arrived, mut outcome) = (Vec::new(), Ok(()));
                while outcome.is_ok() && !is_closing.load(Ordering::Relaxed) {
                    outcome = source.read(&mut arrived);
                    let mut shared = locked(&shared);
                    let arrival_s = opened.elapsed().as_secs_f64();
                    shared.samples.extend(arrived.drain(..).map(|one| Sample {
                        stream: first + one.stream,
                        arrival_s,
                        ..one
                    }));
                    if !shared.is_taking
                        && shared.samples.first().is_some_and(|one| one.arrival_s < arrival_s - 2.0 * RECENT_S)
                    {
                        shared.samples.retain(|one| one.arrival_s > arrival_s - RECENT_S);
                    }
                    shared.notices[device] = source.notices();
                    shared.lost = shared.lost.take().or(outcome.as_ref().err().map(Error::to_string));
                }
            }));
        }
        Self { streams, area_mm: None, centre_mm: (0.0, 0.0), stage: None, opened, shared, is_closing, readers }
    }

    pub fn modality(&self) -> Modality {
        self.streams.first().map_or(Modality::Pen, |stream| stream.modality)
    }

    pub fn sites(&self) -> Vec<Site> {
        self.streams.iter().filter_map(|stream| stream.site).collect()
    }

    /// The kinds of device, which is what a model must have seen before.
    pub fn kinds(&self) -> String {
        let kinds: std::collections::BTreeSet<&str> = self.streams.iter().map(|stream| stream.model.as_str()).collect();
        kinds.into_iter().collect::<Vec<_>>().join(" + ")
    }

    pub fn now_s(&self) -> f64 {
        self.opened.elapsed().as_secs_f64()
    }

    /// Why a device has stopped, if one has.
    pub fn lost(&self) -> Option<String> {
        locked(&self.shared).lost.clone()
    }

    pub fn notices(&self) -> Vec<String> {
        locked(&self.shared).notices.concat()
    }

    pub fn since(&self, from_s: f64) -> Log {
        let samples = &locked(&self.shared).samples;
        Log {
            streams: self.streams.clone(),
            samples: samples[samples.partition_point(|one| one.arrival_s < from_s)..].to_vec(),
        }
    }

    /// A sensor whose driver is still trying to bring it back.
    fn silent_sensor(&self, now_s: f64) -> Option<String> {
        let lately = self.since(now_s - 1.0).samples;
        let is_silent = |(place, stream): &(usize, &Stream)| {
            stream.modality != Modality::Pen && lately.iter().all(|one| one.stream != *place)
        };
        let (_, stream) = self.streams.iter().enumerate().find(is_silent)?;
        Some(Error::Lost(format!("the {}", stream.model)).to_string())
    }

    /// Refuses a template that runs off the tablet.
    pub fn check_fit(&self, task: Task) -> Result<()> {
        let (Some((width_mm, height_mm)), Some(template_mm)) = (self.area_mm, task.template_mm()) else {
            return Ok(());
        };
        let (x, y) = self.centre_mm;
        if [x, y, width_mm - x, height_mm - y].iter().all(|room_mm| *room_mm >= template_mm / 2.0) {
            return Ok(());
        }
        let remedy = if width_mm.min(height_mm) < template_mm {
            "choose the small circle"
        } else {
            "centre it, and locate it again"
        };
        Err(Error::Unusable(format!(
            "the {template_mm} mm template runs off this {width_mm:.0} by {height_mm:.0} mm tablet; {remedy}"
        )))
    }

    /// Records until the plan is done, `should_stop` says so, or a device is lost. `keep` gets every sample, in order,
    /// soon after it arrives.
    pub fn take<E>(
        &self,
        plan: Plan,
        should_stop: impl Fn() -> bool,
        mut keep: impl FnMut(&[Sample]) -> Result<(), E>,
    ) -> Result<Ending, E> {
        self.stage.iter().for_each(|stage| stage.perform(plan));
        let mut kept = {
            let mut shared = locked(&self.shared);
            shared.is_taking = true;
            shared.samples.len()
        };
        let (from_s, mut kept_s, mut touched_s) = (self.now_s(), self.now_s(), None);
        let outcome = loop {
            std::thread::sleep(Duration::from_millis(20));
            let now_s = self.now_s();
            let has_lifted = plan.task == Task::Spiral
                && touched_s.is_some_and(|(first_s, last_s)| last_s - first_s > 3.0 && now_s - last_s > LIFTED_S);
            let is_done = now_s - from_s >= plan.seconds || has_lifted || should_stop();
            let lost = self.lost().or_else(|| is_done.then(|| self.silent_sensor(now_s)).flatten());
            let ending = lost.map(Ending::CutOff).or(is_done.then_some(Ending::Complete));
            if ending.is_some() || now_s - kept_s >= KEEP_EVERY_S {
                let fresh = locked(&self.shared).samples[kept..].to_vec();
                for touch in fresh.iter().filter(|sample| sample.touch_mm().is_some()) {
                    touched_s.get_or_insert((touch.arrival_s, 0.0)).1 = touch.arrival_s;
                }
                (kept, kept_s) = (kept + fresh.len(), now_s);
                if let Err(error) = keep(&fresh) {
                    break Err(error);
                }
            }
            if let Some(ending) = ending {
                break Ok(ending);
            }
        };
        locked(&self.shared).is_taking = false;
        outcome
    }
}

impl Drop for Rig {
    /// The ports are free, and the pen is the desktop's again, by the time this returns.
    fn drop(&mut self) {
        self.is_closing.store(true, Ordering::Relaxed);
        self.readers.drain(..).for_each(|reader| _ = reader.join());
    }
}
