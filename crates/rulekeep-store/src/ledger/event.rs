//! The lines of the ledger. Events and fields are only ever added.

use rulekeep_core::deviation::Deviation;
use rulekeep_core::facts::{Answer, Coverage};
use rulekeep_core::policy::Rule;
use serde::{Deserialize, Serialize};

/// One line of the ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LedgerEntry {
    /// The ledger format's [version](super::VERSION).
    pub version: u32,
    /// Milliseconds since 1970.
    pub at: u64,
    /// What happened.
    #[serde(flatten)]
    pub event: LedgerEvent,
}

/// Whom budgets and approvals belong to: the active task, or else the run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// A task, by its id.
    Task(String),
    /// A run, by its id.
    Run(String),
}

/// What the ledger records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum LedgerEvent {
    /// A question is opened, or asked again.
    Asked(Question),
    /// A human answers one.
    Answered {
        /// Where the answer holds.
        scope: Scope,
        /// The answer, under the question's id.
        answer: Answer,
        /// Who gave it.
        by: String,
    },
    /// A question is void, since its rule has changed or gone.
    Withdrawn {
        /// The question's id.
        id: String,
    },
    /// One-time approvals are used up.
    Used {
        /// Where they held.
        scope: Scope,
        /// Their ids.
        ids: Vec<String>,
    },
    /// An off-scope change spends one of the violation budget.
    Spent {
        /// Whose budget.
        scope: Scope,
        /// The file.
        path: String,
        /// What it must go back to for a refund.
        original: Original,
    },
    /// A file counts toward the file budget.
    Changed {
        /// Whose budget.
        scope: Scope,
        /// The file.
        path: String,
        /// What it must go back to for a refund.
        original: Original,
    },
    /// A file is as it was, so what it cost is given back.
    Refunded {
        /// Whose budgets.
        scope: Scope,
        /// The file.
        path: String,
    },
    /// A file that some rule wants read was read.
    Read {
        /// The run.
        scope: Scope,
        /// The file.
        path: String,
    },
    /// A task becomes the active one of a worktree.
    TaskStarted {
        /// The [worktree](crate::Repo::worktree_key).
        worktree: String,
        /// The task.
        task: ActiveTask,
        /// Who started it.
        #[serde(default)]
        by: String,
    },
    /// A worktree's task is over.
    TaskEnded {
        /// The [worktree](crate::Repo::worktree_key).
        worktree: String,
        /// The task's id.
        id: String,
        /// `closed`, `abandoned` or `rolled_back`.
        how: String,
        /// Who ended it.
        #[serde(default)]
        by: String,
    },
    /// A deviation from a task's plan is recorded.
    Deviated {
        /// The task.
        scope: Scope,
        /// As it was filed. Its status comes from the answers.
        deviation: Box<Deviation>,
        /// Who filed it.
        by: String,
    },
    /// A task is halted, or taken up again.
    Halted {
        /// The task.
        scope: Scope,
        /// Why it is halted; `None` takes it up again.
        reason: Option<String>,
        /// Who.
        by: String,
    },
    /// A frozen file is first seen in place.
    Placed {
        /// The task.
        scope: Scope,
        /// The file.
        path: String,
        /// The [digest](crate::digest) that it must keep.
        digest: String,
    },
    /// A run works on a feature.
    FeatureTaken {
        /// The run.
        scope: Scope,
        /// The feature's id.
        feature: String,
    },
    /// A human takes up a policy that was waiting.
    Accepted {
        /// The hash of the policy now in force.
        policy: String,
        /// Who.
        by: String,
    },
    /// A rule comes, changes or goes.
    Rule {
        /// `added`, `kept` or `lifted` in the policy file; `said`, `narrowed`, `dropped` or `ended` in chat.
        how: String,
        /// The rule.
        rule: Box<Rule>,
        /// Who.
        by: String,
    },
    /// A human pauses rulekeep, or ends a pause.
    Paused {
        /// Until when, in milliseconds since 1970.
        until: u64,
        /// Who.
        by: String,
    },
    /// An event that this version does not know.
    #[serde(other)]
    Other,
}

/// A file before the change that cost budget.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Original {
    /// The [worktree](crate::Repo::worktree_key) it was changed in.
    pub worktree: String,
    /// Its [digest](crate::digest); `None` if it was not there.
    pub digest: Option<String>,
}

/// Something that waits for a human.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// `q1`, `q2` and so on; given by [`Ledger::ask`](super::Ledger::ask).
    pub id: String,
    /// Where its answer will hold.
    pub scope: Scope,
    /// The run that asked.
    pub run: Option<String>,
    /// The call that the host has put to its user: if that call runs, the answer was yes.
    pub call: Option<String>,
    /// The rule that asks; `None` when the agent asks by itself.
    pub rule: Option<String>,
    /// The deviation rule under which it falls, if any.
    pub deviation_rule: Option<u8>,
    /// What is asked, in a line.
    pub summary: String,
    /// What a plain yes covers.
    pub covers: Coverage,
}

/// The task that bounds a worktree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ActiveTask {
    /// Its `task_id`.
    pub id: String,
    /// Its contract, relative to the worktree's root.
    pub file: String,
    /// Milliseconds since 1970.
    pub started: u64,
    /// The commit that was checked out then.
    pub head: Option<String>,
    /// The branch that was checked out then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The git tree of the files as they were then, the user's uncommitted work included.
    pub baseline: Option<String>,
}
