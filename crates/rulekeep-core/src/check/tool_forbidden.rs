use serde::{Deserialize, Serialize};

use super::{Checker, includes, require};
use crate::document::Problem;
use crate::judge::{Objection, Site};
use crate::{is_default, tool_name};

/// Some of the host's tools may not be called.
///
/// Any host's name for a tool stands for it in all hosts: `WebFetch` also covers `web_fetch`, and
/// `Bash` covers `run_shell_command`. An MCP tool is `mcp__server__tool`, and `*` is a wildcard.
///
/// ```yaml
/// tool_forbidden: [WebSearch, "mcp__github__*"]
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ToolForbidden {
    /// The tools.
    pub tools: Vec<String>,
    /// Tools that are left out.
    #[serde(skip_serializing_if = "is_default")]
    pub except: Vec<String>,
}

impl Checker for ToolForbidden {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let called = site
            .tool()
            .filter(|(name, _)| tool_name::any(&self.tools, name) && !tool_name::any(&self.except, name));
        let advice = "Do without this tool, and do not reach the same end another way.";
        called.map(|(name, args)| Objection::to_tool(name, args).advise(advice)).into_iter().collect()
    }

    fn validate(&self) -> Result<(), Problem> {
        require(!self.tools.is_empty(), "tool: WebSearch")
    }

    fn covers(&self, older: &Self) -> bool {
        includes(&self.tools, &older.tools) && includes(&older.except, &self.except)
    }
}
