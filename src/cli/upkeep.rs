//! `backup`, `restore`, `verify`, `audit`, `doctor` and `accept-clock`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::output::{Output, ask_yes_or_no, is_interactive, say, with_bar};
use super::session::{credentials, sign_in};
use crate::clinic::{Action, Clinic, Error, RestoreRequest, RestoreRisk};
use crate::doctor::{self, State};
use crate::registry::{AuditRow, Home};
use crate::report::{Section, row};

#[derive(Args)]
pub struct Backup {
    /// Write this one file, and not one in the backup folder
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// From now on, the daily backups go here
    #[arg(long, conflicts_with = "output")]
    folder: Option<PathBuf>,
}

impl Backup {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::BackUp)?;
        let is_piped = self.output.as_ref().is_some_and(|path| path.as_os_str() == "-");
        ensure!(
            !is_piped || !(out.json || std::io::stdout().is_terminal()),
            "a backup is not text; name a file with -o"
        );
        let path = with_bar(&clinic.progress, || match self.output {
            Some(path) => clinic.back_up_to(&path).map(|()| path),
            None => clinic.back_up(self.folder.as_deref()),
        })?;
        out.done(json!({ "file": path.to_string_lossy() }), format_args!("Backed up to {}.", path.display()))
    }
}

#[derive(Args)]
pub struct Restore {
    file: PathBuf,
    /// Only check that it could be restored
    #[arg(long)]
    check: bool,
    /// Go on although no erased.txt lies beside the backup. Patients erased since it was made come back
    #[arg(long)]
    without_erasure_list: bool,
    /// Go on although the backup is of another clinic than the registry that it replaces
    #[arg(long)]
    other_clinic: bool,
}

impl Restore {
    pub fn run(self, out: Output) -> Result<()> {
        let (account, password) = credentials()?;
        let home = Home::from_environment()?;
        let flags =
            [(RestoreRisk::NoErasureList, self.without_erasure_list), (RestoreRisk::OtherClinic, self.other_clinic)];
        let accepted_risks = flags.into_iter().filter(|(_, is_given)| *is_given).map(|(risk, _)| risk).collect();
        let mut request =
            RestoreRequest { backup: self.file, account, password, is_dry_run: self.check, accepted_risks };
        loop {
            let (risk, explanation) = match Clinic::restore(&home, &request) {
                Err(Error::UnconfirmedRestore(risk, explanation)) => (risk, explanation),
                outcome => return out.done(json!({}), outcome?),
            };
            let flag = match risk {
                RestoreRisk::NoErasureList => "--without-erasure-list",
                RestoreRisk::OtherClinic => "--other-clinic",
            };
            ensure!(is_interactive(), "nothing was restored: {explanation}. To restore it anyway, add {flag}");
            ensure!(ask_yes_or_no(&format!("Note that {explanation}. Restore it anyway?"))?, "nothing was restored");
            request.accepted_risks.push(risk);
        }
    }
}

#[derive(Args)]
pub struct Audit {
    /// Only rows that hold each of these, such as a record number, an account, an action or 2027-01
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// How many rows
    #[arg(long, default_value_t = 50)]
    last: u32,
}

impl Audit {
    pub fn run(self, out: Output) -> Result<()> {
        let rows = sign_in(Action::Verify)?.audit_log(&self.words.join(" "), self.last)?;
        out.table(&rows, &AuditRow::HEADING, rows.iter().map(AuditRow::cells))
    }
}

pub fn verify(out: Output) -> Result<()> {
    let clinic = sign_in(Action::Verify)?;
    let faults = with_bar(&clinic.progress, || clinic.verify())?;
    out.show(json!({ "faults": faults }), || vec![Section::new("", faults.iter().map(|fault| row![fault]))])?;
    ensure!(faults.is_empty(), crate::registry::Error::Damaged("the registry".into()));
    say("The file, every recording and the audit chain are sound.");
    Ok(())
}

pub fn doctor(out: Output) -> Result<()> {
    let findings = doctor::examine(&Home::from_environment()?);
    out.show(&findings, || vec![doctor::section(&findings)])?;
    ensure!(findings.iter().all(|finding| finding.state != State::Fault), "mend each fault above");
    Ok(())
}

pub fn accept_clock(out: Output) -> Result<()> {
    let (account, password) = credentials()?;
    Clinic::accept_clock(&Home::from_environment()?, &account, &password)?;
    out.done(json!({}), crate::clinic::CLOCK_ACCEPTED)
}
