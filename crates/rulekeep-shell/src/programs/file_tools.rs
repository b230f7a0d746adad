//! Programs that remove, make or mark files.

use super::{Call, Exit};
use crate::eval::Reader;
use crate::holes::HOLE;
use crate::view::{base_name, join};
use crate::world::Kind;

pub fn rm(reader: &mut Reader, call: &Call) -> Exit {
    let (options, files) = call.parse("r|R|recursive f|force d|dir");
    let recursive =
        options.has("recursive") || !matches!(call.name, "rm" | "unlink") || call.has_open_argument();
    let mut all_well = true;
    // rimraf expands a pattern that the shell has left alone.
    let mut expand = |file: &str| {
        (call.name == "rimraf")
            .then(|| reader.glob_as_program(file, true, false))
            .flatten()
            .unwrap_or_else(|| vec![file.into()])
    };
    for file in &files.into_iter().flat_map(&mut expand).collect::<Vec<_>>() {
        let kind = reader.kind(file, false);
        let stays = match kind {
            _ if matches!(base_name(file), "." | "..") => true,
            Some(Kind::Folder) => !(recursive || (options.has("dir") && is_empty_folder(reader, file))),
            Some(_) => false,
            None => reader.is_unmatched(file) || (options.has("force") && reader.is_missing(file)),
        };
        all_well &= if kind.is_some() { !stays } else { options.has("force") };
        if !stays {
            reader.remove(file);
        }
    }
    Exit::ok_if(all_well)
}

fn is_empty_folder(reader: &mut Reader, folder: &str) -> bool {
    reader.path(folder).and_then(|path| reader.view.list(&path)).is_some_and(|names| names.is_empty())
}

pub fn rmdir(reader: &mut Reader, call: &Call) -> Exit {
    // A folder that is not empty stays, so an unknown one loses no file.
    for folder in call.parse("").1 {
        if reader.kind(folder, false) == Some(Kind::Folder) && is_empty_folder(reader, folder) {
            reader.remove(folder);
        }
    }
    Exit::status(None)
}

pub fn mkdir(reader: &mut Reader, call: &Call) -> Exit {
    let (options, folders) = call.parse("p|parents m|mode=");
    folders.iter().for_each(|folder| reader.make_folder(folder));
    Exit::ok_if(options.has("parents"))
}

pub fn mktemp(reader: &mut Reader, call: &Call) -> Exit {
    let (options, templates) = call.parse("d|directory u|dry-run p= tmpdir? t suffix=");
    let folder = options.value("p").or(options.value("tmpdir"));
    let folder = folder.unwrap_or(if templates.is_empty() || options.has("t tmpdir") { "/tmp" } else { "" });
    let mut path =
        join(folder, templates.first().unwrap_or(&"tmp.XXXXXXXXXX")) + options.value("suffix").unwrap_or("");
    // The real name is random. Any name that is free stands for it.
    for _ in 0..64 {
        if reader.kind(&path, false).is_some() {
            path.insert(path.rfind('X').unwrap_or(path.len()), 'X');
        }
    }
    if options.has("directory") {
        reader.make_folder(&path);
    } else if !options.has("dry-run") {
        reader.write(&path, String::new(), true);
    }
    Exit::printed(path + "\n")
}

pub fn touch(reader: &mut Reader, call: &Call) -> Exit {
    let (options, files) = call.parse("c|no-create d|date= r|reference= t= mode=");
    for file in files {
        if reader.kind(file, true).is_some() {
            reader.change_metadata(file, false);
        } else if !options.has("no-create") {
            reader.write(file, String::new(), true);
        }
    }
    Exit::ok()
}

pub fn chmod(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(match call.name {
        "setfacl" => "R|recursive m|modify= x|remove= b k d",
        _ => "R|recursive reference= from= v|verbose c|changes f|quiet h|no-dereference H L P",
    });
    // `chmod -x file`: the mode looks like a flag.
    let has_mode_flag = options.has("reference")
        || call.name == "setfacl"
        || options.flags.iter().any(|flag| !flag.listed && flag.name.len() == 1);
    let mut all_there = true;
    for file in operands.iter().skip(usize::from(!has_mode_flag)) {
        all_there &= reader.kind(file, true).is_some();
        reader.change_metadata(file, options.has("recursive"));
    }
    Exit::ok_if(all_there)
}

pub fn truncate(reader: &mut Reader, call: &Call) -> Exit {
    let (options, files) =
        call.parse("s|size= r|reference= c|no-create n|iterations= u|remove? l|length= o|offset=");
    let removes = call.name == "shred" && options.has("remove");
    for file in files {
        if removes {
            reader.remove(file);
        } else if !(options.has("no-create") && reader.is_missing(file)) {
            reader.write(file, if options.value("size") == Some("0") { "" } else { HOLE }.into(), false);
        }
    }
    Exit::ok()
}

pub fn dd(reader: &mut Reader, call: &Call) -> Exit {
    let setting =
        |name: &str| call.args.iter().rev().find_map(|arg| arg.strip_prefix(name)?.strip_prefix('='));
    if call.has_open_argument() {
        reader.unknown("an argument of `dd` is only known when it runs");
    }
    let is_whole = ["count", "skip", "seek", "conv", "oflag"].into_iter().all(|name| setting(name).is_none());
    match (setting("if"), setting("of")) {
        (Some(source), Some(target))
            if is_whole
                && (source == "/dev/null" || !source.starts_with("/dev/"))
                && !target.starts_with("/dev/") =>
        {
            reader.copy(source, target, rulekeep_core::intent::Touch::Write, Default::default());
        }
        (source, target) => {
            let text = super::filters::input(reader, source.as_slice());
            let text = if is_whole { text } else { HOLE.into() };
            let Some(target) = target else { return Exit::printed(text) };
            reader.write(target, text, false);
        }
    }
    Exit::status(None)
}

pub fn split(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) =
        call.parse("l|lines= b|bytes= n|number= a|suffix-length= C= f|prefix= additional-suffix=");
    reader.read_file(operands.first().unwrap_or(&"-"));
    let prefix = if call.name == "split" { operands.get(1).copied() } else { options.value("prefix") };
    reader.write_unknown(&format!("{}{HOLE}", prefix.unwrap_or("")));
    Exit::unsure()
}
