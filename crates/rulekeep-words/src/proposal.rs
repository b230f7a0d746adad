//! The rules that a text asks for, ready to be shown and confirmed.

use rulekeep_core::check::Check;
use rulekeep_core::policy::{Kind, Rule};

use crate::Context;
use crate::checks::{check, scoped};
use crate::frames::{Meaning, Why};
use crate::grammar::deeds::Deed;
use crate::loosen::{Left, loosen};
use crate::naming::{id, keywords};
use crate::reader::{Statement, statements};
use crate::text::cursor::REACH;

/// A rule found in a text. Its id is not yet unique, and it has no source.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    /// The rule.
    pub rule: Rule,
    /// The line on which its sentence starts.
    pub line: usize,
    /// Why it has no check; or, if it has one, why that covers only a part of the sentence.
    pub unchecked: Option<Why>,
}

/// The rules in a text, in order.
pub fn compile(text: &str, context: &Context) -> Vec<Proposal> {
    let mut found = statements(text, context);
    apply_permissions(&mut found);
    let mut proposals = Vec::new();
    for statement in found {
        let meanings = merge_commands(
            statement.meanings.into_iter().map(|meaning| scoped(meaning, statement.in_section, context)),
        );
        let text = match context.folder {
            "" => statement.text,
            folder => format!("{} (in {folder})", statement.text),
        };
        let (rules, unchecked) = rules_of(&text, &meanings);
        proposals.extend(rules.into_iter().map(|(rule, _)| Proposal {
            rule,
            line: statement.line,
            unchecked,
        }));
    }
    proposals
}

/// A rule that is carried word for word, and not enforced.
pub fn pinned(text: &str) -> Rule {
    rule(text, None)
}

/// A rule with a fitting id and key words.
pub(crate) fn rule(text: &str, check: Option<Check>) -> Rule {
    let kind = if matches!(check, Some(Check::PathsOnly(_))) { Kind::Scope } else { Kind::Constraint };
    Rule {
        kind,
        keywords: keywords(text, check.as_ref()),
        ..Rule::new(id(text, check.as_ref()), text, check)
    }
}

/// One rule for each meaning that has a check; if none has, one that is only pinned.
pub(crate) fn rules_of<'m>(text: &str, meanings: &'m [Meaning]) -> (Vec<(Rule, &'m Meaning)>, Option<Why>) {
    let (mut rules, mut unchecked) = (Vec::<(Rule, _)>::new(), None);
    // Each rule repeats the sentence, so an endless one must not yield endless rules.
    for meaning in meanings
        .iter()
        .filter(|meaning| !matches!(meaning, Meaning::Permit { .. } | Meaning::Drop(_)))
        .take(REACH / 4)
    {
        match (check(meaning), meaning) {
            (Some((check, _)), _) if rules.iter().any(|(rule, _)| rule.check.as_ref() == Some(&check)) => {}
            (Some((check, mode)), _) => rules.push((Rule { mode, ..rule(text, Some(check)) }, meaning)),
            (None, Meaning::Unchecked(why)) => drop(unchecked.get_or_insert((*why, meaning))),
            (None, _) => drop(unchecked.get_or_insert((Why::NotUnderstood, meaning))),
        }
    }
    if let Some((_, meaning)) = unchecked.filter(|_| rules.is_empty()) {
        rules.push((pinned(text), meaning));
    }
    (rules, unchecked.map(|(why, _)| why))
}

/// "Don't touch `app/`. You can edit `app/api.py`." is one rule with an exception.
fn apply_permissions(statements: &mut [Statement]) {
    for block in
        statements.chunk_by_mut(|a, b| a.block == b.block).flat_map(|block| block.chunks_mut(REACH / 4))
    {
        let permitted = |meaning: &Meaning| {
            if let Meaning::Permit { deed, once: false } = meaning { Some(deed.clone()) } else { None }
        };
        let permits: Vec<_> = block
            .iter()
            .flat_map(|statement| &statement.meanings)
            .filter_map(permitted)
            .take(REACH / 4)
            .collect();
        for meaning in block.iter_mut().flat_map(|statement| &mut statement.meanings) {
            for permit in &permits {
                if let Meaning::Ban { deed, .. } = meaning {
                    match loosen(deed, permit) {
                        Left::All => {}
                        Left::Part(rest) => *deed = rest,
                        Left::Nothing => *meaning = Meaning::Unchecked(Why::Conditional),
                    }
                }
            }
        }
    }
}

/// "Don't commit or push" is one rule.
fn merge_commands(meanings: impl Iterator<Item = Meaning>) -> Vec<Meaning> {
    let mut merged = Vec::new();
    for meaning in meanings {
        let Meaning::Ban { deed: Deed::Run(run), ask, .. } = &meaning else {
            merged.push(meaning);
            continue;
        };
        let alike = merged.iter_mut().rev().take(REACH / 8).find_map(|earlier| match earlier {
            Meaning::Ban { deed: Deed::Run(other), ask: asks, .. }
                if asks == ask && other.branches == run.branches && other.instead == run.instead =>
            {
                Some(&mut other.commands)
            }
            _ => None,
        });
        match alike {
            Some(commands) => {
                let new: Vec<_> =
                    run.commands.iter().filter(|own| !commands.contains(own)).cloned().collect();
                commands.extend(new);
            }
            None => merged.push(meaning),
        }
    }
    merged
}
