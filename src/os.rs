//! Everything that only Unix has.

use std::fs::{DirBuilder, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Access, AtFlags, CWD, Mode, OFlags, XattrFlags};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// Makes a folder that only its owner can enter.
pub fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    std::fs::set_permissions(path, Permissions::from_mode(0o700))
}

/// Makes a rename within `folder` survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// The same for many new files, in one wait.
pub fn sync_disk(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

/// Leaves the terminal's session and gives way to every other program. Call it before any thread starts.
pub fn go_to_background() {
    // Either fails only where it is already so.
    rustix::process::setsid().ok();
    rustix::process::setpriority_process(None, 19).ok();
    // Linux shares the processor between sessions before it looks at their priorities.
    std::fs::write("/proc/self/autogroup", "19").ok();
}

/// Raises the flag when the process is asked to end. Asking again ends it at once.
pub fn on_interrupt(flag: &Arc<AtomicBool>) -> io::Result<()> {
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, flag.clone())?;
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(())
}

/// Calls `end` when the process is asked to end, or its terminal goes away.
pub fn on_hang_up(end: impl Fn() + Clone + Send + 'static) -> io::Result<()> {
    let (mut signals, on_signal) = (signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?, end.clone());
    std::thread::spawn(move || signals.forever().for_each(|_| on_signal()));
    // A process outside the terminal's foreground group gets no SIGHUP.
    std::thread::spawn(move || {
        while poll(&mut [PollFd::new(&io::stdin(), PollFlags::empty())], None).is_err() {}
        end();
    });
    Ok(())
}

/// Makes a new file that only its owner can read.
pub fn private_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

/// Creates a file in `directory` that has no name, and that only its owner can read. FAT and network file systems
/// refuse.
pub fn create_anonymous_file(directory: &Path) -> io::Result<File> {
    // Naming the file later goes through this directory.
    Path::new("/proc/self/fd").metadata()?;
    Ok(rustix::fs::open(directory, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::RUSR | Mode::WUSR)?.into())
}

pub fn link_anonymous_file(file: &File, path: &Path) -> io::Result<()> {
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(rustix::fs::linkat(CWD, source, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

pub fn set_extended_attribute(path: &Path, name: &str, value: &[u8; 32]) -> io::Result<()> {
    Ok(rustix::fs::setxattr(path, name, value, XattrFlags::empty())?)
}

pub fn get_extended_attribute(path: &Path, name: &str) -> Option<[u8; 32]> {
    let mut value = [0; 32];
    rustix::fs::getxattr(path, name, &mut value).ok().map(|_| value)
}

/// Whether nobody but its owner can enter the folder.
pub fn is_private(folder: &Path) -> bool {
    folder.metadata().is_ok_and(|found| found.mode() & 0o077 == 0)
}

pub fn may_use(device: &str) -> bool {
    rustix::fs::access(device, Access::READ_OK | Access::WRITE_OK).is_ok()
}

pub fn free_bytes(folder: &Path) -> io::Result<u64> {
    Ok(rustix::fs::statvfs(folder).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))?)
}

pub fn share_a_disk(one: &Path, other: &Path) -> bool {
    one.metadata().ok().zip(other.metadata().ok()).is_some_and(|(one, other)| one.dev() == other.dev())
}
