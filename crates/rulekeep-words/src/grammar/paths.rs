//! Noun phrases that name files: "anything under `db/`", "the migrations folder", "existing tests".

use serde::{Deserialize, Serialize};

use super::Scene;
use super::concepts::concept;
use super::file_sets::SOURCE_FILES;
use super::languages::language;
use super::literals::{anchored, escape, extension, floating, globs_of, is_file_name, is_lockfile, literal};
use super::subject::holds_files;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// A set of files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paths {
    pub globs: Vec<String>,
    pub except: Vec<String>,
    /// Only those that are already there.
    pub existing: bool,
    /// A program writes them, and may go on doing so.
    pub generated: bool,
}

impl Paths {
    pub fn of(globs: Vec<String>) -> Self {
        let is_output = |part: &str| {
            p!("dist|build|out|target|node_modules|gen|.next|.nuxt|coverage|.venv|__snapshots__").has(part)
                || ["generated", ".gen.", ".pb.", "_pb2", ".snap", "*.lock"]
                    .iter()
                    .any(|mark| part.contains(mark))
                || is_lockfile(part)
        };
        let generated = globs.iter().all(|glob| glob.split('/').any(is_output));
        Self { globs, generated, ..Self::default() }
    }

    /// All the files that the text speaks for.
    pub fn everything(scene: Scene) -> Self {
        Self::of(vec![format!("{}**", escape(scene.context.folder))])
    }

    /// Whether it is the whole repository, or the whole folder that the text speaks for.
    pub fn is_everything(&self, scene: Scene) -> bool {
        self.globs == Self::everything(scene).globs
    }

    fn union(parts: Vec<Self>) -> Self {
        let mut all = Self { existing: true, generated: true, ..Self::default() };
        for part in parts {
            all.globs
                .extend(part.globs.into_iter().filter(|glob| !all.globs.contains(glob)).collect::<Vec<_>>());
            all.except.extend(part.except);
            all.existing &= part.existing;
            all.generated &= part.generated;
        }
        all
    }
}

/// How surely the words around a noun phrase say that it names files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sense {
    /// "Keep out of billing": any folder or file of that name.
    Place,
    /// "Don't change the output" is not about `output/`: only a name that always means a folder.
    Unsure,
    /// "The frontend is frozen" may be a bug report: no bare name at all.
    Doubtful,
}

/// Reads a list of paths with its exceptions, keeping apart those that differ in kind.
pub fn groups(at: &mut Cursor, scene: Scene, sense: Sense) -> Option<Vec<Paths>> {
    let mut groups = Vec::<Vec<Paths>>::new();
    // In "don't touch `a`, `b` is fine" the second one starts a new clause.
    let object = |at: &mut Cursor| {
        let may_start_clause = sense != Sense::Doubtful && at.follows_word(p!(",|and"));
        item(at, scene, sense)
            .filter(|_| !(may_start_clause && at.sees(p!("is|are|has|have|was|will|can|gets|needs"))))
    };
    let among_others = |at: &mut Cursor| {
        let found = at
            .attempt(object)
            .or_else(|| other_noun(at).filter(|()| sense != Sense::Doubtful).and_then(|()| object(at)))?;
        at.attempt(|at| {
            at.aside().filter(|inside| at.sees(p!("<and>")) && !inside.sees(p!("<condition>|in|on|for")))
        });
        Some(found)
    };
    for item in at.list(among_others)? {
        let is_alike = |other: &Paths| (other.existing, other.generated) == (item.existing, item.generated);
        match groups.iter_mut().find(|group| group.iter().all(is_alike)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    let except = exception(at, scene).unwrap_or_default();
    let with_exceptions = |mut paths: Paths| {
        paths.except.extend(except.iter().cloned());
        paths
    };
    Some(groups.into_iter().map(Paths::union).map(with_exceptions).collect())
}

/// Moves past the "dependencies," of "dependencies, `package.json` or scripts".
fn other_noun(at: &mut Cursor) -> Option<()> {
    let words = at.skip_until(p!("<and>"));
    let is_grammar = p!(
        "<imperative>|<edit>|<in>|<condition>|to|of|for|with|on|it|that|is|are|not|no|amend|deploy|publish"
    );
    let is_noun = (1..=2).contains(&words.len())
        && words.iter().all(|word| word.kind == Kind::Word)
        && !is_grammar.occurs_in(words);
    (is_noun && at.eat(p!("<and>")) && at.peek()?.kind == Kind::Code).then_some(())
}

/// Reads a list of paths, one set for each item.
pub fn each(at: &mut Cursor, scene: Scene, sense: Sense) -> Option<Vec<Paths>> {
    at.list(|at| item(at, scene, sense))
}

/// Reads a list of paths as one set.
pub fn paths(at: &mut Cursor, scene: Scene, sense: Sense) -> Option<Paths> {
    let mut paths = Paths::union(each(at, scene, sense)?);
    paths.except.extend(exception(at, scene).unwrap_or_default());
    Some(paths)
}

/// Reads "except `a` and `b`", with or without brackets.
pub fn exception(at: &mut Cursor, scene: Scene) -> Option<Vec<String>> {
    let read = |at: &mut Cursor| {
        at.need(p!("[,] (except [for]|other than|apart from|besides|excluding|outside [of]
               |with the exception of)|[,] (but|just) not|but"))?;
        at.eat(p!("in|under"));
        let listed = Paths::union(each(at, scene, Sense::Place)?);
        (!at.sees(p!("is|are|can|may"))).then_some(listed.globs)
    };
    at.attempt(read).or_else(|| at.attempt(|at| read(&mut at.aside()?)))
}

fn item(at: &mut Cursor, scene: Scene, sense: Sense) -> Option<Paths> {
    if at.follows_word(p!("or|and|nor")) {
        at.eat(p!("to|<in>"));
    }
    // "The file" is one that was mentioned, and "generated files" are not all files.
    let is_particular = at.sees(p!("(the|my|our|your|a|an) {existing|new|other} (file*|ones|contents)"));
    at.eat(p!("<the>"));
    let from = *at;
    let existing =
        at.eat(p!("[already] (existing|old|past|previous|applied|committed|merged|shipped|released|deployed
|historical|sealed|published)
         |already-applied|already-merged|already-committed|pre-existing"));
    let mut paths = at
        .attempt(|at| glossed(at, scene))
        .or_else(|| at.attempt(|at| head(at, scene, sense)))
        .or_else(|| {
        at.need(p!(
            "generated|auto_generated|vendored|compiled|built|real|actual|local|root|translation|plaintext
             |raw|separate|flyway|liquibase|drizzle|rails|ef|typeorm|knex"
        ))?;

        head(at, scene, sense)
    })?;
    // "Generated Go files" are not all Go files.
    let mut kind = from;
    let is_some_of_kind = kind.eat(p!("generated|auto_generated|vendored|compiled|built"))
        && language(&mut kind, scene.context).is_some();
    paths = match at.attempt(|at| narrowed(at, scene, &paths, at.since(from))) {
        Some(narrower) => narrower,
        None if is_some_of_kind && !at.follows(")") => return None,
        None => paths,
    };
    if paths.is_everything(scene) && paths.except.is_empty() {
        let words = at.since(from);
        if p!("other|else").occurs_in(words) && exception(&mut { *at }, scene).is_none() {
            paths.except = (scene.assigned)()?;
        } else if at.sees(p!("containing|holding|that|which|with|named"))
            || (!p!("this").occurs_in(words)
                && (is_particular || (words.len() > 1 && !from.sees(p!("existing|other|anything")))))
        {
            return None;
        }
    }
    paths.generated |= from.sees(p!("generated|auto_generated|compiled|built|lock_file*"));
    paths.existing |= existing
        || at.eat(p!(
            "(that|which) (has|have|is|are|was|were) [already] [been] (applied|merged|committed|shipped
               |deployed|run)
             |(that|which) already exist*|(that|which) (has|have|may) already [have] run
             |(once|after) [its|theyre|it is|they are|(it has|they have) been] (applied|merged
               |committed|shipped)"
        ));
    Some(paths)
}

fn head(at: &mut Cursor, scene: Scene, sense: Sense) -> Option<Paths> {
    const HEADS: &[fn(&mut Cursor, Scene) -> Option<Paths>] =
        &[announced, named_folder, kind_of_file, described, pronoun, general];
    HEADS
        .iter()
        .find_map(|read| at.attempt(|at| read(at, scene)))
        .or_else(|| at.attempt(|at| bare_name(at, scene, sense)))
}

/// "generated bindings (`a`, `b`)": the aside says which files are meant.
fn glossed(at: &mut Cursor, scene: Scene) -> Option<Paths> {
    at.eat(p!("{(generated|downloaded|local|temporary|build|compiled) <and>}"));
    let words = at.skip_until(p!("<and>|<in>|<condition>|like|such as"));
    let is_files =
        p!("file*|folder*|directory*|dir*|dependencies|artifact*|output*|bindings|secrets|lock_file*
         |core|weights|keystore*|certificates|keys|migrations|workflows|schema*|snapshots|caches|state
         |data|binaries|credentials|config*|copies|variants|paths");
    let last =
        words.last().filter(|_| words.len() <= 4 && words.iter().all(|word| word.kind == Kind::Word))?;
    (is_files.has(last.text) || p!("generated|auto_generated|vendored").occurs_in(words)).then_some(())?;
    let listed = |at: &mut Cursor| {
        let listed = Paths::union(at.list(|at| spelled(at, scene))?);
        at.eat(p!(
            "{<and> ([api|private] keys|tokens|credentials|secrets|passwords|build output*|caches)} [[,] etc]"
        ));
        Some(listed)
    };
    if at.eat(p!("(like|such as|:) {:}")) {
        return listed(at);
    }
    let mut inside = at.aside()?;
    inside.eat(p!("e.g. [,]|i.e. [,]|like|such as|[anything|everything] <in>"));
    listed(&mut inside).filter(|_| inside.at_end())
}

fn kind_of_file(at: &mut Cursor, scene: Scene) -> Option<Paths> {
    concept(at, scene.context).map(Paths::of)
}

/// "anything", "files", "the code"
fn general(at: &mut Cursor, scene: Scene) -> Option<Paths> {
    if at.sees(p!("[source] code")) && !at.sees(p!("[source] code <in>")) {
        // In "fix the tests, don't change the code" the tests are not code.
        let is_clear = !at.is_near(p!("test*"));
        return (is_clear && at.eat(p!("[source] code [file*]")))
            .then(|| Paths::of(vec![floating(SOURCE_FILES, scene.context)]));
    }
    let is_files =
        p!("[runtime|generated|mirrored|synced|deployed|raw|input] (artifacts|outputs|assets|copies|sources
         |data|content|config*|scripts|templates|docs|documents)");
    if at.attempt(|at| at.need(is_files).filter(|()| at.sees(p!("<in>")))).is_some() {
        return Some(Paths::everything(scene));
    }
    // "the expected output in `tests/golden/`"
    let in_folder = at.attempt(|at| {
        let words = at.skip_until(p!("<in>|<and>|<condition>|to|of|for|with"));
        let place = at.ahead().get(1).filter(|place| at.sees(p!("<in>")) && place.kind == Kind::Code)?;
        let is_folder = literal(place, scene.context)?.iter().all(|glob| glob.ends_with("/**"));
        let is_plain = |word: &Token| {
            word.kind == Kind::Word && !p!("new|other|unused|unrelated|large|duplicate").has(word.text)
        };
        (is_folder && words.len() <= 3 && words.iter().all(is_plain) && holds_files(words, place))
            .then_some(())
    });
    if in_folder.is_some() {
        return Some(Paths::everything(scene));
    }
    at.need(p!(
        "[other] (anything|everything|ones|those|file*|contents|[source] code) [else]|repo|repository|codebase"
    ))?;
    Some(Paths::everything(scene))
}

/// "the following files: `a`, `b`"
fn announced(at: &mut Cursor, scene: Scene) -> Option<Paths> {
    at.need(p!("[these|those|following] {generated|protected|file*|folder*|directory*|path*|and|or} {:}"))?;
    spelled(at, scene)
}

/// "`dist/`", "the `.env` files"
fn spelled(at: &mut Cursor, scene: Scene) -> Option<Paths> {
    let mut globs = at.take(|token| literal(token, scene.context))?;
    // "`.ungram` files" are those with that ending.
    if let [name] = globs.as_mut_slice()
        && name.starts_with('.')
        && !name.starts_with(".env")
        && name != ".changeset"
        && !name.contains('/')
        && at.sees(p!("file*"))
    {
        name.insert(0, '*');
    } else if at.sees(p!("files")) {
        // "`CHANGELOG.md` files" are all of that name.
        let name = at.back().peek()?.text;
        if !name.contains(['/', '*']) && is_file_name(name) && !name.starts_with('.') {
            globs = vec![floating(name, scene.context)];
        }
    }
    at.eat(p!(
        "folder*|directory*|dir*|file*|package|module|crate|tree|submodule|content*|sources|inputs|output*
             |secrets|keystore*"
    ));
    at.eat(p!("contents"));
    let mut except = Vec::new();
    // `.env` stands for its variants too, but not for the template that is there to be read.
    if let [glob] = globs.as_slice()
        && let Some(folder) = glob.trim_end_matches(['*', '.']).strip_suffix(".env")
        && (folder.is_empty() || folder.ends_with("**/"))
    {
        except.push(format!("{folder}.env.{{example,sample,template}}"));
        globs = vec![format!("{folder}.env"), format!("{folder}.env.*")];
    }
    Some(Paths { except, ..Paths::of(globs) })
}

/// "the migrations folder", "this directory"
fn named_folder(at: &mut Cursor, scene: Scene) -> Option<Paths> {
    if !scene.context.folder.is_empty() && at.eat(p!("this (folder|directory|package)")) {
        return (scene.topic)().or_else(|| Some(Paths::everything(scene)));
    }
    let name = at.take(plain_name)?;
    let is_plural = at.sees(p!("folders|directories|dirs"));
    let is_folder = at.eat(p!("folder*|directory*|dir*"));
    let is_file = !is_folder && at.eat(p!("file*"));
    (is_folder || is_file || at.eat(p!("package|module|crate|app|service"))).then_some(())?;
    let mut found = namesakes(name, scene);
    found.retain(|real| if real.ends_with('/') { !is_file } else { !is_folder });
    match found.as_slice() {
        [] if is_folder
            && !is_plural
            && !p!("root|home|parent|current|working|project|repo|same|wrong|output|source").has(name) =>
        {
            Some(Paths::of(vec![anchored(&format!("{name}/"), scene.context)]))
        }
        [] | [_, _, ..] if !is_folder => None,
        [] => None,
        found => Some(Paths::of(globs_of(found, scene.context))),
    }
}

/// "components", "renderer code": a part of the program that has a folder of its name.
pub fn area(at: &mut Cursor, scene: Scene) -> Option<Paths> {
    at.eat(p!("<the>"));
    let found = folders_named(at.take(plain_name)?, scene)?;
    at.eat(p!("code|file*|layer|logic|package|module|crate"));
    Some(found)
}

/// The folders of this name, in the singular or plural.
pub fn folders_named(name: &str, scene: Scene) -> Option<Paths> {
    let mut folders = namesakes(name, scene);
    folders.retain(|real| real.ends_with('/'));
    (!folders.is_empty()).then(|| Paths::of(globs_of(&folders, scene.context)))
}

/// "the frontend", where the repository has one.
fn bare_name(at: &mut Cursor, scene: Scene, sense: Sense) -> Option<Paths> {
    let name = at.take(plain_name)?;
    let always_a_folder =
        p!("src|vendor|dist|frontend|backend|scripts|infra|terraform|examples|assets|templates|legacy
         |third_party|locales
         |translations|protos|benchmarks");
    let seldom_a_folder =
        p!("api|interface|data|database|db|production|prod|main|master|git|secrets|types|state|logic");
    let is_place = always_a_folder.has(name) || (sense == Sense::Place && !seldom_a_folder.has(name));
    if !is_place || sense == Sense::Doubtful {
        return None;
    }
    at.eat(p!("code"));
    let (folders, files): (Vec<_>, Vec<_>) =
        namesakes(name, scene).into_iter().partition(|real| real.ends_with('/'));
    let found = if folders.is_empty() && files.len() == 1 { files } else { folders };
    (!found.is_empty()).then(|| Paths::of(globs_of(&found, scene.context)))
}

/// "anything ending in `.pem`", "SQL files"
fn described(at: &mut Cursor, scene: Scene) -> Option<Paths> {
    if at.eat(p!("(anything|file*) ([that] (end~*) (in|with)|with [the] (extension|suffix))")) {
        return at.list(|at| at.take(|token| extension(token, scene.context))).map(Paths::of);
    }
    if at.eat(p!("(anything|file*) (matching|named|called|like|such as)")) {
        return at.list(|at| spelled(at, scene)).map(Paths::union);
    }
    let glob = language(at, scene.context)?;
    at.need(p!("[source] file*|code"))?;
    Some(Paths::of(vec![glob]))
}

fn pronoun(at: &mut Cursor, scene: Scene) -> Option<Paths> {
    at.need(p!("it|them|there|(this|that|these|those) [generated] [file*|folder*|directory*|package]
         |this (generated|legacy|vendored|deprecated) code"))?;
    (scene.topic)()
}

/// Reads the "in `src/`" of "files in `src/`" and "the migrations under `db/migrate/`".
fn narrowed(at: &mut Cursor, scene: Scene, outer: &Paths, name: &[Token]) -> Option<Paths> {
    at.need(p!("[that (is|are|live*)|located] (<in>|of|at)"))?;
    let place =
        Paths::union(at.list(|at| at.need(p!("<the>")).and_then(|()| head(at, scene, Sense::Place)))?);
    let is_spelled = name.iter().any(|word| word.kind == Kind::Code);
    let is_generated = outer.generated || p!("generated|auto_generated").occurs_in(name);
    let is_all = outer.is_everything(scene) || (is_generated && !is_spelled);
    let is_called_so = |folder: &str| {
        !is_spelled
            && name
                .iter()
                .any(|word| word.text.get(..4).is_some_and(|stem| folder.contains(&stem.to_lowercase())))
    };
    let mut globs = Vec::new();
    for glob in &place.globs {
        match glob.strip_suffix("**") {
            _ if is_all || is_called_so(glob) => globs.push(glob.clone()),
            Some(folder) => globs.extend(outer.globs.iter().filter_map(|own| match own.contains('/') {
                true => own.starts_with(folder).then(|| own.clone()),
                false => Some(format!("{folder}**/{own}")),
            })),
            None => return None,
        }
    }
    (!globs.is_empty()).then_some(Paths { globs, generated: outer.generated || place.generated, ..place })
}

fn plain_name<'a>(token: &Token<'a>) -> Option<&'a str> {
    let is_name = token.text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let is_grammar =
        p!("this|that|these|those|other|another|same|new|whole|entire|one|which|following|and|or|in|to");
    (is_name && token.kind != Kind::Mark && token.text.len() > 1 && !is_grammar.has(token.text))
        .then_some(token.text)
}

/// The files and folders of this name, in the singular or plural.
pub fn namesakes<'a>(name: &str, scene: Scene<'a>) -> Vec<&'a str> {
    let other_number = name.strip_suffix('s').map_or_else(|| format!("{name}s"), str::to_owned);
    let named = |name: &str| -> Vec<&'a str> {
        let is_ours = |real: &&str| real.starts_with(scene.context.folder) && !real.contains("node_modules/");
        scene.context.tree.namesakes(name).filter(is_ours).collect()
    };
    Some(named(name)).filter(|found| !found.is_empty()).unwrap_or_else(|| named(&other_number))
}
