//! A programming visit as a map, a ranking and JSON.

use super::Programming;
use crate::care::programming::{Outcome, Trial, Tried, Window};
use crate::care::{Level, Ratio};
use crate::registry::StoredProgramming;
use crate::report::{Section, headed, or_dash, row};

/// The change from the baseline in per cent, or the level itself where the two cannot be compared.
fn format_change(level: Option<Level>, baseline: Option<Level>) -> String {
    let format_pct = |ratio: f64| format!("{:+.0}%", 100.0 * (ratio - 1.0));
    match level.zip(baseline).and_then(|(level, baseline)| level.ratio_to(baseline)) {
        Some(Ratio::Exactly(ratio)) => format_pct(ratio),
        Some(Ratio::AtMost(ratio)) => format!("<{}", format_pct(ratio)),
        Some(Ratio::AtLeast(ratio)) => format!(">{}", format_pct(ratio)),
        None if level == Some(Level::TooSevere) => "severe".into(),
        None => or_dash(level),
    }
}

impl Programming {
    pub fn latest_in_words(&self) -> Option<String> {
        let (Trial { setting, level, side_effect, is_lasting }, number) = (self.trials.last()?, self.trials.len());
        let Some(setting) = setting else { return Some(format!("Trial {number}, baseline: {}.", or_dash(*level))) };

        let tremor = if level.is_none() {
            "not ranked (no result, or another unit or medication state than before)".into()
        } else {
            format_change(*level, self.outcome.baseline)
        };
        Some(format!(
            "Trial {number}, {}: tremor {tremor}; side effect {side_effect}{}.",
            self.stored.lead.describe(setting),
            if *is_lasting { ", lasting" } else { "" }
        ))
    }

    fn map(&self) -> Option<Section> {
        let (Outcome { settings, windows, .. }, unit) = (&self.outcome, self.stored.lead.unit);
        let mut amplitudes: Vec<f64> = settings.iter().map(|tried| tried.setting.amplitude).collect();
        amplitudes.sort_by(f64::total_cmp);
        amplitudes.dedup();
        let cell = |tried: &Tried| {
            format_change(tried.level, self.outcome.baseline)
                + if tried.is_lasting {
                    "!"
                } else if tried.side_effect.is_one() {
                    "~"
                } else {
                    ""
                }
        };
        let line = |Window { contact, from, to, is_open }: &Window| {
            let at = |amplitude: &f64| {
                settings
                    .iter()
                    .find(|tried| tried.setting.contact == *contact && tried.setting.amplitude == *amplitude)
                    .map_or("".into(), cell)
            };
            let window = from.map_or("no benefit".into(), |from| {
                format!("{from} to {}{to}", if *is_open { "at least " } else { "under " })
            });
            [row![contact], amplitudes.iter().map(at).collect(), row![window]].concat()
        };
        let heading = [
            row!["Contact"],
            amplitudes.iter().map(|amplitude| format!("{amplitude} {unit}")).collect(),
            row!["Window"],
        ]
        .concat();
        headed(
            "Tremor against baseline (! a lasting side effect, ~ one that faded)",
            heading,
            windows.iter().map(line).collect(),
        )
    }

    pub fn sections(&self) -> Vec<Section> {
        let (StoredProgramming { lead, day, kept, .. }, Outcome { baseline, baselines, tie, settings, .. }) =
            (&self.stored, &self.outcome);
        let baseline = match (baseline, baselines) {
            (None, _) => "There is no baseline yet. Record two, with the lead off.".into(),
            (Some(level), 0 | 1) => format!("Baseline {level}. A second one will say what counts as a tie."),
            (Some(level), _) => format!(
                "Baseline {level}, from {baselines}. Settings within {:.0}% of each other tie.",
                100.0 * (tie - 1.0)
            ),
        };
        let before = self.before.iter().map(|before| {
            format!(
                "On {}: {}.",
                before.day,
                before.kept.as_ref().map_or("no setting was kept".into(), |kept| before.lead.describe(kept))
            )
        });
        let about = [baseline]
            .into_iter()
            .chain(before)
            .chain(kept.iter().map(|kept| format!("Leaves with {}.", lead.describe(kept))))
            .chain(
                kept.iter()
                    .filter_map(|kept| self.warning(kept))
                    .map(|warning| format!("CHECK THAT SETTING. {warning}")),
            );
        let line = |tried: &Tried| {
            let rank =
                tried.rank.map_or(if tried.is_set_aside { "aside" } else { "-" }.into(), |rank| rank.to_string());
            row![
                rank,
                lead.describe(&tried.setting),
                format_change(tried.level, self.outcome.baseline),
                format!("{}{}", tried.side_effect, if tried.is_lasting { ", lasting" } else { "" })
            ]
        };
        let about = Section::new(
            format!("{day}: {lead}, {}; limit {} {}", lead.task, lead.limit, lead.unit),
            about.map(|sentence| vec![sentence]),
        );
        [
            Some(about),
            self.map(),
            headed("Settings", row!["Rank", "", "Tremor", "Side effect"], settings.iter().map(line).collect()),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    pub fn json(&self) -> serde_json::Value {
        let StoredProgramming { id, day, lead, kept, .. } = &self.stored;
        serde_json::json!({ "id": id, "day": day, "lead": lead, "hand": lead.hemisphere.hand(),
            "kept": kept, "trials": self.trials, "outcome": self.outcome })
    }
}
