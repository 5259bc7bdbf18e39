//! Validates a learner on any table of features.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Fold, HeldOut, Insights, Judged, Plan, Study, classes};
use crate::learn::Dataset;
use crate::table::{Row, Table, TableError};

const LEAST_GROUPS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub enum EvaluationError {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error("has no column of numbers besides the target and the group")]
    NoFeatures,
    #[error("has {0} groups with a target, and validation needs {LEAST_GROUPS}")]
    TooFewGroups(usize),
    #[error("has a value beyond 10^15; check its columns")]
    Implausible,
    #[error("cannot be classified: {0}")]
    Classes(String),
}

/// What the table's columns are for. Every other column of numbers is a feature.
pub struct Columns<'a> {
    pub target: &'a str,
    pub group: &'a str,
    /// A column, and its value for healthy controls. Features are then screened against those.
    pub control: Option<(&'a str, &'a str)>,
}

pub struct Evaluation {
    pub rows: usize,
    pub groups: usize,
    /// Columns that hold no number.
    pub ignored_columns: Vec<String>,
    pub rows_without_target: usize,
    pub split: String,
    pub validation: Judged,
    /// Each under its row number in the file.
    pub held_out: Vec<HeldOut>,
    pub insights: Insights,
}

/// The names of the classes, if any, and the labels. A target of words is always classified.
fn labels(rows: &[Row], column: usize, plan: &Plan) -> Result<(Vec<String>, Vec<f64>), TableError> {
    if rows.iter().all(|row| row.number(column).is_err()) {
        return Ok(classes::named(rows.iter().map(|row| row.text(column))));
    }
    let values =
        rows.iter().map(|row| Ok(row.number(column)?.unwrap_or(0.0))).collect::<Result<Vec<_>, TableError>>()?;
    Ok(if plan.classifies() { classes::graded(&values, &plan.cutoffs) } else { (Vec::new(), values) })
}

pub fn evaluate(mut table: Table, columns: &Columns, plan: &Plan, seed: u64) -> Result<Evaluation, EvaluationError> {
    let Columns { target, group, control } = *columns;
    let header = table.header([target, group, control.map_or(group, |(column, _)| column)], [])?;
    let [target_column, group_column, control_column] = header.needed;
    // A column with no name is a spreadsheet's row numbers.
    let is_feature = |column: &usize| {
        !header.names[*column].is_empty() && table.rows().any(|row| matches!(row.number(*column), Ok(Some(_))))
    };
    let others = (0..header.names.len()).filter(|column| !header.needed.contains(column));
    let (features, ignored): (Vec<usize>, Vec<usize>) = others.partition(is_feature);
    if features.is_empty() {
        return Err(EvaluationError::NoFeatures);
    }
    let rows: Vec<Row> = table.rows().filter(|row| !matches!(row.number(target_column), Ok(None))).collect();
    let (classes, labels) = labels(&rows, target_column, plan)?;
    let mut data = Dataset { columns: features.len(), labels, classes: classes.len(), ..Dataset::default() };
    let mut groups = BTreeMap::new();
    for row in &rows {
        let next = groups.len();
        data.groups.push(*groups.entry(row.required(group_column, group)?.to_lowercase()).or_insert(next));
        data.controls.extend(control.map(|(_, value)| row.text(control_column).to_lowercase() == value.to_lowercase()));
        for column in &features {
            data.values.push(row.number(*column)?.unwrap_or(f64::NAN));
        }
    }
    let too_few = EvaluationError::TooFewGroups(groups.len());
    if groups.len() < LEAST_GROUPS {
        return Err(too_few);
    }
    if data.values.iter().chain(&data.labels).any(|value| value.abs() > 1e15) {
        return Err(EvaluationError::Implausible);
    }
    if let Some(fault) = (data.classes > 0).then(|| classes::fault(&data)).flatten() {
        return Err(EvaluationError::Classes(fault));
    }
    let name = |column: &usize| header.names[*column].clone();
    let (names, splits) = (features.iter().map(name).collect(), plan.scheme.splits(&data, seed));
    let study = Study { data, names, classes, pipeline: plan.pipeline, splits, seed };
    let (folds, whole) = rayon::join(
        || (0..study.splits.count()).into_par_iter().map(|fold| study.fold(fold)).collect::<Vec<_>>(),
        || Insights::need_a_fit(&study).then(|| study.pipeline.fit(&study.data, 0.0, seed)),
    );
    let answers = Fold::answers(&folds);
    Ok(Evaluation {
        rows: rows.len(),
        groups: groups.len(),
        ignored_columns: ignored.iter().map(name).collect(),
        rows_without_target: table.rows().len() - rows.len(),
        split: study.splits.in_words.clone(),
        validation: study.splits.judge(&study.data, &study.classes, &answers, &[]).ok_or(too_few)?,
        held_out: study.splits.held_out(&study.data, &answers, |row| rows[row].number.into()),
        insights: Insights::of(&study, &folds, whole.as_ref()),
    })
}
