//! The calls that have no safe wrapper elsewhere, apart from those for signals and seccomp.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::Pid;
use rustix::thread::UnshareFlags;

/// The result of a C call that fails with -1.
pub fn checked(result: impl Into<i64>) -> Result<i64, Errno> {
    match result.into() {
        -1 => Err(errno(&io::Error::last_os_error())),
        value => Ok(value),
    }
}

pub fn errno(error: &io::Error) -> Errno {
    Errno::from_io_error(error).unwrap_or(Errno::IO)
}

/// Gives the child's id in the parent, and `None` in the child. Only for a process with one thread.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: `Confined::prepare` has made sure that there is no other thread, so no lock is held.
    let pid = unsafe { libc::fork() };
    checked(pid)?;
    Ok(Pid::from_raw(pid))
}

/// Leaves a forked process without running the destructors and exit handlers of the one that it copies.
pub fn exit(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

pub fn unshare(flags: UnshareFlags) -> Result<(), Errno> {
    debug_assert!(!flags.contains(UnshareFlags::FILES));
    // SAFETY: only unsharing the descriptor table could invalidate anything.
    unsafe { rustix::thread::unshare_unsafe(flags) }
}

/// Landlock's version, or 0 where it is missing or switched off.
pub fn landlock_version() -> i64 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory.
    checked(unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) })
        .unwrap_or(0)
}

/// Copies from another process, and gives how many bytes could be read.
pub fn read_memory(pid: u32, address: u64, into: &mut [u8]) -> Result<usize, Errno> {
    let local = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
    let remote = libc::iovec { iov_base: address as *mut libc::c_void, iov_len: into.len() };
    // SAFETY: `local` is a buffer of ours, and the kernel checks `remote`.
    let read = unsafe { libc::process_vm_readv(pid.cast_signed(), &local, 1, &remote, 1, 0) };
    checked(read as i64).map(|read| read as usize)
}

/// Connects to an address that is given as the bytes of a `sockaddr`.
pub fn connect(socket: BorrowedFd, address: &[u8]) -> Result<(), Errno> {
    // SAFETY: the kernel copies exactly these bytes.
    checked(unsafe { libc::connect(socket.as_raw_fd(), address.as_ptr().cast(), address.len() as u32) })
        .map(drop)
}

/// Brings up the loopback interface of the socket's network namespace.
pub fn loopback_up(socket: BorrowedFd) -> Result<(), Errno> {
    // SAFETY: all zeroes is a valid `ifreq`, and this request reads nothing else.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as libc::c_char, b'o' as libc::c_char]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as i16;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)).map(drop)
    }
}

/// Waits until one can be read or has closed, or the time has passed, and says which are ready.
pub fn wait_readable<const N: usize>(
    fds: [BorrowedFd; N],
    at_most: Option<Duration>,
) -> io::Result<[bool; N]> {
    let mut polled = fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
    match poll(&mut polled, at_most.and_then(|time| Timespec::try_from(time).ok()).as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(polled.map(|fd| !fd.revents().is_empty())),
        Err(error) => Err(error.into()),
    }
}
