//! `ssh`, and the forced command that it sets up.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};
use serde_json::json;

use super::output::{Output, say};
use super::session::sign_in;
use super::{Arguments, Command};
use crate::clinic::{Action, untagged};
use crate::domain::text::counted;
use crate::report::{Section, row};

#[derive(Subcommand)]
pub enum SshCommand {
    /// Let a person's key reach tremorlab and nothing else, and print their token
    Add {
        account: String,
        /// Their public key, from OpenSSH or PuTTY
        key: PathBuf,
        /// [default: ~/.ssh/authorized_keys]
        #[arg(long, value_name = "FILE")]
        authorized_keys: Option<PathBuf>,
    },
    /// Remove an account's keys and its token
    Revoke {
        account: String,
        #[arg(long, value_name = "FILE")]
        authorized_keys: Option<PathBuf>,
    },
}

impl SshCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ManageAccounts)?;
        match self {
            Self::Add { account, key, authorized_keys } => {
                let token = clinic.add_ssh_key(&account, &key, authorized_keys.as_deref())?;
                say("Their key now opens tremorlab. For commands, they put this line in their ~/.ssh/config. It is \
                        shown only now.");
                out.show(json!({ "token": token }), || {
                    vec![Section::new("", [row![format!("SetEnv LC_TREMORLAB_TOKEN={token}")]])]
                })
            }
            Self::Revoke { account, authorized_keys } => {
                let keys = clinic.revoke_ssh(&account, authorized_keys.as_deref())?;
                out.done(
                    json!({ "keys": keys }),
                    format_args!("Revoked their token, and removed {}.", counted(keys, "key")),
                )
            }
        }
    }
}

/// A new command is closed to SSH until it is listed here.
fn needs_only_the_registry(command: &Command) -> bool {
    use Command::*;
    matches!(
        command,
        Report(_)
            | Export(_)
            | Audit(_)
            | Verify
            | Settings(_)
            | Diagnosis(_)
            | Patient(_)
            | Recording(_)
            | Battery(_)
            | Today(_)
            | Visit(_)
            | Medication(_)
            | Compare(_)
            | Cohort(_)
            | Challenge(_)
            | Correction(_)
            | Consent(_)
            | Scale(_)
            | Rating(_)
            | Round(_)
            | Rate(_)
            | Agreement(_)
            | Train(_)
            | Jobs(_)
            | Model(_)
    )
}

/// Runs what the person typed after the host's name. No shell ever reads it.
pub fn serve(tag: &str) -> Result<()> {
    crate::remote::confine(untagged(tag).context("this key's line is damaged; run `tremorlab ssh add` again")?);
    let typed = std::env::var("SSH_ORIGINAL_COMMAND").unwrap_or_default();
    let words = shlex::split(&typed).context("a quote in the command is not closed")?;
    let words = words.into_iter().skip_while(|word| word == "tremorlab");
    let Arguments { command, json } = Arguments::parse_from(["tremorlab".into()].into_iter().chain(words));
    ensure!(command.iter().all(needs_only_the_registry), "that command works only at the clinic's own computer");
    super::run(command, Output { json })
}
