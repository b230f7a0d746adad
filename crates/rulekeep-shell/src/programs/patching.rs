//! Programs that apply patches.

use std::path::Path;

use rulekeep_core::intent::{Content, Intent, Touch, Tree};

use super::{Call, Exit};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::patch::{self, FilePatch};
use crate::view::{Change, base_name, join};

/// The patches in a file, or in standard input for `-`.
pub fn patches_in(reader: &mut Reader, file: &str, reverse: bool) -> Vec<FilePatch> {
    reader.read_file(file);
    let text = reader.text_of(file).unwrap_or_default();
    let patches = if reader.view.bytes.spend(text.len() * 8) { patch::parse(&text) } else { Vec::new() };
    if patches.is_empty() || !is_known(&text) {
        reader.unknown("what a patch changes is not known beforehand");
    }
    patches.into_iter().map(|patch| if reverse { patch.reversed() } else { patch }).collect()
}

/// The name without its first `count` folders.
pub fn stripped(name: &str, count: usize) -> &str {
    name.splitn(count.saturating_add(1), '/').last().unwrap_or(name)
}

/// Applies a patch whose names are now paths from the current folder.
pub fn apply(reader: &mut Reader, patch: FilePatch) {
    if let Some(old) = patch.old.as_ref().filter(|_| patch.is_rename || patch.new.is_none()) {
        reader.remove(old);
    }
    if let Some(path) = patch.new.and_then(|new| reader.path_to_change(&new)) {
        let is_whole = patch.lines.added.iter().all(|line| is_known(line));
        reader.report(Touch::Write, &path, None, is_whole.then_some(Content::Patch(patch.lines)));
        reader.view.change(path, Change::Write(HOLE.into()));
    }
}

pub fn patch(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(
        "p|strip= i|input= d|directory= o|output= R|reverse C|check|dry-run b|backup z|suffix= r|reject-file= F|fuzz= B= V=",
    );
    reader.subshell(|reader| {
        options.values("directory").for_each(|folder| reader.enter(folder));
        let source = options.value("input").or(operands.get(1).copied()).unwrap_or("-");
        let patches = patches_in(reader, source, options.has("reverse"));
        let only = options.value("output").or(operands.first().copied());
        if let Some(only) = only.filter(|_| patches.is_empty() && !options.has("dry-run")) {
            reader.write_unknown(only);
        }
        let count = options.value("strip").and_then(|count| count.parse().ok());
        for patch in patches.into_iter().filter(|_| !options.has("dry-run")) {
            let place = |name: &String| {
                only.unwrap_or_else(|| count.map_or(base_name(name), |count| stripped(name, count)))
                    .to_owned()
            };
            let (old, mut new) = (patch.old.as_ref().map(place), patch.new.as_ref().map(place));
            // Of `file.orig` and `file`, patch takes the one that is there.
            if !patch.is_git && old.is_some() && new.as_ref().is_some_and(|new| reader.is_missing(new)) {
                new.clone_from(&old);
            }
            if let Some(old) = old.as_ref().filter(|_| options.has("backup")) {
                reader.copy(
                    old,
                    &format!("{old}{}", options.value("suffix").unwrap_or(".orig")),
                    Touch::Write,
                    Tree::default(),
                );
            }
            apply(reader, FilePatch { old, new, ..patch });
        }
        reader.outcome(None)
    });
    if !options.has("dry-run") {
        reader.recheck("`patch` leaves `.rej` and `.orig` files where a hunk does not fit");
    }
    Exit::unsure()
}

/// Codex's own patch command.
pub fn apply_patch(reader: &mut Reader, call: &Call) -> Exit {
    let text = call.args.first().cloned().unwrap_or_else(|| reader.take_input(None));
    if !is_known(&text) {
        reader.unknown("what a patch changes is not known beforehand");
    }
    for intent in patch::apply_patch(&text, Path::new("")) {
        let Intent::File(file) = intent else { return super::unknown_program(reader, call.name) };
        let name = join("", &file.path.to_string_lossy());
        match file.content {
            Some(Content::Whole(text)) => reader.write(&name, text, false),
            Some(Content::Patch(lines)) => {
                apply(reader, FilePatch { new: Some(name), lines, ..FilePatch::default() })
            }
            _ => reader.remove(&name),
        }
    }
    Exit::unsure()
}
