//! Patterns for the line that imports a module, in the common languages.

use super::secrets::SECRET;
use super::snippets::OUTSIDE_PROSE;

const OF_MODULE: &str = r#"(\b(from|import|require)[ (]*["']|^\s*(import|from|use|using)\s+)"#;
const OF_PART: &str = concat!(
    r#"(?i)(\b(from|import|require)[ (]*["'][^"']*|^\s*(\w+ )?"[\w.-]+\.\w+/[^"]*"#,
    r"|^\s*(import|from|use|using)\s+[\w.:]*)\b"
);
const END: &str = r"([^\w-]|$)";

/// An import of a module whose name matches `name`.
pub fn import_of(name: &str) -> String {
    format!("{OF_MODULE}{name}{END}")
}

/// An import whose path has `name` as one of its parts, in any letter case.
pub fn import_through(name: &str) -> String {
    format!("{OF_PART}{name}{END}")
}

/// The pattern as a person would say it.
pub fn in_short(pattern: &str) -> String {
    pattern
        .replace(SECRET, "a key or password")
        .replace(OUTSIDE_PROSE, "")
        .replace(OF_MODULE, "import ")
        .replace(OF_PART, "import …")
        .replace(END, "")
}
