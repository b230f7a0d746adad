//! Steps that ask for other files to keep up with a change: its tests, or a log of the work.

use super::step::commands;
use super::{Case, Tone};
use crate::frames::Meaning;
use crate::frames::coverage::with_tests;
use crate::frames::duty::{Duty, files, is_by_tool, meanings};
use crate::grammar::concepts::concept;
use crate::grammar::file_sets::SOURCE_FILES;
use crate::grammar::literals::literal;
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
    let is_told = step.orders().any(|at| {
        at.sees(p!("update|log|record|document|append|add <the> {[1-line|brief|short] (entry|summary|note)}
         |write <the> (summary|plan|note*)"))
    }) || p!("(must|should) [always] be (updated|logged|recorded|documented)")
        .occurs_in(&step.words)
        || (step.orders().any(|at| at.sees(p!("keep")))
            && p!("up_to_date|updated|current").occurs_in(&step.words));
    let is_paired = case
        .when
        .as_ref()
        .is_some_and(|when| !when.changed.is_empty() && !when.changed.concat().ends_with(SOURCE_FILES))
        && (is_told
            || step.orders().any(|at| at.sees(p!("add|mirror|bump|extend|note|keep|update|make the same")))
            || p!("need*|require*|call* for|(must|should) [also] (include|(come|ship) with)
                 |be (accompanied|covered|updated|modified|noted|reflected|documented)")
            .occurs_in(&step.words))
        && commands(&step.words).is_empty()
        && !p!("<approval>|review|<study>|copy|remove|delete").occurs_in(&step.words);
    let targets = named
        .or_else(|| only_path(&step.words, case).filter(|_| is_paired))
        .or_else(|| only_document(&step.words, case).filter(|_| is_told))?;
    // A log has something to say of every change. A manual has not.
    let is_log = targets.iter().flat_map(|target| &target.globs).all(|glob| {
        let name = glob.rsplit('/').next().unwrap_or(glob).to_ascii_lowercase();
        ["log", "changes", "progress", "status", "hand", "todo", "tasks", "history", "journal"]
            .iter()
            .any(|part| name.contains(part))
    });
    let is_habit = step.is_firm()
        || p!("all|every|each|keep").occurs_in(&step.words) && !p!("as").occurs_in(&step.words)
        || case.place.tone == Tone::Working;
    let is_standing = is_log && is_habit && case.place.tone >= Tone::Neutral;
    let when = case.when_or(is_standing.then(Trigger::default)).filter(|when| is_log || !when.is_idle)?;
    meanings(Duty::Update(targets), when)
}

/// The one document that the words name.
fn only_document(words: &[Token], case: &Case) -> Option<Vec<Paths>> {
    let is_document = |glob: &String| [".md", ".txt", ".rst", ".log"].iter().any(|end| glob.ends_with(end));
    only_path(words, case).filter(|found| found.iter().flat_map(|paths| &paths.globs).all(is_document))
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
