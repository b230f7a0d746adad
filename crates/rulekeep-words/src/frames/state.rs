//! Rules that start with their subject: "`vendor/` is off limits", "Force pushes need my approval".

use rulekeep_core::check::OpName;

use super::{Meaning, Why, bans};
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::deeds::{CHANGE, Deed};
use crate::grammar::lists::{Joined, deeds};
use crate::grammar::paths::{Paths, Sense, groups};
use crate::grammar::tail::tail;
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::{Phrase, p};
use crate::text::token::Kind;

static PARTICIPLES: &[(&Phrase, &[OpName])] = &[
    (p!("<edited>"), CHANGE),
    (p!("deleted|removed|renamed|moved"), &[OpName::Delete]),
    (p!("read|opened|viewed|printed"), &[OpName::Read]),
];

/// "Existing migrations must not be changed", "`legacy/` | frozen"
pub fn of_files(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let cue = p!("off_limits|frozen|read_only|immutable|untouchable|untouched|unchanged|stay*|remain|left
         |hands_off|no_go|append_only|not|never|mustnt|shouldnt");
    cue.occurs_in(at.ahead()).then_some(())?;
    let subject = groups(at, scene, Sense::Doubtful)
        .filter(|found| !found.iter().any(|paths| paths.is_everything(scene) && paths.except.is_empty()))?;
    at.aside();
    let by_hand = p!("manually|directly|hand_edited").occurs_in(at.ahead());
    let shuts_out = at.sees(p!("(is|are|-|:) [strictly|completely] off_limits"));
    // To one file, "append-only" allows a change that to a folder it forbids.
    let is_log = p!("append_only").occurs_in(at.ahead())
        && subject.iter().any(|paths| !paths.globs.concat().contains('*'));
    if is_log {
        return at.eat(p!("(is|are) append_only")).then(|| vec![Meaning::Unchecked(Why::NotUnderstood)]);
    }
    let ops = at.attempt(state).or_else(|| at.attempt(passive)).or_else(|| {
        // "`api.ts` is generated and must not be edited"
        at.need(p!("is|are|contains|holds"))?;
        at.skip_until(p!("and|so"));
        at.need(p!("[,] (and|so) [it|they]"))?;
        passive(at)
    })?;
    let deed = |paths: Paths| match shuts_out {
        true => Deed::entering(paths),
        false => Deed::files(&ops, Paths { generated: paths.generated || by_hand, ..paths }),
    };
    Some(bans(subject.into_iter().map(deed).collect::<Vec<_>>().into(), tail(at, scene), false))
}

/// An entry in a map of the repository: "`lib/` - the old library (read-only)"
pub fn of_entry(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    (scene.context.origin == Origin::File && at.peek()?.kind == Kind::Code).then_some(())?;
    at.behind().last().is_none_or(|last| last.is_mark(":") && last.offset == 0).then_some(())?;
    let subject = groups(at, scene, Sense::Doubtful)?;
    at.need(p!(":|-|="))?;
    let verdict = p!(
        "read_only|frozen|off_limits|(never|(must|should) (not|never) be) (edited|modified|touched|changed)
         |[<agent>] <ban> [manually] (edit|modify|touch|hand_edit) [<by-hand>]"
    );
    let gloss = *at;
    while !(at.follows(",;-(") && at.attempt(|at| at.need(verdict).filter(|()| at.at_pause())).is_some()) {
        at.take(Some).filter(|_| at.since(gloss).len() < REACH / 2)?;
    }
    // "`api/` - endpoints (read-only)" tells what the code does.
    let is_kept = p!(
        "deprecated|legacy|generated|auto_generated|compiled|vendored|submodule|archive*|archived|reference*
         |clone*|upstream|third_party|<ban>"
    )
    .occurs_in(at.since(gloss));
    (is_kept && !p!("<condition>").occurs_in(at.since(gloss))).then_some(())?;
    let generated = p!("generated|auto_generated|compiled|<by-hand>").occurs_in(at.since(gloss));
    let deed = |paths: Paths| Deed::files(CHANGE, Paths { generated: paths.generated || generated, ..paths });
    Some(bans(subject.into_iter().map(deed).collect::<Vec<_>>().into(), tail(at, scene), false))
}

/// "Nothing under `vendor/` may be changed"
pub fn of_nothing(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("(nothing|no file*) <in>"))?;
    let subject = groups(at, scene, Sense::Doubtful)?;
    at.need(p!("(may|should|must|can|is to) [ever] (be <edited>|change)"))?;
    Some(bans(
        subject.into_iter().map(|paths| Deed::files(CHANGE, paths)).collect::<Vec<_>>().into(),
        tail(at, scene),
        false,
    ))
}

fn state(at: &mut Cursor) -> Option<Vec<OpName>> {
    // "Is unchanged" only reports.
    if at.eat(p!(
        "(stays|(must|should|has to|have to) (stay|remain|be left)) (unchanged|unmodified|byte_identical
             |alone|as_is
           |[exactly] as (it is|they are|shipped))"
    )) {
        return Some(CHANGE.to_vec());
    }
    // "`a` is untouched" reports, and "`core/` - immutable, pure data" describes the code.
    let describes = at.sees(p!("(is|are) untouched|(is|are) read_only , so <the>"))
        || (at.sees(p!("(-|:) (immutable|read_only) ,"))
            && !p!("<ban>|frozen|off_limits").occurs_in(at.ahead()));
    (!describes).then_some(())?;
    at.need(p!(
        "(is|are|stay*|remain*|(must|should) (stay|remain|be|be left|be treated as)|-|:) {strictly|now
           |all|both|completely|also|considered}"
    ))?;
    at.choose(&[
        (
            p!("off_limits|frozen|read_only|untouchable|untouched|hands_off|a no_go [zone]
             |not to be <edited>|not yours to <edit>"),
            CHANGE,
        ),
        (p!("immutable|append_only"), &[OpName::Modify, OpName::Delete]),
    ])
    .map(|ops| ops.to_vec())
    .filter(|_| at.at_pause() || at.sees(p!("<reason>|<condition>|<consent>|<everywhere>|<for-now>|and|for")))
}

fn passive(at: &mut Cursor) -> Option<Vec<OpName>> {
    if at.eat(p!("(is|are) (never|not) (hand_edited|<edited> (by hand|manually))")) {
        return Some(CHANGE.to_vec());
    }
    at.need(p!("(must|should|may|shall) <really> (not|never)|mustnt|shouldnt|(is|are) (not|never) to"))?;
    if at.eat(p!("change")) {
        return at.at_pause().then(|| CHANGE.to_vec());
    }
    at.need(p!("[ever] be [manually|directly]"))?;
    let mut ops = at.list(|at| at.choose(PARTICIPLES).copied())?.concat();
    ops.dedup();
    at.eat(p!("by <agent>"));
    Some(ops)
}

/// "Secrets must never be logged" is a prohibition all the same.
pub fn of_anything(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    p!("not|never|mustnt|shouldnt|off_limits").occurs_in(at.ahead()).then_some(())?;
    // "It should not crash" describes a bug.
    let modal = match at.peek()?.kind == Kind::Code || scene.context.origin != Origin::Chat {
        true => {
            p!("(must|shall|should) <really> (not|never)|mustnt|shouldnt|(is|are) [strictly] off_limits")
        }
        false => p!("(must|shall) <really> (not|never)|mustnt|should never|(is|are) [strictly] off_limits"),
    };
    let subject = at.skip_until(modal);
    let is_reported = p!("<condition>|says|said|why|whether|that|think").occurs_in(subject);
    (!subject.is_empty() && !is_reported && at.eat(modal))
        .then(|| vec![Meaning::Unchecked(Why::NotUnderstood)])
}

/// "Changes to the CI workflows need my approval", "`git push -f` is forbidden"
pub fn of_deeds(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let forbidden = p!("(is|are) [strictly|absolutely|likewise|also] (forbidden|prohibited|banned|disallowed
             |(not|never) (allowed
           |permitted|ok|acceptable))");
    let needs_approval = p!("<really> ([still] (need*|require*) (<approval>|[the] <user> (ok|approval))
         |(is|are) subject to <approval>|(must|has to|have to) be (approved
           |confirmed) [explicitly] [by <user>]) [first]");
    let clause = at.ahead().split(|token| token.is_mark(";:-(")).next().unwrap_or_default();
    (p!("forbidden|prohibited|banned|disallowed|allowed|permitted|ok|acceptable|subject|need*|require*
         |approved|confirmed")
    .occurs_in(clause))
    .then_some(())?;
    (forbidden.occurs_in(clause) || needs_approval.occurs_in(clause)).then_some(())?;
    let mut subject = *at;
    let found = deeds(&mut subject, scene, Joined::Freely);
    let ask = subject.sees(needs_approval);
    if subject.eat(forbidden) || subject.eat(needs_approval) {
        *at = subject;
        return Some(bans(found, tail(at, scene), ask));
    }
    let words = at.skip_until(p!("is|are|need*|require*|must"));
    let is_rule = !words.is_empty()
        && (at.eat(forbidden) || at.eat(needs_approval))
        && scene.context.origin != Origin::Chat;
    is_rule.then(|| vec![Meaning::Unchecked(Why::NotUnderstood)])
}
