//! The names that hosts give to one and the same tool.

use crate::glob::wildcard_matches;

/// Each row is one tool, in lower case and without underscores. A patch tool both writes and edits.
const SAME_TOOL: &[&[&str]] = &[
    &["shell", "bash", "runshellcommand", "execcommand", "shellcommand", "localshell", "execute"],
    &["read", "readfile", "readmanyfiles"],
    &["write", "writefile"],
    &["edit", "multiedit", "editfile", "replace"],
    &["delete", "deletefile"],
    &["grep", "grepsearch", "searchfilecontent"],
    &["ls", "list", "listdirectory", "listdir"],
    &["webfetch", "fetch"],
    &["websearch", "googlewebsearch", "websearchpreview"],
    &["agent", "task", "subagent", "spawnagent", "collaborationspawnagent", "invokeagent"],
    &["todowrite", "writetodos", "updateplan"],
];
const PATCH_TOOLS: &[&str] = &["applypatch", "patch"];

fn squeeze(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '_' | '-' | '.' | ' ')).map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether a tool named in a rule is the one that a host calls `actual`. The rule may use any
/// host's name, `*`, and for an MCP tool `mcp__server__tool`, `mcp__server` or the bare `tool`.
pub fn matches(wanted: &str, actual: &str) -> bool {
    let (name, called) = (squeeze(wanted), squeeze(actual));
    let server_and_tool = actual.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
    if let Some((rest, (server, tool))) = wanted.strip_prefix("mcp__").zip(server_and_tool) {
        let (servers, tools) = rest.split_once("__").unwrap_or((rest, "*"));
        let fits = |pattern, name| wildcard_matches(&squeeze(pattern), &squeeze(name), false);
        return fits(servers, server) && fits(tools, tool);
    }
    // Squeezed, `mcp__git__*` would take in the server `github`.
    let is_server_pattern = wanted.starts_with("mcp__") && wanted.contains("__*");
    if !is_server_pattern && wildcard_matches(&name, &called, false) {
        return true;
    }
    if let Some(row) = SAME_TOOL.iter().find(|row| row.contains(&name.as_str())) {
        let writes = row.contains(&"write") || row.contains(&"edit");
        return row.contains(&called.as_str()) || (writes && PATCH_TOOLS.contains(&called.as_str()));
    }
    if let Some(rest) = wanted.strip_prefix("mcp__") {
        // Gemini CLI says `mcp_server_tool` and OpenCode `server_tool`.
        let (separated, rest) = (actual.replace("__", "_").replace('-', "_"), rest.replace('-', "_"));
        let bare = separated.strip_prefix("mcp_").unwrap_or(&separated);
        let pattern = if rest.contains("__") { rest.replace("__", "_") } else { format!("{rest}_*") };
        return (!rest.starts_with('*') || bare.len() < separated.len())
            && wildcard_matches(&pattern, bare, true);
    }
    match server_and_tool {
        Some((_, tool)) => wildcard_matches(&name, &squeeze(tool), false),
        // With single underscores the server's name cannot be told from the tool's.
        None => {
            (actual.starts_with("mcp_") || wanted.contains('_'))
                && actual.match_indices('_').any(|(at, _)| squeeze(&actual[at..]) == name)
        }
    }
}

/// Whether any of the names is that tool.
pub(crate) fn any(wanted: &[String], actual: &str) -> bool {
    wanted.iter().any(|name| matches(name, actual))
}
