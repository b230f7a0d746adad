//! Line editors, and tools that rewrite the files they are given.

use super::{Call, Exit, unknown_program};
use crate::eval::Reader;
use crate::world::Kind;

pub fn editor(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("c= cmd= S= u= i= p=");
    let (typed, files): (Vec<_>, Vec<_>) = operands.into_iter().partition(|operand| operand.starts_with('+'));
    let input = if reader.has_text_input() { reader.take_input(None) } else { String::new() };
    files.iter().for_each(|file| reader.read_file(file));
    let commands = options.values("c").chain(typed).flat_map(|text| text.split('|')).chain(input.lines());
    for command in commands.map(|command| command.trim_start_matches(['+', ':', ' ', '%', ','])) {
        match command.split_once(' ').unwrap_or((command, "")) {
            ("w" | "w!" | "wq" | "wq!" | "x" | "x!" | "wa" | "wqa" | "xa" | "update" | "ZZ", "") => {
                files
                    .iter()
                    .take(if command.ends_with('a') { 256 } else { 1 })
                    .for_each(|file| reader.write_unknown(file));
            }
            // In text that is being inserted, `w something` is no command.
            ("w" | "w!" | "wq", file) if !file.contains([' ', '!']) && file.contains(['/', '.']) => {
                reader.write_unknown(file)
            }
            _ => {}
        }
    }
    unknown_program(reader, call.name)
}

/// When a tool rewrites its operands.
pub enum Rewrites {
    /// Unless one of these arguments is given.
    Unless(&'static [&'static str]),
    /// If one of these is.
    With(&'static [&'static str]),
}

pub fn rewrites(name: &str) -> Option<Rewrites> {
    Some(match name {
        "black" | "isort" | "rustfmt" | "pyupgrade" => {
            Rewrites::Unless(&["--check", "--check-only", "--diff", "-c", "--emit"])
        }
        "dos2unix" | "unix2dos" | "sd" => Rewrites::Unless(&["-n", "-i", "--info", "-p", "--preview"]),
        "prettier" | "gofmt" | "goimports" | "shfmt" | "biome" | "codespell" | "2to3" => {
            Rewrites::With(&["-w", "--write"])
        }
        "ruff" | "eslint" | "stylelint" | "sqlfluff" => Rewrites::With(&["format", "fix", "--fix"]),
        "clang-format" | "autopep8" | "yapf" | "autoflake" | "yq" => {
            Rewrites::With(&["-i", "--in-place", "--inplace"])
        }
        _ => return None,
    })
}

/// Only files named one by one are reported: in a folder, the tool's own settings decide.
pub fn rewriter(reader: &mut Reader, call: &Call) -> Exit {
    let has = |words: &[&str]| call.args.iter().any(|arg| words.contains(&arg.as_str()));
    let writes = match rewrites(call.name) {
        Some(Rewrites::Unless(words)) => !has(words),
        Some(Rewrites::With(words)) => has(words) && !has(&["--check", "--diff"]),
        None => false,
    };
    let (_, operands) = call
        .parse("config= config-path= ignore-path= settings-path= exclude= extend-exclude= stdin-filename=");
    for file in operands.into_iter().skip(if call.name == "sd" { 2 } else { 0 }) {
        let is_file = reader.kind(file, true) == Some(Kind::File);
        if is_file && writes && reader.path(file).is_some_and(|path| reader.is_aimed_at(&path)) {
            reader.write_unknown(file);
        } else if is_file && call.name == "yq" {
            reader.read_file(file);
        }
    }
    unknown_program(reader, call.name)
}
