//! Why the clinic did not do something.

use super::Action;
use crate::domain::scale::ScaleError;
use crate::model::{ModelFileError, Shortfall};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("wrong account name or password. An admin, or the recovery key, can set a new password")]
    SignIn,
    #[error("this account is disabled; an admin can enable it")]
    Disabled,
    #[error("this needs the {} role; an admin can grant it", .0.roles_in_words())]
    Forbidden(Action),
    #[error("there is no {0}; check it against `tremorlab {1}`")]
    NotFound(String, &'static str),
    #[error("there are too few ratings to learn from: it takes {0}")]
    TooFewRatings(Shortfall),
    /// With an explanation of the risk.
    #[error("{1}")]
    UnconfirmedRestore(super::RestoreRisk, String),
    /// The message gives the cause and the remedy.
    #[error("{0}")]
    Refused(String),
    #[error("{path}: {problem}")]
    File { path: String, problem: String },
    #[error(transparent)]
    Scale(#[from] ScaleError),
    #[error(transparent)]
    ModelFile(#[from] ModelFileError),
    #[error(transparent)]
    Registry(#[from] crate::registry::Error),
    #[error(transparent)]
    Device(#[from] crate::device::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Stopped(#[from] crate::progress::Stopped),
    #[error("a job's stored steps cannot be read ({0}); start it afresh")]
    Step(#[from] serde_json::Error),
}

impl Error {
    pub fn in_file(path: &std::path::Path, problem: impl ToString) -> Self {
        Self::File { path: path.display().to_string(), problem: problem.to_string() }
    }
}

pub(super) fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Refused(otherwise())) }
}
