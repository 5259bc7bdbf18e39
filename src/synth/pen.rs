//! A hand that traces a template, and the tablet that watches it.

use std::f64::consts::{PI, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::domain::Task;
use crate::recording::Pen;
use crate::signal::filter::Butterworth;
use crate::stats::{Random, mean, random, sd};

/// Where on the tablet the template's centre lies.
pub const CENTRE_MM: (f64, f64) = (100.0, 80.0);

#[derive(Clone, Debug)]
pub struct Drawing {
    pub task: Task,
    pub seconds: f64,
    /// Peak to peak, as 2√2 × RMS while the pen is down, harmonics included.
    pub tremor_mm: f64,
    pub tremor_hz: f64,
    /// How far the tremor waxes and wanes: 0 is steady, and from about 1 it stops for long spells.
    pub intermittency: f64,
    /// The width of the band over which an irregular tremor's power is spread. 0 gives a regular tremor.
    pub tremor_bandwidth_hz: f64,
    /// A healthy hand's broad oscillation at 8-12 Hz, peak to peak. It comes on top of `tremor_mm`.
    pub physiological_mm: f64,
    /// Irregular 1-4 Hz movement, peak to peak in each axis.
    pub dyskinesia_mm: f64,
    /// For a task that is neither drawn nor held still.
    pub movement: super::Movement,
    /// How far the hand strays from the template, as a standard deviation.
    pub stray_mm: f64,
    pub lifts: usize,
    pub rate_hz: f64,
    /// The most that a time stamp is off, as a share of the period.
    pub jitter: f64,
    pub noise_mm: f64,
    pub pixel_mm: f64,
    pub seed: u64,
}

impl Default for Drawing {
    fn default() -> Self {
        Self {
            task: Task::Circle,
            seconds: 100.0,
            tremor_mm: 0.0,
            tremor_hz: 5.2,
            intermittency: 0.4,
            tremor_bandwidth_hz: 0.0,
            physiological_mm: 0.0,
            dyskinesia_mm: 0.0,
            movement: super::Movement::default(),
            stray_mm: 1.2,
            lifts: 0,
            rate_hz: 100.0,
            jitter: 0.0,
            noise_mm: 0.01,
            pixel_mm: 0.01,
            seed: 0,
        }
    }
}

pub struct Planted {
    pub pen: Pen,
    /// The mean of the drifting frequency, weighted by the tremor's power.
    pub tremor_hz: f64,
}

impl Drawing {
    /// Each ingredient has its own random stream, so changing one setting leaves the rest of the drawing as it was.
    pub fn draw(&self) -> Planted {
        let samples = ((self.seconds * self.rate_hz) as usize).max(2);
        let down = self.contact(samples);
        let [mut x, mut y] = self.voluntary_path(samples);
        let (tremor, tremor_hz) = self.tremor(&down);
        let mut random = random(self.seed, 0);
        let (sin, cos) = random.random_range(0.0..PI).sin_cos();
        let usual_pressure = random.random_range(0.35..0.65);
        let pressure = self.wander(&mut random, samples, 2, 0.3);
        let mut dyskinesia = crate::stats::random(self.seed, 4);
        for (values, share) in [(&mut x, cos), (&mut y, sin)] {
            if self.dyskinesia_mm > 0.0 {
                let band =
                    Butterworth::high_pass(4, 1.0, self.rate_hz).apply(&self.wander(&mut dyskinesia, samples, 4, 4.0));
                crate::simd::add_scaled(values, self.dyskinesia_mm / 8f64.sqrt() / sd(&band), &band);
            }
            for (value, tremor) in values.iter_mut().zip(&tremor) {
                let noise = self.noise_mm * random.sample::<f64, _>(StandardNormal);
                *value = tidy(((*value + share * tremor + noise) / self.pixel_mm).round() * self.pixel_mm);
            }
        }
        let pressed = |(wander, down): (&f64, &bool)| {
            if *down { tidy((usual_pressure + 0.08 * wander).clamp(0.02, 1.0)) } else { 0.0 }
        };
        let stamp = |sample| tidy((sample as f64 + self.jitter * random.random_range(-1.0..1.0)) / self.rate_hz);
        let pen = Pen {
            time_s: (0..samples).map(stamp).collect(),
            x,
            y,
            pressure: Some(pressure.iter().zip(&down).map(pressed).collect()),
            contact: None,
            mm_per_unit: Some(1.0),
            full_pressure: Some(1.0),
        };
        Planted { pen, tremor_hz }
    }

    /// Low-passed noise of unit variance.
    pub(super) fn wander(&self, random: &mut Random, samples: usize, order: usize, cutoff_hz: f64) -> Vec<f64> {
        let margin = (2.0 * self.rate_hz / cutoff_hz) as usize;
        let noise: Vec<f64> = (0..samples + 2 * margin).map(|_| random.sample(StandardNormal)).collect();
        let smooth = Butterworth::low_pass(order, cutoff_hz, self.rate_hz).apply(&noise);
        // The noise bandwidth of a Butterworth filter run twice.
        let angle = PI / (2.0 * order as f64);
        let bandwidth_hz = cutoff_hz * (1.0 - angle / PI) * angle / angle.sin();
        let spread = (2.0 * bandwidth_hz / self.rate_hz).sqrt();
        smooth[margin..][..samples].iter().map(|value| value / spread).collect()
    }

    fn voluntary_path(&self, samples: usize) -> [Vec<f64>; 2] {
        let mut random = random(self.seed, 1);
        let (turns, width_mm) = self.task.figure();
        let laps_hz = if self.task.is_circle() { random.random_range(0.12..0.3) } else { turns / self.seconds };
        let outer_mm = width_mm / 2.0;
        let [pace, hurry, stray, shake] =
            [(2, 0.4), (1, 2.0), (2, 0.5), (1, 2.0)].map(|(order, hz)| self.wander(&mut random, samples, order, hz));
        let mut angle = 0.0;
        let point = |at: usize| {
            angle += TAU * laps_hz * (1.0 + 0.15 * pace[at] + 0.05 * hurry[at]) / self.rate_hz;
            let template_mm = if self.task.is_circle() { outer_mm } else { outer_mm * angle / (turns * TAU) };
            let radius_mm = template_mm + self.stray_mm * (stray[at] + shake[at] / 12.0);
            (CENTRE_MM.0 + radius_mm * angle.cos(), CENTRE_MM.1 + radius_mm * angle.sin())
        };
        let (x, y) = (0..samples).map(point).unzip();
        [x, y]
    }

    /// The displacement along the tremor's axis, and its mean frequency.
    pub(super) fn tremor(&self, down: &[bool]) -> (Vec<f64>, f64) {
        let mut random = random(self.seed, 2);
        let (second, third) = (random.random_range(0.05..0.25), random.random_range(0.0..0.08));
        let [drift, waxing] = [0.15, 0.1].map(|hz| self.wander(&mut random, down.len(), 2, hz));
        let irregular = (self.tremor_bandwidth_hz > 0.0)
            .then(|| self.generate_band_noise(self.tremor_hz, self.tremor_bandwidth_hz, down.len(), 7));
        let usual_waxing = mean(&waxing);
        let (mut phase, mut power, mut weighted_hz) = (0.0, 0.0, 0.0);
        let displacement = |at: usize| {
            let hz = self.tremor_hz + if irregular.is_some() { 0.0 } else { 0.15 * drift[at] };
            phase += TAU * hz / self.rate_hz;
            let envelope = (1.0 + self.intermittency * (waxing[at] - usual_waxing)).max(0.0);
            let regular = phase.sin() + second * (2.0 * phase).sin() + third * (3.0 * phase).sin();
            let value = envelope * irregular.as_ref().map_or(regular, |irregular| irregular[at]);
            if down[at] {
                power += value * value;
                weighted_hz += value * value * hz;
            }
            value
        };
        let shape: Vec<f64> = (0..down.len()).map(displacement).collect();
        let power = power.max(f64::MIN_POSITIVE);
        let drawn = down.iter().filter(|down| **down).count() as f64;
        let scale = self.tremor_mm / (8.0 * power / drawn).sqrt();
        let mut tremor: Vec<f64> = shape.iter().map(|value| value * scale).collect();
        if self.physiological_mm > 0.0 {
            let physiological = self.generate_band_noise(10.0, 4.0, down.len(), 8);
            crate::simd::add_scaled(&mut tremor, self.physiological_mm / 8f64.sqrt(), &physiological);
        }
        (tremor, weighted_hz / power)
    }

    /// Noise of unit variance in a band, from the random stream `stream`.
    fn generate_band_noise(&self, centre_hz: f64, width_hz: f64, sample_count: usize, stream: u64) -> Vec<f64> {
        let mut random = random(self.seed, stream);
        let [in_phase, quadrature] = [(); 2].map(|()| self.wander(&mut random, sample_count, 4, width_hz / 2.0));
        let modulate = |index: usize| {
            let (sin, cos) = (TAU * centre_hz * index as f64 / self.rate_hz).sin_cos();
            in_phase[index] * cos + quadrature[index] * sin
        };
        let noise: Vec<f64> = (0..sample_count).map(modulate).collect();
        let noise_rms = crate::stats::rms(&noise);
        noise.iter().map(|value| value / noise_rms).collect()
    }

    fn contact(&self, samples: usize) -> Vec<bool> {
        let mut random = random(self.seed, 3);
        let mut down = vec![true; samples];
        for _ in 0..self.lifts {
            let length = (random.random_range(0.2..0.9) * self.rate_hz) as usize;
            down.iter_mut().skip(random.random_range(1..samples)).take(length).for_each(|down| *down = false);
        }
        down
    }
}

/// Six decimals, so that a written file reads back as the same numbers and stays short.
fn tidy(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}
