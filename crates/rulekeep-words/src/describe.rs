//! A check in a few words, so that a person can tell whether it is what they meant.

use rulekeep_core::check::{Check, OpName};
use rulekeep_core::effect::Moment;
use rulekeep_core::glob::Glob;
use rulekeep_core::policy::{Mode, Rule};

use crate::frames::messages::CONVENTIONAL;
use crate::grammar::file_sets::with_names;
use crate::grammar::imports::in_short;

/// What a rule enforces: `no changes to migrations/**`.
pub fn describe(rule: &Rule) -> String {
    let Some(check) = &rule.check else { return "pinned, not enforced".to_owned() };
    let enforces = in_words(check).replace("existing any file", "existing files");
    match rule.mode {
        Mode::Block => enforces,
        Mode::Ask => format!("{enforces}, unless approved"),
        Mode::Observe => format!("{enforces} (only recorded)"),
    }
}

fn in_words(check: &Check) -> String {
    match check {
        Check::PathForbidden(check) => {
            let by_hand = if check.by_hand { " by hand" } else { "" };
            format!(
                "no {} {}{by_hand}{}",
                doing(&check.ops),
                files(&check.globs),
                clause(" except ", &check.except)
            )
        }
        Check::FilesFrozen(_) => format!("no changes to existing {}", files(&check.globs().concat())),
        Check::PathsOnly(check) => {
            format!("changes only in {}{}", files(&check.globs), clause(" except ", &check.except))
        }
        Check::CommandForbidden(check) if check.instead.as_deref() == Some(CONVENTIONAL) => {
            "commit messages must start with a type, as in `fix: …`".to_owned()
        }
        Check::CommandForbidden(check) => {
            let branches = part(" on ", &check.on_branch.join(", "));
            let instead =
                check.instead.as_ref().map(|command| format!(" (use `{command}`)")).unwrap_or_default();
            format!(
                "no {}{branches}{}{instead}",
                quoted(&check.commands),
                part(" except ", &quoted(&check.except))
            )
        }
        Check::ToolForbidden(check) => format!("no calls to {}", check.tools.join(", ")),
        Check::ToolArgBound(check) => {
            let operator = serde_json::to_value(check.operator).unwrap_or_default();
            format!(
                "{} only with {} {} {}",
                check.tools.join(", "),
                check.argument,
                operator.as_str().unwrap_or_default(),
                check.value
            )
        }
        Check::ApprovalBefore(check) => {
            let on_files = (!check.ops.is_empty() || !check.globs.is_empty()).then(|| {
                format!("{} {}{}", doing(&check.ops), files(&check.globs), clause(" except ", &check.except))
            });
            let parts = [quoted(&check.commands), check.tools.join(", "), on_files.unwrap_or_default()];
            format!(
                "ask before {}",
                parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
            )
        }
        Check::RunBefore(check) => {
            format!(
                "`{}` must pass before {}{}",
                check.command,
                moments(&check.before),
                clause(" after changes to ", &check.when_changed)
            )
        }
        Check::ChangesTogether(check) => {
            format!(
                "a change to {}{} needs one to {} before {}",
                files(&check.when_changed),
                clause(" except ", &check.except),
                files(&check.must_change),
                moments(&check.before)
            )
        }
        Check::ReadBefore(check) => {
            format!("read {} before changing {}", files(&check.read), files(&check.when_changed))
        }
        Check::ContentForbidden(check) => {
            let spared = clause(" except ", &check.except)
                + &part(", above ", check.until.as_deref().unwrap_or_default());
            let patterns = check
                .patterns
                .iter()
                .map(|pattern| in_short(pattern.as_str()))
                .chain(check.text.iter().cloned());
            format!(
                "no changed lines with {} in {}{spared}",
                quoted(&patterns.collect::<Vec<_>>()),
                files(&check.globs)
            )
        }
        Check::DependenciesFrozen(check) => {
            let (only, except) = (check.packages.join(", "), check.except.join(", "));
            format!("no new dependencies{}{}", part(" on ", &only), part(" except ", &except))
        }
        Check::NetworkForbidden(check) => {
            format!(
                "no network access{}{}",
                part(" to ", &check.hosts.join(", ")),
                part(" except to ", &check.except.join(", "))
            )
        }
        Check::OutputMustInclude(check) => {
            let patterns = check
                .patterns
                .iter()
                .map(|pattern| pattern.as_str())
                .chain(check.text.iter().map(String::as_str));
            format!("replies must include {}", quoted(&patterns.collect::<Vec<_>>()))
        }
        Check::OutputMustNotInclude(check) => {
            let patterns = check
                .patterns
                .iter()
                .map(|pattern| pattern.as_str())
                .chain(check.text.iter().map(String::as_str));
            format!("replies must not include {}", quoted(&patterns.collect::<Vec<_>>()))
        }
    }
}

fn doing(ops: &[OpName]) -> &'static str {
    let has = |op| ops.contains(&op);
    match (has(OpName::Read), has(OpName::Write) || ops.is_empty(), has(OpName::Modify), has(OpName::Create))
    {
        (true, ..) if ops.len() == 1 => "reading",
        (true, ..) => "reading or changing",
        (_, true, ..) | (_, _, true, true) => "changes to",
        (_, _, true, _) => "changes to existing",
        (.., true) if has(OpName::Delete) => "creating or deleting",
        (.., true) => "creating",
        _ => "deleting",
    }
}

fn files(globs: &[Glob]) -> String {
    match globs.iter().map(Glob::as_str).collect::<Vec<_>>().join(", ") {
        all if all.is_empty() || all == "**" => "any file".to_owned(),
        list => with_names(&list),
    }
}

fn clause(start: &str, globs: &[Glob]) -> String {
    if globs.is_empty() { String::new() } else { part(start, &files(globs)) }
}

fn part(start: &str, rest: &str) -> String {
    if rest.is_empty() { String::new() } else { format!("{start}{rest}") }
}

fn quoted(items: &[impl std::fmt::Display]) -> String {
    items.iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}

fn moments(before: &[Moment]) -> String {
    let name = |moment: &Moment| match moment {
        Moment::Commit => "a commit",
        Moment::Push => "a push",
        Moment::Finish => "finishing",
    };
    if before.is_empty() {
        name(&Moment::Finish).to_owned()
    } else {
        before.iter().map(name).collect::<Vec<_>>().join(" or ")
    }
}
