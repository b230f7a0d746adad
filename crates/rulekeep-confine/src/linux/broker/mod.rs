//! The broker: it receives the command's calls, asks the judge, and makes them itself.
//!
//! One thread does all of it. So while a call is judged, no confined process can rename or replace
//! anything outside the free paths.

mod caller;
pub mod calls;
mod files;
mod listener;
mod metadata;
mod place;
mod sockets;

use std::collections::HashSet;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, thread};

use rulekeep_core::intent::{FileIntent, Touch};
use rustix::io::Errno;
use rustix::process::Pid;
use rustix::thread::UnshareFlags;

use super::channel::Channel;
use super::keeper::Order;
use super::{SharedJudge, sys};
use crate::{Request, Ruling};
use caller::Caller;
use calls::{At, Call};
use listener::{Listener, Notice, Reply};
use place::Place;
pub use sockets::Sockets;

pub struct Settings {
    pub judge: SharedJudge,
    pub keeper: Arc<Channel>,
    pub free: Vec<PathBuf>,
    pub judge_reads: bool,
    /// Set when connections are limited.
    pub network: Option<Sockets>,
}

struct Broker {
    settings: Settings,
    listener: Arc<Listener>,
    /// The call in hand.
    id: u64,
    caller: Caller,
    /// Whose umask this thread has taken on.
    umask_of: Option<Caller>,
    /// Files that may exist only on their way to another name.
    temporary: HashSet<PathBuf>,
}

/// Whether this process may read a descendant's memory and take its sockets.
pub fn can_inspect(child: Pid) -> bool {
    static PROBE: u8 = 0;
    Caller(child.as_raw_pid().cast_unsigned()).bytes(&raw const PROBE as u64, 1).is_ok()
}

/// Brokers in the background until no confined process is left.
pub fn serve(listener: OwnedFd, settings: Settings) -> io::Result<()> {
    let listener = Arc::new(Listener::new(listener));
    let mut broker =
        Broker { settings, listener, id: 0, caller: Caller(0), umask_of: None, temporary: HashSet::new() };
    let work = move || {
        // This thread takes on each caller's umask. If it cannot, the listener closes and every call fails.
        sys::unshare(UnshareFlags::FS)?;
        while let Some(notice) = broker.listener.next() {
            let reply = broker.handle(&notice);
            broker.answer(notice, reply);
        }
        Ok::<(), Errno>(())
    };
    thread::Builder::new().spawn(work).map(drop)
}

impl Broker {
    fn handle(&mut self, notice: &Notice) -> Result<Reply, Errno> {
        (self.id, self.caller) = (notice.id, Caller(notice.pid));
        match calls::decode(notice)? {
            Call::Open { at, flags, mode, resolve } => self.open(at, flags, mode, resolve),
            Call::MakeFolder { at, mode } => self.make_folder(at, mode),
            Call::MakeNode { at, mode } => self.make_node(at, mode),
            Call::Symlink { target, at } => self.symlink(target, at),
            Call::Link { from, to, flags } => self.link(from, to, flags),
            Call::Remove { at, flags } => self.remove(at, flags),
            Call::Rename { from, to, flags } => self.rename(from, to, flags),
            Call::Change(subject, change) => self.change(&subject, &change),
            Call::Bind { socket, address } => self.bind(socket, &address),
            Call::Connect { socket, address } => self.connect(socket, address),
            Call::Listen { socket, backlog } => self.listen(socket, backlog),
            Call::Umask => {
                self.umask_of = None;
                Ok(Reply::Proceed)
            }
        }
    }

    fn answer(&self, notice: Notice, reply: Result<Reply, Errno>) {
        if !matches!(reply, Ok(Reply::Later(_))) {
            return self.listener.answer(&notice, reply);
        }
        let listener = Arc::clone(&self.listener);
        if thread::Builder::new().spawn(move || listener.answer(&notice, reply)).is_err() {
            self.listener.answer(&notice, Err(Errno::AGAIN));
        }
    }

    fn find(&self, at: At, follow: bool) -> Result<Place, Errno> {
        let path = self.caller.string(at.address)?;
        if path.is_empty() {
            return Err(Errno::NOENT);
        }
        Place::find(self.caller, &self.caller.absolute(at.folder, &path)?, follow)
    }

    fn is_free(&self, path: &Path) -> bool {
        let path = path.as_os_str().as_encoded_bytes();
        let mut rests = self
            .settings
            .free
            .iter()
            .filter_map(|free| path.strip_prefix(free.as_os_str().as_encoded_bytes()));
        rests.any(|rest| rest.is_empty() || rest.starts_with(b"/"))
    }

    /// Asks the judge about all that is not free, and fails unless the call may be made.
    fn permit(&mut self, intents: Vec<FileIntent>, shared_inode: Option<(u64, u64)>) -> Result<(), Errno> {
        self.listener.still_waits(self.id)?;
        self.ask(intents, shared_inode)
    }

    fn ask(&mut self, mut intents: Vec<FileIntent>, shared_inode: Option<(u64, u64)>) -> Result<(), Errno> {
        intents.retain(|intent| {
            let exempt = self.is_free(&intent.path) || self.temporary.contains(&intent.path);
            !exempt || intent.touch == Touch::Read || shared_inode.is_some()
        });
        let Some(last) = intents.last() else { return Ok(()) };
        let ruling = self.settings.judge.lock().files(&Request {
            pid: self.caller.0,
            intents: &intents,
            shared_inode,
        });
        match ruling {
            Ruling::Allow => Ok(()),
            Ruling::Temporary if last.path.symlink_metadata().is_err() => {
                // The keeper hears first, so that a kill at any moment leaves nothing.
                self.settings
                    .keeper
                    .send(&Order::Sweep(last.path.clone().into()), &[])
                    .map_err(|_| Errno::IO)?;
                self.temporary.insert(last.path.clone());
                Ok(())
            }
            Ruling::Temporary | Ruling::Refuse => Err(Errno::ACCESS),
        }
    }

    /// Notes that nothing has this name any more.
    fn vacated(&mut self, path: &Path) {
        if self.temporary.remove(path) {
            let _ = self.settings.keeper.send(&Order::Forget(path.into()), &[]);
        }
    }

    /// Lets the kernel apply the caller's umask to what this thread makes next.
    fn take_umask(&mut self) -> Result<(), Errno> {
        if self.umask_of != Some(self.caller) {
            rustix::process::umask(self.caller.umask()?);
            self.umask_of = Some(self.caller);
        }
        Ok(())
    }
}
