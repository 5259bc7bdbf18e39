//! Takes each task of movement to the sensor and the signal that show it.

use std::collections::BTreeMap;

use super::even::{Even, RATE_HZ, along, integral, main_axis, sizes};

use super::repetition::{Cycle, Repetition};
use super::signals::Signals;
use super::{gait, power, tracker};
use crate::domain::{Site, Task};
use crate::measure::catalogue::{self, Measure};
use crate::measure::quality::{MovementIssue, QualityIssue};
use crate::measure::{Analysis, MissingReason, Quality, Values, readings};
use crate::recording::{Limb, Quantity, Repairs, Triple};
use crate::signal::filter::{Butterworth, moving_mean};
use crate::stats::{cv, extent, mean, median, sd};

const LEAST_DEG: f64 = 2.5;
const LEAST_M_S2: f64 = 0.6;

#[derive(Default)]
pub struct Movement {
    pub found: Repetition,
    pub values: Values,
    pub groups: Vec<&'static [Measure]>,
    pub events: BTreeMap<String, Vec<f64>>,
    /// Why sizes could not be measured.
    pub lack: Option<MissingReason>,
}

/// A limb's sensors on one clock.
pub struct Sensors<'a>(Vec<(Even<'a>, &'a Signals)>);

impl<'a> Sensors<'a> {
    pub fn new(limb: &'a Limb, signals: &'a [Signals], origin_s: f64) -> Self {
        let ends_s = limb
            .sensors
            .iter()
            .zip(signals)
            .flat_map(|(sensor, own)| own.runs.iter().map(|run| sensor.time_s[run.end - 1]));
        let length_s = (extent(ends_s).1 - origin_s).max(0.0);
        let usable = limb.sensors.iter().zip(signals).filter(|(_, own)| !own.runs.is_empty());
        Self(usable.map(|(sensor, own)| (Even::new(sensor, own, origin_s, length_s), own)).collect())
    }

    fn at(&self, site: Site) -> Option<&(Even<'a>, &'a Signals)> {
        self.0.iter().find(|(even, _)| even.sensor.site == Some(site))
    }

    /// The one at the task's own site, or else the one that moves most.
    pub fn for_task(&self, task: Task) -> Option<&(Even<'a>, &'a Signals)> {
        let unrest = |even: &Even| {
            even.sensor.triples.values().last().map_or(0.0, |triple| triple.iter().map(|axis| sd(axis)).sum::<f64>())
        };
        task.site()
            .and_then(|site| self.at(site))
            .or(self.0.iter().max_by(|a, b| unrest(&a.0).total_cmp(&unrest(&b.0))))
    }
}

/// The accelerometer and the gyroscope, where they can be trusted.
pub fn inertial((even, signals): &(Even, &Signals)) -> [Option<Triple>; 2] {
    [Quantity::Acc, Quantity::Gyr].map(|quantity| {
        signals.trusts(quantity).then(|| even.sensor.triples.get(&quantity)).flatten().map(|triple| even.triple(triple))
    })
}

/// The gyroscope's bias is its rate while still. With no still second it is the mean, since a repeated movement comes
/// back to where it began.
fn angle_deg(gyr: &Triple, is_sound: &[bool]) -> Vec<f64> {
    let rates = along(gyr, main_axis(gyr, [0.0; 3]));
    let within = still_second(gyr).unwrap_or(0..rates.len());
    let bias = mean(&within.filter(|at| is_sound[*at]).map(|at| rates[at]).collect::<Vec<_>>());
    let bias = if bias.is_finite() { bias } else { 0.0 };
    integral(
        &rates.iter().zip(is_sound).map(|(rate, is_sound)| (rate - bias) * f64::from(*is_sound)).collect::<Vec<_>>(),
    )
}

fn still_second(gyr: &Triple) -> Option<std::ops::Range<usize>> {
    let (half, speeds) = (RATE_HZ as usize / 2, sizes(gyr));
    let unrest = moving_mean(&speeds, half);
    let stillest = (half..unrest.len().saturating_sub(half)).min_by(|a, b| unrest[*a].total_cmp(&unrest[*b]))?;
    Some(stillest - half..stillest + half).filter(|second| unrest[stillest] < 10.0 && sd(&speeds[second.clone()]) < 1.0)
}

fn unbiased(gyr: Triple) -> Triple {
    let Some(second) = still_second(&gyr) else { return gyr };
    gyr.map(|axis| (mean(&axis[second.clone()]), axis))
        .map(|(bias, axis)| axis.iter().map(|rate| rate - bias).collect())
}

/// With no gyroscope, the count comes from the acceleration's own rhythm, kept clear of its harmonics. A leg that is
/// lifted and stamped hardly turns, so there the vertical velocity is taken whatever the sensor.
fn from_acceleration(acc: &Triple, is_sound: &[bool], task: Task) -> Repetition {
    let (signal, kind, floor) = if task == Task::LegAgility {
        let up = acc.each_ref().map(|axis| mean(axis));
        let upward = along(acc, glam::DVec3::from(up).normalize_or_zero().into());
        let gravity = mean(&upward);
        let velocity = integral(&upward.iter().map(|value| value - gravity).collect::<Vec<_>>());
        (
            velocity.iter().zip(moving_mean(&velocity, 2 * RATE_HZ as usize)).map(|(own, drift)| own - drift).collect(),
            super::MovementSignal::UpwardSpeed,
            0.04,
        )
    } else {
        (along(acc, main_axis(acc, [0.0; 3])), super::MovementSignal::Acceleration, LEAST_M_S2)
    };
    let flat = [signal.clone(), vec![0.0; signal.len()], vec![0.0; signal.len()]];
    let rhythm_hz =
        power::spectral(&flat, 0..signal.len(), 7.5, catalogue::ACCELEROMETER).get(1).and_then(|(_, hz)| hz.ok());
    let smooth = Butterworth::low_pass(4, 1.0 + 1.5 * rhythm_hz.unwrap_or(5.0), RATE_HZ).apply(&signal);
    Repetition::find(&smooth, is_sound, (kind, floor, false))
}

/// The toes go up first, and the foot's level at rest parts their angle from the heel's.
fn heel_and_toe(Repetition { values, cycles, .. }: &Repetition) -> Values {
    let Some(first) = cycles.first() else { return Values::new() };
    let rest = median(&values[first.start.saturating_sub(RATE_HZ as usize)..=first.start]);
    let (toes, heels): (Vec<f64>, Vec<f64>) =
        cycles.iter().map(|cycle| (values[cycle.peak] - rest, rest - values[cycle.end])).unzip();
    let hz = |place: fn(&Cycle) -> usize| {
        RATE_HZ / median(&cycles.array_windows().map(|[a, b]| (place(b) - place(a)) as f64).collect::<Vec<_>>())
    };
    let figures = [hz(|cycle| cycle.peak), hz(|cycle| cycle.end), mean(&toes), mean(&heels), cv(&toes), cv(&heels)];
    catalogue::HEEL_TOE.iter().zip(figures).map(|(measure, figure)| (measure.name, Ok(figure))).collect()
}

pub fn add_repair_issues(quality: &mut Quality, Repairs { stale_frames, flips, unusable_s }: Repairs) {
    quality.add_issue_if(flips > 0, MovementIssue::HemisphereFlips { count: flips });
    quality.add_issue_if(stale_frames > 0, MovementIssue::StaleFirstSample);
    quality.add_issue_if(unusable_s > 0.0, MovementIssue::PositionJumps { unusable_s });
}

impl Movement {
    pub fn add_to(mut self, analysis: &mut Analysis, task: Task) {
        let is_counted = self.values.first().is_some_and(|(name, _)| *name == catalogue::COUNT);
        let is_still = is_counted && self.found.cycles.is_empty();
        let quality = &mut analysis.quality;
        if is_still {
            quality.add_issue(if task.is_walked() { MovementIssue::NoStride } else { MovementIssue::NoMovement });
        }
        match self.lack {
            None | Some(MissingReason::NoSignal) => {}
            Some(MissingReason::NoGyroscope) if is_counted => quality.add_issue(MovementIssue::CountedWithoutGyroscope),
            Some(MissingReason::NoGyroscope) => quality.add_issue(MovementIssue::GyroscopeRequired { task }),
            Some(_) => quality.add_issue(MovementIssue::UnsuitableSensors { task }),
        }
        let mut reason =
            self.lack.unwrap_or(if is_still { MissingReason::NoMovement } else { MissingReason::NoSensor });
        if let Some(frequency_hz) = self.found.tremor_hz {
            quality.add_issue(MovementIssue::TremorInsteadOfMovement { task, frequency_hz });
            reason = MissingReason::TremorOnly;
            self.values.clear();
            self.events.clear();
        } else if is_counted && !task.is_walked() {
            self.withhold_partial_count(analysis);
        }
        let groups: Vec<_> = self.groups.into_iter().map(|group| (group, Some(reason))).collect();
        analysis.readings = readings(&self.values, &groups);
        analysis.series = self.events;
    }

    /// Replaces the count, which is the first of `values`, if cycles may have been lost in a gap.
    fn withhold_partial_count(&mut self, analysis: &mut Analysis) {
        // A frozen tail, or a jump at either end, shortens the signal and leaves no gap in it.
        let mut trimmed_s = analysis.duration_s - self.found.values.len() as f64 / RATE_HZ;
        for issue in &analysis.quality.issues {
            if let QualityIssue::Movement(MovementIssue::PositionJumps { unusable_s }) = issue {
                trimmed_s = trimmed_s.max(unusable_s - self.found.measure_gaps_s());
            }
        }
        let lost_s = self.found.measure_lost_s(trimmed_s);
        if lost_s > 0.0 {
            let lost_pct = 100.0 * lost_s / (lost_s + self.found.measure_covered_s());
            analysis.quality.add_issue(MovementIssue::PartialCount { lost_s, lost_pct });
            self.values[0].1 = Err(MissingReason::PartialRecording);
        }
    }

    pub fn of(sensors: &Sensors, task: Task) -> Self {
        let mut movement =
            Self { groups: vec![catalogue::RHYTHM], lack: Some(MissingReason::NoSignal), ..Self::default() };
        match sensors.for_task(task) {
            Some((even, _)) if even.sensor.triples.contains_key(&Quantity::Position) => {
                movement.track(sensors, even, task)
            }
            Some(sensor) => movement.wear(inertial(sensor), &sensor.0.is_sound, task),
            None => {}
        }
        if !task.is_walked() {
            let Repetition { cycles, hesitations, pauses, .. } = &movement.found;
            let seconds = |places: Vec<usize>| places.into_iter().map(|place| place as f64 / RATE_HZ).collect();
            let events = [
                ("cycle_start_s", cycles.iter().map(|cycle| cycle.start).collect()),
                ("hesitation_s", hesitations.clone()),
                ("pause_start_s", pauses.iter().map(|pause| pause.start).collect()),
            ];
            movement.events = events.map(|(name, places)| (name.into(), seconds(places))).into();
        }
        movement
    }

    fn track(&mut self, sensors: &Sensors, own: &Even, task: Task) {
        let thumb = sensors.at(Site::Thumb).map(|(thumb, _)| thumb);
        let found = match task {
            Task::FingerTap | Task::MiddleTap | Task::OpenClose => {
                self.groups.push(catalogue::MILLIMETRES);
                self.groups
                    .extend([catalogue::THUMB, catalogue::INDEX].into_iter().filter(|_| task == Task::OpenClose));
                let finger = sensors.0.iter().map(|(even, _)| even).find(|even| even.sensor.site != Some(Site::Thumb));
                thumb
                    .zip(finger)
                    .and_then(|(thumb, finger)| tracker::separation(thumb, finger, task == Task::OpenClose))
            }
            Task::Gait | Task::Rotation => None,
            _ => {
                self.groups.extend([catalogue::DEGREES, catalogue::ANGULAR, catalogue::MILLIMETRES]);
                tracker::rotation(thumb.unwrap_or(own), LEAST_DEG)
            }
        };
        self.lack = found.is_none().then_some(MissingReason::NoSensor);
        (self.found, self.values) = found.unwrap_or_default();
    }

    fn wear(&mut self, [acc, gyr]: [Option<Triple>; 2], is_sound: &[bool], task: Task) {
        self.lack = gyr.is_none().then_some(MissingReason::NoGyroscope);
        if task.is_walked() {
            *self = gait::measure_walk(acc.as_ref(), gyr.map(unbiased).as_ref(), is_sound, task);
            return;
        }
        match (&acc, gyr.filter(|_| task != Task::LegAgility || acc.is_none())) {
            (_, Some(gyr)) => {
                self.found = Repetition::find(
                    &angle_deg(&gyr, is_sound),
                    is_sound,
                    (
                        if task == Task::Pronation {
                            super::MovementSignal::ForearmRotation
                        } else {
                            super::MovementSignal::Angle
                        },
                        LEAST_DEG,
                        false,
                    ),
                );
                self.values = [
                    self.found.rhythm(true),
                    self.found.sized(&self.found.values, catalogue::DEGREES),
                    heel_and_toe(&self.found),
                ]
                .concat();
            }
            (Some(acc), None) => {
                self.found = from_acceleration(acc, is_sound, task);
                self.values = self.found.rhythm(task == Task::LegAgility);
            }
            (None, None) => self.lack = Some(MissingReason::NoSignal),
        }
        self.groups.extend(match task {
            Task::LegAgility => [catalogue::ACCELEROMETER, catalogue::EFFORT].to_vec(),
            Task::HeelToe => [catalogue::DEGREES, catalogue::HEEL_TOE, catalogue::EFFORT].to_vec(),
            _ => [catalogue::DEGREES, catalogue::EFFORT].to_vec(),
        });
        self.lack.take_if(|_| task == Task::LegAgility && acc.is_some());
        if let Some(acc) = &acc {
            let span = self.found.span().unwrap_or(0..is_sound.len());
            self.values.extend(power::iav(acc, span.clone()));
            self.values.extend(
                (task == Task::LegAgility)
                    .then(|| power::spectral(acc, span, 15.0, catalogue::ACCELEROMETER))
                    .into_iter()
                    .flatten(),
            );
        }
    }
}
