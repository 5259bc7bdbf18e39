//! Labelled rows that come in groups, such as one patient's recordings.

use std::collections::BTreeSet;

use faer::{Mat, MatRef};

use super::algebra::greatest;

#[derive(Clone, Debug, Default)]
pub struct Dataset {
    pub columns: usize,
    /// Row after row. NaN is an absent value, which a learner fills from its training side.
    pub values: Vec<f64>,
    pub labels: Vec<f64>,
    pub groups: Vec<usize>,
    /// How many classes the labels number, from 0. Zero where they are values.
    pub classes: usize,
    /// Whether each row is a healthy control's. Empty where columns are not to be screened against those.
    pub controls: Vec<bool>,
    /// Whether columns come in pairs, right then left.
    pub has_sides: bool,
}

impl Dataset {
    pub const MOST_CLASSES: usize = 15;

    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.columns..][..self.columns]
    }

    pub fn column(&self, index: usize) -> Vec<f64> {
        self.values.iter().skip(index).step_by(self.columns).copied().collect()
    }

    pub fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.rows(), self.columns)
    }

    pub fn count_groups(&self) -> usize {
        self.groups.iter().collect::<BTreeSet<_>>().len()
    }

    pub fn class(&self, row: usize) -> usize {
        self.labels[row] as usize
    }

    /// Deals one value for each row into the classes.
    pub fn by_class<T: Clone>(&self, values: &[T]) -> Vec<Vec<T>> {
        let mut classes = vec![Vec::new(); self.classes];
        values.iter().enumerate().for_each(|(row, value)| classes[self.class(row)].push(value.clone()));
        classes
    }

    pub fn class_counts(&self) -> Vec<f64> {
        self.by_class(&self.labels).iter().map(|own| own.len() as f64).collect()
    }

    /// What a perfect learner would answer: the value, or 1 for the class and 0 for the others.
    pub fn target(&self, row: usize) -> Vec<f64> {
        match self.classes {
            0 => vec![self.labels[row]],
            classes => (0..classes).map(|class| f64::from(class == self.class(row))).collect(),
        }
    }

    pub fn targets(&self) -> Mat<f64> {
        Mat::from_fn(self.rows(), self.classes.max(1), |row, at| self.target(row)[at])
    }

    /// A dataset of values for each part of the target.
    pub fn each_target(&self) -> impl Iterator<Item = Self> {
        let labels = |at: usize| (0..self.rows()).map(|row| self.target(row)[at]).collect();
        (0..self.classes.max(1)).map(move |at| Self { labels: labels(at), classes: 0, ..self.clone() })
    }

    /// An answer as one number: the value, or the likeliest class.
    pub fn answer(&self, answer: &[f64]) -> f64 {
        if self.classes == 0 { answer[0] } else { greatest(answer) as f64 }
    }

    /// The squared error of an answer, or 1 for a wrong class.
    pub fn loss(&self, row: usize, answer: &[f64]) -> f64 {
        if self.classes == 0 {
            (answer[0] - self.labels[row]).powi(2)
        } else {
            f64::from(greatest(answer) != self.class(row))
        }
    }

    pub fn subset(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().filter_map(|row| all.get(*row)).copied().collect()
        }
        Self {
            values: rows.iter().map(|row| self.row(*row)).collect::<Vec<_>>().concat(),
            labels: pick(&self.labels, rows),
            groups: pick(&self.groups, rows),
            controls: pick(&self.controls, rows),
            ..*self
        }
    }

    /// With each row's values replaced.
    pub fn mapped(&self, map: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        let values = (0..self.rows()).map(|row| map(self.row(row))).collect::<Vec<_>>().concat();
        let (labels, groups, columns) = (self.labels.clone(), self.groups.clone(), values.len() / self.rows().max(1));
        Self { columns, values, labels, groups, classes: self.classes, ..Self::default() }
    }
}
