//! One command or piece of code in place of another: "Use `pnpm`, not `npm`".

use super::{Meaning, bans};
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::commands::{Verb, command, commands, in_span};
use crate::grammar::content::{placed, snippets};
use crate::grammar::deeds::{Deed, Run};
use crate::grammar::programs::rivals;
use crate::grammar::snippets::Named;
use crate::grammar::subject::done_as;
use crate::grammar::tail::{Tail, tail};
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// "Run tests through `./run-tests`, never with bare `pytest`", "Always use pnpm"
pub fn use_not(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let cue = p!("always|only|exclusively|must|not|never|no|instead|rather|place|over|use*");
    cue.occurs_in(at.ahead()).then_some(())?;
    // "Update the Dockerfile: use pnpm instead of npm" says what to write in it.
    let is_edit =
        Cursor::new(at.behind(), 0).sees(p!("[please] (update|change|edit|modify|rewrite|convert|migrate)"));
    (!(is_edit && at.follows(":-") && scene.context.origin == Origin::Chat)).then_some(())?;
    let from = *at;
    at.eat(p!("[<agent> (must|should)|we|this (project|repo|repository|monorepo)
         |all (libraries|packages|projects)] {always|only}"));
    let is_order = from.sees(p!("use")) && scene.context.origin != Origin::Chat;
    let has_verb = at.eat(p!("use*|run|install [packages|dependencies] (with|using)"));
    if has_verb && !at.sees(p!("only")) {
        at.attempt(|at| {
            let object = at.skip_until(p!("through|via|with|using"));
            (object.len() <= 3 && at.eat(p!("through|via|with|using"))).then_some(())?;
            command(&mut { *at }, Verb::Use)
        });
    }
    at.eat(p!("only"));
    let instead = at.attempt(wrapper).or_else(|| commands(at, Verb::Use))?;
    at.eat(p!("{only|exclusively|<everywhere>}"));
    let exclusive = has_verb && p!("always|only|exclusively|must").occurs_in(at.since(from));
    at.attempt(|at| at.aside().filter(|inside| !inside.sees(p!("not|never|no|<condition>"))));
    let purpose =
        at.sees(p!("for|to|as")).then(|| at.skip_until(p!("not|never|instead|rather|and (not|never)")));
    if purpose.is_some_and(|purpose| p!("<condition>").occurs_in(purpose)) {
        return None;
    }
    let leaves_no_choice = match purpose {
        Some(purpose) => {
            let is_general = p!("for (all|every|everything)|package*|dependency*").occurs_in(purpose)
                || (is_order && p!("for (python|javascript|js|node|workspace)").occurs_in(purpose));
            has_verb && is_general && !p!("in (the|a|an)").occurs_in(purpose)
        }
        // Written down as a rule, a plain "use pnpm" is enough.
        None => is_order,
    };
    let is_general = purpose.is_none_or(|purpose| p!("<everywhere>|as <the>").longest(purpose).is_some());
    let exclusive = (exclusive && is_general) || leaves_no_choice;
    let contrast = |at: &mut Cursor| {
        at.need(p!(
            "[,|-|;] [and] (not|never|no|instead of|rather than|in place of|over) [with|through|via|running
               |using|calling]"
        ))?;
        commands(at, Verb::Use)
    };
    let in_aside = |at: &mut Cursor| {
        let mut inside = at.aside()?;
        contrast(&mut inside).filter(|_| tail(&mut inside, scene).is_some())
    };
    let (banned, tail) = match (at.attempt(contrast).or_else(|| at.attempt(in_aside)), instead.as_slice()) {
        // The contrast says that it is a rule; a purpose that follows only says what the tool is for.
        (Some(banned), _) if at.sees(p!("for (all|any|every|everything)|to run")) => {
            (banned, Some(Tail::default()))
        }
        (Some(banned), _) => (banned, tail(at, scene)),
        (None, [only]) if exclusive && !p!("not|never").occurs_in(at.ahead()) => {
            (rivals(only)?.iter().map(|rival| (*rival).to_owned()).collect(), tail(at, scene))
        }
        (None, _) => return None,
    };
    Some(bans(vec![Deed::Run(Run { commands: banned, instead, ..Run::default() })].into(), tail, false))
}

/// "the Gradle wrapper"
fn wrapper(at: &mut Cursor) -> Option<Vec<String>> {
    at.eat(p!("the [provided|included]"));
    let script =
        at.choose(&[(p!("gradle wrapper"), "./gradlew"), (p!("maven wrapper"), "./mvnw")]).copied()?;
    Some(vec![script.to_owned()])
}

/// "Instead of `npm`, use `pnpm`"
pub fn instead_of(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("(instead of|rather than) [use~|run~]"))?;
    let banned = commands(at, Verb::Use)?;
    at.need(p!("[,] [always] (use|run)"))?;
    let instead = commands(at, Verb::Use)?;
    Some(bans(
        vec![Deed::Run(Run { commands: banned, instead, ..Run::default() })].into(),
        tail(at, scene),
        false,
    ))
}

/// "Use `useTimeout` instead of `window.setTimeout`", "Instead of `a()`, use `b()`"
pub fn other_code(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    // In a message this says how to do the task at hand.
    (scene.context.origin != Origin::Chat).then_some(())?;
    let leads = at.eat(p!("instead of|rather than"));
    let imports = at.sees(p!("[always] import"));
    let contrast = p!("[,|-|«] [and] (not|never|instead of|rather than|in place of|over) [directly] [from]");
    let mut inside = None;
    if !leads {
        at.need(p!(
            "[<agent>|logging] [must|should] {always|only} (use|import|define|declare|catch|write|log)"
        ))?;
        let from = *at;
        while !at.sees(contrast) {
            let goes_on = at.aside().is_some() || !at.skip_until(contrast).is_empty();
            goes_on.then_some(())?;
        }
        let mut words = Cursor::new(at.since(from), 0);
        let limit = p!("<condition>|for|to|in|on|with");
        while !words.skip_until(p!("<everywhere>|<usual-use>|<condition>|for|to|in|on|with")).is_empty()
            || words.eat(p!("<everywhere>|<usual-use>|for (diagnostics|all logging)"))
            || words.aside().is_some()
        {}
        let has_purpose = words.sees(limit);
        (!has_purpose && at.since(from).len() <= 16).then_some(())?;
        inside = at.aside();
    }
    let words = inside.as_mut().unwrap_or(at);
    words.eat(contrast);
    let is_package = |text: &str| text.contains('-') && text.starts_with(char::is_lowercase);
    let is_module =
        imports || words.peek().is_some_and(|next| next.kind == Kind::Code && is_package(next.text));
    // "Use spaces, not emoji" names no code.
    (!words.sees(p!("emoji*|panic*|todo*"))).then_some(())?;
    let found = snippets(words, scene, if is_module { Named::Module } else { Named::Used })?;
    inside.is_none_or(|inside| inside.at_end()).then_some(())?;
    let deed = placed(at, scene, &found);
    (!leads || at.sees(p!("[,] [always] use"))).then_some(())?;
    at.eat(p!("to (ensure|keep|stay|get|preserve|enable)")).then(|| at.skip_until(p!("<condition>")));
    Some(bans(vec![deed].into(), tail(at, scene), false))
}

/// "Navigate with `context.go()`, not `Navigator.push`", and among rules a bare "`h-dvh` instead of `h-screen`"
pub fn after_any_verb(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    (scene.context.origin != Origin::Chat).then_some(())?;
    at.eat(p!("[<agent> (must|should)] [always]"));
    let (from, first) = (*at, at.peek()?);
    let contrast = p!("[,|-|«] [and] (not|never|instead of|rather than|in place of)");
    while !at.sees(contrast) {
        (at.aside().is_some() || !at.skip_until(contrast).is_empty()).then_some(())?;
    }
    let words = at.since(from);
    let describes = p!("<condition>|<ban>|no|is|are|was|has|have|uses|means|returns|gives|becomes|for|in
         |on|to|into|prefer*
         |the (key|field|column|value|name)|we|it|they|this|that|should|can|may|will|named|called|name
         |call it|set|pass");
    let is_order = match first.kind {
        Kind::Code => {
            scene.among_rules
                && words.iter().all(|word| word.kind != Kind::Word || p!("or|and").has(word.text))
        }
        _ => {
            first.text.starts_with(char::is_uppercase)
                && !first.text.ends_with('s')
                && !first.text.ends_with("ing")
                && !p!("the|a|an").has(first.text)
        }
    };
    // A sample, or a remark in brackets, may be about something else than code.
    let is_sample = from.follows("(") || p!("e.g.|example").occurs_in(&[from.behind(), words].concat());
    let is_order = is_order && !is_sample;
    let names_better = words.iter().any(|word| word.kind == Kind::Code);
    (is_order && names_better && words.len() <= 14 && !describes.occurs_in(words)).then_some(())?;
    let mut inside = at.aside();
    let rest = inside.as_mut().unwrap_or(at);
    rest.eat(contrast);
    let imports = p!("import").has(first.text) || rest.sees(p!("importing"));
    rest.eat(p!("[with|from|through|calling|using|importing|running] <the> [legacy|old|older|lazy
         |deprecated|system_wide|plain]"));
    rest.peek().filter(|next| next.kind == Kind::Code)?;
    let is_command = command(&mut { *rest }, Verb::Use).is_some();
    let found = done_as(if imports && !is_command { "import" } else { "use" }, rest, scene)?;
    rest.eat(p!("itself|directly"));
    inside.is_none_or(|inside| inside.at_end()).then_some(())?;
    let better = words.iter().filter_map(|word| in_span(word, Verb::Use)).flatten();
    let recommend = |deed| match deed {
        Deed::Run(run) => Deed::Run(Run { instead: better.clone().take(1).collect(), ..run }),
        deed => deed,
    };
    Some(bans(found.into_iter().map(recommend).collect::<Vec<_>>().into(), tail(at, scene), false))
}
