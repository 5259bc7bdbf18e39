//! The demo's spirals, tracker recordings and wearable batteries, with their ratings.

use chrono::TimeDelta;
use rand::RngExt;
use rayon::prelude::*;

use super::{Action, Clinic, Filing, Result, scales};
use crate::domain::*;
use crate::learn::Learner;
use crate::measure::paper;
use crate::model::{Features, Method, Plan, Recipe};
use crate::recording::Recorded;
use crate::recording::picture_file::Page;
use crate::registry::{Assessment, Context};
use crate::stats::random;
use crate::synth::{Body, Drawing, Movement, Scan, Subject, severity};

const TRACKED: [(Task, &str); 3] = [(Task::FingerTap, "3.4"), (Task::OpenClose, "3.5"), (Task::Pronation, "3.6")];
/// Enough to show a patient beside three controls. Each takes a while to make.
const FULLY_EXAMINED: [usize; 4] = [0, 5, 11, 17];

fn filing(plan: &Drawing, modality: Modality, context: Context) -> Option<Filing> {
    let recorded = match plan.task {
        Task::Spiral => Recorded::Pen(plan.draw().pen),
        Task::PaperSpiral => {
            let page = Page { grey: Scan { dpi: 120.0, ..Scan::default() }.of(plan), mm_per_pixel: None };
            Recorded::Paper(paper::find(page, &Default::default()).pop()?.paper)
        }
        _ if modality == Modality::Tracker => Body::new(plan)
            .log(modality, &[Site::Thumb, Site::Index], &Drawing { rate_hz: 60.0, ..plan.clone() })
            .recorded(),
        task => Body::new(plan).log(modality, &[task.site().unwrap_or(Site::Index)], plan).recorded(),
    };
    Some(Filing { context, file_name: "simulator".into(), recorded, is_incomplete: false })
}

pub(super) fn is_of_tremor(field: &scale::Field) -> bool {
    field.item.shown_by.iter().any(|task| task.is_drawn() || task.is_held_still())
}

/// One visit's recordings, how slow each side is, and how tremulous; both as shares of the scale.
fn visit(index: usize, subject: &Subject, seed: u64) -> Option<(Vec<Filing>, [f64; 2], f64)> {
    let (last, mut random) = (subject.sessions.last()?, random(seed, (1 << 32) + index as u64));
    let level = if subject.group == "Parkinson's" { random.random_range(0.45..0.9) } else { 0.03 };
    let slowness = [0, 1].map(|_| level * random.random_range(0.75..1.1));
    let mut steps: Vec<(Task, Modality)> =
        TRACKED.iter().map(|(task, _)| (*task, Modality::Tracker)).chain([(Task::Spiral, Modality::Pen)]).collect();
    steps.extend((index == 0).then_some((Task::PaperSpiral, Modality::Pen)));
    steps.extend(
        Material::Battery
            .tasks()
            .into_iter()
            .filter(|_| FULLY_EXAMINED.contains(&index))
            .map(|task| (task, Modality::Inertial)),
    );
    let mut plans = Vec::new();
    for ((task, modality), side) in
        steps.into_iter().flat_map(|step| [Side::Right, Side::Left].map(|side| (step, side)))
    {
        let tremor_mm = last.drawing.tremor_mm.min(8.0)
            * match task {
                task if task.is_drawn() || task.is_held_still() => 1.0,
                // The tremor is the hand's.
                task if task.is_walked() => 0.0,
                _ => 0.2,
            };
        let movement = Movement::of_severity(task, slowness[side as usize], &mut random);
        let plan = Drawing {
            task,
            seconds: if task.is_drawn() { 20.0 } else { 13.0 },
            tremor_mm,
            movement,
            lifts: 0,
            seed: random.random(),
            ..last.drawing.clone()
        };
        // Before the circles, which stay the first thing that a visitor sees.
        let at = now() - TimeDelta::days(last.days_ago) - TimeDelta::seconds(plans.len() as i64 + 1);
        let (treatment, device) = (Treatment { medication: last.medication, ..Treatment::default() }, String::new());
        plans.push((plan, modality, Context { at, task, side, treatment, device, protocol: None }));
    }
    Some((
        plans.into_par_iter().filter_map(|(plan, modality, context)| filing(&plan, modality, context)).collect(),
        slowness,
        severity(last.drawing.tremor_mm),
    ))
}

impl Clinic {
    /// Gives the recipes for the tracker's three classifiers.
    pub(super) fn add_demo_tasks(&self, subjects: &[(PatientId, &Subject)], seed: u64) -> Result<Vec<Recipe>> {
        let visits: Vec<_> = subjects
            .par_iter()
            .take(60)
            .enumerate()
            .filter_map(|(index, (id, subject))| Some((*id, visit(index, subject, seed)?)))
            .collect();
        self.import_each(
            &visits
                .iter()
                .flat_map(|(id, (filings, ..))| filings.iter().map(|filing| (*id, filing)))
                .collect::<Vec<_>>(),
            None,
        )?;
        self.write(Action::ImportRatings, |db, _| {
            let (scale, mut random) = (scales::named(db, "mds_updrs3")?, random(seed, 1 << 33));
            for (patient, (filings, slowness, tremor)) in &visits {
                let mut grade = |field: &scale::Field| {
                    let share = match field.side() {
                        Some(_) if is_of_tremor(field) => *tremor,
                        Some(side) => slowness[side as usize],
                        None => 0.5 * slowness[0],
                    };
                    (4.0 * share + random.random_range(-0.35..0.35)).round().clamp(0.0, 4.0) + 0.0
                };
                let grades = scale.definition.fields().iter().map(|field| (field.id.clone(), grade(field))).collect();
                let Context { at, treatment, .. } = filings[0].context;
                db.add_assessment(&Assessment {
                    patient: *patient,
                    at,
                    scale: scale.id,
                    rater: "simulated A".into(),
                    treatment,
                    grades,
                })?;
            }
            Ok(())
        })?;
        let recipe = |(task, item): (Task, &str)| {
            let plan = Plan {
                cutoffs: vec![1.0],
                ..Plan::usual(Material::Task(task), Features::Measures, Some(Learner::Cgp))
            };
            Recipe::of(Material::Task(task), format!("mds_updrs3:{item}").into(), Method::Plan(plan))
        };
        Ok(TRACKED.map(recipe).into())
    }
}
