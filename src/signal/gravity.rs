//! What the slow part of an accelerometer's three axes says of gravity.

use std::ops::Range;

use glam::DVec3;

use super::filter::moving_mean;
use crate::stats::{mean, population_sd, quantile};

/// A swing's mean centripetal acceleration is its RMS tangential acceleration times its RMS angle in radians. This is
/// the angle of a tremor of 50° peak to peak.
const MAX_SWING_RAD: f64 = 0.3;

/// What an accelerometer that includes gravity reads while it is not accelerated.
pub const GRAVITY_RANGE_M_S2: Range<f64> = 7.0..13.0;

/// The norm of the mean acceleration.
pub fn compute_offset(acc: &[Vec<f64>; 3]) -> f64 {
    DVec3::from(acc.each_ref().map(|axis| mean(axis))).length()
}

/// For each sample, the norm of the mean acceleration over the second around it.
pub fn compute_slow_norms(acc: &[Vec<f64>; 3], rate_hz: f64) -> Vec<f64> {
    let slow = acc.each_ref().map(|axis| moving_mean(axis, (rate_hz / 2.0) as usize));
    (0..acc[0].len()).map(|index| DVec3::from(slow.each_ref().map(|axis| axis[index])).length()).collect()
}

/// Whether the offset is that of a large tremor's swing, in a signal from which gravity was removed.
pub fn is_offset_centripetal(acc: &[Vec<f64>; 3], rate_hz: f64) -> bool {
    let movement_rms = DVec3::from(acc.each_ref().map(|axis| population_sd(axis))).length();
    // Gravity in units of g is steady, where a centripetal acceleration waxes and wanes with the tremor.
    let is_gravity_in_g = || {
        let slow_norms = compute_slow_norms(acc, rate_hz);
        [0.1, 0.9].iter().all(|share| (0.85..1.15).contains(&quantile(&slow_norms, *share)))
    };
    compute_offset(acc) <= MAX_SWING_RAD * movement_rms && !is_gravity_in_g()
}
