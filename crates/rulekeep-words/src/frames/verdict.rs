//! A verdict on something that is named first: "`eval` is banned", "The theme in `vendor/` comes from upstream and
//! must not be edited", "`unsafe` may only appear in `ffi/`".

use super::{Meaning, bans};
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::deeds::Deed;
use crate::grammar::literals::literal;
use crate::grammar::paths::{Sense, paths};
use crate::grammar::subject::{done_as, subject};
use crate::grammar::tail::{Tail, tail};
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::{Phrase, p};
use crate::text::token::Kind;

static PARTICIPLES: &[(&Phrase, &str)] = &[
    (p!("<edited>|revised|tweaked|typed in"), "edit"),
    (p!("deleted|removed|renamed|moved"), "delete"),
    (p!("read|opened|printed|accessed"), "read"),
    (p!("committed|checked in|staged|pushed"), "commit"),
    (p!("created|added"), "create"),
    (p!("run|executed|invoked"), "run"),
    (p!("used|called"), "use"),
    (p!("imported"), "import"),
];

/// What may not be done, as verbs that take the subject for their object, and whether a human may allow it.
type Verdict = (Vec<&'static str>, bool);

/// "`a` is generated and should not be committed", "`terraform apply` | needs approval"
pub fn on_subject(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let first = at.ahead().iter().take(10).find(|token| token.kind == Kind::Code)?;
    let cue = p!("(not|never) [ever] (be|to|get*|meant|supposed|allowed|permitted|accepted|acceptable|ok)
         |mustnt|shouldnt|cannot
         |cant|(dont|doesnt) get|read_only|frozen|immutable|unchanged|untouched|alone|off_limits|as_is
         |hands_off|banned
         |forbidden|prohibited|disallowed|no (longer|place|[manual|hand] (edits|changes))|(-|:) never
         |approval|permission
         |confirmation|humans ok|(maintainers|humans) only");
    cue.occurs_in(at.ahead()).then_some(())?;
    let is_path = literal(first, scene.context).is_some() && !first.text.contains(' ');
    let named = subject(at, scene)?;
    let from = *at;
    let (verbs, ask) = loop {
        let is_linked =
            at.position() == from.position() || at.follows(",;:-") || at.follows_word(p!("and|so|but"));
        let found = at.attempt(|at| {
            at.eat(p!("[it|they|that file]"));
            verdict(at, is_path, scene).filter(|_| is_linked)
        });
        if let Some(found) = found {
            break found;
        }
        // Another name, a condition or an order would take the verdict over.
        let is_source = at.follows_word(p!("by|from|via|with"));
        let ends = at.sees(p!("<condition>|<ban>|not|no|has|have|(,|;|:|-|and|so) <imperative>"))
            && !at.sees(p!("(,|;|:|-|and|so) (treat|leave|keep your)"));
        at.take(|token| (!ends && (token.kind != Kind::Code || is_source)).then_some(()))?;
        (at.since(from).len() < REACH / 2).then_some(())?;
    };
    let by_hand = is_path && p!("manually|directly|by hand|manual|hand_edited").occurs_in(at.since(from));
    let mut deeds = Vec::new();
    let rest = *at;
    for verb in verbs {
        *at = rest;
        let found = done_as(&format!("{}{verb} {named}", if by_hand { "manually " } else { "" }), at, scene)?;
        // A name that is no path is not "edited" or "created" by any line that mentions it.
        let is_code = found.iter().any(|deed| matches!(deed, Deed::Write(_)));
        (!is_code || matches!(verb, "use" | "import" | "commit")).then_some(())?;
        // In a message, "`origin` is not allowed" more often quotes an error.
        let is_firm = p!("must|banned|forbidden|prohibited").occurs_in(rest.since(from));
        (!is_code || is_firm || scene.context.origin != Origin::Chat).then_some(())?;
        deeds.extend(found);
    }
    Some(bans(deeds.into(), tail(at, scene), ask))
}

fn verdict(at: &mut Cursor, is_path: bool, scene: Scene) -> Option<Verdict> {
    let is_entry = at.follows(":-") && scene.context.origin != Origin::Chat;
    let denied = p!("((must|should|may|shall) <really> (not|never)|mustnt|shouldnt
         |(is|are) (not|never) [meant|supposed] to)
         [ever] be [manually|directly]");
    // In a message, "`dist/` never gets updated" reports a fault.
    let never_gets = scene.context.origin != Origin::Chat
        && at.sees(p!("(dont|doesnt|never) get* (committed|checked in)"));
    at.pass(if never_gets { 2 } else { 0 });
    if never_gets || at.eat(denied) || (p!("without").occurs_in(at.ahead()) && at.eat(p!("(cannot|cant) be")))
    {
        let verbs = at.list(|at| at.choose(PARTICIPLES).copied())?;
        at.eat(p!("by <agent>"));
        return Some((verbs, false));
    }
    let frozen = p!("(must|should) be (considered|treated as|left) (read_only|frozen|immutable|unchanged
         |untouched|alone)
         |(is|are|its|theyre) [strictly] (off_limits [for edits]|not to be touched)
         |no [manual|hand] (edits|changes)
         |treat (it|them) as (read_only|frozen|immutable)|leave [it|them] as_is|keep your hands_off [it|them]
         |(must|should) (remain|stay) [byte-for-byte] unchanged");
    let banned =
        p!("(is|are) {strictly|absolutely|also|likewise} (banned|forbidden|prohibited|disallowed|off_limits
         |(not|never|no longer) (allowed|permitted|accepted|acceptable|ok))|(has|have) no place");
    let needs_yes = p!("(need*|require*) (<approval>|a humans ok)|(is|are) for (maintainers|humans) only");
    if is_path {
        // In a message, "`a`: no changes" reports.
        let reports = at.sees(p!("no changes")) && scene.context.origin == Origin::Chat;
        return (!reports && at.eat(frozen)).then(|| (vec!["edit"], false));
    }
    let is_bare = |at: &mut Cursor| {
        at.need(p!("forbidden|prohibited|banned|never|not allowed")).filter(|()| at.at_pause())
    };
    match () {
        () if at.eat(needs_yes) => Some((vec!["do"], true)),
        () if at.eat(banned) || (is_entry && at.attempt(is_bare).is_some()) => Some((vec!["use"], false)),
        () => None,
    }
}

/// "`os.Exit` is allowed only in `cmd/`", "Only `src/index.ts` may call `process.exit()`"
pub fn only_there(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let cue = p!("only (<in>|allowed|permitted|acceptable|ok|appear|be)|restricted to
             |(may|can|should|allowed to) (use|call|import|read|access)");
    cue.occurs_in(at.ahead()).then_some(())?;
    // In a message these tell how things are.
    (scene.context.origin != Origin::Chat || !p!("can|says|error").occurs_in(at.ahead())).then_some(())?;
    let (deeds, home) = if at.eat(p!("only")) {
        let home = paths(at, scene, Sense::Doubtful)?;
        at.need(p!("may|can|should|(is|are) allowed to"))?;
        at.sees(p!("use|call|import|read|access")).then_some(())?;
        (done_as("", at, scene)?, home)
    } else {
        let named = subject(at, scene)?;
        let from = *at;
        at.need(p!("((is|are) [only] (allowed|permitted|acceptable|ok)
             |(may|must|should|can) [only] (appear|be (used|called|imported)))
             [only] <in>|(is|are) restricted to"))?;
        p!("only|restricted").occurs_in(at.since(from)).then_some(())?;
        let verb = if p!("imported").occurs_in(at.since(from)) { "import" } else { "use" };
        (
            done_as(&format!("{verb} {named}"), &mut Cursor::new(&[], 0), scene)?,
            paths(at, scene, Sense::Unsure)?,
        )
    };
    deeds.iter().all(|deed| matches!(deed, Deed::Write(_))).then_some(())?;
    let tail = tail(at, scene).map(|tail| Tail { except: home.globs, ..tail });
    Some(bans(deeds.into(), tail, false))
}
