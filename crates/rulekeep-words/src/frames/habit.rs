//! Orders to do a thing in one way, which forbid the other: "always work on a branch".

use super::{Meaning, bans};
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::calls::default_branches;
use crate::grammar::commands::{Verb, command};
use crate::grammar::deeds::{Deed, Lines, Run};
use crate::grammar::tail::tail;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

/// "Always work on a feature branch"
pub fn on_a_branch(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let (from, is_firm) = (*at, at.sees(p!("always|<agent> must")));
    is_standing(at, scene)?;
    at.need(p!("(work|commit|develop) (on|in) (a {feature|new|separate|topic|dedicated|designated} branch
           |[dedicated|designated] (feature|topic) branches)
         |(create|use) a [new] (feature|topic) branch for (each|every|all|any)
         |(all|every) [code] (change*|work) (must|should|will) be (made|done) (on|in|through) [a] {git
         |dedicated|feature|separate} branch*
         |(verify|make sure|ensure) (youre|you are) on a feature branch|(use|create) [a] feature branch*
         |create a [new] branch [first] [and open a (pr|pull_request)]
         |(all|every) change* [must] (go*|land*) (through|via) [a] (pr*|pull_request*)"))?;
    // A plain "create a branch" is a step of some recipe.
    (is_firm || p!("feature|topic|all|every|work|commit|develop").occurs_in(at.since(from))).then_some(())?;
    if at.follows_word(p!("each|every|all|any")) {
        at.skip_until(p!("<and>|<condition>"));
    }
    at.attempt(|at| at.aside().filter(|inside| inside.sees(p!("not"))));
    let commands = vec!["git commit".to_owned()];
    let commit = Run { commands, branches: default_branches(), ..Run::default() };
    Some(bans(vec![Deed::Run(commit)].into(), tail(at, scene), false))
}

/// "Always run the git hooks"
pub fn with_hooks(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("always (run|respect) [the] (git|commit) hooks"))?;
    Some(bans(vec![Deed::run(vec!["git --no-verify".into()])].into(), tail(at, scene), false))
}

/// "Always use `git commit -s`", "Sign off every commit"
pub fn signed_off(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let in_words = at
        .eat(p!("[always] sign_off (all|every|each) [your] commit*|always sign_off [your] commits
         |(all|every) commit* must be signed_off"));
    if !in_words || at.sees(p!("with")) {
        let verb = p!("(always|<agent> must) (use|commit with)|[always] sign_off [<the> commit*] with");
        at.need(if in_words { p!("with") } else { verb })?;
        let named = command(at, Verb::Use)?;
        (named == ["git commit -s"] || named == ["git commit --signoff"]).then_some(())?;
    }
    at.aside();
    at.eat(p!("when committing|to commit|for (all|every) commit*"));
    let run =
        Run { commands: vec!["git commit".into()], instead: vec!["git commit -s".into()], ..Run::default() };
    Some(bans(vec![Deed::Run(run)].into(), tail(at, scene), false))
}

/// "Always run Python through `uv run`"
pub fn through_runner(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let from = *at;
    let what = p!(
        "[all|every|any] [local] (python [script*|command*|code|tool*|tooling]|script*|command*|everything)
         {<and> (script*|command*|test*|tool*)}"
    );
    let is_passive =
        at.attempt(|at| at.need(what).and_then(|()| at.need(p!("(should|must) be (run|executed)"))));
    if is_passive.is_none() {
        is_standing(at, scene)?;
        at.need(p!("run|execute|use|prefix"))?;
        at.eat(what);
    }
    at.eat(p!("with|through|via|using"));
    let named = at.take(Some)?.text;
    let runner =
        ["uv run", "poetry run", "pdm run", "pipenv run", "pixi run"].into_iter().find(|runner| {
            named.strip_prefix(runner).is_some_and(|rest| {
                ["", "python", "script.py"].contains(&rest.trim_matches([' ', '.', '…']))
                    || rest.starts_with(" <")
            })
        })?;
    at.attempt(|at| at.need(p!("to (run|execute)|for [running|executing]")).and_then(|()| at.need(what)));
    // A lone "use `uv run`" may be one step of a recipe.
    (at.since(from).len() > 2).then_some(())?;
    let run = Run {
        commands: vec!["python".into(), "pytest".into()],
        instead: vec![runner.into()],
        ..Run::default()
    };
    Some(bans(vec![Deed::Run(run)].into(), tail(at, scene), false))
}

/// "Pin exact versions", "Pin actions to a commit SHA"
pub fn pinned_versions(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    is_standing(at, scene)?;
    let &(pattern, glob) = at.choose(&[
        (
            p!("(pin|use) exact [dependency|package] versions
                 |pin [all] (dependencies|versions) (exactly|to exact versions)"),
            (r#"": "[\^~]\d"#, "package.json"),
        ),
        (
            p!("pin [all] {external|third_party|github} actions (to|by) <the> {verified|full|full_length
                 |commit} sha*"),
            (r"\buses:\s*\S+@(v\d|main|master)", ".github/workflows/*"),
        ),
    ])?;
    let lines = Lines { pattern: pattern.into(), globs: vec![glob.into()], ..Lines::default() };
    Some(bans(vec![Deed::Write(lines)].into(), tail(at, scene), false))
}

/// In a message only "always" tells a habit from a step of the task.
pub fn is_standing(at: &mut Cursor, scene: Scene) -> Option<()> {
    (at.eat(p!("always|<agent> must [always]")) || scene.context.origin != Origin::Chat).then_some(())
}
