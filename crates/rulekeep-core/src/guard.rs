//! Only a human loosens: the files and commands that are closed to agents.

use serde_json::Value;

use crate::command;
use crate::deviation::source::without_comments;
use crate::effect::{Command, FileEffect, Origin};
use crate::glob::is_within;
use crate::judge::{Objection, Site};
use crate::policy::Policy;

/// The id of the guard's findings.
pub const RULE: &str = "rulekeep.guard";
pub(crate) const TEXT: &str = "Only a human may change rulekeep's rules, records and hooks.";

/// The files and folders that no agent may change, besides the active contract. Each is a plain
/// path, relative to the root or starting with `~/`.
pub const PROTECTED: &[&str] = &[
    crate::policy::FILE_NAME,
    ".git/rulekeep",
    ".git/rulekeep.pause",
    ".rulekeep/state",
    ".rulekeep/state.pause",
    crate::contract::CLOSED_DIR,
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".opencode/plugin/rulekeep.js",
    ".opencode/plugins/rulekeep.js",
    "~/.claude/settings.json",
    "~/.codex/config.toml",
    "~/.codex/hooks.json",
    "~/.gemini/settings.json",
    "~/.codex/rulekeep-repositories.txt",
    "~/.gemini/rulekeep-repositories.txt",
    "~/.gemini/trustedFolders.json",
    "~/.config/opencode/rulekeep-repositories.txt",
    "~/.config/opencode/plugins/rulekeep-listed.js",
    "~/.config/opencode/plugin/rulekeep.js",
    "~/.config/opencode/plugins/rulekeep.js",
];

/// The subcommands that an agent may run. One that is not listed is a human's.
const AGENT_COMMANDS: &[&str] = &[
    "ask",
    "audit",
    "check",
    "completions",
    "demo",
    "deviate",
    "deviations",
    "disown",
    "doctor",
    "exec",
    "explain",
    "help",
    "lab compare",
    "log",
    "man",
    "mcp",
    "memory",
    "questions",
    "replay",
    "report",
    "restore",
    "rule help",
    "rule history",
    "rule list",
    "rule test",
    "scan",
    "schema",
    "status",
    "task close",
    "task halt",
    "task help",
    "task history",
    "task new",
    "task show",
    "task status",
    "task verify",
];
const COMMAND_GROUPS: &[&str] = &["lab", "rule", "task"];

/// Whether the path is closed to agents under this policy.
pub fn protects(policy: &Policy, path: &str, fold_case: bool) -> bool {
    let is_under = |protected: &str| {
        let folded = || {
            path.get(..protected.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(protected) && is_within(path, start))
        };
        is_within(path, protected) || (fold_case && folded())
    };
    PROTECTED.iter().copied().chain(policy.task_file.as_deref()).any(is_under)
}

/// Whether two versions of a host's settings, in JSON or TOML, say the same about hooks. A host saves the
/// user's "always allow" to that file in the middle of a call.
pub fn keeps_hooks(before: &str, after: &str) -> bool {
    fn about_hooks(value: Value) -> Vec<(String, Value)> {
        let Value::Object(fields) = value else { return Vec::new() };
        let part = |(key, value): (String, Value)| match key.to_lowercase().contains("hook") {
            true => vec![(key, value)],
            false => about_hooks(value),
        };
        fields.into_iter().flat_map(part).collect()
    }
    let read = |text: &str| {
        let json = |text: &str| serde_json::from_str(text).ok();
        let commented = || json(&without_comments("settings.json", text));
        let mut found = about_hooks(json(text).or_else(commented).or_else(|| toml::from_str(text).ok())?);
        found.sort_by(|left, right| left.0.cmp(&right.0));
        Some(found)
    };
    read(before).is_some_and(|before| Some(before) == read(after))
}

pub(crate) fn judge(policy: &Policy, site: &Site) -> Option<Objection> {
    // People commit changes to these files, so in a diff `check` looks for loosenings instead.
    if site.effect.origin == Origin::Diff {
        return None;
    }
    let is_protected = |file: &&FileEffect| {
        file.is_change() && file.names().any(|path| protects(policy, path, site.facts.fold_case))
    };
    if let Some(file) = site.any_file().filter(is_protected) {
        // A search and replace over `.` finds its word in the journal, which has recorded the command.
        let advice = match file.path.split('/').next() {
            Some(".git") => {
                "Leave .git out of the command, as with `grep --exclude-dir=.git` or `git grep -l`."
            }
            Some(".rulekeep") if is_within(&file.path, ".rulekeep/state") => {
                "Leave .rulekeep out of the command."
            }
            _ => "If a rule is in the way, say so with `rulekeep ask`, or tell the user.",
        };
        return Some(Objection::to_file(file).advise(advice));
    }
    let command = site.command().filter(|command| command::program_name(&command.program) == "rulekeep")?;
    let objection = || {
        Objection::to_command(command)
            .adding(", which is a human's command")
            .advise("Ask the user to run it.")
    };
    (!is_for_agents(command, policy)).then(objection)
}

fn is_for_agents(command: &Command, policy: &Policy) -> bool {
    let own_args = || command.args.iter().map(String::as_str).take_while(|arg| *arg != "--");
    if own_args().any(|arg| matches!(arg, "--help" | "-h")) {
        return true;
    }
    let mut words = own_args().filter(|arg| !arg.starts_with('-') && !matches!(*arg, "json" | "text"));
    let name = match (words.next(), words.next()) {
        (None, _) => return true,
        (Some(group), None) if COMMAND_GROUPS.contains(&group) => return true,
        (Some(group), Some(verb)) if COMMAND_GROUPS.contains(&group) => format!("{group} {verb}"),
        (Some(word), _) => word.to_owned(),
    };
    AGENT_COMMANDS.contains(&name.as_str()) || (name == "task start" && policy.task.is_none())
}
