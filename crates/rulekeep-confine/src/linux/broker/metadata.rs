//! Calls that change a file's mode, owner, times, attributes or size.
//!
//! Landlock does not hold most of these, so the broker always makes them, even on free paths.

use std::ffi::OsString;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use rulekeep_core::intent::{Content, FileIntent, Touch};
use rustix::fs::{self, AtFlags, CWD, FileType, Gid, Mode, OFlags, Timestamps, Uid, XattrFlags};
use rustix::io::Errno;

use super::Broker;
use super::calls::Subject;
use super::listener::Reply;
use super::place::{Place, shared_inode};
use crate::backend::sys::errno;

/// An owner or group that is left as it is.
const UNCHANGED: u32 = u32::MAX;

pub enum Change {
    Mode(u32),
    Owner(u32, u32),
    Times(Timestamps),
    SetAttribute(OsString, Vec<u8>, u32),
    RemoveAttribute(OsString),
    Size(u64),
}

impl Broker {
    pub(super) fn change(&mut self, subject: &Subject, change: &Change) -> Result<Reply, Errno> {
        let (file, path) = self.pin(subject)?;
        let stat = fs::fstat(&file)?;
        // A pipe or a removed file has no path that a rule could protect.
        if path.is_absolute() && stat.st_nlink > 0 {
            let intent = match change {
                Change::Size(0) => FileIntent {
                    content: Some(Content::Whole(String::new())),
                    ..FileIntent::new(Touch::Write, path)
                },
                Change::Size(_) => FileIntent::new(Touch::Write, path),
                _ => FileIntent::new(Touch::Metadata, path),
            };
            self.permit(vec![intent], shared_inode(&stat))?;
        } else {
            self.listener.still_waits(self.id)?;
        }
        apply(change, &link_to(&file), FileType::from_raw_mode(stat.st_mode)).map(|()| Reply::Done)
    }

    /// Takes hold of the file, so that the one that is judged is the one that is changed.
    fn pin(&self, subject: &Subject) -> Result<(OwnedFd, PathBuf), Errno> {
        let descriptor = match *subject {
            Subject::Descriptor(fd @ 0..) => fd,
            Subject::Descriptor(_) => return Err(Errno::BADF),
            Subject::Path { at, flags } => match self.caller.string(at.address)? {
                path if !path.is_empty() => {
                    let follow = flags & libc::AT_SYMLINK_NOFOLLOW == 0;
                    let place = Place::find(self.caller, &self.caller.absolute(at.folder, &path)?, follow)?;
                    return Ok((place.pin()?, place.path));
                }
                _ if flags & libc::AT_EMPTY_PATH != 0 => at.folder,
                _ => return Err(Errno::NOENT),
            },
        };
        let file = self.caller.pin(descriptor)?;
        let path = std::fs::read_link(link_to(&file)).map_err(|error| errno(&error))?;
        Ok((file, path))
    }
}

/// A path that leads to exactly this file, even if it is a symlink.
pub fn link_to(file: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

fn apply(change: &Change, link: &str, kind: FileType) -> Result<(), Errno> {
    match *change {
        Change::Mode(_) if kind == FileType::Symlink => Err(Errno::OPNOTSUPP),
        Change::Mode(mode) => fs::chmod(link, Mode::from_raw_mode(mode)),
        Change::Owner(user, group) => {
            let user = (user != UNCHANGED).then(|| Uid::from_raw(user));
            fs::chown(link, user, (group != UNCHANGED).then(|| Gid::from_raw(group)))
        }
        Change::Times(ref times) => fs::utimensat(CWD, link, times, AtFlags::empty()),
        Change::SetAttribute(ref name, ref value, flags) => {
            fs::setxattr(link, name, value, XattrFlags::from_bits_retain(flags))
        }
        Change::RemoveAttribute(ref name) => fs::removexattr(link, name),
        Change::Size(size) => match kind {
            FileType::RegularFile => {
                fs::ftruncate(fs::open(link, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, size)
            }
            FileType::Directory => Err(Errno::ISDIR),
            _ => Err(Errno::INVAL),
        },
    }
}
