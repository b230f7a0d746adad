//! What a permission leaves of a ban.

use rulekeep_core::check::OpName;
use rulekeep_core::command::Pattern;
use rulekeep_core::effect::Command;
use rulekeep_core::glob::Glob;

use crate::checks::is_blanket;
use crate::grammar::deeds::{Deed, Run};
use crate::grammar::paths::Paths;

/// What is left.
#[derive(Debug, PartialEq)]
pub enum Left {
    /// The permission is about something else.
    All,
    Part(Deed),
    Nothing,
}

/// Takes the permitted deed out of the banned one.
pub fn loosen(banned: &Deed, permitted: &Deed) -> Left {
    match (banned, permitted) {
        // "Feel free to change anything" does not reopen a folder that was closed by name.
        _ if is_blanket(permitted) && !is_blanket(banned) => Left::All,
        (Deed::Files { ops, paths }, Deed::Files { ops: freed, paths: opened }) => {
            files(ops, paths, freed, opened)
        }
        (Deed::Run(banned), Deed::Run(permitted)) if concerns(banned, permitted) => {
            let commands: Vec<_> = banned
                .commands
                .iter()
                .filter(|command| !permitted.commands.contains(command))
                .cloned()
                .collect();
            if commands.len() == banned.commands.len()
                || (banned.branches.is_empty() && !permitted.branches.is_empty())
            {
                // Only a narrower form is allowed, as in "you can run `npm audit`".
                let narrower = permitted.commands.iter().filter(|command| !banned.commands.contains(command));
                let instead: Vec<_> = banned.instead.iter().chain(narrower).cloned().collect();
                return if instead == banned.instead {
                    Left::All
                } else {
                    Left::Part(Deed::Run(Run { instead, ..banned.clone() }))
                };
            }
            if commands.is_empty() {
                Left::Nothing
            } else {
                Left::Part(Deed::Run(Run { commands, ..banned.clone() }))
            }
        }
        (Deed::Write(banned), Deed::Write(permitted)) if banned.pattern == permitted.pattern => Left::Nothing,
        _ if banned == permitted => Left::Nothing,
        _ => Left::All,
    }
}

/// Whether doing the permitted deed would meet the ban.
pub fn meets(banned: &Deed, permitted: &Deed) -> bool {
    match (banned, permitted) {
        (Deed::Run(banned), Deed::Run(permitted)) => concerns(banned, permitted),
        _ => loosen(banned, permitted) != Left::All,
    }
}

/// "Push" is no leave to force-push, or to push to a branch that was named.
fn concerns(banned: &Run, permitted: &Run) -> bool {
    let as_command = |text: &String| {
        let mut words = text.split_whitespace().map(str::to_owned);
        Command { program: words.next().unwrap_or_default(), args: words.collect(), ..Command::default() }
    };
    let patterns: Vec<_> = banned.commands.iter().filter_map(|text| Pattern::parse(text).ok()).collect();
    permitted
        .commands
        .iter()
        .map(as_command)
        .any(|command| patterns.iter().any(|pattern| pattern.matches(&command)))
        && (banned.branches.is_empty()
            || banned.branches.iter().any(|branch| permitted.branches.contains(branch)))
}

fn files(ops: &[OpName], paths: &Paths, freed: &[OpName], opened: &Paths) -> Left {
    let expand = |ops: &[OpName]| -> Vec<OpName> {
        ops.iter()
            .flat_map(
                |op| if *op == OpName::Write { vec![OpName::Create, OpName::Modify] } else { vec![*op] },
            )
            .collect()
    };
    let (ops_banned, freed) = (expand(ops), expand(freed));
    let ops_left: Vec<_> = ops_banned.iter().copied().filter(|op| !freed.contains(op)).collect();
    let covers = |outer: &String, inner: &String| {
        Glob::new(outer).ok().zip(Glob::new(inner).ok()).is_some_and(|(outer, inner)| outer.covers(&inner))
    };
    let closed: Vec<_> = paths
        .globs
        .iter()
        .filter(|own| !opened.globs.iter().any(|glob| covers(glob, own)))
        .cloned()
        .collect();
    let inside: Vec<_> =
        opened.globs.iter().filter(|glob| closed.iter().any(|own| covers(own, glob))).cloned().collect();
    if ops_left.len() == ops_banned.len() || (closed.len() == paths.globs.len() && inside.is_empty()) {
        Left::All
    } else if !closed.is_empty() {
        let except = [paths.except.clone(), inside].concat();
        Left::Part(Deed::Files { ops: ops.to_vec(), paths: Paths { globs: closed, except, ..paths.clone() } })
    } else if ops_left.is_empty() {
        Left::Nothing
    } else {
        Left::Part(Deed::Files { ops: ops_left, paths: paths.clone() })
    }
}
