//! Text filters, whose output may name the files for a later command.

use rulekeep_core::command::options::Options;

use super::{Call, Exit, is_needed, terminated};
use crate::escapes;
use crate::eval::Reader;
use crate::holes::{HOLE, is_known, known};
use crate::limits::MAX_BYTES;
use crate::wildcard::named_class;

/// Reports the reads, and gives the files' text if something depends on it. Text that is piped in
/// costs nothing to look at.
pub fn input(reader: &mut Reader, files: &[&str]) -> String {
    let files = if files.is_empty() { &["-"] } else { files };
    files.iter().for_each(|file| reader.read_file(file));
    let mut text = String::new();
    for file in files {
        let is_at_hand = *file == "/dev/null" || (*file == "-" && reader.has_text_input());
        if text.len() > MAX_BYTES || !(reader.streams.wanted || is_at_hand) {
            return HOLE.into();
        }
        text.push_str(reader.text_of(file).as_deref().unwrap_or(HOLE));
    }
    text
}

pub fn filter(reader: &mut Reader, call: &Call) -> Exit {
    // `head -5` is `head -n 5`.
    let is_count = |arg: &str| {
        matches!(call.name, "head" | "tail")
            && arg.strip_prefix('-').is_some_and(|n| n.parse::<usize>().is_ok())
    };
    let follows_option = |at: usize| at > 0 && matches!(call.args[at - 1].as_str(), "-n" | "-c");
    let respell = |(at, arg): (usize, &String)| {
        if is_count(arg) && !follows_option(at) { format!("-n{}", &arg[1..]) } else { arg.clone() }
    };
    let args: Vec<_> = call.args.iter().enumerate().map(respell).collect();
    let call = Call { name: call.name, args: &args };
    let (options, mut files) = call.parse(match call.name {
        "head" | "tail" => "n|lines= c|bytes= s|sleep-interval= pid=",
        "sort" => {
            "u|unique r|reverse V|version-sort z|zero-terminated o|output= k|key= t|field-separator= S|buffer-size= T="
        }
        "uniq" => "f|skip-fields= s|skip-chars= w|check-chars=",
        "cut" => "d|delimiter= f|fields= c|characters= b|bytes=",
        "tr" => "d|delete",
        "wc" => "l|lines",
"base64" => "D|d|decode w|wrap= o|output=",
        _ => "",
    });
    let sets = if call.name == "tr" { std::mem::take(&mut files) } else { Vec::new() };
    let target = if call.name == "uniq" && files.len() == 2 { files.pop() } else { options.value("output") };
    if call.name == "sort" && call.has_open_argument() {
        reader.recheck("an argument of `sort` is only known when it runs");
    }
    let text = input(reader, &files);
    let is_followed = options.flags.iter().all(|flag| flag.listed) && reader.view.bytes.spend(text.len());
    let output = match call.name {
        _ if !is_followed => None,
        "cat" => Some(text),
        _ if !is_needed(reader) || !reader.view.bytes.spend(text.len() * 16) => None,
        "head" | "tail" if files.len() < 2 => ends(call.name == "head", &options, &text),
        "sort" => sort(&options, &text),
        "uniq" if options.flags.is_empty() => {
            let mut lines: Vec<_> = text.lines().collect();
            lines.dedup();
            Some(terminated(lines, '\n'))
        }
        "rev" => Some(terminated(text.lines().map(|line| line.chars().rev().collect::<String>()), '\n')),
        "base64" if options.has("decode") => from_base64(&text),
        "tac" => Some(terminated(text.lines().rev(), '\n')),
        "cut" => cut(&options, &text),
        "tr" => translate(options.has("delete"), &sets, &text),
        "wc" if options.has("lines") && files.is_empty() => {
            known(&text).map(|text| format!("{}\n", text.matches('\n').count()))
        }
        _ => None,
    };
    let output = output.unwrap_or_else(|| HOLE.into());
    let all_there = reader.tested
        && !reader.view.stale
        && files.iter().all(|file| reader.kind(file, true) == Some(crate::world::Kind::File));
    let Some(target) = target else {
        return Exit::Own { status: (all_there || is_known(&output)).then_some(true), output };
    };
    reader.write(target, output, false);
    Exit::status(None)
}

fn ends(is_head: bool, options: &Options, text: &str) -> Option<String> {
    let lines: Vec<_> = known(text).filter(|_| !options.has("bytes"))?.split_inclusive('\n').collect();
    let spelled = options.value("lines").unwrap_or("10");
    let count = spelled.trim_start_matches(['+', '-']).parse::<usize>().ok()?;
    let (from_start, from_end) = (count.min(lines.len()), lines.len().saturating_sub(count));
    let kept = match is_head {
        true if spelled.starts_with('-') => &lines[..from_end],
        true => &lines[..from_start],
        false if spelled.starts_with('+') => &lines[count.saturating_sub(1).min(lines.len())..],
        false => &lines[from_end..],
    };
    Some(kept.concat())
}

fn sort(options: &Options, text: &str) -> Option<String> {
    let end = if options.has("zero-terminated") { '\0' } else { '\n' };
    let mut lines: Vec<_> = text.split_terminator(end).collect();
    lines.sort_unstable();
    if options.has("unique") {
        lines.dedup();
    }
    if options.has("reverse") {
        lines.reverse();
    }
    // Version order differs only where numbers of unequal length meet.
    let digits = |line: &&str| line.bytes().filter(u8::is_ascii_digit).count();
    let is_plain =
        !options.has("version-sort") || lines.windows(2).all(|pair| digits(&pair[0]) == digits(&pair[1]));
    (is_plain && !options.has("key")).then(|| terminated(lines, end))
}

fn cut(options: &Options, text: &str) -> Option<String> {
    let list = options.value("fields").or(options.value("characters")).or(options.value("bytes"))?;
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let end = |text: &str, open: usize| if text.is_empty() { Some(open) } else { text.parse().ok() };
        Some(end(first, 1)?..=end(last, usize::MAX)?)
    };
    let ranges = list.split(',').map(range).collect::<Option<Vec<_>>>().filter(|ranges| ranges.len() < 16)?;
    let is_kept = |index: usize| ranges.iter().any(|range| range.contains(&(index + 1)));
    let delimiter = known(options.value("delimiter").unwrap_or("\t")).filter(|text| text.len() == 1)?;
    let each = text.lines().map(|line| match options.has("fields") {
        _ if !is_known(line) => HOLE.into(),
        true if !line.contains(delimiter) => line.to_owned(),
        true => line
            .split(delimiter)
            .enumerate()
            .filter(|(at, _)| is_kept(*at))
            .map(|(_, field)| field)
            .collect::<Vec<_>>()
            .join(delimiter),
        false => line.chars().enumerate().filter(|(at, _)| is_kept(*at)).map(|(_, c)| c).collect(),
    });
    Some(terminated(each, '\n'))
}

fn translate(deletes: bool, sets: &[&str], text: &str) -> Option<String> {
    let set = |index: usize| {
        let set = escapes::decode(sets.get(index).filter(|set| set.is_ascii() && set.len() < 64)?);
        if let Some(name) = set.strip_prefix("[:").and_then(|set| set.strip_suffix(":]")) {
            return Some(named_class(name).iter().flat_map(|&(low, high)| low..=high).collect::<Vec<_>>());
        }
        let (mut rest, mut chars) = (set.as_bytes(), Vec::new());
        while let [low, b'-', high, after @ ..] | [low @ high, after @ ..] = rest {
            chars.extend((*low..=*high).map(char::from));
            rest = after;
        }
        (set.is_ascii() && !set.contains('[')).then_some(chars)
    };
    let (from, to) = (set(0)?, if deletes { Vec::new() } else { set(1)? });
    let each = text.chars().filter_map(|c| match from.iter().rposition(|wanted| *wanted == c) {
        Some(at) => to.get(at).or(to.last()).copied(),
        None => Some(c),
    });
    Some(each.collect())
}

fn from_base64(text: &str) -> Option<String> {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut bytes, mut bits, mut count) = (Vec::new(), 0, 0);
    for digit in text.trim_end().trim_end_matches('=').bytes().filter(|byte| *byte != b'\n') {
        (bits, count) = ((bits << 6 | DIGITS.iter().position(|known| *known == digit)?) & 0xffff, count + 6);
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    String::from_utf8(bytes).ok()
}

pub fn tee(reader: &mut Reader, call: &Call) -> Exit {
    let (options, files) = call.parse("a|append");
    let text = input(reader, &[]);
    for file in &files {
        let copy = if reader.view.bytes.is_spent() { HOLE.into() } else { text.clone() };
        reader.write(file, copy, options.has("append"));
    }
    Exit::Own {
        status: Some(true),
        output: if call.name == "tee" || files.is_empty() { text } else { String::new() },
    }
}
