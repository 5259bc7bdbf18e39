//! A model's card.

use serde_json::{Value, json};

use super::{Section, headed, insights, or_dash, row};
use crate::domain::text::counted;
use crate::measure::catalogue;
use crate::model::{Card, Classification, HeldOut, Insights, Judged, Metrics, Spread, Usage};

fn metrics_row(name: &str, metrics: &Metrics) -> Vec<String> {
    row![name, or_dash(metrics.r), metrics.mae, format!("{:.2}", metrics.rmse.value)]
}

/// The heading, then the model's own row under this name.
pub fn figures(name: &str, judged: &Judged) -> [Vec<String>; 2] {
    match judged {
        Judged::Values(values) => [row!["", "r (95%)", "MAE (95%)", "RMSE"], metrics_row(name, &values.metrics)],
        Judged::Classes(classes) => {
            [row!["", "Accuracy (95%)", "AUC (95%)"], row![name, classes.accuracy, or_dash(classes.auc)]]
        }
    }
}

pub fn performance(judged: &Judged) -> Section {
    let mut rows = Vec::from(figures("This model", judged));
    match judged {
        Judged::Values(values) => {
            rows.push(metrics_row("The mean alone", &values.mean_only));
            rows.extend(values.age_only.iter().map(|metrics| metrics_row("Age alone", metrics)));
        }
        Judged::Classes(classes) => {
            rows.push(row!["The commonest class", classes.commonest, ""]);
            rows.extend(classes.age_only.iter().map(|accuracy| row!["Age alone", accuracy, ""]));
        }
    }
    Section::new("On unseen patients", rows)
}

pub fn summary(card: &Card) -> Vec<Section> {
    let (cases, patients) = (counted(card.recordings, "case"), counted(card.patients, "patient"));
    let mut performance = performance(&card.validation);
    let raters = card.rater_icc.map_or("unknown; it takes two raters".into(), |icc| icc.to_string());
    performance.rows.push(row![format!("Raters with each other, ICC(2,1): {raters}")]);
    performance.rows.push(row![match &card.validation {
        weak if !weak.beats_the_baseline() =>
            format!("It is not clearly better than {}, so it cannot be activated.", weak.baseline()),
        Judged::Values(values) => format!(
            "It is off by {:.1} points on average, and by under {:.1} nine times in ten. Not clinically validated.",
            values.metrics.mae.value, values.margin
        ),
        Judged::Classes(own) => format!("It tells \"{}\". Not clinically validated.", own.classes.join("\" from \"")),
    }]);
    let data = format!("{cases} of {patients}; {}; {} left out for consent.", card.split, card.left_out);
    vec![Section::new("Data", [row![data]]), performance]
}

fn confusion(judged: &Classification) -> Option<Section> {
    let line = |(class, counts): (usize, &Vec<u32>)| {
        let (counts, figures) =
            (counts.iter().map(u32::to_string), judged.of_class(class).map(|figure| format!("{figure:.2}")));
        [judged.classes[class].clone()].into_iter().chain(counts).chain(figures).collect()
    };
    // The rows give each name in full.
    let width = if judged.classes.len() > 2 { 7 } else { 15 };
    let answers = judged.classes.iter().map(|class| format!("as {class:.width$}")).collect();
    headed(
        "Confusion",
        [row!["Rated"], answers, row!["Precision", "Recall", "F1"]].concat(),
        judged.confusion.iter().enumerate().map(line).collect(),
    )
}

/// What any study shows. A case is called `noun`.
pub fn study(judged: &Judged, held_out: &[HeldOut], own: &Insights, noun: &str) -> Vec<Section> {
    let Judged::Classes(classes) = judged else { return insights::sections(own, judged) };
    let mut wrong: Vec<&HeldOut> = held_out.iter().filter(|case| case.label != case.answer).collect();
    wrong.sort_by_key(|case| case.id);
    let line =
        |case: &&HeldOut| row![case.id, classes.classes[case.label as usize], classes.classes[case.answer as usize]];
    let mut rows: Vec<_> = wrong.iter().take(50).map(line).collect();
    rows.extend((wrong.len() > 50).then(|| row![format!("and {} more; --json lists all", wrong.len() - 50)]));
    let wrong = headed("Misclassified", row![noun, "Rated", "Taken for"], rows);
    confusion(classes).into_iter().chain(insights::sections(own, judged)).chain(wrong).collect()
}

pub fn details(card: &Card) -> Vec<Section> {
    let usage =
        |Usage { label, share, weight }: &Usage| row![label, format!("{weight:.2}"), format!("{:.0}%", 100.0 * share)];
    let correlation = |(name, r): &(String, crate::stats::Estimate)| {
        row![catalogue::find(name).map_or("", |measure| measure.label), name, r]
    };
    let spread = |Spread { of_ensembles, penalty, count, least, median, greatest }: &Spread| {
        let what = counted(*count, if *of_ensembles { "ensemble" } else { "single model" });
        row![what, penalty, format!("{least:.3}"), format!("{median:.3}"), format!("{greatest:.3}")]
    };
    let retuned = (card.retuned_reservoirs > 0).then(|| {
        let count = counted(card.retuned_reservoirs, "reservoir");
        Section::new(
            "Reservoirs",
            [row![format!("{count} could not be tuned as asked, and took the nearest stable setting.")]],
        )
    });
    let sections = [
        headed("Features in use", row!["", "Points per SD", "Used by"], card.usage.iter().map(usage).collect()),
        headed(
            "Spread of held-out r",
            row!["", "Penalty", "Least", "Median", "Greatest"],
            card.spread.iter().map(spread).collect(),
        ),
        headed(
            "Each feature against the ratings",
            row!["", "", "r (95%)"],
            card.correlations.iter().map(correlation).collect(),
        ),
        retuned,
    ];
    study(&card.validation, &card.held_out, &card.insights, "Recording")
        .into_iter()
        .chain(sections.into_iter().flatten())
        .collect()
}

/// What `evaluate` and `train --wait` print.
pub fn json((rows, groups): (usize, usize), judged: &Judged, held_out: &[HeldOut], insights: &Insights) -> Value {
    let values =
        |Metrics { r, rmse, mae }: &Metrics| json!({ "r": r.map(|r| r.value), "rmse": rmse.value, "mae": mae.value });
    let mut object = json!({ "n": rows, "groups": groups });
    match judged {
        Judged::Values(own) => {
            (object["metrics"], object["intervals_95"]) = (values(&own.metrics), json!(own.metrics));
            (object["baseline"], object["margin_90"]) = (values(&own.mean_only), json!(own.margin));
        }
        Judged::Classes(own) => {
            let ([accuracy, auc], [precision, recall, f1]) = (judged.figures(), own.averages());
            object["metrics"] =
                json!({ "accuracy": accuracy, "auc": auc, "precision": precision, "recall": recall, "f1": f1 });
            object["intervals_95"] = json!({ "accuracy": own.accuracy, "auc": own.auc });
            object["baseline"] = json!({ "accuracy": own.commonest.value });
            (object["classes"], object["confusion"]) = (json!(own.classes), json!(own.confusion));
        }
    }
    (object["beats_baseline"], object["held_out"]) = (json!(judged.beats_the_baseline()), json!(held_out));
    object["insights"] = json!(insights);
    object
}
