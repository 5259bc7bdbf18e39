//! Wearables and trackers: the verdict on their signals, and tremor or movement as the task has it.

mod even;
mod gait;
mod held;
mod movement;
mod plausibility;
mod power;
mod repetition;
mod signals;
mod tracker;

use movement::{Movement, Sensors};
pub use repetition::{Cycle, MovementSignal, Repetition};

use super::quality::RecordingIssue;
use super::{Analysis, Track};
use crate::domain::Task;
use crate::recording::Limb;
use signals::Signals;

/// Times run from the first sample that is not stale.
fn origin_s(limb: &Limb) -> f64 {
    crate::stats::extent(limb.sensors.iter().flat_map(|sensor| &sensor.time_s).copied()).0
}

pub fn analyse(limb: &Limb, task: Task) -> Analysis {
    let (limb, repairs) = limb.repaired();
    let of = if task.is_held_still() { Signals::new } else { Signals::surveyed };
    let signals: Vec<Signals> = limb.sensors.iter().map(of).collect();
    let mut analysis = Analysis {
        duration_s: signals.iter().map(|sensor| sensor.duration_s).fold(0.0, f64::max),
        rate_hz: signals.iter().filter_map(|sensor| sensor.rate_hz).reduce(f64::min),
        ..Analysis::default()
    };
    let duration_s = analysis.duration_s;
    analysis.quality.add_issue_if(duration_s < 3.0, RecordingIssue::RecordingTooShort { duration_s });
    for issue in signals.iter().flat_map(|sensor| sensor.list_issues(duration_s)) {
        analysis.quality.add_issue(issue);
    }
    movement::add_repair_issues(&mut analysis.quality, repairs);
    let sensors = Sensors::new(&limb, &signals, origin_s(&limb));
    if task.is_held_still() {
        held::add_tremor(&mut analysis, &signals, &sensors, task)
    } else {
        Movement::of(&sensors, task).add_to(&mut analysis, task)
    }
    analysis
}

pub fn cycles(limb: &Limb, task: Task) -> Repetition {
    let limb = limb.repaired().0;
    let signals: Vec<Signals> = limb.sensors.iter().map(Signals::surveyed).collect();
    Movement::of(&Sensors::new(&limb, &signals, origin_s(&limb)), task).found
}

/// The path of the sensor that moves most, to be looked at.
pub fn displacement(limb: &Limb) -> Track {
    let paths = limb.repaired().0.sensors.iter().filter_map(|sensor| Signals::new(sensor).path()).collect::<Vec<_>>();
    let energy = |track: &Track| {
        track.strokes.iter().map(|stroke| crate::stats::sd(&stroke.x).powi(2) * stroke.seconds()).sum::<f64>()
    };
    paths.into_iter().max_by(|a, b| energy(a).total_cmp(&energy(b))).unwrap_or_default()
}
