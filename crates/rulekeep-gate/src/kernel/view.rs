//! The policy in force, kept between system calls.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rulekeep_core::glob::Glob;
use rulekeep_core::policy::Policy;
use rulekeep_core::{guard, prompt_text};
use rulekeep_store::in_force::Occasion;
use rulekeep_store::watch::Reach;
use rulekeep_store::{Error, Repo, Result};

use crate::Env;
use crate::setting::Setting;

/// A burst of calls shares one look at the files. Nobody edits one and acts on it sooner than this.
const FRESH_FOR: Duration = Duration::from_micros(200);

type Stamp = Option<(u64, u64, i64, i64)>;

pub(super) struct View {
    pub policy: Policy,
    pub hash: String,
    pub troubles: Vec<String>,
    pub task_started: Option<u64>,
    pub fold_case: bool,
    writes: Reach,
    reads: Vec<Glob>,
    /// The files that it was made from.
    sources: Vec<(PathBuf, Stamp)>,
    checked: Instant,
}

impl View {
    /// Fails if the policy has never been good, since then nothing could be judged.
    pub fn look(env: &Env, repo: &Repo) -> Result<Self> {
        let _lock = repo.lock_to_read();
        let setting = Setting::open(env, repo.clone(), repo, "", Occasion::Look)?;
        match setting.in_force.never_good() {
            Some(error) => Err(Error::Refused(error.into())),
            None => Ok(Self::of(&setting)),
        }
    }

    pub fn of(setting: &Setting) -> Self {
        let (repo, resolver) = (&setting.repo, setting.resolver());
        let task_file = setting.task.as_ref().map(|task| repo.root().join(&task.file));
        let sources =
            [repo.policy_path(), repo.state_dir().join("ledger.jsonl")].into_iter().chain(task_file);
        Self {
            policy: setting.policy().clone(),
            hash: setting.in_force.hash.clone(),
            troubles: setting.in_force.troubles.iter().map(ToString::to_string).collect(),
            task_started: setting.task.as_ref().map(|task| task.started),
            fold_case: repo.folds_case(),
            writes: resolver.reach(),
            reads: resolver.through_links(&resolver.watch().reads),
            checked: Instant::now(),
            sources: sources.map(|path| (path.clone(), stamp(&path))).collect(),
        }
    }

    pub fn is_stale(&mut self) -> bool {
        if self.checked.elapsed() < FRESH_FOR {
            return false;
        }
        self.checked = Instant::now();
        self.sources.iter().any(|(path, then)| stamp(path) != *then)
    }

    pub fn may_care_outside(&self, name: &str) -> bool {
        self.reads.iter().any(|glob| glob.matches(name, self.fold_case) || glob.may_match_under(name))
    }

    /// Any folder on the way could be the root of a linked worktree, so every ending of the path is tried.
    pub fn may_care(&self, relative: &str, reads: bool) -> bool {
        let mut endings =
            std::iter::once(relative).chain(relative.match_indices('/').map(|(at, _)| &relative[at + 1..]));
        let globs = if reads { &self.reads } else { &self.writes.globs };
        let is_named = |path: &str| globs.iter().any(|glob| glob.matches(path, self.fold_case));
        let is_own = || {
            prompt_text::is_instruction_file(relative)
                || guard::protects(&self.policy, relative, self.fold_case)
        };
        (!reads && (self.writes.everything || is_own())) || endings.any(is_named)
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}
