//! The command's process before `exec`: it confines itself, says what holds, and waits for the word.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::channel::Channel;
use super::filter::{self, Traps};
use super::floor::{self, Floor};
use super::signals::Signals;
use super::{namespaces, proxy, sys};
use crate::{Hold, Network, Plan, Protections};

/// Sent with the seccomp listener and the proxy's socket, where there are any.
#[derive(Serialize, Deserialize)]
pub struct Ready {
    pub protections: Protections,
    /// The command has a network namespace, so all on its loopback interface is its own.
    pub own_network: bool,
}

pub fn run(
    plan: &Plan,
    mut command: Command,
    temp: &Path,
    free: &[PathBuf],
    parent: Channel,
    signals: &Signals,
) -> ! {
    let (ready, fds) = match confine(plan, &mut command, temp, free, &parent) {
        Ok((ready, fds)) => (Ok(ready), fds),
        Err(error) => (Err(error.to_string()), Vec::new()),
    };
    let told = parent.send(&ready, &fds.iter().map(AsFd::as_fd).collect::<Vec<_>>());
    drop(fds);
    if told.is_ok() && ready.is_ok() && matches!(parent.receive::<()>(), Ok(Some(_))) {
        signals.release();
        let _ = parent.send(&sys::errno(&command.exec()).raw_os_error(), &[]);
    }
    sys::exit(1)
}

fn confine(
    plan: &Plan,
    command: &mut Command,
    temp: &Path,
    free: &[PathBuf],
    parent: &Channel,
) -> io::Result<(Ready, Vec<OwnedFd>)> {
    // This also says that the temporary folder is there.
    let (inspectable, _) = parent.receive::<bool>()?.ok_or(io::ErrorKind::BrokenPipe)?;
    let limited = matches!(plan.network, Network::Names | Network::NamesAndAddresses);
    let wanted = namespaces::Wanted { masked: &plan.masked, network: plan.network == Network::Names, temp };
    let namespaces = !plan.no_namespaces && wanted.is_any() && wanted.is_possible()?;
    if namespaces {
        wanted.enter()?;
    }
    let own_network = namespaces && wanted.network;
    let proxy =
        (plan.network != Network::Open).then(|| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).transpose()?;

    rustix::thread::set_no_new_privs(true)?;
    let listener = match inspectable {
        true => filter::install(Traps { reads: plan.judge_reads, network: limited, own_network }),
        false => Err("this system lets no process inspect its children".into()),
    };
    let floor = floor::restrict(free, &plan.judged, listener.is_ok(), limited)?;

    let masked = namespaces && !plan.masked.is_empty();
    let mut protections = protections(plan, listener.as_ref().err(), &floor, masked);
    protections.namespaces = namespaces;
    let mut fds = Vec::new();
    if let Ok(listener) = listener {
        fds.push(listener);
        if let Some(proxy) = proxy {
            proxy::announce(proxy.local_addr()?, command);
            fds.push(proxy.into());
        }
    } else if own_network {
        return Err(io::Error::other("there is no broker for the network namespace; try --no-namespaces"));
    }
    Ok((Ready { protections, own_network }, fds))
}

fn protections(plan: &Plan, no_broker: Option<&String>, floor: &Floor, masked: bool) -> Protections {
    let firm_if = |firm, otherwise: Hold| match firm {
        true if rustix::process::geteuid().is_root() => Hold::Partial("root can undo it".into()),
        true => Hold::Firm,
        false => otherwise,
    };
    let brokered = |asked: bool, hold| match no_broker {
        _ if !asked => Hold::NotAsked,
        Some(reason) => Hold::Off(reason.clone()),
        None => hold,
    };
    let writes = brokered(true, firm_if(floor.files, Hold::Partial("needs Landlock from Linux 6.2".into())));
    let reads = Hold::Partial("no file is masked, so a race can win".into());
    let network = Hold::Partial("only programs that use the proxy are asked".into());
    Protections {
        outside: firm_if(floor.files, writes.clone()),
        writes,
        reads: brokered(plan.judge_reads, firm_if(masked, reads)),
        network: brokered(plan.network != Network::Open, firm_if(plan.network != Network::Proxied, network)),
        services: firm_if(floor.unix_sockets, Hold::Off("needs a Landlock that limits unix sockets".into())),
        time: firm_if(floor.signals, Hold::Partial("needs Landlock from Linux 6.12".into())),
        namespaces: false,
    }
}
