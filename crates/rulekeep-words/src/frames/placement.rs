//! Where new files must go: "Put tests in `tests/`".

use rulekeep_core::check::OpName;
use rulekeep_core::glob::Glob;

use super::habit::is_standing;
use super::{Meaning, bans};
use crate::grammar::Scene;
use crate::grammar::deeds::Deed;
use crate::grammar::literals::{extension, floating, literal};
use crate::grammar::paths::Paths;
use crate::grammar::tail::Tail;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

const TEST_FILES: &str = "{*.test.*,*.spec.*,test_*.py,*_test.py}";
/// Other folders may have documents of their own, but a stray one lands at the top.
const ROOT_DOCUMENTS: &str = "/*.md";

/// "Place all tests in `tests/`", "`.gd` scripts must live under `scripts/`", "Reports go in `docs/`"
pub fn of_kind(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    is_standing(at, scene)?;
    let has_verb = at.eat(p!("place|put|store|keep|save"));
    at.eat(p!("{all|new}"));
    let glob = kind(at, scene)?;
    (has_verb || at.eat(p!("(must|should) (live|go|be [placed|located|stored|kept])|belong*|go*")))
        .then_some(())?;
    at.need(p!("(in|into|under|inside) [the]"))?;
    let home = at.take(|token| literal(token, scene.context))?;
    at.eat(p!("folder|directory"));
    let [folder] = home.as_slice() else { return None };
    let folder = folder.strip_suffix("**")?;
    (at.at_pause() || at.sees(p!("mirroring|and nowhere else|with|named|using|following"))).then_some(())?;
    (!p!("or|alongside|next to|beside|colocate*|co_located").occurs_in(at.ahead())).then_some(())?;
    // Files that are elsewhere already show that the rule is about some of them.
    let matcher = Glob::new(&glob).ok().filter(|_| glob != ROOT_DOCUMENTS);
    let is_stray = |file: &String| {
        !file.starts_with(folder) && matcher.as_ref().is_some_and(|kind| kind.matches(file, false))
    };
    (!scene.context.tree.files().iter().any(is_stray)).then_some(())?;
    let usual = (glob == ROOT_DOCUMENTS)
        .then(|| "/{README,CHANGELOG,CONTRIBUTING,SECURITY,AGENTS,CLAUDE}.md".to_owned());
    let except = usual.map_or(home.clone(), |usual| vec![usual]);
    let deed = Deed::files(&[OpName::Create], Paths { except, ..Paths::of(vec![glob]) });
    Some(bans(vec![deed].into(), Some(Tail::default()), false))
}

fn kind(at: &mut Cursor, scene: Scene) -> Option<String> {
    if at.eat(p!("tests|test (files|cases)")) {
        return Some(floating(TEST_FILES, scene.context));
    }
    if at.eat(p!("[generated] (docs|documentation [files]|documents|markdown files|reports) [and reports]")) {
        return scene.context.folder.is_empty().then(|| ROOT_DOCUMENTS.into());
    }
    let is_ending = |text: &str| text.trim_start_matches('*').starts_with('.');
    let glob = at.take(|token| {
        extension(token, scene.context).filter(|_| token.kind == Kind::Code && is_ending(token.text))
    })?;
    at.eat(p!("files|scripts")).then_some(glob)
}
