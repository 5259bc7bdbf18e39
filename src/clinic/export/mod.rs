//! Exports to files, and saved exports.

mod events;
mod mask;
mod push;
mod selection;

use std::io::Write;
use std::path::Path;

use super::error::require;

use super::history::Histories;
use super::{Action, Clinic, Error, Result, Subject, filled, note};
use crate::domain::PatientId;
use crate::domain::text::{counted, file_safe};
use crate::exchange::files::Files;
use crate::exchange::tables::Rows;
use crate::exchange::{Cohort, bids, fhir, redcap, tables};
use crate::registry::{Db, ExportFormat, ExportOptions, Note, SavedExport};
use crate::report::document::Format;
pub use push::Pushed;
use selection::Selection;

impl ExportFormat {
    /// The one that a file's name stands for, if just one does.
    pub fn named_by(path: &Path) -> Option<Self> {
        let ending = path.extension()?;
        [Self::Csv, Self::Xlsx, Self::Fhir].into_iter().find(|format| ending.eq_ignore_ascii_case(format.extension()))
    }

    /// A format of many files goes into an archive where its name ends so, and otherwise into a folder.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv | Self::Dictionary => "csv",
            Self::Xlsx => "xlsx",
            Self::Fhir => "json",
            Self::Bids | Self::Redcap | Self::Reports => "zip",
        }
    }
}

fn check(options: &ExportOptions) -> Result<()> {
    use ExportFormat::*;
    require(options.format != Reports || options.is_identified, || {
        "a report names its patient, so a batch of them must be identified (--identified)".into()
    })?;
    require(options.rows == Rows::Value || matches!(options.format, Csv | Xlsx | Dictionary), || {
        "only csv, xlsx and their dictionary have one row for each visit; choose one of those".into()
    })?;
    require(!options.is_identified || options.shifted_from.or(options.shifted_to).is_none(), || {
        "an identified export has no shifted dates; select by true date (--from, --to)".into()
    })?;
    options.days().and(options.shifted_days()).map(drop)
}

/// For an export that is to be written or saved. A preview writes no date, so it may select by any.
fn check_for_output(options: &ExportOptions) -> Result<()> {
    require(options.is_identified || !options.selects_by_true_date(), || {
        "a pseudonymised export cannot select by true date, which would reveal each patient's date shift. Export the \
            whole history, or select by shifted date (--shifted-from, --shifted-to). To change a saved export, save it \
            again without --from, --to and --last-month"
            .into()
    })?;
    check(options)
}

impl Clinic {
    /// Says what would go out, and who would be left out.
    pub fn preview_export(&self, options: &ExportOptions) -> Result<String> {
        self.read(Action::Export, |db| {
            let selection = check(options).and_then(|()| Selection::new(db, options, &self.progress))?;
            selection.each_visit(|_, _| Ok(()))?;
            Ok(format!("Would export {}", selection.summary()))
        })
    }

    /// Streams from one snapshot. It is logged once its file is open, and before any of it is written.
    pub fn export(&self, options: &ExportOptions, path: &Path) -> Result<String> {
        self.wait_for_remeasuring()?;
        let patients = self.read(Action::Export, |db| {
            check_for_output(options).and_then(|()| Ok(Selection::new(db, options, &self.progress)?.patients))
        })?;
        let (imprint, rows) = (self.imprint()?, options.rows);
        let stream = |write: &mut dyn FnMut(Db, &Selection) -> Result<()>| {
            self.log_export(options, &patients, path)?;
            self.registry.read_all_over(|db| {
                self.admit(db, Action::Export)?;
                // Consent is read again, since it may have been withdrawn meanwhile.
                let all = Selection::new(db, options, &self.progress)?;
                write(db, &all).map(|()| format!("Exported {}", all.summary()))
            })
        };
        type ToFile<'a> = &'a dyn Fn(&Selection, &mut dyn Write) -> Result<()>;
        type ToFiles<'a> = &'a dyn Fn(Db, &Selection, &mut dyn Files) -> Result<()>;
        let to_file = |write: ToFile| self.write_output(path, |out| stream(&mut |_, all| write(all, out)));
        let to_files = |write: ToFiles| self.write_files(path, |files| stream(&mut |db, all| write(db, all, files)));
        match options.format {
            ExportFormat::Csv => to_file(&|all, out| tables::csv(all, rows, out)),
            ExportFormat::Xlsx => to_file(&|all, out| tables::xlsx(all, rows, out)),
            ExportFormat::Dictionary => to_file(&|all, out| tables::dictionary(all, rows, out)),
            ExportFormat::Fhir => to_file(&|all, out| fhir::write(all, out)),
            ExportFormat::Bids => to_files(&|_, all, files| bids::write(all, files)),
            ExportFormat::Redcap => to_files(&|_, all, files| redcap::write(all, files)),
            ExportFormat::Reports => to_files(&|db, all, files| self.write_reports(db, all, &imprint, files)),
        }
    }

    fn log_export(&self, options: &ExportOptions, patients: &[PatientId], path: &Path) -> Result<()> {
        self.write(Action::Export, |db, notes| {
            let subject = format!("{}, {}", options.format, options.manner());
            let detail = format!("{} chosen, to {}; {options}", counted(patients.len(), "patient"), path.display());
            notes.push(Note {
                patient: patients.first().copied().filter(|_| patients.len() == 1),
                ..note(subject, detail)
            });
            (options.format == ExportFormat::Redcap).then(|| db.number_instances()).transpose()?;
            Ok(())
        })
    }

    /// The whole report of each patient who has a chosen visit.
    fn write_reports(&self, db: Db, selection: &Selection, imprint: &str, files: &mut dyn Files) -> Result<()> {
        let mut people = Vec::new();
        selection.each_visit(|person, visit| {
            people.extend(visit.is_first.then(|| (person.id.clone(), person.key[..8].to_owned())));
            Ok(())
        })?;
        let (underway, mut histories) = (self.progress.begin(people.len()), Histories::new(db)?);
        people.into_iter().try_for_each(|(number, key)| {
            let name = file_safe(&number);
            let bytes =
                self.document(db, &Subject::Patient(number, None), &mut histories, imprint)?.bytes(Format::Pdf)?;
            underway.step()?;
            Ok(files.open(&format!("report-{name}-{key}.pdf"))?.write_all(&bytes)?)
        })
    }

    pub fn saved_exports(&self) -> Result<Vec<SavedExport>> {
        self.read(Action::Export, |db| Ok(db.saved_exports()?))
    }

    pub fn saved_export(&self, name: &str) -> Result<ExportOptions> {
        let saved = self.saved_exports()?.into_iter().find(|saved| saved.name.eq_ignore_ascii_case(name.trim()));
        saved.map(|saved| saved.options).ok_or_else(|| unknown(name))
    }

    /// With no options, forgets it.
    pub fn save_export(&self, name: &str, options: Option<&ExportOptions>) -> Result<()> {
        self.write(Action::Export, |db, notes| {
            options.map(check_for_output).transpose()?;
            // Erasure could not find a record number here.
            require(options.is_none_or(|options| options.patient.is_none()), || {
                "an export of one patient is not saved; leave out the patient, or the name".into()
            })?;
            notes.push(note(if options.is_some() { "options saved" } else { "options forgotten" }, name));
            db.put_export(filled("export's name", name)?, options)?.then_some(()).ok_or_else(|| unknown(name))
        })
    }
}

fn unknown(name: &str) -> Error {
    Error::NotFound(format!("saved export \"{name}\""), "export --list")
}
