//! Brings in ratings that a clinic already has.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use encoding_rs::Encoding;

use super::error::require;
use super::patient_file::NUMBER;
use super::{Action, Clinic, Error, Imported, Result, bedside, filled, note, one_line, patients, scales};
use crate::domain::dates::{DateOrder, parse_moment};
use crate::domain::scale::{Field, Scale, Target};
use crate::domain::{RecordingId, Side, Treatment};
use crate::registry::{Assessment, Db, Look, NewRating, Rating, Rubric, StoredScale};
use crate::report::agreement::{RATER, SCORE};
use crate::table::{Row, Table, TableError, name_key};

const RECORDING: &str = "recording|recording_id|file|file_name";
const DATE: &str = "date|visit_date|at|day";

pub struct RatingSource<'a> {
    pub path: &'a Path,
    /// The scale; with the item, where the file grades recordings on a scale of several items.
    pub target: Target,
    pub encoding: Option<&'static Encoding>,
    pub order: Option<DateOrder>,
}

enum Ratings {
    OfRecordings(Rubric, Vec<(RecordingId, String, f64)>),
    /// With the columns that were not understood.
    OfVisits(Vec<Assessment>, Vec<String>),
}

impl Clinic {
    /// All or none. What is here already is passed over.
    pub fn import_ratings(&self, source: &RatingSource) -> Result<Imported> {
        let ratings = self.read(Action::ImportRatings, |db| {
            let scale = scales::named(db, &source.target.scale)?;
            let ratings = Table::open(source.path, source.encoding).map_err(Fault::from).and_then(|mut table| {
                match table.header([RECORDING, RATER, SCORE], []) {
                    Ok(header) => of_recordings(db, &table, header.needed, scales::rubric(db, &source.target)?),
                    Err(TableError::NoColumn { .. }) => of_visits(db, table, &scale, source),
                    Err(other) => Err(other.into()),
                }
            });
            ratings.map_err(|fault| Error::in_file(source.path, format!("{fault}. Nothing was imported.")))
        })?;
        self.write(Action::ImportRatings, |db, notes| match &ratings {
            Ratings::OfRecordings(rubric, rows) => {
                for (recording, rater, value) in rows {
                    check_blind_grade_is_kept(db, rubric, *recording, rater, *value)
                        .map_err(|error| Error::in_file(source.path, format!("{error}. Nothing was imported.")))?;
                    let (recording, grade) = (*recording, Some(Ok(*value)));
                    let rating =
                        NewRating { recording, rubric, rater, look: Look::First, round: None, grade, viewing: None };
                    notes.extend(db.add_rating(&rating)?.then(|| note(format!("recording {recording}"), rater)));
                }
                Ok(Imported {
                    added: notes.len(),
                    already_here: rows.len() - notes.len(),
                    columns_not_read: Vec::new(),
                })
            }
            Ratings::OfVisits(forms, ignored) => {
                for form in forms {
                    if !db.assessments_of(form.patient)?.iter().any(|present| present.content == *form) {
                        bedside::keep(db, notes, form)?;
                    }
                }
                Ok(Imported {
                    added: notes.len(),
                    already_here: forms.len() - notes.len(),
                    columns_not_read: ignored.clone(),
                })
            }
        })
    }
}

/// An import may replace an imported grade, but never one that the rater gave blind.
fn check_blind_grade_is_kept(db: Db, rubric: &Rubric, recording: RecordingId, rater: &str, value: f64) -> Result<()> {
    let conflicts = |rating: &Rating| {
        (rating.scale, &rating.item) == (rubric.scale, &rubric.item.id)
            && rating.rater.eq_ignore_ascii_case(rater)
            && rating.round.is_some()
            && rating.value != Some(value)
    };
    require(!db.ratings_of(recording)?.iter().any(conflicts), || {
        format!(
            "{rater} gave recording {recording} another grade in a blind round; remove that row, or name another rater"
        )
    })
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(transparent)]
    Clinic(#[from] Error),
}

/// Rows of recording, rater and score. A recording is named by its file or by its number.
fn of_recordings(
    db: Db,
    table: &Table,
    [recording, rater, score]: [usize; 3],
    rubric: Rubric,
) -> Result<Ratings, Fault> {
    let (mut rows, mut seen) = (Vec::new(), HashMap::new());
    for row in table.rows() {
        let Some(value) = row.number(score)? else { continue };
        let name = row.required(recording, "recording")?;
        let mut found = db.recordings_from_file(name).map_err(Error::from)?;
        if let (true, Ok(id)) = (found.is_empty(), name.parse()) {
            found.extend(db.recording(id).map_err(Error::from)?);
        }
        let [found] = &found[..] else {
            return Err(row.fault(format!("\"{name}\" names {} recordings; give one's number", found.len())).into());
        };
        if !rubric.item.shown_by.contains(&found.context.task) {
            return Err(row.fault(format!("a {} does not show {}", found.context.task, rubric.target)).into());
        }
        let rater = filled("rater", row.text(rater)).map_err(|error| row.fault(error))?;
        if seen.insert((found.id, rater.to_lowercase()), value).is_some_and(|earlier| earlier != value) {
            return Err(row.fault(format!("{rater} has another grade for \"{name}\" above; keep one")).into());
        }
        rows.push((found.id, rater.into(), rubric.item.check(value).map_err(|error| row.fault(error))?));
    }
    Ok(Ratings::OfRecordings(rubric, rows))
}

/// `Item 3_15A` and `3,15a` both name the field `3.15a`.
fn field_id(text: &str) -> String {
    text.to_lowercase().trim_start_matches("item").trim_start_matches([' ', '_']).replace(['_', ','], ".")
}

/// The field that an item and perhaps a side name.
fn field_named<'a>(scale: &'a Scale, item: &str, side: Option<Side>) -> Result<Field<'a>, String> {
    let id = field_id(item);
    let field = match scale.fields().into_iter().find(|field| field.id == id) {
        Some(field) => field,
        None => {
            let mut fields = scale.item(&id).map_err(|error| error.to_string())?.fields();
            let all = fields.iter().map(|field| format!("{} ({})", field.id, field.site)).collect::<Vec<_>>();
            fields.retain(|field| side.is_some() && field.side() == side);
            let [field] = <[Field; 1]>::try_from(fields)
                .map_err(|_| format!("give the side, or name one of the fields {}", all.join(", ")))?;
            field
        }
    };
    match field.side().zip(side) {
        Some((own, given)) if own != given => Err(format!("field {} is not on the {given} side", field.id)),
        _ => Ok(field),
    }
}

/// A row for each grade, under `item` and `score`; or a row for each form, with a column for each field.
fn of_visits(db: Db, mut table: Table, scale: &StoredScale, source: &RatingSource) -> Result<Ratings, Fault> {
    let optional = [RATER, "item|field", SCORE, "side|hand", "medication", "left_lead", "right_lead", "scale"];
    let header = table.header([NUMBER, DATE], optional)?;
    let ([number, date], [rater, item, score, side, medication, left, right, scale_name]) =
        (header.needed, header.optional);
    let fields = scale.definition.fields();
    let (mut wide, mut ignored) = (Vec::new(), Vec::new());
    for (column, name) in header.names.iter().enumerate() {
        match fields.iter().find(|field| field.id == field_id(name)) {
            // A spreadsheet turns a heading of 3.10 into 3.1.
            Some(field) if wide.iter().any(|(_, other)| *other == field) => {
                Err(TableError::TwoColumns(field.id.clone()))?
            }
            Some(field) => wide.push((column, field)),
            None if header.needed.contains(&column) || header.optional.contains(&Some(column)) => {}
            None => ignored.push(name.clone()),
        }
    }
    if wide.is_empty() && score.is_none() {
        let missing = format!("score, or after a field such as {}", fields[0].id);
        return Err(TableError::NoColumn { missing, found: header.names.join(", ") }.into());
    }
    let order = table.date_order(Some(date), source.order).or(db.get_settings().map_err(Error::from)?.date_order);
    let mut forms: BTreeMap<_, Assessment> = BTreeMap::new();
    for row in table.rows() {
        if !["", &name_key(&scale.definition.id)].contains(&name_key(row.text(scale_name)).as_str()) {
            return Err(row
                .fault(format!("its scale is not {}; import one scale at a time", scale.definition.id))
                .into());
        }
        let patient = patients::numbered(db, row.required(number, "patient")?).map_err(|error| row.fault(error))?.id;
        let at = parse_moment(row.required(date, "date")?, order).map_err(|error| row.fault(error))?;
        let rater = one_line("rater", row.text(rater)).map_err(|error| row.fault(error))?;
        let rater = if rater.is_empty() { "unnamed" } else { rater }.to_owned();
        let treatment = Treatment {
            medication: row.word(medication)?.unwrap_or_default(),
            left_lead: row.word(left)?.unwrap_or_default(),
            right_lead: row.word(right)?.unwrap_or_default(),
        };
        let key = (patient, at, rater.to_lowercase(), treatment);
        let empty = Assessment { patient, at, scale: scale.id, rater, treatment, grades: BTreeMap::new() };
        let form = forms.entry(key).or_insert(empty);
        for (column, field) in &wide {
            put_grade(form, row, *column, field)?;
        }
        if let Some(score) = score {
            let item = if item.is_some() { row.text(item) } else { &source.target.item };
            let field = field_named(&scale.definition, item, row.word(side)?).map_err(|problem| row.fault(problem))?;
            put_grade(form, row, score, &field)?;
        }
    }
    Ok(Ratings::OfVisits(forms.into_values().filter(|form| !form.grades.is_empty()).collect(), ignored))
}

fn put_grade(form: &mut Assessment, row: Row, column: usize, field: &Field) -> Result<(), TableError> {
    let Some(value) = row.number(column)? else { return Ok(()) };
    match form.grades.insert(field.id.clone(), field.item.check(value).map_err(|error| row.fault(error))?) {
        Some(earlier) if earlier != value => Err(row.fault(format!(
            "field {} has another grade above; keep one, or tell them apart by rater, time or medication",
            field.id
        ))),
        _ => Ok(()),
    }
}
