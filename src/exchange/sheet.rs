//! Cells, and the columns that every layout shares.

use std::borrow::Cow;
use std::io::Result;

use super::{Event, Person, Visit};
use crate::domain::Word;

#[derive(Clone, Default)]
pub enum Cell<'a> {
    #[default]
    Empty,
    Text(Cow<'a, str>),
    Number(f64),
}

pub fn text<'a>(text: impl Into<Cow<'a, str>>) -> Cell<'a> {
    Some(text.into()).filter(|text| !text.is_empty()).map_or(Cell::Empty, Cell::Text)
}

pub fn number(value: Option<impl Into<f64>>) -> Cell<'static> {
    value.map_or(Cell::Empty, |value| Cell::Number(value.into()))
}

pub fn word(value: Option<impl Word>) -> Cell<'static> {
    text(value.map_or("", Word::word))
}

/// The first row names the columns.
pub trait Sheet {
    /// A row that starts with the first `kept` cells of the one before it.
    fn row_after(&mut self, kept: usize, cells: &[Cell]) -> Result<()>;

    fn row(&mut self, cells: &[Cell]) -> Result<()> {
        self.row_after(0, cells)
    }
}

/// A row as it is written, so that the cells that the next one shares are encoded once.
#[derive(Default)]
pub struct Encoded {
    pub bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Encoded {
    pub fn rewrite(&mut self, kept: usize, cells: &[Cell], mut encode: impl FnMut(&Cell, &mut Vec<u8>)) {
        self.ends.truncate(kept);
        self.bytes.truncate(self.ends.last().copied().unwrap_or(0));
        for cell in cells {
            encode(cell, &mut self.bytes);
            self.ends.push(self.bytes.len());
        }
    }
}

/// A column's name and meaning.
pub type Column = (&'static str, &'static str);

const PERSON: [Column; 8] = [
    ("patient", "The pseudonym, or the record number"),
    ("name", "The patient's name"),
    ("born", "The birth date"),
    ("synthetic", "Whether the simulator made the patient: true or false"),
    ("sex", "female, male, other or unknown"),
    ("group", "The diagnosis, or control. When pseudonymised, its code in the clinic's list, or other"),
    ("study", "The study, within which pseudonyms are stable"),
    ("dominant_hand", "right, left, both or unknown"),
];

pub const VISIT: [Column; 3] = [
    ("date", "The day of the visit. When pseudonymised, all of a patient's dates move back by the same number of days"),
    ("age_years", "On that day. When pseudonymised, 90 stands for 90 and over"),
    ("levodopa_equivalent_mg", "For a day. Empty where no drug is listed, or one has no published factor"),
];

pub const CARE: [Column; 9] = [
    ("minutes_since_dose", "In a challenge, since its dose, and negative before it. Otherwise since the last dose"),
    ("challenge_mg", "The dose of that day's levodopa challenge"),
    ("trial_lead", "In a programming trial: the hemisphere. With no contact, it is a baseline"),
    ("trial_contact", "The cathode, against the case"),
    ("trial_amplitude", "In trial_unit"),
    ("trial_unit", "mA or V"),
    ("trial_pulse_us", "The pulse width"),
    ("trial_hz", "The stimulation's frequency"),
    ("trial_side_effect", "none, not-asked, or which; with lasting where it did not fade"),
];

/// Those that [`event_cells`] fills.
pub fn event_columns() -> Vec<Column> {
    [&EVENT[..], &CARE].concat()
}

const EVENT: [Column; 7] = [
    ("event", "The id of the recording or bedside assessment"),
    ("time", "When it began, with its UTC offset. Empty when pseudonymised"),
    ("task", "What was recorded. Empty for a bedside assessment"),
    ("medication", "on, off, between, untreated or unknown, as observed"),
    ("left_lead", "The left hemisphere's stimulation, which acts on the right limbs: on, off, no-implant or unknown"),
    ("right_lead", "The right hemisphere's stimulation"),
    ("quality", "The recording's verdict: good, usable or retake"),
];

fn without_identity<T>(mut all: Vec<T>, is_identified: bool) -> Vec<T> {
    if !is_identified {
        all.drain(1..3);
    }
    all
}

pub fn person_columns(is_identified: bool) -> Vec<Column> {
    without_identity(PERSON.into(), is_identified)
}

pub fn person_cells(Person { id, details, is_synthetic, .. }: &Person, is_identified: bool) -> Vec<Cell<'_>> {
    let cells: [Cell; PERSON.len()] = [
        text(id),
        text(&details.name),
        details.born.map_or(Cell::Empty, |born| text(born.to_string())),
        text(if *is_synthetic { "true" } else { "false" }),
        word(Some(details.sex)),
        text(&details.group),
        text(&details.study),
        word(Some(details.dominant_hand)),
    ];
    without_identity(cells.into(), is_identified)
}

pub fn visit_cells(visit: &Visit) -> [Cell<'static>; VISIT.len()] {
    [text(visit.day.to_string()), number(visit.age_years), number(visit.levodopa_equivalent_mg)]
}

pub fn care_cells(Event { minutes_since_dose, challenge_mg, trial, .. }: &Event) -> [Cell<'_>; CARE.len()] {
    let (trial, setting) = (trial.as_ref(), trial.as_ref().and_then(|trial| trial.setting.as_ref()));
    let effect = trial.map(|own| format!("{}{}", own.side_effect, if own.is_lasting { " lasting" } else { "" }));
    [
        number(*minutes_since_dose),
        number(*challenge_mg),
        word(trial.map(|trial| trial.hemisphere)),
        text(setting.map_or("", |setting| &setting.contact)),
        number(setting.map(|setting| setting.amplitude)),
        word(setting.and(trial).map(|trial| trial.unit)),
        number(setting.map(|setting| setting.pulse_us)),
        number(setting.map(|setting| setting.hz)),
        text(effect.unwrap_or_default()),
    ]
}

pub fn event_cells<'a>(event: &'a Event, visit: &Visit) -> impl Iterator<Item = Cell<'a>> + use<'a> {
    let (time, treatment) = (event.at.map_or(Cell::Empty, |_| text(event.when(visit))), event.treatment);
    let [left_lead, right_lead] = [treatment.left_lead, treatment.right_lead].map(Some).map(word);
    let medication = word(Some(treatment.medication));
    let own: [Cell; EVENT.len()] =
        [text(&event.id), time, word(event.task), medication, left_lead, right_lead, word(event.verdict)];
    own.into_iter().chain(care_cells(event))
}
