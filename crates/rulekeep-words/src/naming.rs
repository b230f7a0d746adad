//! Ids and key words for new rules.

use rulekeep_core::check::{Check, OpName};

use crate::text::phrase::p;
use crate::text::token::{Kind, tokenize};

const LONGEST_ID: usize = 36;

/// `wanted`, or the first of `wanted-2`, `wanted-3`… that is free.
pub fn unique_id(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}-{number}"));
    std::iter::once(wanted.to_owned()).chain(numbered).find(|id| !is_taken(id)).unwrap_or_default()
}

/// A short name such as `no-edit-migrations`.
pub fn id(text: &str, check: Option<&Check>) -> String {
    let verb = |ops: &[OpName]| match ops {
        [OpName::Read, ..] => "read",
        [OpName::Create] => "create",
        [OpName::Delete] => "delete",
        _ => "edit",
    };
    let (start, named) = match check {
        Some(Check::PathForbidden(check)) => (format!("no-{}", verb(&check.ops)), 1),
        Some(Check::ApprovalBefore(check)) if !check.ops.is_empty() => {
            (format!("ask-{}", verb(&check.ops)), 1)
        }
        Some(Check::ApprovalBefore(_)) => ("ask".into(), 1),
        Some(Check::PathsOnly(_)) => ("only".into(), 2),
        Some(Check::RunBefore(_)) => ("run".into(), 1),
        Some(Check::ChangesTogether(_)) => ("update".into(), 1),
        Some(Check::ReadBefore(_)) => ("read".into(), 1),
        Some(Check::DependenciesFrozen(check)) if !check.packages.is_empty() => ("no".into(), 1),
        Some(Check::DependenciesFrozen(_)) => ("no-new-dependencies".into(), 1),
        Some(Check::NetworkForbidden(_)) => ("no-network".into(), 1),
        Some(Check::CommandForbidden(_) | Check::ToolForbidden(_)) => ("no".into(), 1),
        _ => (String::new(), 0),
    };
    let subjects = match check.filter(|_| named > 0) {
        Some(check) => subjects(check).into_iter().take(named).collect::<Vec<_>>().join(" "),
        None => significant(text).take(4).collect::<Vec<_>>().join(" "),
    };
    let mut id = start;
    for word in subjects.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if id.len() + word.len() < LONGEST_ID {
            id = format!("{id}-{}", word.to_ascii_lowercase());
        }
    }
    Some(id.trim_start_matches('-')).filter(|id| !id.is_empty()).unwrap_or("rule").to_owned()
}

/// The words of the sentence by which to know the rule again in a brief or a summary.
pub fn keywords(text: &str, check: Option<&Check>) -> Vec<String> {
    let subjects = check.map(subjects).unwrap_or_default().join(" ").to_lowercase();
    let words: Vec<_> = significant(text)
        .map(|word| word.trim_end_matches(['/', '*']).to_lowercase())
        .filter(|word| word.len() > 2)
        .collect();
    let mut chosen: Vec<_> = words.iter().filter(|word| subjects.contains(word.as_str())).cloned().collect();
    if chosen.is_empty() {
        chosen = words.into_iter().filter(|word| !p!("<imperative>|<edit>").has(word)).collect();
    }
    chosen.dedup();
    chosen.truncate(3);
    chosen
}

/// The paths, commands and tools that a check is about, the most telling first.
fn subjects(check: &Check) -> Vec<String> {
    let globs = |globs: &[rulekeep_core::glob::Glob]| {
        globs.iter().map(|glob| glob.as_str().to_owned()).collect::<Vec<_>>()
    };
    let commands = |patterns: &[rulekeep_core::command::Pattern]| {
        patterns.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    match check {
        Check::CommandForbidden(check) => {
            let branch = check.on_branch.first().map(|branch| format!(" {branch}")).unwrap_or_default();
            commands(&check.commands).into_iter().map(|command| command + &branch).collect()
        }
        Check::ApprovalBefore(check) => {
            [commands(&check.commands), check.tools.clone(), globs(&check.globs)].concat()
        }
        Check::RunBefore(check) => vec![check.command.to_string()],
        Check::ToolForbidden(check) => check.tools.clone(),
        Check::ChangesTogether(check) => globs(&check.must_change),
        Check::ReadBefore(check) => globs(&check.read),
        Check::DependenciesFrozen(check) => check.packages.clone(),
        Check::NetworkForbidden(check) => check.hosts.clone(),
        Check::ContentForbidden(_) => Vec::new(),
        _ => check.globs().into_iter().flat_map(globs).collect(),
    }
}

fn significant(text: &str) -> impl Iterator<Item = &str> {
    let is_filler =
        p!("the|a|an|any|all|and|or|of|to|in|on|for|with|by|at|as|it|its|is|are|be|do|dont|not|never|no
         |you|your|i|we|my|this|that|these
         |please|pls|must|should|always|ever|if|when|so|but|from|into|than|them|they|file*|anything|out
         |only");
    tokenize(text)
        .into_iter()
        .take(64)
        .filter(move |token| token.kind != Kind::Mark && !is_filler.has(token.text))
        .map(|token| token.text)
}
