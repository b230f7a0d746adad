//! The policy's `tools` section: what a framework's own tools do with their arguments.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How the proxy reads tool calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    /// The absolute path at which the agent sees the repository, such as `/` or `/workspace`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
    /// Tools by name. An entry replaces what is built in; an empty one says that the tool touches nothing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub map: BTreeMap<String, ToolUse>,
}

/// What one tool does. Each field but `to` names an argument; `a.b` reaches into an object or a list of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ToolUse {
    /// The path or paths that it reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    /// The path or paths that it writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<String>,
    /// The whole text that `write` leaves there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// The path or paths that it deletes, or moves to `write`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete: Option<String>,
    /// The shell text, or list of words, that it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shell: Option<String>,
    /// The folder in which `shell` starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The URL that it fetches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fetch: Option<String>,
    /// The brief that it hands to another agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brief: Option<String>,
    /// The name of the agent that receives `brief`; by default the tool's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

impl Tools {
    /// What would leave part of the section without effect, each with its cure.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if let Some(root) = self.root.as_ref().filter(|root| !root.starts_with('/')) {
            problems.push(format!("tools.root is `{root}`: give an absolute path, such as `/workspace`"));
        }
        for (name, tool) in &self.map {
            let pairs = [
                ("content", &tool.content, "write", &tool.write),
                ("cwd", &tool.cwd, "shell", &tool.shell),
                ("to", &tool.to, "brief", &tool.brief),
            ];
            for (key, given, needed, other) in pairs {
                if given.is_some() && other.is_none() {
                    problems.push(format!("tools.map.{name} has `{key}` without `{needed}`: add `{needed}`"));
                }
            }
        }
        problems
    }
}
