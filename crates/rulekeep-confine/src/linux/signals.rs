//! Signals and job control.
//!
//! The command stays in this process's group, so the terminal's signals reach it directly. This process
//! outlasts them, passes on those that were sent to it alone, and stops when the command stops.
#![allow(unsafe_code)]

use std::io::{self, IsTerminal};
use std::mem::{size_of, zeroed};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use libc::{SIG_BLOCK, SIG_SETMASK, SIG_UNBLOCK, sigset_t};
use rustix::process::{DumpableBehavior, getpid, getsid, set_dumpable_behavior};

use super::sys::checked;

const PASSED_ON: [i32; 10] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
    libc::SIGWINCH,
    libc::SIGTSTP,
    libc::SIGCONT,
];

/// Signals that are blocked and read from a descriptor, until this is dropped.
pub struct Signals {
    fd: OwnedFd,
    mask_before: sigset_t,
}

impl Signals {
    /// Holds the signals that are meant for the command.
    pub fn hold() -> io::Result<Self> {
        Self::of(&PASSED_ON)
    }

    /// Holds the signal that a child has changed state.
    pub fn of_children() -> io::Result<Self> {
        // SAFETY: the default action needs no handler. Were it ignored, exit codes would be lost.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
        Self::of(&[libc::SIGCHLD])
    }

    fn of(signals: &[i32]) -> io::Result<Self> {
        let set = set_of(signals);
        // SAFETY: the set is initialised, and the new descriptor is ours alone.
        let fd =
            unsafe { OwnedFd::from_raw_fd(checked(libc::signalfd(-1, &set, libc::SFD_CLOEXEC))? as i32) };
        Ok(Self { fd, mask_before: change_mask(SIG_BLOCK, &set) })
    }

    pub fn fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }

    /// Gives this thread the mask that it had before.
    pub fn release(&self) {
        change_mask(SIG_SETMASK, &self.mask_before);
    }

    /// Takes the next signal, and gives it unless the command has had it too.
    pub fn next_to_forward(&self) -> io::Result<Option<i32>> {
        let info = self.next()?;
        let signal = info.ssi_signo.cast_signed();
        // The kernel signals the whole group, except that a hang-up goes to the session's leader alone.
        let hang_up = signal == libc::SIGHUP && getsid(None) == Ok(getpid());
        Ok((info.ssi_code != libc::SI_KERNEL || hang_up).then_some(signal))
    }

    pub fn next(&self) -> io::Result<libc::signalfd_siginfo> {
        // SAFETY: all zeroes is a valid record, and the kernel writes no more than one.
        unsafe {
            let mut info: libc::signalfd_siginfo = zeroed();
            let size = size_of::<libc::signalfd_siginfo>();
            checked(libc::read(self.fd.as_raw_fd(), (&raw mut info).cast(), size) as i64)?;
            Ok(info)
        }
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        // Those still pending were meant for the command, and must not end the work that follows it.
        while matches!(super::sys::wait_readable([self.fd()], Some(std::time::Duration::ZERO)), Ok([true])) {
            if self.next().is_err() {
                break;
            }
        }
        self.release();
    }
}

/// Stops this process, so that the shell sees the job stop. It returns when the job is continued.
pub fn stop_like_the_command(signal: i32) {
    // Without a terminal that is a debugger's or supervisor's doing, and no shell waits for us.
    if signal != libc::SIGSTOP || io::stdin().is_terminal() {
        raise(signal);
    }
}

/// Ends this process by the signal that ended the command, so that its parent sees the same.
pub fn exit_by_signal(signal: i32) -> ! {
    // A core file of this process would only mislead.
    let _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    // SAFETY: the default action needs no handler.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
    raise(signal);
    std::process::exit(128 + signal)
}

fn raise(signal: i32) {
    let mask = change_mask(SIG_UNBLOCK, &set_of(&[signal]));
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
    change_mask(SIG_SETMASK, &mask);
}

/// Sends a signal given by number. The process may have ended already.
pub fn send(pid: rustix::process::Pid, signal: i32) {
    // SAFETY: `kill` has no preconditions.
    unsafe { libc::kill(pid.as_raw_pid(), signal) };
}

fn set_of(signals: &[i32]) -> sigset_t {
    // SAFETY: all zeroes is the empty set.
    unsafe {
        let mut set = zeroed();
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}

/// Gives the mask that was in force.
fn change_mask(how: i32, set: &sigset_t) -> sigset_t {
    let mut before = set_of(&[]);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(how, set, &mut before) };
    before
}
