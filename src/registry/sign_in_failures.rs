//! Failed sign-ins. Without a key they cannot reach the audit log, so a plain file holds them until the next success.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Error, Home, Result};
use crate::domain::{Moment, now};

pub(super) const FILE_NAME: &str = "sign-in-failures.json";
const LOCK: &str = "sign-in";
/// The delay doubles with each consecutive failure.
const FIRST_DELAY: Duration = Duration::from_millis(250);
const MAX_DELAY: Duration = Duration::from_secs(30);

/// The failures of one key slot.
#[derive(Clone, Serialize, Deserialize)]
pub struct SignInFailures {
    consecutive_count: u32,
    pub unaudited_count: u32,
    pub first_unaudited_at: Moment,
    pub last_at: Moment,
}

type FailuresBySlot = BTreeMap<String, SignInFailures>;

impl SignInFailures {
    fn get_remaining_delay(&self) -> Duration {
        let delay = FIRST_DELAY.saturating_mul(2u32.saturating_pow(self.consecutive_count - 1)).min(MAX_DELAY);
        delay.saturating_sub((now() - self.last_at).to_std().unwrap_or_default())
    }
}

impl Home {
    /// Runs `open` once the delay that earlier failures of `slot_name` have earned is over, and counts its failure.
    pub fn throttle_sign_in<T>(&self, slot_name: &str, open: impl FnOnce() -> Option<T>) -> Result<Option<T>> {
        let get_failures = || -> Result<_> {
            Ok(self.load_failures()?.remove(slot_name).filter(|failures| failures.consecutive_count > 0))
        };
        let has_failed_before = get_failures()?.is_some();
        let mut _slot_lock = None;
        if has_failed_before {
            // Guesses in parallel would otherwise share one delay.
            _slot_lock = Some(self.lock(&format!("{LOCK}-{}", &blake3::hash(slot_name.as_bytes()).to_hex()[..8]))?);
            std::thread::sleep(get_failures()?.map_or(Duration::ZERO, |failures| failures.get_remaining_delay()));
        }
        let opened = open();
        if opened.is_none() || has_failed_before {
            self.update_failures(|all| {
                let at = now();
                let empty =
                    SignInFailures { consecutive_count: 0, unaudited_count: 0, first_unaudited_at: at, last_at: at };
                let failures = all.entry(slot_name.into()).or_insert(empty);
                if opened.is_some() {
                    failures.consecutive_count = 0;
                    return Ok::<_, Error>(());
                }
                if failures.unaudited_count == 0 {
                    failures.first_unaudited_at = at;
                }
                failures.consecutive_count = failures.consecutive_count.saturating_add(1);
                failures.unaudited_count = failures.unaudited_count.saturating_add(1);
                failures.last_at = at;
                Ok(())
            })?;
        }
        Ok(opened)
    }

    /// Passes each slot with unaudited failures to `audit`, and forgets them once it has succeeded.
    pub fn drain_sign_in_failures<E: From<Error>>(
        &self,
        audit: impl Fn(&str, &SignInFailures) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.load_failures()?.values().all(|failures| failures.unaudited_count == 0) {
            return Ok(());
        }
        self.update_failures(|all| {
            for (slot_name, failures) in all.iter_mut().filter(|(_, failures)| failures.unaudited_count > 0) {
                audit(slot_name, failures)?;
                failures.unaudited_count = 0;
            }
            Ok(())
        })
    }

    /// A damaged file counts as empty, since it must not lock the clinic out.
    fn load_failures(&self) -> Result<FailuresBySlot> {
        Ok(serde_json::from_slice(&self.read(FILE_NAME)?).unwrap_or_default())
    }

    fn update_failures<E: From<Error>>(
        &self,
        update: impl FnOnce(&mut FailuresBySlot) -> Result<(), E>,
    ) -> Result<(), E> {
        let _lock = self.lock(LOCK)?;
        let mut all = self.load_failures()?;
        update(&mut all)?;
        all.retain(|_, failures| failures.consecutive_count > 0 || failures.unaudited_count > 0);
        let write = |output: &mut dyn std::io::Write| serde_json::to_writer(output, &all).map_err(std::io::Error::from);
        Ok(crate::atomic::write(&self.0.join(FILE_NAME), write).map_err(Error::from)?)
    }
}

#[test]
fn the_delay_doubles_with_each_failure_up_to_a_limit() {
    // A failure in the future has had none of its delay yet.
    let at = now() + chrono::TimeDelta::hours(1);
    let get_delay_s = |consecutive_count| {
        let failures = SignInFailures { consecutive_count, unaudited_count: 0, first_unaudited_at: at, last_at: at };
        failures.get_remaining_delay().as_secs_f64()
    };
    assert_eq!([1, 2, 5, 8, 1000].map(get_delay_s), [0.25, 0.5, 4.0, 30.0, 30.0]);
}
