//! Importing recordings from files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Action, Clinic, Error, Filed, Filing, Result, patients};
use crate::domain::file_name::FileNameMetadata;
use crate::domain::*;
use crate::recording::file::{Hints, Part, select};
use crate::registry::Context;

#[derive(Clone)]
pub struct ImportRequest {
    pub patient: PatientId,
    pub paths: Vec<PathBuf>,
    pub hints: Hints,
    pub task: Task,
    /// `None` takes each side from the file's contents or its name.
    pub side: Option<Side>,
    /// `None` means now, unless the names of the files give different days.
    pub at: Option<Moment>,
    /// Applied to the treatment that was last entered for the day of each recording.
    pub treatment: TreatmentUpdate,
    pub device: String,
}

/// Reads the parts of a file that are of `context.task`, or the one part that `hints` name. `side` applies to parts
/// that state none.
pub(super) fn read_recordings(
    path: &Path,
    hints: &Hints,
    side: Option<Side>,
    context: &Context,
) -> Result<Vec<Filing>> {
    // Both hands of a paper sheet are imported, each as the sheet labels it.
    let side_filter = side.filter(|_| context.task != Task::PaperSpiral);
    let parts = crate::device::files::read(path, hints, context.task)
        .and_then(|parts| select(parts, context.task, side_filter, hints.part.as_deref()))
        .map_err(|error| Error::in_file(path, error))?;
    let is_blank =
        |part: &Part| part.name.is_some() && part.recorded.pen().is_some() && part.recorded.track().strokes.is_empty();
    if hints.part.is_none() && parts.iter().all(is_blank) {
        let problem = format!("holds no {} with the pen on the surface; check the task, or name a part", context.task);
        return Err(Error::in_file(path, problem));
    }
    let to_filing = |part: Part| {
        let side = part.side.or(side);
        let side = side.ok_or_else(|| Error::in_file(path, "does not say which side it is of; give the side"))?;
        Ok(Filing {
            context: Context { side, ..context.clone() },
            file_name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            recorded: part.recorded,
            is_incomplete: part.is_incomplete,
        })
    };
    parts.into_iter().map(to_filing).collect()
}

fn has_several_values<T: Ord>(values: impl IntoIterator<Item = T>) -> bool {
    BTreeSet::from_iter(values).len() > 1
}

impl Clinic {
    /// Imports every file, or none.
    pub fn import_files(&self, request: &ImportRequest) -> Result<Vec<Filed>> {
        let planned = self.plan_import(request)?;
        let files: Vec<_> = request
            .paths
            .par_iter()
            .zip(planned)
            .map(|(path, (side, context))| read_recordings(path, &request.hints, side, &context))
            .collect();
        let files = files.into_iter().collect::<Result<Vec<_>>>().map_err(|error| match error {
            Error::File { path, problem } => Error::File { path, problem: format!("{problem}. Nothing was imported.") },
            other => other,
        })?;
        self.import(request.patient, &Vec::from_iter(files.into_iter().flatten()))
    }

    /// The side and the context of each file. Files whose names differ in side, day or state never share one.
    fn plan_import(&self, request: &ImportRequest) -> Result<Vec<(Option<Side>, Context)>> {
        let patient = self.read(Action::AddRecording, |db| patients::stored(db, request.patient))?;
        let date_order = self.get_settings()?.date_order;
        let names: Vec<_> = request
            .paths
            .iter()
            .map(|path| FileNameMetadata::parse(path, &patient.details.number, date_order))
            .collect();
        let has_mixed_sides = has_several_values(names.iter().map(|name| name.side));
        let has_both_states = has_several_values(names.iter().filter_map(|name| name.state));
        let has_several_days = has_several_values(names.iter().filter_map(|name| Some(name.at?.date_naive())));
        let started_at = now();

        let mut planned = Vec::new();
        for (path, name) in request.paths.iter().zip(names) {
            let refuse = |problem: &str| Error::in_file(path, format!("{problem}. Nothing was imported."));
            if let (true, Some(stated), Some(named)) = (has_mixed_sides, request.side, name.side)
                && stated != named
            {
                return Err(refuse(&format!("is named {named}, not {stated}; leave the side to the files' names")));
            }
            let at = match request.at {
                Some(at) => at,
                None if !has_several_days => started_at,
                None => name.at.ok_or_else(|| refuse("has no date in its name, as the others do; import it apart"))?,
            };
            let treatment = request.treatment.apply_to(self.treatment_on(patient.id, at.date_naive())?);
            if has_both_states && treatment != Treatment::default() {
                return Err(refuse("is among files named both ON and OFF; import the files of each state apart"));
            }
            let side = request.side.or(name.side);
            let context = Context {
                at,
                task: request.task,
                side: side.unwrap_or(Side::Right),
                treatment,
                device: request.device.clone(),
                protocol: None,
            };
            planned.push((side, context));
        }
        Ok(planned)
    }
}
