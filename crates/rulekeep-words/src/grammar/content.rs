//! Bans on what may be written into files: `console.log`, `@ts-ignore`, skipped tests.

use super::Scene;
use super::concepts::tests;
use super::constructs::{HARD_CODED, Habitat, LINT_SUPPRESSIONS, TYPE_SUPPRESSIONS, WRITINGS};
use super::deeds::{Deed, Lines};
use super::file_sets::{
    DOCUMENTS, NOT_SHIPPED, SETTINGS, SETTINGS_FILES, SOURCE_FILES, THEME_FILES, not_shipped, source_and,
};
use super::languages::language;
use super::literals::floating;
use super::paths::{Paths, Sense, area, paths};
use super::snippets::{Named, Snippet, snippet};
use crate::Origin;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

const SKIP_MARKERS: &str = concat!(
    r"\b(it|test|describe)\.skip\b|\bx(it|describe)\(|",
    r"@(pytest\.mark|unittest)\.skip|#\[ignore|\bt\.Skip\(|@Disabled\b"
);

/// Reads "use `X` in tests", with or without its verb.
pub fn content(at: &mut Cursor, scene: Scene) -> Option<Deed> {
    let by_verb = at
        .choose(&[
            (
                p!("{(weaken~|delete~|remove~|comment~ out) <and>} (skip~|disable~)
                {<and> (weaken~|disable~|skip~|quarantine~|delete~|remove~)} <the> [failing|existing] test*"),
                SKIP_MARKERS,
            ),
            (
                p!("[ignore~ or] (suppress~|silence~) <the> ((typescript|type|mypy) error*|type_checker)"),
                TYPE_SUPPRESSIONS,
            ),
            (
                p!("[ignore~ or] (suppress~|silence~|disable~) <the> (lint*|linter|linting|eslint|clippy
                     |swiftlint|shellcheck)
                (error*|warning*|rule*|diagnostics) [with disable (directives|comments)]"),
                LINT_SUPPRESSIONS,
            ),
        ])
        .copied();
    if let Some(pattern) = by_verb {
        return Some(Deed::Write(Lines { pattern: pattern.to_owned(), ..anywhere(scene, Habitat::Code) }));
    }
    let is_hard_coded =
        at.ahead().get(1).is_some_and(|next| next.kind != Kind::Code) && at.eat(p!("hard_code~ <the>"));
    let named = at.choose(if is_hard_coded { HARD_CODED } else { WRITINGS });
    if is_hard_coded || named.is_some() {
        let &(pattern, habitat) = named?;
        return Some(placed(at, scene, &[Snippet { pattern: pattern.to_owned(), habitat }]));
    }
    // In a message these are everyday words.
    (scene.context.origin != Origin::Chat || !at.sees(p!("[use] (panic|tabs|regions)"))).then_some(())?;
    let imports = at.eat(p!("import~ [directly] [from]"));
    let uses = at.eat(p!("(use~|call~|use of) {:}")) || at.follows_word(p!("no"));
    at.eat(p!(
        "(add~|leave~|write~|introduce~|reintroduce~|commit~|set~|instantiate~|include~|insert~|put~|catch~
           |rely~ on|cast~ (to|with)|pass~|raise~|declare~|subclass~|mix~ with|hard_code~
           |(read~|access~) [from]|(silence~|suppress~) [<the> ([type] error*|compiler|linter)] with) {:}"
    ));
    let found = snippets(
        at,
        scene,
        if imports {
            Named::Module
        } else if uses {
            Named::Used
        } else {
            Named::Anything
        },
    )?;
    Some(placed(at, scene, &found))
}

/// Reads "the `@HostBinding` and `@HostListener` decorators".
pub fn snippets(at: &mut Cursor, scene: Scene, named: Named) -> Option<Vec<Snippet>> {
    at.list(|at| {
        at.eat(p!("[the|a|an|any]"));
        let found = at.attempt(|at| snippet(at, named)).or_else(|| {
            at.eat(p!("{new|bare|raw|deprecated|legacy|inline|global|plain|direct|native|old|standard
                 |stdlib|manual
                 |explicit|production|arbitrary|built_in|debug|stray|leftover|html|authored|relative|broad
                 |blanket
                 |ad_hoc|default|browser|silent}"));
            language(at, scene.context);
            snippet(at, named)
        })?;
        at.eat(p!(
            "{class*|function*|helper*|component*|hook*|macro*|method*|statement*|call*|comment*|type*
             |directive*|annotation*|decorator*|declaration*|keyword|operator*|attribute*|cast~*|assertion*
             |block*|syntax|api*|module|package|library|tag*|element*|markup|pattern*|prop*|usage
             |suppression*|loop*
             |import*|box|dialog*|read*|access|bindings|literal*|hack*|variable*|provisioner*|filter
             |left [behind|unresolved]|remain}"
        ));
        Some(found)
    })
}

/// Bans the snippets where the next words say, or else wherever they can occur.
pub fn placed(at: &mut Cursor, scene: Scene, found: &[Snippet]) -> Deed {
    // "em dashes (—) in the docs"
    at.attempt(|at| at.aside().filter(|inside| inside.ahead().len() == 1 && at.sees(p!("in"))));
    let first = found.first().map_or(Habitat::Code, |first| first.habitat);
    let is_rust = |other: &Snippet| other.habitat == Habitat::ShippedRust;
    let habitat = match found.iter().all(|other| other.habitat == first) {
        true => first,
        false if found.iter().any(is_rust) => Habitat::ShippedRust,
        false => Habitat::Code,
    };
    // Under "Commit messages", "no emoji" is about those.
    let is_message = scene.about_messages && habitat == Habitat::Writing;
    let usual = || if is_message { Lines::default() } else { default_place(scene, habitat) };
    let place = place(at, scene, habitat).unwrap_or_else(usual);
    let patterns: Vec<_> = found.iter().map(|snippet| snippet.pattern.as_str()).collect();
    Deed::Write(Lines { pattern: patterns.join("|"), ..place })
}

/// Reads "in `src/`", "in production code", "in components".
pub fn place(at: &mut Cursor, scene: Scene, habitat: Habitat) -> Option<Lines> {
    let usual = anywhere(scene, habitat);
    at.attempt(|at| {
        at.eat(p!("directly|anywhere"));
        at.attempt(|at| at.need(p!("in|from|for")).and_then(|()| shipped_code(at, scene, habitat))).or_else(
            || {
                let globs =
                    at.attempt(|at| kinds_of_text(at, scene, &usual.globs.concat())).or_else(|| {
                        at.need(p!("<in>|to"))?;
                        at.list(|at| files_or_area(at, scene)).map(|places| places.concat())
                    })?;
                let is_everything = Paths::of(globs.clone()).is_everything(scene);
                Some(if is_everything { usual.clone() } else { Lines { globs, ..usual.clone() } })
            },
        )
    })
}

/// Reads "`src/`", "Python files", "the domain layer".
pub fn files_or_area(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    let whole = |at: &mut Cursor| paths(at, scene, Sense::Unsure).filter(|_| !at.sees(p!("code|file*")));
    let named = at.attempt(whole).or_else(|| at.attempt(|at| area(at, scene))).map(|found| found.globs);
    named.or_else(|| {
        at.attempt(|at| language(at, scene.context).filter(|_| at.at_pause())).map(|glob| vec![glob])
    })
}

/// Reads "production code" and "non-test Rust code".
pub fn shipped_code(at: &mut Cursor, scene: Scene, habitat: Habitat) -> Option<Lines> {
    let is_production = at.sees(p!("production"));
    at.need(p!("production|library|application|app|shipped|non_test|runtime|feature"))?;
    let usual = anywhere(scene, habitat);
    let globs = language(at, scene.context).map_or(usual.globs, |glob| vec![glob]);
    (at.eat(p!("code [path*]|path*|build*|logic|source*|crates")) || is_production).then_some(())?;
    let mut except = not_shipped();
    except.extend(usual.except.into_iter().filter(|glob| !NOT_SHIPPED.contains(&glob.as_str())));
    Some(Lines { globs, except, ..Lines::default() })
}

/// Where a ban that names no place holds: in the files that its heading or its instruction file is about.
pub fn default_place(scene: Scene, habitat: Habitat) -> Lines {
    let applies_to = || Some(scene.context.applies_to.to_vec()).filter(|globs| !globs.is_empty());
    let usual = anywhere(scene, habitat);
    Lines {
        globs: scene.about_tests.then(|| tests(scene.context)).or_else(applies_to).unwrap_or(usual.globs),
        ..usual
    }
}

/// All the files in which a piece of code can occur.
pub fn anywhere(scene: Scene, habitat: Habitat) -> Lines {
    let (files, except) = match habitat {
        Habitat::Code => (SOURCE_FILES.to_owned(), Vec::new()),
        Habitat::Writing => (source_and(DOCUMENTS), Vec::new()),
        Habitat::Assigned => (source_and(SETTINGS), Vec::new()),
        Habitat::Styled => (SOURCE_FILES.to_owned(), vec![THEME_FILES.to_owned()]),
        Habitat::Configured => {
            (SOURCE_FILES.to_owned(), [vec![SETTINGS_FILES.to_owned()], not_shipped()].concat())
        }
        Habitat::ShippedRust => ("*.rs".to_owned(), not_shipped()),
        Habitat::Only(glob) => (glob.to_owned(), Vec::new()),
    };
    Lines { globs: vec![floating(&files, scene.context)], except, ..Lines::default() }
}

/// "in comments, commit messages or docs": those of them that are files.
fn kinds_of_text(at: &mut Cursor, scene: Scene, code: &str) -> Option<Vec<String>> {
    at.need(p!("in"))?;
    let kinds = at.list(|at| {
        at.eat(p!("<the>"));
        at.choose(&[
            (
                p!("[committed|new|source|production|test] code|tests or production code|[code] comments|css
                     |styles|stylesheets|(edited|changed|source|committed) files|ui [copy|text]"),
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
