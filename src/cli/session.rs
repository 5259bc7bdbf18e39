//! Who is calling: from the environment, or else by asking at the terminal.

use std::io::{BufRead, BufReader, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use zeroize::Zeroizing;

use crate::clinic::{Action, Clinic};
use crate::registry::{self, Home};

fn require_terminal(remedy: &str) -> Result<()> {
    ensure!(std::io::stdin().is_terminal(), "there is no terminal to ask at; {remedy}");
    Ok(())
}

pub fn account_name() -> Result<String> {
    if let Ok(name) = std::env::var("TREMORLAB_USER") {
        return Ok(name);
    }
    require_terminal("set TREMORLAB_USER to the account's name")?;
    eprint!("Account: ");
    Ok(std::io::stdin().lines().next().transpose()?.unwrap_or_default())
}

pub fn password_file() -> Option<PathBuf> {
    std::env::var_os("TREMORLAB_PASSWORD_FILE").map(PathBuf::from)
}

/// The first line of `file`; or without one, what is typed after `prompt`. `source` is how a script names the file.
pub fn secret(file: Option<&Path>, prompt: &str, source: &str) -> Result<Zeroizing<String>> {
    let Some(path) = file else {
        require_terminal(&format!("name a file that holds the {} with {source}", prompt.to_lowercase()))?;
        return Ok(rpassword::prompt_password(format!("{prompt}: "))?.into());
    };
    let line = std::fs::File::open(path).and_then(|file| BufReader::new(file.take(8192)).lines().next().transpose());
    Ok(line
        .map_err(|error| anyhow!("{source}: {} cannot be read: {error}", path.display()))?
        .unwrap_or_default()
        .into())
}

pub fn new_password(file: Option<&Path>, source: &str) -> Result<Zeroizing<String>> {
    let password = secret(file, "New password", source)?;
    ensure!(file.is_some() || secret(None, "Once more", source)? == password, "the two passwords differ; try again");
    Ok(password)
}

/// The account's name and its password.
pub fn credentials() -> Result<(String, Zeroizing<String>)> {
    Ok((account_name()?, secret(password_file().as_deref(), "Password", "TREMORLAB_PASSWORD_FILE")?))
}

/// Signs in, and refuses at once if the account may not do `action`.
pub fn sign_in(action: Action) -> Result<Clinic> {
    let home = Home::from_environment()?;
    ensure!(home.has_registry(), registry::Error::Missing(home.0));
    // Debian's sshd passes on only the variables that begin with LC_.
    let clinic = match ["TREMORLAB_TOKEN", "LC_TREMORLAB_TOKEN"].into_iter().find_map(|name| std::env::var(name).ok()) {
        Some(token) => Clinic::sign_in_with_token(&home, &token)?,
        None => {
            ensure!(
                crate::remote::account().is_none(),
                "no token came; add the SetEnv line that `tremorlab ssh add` printed to ~/.ssh/config"
            );
            let (name, password) = credentials()?;
            Clinic::sign_in(&home, &name, &password)?
        }
    };
    let clinic = clinic.with_worker(std::env::current_exe()?)?;
    clinic.check(action)?;
    if let Ok(Some(alert)) = clinic.get_backup_alert() {
        super::output::say(alert);
    }
    if Action::AddRecording.is_open_to(&clinic.account().roles) {
        for (patient, entry) in clinic.recover_captures()? {
            let (id, number) = (entry.recording.id, patient.details.number);
            super::output::say(format_args!(
                "Recording {id} of patient {number} was cut off. It is kept as incomplete; `recording withdraw` \
                    drops it."
            ));
        }
    }
    Ok(clinic)
}
