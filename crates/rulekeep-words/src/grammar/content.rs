//! Bans on what may be written into files: `console.log`, `@ts-ignore`, skipped tests.

use super::Scene;
use super::concepts::concept;
use super::deeds::Deed;
use super::languages::language;
use super::literals::floating;
use super::paths::{Sense, area, paths};
use super::snippets::{Habitat, Named, Snippet, snippet};
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::{Kind, tokenize};

/// Prose may mention what code must not use.
pub const SOURCE_FILES: &str = "*.{js,jsx,mjs,cjs,ts,tsx,vue,svelte,html,erb,ex,py,rs,go,java,kt,rb,php,cs,swift,c,cc,cpp,h,dart,lua,css,scss}";
const NOT_SHIPPED: [&str; 2] = [
    "**/{test,tests,__tests__,spec,e2e,scripts,tools,examples,bin}/**",
    "**/{*.test.*,*.spec.*,*_test.*,test_*,*.config.*}",
];
const SKIP_MARKERS: &str = concat!(
    r"\b(it|test|describe)\.skip\b|\bx(it|describe)\(|",
    r"@(pytest\.mark|unittest)\.skip|#\[ignore|\bt\.Skip\(|@Disabled\b"
);
const TYPE_SUPPRESSIONS: &str = r"@ts-(ignore|nocheck|expect-error)\b|\btype: ignore\b";
const LINT_SUPPRESSIONS: &str = r"\b(eslint-disable|biome-ignore|noqa|nolint|rubocop:disable)\b|#!?\[allow\(";

/// Reads "use `X` in tests", with or without its verb.
pub fn content(at: &mut Cursor, scene: Scene) -> Option<Deed> {
    let by_verb = at
        .choose(&[
            (
                p!("{(weaken~|delete~|remove~|comment~ out) <and>} (skip~|disable~)
                {<and> (weaken~|disable~|skip~|quarantine~|delete~|remove~)} <the> [failing|existing] test*"),
                SKIP_MARKERS,
            ),
            (p!("[ignore~ or] (suppress~|silence~) <the> (typescript|type|mypy) error*"), TYPE_SUPPRESSIONS),
            (
                p!("[ignore~ or] (suppress~|silence~|disable~) <the> (lint*|linter|linting|eslint|clippy)
                (error*|warning*|rule*)"),
                LINT_SUPPRESSIONS,
            ),
        ])
        .copied();
    if let Some(pattern) = by_verb {
        let globs = vec![floating(SOURCE_FILES, scene.context)];
        return Some(Deed::Write { pattern: pattern.to_owned(), globs, except: Vec::new() });
    }
    let imports = at.eat(p!("import~ [directly] [from]"));
    at.eat(p!("(use~|add~|call~|leave~|write~|introduce~|commit~|set~|instantiate~|include~) {:}"));
    let found = snippets(at, scene, if imports { Named::Module } else { Named::Anything })?;
    Some(placed(at, scene, &found))
}

/// Reads "the `@HostBinding` and `@HostListener` decorators".
pub fn snippets(at: &mut Cursor, scene: Scene, named: Named) -> Option<Vec<Snippet>> {
    at.list(|at| {
        at.eat(p!("[the|a|an|any] [new|bare|raw|deprecated|legacy|inline|global|plain|direct]"));
        let found = at.attempt(|at| snippet(at, named)).or_else(|| {
            language(at, scene.context);
            snippet(at, named)
        })?;
        at.eat(p!(
            "{class*|function*|helper*|component*|hook*|macro*|method*|statement*|call*|comment*|type*
             |directive*|annotation*|decorator*|declaration*|keyword|operator*|attribute*|cast~*|assertion*
             |block*|syntax|api*|module|package|library}"
        ));
        Some(found)
    })
}

/// Reads where the snippets are banned, if that is said.
pub fn placed(at: &mut Cursor, scene: Scene, found: &[Snippet]) -> Deed {
    // "em dashes (—) in the docs"
    at.attempt(|at| at.aside().filter(|inside| inside.ahead().len() == 1 && at.sees(p!("in"))));
    at.attempt(|at| at.need(p!("directly")).filter(|()| at.sees(p!("in"))));
    let spares_tooling =
        at.eat(p!("in (production|library|application|app|shipped|non_test) (code [path*]|path*|build*)"));
    let except = if spares_tooling { NOT_SHIPPED.map(String::from).into() } else { Vec::new() };
    let own_files = match found.first().map(|first| first.habitat) {
        Some(habitat @ Habitat::Only(glob)) if found.iter().all(|other| other.habitat == habitat) => glob,
        _ => SOURCE_FILES,
    };
    let own_files = floating(own_files, scene.context);
    let named = at.attempt(|at| kinds_of_text(at, scene, &own_files)).or_else(|| {
        at.attempt(|at| {
            at.need(p!("<in>"))?;
            let whole =
                |at: &mut Cursor| paths(at, scene, Sense::Unsure).filter(|_| !at.sees(p!("code|file*")));
            let place = at.attempt(whole).or_else(|| area(at, scene))?;
            Some(if place.is_everything(scene) { vec![own_files.clone()] } else { place.globs })
        })
    });
    let tests = || concept(&mut Cursor::new(&tokenize("tests"), 0), scene.context);
    let globs = named
        .or_else(|| (scene.about_tests && !spares_tooling).then(tests)?)
        .or_else(|| Some(scene.context.applies_to.to_vec()).filter(|globs| !globs.is_empty()))
        .unwrap_or_else(|| vec![own_files]);
    let patterns: Vec<_> = found.iter().map(|snippet| snippet.pattern.as_str()).collect();
    Deed::Write { pattern: patterns.join("|"), globs, except }
}

/// "in comments, commit messages or docs": those of them that are files.
fn kinds_of_text(at: &mut Cursor, scene: Scene, code: &str) -> Option<Vec<String>> {
    at.need(p!("in"))?;
    let kinds = at.list(|at| {
        at.eat(p!("<the>"));
        at.choose(&[
            (
                p!("[committed|new|source|production|test] code|tests or production code|[code] comments|css
                     |styles|stylesheets|(edited|changed|source) files|ui [copy|text]"),
                Some(code.to_owned()),
            ),
            (p!("docs|documentation|markdown|prose"), Some(floating("*.{md,mdx,rst}", scene.context))),
            (
                p!("commit* [message*]|issues|(pr*|pull_request*) [comment*|description*|title*]|replies
                     |responses|output|logs"),
                None,
            ),
        ])
        .cloned()
    })?;
    let mut globs: Vec<_> = kinds.into_iter().flatten().collect();
    globs.dedup();
    let goes_on = at.peek().is_some_and(|next| next.kind == Kind::Code) || at.sees(p!("<in>|file*"));
    (!globs.is_empty() && !goes_on).then_some(globs)
}
