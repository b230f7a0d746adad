//! What may follow a rule. Anything here that is not understood could narrow it, and keeps it from being enforced.

use super::Scene;
use super::literals::literal;
use super::paths::exception;
use crate::Origin;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// The qualifications of a rule.
#[derive(Clone, Default)]
pub struct Tail {
    /// "unless I say so"
    pub ask: bool,
    /// "unless it is necessary"
    pub if_needless: bool,
    /// "by hand"
    pub by_hand: bool,
    /// "yet"
    pub for_now: bool,
    /// "except `a`"
    pub except: Vec<String>,
}

/// Reads to the end of the clause. `None` if it has a condition that cannot be checked.
pub fn tail(at: &mut Cursor, scene: Scene) -> Option<Tail> {
    let mut tail = Tail::default();
    while qualifier(at, scene, &mut tail)? {}
    let ends = at.at_pause() || at.sees(p!("<reason>|and|but|or|then|instead|use"));
    if !ends || is_pair(*at) || (at.sees(p!(", (<condition>|in|on|for)")) && !starts_advice(*at)) {
        return None;
    }
    // "…; use it only when you must", "… — except in tests"
    let mut rest = *at;
    for _ in 0..at.ahead().len() {
        let after_pause = rest.follows(",;-(");
        if after_pause && (rest.sees(p!("<consent>")) || is_consent(rest)) {
            tail.ask = true;
        } else if rest.sees(p!("(it|them|this) only (when|if|for)"))
            || (after_pause && rest.sees(p!("[but] (unless|except|exception*|until|only (when|if|for))")))
        {
            return None;
        }
        rest.take(Some);
    }
    Some(tail)
}

/// "Never commit and push in one step" bans neither alone.
pub fn is_pair(at: Cursor) -> bool {
    at.sees(p!("and (then|forget)"))
        || (at.sees(p!("and")) && p!("in one|at the same time|at once|together").occurs_in(at.ahead()))
}

/// In "…, if you need one, ask" the condition belongs to the next clause.
fn starts_advice(mut at: Cursor) -> bool {
    at.sees(p!(", only (<task>|create|write)"))
        || at.eat(p!(", (if|when|for)")) && {
            at.skip_until(p!("just|please"));
            at.sees(p!("[,] [just|please] <imperative>"))
        }
}

/// Reads one qualifier: `Some(false)` if none comes next, `None` if it cannot be checked.
fn qualifier(at: &mut Cursor, scene: Scene, tail: &mut Tail) -> Option<bool> {
    if at.eat(p!("[,] <consent>")) || is_consent(*at) {
        tail.ask = true;
        at.eat(p!("[,] [without (explicit|prior|clear) ,]"));
        let rest = at.skip_until(p!("<reason>"));
        // "unless asked or reproducing a bug"
        let other_way = p!("or").occurs_in(rest)
            && !p!("or [explicitly] (approve*|approved|ask*|asked|confirm*|confirmed|authorized|request*
                 |requested|instructed
               |<approval>)")
            .occurs_in(rest);
        return (!other_way).then_some(true);
    }
    // "Unless it is necessary" is advice, as "avoid" is, and a human can judge it.
    if scene.context.origin != Origin::Chat && at.eat(p!("<needed>")) {
        (tail.ask, tail.if_needless) = (true, true);
        at.skip_until(p!("<reason>"));
    } else if at.eat(p!("<as-short-cut>|<activity>|[,] (even|not even) (if|when|though|for|to|in|with|as)
         |while (youre|you are) at it|(while|when|as) (doing|you do|you fix|fixing|you work on
           |working on) (this|that|it|so)"))
    {
        at.skip_until(p!("<reason>"));
    } else if at.eat(p!("<by-hand>")) {
        tail.by_hand = true;
    } else if at.eat(p!("[,] <for-now>")) {
        tail.for_now = true;
    } else if let Some(except) = exception(at, scene).or_else(|| at.attempt(|at| elsewhere(at, scene))) {
        tail.except.extend(except);
    } else if let Some(inside) = at.attempt(|at| at.aside().filter(|inside| !has_own_rule(*inside))) {
        let asks = inside.sees(p!("<consent>")) || is_consent(inside);
        tail.ask |= asks;
        let narrows = inside.sees(p!("<condition>|in|on|for|to"))
            || (inside.ahead().len() <= 3
                && p!("field*|line*|section*|block*|optional").occurs_in(inside.ahead()));
        return (asks || !narrows).then_some(true);
    } else {
        // In a file there was no first time for "again" to follow.
        let is_repeat = scene.context.origin == Origin::File && at.sees(p!("again"));
        return (!is_repeat).then(|| idle(at) || at.eat(p!("[,] (<everywhere>|etc)|<usual-use>")));
    }
    Some(true)
}

/// "Settings come from `config.py`; no `os.getenv` anywhere else" spares that file.
fn elsewhere(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    at.sees(p!("<elsewhere>")).then_some(())?;
    let homes = at.behind().iter().filter_map(|word| literal(word, scene.context)).flatten();
    let homes: Vec<_> = homes.filter(|glob| scene.context.tree.has_match(glob, &[])).collect();
    (!homes.is_empty() && at.eat(p!("<elsewhere>"))).then_some(homes)
}

/// Moves past a condition that always holds, such as "when working in this repository".
pub fn idle(at: &mut Cursor) -> bool {
    at.attempt(|at| at.need(p!("<idle>")).filter(|()| at.at_pause())).is_some()
}

/// "unless the ticket asks for it", "without Kim's written approval": whoever it is, a human can answer for them.
fn is_consent(mut at: Cursor) -> bool {
    at.eat(p!("[,] (unless|without|only (when|if))")) && {
        at.eat(p!("(explicit|prior|clear) ,"));
        p!("<asking>").occurs_in(at.skip_until(p!("<reason>|and|to")))
    }
}

/// An aside such as "(never `npm`)" is a clause of its own.
fn has_own_rule(inside: Cursor) -> bool {
    inside.peek().is_some_and(|first| first.kind == Kind::Word) && inside.sees(p!("never|dont|do not"))
}
