//! The seccomp listener: calls come in, and answers go out.
#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, OwnedFd};

use rustix::io::Errno;
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

use crate::backend::sys::checked;

/// `SECCOMP_IOCTL_NOTIF_SET_FLAGS`, from Linux 6.6.
const SET_FLAGS: u32 = 0x4008_2104;
const WAKE_ON_THIS_CPU: u64 = 1;

/// A system call that waits for its answer.
#[derive(Clone, Copy)]
pub struct Notice {
    pub id: u64,
    pub pid: u32,
    pub number: i64,
    pub args: [u64; 6],
}

/// How a call that does not fail is answered.
pub enum Reply {
    /// The broker has made it.
    Done,
    /// The broker has opened this for the caller.
    Opened { fd: OwnedFd, close_on_exec: bool },
    /// The kernel makes it, reading the arguments anew. Only for calls that Landlock holds by itself.
    Proceed,
    /// The call can block, so another thread makes it.
    Later(Box<dyn FnOnce() -> Result<Reply, Errno> + Send>),
}

pub struct Listener(OwnedFd);

impl Listener {
    pub fn new(fd: OwnedFd) -> Self {
        // SAFETY: the argument is a number. It halves the cost of a call, and older kernels do without.
        unsafe { libc::ioctl(fd.as_raw_fd(), SET_FLAGS as _, WAKE_ON_THIS_CPU) };
        Self(fd)
    }

    /// The next call, or `None` when no confined process is left.
    pub fn next(&self) -> Option<Notice> {
        loop {
            // SAFETY: the kernel wants this record zeroed, and fills it.
            let mut notice: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            match self.ioctl(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) {
                Ok(()) => {
                    let libc::seccomp_notif { id, pid, data, .. } = notice;
                    return Some(Notice { id, pid, number: data.nr.into(), args: data.args });
                }
                Err(Errno::INTR) => {}
                Err(Errno::NOENT) if !self.is_deserted() => {}
                Err(_) => return None,
            }
        }
    }

    fn is_deserted(&self) -> bool {
        use rustix::event::{PollFd, PollFlags, poll};
        let mut polled = [PollFd::new(&self.0, PollFlags::IN)];
        poll(&mut polled, None).is_ok() && polled[0].revents().contains(PollFlags::HUP)
    }

    /// Fails if the caller has died, since its process id may then name another.
    pub fn still_waits(&self, mut id: u64) -> Result<(), Errno> {
        self.ioctl(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut id)
    }

    /// Answers a call. A [`Reply::Later`] is made on this thread.
    pub fn answer(&self, notice: &Notice, reply: Result<Reply, Errno>) {
        let id = notice.id;
        let (error, flags) = match reply {
            Ok(Reply::Done) => (0, 0),
            Ok(Reply::Proceed) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(Reply::Later(call)) => return self.answer(notice, call()),
            // Our copy is closed before the caller goes on, or running the file could fail as "text busy".
            Ok(Reply::Opened { fd, close_on_exec }) => match self.hand_over(notice, fd, close_on_exec) {
                Ok(number) => {
                    return self.send(libc::seccomp_notif_resp { id, val: number, error: 0, flags: 0 });
                }
                Err(error) => (-error.raw_os_error(), 0),
            },
            Err(error) => (-error.raw_os_error(), 0),
        };
        self.send(libc::seccomp_notif_resp { id, val: 0, error, flags });
    }

    fn hand_over(&self, notice: &Notice, fd: OwnedFd, close_on_exec: bool) -> Result<i64, Errno> {
        let (id, newfd_flags) = (notice.id, if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 });
        let request =
            libc::seccomp_notif_addfd { id, flags: 0, srcfd: fd.as_raw_fd() as u32, newfd: 0, newfd_flags };
        // SAFETY: the record is the one that this request takes.
        let add =
            || checked(unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) });
        on_this_core(notice.pid, add)
    }

    fn send(&self, mut response: libc::seccomp_notif_resp) {
        // This fails only if the caller has died meanwhile.
        let _ = self.ioctl(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    fn ioctl<T>(&self, request: libc::Ioctl, record: &mut T) -> Result<(), Errno> {
        // SAFETY: each caller above passes the record that its request takes.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(record)) }).map(drop)
    }
}

/// Keeps this thread and the waiting caller on one core for the length of `work`. The kernel's hint to wake
/// on this core does not cover the handing over of a file, and waking an idle core twice costs more than the rest
/// of the call. The caller runs none of its own code meanwhile, so it never sees the change.
fn on_this_core<T>(caller: u32, work: impl FnOnce() -> T) -> T {
    let (caller, core) = (Pid::from_raw(caller.cast_signed()), sched_getcpu());
    let (Ok(ours), Ok(theirs), true) =
        (sched_getaffinity(None), sched_getaffinity(caller), core < CpuSet::MAX_CPU)
    else {
        return work();
    };
    let mut here = CpuSet::new();
    here.set(core);
    let set = |masks: [&CpuSet; 2]| {
        let _ = (sched_setaffinity(None, masks[0]), sched_setaffinity(caller, masks[1]));
    };
    set([&here, &here]);
    let result = work();
    set([&ours, &theirs]);
    result
}
