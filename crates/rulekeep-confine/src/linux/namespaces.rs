//! User namespaces, where they work: masks over unreadable files, and a network of the command's own.

use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::mount::mount_bind;
use rustix::net::{AddressFamily, SocketType, socket};
use rustix::process::{WaitOptions, getegid, geteuid, waitpid};
use rustix::thread::UnshareFlags;

use super::sys;

/// What the namespaces are for.
pub struct Wanted<'a> {
    pub masked: &'a [PathBuf],
    pub network: bool,
    pub temp: &'a Path,
}

impl Wanted<'_> {
    pub fn is_any(&self) -> bool {
        self.network || !self.masked.is_empty()
    }

    /// Tries it all in a child. Some systems grant the namespace and then refuse what is done in it.
    pub fn is_possible(&self) -> io::Result<bool> {
        let Some(pid) = sys::fork()? else { sys::exit(i32::from(self.enter().is_err())) };
        Ok(waitpid(Some(pid), WaitOptions::empty())?
            .is_some_and(|(_, status)| status.exit_status() == Some(0)))
    }

    pub fn enter(&self) -> io::Result<()> {
        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        let mut flags = UnshareFlags::NEWUSER;
        flags.set(UnshareFlags::NEWNET, self.network);
        flags.set(UnshareFlags::NEWNS, !self.masked.is_empty());
        sys::unshare(flags)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
        if self.network {
            sys::loopback_up(socket(AddressFamily::INET, SocketType::DGRAM, None)?.as_fd())?;
        }
        if self.masked.is_empty() {
            return Ok(());
        }
        // The mounts keep the file alive after its name is gone.
        let unreadable =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o000)).tempfile_in(self.temp)?;
        Ok(self.masked.iter().try_for_each(|path| mount_bind(unreadable.path(), path))?)
    }
}
