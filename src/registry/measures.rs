//! Each recording's measures, under the method of this release.

use rusqlite::types::{FromSql, FromSqlResult, ValueRef};

use super::sql::Json;
use super::{Db, Result};
use crate::domain::RecordingId;
use crate::measure::{Analysis, METHOD_VERSION, MissingReason, Quality, Reading, catalogue};

const IS_MEASURABLE: &str = "fingerprint IS NOT NULL AND status <> 'superseded'";
const LACKS_MEASURES: &str = "NOT EXISTS (SELECT 1 FROM analysis WHERE recording = recording.id AND method = ?1)";
const LACKS_A_SCORE: &str = "EXISTS (SELECT 1 FROM model WHERE id IN active_model AND task = recording.task
    AND NOT EXISTS (SELECT 1 FROM score WHERE recording = recording.id AND model = model.id AND method = ?1))";

/// A measure's name, read as its place and entry in the catalogue.
struct Catalogued(Option<(usize, &'static catalogue::Measure)>);

impl FromSql for Catalogued {
    fn column_result(name: ValueRef) -> FromSqlResult<Self> {
        Ok(Self(catalogue::placed(name.as_str()?)))
    }
}

impl Db<'_> {
    pub fn add_analysis(self, id: RecordingId, analysis: &Analysis) -> Result<()> {
        let Analysis { duration_s, rate_hz, quality, readings, sparkline, series } = analysis;
        let row =
            (id, METHOD_VERSION, duration_s, rate_hz, quality.verdict, Json(&quality.issues), sparkline, Json(series));
        self.run("INSERT INTO analysis VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)?;
        for Reading { measure, value } in readings {
            self.run("INSERT INTO measure_name (name) VALUES (?) ON CONFLICT DO NOTHING", [measure.name])?;
            self.run(
                "INSERT INTO measure SELECT ?, ?, id, ?, ? FROM measure_name WHERE name = ?",
                (id, METHOD_VERSION, value.as_ref().ok(), value.err().map(Json), measure.name),
            )?;
        }
        Ok(())
    }

    /// `None` for an attempt with no samples, or with damaged ones. A recording that the background job has yet to
    /// measure by this method is measured now, so that no result is ever computed from a part of the history.
    pub fn analysis(self, id: RecordingId) -> Result<Option<Analysis>> {
        if let Some(analysis) = self.get_stored_analysis(id)? {
            return Ok(Some(analysis));
        }
        let Some(recording) = self.recording(id)?.filter(|recording| recording.inability.is_none()) else {
            return Ok(None);
        };
        Ok(self.samples(id)?.unpack().ok().map(|recorded| recorded.analyse(recording.context.task)))
    }

    pub fn has_unmeasured_recordings(self) -> Result<bool> {
        self.value(
            &format!("SELECT EXISTS (SELECT 1 FROM recording WHERE {IS_MEASURABLE} AND {LACKS_MEASURES})"),
            [METHOD_VERSION],
        )
    }

    pub fn get_stored_analysis(self, id: RecordingId) -> Result<Option<Analysis>> {
        let sql = "SELECT duration_s, rate_hz, verdict, reasons, sparkline, series FROM analysis
            WHERE recording = ? AND method = ?";
        let Some((duration_s, rate_hz, verdict, Json(issues), sparkline, Json(series))) =
            self.first(sql, (id, METHOD_VERSION))?
        else {
            return Ok(None);
        };
        let sql = "SELECT measure_name.name, value, absent_because
            FROM measure JOIN measure_name ON measure_name.id = measure.name
            WHERE recording = ? AND method = ?";
        let reading = |(Catalogued(own), value, reason): (Catalogued, Option<f64>, Option<Json<MissingReason>>)| {
            let value = value.ok_or(reason.map_or(MissingReason::Undefined, |Json(reason)| reason));
            own.map(|(index, measure)| (index, Reading { measure, value }))
        };
        let mut placed: Vec<_> = self.all(sql, (id, METHOD_VERSION))?.into_iter().filter_map(reading).collect();
        placed.sort_by_key(|(place, _)| *place);
        let (quality, readings) = (Quality { verdict, issues }, placed.into_iter().map(|(_, own)| own).collect());
        Ok(Some(Analysis { duration_s, rate_hz, quality, readings, sparkline, series }))
    }

    /// Recordings that lack this method's measures, or a score from an active model. The latest first.
    pub fn stale_recordings(self) -> Result<Vec<RecordingId>> {
        let sql = format!(
            "SELECT id FROM recording WHERE {IS_MEASURABLE} AND ({LACKS_MEASURES} OR {LACKS_A_SCORE}) ORDER BY id DESC"
        );
        self.column(&sql, [METHOD_VERSION])
    }

    pub fn lacks_a_score(self, id: RecordingId) -> Result<bool> {
        self.value(&format!("SELECT {LACKS_A_SCORE} FROM recording WHERE id = ?2"), (METHOD_VERSION, id))
    }
}
