//! When a duty falls due: "before you commit", "after editing `proto/`".

use std::collections::BTreeSet;

use rulekeep_core::effect::Moment;

use super::Scene;
use super::changes::{by_namesake, by_noun, changing, in_place, kinds};
use super::file_sets::SOURCE_FILES;
use super::languages::language;
use super::literals::floating;
use super::paths::{Sense, paths};
use super::work::ordinary;
use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};
use crate::text::token::Kind;

/// When a duty falls due.
#[derive(Clone, Default)]
pub struct Trigger {
    pub before: Vec<Moment>,
    /// After these change. Empty with no moment: after any change.
    pub changed: Vec<String>,
    /// It is due before they are changed.
    pub ahead_of_change: bool,
    /// Only big changes set it off.
    pub is_major: bool,
    /// It only says "when you work here".
    pub is_idle: bool,
}

impl Trigger {
    /// Before any change.
    pub fn first_thing() -> Self {
        Self { ahead_of_change: true, ..Self::default() }
    }

    /// "For work in `web/`, read it before changing code" is still about `web/`.
    fn limit_to(&mut self, changed: Vec<String>) {
        if self.changed.is_empty() || changed.iter().any(|glob| !glob.ends_with(SOURCE_FILES)) {
            self.changed = changed;
        }
    }
}

static MOMENTS: &[(&Phrase, &[Moment])] = &[
    (
        p!("[staging or] [git] commit~* [<work>]|(make~|create~|do~|propose~|open~) <the> [git] commit*
         |check~ in [<work>]|<it-is> committed"),
        &[Moment::Commit],
    ),
    (
        p!("[git] push~* [up] [<work>|<the> (branch|commit*)] [to <the> (remote|origin|github)]|pr*
             |pull_request*|<it-is> (pushed|merged)
             |merge~ [<work>]|propose~ <the> change*|request~ [a] review|ask~ for [a] review|ship~
             |land~ [<work>]
             |{<open> <and>} <open> <the> (pr*|pull_request*)"),
        &[Moment::Push],
    ),
    // An agent submits its work by pushing it, or by handing it back.
    (p!("submit~ [<work>]|submission"), &[Moment::Finish, Moment::Push]),
    (
        p!("(finish~|finalize~|finalise~|complete~|conclude~|end~|wrap~ up
             |hand~ [[the|your] (work|task)|it] (off|back|over)
              |stop~) [up] [<work>|(<the>|their) (task*|turn|session|implementation)]
            |(tell~ <user>|consider~|mark~|call~|declare~|claim~|report~|say~|suggest~|treat~) [that]
              [<work>|<the> (task|feature|branch|pr|fix|tests)|youre|you are|its|something]
              [as|is|are] <done>
            |(are|youre|you are|being) (done|finished)|hand_off|[task] completion
            |suggest~ <the> (change*|code)
            |(produce~|provide~|give~) <the> [final] (answer|answer/patch|solution)
            |(respond~|reply~|report~ back|return~ control)|<the> final (response|answer|reply)"),
        &[Moment::Finish],
    ),
];

/// Adds the triggers that come next to `when`, and says whether there were any.
pub fn triggers(at: &mut Cursor, scene: Scene, when: &mut Trigger) -> bool {
    // In "log all changes in `a`" the file is the log.
    if at.sees(p!("<the> change* in"))
        && p!("log|record|document|note|describe|list|summarize").occurs_in(at.behind())
    {
        return false;
    }
    let from = at.position();
    for _ in 0..6 {
        let (tried, named) = (at.position(), when.before.len());
        // "After changes and before commits" names two occasions.
        let adds = at.position() > from && when.before.is_empty() && at.sees(p!("and [always] before"));
        when.before.extend((adds && !when.is_major && !when.ahead_of_change).then_some(Moment::Finish));
        let known = at.attempt(|at| {
            at.eat(if adds { p!("and [always]") } else { p!("[<and>]") });
            at.attempt(|at| trigger(at, scene, when)).or_else(|| loosely(at, scene, when))
        });
        // One more occasion only adds to the duty, so it may go unchecked.
        if known.is_none() && !when.before.is_empty() && at.eat(p!("<and> (after|before)")) {
            at.skip_until(p!("<and> (after|before)"));
        }
        if at.position() == tried {
            when.before.truncate(named);
            break;
        }
    }
    let mut seen = BTreeSet::new();
    when.before.retain(|moment| seen.insert(*moment));
    at.position() > from
}

/// A change that is told in words of no consequence, or only by its place: "after any refactoring", "when
/// modifying the API types in `apis/`".
fn loosely(at: &mut Cursor, scene: Scene, when: &mut Trigger) -> Option<()> {
    let is_ahead = at.sees(p!("before|prior"));
    let is_idle = at.sees(p!("when|while|for"));
    let needs_every = at.sees(p!("for|with|on"));
    at.need(p!("after|when|whenever|while|if|before|prior to|as|for|with|on"))?;
    (!needs_every
        || at.sees(p!("(all|any|every|each|code) {code|<major>} (change*|task*|edit*|modification*)")))
    .then_some(())?;
    let code = || vec![floating(SOURCE_FILES, scene.context)];
    let (changed, is_major, is_idle) = match ordinary(at) {
        Some(work) if work.is_code => (code(), work.is_major, is_idle),
        Some(work) => (Vec::new(), work.is_major, is_idle),
        None => {
            let (changed, is_all) =
                at.attempt(|at| in_place(at, scene)).or_else(|| by_namesake(at, scene))?;
            (changed, !is_all, false)
        }
    };
    when.limit_to(changed);
    when.ahead_of_change |= is_ahead;
    (when.is_major, when.is_idle) = (is_major, is_idle && when.before.is_empty());
    Some(())
}

fn trigger(at: &mut Cursor, scene: Scene, when: &mut Trigger) -> Option<()> {
    if let Some(moment) = at.attempt(named_moment) {
        when.before.push(moment);
    } else if at
        .attempt(|at| {
            at.need(p!("<before-work>"))
                .filter(|()| at.at_pause() || at.sees(p!("<imperative>|to|<reason>|before")))
        })
        .is_some()
    {
        when.ahead_of_change = true;
    } else if at.attempt(any_change).is_some() {
        when.limit_to(Vec::new());
    } else if let Some(changed) = at.attempt(|at| on_changed_files(at, scene)) {
        when.limit_to(vec![changed]);
    } else if at.eat(p!("(when|if) (the|a|your) change (affects|touches)")) {
        when.limit_to(kinds(at, scene)?);
    } else if at.eat(p!("before and after [making] [any] changes")) {
        when.before.push(Moment::Finish);
    } else if at.eat(p!("(before|prior to|ahead of) [you]")) {
        match at.attempt(moments) {
            Some(before) => {
                when.before.extend(before);
                // "before committing Terraform changes"
                let of_language = |at: &mut Cursor| {
                    at.eat(p!("<the>"));
                    language(at, scene.context).filter(|_| at.eat(p!("code|files"))).map(|glob| vec![glob])
                };
                match at.attempt(|at| by_noun(at, scene)).or_else(|| at.attempt(of_language)) {
                    Some(changed) => when.limit_to(changed),
                    None => (!names_changes(*at)).then_some(())?,
                }
            }
            None => {
                let bare = |at: &mut Cursor| at.need(p!("editing|coding")).filter(|()| at.at_pause());
                when.limit_to(
                    at.attempt(|at| changing(at, scene)).or_else(|| bare(at).map(|()| Vec::new()))?,
                );
                when.ahead_of_change = true;
            }
        }
    } else if at.eat(p!("(when|once) (youre|you are) (done|finished) [making [code] changes|with <work>]
|after (youre|you are) (done|finished)|when (done|finished)|(when|whenever) [the] work is done
         |at the end of <the> (task|turn|session)|as (a|the) (last|final) step [in every task]
         |when (youre|you are) done making [a series of] [code] changes
         |after (completing|finishing) (<work>|<the> task)|when you finish [<the> task|one]
         |<the> (task|work|feature|change) isnt <done> until
         |<the> (task|work|feature|change) is (not <done> until|[only] <done> [only] (when|once|after))"))
    {
        when.before.push(Moment::Finish);
    } else if at
        .eat(p!("(after|if|when|whenever|every time|any_time|once) [you|youve|you have] [finish|finished]"))
    {
        // "When adding a shader" is about new ones, and only some changes are features.
        let from = *at;
        let only_adds = at.sees(p!("add~|create~")) && !at.sees(p!("(add~|create~) (<and>|dependency*)"));
        when.limit_to(at.attempt(|at| changing(at, scene)).or_else(|| {
            let changed = kinds(at, scene)?;
            at.eat(p!("change*|[is|are|was|were|gets|(has|have) been] <edited>")).then_some(changed)
        })?);
        when.is_major = only_adds || p!("feature*|behavior|behaviour|user_facing").occurs_in(at.since(from));
    } else if let Some(changed) = at.attempt(|at| {
        at.need(p!("for"))?;
        let of_language =
            |at: &mut Cursor| language(at, scene.context).filter(|_| at.eat(p!("scripts|files")));
        let changed = at.attempt(|at| by_noun(at, scene)).or_else(|| of_language(at).map(|glob| vec![glob]));
        changed.filter(|_| at.sees(p!(",|:|<imperative>")))
    }) {
        when.limit_to(changed);
    } else if let Some(changed) = at.attempt(|at| changes_to_paths(at, scene)) {
        // Not every change to a file is a new or a breaking one.
        when.is_major = p!("<major>|new|breaking|public|behavioral|large|big").occurs_in(at.behind());
        when.limit_to(changed);
    } else {
        // "Any change to `a` must also update `b`"
        let is_noun = at.sees(p!("changes to"))
            || at.eat(p!("[with|for|on] (any|every|each|all) [commit that|pr that]"));
        (is_noun && at.sees(p!("[code] <changes>|touches|modifies"))).then_some(())?;
        when.limit_to(at.attempt(|at| changing(at, scene))?);
    }
    Some(())
}

/// "edits to `a`", "changes (`a`)", "anything that changes `a`"
fn changes_to_paths(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    let mut inside = None;
    if !at.eat(p!("anything that (changes|touches)")) {
        at.need(p!("[for|with|on|alongside] <the> (change*|edit*|modification*)"))?;
        inside = at.aside();
        (inside.is_some() || at.eat(p!("to|of|<in>"))).then_some(())?;
    }
    let words = inside.as_mut().unwrap_or(at);
    words.peek().filter(|next| next.kind == Kind::Code)?;
    let changed = paths(words, scene, Sense::Doubtful).filter(|found| found.except.is_empty())?;
    inside.is_none_or(|inside| inside.at_end()).then_some(changed.globs)
}

/// "if you change anything"
fn any_change(at: &mut Cursor) -> Option<()> {
    at.need(p!("(if|when|whenever) you change (things|anything|something)"))?;
    (at.at_pause() || at.eat(p!("or add [new] features"))).then_some(())
}

/// "on every changed PHP file", "on all Go files you modify"
fn on_changed_files(at: &mut Cursor, scene: Scene) -> Option<String> {
    at.need(p!("on <the>"))?;
    let is_changed = at.eat(p!("<edited>"));
    let files = language(at, scene.context)?;
    at.need(p!("file*"))?;
    (at.eat(p!("[that] you (<edit>|<edited>)")) || is_changed).then_some(files)
}

/// "Pre-commit checks", "Every PR:"
fn named_moment(at: &mut Cursor) -> Option<Moment> {
    let is_label = at.eat(p!("per|[on|for] (every|each)"));
    let moments = [(p!("pre_commit"), Moment::Commit), (p!("pre_push|pre_merge|pre_pr"), Moment::Push)];
    let labels = [(p!("commit"), Moment::Commit), (p!("pr|pull_request|push"), Moment::Push)];
    let moment = *at.choose(if is_label { &labels } else { &moments })?;
    let checks = p!("[quality] (checklist|check*|requirement*|steps|workflow|gate*|validation|verification)");
    let is_label = is_label && at.sees(p!(":"));
    (is_label
        || at.eat(checks)
        || (at.sees(p!(":")) && !at.back().sees(p!("commit|pr|push|pull_request|request"))))
    .then_some(moment)
}

/// "committing or pushing"
pub fn moments(at: &mut Cursor) -> Option<Vec<Moment>> {
    let found = at.list(|at| {
        at.eat(p!("<the>"));
        at.choose(MOMENTS).copied()
    })?;
    (at.at_pause()
        || at.sees(p!("<condition>|<imperative>|<reason>|<everywhere>|to|and|that|you|or"))
        || { *at }.skip_until(p!("code|files|<condition>")).len() == 1
            && at.ahead().get(1).is_some_and(|next| p!("code|files").has(next.text))
        || names_changes(*at))
    .then(|| found.concat())
}

/// Whether "Rust changes" or "big changes" comes next.
fn names_changes(mut at: Cursor) -> bool {
    !at.sees(p!("<imperative>"))
        && at.skip_until(p!("changes|<condition>|to")).len() <= 3
        && at.sees(p!("changes"))
}
