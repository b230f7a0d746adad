//! Completes rules with the commands that the rest of the text names: the one for "run the tests", and those that
//! show an inferred ban to be too wide.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::Statement;
use crate::Context;
use crate::frames::{Meaning, Why};
use crate::grammar::deeds::Deed;
use crate::grammar::file_sets::SOURCE_FILES;
use crate::grammar::literals::floating;
use crate::grammar::programs::files_of;
use crate::grammar::routines::Routine;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// No more bans than this are compared with each command, which keeps reading linear.
const MOST_BANS: usize = 64;

/// Gives each check that is named by its kind the command of that kind among `blocks`, or else only pins it.
pub fn resolve(statements: &mut [Statement], blocks: &[Vec<Token>], context: &Context) {
    let banned = |meaning: &Meaning| match meaning {
        Meaning::Ban { deed: Deed::Run(run), .. } if !run.is_inferred => run.commands.clone(),
        _ => Vec::new(),
    };
    let banned: Vec<_> = statements
        .iter()
        .flat_map(|statement| &statement.meanings)
        .flat_map(banned)
        .take(MOST_BANS)
        .collect();
    let commands = LazyCell::new(|| {
        let spans = blocks.iter().flatten().filter(|token| token.kind == Kind::Code).map(|token| token.text);
        let is_allowed = |text: &&str| !banned.iter().any(|command| text.starts_with(command));
        spans.flat_map(|span| span.split(" && ")).filter(is_allowed).collect::<Vec<_>>()
    });
    let (mut known, mut shown) = (HashMap::new(), HashMap::new());
    for statement in statements {
        let complete = |meaning| match meaning {
            Meaning::Usual { routine, before, when_changed } => {
                let found: &Vec<_> = known.entry(routine).or_insert_with(|| match blocks {
                    [] => Vec::new(),
                    _ => commands_for(routine, &commands, context),
                });
                let run = |command: &String| {
                    let own_files = (found.len() > 1).then(|| vec![floating(files_of(command), context)]);
                    let when_changed = own_files.unwrap_or_else(|| Vec::clone(&when_changed));
                    Meaning::RunBefore { command: command.clone(), before: Vec::clone(&before), when_changed }
                };
                let is_clear = found.len() == 1
                    || (found.len() > 1 && when_changed.iter().all(|glob| glob.ends_with(SOURCE_FILES)));
                if is_clear {
                    found.iter().map(run).collect()
                } else {
                    vec![Meaning::Unchecked(Why::NotUnderstood)]
                }
            }
            // The two rules together would leave no way to finish.
            Meaning::RunBefore { command, .. } if banned.contains(&command) && !blocks.is_empty() => {
                vec![Meaning::Unchecked(Why::Conditional)]
            }
            // A file that shows `npm test` does not mean to ban npm when it recommends another tool.
            Meaning::Ban { deed: Deed::Run(mut run), ask, for_now } if run.is_inferred => {
                let is_shown =
                    |rival: &str| commands.iter().any(|command| command.starts_with(&format!("{rival} ")));
                run.commands.retain(|rival| !*shown.entry(rival.clone()).or_insert_with(|| is_shown(rival)));
                let is_left = !run.commands.is_empty();
                is_left.then_some(Meaning::Ban { deed: Deed::Run(run), ask, for_now }).into_iter().collect()
            }
            meaning => vec![meaning],
        };
        statement.meanings = std::mem::take(&mut statement.meanings).into_iter().flat_map(complete).collect();
    }
}

/// The project's command for a check, or one for each of its languages. None if there is a choice.
fn commands_for(routine: Routine, commands: &[&str], context: &Context) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for command in commands.iter().filter_map(|command| routine.run_by(command)) {
        let is_same = |other: &String| {
            let [one, other] = [&command, other].map(|text| text.replace(" run ", " "));
            one.contains(&other) || other.contains(&one)
        };
        match found.iter().position(is_same) {
            // A bare `pytest` is also met by `uv run pytest`.
            Some(same) if command.len() < found[same].len() => found[same] = command,
            Some(_) => {}
            None if found.len() < MOST_BANS => found.push(command),
            None => {}
        }
    }
    let is_entry_point =
        |command: &&String| p!("make|just|task|mise").has(command.split(' ').next().unwrap_or_default());
    let entry_points: Vec<_> = found.iter().filter(is_entry_point).cloned().collect();
    let is_apart = |one: &String| found.iter().filter(|other| files_of(other) == files_of(one)).count() == 1;
    match (found.len(), entry_points.len()) {
        (0, _) => built_in(routine, context).map(String::from).into_iter().collect(),
        (_, 1) => entry_points,
        (_, 0) if found.iter().all(is_apart) => found,
        _ => Vec::new(),
    }
}

/// What the project's only build tool offers.
fn built_in(routine: Routine, context: &Context) -> Option<&'static str> {
    let tools =
        ["Cargo.toml", "go.mod", "package.json", "pyproject.toml", "Makefile", "justfile", "Taskfile.yml"];
    let mut present = tools.into_iter().filter(|name| !context.tree.ending_in(name).is_empty());
    present.next().filter(|_| present.next().is_none()).and_then(|manifest| routine.built_into(manifest))
}
