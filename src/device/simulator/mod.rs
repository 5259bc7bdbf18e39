//! Devices that exist only as their wire protocols, moved by the movement simulator. The real drivers run on them.

pub mod firmware;
mod serial;
mod tablet;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::bench::Chosen;
use super::tablet::{Found, Reports, Tablet};
use super::{Plan, Result};
use crate::domain::{Modality, Site, Task, words};
use crate::recording::Pen;
use crate::stats::Random;
use crate::synth::{Body, CENTRE_MM, Drawing};

words! {
    /// Those that happen once come three seconds into a recording.
    pub enum Fault {
        SplitFrames, Junk, Corruption, DroppedFrames, Bursts, Unplugged, PulledCable, ClockWrap, Restart, Saturation,
        PenLeaves, WrongTool, WrongMode, WrongBaud, LeftSettings, StuckRate, HemisphereFlip, Frozen,
    }
}

const FAULT_AT_S: f64 = 3.0;

/// What the simulated patient and devices do.
#[derive(Clone, Debug)]
pub struct Pretence {
    /// Its task and length come from each recording's plan.
    pub movement: Drawing,
    pub faults: Vec<Fault>,
    /// A Wacom's vendor and product.
    pub tablet_id: (u16, u16),
}

impl Default for Pretence {
    fn default() -> Self {
        Self {
            movement: Drawing { tremor_mm: 2.0, ..Drawing::default() },
            faults: Vec::new(),
            tablet_id: (0x056A, 0x0042),
        }
    }
}

impl Pretence {
    pub(super) fn tablet(&self) -> Option<Found> {
        Tablet::known(self.tablet_id.0, self.tablet_id.1).map(|tablet| Found { tablet, path: "simulated".into() })
    }
}

enum Act {
    /// Sensors lie still, and the pen rests on the tablet.
    Resting,
    Drawing(Pen),
    Moving(Body),
    /// The device at this place is shaken.
    Shaking(usize),
    /// The pen taps these places, in millimetres from the tablet's middle.
    Tapping(Vec<(f64, f64)>),
}

struct Scene {
    pretence: Pretence,
    /// With when it began.
    act: Mutex<(Act, Instant)>,
    is_over: AtomicBool,
}

/// Tells the simulated patient what to do. The devices vanish when it is dropped.
pub struct Stage(Arc<Scene>);

impl Drop for Stage {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::Relaxed);
    }
}

impl Stage {
    pub fn new(pretence: Pretence) -> Self {
        Self(Arc::new(Scene { pretence, act: Mutex::new((Act::Resting, Instant::now())), is_over: false.into() }))
    }

    fn begin(&self, act: Act) {
        *self.0.act() = (act, Instant::now());
    }

    pub(super) fn perform(&self, Plan { task, seconds }: Plan) {
        let seconds = if task == Task::Spiral { seconds.min(12.0) } else { seconds };
        let plan = Drawing { task, seconds, rate_hz: tablet::FINE_HZ, ..self.0.pretence.movement.clone() };
        self.begin(if task.template_mm().is_some() {
            Act::Drawing(plan.draw().pen)
        } else {
            Act::Moving(Body::new(&plan))
        });
    }

    pub fn shake(&self, device: usize) {
        self.begin(Act::Shaking(device));
    }

    pub fn tap(&self, places_mm: &[(f64, f64)]) {
        self.begin(Act::Tapping(places_mm.into()));
    }

    /// Starts a serial device on a pseudo-terminal, and gives that port's path.
    pub fn plug_in(&self, chosen: &Chosen, place: usize) -> Result<String> {
        serial::start(self.0.clone(), chosen, place)
    }

    pub(super) fn tablet(&self) -> Box<dyn Reports> {
        Box::new(tablet::Simulated::new(self.0.clone()))
    }
}

impl Scene {
    fn act(&self) -> MutexGuard<'_, (Act, Instant)> {
        self.act.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has(&self, fault: Fault) -> bool {
        self.pretence.faults.contains(&fault)
    }

    /// Whether the fault is wanted, and has been going for less than `lasting_s`.
    fn is_in(&self, fault: Fault, lasting_s: f64, at: Instant) -> bool {
        let (act, since) = &*self.act();
        let into_s = at.saturating_duration_since(*since).as_secs_f64() - FAULT_AT_S;
        self.has(fault) && matches!(act, Act::Drawing(_) | Act::Moving(_)) && (0.0..lasting_s).contains(&into_s)
    }

    fn sensed(&self, modality: Modality, site: Site, device: usize, at: Instant, random: &mut Random) -> [[f64; 3]; 2] {
        static STILL: std::sync::LazyLock<Body> = std::sync::LazyLock::new(|| {
            Body::new(&Drawing { task: Task::RestTremor, seconds: 20.0, ..Drawing::default() })
        });
        let (act, since) = &*self.act();
        let at_s = at.saturating_duration_since(*since).as_secs_f64();
        let [first, mut second] =
            if let Act::Moving(body) = act { body } else { &STILL }.sensed(modality, site, at_s, random);
        if matches!(act, Act::Shaking(shaken) if *shaken == device) {
            second[0] += 400.0 * (25.0 * at_s).sin();
        }
        [first, second]
    }

    /// The pen's place in millimetres from the tablet's middle, and its pressure; `None` while it is away.
    fn pen(&self, at: Instant) -> Option<(f64, f64, f64)> {
        let (act, since) = &*self.act();
        let at_s = at.saturating_duration_since(*since).as_secs_f64();
        match act {
            Act::Drawing(pen) => {
                let place = at_s * tablet::FINE_HZ;
                let between = |values: &[f64]| {
                    Some(
                        values.get(place as usize)? * (1.0 - place.fract())
                            + values.get(place as usize + 1)? * place.fract(),
                    )
                };
                Some((
                    between(&pen.x)? - CENTRE_MM.0,
                    between(&pen.y)? - CENTRE_MM.1,
                    pen.pressure.as_ref()?[place as usize],
                ))
            }
            Act::Tapping(places) => {
                places.get((at_s / 0.6) as usize).filter(|_| at_s % 0.6 > 0.4).map(|(x, y)| (*x, *y, 0.5))
            }
            _ => Some((0.02 * (at_s * 977.0).sin(), 0.0, 0.0)),
        }
    }
}
