//! The shapes of a clause that state a rule. A new one is a function, and a line in [`FRAMES`].

mod approval;
mod ban;
mod coverage;
mod duty;
mod habit;
mod layers;
pub mod messages;
mod permit;
mod placement;
mod scope;
mod state;
pub mod steps;
mod style;
mod substitute;
mod tooling;
mod verdict;

use rulekeep_core::effect::Moment;

use crate::checks::is_blanket;
use crate::grammar::Scene;
use crate::grammar::deeds::Deed;
use crate::grammar::lists::Deeds;
use crate::grammar::routines::Routine;
use crate::grammar::tail::Tail;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Token;

/// Reads a clause from its start. `None` means that it has another shape.
pub type Frame = fn(&mut Cursor, Scene) -> Option<Vec<Meaning>>;

/// Tried in this order at the start of each clause.
pub const FRAMES: &[Frame] = &[
    duty::never_without,
    duty::never_skip,
    ban::out_of_git,
    habit::on_a_branch,
    scope::read_only,
    ban::imperative,
    state::of_nothing,
    ban::no,
    ban::not_ours,
    duty::in_sync,
    ban::leave_to_me,
    ban::keep_out,
    approval::ask_before,
    approval::only_when_asked,
    scope::stay_inside,
    scope::only_these,
    scope::known_libraries,
    coverage::tests_with_changes,
    duty::when_then,
    duty::reply,
    messages::conventional,
    tooling::for_its_job,
    substitute::use_not,
    substitute::instead_of,
    substitute::other_code,
    substitute::after_any_verb,
    habit::with_hooks,
    habit::signed_off,
    habit::through_runner,
    habit::pinned_versions,
    tooling::through_wrapper,
    placement::of_kind,
    style::preference,
    style::one_language,
    style::indentation,
    style::line_length,
    layers::must_not_use,
    ban::not_that,
    verdict::only_there,
    state::of_files,
    verdict::on_subject,
    state::of_anything,
    state::of_entry,
    state::of_deeds,
    permit::you_may,
    permit::drop_rule,
];

/// Tried at each word of an order, as in "fix it without touching the tests".
pub const RIDERS: &[Frame] = &[ban::without, scope::all_except];

/// What a clause says.
#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// Not to be done, or not without asking.
    Ban {
        deed: Deed,
        ask: bool,
        for_now: bool,
    },
    RunBefore {
        command: String,
        before: Vec<Moment>,
        when_changed: Vec<String>,
    },
    /// As [`Self::RunBefore`], until the reader has looked its command up in the rest of the text.
    Usual {
        routine: Routine,
        before: Vec<Moment>,
        when_changed: Vec<String>,
    },
    ChangeTogether {
        when_changed: Vec<String>,
        must_change: Vec<String>,
        /// Changes that do not set it off.
        except: Vec<String>,
        before: Vec<Moment>,
    },
    ReadBefore {
        read: Vec<String>,
        when_changed: Vec<String>,
    },
    MustSay(String),
    /// A rule that no check can hold.
    Unchecked(Why),
    /// May be done: from now on, or this once.
    Permit {
        deed: Deed,
        once: bool,
    },
    /// The rule with this id, or else the latest, is to go.
    Drop(Option<String>),
}

/// Why a rule is pinned and not enforced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    /// It names nothing that a check can see.
    NotUnderstood,
    /// It holds only sometimes, and no check can tell when.
    Conditional,
}

impl std::fmt::Display for Why {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::NotUnderstood => "it names no path, command or tool that a check could watch",
            Self::Conditional => "it has a condition that no check can test",
        })
    }
}

/// Whether a heading, label or column title forbids whatever is listed under it.
pub fn is_label(tokens: &[Token]) -> bool {
    let mut at = Cursor::new(tokens, 0);
    let rest =
        p!("[<edit>|run|use|read|delete|commit] {or|,|<edit>|read|delete} <the> [these|this|following]
         {file*|folder*|directory*|path*|command*|thing*} [<by-hand>|<consent>] {:}");
    (at.eat(p!("<ban>|<ban-label>|<files-label>|<ask-label>")) && at.eat(rest)) && at.at_end()
}

/// The bans in a list of deeds with its qualifications.
fn bans(deeds: Deeds, tail: Option<Tail>, ask: bool) -> Vec<Meaning> {
    let Some(tail) = tail.filter(|_| !deeds.known.is_empty()) else {
        return vec![Meaning::Unchecked(if deeds.known.is_empty() {
            Why::NotUnderstood
        } else {
            Why::Conditional
        })];
    };
    let ban = |deed| {
        let deed = match deed {
            // Most new files are needed, and nobody wants a question for each.
            _ if tail.if_needless && is_blanket(&deed) => return Meaning::Unchecked(Why::Conditional),
            Deed::Files { ops, mut paths } => {
                paths.except.extend(tail.except.iter().cloned());
                paths.generated |= tail.by_hand;
                Deed::files(&ops, paths)
            }
            Deed::Write(mut lines) => {
                lines.except.extend(tail.except.iter().cloned());
                Deed::Write(lines)
            }
            // "Don't add dependencies by hand" leaves the package manager free to.
            Deed::Depend if tail.by_hand => return Meaning::Unchecked(Why::NotUnderstood),
            _ if !tail.except.is_empty() => return Meaning::Unchecked(Why::Conditional),
            deed => deed,
        };
        Meaning::Ban { deed, ask: ask || tail.ask, for_now: tail.for_now }
    };
    deeds
        .known
        .into_iter()
        .map(ban)
        .chain(deeds.partial.then_some(Meaning::Unchecked(Why::NotUnderstood)))
        .collect()
}

impl From<Vec<Deed>> for Deeds {
    fn from(known: Vec<Deed>) -> Self {
        Self { known, partial: false }
    }
}
