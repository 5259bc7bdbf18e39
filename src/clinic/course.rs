//! Better or worse: one patient's courses, and any two of their visits.

use chrono::NaiveDate;

use super::changes::{Changes, TotalChange, said};
use super::{Entry, History, Result};
use crate::care::Level;
use crate::care::change::{self, Call, Circumstances, Course, Like, Observation, Point, Variation};
use crate::domain::dosage::Equivalent;
use crate::domain::scale::Scale;
use crate::domain::{Side, Treatment, diagnosis};
use crate::figure::Figure;
use crate::figure::charts::{Trend, trends};
use crate::registry::{Db, Recording, StoredPrescription, StoredProgramming};

/// The protocols whose recordings are made under passing treatments, and so belong in no trend.
pub const PROGRAMMING: &str = "programming";

fn observation(Entry { recording, analysis, .. }: &Entry) -> Option<Observation> {
    let ((tracked, level), context) = (Level::of(analysis.as_ref(), recording.inability)?, &recording.context);
    let device = if context.task.is_drawn() { String::new() } else { context.device.clone() };
    let like = Like {
        task: context.task,
        side: context.side,
        tracked: tracked.unwrap_or_default(),
        device,
        treatment: context.treatment,
    };
    (context.protocol.as_deref() != Some(PROGRAMMING)).then(|| Observation {
        like,
        is_any_measure: tracked.is_none(),
        day: context.at.date_naive(),
        level,
    })
}

/// The days on which a drug began or ended, or a stimulator was set.
pub(super) fn treatment_changes(drugs: &[StoredPrescription], sessions: &[StoredProgramming]) -> Vec<NaiveDate> {
    let drugs = drugs.iter().flat_map(|drug| [Some(drug.content.started), drug.content.stopped]).flatten();
    drugs.chain(sessions.iter().map(|session| session.day)).collect()
}

pub(super) fn equivalent_on(drugs: &[StoredPrescription], day: NaiveDate) -> Equivalent {
    Equivalent::of(drugs.iter().map(|drug| &drug.content).filter(|drug| drug.is_taken_on(day)))
}

/// Synthetic patients' repeats never judge a real one.
pub(super) fn variation(db: Db, is_synthetic: bool) -> Result<Variation> {
    let mut variation = Variation::default();
    for own in db.repeated_recordings()?.chunk_by(|a, b| a.patient == b.patient) {
        let mut observations = Vec::new();
        for recording in
            own.iter().filter(|recording| (recording.origin == crate::domain::Origin::Synthetic) == is_synthetic)
        {
            let entry = Entry {
                recording: recording.clone(),
                analysis: db.analysis(recording.id)?,
                scores: Vec::new(),
                ratings: Vec::new(),
            };
            observations.extend(observation(&entry));
        }
        let changes = treatment_changes(&db.prescriptions_of(own[0].patient)?, &db.programmings_of(own[0].patient)?);
        variation.add(&change::courses(observations), &changes);
    }
    Ok(variation)
}

impl History {
    /// What follows a challenge's dose is left out too.
    pub fn courses(&self) -> Vec<Course> {
        change::courses(
            self.entries.iter().filter(|entry| self.is_routine(&entry.recording)).filter_map(observation).collect(),
        )
    }

    fn follows_a_dose(&self, visit: crate::domain::VisitId, at: crate::domain::Moment) -> bool {
        self.challenges.iter().any(|challenge| challenge.visit == visit && at > challenge.dose.at)
    }

    pub fn circumstances(&self) -> Circumstances {
        Circumstances {
            has_essential_tremor: self.patient.has_diagnosis(diagnosis::ESSENTIAL_TREMOR),
            depends_on_medication: !self.prescriptions.is_empty()
                || diagnosis::PARKINSONIAN.iter().any(|code| self.patient.has_diagnosis(code)),
        }
    }

    /// Whether a recording was made under a treatment that lasts, and so belongs in a trend.
    pub(super) fn is_routine(&self, recording: &Recording) -> bool {
        recording.context.protocol.as_deref() != Some(PROGRAMMING)
            && !self.follows_a_dose(recording.visit, recording.context.at)
    }

    pub fn equivalent_on(&self, day: NaiveDate) -> Equivalent {
        equivalent_on(&self.prescriptions, day)
    }

    /// The days with a result, oldest first.
    pub fn days(&self) -> Vec<NaiveDate> {
        let moments = self
            .entries
            .iter()
            .map(|entry| entry.recording.context.at)
            .chain(self.forms.iter().map(|form| form.assessment.content.at));
        moments.map(|at| at.date_naive()).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Each result of the day `after`, against the day `before`; or with none, against the latest like it. A result
    /// under another treatment is a partner only if it has no like one on the day `after`.
    pub fn changes(&self, before: Option<NaiveDate>, after: NaiveDate) -> Changes {
        let (courses, is_wanted) =
            (self.courses(), |day: NaiveDate| before.map_or(day < after, |before| day == before));
        let compare = |Course { like, points }: &Course| {
            let now = points.iter().find(|point| point.day == after)?;
            let is_kin = |other: &&Course| {
                (other.like.task, other.like.side, other.like.tracked) == (like.task, like.side, like.tracked)
            };
            let is_available =
                |other: &&Course| other.like == *like || other.points.iter().all(|point| point.day != after);
            let earlier = courses.iter().filter(is_kin).filter(is_available).flat_map(|other| {
                other.points.iter().filter(|point| is_wanted(point.day)).map(move |point| (&other.like, *point))
            });
            let earlier: (&Like, Point) = earlier.max_by_key(|(other, point)| (*other == like, point.day))?;
            Some(self.variation.compare(earlier, (like, *now), self.circumstances()))
        };
        let totals: Vec<_> = self
            .forms
            .iter()
            .filter(|form| !self.follows_a_dose(form.assessment.visit, form.assessment.content.at))
            .filter_map(|form| {
                let content = &form.assessment.content;
                Some((&form.scale.definition, content.treatment, content.at.date_naive(), form.totals().pop()?.points?))
            })
            .collect();
        let total = |(scale, treatment, _, points): &(&Scale, Treatment, NaiveDate, f64)| {
            let of_scale =
                || totals.iter().filter(|other| (&other.0.id, other.0.version) == (&scale.id, scale.version));
            let is_available =
                |state: Treatment| state == *treatment || of_scale().all(|other| (other.1, other.2) != (state, after));
            let earlier = of_scale()
                .filter(|other| is_wanted(other.2) && is_available(other.1))
                .max_by_key(|other| (other.1 == *treatment, other.2))?;
            let call = self
                .circumstances()
                .check_comparable(earlier.1, *treatment)
                .and_then(|()| change::call_total(&scale.id, points - earlier.3));
            Some(TotalChange {
                treatment_before: earlier.1,
                scale_id: scale.id.clone(),
                scale_name: scale.name.clone(),
                treatment: *treatment,
                before: (earlier.2, earlier.3),
                after: (after, *points),
                call,
            })
        };
        Changes {
            measures: courses.iter().filter_map(compare).collect(),
            totals: totals.iter().filter(|own| own.2 == after).filter_map(total).collect(),
        }
    }

    /// The key of the course that a recording is part of; or else that of the latest course of its task.
    pub fn find_series_key(&self, entry: &Entry) -> Option<Like> {
        let (own, task) = (observation(entry), entry.recording.context.task);
        let is_it = |like: &Like| {
            own.as_ref().is_some_and(|own| {
                (like.task, like.side, like.treatment) == (own.like.task, own.like.side, own.like.treatment)
                    && (own.is_any_measure || *like == own.like)
            })
        };
        let of_task = self.courses().into_iter().filter(|course| course.like.task == task);
        of_task
            .max_by_key(|course| (is_it(&course.like), course.points.last().map(|point| point.day)))
            .map(|course| course.like)
    }

    /// The right side's trend, then the left's, of results like this one.
    pub fn trends(&self, like: &Like) -> [Figure; 2] {
        let courses = self.courses();
        let trend = |side: Side| {
            let like = Like { side, ..like.clone() };
            let points = courses
                .iter()
                .find(|course| course.like == like)
                .map(|course| course.points.clone())
                .unwrap_or_default();
            let latest = points
                .last_chunk()
                .map(|[before, after]| self.variation.compare((&like, *before), (&like, *after), self.circumstances()));
            let call = latest
                .as_ref()
                .and_then(|latest| latest.call.as_ref().ok())
                .map(|call| if *call == Call::Within { ": steady".into() } else { format!(": {}", said(&Ok(*call))) })
                .unwrap_or_default();
            let is_in_another_state =
                |course: &Course| course.like.task == like.task && course.like.treatment != like.treatment;
            let state = if like.treatment != Treatment::default() {
                format!(", {}", like.treatment.label())
            } else if courses.iter().any(is_in_another_state) {
                ", state not noted".into()
            } else {
                String::new()
            };
            let band = latest.and_then(|latest| Some((latest.before, latest.threshold?.ratio)));
            Trend { title: format!("{side} {}{state}, {}{call}", like.task, like.tracked.heading()), points, band }
        };
        trends([Side::Right, Side::Left].map(trend), &self.treatment_changes)
    }
}
