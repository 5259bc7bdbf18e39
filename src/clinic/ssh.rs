//! People's SSH keys, each tied to a forced command, and the tokens that sign their commands in.

use std::path::{Path, PathBuf};

use data_encoding::{BASE64, HEXLOWER};

use super::error::require;
use super::files::read_definition;
use super::{Action, Clinic, Error, Result, accounts, note};
use crate::registry::keys::{Keys, Slot};
use crate::registry::{Home, Registry, random_bytes};

/// An account's name in letters that no shell or file format treats specially.
fn tag(account: &str) -> String {
    HEXLOWER.encode(account.to_lowercase().as_bytes())
}

pub fn untagged(tag: &str) -> Option<String> {
    String::from_utf8(HEXLOWER.decode(tag.as_bytes()).ok()?).ok()
}

/// No account can have this name.
pub(super) fn token_slot(account: &str) -> String {
    format!("(token) {account}")
}

/// The type and the key, from OpenSSH's one line or PuTTY's export. Nothing else of the text is kept.
fn public_key(text: &str) -> Option<String> {
    let is_base64 =
        |line: &&str| line.trim().chars().all(|letter| letter.is_ascii_alphanumeric() || "+/=".contains(letter));
    let body = match text.contains("BEGIN SSH2 PUBLIC KEY") {
        true => {
            text.lines().map(str::trim).skip_while(|line| !line.starts_with("AAAA")).take_while(is_base64).collect()
        }
        false => text.split_whitespace().nth(1)?.to_owned(),
    };
    let key = BASE64.decode(body.as_bytes()).ok()?;
    let (length, rest) = key.split_first_chunk()?;
    let kind = std::str::from_utf8(rest.get(..u32::from_be_bytes(*length) as usize)?).ok()?;
    let is_plain = kind.chars().all(|letter| letter.is_ascii_alphanumeric() || "-@.".contains(letter));
    (is_plain && ["ssh-", "ecdsa-", "sk-"].iter().any(|start| kind.starts_with(start)))
        .then(|| format!("{kind} {body}"))
}

fn keys_file(chosen: Option<&Path>) -> Result<PathBuf> {
    let usual = || Some(directories::BaseDirs::new()?.home_dir().join(".ssh/authorized_keys"));
    let path = chosen
        .map(Into::into)
        .or_else(usual)
        .ok_or_else(|| Error::Refused("name the file of authorized keys".into()))?;
    crate::remote::require_local()?;
    // A link is followed, so that writing does not replace it.
    Ok(path.canonicalize().unwrap_or(path))
}

fn lines(path: &Path) -> Result<Vec<String>> {
    let text = if path.exists() {
        std::fs::read_to_string(path).map_err(|error| Error::in_file(path, error))?
    } else {
        String::new()
    };
    Ok(text.lines().map(Into::into).collect())
}

fn save(path: &Path, lines: &[String]) -> Result<()> {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty() && !folder.exists())
        .map(crate::os::private_folder)
        .transpose()?;
    require(!Home::holds(path), || format!("{} is part of a registry; name another file", path.display()))?;
    crate::atomic::write(path, |output| lines.iter().try_for_each(|line| writeln!(output, "{line}")))
        .map_err(|error| Error::in_file(path, error))
}

impl Clinic {
    /// Lets the key in as this account, and gives a new token, which is stored nowhere. An older one stops working.
    pub fn add_ssh_key(&self, account: &str, key_file: &Path, authorized_keys: Option<&Path>) -> Result<String> {
        let (path, key) = (keys_file(authorized_keys)?, public_key(&read_definition(key_file)?));
        let key = key.ok_or_else(|| {
            Error::in_file(key_file, "is no public key; give the .pub file, or PuTTYgen's \"Save public key\"")
        })?;
        let (home, program) = (self.registry.home.0.canonicalize()?, std::env::current_exe()?);
        let quoted = |path: &Path| {
            let text = path
                .to_str()
                .filter(|text| !text.contains(|letter: char| letter.is_control() || "\"'\\".contains(letter)));
            text.map(|text| format!("'{text}'"))
                .ok_or_else(|| Error::in_file(path, "has a quote or a backslash in its path; move it"))
        };
        let (home, program, secret) = (quoted(&home)?, quoted(&program)?, HEXLOWER.encode(&random_bytes::<20>()?));
        let slot = Slot::new(&secret, &self.registry.key)?;
        let (tag, lines) = self.write_with_keys(Action::ManageAccounts, |db, notes| {
            let (account, mut lines) = (accounts::named(db, account)?, lines(&path)?);
            require(!account.is_disabled, || "that account is disabled; set its password first".into())?;
            let (tag, body) = (tag(&account.name), key.split(' ').next_back().unwrap_or_default());
            lines.retain(|line| !(line.contains(body) && line.ends_with(&format!(" tremorlab-{tag}"))));
            // sshd obeys the first line that has the key, which might give a shell.
            require(!lines.iter().any(|line| line.contains(body)), || {
                format!("{} already has this key; remove its line, or use another key", path.display())
            })?;
            lines.push(format!(
                "restrict,pty,command=\"env TREMORLAB_HOME={home} {program} ssh-session {tag}\" {key} tremorlab-{tag}"
            ));
            notes.push(note(format!("account {}", account.id), format!("SSH key {key}, and a new token")));
            db.queue_key_slot(&token_slot(&account.name), Some(&slot))?;
            Ok((tag, lines))
        })?;
        save(&path, &lines)?;
        Ok(format!("{tag}.{secret}"))
    }

    /// Removes the account's token and its keys, and says how many keys there were.
    pub fn revoke_ssh(&self, account: &str, authorized_keys: Option<&Path>) -> Result<usize> {
        let path = keys_file(authorized_keys)?;
        let suffix = self.write_with_keys(Action::ManageAccounts, |db, notes| {
            let account = accounts::named(db, account)?;
            notes.push(note(format!("account {}", account.id), "SSH keys and token revoked"));
            db.queue_key_slot(&token_slot(&account.name), None)?;
            Ok(format!(" tremorlab-{}", tag(&account.name)))
        })?;
        let (revoked, kept): (Vec<_>, Vec<_>) = lines(&path)?.into_iter().partition(|line| line.ends_with(&suffix));
        if !revoked.is_empty() {
            save(&path, &kept)?;
        }
        Ok(revoked.len())
    }

    /// So that revoking also reaches a session that is open.
    pub(super) fn require_standing_key(&self) -> Result<()> {
        let Some(account) = crate::remote::account() else { return Ok(()) };
        require(Keys::load(&self.registry.home)?.has(&token_slot(account)), || {
            "your SSH access was revoked; ask an admin".into()
        })
    }

    pub fn sign_in_with_token(home: &Home, token: &str) -> Result<Self> {
        let refused = || Error::Refused("that token is wrong or revoked; ask an admin for a new one".into());
        let (name, secret) = token
            .trim()
            .split_once('.')
            .and_then(|(tag, secret)| Some((untagged(tag)?, secret)))
            .ok_or_else(refused)?;
        let slot_name = token_slot(&name);
        let key = super::sign_in::try_credential(home, &slot_name, |keys| keys.open(&slot_name, secret))?;
        let key = key.ok_or_else(refused)?;
        Self::enter(Registry::open(home, key)?, &name, "with a token")
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded_cases(256))]
    #[test]
    fn a_key_file_gives_a_type_and_a_key_and_nothing_more(before in "[a-z\",=-]{1,12}", after in "[ -~\n]{0,30}", bytes: [u8; 32]) {
        let body = BASE64.encode(&[b"\0\0\0\x0bssh-ed25519\0\0\0\x20".as_slice(), &bytes].concat());
        let putty = format!("---- BEGIN SSH2 PUBLIC KEY ----\r\nComment: \"x\"\r\n{}\r\n{}\r\n---- END SSH2 PUBLIC \
            KEY ----", &body[..64], &body[64..]);
        for text in [format!("{before} {body} {after}"), putty] {
            assert_eq!(public_key(&text), Some(format!("ssh-ed25519 {body}")));
        }
        assert_eq!(public_key(&after), None);
    }
}
