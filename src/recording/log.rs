//! A live capture, as it arrived. Putting its streams on one clock is derived, so the log is what is stored.

use serde::{Deserialize, Serialize};

use super::{Limb, Pen, Quantity, Recorded, Sensor};
use crate::domain::{Modality, Site};
use crate::signal::clock;

/// One pen or one sensor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    pub modality: Modality,
    pub site: Option<Site>,
    /// The model, then whatever tells this unit from another.
    pub model: String,
    pub identity: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub stream: usize,
    /// On the host's monotonic clock.
    pub arrival_s: f64,
    /// On the device's own clock, unwrapped.
    pub device_s: Option<f64>,
    /// A pen's x and y in millimetres, pressure from 0 to 1, tilts and height. A sensor's two triples, where `None`
    /// is a quantity that it lacks.
    pub values: [Option<[f64; 3]>; 2],
}

#[derive(Clone, Debug, Default)]
pub struct Log {
    pub streams: Vec<Stream>,
    pub samples: Vec<Sample>,
}

impl Sample {
    /// How many numbers [`Self::flat`] gives.
    pub const WIDTH: usize = 9;

    pub fn new(device_s: Option<f64>, first: [f64; 3], second: [f64; 3]) -> Self {
        Self { stream: 0, arrival_s: 0.0, device_s, values: [Some(first), Some(second)] }
    }

    /// Where a pen is, if it is on the surface.
    pub fn touch_mm(&self) -> Option<(f64, f64)> {
        self.values[0].filter(|[.., pressure]| *pressure > 0.0).map(|[x, y, _]| (x, y))
    }

    /// NaN stands for what is absent.
    pub fn flat(&self) -> [f64; Self::WIDTH] {
        let [[a, b, c], [d, e, f]] = self.values.map(|triple| triple.unwrap_or([f64::NAN; 3]));
        [self.stream as f64, self.arrival_s, self.device_s.unwrap_or(f64::NAN), a, b, c, d, e, f]
    }

    pub fn from_flat(&[stream, arrival_s, device_s, a, b, c, d, e, f]: &[f64; Self::WIDTH]) -> Self {
        let values = [[a, b, c], [d, e, f]].map(|triple| (!triple[0].is_nan()).then_some(triple));
        Self { stream: stream as usize, arrival_s, device_s: (!device_s.is_nan()).then_some(device_s), values }
    }
}

/// When each sample was taken, on the host's clock.
pub fn times_s(samples: &[&Sample]) -> Vec<f64> {
    // With no checksum, one stamp may be corrupt. Its neighbours, still in order, tell it from a restart.
    let mut samples: Vec<Sample> = samples.iter().map(|sample| **sample).collect();
    for at in 2..samples.len() {
        if let [Some(before_s), Some(own_s), Some(after_s)] = [2, 1, 0].map(|back| samples[at - back].device_s)
            && (1e-6..1.0).contains(&(after_s - before_s))
            && !(before_s < own_s && own_s < after_s)
        {
            samples[at - 1].device_s = Some((before_s + after_s) / 2.0);
        }
    }
    // A clock that goes back, or leaps ahead of the host's, has restarted.
    let is_one_run = |a: &Sample, b: &Sample| {
        a.device_s
            .zip(b.device_s)
            .is_none_or(|(from_s, to_s)| (0.0..b.arrival_s - a.arrival_s + 5.0).contains(&(to_s - from_s)))
    };
    let of_run = |run: &[Sample]| {
        let arrival_s: Vec<f64> = run.iter().map(|sample| sample.arrival_s).collect();
        let origin_s = run[0].device_s.unwrap_or(0.0);
        let device_s: Option<Vec<f64>> = run.iter().map(|sample| Some(sample.device_s? - origin_s)).collect();
        let Some(device_s) = device_s.filter(|device_s| device_s.is_sorted_by(|a, b| a < b)) else {
            return clock::from_arrivals(&arrival_s);
        };
        // No crystal is 2% off, so a run that says so is too short to tell.
        let fitted =
            Some(clock::along_earliest(&device_s, &arrival_s).slope).filter(|slope| (slope - 1.0).abs() < 0.02);
        let slope = fitted.unwrap_or(1.0);
        let offset_s =
            device_s.iter().zip(&arrival_s).map(|(own_s, at_s)| at_s - slope * own_s).fold(f64::MAX, f64::min);
        device_s.iter().map(|own_s| offset_s + slope * own_s).collect()
    };
    samples.chunk_by(is_one_run).flat_map(of_run).collect()
}

impl Log {
    pub fn recorded(&self) -> Recorded {
        let own = |stream: usize| self.samples.iter().filter(|sample| sample.stream == stream).collect::<Vec<_>>();
        let series = |samples: &[&Sample], triple: usize, axis: usize| -> Option<Vec<f64>> {
            samples.iter().map(|sample| Some(sample.values[triple]?[axis])).collect()
        };
        if self.streams.first().is_none_or(|stream| stream.modality == Modality::Pen) {
            let samples = own(0);
            let [x, y, pressure] = [0, 1, 2].map(|axis| series(&samples, 0, axis).unwrap_or(vec![0.0; samples.len()]));
            let (pressure, mm_per_unit, full_pressure) = (Some(pressure), Some(1.0), Some(1.0));
            return Recorded::Pen(Pen {
                time_s: times_s(&samples),
                x,
                y,
                pressure,
                contact: None,
                mm_per_unit,
                full_pressure,
            });
        }
        let sensor = |(place, stream): (usize, &Stream)| {
            let samples = own(place);
            let quantities = match stream.modality {
                Modality::Tracker => [Quantity::Position, Quantity::Angles],
                _ => [Quantity::Acc, Quantity::Gyr],
            };
            let triple = |(triple, quantity)| {
                let [x, y, z] = [0, 1, 2].map(|axis| series(&samples, triple, axis));
                Some((quantity, [x?, y?, z?]))
            };
            Sensor {
                site: stream.site,
                time_s: times_s(&samples),
                triples: quantities.into_iter().enumerate().filter_map(triple).collect(),
            }
        };
        Recorded::Limb(Limb { sensors: self.streams.iter().enumerate().map(sensor).collect() })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(400))]
        #[test]
        fn true_times_come_back_from_bursts_a_stall_and_a_loss(
            rate_hz in 60.0..210f64, burst_s in 0.001..0.03f64, has_clock: bool, seed: u64,
        ) {
            // Bursts of very nearly a whole number of samples slip by one now and then, just as a lost frame does.
            let in_burst = burst_s * rate_hz;
            proptest::prop_assume!(has_clock || (in_burst - in_burst.round().max(1.0)).abs() > 0.05);
            let mut random = crate::stats::random(seed, 0);
            let true_s: Vec<f64> =
                (0..3000).filter(|at| !(1200..1207).contains(at)).map(|at| f64::from(at) / rate_hz).collect();
            let mut latest_s: f64 = 0.0;
            let samples: Vec<Sample> = true_s.iter().map(|at_s| {
                let due_s = if (2.0..2.3).contains(at_s) { 2.3 } else { (at_s / burst_s).ceil() * burst_s };
                latest_s = latest_s.max(due_s + 0.001 * random.random::<f64>());
                let stamp_s = has_clock.then_some(7.0 + 1.003 * at_s);
                Sample { arrival_s: latest_s, ..Sample::new(stamp_s, [0.0; 3], [0.0; 3]) }
            }).collect();
            let found_s = times_s(&samples.iter().collect::<Vec<_>>());
            // Without a clock, the loss can be placed only to within a few bursts.
            let is_off = |(found_s, true_s): &(&f64, &f64)| (*found_s - *true_s).abs() > 2.0 / rate_hz;
            let off = found_s.iter().zip(&true_s).filter(is_off).count();
            proptest::prop_assert!(off <= if has_clock { 0 } else { 8 }, "{off}");
            let is_even = |at: &usize| ((found_s[at + 1] - found_s[*at]) * rate_hz - 1.0).abs() < 0.01;
            let uneven: Vec<usize> = (0..found_s.len() - 1).filter(|at| !is_even(at)).collect();
            proptest::prop_assert!(uneven.iter().all(|at| at.abs_diff(1200) <= 30), "{uneven:?}");
        }
    }
}
