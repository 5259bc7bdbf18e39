//! Trained models, which of them are active, and their scores.

use super::sql::{Json, rows};
use super::{Db, Error, Result};
use crate::domain::*;
use crate::measure::METHOD_VERSION;
use crate::model::{Card, Labelled, Model, NoScore, Recipe, Score};

rows! {
    #[derive(serde::Serialize)]
    pub struct StoredModel {
        pub id: ModelId,
        pub at: Moment,
        pub is_active: bool,
        pub is_synthetic: bool,
        pub is_imported: bool,
        pub recipe: Recipe as json,
        pub card: Card as json,
        /// The version of the measures that it was trained on.
        pub method_version: u32,
    }

    /// What an active model made of a recording.
    #[derive(serde::Serialize)]
    pub struct StoredScore {
        pub model: ModelId,
        pub target: String,
        /// Whether the model learnt from synthetic drawings.
        pub is_synthetic: bool,
        /// Whether the model learnt from this very recording, which flatters it.
        pub was_trained_on: bool,
        pub score: Option<Score> as json,
        pub absent_because: Option<String>,
    }
}

const MODELS: &str = "SELECT id, at, id IN active_model AS is_active, is_synthetic, is_imported, recipe, card, method_version FROM model";

impl Db<'_> {
    pub fn add_model(
        self,
        model: &Model,
        file: &[u8],
        card: &Card,
        cases: &[Labelled],
        is_imported: bool,
    ) -> Result<ModelId> {
        let Model { recipe, synthetic, method, .. } = model;
        let row = (
            recipe.task,
            recipe.target.to_string(),
            Json(recipe),
            now(),
            synthetic,
            is_imported,
            Json(card),
            file,
            method,
        );
        let id = self.value("INSERT INTO model VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id", row)?;
        for (recording, label) in
            cases.iter().flat_map(|case| case.recordings.iter().map(|recording| (recording, case.label)))
        {
            self.run("INSERT INTO model_case VALUES (?, ?, ?)", (id, recording, label))?;
        }
        Ok(id)
    }

    /// The latest first.
    pub fn models(self) -> Result<Vec<StoredModel>> {
        self.all(&format!("{MODELS} ORDER BY id DESC"), ())
    }

    pub fn stored_model(self, id: ModelId) -> Result<Option<StoredModel>> {
        self.first(&format!("{MODELS} WHERE id = ?"), [id])
    }

    pub fn model(self, id: ModelId) -> Result<Model> {
        let file: Vec<u8> = self.value("SELECT file FROM model WHERE id = ?", [id])?;
        Model::from_bytes(&file).map_err(|_| Error::Damaged(format!("model {id}")))
    }

    /// Those for any of `tasks`.
    pub fn active_models(self, tasks: &[Material]) -> Result<Vec<(ModelId, Model)>> {
        let sql = "SELECT id FROM model WHERE id IN active_model AND task IN (SELECT value FROM json_each(?))";
        self.column(sql, [Json(tasks)])?.into_iter().map(|id| Ok((id, self.model(id)?))).collect()
    }

    /// How many of the patients behind a model do not allow `purpose`.
    pub fn model_patients_refusing(self, id: ModelId, purpose: Purpose) -> Result<u32> {
        let sql = "SELECT count(*) FROM permission WHERE purpose = ?2 AND NOT is_allowed AND patient IN (
            SELECT visit.patient FROM model_case JOIN recording ON recording.id = model_case.recording
            JOIN visit ON visit.id = recording.visit WHERE model = ?1)";
        self.value(sql, (id, purpose))
    }

    pub fn was_trained_on(self, id: ModelId, recording: RecordingId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM model_case JOIN model ON id = model WHERE id = ?
            AND recording = ? AND NOT is_imported)";
        self.value(sql, (id, recording))
    }

    pub fn activate(self, id: ModelId) -> Result<()> {
        self.run("INSERT INTO activation SELECT NULL, ?1 WHERE ?1 NOT IN active_model", [id]).map(drop)
    }

    /// Takes an active model off its stack.
    pub fn roll_back(self, id: ModelId) -> Result<()> {
        self.run("DELETE FROM activation WHERE id = (SELECT max(id) FROM activation WHERE model = ?)", [id]).map(drop)
    }

    pub fn put_score(self, recording: RecordingId, model: ModelId, score: &Result<Score, NoScore>) -> Result<()> {
        let (score, reason) = (score.as_ref().ok().map(Json), score.as_ref().err().map(NoScore::to_string));
        self.run("REPLACE INTO score VALUES (?, ?, ?, ?, ?)", (recording, model, METHOD_VERSION, score, reason))
            .map(drop)
    }

    pub fn scores_of(self, recording: RecordingId) -> Result<Vec<StoredScore>> {
        let sql = "SELECT model, target, is_synthetic, score, absent_because, NOT is_imported AND EXISTS (
                SELECT 1 FROM model_case WHERE model = model.id AND recording = ?1) AS was_trained_on
            FROM score JOIN model ON model.id = score.model
            WHERE recording = ?1 AND method = ?2 AND model IN active_model ORDER BY target <> 'tremor_score', target";
        self.all(sql, (recording, METHOD_VERSION))
    }
}
