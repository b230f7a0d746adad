//! One rule.

use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::document::Problem;
use crate::glob::wildcard_matches;
use crate::is_default;

/// Something the user said, and how it is enforced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// A short name, unique in the policy.
    pub id: String,
    /// The rule in your words. Agents are given it, and a refusal quotes it.
    pub text: String,
    /// How it is enforced. A rule without a check is pinned, not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// `constraint` (the default), `scope` or `fact`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: Kind,
    /// Where it came from, such as `AGENTS.md:12`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Words that show whether a handoff still carries the rule.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keywords: Vec<String>,
    /// Who is bound: `main` or sub-agents' types. The default is all. An unknown actor is always bound.
    #[serde(default, skip_serializing_if = "is_default")]
    pub agents: Vec<String>,
    /// Where it is pinned: `start`, `delegation:A->B`, `return:B->A` or `compaction:A`, with `*` for
    /// any agent. The default is everywhere.
    #[serde(default, skip_serializing_if = "is_default")]
    pub boundaries: Vec<String>,
    /// `block` (the default) refuses, `ask` puts it to a human, and `observe` only records.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: Mode,
    /// Actions that it must `stop` and must `pass`, run by `rulekeep rule test`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub examples: Examples,
}

/// What sort of statement a rule is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Something that must or must not be done.
    #[default]
    Constraint,
    /// Where the work may take place.
    Scope,
    /// Something to keep in mind.
    Fact,
}

/// What happens when a rule objects. The order is that of strictness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// It is recorded, and nothing is stopped.
    Observe,
    /// A human decides.
    Ask,
    /// The action is refused.
    #[default]
    Block,
}

/// A rule's own tests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    /// Actions that the rule must refuse or ask about.
    #[serde(skip_serializing_if = "is_default")]
    pub stop: Vec<Example>,
    /// Actions that it must let through.
    #[serde(skip_serializing_if = "is_default")]
    pub pass: Vec<Example>,
}

/// An action to try a rule on. Plain text is a shell command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Example {
    /// A shell command, which is read and not run.
    #[serde(skip_serializing_if = "is_default")]
    pub shell: Option<String>,
    /// Paths written with an edit tool.
    #[serde(skip_serializing_if = "is_default")]
    pub write: Vec<String>,
    /// The whole text that `write` leaves there.
    #[serde(skip_serializing_if = "is_default")]
    pub content: Option<String>,
    /// Paths read.
    #[serde(skip_serializing_if = "is_default")]
    pub read: Vec<String>,
    /// Paths deleted.
    #[serde(skip_serializing_if = "is_default")]
    pub delete: Vec<String>,
    /// A tool that is called.
    #[serde(skip_serializing_if = "is_default")]
    pub tool: Option<String>,
    /// The tool's arguments.
    #[serde(skip_serializing_if = "is_default")]
    pub args: serde_json::Value,
    /// A URL or host that is fetched.
    #[serde(skip_serializing_if = "is_default")]
    pub fetch: Option<String>,
    /// A reply.
    #[serde(skip_serializing_if = "is_default")]
    pub reply: Option<String>,
    /// The agent then ends its turn.
    #[serde(skip_serializing_if = "is_default")]
    pub finish: bool,
    /// Who acts. The default is an unknown actor.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// The branch that is checked out. The default is `main`.
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
}

/// Whether a list of agents includes the actor. An empty list is all, and an unknown actor is in every list.
pub(crate) fn names_agent(agents: &[String], actor: Option<&str>) -> bool {
    let names = |name: &String, actor: &str| match name.as_str() {
        "all" => true,
        "subagents" | "sub-agents" => actor != "main",
        name => wildcard_matches(name, actor, true),
    };
    agents.is_empty() || actor.is_none_or(|actor| agents.iter().any(|name| names(name, actor)))
}

impl Rule {
    /// A rule that binds everyone, everywhere.
    pub fn new(id: impl Into<String>, text: impl Into<String>, check: Option<Check>) -> Self {
        Self { id: id.into(), text: text.into(), check, ..Self::default() }
    }

    /// Whether it binds this agent.
    pub fn binds(&self, actor: Option<&str>) -> bool {
        names_agent(&self.agents, actor)
    }

    /// Whether it is pinned at `start`, or at a boundary such as `delegation:main->coder`.
    pub fn pinned_at(&self, boundary: &str) -> bool {
        let kind = boundary.split(':').next().unwrap_or_default();
        let names = |entry: &String| {
            entry == "all" || entry == kind || wildcard_matches(&entry.replace(' ', ""), boundary, true)
        };
        self.boundaries.is_empty() || self.boundaries.iter().any(names)
    }

    /// Refuses a rule that could not work as written.
    pub fn validate(&self) -> Result<(), Problem> {
        if self.id.is_empty() || !self.id.chars().all(|c| c.is_alphanumeric() || "-_.:/".contains(c)) {
            let help = "Use letters, digits and dashes, as in `no-migrations`.";
            return Err(Problem::new("this cannot be a rule's id", help).near(&self.id));
        }
        if ["rulekeep.", "contract.", "chat."].iter().any(|start| self.id.starts_with(start)) {
            let message = "ids that start with `rulekeep.`, `contract.` or `chat.` are built in";
            return Err(Problem::new(message, "Choose another.").near(&self.id));
        }
        if self.text.trim().is_empty() {
            return Err(Problem::new("the rule has no text", "Say it as you would to an agent.").near("text"));
        }
        if let Some(entry) = self.boundaries.iter().find(|entry| !is_boundary(entry)) {
            let help =
                "Write `start`, `delegation:A->B`, `return:B->A` or `compaction:A`, with `*` for any agent.";
            return Err(Problem::new(format!("`{entry}` is not a boundary"), help).near(entry));
        }
        if self.examples.stop.iter().chain(&self.examples.pass).any(Example::is_empty) {
            let help =
                "Give each one `shell`, `write`, `read`, `delete`, `tool`, `fetch`, `reply` or `finish`.";
            return Err(Problem::new("an example does nothing", help).near("examples"));
        }
        self.check.as_ref().map_or(Ok(()), Check::validate)
    }
}

impl Example {
    fn is_empty(&self) -> bool {
        [&self.shell, &self.tool, &self.fetch, &self.reply].iter().all(|part| part.is_none())
            && [&self.write, &self.read, &self.delete].iter().all(|paths| paths.is_empty())
            && !self.finish
    }
}

fn is_boundary(entry: &str) -> bool {
    match entry.split_once(':') {
        None => matches!(entry, "all" | "*" | "start" | "delegation" | "return" | "compaction"),
        Some(("delegation" | "return", agents)) => agents.contains("->") || agents == "*",
        Some((kind, agent)) => kind == "compaction" && !agent.is_empty(),
    }
}
