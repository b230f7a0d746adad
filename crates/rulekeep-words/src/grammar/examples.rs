//! A kind of deed that is known by its examples: "log statements (`console.log`)", "flags such as `--force`".

use super::Scene;
use super::calls::{idiom, run};
use super::commands::{Verb, commands};
use super::content::{placed, snippets};
use super::deeds::Deed;
use super::libraries::{by_name, keeping_out};
use super::programs::verifies;
use super::snippets::Named;
use crate::Origin;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// The deeds that the examples name. The kind is wider, so these are the least that is meant.
pub fn by_example(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    at.attempt(|at| by_kind(at, scene)).or_else(|| by_its_command(at, scene))
}

/// Any deed that is known by the command that does it: "publish the site with `make ship`", "merge (`gh pr merge`)".
fn by_its_command(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    let words =
        at.skip_until(p!("with|using|via|by running|like|such as|<condition>|<and>|<in>|on|that|which"));
    // These verbs ask for the command, or only mention it.
    let is_about_it = p!("skip~|break~|forget~|ignore~|bypass~|omit~|disable~|remove~|replace~|confuse~
         |mix~|combine~
         |interfere~|mess~|prefix~|wrap~|pair~|rely~|bother~|wait~|worry~|check~|test~|commit~|finish~
         |ask~|to|it|you|name*");
    let is_deed = (1..=5).contains(&words.len()) && words.iter().all(|word| word.kind == Kind::Word);
    let is_said = scene.context.origin != Origin::Chat && at.position() > words.len();
    (is_deed && is_said && !is_about_it.occurs_in(words)).then_some(())?;
    let mut inside = at.aside();
    let listing = match &mut inside {
        Some(inside) => inside,
        None => at.need(p!("with|using|via|by running|like|such as")).map(|()| &mut *at)?,
    };
    listing.peek().filter(|first| first.kind == Kind::Code || first.text.starts_with("./"))?;
    let found = commands(listing, Verb::Use)?;
    // A tool of many uses is not banned for one of them.
    let is_general = |command: &String| {
        p!("git|gh|sed|awk|cat|grep|find|curl|python|node|bash|sh|npm|npx|pnpm|yarn|bun|uv|cargo|go|make
             |docker|rm")
        .has(command)
    };
    let is_safe = |command: &String| !is_general(command) && !command.starts_with('*') && !verifies(command);
    (inside.is_none_or(|inside| inside.at_end()) && found.iter().all(is_safe)).then(|| vec![Deed::run(found)])
}

fn by_kind(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    // After another verb, as in "don't rename functions like `a`", they are its objects.
    (at.eat(p!("use~|add~|write~|run~|pass~|call~|invoke~|perform~|leave~|introduce~"))
        || at.follows_word(p!("no|avoid|before")))
    .then_some(())?;
    let words = at.skip_until(p!("like|such as|e.g.|<condition>|<in>|to|for|with|on|that|which"));
    let is_kind =
        p!("statement*|command*|flag*|option*|import*|feature*|pattern*|api*|function*|method*|call*
         |type*|operation*|action*|class*|transaction*|tool*|directive*|cast*|macro*|construct*|syntax
         |library*|libs|framework*|package*|comment*|suppression*|assertion*|hatch*|manager*|global*|hook*
         |watchers|servers|arrays|i/o|colors");
    let names_kind = words.len() <= 6
        && words.iter().all(|word| word.kind == Kind::Word)
        && !p!("<edit>|remove~|delete~|rename~").occurs_in(words)
        && words.last().is_some_and(|last| is_kind.has(last.text));
    names_kind.then_some(())?;
    let mut inside = at.aside();
    let listing = match &mut inside {
        Some(inside) => {
            inside.eat(p!("(e.g.|like|such as|for example) [,]"));
            inside
        }
        None => at.need(p!("[,] (like|such as|e.g.) [,]")).map(|()| &mut *at)?,
    };
    if words.last().is_some_and(|last| p!("library*|libs|framework*|package*").has(last.text))
        && let Some(packages) = listing.list(by_name)
    {
        listing.eat(p!("[,] (etc|.)"));
        return inside
            .is_none_or(|inside| inside.at_pause())
            .then(|| keeping_out(packages.concat(), at, scene));
    }
    let deeds = listing.list(|at| at.attempt(|at| idiom(at, scene)).or_else(|| run(at, scene)));
    let code = deeds.is_none().then(|| snippets(listing, scene, Named::Anything)).flatten();
    listing.eat(p!("[,] (etc|.)"));
    // "(`a` is fine)" is no list.
    inside.is_none_or(|inside| inside.at_pause()).then_some(())?;
    deeds.map(|deeds| deeds.concat()).or_else(|| Some(vec![placed(at, scene, &code?)]))
}
