//! A synthetic clinic: people whose tremor changes over years, and raters who judge it imperfectly.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::Drawing;
use crate::domain::{Medication, Side};
use crate::stats::{Random, random};

pub struct Cohort {
    pub patients: usize,
    /// Shared out evenly, two to a visit.
    pub drawings: usize,
    pub seconds: f64,
    pub seed: u64,
}

pub struct Subject {
    pub group: &'static str,
    pub age_years: u32,
    pub sessions: Vec<Session>,
}

/// One drawing at one visit.
pub struct Session {
    pub days_ago: i64,
    pub side: Side,
    pub medication: Medication,
    pub drawing: Drawing,
}

impl Cohort {
    pub fn subject(&self, index: usize) -> Subject {
        let mut random = random(self.seed, index as u64);
        let (group, band_hz) = match index % 6 {
            5 => ("control", None),
            1 | 3 => ("essential tremor", Some(5.0..8.0)),
            _ => ("Parkinson's", Some(4.0..6.0)),
        };
        let tremor_hz = band_hz.clone().map_or(9.0, |band| random.random_range(band));
        let (log_mm, yearly_rise) = (random.random_range(-0.7..1.1), random.random_range(-0.12..0.25));
        let (right_lead, last_seen) = (random.random_range(-0.25..0.25), random.random_range(3..120));
        let count = self.drawings / self.patients + usize::from(index < self.drawings % self.patients);
        let session = |number: usize| {
            let visits_ago = ((count - 1) / 2 - number / 2) as i64;
            let days_ago = last_seen + visits_ago * (2920 / count as i64).clamp(1, 182);
            let (side, lead) =
                if number.is_multiple_of(2) { (Side::Right, right_lead) } else { (Side::Left, -right_lead) };
            let day_to_day = 0.1 * random.sample::<f64, _>(StandardNormal);
            let today_mm = 10f64.powf(log_mm + lead - yearly_rise * days_ago as f64 / 365.0 + day_to_day).min(30.0);
            let drawing = Drawing {
                seconds: self.seconds,
                tremor_mm: if band_hz.is_some() { today_mm } else { 0.0 },
                tremor_hz: tremor_hz + random.random_range(-0.2..0.2),
                intermittency: random.random_range(0.2..0.8),
                lifts: random.random_range(0..6usize).saturating_sub(3),
                seed: random.random(),
                ..Drawing::default()
            };
            let medication = if band_hz.is_some() { Medication::On } else { Medication::Untreated };
            Session { days_ago, side, medication, drawing }
        };
        let sessions = (0..count).map(session).collect();
        Subject { group, age_years: random.random_range(48..84), sessions }
    }
}

/// The share of a scale that a tremor deserves. It follows the logarithm of amplitude.
pub fn severity(tremor_mm: f64) -> f64 {
    (0.4 * tremor_mm.log10() + 0.4).max(0.0)
}

/// A rater's grade from 0 to `top`, with an error of a tenth of the scale.
pub fn rating(tremor_mm: f64, top: f64, bias: f64, random: &mut Random) -> f64 {
    let share = severity(tremor_mm);
    (top * (share + 0.09 * random.sample::<f64, _>(StandardNormal)) + bias).round().clamp(0.0, top) + 0.0
}
