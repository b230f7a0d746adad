//! From what a clause means to the check that holds it.

use rulekeep_core::check::{Check, OpName};
use rulekeep_core::policy::Mode;
use serde_json::{Value, json};

use crate::frames::{Meaning, Why};
use crate::grammar::Scene;
use crate::grammar::deeds::{CHANGE, Deed, Lines};
use crate::grammar::file_sets::SOURCE_FILES;
use crate::grammar::literals::escape;
use crate::{Context, Origin};

/// Limits a meaning to what the text speaks for.
pub fn scoped(mut meaning: Meaning, in_section: bool, context: &Context) -> Meaning {
    let own_files = match context.applies_to {
        [] if !context.folder.is_empty() => vec![format!("{}**", escape(context.folder))],
        globs => globs.to_vec(),
    };
    match &mut meaning {
        Meaning::RunBefore { when_changed, .. } | Meaning::ReadBefore { when_changed, .. }
            if when_changed.is_empty() =>
        {
            *when_changed = own_files;
        }
        Meaning::ChangeTogether { when_changed, .. } if *when_changed == ["**"] && !own_files.is_empty() => {
            *when_changed = own_files
        }
        // No check knows which folder a command is meant for; git works on the whole repository anyway.
        Meaning::Ban { deed: Deed::Run(run), .. }
            if !context.folder.is_empty()
                && !run.commands.iter().all(|command| command.starts_with("git ")) =>
        {
            return Meaning::Unchecked(Why::Conditional);
        }
        // A section of a file that says "change nothing" is about some kind of task.
        Meaning::Ban { deed, ask, .. }
            if context.origin == Origin::File && in_section && is_blanket(deed) =>
        {
            // Of "deleting or overwriting files", the first holds for any task.
            if let Deed::Files { ops, .. } = deed
                && *ops == [OpName::Delete, OpName::Modify]
            {
                ops.pop();
            }
            let only_deletes = matches!(deed, Deed::Files { ops, .. } if *ops == [OpName::Delete]);
            if !(only_deletes
                || (*ask && matches!(deed, Deed::Files { ops, .. } if *ops == [OpName::Create])))
            {
                return Meaning::Unchecked(Why::Conditional);
            }
        }
        // So is "only edit `web/docs/`": it chooses among the files of one kind.
        Meaning::Ban { deed: Deed::Files { paths, .. }, .. }
            if context.origin == Origin::File
                && paths.is_everything(Scene::bare(context))
                && paths.except.iter().map(|glob| glob.strip_prefix(context.folder).unwrap_or(glob)).any(
                    |glob| {
                        glob.trim_end_matches("/**").contains(['/', '.'])
                            && (in_section || !context.folder.is_empty())
                    },
                ) =>
        {
            return Meaning::Unchecked(Why::Conditional);
        }
        // The ban is about some text that is no file.
        Meaning::Ban { deed: Deed::Write(lines), .. } if lines.globs.is_empty() => {
            return Meaning::Unchecked(Why::NotUnderstood);
        }
        // Rust keeps unit tests in the file that they test.
        Meaning::Ban { deed: Deed::Write(lines), .. }
            if lines.except.iter().any(|glob| glob.contains("test"))
                && context.tree.has_match("*.rs", &[]) =>
        {
            lines.until = Some("#[cfg(test)]".into());
        }
        _ => {}
    }
    meaning
}

/// Whether a deed is about every file, or all the code.
pub fn is_blanket(deed: &Deed) -> bool {
    let Deed::Files { paths, .. } = deed else { return false };
    (paths.globs == ["**"] || paths.globs == [SOURCE_FILES]) && paths.except.is_empty()
}

/// The check for a meaning, if it has one that a policy would accept.
pub fn check(meaning: &Meaning) -> Option<(Check, Mode)> {
    let value = match meaning {
        Meaning::Ban { deed, ask: true, .. } => match approval(deed) {
            Some(settings) => json!({"approval_before": settings}),
            None => return Some((parse(ban(deed))?, Mode::Ask)),
        },
        Meaning::Ban { deed, .. } => ban(deed),
        Meaning::RunBefore { command, before, when_changed } => {
            json!({"run_before": {"command": command, "before": before, "when_changed": when_changed}})
        }
        Meaning::ChangeTogether { when_changed, must_change, except, before } => {
            json!({"changes_together": {
                "when_changed": when_changed,
                "must_change": permitting(must_change),
                "except": permitting(except),
                "before": before,
            }})
        }
        Meaning::ReadBefore { read, when_changed } => {
            json!({"read_before": {"read": permitting(read), "when_changed": when_changed}})
        }
        Meaning::MustSay(text) => {
            json!({"output_must_include": {"text": [text], "agents": ["main"], "each": true}})
        }
        Meaning::Usual { .. } | Meaning::Unchecked(_) | Meaning::Permit { .. } | Meaning::Drop(_) => {
            return None;
        }
    };
    Some((parse(value)?, Mode::Block))
}

fn parse(value: Value) -> Option<Check> {
    serde_json::from_value(value).ok().filter(|check: &Check| check.validate().is_ok())
}

fn ban(deed: &Deed) -> Value {
    match deed {
        Deed::Files { ops, paths } if paths.globs == ["**"] && !paths.except.is_empty() && ops == CHANGE => {
            json!({"paths_only": {"globs": permitting(&paths.except)}})
        }
        Deed::Files { ops, paths } => {
            let by_hand = paths.generated && !ops.contains(&OpName::Read);
            let except = permitting(&paths.except);
            json!({"path_forbidden": {"globs": paths.globs, "ops": ops, "except": except, "by_hand": by_hand}})
        }
        Deed::Run(run) => {
            // A recommended `git push` must not excuse the forbidden `git push --force`.
            let is_apart = |other: &&String| !run.commands.iter().any(|own| own.starts_with(*other));
            json!({"command_forbidden": {
                "commands": run.commands,
                "instead": run.instead.first(),
                "except": run.instead.iter().skip(1).filter(is_apart).collect::<Vec<_>>(),
                "on_branch": run.branches,
            }})
        }
        Deed::Tools(tools) => json!({"tool_forbidden": {"tools": tools}}),
        Deed::Exceed { tool, argument, limit } => {
            json!({"tool_arg_bound": {"tools": [tool], "argument": argument, "operator": "<=", "value": limit}})
        }
        Deed::Write(Lines { pattern, globs, except, until }) => {
            json!({"content_forbidden": {"patterns": [pattern], "globs": globs, "except": permitting(except), "until": until}})
        }
        Deed::Say(text) => json!({"output_must_not_include": {"text": [text]}}),
        Deed::Depend => json!({"dependencies_frozen": {}}),
        Deed::Adopt(packages) => json!({"dependencies_frozen": {"packages": packages}}),
        Deed::Connect { hosts, except } => json!({"network_forbidden": {"hosts": hosts, "except": except}}),
    }
}

fn approval(deed: &Deed) -> Option<Value> {
    Some(match deed {
        Deed::Files { ops, paths }
            if paths.globs == ["**"] && paths.except.is_empty() && !paths.generated =>
        {
            json!({"ops": ops})
        }
        Deed::Files { ops, paths } if !paths.generated => {
            json!({"globs": paths.globs, "ops": ops, "except": permitting(&paths.except)})
        }
        Deed::Run(run) if run.branches.is_empty() && run.instead.is_empty() => {
            json!({"commands": run.commands})
        }
        Deed::Tools(tools) => json!({"tools": tools}),
        _ => return None,
    })
}

/// In a list that permits, a plain name means the root only; ours float.
fn permitting(globs: &[String]) -> Vec<String> {
    globs.iter().map(|glob| if glob.contains('/') { glob.clone() } else { format!("**/{glob}") }).collect()
}
