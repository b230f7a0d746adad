//! What one run has changed in one worktree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rulekeep_core::journal::FsDiff;
use serde::{Deserialize, Serialize};

use super::{Version, Window};
use crate::{Repo, Result, atomic, digest};

/// A file that differs between two looks. `None` means that it is not there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    /// Relative to the worktree's root.
    pub path: String,
    /// At the earlier look.
    pub before: Option<Version>,
    /// At the later one.
    pub after: Option<Version>,
}

/// A run's changes. Read and save them under one [lock](Repo::lock).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    /// The agents' own, by path.
    pub files: BTreeMap<String, Change>,
    /// Changes by nobody's call that the user has yet to hear of.
    pub strays: Vec<Shift>,
    /// Every path that somebody else changed.
    pub unattributed: BTreeSet<String>,
    /// What somebody else changed between the last run and this one, and when.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before_run: Vec<(u64, String)>,
    /// The [work](Self::work) as it was when the turn began.
    pub work_at_turn: String,
    /// Own changes that git has put out of sight, as by a switch of branch. They count again if they return.
    pub(super) shelved: BTreeMap<String, Change>,
    /// The state of the snapshot that `files` was last compared with.
    pub(super) seen: u64,
}

/// One file that a run has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// At the baseline.
    pub before: Option<Version>,
    /// In the worktree.
    pub now: Option<Version>,
    /// Set while a change that the gate did not see is unjudged, or breaks a rule.
    pub doubt: Option<Doubt>,
}

/// A change that is put to the agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    /// What a restore goes back to: the file just before.
    pub target: Option<Version>,
    /// What the agent made of it, oldest first, in the worktree, the index or a commit.
    pub made: Vec<Option<Version>>,
    /// The commit that was checked out before.
    pub head: Option<String>,
    /// The call during which it appeared.
    pub call: String,
    /// The sub-agent that made that call.
    pub agent: Option<String>,
    /// The approvals under which that call ran.
    pub approvals: Vec<String>,
    /// That call also ran one of rulekeep's own commands.
    pub by_rulekeep: bool,
    /// Who has heard of it.
    pub stage: Stage,
}

/// How far a doubt has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// It has not been judged.
    Fresh,
    /// It breaks a rule, and the agent was told.
    Raised,
    /// The agent left it so and the user was told. It holds no later stop.
    Released,
}

impl Changes {
    /// A run's changes as last saved.
    pub fn load(repo: &Repo, run: &str) -> Self {
        atomic::read_cache(&path(repo, run)).unwrap_or_default()
    }

    /// The files that hold a run's changes, one for each worktree it has worked in.
    pub fn files_of(repo: &Repo, run: &str) -> Vec<PathBuf> {
        let worktrees = std::fs::read_dir(repo.state_dir().join("worktrees")).into_iter().flatten().flatten();
        worktrees.map(|worktree| worktree.path().join(file_name(run))).filter(|file| file.exists()).collect()
    }

    /// A run's changes in every worktree, as the journal lists them.
    pub fn diff_of(repo: &Repo, run: &str) -> FsDiff {
        let mut diff = FsDiff::default();
        let all = Self::files_of(repo, run).into_iter().filter_map(|file| atomic::read_cache::<Self>(&file));
        all.for_each(|changes| changes.add_to(&mut diff));
        diff
    }

    /// Tells apart the states of the agents' own work.
    pub fn work(&self) -> String {
        let files: Vec<_> = self.files.iter().map(|(path, change)| (path, &change.now)).collect();
        digest(serde_json::to_vec(&files).unwrap_or_default())
    }

    /// Stores them.
    pub fn save(&self, repo: &Repo, run: &str) -> Result<()> {
        atomic::write(&path(repo, run), serde_json::to_vec(self).unwrap_or_default())
    }

    /// The doubts, by path.
    pub fn doubts(&self) -> impl Iterator<Item = (&String, &Doubt)> {
        self.files.iter().filter_map(|(path, change)| Some((path, change.doubt.as_ref()?)))
    }

    /// Ends a doubt: the change is the agent's, and it may stay.
    pub fn clear(&mut self, path: &str) {
        if let Some(change) = self.files.get_mut(path) {
            change.doubt = None;
            if change.before == change.now {
                self.files.remove(path);
            }
        }
    }

    /// Ends a doubt: the change is somebody else's.
    pub fn disown(&mut self, path: &str) {
        let Some(Change { before, now, .. }) = self.files.remove(path) else { return };
        self.unattributed.insert(path.into());
        if !self.strays.iter().any(|stray| stray.path == path) {
            self.strays.push(Shift { path: path.into(), before, after: now });
        }
    }

    fn add_to(&self, diff: &mut FsDiff) {
        for (path, change) in &self.files {
            match (&change.before, &change.now) {
                (before, now) if before == now => {}
                (None, _) => diff.created.push(path.clone()),
                (_, None) => diff.deleted.push(path.clone()),
                _ => diff.modified.push(path.clone()),
            }
        }
        diff.unattributed.extend(self.unattributed.iter().cloned());
    }

    /// Books a change in the worktree.
    pub(super) fn book(&mut self, shift: &Shift) -> &mut Change {
        let new = || Change { before: shift.before.clone(), now: None, doubt: None };
        let change = self.files.entry(shift.path.clone()).or_insert_with(new);
        change.now.clone_from(&shift.after);
        change
    }
}

impl Change {
    /// Notes that a call made this of the file, unseen by the gate.
    pub(super) fn suspect(&mut self, shift: &Shift, window: &Window, head: Option<&String>) {
        let doubt = self.doubt.take();
        let (target, mut made, head, stage) = match doubt {
            Some(old) => (old.target, old.made, old.head, old.stage),
            None => (shift.before.clone(), Vec::new(), head.cloned(), Stage::Fresh),
        };
        // Going back is no new offence; the doubt ends once git's index and commits agree.
        let undoes = shift.after == target;
        made.extend((!undoes).then(|| shift.after.clone()));
        let Window { call, agent, approvals, verbs, .. } = window.clone();
        let stage = if undoes { stage } else { Stage::Fresh };
        self.doubt =
            Some(Doubt { target, made, head, call, agent, approvals, by_rulekeep: !verbs.is_empty(), stage });
    }
}

fn path(repo: &Repo, run: &str) -> PathBuf {
    repo.worktree_state_dir().join(file_name(run))
}

fn file_name(run: &str) -> String {
    format!("changes/{run}.json")
}
