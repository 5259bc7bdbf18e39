//! Tremor in a limb that is held still.

use super::movement::{self, Sensors};
use super::power;
use super::signals::Signals;
use crate::domain::{Task, Verdict};
use crate::measure::catalogue::{
    self, AMPLITUDE, ANGLE, ANGLE_BELOW, BAND_AMPLITUDE, BAND_ANGLE, BELOW, FREQUENCY, RELATIVE_AMPLITUDE,
    RELATIVE_BAND_AMPLITUDE, RELATIVE_BELOW, SECONDARY_FREQUENCY, TIME_SHARE,
};
use crate::measure::quality::{RecordingIssue, SensorFault, SensorIssue};
use crate::measure::tremor::{Finding, Tremor, measure_tremor};
use crate::measure::{Analysis, MissingReason, Quality, RATE_HZ, Track, Values, readings};
use crate::stats::{extent, mean, quantile};

/// Twice the slow movement that is flagged in a drawing, since a held limb sways.
const MAX_SWAY_MM: f64 = 10.0;
/// In millimetres or degrees. A voluntary movement that is smaller than this is not told from a burst of tremor.
const MIN_VOLUNTARY_AMPLITUDE: f64 = 10.0;

const MAX_REACHING_HZ: f64 = 2.0;
/// In millimetres or degrees: half as much again as the anchor of the most severe grade.
const MIN_REACHING_AMPLITUDE: f64 = 150.0;

/// What one sensor shows: along a line in millimetres, and about an axis in degrees.
struct SensorFindings<'a> {
    signals: &'a Signals,
    linear: Result<Finding, MissingReason>,
    angular: Result<Finding, MissingReason>,
}

fn has_peak(finding: &Result<Finding, MissingReason>) -> bool {
    finding.as_ref().is_ok_and(|finding| finding.tremor.is_ok())
}

impl<'a> SensorFindings<'a> {
    fn new(signals: &'a Signals) -> Self {
        let measure_track = |track: &Option<Track>| {
            measure_tremor(track.as_ref().ok_or(MissingReason::NoSensor)?, 0.0).map_err(|_| MissingReason::NoSignal)
        };
        Self { signals, linear: measure_track(&signals.linear), angular: measure_track(&signals.angular) }
    }

    fn has_tremor(&self) -> bool {
        has_peak(&self.linear) || has_peak(&self.angular)
    }

    /// Orders sensors by their oscillation, with those that could not be measured last.
    fn get_rank(&self) -> [Option<f64>; 2] {
        [&self.linear, &self.angular].map(|finding| finding.as_ref().ok().map(|found| found.oscillation.amplitude))
    }

    /// The linear and the angular finding, each with its track, where there is one.
    fn list_measured(&self) -> [Option<(&Finding, &Track)>; 2] {
        [(&self.linear, &self.signals.linear), (&self.angular, &self.signals.angular)]
            .map(|(finding, track)| finding.as_ref().ok().zip(track.as_ref()))
    }

    /// The first value of a name stands. A tremor that either signal shows is a tremor.
    fn list_values(&self) -> Values {
        let [linear, angular] = self.list_measured().map(|measured| {
            measured.map(|(finding, track)| finding.list_values(track, self.signals.site)).unwrap_or_default()
        });
        let is_only_rotation = has_peak(&self.angular) && !has_peak(&self.linear);
        let mut values = Values::new();
        if is_only_rotation && self.linear.is_ok() {
            values.extend([(AMPLITUDE, Err(MissingReason::OnlyRotation)), (BELOW, Err(MissingReason::Tremor))]);
        }
        if has_peak(&self.linear) && self.angular.is_ok() && !has_peak(&self.angular) {
            values.extend([(ANGLE, Err(MissingReason::NoRotation)), (ANGLE_BELOW, Err(MissingReason::Tremor))]);
        }
        let is_timed_by_rotation = is_only_rotation || self.linear.is_err();
        values.extend(angular.into_iter().filter_map(|(name, value)| match name {
            BAND_AMPLITUDE => Some((BAND_ANGLE, value)),
            AMPLITUDE => Some((ANGLE, value)),
            BELOW => Some((ANGLE_BELOW, value)),
            FREQUENCY | SECONDARY_FREQUENCY | TIME_SHARE if is_timed_by_rotation => Some((name, value)),
            _ => None,
        }));
        values.extend(linear);
        values
    }

    fn add_issues(&self, quality: &mut Quality, sensor_count: usize) {
        let site = self.signals.site;
        for (finding, track) in self.list_measured().into_iter().flatten() {
            if let Ok(tremor) = &finding.tremor
                && (starts_like_tapping(track, tremor.peak_amplitude) || is_reaching(tremor))
            {
                let fault = SensorFault::RepeatedMovement { frequency_hz: tremor.frequency_hz };
                quality.add_issue(SensorIssue { site, fault });
                return;
            }
        }
        if self.has_tremor() {
            quality.add_issue_if(sensor_count > 1, SensorIssue { site, fault: SensorFault::StrongestSensor });
        } else if let Ok(Finding { slow_movement: slow_movement_mm, .. }) = self.linear {
            quality.add_issue_if(slow_movement_mm > MAX_SWAY_MM, RecordingIssue::LimbNotStill { slow_movement_mm });
        }
    }
}

/// Such as from finger to nose.
fn is_reaching(tremor: &Tremor) -> bool {
    tremor.frequency_hz < MAX_REACHING_HZ && tremor.amplitude > MIN_REACHING_AMPLITUDE
}

/// A tremor builds up, and swings to both sides of the resting position. Tapping and its like start from stillness at
/// full size, and stay on one side. Acceleration alone gives no position that is steady enough to tell.
fn starts_like_tapping(track: &Track, amplitude: f64) -> bool {
    const HALF_SECOND: usize = RATE_HZ as usize / 2;
    let Some(stroke) = track.strokes.first().filter(|_| amplitude >= MIN_VOLUNTARY_AMPLITUDE) else { return false };
    let steps: Vec<f64> = match track.derivatives {
        0 => stroke.x.array_windows().map(|[from, to]| to - from).collect(),
        1 => stroke.x.iter().map(|rate| rate / RATE_HZ).collect(),
        _ => return false,
    };
    let fast_step = quantile(&steps.iter().map(|step| step.abs()).collect::<Vec<_>>(), 0.95);
    let onset = steps.iter().position(|step| step.abs() > 0.2 * fast_step).unwrap_or(0);
    let Some(still_end) = onset.checked_sub(HALF_SECOND / 5).filter(|end| *end >= HALF_SECOND) else { return false };
    let bias = mean(&steps[..still_end]);
    let accumulate = |position: &mut f64, step: &f64| {
        *position += step - bias;
        Some(*position)
    };
    let positions: Vec<f64> = steps[still_end..].iter().take(3 * HALF_SECOND).scan(0.0, accumulate).collect();
    let (low, high) = extent(positions.iter().copied());
    let range = high - low;
    let is_one_sided = high.min(-low) < 0.2 * range;
    let is_abrupt = positions.iter().take(HALF_SECOND).any(|position| position.abs() > 0.7 * range);
    // A wider range would be a change of posture.
    is_one_sided && is_abrupt && (0.7..1.4).contains(&(range / amplitude))
}

pub fn add_tremor(analysis: &mut Analysis, signals: &[Signals], sensors: &Sensors, task: Task) {
    let strongest = (signals.iter().map(SensorFindings::new))
        .max_by(|a, b| a.get_rank().partial_cmp(&b.get_rank()).unwrap_or(std::cmp::Ordering::Equal));
    let mut values = Values::new();
    let mut reasons = [Some(MissingReason::NoSignal); 2];
    // A sensor that failed may be the one on the shaking part, so then the others cannot show that there is no tremor.
    if let Some(findings) = &strongest
        && (findings.has_tremor() || analysis.quality.verdict != Verdict::Retake)
    {
        values = findings.list_values();
        reasons = [&findings.linear, &findings.angular].map(|finding| finding.as_ref().err().copied());
        findings.add_issues(&mut analysis.quality, signals.len());
    }
    let mut groups = vec![(catalogue::TREMOR, reasons[0]), (catalogue::ROTATION, reasons[1])];
    let [acc, gyr] = sensors.for_task(task).map(movement::inertial).unwrap_or_default();
    let max_hz = if task == Task::RestTremor { 15.0 } else { 20.0 };
    for (triple, group) in [(&acc, catalogue::ACCELEROMETER), (&gyr, catalogue::GYROSCOPE)] {
        if let Some(triple) = triple {
            groups.push((group, None));
            values.extend(power::spectral(triple, 0..triple[0].len(), max_hz, group));
        }
    }
    if let Some(acc) = &acc {
        groups.push((catalogue::EFFORT, None));
        values.extend(power::iav(acc, 0..acc[0].len()));
    }
    analysis.readings = readings(&values, &groups);
    let relative_to_drawing = [RELATIVE_BAND_AMPLITUDE, RELATIVE_AMPLITUDE, RELATIVE_BELOW];
    analysis.readings.retain(|reading| !relative_to_drawing.contains(&reading.measure.name));
    if let Some(finding) = strongest.and_then(|findings| findings.linear.or(findings.angular).ok()) {
        analysis.sparkline = finding.sparkline;
    }
}
