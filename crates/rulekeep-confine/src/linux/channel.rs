//! Messages between the three processes.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::net::{AddressFamily, Shutdown, SocketFlags, SocketType, shutdown, socketpair};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::relay::{receive_with_fds, send_with_fds};

/// Room for the longest path, written as a list of numbers.
const LARGEST_MESSAGE: usize = 20_000;

/// One end of a pair of sockets that keep messages whole.
pub struct Channel(OwnedFd);

impl Channel {
    pub fn pair() -> io::Result<(Self, Self)> {
        let (one, other) =
            socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        Ok((Self(one), Self(other)))
    }

    pub fn fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }

    pub fn send(&self, message: &impl Serialize, fds: &[BorrowedFd]) -> io::Result<()> {
        send_with_fds(self.fd(), &serde_json::to_vec(message)?, fds)
    }

    /// The next message, or `None` once the other end has closed.
    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<Option<(T, Vec<OwnedFd>)>> {
        let mut buffer = vec![0; LARGEST_MESSAGE];
        let (length, fds) = match receive_with_fds(self.fd(), &mut buffer) {
            // The other end left with messages unread. That is told once, before what it had sent.
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => return self.receive(),
            received => received?,
        };
        Ok(if length == 0 { None } else { Some((serde_json::from_slice(&buffer[..length])?, fds)) })
    }

    /// Closes it for every thread that holds it.
    pub fn close(&self) {
        let _ = shutdown(&self.0, Shutdown::Both);
    }
}
