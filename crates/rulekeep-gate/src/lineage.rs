//! Which repository an event belongs to, and whether another agent started its run.

use std::fs;
use std::path::Path;

use rulekeep_core::journal::{HEADER_FILE, Header};
use rulekeep_store::watch::{Activity, Window};
use rulekeep_store::{Repo, Result, atomic};

use crate::event::Event;
use crate::{Env, Options};

const HOST_PROCESS_FILE: &str = "host.pid";
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "fish", "ksh", "env", "timeout"];

/// An agent that steps into a submodule or out to `/tmp` is still bound by the repository it began in.
pub(crate) fn repo_of(env: &Env, options: &Options, event: &Event) -> Option<Repo> {
    let around = |folder: &Path| {
        std::iter::successors(Repo::discover(folder), |inner| Repo::discover(inner.root().parent()?))
    };
    let candidates =
        || around(&event.cwd).chain(env.projects.iter().filter_map(|folder| Repo::discover(folder)));
    candidates()
        .find(|repo| repo.has_run(event.host.name, &event.session))
        .or_else(|| around(&event.cwd).find(|repo| repo.policy_path().exists()))
        .or_else(|| Repo::discover(&event.cwd))
        .or_else(|| options.policy.as_ref().map(|_| Repo::discover_or_here(&event.cwd)))
}

/// The first run of the chain whose agent is starting this one from its shell.
pub(crate) fn parent_of(repo: &Repo) -> Option<Header> {
    let windows = [Some(repo.clone()), repo.main_worktree()].into_iter().flatten();
    let mut open = windows.flat_map(|worktree| Activity::of(&worktree).windows()).filter(Window::is_open);
    let runs_above = |window: &Window| {
        let host = fs::read_to_string(repo.runs_dir().join(&window.run).join(HOST_PROCESS_FILE)).ok();
        host.is_some_and(|host| hosts().skip(1).any(|above| above == host))
    };
    let window = open.rfind(|window| window.starts_agent || (window.blind && runs_above(window)))?;
    let header: Header = atomic::read_cache(&repo.runs_dir().join(&window.run).join(HEADER_FILE))?;
    Some(Header { run_id: header.parent.clone().unwrap_or(window.run), ..header })
}

/// Notes which process hosts a run, so that one started under it by a script is known as its child.
pub(crate) fn note_host(run_folder: &Path) -> Result<()> {
    hosts().next().map_or(Ok(()), |host| atomic::write(&run_folder.join(HOST_PROCESS_FILE), host))
}

/// The processes above this one that are not shells, nearest first. Only Linux lists them in files.
fn hosts() -> impl Iterator<Item = String> {
    let read = |process: &str| {
        let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<_> = rest.split_whitespace().collect();
        // The start time tells a process from a later one with the same id.
        Some((name.to_owned(), format!("{process} {}", fields.get(19)?), fields.get(1)?.to_string()))
    };
    let chain = std::iter::successors(read("self"), move |(_, _, parent)| read(parent));
    chain.skip(1).filter(|(name, ..)| !SHELLS.contains(&name.as_str())).map(|(_, process, _)| process)
}
