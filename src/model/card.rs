//! What a model was made from, and how well it did.

use serde::{Deserialize, Serialize};

use super::{HeldOut, Insights, Judged};
use crate::learn::lasso::Penalty;
use crate::stats::Estimate;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub recordings: usize,
    pub patients: usize,
    /// Patients who declined training.
    pub left_out: usize,
    /// How rows were held out, in words.
    pub split: String,
    pub validation: Judged,
    /// Each under its recording's id.
    pub held_out: Vec<HeldOut>,
    /// The raters' ICC(2,1) with each other: about the best r that a model can show.
    pub rater_icc: Option<Estimate>,
    pub usage: Vec<Usage>,
    /// Each feature's correlation with the ratings, by measure name.
    pub correlations: Vec<(String, Estimate)>,
    pub spread: Vec<Spread>,
    /// Reservoirs that were not stable at the exponent asked for, and took the nearest stable one.
    pub retuned_reservoirs: usize,
    pub insights: Insights,
}

impl Card {
    /// Leaves only summaries, with nothing that is one case's own.
    pub fn forget_cases(&mut self) {
        self.held_out.clear();
        if let Judged::Values(values) = &mut self.validation {
            values.points.clear();
        }
        (self.insights.discriminants, self.insights.likeness) = (None, None);
        self.insights.evolved.iter_mut().for_each(|evolved| evolved.fitted.clear());
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub label: String,
    /// The share of members with a weight on it.
    pub share: f64,
    /// Points for one standard deviation, summed in size within a member and averaged over members.
    pub weight: f64,
}

/// The range of held-out r over members or over repeats, as in the paper's Table 4.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub of_ensembles: bool,
    pub penalty: Penalty,
    pub count: usize,
    pub least: f64,
    pub median: f64,
    pub greatest: f64,
}
