//! A stimulator programming visit. tremorlab records what the clinician sets; it sets nothing.

use std::path::Path;

use super::course::PROGRAMMING;
use super::error::require;
use super::{Action, Clinic, Error, Result, one_line, patient_note, recordings};
use crate::care::Level;
use crate::care::programming::{Hemisphere, Lead, Outcome, Setting, SideEffect, Trial, Window};
use crate::domain::protocol::{Exercise, Protocol};
use crate::domain::*;
use crate::recording::file::Hints;
use crate::registry::{Context, Db, NewTrial, Note, Recording, StoredProgramming, Visit};

const TRIAL_S: f64 = 10.0;

#[derive(Clone)]
pub struct Programming {
    pub stored: StoredProgramming,
    pub trials: Vec<Trial>,
    pub outcome: Outcome,
    /// The visit's own.
    treatment: Treatment,
    /// The same lead's latest earlier visit that kept a setting, or else its latest.
    pub(super) before: Option<StoredProgramming>,
    /// Of every earlier visit in this unit.
    earlier_windows: Vec<Window>,
}

/// Results in another unit, or under another medication state, than the first are not ranked with it.
fn trials(db: Db, session: &StoredProgramming) -> Result<Vec<Trial>> {
    let (mut first, mut first_state, mut trials) = (None, None, Vec::new());
    for trial in db.trials_of(session.id)? {
        let recording = recordings::stored(db, trial.recording)?;
        let counts = db.is_counted(recording.id)?
            && (recording.patient, recording.context.side) == (session.patient, session.lead.hemisphere.hand());
        let level = Level::of(db.analysis(recording.id)?.as_ref(), recording.inability).filter(|_| counts);
        let state = recording.context.treatment.medication;
        let is_alike = |tracked| {
            *first.get_or_insert(tracked) == tracked
                && (state == Medication::Unknown || *first_state.get_or_insert(state) == state)
        };
        let level = level.filter(|(tracked, _)| tracked.is_none_or(is_alike)).map(|(_, level)| level);
        trials.push(Trial {
            setting: trial.setting,
            level,
            side_effect: trial.side_effect,
            is_lasting: trial.is_lasting,
        });
    }
    Ok(trials)
}

pub(super) fn programming(db: Db, id: ProgrammingId) -> Result<Programming> {
    let stored = get_stored(db, id)?;
    let is_earlier =
        |other: &StoredProgramming| other.lead.hemisphere == stored.lead.hemisphere && other.day < stored.day;
    let (mut before, mut windows): (Option<StoredProgramming>, _) = (None, Vec::new());
    for earlier in db.programmings_of(stored.patient)?.into_iter().rev().filter(is_earlier) {
        if earlier.lead.unit == stored.lead.unit {
            windows.extend(Outcome::of(&earlier.lead, &trials(db, &earlier)?).windows);
        }
        if before.as_ref().is_none_or(|later| later.kept.is_none() && earlier.kept.is_some()) {
            before = Some(earlier);
        }
    }
    let (trials, visit) =
        (trials(db, &stored)?, db.visits_of(stored.patient)?.into_iter().find(|visit| visit.day == stored.day));
    let treatment = visit.map(|visit| visit.treatment).unwrap_or_default();
    Ok(Programming {
        outcome: Outcome::of(&stored.lead, &trials),
        trials,
        treatment,
        before,
        earlier_windows: windows,
        stored,
    })
}

impl StoredProgramming {
    fn validate_setting(&self, setting: Option<&Setting>) -> Result<()> {
        setting.and_then(|setting| self.lead.fault_of(setting)).map_or(Ok(()), |fault| Err(Error::Refused(fault)))
    }
}

fn get_stored(db: Db, id: ProgrammingId) -> Result<StoredProgramming> {
    db.programming(id)?.ok_or_else(|| Error::NotFound(format!("programming visit {id}"), "patient show"))
}

/// Call it in the transaction that inserts the recording, so that no crash leaves a trial without its setting.
pub(super) fn insert_trial(db: Db, notes: &mut Vec<Note>, trial: &NewTrial, recording_id: RecordingId) -> Result<()> {
    let session = get_stored(db, trial.programming)?;
    session.validate_setting(trial.setting.as_ref())?;
    let Recording { patient, context, .. } = recordings::stored(db, recording_id)?;
    let lead = &session.lead;
    require((patient, context.task, context.side) == (session.patient, lead.task, lead.hemisphere.hand()), || {
        format!("that is not this patient's {} for the {lead}", lead.task)
    })?;
    notes.push(patient_note(patient, format!("programming {}", session.id), serde_json::to_string(&trial.setting)?));
    Ok(db.add_trial(trial, recording_id)?)
}

fn with_lead(mut treatment: Treatment, hemisphere: Hemisphere, state: Stimulation) -> Treatment {
    *if hemisphere == Hemisphere::Left { &mut treatment.left_lead } else { &mut treatment.right_lead } = state;
    treatment
}

impl Programming {
    /// The latest tried; or else the last visit's; or else the first contact at one step.
    pub fn current(&self) -> Setting {
        let Lead { contacts, step, .. } = &self.stored.lead;
        let earlier = self
            .before
            .as_ref()
            .filter(|before| before.lead.unit == self.stored.lead.unit)
            .and_then(|before| before.kept.as_ref());
        let known = self.trials.iter().rev().find_map(|trial| trial.setting.as_ref()).or(earlier);
        known.cloned().unwrap_or(Setting { contact: contacts[0].clone(), amplitude: *step, pulse_us: 60.0, hz: 130.0 })
    }

    /// One step above the latest setting that was tried. The visit's first is the one that it starts from.
    pub fn next_up(&self) -> Setting {
        let has_begun = self.trials.iter().any(|trial| trial.setting.is_some());
        if has_begun { self.stored.lead.one_step_up(&self.current()) } else { self.current() }
    }

    /// Ten seconds of the lead's task, with the hand that the lead acts on.
    pub fn protocol(&self, setting: Option<&Setting>) -> Protocol {
        let lead = &self.stored.lead;
        let say = match lead.task {
            Task::RestTremor => "Rest your {side} hand in your lap, and let it go loose.",
            Task::PosturalTremor => "Hold your {side} arm straight out, palm down.",
            _ => "With your {side} hand, trace the figure. Keep your arm off the table.",
        };
        Protocol {
            id: PROGRAMMING.into(),
            name: setting.map_or("Baseline, lead OFF".into(), |setting| lead.describe(setting)),
            device: if lead.task.is_drawn() { Modality::Pen } else { Modality::Inertial },
            sides: vec![lead.hemisphere.hand()],
            tasks: vec![Exercise {
                task: lead.task,
                seconds: TRIAL_S,
                still_s: 0.0,
                trials: 1,
                needs: None,
                say: say.into(),
            }],
        }
    }

    pub fn context(&self, setting: Option<&Setting>) -> Context {
        let Lead { hemisphere, task, .. } = self.stored.lead;
        let treatment =
            with_lead(self.treatment, hemisphere, if setting.is_some() { Stimulation::On } else { Stimulation::Off });
        Context {
            at: now(),
            task,
            side: hemisphere.hand(),
            treatment,
            device: String::new(),
            protocol: Some(PROGRAMMING.into()),
        }
    }

    /// Where a side effect has lasted at or below this setting, today or before.
    pub fn warning(&self, setting: &Setting) -> Option<String> {
        [("today", &self.outcome.windows), ("at an earlier visit", &self.earlier_windows)].into_iter().find_map(
            |(when, windows)| {
                let window = windows.iter().find(|window| {
                    window.contact == setting.contact && !window.is_open && setting.amplitude >= window.to
                })?;
                Some(format!(
                    "A side effect lasted at {} {} on contact {} {when}.",
                    window.to, self.stored.lead.unit, window.contact
                ))
            },
        )
    }
}

impl super::History {
    pub fn last_lead(&self, hemisphere: Hemisphere) -> Option<&Lead> {
        self.programmings.iter().map(|session| &session.lead).rfind(|lead| lead.hemisphere == hemisphere)
    }
}

impl Clinic {
    pub fn programming(&self, id: ProgrammingId) -> Result<Programming> {
        self.read(Action::ViewPatient, |db| programming(db, id))
    }

    /// Goes on with that day's visit for this hemisphere, if there is one.
    pub fn start_programming(&self, patient: PatientId, day: chrono::NaiveDate, lead: &Lead) -> Result<ProgrammingId> {
        lead.fault().map_or(Ok(()), |fault| Err(Error::Refused(fault)))?;
        one_line("target and contacts", &(lead.contacts.concat() + &lead.target))?;
        let visit = self.open_visit(patient, day)?;
        self.write(Action::AddRecording, |db, notes| {
            let known = db
                .programmings_of(patient)?
                .into_iter()
                .find(|own| (own.day, own.lead.hemisphere) == (day, lead.hemisphere));
            let id = known.as_ref().map_or_else(|| db.add_programming(visit.id, lead), |known| Ok(known.id))?;
            if let Some(known) = known {
                let is_compatible = (known.lead.unit, known.lead.task) == (lead.unit, lead.task)
                    && known.lead.contacts.iter().all(|contact| lead.contacts.contains(contact));
                require(is_compatible || db.trials_of(id)?.is_empty(), || {
                    "this lead has trials on that day; keep its unit, task and contacts".into()
                })?;
                db.put_programming(&StoredProgramming { lead: lead.clone(), ..known })?;
            }
            notes.push(patient_note(patient, format!("programming {id}"), serde_json::to_string(lead)?));
            Ok(id)
        })
    }

    /// Imports the one recording in a file as a trial.
    pub fn import_trial(&self, trial: &NewTrial, path: &Path, hints: &Hints) -> Result<()> {
        let session = self.programming(trial.programming)?;
        session.stored.validate_setting(trial.setting.as_ref())?;
        let mut context = session.context(trial.setting.as_ref());
        if session.stored.day != now().date_naive() {
            let noon = dates::parse_moment(&session.stored.day.to_string(), None);
            context.at = noon.map_err(|error| Error::Refused(error.to_string()))?;
        }
        let filings = super::import::read_recordings(path, hints, Some(context.side), &context)?;
        let [filing] = &filings[..] else {
            return Err(Error::in_file(path, "holds several recordings; name one with --part"));
        };
        self.import_each(&[(session.stored.patient, filing)], Some(trial)).map(drop)
    }

    /// Of the trial with this number, from 1; otherwise of the latest.
    pub fn note_side_effect(
        &self,
        id: ProgrammingId,
        number: Option<usize>,
        effect: SideEffect,
        is_lasting: bool,
    ) -> Result<()> {
        self.write(Action::AddRecording, |db, notes| {
            let (patient, trials) = (get_stored(db, id)?.patient, db.trials_of(id)?);
            let trial = trials
                .get(number.unwrap_or(trials.len()).wrapping_sub(1))
                .ok_or_else(|| Error::NotFound("such trial".into(), "programming show"))?;
            require(effect.is_one() || !is_lasting, || "say which side effect lasted".into())?;
            notes.push(patient_note(
                patient,
                format!("programming {id}"),
                format!("trial {}: {} to {effect}, lasting {is_lasting}", trial.id, trial.side_effect),
            ));
            Ok(db.put_side_effect(trial.id, effect, is_lasting)?)
        })
    }

    /// The setting that the patient leaves with, so the lead is on again.
    pub fn keep_setting(&self, id: ProgrammingId, setting: &Setting) -> Result<()> {
        self.write(Action::AddRecording, |db, notes| {
            let stored = get_stored(db, id)?;
            stored.validate_setting(Some(setting))?;
            let visit = db.visit(db.visit_on(stored.patient, stored.day)?)?;
            db.put_visit(&Visit {
                treatment: with_lead(visit.treatment, stored.lead.hemisphere, Stimulation::On),
                ..visit
            })?;
            notes.push(patient_note(
                stored.patient,
                format!("programming {id}"),
                format!("kept {}", stored.lead.describe(setting)),
            ));
            Ok(db.put_programming(&StoredProgramming { kept: Some(setting.clone()), ..stored })?)
        })
    }
}
