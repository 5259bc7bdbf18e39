//! Bytes to samples: a pure decoder and a simulator for each wire protocol, over thin transports.
//!
//! No driver has met real hardware. Knows nothing of patients.

pub mod bench;
pub mod checks;
pub mod files;
mod listing;
mod rig;
pub mod serial;
pub mod simulator;
pub mod tablet;

pub use listing::Listed;
pub use rig::{Ending, Plan, Rig};

use crate::recording::{Sample, Stream};

pub const UDEV_RULE: &str = include_str!("70-tremorlab.rules");

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "this account may not open {0}. Run `tremorlab devices udev | sudo tee /etc/udev/rules.d/70-tremorlab.rules` \
         and `sudo usermod -aG dialout,plugdev $USER`, plug it in again, and log in again"
    )]
    Permission(String),
    #[error("{0} is in use; close the other program or session that has it")]
    Busy(String),
    #[error("{0} is not there; plug it in")]
    Absent(String),
    #[error("{0} stopped answering; check its cable and its power")]
    Lost(String),
    #[error("nothing on {port} answered as {kind} at {bauds} baud; check the kind, the cable and the power")]
    NoAnswer { port: String, kind: String, bauds: String },
    #[error("nothing came from the device; for a tablet, check that its own pen is used")]
    NothingCame,
    /// The message gives the cause and the remedy.
    #[error("{0}")]
    Unusable(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// An open device.
trait Source: Send {
    /// Their sites are filled in by the rig.
    fn streams(&self) -> Vec<Stream>;

    /// Waits briefly, and adds what has arrived. An error ends the device's part.
    fn read(&mut self, out: &mut Vec<Sample>) -> Result<()>;

    /// What the operator should know.
    fn notices(&self) -> Vec<String>;
}
