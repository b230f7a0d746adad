//! The one lock of a repository's state folder.

use std::fs::{File, TryLockError};
use std::io;
use std::time::Duration;

/// Less than hosts give a hook, since most of them run the call when a hook times out.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);

/// Proof that no other rulekeep process is using the state folder. Hooks wait for it, so never hold
/// it while waiting for a person, the network or a user's command.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    pub(crate) fn take(file: File, patience: Duration) -> io::Result<Self> {
        match file.try_lock() {
            Ok(()) => return Ok(Self { _file: file }),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {}
        }
        // The system's wait has no time limit. A lock that comes too late is dropped with the channel.
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::Builder::new().spawn(move || sender.send(file.lock().map(|()| Self { _file: file })))?;
        let stuck = "another rulekeep process has held this for too long; resume or end it";
        receiver
            .recv_timeout(patience)
            .unwrap_or_else(|_| Err(io::Error::new(io::ErrorKind::TimedOut, stuck)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_that_is_given_up_does_not_keep_the_lock() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let take = |patience| Lock::take(file.reopen().unwrap(), patience);
        let held = take(PATIENCE).unwrap();
        assert_eq!(take(Duration::from_millis(1)).unwrap_err().kind(), io::ErrorKind::TimedOut);
        drop(held);
        take(PATIENCE).unwrap();
    }
}
