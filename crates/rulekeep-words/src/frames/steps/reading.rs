//! Steps that ask for a file to be read first.

use super::{Case, Due, Tone};
use crate::frames::Meaning;
use crate::frames::duty::{Duty, meanings, readings};
use crate::grammar::literals::literal;
use crate::grammar::paths::Paths;
use crate::grammar::triggers::Trigger;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

/// "Always read `PLAN.md` for the goals", or a file in a list under "Read first"
pub fn duty(case: &Case) -> Option<Vec<Meaning>> {
    let (step, context) = (case.step, case.scene.context);
    let is_item = case.is_listed && matches!(case.place.due, Due::At { reading: true, .. });
    let (sources, verb, after) = step.orders().find_map(|mut at| {
        at.eat(p!("(start|begin) by"));
        let verb = at;
        let reads = at.eat(p!(
            "(<study>|check|explore|see|go through) [and (consult|follow|understand|adhere to|review)] [through]"
        ));
        let is_passive = at.position() == 0 && p!("must be read|is required reading").occurs_in(at.ahead());
        // In a table of what to read for which folder, the first path is the folder.
        let is_alone = at.ahead().iter().filter(|word| literal(word, context).is_some()).count() == 1;
        let is_entry = is_item && at.position() == 0 && (is_alone || !at.peek()?.text.ends_with('/'));
        (reads || is_passive || is_entry).then_some(())?;
        at.eat(p!("{:}"));
        let sources = at.attempt(|at| readings(at, case.scene)).or_else(|| {
            // "the corresponding section in `SPEC.md`", "`PLAN.md`: read it first"
            let earlier = if at.position() > 1 { at.behind() } else { case.place.previous };
            let words = if at.sees(p!("it|this|them")) { earlier } else { at.ahead() };
            let is_document = |glob: &String| [".md", ".txt", ".rst"].iter().any(|end| glob.ends_with(end));
            let named = words.iter().filter_map(|word| literal(word, context).filter(|globs| globs.len() == 1)).flatten();
            let named: Vec<_> = named.filter(|glob| is_document(glob) && !glob.contains(['*', '{'])).collect();
            at.pass(if at.sees(p!("it|this|them")) { 1 } else { words.len() });
            (reads && !named.is_empty()).then(|| vec![Paths::of(named)])
        })?;
        // "Check the changelog: read `a`" has its label first.
        (!at.sees(p!(": read"))).then_some((sources, verb, at))
    })?;
    // "Check `.nvmrc`, which has the version" says where to look, not what to read first.
    let is_pointer = verb.sees(p!("check|consult|review|explore|see|go|load|take|look"));
    let purpose = Cursor::new(&step.purpose, 0);
    let insists = step.is_firm() || p!("first|(start|begin) by").occurs_in(&step.words);
    let is_whole_order = after.at_end()
        && (step.purpose.is_empty() || purpose.sees(p!("which|to (understand|make sure|get)")))
        && !is_pointer;
    let is_first_thing = case.place.tone >= Tone::General
        && (insists || is_whole_order || after.sees(p!("which")) && !is_pointer);
    let mut when = case.when_or(is_first_thing.then(Trigger::first_thing))?;
    when.ahead_of_change |= when.is_idle;
    // "See `a` when you change `b`" offers help. With "before" it is an order.
    (!verb.sees(p!("see|go|load")) || when.ahead_of_change).then_some(())?;
    meanings(Duty::Read(sources), when)
}
