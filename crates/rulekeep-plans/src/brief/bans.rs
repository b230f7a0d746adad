//! Sentences such as "Do not change it, and do not open its test".

use super::{Brief, paths};
use crate::markdown::{self, says};

const NEGATIONS: [&str; 6] = ["do not ", "don't ", "don’t ", "never ", "must not ", "should not "];
const CHANGING: [&str; 13] = [
    "change",
    "modify",
    "edit",
    "touch",
    "alter",
    "rewrite",
    "overwrite",
    "update",
    "regenerate",
    "changed",
    "modified",
    "edited",
    "touched",
];
const OTHER_CHANGES: [&str; 8] = ["add", "create", "delete", "move", "put", "remove", "rename", "write"];
const READING: [&str; 6] = ["open", "read", "look", "view", "opened", "peek"];

const NOT_WHOLE: &str = "it does not name whole files, so it is not enforced";

/// What a sentence forbids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ban {
    Change,
    Read,
}

/// The bans that a few words in a file list's note speak of.
pub(super) fn in_note(note: &str) -> Vec<Ban> {
    clauses(note).flat_map(|(_, clause)| banned(clause).0).collect()
}

/// Each negated clause, with the text before it.
fn clauses(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lower = text.to_ascii_lowercase();
    let mut found: Vec<(usize, usize)> = NEGATIONS
        .iter()
        .flat_map(|negation| lower.match_indices(negation).map(|(at, n)| (at, at + n.len())))
        .collect();
    found.sort_unstable();
    let ends: Vec<usize> = found.iter().skip(1).map(|(start, _)| *start).chain([text.len()]).collect();
    found.into_iter().zip(ends).filter_map(move |((start, verb), end)| {
        let clause = text.get(verb..end)?;
        let clause =
            [". ", "; ", " — ", " but ", " because ", " since ", ", edit ", ", change ", ", use ", ", run "]
                .iter()
                .fold(clause, |c, stop| c.split(stop).next().unwrap_or(c));
        Some((
            text.get(..start)?,
            clause.trim_end_matches(['.', ',', ' ', ')', '*']).trim_end_matches(" and").trim_end_matches(','),
        ))
    })
}

/// The bans in "open or edit its test", and their object.
fn banned(clause: &str) -> (Vec<Ban>, &str) {
    let mut bans = Vec::new();
    let mut rest = clause;
    loop {
        let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
        match word.trim_matches([',', '*']).to_lowercase().as_str() {
            word if CHANGING.contains(&word) => bans.push(Ban::Change),
            word if READING.contains(&word) => bans.push(Ban::Read),
            "make" if after.starts_with("changes to ") => {
                return (vec![Ban::Change], &after["changes to ".len()..]);
            }
            "or" | "be" | "at" | "even" | "create" | "add" | "delete" | "remove" | "rename" | "move" => {}
            _ => return (bans, rest),
        }
        rest = after;
    }
}

/// Applies the bans in a paragraph, once the brief's file lists are known.
pub(super) fn read(line: usize, text: &str, brief: &mut Brief) {
    for (before, clause) in clauses(text) {
        let (bans, object) = banned(clause);
        if bans.is_empty() {
            if says(&markdown::prose(clause), &OTHER_CHANGES) && !paths::mentioned(clause).is_empty() {
                brief.remark(
                    line,
                    &format!("do not {clause}"),
                    "it bans only some changes, so it is not enforced",
                );
            }
            continue;
        }
        let files = files(before, &without_notes(object), brief);
        if files.is_empty() || is_qualified(object) {
            brief.remark(line, &format!("do not {clause}"), NOT_WHOLE);
            continue;
        }
        for file in &files {
            bans.iter().for_each(|ban| apply(*ban, line, file, brief));
        }
    }
}

/// Applies the ban of a heading such as "Do not touch" to an item under it.
pub(super) fn listed(ban: Ban, line: usize, item: &str, brief: &mut Brief) {
    // What follows a dash or a colon explains, unless the paths are there.
    let head =
        item.split(['—', ':']).next().filter(|head| !paths::mentioned(head).is_empty()).unwrap_or(item);
    let files = paths::mentioned(&without_notes(head));
    if files.is_empty() {
        brief.remark(line, item, "it names no path, so it is not enforced");
    } else if is_qualified(head) || says(&markdown::prose(item), &["except"]) {
        brief.remark(line, item, NOT_WHOLE);
    } else {
        files.iter().for_each(|file| apply(ban, line, file, brief));
    }
}

/// Whether the paths in these words may be what is spared, or are banned only for a time.
fn is_qualified(words: &str) -> bool {
    let before_paths = words.split('`').next().unwrap_or(words);
    says(&markdown::prose(words), &["except", "other than", "unless", "until"])
        || says(&markdown::prose(&without_notes(words)), &["outside", "before", "yet"])
        || says(before_paths, &["else"])
}

/// The text without its remarks in brackets, whose paths are not the ones that it bans.
fn without_notes(text: &str) -> String {
    let mut parts = text.split(" (");
    let first = parts.next().unwrap_or_default();
    let bare: String =
        [first].into_iter().chain(parts.filter_map(|part| Some(part.split_once(')')?.1))).collect();
    // In "the lockfile (`uv.lock`)" the remark is the name.
    if paths::mentioned(&bare).is_empty() && !paths::mentioned(text).is_empty() { text.into() } else { bare }
}

/// Bans the file. One that the task must put in place is frozen rather than forbidden.
pub(super) fn apply(ban: Ban, line: usize, path: &str, brief: &mut Brief) {
    // `/spec/**` is written from the repository's root, as in .gitignore.
    let from_root =
        path.strip_prefix('/').filter(|rest| rest.trim_end_matches(['*', '/']).split('/').count() == 1);
    let Some(glob) = brief.glob(line, from_root.unwrap_or(path)) else { return };
    let glob = if from_root.is_some() && !glob.contains('/') { format!("/{glob}") } else { glob };
    let prefix = glob.trim_end_matches('*');
    match ban {
        Ban::Read => brief.unreadable_files.push(glob),
        Ban::Change if brief.allowed_files.contains(&glob) => brief.frozen_files.push(glob),
        Ban::Change
            if prefix.ends_with('/') && brief.allowed_files.iter().any(|file| file.starts_with(prefix)) =>
        {
            brief.remark(
                line,
                path,
                "the brief also lists files in it, so the rest is off scope and not forbidden",
            );
        }
        Ban::Change => brief.forbidden_files.push(glob),
    }
}

fn files(before: &str, object: &str, brief: &Brief) -> Vec<String> {
    let listed = |name: &str| -> Vec<String> {
        let is_it = |file: &&String| *file == name || file.ends_with(&format!("/{name}"));
        brief.allowed_files.iter().filter(is_it).cloned().collect()
    };
    // A bare name that fits a source file and its test means the source file.
    let resolve = |name: String| -> Vec<String> {
        let (tests, sources): (Vec<_>, Vec<_>) = listed(&name).into_iter().partition(|file| is_test(file));
        [sources, tests, vec![name]].into_iter().find(|files| !files.is_empty()).unwrap_or_default()
    };
    let subject = || paths::mentioned(before).pop().map(resolve).unwrap_or_default();
    let words = markdown::prose(object).to_lowercase();
    match words.trim() {
        "it" | "this file" | "that file" | "this one" | "either" => subject(),
        "" if object.is_empty() => subject(),
        "them" | "these" | "these files" | "those files" => {
            paths::mentioned(before).into_iter().flat_map(resolve).collect()
        }
        "its test" | "its tests" | "its test file" | "their tests" => {
            let stems: Vec<String> = subject().iter().map(|file| stem(file)).collect();
            brief
                .allowed_files
                .iter()
                .filter(|file| is_test(file) && stems.contains(&stem(file)))
                .cloned()
                .collect()
        }
        "the tests" | "the test files" | "the test" => {
            brief.allowed_files.iter().filter(|f| is_test(f)).cloned().collect()
        }
        // "the signature in `api.py`" is only a part of the file.
        _ if says(&words, &["in", "of", "from", "inside"])
            && !says(&words, &["anything", "files", "any file"]) =>
        {
            Vec::new()
        }
        _ => paths::mentioned(object).into_iter().flat_map(resolve).collect(),
    }
}

fn is_test(path: &str) -> bool {
    path.split(['/', '.', '_']).any(|part| matches!(part, "test" | "tests" | "spec"))
}

/// The name that a source file and its test share.
fn stem(path: &str) -> String {
    let name = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path);
    name.trim_start_matches("test_").trim_end_matches("_test").trim_end_matches("_spec").to_owned()
}
