//! The commands: arguments in, text or JSON out.

mod accounts;
mod corrections;
mod devices;
mod exports;
mod files;
mod learning;
mod manual;
mod models;
mod options;
mod output;
mod patients;
mod rating;
mod record;
mod recordings;
mod reports;
mod rounds;
mod scans;
mod session;
mod sessions;
mod settings;
mod simulate;
mod ssh;
mod upkeep;
mod visits;
mod workstation;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::registry::Home;
use output::Output;

/// Measures tremor, and learns a clinic's rating scales from its own raters.
///
/// With no command, opens the workstation. Without a terminal, the account comes from TREMORLAB_USER and its password
/// from the file named by TREMORLAB_PASSWORD_FILE. TREMORLAB_HOME chooses the registry's folder.
#[derive(Parser)]
#[command(name = "tremorlab", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print only JSON on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Open the workstation on a throwaway synthetic clinic
    Demo(workstation::Demo),
    /// List, choose and check tablets, wearables and trackers; print templates
    Devices(devices::Devices),
    /// Record from a device to a file; needs no registry
    Record(record::Record),
    /// List and add examination protocols
    #[command(subcommand)]
    Protocol(devices::ProtocolCommand),
    /// Measure recordings in files; needs no registry
    Analyze(files::Analyze),
    /// Write a synthetic drawing to try things on
    Simulate(simulate::Simulate),
    /// Validate a learner on any table of features; needs no registry
    Evaluate(learning::Evaluate),
    /// Rater agreement, from a table or from the registry
    Agreement(rating::Agreement),
    /// Make the registry and its first account, and print the recovery key
    Init(accounts::Init),
    /// Add and change accounts
    #[command(subcommand)]
    User(accounts::User),
    /// Show the clinic's settings, or set its date order
    Settings(settings::SettingsCommand),
    /// List and extend the clinic's diagnosis codes
    #[command(subcommand)]
    Diagnosis(settings::DiagnosisCommand),
    /// Set up and revoke people's SSH keys
    #[command(subcommand)]
    Ssh(ssh::SshCommand),
    #[command(hide = true)]
    SshSession { tag: String },
    /// Add, import, find and show patients
    #[command(subcommand)]
    Patient(patients::PatientCommand),
    /// File drawings under a patient
    Import(recordings::Import),
    /// File the recordings that a table lists, all or none
    Manifest(recordings::Manifest),
    /// The day's list
    Today(visits::On),
    /// Open a visit, set its treatment, and show its checklist
    Visit(visits::VisitCommand),
    /// A patient's drugs, and their levodopa equivalent
    #[command(subcommand)]
    Medication(visits::MedicationCommand),
    /// Better, worse or within day-to-day variation: two visits side by side
    Compare(visits::Compare),
    /// Who has worsened, and who is overdue
    Cohort(visits::CohortCommand),
    /// Try a stimulator's settings, and rank them
    #[command(subcommand)]
    Programming(sessions::ProgrammingCommand),
    /// Time a levodopa challenge, and show the improvement
    #[command(subcommand)]
    Challenge(sessions::ChallengeCommand),
    /// Move a recording, merge two patients, or undo
    #[command(subcommand)]
    Correction(corrections::CorrectionCommand),
    /// Record consent, or its withdrawal, for many patients at once
    Consent(corrections::Consent),
    /// Remove a patient for good
    Erase(corrections::Erase),
    /// Review, and then file, a folder of paper spirals
    Scans(scans::Scans),
    /// A visit's wearable tasks: left, right, the visit before, controls and scores
    Battery(scans::Battery),
    /// Show or withdraw a recording, or record that a task could not be done
    #[command(subcommand)]
    Recording(recordings::RecordingCommand),
    /// List, show and add rating scales
    #[command(subcommand)]
    Scale(rating::ScaleCommand),
    /// Enter, import or withdraw bedside assessments and existing ratings
    #[command(subcommand, alias = "ratings")]
    Rating(rating::RatingCommand),
    /// Plan blind rating
    #[command(subcommand)]
    Round(rounds::RoundCommand),
    /// Rate blind, without the screens
    #[command(subcommand)]
    Rate(rounds::Rate),
    /// Queue the training of a model
    Train(models::Train),
    /// List, follow, cancel and retry background jobs
    Jobs(models::Jobs),
    /// List, compare, activate and share models
    #[command(subcommand)]
    Model(models::ModelCommand),
    /// A patient, a visit, the cohort or a model, as text, HTML or PDF
    Report(reports::Report),
    /// Write the cohort, pseudonymised unless --identified
    Export(exports::Export),
    /// Send what is new or corrected to a FHIR server, pseudonymised unless --identified
    Push(exports::Push),
    /// Show the latest rows of the audit log
    Audit(upkeep::Audit),
    /// Write an encrypted backup now. One is also made each day
    Backup(upkeep::Backup),
    /// Put a backup in place of the registry, which is set aside
    Restore(upkeep::Restore),
    /// Check the terminal, permissions, disk, backups and devices; needs no password
    Doctor,
    /// Go on after a clock that ran ahead has been put right
    AcceptClock,
    /// Check the registry's file, the recordings' hashes and the audit chain
    Verify,
    /// List every measure, with its unit
    Measures,
    /// Print a shell's completions
    Completions(manual::Completions),
    /// Write the man pages into a folder
    Man(manual::Man),
    #[command(hide = true)]
    Worker,
}

/// Exits with 0 when done, 1 on failure and 2 for a wrong call.
pub fn main() -> ExitCode {
    // A panic's own message could quote a patient's data.
    std::panic::set_hook(Box::new(|panic| {
        let place = crate::report::or_dash(panic.location());
        output::say(format_args!(
            "tremorlab: a fault stopped it at {place}; please report this. What was saved is safe."
        ));
    }));
    let matches = Arguments::command().get_matches();
    let Arguments { command, json } = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match output::ask_before_replacing(&matches).and_then(|()| run(command, Output { json })) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // A reader such as `head` has all that it wanted.
            if !output::is_closed_pipe(&error) {
                output::say(format_args!("tremorlab: {error}"));
            }
            ExitCode::FAILURE
        }
    }
}

fn run(command: Option<Command>, out: Output) -> Result<()> {
    let Some(command) = command else { return workstation::open() };
    match command {
        Command::Demo(command) => command.run(),
        Command::Devices(command) => command.run(out),
        Command::Record(command) => command.run(out),
        Command::Protocol(command) => command.run(out),
        Command::Analyze(command) => command.run(out),
        Command::Simulate(command) => command.run(),
        Command::Evaluate(command) => command.run(out),
        Command::Agreement(command) => command.run(out),
        Command::Init(command) => command.run(out),
        Command::Settings(command) => command.run(out),
        Command::Diagnosis(command) => command.run(out),
        Command::Ssh(command) => command.run(out),
        Command::SshSession { tag } => ssh::serve(&tag),
        Command::User(command) => command.run(out),
        Command::Patient(command) => command.run(out),
        Command::Import(command) => command.run(out),
        Command::Manifest(command) => command.run(out),
        Command::Today(on) => on.list(out),
        Command::Visit(command) => command.run(out),
        Command::Medication(command) => command.run(out),
        Command::Compare(command) => command.run(out),
        Command::Cohort(command) => command.run(out),
        Command::Programming(command) => command.run(out),
        Command::Challenge(command) => command.run(out),
        Command::Correction(command) => command.run(out),
        Command::Consent(command) => command.run(out),
        Command::Erase(command) => command.run(out),
        Command::Scans(command) => command.run(out),
        Command::Battery(command) => command.run(out),
        Command::Recording(command) => command.run(out),
        Command::Scale(command) => command.run(out),
        Command::Rating(command) => command.run(out),
        Command::Round(command) => command.run(out),
        Command::Rate(command) => command.run(out),
        Command::Train(command) => command.run(out),
        Command::Jobs(command) => command.run(out),
        Command::Model(command) => command.run(out),
        Command::Report(command) => command.run(out),
        Command::Export(command) => command.run(out),
        Command::Push(command) => command.run(out),
        Command::Audit(command) => command.run(out),
        Command::Backup(command) => command.run(out),
        Command::Restore(command) => command.run(out),
        Command::Doctor => upkeep::doctor(out),
        Command::AcceptClock => upkeep::accept_clock(out),
        Command::Verify => upkeep::verify(out),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
        Command::Measures => manual::measures(out),
        Command::Worker => Ok(crate::clinic::worker::serve(&Home::from_environment()?)?),
    }
}

#[test]
fn the_arguments_are_consistent() {
    Arguments::command().debug_assert();
}
