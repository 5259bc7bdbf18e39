//! Registering a patient, and correcting one.

use super::form::{Form, choice, filled, text, word};
use super::timeline::Timeline;
use crate::clinic::Clinic;
use crate::domain::dates::parse_birth_date;
use crate::domain::{Consent, Diagnosis, Patient};
use crate::registry::StoredPatient;
use crate::tui::screen::{Cx, Screen};

const ANSWERS: [(&str, Option<bool>); 3] = [("not asked", None), ("yes", Some(true)), ("no, declined", Some(false))];
const CODE_FROM_TEXT: &str = "automatic";

pub fn answer_word(answer: Option<bool>) -> &'static str {
    ANSWERS.iter().find(|(_, value)| *value == answer).map_or("", |(word, _)| word)
}

fn parse_answer(text: &str) -> Option<bool> {
    ANSWERS.iter().find(|(word, _)| *word == text).and_then(|(_, answer)| *answer)
}

fn form(title: &str, old: &Patient, diagnoses: &[Diagnosis], save: impl Fn(Patient, &mut Cx<Form>) + 'static) -> Form {
    let consent = |label, answer| choice(label, ANSWERS.map(|(word, _)| word)).at(answer_word(answer));
    let born = text("Born", old.born.map(|born| born.to_string()).unwrap_or_default())
        .help("Such as 1958-03-27 or 27 Mar 1958. It tells namesakes apart.");
    let codes = diagnoses.iter().map(|diagnosis| diagnosis.code.as_str());
    let fields = [
        text("Record number", &old.number).required(),
        text("Name", &old.name).required(),
        if old.number.is_empty() { born.stop() } else { born },
        word("Sex", Some(old.sex)),
        word("Dominant hand", Some(old.dominant_hand)),
        text("Diagnosis", &old.group)
            .help("Such as essential tremor, PD or control. For other text, choose a code below."),
        text("Study", &old.study),
        consent("Consent: research", old.consent.research).help("Pseudonymised exports and shared models need a yes."),
        consent("Consent: training", old.consent.training).help("The clinic's own models. Allowed unless declined."),
        consent("Consent: recording", old.consent.care).help("Allowed unless declined."),
        text("Notes", &old.notes).appending(),
        choice("Diagnosis code", [CODE_FROM_TEXT].into_iter().chain(codes))
            .at(old.assigned_diagnosis_code.as_deref().unwrap_or(CODE_FROM_TEXT)),
    ];
    Form::new(
        title,
        fields,
        move |[number, name, born, sex, hand, group, study, research, training, care, notes, code], cx| {
            let patient = Patient {
                number,
                name,
                born: filled(&born).map(|born| parse_birth_date(&born, cx.get_date_order())).transpose()?,
                sex: sex.parse()?,
                group,
                assigned_diagnosis_code: (code != CODE_FROM_TEXT).then_some(code),
                study,
                dominant_hand: hand.parse()?,
                notes,
                consent: Consent {
                    care: parse_answer(&care),
                    training: parse_answer(&training),
                    research: parse_answer(&research),
                },
            };
            save(patient, cx);
            Ok(())
        },
    )
}

fn register(patient: Patient, cx: &mut Cx<Form>) {
    let add = move |clinic: &mut Clinic| {
        let (id, warning) = clinic.add_patient(&patient)?;
        Ok((clinic.open_patient(id)?, warning))
    };
    cx.ask(add, |_, (history, warning), cx| {
        cx.replace(Timeline::new(history));
        if let Some(warning) = warning {
            cx.warn(format_args!("Registered, but {warning}"));
        }
    });
}

pub fn open_new<S: Screen>(replaces_screen: bool, cx: &mut Cx<S>) {
    cx.ask(
        |clinic| clinic.list_diagnoses(),
        move |_, diagnoses, cx| {
            if replaces_screen {
                cx.close();
            }
            cx.open(form("New patient", &Patient::default(), &diagnoses, register));
        },
    );
}

pub fn open_edit<S: Screen>(seen: StoredPatient, cx: &mut Cx<S>) {
    cx.ask(
        |clinic| clinic.list_diagnoses(),
        move |_, diagnoses, cx| {
            cx.open(form("Edit patient", &seen.details.clone(), &diagnoses, move |patient, cx| {
                let seen = seen.clone();
                let question = format!("Change the record number from {} to {}?", seen.details.number, patient.number);
                let is_number_changed = patient.number != seen.details.number;
                let save = move |clinic: &mut Clinic| clinic.edit_patient(&seen, &patient).map(|()| "Saved.".into());
                // The number has the focus when the form opens, so stray typing would replace it.
                if is_number_changed {
                    cx.replace(Form::confirm("Edit patient", question, save));
                } else {
                    cx.finish(save);
                }
            }));
        },
    );
}
