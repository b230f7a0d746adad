//! Pieces of code that a rule can ban, and the patterns that find them.

use super::constructs::{CONSTRUCTS, Habitat, KEYWORDS};
use super::imports::import_of;
use super::literals::is_file_name;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// The start of a line, as far as no comment or string has begun.
pub const OUTSIDE_PROSE: &str = r#"^[^#/*"'`]*"#;

/// A pattern for one line.
pub struct Snippet {
    pub pattern: String,
    pub habitat: Habitat,
}

/// What the words before a code span say that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    Anything,
    /// It is "used" or "called", so it is code whatever it looks like.
    Used,
    Module,
}

/// Reads a construct's name, or a code span that is distinct enough to be found by its text alone.
pub fn snippet(at: &mut Cursor, named: Named) -> Option<Snippet> {
    // Shells and prose have semicolons too.
    (!(at.sees(p!("semicolons")) && at.is_near(p!("pipes|command*|shell|prose|sentences|dashes|writing"))))
        .then_some(())?;
    if let Some(&(pattern, habitat)) = at.choose(CONSTRUCTS) {
        return Some(Snippet { pattern: pattern.to_owned(), habitat });
    }
    // Without backticks, the brackets of `t.Skip()` show that it is code.
    let is_call = |at: &Cursor| matches!(at.ahead(), [_, open, close, ..] if open.is_mark("(") && !open.spaced && close.is_mark(")"));
    if is_call(at) {
        let call = format!("{}()", at.peek()?.text);
        let found = written(&Token { kind: Kind::Code, text: &call, ..Token::JOIN }, named)?;
        at.pass(3);
        return Some(found);
    }
    // "No userId" reports one missing.
    let is_missing = at.follows_word(p!("no")) && at.peek()?.text.starts_with(char::is_lowercase);
    at.take(|token| written(token, named).filter(|_| !is_missing || token.kind != Kind::Word))
}

fn written(token: &Token, named: Named) -> Option<Snippet> {
    let text = token.text;
    // Without backticks, `localStorage` can only be code, but `GitHub` need not be.
    let is_identifier = text.starts_with(char::is_lowercase)
        && text.contains(char::is_uppercase)
        && text.len() > 5
        && text.chars().all(char::is_alphanumeric);
    let is_qualified_name = is_identifier
        || text.starts_with(char::is_uppercase)
            && text.split_once('.').is_some_and(|(_, member)| member.starts_with(char::is_uppercase));
    // Elixir's `String.to_atom/1`
    let text = text
        .rsplit_once('/')
        .filter(|(_, arity)| matches!(*arity, "0" | "1" | "2" | "3"))
        .map_or(text, |(name, _)| name);
    let name = text.strip_suffix("()").or_else(|| text.strip_suffix('.')).unwrap_or(text);
    let is_marked = token.kind != Kind::Word;
    let keyword = KEYWORDS.iter().find(|(word, ..)| *word == name).filter(|_| is_marked);
    if let Some(&(_, pattern, habitat)) = keyword {
        return Some(Snippet { pattern: pattern.to_owned(), habitat });
    }
    (token.kind == Kind::Code || (token.kind == Kind::Word && is_qualified_name)).then_some(())?;
    (!is_file_name(text)).then_some(())?;
    if let Some(pattern) = setting(text) {
        return Some(Snippet { pattern, habitat: Habitat::Assigned });
    }
    let pattern = module(text, named)
        .or_else(|| family(text))
        .or_else(|| element(text))
        .or_else(|| literally(fixed_part(text), named))
        .or_else(|| called(text).or_else(|| in_code_only(text)).filter(|_| named == Named::Used))?;
    Some(Snippet { pattern, habitat: Habitat::Code })
}

/// An import of `@scope/name`, `host.org/path`, or any name that is said to be a module.
fn module(text: &str, named: Named) -> Option<String> {
    let text = ["/*", "/..."]
        .iter()
        .find_map(|any| text.strip_suffix(any).filter(|_| text.starts_with('@')))
        .unwrap_or(text);
    let is_name = text.chars().all(|c| {
        c.is_ascii_alphanumeric() || "@./_-".contains(c) || (named == Named::Module && "$:".contains(c))
    });
    let has_scope = text.split_once('/').is_some_and(|(head, rest)| {
        !rest.is_empty() && (head.starts_with('@') || head.trim_start_matches('.').contains('.'))
    });
    // An import seldom spells a file's path as it is on disk.
    let is_file = [".py", ".js", ".ts", ".tsx", ".rs", ".go", ".dart"].iter().any(|end| text.ends_with(end));
    let is_framework = text.split_once('/').is_some_and(|(head, _)| p!("next|react|lodash|rxjs").has(head));
    (is_name && !is_file && text.len() > 1 && (has_scope || is_framework || named == Named::Module)).then(
        || match escaped(text.trim_end_matches('/')) {
            name if has_scope => format!(r#"["']{name}["'/]"#),
            name => import_of(&name),
        },
    )
}

/// `features = ["full"]`, however it is spaced.
fn setting(text: &str) -> Option<String> {
    let (name, value) = text.split_once(" = ")?;
    let is_name = name.len() > 2 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let is_fixed = value.starts_with(['"', '[']) && !value.contains("...") && value.is_ascii();
    (is_name && is_fixed).then(|| format!(r"\b{name}\s*=\s*{}", escaped(value)))
}

/// `Log.*` and `text-slate-*`
fn family(text: &str) -> Option<String> {
    let stem = text.strip_suffix('*').filter(|stem| stem.ends_with(['.', '-']) && stem.len() > 3)?;
    stem.chars()
        .all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
        .then(|| format!(r"\b{}\w", escaped(stem)))
}

/// `<svg>` and `<slot />`, with any attributes.
fn element(text: &str) -> Option<String> {
    let name = text.strip_prefix('<')?.strip_suffix('>')?.trim_end_matches([' ', '/']);
    let is_element =
        p!("a|b|br|head|button|div|font|form|i|iframe|img|input|script|select|slot|style|svg|table
         |textarea")
        .has(name);
    (is_element || name.contains(':')).then(|| format!(r"<{}(\s|>|/|$)", escaped(name)))
}

/// A plain word can only be told from prose where it is called or imported.
fn called(text: &str) -> Option<String> {
    let is_name = text.len() > 2 && text.chars().all(|c| c.is_ascii_lowercase());
    let is_keyword = p!("for|while|else|switch|let|const|class|type|new|try|catch|async|await|this|self|null
         |undefined|return|import|export|static|public|private|string|number|object|int|float|double|main
         |master|venv|assert|puts|yield|assembly")
    .has(text);
    (is_name && !is_keyword).then(|| format!(r"{}|{}", call_of(text), import_of(text)))
}

/// A text that prose could have too is looked for outside comments and strings: `null`, `Write-Host`, `select *`.
fn in_code_only(text: &str) -> Option<String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_too_common =
        p!("for|while|else|let|const|class|type|new|try|catch|async|await|this|self|return|import|export
         |static|public|private|string|number|int|main|master|venv|true|false|if|id")
        .has(text);
    let is_other =
        text.starts_with(['-', '.', '/', '~']) || text.contains(['/', '…']) || text.contains("...");
    let is_sample = text.split(|c| !is_word(c)).any(|word| p!("foo|bar|baz|x|name").has(word))
        || (text.contains('<') && text.contains('>'));
    let is_setting = text.chars().all(|c| c.is_ascii_uppercase() || c == '_') && text != "NULL";
    let start = if text.starts_with(is_word) { r"\b" } else { "" };
    let end = if text.ends_with(is_word) { r"\b" } else { "" };
    ((3..=30).contains(&text.len())
        && text.is_ascii()
        && !(is_too_common || is_other || is_sample || is_setting))
        .then(|| format!(r#"{OUTSIDE_PROSE}{start}{}{end}"#, escaped(text)))
}

/// A bare `eval(` is not the method in `model.eval(`.
fn call_of(name: &str) -> String {
    let is_global =
        p!("alert|cat|confirm|eval|exec|exit|fetch|input|message|open|print|prompt|require|breakpoint")
            .has(name);
    format!(r"{}{name}\(", if is_global { r"(^|[^\w.])" } else { r"\b" })
}

/// A sample call without the arguments that only stand for any.
fn fixed_part(text: &str) -> &str {
    // Reading the clock is what people ban, not parsing a date.
    if text == "new Date()" {
        return text;
    }
    let text = text.strip_prefix(['\'', '"']).and_then(|rest| rest.strip_suffix(['\'', '"'])).unwrap_or(text);
    let cut = ["...", "…", "\"", "'"].iter().filter_map(|sample| text.find(sample)).min();
    match (cut, text.strip_suffix(')')) {
        (Some(cut), _) => text[..cut].trim_end(),
        (None, Some(open)) if open.ends_with('(') => open,
        _ => text,
    }
}

fn literally(text: &str, named: Named) -> Option<String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let bare = text.trim_start_matches(['@', '#', '/', ' ']);
    let is_marker = ["noqa", "nolint", "as any", "as unknown as"].contains(&bare)
        || ["ts-", "eslint-disable", "biome-ignore"].iter().any(|start| bare.starts_with(start));
    let has_sign = text.contains(['.', '(', '!', '@', '{', '=', ':', '*', '#', '$', '\\']);
    // `h-screen`, `export let`
    let is_phrase =
        text.contains(['-', ' ']) && text.chars().all(|c| c.is_ascii_lowercase() || "- ".contains(c));
    let is_compound = text.chars().all(is_word)
        && text.contains(char::is_lowercase)
        && (text.contains('_') || text.chars().skip(1).any(char::is_uppercase));
    // Flags, paths and placeholders are not code.
    let is_variable = text.starts_with('$') && !text.contains(char::is_lowercase);
    let is_path = text.contains(['/', '<']) || text.rfind('\\').is_some_and(|at| at > 0);
    let is_sample = text.split(|c| !is_word(c)).any(|word| p!("foo|bar|baz").has(word));
    let is_other = is_sample || text.starts_with('-') || is_variable || is_path || text.ends_with('*');
    let is_distinct = (has_sign || is_compound || (is_phrase && named == Named::Used))
        && !is_other
        && text.is_ascii()
        && (4..=60).contains(&text.len())
        && text.split(|c| !is_word(c)).any(|word| word.len() > 1);
    if let Some(name) = text.strip_suffix('(').filter(|name| is_distinct && name.chars().all(is_word)) {
        return Some(call_of(name));
    }
    let start = if text.starts_with(is_word) { r"\b" } else { "" };
    let end = if text.ends_with(is_word) { r"\b" } else { "" };
    (is_marker || is_distinct).then(|| format!("{start}{}{end}", escaped(text)))
}

/// Unlike `regex_lite::escape`, it leaves `-` and `#` readable.
pub fn escaped(text: &str) -> String {
    text.chars().flat_map(|c| r"\.()[]{}*+?|^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
