//! One spectral peak: its band, its background and its harmonics.

use std::ops::Range;

use super::spectrum::{CELL_HZ, Spectrum, centre_band, list_cells_hz};

/// The width of the band by which a frequency is judged.
pub const CORE_HZ: f64 = 0.5;
/// Steering falls no faster than this power of frequency; what does is leakage from the template.
pub const STEEPEST_SLOPE: f64 = -4.0;
const MIN_HALF_WIDTH_HZ: f64 = 0.55;
/// Of the peak's frequency. Wider bands of successive harmonics would touch.
const MAX_RELATIVE_HALF_WIDTH: f64 = 0.35;

/// A frequency that may hold a peak. Powers are within the core, along its main axis.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub hz: f64,
    pub axis: [f64; 2],
    pub power: f64,
    pub background: f64,
}

impl Candidate {
    pub fn get_excess(&self) -> f64 {
        self.power - self.background
    }
}

/// The distance from a peak to its flanks. Faster tremors drift further, and a short recording blurs a peak.
pub fn compute_clearance_hz(hz: f64, spectrum: &Spectrum) -> f64 {
    (0.2 * hz).max(MIN_HALF_WIDTH_HZ).max((4.0 / spectrum.duration_s).min(MAX_RELATIVE_HALF_WIDTH * hz))
}

/// A tremor's fundamental.
pub struct Peak {
    pub band_hz: Range<f64>,
    pub frequency_hz: f64,
    /// The power by which it was detected. A background that is far larger across its axis does not lower this.
    pub core_excess: f64,
    /// The background's frequency and density just below and just above the band.
    flanks: [(f64, f64); 2],
}

impl Peak {
    pub fn with_level_background(band_hz: Range<f64>, frequency_hz: f64, density: f64) -> Self {
        Self { flanks: [(band_hz.start, density), (band_hz.end, density)], band_hz, frequency_hz, core_excess: 0.0 }
    }

    /// Widens a candidate for as long as the spectrum stays above the background, to take in its drift. It stops at
    /// `valley`, the frequency and density of the lowest point between it and another tremor.
    pub fn widen(spectrum: &Spectrum, candidate: &Candidate, valley: Option<(f64, f64)>) -> Self {
        let is_raised = |hz: f64| {
            let background = 2.0 * candidate.background * (hz / candidate.hz).powf(STEEPEST_SLOPE).max(1.0);
            spectrum.get_power(&centre_band(hz, CORE_HZ)) > (1.5 * background).max(1e-3 * candidate.power)
        };
        let find_edge_hz = |direction: f64| {
            let max_half_width_hz = (MAX_RELATIVE_HALF_WIDTH * candidate.hz).max(0.7);
            let mut half_width_hz = MIN_HALF_WIDTH_HZ;
            while half_width_hz < max_half_width_hz && is_raised(candidate.hz + direction * half_width_hz) {
                half_width_hz += CELL_HZ;
            }
            candidate.hz + direction * half_width_hz
        };
        let mut band_hz = find_edge_hz(-1.0)..find_edge_hz(1.0);
        let flank_bands_hz = [
            0.75 * band_hz.start..band_hz.start,
            band_hz.end..band_hz.end + compute_clearance_hz(candidate.hz, spectrum),
        ];
        let mut flanks = flank_bands_hz.map(|hz| ((hz.start * hz.end).sqrt(), spectrum.get_density(&hz, None)));
        if let Some((valley_hz, valley_density)) = valley {
            let is_above = valley_hz > candidate.hz;
            band_hz = if is_above {
                band_hz.start..band_hz.end.min(valley_hz)
            } else {
                band_hz.start.max(valley_hz)..band_hz.end
            };
            let flank = &mut flanks[usize::from(is_above)];
            if valley_density < flank.1 {
                *flank = (valley_hz, valley_density);
            }
        }
        let mut peak = Self { band_hz, frequency_hz: candidate.hz, core_excess: candidate.get_excess(), flanks };
        let power = peak.sum_excess(spectrum, &peak.band_hz);
        if power > 0.0 {
            let moment: f64 = list_cells_hz(&peak.band_hz).map(|hz| hz * peak.get_cell_excess(spectrum, hz)).sum();
            peak.frequency_hz = (moment / power).clamp(peak.band_hz.start, peak.band_hz.end);
        }
        peak
    }

    /// A power law through the two flanks.
    fn get_background_density(&self, hz: f64) -> f64 {
        let [(low_hz, low), (high_hz, high)] = self.flanks;
        low * (high / low).powf((hz / low_hz).ln() / (high_hz / low_hz).ln())
    }

    /// The background's power in the part of the peak's band that lies within `range_hz`.
    pub fn sum_background(&self, range_hz: &Range<f64>) -> f64 {
        list_cells_hz(&intersect(&self.band_hz, range_hz)).map(|hz| self.get_background_density(hz) * CELL_HZ).sum()
    }

    fn get_cell_excess(&self, spectrum: &Spectrum, hz: f64) -> f64 {
        spectrum.get_power(&centre_band(hz, CELL_HZ)) - self.get_background_density(hz) * CELL_HZ
    }

    /// The fundamental's power within `range_hz`.
    pub fn sum_excess(&self, spectrum: &Spectrum, range_hz: &Range<f64>) -> f64 {
        (spectrum.get_power(&intersect(&self.band_hz, range_hz)) - self.sum_background(range_hz)).max(0.0)
    }

    /// The power of the second and third harmonics within `range_hz`, where they stand clear and are not `other`'s.
    pub fn sum_harmonics(&self, spectrum: &Spectrum, range_hz: &Range<f64>, other: Option<&Self>) -> f64 {
        let sum_harmonic = |order: f64| {
            let centre_hz = order * self.frequency_hz;
            let width_hz = order * (self.band_hz.end - self.band_hz.start);
            let mut band_hz = centre_band(centre_hz, width_hz.min(2.0 * MAX_RELATIVE_HALF_WIDTH * self.frequency_hz));
            let flank_hz = 0.2 * self.frequency_hz;
            let flanks_hz = [band_hz.start - flank_hz..band_hz.start, band_hz.end..band_hz.end + flank_hz];
            let background = flanks_hz.iter().map(|hz| spectrum.get_density(hz, None).sqrt()).product::<f64>();
            match other {
                Some(other) if other.frequency_hz < centre_hz => band_hz.start = band_hz.start.max(other.band_hz.end),
                Some(other) => band_hz.end = band_hz.end.min(other.band_hz.start),
                None => {}
            }
            let band_hz = intersect(&band_hz, range_hz);
            let density = spectrum.get_density(&band_hz, None);
            let is_clear = !band_hz.is_empty() && density > 1.5 * background;
            if is_clear { (density - background) * (band_hz.end - band_hz.start) } else { 0.0 }
        };
        sum_harmonic(2.0) + sum_harmonic(3.0)
    }
}

pub fn intersect(a: &Range<f64>, b: &Range<f64>) -> Range<f64> {
    a.start.max(b.start)..a.end.min(b.end)
}
