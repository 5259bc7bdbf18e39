//! The demo's medication, retests, levodopa challenge and programming visit.

use chrono::{Days, TimeDelta};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::{Clinic, Filing, Result};
use crate::care::challenge::Dose;
use crate::care::programming::{Hemisphere, Lead, Setting, SideEffect};
use crate::domain::dosage::Prescription;
use crate::domain::*;
use crate::recording::Recorded;
use crate::registry::{Assessment, Context, NewTrial};
use crate::stats::random;
use crate::synth::{Body, Drawing, Subject};

fn at_rest(tremor_mm: f64, seed: u64, context: Context) -> Filing {
    let plan =
        Drawing { task: Task::RestTremor, seconds: 10.0, tremor_mm, intermittency: 0.1, seed, ..Drawing::default() };
    let recorded = Body::new(&plan).log(Modality::Inertial, &[Site::Index], &plan).recorded();
    Filing { context, file_name: "simulator".into(), recorded, is_incomplete: false }
}

impl Clinic {
    pub(super) fn add_demo_care(&self, subjects: &[(PatientId, &Subject)], seed: u64) -> Result<()> {
        let (today, mut random) = (now().date_naive(), random(seed, 1 << 34));
        let mut retests = Vec::new();
        for (id, subject) in subjects.iter().take(60).filter(|(_, subject)| subject.group != "control") {
            let (drug, mg) = if subject.group == "Parkinson's" { ("levodopa", 100.0) } else { ("propranolol", 40.0) };
            let drug = Prescription {
                drug: drug.into(),
                mg,
                times_a_day: 3.0,
                started: today - Days::new(1500),
                stopped: None,
            };
            self.stop_drug(self.prescribe(*id, &drug)?, today - Days::new(300))?;
            self.prescribe(*id, &Prescription { times_a_day: 4.0, started: today - Days::new(300), ..drug })?;
            for first in subject.sessions.iter().take(2).filter(|_| retests.len() < 16).collect::<Vec<_>>() {
                let tremor_mm = first.drawing.tremor_mm * (0.3 * random.sample::<f64, _>(StandardNormal)).exp();
                let (at, treatment) = (
                    now() - TimeDelta::days(first.days_ago + 7),
                    Treatment { medication: first.medication, ..Treatment::default() },
                );
                let context = Context {
                    at,
                    task: Task::Circle,
                    side: first.side,
                    treatment,
                    device: String::new(),
                    protocol: None,
                };
                retests.push((*id, Drawing { tremor_mm, seed: random.random(), ..first.drawing.clone() }, context));
            }
        }
        let filing = |(id, drawing, context): (PatientId, Drawing, Context)| {
            (
                id,
                Filing {
                    context,
                    file_name: "simulator".into(),
                    recorded: Recorded::Pen(drawing.draw().pen),
                    is_incomplete: false,
                },
            )
        };
        let retests: Vec<_> = retests.into_par_iter().map(filing).collect();
        self.import_each(&retests.iter().map(|(id, filing)| (*id, filing)).collect::<Vec<_>>(), None)?;
        if let [_, _, (challenged, _), _, (implanted, _), (expected, _), ..] = subjects {
            self.add_demo_challenge(*challenged, seed)?;
            self.add_demo_programming(*implanted, seed)?;
            self.open_visit(*expected, today)?;
        }
        Ok(())
    }

    fn add_demo_challenge(&self, patient: PatientId, seed: u64) -> Result<()> {
        let (scale, noon) = (
            self.scale("mds_updrs3")?,
            dates::parse_moment(&(now().date_naive() - Days::new(1)).to_string(), None).unwrap_or(now()),
        );
        for (minutes, share) in [(-10, 1.0), (30, 0.85), (60, 0.5), (90, 0.45), (120, 0.6)] {
            let (at, medication) =
                (noon + TimeDelta::minutes(minutes), if minutes < 0 { Medication::Off } else { Medication::On });
            let treatment = Treatment { medication, ..Treatment::default() };
            let grades = scale
                .definition
                .fields()
                .into_iter()
                .zip(0..)
                .map(|(field, place)| (field.id, (share * f64::from(place % 7) / 2.0).round()))
                .collect();
            self.assess(&Assessment { patient, at, scale: scale.id, rater: "simulated A".into(), treatment, grades })?;
            let context = Context {
                at,
                task: Task::RestTremor,
                side: Side::Right,
                treatment,
                device: String::new(),
                protocol: None,
            };
            self.import(patient, &[at_rest(8.0 * share * share, seed ^ (1 << 40) ^ minutes as u64, context)])?;
        }
        self.give_dose(patient, &Dose::with_defaults(200.0, noon)).map(drop)
    }

    fn add_demo_programming(&self, patient: PatientId, seed: u64) -> Result<()> {
        let lead = Lead { target: "STN".into(), task: Task::RestTremor, ..Lead::usual(Hemisphere::Left) };
        let id = self.start_programming(patient, now().date_naive() - Days::new(2), &lead)?;
        let (session, setting) = (self.programming(id)?, |contact: u8, amplitude| Setting {
            contact: contact.to_string(),
            amplitude,
            pulse_us: 60.0,
            hz: 130.0,
        });
        let tried = [(1, 0.3), (2, 0.9), (3, 0.15)].into_iter().flat_map(|(contact, effect)| {
            [1.0, 2.0, 3.0].map(|amplitude| (Some(setting(contact, amplitude)), (-effect * amplitude).exp()))
        });
        for ((setting, share), place) in [(None, 1.0), (None, 1.12)].into_iter().chain(tried).zip(0..) {
            let context = Context {
                at: now() - TimeDelta::days(2) + TimeDelta::seconds(place),
                ..session.context(setting.as_ref())
            };
            let filing = at_rest(9.0 * share, seed ^ (1 << 41) ^ place as u64, context);
            self.import_each(&[(patient, &filing)], Some(&NewTrial { programming: id, setting: setting.clone() }))?;
            let effect = setting.map(|own| {
                if own.amplitude == 3.0 && own.contact != "3" { SideEffect::Pulling } else { SideEffect::None }
            });
            effect.map(|effect| self.note_side_effect(id, None, effect, effect.is_one())).transpose()?;
        }
        self.keep_setting(id, &setting(2, 2.0))
    }
}
