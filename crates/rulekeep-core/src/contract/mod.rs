//! Scope contracts: what a task may touch, and when it is done.

mod approval;
mod criterion;
mod minutes;
mod scope;
mod severity;
mod summary;
mod widening;

use serde::{Deserialize, Deserializer, Serialize};

pub use approval::Approval;
pub use criterion::Criterion;
pub use minutes::Minutes;
pub use scope::{Scope, Standing};
pub use severity::{Severities, Severity};

use crate::deviation::Change;
use crate::document::Problem;
use crate::glob::{self, Glob};
use crate::is_default;
use crate::policy::{Rule, Version, Watch};

/// The folder of open contracts.
pub const TASKS_DIR: &str = ".rulekeep/tasks";
/// The folder of archived contracts and their reports.
pub const CLOSED_DIR: &str = ".rulekeep/closed";
/// The JSON Schema of a contract file.
pub const SCHEMA: &str = include_str!("../../schema/contract.schema.json");
/// How many off-scope warnings pass when no contract says.
pub const DEFAULT_VIOLATION_BUDGET: u32 = 3;

/// What a task may touch, and when it is done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    /// The version of the format: 1.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "u32"))]
    pub version: Version,
    /// The task's name, which also names its files. The default is the contract file's name.
    #[serde(skip_serializing_if = "is_default")]
    pub task_id: String,
    /// What the task must achieve.
    #[serde(skip_serializing_if = "is_default")]
    pub goal: String,
    /// The paths in scope. Absent: all. Empty: none.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "optional_permitting_list")]
    pub allowed_files: Option<Vec<Glob>>,
    /// Paths that may never be changed. A task's contract without this key is incomplete.
    #[serde(skip_serializing_if = "is_default")]
    pub forbidden_files: Option<Vec<Glob>>,
    /// Commands that must pass, and statements for a human to confirm.
    #[serde(skip_serializing_if = "is_default")]
    pub acceptance_criteria: Vec<Criterion>,
    /// How to undo the task once it has shipped.
    #[serde(skip_serializing_if = "is_default")]
    pub rollback_plan: String,
    /// What a human must approve first: globs, commands, named kinds of change, or free text.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub approvals_required: Vec<Approval>,
    /// For off-scope paths, globs with `note`, `warn` or `block`. The default is `warn`.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, Severity>"))]
    pub severity: Severities,
    /// Paths whose severity is `note`.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "glob::permitting_list")]
    pub docs_paths_soft: Vec<Glob>,
    /// How many off-scope paths pass with a warning. The default is 3.
    #[serde(skip_serializing_if = "is_default")]
    pub violation_budget: Option<u32>,
    /// How many files may change before a human is needed.
    #[serde(skip_serializing_if = "is_default")]
    pub max_files: Option<u32>,
    /// After this many minutes, changes need a human.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Option<f64>"))]
    pub time_budget_minutes: Option<Minutes>,
    /// The hosts that may be reached. Absent: all. Empty: none.
    #[serde(skip_serializing_if = "is_default")]
    pub network_egress: Option<Vec<String>>,
    /// Rules that hold while the contract does.
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Vec<Rule>,
    /// The entry of `feature_list.json` that the task works on.
    #[serde(skip_serializing_if = "is_default")]
    pub feature: Option<String>,
    /// The brief that the contract was made from.
    #[serde(skip_serializing_if = "is_default")]
    pub brief: Option<String>,
    /// Files that are given complete: they may be created, and are then frozen.
    #[serde(skip_serializing_if = "is_default")]
    pub frozen_files: Vec<Glob>,
    /// Architectural changes that are part of the task, such as `table:saved_filters`.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub planned_changes: Vec<Change>,
    /// The branch that must be checked out when the task starts.
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    /// Whether the working tree must be clean when the task starts.
    #[serde(skip_serializing_if = "is_default")]
    pub clean_tree: bool,
    /// The subject of a commit that must exist when the task closes.
    #[serde(skip_serializing_if = "is_default")]
    pub commit_subject: Option<String>,
    /// When the agent should stop and report.
    #[serde(skip_serializing_if = "is_default")]
    pub stop_if: Vec<String>,
    /// Tasks that must be closed first.
    #[serde(skip_serializing_if = "is_default")]
    pub depends_on: Vec<String>,
    /// The phase of the plan, for the task's summary.
    #[serde(skip_serializing_if = "is_default")]
    pub phase: Option<String>,
    /// The plan's number in its phase.
    #[serde(skip_serializing_if = "is_default")]
    pub plan: Option<String>,
}

fn optional_permitting_list<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<Glob>>, D::Error> {
    let list = Option::<Vec<glob::Permitting>>::deserialize(deserializer)?;
    Ok(list.map(|list| list.into_iter().map(|glob| glob.0).collect()))
}

/// Whether the text can name a task, and so a file.
pub fn is_task_id(text: &str) -> bool {
    text.len() <= 100
        && text.starts_with(char::is_alphanumeric)
        && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
}

impl Contract {
    /// `task login-401`, or `the contract` when it has no id.
    pub fn title(&self) -> String {
        if self.task_id.is_empty() { "the contract".to_owned() } else { format!("task {}", self.task_id) }
    }

    /// The forbidden globs.
    pub fn forbidden(&self) -> &[Glob] {
        self.forbidden_files.as_deref().unwrap_or_default()
    }

    pub(crate) fn glob_lists(&self) -> [&[Glob]; 4] {
        [
            self.allowed_files.as_deref().unwrap_or_default(),
            self.forbidden(),
            &self.docs_paths_soft,
            &self.frozen_files,
        ]
    }

    pub(crate) fn validate(&self) -> Result<(), Problem> {
        if !self.task_id.is_empty() && !is_task_id(&self.task_id) {
            let help = "It names a file, so use letters, digits, dots and dashes, as in `login-401`.";
            return Err(Problem::new("this cannot be a task's id", help).near(&self.task_id));
        }
        crate::host_name::validate(self.network_egress.iter().flatten())?;
        self.glob_lists().into_iter().try_for_each(Problem::check_negations)
    }

    pub(crate) fn watch(&self, watch: &mut Watch) {
        watch.everything |= self.allowed_files.is_some() || self.max_files.is_some();
        watch.add(self.forbidden(), true, false);
        self.approvals_required.iter().for_each(|approval| approval.watch(watch));
    }
}
