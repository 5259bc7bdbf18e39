//! Pictures of paper spirals, read into a list to be reviewed before anything is filed.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Action, Clinic, Error, Filed, Filing, Result};
use crate::domain::file_name::FileNameMetadata;
use crate::domain::{Moment, PatientId, Side, Task, Treatment};
use crate::measure::Analysis;
use crate::measure::paper::{self, Found};
use crate::presentation::summarise_finding;
use crate::recording::file::{FileError, Hints};
use crate::recording::picture_file::{self, EXTENSIONS};
use crate::recording::{Paper, Recorded, ScaleSource};
use crate::registry::{Context, StoredPatient};
use crate::report::{or_dash, row};
use crate::table::read_bytes;

const MOST_FILES: usize = 5_000;

/// Who drew, when, and with which hand, as far as that is known.
#[derive(Clone, Default)]
pub struct Known {
    pub patient: Option<StoredPatient>,
    pub at: Option<Moment>,
    pub side: Option<Side>,
    pub treatment: Treatment,
}

/// One spiral, or one page or file that gave none.
#[derive(Clone)]
pub struct Scanned {
    pub path: PathBuf,
    /// From 0.
    pub page: usize,
    pub found: Result<(Paper, Analysis), String>,
    pub known: Known,
    pub is_skipped: bool,
}

pub fn is_picture(path: &Path) -> bool {
    path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// Each picture in a folder and in the folders below it, in the order of their names.
fn pictures(path: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        found.extend((depth == 0 || is_picture(path)).then(|| path.into()));
        return super::error::require(found.len() <= MOST_FILES, || {
            "there are over 5,000 pictures; take one folder at a time".into()
        });
    }
    let mut inside: Vec<PathBuf> =
        path.read_dir().map_err(|error| Error::in_file(path, error))?.flatten().map(|entry| entry.path()).collect();
    inside.sort();
    inside
        .iter()
        .filter(|own| depth < 4 && !name(own).starts_with('.'))
        .try_for_each(|own| pictures(own, depth + 1, found))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

impl Scanned {
    pub const HEADING: [&str; 6] = ["File", "Patient", "Date", "Hand", "Measure", "State"];

    /// The spirals of one page, or of all.
    pub fn read(path: &Path, only_page: Option<usize>, hints: &Hints, known: &Known) -> Vec<Self> {
        let (mut numbers, blank) =
            (0.., |page, found| Self { path: path.into(), page, found, known: known.clone(), is_skipped: false });
        let of_page = |page| {
            let Some(number) = numbers.next().filter(|number| only_page.is_none_or(|only| only == *number)) else {
                return Vec::new();
            };
            let spiral = |Found { paper, side }| {
                let analysis = paper::analyse(&paper);
                Self {
                    known: Known { side: side.or(known.side), ..known.clone() },
                    ..blank(number, Ok((paper, analysis)))
                }
            };
            Some(paper::find(page, hints).into_iter().map(spiral).collect::<Vec<_>>())
                .filter(|all| !all.is_empty())
                .unwrap_or_else(|| vec![blank(number, Err("shows no spiral".into()))])
        };
        let pages = read_bytes(path).map_err(FileError::from).and_then(|bytes| picture_file::pages(&bytes, of_page));
        pages.map_or_else(|error| vec![blank(0, Err(error.to_string()))], |pages| pages.concat())
    }

    /// The page's ink, to crop by.
    pub fn overview(&self) -> Result<Vec<[f64; 2]>> {
        let pages = read_bytes(&self.path)
            .map_err(FileError::from)
            .and_then(|bytes| picture_file::pages(&bytes, paper::overview));
        Ok(pages.map_err(|error| Error::in_file(&self.path, error))?.into_iter().nth(self.page).unwrap_or_default())
    }

    /// Or else what keeps it from being filed.
    fn circumstances(&self) -> Result<(PatientId, &Paper, Context), &str> {
        let Known { patient, at, side, treatment } = &self.known;
        let (paper, _) = self.found.as_ref().map_err(String::as_str)?;
        let patient = patient.as_ref().filter(|_| !self.is_skipped).ok_or(if self.is_skipped {
            "skipped"
        } else {
            "needs a known patient"
        })?;
        let (at, side) = (at.ok_or("needs a clear date")?, side.ok_or("needs left or right")?);
        Ok((
            patient.id,
            paper,
            Context { at, task: Task::PaperSpiral, side, treatment: *treatment, device: String::new(), protocol: None },
        ))
    }

    pub fn problem(&self) -> Option<&str> {
        self.circumstances().err()
    }

    pub fn is_ready(&self) -> bool {
        self.problem().is_none()
    }

    fn has_scale_conflict(&self) -> bool {
        self.found.as_ref().is_ok_and(|(paper, _)| matches!(paper.scale_source, ScaleSource::Conflict { .. }))
    }

    pub fn cells(&self) -> Vec<String> {
        let Known { patient, at, side, .. } = &self.known;
        let page = if self.page > 0 { format!(" p{}", self.page + 1) } else { String::new() };
        let patient = patient.as_ref().map(|patient| format!("{} {}", patient.details.number, patient.details.name));
        let measure = self.found.as_ref().ok().map(|(_, analysis)| summarise_finding(analysis));
        row![
            name(&self.path) + &page,
            or_dash(patient),
            or_dash(at.map(|at| at.date_naive())),
            or_dash(*side),
            or_dash(measure),
            self.problem().unwrap_or(if self.has_scale_conflict() {
                "ready, but needs the dpi for mm"
            } else {
                "ready"
            })
        ]
    }
}

impl Clinic {
    /// What `known` leaves open is taken from a name such as `0017_2019-03-27_left.png`, whose first word or whose
    /// folder is the record number. Nothing is filed.
    pub fn read_scans(&self, paths: &[PathBuf], hints: &Hints, known: &Known) -> Result<Vec<Scanned>> {
        let mut files = Vec::new();
        self.check(Action::AddRecording)?;
        crate::remote::require_local().map_err(|error| Error::Refused(error.to_string()))?;
        if let Some(path) = paths.iter().find(|path| !path.exists()) {
            return Err(Error::in_file(path, "is not there; check its name"));
        }
        paths.iter().try_for_each(|path| pictures(path, 0, &mut files))?;
        super::error::require(!files.is_empty(), || {
            "there is no PNG, JPEG, TIFF or PDF there; choose another folder".into()
        })?;
        let date_order = self.get_settings()?.date_order;
        let named = |path: &PathBuf| {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let first_word = stem.split(['_', ' ']).next().unwrap_or_default();
            let directory_name = path.parent().map(name).unwrap_or_default();
            let named_patient = self.read(Action::AddRecording, |db| {
                Ok(db.patient_numbered(first_word)?.or(db.patient_numbered(&directory_name)?))
            })?;
            let patient = known.patient.clone().or(named_patient);
            let record_number = patient.as_ref().map_or("", |patient| &patient.details.number);
            let metadata = FileNameMetadata::parse(path, record_number, date_order);
            Ok(Known { patient, at: known.at.or(metadata.at), side: known.side.or(metadata.side), ..*known })
        };
        let named = files.iter().map(named).collect::<Result<Vec<_>>>()?;
        Ok(files
            .par_iter()
            .zip(&named)
            .flat_map_iter(|(path, known)| Scanned::read(path, None, hints, known))
            .collect())
    }

    /// Files all that are ready, or none.
    pub fn file_scans(&self, scans: &[Scanned]) -> Result<Vec<Filed>> {
        let filing = |scan: &Scanned| {
            let (patient, paper, context) = scan.circumstances().ok()?;
            Some((
                patient,
                Filing {
                    context,
                    file_name: name(&scan.path),
                    recorded: Recorded::Paper(paper.clone()),
                    is_incomplete: false,
                },
            ))
        };
        let ready: Vec<(PatientId, Filing)> = scans.iter().filter_map(filing).collect();
        self.import_each(&ready.iter().map(|(patient, filing)| (*patient, filing)).collect::<Vec<_>>(), None)
    }
}
