//! Finding the transcripts that belong to a repository.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rulekeep_store::Repo;
use serde_json::Value;

use super::transcript::Transcript;
use super::{claude, codex, gemini, opencode};
use crate::error::Error;
use crate::files;

/// A transcript says whose it is within this many rows.
const OPENING_ROWS: u64 = 200;
const DEEPEST: usize = 8;

/// The hosts whose transcripts can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Host {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    OpenCode,
}

impl Host {
    /// Its name in journals.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    pub(super) fn read(self, found: &Found) -> Result<Transcript, Error> {
        match self {
            Self::Claude => claude::read(&found.path),
            Self::Codex => codex::read(&found.path, &found.children),
            Self::Gemini => gemini::read(&found.path, &found.session),
            Self::OpenCode => opencode::read(&found.path, &found.session),
        }
    }
}

/// What the opening of a transcript says.
pub(super) struct Head {
    pub session: String,
    pub cwd: PathBuf,
    /// Set for a sub-agent's transcript.
    pub parent: Option<String>,
}

/// One conversation.
#[derive(Clone, Debug)]
pub struct Found {
    /// Whose it is.
    pub host: Host,
    /// The host's name for it.
    pub session: String,
    /// Its main transcript.
    pub path: PathBuf,
    /// The folder in which it started.
    pub cwd: PathBuf,
    /// The worktree that it worked in.
    pub root: PathBuf,
    children: Vec<PathBuf>,
}

/// What to look for, and what was seen.
#[derive(Debug, Default)]
pub struct Search {
    /// The repository's worktrees. A conversation that started elsewhere is left out.
    pub roots: Vec<PathBuf>,
    /// Take those that started elsewhere too.
    pub everywhere: bool,
    /// Only these hosts; all when empty.
    pub hosts: Vec<String>,
    /// Only conversations that were active since then, in milliseconds since 1970.
    pub since: u64,
    /// How many were left out because they started elsewhere.
    pub elsewhere: u64,
    /// Files that could not be read.
    pub problems: Vec<Error>,
}

/// Where the hosts keep their transcripts, for this home folder and these environment variables.
pub fn usual_places(home: &Path, variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    let base = |name, default: &str| {
        variable(name).filter(|value| !value.is_empty()).map_or(home.join(default), PathBuf::from)
    };
    let codex = base("CODEX_HOME", ".codex");
    let places = [
        base("CLAUDE_CONFIG_DIR", ".claude").join("projects"),
        codex.join("sessions"),
        codex.join("archived_sessions"),
        base("GEMINI_CLI_HOME", "").join(".gemini/tmp"),
        base("XDG_DATA_HOME", ".local/share").join("opencode/opencode.db"),
    ];
    places.into_iter().filter(|place| place.exists()).collect()
}

impl Search {
    /// The conversations in a place: one transcript, a folder of them, or a home folder.
    pub fn look_in(&mut self, place: &Path) -> Vec<Found> {
        let within_home = if place.is_dir() { usual_places(place, |_| None) } else { Vec::new() };
        if !within_home.is_empty() {
            return within_home.iter().flat_map(|place| self.look_in(place)).collect();
        }
        let is_one = !place.is_dir();
        let mut heads = Vec::new();
        for path in if is_one { vec![place.into()] } else { files_under(place, DEEPEST) } {
            match self.heads(&path, is_one) {
                Ok(found) => heads
                    .extend(found.into_iter().map(|(host, head, active)| (host, head, active, path.clone()))),
                Err(error) => self.problems.push(error),
            }
        }
        // Codex keeps a sub-agent's rollout beside its parent's.
        if is_one && heads.iter().any(|(host, ..)| *host == Host::Codex) {
            for path in
                files_under(std::path::absolute(place).unwrap_or_default().parent().unwrap_or(place), 1)
            {
                let children = self
                    .heads(&path, false)
                    .into_iter()
                    .flatten()
                    .filter(|(_, head, _)| head.parent.is_some());
                heads.extend(children.map(|(host, head, active)| (host, head, active, path.clone())));
            }
        }

        let mut found = Vec::new();
        for (host, head, active, path) in heads.iter().filter(|(_, head, ..)| head.parent.is_none()) {
            if *active < self.since
                || !(self.hosts.is_empty() || self.hosts.iter().any(|name| name == host.name()))
            {
                continue;
            }
            let ours = self
                .roots
                .iter()
                .filter(|root| head.cwd.starts_with(root))
                .max_by_key(|root| root.as_os_str().len());
            if ours.is_none() && !self.everywhere && (!is_one || *host == Host::OpenCode) {
                self.elsewhere += 1;
                continue;
            }
            let theirs = || {
                Repo::discover(&head.cwd)
                    .filter(|_| head.cwd.is_dir())
                    .map_or(head.cwd.clone(), |repo| repo.root().into())
            };
            let (mut family, mut children) = (vec![&head.session], Vec::new());
            while let Some(parent) = family.pop().filter(|_| *host == Host::Codex) {
                for (_, child, _, path) in
                    heads.iter().filter(|(_, child, ..)| child.parent.as_ref() == Some(parent))
                {
                    if !children.contains(path) {
                        family.push(&child.session);
                        children.push(path.clone());
                    }
                }
            }
            let (session, cwd, root) =
                (head.session.clone(), head.cwd.clone(), ours.cloned().unwrap_or_else(theirs));
            found.push(Found { host: *host, session, path: path.clone(), cwd, root, children });
        }
        found
    }

    /// A file that was `named` by the user must be a transcript; others are passed over.
    fn heads(&self, path: &Path, named: bool) -> Result<Vec<(Host, Head, u64)>, Error> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with(".db") && (named || name.starts_with("opencode")) {
            return Ok(opencode::heads(path)?
                .into_iter()
                .map(|(head, active)| (Host::OpenCode, head, active))
                .collect());
        }
        let recognise = |row: Value| {
            let codex = codex::head(&row).map(|head| (Host::Codex, head));
            let gemini = || gemini::head(&row, path, &self.roots).map(|head| (Host::Gemini, head));
            codex.or_else(gemini).or_else(|| claude::head(&row).map(|head| (Host::Claude, head)))
        };
        let mut head = None;
        if name.ends_with(".json") && (named || name.starts_with("session-")) {
            head = recognise(files::required(path, files::json)?);
        } else if named || name.ends_with(".jsonl") {
            files::lines(path, |number, line| {
                head = serde_json::from_str(line).ok().and_then(recognise);
                Ok(head.is_none() && number < OPENING_ROWS)
            })?;
        }
        let changed = path.metadata().ok().and_then(|it| it.modified().ok()?.duration_since(UNIX_EPOCH).ok());
        match head {
            None if named => {
                Err(Error::in_file(path, "not a transcript of Claude Code, Codex, Gemini CLI or OpenCode"))
            }
            Some((_, Head { parent: Some(_), .. })) if named => {
                Err(Error::in_file(path, "a sub-agent's transcript; name its parent's"))
            }
            head => {
                Ok(Vec::from_iter(head.map(|(host, head)| {
                    (host, head, changed.map_or(u64::MAX, |age| age.as_millis() as u64))
                })))
            }
        }
    }
}

/// The regular files under a folder, in order of name; none if it is not there.
pub(super) fn files_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let expand = |path: PathBuf| match path.is_file() {
        true => vec![path],
        false if depth > 1 => files_under(&path, depth - 1),
        false => Vec::new(),
    };
    paths.into_iter().flat_map(expand).collect()
}
