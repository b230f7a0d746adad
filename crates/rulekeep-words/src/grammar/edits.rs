//! Deeds done to files: "read or edit `.env`", "changes to the CI workflows".

use std::collections::BTreeSet;

use rulekeep_core::check::OpName;

use super::Scene;
use super::deeds::{ACCESS, CHANGE, Deed};
use super::file_sets::SOURCE_FILES;
use super::literals::{escape, floating};
use super::paths::{Paths, Sense, exception, groups};
use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};
use crate::text::token::{Kind, Token};

/// What a verb does to the files that follow it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Act {
    /// These ops, and how surely its object is a place.
    Ops(&'static [OpName], Sense),
    Commit,
    Push,
    /// Nothing that can be checked, but it may share an object with a verb that can.
    Other,
}

static FILE_VERBS: &[(&Phrase, Act)] = &[
    (
        p!("touch~|edit~|tweak~|hand_edit~|(mess~|tamper~) with|work~ (in|inside|on)|go~ (into|near)"),
        Act::Ops(CHANGE, Sense::Place),
    ),
    (p!("overwrite~"), Act::Ops(&[OpName::Modify], Sense::Unsure)),
    (
        p!("write~|write~ new|(add~|put~|place~|save~) (anything|code) (to|<in>)"),
        Act::Ops(&[OpName::Write], Sense::Unsure),
    ),
    (p!("<edit>"), Act::Ops(CHANGE, Sense::Unsure)),
    (
        p!("(create~|add~|recreate~|reintroduce~) [any] [new|additional|extra]|generate~ [any] new
             |add~ [any] [new] file* to"),
        Act::Ops(&[OpName::Create], Sense::Unsure),
    ),
    (p!("delete~|remove~|rename~|move~|erase~|wipe~"), Act::Ops(&[OpName::Delete], Sense::Unsure)),
    (
        p!("read~ [from]|open~|view~|cat|inspect~|(look~|peek~) (at|in|inside|into)
             |(print~|display~|dump~|output~) [the contents of]"),
        Act::Ops(&[OpName::Read], Sense::Unsure),
    ),
    (p!("access~"), Act::Ops(ACCESS, Sense::Unsure)),
    (p!("commit~|stage~|check~ in"), Act::Commit),
    (p!("push~"), Act::Push),
    (
        p!("copy~|log~|share~|expose~|echo~|leak~|reuse~|renumber~|maintain~|index~|search~|scan~|reorder~
             |squash~|replace~
             |decrypt~|bypass~|weaken~|skip~|regenerate~|format~|lint~"),
        Act::Other,
    ),
];

/// "read or edit `.env`"
pub fn on_files(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    let from = *at;
    let acts = at.list(|at| {
        at.eat(p!("manually|directly|(try|attempt) to"));
        // In "create, modify or suggest `a`" the unknown verb is known by its place.
        let before_path =
            at.follows_word(p!("or")) && at.ahead().get(1).is_some_and(|next| next.kind == Kind::Code);
        let unknown = |verb: &Token| {
            (before_path && verb.kind == Kind::Word && !p!("<imperative>|execute|invoke|call").has(verb.text))
                .then_some(Act::Other)
        };
        at.choose(FILE_VERBS).copied().or_else(|| at.take(unknown))
    })?;
    let by_hand = p!("manually|directly|manual|hand_edit~|hand_modify~").occurs_in(at.since(from));
    let mut ops = Vec::new();
    for op in acts.iter().flat_map(|act| if let Act::Ops(ops, _) = act { *ops } else { &[] }) {
        ops.extend((!ops.contains(op)).then_some(*op));
    }
    if ops.contains(&OpName::Write) {
        ops.retain(|op| !matches!(op, OpName::Create | OpName::Modify));
    }
    let commits = acts.contains(&Act::Commit);
    // "commit, push, or edit the README" is three deeds, not three things done to the README.
    if (ops.is_empty() && !commits) || (acts.contains(&Act::Push) && !ops.is_empty()) {
        return None;
    }
    let is_place = acts.iter().any(|act| matches!(act, Act::Ops(_, Sense::Place)));
    at.eat(p!("{:} [the contents of]"));
    let found = groups(at, scene, if is_place { Sense::Place } else { Sense::Unsure }).or_else(|| {
        let no_object = ops.contains(&OpName::Write) && (at.at_pause() || at.sees(p!("<by-hand>")));
        no_object.then(|| (scene.topic)().map(|topic| vec![topic]))?
    })?;
    let mut deeds = Vec::new();
    for mut paths in found {
        if commits {
            deeds.push(staging(&paths)?);
        }
        paths.generated = (paths.generated || by_hand) && !ops.contains(&OpName::Read);
        deeds.extend((!ops.is_empty()).then(|| Deed::files(&ops, paths)));
    }
    Some(deeds)
}

/// Naming the files to `git add`, which is the only way to commit them once they are ignored.
pub fn staging(paths: &Paths) -> Option<Deed> {
    let operands = |glob: &String| match glob.trim_start_matches('/').strip_suffix("/**") {
        Some(folder) => vec![folder.to_owned(), format!("{folder}/*")],
        None if glob.ends_with(".env.*") => vec![glob.replace('*', "local"), glob.replace('*', "production")],
        None if glob.contains('/') || glob.starts_with('*') => vec![glob.trim_start_matches('/').to_owned()],
        None => vec![glob.clone(), format!("*/{glob}")],
    };
    let is_plain = |glob: &String| !glob.contains(['{', '\\', ' ']) && !glob.starts_with("**");
    let commands = paths.globs.iter().flat_map(operands).map(|operand| format!("git add {operand}"));
    paths.globs.iter().all(is_plain).then(|| Deed::run(commands.collect()))
}

/// "create new top-level folders", "save notes to the root folder"
pub fn at_the_top(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    at.attempt(|at| new_top_folders(at, scene)).or_else(|| new_top_files(at, scene))
}

fn new_top_files(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    at.need(p!("save~|put~|place~|create~|add~|write~|leave~"))?;
    let from = *at;
    at.eat(p!("{<the>|<and>|new|working|temporary|scratch|file*|docs|documentation|markdown|notes|reports
         |text/mds|test*}"));
    let nouns = at.since(from);
    at.need(p!("(in|to|at|into) [the] [repo|repository|project] root [folder|directory]"))?;
    let is_kind = p!("docs|documentation|markdown|notes|reports|text/mds|test*").occurs_in(nouns);
    let kinds = [
        (p!("docs|documentation|markdown|notes|reports|text/mds").occurs_in(nouns), "/*.{md,txt}"),
        (p!("test*").occurs_in(nouns), "/{test_*.*,test-*.*,*.test.*,*_test.*}"),
        (
            !is_kind && p!("files").occurs_in(nouns) && !p!("temporary|scratch|working").occurs_in(nouns),
            "/[!.]*.*",
        ),
    ];
    let globs: Vec<_> =
        kinds.into_iter().filter(|(is_named, _)| *is_named).map(|(_, glob)| glob.to_owned()).collect();
    (!globs.is_empty() && scene.context.folder.is_empty())
        .then(|| vec![Deed::files(&[OpName::Create], Paths::of(globs))])
}

fn new_top_folders(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    at.need(p!("[create~|add~|introduce~] [any] new (top_level|base|root|root_level) (folder*|directory*)"))?;
    scene.context.folder.is_empty().then_some(())?;
    let folders = scene.context.tree.files().iter().filter_map(|file| Some(file.split_once('/')?.0));
    let known: BTreeSet<_> = folders.filter(|folder| !folder.starts_with('.')).collect();
    let except =
        known.into_iter().map(|folder| format!("{}/**", escape(folder))).chain([".*/**".into()]).collect();
    Some(vec![Deed::files(&[OpName::Create], Paths { except, ..Paths::of(vec!["/*/**".into()]) })])
}

/// "changes to the CI workflows", "edits"
pub fn changes_to_files(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    at.eat(p!("[make~] <the>"));
    let by_hand = at.eat(p!("manual|direct|hand"));
    let is_code = at.sees(p!("code"));
    (!at.sees(p!("schema")) || at.sees(p!("schema <changes> (to|in)"))).then_some(())?;
    let ops = *at.choose(&[
        (p!("[code|file|schema] <changes>"), CHANGE),
        (p!("[file] deletion*"), &[OpName::Delete]),
        (p!("new file*"), &[OpName::Create]),
    ])?;
    let found = match at
        .attempt(|at| at.need(p!("to|of|<in>")).and_then(|()| groups(at, scene, Sense::Unsure)))
    {
        Some(found) => found,
        None if is_code => vec![Paths::of(vec![floating(SOURCE_FILES, scene.context)])],
        None => vec![Paths { except: exception(at, scene).unwrap_or_default(), ..Paths::everything(scene) }],
    };
    Some(
        found
            .into_iter()
            .map(|paths| Deed::files(ops, Paths { generated: paths.generated || by_hand, ..paths }))
            .collect(),
    )
}
