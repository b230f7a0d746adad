//! The system calls that are brokered, and their arguments in one form.

use libc::{AT_FDCWD, AT_SYMLINK_NOFOLLOW, c_long};
use rustix::fs::{OFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::Errno;

use super::caller::Caller;
use super::listener::Notice;
use super::metadata::Change;

const SYS_FCHMODAT2: c_long = 452;
const LARGEST_ATTRIBUTE: usize = 65_536;

/// The calls that open a file, each with the position of its flags.
pub const OPENS: &[(c_long, u32)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

pub const ALWAYS: &[c_long] = &[
    libc::SYS_openat2,
    libc::SYS_mkdirat,
    libc::SYS_mknodat,
    libc::SYS_symlinkat,
    libc::SYS_linkat,
    libc::SYS_unlinkat,
    SYS_RENAMEAT,
    libc::SYS_renameat2,
    libc::SYS_truncate,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    libc::SYS_umask,
    libc::SYS_bind,
];

#[cfg(target_arch = "x86_64")]
const SYS_RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(target_arch = "aarch64")]
const SYS_RENAMEAT: c_long = 38;

/// Older forms that only x86-64 still has.
#[cfg(target_arch = "x86_64")]
pub const LEGACY: &[c_long] = &[
    libc::SYS_creat,
    libc::SYS_mkdir,
    libc::SYS_mknod,
    libc::SYS_symlink,
    libc::SYS_link,
    libc::SYS_unlink,
    libc::SYS_rmdir,
    libc::SYS_rename,
    libc::SYS_chmod,
    libc::SYS_chown,
    libc::SYS_lchown,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
];
#[cfg(target_arch = "aarch64")]
pub const LEGACY: &[c_long] = &[];

/// A path in the caller's memory, and the folder that it starts from.
#[derive(Clone, Copy)]
pub struct At {
    pub folder: i32,
    pub address: u64,
}

/// What a change of metadata is made to.
pub enum Subject {
    Descriptor(i32),
    Path { at: At, flags: i32 },
}

pub enum Call {
    Open { at: At, flags: OFlags, mode: u32, resolve: u64 },
    MakeFolder { at: At, mode: u32 },
    MakeNode { at: At, mode: u32 },
    Symlink { target: u64, at: At },
    Link { from: At, to: At, flags: i32 },
    Remove { at: At, flags: u32 },
    Rename { from: At, to: At, flags: u32 },
    Change(Subject, Change),
    Umask,
    Bind { socket: i32, address: Vec<u8> },
    Connect { socket: i32, address: Vec<u8> },
    Listen { socket: i32, backlog: i32 },
}

pub fn decode(notice: &Notice) -> Result<Call, Errno> {
    let caller = Caller(notice.pid);
    let [a, b, c, d, e, _] = notice.args;
    let at = |folder: u64, address| At { folder: folder as i32, address };
    let here = |address| At { folder: AT_FDCWD, address };
    let path = |at, flags: i32| Subject::Path { at, flags };
    let descriptor = Subject::Descriptor(a as i32);
    let open = |at, flags: u64, mode: u64| Call::Open {
        at,
        flags: OFlags::from_bits_retain(flags as u32),
        mode: mode as u32,
        resolve: 0,
    };
    let owner = |user: u64, group: u64| Change::Owner(user as u32, group as u32);
    let set_attribute = || match d as usize {
        size @ ..=LARGEST_ATTRIBUTE => {
            Ok(Change::SetAttribute(caller.string(b)?, caller.bytes(c, size)?, e as u32))
        }
        _ => Err(Errno::TOOBIG),
    };
    let remove_attribute = || caller.string(b).map(Change::RemoveAttribute);
    let address = || match c as u32 as usize {
        length if length <= size_of::<libc::sockaddr_storage>() => caller.bytes(b, length),
        _ => Err(Errno::INVAL),
    };
    Ok(match notice.number {
        libc::SYS_openat => open(at(a, b), c, d),
        libc::SYS_openat2 => {
            let [flags, mode, resolve] = caller.words(c)?;
            let flags = OFlags::from_bits_retain(flags as u32);
            Call::Open { at: at(a, b), flags, mode: mode as u32, resolve: resolve as u64 }
        }
        libc::SYS_mkdirat => Call::MakeFolder { at: at(a, b), mode: c as u32 },
        libc::SYS_mknodat => Call::MakeNode { at: at(a, b), mode: c as u32 },
        libc::SYS_symlinkat => Call::Symlink { target: a, at: at(b, c) },
        libc::SYS_linkat => Call::Link { from: at(a, b), to: at(c, d), flags: e as i32 },
        libc::SYS_unlinkat => Call::Remove { at: at(a, b), flags: c as u32 },
        SYS_RENAMEAT => Call::Rename { from: at(a, b), to: at(c, d), flags: 0 },
        libc::SYS_renameat2 => Call::Rename { from: at(a, b), to: at(c, d), flags: e as u32 },
        libc::SYS_truncate => Call::Change(path(here(a), 0), Change::Size(b)),
        libc::SYS_fchmod => Call::Change(descriptor, Change::Mode(b as u32)),
        libc::SYS_fchmodat => Call::Change(path(at(a, b), 0), Change::Mode(c as u32)),
        SYS_FCHMODAT2 => Call::Change(path(at(a, b), d as i32), Change::Mode(c as u32)),
        libc::SYS_fchown => Call::Change(descriptor, owner(b, c)),
        libc::SYS_fchownat => Call::Change(path(at(a, b), e as i32), owner(c, d)),
        libc::SYS_utimensat if b == 0 => Call::Change(descriptor, times(caller, c, 1)?),
        libc::SYS_utimensat => Call::Change(path(at(a, b), d as i32), times(caller, c, 1)?),
        libc::SYS_setxattr => Call::Change(path(here(a), 0), set_attribute()?),
        libc::SYS_lsetxattr => Call::Change(path(here(a), AT_SYMLINK_NOFOLLOW), set_attribute()?),
        libc::SYS_fsetxattr => Call::Change(descriptor, set_attribute()?),
        libc::SYS_removexattr => Call::Change(path(here(a), 0), remove_attribute()?),
        libc::SYS_lremovexattr => Call::Change(path(here(a), AT_SYMLINK_NOFOLLOW), remove_attribute()?),
        libc::SYS_fremovexattr => Call::Change(descriptor, remove_attribute()?),
        libc::SYS_umask => Call::Umask,
        libc::SYS_bind => Call::Bind { socket: a as i32, address: address()? },
        libc::SYS_connect => Call::Connect { socket: a as i32, address: address()? },
        libc::SYS_listen => Call::Listen { socket: a as i32, backlog: b as i32 },
        #[cfg(target_arch = "x86_64")]
        legacy => match legacy {
            libc::SYS_open => open(here(a), b, c),
            libc::SYS_creat => open(here(a), (libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC) as u64, b),
            libc::SYS_mkdir => Call::MakeFolder { at: here(a), mode: b as u32 },
            libc::SYS_mknod => Call::MakeNode { at: here(a), mode: b as u32 },
            libc::SYS_symlink => Call::Symlink { target: a, at: here(b) },
            libc::SYS_link => Call::Link { from: here(a), to: here(b), flags: 0 },
            libc::SYS_unlink => Call::Remove { at: here(a), flags: 0 },
            libc::SYS_rmdir => Call::Remove { at: here(a), flags: libc::AT_REMOVEDIR as u32 },
            libc::SYS_rename => Call::Rename { from: here(a), to: here(b), flags: 0 },
            libc::SYS_chmod => Call::Change(path(here(a), 0), Change::Mode(b as u32)),
            libc::SYS_chown => Call::Change(path(here(a), 0), owner(b, c)),
            libc::SYS_lchown => Call::Change(path(here(a), AT_SYMLINK_NOFOLLOW), owner(b, c)),
            libc::SYS_utime if b != 0 => {
                let [access, modification] = caller.words(b)?;
                Call::Change(path(here(a), 0), timestamps([access, 0, modification, 0]))
            }
            libc::SYS_utime | libc::SYS_utimes => Call::Change(path(here(a), 0), times(caller, b, 1000)?),
            libc::SYS_futimesat if b == 0 => Call::Change(descriptor, times(caller, c, 1000)?),
            libc::SYS_futimesat => Call::Change(path(at(a, b), 0), times(caller, c, 1000)?),
            _ => return Err(Errno::NOSYS),
        },
        #[cfg(target_arch = "aarch64")]
        _ => return Err(Errno::NOSYS),
    })
}

/// Two times whose fractions count in `unit` nanoseconds. No address means now.
fn times(caller: Caller, address: u64, unit: i64) -> Result<Change, Errno> {
    if address == 0 {
        return Ok(timestamps([0, UTIME_NOW, 0, UTIME_NOW]));
    }
    let [a, a_fraction, m, m_fraction] = caller.words(address)?;
    Ok(timestamps([a, a_fraction.saturating_mul(unit), m, m_fraction.saturating_mul(unit)]))
}

fn timestamps([a, a_nanos, m, m_nanos]: [i64; 4]) -> Change {
    Change::Times(Timestamps {
        last_access: Timespec { tv_sec: a, tv_nsec: a_nanos },
        last_modification: Timespec { tv_sec: m, tv_nsec: m_nanos },
    })
}
