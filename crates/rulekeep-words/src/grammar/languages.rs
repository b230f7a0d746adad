//! Languages that people name in place of a file ending: "Python files", "after Rust changes".

use super::literals::floating;
use crate::Context;
use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};

static LANGUAGES: &[(&Phrase, &str)] = &[
    (p!("sql"), "sql"),
    (p!("json"), "json"),
    (p!("css"), "css"),
    (p!("python"), "py"),
    (p!("typescript|ts"), "{ts,tsx}"),
    (p!("javascript|js"), "{js,jsx,mjs,cjs}"),
    (p!("rust"), "rs"),
    (p!("go|golang"), "go"),
    (p!("java"), "java"),
    (p!("kotlin"), "{kt,kts}"),
    (p!("swift"), "swift"),
    (p!("dart"), "dart"),
    (p!("ruby"), "rb"),
    (p!("php"), "php"),
    (p!("c#"), "cs"),
    (p!("c++"), "{cc,cpp,h,hpp}"),
    (p!("elixir"), "{ex,exs}"),
    (p!("nix"), "nix"),
    (p!("yaml|yml"), "{yaml,yml}"),
    (p!("proto|protobuf"), "proto"),
    (p!("terraform"), "tf"),
];

/// Reads the name of a language, and gives the glob of its files.
pub fn language(at: &mut Cursor, context: &Context) -> Option<String> {
    at.choose(LANGUAGES).map(|endings| floating(&format!("*.{endings}"), context))
}
