//! The choice of a learner, which `train` and `evaluate` share, and `evaluate` itself.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::options::{Text, within, word};
use super::output::{Output, say};
use crate::clinic::Error;
use crate::domain::text::counted;
use crate::domain::{Material, Task};
use crate::learn::cgp::Fitness;
use crate::learn::{Learner, Pipeline, Selector};
use crate::model::evaluation::{Columns, evaluate};
use crate::model::{Features, Plan, Scheme};
use crate::report::{Section, card};

#[derive(Args)]
pub struct Learning {
    /// How features are chosen or projected, inside each training fold
    #[arg(long, value_parser = word::<Selector>())]
    select: Option<Selector>,
    /// How many features a ranker keeps [default: one for ten people, at least 3]
    #[arg(long, value_parser = within(1.0..=2000.0), value_name = "N")]
    keep: Option<f64>,
    /// How people are held out
    #[arg(long, value_parser = word::<Scheme>())]
    validation: Option<Scheme>,
    /// Learn classes: each grade, unless there are cut-offs
    #[arg(long)]
    classify: bool,
    /// Where each class after the first starts, such as 1,20
    #[arg(long, value_delimiter = ',', value_parser = within(-1e9..=1e9))]
    cutoffs: Vec<f64>,
    /// The SVM's C
    #[arg(long, default_value_t = 1.0, value_parser = within(0.001..=1000.0), value_name = "C")]
    cost: f64,
    /// The k of k-NN
    #[arg(long, default_value_t = 5.0, value_parser = within(1.0..=100.0), value_name = "K")]
    neighbours: f64,
    /// What evolution selects for
    #[arg(long, value_parser = word::<Fitness>(), default_value = "accuracy")]
    fitness: Fitness,
}

impl Learning {
    pub fn changing(self, usual: Plan) -> Plan {
        let Self { select, keep, validation, classify, mut cutoffs, cost, neighbours, fitness } = self;
        let (selector, keep) = (select.unwrap_or(usual.pipeline.selector), keep.map(|keep| keep as usize));
        let pipeline = Pipeline { selector, keep, cost, neighbours: neighbours as usize, fitness, ..usual.pipeline };
        cutoffs.sort_by(f64::total_cmp);
        Plan { pipeline, scheme: validation.unwrap_or(usual.scheme), classify, cutoffs, ..usual }
    }
}

#[derive(Args)]
pub struct Evaluate {
    table: PathBuf,
    /// The column to predict. Every other column of numbers is a feature
    #[arg(long, value_name = "COL")]
    target: String,
    /// The column that tells people apart. Nobody is on both sides of a split
    #[arg(long, value_name = "COL")]
    group: String,
    /// Screen the features against healthy controls, such as diagnosis=control
    #[arg(long, value_name = "COL=VALUE", value_parser = column_and_value)]
    control: Option<(String, String)>,
    #[arg(long, alias = "learner", value_parser = word::<Learner>(), default_value = "lasso")]
    model: Learner,
    #[command(flatten)]
    learning: Learning,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    text: Text,
}

impl Evaluate {
    pub fn run(self, out: Output) -> Result<()> {
        let scheme = if self.model == Learner::Cgp { Scheme::FiveFold } else { Scheme::TenFold };
        let task = if self.model == Learner::Table { Material::Battery } else { Material::Task(Task::Circle) };
        let plan = self.learning.changing(Plan { scheme, ..Plan::usual(task, Features::Measures, Some(self.model)) });
        let control = self.control.as_ref().map(|(column, value)| (column.as_str(), value.as_str()));
        let result = evaluate(
            self.text.table(&self.table)?,
            &Columns { target: &self.target, group: &self.group, control },
            &plan,
            self.seed,
        );
        let result = result.map_err(|error| Error::in_file(&self.table, error))?;
        if !result.ignored_columns.is_empty() {
            say(format_args!("Not numbers, so not used: {}.", result.ignored_columns.join(", ")));
        }
        if result.rows_without_target > 0 {
            say(format_args!("Left out {} with no target.", counted(result.rows_without_target, "row")));
        }
        let (judged, held_out, insights) = (&result.validation, &result.held_out, &result.insights);
        let title = format!("{} of {}; {}", counted(result.rows, "row"), counted(result.groups, "group"), result.split);
        let sections = || {
            [vec![Section { title, ..card::performance(judged) }], card::study(judged, held_out, insights, "Row")]
                .concat()
        };
        out.show(card::json((result.rows, result.groups), judged, held_out, insights), sections)
    }
}

fn column_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(column, value)| (column.into(), value.into())).ok_or("write it as COLUMN=VALUE")
}
