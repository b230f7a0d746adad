//! git commands that write the paths they are given.

use rulekeep_core::intent::{Content, Touch};

use super::super::patching::{self, patches_in, stripped};
use super::super::{Call, Exit};
use super::{ask, top, unknown};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::patch::FilePatch;
use crate::view::{Change, join};

/// Asks git for a list that ends in `-z`, narrowed to `paths`.
fn listed(reader: &mut Reader, args: &[&str], paths: &[&str]) -> Option<Vec<String>> {
    let known: Vec<_> = paths.iter().copied().filter(|path| is_known(path)).collect();
    if known.len() < paths.len() {
        reader.unknown("a path given to git is only known when the command runs");
        if known.is_empty() {
            return Some(Vec::new());
        }
    }
    let text = ask(reader, &[args, &["--"], &known].concat())?;
    Some(text.split_terminator('\0').map(str::to_owned).collect())
}

/// Without an answer from git, the paths as they are spelled are what the command means to change.
fn unanswered(reader: &mut Reader, call: &Call, paths: &[&str], touch: fn(&mut Reader, &str)) -> Exit {
    for path in paths {
        if reader.kind(path, false) == Some(crate::world::Kind::File) {
            touch(reader, path);
        }
    }
    unknown(reader, call)
}

pub fn rm(reader: &mut Reader, call: &Call) -> Exit {
    let (options, paths) = call.parse("r cached n|dry-run pathspec-from-file=");
    if options.has("dry-run") {
        return Exit::unsure();
    }
    let index_moved = std::mem::replace(&mut reader.view.index_moved, true);
    let files = (!paths.is_empty()).then(|| listed(reader, &["ls-files", "-z"], &paths)).flatten();
    let Some(files) = files.filter(|files| !files.is_empty() || !index_moved) else {
        return unanswered(reader, call, &paths, |reader, path| reader.remove(path));
    };
    if !options.has("r")
        && paths.iter().any(|path| reader.kind(path, false) == Some(crate::world::Kind::Folder))
    {
        return Exit::unsure();
    }
    // With `--cached` the file stays on disk until the commit, which is judged by what it holds.
    if options.has("cached") || index_moved {
        reader.recheck("`git rm` changes the index");
    }
    files.iter().filter(|_| !options.has("cached")).for_each(|file| reader.remove(file));
    Exit::unsure()
}

/// Makes files as they are in `source`, or in the index. With `removes`, files that are not there go.
fn bring_back(reader: &mut Reader, call: &Call, source: Option<&str>, paths: &[&str], removes: bool) -> Exit {
    let is_committed = source.is_none_or(|source| source == "HEAD" || source == "@");
    let view = &reader.view;
    let is_outdated = match source {
        None => view.index_moved || view.head_moved,
        Some(source) => {
            source.starts_with('-')
                || (view.head_moved && (source.starts_with("HEAD") || source.starts_with('@')))
        }
    };
    if view.remotes_moved || view.stale {
        reader.recheck("earlier commands may change what git brings back");
    }
    let diff = [
        "diff",
        "--name-status",
        "-z",
        "--no-renames",
        "--no-relative",
        "--no-ext-diff",
        "--ignore-submodules",
    ];
    let args: Vec<_> = diff.into_iter().chain(source).collect();
    let answer = (!is_outdated).then(|| top(reader).zip(listed(reader, &args, paths))).flatten();
    let Some((top, fields)) = answer else {
        return unanswered(reader, call, if is_committed { &[] } else { paths }, |reader, path| {
            reader.write_unknown(path)
        });
    };
    for [status, name] in fields.as_chunks().0 {
        let file = join(&top, name);
        if status == "A" {
            removes.then(|| reader.remove(&file));
        } else if let Some(path) = reader.path_to_change(&file) {
            reader.report(Touch::Replace, &path, None, is_committed.then_some(Content::Committed));
            reader.view.change(path, Change::Write(HOLE.into()));
        }
    }
    reader.view.index_moved |= source.is_some();
    Exit::status(None)
}

pub fn checkout(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) =
        call.parse("b|B|orphan= f|force p|patch 2|3|ours|theirs no-overlay pathspec-from-file=");
    let before = options.separator.map(|separator| options.operands.partition_point(|at| *at < separator));
    let is_path = |reader: &mut Reader, word: &str| {
        reader.kind(word, false).is_some()
            && (word == "."
                || ask(
                    reader,
                    &["rev-parse", "-q", "--verify", "--end-of-options", &format!("{word}^{{commit}}")],
                )
                .is_none())
    };
    let (source, paths) = match (before, &operands[..]) {
        _ if options.has("patch pathspec-from-file") => return unknown(reader, call),
        (_, []) if options.has("force") => (Some("HEAD"), &[][..]),
        (_, []) => return Exit::status(None),
        _ if options.has("orphan") => return unknown(reader, call),
        (Some(0), paths) => (None, paths),
        (None, paths @ [first, ..]) if is_path(reader, first) => (None, paths),
        (_, [source, paths @ ..]) if !paths.is_empty() => (Some(*source), paths),
        _ => return unknown(reader, call),
    };
    bring_back(reader, call, source, paths, options.has("no-overlay") || paths.is_empty())
}

pub fn restore(reader: &mut Reader, call: &Call) -> Exit {
    let (options, paths) = call.parse("s|source= S|staged W|worktree p|patch overlay pathspec-from-file=");
    if options.has("staged") && !options.has("worktree") {
        reader.view.index_moved = true;
        return if options.has("source") { unknown(reader, call) } else { Exit::status(None) };
    }
    if paths.is_empty() || options.has("patch") {
        return unknown(reader, call);
    }
    let source = options.value("source").or(options.has("staged").then_some("HEAD"));
    bring_back(reader, call, source, &paths, !options.has("overlay"))
}

pub fn reset(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("hard merge keep");
    let target = operands.first().copied().unwrap_or("HEAD");
    let stays = target == "HEAD" || target == "@" || reader.kind(target, false).is_some();
    if !options.has("hard") {
        reader.view.index_moved = true;
        return if stays && !options.has("merge keep") { Exit::unsure() } else { unknown(reader, call) };
    }
    // Going back in one's own history undoes commits. Going to another branch brings in others' work,
    // so there only the uncommitted changes that get lost count.
    let is_own_history = target.starts_with("HEAD") || target.starts_with("@~") || target.starts_with("@^");
    let exit = bring_back(
        reader,
        call,
        Some(if is_own_history && !target.contains("@{") { target } else { "HEAD" }),
        &[],
        true,
    );
    if stays { exit } else { unknown(reader, call) }
}

pub fn clean(reader: &mut Reader, call: &Call) -> Exit {
    let (options, paths) = call.parse("f|force d x X n|dry-run q|quiet i|interactive e|exclude=");
    if options.has("dry-run") {
        return Exit::unsure();
    }
    let mut args = vec!["clean", "--dry-run"];
    args.extend(
        [("d", "-d"), ("x", "-x"), ("X", "-X")]
            .into_iter()
            .filter(|(name, _)| options.has(name))
            .map(|(_, flag)| flag),
    );
    args.extend(options.values("exclude").flat_map(|glob| ["--exclude", glob]));
    let is_current = !reader.view.index_moved && !reader.view.head_moved;
    let Some(text) = is_current.then(|| ask(reader, &[&args[..], &["--"], &paths].concat())).flatten() else {
        return unknown(reader, call);
    };
    for name in text.lines().filter_map(|line| line.strip_prefix("Would remove ")) {
        reader.remove(if name.starts_with('"') { HOLE } else { name.trim_end_matches('/') });
    }
    Exit::unsure()
}

pub fn stash(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) =
        call.parse("m|message= u|include-untracked a|all k|keep-index p|patch S|staged");
    let paths = match operands[..] {
        ["list" | "show" | "drop" | "clear" | "create" | "store", ..] => return Exit::unsure(),
        _ if options.has("all patch staged") => return unknown(reader, call),
        [] | ["save", ..] => &[][..],
        ["push", ref paths @ ..] => paths,
        ref paths if options.separator.is_some() => paths,
        _ => return unknown(reader, call),
    };
    if options.has("include-untracked") {
        let paths = if paths.is_empty() { &[":/"] } else { paths };
        let Some(files) = listed(reader, &["ls-files", "-z", "--others", "--exclude-standard"], paths) else {
            return unknown(reader, call);
        };
        files.iter().for_each(|file| reader.remove(file));
    }
    bring_back(reader, call, (!options.has("keep-index")).then_some("HEAD"), paths, true);
    Exit::unsure()
}

pub fn apply(reader: &mut Reader, call: &Call) -> Exit {
    let (options, files) = call.parse(
        "p= C= R|reverse check stat numstat summary apply cached directory= include= exclude= whitespace=",
    );
    if options.has("check stat numstat summary") && !options.has("apply") {
        return Exit::unsure();
    }
    if options.has("cached") {
        return unknown(reader, call);
    }
    if options.has("reject 3 3way") {
        reader.recheck("a patch that does not fit leaves other files");
    }
    let count = options.value("p").and_then(|count| count.parse().ok()).unwrap_or(1);
    let top = top(reader).unwrap_or_default();
    for file in if files.is_empty() { vec!["-"] } else { files } {
        for patch in patches_in(reader, file, options.has("reverse")) {
            let relative =
                |name: &String| join(options.value("directory").unwrap_or(""), stripped(name, count));
            let name = patch.new.as_ref().or(patch.old.as_ref()).map(relative).unwrap_or_default();
            let mut filters = options.flags.iter().filter(|flag| matches!(flag.name, "include" | "exclude"));
            let deciding =
                filters.find(|flag| reader.wildcard_matches(flag.value.unwrap_or(""), &name) == Some(true));
            let place = |name: &String| join(if patch.is_git { &top } else { "" }, &relative(name));
            if deciding.map_or(!options.has("include"), |flag| flag.name == "include") {
                patching::apply(
                    reader,
                    FilePatch {
                        old: patch.old.as_ref().map(place),
                        new: patch.new.as_ref().map(place),
                        ..patch
                    },
                );
            }
        }
    }
    Exit::status(None)
}
