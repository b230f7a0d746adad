//! Hooks and agents' commands inside a confinement cannot write rulekeep's records. They ask the
//! confining process, which runs the same command outside.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use rulekeep_confine::relay::{self, Call};
use rulekeep_gate::kernel::Link;
use rulekeep_store::{BROKER_VARIABLE, Repo};

use crate::lock;
use crate::warden::Warden;

/// The commands that run outside. An agent may run each; none starts a program for it or writes where it
/// chooses. The others work inside, and leave a receipt for the hook where they have something to record.
const FORWARDED: &[&str] = &["hook", "ask", "deviate", "disown", "restore", "task halt"];

/// The exit code of a command that could not do its job.
const FAILED: u8 = 2;

pub(crate) fn socket(temp: &Path) -> PathBuf {
    temp.join(".rulekeep")
}

/// Has this process's command run outside, if it is confined and the command is one that does.
/// Gives the exit code.
pub fn if_confined() -> Option<io::Result<u8>> {
    // Hosts give an MCP server few of their variables, but TMPDIR is among them.
    let in_temp = || {
        let temp = PathBuf::from(std::env::var_os("TMPDIR")?);
        temp.file_name()?
            .to_str()?
            .starts_with("rulekeep-")
            .then(|| socket(&temp))
            .filter(|socket| socket.exists())
    };
    let socket = std::env::var_os(BROKER_VARIABLE).map(PathBuf::from).or_else(in_temp)?;
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let cwd = std::env::current_dir().unwrap_or_default();
    // Another repository, such as a test's, has no part in the confinement. A hook always does.
    let is_ours = args.first().is_some_and(|verb| verb == "hook") || !cwd.starts_with(socket.parent()?);
    (is_ours && is_forwarded(&args)).then(|| relay::call(&socket, &Call { args, cwd: cwd.into() }))
}

fn is_forwarded(args: &[OsString]) -> bool {
    let starts_with = |words: &&str| {
        words.split(' ').enumerate().all(|(at, word)| args.get(at).is_some_and(|arg| arg == word))
    };
    FORWARDED.iter().any(starts_with)
}

pub(crate) fn serve(temp: &Path, warden: Arc<Mutex<Warden>>) -> io::Result<()> {
    let (repo, link) = {
        let kernel = &lock(&warden).kernel;
        (kernel.repo().clone(), kernel.link().clone())
    };
    // Through /proc it stays this program, even if its file is replaced from inside.
    let program = Some(PathBuf::from("/proc/self/exe"))
        .filter(|own| own.exists())
        .map_or_else(std::env::current_exe, Ok)?;
    relay::serve(&socket(temp), move |call, streams| {
        let errors = streams[2].try_clone().map(std::fs::File::from);
        let code = match is_forwarded(&call.args) {
            true => run(&program, &repo, &link, call, streams),
            false => Err(io::Error::other("that command does not run outside the confinement")),
        };
        let mut warden = lock(&warden);
        if let Err(error) = warden.kernel.next_call() {
            warden.fail(&error);
        }
        code.unwrap_or_else(|error| {
            let _ = errors.and_then(|mut errors| writeln!(errors, "error: {error}"));
            FAILED
        })
    })
}

fn run(
    program: &Path,
    repo: &Repo,
    link: &Link,
    call: Call,
    [input, output, errors]: [OwnedFd; 3],
) -> io::Result<u8> {
    let mut folders = Path::new(&call.cwd).canonicalize().into_iter().chain([repo.root().to_owned()]);
    let cwd = folders.find(|folder| link.is_of(&Repo::discover_or_here(folder)));
    let cwd = cwd
        .ok_or_else(|| io::Error::other("this has become another repository; start `rulekeep run` again"))?;
    let mut command = Command::new(program);
    command.args(call.args).current_dir(cwd);
    command.env(Link::VARIABLE, link.folder()).env("CLAUDE_PROJECT_DIR", repo.root());
    let status = command.stdin(input).stdout(output).stderr(errors).status()?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(FAILED))
}
