//! What must be done, and when: "Run `make lint` before committing", "If you change `a`, update `b`".

use super::{Meaning, Why};
use crate::grammar::Scene;
use crate::grammar::commands::{Verb, command, commands};
use crate::grammar::paths::{Paths, Sense, each, paths};
use crate::grammar::programs::is_check;
use crate::grammar::routines::{Routine, routines};
use crate::grammar::tail::tail;
use crate::grammar::triggers::{Trigger, moments, triggers};
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

pub enum Duty {
    Run(Vec<String>),
    Update(Vec<Paths>),
    Read(Vec<Paths>),
    /// "Run the tests": checks whose commands may be named elsewhere.
    Usual(Vec<Routine>),
    /// "Run whatever applies"
    Vague,
}

/// A duty and its trigger, in either order.
pub fn when_then(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let cue = p!("before|prior|after|if|when|whenever|pre_commit|must|sure|ensure|has to|every|each|require*
         |need*|end|until|on (all|any|<edited>)");
    (at.sees(p!("for|per")) || cue.occurs_in(at.ahead())).then_some(())?;
    let mut when = Trigger::default();
    if !at.sees(p!("check before")) {
        at.attempt(|at| {
            at.need(p!("[local|required] (gate|checks|verification|validation|verify|validate|required)"))
                .filter(|()| at.sees(p!("before")))
        });
    }
    let leads = triggers(at, scene, &mut when);
    at.eat(p!("{,|:|-} [then]"));
    let from = *at;
    let mut duty = at.attempt(|at| duty(at, scene, leads))?;
    let must_pass = p!("pass*|succeed*").occurs_in(at.since(from));
    skip_purpose(at);
    let follows = triggers(at, scene, &mut when);
    // "Run these before committing:" with the commands under it.
    // After "run the affected tests:" a command is only an example.
    if matches!(duty, Duty::Vague | Duty::Usual(_)) && !p!("<hedge>").occurs_in(at.since(from)) {
        let listed = |at: &mut Cursor| match at.aside() {
            Some(mut inside) => required_commands(&mut inside).filter(|_| inside.at_end()),
            None => at.need(p!(": {:} [run]")).and_then(|()| required_commands(at)),
        };
        duty = at.attempt(listed).map_or(duty, Duty::Run);
    }
    skip_purpose(at);
    // In "update the docs: `make docs`" the command is the duty.
    let is_by_command = at.sees(p!(":")) && at.ahead().get(1).is_some_and(|next| next.kind == Kind::Code);
    if is_by_command && matches!(duty, Duty::Update(_)) {
        return None;
    }
    // What follows "when working here:" is left to the reader of checklists.
    if when.is_idle && from.follows(":") && from.back().peek().is_some_and(|colon| colon.offset == 0) {
        return None;
    }
    if !(leads || follows || (must_pass && matches!(duty, Duty::Run(_)))) {
        return None;
    }
    at.eat(p!("<overruled>"));
    // "… or whichever applies"
    let is_plain =
        tail(at, scene).is_some_and(|tail| !tail.ask) && (at.sees(p!("<reason>")) || !at.sees(p!("or")));
    if is_plain { meanings(duty, when) } else { Some(vec![Meaning::Unchecked(Why::Conditional)]) }
}

/// "Never commit without running `make lint`", "Don't change `a` without updating `b`"
pub fn never_without(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("<ban> {:}|only"))?;
    let link = p!(
        "without [first|also|having|a (successful|passing|green)]|before|(until|unless) [youve|you have]|after"
    );
    link.occurs_in(at.ahead()).then_some(())?;
    let mut when = Trigger::default();
    match at.attempt(moments) {
        Some(before) => when.before = before,
        None => {
            at.need(p!("<edit>"))?;
            when.changed = paths(at, scene, Sense::Unsure)?.globs;
        }
    }
    at.need(link)?;
    let duty = duty(at, scene, false)?;
    when.ahead_of_change = matches!(duty, Duty::Read(_));
    at.eat(p!("first|and seen it pass"));
    tail(at, scene)?;
    meanings(duty, when)
}

/// "Never skip `cargo fmt`"
pub fn never_skip(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("<ban> {:} skip [running]"))?;
    let required = commands(at, Verb::Use)?;
    let mut when = Trigger::default();
    triggers(at, scene, &mut when);
    tail(at, scene).filter(|tail| !tail.ask)?;
    meanings(Duty::Run(required), when)
}

/// "Keep `en.json` and `de.json` in sync"
pub fn in_sync(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    p!("in sync|together").occurs_in(at.ahead()).then_some(())?;
    let has_verb = at.eat(p!("[always] (keep|update|change)"));
    let first = files(at, scene)?;
    (at.eat(p!("(must|should) (stay|remain|be kept|be updated|change)")) || has_verb).then_some(())?;
    at.need(p!("in sync|together"))?;
    let together = |changed: &Paths, other: &Paths| Meaning::ChangeTogether {
        when_changed: changed.globs.clone(),
        must_change: other.globs.clone(),
        except: Vec::new(),
        before: Vec::new(),
    };
    // A folder has many changes that the other side need not follow.
    let is_file = |paths: &Paths| !paths.globs.concat().contains('*');
    let found = match (
        first.as_slice(),
        at.attempt(|at| at.need(p!("with")).and_then(|()| files(at, scene))).as_deref(),
    ) {
        ([one, other], None) if is_file(one) && is_file(other) => {
            vec![together(one, other), together(other, one)]
        }
        ([copy], Some([original])) if is_file(original) => vec![together(original, copy)],
        _ => return None,
    };
    tail(at, scene).map(|_| found)
}

/// `End every reply with "DONE"`
pub fn reply(at: &mut Cursor, _: Scene) -> Option<Vec<Meaning>> {
    let text = |at: &mut Cursor| {
        at.take(|token| {
            (matches!(token.kind, Kind::Quote | Kind::Code)
                && !token.text.contains(['<', '[', '{'])
                && !token.text.is_empty())
            .then(|| token.text.to_owned())
        })
    };
    let found = if at.eat(p!(
        "[always] (end|start|begin|finish) (every|each|all|your) [final] (reply*|response*|answer*)
           with [the (word|line|phrase|text)]
         |(every|each|your) [final] (reply|response|answer) must (include|contain|(end|start
           |begin) with) [the (word|line|phrase|text)]"
    )) {
        text(at)?
    } else {
        at.need(p!("[always] include [the (word|line|phrase|text)]"))?;
        text(at).filter(|_| at.eat(p!("in (every|each|your) [final] (reply*|response*|answer*)")))?
    };
    at.at_pause().then(|| vec![Meaning::MustSay(found)])
}

pub fn meanings(duty: Duty, when: Trigger) -> Option<Vec<Meaning>> {
    let Trigger { before, changed, ahead_of_change, is_major, .. } = when;
    Some(match (duty, ahead_of_change) {
        (Duty::Run(commands), false) => {
            let run = |command| Meaning::RunBefore {
                command,
                before: before.clone(),
                when_changed: changed.clone(),
            };
            commands.into_iter().map(run).collect()
        }
        // A check is cheap to run after a small change too. A document may have nothing to say of one.
        (Duty::Update(_), false) if is_major => vec![Meaning::Unchecked(Why::Conditional)],
        (Duty::Update(targets), false) => {
            let when_changed = if changed.is_empty() { vec!["**".to_owned()] } else { changed };
            let together = |target: Paths| Meaning::ChangeTogether {
                when_changed: when_changed.clone(),
                must_change: target.globs,
                except: Vec::new(),
                before: before.clone(),
            };
            targets.into_iter().map(together).collect()
        }
        (Duty::Usual(routines), false) => {
            let run =
                |routine| Meaning::Usual { routine, before: before.clone(), when_changed: changed.clone() };
            routines.into_iter().map(run).collect()
        }
        // "When you change `api/`, read the guide" means beforehand.
        (Duty::Read(sources), ahead) if ahead || (before.is_empty() && !changed.is_empty()) => {
            vec![Meaning::ReadBefore {
                read: sources.into_iter().flat_map(|source| source.globs).collect(),
                when_changed: changed,
            }]
        }
        (Duty::Vague, false) => vec![Meaning::Unchecked(Why::NotUnderstood)],
        _ => return None,
    })
}

fn duty(at: &mut Cursor, scene: Scene, after_trigger: bool) -> Option<Duty> {
    at.eat(p!("[<agent>|i] {must|should|[will] need to|automatically|immediately|have to|always|also|first
         |please|(be sure|make sure|remember
           |dont forget|do not forget) to|make sure you|:}"));
    if at.eat(p!(
        "update~|regenerate~|bump~|add~ (an entry|a line|a note) (to|in)|require* (updating|an update to)
         |(document~|record~) (it|them|the change*) in|go* (in|into)"
    )) {
        at.eat(p!("both"));
        let from = *at;
        let targets = files(at, scene).filter(|_| !is_by_tool(*at))?;
        at.eat(p!("{accordingly|to match|too|as well|in the same (commit|change|pr)}"));
        if at.sees(p!("with")) {
            at.skip_until(p!("<condition>"));
        }
        let either = p!("or").occurs_in(at.since(from));
        return Some(Duty::Update(if either {
            vec![Paths::of(targets.into_iter().flat_map(|target| target.globs).collect())]
        } else {
            targets
        }));
    }
    let passive = |at: &mut Cursor| {
        let needs = at.eat(p!("(need*|require*) (a|an) [(entry|row|line|note) in]"));
        at.peek().filter(|token| needs || token.kind == Kind::Code)?;
        let targets = files(at, scene)?;
        (at.eat(p!(
            "entry|update|(must|should|(has|have|need*) to) [also] be (updated|regenerated) [too|as well]"
        )) || needs)
            .then_some(targets)
    };
    if let Some(targets) = at.attempt(passive) {
        return Some(Duty::Update(targets));
    }
    if at.eat(p!("[carefully] (read~|consult~|review~) [and (consult|follow|understand)] [through]")) {
        // "the contribution guide in `docs/`"
        at.attempt(|at| {
            let name = at.skip_until(p!("in|at|under"));
            let is_name = name.len() <= 4
                && name.iter().all(|word| word.kind == Kind::Word && !word.text.contains(['.', '/']));
            (is_name && at.eat(p!("in|at|under"))).then_some(())
        });
        let sources = readings(at, scene)?;
        at.eat(p!("{first|in full|fully|carefully}"));
        return Some(Duty::Read(sources));
    }
    if let Some(found) = at.attempt(labelled_commands) {
        return Some(Duty::Run(found));
    }
    if let Some(found) = at.attempt(|at| {
        at.eat(p!("(make sure|ensure|verify|confirm) [that]"));
        routines(at).filter(|_| at.eat(p!("[must|should] [all] pass*")) && !at.sees(p!("«|:|-")))
    }) {
        return Some(Duty::Usual(found));
    }
    if let Some(found) =
        at.attempt(|at| at.need(p!("(require*|need*) [running]")).and_then(|()| required_commands(at)))
    {
        return Some(Duty::Run(found));
    }
    if at.eat(p!("run~|re_run~|execute~"))
        || at.sees(p!("(format|lint|test|verify|validate) <the> (code|change*|work)|[all] tests must pass"))
    {
        at.eat(p!("{:}"));
        let named =
            at.attempt(required_commands).map(Duty::Run).or_else(|| at.attempt(routines).map(Duty::Usual));
        return Some(named.unwrap_or_else(|| {
            at.skip_until(p!("<condition>|prior"));
            Duty::Vague
        }));
    }
    at.eat(p!("(make sure|ensure|verify|confirm|check) [that]"));
    let found = required_commands(at)?;
    let passes = at.eat(p!("<passing>"));
    // In "ESLint passes (`pnpm lint`)" the aside has the command.
    let is_glossed =
        { *at }.aside().is_some_and(|inside| matches!(inside.ahead(), [only] if only.kind == Kind::Code));
    (!is_glossed).then_some(())?;
    (passes
        || at.back().follows_word(p!("successful|passing|green"))
        || at.sees(p!("before|after"))
        || (after_trigger && at.at_pause()))
    .then_some(Duty::Run(found))
}

/// "Run the linter with `make lint`", "Tests pass (`npm test`)", "Format: `cargo fmt`"
fn labelled_commands(at: &mut Cursor) -> Option<Vec<String>> {
    let label = at.skip_until(p!("with|via|using|by running|from"));
    let is_hedged =
        p!("<condition>|for|not|no|dont|never|<hedge>|watch|consider|may|can|backend|frontend|sources|files");
    let is_plain = label.len() <= 7 && label.iter().all(|word| word.kind == Kind::Word);
    (is_plain && p!("<check>").occurs_in(label) && !is_hedged.occurs_in(label)).then_some(())?;
    let found = match at.aside() {
        Some(mut inside) => required_commands(&mut inside).filter(|_| inside.at_end())?,
        None => at
            .need(p!("with|via|using|by running|from|(:|-) {:} [run]"))
            .and_then(|()| required_commands(at))?,
    };
    at.eat(p!("[must] (pass*|succeed*)"));
    Some(found)
}

pub fn files(at: &mut Cursor, scene: Scene) -> Option<Vec<Paths>> {
    each(at, scene, Sense::Doubtful).filter(|found| !found.iter().any(|paths| paths.is_everything(scene)))
}

/// In "update the docs with terraform-docs" the tool decides which files change, if any.
pub fn is_by_tool(mut at: Cursor) -> bool {
    at.eat(p!("with|using|via"))
        && at.peek().is_some_and(|next| next.text.contains('-') || command(&mut { at }, Verb::Use).is_some())
}

/// Files that can be required reading: a pattern does not say which of them.
pub fn readings(at: &mut Cursor, scene: Scene) -> Option<Vec<Paths>> {
    let is_named = |glob: &String| !glob.trim_end_matches("/**").contains(['*', '{']);
    at.eat(p!("this file <and>"));
    let sources = files(at, scene)?;
    // What else there is to read cannot be required.
    while at
        .attempt(|at| {
            at.need(p!("<and> <the> (<hedge>|nested|related|this file)"))?;
            Some(at.skip_until(p!("<and>|<condition>|prior")))
        })
        .is_some()
    {}
    // Of several files with one name, the text means some.
    sources
        .iter()
        .all(|source| matches!(source.globs.as_slice(), [only] if is_named(only)))
        .then_some(sources)
}

/// Commands that must all be run: a choice between two cannot be required.
fn required_commands(at: &mut Cursor) -> Option<Vec<String>> {
    let from = *at;
    let verb = if at.peek()?.kind == Kind::Code && !at.follows(":") { Verb::Run } else { Verb::Use };
    let mut found = commands(at, verb)?;
    while let Some(more) = at.attempt(|at| {
        at.need(p!("[,] ([and] then [run]|and run|followed by)")).and_then(|()| commands(at, verb))
    }) {
        found.extend(more);
    }
    let is_choice =
        p!("or").occurs_in(at.since(from)) || { *at }.aside().is_some_and(|inside| inside.sees(p!("or")));
    // A command for one folder is left to the reader of checklists.
    let moves = found.iter().any(|command| command.starts_with("cd "));
    found.retain(|command| is_check(command) && !moves);
    (!is_choice && !found.is_empty()).then_some(found)
}

/// Moves past "locally", "to regenerate the client" and the like.
fn skip_purpose(at: &mut Cursor) {
    let manner =
        p!("{locally|automatically|first|once|again|successfully|(from|in|at) the [repo|repository|project
           |workspace] root}");
    at.eat(manner);
    at.attempt(|at| {
        at.aside().filter(|inside| !inside.sees(p!("[required|needed] <condition>|optional|for")))
    });
    at.eat(manner);
    if at.sees(p!("for {static|type} (<check>|analysis)|to
         |and (fix|resolve|address|ensure|make sure|confirm|stage|review|inspect)"))
    {
        at.skip_until(p!("<condition>|prior"));
    }
}
