//! Pieces of code that a rule can ban, named in words or written out, and the patterns that find them.

use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};
use crate::text::token::{Kind, Token};

/// The files in which a pattern means what its name says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Habitat {
    Code,
    Only(&'static str),
}

/// A pattern for one line.
pub struct Snippet {
    pub pattern: String,
    pub habitat: Habitat,
}

/// What the words before a code span say that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    Anything,
    Module,
}

use Habitat::{Code, Only};

const TYPESCRIPT: Habitat = Only("*.{ts,tsx}");
const SCRIPTS: Habitat = Only("*.{js,jsx,mjs,cjs,ts,tsx,vue,svelte}");
const PYTHON: Habitat = Only("*.py");
const RUST: Habitat = Only("*.rs");

const ENUM: &str = r"^\s*(export\s+)?(declare\s+)?(const\s+)?enum\s+\w";
const PANIC: &str = r"\bpanic!?\(";
const PRINT: &str = r"(^|[^\w.])print\(";
const TODO: &str = r"\bTODO\b";
const UNSAFE: &str = r"\bunsafe\s*(\{|fn\b|impl\b)";

/// Constructs that have a name in English.
static CONSTRUCTS: &[(&Phrase, (&str, Habitat))] = &[
    (p!("todo* [comment*]"), (TODO, Code)),
    (p!("fixme* [comment*]"), (r"\bFIXME\b", Code)),
    (p!("emoji*"), (r"[\x{1F300}-\x{1FAFF}\x{2705}\x{2728}\x{274C}]", Code)),
    (p!("em_dash*"), (r"\x{2014}", Code)),
    (p!("trailing (white_space*|spaces)"), (r"\S[ \t]+$", Code)),
    (p!("[code] regions"), (r"#(pragma\s+)?region\b", Code)),
    (p!("console.log*|console log*"), (r"\bconsole\.log\b", Code)),
    (p!("@ts-ignore"), (r"@ts-ignore\b", Code)),
    (p!("eslint-disable"), (r"\beslint-disable\b", Code)),
    (p!("unsafe [code|block*|rust]"), (UNSAFE, Code)),
    (p!("panic*"), (PANIC, Code)),
    (p!("print statement*"), (PRINT, PYTHON)),
    (p!("bare except* [clause*|block*]"), (r"\bexcept\s*:", PYTHON)),
    (p!("default export*"), (r"\bexport\s+default\b", SCRIPTS)),
    (p!("(star|wildcard|glob) import*"), (r"\bimport\s+(type\s+)?\*|^\s*import\s.*\.\*", Code)),
    (p!("dynamic import*"), (r"\bimport\(", SCRIPTS)),
    (p!("commonjs"), (r"\bmodule\.exports\b|(^|[^\w.])require\(", SCRIPTS)),
    (p!("inline style*"), (r#"\sstyle=["{]"#, Code)),
    (p!("(typescript|ts) enum*"), (ENUM, TYPESCRIPT)),
    (p!("non_null assertion*"), (r"[\w)\]]![.,;)\[]", TYPESCRIPT)),
];

/// Words that are too common to look for as they stand, even in a code span.
static KEYWORDS: &[(&str, &str, Habitat)] = &[
    ("any", r"(:\s*|\bas\s+|<)any\s*([,;)=>\[|{]|$)", TYPESCRIPT),
    ("enum", ENUM, TYPESCRIPT),
    ("interface", r"^\s*(export\s+)?interface\s+\w", TYPESCRIPT),
    ("var", r"(^|[\s(;])var\s+[\w\[{]", SCRIPTS),
    ("debugger", r"^\s*debugger\b", SCRIPTS),
    ("require", r"(^|[^\w.])require\(", SCRIPTS),
    ("Any", r"(:|->|\[|,)\s*Any\b", PYTHON),
    ("print", PRINT, PYTHON),
    ("unwrap", r"\.unwrap\(", RUST),
    ("eval", r"(^|[^\w.])eval\(", Code),
    ("panic", PANIC, Code),
    ("unsafe", UNSAFE, Code),
    ("TODO", TODO, Code),
    ("FIXME", r"\bFIXME\b", Code),
    ("!!", r"[\w)\]]!!", Only("*.{kt,kts}")),
];

/// Reads a construct's name, or a code span that is distinct enough to be found by its text alone.
pub fn snippet(at: &mut Cursor, named: Named) -> Option<Snippet> {
    if let Some(&(pattern, habitat)) = at.choose(CONSTRUCTS) {
        return Some(Snippet { pattern: pattern.to_owned(), habitat });
    }
    at.take(|token| written(token, named))
}

fn written(token: &Token, named: Named) -> Option<Snippet> {
    let text = token.text;
    let is_qualified_name = text.starts_with(char::is_uppercase)
        && text.split_once('.').is_some_and(|(_, member)| member.starts_with(char::is_uppercase));
    let keyword = KEYWORDS.iter().find(|(word, ..)| *word == text).filter(|_| token.kind != Kind::Word);
    if let Some(&(_, pattern, habitat)) = keyword {
        return Some(Snippet { pattern: pattern.to_owned(), habitat });
    }
    (token.kind == Kind::Code || (token.kind == Kind::Word && is_qualified_name)).then_some(())?;
    let pattern = module(text, named).or_else(|| literally(fixed_part(text)))?;
    Some(Snippet { pattern, habitat: Code })
}

/// An import of `@scope/name`, `host.org/path`, or any name that is said to be a module.
fn module(text: &str, named: Named) -> Option<String> {
    let is_name = text.chars().all(|c| c.is_ascii_alphanumeric() || "@./_-".contains(c));
    let has_scope = text.split_once('/').is_some_and(|(head, rest)| {
        !rest.is_empty() && (head.starts_with('@') || head.trim_start_matches('.').contains('.'))
    });
    // An import seldom spells a file's path as it is on disk.
    let is_file = [".py", ".js", ".ts", ".tsx", ".rs", ".go", ".dart"].iter().any(|end| text.ends_with(end));
    let name = escaped(text.trim_end_matches('/'));
    (is_name && !is_file && text.len() > 1 && (has_scope || named == Named::Module))
        .then(|| format!(r#"["']{name}["'/]|\b(import|from|use)\s+{name}\b"#))
}

/// A sample call without the arguments that only stand for any.
fn fixed_part(text: &str) -> &str {
    // Reading the clock is what people ban, not parsing a date.
    if text == "new Date()" {
        return text;
    }
    let cut = ["...", "…", "\"", "'"].iter().filter_map(|sample| text.find(sample)).min();
    match (cut, text.strip_suffix(')')) {
        (Some(cut), _) => text[..cut].trim_end(),
        (None, Some(open)) if open.ends_with('(') => open,
        _ => text,
    }
}

fn literally(text: &str) -> Option<String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let bare = text.trim_start_matches(['@', '#', '/', ' ']);
    let is_marker = ["noqa", "nolint", "as any", "as unknown as"].contains(&bare)
        || ["ts-", "eslint-disable", "biome-ignore"].iter().any(|start| bare.starts_with(start));
    let has_sign = text.contains(['.', '(', '!', '@', '{', '=', ':', '*', '#']);
    let is_compound = text.chars().all(is_word)
        && text.contains(char::is_lowercase)
        && (text.contains('_') || text.chars().skip(1).any(char::is_uppercase));
    // Flags, paths and placeholders are not code.
    let is_other = text.starts_with(['-', '$']) || text.contains(['/', '<', '\\']) || text.ends_with('*');
    let is_distinct = (has_sign || is_compound)
        && !is_other
        && text.is_ascii()
        && (4..=60).contains(&text.len())
        && text.split(|c| !is_word(c)).any(|word| word.len() > 1);
    // A bare `eval(` is not the method in `model.eval(`.
    let start = match text.starts_with(is_word) {
        true if text.ends_with('(') && !text.contains('.') => r"(^|[^\w.])",
        true => r"\b",
        false => "",
    };
    let end = if text.ends_with(is_word) { r"\b" } else { "" };
    (is_marker || is_distinct).then(|| format!("{start}{}{end}", escaped(text)))
}

fn escaped(text: &str) -> String {
    text.chars().flat_map(|c| r"\.()[]{}*+?|^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
