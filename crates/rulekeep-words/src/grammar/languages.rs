//! Languages that people name in place of a file ending: "Python files", "after Rust changes".

use super::file_sets::SOURCE_FILES;
use super::literals::floating;
use crate::Context;
use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};
use crate::text::token::Token;

static LANGUAGES: &[(&Phrase, &str)] = &[
    (p!("sql"), "sql"),
    (p!("json"), "json"),
    (p!("css"), "css"),
    (p!("scss|sass"), "scss"),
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
    (p!("c++"), "{cc,cpp,cxx,h,hpp}"),
    (p!("elixir"), "{ex,exs}"),
    (p!("nix"), "nix"),
    (p!("yaml|yml"), "{yaml,yml}"),
    (p!("proto|protobuf"), "proto"),
    (p!("terraform"), "tf"),
    (p!("csv"), "csv"),
    (p!("solidity"), "sol"),
    (p!("gdscript"), "gd"),
    (p!("lua"), "lua"),
    (p!("zig"), "zig"),
    (p!("shell|bash"), "sh"),
];

/// Reads the name of a language, and gives the glob of its files.
pub fn language(at: &mut Cursor, context: &Context) -> Option<String> {
    at.choose(LANGUAGES).map(|endings| floating(&format!("*.{endings}"), context))
}

/// The files of the first language that these words name.
pub fn mentioned(words: &[Token], context: &Context) -> Option<String> {
    // In lower case, "go" and "swift" are plain English.
    let mut names = (0..words.len()).filter(|&index| words[index].text.starts_with(char::is_uppercase));
    names.find_map(|index| language(&mut Cursor::new(words, index), context))
}

/// The files of the language that most of the repository's code is in.
pub fn commonest(context: &Context) -> Option<String> {
    let endings = SOURCE_FILES.trim_matches(['*', '.', '{', '}']).split(',');
    let count = |ending: &&str| {
        let has_it = |file: &&String| file.rsplit_once('.').is_some_and(|(_, own)| own == *ending);
        context.tree.files().iter().filter(|file| file.starts_with(context.folder)).filter(has_it).count()
    };
    let most = endings.filter(|ending| !["html", "css", "scss", "sql"].contains(ending)).max_by_key(count);
    let most = most.filter(|ending| count(ending) > 0)?;
    let family = LANGUAGES
        .iter()
        .map(|(_, endings)| *endings)
        .find(|endings| endings.split([',', '{', '}']).any(|own| own == most));
    Some(floating(&format!("*.{}", family.unwrap_or(most)), context))
}
