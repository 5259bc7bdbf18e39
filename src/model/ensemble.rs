//! Training a circle model as a list of seeded steps, one for each member, so that it can stop and go on.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::validation::Splits;
use super::{Body, Card, Member, Model, Preset, Spread, Training, Usage, limited};
use crate::learn::Dataset;
use crate::learn::lasso::{Penalty, Problem};
use crate::learn::reservoir::Reservoir;
use crate::stats::{correlation, extent, median};

pub struct Ensemble<'a> {
    pub training: &'a Training,
    pub preset: Preset,
}

/// The result of one step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fitted {
    /// Refitted on all cases. Later repeats are only validated, and have none.
    member: Option<Member>,
    /// Under λ_MIN and λ_1SE.
    held_out: [Vec<f64>; 2],
}

impl Ensemble<'_> {
    fn splits(&self, data: &Dataset, step: usize) -> Splits {
        let split = if self.preset.is_papers_ensemble() { Splits::sixty_forty } else { Splits::five_fold };
        split(data, self.preset.seed_at(self.training.recipe.seed, step))
    }

    /// `features` has the reservoir's for each case, or is empty where the step has no reservoir.
    pub fn fit(&self, step: usize, reservoir: Option<Reservoir>, features: &[Vec<f32>]) -> Fitted {
        let series_columns = self.preset.series_columns();
        let mut data = self.training.labels();
        for (index, labelled) in self.training.cases.iter().enumerate() {
            data.values.extend(labelled.case.row(series_columns, features.get(index).map_or(&[], Vec::as_slice)));
        }
        data.columns = data.values.len() / self.training.cases.len();
        // Averaging over members smooths what the paper's ten repeats of cross-validation would.
        let repeats = if self.preset.members() == 1 || self.preset.is_papers_ensemble() { 10 } else { 2 };
        let held_out =
            self.splits(&data, step).lasso(&data, repeats, self.preset.seed_at(self.training.recipe.seed, step));
        let member = (step < self.preset.members()).then(|| {
            let all = Problem::new(&data, &(0..self.training.cases.len()).collect::<Vec<_>>());
            Member { reservoir, linear: all.fit(held_out.penalties[self.preset.penalty as usize]) }
        });
        let limit =
            |predictions: Vec<f64>| predictions.into_iter().map(|value| limited(value, self.training.top)).collect();
        Fitted { member, held_out: held_out.predictions.map(limit) }
    }

    /// The mean of these members' held-out predictions.
    fn ensemble(&self, members: &[Fitted], penalty: Penalty) -> Vec<f64> {
        let rows = members.first().map_or(0, |first| first.held_out[0].len());
        let sum = |row: usize| members.iter().map(|member| member.held_out[penalty as usize][row]).sum::<f64>();
        (0..rows).map(|row| (sum(row) / members.len() as f64).clamp(0.0, self.training.top)).collect()
    }

    fn held_out_labels(&self, step: usize) -> Vec<f64> {
        let data = self.training.labels();
        self.splits(&data, step).rows().map(|row| data.labels[row]).collect()
    }

    /// The held-out mean absolute error of the ensemble that the last of these steps belongs to, as far as it goes.
    pub fn error_so_far(&self, done: &[Fitted]) -> f64 {
        let members = done.chunks(self.preset.members()).last().unwrap_or_default();
        let labels = self.held_out_labels(done.len().saturating_sub(1));
        let errors = self.ensemble(members, self.preset.penalty).into_iter().zip(&labels);
        errors.map(|(prediction, label)| (prediction - label).abs()).sum::<f64>() / labels.len() as f64
    }

    /// Puts the model and its card together from every step's result.
    pub fn finish(&self, steps: &[Fitted]) -> Option<(Model, Card)> {
        let kept = steps.get(..self.preset.members())?;
        let members: Vec<Member> = kept.iter().filter_map(|fitted| fitted.member.clone()).collect();
        let answers: Vec<_> = self.ensemble(kept, self.preset.penalty).into_iter().map(|value| vec![value]).collect();
        let mut model = self.training.model(Body::Members(self.preset, members));
        let card = self.training.card(&mut model, &self.splits(&self.training.labels(), 0), &answers)?;
        Some((model, Card { spread: self.spread(steps), ..card }))
    }

    fn spread(&self, steps: &[Fitted]) -> Vec<Spread> {
        let members = self.preset.members();
        let labels: Vec<Vec<f64>> =
            (0..self.preset.repeats).map(|repeat| self.held_out_labels(repeat * members)).collect();
        let row = |(of_ensembles, penalty): (bool, Penalty)| {
            let together = if of_ensembles { members } else { 1 };
            let r = |(index, part): (usize, _)| {
                correlation(&labels[index * together / members], &self.ensemble(part, penalty)).unwrap_or(0.0)
            };
            let values: Vec<f64> = steps.chunks(together).enumerate().map(r).collect();
            let (least, greatest) = extent(values.iter().copied());
            Spread { of_ensembles, penalty, count: values.len(), least, median: median(&values), greatest }
        };
        let levels = [false, true].into_iter().filter(|of_ensembles| !of_ensembles || members > 1);
        levels.flat_map(|level| [(level, Penalty::Min), (level, Penalty::OneSe)]).map(row).collect()
    }
}

/// Which features the members use, the weightiest first.
pub(super) fn usage(preset: &Preset, members: &[Member]) -> Vec<Usage> {
    let share = 1.0 / members.len() as f64;
    let mut totals: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
    for member in members {
        let mut seen = BTreeSet::new();
        for term in &member.linear.terms {
            let label = preset.column_label(term.column, member.reservoir.as_ref());
            let (members, weight) = totals.entry(label).or_default();
            *members += if seen.insert(label) { share } else { 0.0 };
            *weight += share * term.weight.abs();
        }
    }
    let mut usage: Vec<Usage> =
        totals.into_iter().map(|(label, (share, weight))| Usage { label: label.into(), share, weight }).collect();
    usage.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    usage
}
