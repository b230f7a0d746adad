//! The change that sets a duty off: "editing `api/`", "any Rust changes".

use super::Scene;
use super::file_sets::SOURCE_FILES;
use super::languages::language;
use super::literals::{floating, globs_of};
use super::paths::{Paths, Sense, area, folders_named, namesakes, paths};
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// Gives the globs, or none for any change at all.
pub fn changing(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    let found = at.attempt(|at| by_verb(at, scene)).or_else(|| at.attempt(|at| by_noun(at, scene)))?;
    let ends = at.at_pause()
        || at
            .sees(p!("<imperative>|<condition>|<reason>|<everywhere>|to|and|must|should|require*|need*|also
             |regenerate|re_run|you|go*"));
    ends.then(|| found.into_iter().filter(|glob| glob != "**").collect())
}

/// "adding or changing migrations"
fn by_verb(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    at.eat(p!("attempting to"));
    at.list(|at| {
        at.need(p!("<edit>|<edited>|changes|touches|modifies|add~|remove~|generate~|write~|create~|review~
             |going near|reword~|work~ (on|in|inside)|make~ any change* that (touch*|affect*)"))
    })?;
    at.eat(p!("{.|:}"));
    let found = kinds(at, scene)?;
    // "… or adding features" only adds to the duty.
    while at
        .attempt(|at| {
            at.need(p!("[,] or"))?;
            at.peek().filter(|verb| verb.text.ends_with("ing"))?;
            Some(at.skip_until(p!("<condition>|to|run|read|you")))
        })
        .is_some()
    {}
    Some(found)
}

/// "frontend changes", "any edit to `api/`", "work inside `web/`"
pub fn by_noun(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    // In "if you change it" the word is a verb.
    (!at.follows_word(p!("you")) || at.sees(p!("make|made"))).then_some(())?;
    at.eat(p!("[make~|made|implement~] <the>"));
    let noun = p!("[code|file|ui] (<changes>|work) [cycle|set] [(is|are) made]");
    let named = if at.sees(p!("<changes>|work")) {
        None
    } else {
        at.attempt(|at| kinds(at, scene).filter(|_| at.sees(noun)))
    };
    // Work on nothing in particular is no change.
    (named.is_some() || !at.sees(p!("work")) || at.sees(p!("work (<in>|on)"))).then_some(())?;
    at.need(noun)?;
    let is_purpose =
        at.sees(p!("to (<check>|ensure|confirm) [the]")) && !at.sees(p!("to (tests|types|build files)"));
    at.attempt(|at| at.need(p!("to|on|<in>")).filter(|()| !is_purpose).and_then(|()| kinds(at, scene)))
        .or_else(|| {
            let names_other_files =
                at.sees(p!("to (any|the|a|an|our|your|these|this)|on|<in>")) && !at.sees(p!("<everywhere>"));
            (!names_other_files).then(|| named.unwrap_or_default())
        })
}

/// The files that "Backend:" or "Rust changes:" limits a duty to. There are none if no such label comes next,
/// and `None` if it names files that cannot be told, as "Visual changes:" does.
pub fn label(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    let is_area =
        at.sees(p!("backend|frontend|ui|web|server|client|mobile|ios|android|desktop|api|docs|e2e"));
    let mut after = *at;
    let files = language(&mut after, scene.context).map(|glob| vec![glob]);
    if files.is_none() && !is_area {
        let name = after.skip_until(p!("<condition>"));
        let gloss = after.aside();
        let is_kind = (2..=4).contains(&name.len())
            && p!("change*|new").occurs_in(name)
            && !p!("all|any|every|each|code").occurs_in(name)
            && after.sees(p!(":"));
        // "Storage changes (`db/`):" is also an occasion, so it is left to be read as one.
        let placed =
            gloss.filter(|_| is_kind).and_then(|mut inside| paths(&mut inside, scene, Sense::Doubtful));
        return placed
            .map(|found| found.globs)
            .or_else(|| if is_kind { by_noun(at, scene) } else { Some(Vec::new()) });
    }
    let files = files.or_else(|| area(&mut after, scene).map(|paths| paths.globs));
    after.eat(p!("[code|change*|file*] [« if (touched|changed|modified) »]"));
    if files.is_some() && !after.at_pause() {
        return Some(Vec::new());
    }
    *at = after;
    files
}

/// The files in "Frontend (`src/`):"
pub fn placed_label(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    let name = at.skip_until(p!("<verb>|<check>|<changes>"));
    let mut inside = at.aside().filter(|_| (1..=2).contains(&name.len()) && at.sees(p!(":")))?;
    inside.peek().filter(|first| first.text.ends_with('/'))?;
    paths(&mut inside, scene, Sense::Doubtful).filter(|_| inside.at_end()).map(|found| found.globs)
}

/// A list of kinds of file. Those that are not understood would only add to the duty, so they may go unchecked.
pub fn kinds(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    let unknown = |at: &mut Cursor| {
        at.eat(p!("<the>"));
        let words = at.skip_until(p!("<and>|<changes>|<condition>|<in>|to|of|for|with|that|which|you|run"));
        let is_noun = (1..=3).contains(&words.len())
            && words.iter().all(|word| word.kind == Kind::Word)
            && !Cursor::new(words, 0)
                .sees(p!("<imperative>|<verb>|<check>|always|must|then|also|regenerate|re_run"));
        (is_noun && (at.at_pause() || at.sees(p!("<and>|<changes>|to")))).then(Vec::new)
    };
    let found = at.list(|at| at.attempt(|at| kind(at, scene)).or_else(|| unknown(at)))?.concat();
    (!found.is_empty()).then_some(found)
}

fn kind(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    // In "after editing `a`, test it" the list has ended.
    (!(at.follows(",") && at.sees(p!("<imperative>")))).then_some(())?;
    let floats = |glob: &str| vec![floating(glob, scene.context)];
    let mut ahead = *at;
    ahead.eat(p!("<the>"));
    let named = [
        (
            p!("[application|source|production] code [file*]|source [file*]|logic|implementation|features"),
            SOURCE_FILES,
        ),
        (p!("dependency*"), "{Cargo.toml,package.json,pyproject.toml,go.mod,requirements*.txt}"),
        (p!("(database|db|prisma) schema|schema"), "{schema.prisma,schema.sql,schema.rb,schema.ts}"),
        (p!("styles|styling|stylesheet*"), "*.{css,scss}"),
    ];
    let by_name =
        ahead.attempt(|at| at.choose(&named).filter(|_| !at.sees(p!("<in>"))).map(|glob| floats(glob)));
    let by_name =
        by_name.filter(|globs| !globs[0].contains("schema") || scene.context.tree.has_match(&globs[0], &[]));
    if by_name.is_some() {
        *at = ahead;
        return by_name;
    }
    let is_whole = |at: &Cursor| at.at_pause() || !at.sees(p!("code|file*"));
    let files = |at: &mut Cursor| {
        paths(at, scene, Sense::Unsure).filter(|found| found.except.is_empty() && is_whole(at))
    };
    at.attempt(files).map(|found| found.globs).or_else(|| {
        at.eat(p!("<the>"));
        if let Some(glob) = language(at, scene.context) {
            at.attempt(|at| at.aside().filter(|_| at.sees(p!("file*"))));
            at.eat(p!("[source] (code|file*)"));
            return Some(vec![glob]);
        }
        // "frontend-only"
        let only = at.take(|token| folders_named(token.text.strip_suffix("-only")?, scene));
        only.or_else(|| area(at, scene)).map(|found: Paths| found.globs)
    })
}

/// "modifying the API types in `apis/`": those files, and whether any change to them is meant.
pub fn in_place(at: &mut Cursor, scene: Scene) -> Option<(Vec<String>, bool)> {
    at.need(p!("[you] (<edit>|<edited>|make~|start~ work on)"))?;
    let thing = at.skip_until(p!("<in>|<and>|<condition>"));
    (thing.len() <= 3 && at.eat(p!("<in>"))).then_some(())?;
    let is_all = p!("<the> (anything|code|logic|sql|file*|change*)").longest(thing) == Some(thing.len());
    Some((paths(at, scene, Sense::Doubtful).filter(|_| at.at_pause())?.globs, is_all))
}

/// "changing the model classes", "template edits": the files and folders that go by one of those words.
pub fn by_namesake(at: &mut Cursor, scene: Scene) -> Option<(Vec<String>, bool)> {
    let has_verb = at.eat(p!("[you] (<edit>|<edited>|make~ changes to)"));
    at.eat(p!("<the>"));
    let words = at.skip_until(p!("<changes>|tweaks|<condition>|<in>|that|which|to|for|with"));
    let has_noun = at.eat(p!("<changes>|tweaks"));
    let is_plain =
        words.iter().all(|word| word.kind == Kind::Word) && !p!("<major>|new|this|these").occurs_in(words);
    ((has_verb || has_noun) && (1..=2).contains(&words.len()) && is_plain && at.sees(p!(",|:")))
        .then_some(())?;
    let names = words.iter().flat_map(|word| word.text.split('/'));
    let found: Vec<_> = names.filter(|name| name.len() > 3).flat_map(|name| namesakes(name, scene)).collect();
    // Documents that go by such a name only tell of the thing.
    let globs =
        found.iter().filter(|real| !real.ends_with(".md")).flat_map(|real| globs_of(&[real], scene.context));
    Some((globs.collect::<Vec<_>>(), false)).filter(|(globs, _)| (1..=8).contains(&globs.len()))
}
