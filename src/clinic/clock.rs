//! Refuses to work by a clock that has gone back.

use super::{Action, Clinic, Error, Result, note};
use crate::domain::{Moment, now};
use crate::registry::{Db, Home};

/// Clocks are corrected by a few minutes in the ordinary way.
const CLOCK_GRACE: chrono::TimeDelta = chrono::TimeDelta::minutes(15);

pub const CLOCK_ACCEPTED: &str = "The clock is accepted. Check the dates of what was filed while it was wrong.";

/// A clock that has gone back would file visits under wrong dates.
pub(super) fn check_clock(db: Db) -> Result<()> {
    let Some(last) = db.last_audited()?.filter(|last| *last > now() + CLOCK_GRACE) else { return Ok(()) };
    let [clock, last] = [now(), last].map(|at: Moment| at.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M"));
    Err(Error::Refused(format!(
        "this computer's clock says {clock}, but the registry was last used at {last}. Set the clock. If it is right \
        now and was wrong then, an admin runs `tremorlab accept-clock`, or finds it in the palette at sign-in"
    )))
}

impl Clinic {
    /// Lets work go on after a clock that ran ahead has been put right.
    pub fn accept_clock(home: &Home, name: &str, password: &str) -> Result<()> {
        Self::of_account(Self::unlock(home, name, password)?, name)?.log(Action::AcceptClock, note("", ""))
    }
}
