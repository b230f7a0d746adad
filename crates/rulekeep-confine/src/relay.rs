//! Lets a confined process have a command run outside, with its own standard streams.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};
use serde::{Deserialize, Serialize};

const LARGEST_CALL: u64 = 4 << 20;
const MOST_FDS: usize = 3;

/// What a confined process asks for. None of it can be trusted.
#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    /// The arguments, without the program.
    pub args: Vec<OsString>,
    /// The caller's folder.
    pub cwd: OsString,
}

/// Makes the call and gives its exit code.
pub fn call(socket: &Path, call: &Call) -> io::Result<u8> {
    let mut stream = shortly(socket, |path| UnixStream::connect(path))?;
    send_with_fds(stream.as_fd(), &[0], &[io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()])?;
    stream.write_all(&serde_json::to_vec(call)?)?;
    stream.shutdown(Shutdown::Write)?;
    let mut code = [0];
    stream.read_exact(&mut code)?;
    Ok(code[0])
}

/// Answers calls in the background for as long as this process lives. `handle` gets each with the
/// caller's standard input, output and error, and gives the exit code.
pub fn serve(
    socket: &Path,
    handle: impl Fn(Call, [OwnedFd; 3]) -> u8 + Send + Sync + 'static,
) -> io::Result<()> {
    let listener = shortly(socket, |path| UnixListener::bind(path))?;
    let handle = Arc::new(handle);
    std::thread::Builder::new().spawn(move || {
        for stream in listener.incoming().flatten() {
            let handle = Arc::clone(&handle);
            // A caller whose call is dropped sees the socket close, and reports that.
            let _ = std::thread::Builder::new().spawn(move || answer(&stream, &*handle));
        }
    })?;
    Ok(())
}

/// An address holds about 100 bytes, so a longer path is reached through its open folder.
fn shortly<T>(socket: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match (open(socket), socket.parent(), socket.file_name()) {
        (Err(error), Some(folder), Some(name)) if error.kind() == io::ErrorKind::InvalidInput => {
            let folder = std::fs::File::open(folder)?;
            open(&Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name))
        }
        (opened, ..) => opened,
    }
}

fn answer(mut stream: &UnixStream, handle: &dyn Fn(Call, [OwnedFd; 3]) -> u8) -> io::Result<()> {
    let (_, fds) = receive_with_fds(stream.as_fd(), &mut [0])?;
    let streams = fds.try_into().map_err(|_| io::ErrorKind::InvalidData)?;
    let call = serde_json::from_reader(io::BufReader::new(stream.take(LARGEST_CALL)))?;
    stream.write_all(&[handle(call, streams)])
}

pub(crate) fn send_with_fds(socket: BorrowedFd, bytes: &[u8], fds: &[BorrowedFd]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_FDS))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !fds.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(fds));
    }
    let send = || rustix::net::sendmsg(socket, &[IoSlice::new(bytes)], &mut control, SendFlags::empty());
    Ok(rustix::io::retry_on_intr(send).map(drop)?)
}

pub(crate) fn receive_with_fds(socket: BorrowedFd, buffer: &mut [u8]) -> io::Result<(usize, Vec<OwnedFd>)> {
    #[cfg(target_os = "linux")]
    let flags = RecvFlags::CMSG_CLOEXEC;
    #[cfg(not(target_os = "linux"))]
    let flags = RecvFlags::empty();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_FDS))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let receive = || rustix::net::recvmsg(socket, &mut [IoSliceMut::new(buffer)], &mut control, flags);
    let length = rustix::io::retry_on_intr(receive)?.bytes;
    let mut fds = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = message {
            fds.extend(received);
        }
    }
    Ok((length, fds))
}
