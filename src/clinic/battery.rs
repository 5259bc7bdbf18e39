//! A visit's wearable tasks taken together: 190 features, beside earlier visits and the clinic's own controls.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde_json::{Value, json};

use super::error::require;
use super::{Action, Clinic, Result, patient_note};
use crate::domain::text::{counted, rounded};
use crate::domain::{Material, Origin, PatientId, Purpose, RecordingId, Verdict};
use crate::measure::features::{self, Feature};
use crate::measure::{Analysis, catalogue};
use crate::model::{Case, Raw};
use crate::registry::{Db, Recording, StoredScore};
use crate::report::{Section, headed, or_dash, row};
use crate::stats::{mean, quantile};

const LEAST_CONTROLS: usize = 3;

/// The recordings of one visit under one treatment.
#[derive(Clone)]
pub struct Examined {
    pub first: Recording,
    pub recordings: Vec<RecordingId>,
    /// Trials are averaged for each side.
    pub case: Case,
}

#[derive(Clone)]
pub struct Battery {
    pub now: Examined,
    /// The latest visit before, under the same treatment.
    pub before: Option<Examined>,
    /// Each control's latest.
    controls: Vec<Case>,
    pub scores: Vec<StoredScore>,
}

/// Oldest first. A tracker's recordings are left out, since its ten movements are not a wearable's ten seconds.
pub(super) fn examinations<'a>(measured: impl Iterator<Item = (&'a Recording, &'a Analysis)>) -> Vec<Examined> {
    let (features, mut visits) = (features::of(Material::Battery), BTreeMap::<_, Vec<_>>::new());
    let is_worn =
        |analysis: &Analysis| !analysis.readings.iter().any(|reading| reading.measure == &catalogue::MILLIMETRES[0]);
    for (recording, analysis) in measured.filter(|(own, analysis)| {
        !own.context.task.is_drawn() && analysis.quality.verdict != Verdict::Retake && is_worn(analysis)
    }) {
        visits.entry((recording.visit, recording.context.treatment)).or_default().push((recording, analysis));
    }
    let examined = |trials: Vec<(&Recording, &Analysis)>| {
        let value = |feature: &Feature| {
            let own = trials
                .iter()
                .filter(|(own, _)| own.context.task == feature.task && Some(own.context.side) == feature.side);
            Some(mean(&own.filter_map(|(_, analysis)| feature.value(analysis)).collect::<Vec<_>>()))
                .filter(|value| value.is_finite())
        };
        let case = Case {
            series: features.iter().map(value).collect(),
            synthetic: trials[0].0.origin == Origin::Synthetic,
            ..Case::default()
        };
        Examined { first: trials[0].0.clone(), recordings: trials.iter().map(|(own, _)| own.id).collect(), case }
    };
    let mut all: Vec<Examined> =
        visits.into_values().map(examined).filter(|one| one.case.series.iter().any(Option::is_some)).collect();
    all.sort_by_key(|one| one.first.context.at);
    all
}

fn of_patient(db: Db, patient: PatientId) -> Result<Vec<Examined>> {
    let mut measured = Vec::new();
    for recording in
        db.counted_recordings(patient, Purpose::Care)?.into_iter().filter(|own| !own.context.task.is_drawn())
    {
        measured.extend(db.analysis(recording.id)?.map(|analysis| (recording, analysis)));
    }
    Ok(examinations(measured.iter().map(|(recording, analysis)| (recording, analysis))))
}

/// What each active model makes of each of these.
pub(super) fn scores(db: Db, examined: &[Examined]) -> Result<Vec<Vec<StoredScore>>> {
    let models = if examined.is_empty() { Vec::new() } else { db.active_models(&[Material::Battery])? };
    let of = |one: &Examined| {
        let scored = models.iter().map(|(id, model)| {
            let outcome = model.score(&one.case, &Raw::Nothing);
            Ok(StoredScore {
                model: *id,
                target: model.recipe.target.to_string(),
                is_synthetic: model.synthetic,
                was_trained_on: db.was_trained_on(*id, one.first.id)?,
                absent_because: outcome.as_ref().err().map(ToString::to_string),
                score: outcome.ok(),
            })
        });
        scored.collect()
    };
    examined.iter().map(of).collect()
}

impl Clinic {
    /// The latest on or before `day`.
    pub fn battery(&self, patient: PatientId, day: Option<NaiveDate>) -> Result<Battery> {
        self.log(Action::ViewPatient, patient_note(patient, "battery", ""))?;
        self.read(Action::ViewPatient, |db| {
            let mut visits = of_patient(db, patient)?;
            visits.retain(|one| day.is_none_or(|day| one.first.context.at.date_naive() <= day));
            require(!visits.is_empty(), || "there is no wearable recording by that day; record or import one".into())?;
            let now = visits.remove(visits.len() - 1);
            let mut controls = Vec::new();
            for control in db.controls(now.case.synthetic)?.into_iter().filter(|control| *control != patient) {
                controls.extend(of_patient(db, control)?.pop().map(|latest| latest.case));
            }
            let before = visits.into_iter().rfind(|one| one.first.context.treatment == now.first.context.treatment);
            Ok(Battery { scores: scores(db, std::slice::from_ref(&now))?.concat(), now, before, controls })
        })
    }
}

/// The range of fewer is so narrow that most healthy people would fall outside it.
const CONTROLS_TO_MARK: usize = 10;

impl Battery {
    /// The middle nine tenths of the controls, both sides pooled.
    fn usual(&self, pair: usize) -> Option<[f64; 2]> {
        let sides = |case: &Case| case.series[2 * pair..][..2].iter().flatten().copied().collect::<Vec<_>>();
        let controls: Vec<Vec<f64>> = self.controls.iter().map(sides).filter(|values| !values.is_empty()).collect();
        (controls.len() >= LEAST_CONTROLS).then(|| [0.05, 0.95].map(|share| quantile(&controls.concat(), share)))
    }

    pub fn sections(&self) -> Vec<Section> {
        let (features, context) = (features::of(Material::Battery), &self.now.first.context);
        let line = |pair: usize| {
            let (measure, usual) = (features[2 * pair].measure, self.usual(pair));
            let marked = |value: f64| {
                rounded(value)
                    + usual.filter(|_| self.controls.len() >= CONTROLS_TO_MARK).map_or("", |[low, high]| {
                        if value < low {
                            " <"
                        } else if value > high {
                            " >"
                        } else {
                            ""
                        }
                    })
            };
            let [right, left] = [0, 1].map(|side| self.now.case.series[2 * pair + side]);
            let before = self
                .before
                .as_ref()
                .map(|before| [0, 1].map(|side| or_dash(before.case.series[2 * pair + side].map(rounded))).join(" "));
            let usual = usual.map(|range| range.map(rounded).join(".."));
            let name = format!("{} {}", measure.label, if measure.unit.len() > 5 { "" } else { measure.unit });
            right.or(left).map(|_| {
                row![name, or_dash(right.map(marked)), or_dash(left.map(marked)), or_dash(before), or_dash(usual)]
            })
        };
        let pairs: Vec<usize> = (0..features.len() / 2).collect();
        let tasks = pairs.chunk_by(|a, b| features[2 * a].task == features[2 * b].task);
        let table = |pairs: &[usize]| {
            headed(
                &features[2 * pairs[0]].task.to_string(),
                row!["", "Right", "Left", "Before, R L", "Controls"],
                pairs.iter().copied().filter_map(line).collect(),
            )
        };
        let tables: Vec<Section> = tasks.filter_map(table).collect();
        let before = self
            .before
            .as_ref()
            .map_or("no battery under this treatment".into(), |one| one.first.context.at.date_naive().to_string());
        let controls = match self.controls.len() {
            count if count < LEAST_CONTROLS => {
                format!("A range takes {LEAST_CONTROLS} people in the group \"control\".")
            }
            count => format!("< and > lie outside the middle 90% of {}.", counted(count, "control")),
        };
        let about = [format!("{} of 13 tasks. Before: {before}.", tables.len()), controls]
            .into_iter()
            .chain(self.scores.iter().flat_map(StoredScore::sentences));
        let title = format!("Battery, {}, {}", context.at.date_naive(), context.treatment);
        [Section::new(title, about.map(|sentence| vec![sentence]))].into_iter().chain(tables).collect()
    }

    pub fn json(&self) -> Value {
        let features = features::of(Material::Battery);
        let name = |feature: &Feature| format!("{}.{}.{}", or_dash(feature.side), feature.task, feature.measure.name);
        let by_name = |value: &dyn Fn(usize) -> Value| {
            Value::from_iter(features.iter().enumerate().map(|(at, feature)| (name(feature), value(at))))
        };
        let visit = |one: &Examined| {
            json!({ "at": one.first.context.at, "recordings": one.recordings,
            "features": by_name(&|at| json!(one.case.series[at])) })
        };
        let mut object = visit(&self.now);
        (object["scores"], object["before"]) = (json!(self.scores), json!(self.before.as_ref().map(visit)));
        object["controls_90"] = by_name(&|at| json!(self.usual(at / 2)));
        object
    }
}
