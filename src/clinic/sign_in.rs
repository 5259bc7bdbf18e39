//! Signing in with a password or the recovery key.

use super::accounts::{recovery_password, validate_password};
use super::error::require;
use super::{Action, Clinic, Error, Result, jobs, note};
use crate::domain::dates::format_moment;
use crate::domain::text::counted;
use crate::registry::keys::{Key, Keys, RECOVERY_SLOT};
use crate::registry::{Home, Registry};

/// Stands for any name that has no slot. The name itself is never stored, since it may be a mistyped password.
const UNKNOWN_SLOT: &str = "(unknown account)";

/// Runs `open` on the keys file. A failure is counted against `slot_name`, and delays its next attempt.
pub(super) fn try_credential(
    home: &Home,
    slot_name: &str,
    open: impl FnOnce(&Keys) -> Option<Key>,
) -> Result<Option<Key>> {
    let keys = Keys::load(home)?;
    let slot_name = if keys.has(slot_name) { slot_name.to_lowercase() } else { UNKNOWN_SLOT.into() };
    Ok(home.throttle_sign_in(&slot_name, || open(&keys))?)
}

impl Clinic {
    pub fn sign_in(home: &Home, name: &str, password: &str) -> Result<Self> {
        Self::enter(Self::unlock(home, name, password)?, name, "with a password")
    }

    pub(super) fn unlock(home: &Home, name: &str, password: &str) -> Result<Registry> {
        let key = try_credential(home, name.trim(), |keys| keys.open(name.trim(), password))?;
        Ok(Registry::open(home, key.ok_or(Error::SignIn)?)?)
    }

    /// Gives an account a new password, and signs it in.
    pub fn recover(home: &Home, recovery_key: &str, name: &str, new_password: &str) -> Result<Self> {
        validate_password(new_password, &[name])?;
        let key =
            try_credential(home, RECOVERY_SLOT, |keys| keys.open(RECOVERY_SLOT, &recovery_password(recovery_key)))?
                .ok_or_else(|| Error::Refused("that is not this registry's recovery key; check each group".into()))?;
        let clinic = Self::enter(Registry::open(home, key)?, name, "with the recovery key")?;
        clinic.set_password(name, new_password)?;
        Ok(clinic)
    }

    pub(super) fn of_account(registry: Registry, name: &str) -> Result<Self> {
        let is_key_owner = crate::remote::account().is_none_or(|owner| owner == name.trim().to_lowercase());
        require(is_key_owner, || "this SSH key belongs to another account; sign in as that one".into())?;
        let account = registry.read(|db| db.account_named(name))?.ok_or(Error::SignIn)?;
        Ok(Self::of(registry, account))
    }

    /// `method` says how the account signed in, for the audit log.
    pub(super) fn enter(registry: Registry, name: &str, method: &str) -> Result<Self> {
        let clinic = Self::of_account(registry, name)?;
        clinic.registry.home.remove_abandoned_drafts();
        clinic.audit_failed_sign_ins()?;
        clinic.write(Action::SignIn, |db, notes| {
            notes.push(note("", method));
            if db.adopt_method()? { jobs::queue_rescore(db, clinic.account.id) } else { Ok(()) }
        })?;
        Ok(clinic)
    }

    /// Each row is under the account that was tried, or else under the one that is signing in.
    fn audit_failed_sign_ins(&self) -> Result<()> {
        self.registry.home.drain_sign_in_failures(|slot_name, failures| {
            let detail = format!(
                "{} as {slot_name}, from {} to {}",
                counted(failures.unaudited_count as usize, "failed attempt"),
                format_moment(failures.first_unaudited_at),
                format_moment(failures.last_at),
            );
            self.write(Action::SignIn, |db, _| {
                let account_id = db.account_named(slot_name)?.map_or(self.account.id, |account| account.id);
                Ok(db.audit(account_id, "sign-in-failed", note("", detail))?)
            })
        })
    }
}
