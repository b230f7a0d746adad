//! The seccomp filter: which system calls go to the broker, and which are refused outright.
#![allow(unsafe_code)]

use std::os::fd::{FromRawFd, OwnedFd};

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long,
    sock_filter,
};
use rustix::io::Errno;

use super::broker::calls;
use super::sys::checked;

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;

/// `setxattrat`. From here on calls can change metadata, or are unknown, or are x32's.
/// Programs expect such new calls to be missing, and fall back.
const FIRST_UNKNOWN: u32 = 463;

/// Typing into the terminal, and changing a file's flags, project, verity or generation.
const REFUSED_IOCTLS: [u32; 6] =
    [libc::TIOCSTI as u32, libc::TIOCLINUX as u32, 0x4008_6602, 0x401C_5820, 0x4080_6685, 0x4008_7602];

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const NOTIFY: u32 = libc::SECCOMP_RET_USER_NOTIF;

/// What the broker wants to see besides writes.
#[derive(Clone, Copy)]
pub struct Traps {
    pub reads: bool,
    pub network: bool,
    /// A network namespace holds what the broker cannot, such as UDP.
    pub own_network: bool,
}

/// Installs the filter and gives its listener, or the reason why not.
pub fn install(traps: Traps) -> Result<OwnedFd, String> {
    let mut program = program(traps);
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    // Without the second flag a signal makes the kernel repeat a call that the broker has already made.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: the program outlives the call.
    match checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })
    {
        // SAFETY: the new descriptor is ours alone.
        Ok(fd) => Ok(unsafe { OwnedFd::from_raw_fd(fd as i32) }),
        Err(Errno::BUSY) => Err("another sandbox already brokers this process".into()),
        Err(_) => Err("needs seccomp notification from Linux 5.19".into()),
    }
}

fn program(traps: Traps) -> Vec<sock_filter> {
    let mut program = vec![load(4)];
    program.extend([jump(BPF_JEQ, ARCHITECTURE, 1, 0), give(libc::SECCOMP_RET_KILL_PROCESS), load(0)]);
    program.extend(when(BPF_JGE, FIRST_UNKNOWN, fail(libc::ENOSYS)));
    let mut on = |call: c_long, body: &[sock_filter]| {
        program.push(jump(BPF_JEQ, call as u32, 0, body.len() as u8));
        program.extend(body);
    };

    for &(call, flags) in calls::OPENS {
        let writes = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
        let mut body = vec![argument(flags)];
        body.extend(when(BPF_JSET, libc::O_PATH as u32, ALLOW));
        body.extend(when(BPF_JSET, writes as u32, NOTIFY));
        body.extend(when(BPF_JSET, libc::O_DIRECTORY as u32, ALLOW));
        body.push(give(if traps.reads { NOTIFY } else { ALLOW }));
        on(call, &body);
    }
    for &call in calls::ALWAYS.iter().chain(calls::LEGACY) {
        on(call, &[give(NOTIFY)]);
    }
    // These reach files without a path that the broker could see.
    on(libc::SYS_io_uring_setup, &[give(fail(libc::ENOSYS))]);
    on(libc::SYS_open_by_handle_at, &[give(fail(libc::EPERM))]);

    let refused = REFUSED_IOCTLS.iter().flat_map(|&request| when(BPF_JEQ, request, fail(libc::EPERM)));
    on(libc::SYS_ioctl, &[argument(1)].into_iter().chain(refused).chain([give(ALLOW)]).collect::<Vec<_>>());
    // A process that is not dumpable cannot be brokered, so the request succeeds and does nothing.
    on(libc::SYS_prctl, &test(0, BPF_JEQ, libc::PR_SET_DUMPABLE as u32, fail(0)));

    if traps.network {
        on(libc::SYS_connect, &[give(NOTIFY)]);
        on(libc::SYS_listen, &[give(NOTIFY)]);
        on(libc::SYS_socket, &sockets(traps.own_network));
        // TCP Fast Open connects without `connect`.
        for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
            on(call, &test(flags, BPF_JSET, libc::MSG_FASTOPEN as u32, fail(libc::EOPNOTSUPP)));
        }
    }
    program.push(give(ALLOW));
    program
}

/// Local sockets and plain TCP, whose every connection the broker makes. In a network namespace, any IP.
fn sockets(own_network: bool) -> Vec<sock_filter> {
    const TYPE_MASK: u32 = 0xF;
    let mut body = vec![argument(0)];
    body.extend(
        [libc::AF_UNIX, libc::AF_NETLINK].iter().flat_map(|&family| when(BPF_JEQ, family as u32, ALLOW)),
    );
    body.extend([jump(BPF_JEQ, libc::AF_INET as u32, 2, 0), jump(BPF_JEQ, libc::AF_INET6 as u32, 1, 0)]);
    body.push(give(fail(libc::EAFNOSUPPORT)));
    if own_network {
        body.push(give(ALLOW));
        return body;
    }
    body.extend([argument(1), statement(BPF_ALU | BPF_AND | BPF_K, TYPE_MASK)]);
    body.extend([jump(BPF_JEQ, libc::SOCK_STREAM as u32, 1, 0), give(fail(libc::EACCES)), argument(2)]);
    body.extend([0, libc::IPPROTO_TCP as u32].iter().flat_map(|&protocol| when(BPF_JEQ, protocol, ALLOW)));
    body.push(give(fail(libc::EPROTONOSUPPORT)));
    body
}

/// Gives `action` if the argument passes the comparison, and allows the call otherwise.
fn test(index: u32, comparison: u32, value: u32, action: u32) -> [sock_filter; 4] {
    let [compare, act] = when(comparison, value, action);
    [argument(index), compare, act, give(ALLOW)]
}

fn when(comparison: u32, value: u32, action: u32) -> [sock_filter; 2] {
    [jump(comparison, value, 0, 1), give(action)]
}

fn fail(errno: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

/// Loads the low half of an argument, which is all that the kernel reads of an `int`.
fn argument(index: u32) -> sock_filter {
    load(16 + 8 * index)
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn give(action: u32) -> sock_filter {
    statement(BPF_RET | BPF_K, action)
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn jump(comparison: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | comparison | BPF_K) as u16, jt, jf, k }
}
