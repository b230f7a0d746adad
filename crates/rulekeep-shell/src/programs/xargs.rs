//! xargs and GNU parallel.

use super::listing::fill_placeholders;
use super::{Call, Exit};
use crate::escapes;
use crate::eval::Reader;
use crate::holes::HOLE;

const XARGS: &str = "+ 0|null a|arg-file= d|delimiter= E= e|eof? I= J= i|replace? L= l|max-lines? n|max-args= \
    P|max-procs= r|no-run-if-empty s|max-chars=";

pub fn xargs(reader: &mut Reader, call: &Call) -> Exit {
    let (options, _) = call.parse(XARGS);
    let echo = ["echo".to_owned()];
    let command = Some(call.tail(&options)).filter(|command| !command.is_empty()).unwrap_or(&echo);
    let file = options.value("arg-file").unwrap_or("-");
    reader.read_file(file);
    let text = reader.text_of(file).unwrap_or_default();
    let text = if reader.view.bytes.spend(text.len() * 16) { &text } else { HOLE };
    let mark = options
        .value("I")
        .or(options.value("J"))
        .or(options.has("replace").then(|| options.value("replace").unwrap_or("{}")));
    let delimiter = options.value("delimiter").and_then(|text| escapes::decode(text).chars().next());
    let per_line = options.has("L max-lines");
    let rows: Vec<Vec<String>> = match delimiter.or(options.has("null").then_some('\0')) {
        Some(delimiter) => text.split_terminator(delimiter).map(|item| vec![item.to_owned()]).collect(),
        None if mark.is_some() || per_line => text
            .lines()
            .map(|line| words(line.trim_start(), per_line))
            .filter(|row| !row.is_empty())
            .collect(),
        None => words(text, true).into_iter().map(|word| vec![word]).collect(),
    };
    let size = options
        .value("max-args")
        .or(options.value("L"))
        .and_then(|size| size.parse().ok())
        .filter(|size| *size > 0);
    let size = if mark.is_some() { 1 } else { size.unwrap_or(if per_line { 1 } else { usize::MAX }) };
    let runs_empty = rows.is_empty() && mark.is_none() && !options.has("no-run-if-empty");
    let mut outcome = reader.outcome(Some(true));
    for batch in rows.chunks(size).map(<[_]>::concat).chain(runs_empty.then(Vec::new)) {
        let Some(argv) = with_items(reader, command, mark, &batch) else { return Exit::unsure() };
        let next = reader.without_input(|reader| reader.spawn(&argv, None));
        // Of unknown input there may be none, and then the command never ran.
        outcome = if outcome.status() == Some(true) && !text.contains(crate::holes::is_hole) {
            next
        } else {
            reader.outcome(None)
        };
    }
    Exit::Like(outcome)
}

/// The command with the items in place of `mark`, or else at its end. `None` past the limit of work.
pub fn with_items(
    reader: &mut Reader,
    command: &[String],
    mark: Option<&str>,
    items: &[String],
) -> Option<Vec<String>> {
    let mark = mark.filter(|mark| !mark.is_empty());
    let length = items.first().map_or(0, String::len);
    let cost = command
        .iter()
        .map(|word| 64 + word.len() + mark.map_or(0, |mark| word.matches(mark).count() * length))
        .sum();
    reader.view.bytes.spend(cost);
    reader.may_enter("a command for each file").then(|| match mark {
        Some(mark) => command.iter().map(|word| word.replace(mark, &items.concat())).collect(),
        None => [command, items].concat(),
    })
}

/// Splits at blanks, minding quotes and backslashes.
fn words(text: &str, splits: bool) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            (None, '\\') => word.get_or_insert_default().extend(chars.next()),
            (None, ' ' | '\t' | '\n') if splits => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(if quote.is_some() { Some(HOLE.into()) } else { word });
    words
}

pub fn parallel(reader: &mut Reader, call: &Call) -> Exit {
    let (options, _) = call.parse("+ j|jobs= 0|null k|keep-order will-cite bar halt=");
    let mut parts = call.tail(&options).split(|word| word == ":::");
    let (command, listed) = (parts.next().unwrap_or(&[]), parts.next());
    if parts.next().is_some()
        || options.flags.iter().any(|flag| !flag.listed)
        || command.iter().any(|word| word.starts_with(":::"))
    {
        return super::unknown_program(reader, call.name);
    }
    let end = if options.has("null") { '\0' } else { '\n' };
    let items = listed.map_or_else(
        || reader.take_input(None).split_terminator(end).map(str::to_owned).collect(),
        <[_]>::to_vec,
    );
    for item in items {
        let is_plain = item.len() < 4096 && rulekeep_core::command::quote(&item) == item;
        let item = if is_plain || command.is_empty() { &item } else { HOLE };
        let Some(words) = with_items(reader, command, Some("{"), &["{".to_owned()]) else { break };
        reader.system(&fill_placeholders(&words, item).join(" "));
    }
    Exit::status(None)
}
