//! Putting a backup in the registry's place, without undoing an erasure, a refusal or a revocation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use uuid::Uuid;
use zeroize::Zeroizing;

use super::accounts::{disable, recovery_password};
use super::error::require;
use super::sign_in::try_credential;
use super::ssh::token_slot;
use super::{Action, Clinic, Error, Result, erasure, note};
use crate::atomic::get_parent;
use crate::domain::dates::format_moment;
use crate::domain::text::counted;
use crate::domain::{Purpose, Word, now};
use crate::registry::keys::{Key, Keys, RECOVERY_SLOT};
use crate::registry::{self, Account, BackupState, ClinicIdentity, Db, Home, Registry, read_erasure_list};

#[derive(Clone)]
pub struct RestoreRequest {
    pub backup: PathBuf,
    /// An admin, now and when the backup was made.
    pub account: String,
    /// Their password then, or the recovery key.
    pub password: Zeroizing<String>,
    /// Does everything but replace the registry.
    pub is_dry_run: bool,
    pub accepted_risks: Vec<RestoreRisk>,
}

/// What a restore stops for, until a person has accepted it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RestoreRisk {
    OtherClinic,
    NoErasureList,
}

/// The part of the current registry that going back in time must not undo.
struct CarriedState {
    clinic: ClinicIdentity,
    erased_ids: Vec<Uuid>,
    refusals: Vec<(Uuid, Purpose)>,
    accounts: Vec<Account>,
    redcap_instances: Vec<(Uuid, Uuid, u32)>,
}

enum CurrentRegistry {
    /// There is none, or it is damaged.
    Unreadable,
    /// An old password must not let someone who has left turn back time.
    AccessDenied,
    Readable(CarriedState),
}

impl RestoreRequest {
    fn open_key(&self, keys: &Keys) -> Option<Key> {
        let recover = || keys.open(RECOVERY_SLOT, &recovery_password(&self.password));
        keys.open(self.account.trim(), &self.password).or_else(recover)
    }

    fn inspect_current_registry(&self, home: &Home) -> Result<CurrentRegistry> {
        let read = || {
            let Some(key) = try_credential(home, self.account.trim(), |keys| self.open_key(keys))? else {
                return Ok(CurrentRegistry::AccessDenied);
            };
            Clinic::of_account(Registry::open(home, key)?, &self.account)?.read(Action::BackUp, |db| {
                Ok(CurrentRegistry::Readable(CarriedState {
                    clinic: db.get_clinic_identity()?,
                    erased_ids: db.list_erased_ids()?,
                    refusals: db.refusals()?,
                    accounts: db.accounts()?,
                    redcap_instances: db.list_instances()?,
                }))
            })
        };
        match read() {
            Err(Error::Registry(error)) if !matches!(error, registry::Error::Newer) => Ok(CurrentRegistry::Unreadable),
            outcome => outcome,
        }
    }

    fn open_backup(&self, draft: &Home) -> Result<Clinic> {
        draft.unpack(&self.backup)?;
        let key = self.open_key(&Keys::load(draft)?).ok_or_else(|| {
            Error::Refused("wrong account name or password; give those of that day, or its recovery key".into())
        })?;
        let clinic = Clinic::of_account(Registry::open(draft, key)?, &self.account)?;
        clinic.check(Action::BackUp)?;
        require(clinic.verify()?.is_empty(), || "that backup fails verification; try an earlier one".into())?;
        Ok(clinic)
    }

    fn require_accepted(&self, risk: RestoreRisk, explanation: String) -> Result<()> {
        if self.accepted_risks.contains(&risk) { Ok(()) } else { Err(Error::UnconfirmedRestore(risk, explanation)) }
    }
}

impl CarriedState {
    fn apply(&self, db: Db, restorer: &Account) -> Result<()> {
        for (patient, purpose) in &self.refusals {
            db.refuse(*patient, *purpose, restorer.id)?;
        }
        for instance in &self.redcap_instances {
            db.reserve_instance(*instance)?;
        }
        for current in &self.accounts {
            let Some(restored) = db.account_named(&current.name)? else { continue };
            db.set_roles(restored.id, &current.roles)?;
            if current.is_disabled {
                disable(db, &restored)?;
            }
        }
        Ok(())
    }
}

const NO_ERASURE_LIST: &str = "no erased.txt lies beside the backup, so any patient erased since it was made would \
    come back. Copy that file from the backup folder or from the old registry's folder";

impl Clinic {
    /// Verifies the backup, erases from it whoever has been erased since, and only then puts it in place.
    pub fn restore(home: &Home, request: &RestoreRequest) -> Result<String> {
        crate::remote::require_local()?;
        let backup: &Path = &request.backup;
        require(backup.is_file(), || format!("{} is not a file; name one that ends in .backup", backup.display()))?;
        // A dry run must not keep the clinic's sessions out.
        let (current, staging_home) = if request.is_dry_run {
            (CurrentRegistry::Unreadable, Home(home.0.join("drill")))
        } else {
            (request.inspect_current_registry(home)?, home.clone())
        };
        let current_keys = Keys::load(home).ok();
        let replacement = staging_home.replacement()?;
        let mut restored = request.open_backup(&replacement.draft.0).map_err(|error| match error {
            Error::Registry(registry::Error::Damaged(_)) => registry::Error::BadBackup(backup.into()).into(),
            other => other,
        })?;

        let backup_state = BackupState::load(home)?;
        let clinic = restored.registry.read(|db| db.get_clinic_identity())?;
        let current_clinic = match &current {
            CurrentRegistry::Readable(carried) => Some(&carried.clinic),
            _ => backup_state.clinic.as_ref().filter(|_| home.has_registry()),
        };
        let mismatch = current_clinic.filter(|current_clinic| current_clinic.id != clinic.id).map(|current_clinic| {
            let [backup_name, current_name] =
                [&clinic, current_clinic].map(|clinic| format!("\"{}\" ({})", clinic.name, &clinic.id[..6]));
            format!("the backup is of the clinic {backup_name}, but the registry here is of {current_name}")
        });
        let is_same_clinic = home.has_registry() && mismatch.is_none();
        let carried = match current {
            CurrentRegistry::AccessDenied => {
                let cause = mismatch.map(|mismatch| format!("{mismatch}, and ")).unwrap_or_default();
                return Err(Error::Refused(format!(
                    "{cause}that password does not open the registry that is here. Give its recovery key, or restore \
                        into an empty folder named by TREMORLAB_HOME"
                )));
            }
            CurrentRegistry::Readable(carried) if is_same_clinic => Some(carried),
            _ => None,
        };

        let list_beside_backup = read_erasure_list(get_parent(backup))?;
        let mut risks = Vec::from_iter(mismatch.map(|explanation| (RestoreRisk::OtherClinic, explanation)));
        if list_beside_backup.is_none() && !is_same_clinic {
            risks.push((RestoreRisk::NoErasureList, NO_ERASURE_LIST.into()));
        }
        let mut erased_ids = BTreeSet::from_iter(carried.iter().flat_map(|carried| carried.erased_ids.clone()));
        erased_ids.extend(list_beside_backup.into_iter().chain(read_erasure_list(&home.0)?).flatten());
        let contents = restored.reapply_withdrawals(&erased_ids, carried.as_ref())?;
        if request.is_dry_run {
            let cautions: String = risks.iter().map(|(_, explanation)| format!(" Note that {explanation}.")).collect();
            return Ok(format!("The backup is sound, and holds {contents}. Nothing was changed.{cautions}"));
        }
        for (risk, explanation) in risks {
            request.require_accepted(risk, explanation)?;
        }

        let current_keys = current_keys.filter(|_| is_same_clinic);
        if let Some(current_keys) = &current_keys {
            restored.adopt_credentials(current_keys)?;
        }
        home.extend_erasure_list(restored.registry.read(|db| db.list_erased_ids())?)?;
        restored.registry.close()?;
        let old_directory = replacement.set_aside()?;
        let mut backup_state = BackupState { audit_head: None, clinic: Some(clinic), ..backup_state };
        backup_state.destinations.insert(get_parent(backup).canonicalize()?);
        backup_state.save(home)?;
        replacement.commit()?;

        let withdrawals = match carried {
            Some(_) => "Refusals of consent, roles and disabled accounts are as they are now.",
            None => "Consent and accounts are as they were then: enter any later withdrawal again.",
        };
        let credentials = if current_keys.is_some() { "the present ones" } else { "those of that day" };
        let old_directory = old_directory.map(|directory| format!(" What it replaced is in {}.", directory.display()));
        Ok(format!(
            "Restored {contents}. {withdrawals} Passwords, tokens and the recovery key are {credentials}.{}",
            old_directory.unwrap_or_default()
        ))
    }

    /// Returns what the registry then holds, in words.
    fn reapply_withdrawals(&self, erased_ids: &BTreeSet<Uuid>, carried: Option<&CarriedState>) -> Result<String> {
        // The clock is not checked, so that a backup from when it ran ahead can be restored.
        let contents = self.registry.write(|db| -> Result<_> {
            let made_at = format_moment(db.last_audited()?.unwrap_or_else(now));
            let count_before = db.count_patients()?;
            db.audit(self.account.id, Action::BackUp.word(), note("restored", ""))?;
            for patient in db.to_erase_again(erased_ids)? {
                erasure::erase(db, patient)?;
            }
            db.remember_erased(erased_ids)?;
            if let Some(carried) = carried {
                carried.apply(db, &self.account)?;
            }
            let count = db.count_patients()?;
            let erased = match count_before.saturating_sub(count) {
                0 => String::new(),
                erased_count => format!(", less {erased_count} erased since"),
            };
            Ok(format!("{} as of {made_at}{erased}", counted(count as usize, "patient")))
        })?;
        self.registry.apply_pending_key_slots()?;
        self.registry.try_scrub()?;
        Ok(contents)
    }

    /// A password, token, recovery key or database key that has been replaced may be in the hands of someone who left.
    fn adopt_credentials(&mut self, current_keys: &Keys) -> Result<()> {
        self.registry.write(|db| -> Result<_> {
            let adopt = |name: &str| db.queue_key_slot(name, current_keys.slot_for(name, &self.registry.key)?.as_ref());
            adopt(RECOVERY_SLOT)?;
            for account in db.accounts()?.into_iter().filter(|account| !account.is_disabled) {
                adopt(&account.name)?;
                adopt(&token_slot(&account.name))?;
            }
            Ok(())
        })?;
        self.registry.apply_pending_key_slots()?;
        Ok(self.registry.change_key(&Default::default())?)
    }
}
