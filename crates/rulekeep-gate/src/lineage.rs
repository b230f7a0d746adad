//! Which repository an event belongs to, and whether another agent started its run.

use std::fs;
use std::path::{Path, PathBuf};

use rulekeep_core::intent::Intent;
use rulekeep_core::journal::{HEADER_FILE, Header};
use rulekeep_store::watch::{Activity, Window};
use rulekeep_store::{Repo, Result, atomic, now};

use crate::event::{Deed, Event, EventKind};
use crate::{Env, Options};

const HOST_PROCESS_FILE: &str = "host.pid";
/// An agent that is started detached has begun by then. A later session with no ancestor in the run is the user's.
const STARTUP_MS: u64 = 30_000;
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "fish", "ksh", "env", "timeout"];

/// An agent that steps into a submodule or out to `/tmp` is still bound by the repository it began in,
/// and one that began outside any is bound by the repository whose files its tools touch.
pub(crate) fn repo_of(env: &Env, options: &Options, event: &Event) -> Option<Repo> {
    if let Some(link) = &env.confined {
        let candidates = [&event.cwd].into_iter().chain(&env.projects);
        return candidates.map(|folder| Repo::discover_or_here(folder)).find(|repo| link.is_of(repo));
    }
    let is_ours = |repo: &Repo| repo.has_run(event.host.name, &event.session);
    let nearest = Repo::discover(&event.cwd);
    if nearest.as_ref().is_some_and(is_ours) {
        return nearest;
    }
    let around: Vec<_> =
        std::iter::successors(nearest, |inner| Repo::discover(inner.root().parent()?)).collect();
    let others: Vec<_> =
        touched(event).chain(&env.projects).filter_map(|path| Repo::discover(path)).collect();
    let has_policy = |repo: &&Repo| repo.policy_path().exists();
    let found = around.iter().chain(&others).find(|repo| is_ours(repo));
    let found = found.or(around.iter().find(has_policy)).or(around.first()).cloned();
    let given = || options.policy.as_ref().map(|_| Repo::discover_or_here(&event.cwd));
    found.or_else(given).or_else(|| others.iter().find(has_policy).cloned())
}

fn touched(event: &Event) -> impl Iterator<Item = &PathBuf> {
    let deeds = match &event.kind {
        EventKind::Before(call) | EventKind::After { call, .. } => call.deeds.as_slice(),
        _ => &[],
    };
    deeds.iter().filter_map(|deed| match deed {
        Deed::Direct(Intent::File(file)) => Some(&file.path),
        _ => None,
    })
}

/// The first run of the chain whose agent is starting this one from its shell.
pub(crate) fn parent_of(repo: &Repo) -> Option<Header> {
    let windows = [Some(repo.clone()), repo.main_worktree()].into_iter().flatten();
    let mut open = windows.flat_map(|worktree| Activity::of(&worktree).windows()).filter(Window::is_open);
    let runs_above = |window: &Window| {
        let host = fs::read_to_string(repo.runs_dir().join(&window.run).join(HOST_PROCESS_FILE)).ok();
        host.is_some_and(|host| hosts().skip(1).any(|above| above == host))
    };
    let is_parent = |window: &Window| {
        let has_just_started = window.starts_agent && now().abs_diff(window.at) < STARTUP_MS;
        has_just_started || ((window.starts_agent || window.blind) && runs_above(window))
    };
    let window = open.rfind(is_parent)?;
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
