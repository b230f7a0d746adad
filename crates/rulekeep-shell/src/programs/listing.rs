//! `ls` and `fd`, where their output feeds another command.

use super::search::{Selection, select};
use super::{Call, Exit, is_needed, terminated};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::regex::{Dialect, compile, translate};
use crate::view::{base_name, folder_name};
use crate::world::Kind;

pub fn ls(reader: &mut Reader, call: &Call) -> Exit {
    if !is_needed(reader) {
        return Exit::unsure();
    }
    let (options, mut operands) = call.parse("1 d|directory A|almost-all r|reverse t S");
    if operands.is_empty() {
        operands.push(".");
    }
    let all_there = operands.iter().all(|operand| reader.kind(operand, false).is_some());
    let status = (all_there && !reader.view.stale).then_some(true);
    let lists_folder = !options.has("directory") && operands.iter().any(|operand| reader.is_folder(operand));
    let is_plain =
        options.flags.iter().all(|flag| flag.listed) && operands.iter().all(|operand| is_known(operand));
    let names = match &operands[..] {
        _ if !is_plain || !reader.streams.wanted => None,
        [folder] if lists_folder => {
            reader.path(folder).and_then(|path| reader.view.list(&path)).map(|names| {
                let names = names.into_iter().map(|(name, _)| name);
                names.filter(|name| !name.starts_with('.') || options.has("almost-all")).collect::<Vec<_>>()
            })
        }
        _ if lists_folder => None,
        files => Some(
            files.iter().filter(|file| !reader.is_missing(file)).map(|file| (*file).to_owned()).collect(),
        ),
    };
    let mut names = names.unwrap_or_else(|| vec![HOLE.into()]);
    names.sort_unstable();
    if options.has("t S") {
        let folder = if lists_folder { operands[0] } else { "" };
        let mut entry =
            |name: &str| reader.view.entry(&reader.path(&crate::view::join(folder, name))?, false);
        let mut rank = |name: &str| {
            entry(name).and_then(|entry| {
                if options.has("S") { Some((entry.size?, None)) } else { Some((0, Some(entry.modified?))) }
            })
        };
        let ranked: Option<Vec<_>> =
            names.iter().map(|name| Some((std::cmp::Reverse(rank(name)?), name.clone()))).collect();
        names = ranked.map_or_else(
            || vec![HOLE.into()],
            |ranked| {
                std::collections::BTreeSet::from_iter(ranked).into_iter().map(|(_, name)| name).collect()
            },
        );
    }
    if options.has("reverse") {
        names.reverse();
    }
    Exit::Own { status, output: terminated(names, '\n') }
}

pub fn fd(reader: &mut Reader, call: &Call) -> Exit {
    let exec =
        call.args.iter().position(|arg| matches!(arg.as_str(), "-x" | "--exec" | "-X" | "--exec-batch"));
    if exec.is_none() && !reader.streams.wanted {
        return Exit::unsure();
    }
    let (own, command) = call.args.split_at(exec.unwrap_or(call.args.len()));
    let own = Call { name: call.name, args: own };
    let (options, operands) =
        own.parse("e|extension= t|type= E|exclude= H|hidden I|no-ignore g|glob F|fixed-strings 0|print0");
    let (pattern, folders) =
        operands.split_first().map_or(("", &[][..]), |(pattern, folders)| (*pattern, folders));
    let tree = rulekeep_core::intent::Tree {
        include: options
            .values("extension")
            .map(|extension| format!("*.{}", extension.trim_start_matches('.')))
            .collect(),
        exclude: options.values("exclude").map(str::to_owned).collect(),
        skip_ignored: !options.has("no-ignore"),
        skip_hidden: !options.has("hidden"),
    };
    let dialect = if options.has("fixed-strings") { Dialect::Fixed } else { Dialect::Perl };
    let regex = compile(&translate(pattern, dialect), !pattern.chars().any(char::is_uppercase));
    let selection = Selection { tree, with_folders: true, follow_links: false };
    let mut found = Vec::new();
    for folder in if folders.is_empty() { &[""] } else { folders } {
        for (path, kind) in select(reader, folder, &selection) {
            let is_of_type = |wanted: &str| match wanted {
                "f" | "file" => Some(kind == Kind::File),
                "d" | "dir" | "directory" => Some(kind == Kind::Folder),
                _ => None,
            };
            let is_named = match options.has("glob") {
                true => reader.wildcard_matches(pattern, base_name(&path)),
                false => regex.as_ref().map(|regex| regex.is_match(base_name(&path))),
            };
            let is_sure = options.flags.iter().all(|flag| flag.listed)
                && is_known(&path)
                && options.values("type").count() < 2;
            match super::conditions::both(is_named, options.value("type").map_or(Some(true), is_of_type))
                .filter(|_| is_sure)
            {
                Some(true) => found.push(path),
                None if found.last().is_none_or(|last| last != HOLE) => found.push(HOLE.into()),
                _ => {}
            }
        }
    }
    let Some((_, command)) = command.split_first() else {
        return Exit::printed(terminated(found, if options.has("print0") { '\0' } else { '\n' }));
    };
    for path in found {
        run_with_placeholders(reader, command.split(|arg| arg == ";").next().unwrap_or(command), &path);
    }
    Exit::status(None)
}

/// The words with `{}`, `{.}`, `{/}` and the like filled in, as `fd` and `parallel` read them.
pub fn fill_placeholders(words: &[String], path: &str) -> Vec<String> {
    let stem = |path: &'_ str| {
        path.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(path, |(stem, _)| stem).to_owned()
    };
    let part = |text: String| if is_known(path) { text } else { HOLE.into() };
    let values = [
        ("{}", path.to_owned()),
        ("{.}", part(stem(path))),
        ("{/}", part(base_name(path).to_owned())),
        ("{//}", part(folder_name(path).to_owned())),
        ("{/.}", part(stem(base_name(path)))),
    ];
    let fill =
        |word: &String| values.iter().fold(word.clone(), |word, (mark, value)| word.replace(mark, value));
    let filled: Vec<_> = words.iter().map(fill).collect();
    if filled == words { [words, &[path.to_owned()]].concat() } else { filled }
}

fn run_with_placeholders(reader: &mut Reader, command: &[String], path: &str) {
    let cost = command.iter().map(|word| word.len() * (1 + path.len() / 2)).sum();
    if reader.view.bytes.spend(cost) && reader.may_enter("each file found") {
        reader.spawn(&fill_placeholders(command, path), None);
    }
    reader.may_enter("each file found");
}
