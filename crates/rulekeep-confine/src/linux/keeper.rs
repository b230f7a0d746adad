//! The keeper: an ancestor of every process that the command starts, and the one that cleans up.
//!
//! It has a process group of its own, so it outlives a kill of the job, and keeps time while the job
//! is stopped.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, getpid, getppid, set_child_subreaper, setpgid, wait};
use serde::{Deserialize, Serialize};

use super::channel::Channel;
use super::signals::{self, Signals};
use super::sys;
use crate::{Ending, GRACE};

/// How often the tree is killed again, for processes that were forking meanwhile.
const KILL_AGAIN: Duration = Duration::from_millis(10);

/// From the broker's process to the keeper.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Pass this on to the command.
    Signal(i32),
    /// The time that is left from now.
    EndAfter(Option<Duration>),
    /// Move this file to the attic at the end.
    Sweep(OsString),
    /// That file has gone by itself.
    Forget(OsString),
}

/// From the keeper to the broker's process.
#[derive(Serialize, Deserialize)]
pub enum Report {
    /// The command was stopped by this signal.
    Stopped(i32),
    /// Every process has ended, and nothing is left behind.
    Ended(Ending),
}

struct Keeper<'a> {
    orders: &'a Channel,
    /// The broker's process, while it lives.
    parent: Option<Pid>,
    /// The command, until it is reaped.
    command: Option<Pid>,
    ending: Option<Ending>,
    deadline: Option<Instant>,
    /// The tree has been asked to end, and is killed at the deadline.
    asked: bool,
    owns_temp: bool,
    sweep: BTreeSet<OsString>,
}

/// Starts the command by calling `start` in a child, and keeps it until all has ended.
pub fn run(orders: &Channel, temp: &Path, attic: &Path, start: impl FnOnce()) -> ! {
    let (parent, sweep) = (getppid(), BTreeSet::new());
    let mut keeper = Keeper {
        orders,
        parent,
        command: None,
        ending: None,
        deadline: None,
        asked: false,
        owns_temp: false,
        sweep,
    };
    let kept = keeper.keep(temp, start);
    if kept.is_err() {
        signal_tree(&[libc::SIGKILL]);
    }
    for (number, path) in (1..).zip(&keeper.sweep) {
        // What cannot be saved stays where it is.
        let _ = put_away(Path::new(path), attic, number);
    }
    if keeper.owns_temp && fs::remove_dir_all(temp).is_err() {
        unlock_folders(temp);
        let _ = fs::remove_dir_all(temp);
    }
    if let Some(ending) = keeper.ending {
        let _ = orders.send(&Report::Ended(ending), &[]);
    }
    keeper.wake_parent();
    sys::exit(i32::from(kept.is_err()))
}

impl Keeper<'_> {
    fn keep(&mut self, temp: &Path, start: impl FnOnce()) -> io::Result<()> {
        set_child_subreaper(Some(getpid()))?;
        let children = Signals::of_children()?;
        let Some(command) = sys::fork()? else {
            start();
            sys::exit(1)
        };
        drop(start);
        self.command = Some(command);
        setpgid(None, None)?;
        // Made only now, when no kill of the job can keep it from being removed.
        let made = crate::make_private(temp).map_err(|error| error.to_string());
        self.owns_temp = made.is_ok();
        let _ = self.orders.send(&made, &[]);
        loop {
            let time_left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let [changed, ordered] = if self.parent.is_some() {
                sys::wait_readable([children.fd(), self.orders.fd()], time_left)?
            } else {
                [sys::wait_readable([children.fd()], time_left)?[0], false]
            };
            if ordered {
                self.take_order()?;
            }
            if changed {
                children.next()?;
                if !self.reap()? {
                    return self.take_last_orders();
                }
            }
            let due = self.deadline.is_some_and(|deadline| deadline <= Instant::now());
            if due && self.asked {
                signal_tree(&[libc::SIGKILL]);
                self.deadline = Some(Instant::now() + KILL_AGAIN);
            } else if !self.asked && (due || self.command.is_none() || self.parent.is_none()) {
                self.ending.get_or_insert(Ending::TimedOut);
                // Cleaning up takes the broker, and a stopped process takes no signal.
                self.wake_parent();
                signal_tree(&[libc::SIGTERM, libc::SIGCONT]);
                (self.asked, self.deadline) = (true, Some(Instant::now() + GRACE));
            }
        }
    }

    fn take_order(&mut self) -> io::Result<()> {
        match self.orders.receive()?.map(|(order, _)| order) {
            None => self.parent = None,
            Some(Order::Signal(signal)) => {
                self.command.into_iter().for_each(|pid| signals::send(pid, signal))
            }
            Some(Order::EndAfter(_)) if self.asked => {}
            Some(Order::EndAfter(time)) => {
                self.deadline = time.and_then(|time| Instant::now().checked_add(time))
            }
            Some(Order::Sweep(path)) => drop(self.sweep.insert(path)),
            Some(Order::Forget(path)) => drop(self.sweep.remove(&path)),
        }
        Ok(())
    }

    fn take_last_orders(&mut self) -> io::Result<()> {
        while self.parent.is_some() && sys::wait_readable([self.orders.fd()], Some(Duration::ZERO))? == [true]
        {
            self.take_order()?;
        }
        Ok(())
    }

    /// Collects what the children have to tell, and says whether any is left.
    fn reap(&mut self) -> io::Result<bool> {
        loop {
            let status = match wait(WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED) {
                Ok(Some((pid, status))) if Some(pid) == self.command => status,
                Ok(Some(_)) => continue,
                Ok(None) => return Ok(true),
                Err(Errno::CHILD) => return Ok(false),
                Err(error) => return Err(error.into()),
            };
            let exited = status.exit_status().map(|code| Ending::Exited(code as u8));
            if let Some(ending) = exited.or(status.terminating_signal().map(Ending::Signalled)) {
                self.ending.get_or_insert(ending);
                self.command = None;
            } else if let Some(signal) = status.stopping_signal() {
                let _ = self.orders.send(&Report::Stopped(signal), &[]);
            } else {
                self.wake_parent();
            }
        }
    }

    fn wake_parent(&self) {
        // Only a stopped one, since it passes the signal on.
        if let Some(parent) =
            self.parent.filter(|&parent| status(parent).is_some_and(|(state, _)| state == 'T'))
        {
            signals::send(parent, libc::SIGCONT);
        }
    }
}

/// A process's state and parent.
fn status(pid: Pid) -> Option<(char, i32)> {
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some((fields.next()?.chars().next()?, fields.next()?.parse().ok()?))
}

/// Signals every descendant. An orphan becomes the keeper's child, so none is missed by detaching.
fn signal_tree(signals: &[i32]) {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    let mut others: Vec<(Pid, i32)> = pids.filter_map(|pid| Some((pid, status(pid)?.1))).collect();
    let mut parents = vec![getpid()];
    while let Some(parent) = parents.pop() {
        for (pid, _) in others.extract_if(.., |(_, its_parent)| *its_parent == parent.as_raw_pid()) {
            signals.iter().for_each(|&signal| signals::send(pid, signal));
            parents.push(pid);
        }
    }
}

fn put_away(path: &Path, attic: &Path, number: usize) -> io::Result<()> {
    let found = path.symlink_metadata()?;
    if found.is_file() && found.len() > 0 {
        fs::create_dir_all(attic)?;
        let mut name = OsString::from(format!("{number}-"));
        name.push(path.file_name().unwrap_or_default());
        fs::copy(path, attic.join(name))?;
    }
    fs::remove_file(path)
}

/// Go's module cache and some test suites leave folders that cannot be emptied as they are.
fn unlock_folders(top: &Path) {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        if folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let _ = fs::set_permissions(&folder, fs::Permissions::from_mode(0o700));
            folders.extend(fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
}
