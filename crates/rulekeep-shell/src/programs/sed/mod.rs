//! sed: its script is parsed for the files it touches, and run where the result matters.

mod parse;
mod run;

use super::in_place::InPlace;
use super::{Call, Exit, filters};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::regex::Dialect;
pub use parse::Script;

const SED: &str = "I|i|in-place? e|expression= f|file= n|silent|quiet r|E|regexp-extended s|separate z|null-data \
    l|line-length= follow-symlinks";

pub fn sed(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(SED);
    let mut operands = &operands[..];
    let mut suffix = options.value("in-place").unwrap_or("");
    // On macOS the suffix is a word of its own: `sed -i '' …`.
    let flag = options.flags.iter().find(|flag| flag.name == "in-place" && flag.value.is_none());
    if let (Some(flag), Some(&first)) = (flag, operands.first())
        && options.operands[0] == flag.at + 1
        && (first.is_empty() || (first.starts_with('.') && !options.has("expression file")))
    {
        (suffix, operands) = (first, &operands[1..]);
    }
    let mut pieces: Vec<_> = options.values("expression").map(str::to_owned).collect();
    pieces.extend(options.values("file").map(|file| reader.text_of(file).unwrap_or_else(|| HOLE.into())));
    if pieces.is_empty() {
        pieces.extend(operands.split_off_first().map(|script| (*script).to_owned()));
    }
    let source = pieces.join("\n");
    let dialect = if options.has("regexp-extended") { Dialect::Extended } else { Dialect::Basic };
    let script = Script::parse(&source, dialect);
    match &script {
        Some(script) if !script.runs_commands && !call.has_open_argument() => {}
        _ => reader.unknown("a sed script may write files or run commands"),
    }
    if let Some(script) = &script {
        script.reads.iter().for_each(|file| reader.read_file(file));
        script.writes.iter().for_each(|file| reader.write_unknown(file));
    }
    let mut script = script.filter(|_| is_known(&source));
    script.iter_mut().for_each(|script| script.takes_whole_text = options.has("null-data"));
    let quiet = options.has("quiet");
    if options.has("in-place") {
        let edit = InPlace {
            script: script.as_ref(),
            quiet,
            backup_suffix: suffix,
            follows_links: options.has("follow-symlinks"),
        };
        let all_there = operands.iter().all(|file| reader.kind(file, true).is_some());
        operands.iter().for_each(|file| edit.edit(reader, file));
        return Exit::ok_if(all_there && script.is_some());
    }
    let text = filters::input(reader, operands);
    let output =
        script.filter(|_| super::is_needed(reader)).and_then(|script| script.run(reader, &text, quiet));
    output.map_or_else(Exit::unsure, Exit::printed)
}
