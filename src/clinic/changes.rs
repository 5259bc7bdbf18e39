//! Two visits side by side, in words and as JSON.

use super::Result;
use crate::care::Ratio;
use crate::care::change::{Call, Comparison, Like};
use crate::domain::Treatment;
use crate::report::{Section, headed, or_dash, row};
use chrono::NaiveDate;

/// A scale's total at two visits.
#[derive(Clone)]
pub struct TotalChange {
    pub scale_id: String,
    pub scale_name: String,
    pub treatment: Treatment,
    pub treatment_before: Treatment,
    pub before: (NaiveDate, f64),
    pub after: (NaiveDate, f64),
    pub call: Result<Call, String>,
}

#[derive(Clone, Default)]
pub struct Changes {
    pub measures: Vec<Comparison>,
    pub totals: Vec<TotalChange>,
}

pub(super) fn said(call: &Result<Call, String>) -> String {
    call.as_ref()
        .map_or("cannot tell".into(), |call| if *call == Call::Worse { "WORSE".into() } else { call.to_string() })
}

/// The state of a comparison; both states where they differ.
fn format_states(before: Treatment, after: Treatment) -> String {
    if before == after { after.label() } else { format!("{} to {}", before.label(), after.label()) }
}

/// `name`, followed by its state where one was recorded.
fn format_with_states(name: String, before: Treatment, after: Treatment) -> String {
    if [before, after] == [Treatment::default(); 2] {
        name
    } else {
        format!("{name} ({})", format_states(before, after))
    }
}

fn format_ratio(ratio: Ratio) -> String {
    match ratio {
        Ratio::Exactly(value) => format!("x{value:.2}"),
        Ratio::AtMost(value) => format!("<x{value:.2}"),
        Ratio::AtLeast(value) => format!(">x{value:.2}"),
    }
}

impl Changes {
    pub fn worsened(&self) -> Vec<String> {
        let measures = self.measures.iter().filter(|change| change.call == Ok(Call::Worse)).map(|change| {
            let Like { side, task, treatment, .. } = change.like;
            format_with_states(format!("{side} {task}"), change.treatment_before, treatment)
        });
        let totals = self.totals.iter().filter(|change| change.call == Ok(Call::Worse));
        let totals = totals
            .map(|change| format_with_states(change.scale_name.clone(), change.treatment_before, change.treatment));
        measures.chain(totals).collect()
    }

    pub(super) fn has_call(&self) -> bool {
        self.measures.iter().any(|change| change.call.is_ok()) || self.totals.iter().any(|change| change.call.is_ok())
    }

    pub(super) fn doubled_with_no_call(&self) -> Vec<String> {
        let describe = |change: &Comparison| {
            let Like { side, task, treatment, tracked, .. } = change.like;
            let ratio = change.ratio().filter(|_| change.call.is_err())?;
            let has_doubled = if tracked.more_is_better { ratio.value() <= 0.5 } else { ratio.value() >= 2.0 };
            let name = format!("{side} {task} {}", format_ratio(ratio));
            has_doubled.then(|| format_with_states(name, change.treatment_before, treatment))
        };
        self.measures.iter().filter_map(describe).collect()
    }

    /// A table, then what each call rests on or lacks.
    pub fn sections(&self, title: &str) -> Vec<Section> {
        let measure = |one @ Comparison { like, before, after, call, .. }: &Comparison| {
            row![
                format!("{} {}, {}", like.side, like.task, like.tracked.unit()),
                format_states(one.treatment_before, like.treatment),
                before.day,
                before.level,
                after.level,
                or_dash(one.ratio().map(format_ratio)),
                said(call)
            ]
        };
        let total = |TotalChange { scale_name, treatment, treatment_before, before, after, call, .. }: &TotalChange| {
            row![
                scale_name,
                format_states(*treatment_before, *treatment),
                before.0,
                format!("{:.0}", before.1),
                format!("{:.0}", after.1),
                format!("{:+.0}", after.1 - before.1),
                said(call)
            ]
        };
        let rows = self.measures.iter().map(measure).chain(self.totals.iter().map(total)).collect();
        let Some(table) = headed(title, row!["", "State", "Since", "Then", "Now", "Change", "Finding"], rows) else {
            return vec![Section::new(
                title,
                [row!["There is no earlier result of the same task and side to compare with."]],
            )];
        };
        let basis = |Comparison { like, call, threshold, .. }: &Comparison| match (call, threshold) {
            (Err(missing), _) => Some((format!("Cannot tell, since {missing}"), like.task.to_string())),
            (_, threshold) => threshold.as_ref().map(|own| {
                (
                    format!("Real if over x{:.2} either way, judging from {}", own.ratio, own.source),
                    like.task.to_string(),
                )
            }),
        };
        let of_totals = self.totals.iter().map(|one| {
            (
                one.call.as_ref().map_or_else(
                    |missing| format!("Cannot tell, since {missing}"),
                    |_| "Real if a fall of 4 or a rise of 5, as published".into(),
                ),
                one.scale_name.clone(),
            )
        });
        let mut notes = std::collections::BTreeMap::<String, std::collections::BTreeSet<String>>::new();
        self.measures
            .iter()
            .filter_map(basis)
            .chain(of_totals)
            .for_each(|(note, of)| _ = notes.entry(note).or_default().insert(of));
        vec![
            table,
            Section::new(
                "Basis",
                notes.into_iter().map(|(note, of)| row![format!("{}: {note}.", Vec::from_iter(of).join(", "))]),
            ),
        ]
    }

    pub fn json(&self) -> serde_json::Value {
        let measure = |one @ Comparison { like, treatment_before, before, after, call, threshold }: &Comparison| {
            serde_json::json!({
                "task": like.task, "side": like.side, "measure": like.tracked.name,
                "treatment": like.treatment, "before": before, "after": after,
                "treatment_before": treatment_before,
                "ratio": one.ratio().map(Ratio::value), "is_ratio_bound": one.ratio().is_some_and(Ratio::is_bound),
                "call": call.as_ref().ok(),
                "no_call_because": call.as_ref().err(), "threshold": threshold,
            })
        };
        let total = |TotalChange { scale_id, treatment, treatment_before, before, after, call, .. }: &TotalChange| {
            serde_json::json!({
                "scale": scale_id, "treatment": treatment, "treatment_before": treatment_before, "before": before, "after": after,
                "call": call.as_ref().ok(), "no_call_because": call.as_ref().err(),
            })
        };
        serde_json::json!({ "measures": self.measures.iter().map(measure).collect::<Vec<_>>(),
            "totals": self.totals.iter().map(total).collect::<Vec<_>>() })
    }
}
