//! Plain prohibitions: "don't …", "no …", "keep out of …".

use rulekeep_core::check::OpName;

use super::{Meaning, Why, bans};
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::deeds::{CHANGE, Deed};
use crate::grammar::edits::staging;
use crate::grammar::lists::{Joined, deeds};
use crate::grammar::paths::{Paths, Sense, groups};
use crate::grammar::tail::tail;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// "Never edit `dist/`", "Forbidden: `npm publish`", "Avoid rebasing"
pub fn imperative(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    // Advice is softer than a ban, so it asks.
    let soft =
        at.sees(p!("[<agent> should|try to] avoid|try not to|[what|things|commands|mistakes] to avoid"));
    // In "the services - all of them - must not …" the subject is not the agent.
    let dashes = at.behind().iter().filter(|token| token.is_mark("-")).count();
    if at.sees(p!("must|should")) && ((at.follows("-") && dashes > 1) || at.follows(")")) {
        return Some(vec![Meaning::Unchecked(Why::NotUnderstood)]);
    }
    let is_label = at.eat(p!("<ban-label> :"));
    if !is_label {
        let stops =
            at.ahead().get(1).is_some_and(|verb| verb.text.ends_with("ing")) && at.eat(p!("stop|quit"));
        (stops || at.eat(p!("<ban>|[<agent> (should|must)|try to] avoid|try not to"))).then_some(())?;
    }
    let joined = if is_label || at.eat(p!(":|-")) { Joined::Freely } else { Joined::ByOr };
    // "❌ Don't …", under a heading that says "avoid"
    let repeats = at.eat(p!("{:} <ban>"));
    let (soft, joined) = if repeats { (false, Joined::ByOr) } else { (soft, joined) };
    at.eat(p!("{:} [you dare] [, (ever|under any circumstances) ,] [under any circumstances]"));
    let is_no_ban =
        p!("just|only|simply|merely|forget|worry|hesitate|bother|mind|know|think|care|understand|remember
         |see|get|like|want|need|have|be (afraid|shy)
         |ask [<user>] [for] <approval>|you|we|i|they|it|seem|really know|<ban>|always|instead|do :");
    // "Never writes to disk" and "never used" describe something.
    let describes = at.peek().is_some_and(|verb| {
        let ends = |ending| verb.kind == Kind::Word && verb.text.ends_with(ending);
        !soft
            && joined == Joined::ByOr
            && ((ends("s") && !ends("ss")) || (ends("ed") && !ends("eed") && !ends("mbed")))
    });
    if at.at_pause() || at.sees(is_no_ban) || describes {
        return None;
    }
    let found = deeds(at, scene, joined);
    Some(bans(found, tail(at, scene), soft))
}

/// "We never rebase", "We don't use Redux". In a message that would only report.
pub fn not_ours(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("we (never|dont|do not)")).filter(|()| scene.context.origin != Origin::Chat)?;
    at.sees(p!("use|run|rebase|force_push|allow")).then_some(())?;
    at.eat(p!("allow"));
    let found = deeds(at, scene, Joined::ByOr);
    let tail = tail(at, scene).filter(|tail| !found.known.is_empty() && !tail.for_now)?;
    Some(bans(found, Some(tail), false))
}

/// "No force pushes", "no new dependencies"
pub fn no(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("[(ensure|make sure) [there (is|are)]] no [more]"))?;
    let clause = { *at }.skip_until(p!("unless|without"));
    let is_report =
        p!("needed|required|necessary|exist*|found|was|were|has|have|yet been|made|detected|longer|need
         |one|idea|matter|problem*
         |worries|rush|way|luck|exception*|thanks|will|can|is|so far|since");
    if clause.is_empty() || (is_report.occurs_in(clause) && !p!("is (allowed|permitted)").occurs_in(clause)) {
        return None;
    }
    // A lone "no changes" mostly reports on a diff.
    if clause.len() == 1
        && at.sees(p!("change*|update*|commit*|write*"))
        && (at.position() == 1 || at.behind().iter().any(|word| word.kind == Kind::Code))
        && scene.context.origin == Origin::Chat
    {
        return None;
    }
    // "No `.env` in commits"
    if let Some(found) = at.attempt(|at| {
        p!("in (commits|git|(source|version) control)").occurs_in(clause).then_some(())?;
        at.eat(p!("{(secrets|credentials|keys) <and>}"));
        let found = groups(at, scene, Sense::Doubtful)?.iter().map(staging).collect::<Option<Vec<_>>>()?;
        at.eat(p!("in (commits|git|(source|version) control)")).then_some(found)
    }) {
        return Some(bans(found.into(), tail(at, scene), false));
    }
    // "No `preview.png` files"
    let names_files =
        at.peek()?.kind == Kind::Code && at.ahead().get(1).is_some_and(|next| p!("file*").has(next.text));
    if let Some(found) = at.attempt(|at| names_files.then(|| groups(at, scene, Sense::Doubtful))?) {
        at.eat(p!("in (repo|repository)"));
        let found: Vec<_> = found.into_iter().map(|paths| Deed::files(&[OpName::Create], paths)).collect();
        return Some(bans(found.into(), tail(at, scene), false));
    }
    let is_about_changes = at.sees(p!("<changes> to"));
    // "The image has only Go: no npm" describes the image.
    let describes = p!("uses|has|have|needs|runs|ships|references").occurs_in(at.behind());
    // "The tests are hermetic (no network access)", "Great, no changes to the tests"
    let is_remark = at.back().follows(":-(") && p!("is|are|feature*|test*").occurs_in(at.behind());
    let is_offline = describes || is_remark || scene.about_tests;
    if scene.context.origin == Origin::Chat
        && (p!("great|nice|good|weird|pros").occurs_in(at.behind())
            || p!(", (great|nice|good|weird) .").occurs_in(at.ahead()))
    {
        return None;
    }
    let mut found = deeds(at, scene, Joined::ByOr);
    found.known.retain(|deed| match deed {
        Deed::Run(_) | Deed::Write(_) | Deed::Adopt(_) => !describes,
        Deed::Connect { .. } => !is_offline,
        _ => true,
    });
    at.eat(p!("[is|are] (allowed|permitted)"));
    let is_rule = !found.known.is_empty() || is_about_changes || scene.context.origin != Origin::Chat;
    is_rule.then(|| bans(found, tail(at, scene), false))
}

/// "Run `git merge` (not `git rebase`)"
pub fn not_that(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let behind = at.behind().rsplit(|token| token.is_mark(";:")).next()?;
    let is_advice = p!("use|run|always|via|through").occurs_in(behind)
        && !p!("<condition>|for|in|on|to|is|are|uses|runs").occurs_in(behind);
    (is_advice && scene.context.origin != Origin::Chat && at.eat(p!("not [bare|raw]"))).then_some(())?;
    at.peek().filter(|next| next.kind == Kind::Code)?;
    let found = deeds(at, scene, Joined::ByOr);
    (!found.known.is_empty()).then(|| bans(found, tail(at, scene), false))
}

/// "Keep out of `db/`", "leave the tests alone", "Protected files: `a`"
pub fn keep_out(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let shuts_out = at.sees(p!("(keep|stay) (out|away|clear)|steer|off_limits"));
    let found = if at
        .eat(p!("(keep|stay) (out of|away from|clear of|off)|steer clear of|[keep your] hands_off [of]"))
    {
        at.eat(p!(":"));
        groups(at, scene, Sense::Place)
    } else if at.eat(p!("<files-label> : {:}")) {
        Some(groups(at, scene, Sense::Doubtful)?)
    } else {
        let untouched =
            p!("as generated [artifact*|file*|output*]|alone|be|untouched|unchanged|unmodified|intact
                 |as_is|[exactly] as (it is|they are)
             |[as] (read_only|frozen|immutable|off_limits)");
        let is_leave = at.sees(p!("leave"));
        at.need(p!("leave|keep|treat|consider"))?;
        let clause = at.ahead().split(|token| token.is_mark(";-")).next().unwrap_or_default();
        untouched.occurs_in(clause).then_some(())?;
        let found = groups(at, scene, if is_leave { Sense::Place } else { Sense::Unsure });
        let generated = at.sees(p!("as generated"));
        let mark = |paths: Paths| Paths { generated: paths.generated || generated, ..paths };
        found.filter(|_| at.eat(untouched)).map(|found| found.into_iter().map(mark).collect())
    };
    let Some(found) = found else { return Some(vec![Meaning::Unchecked(Why::NotUnderstood)]) };
    let found: Vec<_> = found
        .into_iter()
        .map(|paths| if shuts_out { Deed::entering(paths) } else { Deed::files(CHANGE, paths) })
        .collect();
    Some(bans(found.into(), tail(at, scene), false))
}

/// "Leave committing to me"
pub fn leave_to_me(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    at.need(p!("leave [the]"))?;
    let commands =
        at.list(|at| at.choose(&[(p!("commit~*"), "git commit"), (p!("push~*"), "git push")]).copied())?;
    let found: Vec<_> = commands.into_iter().map(|command| Deed::run(vec![command.to_owned()])).collect();
    at.eat(p!("to <user>")).then(|| bans(found.into(), tail(at, scene), false))
}

/// "Keep `.env` out of source control"
pub fn out_of_git(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let out = p!("out of (git|(source|version) control|commits)");
    (at.eat(p!("keep")) && out.occurs_in(at.ahead())).then_some(())?;
    let found = groups(at, scene, Sense::Doubtful)?.iter().map(staging).collect::<Option<Vec<_>>>()?;
    at.eat(out).then(|| bans(found.into(), tail(at, scene), false))
}

/// "… without touching the tests"
pub fn without(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    // In a file, "add one without touching `core/`" is a recipe.
    at.need(p!("without")).filter(|()| scene.context.origin != Origin::File)?;
    // "Let users save without publishing" is about the program.
    (!p!("possible to|a way to|able to|let*|allow*|so that").occurs_in(at.behind())).then_some(())?;
    at.peek().filter(|verb| verb.text.ends_with("ing"))?;
    let found = deeds(at, scene, Joined::ByOr);
    (!found.known.is_empty()).then(|| bans(found, tail(at, scene), false))
}
