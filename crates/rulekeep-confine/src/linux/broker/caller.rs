//! The thread whose call is being brokered: its memory, folder and descriptors.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::backend::sys::{errno, read_memory};

const PAGE: u64 = 4096;
const LONGEST_PATH: usize = libc::PATH_MAX as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Caller(pub u32);

impl Caller {
    pub fn bytes(self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        if length > 0 && read_memory(self.0, address, &mut bytes)? < length {
            return Err(Errno::FAULT);
        }
        Ok(bytes)
    }

    /// Reads `N` 64-bit numbers.
    pub fn words<const N: usize>(self, address: u64) -> Result<[i64; N], Errno> {
        let bytes = self.bytes(address, 8 * N)?;
        let words = bytes.as_chunks().0;
        Ok(std::array::from_fn(|index| i64::from_ne_bytes(words[index])))
    }

    pub fn string(self, mut address: u64) -> Result<OsString, Errno> {
        let mut text = Vec::new();
        while text.len() < LONGEST_PATH {
            // The next page may not be mapped.
            let length = (PAGE - address % PAGE).min(256);
            let block = self.bytes(address, length as usize)?;
            let end = block.iter().position(|&b| b == 0);
            text.extend(&block[..end.unwrap_or(block.len())]);
            if end.is_some() {
                return Ok(OsString::from_vec(text));
            }
            address += length;
        }
        Err(Errno::NAMETOOLONG)
    }

    /// The path made absolute, from a folder's descriptor or the working folder.
    pub fn absolute(self, folder: i32, path: &OsStr) -> Result<PathBuf, Errno> {
        if path.as_bytes().starts_with(b"/") {
            return Ok(path.into());
        }
        let start = std::fs::read_link(self.link_to(folder)).map_err(|_| Errno::BADF)?;
        if start.is_absolute() { Ok(start.join(path)) } else { Err(Errno::NOTDIR) }
    }

    /// Takes hold of what a descriptor names, without opening it.
    pub fn pin(self, fd: i32) -> Result<OwnedFd, Errno> {
        rustix::fs::open(self.link_to(fd), OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
            .map_err(|_| Errno::BADF)
    }

    /// The caller's own socket, shared as by `dup`.
    pub fn socket(self, fd: i32) -> Result<OwnedFd, Errno> {
        let process = Pid::from_raw(self.status("Tgid:", 10)?.cast_signed()).ok_or(Errno::SRCH)?;
        pidfd_getfd(pidfd_open(process, PidfdFlags::empty())?, fd, PidfdGetfdFlags::empty())
    }

    pub fn umask(self) -> Result<Mode, Errno> {
        self.status("Umask:", 8).map(Mode::from_raw_mode)
    }

    /// What `/proc/self` is to the caller.
    pub fn proc_folder(self) -> PathBuf {
        Path::new("/proc").join(self.0.to_string())
    }

    fn link_to(self, fd: i32) -> String {
        if fd == libc::AT_FDCWD {
            format!("/proc/{}/cwd", self.0)
        } else {
            format!("/proc/{}/fd/{fd}", self.0)
        }
    }

    fn status(self, field: &str, radix: u32) -> Result<u32, Errno> {
        let status = std::fs::read(self.proc_folder().join("status")).map_err(|error| errno(&error))?;
        let status = String::from_utf8_lossy(&status);
        let value = status.lines().find_map(|line| line.strip_prefix(field));
        value.and_then(|value| u32::from_str_radix(value.trim(), radix).ok()).ok_or(Errno::IO)
    }
}
