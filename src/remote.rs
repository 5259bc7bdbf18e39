//! A person who comes in through SSH may use the registry, and no file or device of this computer.

use std::io;
use std::path::Path;
use std::sync::OnceLock;

static ACCOUNT: OnceLock<String> = OnceLock::new();

/// For the rest of this process. `account` is the one that their key was set up for.
pub fn confine(account: String) {
    ACCOUNT.get_or_init(|| account);
}

pub fn account() -> Option<&'static str> {
    ACCOUNT.get().map(String::as_str)
}

pub fn require_local() -> io::Result<()> {
    let refusal = "through SSH, this computer's files and devices are out of reach; in a command, name the file -";
    account().map_or(Ok(()), |_| Err(io::Error::new(io::ErrorKind::PermissionDenied, refusal)))
}

/// Call it before anything is done with a path that a user named.
pub fn admit(path: &Path) -> io::Result<()> {
    if path == Path::new("-") { Ok(()) } else { require_local() }
}
