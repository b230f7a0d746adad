//! git commands that only read: the files they show, and their output where a later command needs it.

use rulekeep_core::intent::Tree;

use super::super::{Call, Exit, is_needed};
use super::{ask, top};
use crate::eval::Reader;
use crate::holes::HOLE;
use crate::view::join;

/// Options that we pass on to git. None writes a file or starts a program.
const HARMLESS: &str = "--name-only --name-status --cached --staged --others --modified --deleted --exclude-standard \
    --ignored --full-name --porcelain --short --relative --no-renames --show-current --abbrev-ref --no-commit-id \
    --files-with-matches --files-without-match --ignore-case --word-regexp --fixed-strings --extended-regexp --null \
    --untracked --quiet --exit-code --no-color --binary --";
const HARMLESS_LETTERS: &str = "zcomdilLwFEPIrseRpq";
const HARMLESS_STARTS: [&str; 4] = ["--diff-filter=", "--exclude=", "--untracked-files=", "--porcelain="];

/// What git prints for the command, with a hole after it if earlier steps may have changed that.
fn output(reader: &mut Reader, call: &Call, extra: &[&str]) -> Exit {
    let is_harmless = |arg: &String| match arg.strip_prefix('-') {
        Some(letters) if !letters.starts_with('-') => {
            letters.chars().all(|letter| HARMLESS_LETTERS.contains(letter))
        }
        Some(_) => {
            HARMLESS.split(' ').any(|known| known == arg)
                || HARMLESS_STARTS.iter().any(|start| arg.starts_with(start))
                || arg == "--format="
        }
        None => true,
    };
    if !reader.streams.wanted || !call.args.iter().all(is_harmless) || reader.view.head_moved {
        return Exit::unsure();
    }
    let args: Vec<_> = [call.name]
        .into_iter()
        .chain(extra.iter().copied())
        .chain(call.args.iter().map(String::as_str))
        .collect();
    let Some(text) = ask(reader, &args) else { return Exit::unsure() };
    let is_current = reader.view.is_untouched() && !reader.view.stale && !reader.view.index_moved;
    let is_about_files = !matches!(call.name, "branch" | "rev-parse" | "ls-tree" | "show");
    Exit::Own { status: None, output: if is_current || !is_about_files { text } else { text + HOLE } }
}

pub fn names(reader: &mut Reader, call: &Call) -> Exit {
    match (call.name, call.args) {
        ("rev-parse", [only]) if only == "--show-toplevel" => is_needed(reader)
            .then(|| top(reader))
            .flatten()
            .map_or_else(Exit::unsure, |top| Exit::printed(top + "\n")),
        // With any other argument, `git branch` changes branches.
        ("branch", args) if args != ["--show-current"] => Exit::unsure(),
        ("rev-parse", args) if args != ["--abbrev-ref", "HEAD"] => Exit::unsure(),
        _ => output(reader, call, &[]),
    }
}

pub fn show(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("output= p|u|patch n= S= G= L= grep= author= since= until=");
    options.values("output").for_each(|file| reader.write_unknown(file));
    let shows_text = (call.name != "log" || options.has("patch"))
        && !options.has("name-only name-status stat numstat shortstat quiet");
    for operand in operands.into_iter().filter(|_| shows_text) {
        match operand.split_once(':') {
            Some((_, path)) if !operand.starts_with(':') || !path.starts_with(['!', '(', '^', '/']) => {
                let folder = if path.starts_with('.') && path.contains("./") {
                    Some(String::new())
                } else {
                    top(reader)
                };
                folder.into_iter().for_each(|folder| reader.read_file(&join(&folder, path)));
            }
            // For a folder only the changes are shown, and which those are is not worth asking git.
            _ if reader.kind(operand, true) == Some(crate::world::Kind::File) => reader.read_file(operand),
            _ => {}
        }
    }
    if matches!(call.name, "diff" | "show" | "diff-tree") {
        output(reader, call, &["--no-ext-diff", "--no-textconv"])
    } else {
        Exit::unsure()
    }
}

pub fn grep(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("e= f= A= B= C= m= O|open-files-in-pager? max-depth=");
    if options.has("open-files-in-pager") {
        return super::unknown(reader, call);
    }
    let mut tree = Tree { skip_ignored: true, ..Tree::default() };
    let mut places = Vec::new();
    for spec in operands.into_iter().skip(usize::from(!options.has("e f"))) {
        match [":!", ":^", ":(exclude)"].iter().find_map(|sign| spec.strip_prefix(sign)) {
            Some(left_out) => tree.exclude.push(left_out.to_owned()),
            None if spec.contains(['*', '?']) => tree.include.push(spec.to_owned()),
            None if reader.kind(spec, true).is_some() => places.push(spec),
            None => {}
        }
    }
    for place in if places.is_empty() { vec!["."] } else { places } {
        let tree = reader.is_folder(place).then(|| tree.clone());
        reader.read_tree(place, tree);
    }
    output(reader, call, &["--no-textconv"])
}
