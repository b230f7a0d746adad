//! tar, zip and the compressors.

use rulekeep_core::intent::Tree;

use super::members::{archive_of, members};
use super::patching::stripped;
use super::search::{Selection, rules_of, select};
use super::{Call, Exit};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::view::{base_name, join};

const TAR: &str = "c|create x|get|extract t|list r|append u|update delete f|file= C|directory= O|to-stdout exclude= \
    strip-components= remove-files k|skip-old-files|keep-old-files T|files-from= X|exclude-from= xform|transform= \
    I|use-compress-program= to-command= one-top-level? g|listed-incremental= P|absolute-names owner= group= mode= mtime=";

pub fn tar(reader: &mut Reader, call: &Call) -> Exit {
    let args = with_dashes(call.args);
    let call = Call { name: call.name, args: &args };
    let (options, operands) = call.parse(TAR);
    let archive = options.value("file").unwrap_or("-");
    let exclude: Vec<_> =
        options.values("exclude").map(|glob| glob.trim_start_matches("./").to_owned()).collect();
    let is_followed = !options
        .has("files-from exclude-from transform to-command one-top-level listed-incremental absolute-names");
    if !is_followed || call.has_open_argument() {
        reader.unknown("which files `tar` takes is not known beforehand");
    }
    // Each `-C` holds for the names that come after it.
    let folder_at = |at: usize| {
        let folders = options.flags.iter().filter(|flag| flag.name == "directory" && flag.at < at);
        folders.filter_map(|flag| flag.value).take(16).fold(String::new(), |folder, next| join(&folder, next))
    };
    if options.has("create append update delete") {
        let sources = operands.iter().zip(&options.operands).map(|(name, at)| (folder_at(*at), *name));
        let text = pack(reader, &sources.collect::<Vec<_>>(), exclude, options.has("remove-files"));
        let text = if is_followed && options.has("create") { text } else { HOLE.into() };
        if archive == "-" {
            return Exit::printed(text);
        }
        reader.write(archive, text, false);
        return Exit::status(None);
    }
    reader.read_file(archive);
    if options.has("extract") && !options.has("to-stdout") {
        let count = options.value("strip-components").and_then(|count| count.parse().ok()).unwrap_or(0);
        let names = if is_followed { members(reader, archive) } else { vec![HOLE.into()] };
        let (folder, exclude) = (folder_at(usize::MAX), rules_of(&exclude));
        for name in names {
            let is_left_out =
                exclude.is_ignored(name.trim_start_matches("./"), false) || name.matches('/').count() < count;
            if !is_known(&name) || (!is_left_out && is_picked(reader, &name, &operands)) {
                unpack(reader, &folder, stripped(&name, count), options.has("keep-old-files"));
            }
        }
    }
    Exit::unsure()
}

/// `tar xzf a.tgz` as `tar -x -z -f a.tgz`.
fn with_dashes(args: &[String]) -> Vec<String> {
    let Some((letters, mut rest)) = args.split_first().filter(|(first, _)| !first.starts_with('-')) else {
        return args.to_vec();
    };
    let mut spelled = Vec::new();
    for letter in letters.chars().take(32) {
        spelled.push(format!("-{letter}"));
        spelled.extend("fCTXIg".contains(letter).then(|| rest.split_off_first().cloned()).flatten());
    }
    spelled.extend_from_slice(rest);
    spelled
}

/// Reports the reads, and gives the text that stands for the archive. Sources are a folder and a name in it.
fn pack(reader: &mut Reader, sources: &[(String, &str)], exclude: Vec<String>, removes: bool) -> String {
    let selection =
        Selection { tree: Tree { exclude, ..Tree::default() }, with_folders: false, follow_links: false };
    let is_unpacked_later =
        reader.streams.wanted || reader.mentions_twice("tar") || reader.mentions_twice("zip");
    let mut names = Vec::new();
    for (folder, name) in sources {
        let source = join(folder, name);
        let is_folder = reader.is_folder(&source);
        reader.read_tree(&source, is_folder.then(|| selection.tree.clone()));
        match is_folder {
            true if is_unpacked_later => {
                names.extend(select(reader, &source, &selection).iter().map(|(path, _)| {
                    path.strip_prefix(&source)
                        .map_or(HOLE.into(), |inner| join(name, inner.trim_start_matches('/')))
                }))
            }
            true => names.push(HOLE.into()),
            false if reader.is_missing(&source) => continue,
            false => names.push((*name).to_owned()),
        }
        if removes {
            reader.remove(&source);
        }
    }
    archive_of(&names)
}

fn is_picked(reader: &mut Reader, name: &str, picks: &[&str]) -> bool {
    let is_under =
        |pick: &str| name.strip_prefix(pick.trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/'));
    picks.is_empty()
        || picks.iter().any(|pick| is_under(pick) || reader.wildcard_matches(pick, name) != Some(false))
}

fn unpack(reader: &mut Reader, folder: &str, name: &str, keeps_old: bool) {
    // Neither program follows a name out of its folder.
    let name = name.rsplit("../").next().unwrap_or(name).trim_start_matches('/');
    let target = join(folder, name);
    if !keeps_old || reader.kind(&target, false).is_none() {
        reader.write_unknown(&target);
    }
}

pub fn zip(reader: &mut Reader, call: &Call) -> Exit {
    let mut parts = call.args.splitn(2, |arg| arg == "-x" || arg == "--exclude");
    let own = Call { name: call.name, args: parts.next().unwrap_or(&[]) };
    let (options, operands) = own.parse("m|move r|recurse-paths q|quiet P|password= b= n= t= O|out=");
    let Some((archive, files)) = operands.split_first() else { return Exit::unsure() };
    let sources: Vec<_> = files.iter().map(|file| (String::new(), *file)).collect();
    let text = pack(reader, &sources, parts.next().unwrap_or(&[]).to_vec(), options.has("move"));
    let archive = options.value("out").unwrap_or(archive);
    let archive =
        if base_name(archive).contains('.') { archive.to_owned() } else { format!("{archive}.zip") };
    let is_plain = options.has("recurse-paths")
        && options.flags.iter().all(|flag| flag.listed)
        && reader.is_missing(&archive);
    if archive != "-.zip" {
        reader.write(&archive, if is_plain { text } else { HOLE.into() }, false);
    }
    Exit::unsure()
}

pub fn unzip(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("d= x= P= j n l p t v c Z z");
    let Some((archive, picks)) = operands.split_first() else { return Exit::unsure() };
    reader.read_file(archive);
    let left_out: Vec<_> = options.values("x").collect();
    if !options.has("l p t v c Z z") {
        for name in members(reader, archive) {
            if !is_known(&name)
                || (is_picked(reader, &name, picks)
                    && (left_out.is_empty() || !is_picked(reader, &name, &left_out)))
            {
                unpack(
                    reader,
                    options.value("d").unwrap_or(""),
                    if options.has("j") { base_name(&name) } else { &name },
                    options.has("n"),
                );
            }
        }
    }
    Exit::unsure()
}

pub fn compress(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) =
        call.parse("c|to-stdout|stdout d|uncompress|decompress k|keep t|test l|list r|recursive S|suffix= o= T|threads= rm");
    let suffix = options.value("suffix").unwrap_or(match call.name.replace("un", "").as_str() {
        "bzip2" => ".bz2",
        "xz" => ".xz",
        "zstd" => ".zst",
        _ => ".gz",
    });
    let expands = options.has("decompress") || call.name.contains("un");
    let keeps = options.has("keep") || (suffix == ".zst" && !options.has("rm"));
    let everything = Selection { tree: Tree::default(), with_folders: false, follow_links: false };
    for operand in operands.into_iter().filter(|operand| *operand != "-") {
        let files = match reader.is_folder(operand) {
            true if options.has("recursive") => {
                select(reader, operand, &everything).into_iter().map(|(path, _)| path).collect()
            }
            false if !reader.is_unmatched(operand) => vec![operand.to_owned()],
            _ => Vec::new(),
        };
        for file in files {
            reader.read_file(&file);
            let target = match (file.strip_suffix(suffix), expands) {
                _ if options.has("stdout test list") => continue,
                (None, false) => format!("{file}{suffix}"),
                (Some(stem), true) => stem.to_owned(),
                (None, true) if file.ends_with(".tgz") => file.replace(".tgz", ".tar"),
                _ if is_known(&file) => continue,
                _ => HOLE.into(),
            };
            reader.write_unknown(options.value("o").unwrap_or(&target));
            if !keeps {
                reader.remove(&file);
            }
        }
    }
    Exit::unsure()
}
