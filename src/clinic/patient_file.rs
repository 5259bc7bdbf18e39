//! Reads a table of patients.

use std::collections::HashMap;
use std::path::Path;

use encoding_rs::Encoding;

use super::files::every_row;
use super::patients::checked;
use super::{Error, Result};
use crate::domain::dates::{DateOrder, parse_birth_date};
use crate::domain::{Consent, Patient, Purpose};
use crate::table::{Row, Table, TableError, name_key};

pub(super) const NUMBER: &str =
    "patient_id|record_number|mrn|id|patientennummer|patienten_id|ipp|patient|number|nummer|numero";
const NAME: &str = "name|full_name|patient_name|last_name|surname|family_name|nachname|nom";
const OPTIONAL: [&str; 8] = [
    "born|birth_date|date_of_birth|dob|birthday|geburtsdatum|date_de_naissance",
    "sex|gender|geschlecht|sexe",
    "group|diagnosis|diagnose|diagnostic",
    "study|studie|etude",
    "dominant_hand|handedness|hand",
    "notes|note|comment",
    "consent",
    "first_name|given_name|forename|vorname|prenom",
];

/// Each with its row; and the columns that were not understood.
type Patients = (Vec<(u32, Patient)>, Vec<String>);

/// `default_order` applies where neither `order` nor the table's own dates settle it.
pub fn read_patients(
    path: &Path,
    encoding: Option<&'static Encoding>,
    order: Option<DateOrder>,
    default_order: Option<DateOrder>,
) -> Result<Patients> {
    let refused = |error: String| Error::in_file(path, format!("{error}. Nothing was imported."));
    let (rows, unread) = Table::open(path, encoding)
        .and_then(|table| patients(table, order, default_order))
        .map_err(|error| refused(error.to_string()))?;
    let (mut patients, mut seen) = (every_row(rows).map_err(refused)?, std::collections::HashSet::new());
    patients.retain(|(_, patient)| seen.insert(patient.number.to_lowercase()));
    Ok((patients, unread))
}

type Rows = Vec<Result<(u32, Patient), TableError>>;

fn patients(
    mut table: Table,
    order: Option<DateOrder>,
    default_order: Option<DateOrder>,
) -> Result<(Rows, Vec<String>), TableError> {
    let header = table.header([NUMBER, NAME], OPTIONAL)?;
    let ([number, name], [born, sex, group, study, hand, notes, consent, first_name]) =
        (header.needed, header.optional);
    let order = table.date_order(born, order).or(default_order);

    // Passing over a refusal would turn it into a yes.
    for (row, (column, name)) in table.rows().flat_map(|row| header.unread().map(move |column| (row, column))) {
        let answers = consent_in(row, Some(column)).unwrap_or_default();
        if name_key(name).contains("consent") || [answers.care, answers.training].contains(&Some(false)) {
            return Err(
                row.fault(format!("\"{name}\" seems to be about consent; give it all in one column named consent"))
            );
        }
    }
    let mut seen = HashMap::new();
    let patient = |row: Row| {
        let patient = Patient {
            // A spreadsheet keeps leading zeros when a number is written as ="00123".
            number: row
                .text(number)
                .strip_prefix("=\"")
                .and_then(|rest| rest.strip_suffix('"'))
                .unwrap_or(row.text(number))
                .into(),
            name: [row.text(name), row.text(first_name)].join(", ").trim_matches([',', ' ']).into(),
            born: row.dated(born, |text| parse_birth_date(text, order))?,
            sex: row.word(sex)?.unwrap_or_default(),
            group: row.text(group).into(),
            assigned_diagnosis_code: None,
            study: row.text(study).into(),
            dominant_hand: row.word(hand)?.unwrap_or_default(),
            notes: row.text(notes).into(),
            consent: consent_in(row, consent)?,
        };
        let patient = checked(&patient).map_err(|error| row.fault(error))?;
        match seen.insert(patient.number.to_lowercase(), (row.number, patient.clone())) {
            Some((first, other)) if other != patient => {
                Err(row.fault(format!("record number {} is also in row {first}; keep one of them", patient.number)))
            }
            _ => Ok((row.number, patient)),
        }
    };
    Ok((table.rows().map(patient).collect(), header.unread().map(|(_, name)| name.clone()).collect()))
}

/// The purposes agreed to; `no-` before one declines it. A bare "yes" does not say to what.
fn consent_in(row: Row, column: Option<usize>) -> Result<Consent, TableError> {
    let mut consent = Consent::default();
    for word in row.text(column).to_lowercase().split([' ', ',', ';', '+']).filter(|word| !word.is_empty()) {
        let (purpose, is_given) = word.strip_prefix("no-").map_or((word, true), |purpose| (purpose, false));
        let unknown = |_| row.fault(format!("consent \"{word}\" names no purpose; write research, or no-training"));
        *consent.answer(purpose.parse::<Purpose>().map_err(unknown)?) = Some(is_given);
    }
    Ok(consent)
}
