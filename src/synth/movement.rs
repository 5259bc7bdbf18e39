//! A repeated movement with planted count, size, fading, pauses and hesitations.

use std::f64::consts::FRAC_PI_2;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::domain::Task;
use crate::stats::{Random, random};

/// Every task of movement starts with these still seconds.
pub const STILL_S: f64 = 3.0;
const PAUSE_S: f64 = 1.2;
/// The fraction of a stroke's duration at which its speed peaks: midway, or just before an impact.
const SMOOTH_PEAK_FRACTION: f64 = 0.5;
const IMPACT_PEAK_FRACTION: f64 = 0.85;
/// The phases at which a brisk tap is fully open and at which it makes contact.
const BRISK_OPEN_PHASE: f64 = 0.35;
const BRISK_CONTACT_PHASE: f64 = 0.7;
/// From an impact until the fingertip is back in contact.
const REBOUND_S: f64 = 0.07;

#[derive(Clone, Copy, Debug)]
pub struct Movement {
    pub hz: f64,
    /// Of the first cycle.
    pub size_deg: f64,
    /// The last cycle's size as a share of the first's.
    pub fade: f64,
    pub pauses: usize,
    pub hesitations: usize,
    /// The duration of a brisk tap's closing stroke, which ends in an impact. `None` gives smooth cycles.
    pub closing_s: Option<f64>,
    /// The rebound after a brisk tap's impact, as a fraction of the tap's size.
    pub rebound_fraction: f64,
}

impl Default for Movement {
    fn default() -> Self {
        Self { hz: 2.0, size_deg: 30.0, fade: 1.0, pauses: 0, hesitations: 0, closing_s: None, rebound_fraction: 0.0 }
    }
}

/// The end of one stroke.
#[derive(Clone, Copy, Debug)]
struct Knot {
    time_s: f64,
    value: f64,
    /// The fraction of the stroke's duration at which its speed peaks.
    peak_fraction: f64,
}

/// Knots joined by a quarter cosine of acceleration and one of deceleration.
#[derive(Clone, Debug, Default)]
pub struct Course(Vec<Knot>);

impl Course {
    pub fn at(&self, time_s: f64) -> f64 {
        let next = self.0.partition_point(|knot| knot.time_s <= time_s);
        let Some(from) = self.0[..next].last() else { return 0.0 };
        let Some(to) = self.0.get(next) else { return from.value };
        let (elapsed, peak) = ((time_s - from.time_s) / (to.time_s - from.time_s), to.peak_fraction);
        let progress = if elapsed < peak {
            peak * (1.0 - (FRAC_PI_2 * elapsed / peak).cos())
        } else {
            peak + (1.0 - peak) * (FRAC_PI_2 * (elapsed - peak) / (1.0 - peak)).sin()
        };
        from.value + (to.value - from.value) * progress
    }

    fn last(&self) -> f64 {
        self.0.last().map_or(0.0, |knot| knot.value)
    }

    /// Appends a smooth stroke to each pair of a time in seconds and a value.
    fn add_strokes(&mut self, targets: impl IntoIterator<Item = (f64, f64)>) {
        for (time_s, value) in targets {
            self.0.push(Knot { time_s, value, peak_fraction: SMOOTH_PEAK_FRACTION });
        }
    }

    /// Appends a tap that opens, dwells, closes with an impact and rebounds. A stroke too long for `period_s` is
    /// shortened.
    fn add_brisk_tap(&mut self, start_s: f64, period_s: f64, size: f64, closing_s: f64, rebound_fraction: f64) {
        let [open_s, contact_s] = [BRISK_OPEN_PHASE, BRISK_CONTACT_PHASE].map(|phase| start_s + phase * period_s);
        let release_s = (contact_s - closing_s.max(0.0)).max(open_s);
        let rebound_s = REBOUND_S.min((1.0 - BRISK_CONTACT_PHASE) * period_s);
        self.add_strokes([(start_s, 0.0), (open_s, size), (release_s, size)]);
        self.0.push(Knot { time_s: contact_s, value: 0.0, peak_fraction: IMPACT_PEAK_FRACTION });
        self.add_strokes([(contact_s + rebound_s / 2.0, rebound_fraction * size), (contact_s + rebound_s, 0.0)]);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Performance {
    pub angle_deg: Course,
    /// Forward for a walk, and upward for a stamping leg.
    pub travel_m: Course,
    /// One for each cycle.
    pub sizes_deg: Vec<f64>,
    pub hesitations: usize,
}

impl Movement {
    /// As someone whose slowness is this share of a scale would do the task.
    pub fn of_severity(task: Task, severity: f64, random: &mut Random) -> Self {
        let (hz, size_deg) = match task {
            Task::Gait => (1.0, 80.0),
            Task::Rotation => (0.9, 110.0),
            Task::ArmSwing => (1.0, 45.0),
            Task::Pronation => (2.0, 120.0),
            Task::HeelToe => (1.5, 35.0),
            Task::FingerTap | Task::MiddleTap => (4.0, 35.0),
            _ => (3.0, 30.0),
        };
        let mut varied = |share: f64| (1.0 - share * severity) * random.random_range(0.9..1.1);
        let pace = varied(if task.is_walked() || task == Task::ArmSwing { 0.15 } else { 0.6 });
        let (size_deg, fade) = (size_deg * varied(0.6), varied(0.6).min(1.0));
        let mut some = |most: f64| (most * severity * random.random::<f64>()).round() as usize;
        Self { hz: hz * pace, size_deg, fade, pauses: some(2.0), hesitations: some(4.0), ..Self::default() }
    }

    /// As many whole cycles as fit in `seconds`.
    pub fn perform(&self, task: Task, seconds: f64, seed: u64) -> Performance {
        let room = (seconds - STILL_S - 0.5 - PAUSE_S * self.pauses as f64) * self.hz;
        let count = if task.is_held_still() || self.size_deg == 0.0 {
            0
        } else {
            (room - 0.5 * self.hesitations as f64) as usize
        };
        let mut places: Vec<usize> = (1..count).collect();
        places.shuffle(&mut random(seed, 7));
        let (paused, others) = places.split_at(self.pauses.min(places.len()));
        let (mut done, mut start_s, mut gone_m) = (Performance::default(), STILL_S, 0.0);
        for cycle in 0..count {
            let size = self.size_deg * (1.0 - (1.0 - self.fade) * cycle as f64 / (count - 1).max(1) as f64);
            let hesitates = others.iter().take(self.hesitations).any(|own| *own == cycle);
            start_s += PAUSE_S * f64::from(paused.contains(&cycle));
            // Shares of a period, and of the size.
            let shape: &[(f64, f64)] = match task {
                Task::Gait => &[(0.1, 0.0), (0.35, 0.0), (0.62, 0.7), (1.0, -0.3), (1.099, 0.0)],
                Task::Rotation => &[(0.6, 0.0), (1.0, 1.0)],
                Task::HeelToe if cycle == 0 || paused.contains(&cycle) => &[(0.0, 0.0), (0.5, 0.5), (1.0, -0.5)],
                Task::HeelToe => &[(0.5, 0.5), (1.0, -0.5)],
                _ if hesitates => &[(0.0, 0.0), (0.35, 0.6), (0.65, 0.4), (1.0, 1.0), (1.5, 0.0)],
                _ => &[(0.0, 0.0), (0.5, 1.0), (1.0, 0.0)],
            };
            let (at_s, base) = (
                |share: f64| start_s + share / self.hz,
                if task == Task::Rotation { done.angle_deg.last() } else { 0.0 },
            );
            let has_contact =
                matches!(task, Task::FingerTap | Task::MiddleTap | Task::OpenClose | Task::ToeTap | Task::HeelTap);
            if let Some(closing_s) = self.closing_s
                && has_contact
                && !hesitates
            {
                done.angle_deg.add_brisk_tap(start_s, self.hz.recip(), size, closing_s, self.rebound_fraction);
            } else {
                done.angle_deg
                    .add_strokes(shape.iter().map(|(phase, fraction)| (at_s(*phase), base + size * fraction)));
            }
            match task {
                Task::Gait => done.travel_m.add_strokes([(at_s(0.5), gone_m), (at_s(1.0), gone_m + 0.016 * size)]),
                Task::LegAgility => {
                    done.travel_m.add_strokes(shape.iter().map(|(time, share)| (at_s(*time), 0.003 * size * share)))
                }
                _ => {}
            }
            let is_longer = shape.last().is_some_and(|(time, _)| *time == 1.5);
            (start_s, gone_m) = (at_s(if is_longer { 1.5 } else { 1.0 }), gone_m + 0.016 * size);
            done.hesitations += usize::from(is_longer);
            done.sizes_deg.push(size);
        }
        done
    }
}
