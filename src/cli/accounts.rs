//! `init` and `user`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;
use zeroize::Zeroizing;

use super::options::word;
use super::output::{Output, say};
use super::session::{self, sign_in};
use crate::clinic::{Action, Clinic, Founding};
use crate::domain::Role;
use crate::registry::{self, Home};
use crate::report::{Section, row};

#[derive(Args)]
pub struct Init {
    /// The clinic's name
    #[arg(long, default_value = "Clinic")]
    clinic: String,
}

impl Init {
    pub fn run(self, out: Output) -> Result<()> {
        let home = Home::from_environment()?;
        ensure!(!home.has_registry(), registry::Error::Exists(home.0));
        let account = session::account_name()?;
        let password = session::new_password(session::password_file().as_deref(), "TREMORLAB_PASSWORD_FILE")?;
        let (_, key) =
            Clinic::found(&home, &Founding { clinic: &self.clinic, account: &account, password: &password })?;
        say(format_args!("Made the registry in {}.", home.0.display()));
        show_key(&key, out)
    }
}

fn show_key(key: &str, out: Output) -> Result<()> {
    say("Keep this recovery key away from the computer. It is the only way in if every password is lost:");
    out.show(json!({ "recovery_key": key }), || vec![Section::new("", [row![key]])])
}

#[derive(Args)]
pub struct Credentials {
    name: String,
    /// A file whose first line is the account's new password
    #[arg(long, value_name = "F")]
    new_password_file: Option<PathBuf>,
}

impl Credentials {
    fn password(&self) -> Result<Zeroizing<String>> {
        session::new_password(self.new_password_file.as_deref(), "--new-password-file")
    }
}

#[derive(Args)]
pub struct Roles {
    /// One or more
    #[arg(long, required = true, value_delimiter = ',', value_parser = word::<Role>())]
    role: Vec<Role>,
}

#[derive(Subcommand)]
pub enum User {
    /// Add an account
    Add {
        #[command(flatten)]
        account: Credentials,
        #[command(flatten)]
        roles: Roles,
    },
    /// List accounts
    List,
    /// Replace an account's roles
    Roles {
        name: String,
        #[command(flatten)]
        roles: Roles,
    },
    /// Set a password. This also enables a disabled account
    Password(Credentials),
    /// Stop an account from signing in
    Disable { name: String },
    /// Print a new recovery key. The old one stops working
    RecoveryKey,
    /// Give the registry a new key, after someone has left. No password changes
    ChangeKey,
    /// Set how long a screen may be idle before it locks
    LockAfter { minutes: u32 },
    /// Set a password with the recovery key
    Recover {
        #[command(flatten)]
        account: Credentials,
        /// A file whose first line is the recovery key
        #[arg(long, value_name = "F")]
        recovery_key_file: Option<PathBuf>,
    },
}

impl User {
    pub fn run(self, out: Output) -> Result<()> {
        let admin = || sign_in(Action::ManageAccounts);
        match self {
            Self::Add { account, roles } => admin()?.add_account(&account.name, &roles.role, &account.password()?)?,
            Self::Roles { name, roles } => admin()?.set_roles(&name, &roles.role)?,
            Self::Password(account) => {
                sign_in(Action::OwnAccount)?.set_password(&account.name, &account.password()?)?
            }
            Self::Disable { name } => admin()?.set_roles(&name, &[])?,
            Self::Recover { account, recovery_key_file } => {
                let key = session::secret(recovery_key_file.as_deref(), "Recovery key", "--recovery-key-file")?;
                Clinic::recover(&Home::from_environment()?, &key, &account.name, &account.password()?)?;
            }
            Self::ChangeKey => {
                let mut clinic = admin()?;
                super::output::with_bar(&clinic.progress.clone(), || clinic.change_key())?
            }
            Self::LockAfter { minutes } => {
                let clinic = admin()?;
                clinic.update_settings(&registry::Settings { lock_minutes: minutes, ..clinic.get_settings()? })?
            }
            Self::RecoveryKey => {
                let (clinic, key) = (admin()?, crate::clinic::random_recovery_key()?);
                // If it cannot be shown, the old one must go on working.
                return show_key(&key, out).and_then(|()| Ok(clinic.set_recovery_key(&key)?));
            }
            Self::List => {
                let accounts = admin()?.accounts()?;
                return out.table(
                    &accounts,
                    &["Account", "Roles"],
                    accounts.iter().map(|one| row![one.name, one.roles_in_words()]),
                );
            }
        }
        out.done(json!({}), "Done.")
    }
}
