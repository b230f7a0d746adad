//! Bans on what may be written into code: `console.log`, `@ts-ignore`, skipped tests.

use super::Scene;
use super::concepts::concept;
use super::deeds::Deed;
use super::literals::floating;
use super::paths::{Sense, paths};
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token, tokenize};

/// Prose may mention what code must not use.
pub const SOURCE_FILES: &str =
    "*.{js,jsx,mjs,cjs,ts,tsx,vue,svelte,py,rs,go,java,kt,rb,php,cs,swift,c,cc,cpp,h,dart,lua,css,scss}";
const NOT_SHIPPED: [&str; 2] = [
    "**/{test,tests,__tests__,spec,e2e,scripts,tools,examples,bin}/**",
    "**/{*.test.*,*.spec.*,*_test.*,test_*,*.config.*}",
];
const SKIP_MARKERS: &str = concat!(
    r"\b(it|test|describe)\.skip\b|\bx(it|describe)\(|",
    r"@(pytest\.mark|unittest)\.skip|#\[ignore|\bt\.Skip\(|@Disabled\b"
);

/// Reads "use `X` in tests", with or without its verb.
pub fn content(at: &mut Cursor, scene: Scene) -> Option<Deed> {
    let skips =
        p!("{(weaken~|delete~|remove~|comment~ out) <and>} (skip~|disable~) {<and> (weaken~|disable~|skip~
           |quarantine~|delete~|remove~)}
           <the> [failing|existing] test*");
    if at.eat(skips) {
        let globs = vec![floating(SOURCE_FILES, scene.context)];
        return Some(Deed::Write { pattern: SKIP_MARKERS.to_owned(), globs, except: Vec::new() });
    }
    at.eat(p!("use~|add~|call~|leave~|write~|introduce~|commit~"));
    let patterns = at.list(|at| {
        at.eat(p!("[the|a|an|any] [new|bare|raw|deprecated|legacy]"));
        let token = at.take(Some)?;
        let is_named_thing = at.eat(p!("class|function*|helper*|component*|hook|macro*"));
        at.eat(p!("statement*|call*|comment*|type*|directive*|annotation*"));
        pattern(token, is_named_thing)
    })?;
    let spares_tooling = at.eat(p!("in (production|library|application|app|shipped) code"));
    let except = if spares_tooling { NOT_SHIPPED.map(String::from).into() } else { Vec::new() };
    at.eat(p!("in ([committed|new|any] code|css [or styles]|styles|stylesheets)"));
    let place = at.attempt(|at| at.need(p!("<in>")).and_then(|()| paths(at, scene, Sense::Unsure)));
    let globs = match place.filter(|place| !place.is_everything(scene)) {
        Some(place) => place.globs,
        None if scene.about_tests && !spares_tooling => {
            concept(&mut Cursor::new(&tokenize("tests"), 0), scene.context)?
        }
        None if !scene.context.applies_to.is_empty() => scene.context.applies_to.to_vec(),
        None if patterns.iter().all(|pattern| pattern == ANY_TYPE) => {
            vec![floating("*.{ts,tsx}", scene.context)]
        }
        None => vec![floating(SOURCE_FILES, scene.context)],
    };
    Some(Deed::Write { pattern: patterns.join("|"), globs, except })
}

const ANY_TYPE: &str = r"(:\s*|\bas\s+|<)any\s*([,;)=>\[|{]|$)";

/// A pattern for a piece of code that is distinct enough to be found by its text alone.
fn pattern(token: &Token, is_named_thing: bool) -> Option<String> {
    let text = token.text;
    if token.kind == Kind::Code && text == "any" {
        return Some(ANY_TYPE.to_owned());
    }
    if text == "unsafe" {
        return Some(r"\bunsafe\s*(\{|fn\b|impl\b)".to_owned());
    }
    let text = text
        .strip_suffix("...)")
        .or_else(|| text.strip_suffix(')').filter(|rest| rest.ends_with('(')))
        .unwrap_or(text);
    let is_marker = [
        "ts-ignore",
        "ts-nocheck",
        "ts-expect-error",
        "eslint-disable",
        "type: ignore",
        "noqa",
        "!important",
        "as any",
    ]
    .iter()
    .any(|marker| text.trim_start_matches(['@', '#', '/', ' ']) == *marker);
    let is_name = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "._!():".contains(c) || (c == ' ' && text.ends_with('(')))
        && text.len() > 3;
    let is_camel = text.starts_with(char::is_lowercase) && text.contains(char::is_uppercase);
    let is_distinct = is_name
        && (text.contains(['.', '(', '!'])
            || is_camel
            || (is_named_thing && text.matches(char::is_uppercase).count() > 1));
    let known_unquoted = p!("console.log|@ts-ignore|eslint-disable").has(text);
    if !((token.kind == Kind::Code && (is_marker || is_distinct)) || known_unquoted) {
        return None;
    }
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let escaped: String =
        text.chars().flat_map(|c| ".()".contains(c).then_some('\\').into_iter().chain([c])).collect();
    // A bare `eval(` is not the method in `model.eval(`.
    let start = match text.starts_with(is_word) {
        true if text.ends_with('(') && !text.contains('.') => r"(^|[^\w.])",
        true => r"\b",
        false => "",
    };
    Some(format!("{start}{escaped}{}", if text.ends_with(is_word) { r"\b" } else { "" }))
}
