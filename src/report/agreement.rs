//! How far raters agree: with each other, and with themselves.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::{Section, or_dash, row};
use crate::domain::text::counted;
use crate::stats::agreement::{Icc, icc, quadratic_kappa};
use crate::stats::{Estimate, mean, sd, t_95};
use crate::table::{Table, TableError};

pub const RATER: &str = "rater|rater_id|examiner|assessor";
pub const SCORE: &str = "score|grade|rating|value";
/// Pairs grow as the square of this.
const MOST_RATERS: usize = 200;
/// With fewer grades, an interval says nothing, or shrinks to a point.
const LEAST_SHOWN: usize = 5;

pub struct Grade {
    pub subject: String,
    pub rater: String,
    pub value: f64,
    pub is_repeat: bool,
}

#[derive(Clone, Debug)]
pub struct Agreement {
    pub icc: Option<Icc>,
    /// The raters in the ICC, the recordings that all of them graded, and those that some did not.
    pub panel: Vec<String>,
    pub complete: usize,
    pub incomplete: usize,
    pub pairs: Vec<Pair>,
    pub raters: Vec<Rater>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    pub raters: [String; 2],
    pub n: usize,
    pub quadratic_kappa: Option<Estimate>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Rater {
    pub name: String,
    pub n: usize,
    /// Their grade less the mean of the others'.
    pub bias: Option<Estimate>,
    /// Their bias over the later half of their grades, less that over the earlier half.
    pub drift: Option<Estimate>,
    pub repeats: usize,
    pub repeat_kappa: Option<Estimate>,
}

/// Rows of recording, rater and score. A rater's second score for a recording is their repeat.
pub fn read_grades(mut table: Table) -> Result<Vec<Grade>, TableError> {
    let [subject, rater, score] =
        table.header(["recording|recording_id|subject|file|item|id", RATER, SCORE], [])?.needed;
    let (mut grades, mut seen, mut raters) = (Vec::new(), HashSet::new(), HashSet::new());
    for row in table.rows() {
        let Some(value) = row.number(score)? else { continue };
        let (subject, rater) = (row.required(subject, "recording")?.to_lowercase(), row.required(rater, "rater")?);
        if raters.insert(rater.to_lowercase()) && raters.len() > MOST_RATERS {
            return Err(TableError::TooLarge("200 raters"));
        }
        let is_repeat = !seen.insert((subject.clone(), rater.to_lowercase()));
        grades.push(Grade { subject, rater: rater.into(), value, is_repeat });
    }
    if grades.is_empty() { Err(TableError::Empty) } else { Ok(grades) }
}

/// One rater's grades.
#[derive(Default)]
struct Sheet<'a> {
    name: &'a str,
    in_order: Vec<(&'a str, f64)>,
    by_subject: HashMap<&'a str, f64>,
    repeats: Vec<(&'a str, f64)>,
}

impl Sheet<'_> {
    /// This sheet's grades beside `others` of the same subjects.
    fn beside(&self, others: &[(&str, f64)]) -> (usize, Option<Estimate>) {
        let pairs = others.iter().filter_map(|(subject, other)| Some((*self.by_subject.get(subject)?, *other)));
        let (own, others): (Vec<f64>, Vec<f64>) = pairs.unzip();
        (own.len(), quadratic_kappa(&own, &others))
    }
}

fn drift(differences: &[f64]) -> Option<Estimate> {
    let (early, late) = differences.split_at(differences.len() / 2);
    (early.len() >= 5).then_some(())?;
    let variance = |half: &[f64]| sd(half).powi(2) / half.len() as f64;
    let margin = t_95(differences.len() as f64 - 2.0)? * (variance(early) + variance(late)).sqrt();
    Some(Estimate::around(mean(late) - mean(early), margin))
}

impl Agreement {
    /// `grades` are in the order in which they were given.
    pub fn of(grades: &[Grade]) -> Self {
        let mut sheets = BTreeMap::<String, Sheet>::new();
        let mut totals = BTreeMap::<&str, (f64, f64)>::new();
        for Grade { subject, rater, value, is_repeat } in grades {
            let sheet = sheets.entry(rater.to_lowercase()).or_insert(Sheet { name: rater, ..Sheet::default() });
            if *is_repeat {
                sheet.repeats.push((subject, *value));
            } else {
                sheet.in_order.push((subject, *value));
                sheet.by_subject.insert(subject, *value);
                let (sum, count) = totals.entry(subject).or_default();
                (*sum, *count) = (*sum + value, *count + 1.0);
            }
        }
        let sheets: Vec<Sheet> = sheets.into_values().collect();
        // The ICC needs every rater's grade, so one who has only begun would leave it almost nothing.
        let mut counts: Vec<usize> = sheets.iter().map(|sheet| sheet.in_order.len()).collect();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let panel: Vec<&Sheet> =
            sheets.iter().filter(|sheet| 2 * sheet.in_order.len() >= *counts.get(1).unwrap_or(&0)).collect();
        let complete = |subject| panel.iter().map(|sheet| sheet.by_subject.get(subject).copied()).collect();
        let matrix: Vec<Vec<f64>> = totals.keys().filter_map(complete).collect();

        let pair = |(a, b): (&Sheet, &Sheet)| {
            let (n, quadratic_kappa) = a.beside(&b.in_order);
            (n > 0).then(|| Pair { raters: [a.name.into(), b.name.into()], n, quadratic_kappa })
        };
        let pairs = sheets.iter().enumerate().flat_map(|(place, a)| sheets[place + 1..].iter().map(move |b| (a, b)));
        let rater = |sheet: &Sheet| {
            let difference = |(subject, own): &(&str, f64)| {
                let (sum, count) = totals[subject];
                (count > 1.0).then(|| own - (sum - own) / (count - 1.0))
            };
            let differences: Vec<f64> = sheet.in_order.iter().filter_map(difference).collect();
            let (repeats, repeat_kappa) = sheet.beside(&sheet.repeats);
            let (bias, drift) = (Estimate::of_mean(&differences), drift(&differences));
            Rater { name: sheet.name.into(), n: sheet.in_order.len(), bias, drift, repeats, repeat_kappa }
        };
        Self {
            icc: icc(&matrix),
            panel: panel.iter().map(|sheet| sheet.name.into()).collect(),
            complete: matrix.len(),
            incomplete: totals.len() - matrix.len(),
            pairs: pairs.filter_map(pair).collect(),
            raters: sheets.iter().map(rater).collect(),
        }
    }

    /// The customary bands of the ICC, taken at both ends of its interval; and who stands furthest from the others.
    fn reading(&self, icc: Estimate) -> String {
        let band =
            |icc: f64| ["poor", "moderate", "good", "excellent"][[0.5, 0.75, 0.9].partition_point(|from| *from <= icc)];
        let mut bands = vec![band(icc.low), band(icc.high)];
        bands.dedup();
        let leaning = self
            .raters
            .iter()
            .filter(|rater| rater.n >= LEAST_SHOWN)
            .filter_map(|rater| Some((&rater.name, rater.bias.filter(|bias| bias.excludes_zero())?.value)));
        let furthest = leaning.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).map(|(name, bias)| {
            format!(" {name} grades {:.1} {} than the others.", bias.abs(), if bias > 0.0 { "higher" } else { "lower" })
        });
        format!("Agreement is {}.{}", bands.join(" to "), furthest.unwrap_or_default())
    }

    pub fn sections(&self) -> Vec<Section> {
        if self.raters.is_empty() {
            return vec![Section::new("All raters", [row!["Nothing has been rated yet."]])];
        }
        let defined =
            |estimate: Option<Estimate>| estimate.map_or("undefined".into(), |estimate| format!("{estimate:.3}"));
        let starred = |estimate: Option<Estimate>| {
            or_dash(estimate.map(|estimate| format!("{estimate}{}", if estimate.excludes_zero() { " *" } else { "" })))
        };
        let (recordings, raters) = (counted(self.complete, "recording"), counted(self.panel.len(), "rater"));
        let outside =
            self.raters.iter().filter(|rater| !self.panel.contains(&rater.name)).map(|rater| rater.name.as_str());
        let outside = outside.collect::<Vec<_>>().join(", ");
        let mut overall = vec![
            row!["ICC(2,1), one rater", defined(self.icc.map(|icc| icc.single))],
            row!["ICC(2,k), their mean", defined(self.icc.map(|icc| icc.average))],
            row![format!("On {recordings} graded by all of {raters}; {} incomplete left out.", self.incomplete)],
        ];
        overall.extend((!outside.is_empty()).then(|| row![format!("Too few grades to be in the ICC: {outside}.")]));
        overall.splice(..0, self.icc.map(|icc| row![self.reading(icc.single)]));
        let kappa = |n: usize, kappa: Option<Estimate>| if n < LEAST_SHOWN { "too few".into() } else { defined(kappa) };
        let pair =
            |pair: &Pair| row![pair.raters.join(" and "), format!("n {}", pair.n), kappa(pair.n, pair.quadratic_kappa)];
        let leaning = |rater: &Rater| {
            row![rater.name, rater.n, starred(rater.bias.filter(|_| rater.n >= LEAST_SHOWN)), starred(rater.drift)]
        };
        let repeats =
            |rater: &Rater| row![rater.name, format!("n {}", rater.repeats), kappa(rater.repeats, rater.repeat_kappa)];
        let heading = row!["", "n", "Bias", "Drift, late less early"];
        let sections = [
            Section::new("All raters, with 95% intervals", overall),
            Section::new("Each pair: kappa with quadratic weights", self.pairs.iter().map(pair)),
            Section::new(
                "Against the others (* is unlikely to be chance)",
                [heading].into_iter().chain(self.raters.iter().map(leaning)),
            ),
            Section::new(
                "Against their own repeats: kappa",
                self.raters.iter().filter(|one| one.repeats > 0).map(repeats),
            ),
        ];
        sections.into_iter().filter(|section| !section.rows.is_empty()).collect()
    }

    pub fn json(&self) -> Value {
        let (single, average) = self.icc.map(|icc| (icc.single, icc.average)).unzip();
        let interval = |estimate: Option<Estimate>| estimate.map(|estimate| [estimate.low, estimate.high]);
        json!({
            "icc_2_1": single.map(|icc| icc.value),
            "icc_2_1_ci95": interval(single),
            "icc_2_k": average.map(|icc| icc.value),
            "icc_2_k_ci95": interval(average),
            "n": self.complete,
            "incomplete": self.incomplete,
            "icc_raters": self.panel,
            "pairs": self.pairs,
            "raters": self.raters,
        })
    }
}
