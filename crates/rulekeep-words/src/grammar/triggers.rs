//! When a duty falls due: "before you commit", "after editing `proto/`".

use rulekeep_core::effect::Moment;

use super::Scene;
use super::content::SOURCE_FILES;
use super::literals::floating;
use super::paths::{Sense, paths};
use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};

/// When a duty falls due.
#[derive(Default)]
pub struct Trigger {
    pub before: Vec<Moment>,
    /// After these change. Empty with no moment: after any change.
    pub changed: Vec<String>,
    /// It is due before they are changed.
    pub ahead_of_change: bool,
}

static MOMENTS: &[(&Phrase, Moment)] = &[
    (
        p!(
            "[git] commit~* [<the> [code] (change*|code|work)|anything|it|them]|(make~|create~) <the> commit*"
        ),
        Moment::Commit,
    ),
    (
        p!("[git] push~* [up] [<the> (change*|code|work|branch|commit*)|anything]|(pr*|pull_request*)
             |merge~|propose~ <the> change*
            |(open~|create~|submit~|send~|raise~|propose~|file~|update~) <the> (pr*|pull_request*)"),
        Moment::Push,
    ),
    (
        p!("(finish~|finalize~|complete~|submit~|conclude~|end~|wrap~ up|hand~ [[the|your] work
               |it] (off|back|over)|stop~) [up]
              [<the> (task|work|change*|turn|code|session)]
            |(consider~|mark~|call~|declare~|claim~|report~|say~) [<the> (task|work|change*|feature)|it
               |anything|youre|you are]
              [as|is] (done|complete|finished|ready|success|completion)
            |(are|youre|you are) (done|finished)|hand_off|completion"),
        Moment::Finish,
    ),
];

/// Adds the triggers that come next to `when`, and says whether there were any.
pub fn triggers(at: &mut Cursor, scene: Scene, when: &mut Trigger) -> bool {
    let from = at.position();
    for _ in 0..6 {
        let known = at.attempt(|at| {
            at.eat(p!("[<and>]"));
            trigger(at, scene, when)
        });
        // One more occasion only adds to the duty, so it may go unchecked.
        if known.is_none() && !when.before.is_empty() && at.eat(p!("<and> (after|before)")) {
            at.skip_until(p!("<and> (after|before)"));
        }
    }
    at.position() > from
}

fn trigger(at: &mut Cursor, scene: Scene, when: &mut Trigger) -> Option<()> {
    if at.eat(p!("pre_commit (checklist|check*|requirement*)")) {
        when.before.push(Moment::Commit);
    } else if at
        .attempt(|at| {
            at.need(p!("<before-work>")).filter(|()| at.at_pause() || at.sees(p!("<imperative>|to|<reason>")))
        })
        .is_some()
    {
        when.ahead_of_change = true;
    } else if at.eat(p!("(when|if) (the|a|your) change (affects|touches)")) {
        let is_code = at.eat(p!("[application|source] code"));
        when.changed = if is_code {
            vec![floating(SOURCE_FILES, scene.context)]
        } else {
            paths(at, scene, Sense::Unsure)?.globs
        };
    } else if at.eat(p!("(before|prior to) [you]")) {
        match at.attempt(moments) {
            Some(before) => when.before.extend(before),
            None => (when.changed, when.ahead_of_change) = (changing(at, scene)?, true),
        }
    } else if at.eat(p!("(when|once) (youre|you are) (done|finished) [making changes]|when (done|finished)
         |at the end of <the> (task|turn|session)"))
    {
        when.before.push(Moment::Finish);
    } else if at
        .eat(p!("(after|if|when|whenever|(every|any) time|once) [you|youve|you have] [finish|finished]"))
    {
        when.changed = at.attempt(|at| changing(at, scene)).or_else(|| {
            let changed = paths(at, scene, Sense::Doubtful)?.globs;
            at.eat(p!("change*|(is|are|gets) <edited>")).then_some(changed)
        })?;
    } else {
        // "Any change to `a` must also update `b`"
        let is_noun = at.sees(p!("changes to"))
            || at.eat(p!("[with|for|on] (any|every|each|all) [commit that|pr that]"));
        (is_noun && at.sees(p!("[code] <changes>|touches|modifies"))).then_some(())?;
        when.changed = at.attempt(|at| changing(at, scene))?;
    }
    Some(())
}

/// "committing or pushing"
pub fn moments(at: &mut Cursor) -> Option<Vec<Moment>> {
    let found = at.list(|at| {
        at.eat(p!("<the>"));
        at.choose(MOMENTS).copied()
    })?;
    (at.at_pause() || at.sees(p!("<condition>|<imperative>|<reason>|to|and"))).then_some(found)
}

/// "editing `api/`", "any code changes": the globs, or none for any change at all.
fn changing(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    let in_files = |at: &mut Cursor| {
        paths(at, scene, Sense::Unsure).filter(|found| found.except.is_empty()).map(|found| found.globs)
    };
    let by_verb = |at: &mut Cursor| {
        at.list(|at| at.need(p!("<edit>|<edited>|changes|touches|modifies|add~|remove~|work~ (on|in)")))?;
        let is_code = at.sees(p!("<the> [source] code")) && !at.sees(p!("<the> [source] code <in>"));
        in_files(at).map(|globs| if is_code { vec![floating(SOURCE_FILES, scene.context)] } else { globs })
    };
    let by_noun = |at: &mut Cursor| {
        at.eat(p!("[make~|made] <the>"));
        let kinds = at
            .choose(&[
                (p!("code|source"), SOURCE_FILES),
                (p!("(ts|typescript) [code]"), "*.{ts,tsx}"),
                (p!("python [code]"), "*.py"),
                (p!("rust [code]"), "*.rs"),
                (p!("go [code]"), "*.go"),
                (p!("dependency"), "{Cargo.toml,package.json,pyproject.toml,go.mod}"),
            ])
            .copied();
        at.need(p!("<changes>"))?;
        at.attempt(|at| at.need(p!("to|<in>")).and_then(|()| in_files(at)))
            .or_else(|| Some(kinds.map(|glob| floating(glob, scene.context)).into_iter().collect()))
    };
    let found = at.attempt(by_verb).or_else(|| at.attempt(by_noun))?;
    let ends = at.at_pause()
        || at.sees(p!(
            "<imperative>|<condition>|<reason>|to|and|must|should|require*|need*|also|regenerate|re_run"
        ));
    ends.then(|| found.into_iter().filter(|glob| glob != "**").collect())
}
