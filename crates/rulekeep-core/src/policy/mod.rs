//! The policy: the rules, and the contracts that apply.

mod load;
mod loosening;
mod rule;
mod warnings;
mod watch;

use serde::{Deserialize, Serialize};

pub(crate) use rule::names_agent;
pub use rule::{Example, Examples, Kind, Mode, Rule};
pub use watch::{Needs, Watch};

pub use crate::contract::Contract;
use crate::contract::Scope;
pub use crate::document::LoadError;
use crate::is_default;

/// The policy file, at the worktree's root.
pub const FILE_NAME: &str = "rulekeep.yaml";
/// The JSON Schema of the policy file.
pub const SCHEMA: &str = include_str!("../../schema/policy.schema.json");
/// The newest version of the policy and contract formats.
pub const VERSION: u32 = 1;

/// The rules that coding agents must keep in this repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// The version of the format: 1.
    #[cfg_attr(test, schemars(with = "u32"))]
    pub version: Version,
    /// The rules.
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Vec<Rule>,
    /// The project-wide contract, which binds every task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contract: Option<Contract>,
    /// For `rulekeep proxy`: what a framework's own tools do with their arguments.
    #[serde(skip_serializing_if = "is_default")]
    pub tools: crate::tools::Tools,
    /// How deviations from a task's plan are detected and verified.
    #[serde(skip_serializing_if = "is_default")]
    pub deviations: crate::deviation::Settings,
    /// Checked memory, and how strictly text for a prompt is checked.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: crate::prompt_text::MemorySettings,
    /// For `rulekeep run`: what may be used outside the repository.
    #[serde(skip_serializing_if = "is_default")]
    pub confine: crate::confine::ConfineSettings,
    /// The active task's contract. It is set when the policy is put in force, never in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(skip))]
    pub task: Option<Contract>,
    /// Where the active task's contract is kept, relative to the root.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(skip))]
    pub task_file: Option<String>,
    /// Further contracts that bind the same work, as with a repeated `--contract`.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(skip))]
    pub more_contracts: Vec<Contract>,
}

/// A format's version. The default is the current one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version(pub u32);

impl Default for Version {
    fn default() -> Self {
        Self(VERSION)
    }
}

impl Policy {
    /// A policy of these rules alone.
    pub fn of(rules: Vec<Rule>) -> Self {
        Self { rules, ..Self::default() }
    }

    /// The project's contract, then the task's.
    pub fn contracts(&self) -> impl Iterator<Item = &Contract> {
        self.contract.iter().chain(&self.task).chain(&self.more_contracts)
    }

    /// The contracts, merged by least privilege.
    pub fn scope(&self) -> Scope<'_> {
        Scope::of(self)
    }

    /// The policy's rules, then those that its contracts carry.
    pub fn all_rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().chain(self.contracts().flat_map(|contract| &contract.rules))
    }

    /// The rule with this id.
    pub fn rule(&self, id: &str) -> Option<&Rule> {
        self.all_rules().find(|rule| rule.id == id)
    }

    /// Sixteen hex digits that change with the policy's meaning, and not with its layout or comments.
    pub fn hash(&self) -> String {
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(self).unwrap_or_default()))
    }
}
