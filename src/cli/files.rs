//! The command that measures files, with no registry.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use rayon::prelude::*;
use serde_json::{Map, json};

use super::options::{FileHints, word};
use super::output::{Output, bar, say};
use crate::clinic::Error;
use crate::domain::Task;
use crate::domain::text::counted;
use crate::measure::Analysis;
use crate::measure::spiral::{Curve, Curves};
use crate::recording::file::{FileError, Part, select};
use crate::report::{Section, findings};
use strum::VariantArray;

#[derive(Args)]
pub struct Analyze {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What was drawn, unless the file's layout says so itself
    #[arg(long, value_parser = word::<Task>())]
    task: Task,
    /// With --json, also a tablet spiral's radius and residue
    #[arg(long)]
    curves: bool,
    #[command(flatten)]
    file: FileHints,
}

impl Analyze {
    /// A file that cannot be read does not stop the others.
    pub fn run(self, out: Output) -> Result<()> {
        let (mut failures, bar) = (0, bar(self.files.len()));
        // Results come out in order, a batch at a time.
        for paths in self.files.chunks(32 * rayon::current_num_threads()) {
            let outcomes: Vec<_> = paths.par_iter().map(|path| self.measure(path)).inspect(|_| bar.inc(1)).collect();
            for (path, outcome) in paths.iter().zip(outcomes) {
                match outcome {
                    Ok(parts) => bar.suspend(|| parts.iter().try_for_each(|part| show(out, path, part)))?,
                    Err(error) if self.files.len() == 1 => return Err(Error::in_file(path, error).into()),
                    Err(error) => {
                        bar.suspend(|| say(format_args!("tremorlab: {}", Error::in_file(path, error))));
                        failures += 1;
                    }
                }
            }
        }
        ensure!(failures == 0, "{} could not be read", counted(failures, "file"));
        Ok(())
    }

    fn measure(&self, path: &Path) -> Result<Vec<(Option<String>, Task, Analysis)>, FileError> {
        let hints = self.file.hints();
        let mut parts = crate::device::files::read(path, &hints, self.task)?;
        if hints.part.is_some() {
            parts = select(parts, self.task, None, hints.part.as_deref())?;
        }
        let measure = |Part { name, task, recorded, is_incomplete, .. }: Part| {
            let task = task.filter(|_| hints.part.is_none()).unwrap_or(self.task);
            let mut analysis = recorded.analyse(task);
            for curve in Curve::VARIANTS.iter().filter(|_| self.curves && task == Task::Spiral) {
                analysis.series.extend(
                    Curves::default().of(&recorded.track(), &[*curve]).map(|values| (curve.to_string(), values)),
                );
            }
            if is_incomplete {
                analysis.quality.add_issue(crate::measure::quality::RecordingIssue::Incomplete);
            }
            (name, task, analysis)
        };
        Ok(parts.into_iter().map(measure).collect())
    }
}

fn show(out: Output, path: &Path, (part, task, analysis): &(Option<String>, Task, Analysis)) -> Result<()> {
    let mut object = Map::from_iter([("file".into(), json!(path.to_string_lossy()))]);
    object.extend(part.iter().map(|part| ("part".into(), json!(part))).chain([("task".into(), json!(task))]));
    object.extend(findings::json(analysis));
    out.show(object, || {
        let part = part.as_ref().map(|part| format!(", part {part}")).unwrap_or_default();
        let length = if analysis.duration_s > 0.0 { format!(", {:.0} s", analysis.duration_s) } else { String::new() };
        let title = format!("{}{part}: {task}{length}", path.display());
        let summary = Section::new(title, findings::sentences(analysis).into_iter().map(|sentence| vec![sentence]));
        [summary].into_iter().chain(findings::measures(analysis)).collect()
    })
}
