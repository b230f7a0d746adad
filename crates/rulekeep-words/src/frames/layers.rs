//! What one part of the code may not import or use: "`core/` must never import from `cli/`".

use super::{Meaning, bans};
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::constructs::Habitat;
use crate::grammar::content::{files_or_area, shipped_code, snippets};
use crate::grammar::deeds::{Deed, Lines};
use crate::grammar::file_sets::SOURCE_FILES;
use crate::grammar::imports::import_through;
use crate::grammar::literals::is_file_name;
use crate::grammar::snippets::{Named, escaped};
use crate::grammar::tail::tail;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// "The domain layer must not depend on `infra/`", "Production code does not use `unwrap`"
pub fn must_not_use(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    p!("(not|never|cannot|cant|doesnt|mustnt) (import*|depend*|use*|call*|reference|touch|access|raise
         |contain)")
    .occurs_in(at.ahead())
    .then_some(())?;
    let shipped = at.attempt(|at| shipped_code(at, scene, Habitat::Code));
    // Of all the shipped code, nobody would merely report that.
    let is_rule = shipped.is_some() && scene.context.origin != Origin::Chat;
    let place = shipped.or_else(|| {
        at.eat(p!("<the> (module*|code|file*|package*|classes|functions|components) <in>"));
        // "The renderer (`src/renderer/`)"
        let glossed = at.attempt(|at| {
            (at.skip_until(p!("<verb>|must")).len() <= 3).then_some(())?;
            let mut inside = at.aside()?;
            files_or_area(&mut inside, scene).filter(|_| inside.at_end())
        });
        let globs = glossed.or_else(|| files_or_area(at, scene))?.iter().map(|glob| code_in(glob)).collect();
        Some(Lines { globs, ..Lines::default() })
    })?;
    (at.eat(p!("(must|should|may) <really> (not|never)|mustnt|cannot|cant"))
        || (is_rule && at.eat(p!("does not|doesnt|never"))))
    .then_some(())?;
    let patterns = match at.eat(p!("import* [anything] [directly] [from]|depend* on|reference")) {
        true => at.list(|at| module(at).map(|name| import_through(&escaped(name).replace('-', "[-_]"))))?,
        false => {
            at.need(p!("use*|call*|touch|access|raise|contain"))?;
            snippets(at, scene, Named::Used)?.into_iter().map(|snippet| snippet.pattern).collect()
        }
    };
    let deed = Deed::Write(Lines { pattern: patterns.join("|"), ..place });
    Some(bans(vec![deed].into(), tail(at, scene), false))
}

/// A folder's documents may well mention what its code may not import.
fn code_in(glob: &str) -> String {
    if glob.ends_with("/**") { format!("{glob}/{SOURCE_FILES}") } else { glob.to_owned() }
}

/// The name by which an import knows "`internal/rules/`" or "the infrastructure layer".
fn module<'a>(at: &mut Cursor<'a>) -> Option<&'a str> {
    at.eat(p!("<the>"));
    let token = at.take(Some)?;
    let has_noun = at.eat(p!("layer*|package*|module*|crate*|code|folder|directory"));
    let name = token.text.trim_end_matches(['/', '*', '.', '\\']).rsplit('/').next()?;
    // Of a file, only the stem is imported. A dotted package is imported whole.
    let name = if is_file_name(name) { name.split('.').next()? } else { name };
    let is_name = name.len() > 1 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:".contains(c));
    let is_vague = p!("other|external|third_party|sibling|higher|outer|lower|either|any|each").has(name);
    (is_name && !is_vague && (token.kind == Kind::Code || has_noun)).then_some(name)
}
