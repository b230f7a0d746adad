//! Finds the command for "run the tests" in the rest of the text.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::Statement;
use crate::frames::{Meaning, Why};
use crate::grammar::deeds::Deed;
use crate::grammar::routines::Routine;
use crate::text::token::{Kind, Token};

/// No more bans than this are compared with each command, which keeps reading linear.
const MOST_BANS: usize = 64;

/// Gives each check that is named by its kind the one command of that kind among `blocks`, or else only pins it.
pub fn resolve(statements: &mut [Statement], blocks: &[Vec<Token>]) {
    let meanings = || statements.iter().flat_map(|statement| &statement.meanings);
    let banned = |meaning: &Meaning| match meaning {
        Meaning::Ban { deed: Deed::Run(run), .. } => run.commands.clone(),
        _ => Vec::new(),
    };
    let banned: Vec<_> = meanings().flat_map(banned).take(MOST_BANS).collect();
    let commands = LazyCell::new(|| {
        let spans = blocks
            .iter()
            .flatten()
            .filter(|token| token.kind == Kind::Code)
            .map(|token| without_volume(token.text));
        let is_allowed = |text: &&str| !banned.iter().any(|command| text.starts_with(command));
        spans.filter(is_allowed).collect::<Vec<_>>()
    });
    let mut known = HashMap::new();
    for meaning in statements.iter_mut().flat_map(|statement| &mut statement.meanings) {
        let Meaning::Usual { routine, before, when_changed } = meaning.clone() else { continue };
        *meaning = match *known.entry(routine).or_insert_with(|| the_only(routine, &commands)) {
            Some(command) => Meaning::RunBefore { command: command.into(), before, when_changed },
            None => Meaning::Unchecked(Why::NotUnderstood),
        };
    }
}

/// `pytest -q` runs the same tests as `pytest`.
fn without_volume(command: &str) -> &str {
    [" -q", " -v", " --quiet", " --verbose"]
        .iter()
        .find_map(|flag| command.strip_suffix(flag))
        .unwrap_or(command)
}

fn the_only<'a>(routine: Routine, commands: &[&'a str]) -> Option<&'a str> {
    let mut found = commands.iter().copied().filter(|command| routine.is(command));
    found.next().filter(|first| found.all(|other| other.replace(" run ", " ") == first.replace(" run ", " ")))
}
