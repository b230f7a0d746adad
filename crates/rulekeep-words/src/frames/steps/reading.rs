//! Steps that ask for a file to be read first.

use super::{Case, Due, Tone};
use crate::frames::Meaning;
use crate::frames::duty::{Duty, meanings, readings};
use crate::grammar::literals::{is_document, literal};
use crate::grammar::paths::Paths;
use crate::grammar::triggers::Trigger;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

/// "Always read `PLAN.md` for the goals", or a file in a list under "Read first"
pub fn duty(case: &Case) -> Option<Vec<Meaning>> {
    let step = case.step;
    let (verb, (sources, after)) = step.orders().find_map(|mut at| {
        at.eat(p!("(start|begin) by"));
        Some(at).zip(sources(at, case))
    })?;
    // "Check `.nvmrc`, which has the version" says where to look, not what to read first.
    let is_pointer = verb.sees(p!("check|consult|review|explore|see|go|load|take|look"));
    let purpose = Cursor::new(&step.purpose, 0);
    let insists = step.is_firm() || p!("first|(start|begin) by").occurs_in(&step.words);
    let is_whole_order = after.at_end()
        && (step.purpose.is_empty() || purpose.sees(p!("which|to (understand|make sure|get)")))
        && !is_pointer;
    let is_first_thing = case.place.tone >= Tone::General
        && (insists || is_whole_order || (after.sees(p!("which")) && !is_pointer));
    let mut when = case.when_or(is_first_thing.then(Trigger::first_thing))?;
    when.ahead_of_change |= when.is_idle;
    // "See `a` when you change `b`" offers help. With "before" it is an order.
    (!verb.sees(p!("see|go|load")) || when.ahead_of_change).then_some(())?;
    meanings(Duty::Read(sources), when)
}

/// The files that an order asks to have read, and the place after them.
fn sources<'a>(mut at: Cursor<'a>, case: &Case) -> Option<(Vec<Paths>, Cursor<'a>)> {
    let reads = at.eat(p!("(<study>|check|explore|see|go through)
         [and (consult|follow|understand|adhere to|review)] [through]"));
    let is_passive = p!("must be read|is required reading").occurs_in(at.ahead());
    (reads || (at.position() == 0 && (is_passive || is_entry(at, case)))).then_some(())?;
    at.eat(p!("{:}"));
    let found =
        at.attempt(|at| readings(at, case.scene)).or_else(|| reads.then(|| documents(&mut at, case))?)?;
    // "Check the changelog: read `a`" has its label first.
    (!at.sees(p!(": read"))).then_some((found, at))
}

/// Whether it is an item in a list of what to read.
fn is_entry(at: Cursor, case: &Case) -> bool {
    // In a table of what to read for which folder, the first path is the folder.
    let paths = at.ahead().iter().filter(|word| literal(word, case.scene.context).is_some());
    let is_row = paths.count() > 1 && at.peek().is_some_and(|first| first.text.ends_with('/'));
    case.is_listed && matches!(case.place.due, Due::At { reading: true, .. }) && !is_row
}

/// "the matching section in `SPEC.md`", or the "it" of "`PLAN.md` has the plan: read it first"
fn documents(at: &mut Cursor, case: &Case) -> Option<Vec<Paths>> {
    let earlier = if at.position() > 1 { at.behind() } else { case.place.previous };
    let (words, length) = if at.sees(p!("it|this
         |them"))
    {
        (earlier, 1)
    } else {
        (at.ahead(), at.ahead().len())
    };
    at.pass(length);
    let files =
        words.iter().filter_map(|word| literal(word, case.scene.context).filter(|globs| globs.len() == 1));
    let named: Vec<_> =
        files.flatten().filter(|glob| is_document(glob) && !glob.contains(['*', '{'])).collect();
    (!named.is_empty()).then(|| vec![Paths::of(named)])
}
