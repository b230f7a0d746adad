//! Runs a command so that a [`Judge`] decides each write, read and connection of its whole process tree.
//!
//! On Linux, Landlock denies and a broker grants. The command has no right to write outside a few
//! free folders. Its calls that change files stop in the kernel and come to this process, which copies
//! the arguments once, asks the judge and makes the call itself. Whatever the broker misses meets
//! Landlock and fails. Elsewhere only the time limit holds, and [`Protections`] says so.

mod protections;
#[cfg(unix)]
pub mod relay;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod resolver;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[path = "linux/mod.rs"]
mod backend;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "portable.rs"]
mod backend;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use rulekeep_core::intent::FileIntent;

pub use backend::{Confined, exit_by_signal};
pub use protections::{Hold, Protections};
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use resolver::use_built_in_resolver;

/// How long processes get to clean up after they are asked to end.
const GRACE: Duration = Duration::from_secs(3);

/// What to run, and what the kernel must be ready for.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The program.
    pub program: OsString,
    /// Its arguments.
    pub args: Vec<OsString>,
    /// Paths that are writable without asking the judge, besides a private temporary folder.
    /// Nothing that the judge might refuse may lie under them.
    pub free: Vec<PathBuf>,
    /// Paths under which the judge allows some writes. Unix sockets there can be reached, and
    /// where there is no broker they are writable as a whole.
    pub judged: Vec<PathBuf>,
    /// Ask the judge about reads too.
    pub judge_reads: bool,
    /// Files to make unreadable by mounting over them, where user namespaces work.
    pub masked: Vec<PathBuf>,
    /// How connections are limited.
    pub network: Network,
    /// Where [temporary](Ruling::Temporary) files go that are still there at the end. One may be
    /// the only copy of what an editor was saving.
    pub attic: PathBuf,
    /// Do without user namespaces even where they work.
    pub no_namespaces: bool,
}

/// How connections are limited. The command's own loopback servers can always be reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Network {
    /// Not at all.
    #[default]
    Open,
    /// Only those of programs that heed the proxy variables. Others connect as they like.
    Proxied,
    /// To the names that the judge allows, through a proxy.
    Names,
    /// Also to addresses that the judge allows, such as this machine's own. That rules out a
    /// network namespace.
    NamesAndAddresses,
}

/// What one system call would do. All of it happens, or none.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The calling thread.
    pub pid: u32,
    /// Each path is absolute, and none of its folders is a symlink.
    pub intents: &'a [FileIntent],
    /// The device and inode of the file, if it has other names too.
    pub shared_inode: Option<(u64, u64)>,
}

/// The judge's answer to a [`Request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// The call is made.
    Allow,
    /// A new file may exist for now, as a step toward a rename. It is moved away at the end.
    Temporary,
    /// The call fails with "permission denied".
    Refuse,
}

/// Decides for a confined command. Calls come one at a time, and the command waits for each.
pub trait Judge: Send {
    /// Decides one system call on files.
    fn files(&mut self, request: &Request) -> Ruling;

    /// Decides a connection to a lower-case name or an address. An error is the reason for refusing.
    fn connection(&mut self, host: &str, port: u16) -> Result<(), String>;

    /// How much longer the command may run. Asked at the start and then every second.
    fn time_left(&mut self) -> Option<Duration>;
}

/// How the command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Ending {
    /// By itself, with this code.
    Exited(u8),
    /// By this signal.
    Signalled(i32),
    /// Its time ran out.
    TimedOut,
}

/// Why the command did not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program could not be started.
    #[error(transparent)]
    Start(io::Error),
    /// The confinement could not be set up or kept up.
    #[error("cannot confine the command")]
    Confine(#[from] io::Error),
}

/// A name for the command's private temporary folder. Making it fails if the name is taken.
fn private_folder_name() -> io::Result<PathBuf> {
    let named = tempfile::Builder::new()
        .prefix("rulekeep-")
        .disable_cleanup(true)
        .make_in(std::env::temp_dir().canonicalize()?, |_| Ok(()))?;
    Ok(named.path().to_owned())
}

fn make_private(folder: &std::path::Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(folder)
}
