//! Lists of deeds, of which only some may be understood: "commit secrets, `.env`, or large files".

use super::Scene;
use super::commands::{Verb, command};
use super::constructs::Habitat;
use super::content::place;
use super::deeds::{Deed, Lines, deed};
use super::secrets::SECRET;
use super::subject::completed;
use super::tail::is_pair;
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// The understood items of a list of deeds.
#[derive(Default)]
pub struct Deeds {
    pub known: Vec<Deed>,
    /// Some item was not understood.
    pub partial: bool,
}

/// How the items of a list may be joined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joined {
    /// After "don't", only "or" carries on: in "don't edit `a`, edit `b`" the second is an order.
    ByOr,
    Freely,
}

/// A list as far as it has been read.
#[derive(Default)]
struct List<'a> {
    deeds: Deeds,
    /// How many of the last deeds are verbs that stand alone, and may yet share the object of a later one.
    bare: usize,
    /// The verb that a noun is the object of.
    verb: &'a [Token<'a>],
    /// How many deeds came before that verb.
    before_verb: usize,
}

/// Reads "commit, push, or edit the README", and stops before whatever qualifies the whole list.
pub fn deeds(at: &mut Cursor, scene: Scene, joined: Joined) -> Deeds {
    let mut list = List::default();
    for _ in 0..REACH / 4 {
        let goes_on = list.item(at, scene, joined).is_some() || list.skip(at, scene);
        if !goes_on || at.attempt(|at| separator(at, joined, list.bare > 0)).is_none() {
            break;
        }
    }
    list.deeds
}

impl<'a> List<'a> {
    fn item(&mut self, at: &mut Cursor<'a>, scene: Scene, joined: Joined) -> Option<()> {
        let from = *at;
        let has_verb = at.sees(p!("<verb>"));
        if has_verb {
            let mut object = from;
            object.eat(p!("<transitive> {<and> <transitive>} {:}"));
            (self.verb, self.before_verb) = (object.since(from), self.deeds.known.len());
        }
        // In "change Node, pnpm or their versions" a bare name is an object of the verb that was not understood.
        let is_its_object = self.deeds.partial
            && joined == Joined::ByOr
            && (at.peek()?.kind == Kind::Code || command(&mut { *at }, Verb::Use).is_some());
        let as_object =
            (!has_verb && !self.verb.is_empty()).then(|| with_verb(self.verb, at, scene)).flatten();
        let found = as_object.or_else(|| (!is_its_object).then(|| deed(at, scene))?)?;
        let branches =
            found.iter().find_map(|deed| if let Deed::Run(run) = deed { Some(&run.branches) } else { None });
        for earlier in self.deeds.known.iter_mut().rev().take(self.bare) {
            if let (Deed::Run(earlier), Some(branches)) = (earlier, branches) {
                earlier.branches.clone_from(branches);
            }
        }
        let is_bare = matches!(at.since(from), [word] if p!("commit~|push~|merge~|publish~|stage~|amend~
             |rebase~").has(word.text));
        self.bare = if is_bare { self.bare + 1 } else { 0 };
        self.deeds.known.extend(found);
        Some(())
    }

    /// Moves past an item that is not understood, and says whether more items can follow.
    fn skip(&mut self, at: &mut Cursor<'a>, scene: Scene) -> bool {
        let from = *at;
        self.deeds.partial = true;
        let has_verb = at.sees(p!("<verb>"));
        if !has_verb {
            self.share_place(from, scene);
        }
        let skipped = at.skip_until(p!("<and>|<condition>|<consent>"));
        let is_last = from.follows_word(p!("or|nor"));
        let stands_alone = p!("(deploy|release|publish|ship) (anything|to (production|prod|staging))|wait");
        if skipped.len() > 1 && is_last && stands_alone.longest(skipped).is_none() {
            // In "commit or log secrets" the object may be that of both verbs.
            self.deeds.known.truncate(self.deeds.known.len().saturating_sub(self.bare));
        }
        self.bare *= usize::from(skipped.len() == 1);
        if is_last && !has_verb {
            self.verb = &[];
        }
        // In "ask me to commit or push", what follows belongs to the item.
        let has_parts =
            p!("to|that|which|who|how|about|from|by|for|with|as|<in>|of|on|you|i|we|it").occurs_in(skipped);
        if skipped.len() <= 5 && !has_parts {
            at.attempt(|at| at.aside().filter(|_| at.sees(p!("<and>"))));
            return true;
        }
        *at = from;
        next_verb(at).is_some() || {
            *at = from;
            at.skip_until(p!("<condition>|<consent>"));
            false
        }
    }

    /// In "`a`, `b` or random numbers in `core/`", the place is that of all three.
    fn share_place(&mut self, mut at: Cursor, scene: Scene) {
        let limit = p!("<in>|for|on|to");
        at.skip_until(p!("<and>|<condition>|<consent>|<everywhere>|<in>|for|on|to"));
        if !at.sees(limit) || at.sees(p!("<everywhere>")) {
            return;
        }
        let place = place(&mut at, scene, Habitat::Code).filter(|_| at.at_pause());
        let nouns = self.deeds.known.split_off(self.before_verb.min(self.deeds.known.len()));
        self.deeds.known.extend(nouns.into_iter().filter_map(|deed| match deed {
            Deed::Write(ref lines) if lines.pattern == SECRET => Some(deed),
            Deed::Write(Lines { pattern, .. }) => Some(Deed::Write(Lines { pattern, ..place.clone()? })),
            Deed::Files { .. } => Some(deed),
            _ => None,
        }));
    }
}

/// Reads a noun as if the verb stood before it.
fn with_verb(verb: &[Token], at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    let from = at.position();
    at.attempt(|at| completed(verb, at, scene).filter(|_| at.position() > from))
}

/// Moves to the ", or" before the list's next verb, unless a clause of the item's own comes first.
fn next_verb(at: &mut Cursor) -> Option<()> {
    at.take(Some);
    for _ in 0..REACH / 2 {
        if at.sees(p!("([,] (or|nor)|,) <verb>")) {
            return Some(());
        }
        let ends = at.sees(p!("<condition>|<consent>|to <verb>|that|which|who|how|you|i|we|me|;|:|-|.|«"));
        at.take(Some).filter(|_| !ends)?;
    }
    None
}

fn separator(at: &mut Cursor, joined: Joined, after_bare_verb: bool) -> Option<()> {
    let has_or = at.sees(p!("[,] [and or] (or|nor)"));
    if is_pair(*at) {
        return None;
    }
    at.need(p!("<and>"))?;
    let is_comma = at.follows(",");
    if at.at_pause()
        || at.sees(p!("<condition>|<consent>|<reason>|but|even|instead|not|no|never|dont|do not|else"))
    {
        return None;
    }
    let clause = at.ahead().split(|token| token.is_mark(";:-(.")).next().unwrap_or_default();
    // In "…, run `a` or `b`" the "or" belongs to an order.
    let closer = match at.sees(p!("<imperative>")) && !at.sees(p!("commit|push|merge|rebase|stage")) {
        true => p!("(or|nor) (<imperative>|<verb>|otherwise)"),
        false => p!("or|nor"),
    };
    let closes_with_or = is_comma && closer.occurs_in(clause);
    let is_noun_or_gerund =
        at.peek().is_some_and(|next| next.kind == Kind::Code || next.text.ends_with("ing"));
    let goes_on =
        has_or || closes_with_or || is_noun_or_gerund || (after_bare_verb && at.sees(p!("push|merge|tag")));
    // "`pip install`, use `uv add`"
    let advises = is_comma && !has_or && !closes_with_or && at.sees(p!("use|prefer|try"));
    ((goes_on || joined == Joined::Freely) && !advises).then_some(())
}
