//! What a study shows besides its score. Each part is there only for the pipelines that have it.

use serde::{Deserialize, Serialize};

use super::Judged;
use super::likeness::Likeness;
use super::study::{Fold, Run, Study};
use crate::learn::bayes::Bayes;
use crate::learn::cgp::{Program, Reading};
use crate::learn::{Dataset, Fit, Learner, Predictor, Scaling, Selector, selection};
use crate::stats::{mean, median, sd, welch_test};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Insights {
    /// The selector and learner that the whole data chose.
    pub winner: Option<(Selector, Learner)>,
    pub selected: Vec<String>,
    pub rivals: Vec<Rival>,
    pub contrasts: Vec<Contrast>,
    pub discriminants: Option<Discriminants>,
    pub likeness: Option<Likeness>,
    pub bands: Vec<Band>,
    pub evolved: Option<Evolved>,
}

/// Another pipeline on the same folds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rival {
    pub selector: Selector,
    pub learner: Learner,
    /// r and RMSE, or accuracy and AUC.
    pub figures: [Option<f64>; 2],
}

/// One feature's medians, and the Mann-Whitney test between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contrast {
    pub feature: String,
    pub patients: f64,
    pub controls: f64,
    pub p: f64,
}

/// Fitted on all the data, so the classes look further apart than they are for a new patient.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discriminants {
    /// For each class.
    pub points: Vec<Vec<(f64, f64)>>,
    /// Each feature's share in the two axes. A curve goes by eighths.
    pub loadings: Vec<(String, [f64; 2])>,
}

/// One class of a single measure. The boundary and the Welch test are against the class before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Band {
    pub class: String,
    pub count: usize,
    pub mean: f64,
    pub sd: Option<f64>,
    pub boundary: Option<f64>,
    pub welch_p: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evolved {
    /// Assignments, with each feature's name in square brackets. The last gives `output`.
    pub formula: Vec<String>,
    pub reading: Reading,
    pub graph: Vec<String>,
    /// The final formula's answer for each row that it was fitted on.
    pub fitted: Vec<f64>,
    pub runs: Vec<Run>,
    /// The share of runs that read each feature, the greatest first.
    pub usage: Vec<(String, f64)>,
}

impl Insights {
    /// Whether [`Self::of`] has a use for a predictor that was fitted on all the data.
    pub fn need_a_fit(study: &Study) -> bool {
        study.pipeline.selector != Selector::None
            || matches!(study.pipeline.learner, Learner::Table | Learner::Cgp | Learner::Bayes)
    }

    pub fn of(study: &Study, folds: &[Fold], whole: Option<&Predictor>) -> Self {
        let Study { data, names, classes, .. } = study;
        let contrast = |column: usize| {
            let ([patients, controls], p) = selection::contrast(data, column)?;
            Some(Contrast {
                feature: names[column].clone(),
                patients: median(&patients),
                controls: median(&controls),
                p,
            })
        };
        let mut insights = Self {
            rivals: rivals(study, folds),
            contrasts: (0..data.columns).filter(|_| !data.controls.is_empty()).filter_map(contrast).collect(),
            likeness: (study.pipeline.scaling == Scaling::None && data.classes > 0)
                .then(|| Likeness::of(data, classes, study.seed)),
            ..Self::default()
        };
        let Some(whole @ Predictor { pipeline, inputs, fit }) = whole else { return insights };
        insights.winner = (study.pipeline.learner == Learner::Table).then_some((pipeline.selector, pipeline.learner));
        if inputs.projection.is_none() && pipeline.selector != Selector::None {
            insights.selected = inputs.columns.iter().map(|own| names[own.column].clone()).collect();
        }
        insights.discriminants = (pipeline.selector == Selector::PcaLda).then(|| discriminants(study, whole));
        match fit {
            Fit::Bayes(_) if inputs.projection.is_none() => {
                insights.selected = vec![names[inputs.columns[0].column].clone()];
                insights.bands = bands(study, inputs.columns[0].column);
            }
            Fit::Cgp(programs) => {
                insights.evolved = programs.first().map(|program| evolved(study, folds, whole, program))
            }
            _ => {}
        }
        insights
    }
}

fn rivals(study: &Study, folds: &[Fold]) -> Vec<Rival> {
    let (selectors, learners) = study.rivals();
    let rival = |place: usize| {
        let answers: Vec<Vec<f64>> = folds.iter().flat_map(|fold| fold.rivals[place].clone()).collect();
        let figures = study.splits.judge(&study.data, &study.classes, &answers, &[]).as_ref().map(Judged::figures);
        Rival {
            selector: selectors[place / learners.len()],
            learner: learners[place % learners.len()],
            figures: figures.unwrap_or_default(),
        }
    };
    (0..selectors.len() * learners.len()).map(rival).collect()
}

fn discriminants(Study { data, names, .. }: &Study, Predictor { inputs, .. }: &Predictor) -> Discriminants {
    let point = |row: usize| {
        let axes = inputs.apply(data.row(row));
        // With two classes there is one axis, and the rows are spread out along the other.
        (axes.first().copied().unwrap_or(0.0), axes.get(1).copied().unwrap_or((row as f64 * 0.618).fract()))
    };
    let mut loadings: Vec<(String, [f64; 2])> = Vec::new();
    let axes = inputs.projection.as_ref().map_or(&[][..], |projection| &projection.weights);
    let sizes: Vec<f64> = axes.iter().map(|axis| axis.iter().map(|weight| weight.abs()).sum()).collect();
    for (place, own) in inputs.columns.iter().enumerate() {
        let shares = [0, 1].map(|axis| axes.get(axis).map_or(0.0, |weights| weights[place].abs() / sizes[axis]));
        match loadings.last_mut() {
            Some((name, sums)) if *name == names[own.column] => *sums = [sums[0] + shares[0], sums[1] + shares[1]],
            _ => loadings.push((names[own.column].clone(), shares)),
        }
    }
    Discriminants { points: data.by_class(&(0..data.rows()).map(point).collect::<Vec<_>>()), loadings }
}

fn bands(Study { data, classes, .. }: &Study, column: usize) -> Vec<Band> {
    let measured: Vec<usize> = (0..data.rows()).filter(|row| !data.row(*row)[column].is_nan()).collect();
    let data: Dataset = data.subset(&measured).mapped(|row| vec![row[column]]);
    let (bayes, values) = (Bayes::fit(&data), data.by_class(&data.values));
    let mut order: Vec<usize> = (0..classes.len()).filter(|class| !values[*class].is_empty()).collect();
    order.sort_by(|a, b| mean(&values[*a]).total_cmp(&mean(&values[*b])));
    let band = |(place, class): (usize, &usize)| {
        let (own, before) = (&values[*class], place.checked_sub(1).map(|place| order[place]));
        Band {
            class: classes[*class].clone(),
            count: own.len(),
            mean: mean(own),
            sd: (own.len() > 1).then(|| sd(own)),
            boundary: before.and_then(|before| bayes.boundary(before, *class)),
            welch_p: before.and_then(|before| welch_test(&values[before], own)),
        }
    };
    order.iter().enumerate().map(band).collect()
}

fn evolved(Study { data, names, .. }: &Study, folds: &[Fold], whole: &Predictor, program: &Program) -> Evolved {
    let (inputs, used) = (&whole.inputs, program.used());
    let full_name = |input: usize| match inputs.projection {
        Some(_) => format!("axis {}", input + 1),
        None => names[inputs.columns[input].column].clone(),
    };
    let letter = |input: usize| char::from(b'a' + used.partition_point(|own| *own < input) as u8).to_string();
    let scaling = |input: &usize| match (&inputs.projection, inputs.columns[*input]) {
        (Some(_), _) => format!("{} = [{}]", letter(*input), full_name(*input)),
        (None, own) => format!("{} = ([{}] - {}) / {}", letter(*input), full_name(*input), own.origin, own.unit),
    };
    let runs: Vec<Run> = folds.iter().flat_map(|fold| fold.runs.clone()).collect();
    let share =
        |column: usize| runs.iter().filter(|run| run.columns.contains(&column)).count() as f64 / runs.len() as f64;
    let shares: Vec<f64> = (0..data.columns).map(share).collect();
    let usage = selection::best(&shares, data.columns).into_iter().filter(|column| shares[*column] > 0.0);
    Evolved {
        formula: used.iter().map(scaling).chain(program.formula(&letter)).collect(),
        reading: program.reading.clone(),
        graph: program.graph(&full_name),
        fitted: (0..data.rows()).map(|row| data.answer(&whole.predict(data.row(row)))).collect(),
        usage: usage.map(|column| (names[column].clone(), shares[column])).collect(),
        runs,
    }
}
