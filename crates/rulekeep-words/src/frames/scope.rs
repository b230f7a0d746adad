//! Where the work must stay.

use super::{Meaning, bans};
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::deeds::{CHANGE, Deed};
use crate::grammar::file_sets::SOURCE_FILES;
use crate::grammar::literals::floating;
use crate::grammar::paths::{Paths, Sense, exception, paths};
use crate::grammar::tail::{Tail, tail};
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// "Stay inside `app/`", "Only edit `src/`", "Limit your changes to the docs"
pub fn stay_inside(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let is_about_code = at.sees(p!("<the> (source [code]|code) <changes>"));
    at.eat(p!("<agent> (may|can|should|must)|(youre|you are) allowed to"));
    let has_only = at.eat(p!("stay (in|inside|within)|your scope is [limited to]|stick to
         |[youre|you are] only [allowed to] (<edit>|work (in|inside|within|on))
         |(<edit>|work) only [in|inside|within|on]
         |(keep|limit|restrict|confine|scope) {your|all|the|any} (<changes>|work|yourself) [limited
           |confined|scoped] (to|<in>)
         |<the> [source] [code] <changes> (must|should) (stay|be|remain) [limited|confined] (to|<in>)"));
    if !has_only {
        (at.eat(p!("<edit>")) && p!("only|nothing else").occurs_in(at.ahead())).then_some(())?;
    }
    at.eat(p!("{:}"));
    let inside =
        paths(at, scene, Sense::Unsure).filter(|inside| inside.except.is_empty() && !inside.existing)?;
    (at.eat(p!("only|[,] [and] nothing else")) || has_only).then_some(())?;
    if inside.is_everything(scene) {
        return None;
    }
    let code = || Paths::of(vec![floating(SOURCE_FILES, scene.context)]);
    let outside =
        Paths { except: inside.globs, ..if is_about_code { code() } else { Paths::everything(scene) } };
    Some(bans(vec![Deed::files(CHANGE, outside)].into(), tail(at, scene), false))
}

/// "Only files under `app/` may be changed"
pub fn only_these(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let changed = p!("(may|should|can|are to|is to) be <edited>");
    (at.eat(p!("only")) && changed.occurs_in(at.ahead())).then_some(())?;
    let inside = paths(at, scene, Sense::Doubtful)
        .filter(|inside| inside.except.is_empty() && !inside.is_everything(scene))?;
    let outside = Paths { except: inside.globs, ..Paths::everything(scene) };
    at.eat(changed).then(|| bans(vec![Deed::files(CHANGE, outside)].into(), tail(at, scene), false))
}

/// "Read-only please", "this is a read-only task", "change nothing"
pub fn read_only(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let is_first = at.position() == 0;
    // "Read-only: …" opens a request, and "don't fix it yet" puts off all changes.
    let is_label = is_first
        && at.sees(p!("read_only (:|-)"))
        && scene.context.origin != Origin::File
        && !at.ahead().iter().any(|token| token.kind == Kind::Code || token.text.contains('/'));
    let put_off =
        p!("(dont|do not) ((fix|implement|apply) [it|that|this|anything]|start (coding|implementing
           |editing)) <for-now>");
    if (is_label && at.eat(p!("read_only"))) || at.eat(put_off) {
        let tail = tail(at, scene).map(|tail| Tail { for_now: true, ..tail });
        return Some(bans(vec![Deed::files(CHANGE, Paths::everything(scene))].into(), tail, false));
    }
    at.need(p!("(stay|remain|work) read_only|this (task|session|review|one) is read_only
         |this is a read_only (task|session|review)
         |(change|edit|touch|modify) nothing|make no [code|file] <changes>
         |look [,] but (dont|do not) touch"))
        .or_else(|| {
            at.need(p!("read_only (please|for now|mode please)|review only")).filter(|()| is_first)
        })?;
    at.eat(p!("else"));
    let except = exception(at, scene).unwrap_or_default();
    Some(bans(
        vec![Deed::files(CHANGE, Paths { except, ..Paths::everything(scene) })].into(),
        tail(at, scene),
        false,
    ))
}

/// "Only use libraries that are already in the project"
pub fn known_libraries(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("(only use|use only|stick (to|with)) <the> (existing <dependency>|standard library|stdlib
           |<dependency> [that are] already (installed|available|used|in the (codebase|project|repo
           |repository)))
         |(standard library|stdlib) only"))?;
    Some(bans(vec![Deed::Depend].into(), tail(at, scene), false))
}

/// "Fix the typo in every file except the ones in `migrations/`"
pub fn all_except(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("everywhere|anywhere|everything|anything|(every|all [the]|any) (file*|folder*|directory*
           |module*|import*|caller*|usage*|use*|reference*|occurrence*)|the (whole|entire) (repo
         |codebase|project)"))?;
    let skips = at.eat(p!("[,] but (skip|spare|leave out)"));
    let spared = if skips { paths(at, scene, Sense::Place)? } else { Paths::of(exception(at, scene)?) };
    Some(bans(vec![Deed::files(CHANGE, spared)].into(), tail(at, scene), false))
}
