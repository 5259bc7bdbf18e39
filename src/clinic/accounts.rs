//! Setting up a registry, and managing its accounts.

use data_encoding::BASE32_NOPAD;
use strum::VariantArray;

use super::error::require;
use super::{Action, Clinic, Error, Result, filled, note, scales};
use crate::domain::{DrawingStyle, Role, Word};
use crate::registry::keys::{Keys, RECOVERY_SLOT, Slot};
use crate::registry::{Account, Db, Home, Registry, random_bytes};

/// What first set-up asks for.
pub struct Founding<'a> {
    pub clinic: &'a str,
    pub account: &'a str,
    pub password: &'a str,
}

/// Refuses a password that a dictionary attack on a stolen disk would find. `names` count as known to the attacker.
pub fn validate_password(password: &str, names: &[&str]) -> Result<()> {
    let is_long_enough = password.trim().chars().count() >= 8 && password.chars().count() <= 1024;
    require(is_long_enough, || "choose a password of at least 8 characters, besides spaces at its ends".into())?;
    let known_words = [names, &["tremorlab"]].concat();
    require(zxcvbn::zxcvbn(password, &known_words).score() >= zxcvbn::Score::Two, || {
        "that password is too easy to guess; choose a longer one, such as three unrelated words".into()
    })
}

fn account_name(name: &str) -> Result<&str> {
    let name = filled("account name", name)?;
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || " .-_@'".contains(c));
    require(is_plain, || "an account name may hold only letters, digits, spaces and . - _ @ '".into())?;
    Ok(name)
}

pub fn random_recovery_key() -> Result<String> {
    let letters = BASE32_NOPAD.encode(&random_bytes::<20>()?);
    Ok(letters.as_bytes().chunks(4).map(String::from_utf8_lossy).collect::<Vec<_>>().join("-"))
}

/// A recovery key is read back in any case and grouping. It has no 0, 1 or 8, so those are misread letters.
pub(super) fn recovery_password(typed: &str) -> String {
    let letters = typed.to_uppercase().replace('0', "O").replace('1', "I").replace('8', "B");
    letters.chars().filter(char::is_ascii_alphanumeric).collect()
}

pub(super) fn named(db: Db, name: &str) -> Result<Account> {
    db.account_named(name)?.ok_or_else(|| Error::NotFound(format!("account \"{name}\""), "user list"))
}

pub(super) fn disable(db: Db, account: &Account) -> Result<()> {
    db.set_disabled(account.id, true)?;
    db.queue_key_slot(&super::ssh::token_slot(&account.name), None)?;
    Ok(db.queue_key_slot(&account.name, None)?)
}

impl Clinic {
    /// Makes a registry whose first account holds every role. Also gives the recovery key, which is stored nowhere.
    pub fn found(home: &Home, founding: &Founding) -> Result<(Self, String)> {
        let (clinic, name) = (filled("clinic's name", founding.clinic)?, account_name(founding.account)?);
        validate_password(founding.password, &[name, clinic])?;
        let key = random_recovery_key()?;
        let (registry, account) = Registry::create(home, |registry| {
            let keys = Keys::empty()
                .with(name, Some(Slot::new(founding.password, &registry.key)?))
                .with(RECOVERY_SLOT, Some(Slot::new(&recovery_password(&key), &registry.key)?));
            registry.write(|db| {
                db.found_clinic(clinic)?;
                scales::install_built_in(db)?;
                let id = db.add_account(name, Role::VARIANTS)?;
                db.audit(id, "set-up", note(format!("account {id}"), name))?;
                keys.save(&registry.home)?;
                named(db, name)
            })
        })?;
        Ok((Self::of(registry, account), key))
    }

    /// Takes one from [`random_recovery_key`], once it has been written down. The old one stops working.
    pub fn set_recovery_key(&self, key: &str) -> Result<()> {
        let slot = Slot::new(&recovery_password(key), &self.registry.key)?;
        self.write_with_keys(Action::ManageAccounts, |db, notes| {
            notes.push(note("recovery key", "replaced"));
            Ok(db.queue_key_slot(RECOVERY_SLOT, Some(&slot))?)
        })
    }

    /// After someone has left: what they kept of the old key or the old `keys` file opens nothing written from now on.
    pub fn change_key(&mut self) -> Result<()> {
        self.log(Action::ManageAccounts, note("database key", "a new one was asked for"))?;
        Ok(self.registry.change_key(&self.progress)?)
    }

    pub fn accounts(&self) -> Result<Vec<Account>> {
        self.read(Action::ManageAccounts, |db| Ok(db.accounts()?))
    }

    pub fn add_account(&self, name: &str, roles: &[Role], password: &str) -> Result<()> {
        let name = account_name(name)?;
        validate_password(password, &[name])?;
        let slot = Slot::new(password, &self.registry.key)?;
        self.write_with_keys(Action::ManageAccounts, |db, notes| {
            require(!roles.is_empty(), || "give the account at least one role".into())?;
            require(db.account_named(name)?.is_none(), || format!("\"{name}\" is taken; choose another name"))?;
            notes.push(note(
                format!("account {}", db.add_account(name, roles)?),
                format!("added {name}: {}", in_words(roles)),
            ));
            Ok(db.queue_key_slot(name, Some(&slot))?)
        })
    }

    /// Anyone may change their own. An admin may set another's, which also enables a disabled account.
    pub fn set_password(&self, name: &str, password: &str) -> Result<()> {
        validate_password(password, &[name])?;
        let slot = Slot::new(password, &self.registry.key)?;
        let is_own = name.trim().to_lowercase() == self.account.name.to_lowercase();
        self.write_with_keys(if is_own { Action::OwnAccount } else { Action::ManageAccounts }, |db, notes| {
            let account = named(db, name)?;
            db.set_disabled(account.id, false)?;
            let enabled = if account.is_disabled { ", and enabled" } else { "" };
            notes.push(note(format!("account {}", account.id), format!("new password for {}{enabled}", account.name)));
            Ok(db.queue_key_slot(&account.name, Some(&slot))?)
        })
    }

    /// With no roles, the account is disabled and its password opens nothing.
    pub fn set_roles(&self, name: &str, roles: &[Role]) -> Result<()> {
        self.write_with_keys(Action::ManageAccounts, |db, notes| {
            let account = named(db, name)?;
            let is_another_admin =
                |one: &Account| one.id != account.id && !one.is_disabled && one.roles.contains(&Role::Admin);
            let has_admin = roles.contains(&Role::Admin) || db.accounts()?.iter().any(is_another_admin);
            require(has_admin, || "this is the last admin; make another account an admin first".into())?;
            let change = format!("{}: from {} to {}", account.name, account.roles_in_words(), in_words(roles));
            notes.push(note(format!("account {}", account.id), change));
            if roles.is_empty() { disable(db, &account) } else { Ok(db.set_roles(account.id, roles)?) }
        })
    }

    pub fn set_appearance(&mut self, theme: Option<&str>, style: Option<DrawingStyle>) -> Result<()> {
        self.account = self.write(Action::OwnAccount, |db, _| {
            db.set_appearance(self.account.id, theme, style)?;
            named(db, &self.account.name)
        })?;
        Ok(())
    }
}

fn in_words(roles: &[Role]) -> String {
    let held = Role::VARIANTS.iter().filter(|role| roles.contains(role));
    if roles.is_empty() { "disabled".into() } else { held.map(|role| role.word()).collect::<Vec<_>>().join(", ") }
}

impl Account {
    pub fn roles_in_words(&self) -> String {
        in_words(if self.is_disabled { &[] } else { &self.roles })
    }
}
