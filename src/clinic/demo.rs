//! A plainly synthetic clinic.

use chrono::{Days, Months, TimeDelta};
use rand::RngExt;
use rayon::prelude::*;

use super::error::require;
use super::{Action, Clinic, Error, Filing, Founding, Result, accounts, scales};
use crate::domain::scale::Target;
use crate::domain::*;
use crate::model::{Kind, Recipe};
use crate::registry::{Assessment, Context, Db, Home, Look, NewRating, Recording};
use crate::stats::{Random, random};
use crate::synth::{Cohort, Session, rating};

/// Each simulated rater, with how far above the others they grade, as a share of the scale.
const RATERS: [(&str, f64); 3] = [("simulated A", -0.03), ("simulated B", 0.0), ("simulated C", 0.04)];
/// The first holds every role.
const ACCOUNTS: [(&str, Option<Role>); 4] = [
    ("demo", None),
    ("demo nurse", Some(Role::Clinician)),
    ("demo rater", Some(Role::Rater)),
    ("demo admin", Some(Role::Admin)),
];

pub struct Demo {
    pub patients: usize,
    /// In all.
    pub drawings: usize,
    pub seed: u64,
    /// Whether it has the other tasks too, besides those circles.
    pub has_every_task: bool,
}

impl Clinic {
    /// Makes a throwaway clinic in `home`, with an account for each role and no password that anyone knows.
    pub fn open_demo(home: &Home, demo: &Demo) -> Result<Self> {
        let password = &uuid::Uuid::new_v4().to_string();
        let (mut clinic, _) =
            Self::found(home, &Founding { clinic: "Synthetic demo", account: ACCOUNTS[0].0, password })?;
        clinic.write(Action::ManageAccounts, |db, _| {
            Ok(ACCOUNTS.iter().try_for_each(|(name, role)| {
                role.iter().try_for_each(|role| db.add_account(name, &[*role]).map(drop))
            })?)
        })?;
        if clinic.fill_with_demo(demo)? {
            // Left for the worker, so that there is a job to watch.
            clinic.train(&Recipe::new(Target::usual(), Kind::Ensemble))?;
        }
        clinic.demo_bench = Some(crate::device::bench::Bench::demo());
        Ok(clinic)
    }

    /// Takes the demo's next account.
    pub fn switch_demo_account(&mut self) -> Result<()> {
        require(self.is_demo(), || "sign in as the other account".into())?;
        let place = ACCOUNTS.iter().position(|(name, _)| *name == self.account.name).unwrap_or(0);
        self.account = self.registry.read(|db| accounts::named(db, ACCOUNTS[(place + 1) % ACCOUNTS.len()].0))?;
        Ok(())
    }

    /// Fills an empty registry. Says whether there was enough for a model.
    pub fn fill_with_demo(&self, demo: &Demo) -> Result<bool> {
        let Demo { patients, drawings, seed, has_every_task } = *demo;
        [Action::EditPatient, Action::Train].into_iter().try_for_each(|action| self.check(action))?;
        require((1..=100_000).contains(&patients) && drawings <= 200_000 && drawings / patients <= 5_000, || {
            "a demo takes 1 to 100,000 patients and up to 200,000 drawings, at most 5,000 each".into()
        })?;
        require(self.find_patients("", 0, 0)?.1 == 0, || {
            "this registry has patients; the demo fills only an empty one".into()
        })?;
        let cohort = Cohort { patients, drawings, seconds: 100.0, seed };
        let subjects: Vec<_> = (0..patients).map(|index| cohort.subject(index)).collect();
        let ids = self.write(Action::EditPatient, |db, notes| {
            let add = |(index, subject): (usize, &crate::synth::Subject)| {
                self.put_patient(db, notes, None, &synthetic_patient(index + 1, subject, patients), true)
            };
            subjects.iter().enumerate().map(add).collect::<Result<Vec<_>>>()
        })?;
        let mut truth = Vec::new();
        let subjects: Vec<_> = ids.into_iter().zip(&subjects).collect();
        for &(id, subject) in &subjects {
            for sessions in subject.sessions.chunks(64) {
                let filed = self.import(id, &sessions.par_iter().map(filing).collect::<Vec<_>>())?;
                truth.extend(
                    filed.into_iter().zip(sessions).map(|(filed, one)| (filed.entry.recording, one.drawing.tremor_mm)),
                );
            }
        }
        self.write(Action::ImportRatings, |db, _| simulate_raters(db, &truth, &mut random(seed, u64::MAX)))?;
        let mut recipes = if has_every_task { self.add_demo_tasks(&subjects, seed)? } else { Vec::new() };
        has_every_task.then(|| self.add_demo_care(&subjects, seed)).transpose()?;
        recipes.insert(0, Recipe::new(Target::usual(), Kind::Ts));
        let mut jobs = Vec::new();
        for recipe in &recipes {
            match self.train(recipe) {
                Err(Error::TooFewRatings(_) | Error::Refused(_)) => {}
                queued => jobs.push(queued?),
            }
        }
        self.work_here()?;
        for job in &jobs {
            if let Some(model) = self.job(*job)?.model
                && self.model(model)?.card.validation.beats_the_baseline()
            {
                self.activate(model)?;
            }
        }
        self.work_here().map(|()| !jobs.is_empty())
    }
}

fn synthetic_patient(number: usize, subject: &crate::synth::Subject, of: usize) -> Patient {
    let digits = of.to_string().len().max(3);
    Patient {
        number: format!("DEMO-{number:0digits$}"),
        name: format!("Synthetic {number:0digits$}"),
        born: Some(now().date_naive() - Months::new(12 * subject.age_years) - Days::new(number as u64 * 37 % 365)),
        sex: [Sex::Female, Sex::Male, Sex::Male, Sex::Female][number % 4],
        group: subject.group.into(),
        assigned_diagnosis_code: None,
        study: "demo".into(),
        dominant_hand: if number.is_multiple_of(9) { Handedness::Left } else { Handedness::Right },
        notes: "Made by the movement simulator.".into(),
        consent: Consent { research: Some(true), ..Consent::default() },
    }
}

fn filing(session: &Session) -> Filing {
    let at = now() - TimeDelta::days(session.days_ago) + TimeDelta::minutes(5 * session.side as i64);
    let treatment = Treatment { medication: session.medication, ..Treatment::default() };
    let device = String::new();
    let context = Context { at, task: Task::Circle, side: session.side, treatment, device, protocol: None };
    let recorded = crate::recording::Recorded::Pen(session.drawing.draw().pen);
    Filing { context, file_name: "simulator".into(), recorded, is_incomplete: false }
}

/// Grades each recording from its planted amplitude, picks anchors, and fills in a bedside form for each visit.
fn simulate_raters(db: Db, truth: &[(Recording, f64)], random: &mut Random) -> Result<()> {
    let rubric = &scales::rubric(db, &Target::usual())?;
    for ((recording, tremor_mm), (rater, bias)) in truth.iter().flat_map(|one| RATERS.map(|rater| (one, rater))) {
        for look in [Look::First, Look::Repeat].into_iter().take(if random.random_bool(0.1) { 2 } else { 1 }) {
            let grade = Some(Ok(rating(*tremor_mm, 10.0, 10.0 * bias, random)));
            db.add_rating(&NewRating {
                recording: recording.id,
                rubric,
                rater,
                look,
                round: None,
                grade,
                viewing: None,
            })?;
        }
    }
    for grade in [0.0, 3.0, 6.0, 8.0] {
        let distance = |(_, tremor_mm): &&(Recording, f64)| (10.0 * crate::synth::severity(*tremor_mm) - grade).abs();
        let nearest = truth.iter().filter(|one| distance(one) < 0.5).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.map(|(recording, _)| db.set_anchor(rubric, Some(grade), recording.id)).transpose()?;
    }
    let scale = scales::named(db, "updrs3")?;
    for visit in truth.chunk_by(|a, b| a.0.visit == b.0.visit) {
        let Recording { patient, context: Context { at, treatment, .. }, .. } = visit[0].0;
        let mut grade = |field: &scale::Field| {
            let of_side = visit.iter().find(|(recording, _)| Some(recording.context.side) == field.side());
            let share = if super::demo_tasks::is_of_tremor(field) { 1.0 } else { 0.05 };
            rating(share * of_side.unwrap_or(&visit[0]).1, 4.0, 0.0, random)
        };
        let grades = scale.definition.fields().iter().map(|field| (field.id.clone(), grade(field))).collect();
        db.add_assessment(&Assessment { patient, at, scale: scale.id, rater: RATERS[0].0.into(), treatment, grades })?;
    }
    Ok(())
}
