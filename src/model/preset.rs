//! The circle paper's models.

use serde::{Deserialize, Serialize};

use crate::domain::words;
use crate::learn::lasso::Penalty;
use crate::learn::reservoir::{FEATURE_BLOCKS, Reservoir, Settings};
use crate::measure::catalogue::CIRCLE;

words! {
    /// The features that a model reads: the 23 of the time series, the reservoirs', or both.
    pub enum Kind { Ts, Esn, Ensemble }

    /// How many reservoirs are averaged: 12, the paper's 216, or one.
    pub enum Size { Quick, Paper, Single }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preset {
    pub kind: Kind,
    pub size: Size,
    pub penalty: Penalty,
    /// Runs with new reservoirs and splits, to show the spread. The first is the one that is kept.
    pub repeats: usize,
}

impl Preset {
    pub const MOST_REPEATS: usize = 50;

    pub fn new(kind: Kind) -> Self {
        Self { kind, size: Size::Quick, penalty: Penalty::Min, repeats: 1 }
    }

    /// Each member's settings and its place in the paper's Table 2. The smaller presets are subsets of that table, so
    /// all share one cache of features.
    fn grid(&self) -> Vec<(Settings, u64)> {
        let settings = |place: usize| Settings {
            size: [50, 100, 200][place % 3],
            exponent: [-0.2, -0.05][place / 3 % 2],
            leak: [0.6, 0.9, 1.0][place / 6 % 3],
            input_scale: [0.1, 1.0, 10.0][place / 18 % 3],
        };
        let is_wanted = |place: &usize, one: Settings| match (self.kind, self.size) {
            (Kind::Ts, _) => false,
            (_, Size::Paper) => true,
            (_, Size::Quick) => *place < 54 && one.size < 200 && one.leak != 0.9 && one.exponent == -0.2,
            (_, Size::Single) => *place == 25,
        };
        (0..216)
            .filter(|place| is_wanted(place, settings(*place)))
            .map(|place| (settings(place), place as u64))
            .collect()
    }

    pub fn members(&self) -> usize {
        self.grid().len().max(1)
    }

    pub fn steps(&self) -> usize {
        self.members() * self.repeats
    }

    pub(super) fn seed_at(&self, seed: u64, step: usize) -> u64 {
        seed.wrapping_add((step / self.members()) as u64)
    }

    pub fn reservoir(&self, seed: u64, step: usize) -> Option<Reservoir> {
        self.grid().get(step % self.members()).map(|(settings, place)| settings.draw(self.seed_at(seed, step), *place))
    }

    pub(super) fn is_papers_ensemble(&self) -> bool {
        self.kind != Kind::Ts && self.size == Size::Paper
    }

    pub(super) fn series_columns(&self) -> usize {
        if self.kind == Kind::Esn { 0 } else { CIRCLE.len() }
    }

    /// What a member's column is, for people. A reservoir's columns go by their block.
    pub(super) fn column_label(&self, column: usize, reservoir: Option<&Reservoir>) -> &'static str {
        match (column.checked_sub(self.series_columns()), reservoir) {
            (Some(own), Some(reservoir)) => FEATURE_BLOCKS[(own / reservoir.size()).min(FEATURE_BLOCKS.len() - 1)],
            _ => CIRCLE.get(column).map_or("", |measure| measure.label),
        }
    }
}

impl std::fmt::Display for Preset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let paper_name = match self.kind {
            Kind::Ts => "ts",
            Kind::Esn => "esn",
            Kind::Ensemble => "ensemble",
        };
        let members = if self.members() > 1 { format!(" x{}", self.members()) } else { String::new() };
        f.pad(&format!("{paper_name}{members}"))
    }
}
