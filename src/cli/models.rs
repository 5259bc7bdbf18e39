//! `train`, `jobs` and `model`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use indicatif::ProgressBar;
use serde_json::json;

use super::learning::Learning;
use super::options::word;
use super::output::{Output, say};
use super::session::sign_in;
use crate::clinic::{Action, Clinic};
use crate::domain::scale::Target;
use crate::domain::{JobId, Material, ModelId, Word};
use crate::learn::lasso::Penalty;
use crate::learn::{Learner, Selector};
use crate::measure::spiral::Curves;
use crate::model::{Card, Features, Kind, Method, Plan, Preset, Recipe, Size};
use crate::registry::{Job, JobState, StoredModel};
use crate::report::{card, row};
use clap::builder::PossibleValuesParser;

#[derive(Args)]
pub struct Train {
    /// A task, or the wearable tasks of a visit together
    #[arg(long, value_parser = word::<Material>(), default_value = "circle")]
    task: Material,
    /// SCALE, SCALE:ITEM such as updrs3:21, or group
    #[arg(long, alias = "scale", default_value = "tremor_score")]
    target: Target,
    /// For circles: the 23 features (ts), the reservoirs' (esn), or both (ensemble). The others suit any task
    /// [default: ts for circles, bayes for paper, table for the battery, svm for curves, otherwise auto]
    #[arg(long, ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new([Kind::words(), Learner::words()].concat()))]
    model: Option<String>,
    /// A tablet spiral's curves, in place of its kinematic measures
    #[arg(long, value_parser = word::<Features>(), default_value = "measures")]
    features: Features,
    /// How many cosine terms the residue leaves out
    #[arg(long, default_value_t = 17, value_parser = clap::value_parser!(u16).range(2..=500), value_name = "N")]
    coefficients: u16,
    /// The curves' rolling mean spans their length over this
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(2..=4096), value_name = "N")]
    divisor: u16,
    #[command(flatten)]
    learning: Learning,
    /// How many reservoirs: 12, the paper's 216, or one
    #[arg(long, value_parser = word::<Size>(), default_value = "quick")]
    preset: Size,
    /// The penalty of least error, or the strongest within one standard error of it
    #[arg(long, value_parser = word::<Penalty>(), default_value = "min")]
    penalty: Penalty,
    /// Runs with new seeds, to show the spread. The first is kept
    #[arg(long, default_value_t = 1)]
    repeats: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Learn only from patients who agreed to research, so that the model may leave the clinic
    #[arg(long)]
    shareable: bool,
    /// Follow the job, and print the model's figures
    #[arg(long)]
    wait: bool,
}

impl Train {
    pub fn run(self, out: Output) -> Result<()> {
        let Self { task, target, model, features, preset: size, penalty, repeats, seed, shareable, wait, .. } = self;
        let clinic = sign_in(Action::Train)?;
        let kind = model
            .as_ref()
            .map_or((task.is_circle() && !target.is_group()).then_some(Kind::Ts), |model| model.parse().ok());
        let curves = Curves { coefficients: self.coefficients.into(), divisor: self.divisor.into() };
        let plan = self
            .learning
            .changing(Plan { curves, ..Plan::usual(task, features, model.and_then(|model| model.parse().ok())) });
        if kind.is_some() && (plan.classifies() || plan.pipeline.selector != Selector::None) {
            bail!("ts, esn and ensemble have no classes or selector; choose another --model, such as auto");
        }
        let method = kind.map_or(Method::Plan(plan), |kind| Method::Preset(Preset { kind, size, penalty, repeats }));
        let job = clinic.train(&Recipe { task, target, method, seed, shareable })?;
        queued(&clinic, job, wait, out)
    }
}

fn queued(clinic: &Clinic, id: JobId, wait: bool, out: Output) -> Result<()> {
    if wait {
        return follow(clinic, id, out);
    }
    out.done(json!({ "job": id }), format_args!("Queued job {id}. Follow it with `tremorlab jobs wait {id}`."))
}

fn ended(clinic: &Clinic, id: JobId) -> Result<Job> {
    let bar = ProgressBar::new_spinner();
    loop {
        let job = clinic.job(id)?;
        if !job.is_live() {
            bar.finish_and_clear();
            return Ok(job);
        }
        bar.set_message(job.cells()[1..].join("  "));
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn follow(clinic: &Clinic, id: JobId, out: Output) -> Result<()> {
    match ended(clinic, id)? {
        Job { model: Some(model), .. } => {
            let model = clinic.model(model)?;
            let Card { recordings, patients, validation, held_out, insights, .. } = &model.card;
            let mut value = card::json((*recordings, *patients), validation, held_out, insights);
            (value["job"], value["model"]) = (json!(id), json!(model.id));
            say(format_args!("Stored model {0}. It scores nothing until `tremorlab model activate {0}`.", model.id));
            out.show(value, || card::summary(&model.card))
        }
        Job { state: JobState::Done, .. } => out.done(json!({ "job": id }), format_args!("Job {id} is done.")),
        Job { failed_because: Some(reason), .. } => bail!("job {id} failed: {reason}"),
        _ => bail!("job {id} was cancelled; `tremorlab jobs retry {id}` goes on with it"),
    }
}

#[derive(Args)]
pub struct Jobs {
    #[command(subcommand)]
    command: Option<JobCommand>,
}

#[derive(Subcommand)]
enum JobCommand {
    /// The latest jobs
    List,
    /// Follow a job to its end; with no id, every job
    Wait { id: Option<JobId> },
    /// Stop a job after its current step
    Cancel { id: JobId },
    /// Go on with a failed or cancelled job
    Retry { id: JobId },
}

impl Jobs {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ViewModels)?;
        match self.command.unwrap_or(JobCommand::List) {
            JobCommand::Wait { id: Some(id) } => return follow(&clinic, id, out),
            JobCommand::Wait { id: None } => {
                while let Some(job) = clinic.jobs()?.into_iter().find(Job::is_live) {
                    ended(&clinic, job.id)?;
                }
            }
            JobCommand::Cancel { id } => clinic.cancel_job(id)?,
            JobCommand::Retry { id } => clinic.retry_job(id)?,
            JobCommand::List => {}
        }
        let jobs = clinic.jobs()?;
        let rows =
            jobs.iter().map(|job| [job.cells(), row![job.failed_because.as_deref().unwrap_or_default()]].concat());
        out.table(&jobs, &[&Job::HEADING[..], &[""]].concat(), rows)
    }
}

#[derive(Subcommand)]
pub enum ModelCommand {
    /// Every model, the latest first
    List,
    /// How many more ratings each scale needs
    Needs,
    /// A model's card
    Show { id: ModelId },
    /// Models side by side
    Compare {
        #[arg(num_args = 2.., required = true)]
        ids: Vec<ModelId>,
    },
    /// Let it score each new drawing, and the history
    Activate { id: ModelId },
    /// Go back from this active model to the one before it
    Rollback { id: ModelId },
    /// Write it to a file with no patient's data in it
    Export {
        id: ModelId,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Test another clinic's model on local ratings
    Import {
        file: PathBuf,
        /// Follow the job, and print the model's figures
        #[arg(long)]
        wait: bool,
    },
}

impl ModelCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ViewModels)?;
        let done = |id: ModelId, what: &str| out.done(json!({ "model": id }), format_args!("Model {id} {what}."));
        match self {
            Self::List => {
                let models = clinic.models()?;
                out.table(&models, &StoredModel::HEADING, models.iter().map(StoredModel::cells))
            }
            Self::Needs => {
                let targets = clinic.readiness()?;
                out.table(&targets, &["Scale"], targets.iter().map(|target| row![target]))
            }
            Self::Show { id } => {
                let model = clinic.model(id)?;
                out.show(&model, || model.sections())
            }
            Self::Compare { ids } => {
                let models = ids.into_iter().map(|id| clinic.model(id)).collect::<Result<Vec<_>, _>>()?;
                out.show(&models, || StoredModel::comparison(&models))
            }
            Self::Activate { id } => {
                clinic.activate(id).map(|()| done(id, "is active; the history is being scored"))?
            }
            Self::Rollback { id } => clinic.roll_back(id).map(|()| done(id, "is no longer active"))?,
            Self::Export { id, output } => clinic.export_model(id, &output).map(|()| done(id, "is written"))?,
            Self::Import { file, wait } => queued(&clinic, clinic.import_model(&file)?, wait, out),
        }
    }
}
