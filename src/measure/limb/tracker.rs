//! Hand movements as a tracker sees them. No measure but pronation's millimetres depends on where the transmitter is.

use glam::{DQuat, EulerRot};

use super::even::{Even, RATE_HZ, along, at, main_axis, sizes};
use super::repetition::{Repetition, smoothed};
use crate::measure::Values;
use crate::measure::catalogue::{self, Measure};
use crate::recording::{Quantity, Triple};
use crate::signal::filter::derivative;
use crate::stats::{cv, extent, mean};

const LEAST_MM: f64 = 3.0;

fn position(sensor: &Even) -> Option<Triple> {
    Some(sensor.resample_positions(sensor.sensor.triples.get(&Quantity::Position)?))
}

fn rate(triple: &Triple) -> Triple {
    triple.each_ref().map(|axis| derivative(axis, RATE_HZ))
}

/// Returns the speed and the magnitude of the acceleration at each sample.
fn compute_magnitudes(position: &Triple) -> [Vec<f64>; 2] {
    let velocity = rate(&position.each_ref().map(|axis| smoothed(axis)));
    [sizes(&velocity), sizes(&rate(&velocity))]
}

/// Returns the mean, the minimum and the maximum.
fn summarize_values(values: &[f64]) -> [f64; 3] {
    let (min, max) = extent(values.iter().copied());
    [mean(values), min, max]
}

fn named(group: &'static [Measure], figures: impl IntoIterator<Item = f64>) -> Values {
    group.iter().zip(figures).map(|(measure, figure)| (measure.name, Ok(figure))).collect()
}

/// On the distance between two sensors. With `has_each_sensor`, also on each one's own movement.
pub fn separation(thumb: &Even, finger: &Even, has_each_sensor: bool) -> Option<(Repetition, Values)> {
    let positions = [position(thumb)?, position(finger)?];
    let apart: Triple =
        std::array::from_fn(|axis| positions[0][axis].iter().zip(&positions[1][axis]).map(|(a, b)| a - b).collect());
    let is_sound: Vec<bool> = thumb.is_sound.iter().zip(&finger.is_sound).map(|(a, b)| a & b).collect();
    // With one sensor held through a hole and the other moving, their distance means nothing.
    let (mut distances, mut held) = (sizes(&apart), None);
    for (distance, is_sound) in distances.iter_mut().zip(&is_sound) {
        if *is_sound { held = Some(*distance) } else { *distance = held.unwrap_or(*distance) }
    }
    let found = Repetition::find(&distances, &is_sound, (super::MovementSignal::FingerSeparation, LEAST_MM, true));
    let mut values = [found.rhythm(true), found.sized(&found.values, catalogue::MILLIMETRES)].concat();
    for (position, group) in positions.iter().zip([catalogue::THUMB, catalogue::INDEX]) {
        let Some(span) = found.span().filter(|_| has_each_sensor) else { break };
        let [speeds, accelerations] = compute_magnitudes(position);
        let [_, min_acceleration, max_acceleration] = summarize_values(&accelerations[span.clone()]);
        let others = [min_acceleration, max_acceleration, cv(&speeds[span.clone()]), found.compute_halts_pct(&speeds)];
        values.extend(named(group, summarize_values(&speeds[span]).into_iter().chain(others)));
    }
    Some((found, values))
}

/// The rotation so far about each of the sensor's own axes. Steps between attitudes do not wrap as angles do.
fn turned_deg(angles: &Triple) -> Triple {
    let attitude = |place: usize| {
        let [azimuth, elevation, roll] = at(angles, place).map(f64::to_radians);
        DQuat::from_euler(EulerRot::ZYX, azimuth, elevation, roll)
    };
    let (mut turned, mut sum) = (Triple::default(), glam::DVec3::ZERO);
    for place in 0..angles[0].len() {
        let step = attitude(place.saturating_sub(1)).inverse() * attitude(place);
        sum += (step * step.w.signum()).to_scaled_axis();
        turned.iter_mut().zip(sum.to_array()).for_each(|(axis, radians)| axis.push(radians.to_degrees()));
    }
    turned
}

/// On one sensor's rotation. The paper's amplitude, the distance to the transmitter, is measured in the same cycles.
pub fn rotation(sensor: &Even, least_deg: f64) -> Option<(Repetition, Values)> {
    let turned = sensor.triple(&turned_deg(sensor.sensor.triples.get(&Quantity::Angles)?));
    let angle = along(&turned, main_axis(&rate(&turned), [0.0; 3]));
    let found = Repetition::find(&angle, &sensor.is_sound, (super::MovementSignal::ForearmRotation, least_deg, false));
    let range = smoothed(&sizes(&position(sensor)?));
    let mut values = [
        found.rhythm(true),
        found.sized(&found.values, catalogue::DEGREES),
        found.sized(&range, catalogue::MILLIMETRES),
    ]
    .concat();
    if let Some(span) = found.span() {
        let summaries = compute_magnitudes(&turned).map(|magnitudes| summarize_values(&magnitudes[span.clone()]));
        values.extend(named(catalogue::ANGULAR, summaries.concat()));
    }
    Some((found, values))
}
