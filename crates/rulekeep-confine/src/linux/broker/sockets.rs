//! Calls on sockets. The broker connects the caller's own socket to its copy of the address, so the
//! address that is judged is the one that is reached.

use std::ffi::OsStr;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rulekeep_core::intent::Touch;
use rustix::fs::{OFlags, fcntl_getfl};
use rustix::io::Errno;
use rustix::net::{self, SocketAddrUnix, sockopt};

use super::Broker;
use super::listener::Reply;
use super::metadata::link_to;
use super::place::Place;
use crate::backend::sys;

/// What can be reached without asking the judge.
pub struct Sockets {
    /// Addresses on which the proxy and the command listen.
    listening: Vec<SocketAddr>,
    /// Abstract names that the command has bound.
    abstract_names: Vec<Vec<u8>>,
    /// The command has a network namespace, so all on its loopback interface is its own.
    own_network: bool,
    /// Folders whose unix sockets may be used.
    folders: Vec<PathBuf>,
}

impl Sockets {
    pub fn new(proxy: SocketAddr, own_network: bool, folders: Vec<PathBuf>) -> Self {
        Self { listening: vec![proxy], abstract_names: Vec::new(), own_network, folders }
    }

    fn is_own(&self, target: SocketAddr) -> bool {
        let serves = |own: &SocketAddr| {
            let any = own.ip().is_unspecified() && own.is_ipv4() == target.is_ipv4();
            own.port() == target.port() && (any || own.ip() == target.ip())
        };
        target.ip().is_loopback() && (self.own_network || self.listening.iter().any(serves))
    }

    /// A client of `localhost` tries both families, and the one that nobody listens on breaks no rule.
    fn has_port(&self, target: SocketAddr) -> bool {
        target.ip().is_loopback() && self.listening.iter().any(|own| own.port() == target.port())
    }
}

enum Address<'a> {
    Ip(SocketAddr),
    Path(&'a OsStr),
    Abstract(&'a [u8]),
    Other,
}

impl<'a> Address<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, Errno> {
        let (family, rest) = bytes.split_first_chunk().ok_or(Errno::INVAL)?;
        let port = rest.first_chunk().copied().map_or(0, u16::from_be_bytes);
        let ip = match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_INET => {
                IpAddr::from(*rest.get(2..).and_then(<[u8]>::first_chunk::<4>).ok_or(Errno::INVAL)?)
            }
            libc::AF_INET6 => {
                IpAddr::from(*rest.get(6..).and_then(<[u8]>::first_chunk::<16>).ok_or(Errno::INVAL)?)
            }
            libc::AF_UNIX => {
                return Ok(match rest.split(|&b| b == 0).next() {
                    Some(path) if !path.is_empty() => Self::Path(OsStr::from_bytes(path)),
                    _ => Self::Abstract(rest),
                });
            }
            _ => return Ok(Self::Other),
        };
        // Connecting to "any address" reaches this machine.
        let ip = match ip.to_canonical() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        Ok(Self::Ip(SocketAddr::new(ip, port)))
    }
}

impl Broker {
    pub(super) fn bind(&mut self, socket: i32, address: &[u8]) -> Result<Reply, Errno> {
        let caller = self.caller;
        match (Address::parse(address), &mut self.settings.network) {
            (Ok(Address::Path(path)), _) => {
                self.make(self.find_socket(path, false), Touch::Replace, |place| {
                    // An address holds about 100 bytes, so a long path is bound from its folder.
                    let address = SocketAddrUnix::new(&place.path).or_else(|_| {
                        rustix::process::fchdir(&place.folder)?;
                        SocketAddrUnix::new(&place.name)
                    })?;
                    net::bind(caller.socket(socket)?, &address)
                })
            }
            (Ok(Address::Abstract(full @ [_, name @ ..])), Some(network)) => {
                net::bind(caller.socket(socket)?, &SocketAddrUnix::new_abstract_name(name)?)?;
                network.abstract_names.push(full.to_vec());
                Ok(Reply::Done)
            }
            _ => Ok(Reply::Proceed),
        }
    }

    pub(super) fn listen(&mut self, socket: i32, backlog: i32) -> Result<Reply, Errno> {
        let socket = self.caller.socket(socket)?;
        self.listener.still_waits(self.id)?;
        net::listen(&socket, backlog)?;
        if let (Ok(own), Some(network)) =
            (SocketAddr::try_from(net::getsockname(&socket)?), &mut self.settings.network)
        {
            network.listening.push(SocketAddr::new(own.ip().to_canonical(), own.port()));
            if own.ip() == Ipv6Addr::UNSPECIFIED && !sockopt::ipv6_v6only(&socket)? {
                network.listening.push((Ipv4Addr::UNSPECIFIED, own.port()).into());
            }
        }
        Ok(Reply::Done)
    }

    pub(super) fn connect(&mut self, socket: i32, address: Vec<u8>) -> Result<Reply, Errno> {
        let socket = self.caller.socket(socket)?;
        self.listener.still_waits(self.id)?;
        let network = self.settings.network.as_ref().ok_or(Errno::NOSYS)?;
        let mut pinned = None;
        match Address::parse(&address)? {
            Address::Ip(target) if network.is_own(target) => {}
            Address::Ip(target) if network.has_port(target) => return Err(Errno::CONNREFUSED),
            // In a namespace a datagram leads nowhere, and resolvers and address probes send many.
            Address::Ip(_)
                if network.own_network && sockopt::socket_type(&socket)? != net::SocketType::STREAM => {}
            Address::Ip(target) => {
                let allowed = self.settings.judge.lock().connection(&target.ip().to_string(), target.port());
                allowed.map_err(|_| Errno::ACCESS)?;
            }
            Address::Path(path) => {
                let place = self.find_socket(path, true)?;
                pinned = Some(place.pin()?);
                if !network.folders.iter().any(|folder| place.path.starts_with(folder)) {
                    return Err(Errno::ACCESS);
                }
            }
            Address::Abstract(name) if network.abstract_names.iter().any(|own| own == name) => {}
            Address::Abstract(_) => return Err(Errno::CONNREFUSED),
            Address::Other => {}
        }
        let blocks = !fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK);
        let connect = move || {
            match &pinned {
                Some(file) => net::connect(&socket, &SocketAddrUnix::new(link_to(file))?)?,
                None => sys::connect(socket.as_fd(), &address)?,
            }
            Ok(Reply::Done)
        };
        if blocks { Ok(Reply::Later(Box::new(connect))) } else { connect() }
    }

    fn find_socket(&self, path: &OsStr, follow: bool) -> Result<Place, Errno> {
        Place::find(self.caller, &self.caller.absolute(libc::AT_FDCWD, path)?, follow)
    }
}
