//! What a study shows besides its score, as tables and charts.

use super::{Section, headed, or_dash, row};
use crate::domain::text::rounded;
use crate::figure::{Figure, study};
use crate::learn::cgp::Reading;
use crate::learn::{Learner, TABLE};
use crate::model::{Band, Contrast, Evolved, Insights, Judged, Likeness, Rival};
use crate::stats::quartiles;

fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".into() } else { format!("{p:.3}") }
}

fn figures(rival: &Rival) -> String {
    rival.figures.map(|figure| or_dash(figure.map(|figure| format!("{figure:.2}")))).join(" / ")
}

fn rivals(insights: &Insights, judged: &Judged) -> Option<Section> {
    let title = format!("On the same folds: {}", judged.figure_names().join(" / "));
    let Some((selector, learner)) = insights.winner else {
        let own = (!insights.rivals.is_empty()).then(|| Rival {
            learner: Learner::Cgp,
            figures: judged.figures(),
            ..insights.rivals[0]
        });
        return Some(Section::new(
            title,
            [own?].iter().chain(&insights.rivals).map(|rival| row![rival.learner, figures(rival)]),
        ));
    };
    let line = |cells: &[Rival]| [row![cells[0].selector], cells.iter().map(figures).collect()].concat();
    let mut rows: Vec<_> = insights.rivals.chunks(TABLE.1.len()).map(line).collect();
    rows.push(row![format!("Chosen: {selector} with {learner}. The figures above this table allow for the choosing.")]);
    headed(&title, [row![""], TABLE.1.map(|learner| learner.to_string()).into()].concat(), rows)
}

fn likeness(Likeness { within, tests }: &Likeness) -> [Option<Section>; 2] {
    let own = within.iter().map(|one| row![one.class, format!("{:.3}", one.mean), format!("{:.3}", one.sd)]);
    let tests = tests
        .iter()
        .map(|test| row![test.classes.join(" against "), p_value(test.mann_whitney_p), p_value(test.permutation_p)]);
    [
        headed("Correlation between drawings", row!["", "Mean", "SD"], own.collect()),
        headed(
            "Its difference between classes",
            row!["", "Mann-Whitney p", "p by patient (trust this)"],
            tests.collect(),
        ),
    ]
}

fn evolved(Evolved { formula, reading, graph, runs, usage, .. }: &Evolved, judged: &Judged) -> [Option<Section>; 4] {
    let reading = match reading {
        Reading::Line { offset, slope } => format!("The score is {offset} + {slope} * output."),
        Reading::Nearest { means, .. } => {
            let means = judged
                .classes()
                .iter()
                .zip(means)
                .filter_map(|(class, mean)| Some(format!("{class}: {:.6}", (*mean)?)));
            format!("The class is the one nearest to the output. {}.", means.collect::<Vec<_>>().join("; "))
        }
    };
    let legend = "div(a, b) is a / b, and mod(a, b) its remainder; both give a where b is within 0.000001 of 0.";
    let notes = [reading]
        .into_iter()
        .chain(formula.iter().any(|line| line.contains("div(") || line.contains("mod(")).then(|| legend.into()));
    let spread = |(name, values): (&str, Vec<f64>)| {
        [row![name], quartiles(&values).map(|value| format!("{value:.2}")).into()].concat()
    };
    let sides =
        [("Train", runs.iter().map(|run| run.train).collect()), ("Test", runs.iter().map(|run| run.test).collect())];
    [
        Some(Section::new("The evolved formula", formula.iter().cloned().chain(notes).map(|line| vec![line]))),
        Some(Section::new("Its active graph", graph.iter().map(|line| row![line]))),
        headed(
            &format!("{} over {} runs", judged.figure_names()[0], runs.len()),
            row!["", "Least", "Q1", "Median", "Q3", "Greatest"],
            sides.map(spread).into(),
        ),
        headed(
            "Features in use",
            row!["", "Runs"],
            usage.iter().map(|(name, share)| row![name, format!("{:.0}%", 100.0 * share)]).collect(),
        ),
    ]
}

pub fn sections(insights: &Insights, judged: &Judged) -> Vec<Section> {
    let band = |Band { class, count, mean, sd, boundary, welch_p }: &Band| {
        row![
            class,
            count,
            rounded(*mean),
            or_dash(sd.map(rounded)),
            or_dash(boundary.map(rounded)),
            or_dash(welch_p.map(p_value))
        ]
    };
    let contrast = |Contrast { feature, patients, controls, p }: &Contrast| {
        row![feature, rounded(*patients), rounded(*controls), p_value(*p), if *p <= 0.05 { "*" } else { "" }]
    };
    let loadings = insights.discriminants.iter().flat_map(|own| &own.loadings);
    let loading = |(name, shares): &(String, [f64; 2])| {
        [row![name], shares.map(|share| format!("{:.0}%", 100.0 * share)).into()].concat()
    };
    let mut sections = vec![rivals(insights, judged)];
    sections.extend(insights.evolved.iter().flat_map(|own| evolved(own, judged)));
    sections.extend([
        (!insights.selected.is_empty())
            .then(|| Section::new("Selected features", insights.selected.iter().map(|name| row![name]))),
        headed(
            "Boundaries",
            row!["Class", "Cases", "Mean", "SD", "From", "Welch p"],
            insights.bands.iter().map(band).collect(),
        ),
        headed("Share in the discriminants", row!["", "LDA 1", "LDA 2"], loadings.map(loading).collect()),
    ]);
    sections.extend(insights.likeness.iter().flat_map(likeness));
    sections.push(headed(
        "Patients against controls: medians",
        row!["", "Patients", "Controls", "Mann-Whitney p", ""],
        insights.contrasts.iter().map(contrast).collect(),
    ));
    sections.into_iter().flatten().collect()
}

pub fn charts(insights: &Insights, judged: &Judged) -> Vec<Figure> {
    let mut charts = Vec::new();
    if let Judged::Values(validation) = judged {
        charts.push(crate::figure::charts::predicted_against_rated(&validation.points));
    }
    if let Some(Evolved { runs, .. }) = &insights.evolved {
        let (train, test): (Vec<f64>, Vec<f64>) = runs.iter().map(|run| (run.train, run.test)).unzip();
        let title = format!("{} over {} runs", judged.figure_names()[0], runs.len());
        charts.push(study::box_plot(title, &[("train", quartiles(&train)), ("test", quartiles(&test))]));
    }
    charts.extend(insights.discriminants.iter().map(|own| study::discriminants(judged.classes(), &own.points)));
    if let Some(Likeness { within, .. }) = &insights.likeness {
        let boxes: Vec<_> = within.iter().map(|one| (one.class.as_str(), one.quartiles)).collect();
        charts.push(study::box_plot("Correlation between drawings", &boxes));
        for one in within {
            charts.push(study::histogram(format!("Correlations within {}", one.class), (-1.0, 1.0), &one.histogram));
            charts.push(study::heat_map(format!("Correlations within {}; darker is nearer 1", one.class), &one.matrix));
        }
    }
    charts
}
