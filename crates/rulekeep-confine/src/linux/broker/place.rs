//! Resolves a path as the kernel would for the caller, to a folder that is held open and a name in it.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags, Stat, openat, openat2, statat};
use rustix::io::Errno;

use super::caller::Caller;
use crate::backend::sys::errno;

const MOST_SYMLINKS: usize = 40;

/// A name in a folder. The judge is asked about `path`, and the call is made on `folder` and `name`,
/// so no symlink can come between the two.
pub struct Place {
    pub path: PathBuf,
    pub folder: OwnedFd,
    pub name: OsString,
    /// What is there now.
    pub stat: Option<Stat>,
    /// It was spelled with a final slash, so only a folder will do.
    pub as_folder: bool,
}

impl Place {
    /// `follow` says whether a symlink in the last place is followed.
    pub fn find(caller: Caller, spelled: &Path, follow: bool) -> Result<Self, Errno> {
        let bytes = spelled.as_os_str().as_bytes();
        let as_folder = bytes.ends_with(b"/") || bytes.ends_with(b"/.");
        let follow = follow || bytes.ends_with(b"/.");
        // Most paths hold no symlink, and one call proves it.
        if !spelled.components().any(|part| part == Component::ParentDir) {
            match Self::at(spelled.components().collect(), as_folder) {
                Ok(place) if follow && place.kind() == Some(FileType::Symlink) => {}
                Err(Errno::LOOP) => {}
                found => return found,
            }
        }
        Self::at(real_path(caller, spelled, follow)?, as_folder)
    }

    fn at(path: PathBuf, as_folder: bool) -> Result<Self, Errno> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let folder =
            openat2(CWD, path.parent().unwrap_or(&path), flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?;
        let name = path.file_name().unwrap_or(OsStr::new(".")).to_owned();
        let stat = match statat(&folder, &name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => None,
            stat => Some(stat?),
        };
        let place = Self { path, folder, name, stat, as_folder };
        if as_folder && place.stat.is_some() && !place.is_folder() { Err(Errno::NOTDIR) } else { Ok(place) }
    }

    pub fn kind(&self) -> Option<FileType> {
        self.stat.map(|stat| FileType::from_raw_mode(stat.st_mode))
    }

    pub fn is_folder(&self) -> bool {
        self.kind() == Some(FileType::Directory)
    }

    /// Takes hold of what is there, without opening or following it.
    pub fn pin(&self) -> Result<OwnedFd, Errno> {
        openat(&self.folder, &self.name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
    }
}

/// The device and inode of a file that has more names than one.
pub fn shared_inode(stat: &Stat) -> Option<(u64, u64)> {
    (stat.st_nlink > 1 && FileType::from_raw_mode(stat.st_mode) != FileType::Directory)
        .then_some((stat.st_dev, stat.st_ino))
}

/// The path without symlinks or `..`. Its last part need not exist.
fn real_path(caller: Caller, spelled: &Path, follow: bool) -> Result<PathBuf, Errno> {
    let parts = |path: &Path| path.iter().rev().map(OsStr::to_owned).collect::<Vec<_>>();
    let (mut real, mut ahead, mut symlinks) = (PathBuf::new(), parts(spelled), 0);
    while let Some(part) = ahead.pop() {
        match part.as_bytes() {
            b"." => continue,
            b".." => drop(real.pop()),
            b"self" | b"thread-self" if real == Path::new("/proc") => real = caller.proc_folder(),
            _ => real.push(part),
        }
        if ahead.is_empty() && !follow {
            break;
        }
        match std::fs::symlink_metadata(&real).map_err(|error| errno(&error)) {
            Ok(metadata) if metadata.is_symlink() => {
                symlinks += 1;
                if symlinks > MOST_SYMLINKS {
                    return Err(Errno::LOOP);
                }
                let target = std::fs::read_link(&real).map_err(|error| errno(&error))?;
                // A descriptor's link to a pipe or a removed file leads to no path.
                if real.starts_with("/proc") && real.with_file_name(&target).symlink_metadata().is_err() {
                    return Err(Errno::NOENT);
                }
                real.pop();
                ahead.extend(parts(&target));
            }
            Ok(metadata) if !metadata.is_dir() && !ahead.is_empty() => return Err(Errno::NOTDIR),
            Err(error) if error != Errno::NOENT || !ahead.is_empty() => return Err(error),
            _ => {}
        }
    }
    Ok(real)
}
