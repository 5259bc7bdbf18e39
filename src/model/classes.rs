//! Classes: how grades become them, and how well they were told apart.

use serde::{Deserialize, Serialize};

use super::validation::Splits;
use crate::learn::algebra::greatest;
use crate::learn::{Dataset, Learner, Pipeline, folds};
use crate::stats::{Estimate, bootstrap, mean, resampled};

/// The classes that occur, in order, and each value's place among them. With no `cutoffs`, each grade is a class.
pub fn graded(values: &[f64], cutoffs: &[f64]) -> (Vec<String>, Vec<f64>) {
    let class = |value: &f64| {
        let above = cutoffs.partition_point(|cutoff| cutoff <= value);
        match (above.checked_sub(1).map(|below| cutoffs[below]), cutoffs.get(above)) {
            (None, None) => (value.round() as i64, (value.round() + 0.0).to_string()),
            (None, Some(next)) => (0, format!("under {next}")),
            (Some(own), Some(next)) => (above as i64, format!("{own} to under {next}")),
            (Some(own), None) => (above as i64, format!("{own} or more")),
        }
    };
    numbered(values.iter().map(class).collect())
}

/// The same for names, whatever their letter case.
pub fn named<'a>(names: impl Iterator<Item = &'a str>) -> (Vec<String>, Vec<f64>) {
    numbered(names.map(|name| (0, name.to_lowercase())).collect())
}

fn numbered(keys: Vec<(i64, String)>) -> (Vec<String>, Vec<f64>) {
    let mut classes = keys.clone();
    classes.sort();
    classes.dedup();
    let places = keys.iter().map(|key| classes.partition_point(|class| class < key) as f64).collect();
    (classes.into_iter().map(|(_, name)| name).collect(), places)
}

/// Why these classes cannot be learnt, with the remedy.
pub fn fault(data: &Dataset) -> Option<String> {
    let people = |own: &&Vec<usize>| own.iter().collect::<std::collections::BTreeSet<_>>().len() >= 3;
    if data.classes > Dataset::MOST_CLASSES {
        return Some(format!("there would be {} classes; give cut-offs, such as --cutoffs 1,20", data.classes));
    }
    (data.by_class(&data.groups).iter().filter(people).count() < 2)
        .then(|| "it takes two classes of at least three people each; add people, or move the cut-offs".into())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classification {
    pub classes: Vec<String>,
    /// A row for each true class, and a column for each answer.
    pub confusion: Vec<Vec<u32>>,
    pub accuracy: Estimate,
    /// Each class against the rest, averaged.
    pub auc: Option<Estimate>,
    /// The accuracy of always answering with the commonest class.
    pub commonest: Estimate,
    pub age_only: Option<Estimate>,
    /// In accuracy, over `commonest`.
    pub gain: Estimate,
}

impl Classification {
    /// Precision, recall and F1; zero where there is nothing to divide by.
    pub fn of_class(&self, class: usize) -> [f64; 3] {
        let right = f64::from(self.confusion[class][class]);
        let called = f64::from(self.confusion.iter().map(|row| row[class]).sum::<u32>());
        let actual = f64::from(self.confusion[class].iter().sum::<u32>());
        [right / called.max(1.0), right / actual.max(1.0), 2.0 * right / (called + actual).max(1.0)]
    }

    /// The same, averaged over classes.
    pub fn averages(&self) -> [f64; 3] {
        [0, 1, 2].map(|at| mean(&(0..self.classes.len()).map(|class| self.of_class(class)[at]).collect::<Vec<_>>()))
    }
}

impl Splits {
    pub(super) fn classify(
        &self,
        data: &Dataset,
        classes: &[String],
        answers: &[Vec<f64>],
        ages: &[Option<f64>],
    ) -> Option<Classification> {
        let rows: Vec<usize> = self.rows().collect();
        let mut confusion = vec![vec![0; classes.len()]; classes.len()];
        rows.iter().zip(answers).for_each(|(row, answer)| confusion[data.class(*row)][greatest(answer)] += 1);
        // Taken from a training side, the commonest of two even classes would always be the wrong one.
        let commonest = greatest(&data.subset(&rows).class_counts()) as f64;
        let right = |answers: &[Vec<f64>], at: usize| 1.0 - data.loss(rows[at], &answers[at]);
        let share = |term: &dyn Fn(usize, f64) -> f64| {
            bootstrap(&self.by_group(data, |at, label| [1.0, term(at, label)]), 0, |[count, sum]| Some(sum / count))
        };
        let by_age =
            ages.iter().any(Option::is_some).then(|| self.by_age(data, ages)).filter(|answers| !answers.is_empty());
        Some(Classification {
            classes: classes.into(),
            confusion,
            accuracy: share(&|at, _| right(answers, at))?,
            auc: auc(&data.subset(&rows), answers),
            commonest: share(&|_, label| f64::from(label == commonest))?,
            age_only: by_age.and_then(|answers| share(&|at, _| right(&answers, at))),
            gain: share(&|at, label| right(answers, at) - f64::from(label == commonest))?,
        })
    }

    /// Empty where nothing was trained.
    fn by_age(&self, data: &Dataset, ages: &[Option<f64>]) -> Vec<Vec<f64>> {
        let data = Dataset {
            columns: 1,
            values: ages.iter().map(|age| age.unwrap_or(f64::NAN)).collect(),
            ..data.mapped(|_| Vec::new())
        };
        let answer = |test: &[usize]| {
            let train = data.subset(&folds::complement(test, data.rows()));
            (train.rows() > 0)
                .then(|| Pipeline::new(Learner::Bayes).fit(&train, 0.0, 0).predict_all(&data.subset(test), 0.0, 0))
        };
        (0..self.count()).filter_map(|fold| answer(self.fold(fold))).flatten().collect()
    }
}

/// `data` has one row for each answer.
fn auc(data: &Dataset, answers: &[Vec<f64>]) -> Option<Estimate> {
    let mut groups = data.groups.clone();
    groups.sort_unstable();
    groups.dedup();
    let sorted = |class: usize| {
        let point = |row: usize| {
            (answers[row][class], data.class(row) == class, groups.partition_point(|group| *group < data.groups[row]))
        };
        let mut points: Vec<_> = (0..data.rows()).map(point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points
    };
    // Of two classes, each gives the same area.
    let curves: Vec<_> = (usize::from(data.classes == 2)..data.classes).map(sorted).collect();
    resampled(groups.len(), 0, |draws| {
        let area = |points: &Vec<(f64, bool, usize)>| {
            let (mut wins, mut own, mut others) = (0.0, 0.0, 0.0);
            for tied in points.chunk_by(|a, b| a.0 == b.0) {
                let count = |wanted: bool| {
                    tied.iter().filter(|point| point.1 == wanted).map(|point| draws[point.2]).sum::<f64>()
                };
                wins += count(true) * (others + count(false) / 2.0);
                (own, others) = (own + count(true), others + count(false));
            }
            (own * others > 0.0).then(|| wins / (own * others))
        };
        Some(mean(&curves.iter().filter_map(area).collect::<Vec<_>>())).filter(|area| area.is_finite())
    })
}
