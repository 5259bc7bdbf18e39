//! How much of a movement fell in the gaps of its recording.

use super::{RATE_HZ, Repetition};
use crate::measure::track::BRIDGED_S;

/// A gap within this many periods of the first or the last cycle may hide more cycles. The cycle that touches a gap is
/// left out, which accounts for one period.
const ADJACENT_PERIODS: f64 = 1.5;
/// Wireless sensors start and stop a few packets apart, so a shorter gap at either end of a recording is no loss.
const MIN_EDGE_GAP_S: f64 = 0.5;

pub fn count_invalid(is_valid: &[bool]) -> usize {
    is_valid.iter().filter(|is_valid| !**is_valid).count()
}

impl Repetition {
    /// Returns the seconds lost during or next to the movement. `trimmed_s` were lost before the first sample or after
    /// the last.
    pub fn measure_lost_s(&self, trimmed_s: f64) -> f64 {
        let sample_count = self.is_valid.len();
        let margin = ADJACENT_PERIODS * RATE_HZ / self.frequency_hz();
        // With no rhythm to go by, any gap may hide the movement.
        let (first, last) = match self.span() {
            Some(span) if margin.is_finite() => (span.start as f64 - margin, span.end as f64 + margin),
            _ => (0.0, sample_count as f64),
        };
        let reaches_edge = first <= 0.0 || last >= sample_count as f64;
        let mut lost_s = if reaches_edge && trimmed_s >= MIN_EDGE_GAP_S { trimmed_s } else { 0.0 };
        let mut start = 0;
        for run in self.is_valid.chunk_by(|a, b| a == b) {
            let (end, duration_s) = (start + run.len(), run.len() as f64 / RATE_HZ);
            let min_duration_s = if start == 0 || end == sample_count { MIN_EDGE_GAP_S } else { BRIDGED_S };
            if !run[0] && duration_s >= min_duration_s && end as f64 > first && (start as f64) < last {
                lost_s += duration_s;
            }
            start = end;
        }
        lost_s
    }

    /// Returns the valid time from the first cycle to the last.
    pub fn measure_covered_s(&self) -> f64 {
        let is_valid = self.span().and_then(|span| self.is_valid.get(span)).unwrap_or_default();
        (is_valid.len() - count_invalid(is_valid)) as f64 / RATE_HZ
    }

    /// Returns the time in all gaps between the first sample and the last.
    pub fn measure_gaps_s(&self) -> f64 {
        count_invalid(&self.is_valid) as f64 / RATE_HZ
    }
}
