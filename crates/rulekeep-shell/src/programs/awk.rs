//! awk: it only reads, unless its program redirects output or runs commands.

use super::in_place::InPlace;
use super::{Call, Exit, filters, terminated};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known, known};
use crate::regex::{Dialect, compile, translate};
use crate::syntax::name_length;

pub fn awk(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("+ F|field-separator= v|assign= f|file= i|include= e|source=");
    let mut operands = &operands[..];
    let mut pieces: Vec<_> = options.values("source").map(str::to_owned).collect();
    pieces.extend(options.values("file").map(|file| reader.text_of(file).unwrap_or_else(|| HOLE.into())));
    if pieces.is_empty() {
        pieces.extend(operands.split_off_first().map(|program| (*program).to_owned()));
    }
    let program = pieces.join("\n");
    let is_setting = |word: &&str| word[name_length(word)..].starts_with('=');
    let (mut settings, files): (Vec<_>, Vec<_>) = operands.iter().copied().partition(is_setting);
    settings.extend(options.values("assign"));
    if !is_known(&program) {
        reader.unknown("an awk program is only known when it runs");
    }
    outside_effects(reader, &tokens(&program), &settings);
    if options.value("include").is_some_and(|name| name.starts_with("inplace")) {
        let edit = InPlace { script: None, quiet: false, backup_suffix: "", follows_links: false };
        files.iter().for_each(|file| edit.edit(reader, file));
        return Exit::status(None);
    }
    let text = filters::input(reader, &files);
    let is_affordable =
        super::is_needed(reader) && reader.view.bytes.spend(text.len().saturating_mul(8 + program.len() / 4));
    let fields =
        is_affordable.then(|| print_field(&tokens(&program), options.value("field-separator"), &text));
    fields.flatten().map_or_else(Exit::unsure, Exit::printed)
}

/// Names, strings with their quotes, and single signs. A regex is one token.
fn tokens(mut rest: &str) -> Vec<&str> {
    let mut tokens = Vec::<&str>::new();
    while let Some(first) = rest.chars().next() {
        let follows_value = tokens
            .last()
            .is_some_and(|last| last.ends_with(|c: char| c.is_alphanumeric() || "_)]\"".contains(c)));
        let length = match first {
            '"' | '/' if first == '"' || !follows_value => {
                let mut escaped = false;
                let end = rest[1..].find(|c| {
                    let closes = c == first && !escaped;
                    escaped = c == '\\' && !escaped;
                    closes
                });
                end.map_or(rest.len(), |end| end + 2)
            }
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '>' | '|' if rest[1..].starts_with(first) => 2,
            _ => name_length(rest).max(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length);
        tokens.extend((!matches!(first, ' ' | '\t' | '#')).then_some(token));
        rest = after;
    }
    tokens
}

fn outside_effects(reader: &mut Reader, tokens: &[&str], settings: &[&str]) {
    // The operand that starts at `at`: known if it is one string, or a variable set on the command line.
    let operand = |at: usize| {
        let at = at + usize::from(tokens.get(at) == Some(&"("));
        let is_alone = tokens.get(at + 1).is_none_or(|next| matches!(*next, ";" | "}" | "\n" | ")"));
        let token = tokens.get(at).copied().unwrap_or("");
        let string = token.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        let setting =
            || settings.iter().take(64).find_map(|setting| setting.strip_prefix(token)?.strip_prefix('='));
        let text = string.or_else(setting).map_or_else(|| HOLE.to_owned(), crate::escapes::decode);
        if is_alone { text } else { text + HOLE }
    };
    let (mut printing, mut depth) = (false, 0_usize);
    for (at, token) in tokens.iter().enumerate() {
        match *token {
            "print" | "printf" => (printing, depth) = (true, 0),
            ";" | "}" | "\n" => printing = false,
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            ">" | ">>" if printing && depth == 0 => reader.write_unknown(&operand(at + 1)),
            "|" if printing => drop(reader.system(&operand(at + 1))),
            "|" => reader.unknown("an awk program runs a command"),
            "system" => drop(reader.system(&operand(at + 2))),
            "getline" => (at + 1..at + 3)
                .filter(|at| tokens.get(*at) == Some(&"<"))
                .for_each(|at| reader.read_file(&operand(at + 1))),
            _ => {}
        }
    }
}

/// The output of `/regex/ { print $N }` or either half of it: the programs that commonly pick file names.
fn print_field(program: &[&str], separator: Option<&str>, text: &str) -> Option<String> {
    let (negated, program) = program.strip_prefix(&["!"]).map_or((false, program), |rest| (true, rest));
    let source = program.first().and_then(|token| token.strip_prefix('/')?.strip_suffix('/'));
    let regex = source
        .map_or(Some(None), |source| compile(&translate(source, Dialect::Extended), false).map(Some))?;
    let number = match program[usize::from(source.is_some())..] {
        [] | ["{", "print", "}"] => Some(0),
        ["{", "print", "$", "NF", "}"] => None,
        ["{", "print", "$", digit, "}"] => Some(digit.parse::<usize>().ok()?),
        _ => return None,
    };
    let separator =
        separator.map_or(Some(None), |text| (text.len() == 1 && text != " ").then_some(Some(text)))?;
    let is_picked =
        |line: &&str| !is_known(line) || regex.as_ref().is_none_or(|regex| regex.is_match(line)) != negated;
    let each = text.lines().filter(is_picked).map(|line| {
        let Some(line) = known(line) else { return HOLE };
        let fields: Vec<_> =
            separator.map_or_else(|| line.split_whitespace().collect(), |sign| line.split(sign).collect());
        number.unwrap_or(fields.len()).checked_sub(1).map_or(line, |at| fields.get(at).unwrap_or(&""))
    });
    Some(terminated(each, '\n'))
}
