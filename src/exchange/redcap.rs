//! A REDCap project: one record for each patient, and a repeating instrument with one instance for each event.

use super::Cohort;
use super::csv_file::Csv;
use super::files::Files;
use super::sheet::*;
use super::wide::{Row, Variables};

const DICTIONARY: &str = "Variable / Field Name|Form Name|Section Header|Field Type|Field Label|\
    Choices, Calculations, OR Slider Labels|Field Note|Text Validation Type OR Show Slider Number|Text Validation Min|\
    Text Validation Max|Identifier?|Branching Logic (Show field only if...)|Required Field?|Custom Alignment|\
    Question Number (surveys only)|Matrix Group Name|Matrix Ranking?|Field Annotation";
const REPEATING: &str = "result";
const REPEAT: [&str; 2] = ["redcap_repeat_instrument", "redcap_repeat_instance"];
const SIDE: Column = ("side", "The side of the body that was recorded");
const SET_UP: &str = "1. Upload dictionary.csv as the project's data dictionary.\n\
    2. Under Project Setup, make the instrument \"result\" repeating. A dictionary cannot say so itself.\n\
    3. Import records.csv. An instance keeps its number in every later export, so importing again updates it.\n\n\
    An import deletes nothing: remove a withdrawn or moved recording's instance by hand.\n";

fn field<'a>(form: &'a str, name: &'a str, label: &str, note: &'a str, is_number: bool) -> [Cell<'a>; 18] {
    let check = match name {
        "born" | "date" => "date_ymd",
        "age_years" => "integer",
        _ if is_number || ["_mg", "_dose", "_amplitude", "_us", "_hz"].iter().any(|end| name.ends_with(end)) => {
            "number"
        }
        _ => "",
    };
    let mut cells: [Cell; 18] = Default::default();
    // REDCap shows a label as HTML.
    let label = text(html_escape::encode_text(label).into_owned());
    [cells[0], cells[1], cells[3], cells[4]] = [text(name), text(form), text("text"), label];
    [cells[6], cells[7], cells[10]] = [note, check, if matches!(name, "name" | "born") { "y" } else { "" }].map(text);
    cells
}

pub fn write<C: Cohort>(cohort: &C, files: &mut dyn Files) -> Result<(), C::Error> {
    let mut variables = Variables::default();
    cohort.each_visit(|_, visit| {
        visit.events.iter().for_each(|event| variables.gather(Row::of_event(event)));
        Ok(())
    })?;
    let (own, repeated) = (person_columns(cohort.is_identified()), [&VISIT[..], &event_columns(), &[SIDE]].concat());
    files.open("set-up.txt")?.write_all(SET_UP.as_bytes())?;

    let mut csv = Csv::new(files.open("dictionary.csv")?);
    csv.row(&DICTIONARY.split('|').map(text).collect::<Vec<_>>())?;
    for (form, columns) in [("person", &own), (REPEATING, &repeated)] {
        columns
            .iter()
            .try_for_each(|(name, label)| csv.row(&field(form, name, &name.replace('_', " "), label, false)))?;
    }
    variables
        .0
        .iter()
        .try_for_each(|(name, one)| csv.row(&field(REPEATING, name, &one.label, one.unit, one.is_number)))?;
    csv.finish()?;

    let mut csv = Csv::new(files.open("records.csv")?);
    let mut names: Vec<_> = own.iter().chain(&repeated).map(|(name, _)| text(*name)).collect();
    names.splice(1..1, REPEAT.map(text));
    names.extend(variables.0.keys().map(text));
    csv.row(&names)?;

    cohort.each_visit(|person, visit| {
        if visit.is_first {
            let mut cells = person_cells(person, cohort.is_identified());
            cells.splice(1..1, [Cell::Empty, Cell::Empty]);
            cells.resize(names.len(), Cell::Empty);
            csv.row(&cells)?;
        }
        visit.events.iter().try_for_each(|event| {
            let mut cells = vec![text(&person.id), text(REPEATING), number(Some(event.instance))];
            cells.resize(own.len() + REPEAT.len(), Cell::Empty);
            cells.extend(visit_cells(visit).into_iter().chain(event_cells(event, visit)).chain([word(event.side)]));
            cells.extend(variables.cells(Row::of_event(event)));
            csv.row(&cells)
        })
    })?;
    Ok(csv.finish()?)
}
