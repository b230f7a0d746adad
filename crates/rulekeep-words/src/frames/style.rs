//! Orders about how code is written, which forbid the other way: "Indent with four spaces", "ASCII only".

use rulekeep_core::check::OpName;

use super::habit::is_standing;
use super::{Meaning, bans};
use crate::grammar::Scene;
use crate::grammar::constructs::{Habitat, PREFERENCES};
use crate::grammar::content::placed;
use crate::grammar::deeds::{Deed, Lines};
use crate::grammar::file_sets::SPACED_FILES;
use crate::grammar::languages::{commonest, mentioned};
use crate::grammar::literals::floating;
use crate::grammar::paths::Paths;
use crate::grammar::snippets::Snippet;
use crate::grammar::tail::{Tail, tail};
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// "Use 4 spaces for indentation", "Indentation: tabs"
pub fn indentation(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let words = statement(at, scene)?;
    let spaces =
        p!("(2|4|two|four) space*|2-space|4-space|two-space|four-space|indent with spaces").occurs_in(words);
    let tabs = p!("(use|with|:) [hard] tabs|tab_indent*|tab indentation|tabs for").occurs_in(words);
    let is_plain_order = p!("use (2|4|two|four) spaces|use tabs").longest(words) == Some(words.len());
    (spaces != tabs && (is_plain_order || p!("indent*~|indentation|indented").occurs_in(words)))
        .then_some(())?;
    let language = mentioned(words, scene.context).or_else(scene.language);
    let (pattern, glob) = match spaces {
        true => (r"^ *\t", language.unwrap_or_else(|| floating(SPACED_FILES, scene.context))),
        // The stars of a block comment are lined up with a space.
        false => (r"^ {2,}[^ *]", language.or_else(|| commonest(scene.context))?),
    };
    Some(ban_lines(pattern.into(), glob))
}

/// "Maximum line length: 100", "Keep lines under 80 columns"
pub fn line_length(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let words = statement(at, scene)?;
    let is_limit = p!("(max|maximum|limit) [the] line (length|width)|line (length|width) (limit|<=|of|must|:)
         |line length|(keep|limit|wrap) [all] lines|lines (must|should|can) [not] (be|exceed|stay)|line limit")
    .occurs_in(words);
    let mut numbers =
        words.iter().filter_map(|word| word.text.trim_end_matches("-character").parse::<u16>().ok());
    let limit =
        numbers.next().filter(|limit| is_limit && (60..=200).contains(limit) && numbers.next().is_none())?;
    // A formatter's setting is no limit: it leaves long strings as they are.
    (!at.is_near(p!(
        "black|ruff|prettier|rustfmt|format|formatter|commit*|subject|body|function*|file length"
    )))
    .then_some(())?;
    (!at.behind().iter().any(|word| word.kind == Kind::Code)).then_some(())?;
    let glob =
        mentioned(words, scene.context).or_else(scene.language).or_else(|| commonest(scene.context))?;
    // A line may run over if it cannot be broken there, as with a URL.
    Some(ban_lines(format!(r"^.{{{limit},}}\s\S"), glob))
}

/// "Use functional components", "Keep edits ASCII"
pub fn preference(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    is_standing(at, scene).filter(|()| !scene.about_messages)?;
    // "Keep the docs short and ASCII-only" is about the docs.
    (!at.follows_word(p!("and")) || at.sees(p!("use|keep"))).then_some(())?;
    let next_image = |at: &mut Cursor| {
        at.need(p!("use"))?;
        at.take(|token| {
            (token.text == "next/image").then_some((r"<img(\s|>|/|$)", Habitat::Only("*.{jsx,tsx}")))
        })
        .filter(|_| at.eat(p!("[component] [for [all] images]")))
    };
    let (pattern, habitat) = at.choose(PREFERENCES).copied().or_else(|| next_image(at))?;
    let deed = placed(at, scene, &[Snippet { pattern: pattern.into(), habitat }]);
    Some(bans(vec![deed].into(), tail(at, scene), false))
}

/// "Use TypeScript for all new code", "Kotlin only"
pub fn one_language(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    is_standing(at, scene)?;
    let from = *at;
    at.eat(p!(
        "[only] use [only]|write (all|new) [new] code in|all [new] code (must|should) be [written] in"
    ));
    let rival = at.choose(&[(p!("typescript"), "*.{js,jsx}"), (p!("kotlin"), "*.java")]).copied()?;
    at.eat(p!("{only|exclusively|everywhere|is (mandatory|required)
         |for (all [new]|new) [javascript|source] (code|files)}"));
    p!("all|new|only|exclusively|everywhere|mandatory|required").occurs_in(at.since(from)).then_some(())?;
    let except = ["*.config.*", ".*", "**/{public,static,dist,build}/**"].map(String::from).into();
    let paths = Paths { except, ..Paths::of(vec![floating(rival, scene.context)]) };
    let deed = Deed::files(&[OpName::Create], paths);
    tail(at, scene).map(|tail| bans(vec![deed].into(), Some(tail), false))
}

/// Reads a short statement of style with its label, unless it is hedged or about a message.
fn statement<'a>(at: &mut Cursor<'a>, scene: Scene) -> Option<&'a [Token<'a>]> {
    is_standing(at, scene).filter(|()| !scene.about_messages)?;
    let from = *at;
    at.skip_until(p!("and"));
    at.eat(p!("and indentation"));
    if at.sees(p!(":")) && p!("indent*|indentation|length|width").occurs_in(at.since(from)) {
        at.eat(p!("{:}"));
        at.skip_until(p!("and"));
    }
    let words = at.since(from);
    let is_hedged =
        p!("<condition>|<ban>|no|not|avoid|prefer*|preferred|soft|aim|about|around|roughly|try|ideally
         |recommended|yaml|yml|json|markdown|makefile*|lists");
    let is_short = (2..=14).contains(&words.len()) && words.iter().all(|word| word.kind != Kind::Quote);
    (is_short && !is_hedged.occurs_in(words) && !at.is_near(p!("soft|except|existing|surrounding|match")))
        .then_some(words)
}

fn ban_lines(pattern: String, glob: String) -> Vec<Meaning> {
    let lines = Lines { pattern, globs: vec![glob], ..Lines::default() };
    bans(vec![Deed::Write(lines)].into(), Some(Tail::default()), false)
}
