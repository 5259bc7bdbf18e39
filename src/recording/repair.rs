//! A tracker's known faults: a stale first frame, hemisphere flips, and jumps in range near the hemisphere's edge.

use glam::DVec3;

use super::{Limb, Quantity, Sensor};
use crate::stats::median;

/// Two jumps nearer than this are the ends of one bad stretch.
const LONGEST_JUMP_S: f64 = 1.0;
/// A step up to this length is never a jump: it covers tracker noise and the slip of a sensor.
const STEP_TOLERANCE_MM: f64 = 10.0;
/// About 15 g. A finger that closes 100 mm in 50 ms gains speed at a mean of 80 m/s².
const MAX_ACCELERATION_MM_S2: f64 = 150_000.0;
/// Half of the briefest stroke of a finger. At a shorter sampling interval, every stroke spans several steps.
const MAX_RESOLVING_INTERVAL_S: f64 = 0.025;
/// The fastest step of a 50 ms minimum-jerk stroke at 60 Hz is 2.8 times as long as the steps next to it.
const MAX_STEP_RATIO: f64 = 5.0;
/// A fingertip rebounds from an impact with at most this fraction of its speed, in any direction.
const MAX_RESTITUTION: f64 = 0.5;
/// Steps compared on each side. With 2, a repeated frame does not hide the movement around it.
const NEIGHBOUR_COUNT: usize = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Repairs {
    pub stale_frames: usize,
    pub flips: usize,
    /// The most that any sensor had left out.
    pub unusable_s: f64,
}

impl Sensor {
    fn keep(&mut self, is_kept: impl Fn(usize) -> bool) {
        for values in self.triples.values_mut().flatten().chain([&mut self.time_s]) {
            *values = values.iter().enumerate().filter(|(at, _)| is_kept(*at)).map(|(_, value)| *value).collect();
        }
    }

    /// Drops a first sample that was left over from an earlier run.
    fn drop_stale_start(&mut self) -> bool {
        let position = &self.triples[&Quantity::Position];
        let moved_mm =
            |at: usize| position.iter().map(|axis| (axis[at + 1].abs() - axis[at].abs()).powi(2)).sum::<f64>().sqrt();
        let waited_s = |at: usize| (self.time_s[at + 1] - self.time_s[at]).abs();
        let jumps = |step: &dyn Fn(usize) -> f64, least: f64| {
            step(0) > (5.0 * median(&(1..10).map(step).collect::<Vec<_>>())).max(least)
        };
        let is_stale = jumps(&moved_mm, 10.0) || jumps(&waited_s, 0.1);
        self.keep(|at| at > 0 || !is_stale);
        is_stale
    }

    /// A tracker cannot tell p from -p. Takes whichever is on the side of the position before, starting from `side`.
    /// Says which samples were turned.
    fn undo_flips(&mut self, side: &mut Option<[f64; 3]>) -> Vec<bool> {
        let Some(position) = self.triples.get_mut(&Quantity::Position) else { return Vec::new() };
        let mut previous = *side;
        let undo = |at: usize| {
            let is_flipped =
                previous.is_some_and(|p| (0..3).map(|axis| p[axis] * position[axis][at]).sum::<f64>() < 0.0);
            position.iter_mut().filter(|_| is_flipped).for_each(|axis| axis[at] = -axis[at]);
            previous = Some(position.each_ref().map(|axis| axis[at]));
            *side = side.or(previous);
            is_flipped
        };
        (0..self.time_s.len()).map(undo).collect()
    }

    /// Returns the indices of the samples that are reached by a step that no hand can make: one that gains speed too
    /// quickly, or a whole stroke within one short interval. Deceleration has no limit, since an impact stops a finger.
    fn find_jumps(&self, period_s: f64) -> Vec<usize> {
        let position = &self.triples[&Quantity::Position];
        let get_position = |index: usize| DVec3::from(position.each_ref().map(|axis| axis[index]));
        let (mut intervals_s, mut velocities) = (Vec::new(), Vec::new());
        for (index, [from_s, to_s]) in self.time_s.array_windows().enumerate() {
            // Whole periods, so that jitter in the time stamps does not change a velocity.
            let interval_s = ((to_s - from_s) / period_s).round().max(1.0) * period_s;
            intervals_s.push(interval_s);
            velocities.push((get_position(index + 1) - get_position(index)) / interval_s);
        }
        let mut jumps = Vec::new();
        for step in 1..velocities.len().saturating_sub(1) {
            let (direction, interval_s) = (velocities[step].normalize_or_zero(), intervals_s[step]);
            let (mut speed_before, mut speed_after) = (0.0f64, 0.0f64);
            for earlier in &velocities[step.saturating_sub(NEIGHBOUR_COUNT)..step] {
                speed_before = speed_before.max(earlier.dot(direction)).max(MAX_RESTITUTION * earlier.length());
            }
            for later in velocities[step + 1..].iter().take(NEIGHBOUR_COUNT) {
                speed_after = speed_after.max(later.dot(direction));
            }
            let mut max_speed = speed_before + MAX_ACCELERATION_MM_S2 * interval_s;
            if interval_s < MAX_RESOLVING_INTERVAL_S {
                max_speed = max_speed.min(MAX_STEP_RATIO * speed_before.max(speed_after));
            }
            if (velocities[step].length() - max_speed) * interval_s > STEP_TOLERANCE_MM {
                jumps.push(step + 1);
            }
        }
        jumps
    }

    /// Leaves out what lies between two jumps, and a flipped stretch that is reached or left by one. Gives the time
    /// lost.
    fn drop_jumps(&mut self, is_flipped: &[bool]) -> f64 {
        let period_s = crate::signal::clock::period_s(&self.time_s).unwrap_or(1.0);
        let (jumps, count) = (self.find_jumps(period_s), self.time_s.len());
        let mut is_bad = vec![false; count];
        // The hole must be too long to be bridged.
        let margin = (0.07 / period_s).ceil() as usize;
        for near in jumps.chunk_by(|a, b| self.time_s[*b] - self.time_s[*a] < LONGEST_JUMP_S) {
            is_bad[near[0].saturating_sub(margin)..near[near.len() - 1].saturating_add(margin).min(count)].fill(true);
        }
        let (is_usually_flipped, mut start) = (2 * is_flipped.iter().filter(|own| **own).count() > count, 0);
        for stretch in is_flipped.chunk_by(|a, b| a == b) {
            let end = start + stretch.len();
            if stretch[0] != is_usually_flipped && [start, end].iter().any(|edge| jumps.binary_search(edge).is_ok()) {
                is_bad[start..end].fill(true);
            }
            start = end;
        }
        self.keep(|at| !is_bad[at]);
        (count - self.time_s.len()) as f64 * period_s
    }
}

impl Limb {
    pub fn repaired(&self) -> (Self, Repairs) {
        let (mut limb, mut side, mut repairs) = (self.clone(), None, Repairs::default());
        for sensor in limb
            .sensors
            .iter_mut()
            .filter(|sensor| sensor.triples.contains_key(&Quantity::Position) && sensor.time_s.len() > 10)
        {
            repairs.stale_frames += usize::from(sensor.drop_stale_start());
            let is_flipped = sensor.undo_flips(&mut side);
            repairs.flips += usize::from(is_flipped[0]) + is_flipped.array_windows().filter(|[a, b]| a != b).count();
            repairs.unusable_s = repairs.unusable_s.max(sensor.drop_jumps(&is_flipped));
        }
        (limb, repairs)
    }
}
