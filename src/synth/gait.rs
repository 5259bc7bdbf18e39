//! One foot of a walker who may shuffle, freeze, pause and turn, as an inertial sensor on it records them.

use std::ops::Range;

use glam::{DQuat, DVec3};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::movement::STILL_S;
use crate::domain::{Modality, Site};
use crate::recording::{GRAVITY_M_S2, Log, Sample, Stream};
use crate::stats::{Random, random};

/// A normal stride of 1.3 m pitches the foot through about 80°.
const EXCURSION_DEG_PER_M: f64 = 60.0;
/// Phases of a stride, as fractions of its duration from heel rise.
const TOE_OFF_PHASE: f64 = 0.25;
const HEEL_STRIKE_PHASE: f64 = 0.63;
const FOOT_FLAT_PHASE: f64 = 0.75;
/// The fraction of the excursion that is heel rise. The rest is toe rise at heel strike.
const PUSH_OFF_FRACTION: f64 = 0.7;
const TREMBLING_HZ: f64 = 5.0;
const TREMBLING_DEG: f64 = 6.0;
/// The standing time after the last stride.
const FINAL_REST_S: f64 = 1.0;
const ACC_NOISE_M_S2: f64 = 0.01;
const GYR_NOISE_DEG_S: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FreezingKind {
    /// The heel oscillates and the foot does not advance.
    #[default]
    Trembling,
    /// Quick steps of a fifth of the walker's size.
    SmallSteps,
}

#[derive(Clone, Debug)]
pub struct WalkPlan {
    pub duration_s: f64,
    pub rate_hz: f64,
    /// Determines the noise, the stride times and the sensor's mounting.
    pub seed: u64,
    pub stride_length_m: f64,
    pub stride_time_s: f64,
    pub stride_time_cv: f64,
    /// Makes every stride a quarter as long, a fifth shorter in time, and flat-footed.
    pub is_shuffling: bool,
    /// Spread evenly over the walk, together with the pauses and the turns. Those that do not fit are omitted.
    pub freezing_episodes: usize,
    pub freezing_kind: FreezingKind,
    /// The duration of each freezing episode and each pause.
    pub interruption_s: f64,
    /// Voluntary stops.
    pub pause_count: usize,
    /// About-turns of two short strides each.
    pub turn_count: usize,
    /// The change of heading in each stride. With `stride_length_m` zero, this is a turn on the spot.
    pub stride_turn_deg: f64,
}

impl Default for WalkPlan {
    fn default() -> Self {
        Self {
            duration_s: 30.0,
            rate_hz: 100.0,
            seed: 0,
            stride_length_m: 1.3,
            stride_time_s: 1.1,
            stride_time_cv: 0.02,
            is_shuffling: false,
            freezing_episodes: 0,
            freezing_kind: FreezingKind::default(),
            interruption_s: 4.0,
            pause_count: 0,
            turn_count: 0,
            stride_turn_deg: 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PlantedStride {
    pub heel_strike_s: f64,
    pub length_m: f64,
    /// False within a freezing episode or an about-turn.
    pub is_regular: bool,
}

/// A simulated recording with its ground truth.
#[derive(Clone, Debug, Default)]
pub struct Walk {
    pub log: Log,
    pub strides: Vec<PlantedStride>,
    pub freezes_s: Vec<Range<f64>>,
}

#[derive(Clone, Copy)]
enum Interruption {
    Freeze,
    Pause,
    Turn,
}

#[derive(Clone, Copy)]
struct StrideShape {
    duration_s: f64,
    length_m: f64,
    excursion_deg: f64,
    turn_deg: f64,
}

impl StrideShape {
    fn scale(self, size_factor: f64, time_factor: f64) -> Self {
        Self {
            duration_s: self.duration_s * time_factor,
            length_m: self.length_m * size_factor,
            excursion_deg: self.excursion_deg * size_factor,
            turn_deg: self.turn_deg * size_factor,
        }
    }
}

impl WalkPlan {
    pub fn simulate(&self) -> Walk {
        // A lower bound on every step keeps the loop finite for any plan.
        const MIN_STRIDE_TIME_S: f64 = 0.4;
        let mut shape = StrideShape {
            duration_s: self.stride_time_s.max(MIN_STRIDE_TIME_S),
            length_m: self.stride_length_m,
            excursion_deg: EXCURSION_DEG_PER_M * self.stride_length_m,
            turn_deg: self.stride_turn_deg,
        };
        if self.is_shuffling {
            shape = shape.scale(0.25, 0.8);
            shape.excursion_deg *= 0.6;
        }
        let mut interruptions = std::iter::repeat_n(Interruption::Freeze, self.freezing_episodes)
            .chain(std::iter::repeat_n(Interruption::Pause, self.pause_count))
            .chain(std::iter::repeat_n(Interruption::Turn, self.turn_count));
        let segment_count = 1.0 + self.freezing_episodes as f64 + self.pause_count as f64 + self.turn_count as f64;
        let end_s = self.duration_s - FINAL_REST_S;
        let spacing_s = (end_s - STILL_S + self.interruption_s) / segment_count;
        let mut next_interruption_s = STILL_S + spacing_s - self.interruption_s;

        let mut generator = random(self.seed, 20);
        let mut walker = Walker { time_s: STILL_S, ..Walker::default() };
        loop {
            let time_factor = 1.0 + self.stride_time_cv * generator.sample::<f64, _>(StandardNormal);
            let stride = shape.scale(1.0, time_factor.max(0.5));
            if !(..=end_s).contains(&(walker.time_s + stride.duration_s)) {
                break;
            }
            walker.add_stride(stride, true);
            let fits = walker.time_s + self.interruption_s.max(2.0 * shape.duration_s) <= end_s;
            if walker.time_s >= next_interruption_s
                && fits
                && let Some(interruption) = interruptions.next()
            {
                walker.add_interruption(interruption, shape, self);
                next_interruption_s += spacing_s;
            }
        }
        Walk { log: walker.record(self), strides: walker.strides, freezes_s: walker.freezes_s }
    }
}

/// Keyframes of time and value, joined by minimum-jerk curves, so that the acceleration is continuous.
#[derive(Default)]
struct Trajectory(Vec<(f64, f64)>);

impl Trajectory {
    fn get_last_value(&self) -> f64 {
        self.0.last().map_or(0.0, |(_, value)| *value)
    }

    fn add_change(&mut self, interval_s: Range<f64>, change: f64) {
        let value = self.get_last_value();
        self.0.extend([(interval_s.start, value), (interval_s.end, value + change)]);
    }

    /// The value and its first two derivatives.
    fn evaluate(&self, time_s: f64) -> [f64; 3] {
        let next = self.0.partition_point(|(keyframe_s, _)| *keyframe_s <= time_s);
        let Some(&(start_s, start)) = self.0[..next].last() else { return [0.0; 3] };
        let Some(&(end_s, end)) = self.0.get(next) else { return [start, 0.0, 0.0] };
        let duration_s = end_s - start_s;
        let phase = (time_s - start_s) / duration_s;
        let change = end - start;
        [
            start + change * phase.powi(3) * (10.0 - 15.0 * phase + 6.0 * phase * phase),
            change * 30.0 * (phase * (1.0 - phase)).powi(2) / duration_s,
            change * 60.0 * phase * (1.0 - phase) * (1.0 - 2.0 * phase) / duration_s.powi(2),
        ]
    }
}

/// The foot's motion up to `time_s`, in a frame whose z axis is vertical.
#[derive(Default)]
struct Walker {
    time_s: f64,
    pitch_deg: Trajectory,
    heading_deg: Trajectory,
    position_m: [Trajectory; 2],
    strides: Vec<PlantedStride>,
    freezes_s: Vec<Range<f64>>,
}

impl Walker {
    fn add_stride(&mut self, shape: StrideShape, is_regular: bool) {
        let [toe_off_s, heel_strike_s, foot_flat_s] =
            [TOE_OFF_PHASE, HEEL_STRIKE_PHASE, FOOT_FLAT_PHASE].map(|phase| self.time_s + phase * shape.duration_s);
        self.pitch_deg.add_change(self.time_s..toe_off_s, PUSH_OFF_FRACTION * shape.excursion_deg);
        self.pitch_deg.add_change(toe_off_s..heel_strike_s, -shape.excursion_deg);
        self.pitch_deg.add_change(heel_strike_s..foot_flat_s, (1.0 - PUSH_OFF_FRACTION) * shape.excursion_deg);
        self.heading_deg.add_change(toe_off_s..heel_strike_s, shape.turn_deg);
        let (sin, cos) = self.heading_deg.get_last_value().to_radians().sin_cos();
        // The sensor is on the instep, which starts to advance while the heel rises.
        let advance_s = self.time_s.midpoint(toe_off_s)..heel_strike_s;
        for (coordinate, component) in self.position_m.iter_mut().zip([cos, sin]) {
            coordinate.add_change(advance_s.clone(), component * shape.length_m);
        }
        self.strides.push(PlantedStride { heel_strike_s, length_m: shape.length_m, is_regular });
        self.time_s += shape.duration_s;
    }

    fn add_interruption(&mut self, interruption: Interruption, shape: StrideShape, plan: &WalkPlan) {
        let start_s = self.time_s;
        let end_s = start_s + plan.interruption_s.max(0.0);
        match interruption {
            Interruption::Pause => self.time_s = end_s,
            Interruption::Turn => {
                for _ in 0..2 {
                    self.add_stride(StrideShape { turn_deg: 90.0, ..shape.scale(0.3, 1.0) }, false);
                }
            }
            Interruption::Freeze => {
                while self.time_s < end_s {
                    match plan.freezing_kind {
                        FreezingKind::Trembling => self.add_trembling_period(),
                        FreezingKind::SmallSteps => self.add_stride(shape.scale(0.2, 0.6), false),
                    }
                }
                self.freezes_s.push(start_s..self.time_s);
            }
        }
    }

    fn add_trembling_period(&mut self) {
        for change_deg in [TREMBLING_DEG, -TREMBLING_DEG] {
            let end_s = self.time_s + 0.5 / TREMBLING_HZ;
            self.pitch_deg.add_change(self.time_s..end_s, change_deg);
            self.time_s = end_s;
        }
    }

    fn record(&self, plan: &WalkPlan) -> Log {
        let mut generator = random(plan.seed, 21);
        let mounting = DQuat::from_scaled_axis(sample_normal_vector(&mut generator));
        let mut samples = Vec::new();
        for index in 0..(plan.duration_s * plan.rate_hz) as usize {
            let time_s = index as f64 / plan.rate_hz;
            let [pitch_deg, pitch_rate_deg_s, _] = self.pitch_deg.evaluate(time_s);
            let [heading_deg, yaw_rate_deg_s, _] = self.heading_deg.evaluate(time_s);
            let [x_m_s2, y_m_s2] = self.position_m.each_ref().map(|coordinate| coordinate.evaluate(time_s)[2]);
            let heading = DQuat::from_rotation_z(heading_deg.to_radians());
            let to_sensor = (heading * DQuat::from_rotation_y(pitch_deg.to_radians()) * mounting).inverse();
            let acc = to_sensor * DVec3::new(x_m_s2, y_m_s2, GRAVITY_M_S2)
                + ACC_NOISE_M_S2 * sample_normal_vector(&mut generator);
            let gyr = to_sensor * (heading * DVec3::new(0.0, pitch_rate_deg_s, yaw_rate_deg_s))
                + GYR_NOISE_DEG_S * sample_normal_vector(&mut generator);
            samples.push(Sample { arrival_s: time_s, ..Sample::new(Some(time_s), acc.into(), gyr.into()) });
        }
        let stream = Stream {
            modality: Modality::Inertial,
            site: Some(Site::Foot),
            model: "simulated".into(),
            identity: String::new(),
        };
        Log { streams: vec![stream], samples }
    }
}

fn sample_normal_vector(generator: &mut Random) -> DVec3 {
    DVec3::from_array(std::array::from_fn(|_| generator.sample(StandardNormal)))
}
