//! Recordings in bulk, from a table that says whose each file is.

use std::path::Path;

use rayon::prelude::*;

use super::error::require;
use super::files::every_row;
use super::import::read_recordings;
use super::patient_file::NUMBER;
use super::{Action, Clinic, Error, Filing, Imported, Result};
use crate::domain::dates::{DateOrder, parse_moment};
use crate::domain::{PatientId, Side, TreatmentUpdate};
use crate::recording::file::Hints;
use crate::registry::Context;
use crate::table::{Row, Table, TableError};

const MOST_ROWS: usize = 5_000;

type Described = Result<(PatientId, Option<Side>, Context), TableError>;

impl Clinic {
    /// All or none. Files are named from the manifest's own folder.
    pub fn import_manifest(&self, path: &Path, hints: &Hints, order: Option<DateOrder>) -> Result<Imported> {
        self.check(Action::AddRecording)?;
        let refused = |error: String| Error::in_file(path, format!("{error}. Nothing was imported."));
        let mut table = Table::open(path, hints.encoding).map_err(|error| refused(error.to_string()))?;
        let optional = ["side|hand", "medication", "left_lead", "right_lead", "part", "device"];
        let header = table
            .header(["file|path|file_name", NUMBER, "task", "date|at|time"], optional)
            .map_err(|error| refused(error.to_string()))?;
        require(table.rows().len() <= MOST_ROWS, || "a manifest may have 5,000 rows; split it".into())?;
        let ([file, number, task, date], [side, medication, left, right, part, device]) =
            (header.needed, header.optional);
        let order = self.resolve_date_order(table.date_order(Some(date), order))?;
        let rows: Vec<_> = table.rows().collect();
        let described = |row: &Row| -> Described {
            let patient = self.patient(row.required(number, "patient")?).map_err(|error| row.fault(error))?;
            let at = row
                .dated(Some(date), |text| parse_moment(text, order))?
                .ok_or_else(|| row.fault("fill in the date"))?;
            let carried = self.treatment_on(patient.id, at.date_naive()).map_err(|error| row.fault(error))?;
            let treatment = TreatmentUpdate {
                medication: row.word(medication)?,
                left_lead: row.word(left)?,
                right_lead: row.word(right)?,
            }
            .apply_to(carried);
            let task = row.word(task)?.ok_or_else(|| row.fault("fill in the task"))?;
            self.read(Action::AddRecording, |db| super::recordings::check_visit(db, &patient, at))
                .map_err(|error| row.fault(error))?;
            Ok((
                patient.id,
                row.word(side)?,
                Context { at, task, side: Side::Right, treatment, device: row.text(device).into(), protocol: None },
            ))
        };
        let described: Vec<_> = rows.iter().map(described).collect();
        let read = |(row, described): (&Row, Described)| {
            let ((patient, side, context), name) = (described?, row.required(file, "file")?.replace('\\', "/"));
            let hints = Hints {
                part: Some(row.text(part).to_owned()).filter(|part| !part.is_empty()),
                encoding: None,
                ..hints.clone()
            };
            let path = path.with_file_name("").join(name);
            let filings = read_recordings(&path, &hints, side, &context);
            filings.map(|filings| (patient, filings)).map_err(|error| row.fault(error))
        };
        let read: Vec<(PatientId, Vec<Filing>)> =
            every_row(rows.par_iter().zip(described).map(read).collect::<Vec<_>>()).map_err(refused)?;
        let filed = self.import_each(
            &read
                .iter()
                .flat_map(|(patient, filings)| filings.iter().map(|filing| (*patient, filing)))
                .collect::<Vec<_>>(),
            None,
        )?;
        let added = filed.iter().filter(|filed| filed.is_new).count();
        let columns_not_read = header.unread().map(|(_, name)| name.clone()).collect();
        Ok(Imported { added, already_here: filed.len() - added, columns_not_read })
    }
}
