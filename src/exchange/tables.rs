//! The statistician's tables: one row for each value or for each visit, and their dictionary.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use super::csv_file::{Csv, LAST_ROW};
use super::sheet::*;
use super::wide::{Row, Variables};
use super::xlsx::Workbook;
use super::{Cohort, Kind, Value, Visit};
use crate::domain::words;

words! {
    /// What one row holds.
    #[derive(Default)]
    pub enum Rows { #[default] Value, Visit }
}

const VALUE: [Column; 10] = [
    ("side", "The side of the body: right or left"),
    ("kind", "measure, attempt (unable), rating, model-score, bedside, total or prorated-total"),
    ("variable", "What the value is of. The dictionary lists each"),
    ("value", "Empty where there is none, and never zero in its place"),
    ("unit", "Of the value"),
    ("low_90", "The lower end of a model score's 90% interval"),
    ("high_90", "Its upper end"),
    ("absent_because", "Why there is no value"),
    ("by", "The rater or the model"),
    ("version", "Of the measuring method, or of the scale"),
];

fn value_cells(value: &Value, side: Option<crate::domain::Side>) -> [Cell<'_>; VALUE.len()] {
    let Value { kind, name, outcome, unit, interval, by, version, .. } = value;
    let ((low, high), reason) = (interval.unzip(), outcome.as_ref().err().map_or(Cell::Empty, text));
    let (side, kind, value) = (word(value.side.or(side)), word(Some(*kind)), number(outcome.as_ref().ok().copied()));
    [side, kind, text(&**name), value, text(*unit), number(low), number(high), reason, text(by), number(*version)]
}

fn fixed_columns(rows: Rows, is_identified: bool) -> Vec<Column> {
    let own = if rows == Rows::Value { [event_columns(), VALUE.into()].concat() } else { Vec::new() };
    [person_columns(is_identified), VISIT.into(), own].concat()
}

/// What the dictionary says beyond the fixed columns: each name, what it is, its unit and its meaning.
type Glossary = Vec<[String; 4]>;

/// Each value of the column `variable`.
#[derive(Default)]
struct Seen(HashMap<(Kind, Text), (&'static str, Text)>);

type Text = Cow<'static, str>;

impl Seen {
    fn gather(&mut self, visit: &Visit) {
        for Value { kind, name, label, unit, .. } in visit.events.iter().flat_map(|event| &event.values) {
            self.0.entry((*kind, name.clone())).or_insert_with(|| (*unit, label.clone()));
        }
    }

    fn glossary(self) -> Glossary {
        let sorted = BTreeMap::from_iter(self.0).into_iter();
        sorted.map(|((kind, name), (unit, label))| [name.into(), kind.to_string(), unit.into(), label.into()]).collect()
    }
}

fn columns_glossary(variables: Variables) -> Glossary {
    variables.0.into_iter().map(|(name, one)| [name, "column".into(), one.unit.into(), one.label]).collect()
}

fn gathered<C: Cohort, T: Default>(cohort: &C, gather: impl Fn(&mut T, &Visit)) -> Result<T, C::Error> {
    let mut all = T::default();
    cohort.each_visit(|_, visit| {
        gather(&mut all, visit);
        Ok(())
    })?;
    Ok(all)
}

fn visit_columns<C: Cohort>(cohort: &C) -> Result<Variables, C::Error> {
    gathered(cohort, |variables: &mut Variables, visit| variables.gather(Row::of_visit(visit)))
}

/// Gives the columns that were not fixed. `also` sees each visit.
fn write_table<C: Cohort>(
    cohort: &C,
    rows: Rows,
    sheet: &mut impl Sheet,
    mut also: impl FnMut(&Visit),
) -> Result<Variables, C::Error> {
    let variables = if rows == Rows::Visit { visit_columns(cohort)? } else { Variables::default() };
    let fixed = fixed_columns(rows, cohort.is_identified()).into_iter().map(|(name, _)| text(name));
    sheet.row(&fixed.chain(variables.0.keys().map(text)).collect::<Vec<_>>())?;
    cohort.each_visit(|person, visit| {
        also(visit);
        let mut cells = person_cells(person, cohort.is_identified());
        cells.extend(visit_cells(visit));
        if rows == Rows::Visit {
            cells.extend(variables.cells(Row::of_visit(visit)));
            return sheet.row(&cells);
        }
        for event in &visit.events {
            let Some((first, others)) = event.values.split_first() else { continue };
            let shared: Vec<Cell> = cells.iter().cloned().chain(event_cells(event, visit)).collect();
            sheet.row(&[&shared[..], &value_cells(first, event.side)].concat())?;
            others.iter().try_for_each(|value| sheet.row_after(shared.len(), &value_cells(value, event.side)))?;
        }
        Ok(())
    })?;
    Ok(variables)
}

fn write_dictionary(fixed: Vec<Column>, glossary: Glossary, sheet: &mut impl Sheet) -> io::Result<()> {
    sheet.row(&["name", "is", "unit", "meaning"].map(text))?;
    fixed.into_iter().try_for_each(|(name, meaning)| sheet.row(&[name, "column", "", meaning].map(text)))?;
    glossary.into_iter().try_for_each(|line| sheet.row(&line.map(text)))
}

pub fn csv<C: Cohort>(cohort: &C, rows: Rows, out: &mut dyn Write) -> Result<(), C::Error> {
    let mut csv = Csv::marked(out);
    write_table(cohort, rows, &mut csv, |_| ())?;
    Ok(csv.finish()?)
}

/// Of the CSV with the same options.
pub fn dictionary<C: Cohort>(cohort: &C, rows: Rows, out: &mut dyn Write) -> Result<(), C::Error> {
    let glossary = match rows {
        Rows::Value => gathered(cohort, Seen::gather)?.glossary(),
        Rows::Visit => columns_glossary(visit_columns(cohort)?),
    };
    let mut csv = Csv::new(out);
    write_dictionary([fixed_columns(rows, cohort.is_identified()), vec![LAST_ROW]].concat(), glossary, &mut csv)?;
    Ok(csv.finish()?)
}

pub fn xlsx<C: Cohort>(cohort: &C, rows: Rows, out: &mut dyn Write) -> Result<(), C::Error> {
    let (mut book, mut seen) = (Workbook::new(out), Seen::default());
    let columns = write_table(cohort, rows, book.sheet("data")?, |visit| seen.gather(visit))?;
    let glossary = if rows == Rows::Value { seen.glossary() } else { columns_glossary(columns) };
    write_dictionary(fixed_columns(rows, cohort.is_identified()), glossary, book.sheet("dictionary")?)?;
    Ok(book.finish()?)
}
