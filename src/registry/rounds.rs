//! Rating rounds, the recordings that they can hold, and anchor examples.

use super::sql::{Json, rows};
use super::{Db, Recording, Result, Rubric};
use crate::domain::*;
use crate::measure::METHOD_VERSION;

rows! {
    pub struct Round {
        pub id: RoundId,
        pub name: String,
        pub scale: ScaleId,
        pub item: String,
        pub is_standing: bool,
        pub is_closed: bool,
        /// Empty for every rater.
        pub raters: Vec<AccountId> as json,
    }
}

const ROUNDS: &str =
    "SELECT *, (SELECT json_group_array(account) FROM round_rater WHERE round = round.id) AS raters FROM round";

/// Whether a row of `counted` can be judged for the purpose `?1` and the tasks `?2`, under the method `?3`.
const IS_FIT: &str = "purpose = ?1 AND task IN (SELECT value FROM json_each(?2))
    AND EXISTS (SELECT 1 FROM analysis INDEXED BY analysis_judged
        WHERE recording = counted.id AND method = ?3 AND verdict <> 'retake')";

impl Db<'_> {
    /// With no `recordings`, the round is a standing one.
    pub fn add_round(
        self,
        name: &str,
        rubric: &Rubric,
        raters: &[AccountId],
        recordings: Option<&[RecordingId]>,
    ) -> Result<RoundId> {
        let row = (name, rubric.scale, &rubric.item.id, recordings.is_none());
        let id = self.value("INSERT INTO round VALUES (NULL, ?, ?, ?, ?, 0) RETURNING id", row)?;
        self.run("REPLACE INTO round_rater SELECT ?, value FROM json_each(?)", (id, Json(raters)))?;
        let recordings = Json(recordings.unwrap_or_default());
        self.run("REPLACE INTO round_recording SELECT ?, value FROM json_each(?)", (id, recordings))?;
        Ok(id)
    }

    pub fn rounds(self) -> Result<Vec<Round>> {
        self.all(ROUNDS, ())
    }

    pub fn round(self, id: RoundId) -> Result<Option<Round>> {
        self.first(&format!("{ROUNDS} WHERE id = ?"), [id])
    }

    /// Whether there is such a round.
    pub fn set_round_closed(self, id: RoundId, is_closed: bool) -> Result<bool> {
        self.run("UPDATE round SET is_closed = ? WHERE id = ?", (is_closed, id))
    }

    /// What `round` holds; or without one, all that a round on this rubric could. Anchors are left out, since their
    /// grades are known.
    pub fn ratable(self, rubric: &Rubric, round: Option<&Round>) -> Result<Vec<RecordingId>> {
        let (care, tasks, scale, item) = (Purpose::Care, Json(&rubric.item.shown_by), rubric.scale, &rubric.item.id);
        if let Some(round) = round.filter(|round| !round.is_standing) {
            let sql = format!(
                "SELECT id FROM counted WHERE {IS_FIT}
                AND id NOT IN (SELECT recording FROM anchor WHERE scale = ?4 AND item = ?5)
                AND id IN (SELECT recording FROM round_recording WHERE round = ?6) ORDER BY id"
            );
            return self.column(&sql, (care, tasks, METHOD_VERSION, scale, item, round.id));
        }
        // A complete recording of someone who never declined anything counts, so `counted` is asked only of the rest.
        let barred = "SELECT id FROM (
                SELECT id FROM recording WHERE status <> 'complete'
                UNION ALL SELECT recording.id FROM consent INDEXED BY consent_declined
                    CROSS JOIN visit USING (patient) CROSS JOIN recording ON recording.visit = visit.id
                    WHERE is_given = 0
            ) AS own WHERE NOT EXISTS (SELECT 1 FROM counted WHERE id = own.id AND purpose = ?1)
            UNION SELECT recording FROM anchor WHERE scale = ?2 AND item = ?3 ORDER BY 1";
        let barred: Vec<RecordingId> = self.column(barred, (care, scale, item))?;
        // Two bare scans of an index, met here, are several times quicker than any join of them.
        let judged = "SELECT recording FROM analysis INDEXED BY analysis_judged
            WHERE method = ? AND verdict <> 'retake' ORDER BY recording";
        let judged: Vec<RecordingId> = self.column(judged, [METHOD_VERSION])?;
        let mut fit: Vec<RecordingId> =
            self.column("SELECT id FROM recording WHERE task IN (SELECT value FROM json_each(?))", [tasks])?;
        fit.retain(|id| judged.binary_search(id).is_ok() && barred.binary_search(id).is_err());
        fit.sort();
        Ok(fit)
    }

    /// With a scale, only those that have a grade on it, or whose visit has.
    pub fn fit_recordings(
        self,
        purpose: Purpose,
        tasks: &[Task],
        graded_on: Option<ScaleId>,
    ) -> Result<Vec<Recording>> {
        let is_wanted = match graded_on {
            None => "?4 IS NULL",
            Some(_) => {
                "id IN (SELECT recording FROM rating WHERE scale = ?4
            UNION SELECT recording.id FROM assessment JOIN recording USING (visit) WHERE scale = ?4)"
            }
        };
        let sql = format!("SELECT * FROM counted WHERE {IS_FIT} AND {is_wanted} ORDER BY id");
        self.all(&sql, (purpose, Json(tasks), METHOD_VERSION, graded_on))
    }

    /// With no `value`, the recording stops being an anchor.
    pub fn set_anchor(self, rubric: &Rubric, value: Option<f64>, recording: RecordingId) -> Result<()> {
        let (scale, item) = (rubric.scale, &rubric.item.id);
        self.run("DELETE FROM anchor WHERE scale = ? AND item = ? AND recording = ?", (scale, item, recording))?;
        self.run("REPLACE INTO anchor SELECT ?1, ?2, ?3, ?4 WHERE ?3 NOTNULL", (scale, item, value, recording))
            .map(drop)
    }

    pub fn anchors(self, rubric: &Rubric) -> Result<Vec<(f64, RecordingId)>> {
        let sql = "SELECT value, recording FROM anchor WHERE scale = ? AND item = ?
            AND EXISTS (SELECT 1 FROM counted WHERE id = recording AND purpose = 'care') ORDER BY value";
        self.all(sql, (rubric.scale, &rubric.item.id))
    }
}
