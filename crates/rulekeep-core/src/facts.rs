//! What the judge may know besides the policy and the action.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::deviation::{Change, Deviation};
use crate::is_default;
use crate::judge::ids;

/// Everything that earlier events and the repository add to a decision. It is stored with each one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// Seconds since the active task started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_seconds: Option<u64>,
    /// The branch that is checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The volume treats `A` and `a` as one name.
    #[serde(skip_serializing_if = "is_default")]
    pub fold_case: bool,
    /// What humans have approved or rejected, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    /// Off-scope paths that have each spent one of the violation budget.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub spent: BTreeSet<String>,
    /// Paths changed so far, kept only under a file budget.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub changed: BTreeSet<String>,
    /// Ids of the rules whose required command has passed on the current content.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub passed: BTreeSet<String>,
    /// Paths that were read in this run and that some rule wants read.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub read: BTreeSet<String>,
    /// Of the packages being installed, those a manifest already declares, as `ecosystem:name`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub declared: BTreeSet<String>,
    /// Of the dependencies being added, those that code at the baseline or a recorded fix imports.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub imported: BTreeSet<String>,
    /// The task's deviations; given only when it stops or closes, where a missing record counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Vec<Deviation>>,
    /// The contract's frozen files that were in place before the change being judged.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub frozen: BTreeSet<String>,
    /// The feature that this run has worked on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
    /// What earlier verdicts of this run have found to be [met](crate::verdict::Verdict::met).
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub met: BTreeSet<String>,
}

/// A human's answer to a question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The question's id.
    pub id: String,
    /// The rule that asked; `None` answers for any rule that asks, and widens the contract.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// What it covers.
    pub covers: Coverage,
    /// Approved, or else rejected.
    pub approved: bool,
    /// A call has used it up. It still covers what that call left on disk.
    #[serde(default, skip_serializing_if = "is_default")]
    pub used: bool,
}

impl Answer {
    /// Whether it is good for no further call. An architectural change stays approved for its task.
    pub fn is_spent(&self) -> bool {
        let is_change = |subject: &String| Change::of_subject(subject).is_some();
        self.used
            && !matches!(&self.covers, Coverage::Once(subjects) if self.rule.as_deref() == Some(ids::DEVIATION) && subjects.iter().all(is_change))
    }
}

/// How far an answer reaches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// One action, named by the [subjects](crate::verdict::Finding::subject) of its findings.
    Once(Vec<String>),
    /// The next action that the rule asks about, whatever it is.
    Next,
    /// Every path that matches.
    Glob(String),
    /// Everything that the rule asks about.
    Rule,
}
