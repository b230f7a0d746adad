//! What takes a rule back: "you can edit migrations now", "go ahead and push", "drop that rule".

use super::Meaning;
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::deeds::{CHANGE, Deed};
use crate::grammar::lists::{Joined, deeds};
use crate::grammar::paths::{Sense, paths};
use crate::grammar::tail::tail;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

/// A permission, or an order to run something that a rule may hold back.
pub fn you_may(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let lasting = at.eat(p!("you [now] (can|may) {now|also|still|freely}|feel free to
         |(youre|you are) [now] (allowed|free|welcome|ok|okay) to
         |(its|it is) [now] (ok|okay|fine|safe|alright) [now] [for you] to|(ok|okay|fine) to"));
    // "I'll review it and push" is the user's plan.
    let is_for_later =
        p!("ill|(i|we) will|(im|i am) going to|let me|wait (for|until)").occurs_in(at.behind());
    let is_order = scene.context.origin == Origin::Chat
        && (at.eat(p!("go ahead [and|with|,]"))
            || (!is_for_later
                && at.sees(p!("push|commit|force_push|merge|rebase|amend|publish|run|open|create"))));
    (!p!("later|tomorrow|afterwards|eventually").occurs_in(at.behind())).then_some(())?;
    let found =
        if lasting || is_order { deeds(at, scene, Joined::Freely).known } else { vec![is_open(at, scene)?] };
    let once = at.eat(p!("{now|for me} [just] (once|this once|this time|this one time)"));
    at.eat(p!("{now|again|freely|for me|if (needed|necessary|you need to|you want|you like)|as needed
           |(whenever|when) you (want|like)}"));
    tail(at, scene).filter(|tail| !tail.ask && !found.is_empty())?;
    (!at.sees(p!("[,] but (not|only)"))).then_some(())?;
    // An order to edit is not used up by the first edit.
    let permit =
        |deed| Meaning::Permit { once: once || (!lasting && !matches!(deed, Deed::Files { .. })), deed };
    Some(found.into_iter().map(permit).collect())
}

/// "migrations are fair game now"
fn is_open(at: &mut Cursor, scene: Scene) -> Option<Deed> {
    let open = p!(
        "(is|are) [now] (fair game|unfrozen|editable|(fine|ok|okay) to <edit>|the exception|no longer (frozen
           |off_limits|read_only|protected))"
    );
    // "Never edit `src/`, but `src/main.ts` is fine"
    let open = if at.follows_word(p!("but")) {
        p!("(is|are) (fine|ok|okay|allowed|editable) [to <edit>]")
    } else {
        open
    };
    open.occurs_in(at.ahead()).then_some(())?;
    let found = paths(at, scene, Sense::Place)?;
    at.eat(open).then(|| Deed::files(CHANGE, found))
}

/// "Drop rule chat.no-push", "forget that rule"
pub fn drop_rule(at: &mut Cursor, _: Scene) -> Option<Vec<Meaning>> {
    // A lint's rule is "ignored" or "removed", after some words about it.
    let is_ours = !at.sees(p!("remove|ignore")) && at.behind().len() <= 3;
    at.need(p!("drop|lift|forget|remove|cancel|scrap|ignore"))?;
    if at.eat(p!("(that|this|the last|my last) rule")) {
        return (is_ours && at.at_pause()).then(|| vec![Meaning::Drop(None)]);
    }
    at.eat(p!("[the] rule*"));
    let ids = at.list(|at| {
        at.take(|token| token.text.starts_with(crate::chat::ID_PREFIX).then(|| token.text.to_owned()))
    })?;
    Some(ids.into_iter().map(|id| Meaning::Drop(Some(id))).collect())
}
