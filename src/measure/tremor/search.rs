//! Tells a tremor's spectral peak from the background.
//!
//! No one law fits the background: steering falls steeply, sensor noise is level, and dyskinesia is a broad hump. So
//! each side of a candidate is extrapolated to it on its own, and a peak must stand above the higher of the two. An
//! irregular tremor, or a second one nearby, fills those flanks. Such a peak is judged against the valleys beyond it.

use std::ops::Range;

use super::peak::{CORE_HZ, Candidate, Peak, STEEPEST_SLOPE, compute_clearance_hz};
use super::spectrum::{CELL_HZ, Spectrum, centre_band, get_cells, list_cells_hz};
use crate::measure::RATE_HZ;
use crate::simd::dot;

/// The range of parkinsonian, essential and physiological tremor, for which the detection limit is stated.
const USUAL_HZ: Range<f64> = 4.0..12.0;
/// Below this, sway, breathing and the pulse make peaks of their own. Tremors that slow are coarse and regular.
const COARSE_BELOW_HZ: f64 = 1.8;
/// A coarse peak has twice the amplitude that can just be seen.
const COARSE_POWER_FACTOR: f64 = 4.0;
/// Below this a voluntary wiggle has a peak too, but it lasts only a few cycles.
const SUSTAINED_BELOW_HZ: f64 = 3.0;
const MIN_SUSTAINED_CYCLES: f64 = 8.0;
/// The lowest of many bands lies under the background by chance, so a valley must be this much deeper than a flank.
const VALLEY_THRESHOLD_FACTOR: f64 = 3.0;
/// A peak is a harmonic only of one with at least half its amplitude.
const MIN_FUNDAMENTAL_POWER_SHARE: f64 = 0.25;
/// A second tremor has at least a tenth of the first's amplitude.
const MIN_SECONDARY_POWER_SHARE: f64 = 0.01;
/// Between two tremors the density falls to this share of the weaker one's.
const MAX_VALLEY_SHARE: f64 = 0.1;
/// How far a fundamental drifts, and so how far each multiple of it may lie from its nominal frequency.
const DRIFT_HZ: f64 = 0.3;

pub struct Search<'a> {
    pub spectrum: &'a Spectrum,
    pub range_hz: Range<f64>,
    /// A peak with less power than this is rounding, however sharp.
    pub min_power: f64,
    /// The power of the smallest tremor that can be seen.
    pub visible_power: f64,
}

impl Search<'_> {
    /// The strongest tremor, then any second one.
    pub fn find_peaks(&self) -> Vec<Peak> {
        let mut candidates = self.find_significant_candidates();
        candidates.sort_by(|a, b| b.get_excess().total_cmp(&a.get_excess()));
        let is_slow = |candidate: &Candidate| candidate.hz < SUSTAINED_BELOW_HZ;
        if candidates.iter().copied().find(is_slow).is_some_and(|slow| self.count_cycles(&slow) < MIN_SUSTAINED_CYCLES)
        {
            candidates.retain(|candidate| !is_slow(candidate));
        }
        // At the edge of the range, the flank of a slower movement can pass for a peak.
        candidates.retain(|candidate| {
            candidate.hz >= COARSE_BELOW_HZ
                || Peak::widen(self.spectrum, candidate, None).frequency_hz > 0.95 * self.range_hz.start
        });
        if candidates.is_empty() {
            candidates.extend(self.find_dominant_acceleration());
        }
        let Some(strongest) = candidates.first() else { return Vec::new() };
        let is_fundamental = |candidate: &&Candidate| {
            (candidate.hz - strongest.hz / 2.0).abs() < CORE_HZ / 2.0
                && candidate.get_excess() > MIN_FUNDAMENTAL_POWER_SHARE * strongest.get_excess()
        };
        let primary = candidates.iter().find(is_fundamental).unwrap_or(strongest);
        let secondary = candidates.iter().find_map(|other| Some((other, self.find_separating_valley(primary, other)?)));
        match secondary {
            Some((secondary, valley)) => {
                [primary, secondary].map(|candidate| Peak::widen(self.spectrum, candidate, Some(valley))).into()
            }
            None => vec![Peak::widen(self.spectrum, primary, None)],
        }
    }

    /// The power of the smallest tremor that would have been found anywhere in the usual range.
    pub fn compute_detection_limit(&self) -> f64 {
        let limits = self.list_candidates(&USUAL_HZ).map(|candidate| self.compute_required_excess(&candidate));
        limits.fold(self.min_power, f64::max)
    }

    /// A slight tremor of a resting limb comes in bursts, too broad to stand out as a peak. It shows in a gyroscope as
    /// over half of all the rate's power within 3 Hz, centred in the range of rest tremor.
    pub fn find_dominant_rotation(&self) -> Option<Peak> {
        const WIDTH_HZ: f64 = 3.0;
        let get_rate_power = |hz: f64| hz * hz * self.spectrum.get_power(&centre_band(hz, CELL_HZ));
        let sum_rate_power = |band_hz: &Range<f64>| list_cells_hz(band_hz).map(get_rate_power).sum::<f64>();
        let bands_hz = list_cells_hz(&(3.5..7.5)).step_by(2).map(|hz| centre_band(hz, WIDTH_HZ));
        let (rate_power, band_hz) =
            bands_hz.map(|band_hz| (sum_rate_power(&band_hz), band_hz)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let frequency_hz = list_cells_hz(&band_hz).map(|hz| hz * get_rate_power(hz)).sum::<f64>() / rate_power;
        let is_dominant = rate_power > 0.5 * sum_rate_power(&(0.5..20.0)) && frequency_hz > 3.75;
        if !is_dominant || self.spectrum.get_power(&band_hz) <= 4.0 * self.min_power {
            return None;
        }
        let floor_density = self.spectrum.get_density(&(band_hz.end..band_hz.end + WIDTH_HZ / 2.0), None);
        Some(Peak::with_level_background(band_hz, frequency_hz, floor_density))
    }

    /// The frequency times the duration for which a steady oscillation would have as uneven a power as this one.
    fn count_cycles(&self, candidate: &Candidate) -> f64 {
        let power = self.spectrum.compute_power_over_time(&[centre_band(candidate.hz, 2.0 * CORE_HZ)]);
        candidate.hz * power.iter().sum::<f64>().powi(2) / dot(&power, &power) / RATE_HZ
    }

    /// A slow, visible tremor can sit on the shoulder of the voluntary movement, with no valley below it. It still
    /// holds about half of all the acceleration, along one axis. Dyskinesia is spread over two axes and more hertz.
    fn find_dominant_acceleration(&self) -> Option<Candidate> {
        const WIDTH_HZ: f64 = 1.2;
        let sum_acceleration = |band_hz: &Range<f64>, axis: Option<[f64; 2]>| -> f64 {
            list_cells_hz(band_hz)
                .map(|hz| hz.powi(4) * self.spectrum.get_density(&centre_band(hz, CELL_HZ), axis))
                .sum()
        };
        let range_hz = self.range_hz.start.max(SUSTAINED_BELOW_HZ)..USUAL_HZ.end / 2.0;
        let (acceleration, candidate) = (self.list_candidates(&range_hz))
            .map(|candidate| (sum_acceleration(&centre_band(candidate.hz, WIDTH_HZ), Some(candidate.axis)), candidate))
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        // The second term allows for the scatter of a short recording.
        let min_share = 0.4 + 0.5 / self.spectrum.duration_s.sqrt();
        let is_dominant = acceleration > min_share * sum_acceleration(&(self.range_hz.start..USUAL_HZ.end), None);
        let is_visible = self.spectrum.get_power(&centre_band(candidate.hz, WIDTH_HZ)) > self.visible_power;
        (is_dominant && is_visible && candidate.power > 2.0 * candidate.background).then_some(candidate)
    }

    fn find_significant_candidates(&self) -> Vec<Candidate> {
        let candidates: Vec<Candidate> = self.list_candidates(&self.range_hz).collect();
        let mut significant: Vec<Candidate> = (candidates.iter().copied())
            .filter(|candidate| candidate.get_excess() > self.compute_required_excess(candidate))
            .collect();
        for [lower, candidate, higher] in candidates.array_windows() {
            if candidate.power > lower.power.max(higher.power) && candidate.hz >= COARSE_BELOW_HZ {
                let candidate = Candidate { background: self.find_valley_background(candidate), ..*candidate };
                if candidate.get_excess() > VALLEY_THRESHOLD_FACTOR * self.compute_required_excess(&candidate) {
                    significant.push(candidate);
                }
            }
        }
        significant
    }

    fn list_candidates(&self, band_hz: &Range<f64>) -> impl Iterator<Item = Candidate> {
        get_cells(band_hz).step_by(2).map(|cell| self.measure_candidate(cell as f64 * CELL_HZ))
    }

    fn measure_candidate(&self, hz: f64) -> Candidate {
        let core = self.spectrum.get_scatter(&centre_band(hz, CORE_HZ));
        let axis = core.main_axis();
        let clearance_hz = compute_clearance_hz(hz, self.spectrum);
        let lower_edge_hz = hz - clearance_hz;
        let below = self.extrapolate_flank(hz, axis, [1.0, 0.75, 0.55].map(|share| share * lower_edge_hz));
        let above = self.extrapolate_flank(hz, axis, [1.0, 2.0, 3.0].map(|steps| hz + steps * clearance_hz));
        Candidate { hz, axis, power: core.along(axis), background: below.max(above) * CORE_HZ }
    }

    /// The density at `hz` by a power law through the two bands between `edges_hz`, of which the nearest is first.
    fn extrapolate_flank(&self, hz: f64, axis: [f64; 2], edges_hz: [f64; 3]) -> f64 {
        let measure_band =
            |a: f64, b: f64| ((a * b).sqrt(), self.spectrum.get_density(&(a.min(b)..a.max(b)), Some(axis)));
        let (near_hz, near) = measure_band(edges_hz[0], edges_hz[1]);
        let (far_hz, far) = measure_band(edges_hz[1], edges_hz[2]);
        // A narrow flank of a short recording gives a slope that is mostly chance, so it is shrunk toward zero.
        let independent_count = (edges_hz[0] - edges_hz[1]).abs() * self.spectrum.duration_s;
        let shrinkage = independent_count / (independent_count + 3.0);
        let slope = shrinkage * ((near / far).ln() / (near_hz / far_hz).ln()).clamp(STEEPEST_SLOPE, 0.0);
        // Where the slope met its bound the two bands disagree, and their mean is the steadier estimate.
        (2.0 * near * (hz / near_hz).powf(slope) + far * (hz / far_hz).powf(slope)) / 3.0
    }

    /// The frequency and density of the weakest narrow band that is centred in `range_hz`. The bands are wider where
    /// there are more of them and where the recording is short, since the weakest of many noisy ones is low by chance.
    fn find_valley(&self, range_hz: &Range<f64>, axis: Option<[f64; 2]>) -> Option<(f64, f64)> {
        let min_width_hz = CORE_HZ.max(4.0 / self.spectrum.duration_s);
        let measure_band =
            |hz: f64| (hz, self.spectrum.get_density(&centre_band(hz, min_width_hz.max(0.12 * hz)), axis));
        list_cells_hz(range_hz).map(measure_band).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Dyskinesia spans two octaves, so it has no valley on both sides within this reach.
    fn find_valley_background(&self, candidate: &Candidate) -> f64 {
        let hz = candidate.hz;
        let valleys = [0.6 * hz..hz, hz..1.5 * hz].map(|range_hz| self.find_valley(&range_hz, Some(candidate.axis)));
        valleys.into_iter().flatten().map(|(_, density)| density * CORE_HZ).fold(0.0, f64::max)
    }

    /// The valley between the two, if `other` is a tremor of its own: not a harmonic, nor a part of `primary`.
    fn find_separating_valley(&self, primary: &Candidate, other: &Candidate) -> Option<(f64, f64)> {
        let order = (other.hz / primary.hz).round().max(1.0);
        let is_harmonic = (other.hz - order * primary.hz).abs() < order * DRIFT_HZ;
        if is_harmonic || other.get_excess() < MIN_SECONDARY_POWER_SHARE * primary.get_excess() {
            return None;
        }
        let valley = self.find_valley(&(primary.hz.min(other.hz)..primary.hz.max(other.hz)), None)?;

        let is_deep = valley.1 * CORE_HZ < MAX_VALLEY_SHARE * other.power.min(primary.power);
        is_deep.then_some(valley)
    }

    fn compute_required_excess(&self, candidate: &Candidate) -> f64 {
        // A band's scatter shrinks with the number of independent values in it. The first constant allows for the bends
        // of a real background. All are set on simulated drawings for under 5% false alarms.
        let core_count = CORE_HZ * self.spectrum.duration_s;
        let flank_count = compute_clearance_hz(candidate.hz, self.spectrum) * self.spectrum.duration_s;
        let threshold = (1.7 + 3.5 / core_count.sqrt() + 6.0 / core_count) * (1.0 + 2.0 / flank_count);
        let excess = (threshold - 1.0) * candidate.background;
        if candidate.hz < COARSE_BELOW_HZ {
            return (VALLEY_THRESHOLD_FACTOR * excess).max(COARSE_POWER_FACTOR * self.visible_power);
        }
        excess.max(self.min_power)
    }
}
