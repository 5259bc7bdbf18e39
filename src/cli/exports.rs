//! `export` and `push`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use clap::{ArgGroup, Args};
use serde_json::json;

use super::options::{DateArgument, resolve_date, within, word};
use super::output::{Output, say, with_bar};
use super::session::{secret, sign_in};
use crate::clinic::{Action, Clinic};
use crate::domain::Task;
use crate::exchange::fhir_server::Server;
use crate::exchange::tables::Rows;
use crate::registry::{ExportFormat, ExportOptions};
use crate::report::row;

#[derive(Args)]
#[command(group = ArgGroup::new("aim").required(true).multiple(true)
    .args(["output", "preview", "save", "list", "forget"]))]
pub struct Export {
    /// [default: as the file's name ends, or else csv]
    #[arg(long, value_parser = word::<ExportFormat>())]
    format: Option<ExportFormat>,
    /// What one row of csv or xlsx holds [default: value]
    #[arg(long, value_parser = word::<Rows>())]
    rows: Option<Rows>,
    /// With names, record numbers, birth dates and true dates
    #[arg(long)]
    identified: bool,
    /// Only this study's patients
    #[arg(long)]
    study: Option<String>,
    /// Only this patient
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Only from this true date on. It needs --identified or --preview, as do --to and --last-month
    #[arg(long, value_name = "DATE")]
    from: Option<DateArgument>,
    /// Only up to and including this true date
    #[arg(long, value_name = "DATE")]
    to: Option<DateArgument>,
    /// Only the calendar month before this one
    #[arg(long, conflicts_with_all = ["from", "to"])]
    last_month: bool,
    /// Only from this date on, as the pseudonymised export gives dates
    #[arg(long, value_name = "DATE")]
    shifted_from: Option<DateArgument>,
    /// Only up to and including this date, as the pseudonymised export gives dates
    #[arg(long, value_name = "DATE")]
    shifted_to: Option<DateArgument>,
    /// Only these tasks, and no bedside scale
    #[arg(long, value_delimiter = ',', value_parser = word::<Task>())]
    task: Vec<Task>,
    /// Only say how much there would be
    #[arg(long)]
    preview: bool,
    /// Keep these options under a name
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    /// Start from the options kept under this name
    #[arg(long, value_name = "NAME")]
    saved: Option<String>,
    /// List the saved exports
    #[arg(long, conflicts_with_all = ["output", "preview", "save", "forget"])]
    list: bool,
    /// Remove a saved export
    #[arg(long, value_name = "NAME", conflicts_with_all = ["output", "preview", "save"])]
    forget: Option<String>,
    /// - is standard output. bids, redcap and reports make a folder, or with - or NAME.zip one archive
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

impl Export {
    /// What is given takes the place of what was saved.
    fn to_options(&self, saved: Option<ExportOptions>, clinic: &Clinic) -> Result<ExportOptions> {
        let named = self.output.as_deref().and_then(ExportFormat::named_by).filter(|_| saved.is_none());
        let saved = saved.unwrap_or_default();
        let has_dates = self.from.is_some() || self.to.is_some();
        Ok(ExportOptions {
            format: self.format.or(named).unwrap_or(saved.format),
            rows: self.rows.unwrap_or(saved.rows),
            is_identified: self.identified || saved.is_identified,
            study: self.study.clone().or(saved.study),
            patient: self.patient.clone(),
            from: resolve_date(&self.from, clinic)?.or(saved.from),
            to: resolve_date(&self.to, clinic)?.or(saved.to),
            shifted_from: resolve_date(&self.shifted_from, clinic)?.or(saved.shifted_from),
            shifted_to: resolve_date(&self.shifted_to, clinic)?.or(saved.shifted_to),
            is_last_month: self.last_month || (saved.is_last_month && !has_dates),
            tasks: if self.task.is_empty() { saved.tasks } else { self.task.clone() },
        })
    }

    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::Export)?;
        if self.list {
            let saved = clinic.saved_exports()?;
            return out.table(&saved, &["Name", "Holds"], saved.iter().map(|one| row![one.name, one.options]));
        }
        if let Some(name) = &self.forget {
            return clinic.save_export(name, None).map_err(Into::into).and_then(|()| out.done(json!({}), "Forgotten."));
        }
        let options =
            &self.to_options(self.saved.as_ref().map(|name| clinic.saved_export(name)).transpose()?, &clinic)?;
        if let Some(name) = &self.save {
            let old = clinic.saved_export(name).map(|old| format!(" It was: {old}.")).unwrap_or_default();
            clinic.save_export(name, Some(options))?;
            say(format_args!("Saved as \"{name}\": {options}.{old}"));
        }
        if self.preview {
            say(with_bar(&clinic.progress, || clinic.preview_export(options))?);
        } else if let Some(path) = &self.output {
            let (ending, own) = (path.extension().unwrap_or_default().to_string_lossy().to_lowercase(), options.format);
            let is_misnamed = ["csv", "tsv", "xlsx", "json", "zip", "pdf", "backup"].contains(&&*ending);
            ensure!(
                !is_misnamed || ending == own.extension(),
                "{own} is no .{ending} file; change the name, or give --format"
            );
            let is_shown = path.as_os_str() == "-" && std::io::stdout().is_terminal();
            let is_text = ["csv", "json"].contains(&options.format.extension());
            ensure!(
                is_text || !is_shown,
                "a terminal cannot show {}; name a file with -o, or redirect it",
                options.format
            );
            say(with_bar(&clinic.progress, || clinic.export(options, path))?);
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Push {
    /// Its base address. Plain HTTP works only on this computer's loopback
    #[arg(value_name = "URL")]
    server: String,
    /// A file whose first line is the server's bearer token
    #[arg(long, value_name = "F")]
    token_file: Option<PathBuf>,
    /// With names, record numbers, birth dates and true dates
    #[arg(long)]
    identified: bool,
    /// Only this study's patients
    #[arg(long)]
    study: Option<String>,
    /// How long to wait for each answer
    #[arg(long, default_value_t = 30.0, value_parser = within(0.1..=600.0), value_name = "SECONDS")]
    timeout: f64,
}

impl Push {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::Push)?;
        let token = self.token_file.map(|file| secret(Some(&file), "Token", "--token-file")).transpose()?;
        let server = Server::new(&self.server, token, Duration::from_secs_f64(self.timeout))?;
        let pushed = with_bar(&clinic.progress, || clinic.push(&server, self.identified, self.study))?;
        out.done(&pushed, &pushed)?;
        ensure!(pushed.waiting == 0, "the outbox is not empty; mend the cause, and push again");
        Ok(())
    }
}
