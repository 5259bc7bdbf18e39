//! From ratings to training cases.
//!
//! The rule: a case's label is the median over raters. Each rater counts once, with their latest grade of that
//! recording, or else their latest bedside grade for the same visit, side and treatment. Repeats never count.

use std::collections::{BTreeMap, HashMap};

use super::error::require;
use super::{Result, battery, patients, rounds, scales};
use crate::domain::scale::Target;
use crate::domain::{Material, Origin, Purpose, RecordingId, Side, Treatment, VisitId, diagnosis};
use crate::learn::Dataset;
use crate::model::{Case, Labelled, Recipe, Shortfall, Training, classes};
use crate::registry::{Assessment, Db, Look, Rating, Recording, Rubric, StoredScale};
use crate::stats::{mean, median};

/// The recordings that the recipe may learn from now.
pub(super) fn permitted(db: Db, recipe: &Recipe) -> Result<Vec<Recording>> {
    shareable(db, recipe, db.fit_recordings(Purpose::Training, &recipe.task.tasks(), None)?)
}

/// All of them, unless the model is to leave the clinic.
fn shareable(db: Db, recipe: &Recipe, all: Vec<Recording>) -> Result<Vec<Recording>> {
    let mut recordings = Vec::new();
    for recording in all {
        if !recipe.shareable || db.is_allowed(recording.patient, Purpose::Research)? {
            recordings.push(recording);
        }
    }
    Ok(recordings)
}

/// Every grade of one item, or with no rubric, every total of one scale.
struct Grades {
    scale: StoredScale,
    rubric: Option<Rubric>,
    ratings: Vec<Rating>,
    blind: HashMap<RecordingId, Vec<(String, f64)>>,
    bedside: HashMap<(VisitId, Treatment), Vec<Assessment>>,
}

impl Grades {
    fn of(db: Db, Recipe { target, task, .. }: &Recipe, is_circle_preset: bool) -> Result<Self> {
        let scale = scales::named(db, &target.scale)?;
        let is_total = target.item.is_empty() && scale.definition.items.len() > 1 && !is_circle_preset;
        let rubric = (!is_total).then(|| scale.rubric(&target.item)).transpose()?;
        if is_circle_preset {
            let is_shown = scales::rubric(db, target)?.item.shown_by.iter().any(|own| Material::Task(*own) == *task);
            require(is_shown, || format!("a {task} does not show {target}; choose another target"))?;
        }
        let ratings = rubric.as_ref().map(|rubric| db.ratings_on(rubric)).transpose()?.unwrap_or_default();
        let (mut blind, mut bedside) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for rating in ratings.iter().filter(|rating| rating.look != Look::Repeat) {
            blind.entry(rating.recording).or_default().extend(rating.value.map(|value| (rating.rater.clone(), value)));
        }
        for form in db.assessments_on(scale.id)? {
            bedside.entry((form.visit, form.content.treatment)).or_default().push(form.content);
        }
        Ok(Self { scale, rubric, ratings, blind, bedside })
    }

    fn total(&self, grades: &BTreeMap<String, f64>) -> Option<crate::domain::scale::Total> {
        let scale = &self.scale.definition;
        scale.totals(&scale.fields().iter().map(|field| grades.get(&field.id).copied()).collect::<Vec<_>>()).pop()
    }

    fn target_and_top(&self) -> (Target, f64) {
        match &self.rubric {
            Some(rubric) => (rubric.target.clone(), rubric.item.top.into()),
            None => {
                (self.scale.definition.id.clone().into(), self.total(&BTreeMap::new()).map_or(0.0, |total| total.top))
            }
        }
    }

    /// With no side, an item is the mean of its sites.
    fn of_case(&self, recording: &Recording, side: Option<Side>) -> Vec<f64> {
        let grade = |form: &Assessment| match (&self.rubric, side) {
            (None, _) => self.total(&form.grades)?.points,
            (Some(rubric), Some(side)) => form.grades.get(&rubric.item.field_for(side)?.id).copied(),
            (Some(rubric), None) => Some(mean(
                &rubric
                    .item
                    .fields()
                    .iter()
                    .map(|field| form.grades.get(&field.id).copied())
                    .collect::<Option<Vec<_>>>()?,
            )),
        };
        let forms = self.bedside.get(&(recording.visit, recording.context.treatment)).into_iter().flatten();
        let blind = self
            .blind
            .get(&recording.id)
            .filter(|_| side.is_some())
            .into_iter()
            .flatten()
            .map(|(rater, value)| (rater, *value));
        let grades = forms.filter_map(|form| Some((&form.rater, grade(form)?))).chain(blind);
        grades.map(|(rater, value)| (rater.to_lowercase(), value)).collect::<BTreeMap<_, _>>().into_values().collect()
    }
}

/// Each case among these recordings, with its first recording and the ids of all.
fn cases(db: Db, recipe: &Recipe, labelled: Vec<Recording>) -> Result<Vec<(Recording, Vec<RecordingId>, Case)>> {
    let mut measured = Vec::new();
    for recording in labelled {
        measured.extend(db.analysis(recording.id)?.map(|analysis| (recording, analysis)));
    }
    if recipe.task == Material::Battery {
        let visits = battery::examinations(measured.iter().map(|(recording, analysis)| (recording, analysis)));
        return Ok(visits.into_iter().map(|visit| (visit.first, visit.recordings, visit.case)).collect());
    }
    let alone = |(recording, analysis): (Recording, _)| {
        let case = Case::new(
            &analysis,
            recording.context.task,
            &recording.context.device,
            recording.origin == Origin::Synthetic,
        )
        .ok()?;
        Some((recording.clone(), vec![recording.id], case))
    };
    Ok(measured.into_iter().filter_map(alone).collect())
}

/// What the recipe would learn from, which may be too little.
pub(super) fn training(db: Db, recipe: &Recipe) -> Result<Training> {
    let grades = (!recipe.target.is_group()).then(|| Grades::of(db, recipe, recipe.plan().is_none())).transpose()?;
    let grades_of = |recording: &Recording| {
        let side = (recipe.task != Material::Battery).then_some(recording.context.side);
        grades.as_ref().map_or(vec![0.0], |grades| grades.of_case(recording, side))
    };
    let (scale, mut all) = (grades.as_ref().map(|grades| grades.scale.id), Vec::new());
    let mut labelled = shareable(db, recipe, db.fit_recordings(Purpose::Training, &recipe.task.tasks(), scale)?)?;
    labelled.retain(|recording| !grades_of(recording).is_empty());
    for (first, recordings, case) in cases(db, recipe, labelled)? {
        let patient = patients::stored(db, first.patient)?;
        let own = grades_of(&first);
        let age_years = patient.details.age_years(first.context.at.date_naive()).map(f64::from);
        let is_control = patient.has_diagnosis(diagnosis::CONTROL);
        // Text that has no code of its own still tells classes apart, in a model that then cannot be exported.
        let class = patient.diagnosis_code.filter(|code| code != diagnosis::OTHER).unwrap_or(patient.details.group);
        let labelled = Labelled {
            recordings,
            patient: first.patient,
            label: median(&own),
            grades: own,
            age_years,
            is_control,
            case,
        };
        all.extend((grades.is_some() || !class.is_empty()).then_some((labelled, class)));
    }
    // Synthetic and real recordings never share a model. Real ones are taken as soon as they suffice.
    let (synthetic, real): (Vec<_>, Vec<_>) = all.into_iter().partition(|(labelled, _)| labelled.case.synthetic);
    let [synthetic, real] = [synthetic, real].map(|own| own.into_iter().unzip::<_, _, Vec<_>, Vec<_>>());
    let is_real = synthetic.0.len() <= real.0.len() || Shortfall::of(&real.0, recipe.task).is_none();
    let (mut cases, groups) = if is_real { real } else { synthetic };
    let values: Vec<f64> = cases.iter().map(|case| case.label).collect();
    let (classes, labels) = match recipe.plan().filter(|_| recipe.classifies()) {
        Some(_) if grades.is_none() => classes::named(groups.iter().map(String::as_str)),
        Some(plan) => classes::graded(&values, &plan.cutoffs),
        None => (Vec::new(), values),
    };
    cases.iter_mut().zip(labels).for_each(|(case, label)| case.label = label);
    let (target, top) =
        grades.as_ref().map_or(("group".to_owned().into(), Dataset::MOST_CLASSES as f64), Grades::target_and_top);
    Ok(Training {
        recipe: Recipe { target, ..recipe.clone() },
        top,
        classes,
        left_out: 0,
        cases,
        rater_icc: grades.and_then(|grades| rounds::agreement(&grades.ratings).icc).map(|icc| icc.single),
    })
}
