//! Steps that ask for other files to keep up with a change: its tests, or a log of the work.

use super::step::{Step, commands};
use super::{Case, Tone};
use crate::frames::Meaning;
use crate::frames::coverage::with_tests;
use crate::frames::duty::{Duty, files, is_by_tool, meanings};
use crate::grammar::concepts::concept;
use crate::grammar::file_sets::SOURCE_FILES;
use crate::grammar::literals::{is_document, literal};
use crate::grammar::paths::Paths;
use crate::grammar::triggers::Trigger;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Token;

/// "Add or update tests" on some occasion.
pub fn tests(case: &Case) -> Option<Vec<Meaning>> {
    let is_asked = case.step.orders().any(|mut at| at.eat(p!("<add-tests>")) && at.at_end());
    with_tests(case.when_or(None).filter(|_| is_asked)?, case.scene)
}

/// "Update `docs/api.md`" on some occasion, "Keep `CHANGELOG.md` up to date", "Log every change in `NOTES.md`"
pub fn notes(case: &Case) -> Option<Vec<Meaning>> {
    let step = case.step;
    let named = step.orders().find_map(|mut at| {
        at.need(p!("[create or] update"))?;
        files(&mut at, case.scene).filter(|_| !is_by_tool(at))
    });
    let only = || only_path(&step.words, case);
    let targets = named
        .or_else(|| is_paired(case).then(only)?)
        .or_else(|| asks_to_record(step).then(only)?.filter(|found| globs(found).all(is_document)))?;
    // A log has something to say of every change. A manual has not.
    let is_log = globs(&targets).all(is_log);
    let is_constant = p!("all|every|each|keep").occurs_in(&step.words) && !p!("as").occurs_in(&step.words);
    let is_habit = step.is_firm() || is_constant || case.place.tone == Tone::Working;
    let is_standing = is_log && is_habit && case.place.tone >= Tone::Neutral;
    let when = case.when_or(is_standing.then(Trigger::default)).filter(|when| is_log || !when.is_idle)?;
    meanings(Duty::Update(targets), when)
}

fn asks_to_record(step: &Step) -> bool {
    let records =
        p!("update|log|record|document|append|add <the> {[1-line|brief|short] (entry|summary|note)}
         |write <the> (summary|plan|note*)");
    let keeps = step.orders().any(|at| at.sees(p!("keep")));
    step.orders().any(|at| at.sees(records))
        || p!("(must|should) [always] be (updated|logged|recorded|documented)").occurs_in(&step.words)
        || (keeps && p!("up_to_date|updated|current").occurs_in(&step.words))
}

/// Whether its occasion names some files, and its words ask for a change to follow theirs.
fn is_paired(case: &Case) -> bool {
    let words = &case.step.words;
    let is_particular = |when: &Trigger| when.changed.iter().any(|glob| !glob.ends_with(SOURCE_FILES));
    let orders = p!("add|mirror|bump|extend|note|keep|make the same");
    let demands = p!("need*|require*|call* for|(must|should) [also] (include|(come|ship) with)
         |be (accompanied|covered|updated|modified|noted|reflected|documented)");
    case.when.as_ref().is_some_and(is_particular)
        && (asks_to_record(case.step)
            || case.step.orders().any(|at| at.sees(orders))
            || demands.occurs_in(words))
        && commands(words).is_empty()
        && !p!("<approval>|review|<study>|copy|remove|delete").occurs_in(words)
}

fn globs(paths: &[Paths]) -> impl Iterator<Item = &str> {
    paths.iter().flat_map(|paths| &paths.globs).map(String::as_str)
}

fn is_log(glob: &str) -> bool {
    let logs = p!("log*|changelog|worklog|runlog|devlog|changes|progress|status|handover|handoff|todo
         |tasks|history|journal");
    glob.rsplit('/').next().unwrap_or(glob).split(['.', '_', '-']).any(|part| logs.has(part))
}

/// The one file or folder that the words name.
fn only_path(words: &[Token], case: &Case) -> Option<Vec<Paths>> {
    let context = case.scene.context;
    let named = |index: usize| {
        let mut at = Cursor::new(words, index);
        let by_kind = at.sees(p!("change_log")).then(|| concept(&mut at, context)).flatten();
        by_kind.or_else(|| literal(&words[index], context))
    };
    let mut found: Vec<_> = (0..words.len()).filter_map(named).collect();
    found.dedup();
    let only = found.pop().filter(|globs| found.is_empty() && globs.len() == 1)?;
    Some(vec![Paths::of(only)])
}
