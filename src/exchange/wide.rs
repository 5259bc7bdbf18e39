//! Values side by side, one column for each variable.

use std::collections::{BTreeMap, HashMap};

use super::sheet::{CARE, Cell, care_cells, number, text};
use super::{Event, Kind, Value, Visit};
use crate::domain::text::folded;
use crate::domain::{Medication, Stimulation, Verdict, Word};
use crate::measure::catalogue::{ANGLE_BELOW, BELOW, FREQUENCY, RELATIVE_BELOW};

pub struct Variable {
    pub label: String,
    pub unit: &'static str,
    pub is_number: bool,
}

/// The columns of a wide table, by name. They are gathered in one pass, and filled in another.
#[derive(Default)]
pub struct Variables(pub BTreeMap<String, Variable>);

/// One row's filled cells, by column name.
#[derive(Default)]
pub struct Row<'a>(BTreeMap<String, Filled<'a>>);

struct Filled<'a> {
    /// Which event it is of, and what it is.
    label: (String, &'a str),
    unit: &'static str,
    cell: Cell<'a>,
}

/// A name that R and REDCap take: lower-case letters, digits and `_`.
fn plain(words: &str) -> String {
    let words = if words.is_ascii() { words.to_ascii_lowercase() } else { folded(words) };
    let mut name = String::with_capacity(words.len());
    for word in words.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        name.extend([if name.is_empty() { "" } else { "_" }, word]);
    }
    name
}

/// What tells an event from the others of its visit, such as `circle right off`.
fn circumstances(event: &Event) -> String {
    let (medication, leads) = (event.treatment.medication, [event.treatment.left_lead, event.treatment.right_lead]);
    let is_set = |lead: &Stimulation| matches!(lead, Stimulation::On | Stimulation::Off);
    let leads = ["left", "right"].into_iter().zip(leads).filter(|(_, lead)| is_set(lead));
    let what = event.task.map_or("bedside", Word::word);
    let words = [what].into_iter().chain(event.side.map(Word::word)).map(String::from);
    let words = words.chain((medication != Medication::Unknown).then(|| medication.to_string()));
    words.chain(leads.map(|(side, lead)| format!("{side} lead {lead}"))).collect::<Vec<_>>().join(" ")
}

/// A wide table has no room for the reason behind a blank, and "no tremor" must not pass for "not measured".
fn was_tremor_found(values: &[Value]) -> Option<bool> {
    let has = |names: &[&str]| values.iter().any(|value| value.outcome.is_ok() && names.contains(&&*value.name));
    has(&[FREQUENCY]).then_some(true).or(has(&[BELOW, RELATIVE_BELOW, ANGLE_BELOW]).then_some(false))
}

impl<'a> Row<'a> {
    fn put(&mut self, event: &str, name: &str, (label, unit): (&'a str, &'static str), cell: Cell<'a>) {
        if matches!(cell, Cell::Empty) {
            return;
        }
        let mut name = plain(&format!("{event} {name}"));
        while self.0.contains_key(&name) {
            name += "_again";
        }
        self.0.insert(name, Filled { label: (event.into(), label), unit, cell });
    }

    fn put_values(&mut self, event: &str, values: &'a [Value]) {
        let found = text(was_tremor_found(values).map_or("", |was| if was { "true" } else { "false" }));
        self.put(event, "tremor_found", ("Where false, the amplitude is blank because there was none", ""), found);
        for value @ Value { name, by, outcome, .. } in values {
            let name = match value.kind {
                Kind::Attempt | Kind::Measure | Kind::Bedside | Kind::Total => name.to_string(),
                Kind::Rating => format!("{name} by {by}"),
                Kind::ModelScore => format!("{name} by model"),
                Kind::ProratedTotal => format!("{name} prorated"),
            };
            let cell = match outcome {
                Err(why) if value.kind == Kind::Attempt => text(why),
                _ => number(outcome.as_ref().ok().copied()),
            };
            self.put(event, &name, (&value.label, value.unit), cell);
        }
    }

    pub fn of_event(event: &'a Event) -> Self {
        let mut row = Self::default();
        row.put_values("", &event.values);
        row
    }

    /// Without the recordings that need a retake, since no column could carry that warning. An event that is like an
    /// earlier one is numbered, so nothing is averaged.
    pub fn of_visit(visit: &'a Visit) -> Self {
        let (mut row, mut seen) = (Self::default(), HashMap::new());
        for event in visit.events.iter().filter(|event| event.verdict != Some(Verdict::Retake)) {
            let scale =
                event.values.first().filter(|_| event.task.is_none()).and_then(|one| one.name.split(':').next());
            let (own, times) = (circumstances(event), seen.entry((circumstances(event), scale)).or_insert(0));
            *times += 1;
            let own = if *times > 1 { format!("{own} no{times}") } else { own };
            row.put_values(&own, &event.values);
            CARE.iter().zip(care_cells(event)).for_each(|((name, label), cell)| row.put(&own, name, (label, ""), cell));
        }
        row
    }
}

impl Variables {
    pub fn gather(&mut self, row: Row) {
        for (name, Filled { label: (event, what), unit, cell }) in row.0 {
            let label = || if event.is_empty() { what.into() } else { format!("{event}: {what}") };
            self.0.entry(name).or_insert_with(|| Variable {
                label: label(),
                unit,
                is_number: matches!(cell, Cell::Number(_)),
            });
        }
    }

    /// One for each column.
    pub fn cells<'a>(&self, row: Row<'a>) -> Vec<Cell<'a>> {
        let mut filled = row.0.into_iter().peekable();
        let mut cell = |name: &String| filled.next_if(|(own, _)| own == name).map(|(_, own)| own.cell);
        self.0.keys().map(|name| cell(name).unwrap_or_default()).collect()
    }
}
