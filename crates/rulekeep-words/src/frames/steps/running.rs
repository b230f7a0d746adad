//! Steps that ask for a command to be run.

use super::step::commands;
use super::{Case, Tone};
use crate::frames::Meaning;
use crate::frames::duty::{Duty, meanings};
use crate::grammar::commands::{Verb, command, in_span};
use crate::grammar::literals::{anchored, floating};
use crate::grammar::programs::{files_of, is_check, verifies};
use crate::grammar::routines::routines;
use crate::grammar::triggers::Trigger;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// "Lint: `make lint`" in a checklist, "Run `cargo check` to make sure that it compiles" among rules.
pub fn duty(case: &Case) -> Option<Vec<Meaning>> {
    let mut found = named_commands(case);
    if found.is_empty() {
        return by_kind(case);
    }
    (!Cursor::new(&case.step.words, 0).sees(p!("install|setup|set up|activate"))).then_some(())?;
    let when = case.when_or(is_standing(case).then(Trigger::default));
    let is_implied = when.is_none() && is_expected(case) && found.iter().all(|command| verifies(command));
    let mut when = when.or_else(|| case.when_or(is_implied.then(Trigger::default)))?;
    // "`cd web && make lint`" is about that folder.
    let folder = found.iter().find_map(|command| command.strip_prefix("cd "));
    if let Some(folder) = folder.filter(|_| when.changed.is_empty()) {
        let folder = folder.trim_start_matches("./").trim_end_matches('/');
        when.changed.push(anchored(&format!("{folder}/"), case.scene.context));
    }
    found.retain(|command| is_check(command));
    (!found.is_empty() && (case.is_listed || is_implied || is_order(case))).then_some(())?;
    let each = |command: String| {
        let mut when = when.clone();
        // With no occasion named, a tool is due only when its own files change.
        if is_implied && when.changed.is_empty() {
            when.changed.push(floating(files_of(&command), case.scene.context));
        }
        meanings(Duty::Run(vec![command]), when)
    };
    found.into_iter().map(each).collect::<Option<Vec<_>>>().map(|all| all.concat())
}

/// "Run the linter and the tests", whose commands the reader looks up.
fn by_kind(case: &Case) -> Option<Vec<Meaning>> {
    let named = case.step.orders().find_map(|mut at| {
        let is_told = at.eat(p!("run|execute|(ensure|make sure|verify|confirm) [that]"))
            || at.sees(p!("test|lint|format|type_check|build|compile"));
        at.eat(p!("<the> [new] (code|changes) (passes|pass)"));
        let is_told = is_told || at.eat(p!("<the> (code|project|app) must"));
        let found = routines(&mut at).filter(|_| is_told || case.is_listed)?;
        at.eat(p!("[must|should] [pass*] {<work>|changed files|locally|thoroughly|successfully}"));
        (at.at_end() || at.sees(p!("to (ensure|verify|make sure|keep|catch)|and (fix|make sure|ensure)")))
            .then_some(found)
    })?;
    let is_standing = case.step.is_firm() && case.place.tone >= Tone::Rules;
    meanings(Duty::Usual(named), case.when_or(is_standing.then(Trigger::default))?)
}

/// Those that it names, or the one that its "run it" refers to.
fn named_commands(case: &Case) -> Vec<String> {
    let refers_back = |mut at: Cursor| {
        at.eat(p!("run [it|this|them|both]|do this [as (a|the) (final|last) step]")) && at.at_end()
    };
    match case.step.words.as_slice() {
        [line] if case.place.is_command => in_span(line, Verb::Run).unwrap_or_default(),
        words if case.step.orders().any(refers_back) && commands(words).is_empty() => {
            let only = Some(commands(case.place.previous)).filter(|found| found.len() == 1);
            only.or_else(|| command(&mut Cursor::new(case.place.opening, 0), Verb::Use)).unwrap_or_default()
        }
        words => commands(words),
    }
}

/// Whether it is a duty even with no occasion: "Always run `a`", "Ensure the tests pass: `a`".
fn is_standing(case: &Case) -> bool {
    let words = &case.step.words;
    let mut at = Cursor::new(words, 0);
    if words.get(1..).is_some_and(|rest| Cursor::new(rest, 0).sees(p!("must (pass|succeed)"))) {
        return true;
    }
    match at.eat(p!("always run|<agent> must (run|execute)")) {
        true => at.ahead().iter().all(|token| token.kind != Kind::Word || p!("and").has(token.text)),
        false => at.eat(p!("[always] (ensure|make sure)")) && p!("pass*|formatted").occurs_in(at.ahead()),
    }
}

/// Whether a check that has no occasion is expected after every change, and not just explained.
fn is_expected(case: &Case) -> bool {
    let (step, tone) = (case.step, case.place.tone);
    let purpose = Cursor::new(&step.purpose, 0);
    let assures = purpose.sees(p!("(to|and) (ensure|make sure|verify|confirm|check that)|and (fix|resolve)"));
    let runs = step.orders().any(|at| at.sees(p!("run|execute")));
    let tends_work = step.orders().any(|at| {
        at.sees(p!("format|lint|check|verify|validate|test|keep"))
            && p!("code|change*|work|file*|source*|formatted").occurs_in(at.ahead())
    });
    let is_required = p!("(must|should) [always] (pass|succeed|be (tested|formatted|linted|checked))")
        .occurs_in(&step.words);
    let is_direct = case.opens
        && step
            .orders()
            .next()
            .is_some_and(|mut at| at.eat(p!("run")) && command(&mut at, Verb::Use).is_some());
    // "To lint, run `a`" and "`a` - run the linter" tell how.
    let is_tip = step.words.first().is_some_and(|first| p!("to").has(first.text) || first.kind == Kind::Code);
    match tone {
        _ if case.place.is_command || (is_tip && !is_required) => false,
        Tone::Reference => false,
        Tone::Neutral => (runs && assures) || is_required || (tends_work && step.is_firm()),
        Tone::Rules | Tone::General => {
            let is_bare = is_direct && (step.purpose.is_empty() || step.is_firm());
            (runs && assures) || is_required || tends_work || is_bare
        }
        Tone::Working => runs || is_required || tends_work,
    }
}

fn is_order(case: &Case) -> bool {
    let words = &case.step.words;
    let is_label = words.first().is_some_and(|first| first.is_mark(":") || first.kind == Kind::Code)
        || words.windows(2).any(|pair| pair[0].is_mark(":") && pair[1].kind == Kind::Code);
    let verb =
        p!("run|re_run|do this|use|execute|verify|validate|check|ensure|make sure|format|lint|test|regenerate
         |build|rebuild|confirm|get|strip|finish");
    is_label
        || p!("must|always|mandatory|pass*|<passing>|should be (tested|formatted|linted|checked)")
            .occurs_in(words)
        || case.step.orders().any(|at| at.sees(verb))
}
