//! What is kept of the active task besides the ledger.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rulekeep_gate::Request;
use rulekeep_store::ledger::ActiveTask;
use rulekeep_store::{Error, Repo, atomic};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Ran;
use super::ignored::Ignored;
use crate::Result;
use crate::diff::Version;

const VERSION: u32 = 1;

/// For each file that differs from the baseline, what it now is.
pub(super) type Content = BTreeMap<String, Option<Version>>;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    version: u32,
    /// Which start of a task this belongs to.
    started: u64,
    /// For each file that was dirty at the start, its version in the index; and each dirty submodule.
    pub(super) from_start: Vec<(String, Option<Version>)>,
    pub ignored: Ignored,
    /// The commits that the local branches stood at, none of which is the task's work.
    pub(super) tips: Vec<String>,
    pub(super) last_run: Option<LastRun>,
    /// Untracked files that the acceptance commands have made.
    pub(super) outputs: BTreeSet<String>,
}

/// The latest run of the acceptance commands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LastRun {
    pub commands: Vec<Ran>,
    /// What they ran on.
    pub content: Content,
    /// Stands for the content in a receipt, which must be short.
    pub digest: Option<String>,
}

impl LastRun {
    /// Sums up some content.
    pub fn digest_of(content: &Content) -> String {
        rulekeep_store::digest(json!(content).to_string())
    }

    /// The run in few words, for the hook to keep on behalf of a sandbox.
    pub fn for_receipt(&self, task: &ActiveTask) -> Value {
        let commands = self.commands.iter().map(|ran| Ran { output: String::new(), ..ran.clone() }).collect();
        let run = Self { commands, content: Content::new(), digest: Some(Self::digest_of(&self.content)) };
        json!((task.started, run))
    }
}

fn path(repo: &Repo) -> PathBuf {
    repo.worktree_state_dir().join("task.json")
}

impl Record {
    pub fn load(repo: &Repo, task: &ActiveTask) -> Result<Self> {
        match atomic::read_cache::<Self>(&path(repo)) {
            Some(record) if record.version > VERSION => {
                Err(Error::Newer { path: path(repo), found: record.version })
            }
            Some(record) if record.started == task.started => {
                let sandboxed = atomic::read_cache::<(u64, LastRun)>(&Request::verified_path(repo))
                    .filter(|(started, _)| *started == task.started);
                Ok(Self { last_run: sandboxed.map(|(_, run)| run).or(record.last_run), ..record })
            }
            // Without it nothing counts as verified, which is the safe side.
            _ => Ok(Self::default()),
        }
    }

    pub(super) fn save(self, repo: &Repo, task: &ActiveTask) -> Result<()> {
        atomic::write_json(&path(repo), &Self { version: VERSION, started: task.started, ..self })?;
        // Usually there is none; and one that stays only makes a later pass look stale.
        let _ = std::fs::remove_file(Request::verified_path(repo));
        Ok(())
    }
}
