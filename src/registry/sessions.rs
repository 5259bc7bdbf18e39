//! Programming visits and levodopa challenges.

use super::sql::{Json, rows};
use super::{Db, Result};
use crate::care::challenge::Dose;
use crate::care::programming::{Lead, Setting, SideEffect};
use crate::domain::*;

rows! {
    pub struct StoredProgramming {
        pub id: ProgrammingId,
        pub patient: PatientId,
        pub day: chrono::NaiveDate,
        pub lead: Lead as json,
        /// What the patient left with.
        pub kept: Option<Setting> as json,
    }

    pub struct StoredTrial {
        pub id: i64,
        pub recording: RecordingId,
        pub setting: Option<Setting> as json,
        pub side_effect: SideEffect,
        pub is_lasting: bool,
    }

    pub struct StoredChallenge {
        pub id: ChallengeId,
        pub patient: PatientId,
        pub visit: VisitId,
        pub dose: Dose as json,
        pub is_ended: bool,
        /// When the visit's latest recording or assessment was made.
        pub latest: Option<Moment>,
    }
}

/// The stimulator setting under which a recording is made.
#[derive(Clone, Debug)]
pub struct NewTrial {
    pub programming: ProgrammingId,
    /// `None` is a baseline, with the lead off.
    pub setting: Option<Setting>,
}

const PROGRAMMINGS: &str =
    "SELECT programming.*, patient, day FROM programming JOIN visit ON visit.id = programming.visit";
const CHALLENGES: &str = "SELECT challenge.*, patient, (SELECT at FROM (
        SELECT at FROM recording WHERE visit = challenge.visit AND status <> 'superseded'
        UNION ALL SELECT at FROM assessment WHERE visit = challenge.visit AND superseded_because IS NULL
    ) ORDER BY unixepoch(at) DESC) AS latest FROM challenge JOIN visit ON visit.id = challenge.visit";

impl Db<'_> {
    pub fn add_programming(self, visit: VisitId, lead: &Lead) -> Result<ProgrammingId> {
        self.value("INSERT INTO programming VALUES (NULL, ?, ?, NULL) RETURNING id", (visit, Json(lead)))
    }

    pub fn put_programming(self, StoredProgramming { id, lead, kept, .. }: &StoredProgramming) -> Result<()> {
        self.run("UPDATE programming SET lead = ?, kept = ? WHERE id = ?", (Json(lead), kept.as_ref().map(Json), id))
            .map(drop)
    }

    pub fn programming(self, id: ProgrammingId) -> Result<Option<StoredProgramming>> {
        self.first(&format!("{PROGRAMMINGS} WHERE programming.id = ?"), [id])
    }

    /// Oldest first.
    pub fn programmings_of(self, patient: PatientId) -> Result<Vec<StoredProgramming>> {
        self.all(&format!("{PROGRAMMINGS} WHERE patient = ? ORDER BY day, programming.id"), [patient])
    }

    pub fn add_trial(self, trial: &NewTrial, recording: RecordingId) -> Result<()> {
        let sql = "INSERT INTO trial VALUES (NULL, ?, ?, ?, 'not-asked', 0)";
        self.run(sql, (trial.programming, recording, trial.setting.as_ref().map(Json))).map(drop)
    }

    pub fn put_side_effect(self, trial: i64, side_effect: SideEffect, is_lasting: bool) -> Result<()> {
        self.run("UPDATE trial SET side_effect = ?, is_lasting = ? WHERE id = ?", (side_effect, is_lasting, trial))
            .map(drop)
    }

    pub fn trials_of(self, session: ProgrammingId) -> Result<Vec<StoredTrial>> {
        self.all("SELECT * FROM trial WHERE programming = ? ORDER BY id", [session])
    }

    pub fn add_challenge(self, visit: VisitId, dose: &Dose) -> Result<ChallengeId> {
        self.value("INSERT INTO challenge VALUES (NULL, ?, ?, 0) RETURNING id", (visit, Json(dose)))
    }

    /// Whether it was still running.
    pub fn end_challenge(self, id: ChallengeId) -> Result<bool> {
        self.run("UPDATE challenge SET is_ended = 1 WHERE id = ? AND NOT is_ended", [id])
    }

    /// Oldest first.
    pub fn challenges_of(self, patient: PatientId) -> Result<Vec<StoredChallenge>> {
        self.all(&format!("{CHALLENGES} WHERE patient = ? ORDER BY day, challenge.id"), [patient])
    }

    pub fn running_challenges(self, day: chrono::NaiveDate) -> Result<Vec<StoredChallenge>> {
        self.all(&format!("{CHALLENGES} WHERE day = ? AND NOT is_ended"), [day])
    }
}
