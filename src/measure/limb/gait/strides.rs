//! Stride detection: the toe-off and the heel strike of every step that one foot takes, however short.

use std::ops::{Range, RangeInclusive};

use super::foot::Foot;
use super::{find_runs, push_merged, to_samples, to_seconds};
use crate::measure::limb::even::{RATE_HZ, along, integral, main_axis};
use crate::signal::cycles::{swings, turning_points};
use crate::signal::filter::moving_mean;
use crate::stats::{extent, mean, quantile};

/// The foot of a person who stands still rotates more slowly than this.
pub const REST_SPEED_DEG_S: f64 = 5.0;
/// A loaded foot rolls at up to about this fraction of the walker's speed in swing.
const STANCE_SPEED_FRACTION: f64 = 0.12;
/// A shorter drop in speed is a reversal within a step, not a stance phase.
const MIN_STANCE_S: f64 = 0.15;
/// Weight shifts rotate a planted foot by less than this.
const MIN_SWING_DEG: f64 = 5.0;
/// From a quarter of a normal swing of 0.4 s, as in shuffling, to three times it.
const SWING_RANGE_S: RangeInclusive<f64> = 0.1..=1.2;
/// Corresponds to 300 steps a minute, which is faster than festination.
const MIN_STRIDE_TIME_S: f64 = 0.4;
/// A step without a pitch swing must rotate the foot by twice the smallest swing.
const MIN_PIVOT_DEG: f64 = 2.0 * MIN_SWING_DEG;
/// Straight and curved walking change the heading by less in one stride. An about-turn takes two or three strides.
const MIN_SHARP_TURN_DEG: f64 = 60.0;
/// Foot-flat lies within these times before toe-off and after heel strike.
const FOOT_FLAT_BEFORE_S: f64 = 0.6;
const FOOT_FLAT_AFTER_S: f64 = 0.45;

#[derive(Clone, Copy)]
pub struct Stride {
    /// A sample index.
    pub toe_off: usize,
    /// A sample index.
    pub heel_strike: usize,
    /// The same event, interpolated between samples.
    pub heel_strike_s: f64,
    /// The change of pitch during the swing, or of heading in a turn on the spot.
    pub excursion_deg: f64,
    pub length_m: Option<f64>,
    /// Whether it belongs to a sharp turn within a walk.
    pub is_turning: bool,
}

impl Stride {
    fn new(swing: Range<usize>, excursion_deg: f64) -> Self {
        Self {
            toe_off: swing.start,
            heel_strike: swing.end,
            heel_strike_s: to_seconds(swing.end),
            excursion_deg,
            length_m: None,
            is_turning: false,
        }
    }

    pub fn get_swing(&self) -> Range<usize> {
        self.toe_off..self.heel_strike
    }
}

pub fn find_walking_strides(foot: &Foot) -> Vec<Stride> {
    let mut strides: Vec<Stride> = Vec::new();
    for bout in find_movement_bouts(foot) {
        let mut candidates = find_pitch_swings(foot, bout.clone());
        if candidates.is_empty() {
            candidates.extend(find_pivot(foot, bout));
        }
        for stride in candidates.into_iter().filter_map(|stride| add_displacement(foot, stride)) {
            match strides.last_mut() {
                // The two are parts of one step, and the larger is its swing.
                Some(last) if is_same_step(last, &stride) => {
                    if stride.excursion_deg > last.excursion_deg {
                        *last = stride;
                    }
                }
                _ => strides.push(stride),
            }
        }
    }
    strides
}

fn is_same_step(previous: &Stride, next: &Stride) -> bool {
    next.toe_off <= previous.heel_strike || next.heel_strike_s - previous.heel_strike_s < MIN_STRIDE_TIME_S
}

/// The ranges of samples between stance phases. In fast walking one range can hold several strides.
fn find_movement_bouts(foot: &Foot) -> Vec<Range<usize>> {
    // Standing is excluded, so that its duration does not change the threshold.
    let moving: Vec<f64> = foot.speed_deg_s.iter().copied().filter(|speed| *speed > 2.0 * REST_SPEED_DEG_S).collect();
    let swing_speed_deg_s = quantile(&moving, 0.9);
    let threshold_deg_s = REST_SPEED_DEG_S.max(STANCE_SPEED_FRACTION * swing_speed_deg_s);
    let mut bouts = Vec::new();
    for run in find_runs(foot.speed_deg_s.iter().map(|speed| *speed > threshold_deg_s)) {
        push_merged(&mut bouts, run, to_samples(MIN_STANCE_S));
    }
    bouts
}

/// The pitch peaks just after toe-off, and falls until heel strike.
fn find_pitch_swings(foot: &Foot, bout: Range<usize>) -> Vec<Stride> {
    let pitch = &foot.pitch_deg;
    let rates = &foot.pitch_rate_deg_s;
    let mut strides = Vec::new();
    for extrema in turning_points(&pitch[bout.clone()], |_| MIN_SWING_DEG).array_windows() {
        let [peak, trough] = extrema.map(|offset| bout.start + offset);
        if pitch[peak] < pitch[trough] {
            continue;
        }
        let Some(heel_strike) = find_heel_strike(foot, peak..trough, bout.end) else { continue };
        if SWING_RANGE_S.contains(&to_seconds(heel_strike - peak)) {
            let mut stride = Stride::new(find_toe_off(rates, peak)..heel_strike, pitch[peak] - pitch[heel_strike]);
            let zero_crossing = rates[heel_strike] / (rates[heel_strike] - rates[heel_strike + 1]);
            if zero_crossing.is_finite() {
                stride.heel_strike_s += zero_crossing.clamp(0.0, 1.0) / RATE_HZ;
            }
            strides.push(stride);
        }
    }
    strides
}

/// The last sample before the pitch stops falling or the foot comes to rest. `None` if the recording ends first.
fn find_heel_strike(foot: &Foot, descent: Range<usize>, bout_end: usize) -> Option<usize> {
    /// Of the peak rate. A foot that lands flat approaches a rate of zero without crossing it.
    const STOPPED_RATE_FRACTION: f64 = 0.02;
    /// Of the descent. An earlier stop is a hesitation in mid-swing.
    const MIN_COMPLETED_FRACTION: f64 = 0.7;
    let pitch = &foot.pitch_deg;
    let rates = &foot.pitch_rate_deg_s;
    let end = descent.end.min(descent.start + to_samples(*SWING_RANGE_S.end()));
    let fastest = (descent.start..end).min_by(|a, b| rates[*a].total_cmp(&rates[*b]))?;
    let max_pitch_deg = pitch[descent.start] - MIN_COMPLETED_FRACTION * (pitch[descent.start] - pitch[end]);
    let has_landed = |index: usize| {
        index >= bout_end || (rates[index] >= STOPPED_RATE_FRACTION * rates[fastest] && pitch[index] < max_pitch_deg)
    };
    (fastest..rates.len() - 1).find(|index| has_landed(index + 1))
}

/// The toes leave the ground at the last strong maximum of the push-off rate before the pitch peaks.
fn find_toe_off(rates: &[f64], pitch_peak: usize) -> usize {
    /// The end of the push-off.
    const WINDOW_S: f64 = 0.15;
    const MIN_RATE_FRACTION: f64 = 0.7;
    let start = pitch_peak.saturating_sub(to_samples(WINDOW_S));
    let min_rate = MIN_RATE_FRACTION * rates[start..pitch_peak].iter().copied().fold(0.0, f64::max);
    (start..pitch_peak)
        .rfind(|index| rates[*index] > min_rate && rates[*index] >= rates[index.saturating_sub(1)])
        .unwrap_or(start)
}

/// A step in a turn can leave the foot level and change only its heading.
fn find_pivot(foot: &Foot, bout: Range<usize>) -> Option<Stride> {
    /// Of the peak speed. The slower remainder is the foot settling after contact.
    const CONTACT_SPEED_FRACTION: f64 = 0.3;
    let speeds = &foot.speed_deg_s;
    let peak_speed = speeds[bout.clone()].iter().copied().fold(0.0, f64::max);
    let contact = bout.clone().rfind(|index| speeds[*index] > CONTACT_SPEED_FRACTION * peak_speed)?;
    let is_step = contact + 1 < speeds.len()
        && SWING_RANGE_S.contains(&to_seconds(contact - bout.start))
        && foot.compute_net_rotation_deg(bout.clone()) >= MIN_PIVOT_DEG;
    let (min_deg, max_deg) = extent(foot.pitch_deg[bout.clone()].iter().copied());
    is_step.then(|| Stride::new(bout.start..contact, max_deg - min_deg))
}

/// Adds the length and the turn between the adjacent foot-flats. `None` if samples are missing between them.
fn add_displacement(foot: &Foot, stride: Stride) -> Option<Stride> {
    let start = foot.find_foot_flat(stride.toe_off.saturating_sub(to_samples(FOOT_FLAT_BEFORE_S))..stride.toe_off)?;
    let end = foot.find_foot_flat(stride.heel_strike..stride.heel_strike + to_samples(FOOT_FLAT_AFTER_S))?;
    if foot.has_gap(start..end + 1) {
        return None;
    }
    let is_turning = foot.compute_net_rotation_deg(start..end) >= MIN_SHARP_TURN_DEG;
    Some(Stride { length_m: foot.compute_distance_m(start..end), is_turning, ..stride })
}

/// In a turn on the spot the foot hardly pitches, so a stride is a burst of yaw. Also returns the heading in degrees.
pub fn find_rotation_strides(foot: &Foot) -> (Vec<Stride>, Vec<f64>) {
    /// Suppresses the impact at contact.
    const SMOOTHING_RADIUS_S: f64 = 0.04;
    /// The peak rate of the smallest swing at a normal swing time.
    const MIN_PEAK_RATE_DEG_S: f64 = 20.0;
    /// Longer than half a period of a leg tremor, which also yaws the foot.
    const MIN_BURST_S: f64 = 0.15;
    let vertical = foot.vertical.unwrap_or_else(|| main_axis(foot.gyr, [0.0; 3]));
    let mut rates = moving_mean(&along(foot.gyr, vertical), to_samples(SMOOTHING_RADIUS_S));
    let direction = mean(&rates).signum();
    for rate in &mut rates {
        *rate *= direction;
    }
    let heading_deg = integral(&rates);
    let mut strides = Vec::new();
    for &[before, peak, after] in swings(&rates, MIN_PEAK_RATE_DEG_S).array_windows() {
        if rates[peak] <= rates[before] {
            continue;
        }
        let is_planted = |index: &usize| rates[*index] < STANCE_SPEED_FRACTION * rates[peak];
        let toe_off = (before..peak).rfind(is_planted).unwrap_or(before);
        let contact = (peak..after).find(is_planted).unwrap_or(after);
        let turn_deg = heading_deg[contact] - heading_deg[toe_off];
        let is_step = turn_deg > MIN_SWING_DEG && to_seconds(contact - toe_off) >= MIN_BURST_S;
        if is_step && !foot.has_gap(toe_off..contact + 1) {
            strides.push(Stride::new(toe_off..contact, turn_deg));
        }
    }
    (strides, heading_deg)
}
