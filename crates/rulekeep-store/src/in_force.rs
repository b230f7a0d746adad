//! Which policy is in force: the files as they are, unless they are broken or an agent loosened them.

use std::fmt;
use std::path::{Path, PathBuf};

use rulekeep_core::contract::Contract;
use rulekeep_core::policy::Policy;
use serde::{Deserialize, Serialize};

use crate::ledger::ActiveTask;
use crate::watch::Activity;
use crate::{POLICY_FILE, Repo, Result, atomic, digest};

/// The rules, the project's contract and the active task's.
#[derive(Clone, Debug)]
pub struct InForce {
    /// What the judge is given.
    pub policy: Policy,
    /// The policy's hash.
    pub hash: String,
    /// Why it differs from the files, if it does.
    pub troubles: Vec<Trouble>,
}

/// Why a file is not in force as it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// It cannot be read, and its last good version holds.
    Broken(String),
    /// It cannot be read and never could, so changes are refused.
    NeverGood(String),
    /// It is gone, and its last version holds.
    Vanished(String),
    /// It was loosened, in these ways, during an agent's call.
    Waiting(String, Vec<String>),
}

/// On whose behalf the policy is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// A command that only looks. Nothing is stored.
    Look,
    /// An event of a run that is under way.
    Event,
    /// A run starts, so a policy file that a human removed is no longer missed.
    NewRun,
    /// A human takes up the files as they are.
    Accept,
}

/// The last good policy, which also spares each hook the parsing of YAML.
#[derive(Default, Serialize, Deserialize)]
struct Accepted {
    rules: Source,
    task: Source,
    /// Which start of which task `task` belongs to.
    task_started: Option<u64>,
    hash: String,
    policy: Policy,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Source {
    /// Of the bytes that were taken up; `None` if there was no file.
    digest: Option<String>,
    /// The commit that was checked out then.
    head: Option<String>,
    /// The file has since changed during an agent's call.
    tainted: bool,
}

impl InForce {
    /// Loads the policy of a worktree. Hold the [lock](Repo::lock), unless the occasion is a look.
    pub fn load(repo: &Repo, task: Option<&ActiveTask>, occasion: Occasion) -> Result<Self> {
        let cache = repo.worktree_state_dir().join("policy.json");
        let mut kept: Accepted = atomic::read_cache(&cache).unwrap_or_default();
        let before = (kept.rules.clone(), kept.task.clone(), kept.task_started);
        if kept.task_started != task.map(|task| task.started) {
            (kept.task, kept.task_started, kept.policy.task) = Default::default();
            kept.task_started = task.map(|task| task.started);
            kept.policy.task_file = task.map(|task| task.file.clone());
        }

        let rules = Candidate { repo, occasion, name: POLICY_FILE, path: repo.policy_path(), optional: true };
        let mut troubles = Vec::from_iter(rules.weigh(&mut kept.rules, &mut kept.policy, |bytes, old| {
            let new = bytes
                .map(|bytes| Policy::parse_in(&repo.root().to_string_lossy(), POLICY_FILE, bytes))
                .transpose();
            let new = new.map_err(|error| error.to_string())?.unwrap_or_default();
            Ok(Policy { task: old.task.clone(), task_file: old.task_file.clone(), ..new })
        }));
        if let Some(ActiveTask { file, .. }) = task {
            let contract =
                Candidate { repo, occasion, name: file, path: repo.root().join(file), optional: false };
            troubles.extend(contract.weigh(&mut kept.task, &mut kept.policy, |bytes, old| {
                let new =
                    Contract::parse(file, bytes.unwrap_or_default()).map_err(|error| error.to_string())?;
                Ok(Policy { task: Some(new), ..old.clone() })
            }));
        }

        if kept.hash.is_empty() || before != (kept.rules.clone(), kept.task.clone(), kept.task_started) {
            kept.hash = kept.policy.hash();
            if occasion != Occasion::Look {
                atomic::write(&cache, serde_json::to_vec(&kept).unwrap_or_default())?;
            }
        }
        Ok(Self { policy: kept.policy, hash: kept.hash, troubles })
    }

    /// The error of a file that has never been good.
    pub fn never_good(&self) -> Option<&str> {
        self.troubles.iter().find_map(|trouble| match trouble {
            Trouble::NeverGood(error) => Some(error.as_str()),
            _ => None,
        })
    }
}

/// A file that may have changed since it was taken up.
struct Candidate<'a> {
    repo: &'a Repo,
    occasion: Occasion,
    name: &'a str,
    path: PathBuf,
    optional: bool,
}

impl Candidate<'_> {
    fn weigh(
        &self,
        source: &mut Source,
        policy: &mut Policy,
        parse: impl Fn(Option<&[u8]>, &Policy) -> Result<Policy, String>,
    ) -> Option<Trouble> {
        let ever_good = source.digest.is_some();
        let broken = |error| Some(if ever_good { Trouble::Broken(error) } else { Trouble::NeverGood(error) });
        let bytes = match atomic::read(&self.path) {
            Ok(None) if !self.optional && !ever_good => {
                return broken(format!(
                    "{} is missing. Put it back, or run `rulekeep task abandon`.",
                    self.name
                ));
            }
            Ok(bytes) => bytes,
            Err(error) => return broken(error.to_string()),
        };
        let found = bytes.as_ref().map(digest);
        if found == source.digest {
            source.tainted = false;
            return None;
        }

        let accepting = self.occasion == Occasion::Accept;
        source.tainted |=
            Activity::of(self.repo).windows().iter().any(|window| window.is_open() && window.blind);
        let removed_by_human = accepting || (self.occasion != Occasion::Event && !source.tainted);
        if bytes.is_none() && !(self.optional && removed_by_human) {
            return Some(Trouble::Vanished(self.name.into()));
        }
        let new = match parse(bytes.as_deref(), policy) {
            Ok(new) => new,
            Err(error) => return broken(error),
        };
        if source.tainted && ever_good && !accepting {
            let loosenings = new.loosenings(policy);
            if !loosenings.is_empty() && !came_from_upstream(self.repo, &self.path, source.head.as_deref()) {
                return Some(Trouble::Waiting(self.name.into(), loosenings));
            }
        }
        let stored = self.occasion != Occasion::Look;
        let head = self.repo.git().filter(|_| stored).and_then(|git| git.commit("HEAD"));
        (*source, *policy) = (Source { digest: found, head, tainted: false }, new);
        None
    }
}

/// Whether the file's content is that of somebody else's commit, new since the file was taken up.
fn came_from_upstream(repo: &Repo, file: &Path, since: Option<&str>) -> bool {
    let search = || {
        let (git, name) = (repo.git()?, file.strip_prefix(repo.root()).ok()?.to_str()?);
        let object = format!("--find-object={}", git.line(&["hash-object", "--", name]).ok()?);
        let old = format!("^{}", since?);
        let branch = repo.branch();
        let mut args = vec!["log", "-1", "--format=%H", &object, "--ignore-missing", "--remotes", &old];
        let others = ["FETCH_HEAD", "MERGE_HEAD", "main", "master"].into_iter();
        args.extend(others.filter(|other| branch.as_deref() != Some(other)).chain(["--", name]));
        git.line(&args).ok()
    };
    search().is_some_and(|commit| !commit.is_empty())
}

impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Broken(error) => {
                write!(out, "The last good rules stay in force until this is fixed:\n{error}")
            }
            Self::NeverGood(error) => write!(out, "Changes are refused until this is fixed:\n{error}"),
            Self::Vanished(file) => write!(
                out,
                "{file} is gone, and its rules stay in force. Put it back, or run `rulekeep accept` if you removed it."
            ),
            Self::Waiting(file, loosenings) => write!(
                out,
                "{file} was loosened during an agent's call ({}). The earlier rules stay in force. \
                 If the change is yours, run `rulekeep accept`.",
                loosenings.join("; ")
            ),
        }
    }
}
