//! Splits code into tokens. Python's indentation becomes tokens of its own.

use super::Language;
use crate::escapes;
use crate::holes::is_hole;

const MAX_TOKENS: usize = 100_000;
const SIGNS: [&str; 46] = [
    "===", "!==", "...", "**", "//", "==", "!=", "<=", ">=", "=>", "->", "::", ":=", "&&", "||", "?.", "??",
    "+=", "-=", "/=", "++", "--", "(", ")", "[", "]", "{", "}", ",", ";", ":", ".", "=", "+", "-", "*", "/",
    "%", "<", ">", "!", "?", "|", "&", "^", "@",
];

#[derive(Clone, PartialEq)]
pub enum Token<'t> {
    Name(&'t str),
    Number(&'t str),
    /// Text and embedded code in turn, starting with text.
    Text(Vec<String>),
    Regex(&'t str, &'t str),
    /// Also `"\n"`, `"indent"`, `"dedent"`, and `""` for any other character.
    Sign(&'static str),
}

pub fn tokens(mut rest: &str, language: Language) -> Vec<Token<'_>> {
    let (mut tokens, mut indents, mut open) = (Vec::new(), vec![0], 0_usize);
    let is_js = language == Language::JavaScript;
    while let Some(first) = rest.chars().next().filter(|_| tokens.len() < MAX_TOKENS) {
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$' || is_hole(c);
        let (word, after_word) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
        let is_prefix =
            language == Language::Python && word.len() < 3 && word.chars().all(|c| "rRbBfFuU".contains(c));
        let follows_value = matches!(
            tokens.last(),
            Some(Token::Name(_) | Token::Number(_) | Token::Text(_) | Token::Sign(")" | "]"))
        );
        if (word.is_empty() || is_prefix) && after_word.starts_with(['"', '\'', '`']) {
            rest = after_word;
            tokens.push(text(&mut rest, &word.to_ascii_lowercase(), language));
        } else if !word.is_empty() {
            tokens.push(if first.is_ascii_digit() { Token::Number(word) } else { Token::Name(word) });
            rest = after_word;
        } else if (first == '#' && !is_js) || (is_js && rest.starts_with("//")) {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else if is_js && rest.starts_with("/*") {
            rest = rest.split_once("*/").map_or("", |(_, after)| after);
        } else if first == '/' && language != Language::Python && !follows_value {
            let (source, after) = until(&rest[1..], "/");
            let (flags, after) =
                after.split_at(after.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(after.len()));
            tokens.push(Token::Regex(source, flags));
            rest = after;
        } else if first == '\n' && open == 0 && matches!(language, Language::Python | Language::Ruby) {
            let code = rest[1..].trim_start_matches([' ', '\t']);
            if !code.starts_with(['\n', '\r', '#']) {
                tokens.push(Token::Sign("\n"));
                if language == Language::Python {
                    indent(rest.len() - 1 - code.len(), &mut indents, &mut tokens);
                }
            }
            rest = code;
        } else if first.is_whitespace() || rest.starts_with("\\\n") {
            rest = &rest[if first == '\\' { 2 } else { first.len_utf8() }..];
        } else {
            let sign = SIGNS.into_iter().find(|sign| rest.starts_with(sign)).unwrap_or("");
            open = (open + usize::from(matches!(sign, "(" | "[" | "{")))
                .saturating_sub(usize::from(matches!(sign, ")" | "]" | "}")));
            tokens.push(Token::Sign(sign));
            rest = &rest[sign.len().max(first.len_utf8())..];
        }
    }
    tokens
}

fn indent(width: usize, indents: &mut Vec<usize>, tokens: &mut Vec<Token>) {
    if indents.last().is_some_and(|last| width > *last) {
        indents.push(width);
        tokens.push(Token::Sign("indent"));
    }
    while indents.pop_if(|last| width < *last).is_some() {
        tokens.push(Token::Sign("dedent"));
    }
}

/// Splits at the first `end` that no backslash hides.
fn until<'t>(text: &'t str, end: &str) -> (&'t str, &'t str) {
    let mut at = 0;
    while let Some(rest) = text.as_bytes().get(at..).filter(|rest| !rest.is_empty()) {
        if rest.starts_with(end.as_bytes()) {
            return (&text[..at], &text[at + end.len()..]);
        }
        at += 1 + usize::from(rest[0] == b'\\');
    }
    (text, "")
}

fn text<'t>(rest: &mut &'t str, prefix: &str, language: Language) -> Token<'t> {
    let is_triple = language == Language::Python && (rest.starts_with("\"\"\"") || rest.starts_with("'''"));
    let (quote, inside) = rest.split_at(if is_triple { 3 } else { 1 });
    let (mut body, after) = until(inside, quote);
    *rest = after;
    let opener = match language {
        Language::Python => prefix.contains('f').then_some("{"),
        Language::JavaScript => (quote == "`").then_some("${"),
        Language::Ruby => (quote == "\"").then_some("#{"),
        Language::Perl => (quote == "\"").then_some("$"),
    };
    let is_raw =
        prefix.contains('r') || (quote == "'" && matches!(language, Language::Ruby | Language::Perl));
    let decode = |text: &str| {
        if is_raw { text.to_owned() } else { escapes::decode(&text.replace("\\\n", "").replace("\\`", "`")) }
    };
    let (mut pieces, mut literal) = (Vec::new(), String::new());
    while let Some((before, code)) = opener.and_then(|opener| body.split_once(opener)) {
        literal.push_str(before);
        if language == Language::Python && code.starts_with('{') {
            literal.push('{');
            body = &code[1..];
            continue;
        }
        let (code, after) = match language {
            Language::Perl => (
                &body[before.len()..][..1 + crate::syntax::name_length(code)],
                &code[crate::syntax::name_length(code)..],
            ),
            _ => code.split_once('}').unwrap_or((code, "")),
        };
        pieces.extend([std::mem::take(&mut literal), code.to_owned()]);
        body = after;
    }
    pieces.push(literal + body);
    for piece in pieces.iter_mut().step_by(2) {
        *piece = if prefix.contains('f') { decode(piece).replace("}}", "}") } else { decode(piece) };
    }
    Token::Text(pieces)
}
