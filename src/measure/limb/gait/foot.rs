//! The kinematics of one foot: angular speed, pitch, and the displacement between two stance phases.

use std::ops::Range;

use glam::{DQuat, DVec3};

use super::{to_samples, to_seconds};
use crate::measure::limb::even::{RATE_HZ, along, at, integral, main_axis, sizes};
use crate::recording::Triple;
use crate::signal::filter::moving_mean;
use crate::signal::gravity::GRAVITY_RANGE_M_S2;
use crate::stats::{quantile, running_median};

/// About one stride to each side, so that the window holds whole gait cycles.
pub const BASELINE_RADIUS_S: f64 = 1.2;
/// Long enough to bridge the zero crossings of the rate, and shorter than foot-flat.
const SPEED_SMOOTHING_RADIUS_S: f64 = 0.05;
/// The foot is flat for at least this fraction of a gait cycle, even in fast walking.
const FOOT_FLAT_FRACTION: f64 = 0.15;

/// Averages the accelerometer's noise within foot-flat.
const GRAVITY_RADIUS_S: f64 = 0.02;

/// Every series is sampled at [`RATE_HZ`].
pub struct Foot<'a> {
    /// Present only if it includes gravity.
    acc: Option<&'a Triple>,
    pub gyr: &'a Triple,
    is_valid: &'a [bool],
    /// The vertical in the sensor's axes at foot-flat, if the acceleration includes gravity.
    pub vertical: Option<[f64; 3]>,
    /// The smoothed magnitude of the angular velocity.
    pub speed_deg_s: Vec<f64>,
    /// Positive while the heel rises.
    pub pitch_rate_deg_s: Vec<f64>,
    pub pitch_deg: Vec<f64>,
}

impl<'a> Foot<'a> {
    pub fn new(acc: Option<&'a Triple>, gyr: &'a Triple, is_valid: &'a [bool]) -> Self {
        let speed_deg_s = moving_mean(&sizes(gyr), to_samples(SPEED_SMOOTHING_RADIUS_S));
        let vertical = acc.and_then(|acc| estimate_vertical(acc, &speed_deg_s));
        let mut pitch_rate_deg_s = along(gyr, main_axis(gyr, vertical.unwrap_or_default()));
        let mut pitch_deg = integral(&pitch_rate_deg_s);
        if is_pitch_inverted(&pitch_deg) {
            for value in pitch_rate_deg_s.iter_mut().chain(&mut pitch_deg) {
                *value = -*value;
            }
        }
        Self { acc: vertical.and(acc), gyr, is_valid, vertical, speed_deg_s, pitch_rate_deg_s, pitch_deg }
    }

    pub fn has_gap(&self, range: Range<usize>) -> bool {
        self.is_valid.get(range).is_none_or(|flags| flags.contains(&false))
    }

    /// The index of the lowest angular speed in the part of `range` that was recorded.
    pub fn find_foot_flat(&self, range: Range<usize>) -> Option<usize> {
        let speeds = &self.speed_deg_s;
        (range.start..range.end.min(speeds.len())).min_by(|a, b| speeds[*a].total_cmp(&speeds[*b]))
    }

    /// The magnitude of the integrated angular velocity. From one foot-flat to the next it is the change of heading.
    pub fn compute_net_rotation_deg(&self, range: Range<usize>) -> f64 {
        sum_vectors(self.gyr, range).length() / RATE_HZ
    }

    /// The horizontal distance from one foot-flat to the next, by strapdown integration with zero-velocity updates.
    pub fn compute_distance_m(&self, range: Range<usize>) -> Option<f64> {
        let acc = self.acc?;
        let radius = to_samples(GRAVITY_RADIUS_S);
        let foot_flat = range.start.saturating_sub(radius)..(range.start + radius + 1).min(range.end);
        let gravity = sum_vectors(acc, foot_flat.clone()) / foot_flat.len() as f64;
        let mut attitude = DQuat::IDENTITY;
        let mut velocity = DVec3::ZERO;
        let mut displacement = DVec3::ZERO;
        for index in range.clone() {
            velocity += (attitude * DVec3::from(at(acc, index)) - gravity) / RATE_HZ;
            displacement += velocity / RATE_HZ;
            attitude *= DQuat::from_scaled_axis(DVec3::from(at(self.gyr, index)) * (1f64.to_radians() / RATE_HZ));
        }
        // The final velocity is drift, which is taken to have grown linearly.
        displacement -= velocity * to_seconds(range.len()) / 2.0;
        Some((displacement - displacement.project_onto_normalized(gravity.try_normalize()?)).length())
    }
}

fn sum_vectors(triple: &Triple, indices: impl IntoIterator<Item = usize>) -> DVec3 {
    indices.into_iter().map(|index| DVec3::from(at(triple, index))).sum()
}

fn estimate_vertical(acc: &Triple, speed_deg_s: &[f64]) -> Option<[f64; 3]> {
    let max_speed_deg_s = quantile(speed_deg_s, FOOT_FLAT_FRACTION);
    let indices = (0..speed_deg_s.len()).filter(|index| speed_deg_s[*index] <= max_speed_deg_s);
    let gravity = sum_vectors(acc, indices.clone()) / indices.count() as f64;
    // Outside this range the device has removed gravity, and orientation cannot be tracked.
    GRAVITY_RANGE_M_S2.contains(&gravity.length()).then(|| gravity.normalize().into())
}

/// The foot is flat most of the time and furthest from flat at toe-off, so the true pitch has a positive skew.
fn is_pitch_inverted(pitch_deg: &[f64]) -> bool {
    const DECIMATION: usize = 10;
    let decimated: Vec<f64> = pitch_deg.iter().copied().step_by(DECIMATION).collect();
    let baseline = running_median(&decimated, to_samples(BASELINE_RADIUS_S) / DECIMATION);
    decimated.iter().zip(baseline).map(|(pitch, flat)| (pitch - flat).powi(3)).sum::<f64>() < 0.0
}
