//! A kind of deed that is known by its examples: "log statements (`console.log`)", "flags such as `--force`".

use super::Scene;
use super::calls::{idiom, run};
use super::content::{placed, snippets};
use super::deeds::Deed;
use super::libraries::{by_name, keeping_out};
use super::snippets::Named;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// The deeds that the examples name. The kind is wider, so these are the least that is meant.
pub fn by_example(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    // After another verb, as in "don't rename functions like `a`", they are its objects.
    (at.eat(p!("use~|add~|write~|run~|pass~|call~|invoke~|perform~|leave~|introduce~"))
        || at.follows_word(p!("no|avoid|before")))
    .then_some(())?;
    let words = at.skip_until(p!("like|such as|e.g.|<condition>|<in>|to|for|with|on|that|which"));
    let is_kind =
        p!("statement*|command*|flag*|option*|import*|feature*|pattern*|api*|function*|method*|call*
         |type*|operation*|action*|class*|transaction*|tool*|directive*|cast*|macro*|construct*|syntax
         |library*|libs|framework*|package*|comment*|suppression*|assertion*|hatch*|manager*|global*|hook*");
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
