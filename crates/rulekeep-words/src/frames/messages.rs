//! The form of commit messages: "Use Conventional Commits".

use super::{Meaning, bans};
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::deeds::{Deed, Run};
use crate::grammar::tail::Tail;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

/// What the refusal recommends.
pub const CONVENTIONAL: &str = "git commit -m 'type(scope): summary'";
const TYPES: [&str; 11] =
    ["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];

/// "Commit messages must follow Conventional Commits (`feat:`, `deps:`)"
pub fn conventional(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let is_order = at.eat(p!("[always] (use|follow|write commit messages (using|in)|commit (with|using))
         |[all] (commits|commit messages) [must|should] (follow|use)"));
    let is_entry = !is_order
        && scene.context.origin != Origin::Chat
        && at.eat(p!("we (use|follow)|commit* [message*] [format|style] :"));
    (is_order || is_entry).then_some(())?;
    at.need(p!(
        "{the|concise|clear|,} conventional commit* {message*|format|style|spec|specification|prefixes}"
    ))?;
    at.eat(p!("for (commit messages|(all|every) commit*)"));
    let rest = at.ahead();
    let ends = at.at_pause() || at.sees(p!("and|with|using"));
    (ends && !p!("<condition>|not|no|optional|preferred|encouraged").occurs_in(rest)).then_some(())?;
    let is_type =
        |word: &&str| (2..=12).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let own = rest.iter().filter_map(|word| word.text.strip_suffix(':')).filter(is_type);
    let own = own.filter(|name| !TYPES.contains(name) && *name != "type");
    // Git's own messages keep their form, and one from a variable cannot be seen.
    let starts = TYPES
        .into_iter()
        .chain(own)
        .map(|name| format!("{name}*: "))
        .chain(["Merge ", "Revert ", "$"].map(String::from));
    let instead =
        [CONVENTIONAL.to_owned()].into_iter().chain(starts.map(|start| format!("git commit -m '{start}*'")));
    let run =
        Run { commands: vec!["git commit -m '*'".into()], instead: instead.collect(), ..Run::default() };
    Some(bans(vec![Deed::Run(run)].into(), Some(Tail::default()), false))
}
