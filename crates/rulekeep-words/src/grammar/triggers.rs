//! When a duty falls due: "before you commit", "after editing `proto/`".

use rulekeep_core::effect::Moment;

use super::Scene;
use super::content::SOURCE_FILES;
use super::languages::language;
use super::literals::floating;
use super::paths::{Sense, area, paths};
use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};

/// When a duty falls due.
#[derive(Clone, Default)]
pub struct Trigger {
    pub before: Vec<Moment>,
    /// After these change. Empty with no moment: after any change.
    pub changed: Vec<String>,
    /// It is due before they are changed.
    pub ahead_of_change: bool,
}

static MOMENTS: &[(&Phrase, &[Moment])] = &[
    (p!("[git] commit~* [<work>]|(make~|create~|do~) <the> [git] commit*|check~ in [<work>]"), &[Moment::Commit]),
    (
        p!("[git] push~* [up] [<work>|<the> (branch|commit*)] [to <the> (remote|origin|github)]|pr*|pull_request*
             |merge~|propose~ <the> change*|request~ [a] review
             |(open~|create~|make~|submit~|send~|raise~|propose~|file~|update~) <the> (pr*|pull_request*)"),
        &[Moment::Push],
    ),
    // An agent submits its work by pushing it, or by handing it back.
    (p!("submit~ [<work>]|submission"), &[Moment::Finish, Moment::Push]),
    (
        p!("(finish~|finalize~|finalise~|complete~|conclude~|end~|wrap~ up|hand~ [[the|your] work|it] (off|back|over)
              |stop~) [up] [<work>|<the> (task|turn|session|implementation)]
            |(consider~|mark~|call~|declare~|claim~|report~|say~|suggest~) [that]
              [<work>|<the> (task|feature|branch|pr)|youre|you are]
              [as|is|are] (done|complete|completed|finished|ready|success|completion)
            |(are|youre|you are) (done|finished)|hand_off|completion"),
        &[Moment::Finish],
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
    if at.eat(p!("pre_commit (checklist|check*|requirement*|steps|workflow)")) {
        when.before.push(Moment::Commit);
    } else if at
        .attempt(|at| {
            at.need(p!("<before-work>"))
                .filter(|()| at.at_pause() || at.sees(p!("<imperative>|to|<reason>|before")))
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
    } else if at.eat(p!("(when|once) (youre|you are) (done|finished) [making [code] changes|with <work>]
         |when (done|finished)|at the end of <the> (task|turn|session)
         |after (completing|finishing) (<work>|<the> task)"))
    {
        when.before.push(Moment::Finish);
    } else if at
        .eat(p!("(after|if|when|whenever|every time|any_time|once) [you|youve|you have] [finish|finished]"))
    {
        when.changed = at.attempt(|at| changing(at, scene)).or_else(|| {
            let changed = paths(at, scene, Sense::Doubtful)?.globs;
            at.eat(p!("change*|[is|are|was|were|gets|(has|have) been] <edited>")).then_some(changed)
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
    (at.at_pause() || at.sees(p!("<condition>|<imperative>|<reason>|<everywhere>|to|and|that")))
        .then(|| found.concat())
}

/// "editing `api/`", "any code changes": the globs, or none for any change at all.
fn changing(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    let in_files = |at: &mut Cursor| {
        paths(at, scene, Sense::Unsure).filter(|found| found.except.is_empty()).map(|found| found.globs)
    };
    let by_verb = |at: &mut Cursor| {
        at.list(|at| {
            at.need(p!(
                "<edit>|<edited>|changes|touches|modifies|add~|remove~|generate~|write~|work~ (on|in)"
            ))
        })?;
        at.eat(p!("{.|:}"));
        let is_code = at.sees(p!("<the> [source] code")) && !at.sees(p!("<the> [source] code <in>"));
        let found = if is_code && at.eat(p!("<the> [source] code [file*]")) {
            vec![floating(SOURCE_FILES, scene.context)]
        } else {
            in_files(at)?
        };
        // One more kind of change only adds to the duty.
        at.eat(p!("{<and> (config*|configuration|tests|docs|documentation)}"));
        Some(found)
    };
    let by_noun = |at: &mut Cursor| {
        // In "if you change it" the word is a verb.
        (!at.follows_word(p!("you")) || at.sees(p!("make|made"))).then_some(())?;
        at.eat(p!("[make~|made|implement~] <the>"));
        let named = at
            .choose(&[
                (p!("code|source"), SOURCE_FILES),
                (p!("dependency"), "{Cargo.toml,package.json,pyproject.toml,go.mod}"),
            ])
            .copied();
        let kinds = named
            .map(|glob| floating(glob, scene.context))
            .or_else(|| language(at, scene.context))
            .map(|glob| vec![glob])
            .or_else(|| {
                at.attempt(|at| area(at, scene).filter(|_| at.sees(p!("<changes>")))).map(|found| found.globs)
            });
        at.need(p!("[code|file] <changes> [cycle|set] [(is|are) made]"))?;
        at.attempt(|at| at.need(p!("to|<in>")).and_then(|()| in_files(at))).or_else(|| {
            let names_other_files = at.sees(p!("to (any|the|a|an|our|your|these|this)"));
            (!names_other_files).then(|| kinds.unwrap_or_default())
        })
    };
    let found = at.attempt(by_verb).or_else(|| at.attempt(by_noun))?;
    let ends = at.at_pause()
        || at.sees(p!(
            "<imperative>|<condition>|<reason>|<everywhere>|to|and|must|should|require*|need*|also|regenerate|re_run"
        ));
    ends.then(|| found.into_iter().filter(|glob| glob != "**").collect())
}
