//! What needs a human's yes first.

use super::{Meaning, Why, bans};
use crate::grammar::Scene;
use crate::grammar::deeds::{CHANGE, Deed};
use crate::grammar::lists::{Deeds, Joined, deeds};
use crate::grammar::paths::{Sense, groups};
use crate::grammar::tail::tail;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

/// "Check with me before you delete a file", "Before pushing, ask", "Ask first: new dependencies"
pub fn ask_before(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    if at.eat(p!("before [you]|if you (need|want|have) to|when")) {
        p!("<consult>").occurs_in(at.ahead()).then_some(())?;
        let found = deeds(at, scene, Joined::ByOr);
        at.need(p!("[,|:] [<agent> must] <really> [stop and] <consult> [first]"))?;
        return Some(bans(found, tail(at, scene), true));
    }
    at.eat(p!("[<agent>] [must|should|need to|have to] <really> [do] [(stop|pause) and]"));
    let is_label = at.eat(p!("<ask-label> [before (acting|proceeding|doing (these|this))] (:|-)"));
    if !is_label {
        at.need(p!(
            "(<consult> [for clarification]|<approval> is (required|needed)) [first] (before|prior to) [you]
               [every|each|(each|any) of (these|the following) [, every time]]
             |need <approval> to"
        ))?;
    }
    at.eat(p!("{:}"));
    let listed = |at: &mut Cursor| {
        let found = groups(at, scene, Sense::Doubtful).filter(|_| is_label && at.at_pause())?;
        Some(Deeds::from(found.into_iter().map(|paths| Deed::files(CHANGE, paths)).collect::<Vec<_>>()))
    };
    let joined = if is_label || at.follows(":") { Joined::Freely } else { Joined::ByOr };
    let found = at.attempt(listed).unwrap_or_else(|| deeds(at, scene, joined));
    Some(bans(found, tail(at, scene), true))
}

/// "Only commit when I ask", "Push only with my approval"
pub fn only_when_asked(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let asked = p!("(when|if|after|once) (([your] human|<user>) {has|have|explicitly|specifically} (say*
         |ask*|asked|tell*
           |request*|approve*|approved|confirm*|instruct*)
            |[you are|youre] {explicitly|specifically} (asked|told|requested|instructed|approved))
         |(with|on|upon|after) <approval>");
    let only_first = at.eat(p!("[<agent> (must|should|may)] only"));
    (at.sees(p!("<imperative>|<verb>")) && asked.occurs_in(at.ahead())).then_some(())?;
    let found = deeds(at, scene, Joined::Freely);
    (at.eat(p!("only")) || only_first).then_some(())?;
    at.need(asked)?;
    // "… or when it is needed"
    if p!("or (when|if)").occurs_in(at.skip_until(p!("<reason>"))) {
        return Some(vec![Meaning::Unchecked(Why::Conditional)]);
    }
    Some(bans(found, tail(at, scene), true))
}
