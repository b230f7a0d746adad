//! Where new files must go: "Put tests in `tests/`".

use rulekeep_core::check::OpName;
use rulekeep_core::glob::Glob;

use super::habit::is_standing;
use super::{Meaning, bans};
use crate::grammar::Scene;
use crate::grammar::deeds::Deed;
use crate::grammar::literals::{floating, literal};
use crate::grammar::paths::Paths;
use crate::grammar::tail::Tail;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

const TEST_FILES: &str = "{*.test.*,*.spec.*,test_*.py,*_test.py}";

/// "Place all tests in `tests/`", "Test files must live under `spec/`"
pub fn of_tests(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    is_standing(at, scene)?;
    at.need(p!("(place|put|store|keep) [all|new|all new] (tests|test (files|cases)) (in|under|inside) [the]
         |[all|new] (tests|test files) ((must|should) (live|go|be [placed|located])|belong|go) (in|under|inside) [the]"))?;
    let home = at.take(|token| literal(token, scene.context))?;
    at.eat(p!("folder|directory"));
    let [folder] = home.as_slice() else { return None };
    let folder = folder.strip_suffix("**")?;
    (at.at_pause() || at.sees(p!("mirroring|with|named|using|following"))).then_some(())?;
    (!p!("or|alongside|next to|beside|colocate*|co_located").occurs_in(at.ahead())).then_some(())?;
    // Tests that are elsewhere already show that the rule is about some of them.
    let glob = floating(TEST_FILES, scene.context);
    let tests = Glob::new(&glob).ok()?;
    let is_stray = |file: &String| !file.starts_with(folder) && tests.matches(file, false);
    (!scene.context.tree.files().iter().any(is_stray)).then_some(())?;
    let deed = Deed::files(&[OpName::Create], Paths { except: home, ..Paths::of(vec![glob]) });
    Some(bans(vec![deed].into(), Some(Tail::default()), false))
}
