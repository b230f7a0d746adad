//! The Linux backend. Three processes take part:
//!
//! - this one, which brokers system calls, runs the proxy and passes signals on;
//! - the [keeper](keeper), its child, which ends the tree and cleans up even if this one is killed;
//! - the [command](child), the keeper's child, which confines itself before it starts.

mod broker;
mod channel;
mod child;
mod filter;
mod floor;
mod keeper;
mod namespaces;
mod proxy;
mod signals;
mod sys;

use std::io;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitOptions, waitpid};

use crate::{Ending, Error, Judge, Plan, Protections};
use channel::Channel;
use keeper::{Order, Report};
use signals::Signals;
pub use signals::exit_by_signal;

const TIME_CHECK: Duration = Duration::from_secs(1);

/// A command that is confined and waits to start. Dropping it ends the command and cleans up.
pub struct Confined {
    protections: Protections,
    temp: PathBuf,
    free: Vec<PathBuf>,
    sockets: Vec<PathBuf>,
    judge_reads: bool,
    own_network: bool,
    listener: Option<OwnedFd>,
    proxy: Option<TcpListener>,
    child: Channel,
    keeper: Keeper,
    signals: Signals,
}

/// This process's end of the keeper.
struct Keeper {
    pid: Pid,
    channel: Arc<Channel>,
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.channel.close();
        let _ = waitpid(Some(self.pid), WaitOptions::empty());
    }
}

impl Confined {
    /// Confines the command without starting it. `environment` gives its extra variables, from its
    /// private temporary folder.
    ///
    /// This forks, so the process must have one thread, and should hold no file lock.
    pub fn prepare(plan: &Plan, environment: impl FnOnce(&Path, &mut Command)) -> Result<Self, Error> {
        if std::fs::read_dir("/proc/self/task")?.count() > 1 {
            return Err(io::Error::other("the process has other threads").into());
        }
        let signals = Signals::hold()?;
        let (to_child, from_parent) = Channel::pair()?;
        let (to_keeper, orders) = Channel::pair()?;
        let temp = crate::private_folder_name()?;
        let mut command = Command::new(&plan.program);
        command.args(&plan.args).env("TMPDIR", &temp);
        environment(&temp, &mut command);
        let free = floor::free_paths(plan, &temp);

        let Some(pid) = sys::fork()? else {
            drop((to_child, to_keeper));
            keeper::run(&orders, &temp, &plan.attic, || {
                child::run(plan, command, &temp, &free, from_parent, &signals)
            });
        };
        drop((from_parent, orders));
        let keeper = Keeper { pid, channel: Arc::new(to_keeper) };

        let (made, _) = keeper.channel.receive::<Result<(), String>>()?.ok_or_else(gone)?;
        made.map_err(|error| io::Error::other(format!("{}: {error}", temp.display())))?;
        to_child.send(&broker::can_inspect(pid), &[])?;
        let (ready, fds) = to_child.receive::<Result<child::Ready, String>>()?.ok_or_else(gone)?;
        let ready = ready.map_err(io::Error::other)?;
        let mut fds = fds.into_iter();
        Ok(Self {
            protections: ready.protections,
            temp,
            sockets: free.iter().chain(&plan.judged).cloned().collect(),
            free,
            judge_reads: plan.judge_reads,
            own_network: ready.own_network,
            listener: fds.next(),
            proxy: fds.next().map(TcpListener::from),
            child: to_child,
            keeper,
            signals,
        })
    }

    /// What holds.
    pub fn protections(&self) -> &Protections {
        &self.protections
    }

    /// The command's private temporary folder.
    pub fn temp_dir(&self) -> &Path {
        &self.temp
    }

    /// Runs the command until it and all that it started have ended.
    pub fn run(mut self, judge: impl Judge + 'static) -> Result<Ending, Error> {
        let judge = SharedJudge(Arc::new(Mutex::new(judge)));
        let mut network = None;
        if let Some(listener) = self.proxy.take() {
            let sockets = std::mem::take(&mut self.sockets);
            network = Some(broker::Sockets::new(listener.local_addr()?, self.own_network, sockets));
            proxy::serve(listener, judge.clone())?;
        }
        if let Some(listener) = self.listener.take() {
            let (judge, keeper) = (judge.clone(), Arc::clone(&self.keeper.channel));
            let (free, judge_reads) = (std::mem::take(&mut self.free), self.judge_reads);
            broker::serve(listener, broker::Settings { judge, keeper, free, judge_reads, network })?;
        }
        let time_left = judge.lock().time_left();
        if time_left == Some(Duration::ZERO) {
            return Ok(Ending::TimedOut);
        }
        self.keeper.channel.send(&Order::EndAfter(time_left), &[])?;
        self.child.send(&(), &[])?;
        // A successful `exec` closes the channel.
        if let Some((errno, _)) = self.child.receive::<i32>()? {
            return Err(Error::Start(io::Error::from_raw_os_error(errno)));
        }
        Ok(self.supervise(&judge)?)
    }

    fn supervise(&self, judge: &SharedJudge) -> io::Result<Ending> {
        let keeper = &self.keeper.channel;
        let mut time_checked = Instant::now();
        loop {
            let [reported, signalled] =
                sys::wait_readable([keeper.fd(), self.signals.fd()], Some(TIME_CHECK))?;
            if reported {
                match keeper.receive()?.ok_or_else(gone)?.0 {
                    Report::Ended(ending) => return Ok(ending),
                    Report::Stopped(signal) => signals::stop_like_the_command(signal),
                }
            }
            // If the keeper has just left, its last report still waits to be read.
            if signalled && let Some(signal) = self.signals.next_to_forward()? {
                let _ = keeper.send(&Order::Signal(signal), &[]);
            }
            if time_checked.elapsed() >= TIME_CHECK {
                time_checked = Instant::now();
                let time_left = judge.lock().time_left();
                let _ = keeper.send(&Order::EndAfter(time_left), &[]);
            }
        }
    }
}

fn gone() -> io::Error {
    io::Error::other("the process that watches over it was killed")
}

/// The judge, shared by the broker, the proxy and the clock.
#[derive(Clone)]
struct SharedJudge(Arc<Mutex<dyn Judge>>);

impl SharedJudge {
    fn lock(&self) -> MutexGuard<'_, dyn Judge + 'static> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
