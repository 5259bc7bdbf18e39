//! The queue of background jobs, and each one's finished steps.

use serde::{Deserialize, Serialize};

use super::sql::{Json, rows};
use super::{Db, Result};
use crate::domain::*;
use crate::model::Recipe;

words! {
    pub enum JobState { Queued, Running, Done, Failed, Cancelled }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Work {
    Train(Recipe),
    /// Tests a model from another clinic on local ratings.
    Check(Recipe),
    /// Brings measures and scores up to date.
    Rescore,
}

impl std::fmt::Display for Work {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Train(recipe) => write!(f, "Train {recipe}"),
            Self::Check(recipe) => write!(f, "Check imported {recipe}"),
            Self::Rescore => write!(f, "Score the history"),
        }
    }
}

rows! {
    #[derive(Serialize)]
    pub struct Job {
        pub id: JobId,
        #[serde(skip)]
        pub account: AccountId,
        pub at: Moment,
        pub work: Work as json,
        pub state: JobState,
        pub steps: u32,
        pub steps_done: u32,
        pub spent_s: f64,
        /// The held-out mean absolute error after each step.
        pub errors: Vec<f64> as json,
        #[serde(skip)]
        pub sparkline_in_hand: Vec<u8>,
        pub failed_because: Option<String>,
        pub model: Option<ModelId>,
    }
}

impl Job {
    pub fn is_live(&self) -> bool {
        matches!(self.state, JobState::Queued | JobState::Running)
    }

    /// At the pace so far.
    pub fn left_s(&self) -> Option<f64> {
        let left = f64::from(self.steps.saturating_sub(self.steps_done));
        (self.is_live() && self.steps_done > 0).then(|| self.spent_s * left / f64::from(self.steps_done))
    }
}

const IS_LIVE: &str = "state IN ('queued', 'running')";

impl Db<'_> {
    pub fn add_job(self, work: &Work, steps: usize, input: &[u8], by: AccountId) -> Result<JobId> {
        let sql = "INSERT INTO job (account, at, work, state, steps) VALUES (?, ?, ?, 'queued', ?) RETURNING id";
        let id = self.value(sql, (by, now(), Json(work), steps as i64))?;
        self.run("INSERT INTO job_step VALUES (?, -1, ?)", (id, input))?;
        Ok(id)
    }

    /// The latest first.
    pub fn jobs(self, most: u32) -> Result<Vec<Job>> {
        self.all("SELECT * FROM job ORDER BY id DESC LIMIT ?", [most])
    }

    pub fn job(self, id: JobId) -> Result<Option<Job>> {
        self.first("SELECT * FROM job WHERE id = ?", [id])
    }

    /// Scoring goes ahead of training.
    pub fn next_job(self) -> Result<Option<Job>> {
        self.first(&format!("SELECT * FROM job WHERE {IS_LIVE} ORDER BY work <> ?, id LIMIT 1"), [Json(Work::Rescore)])
    }

    /// The job's input, then each finished step's result.
    pub fn job_steps(self, id: JobId) -> Result<Vec<Vec<u8>>> {
        self.column("SELECT result FROM job_step WHERE job = ? ORDER BY step", [id])
    }

    pub fn keep_step(self, id: JobId, step: usize, result: &[u8], error: f64) -> Result<()> {
        self.run("INSERT INTO job_step VALUES (?, ?, ?)", (id, step as i64, result))?;
        self.run("UPDATE job SET errors = json_insert(errors, '$[#]', ?) WHERE id = ?", (error, id)).map(drop)
    }

    pub fn advance_job(self, id: JobId, steps_done: usize, steps_left: usize, spent_s: f64) -> Result<()> {
        let sql = "UPDATE job SET steps_done = steps_done + ?1, steps = steps_done + ?1 + ?2, spent_s = spent_s + ?3
            WHERE id = ?4";
        self.run(sql, (steps_done as i64, steps_left as i64, spent_s, id)).map(drop)
    }

    /// Marks the job as running on this recording. Says whether it is still wanted.
    pub fn take_in_hand(self, id: JobId, recording: Option<RecordingId>) -> Result<bool> {
        let sql = format!(
            "UPDATE job SET state = 'running', sparkline_in_hand = coalesce(
                (SELECT sparkline FROM analysis WHERE recording = ? ORDER BY method DESC), sparkline_in_hand)
            WHERE id = ? AND {IS_LIVE}"
        );
        self.run(&sql, (recording, id))
    }

    /// Says whether the job was still live. A job that is not done keeps its steps, to go on from them.
    pub fn end_job(self, id: JobId, state: JobState, reason: Option<&str>) -> Result<bool> {
        let sql =
            format!("UPDATE job SET state = ?, failed_because = ?, sparkline_in_hand = x'' WHERE id = ? AND {IS_LIVE}");
        let was_live = self.run(&sql, (state, reason, id))?;
        if was_live && state == JobState::Done {
            self.run("DELETE FROM job_step WHERE job = ?", [id])?;
        }
        Ok(was_live)
    }

    pub fn set_job_model(self, id: JobId, model: ModelId) -> Result<()> {
        self.run("UPDATE job SET model = ? WHERE id = ?", (model, id)).map(drop)
    }

    /// Whether the job had failed or been cancelled.
    pub fn requeue_job(self, id: JobId) -> Result<bool> {
        let sql =
            "UPDATE job SET state = 'queued', failed_because = NULL WHERE id = ? AND state IN ('failed', 'cancelled')";
        self.run(sql, [id])
    }
}
