//! The rules of one conversation: said in one message, and lifted, answered or ended by a later one.

use std::collections::HashSet;

use rulekeep_core::check::OpName;
use rulekeep_core::policy::{Mode, Rule};
use serde::{Deserialize, Serialize};

use crate::checks::{check, is_blanket};
use crate::frames::Meaning;
use crate::grammar::deeds::Deed;
use crate::loosen::{Left, loosen, meets};
use crate::proposal::rules_of;
use crate::reader::statements;
use crate::{Context, Origin, Tree, unique_id};

/// How the id of every rule from chat starts.
pub const ID_PREFIX: &str = "chat.";
/// Every call is judged against these rules and every pin repeats them, so there is a limit.
pub const MOST_RULES: usize = 40;

/// The rules that a user has stated in a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Chat {
    held: Vec<Held>,
    /// The ids of the last rules that ended. A new rule must not inherit their answers.
    retired: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Held {
    /// As it would stand in a policy.
    rule: Rule,
    /// What it bans and whether it only asks, for a later message to loosen.
    ban: Option<(Deed, bool)>,
    /// It ends at the next message.
    for_now: bool,
}

/// What a message did to the rules.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// A new rule holds.
    Captured {
        /// The rule.
        rule: Rule,
        /// It ends at the next message.
        for_now: bool,
    },
    /// A rule now covers less.
    Narrowed(Rule),
    /// The user took a rule back.
    Lifted(Rule),
    /// A rule that was only for the last turn is over.
    Expired(Rule),
    /// The user has said to go ahead, once, with what a rule asks about.
    Answered(Rule),
    /// This many further rules did not fit under [`MOST_RULES`].
    Overflowed(usize),
}

impl Chat {
    /// Whether no rule holds.
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// The rules as they are enforced. Nobody has confirmed them, so they ask and do not refuse.
    pub fn rules(&self) -> impl Iterator<Item = Rule> {
        self.held.iter().map(|held| Rule { mode: Mode::Ask, ..held.rule.clone() })
    }

    /// The rules as they would stand in a policy.
    pub fn as_stated(&self) -> impl Iterator<Item = &Rule> {
        self.held.iter().map(|held| &held.rule)
    }

    /// Takes a rule out.
    pub fn lift(&mut self, id: &str) -> Option<Rule> {
        let index = self.held.iter().position(|held| held.rule.id == id)?;
        self.retired.push(id.to_owned());
        self.retired.drain(..self.retired.len().saturating_sub(MOST_RULES));
        Some(self.held.remove(index).rule)
    }

    /// Takes in a message that the human typed. A rule that one of `standing` already covers is not captured again.
    pub fn hear(&mut self, message: &str, tree: &Tree, standing: &[Rule]) -> Vec<Change> {
        let over: Vec<_> =
            self.held.iter().filter(|held| held.for_now).map(|held| held.rule.id.clone()).collect();
        let mut changes: Vec<_> = over.iter().filter_map(|id| self.lift(id)).map(Change::Expired).collect();
        let (mut overflow, mut heard) = (0, HashSet::new());
        for statement in statements(message, &Context::new(tree, Origin::Chat)) {
            // Pinned advice must not crowd out rules that can be enforced.
            let is_advice = statement.meanings.iter().all(|meaning| matches!(meaning, Meaning::Unchecked(_)));
            let is_full = self.held.len() >= if is_advice { MOST_RULES / 2 } else { MOST_RULES };
            // A sentence that is only repeated adds nothing, unless something was allowed in between.
            if statement
                .meanings
                .iter()
                .any(|meaning| matches!(meaning, Meaning::Permit { .. } | Meaning::Drop(_)))
            {
                heard.clear();
            }
            if !heard.insert(statement.text.clone()) {
                continue;
            }
            if is_full {
                overflow += usize::from(
                    !statement
                        .meanings
                        .iter()
                        .all(|m| matches!(m, Meaning::Permit { .. } | Meaning::Drop(_))),
                );
            } else {
                for (rule, meaning) in rules_of(&statement.text, &statement.meanings).0 {
                    changes.extend(self.capture(rule, meaning, standing));
                }
            }
            for meaning in &statement.meanings {
                match meaning {
                    Meaning::Permit { deed, once } => changes.extend(self.permit(deed, *once)),
                    Meaning::Drop(id) => {
                        let id = id.clone().or_else(|| self.held.last().map(|held| held.rule.id.clone()));
                        changes.extend(id.and_then(|id| self.lift(&id)).map(Change::Lifted));
                    }
                    _ => {}
                }
            }
        }
        changes.extend((overflow > 0).then_some(Change::Overflowed(overflow)));
        changes
    }

    fn capture(&mut self, mut rule: Rule, meaning: &Meaning, standing: &[Rule]) -> Option<Change> {
        let (ban, for_now) = match meaning {
            Meaning::Ban { deed, ask, for_now } => {
                (Some((deed.clone(), *ask)), *for_now || (is_blanket(deed) && stops_all_work(deed, *ask)))
            }
            _ => (None, false),
        };
        let is_same = |other: &Rule| match (&other.check, &rule.check) {
            (Some(theirs), Some(ours)) => {
                other.mode != Mode::Observe && other.agents.is_empty() && theirs.covers(ours)
            }
            (_, ours) => ours.is_none() && other.text == rule.text,
        };
        // A rule that ends at the next message stands in only for its own repetition.
        let lasting = self
            .held
            .iter()
            .filter(|held| !held.for_now || (for_now && held.rule.check == rule.check))
            .map(|held| &held.rule);
        if standing.iter().chain(lasting).any(is_same) {
            return None;
        }
        let is_taken = |id: &str| {
            self.retired.iter().any(|old| old == id)
                || standing.iter().chain(self.as_stated()).any(|rule| rule.id == id)
        };
        rule.id = unique_id(&format!("{ID_PREFIX}{}", rule.id), is_taken);
        rule.source = Some("chat".to_owned());
        self.held.push(Held { rule: rule.clone(), ban, for_now });
        Some(Change::Captured { rule, for_now })
    }

    fn permit(&mut self, permitted: &Deed, once: bool) -> Vec<Change> {
        let mut changes = Vec::new();
        for Held { rule, ban, .. } in &mut self.held {
            let Some((banned, ask)) = ban else { continue };
            match if once { Left::All } else { loosen(banned, permitted) } {
                Left::Nothing => changes.push(Change::Lifted(rule.clone())),
                Left::Part(rest) => {
                    if let Some((check, mode)) =
                        check(&Meaning::Ban { deed: rest.clone(), ask: *ask, for_now: false })
                    {
                        (*banned, rule.check, rule.mode) = (rest, Some(check), mode);
                        changes.push(Change::Narrowed(rule.clone()));
                    }
                }
                Left::All => changes.extend(meets(banned, permitted).then(|| Change::Answered(rule.clone()))),
            }
        }
        for change in &changes {
            if let Change::Lifted(rule) = change {
                self.lift(&rule.id);
            }
        }
        changes
    }
}

/// "No edits" is for one turn. "Ask before you delete a file" is meant to last.
fn stops_all_work(deed: &Deed, ask: bool) -> bool {
    !ask && matches!(deed, Deed::Files { ops, .. } if ops.contains(&OpName::Write))
}
