//! A limb that shakes about one joint, and what sensors on it feel.

use glam::{DQuat, DVec3};

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Drawing, Performance};
use crate::domain::{Modality, Site, Task};
use crate::recording::{GRAVITY_M_S2, Log, Sample, Stream};
use crate::stats::{Random, random};

const FINE_HZ: f64 = 1000.0;
/// The joint's axis, the way that the limb moves, and the limb's length, as the sensor's own axes see them.
const AXES: [[f64; 3]; 3] = [[0.6, 0.64, 0.48], [-0.8, 0.48, 0.36], [0.0, -0.6, 0.8]];

pub struct Body {
    /// The tremor's mean frequency, weighted by its power.
    pub tremor_hz: f64,
    /// The index fingertip's travel.
    travel_mm: Vec<f64>,
    pub performance: Performance,
    task: Task,
    mounting: DQuat,
}

fn noisy(values: [f64; 3], sd: f64, random: &mut Random) -> [f64; 3] {
    values.map(|value| value + sd * random.sample::<f64, _>(StandardNormal))
}

impl Body {
    /// From the joint to the index fingertip, whose tremor is the one that is planted. Other sites are nearer.
    pub const LEVER_MM: f64 = 150.0;

    /// Takes the task, the length and the tremor from `plan`. A task of movement has three still seconds first.
    pub fn new(plan: &Drawing) -> Self {
        let (fine, samples) = (Drawing { rate_hz: FINE_HZ, ..plan.clone() }, (plan.seconds * FINE_HZ) as usize + 4);
        let (tremor, tremor_hz) = fine.tremor(&vec![true; samples]);
        let sway = fine.wander(&mut random(plan.seed, 5), samples, 2, 0.3);
        let performance = plan.movement.perform(plan.task, plan.seconds, plan.seed);
        // A stamping leg travels, and hardly turns.
        let lever_mm = Self::LEVER_MM * if plan.task == Task::LegAgility { 0.1 } else { 1.0 };
        let voluntary_mm = |at: usize| lever_mm * performance.angle_deg.at(at as f64 / FINE_HZ).to_radians();
        let sway_share = if plan.task.is_held_still() { 1.0 } else { 0.1 };
        let travel_mm = (0..samples).map(|at| tremor[at] + sway_share * sway[at] + voluntary_mm(at)).collect();
        Self { tremor_hz, travel_mm, performance, task: plan.task, mounting: DQuat::IDENTITY }
    }

    /// With the sensors, or the tracker's transmitter, turned at random.
    pub fn turned(self, seed: u64) -> Self {
        let [x, y, z] = noisy([0.0; 3], 3.0, &mut random(seed, 9));
        Self { mounting: DQuat::from_scaled_axis(DVec3::new(x, y, z)), ..self }
    }

    fn askew(&self, parts: [f64; 3]) -> [f64; 3] {
        (self.mounting * (0..3).map(|part| parts[part] * DVec3::from(AXES[part])).sum::<DVec3>()).into()
    }

    /// The joint's angle in radians, with its first two derivatives. The movement repeats.
    fn angle(&self, at_s: f64) -> [f64; 3] {
        let place = (at_s.max(0.0) * FINE_HZ) % (self.travel_mm.len() - 4) as f64;
        let at = |first: usize| {
            let [a, b, c] = [0, 1, 2].map(|step| self.travel_mm[first + step] / Self::LEVER_MM);
            [b, (c - a) * FINE_HZ / 2.0, (a - 2.0 * b + c) * FINE_HZ * FINE_HZ]
        };
        let (before, after) = (at(place as usize), at(place as usize + 1));
        std::array::from_fn(|order| before[order] + place.fract() * (after[order] - before[order]))
    }

    /// An inertial unit's m/s² and deg/s, or a tracker's millimetres and degrees.
    pub fn sensed(&self, modality: Modality, site: Site, at_s: f64, random: &mut Random) -> [[f64; 3]; 2] {
        let [angle, rate, acceleration] = self.angle(at_s);
        let lever_mm = Self::LEVER_MM * [0.3, 0.6, 1.0, 0.8, 0.5][site as usize];
        if modality == Modality::Tracker {
            let [x, y, z] = self.askew(match self.task {
                // The fingers part by the whole travel, and the thumb does a fifth of it.
                Task::FingerTap | Task::MiddleTap | Task::OpenClose if site == Site::Thumb => {
                    [0.0, -0.2 * Self::LEVER_MM * angle, 90.0]
                }
                Task::FingerTap | Task::MiddleTap | Task::OpenClose => [0.0, 15.0 + 0.8 * Self::LEVER_MM * angle, 90.0],
                _ => [0.0, lever_mm * angle.sin(), lever_mm * angle.cos()],
            });
            let roll_deg = (350.0 + angle.to_degrees()).rem_euclid(360.0) - 180.0;
            return [noisy([250.0 + x, y, z], 0.02, random), noisy([20.0, -5.0, roll_deg], 0.02, random)];
        }
        let travel = [-1.0, 0.0, 1.0].map(|step| self.performance.travel_m.at(at_s + step / FINE_HZ));
        let push = (travel[0] - 2.0 * travel[1] + travel[2]) * FINE_HZ * FINE_HZ;
        let (forward, upward) = if self.task == Task::Gait { (push, GRAVITY_M_S2) } else { (0.0, GRAVITY_M_S2 + push) };
        let (sin, cos) = (0.6 + if self.task == Task::Rotation { 0.0 } else { angle }).sin_cos();
        let across =
            lever_mm / 1000.0 * acceleration * f64::from(self.task != Task::Rotation) + upward * sin + forward * cos;
        let along = lever_mm / 1000.0 * rate * rate + upward * cos - forward * sin;
        let axis = if self.task == Task::Rotation { [0.0, sin, cos] } else { [1.0, 0.0, 0.0] };
        [
            noisy(self.askew([0.0, across, along]), 0.01, random),
            noisy(self.askew(axis.map(|part| part * rate.to_degrees())), 0.1, random),
        ]
    }

    /// What ideal sensors at these sites would log.
    pub fn log(&self, modality: Modality, sites: &[Site], plan: &Drawing) -> Log {
        let mut random = random(plan.seed, 6);
        let stream =
            |site: &Site| Stream { modality, site: Some(*site), model: "simulated".into(), identity: String::new() };
        let times_s = (0..(plan.seconds * plan.rate_hz) as usize).map(|at| at as f64 / plan.rate_hz);
        let sample = |(at_s, stream): (f64, usize)| {
            let [first, second] = self.sensed(modality, sites[stream], at_s, &mut random);
            Sample { stream, arrival_s: at_s, ..Sample::new(Some(at_s), first, second) }
        };
        let samples = times_s.flat_map(|at_s| (0..sites.len()).map(move |stream| (at_s, stream))).map(sample).collect();
        Log { streams: sites.iter().map(stream).collect(), samples }
    }
}
