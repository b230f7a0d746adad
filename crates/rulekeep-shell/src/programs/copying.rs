//! Programs that copy, move and link.

use rulekeep_core::command::options::Options;
use rulekeep_core::intent::{Touch, Tree};

use super::search::{Selection, select};
use super::{Call, Exit, sed};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::view::{base_name, folder_name, join};
use crate::world::Kind;

const SHARED: &str = "t|target-directory= T|no-target-directory n|no-clobber f|force b|backup? S|suffix= u|update? \
    r|R|recursive a|archive d|directory P|no-dereference L|dereference s|symbolic-link l|link parents \
    remove-destination m|mode= o|owner= g|group= D preserve? reflink?";

/// Each source with the exact path that it lands at.
fn pairs<'c>(reader: &mut Reader, options: &Options, operands: &[&'c str]) -> Vec<(&'c str, String)> {
    let (target, sources) = match (options.value("target-directory"), operands) {
        (Some(folder), sources) => (folder, sources),
        // An unknown word may stand for several.
        (None, [only]) if !is_known(only) => (HOLE, operands),
        (None, [sources @ .., target]) => (*target, sources),
        (None, []) => return Vec::new(),
    };
    let is_folder = options.has("target-directory parents") || sources.len() > 1 || reader.is_folder(target);
    let mut pairs = Vec::new();
    for source in sources {
        let is_into = (is_folder || (target.ends_with('/') && !reader.is_folder(source)))
            && !options.has("no-target-directory");
        let name = if options.has("parents") { source.trim_start_matches('/') } else { base_name(source) };
        let landing =
            if is_into && !matches!(name, "." | "..") { join(target, name) } else { target.to_owned() };
        let is_kept = options.has("no-clobber")
            && reader.kind(&landing, false).is_some_and(|kind| kind != Kind::Folder);
        if !is_kept && (options.has("symbolic") || !reader.is_unmatched(source)) {
            pairs.push((*source, landing));
        }
    }
    pairs
}

fn back_up(reader: &mut Reader, options: &Options, target: &str) {
    if options.has("backup suffix") && reader.kind(target, false) == Some(Kind::File) {
        let backup = format!("{target}{}", options.value("suffix").unwrap_or("~"));
        reader.copy(target, &backup, Touch::Replace, Tree::default());
    }
}

pub fn cp(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(SHARED);
    let installs = call.name == "install";
    if installs && options.has("directory") {
        operands.iter().for_each(|folder| reader.make_folder(folder));
        return Exit::ok();
    }
    let recursive = options.has("recursive archive");
    let mut all_well = true;
    for (source, target) in pairs(reader, &options, &operands) {
        let keeps_link =
            (recursive || options.has("no-dereference directory")) && !options.has("dereference");
        let kind = reader.kind(source, !keeps_link);
        all_well &= kind.is_some() && (recursive || kind != Some(Kind::Folder));
        back_up(reader, &options, &target);
        if target.starts_with("/dev/") {
            reader.read_file(source);
        }
        match kind {
            Some(Kind::Folder) if !recursive => {}
            _ if options.has("symbolic-link link") && !installs => {
                link(reader, source, &target, options.has("symbolic-link"))
            }
            _ if source == "/dev/stdin" => {
                let text = reader.take_input(None);
                reader.write(&target, text, false);
            }
            _ if installs || kind == Some(Kind::Link) || options.has("remove-destination") => {
                reader.copy(source, &target, Touch::Replace, Tree::default());
            }
            _ => reader.copy(source, &target, Touch::Write, Tree::default()),
        }
    }
    Exit::ok_if(all_well)
}

pub fn mv(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(SHARED);
    let mut all_well = true;
    for (source, target) in pairs(reader, &options, &operands) {
        all_well &= reader.kind(source, false).is_some();
        back_up(reader, &options, &target);
        move_path(reader, source, &target);
    }
    Exit::ok_if(all_well)
}

pub fn move_path(reader: &mut Reader, source: &str, target: &str) {
    let [from, to] =
        [source, target].map(|word| reader.path(word).map(|path| reader.view.resolve(&path, false)));
    // Neither a move onto itself nor one into itself happens.
    if from.zip(to).is_none_or(|(from, to)| !to.starts_with(from)) {
        reader.copy(source, target.trim_end_matches('/'), Touch::Replace, Tree::default());
        reader.remove(source);
    }
}

/// A write through a hard link changes the original, so the view takes it for a symlink.
fn link(reader: &mut Reader, source: &str, target: &str, as_spelled: bool) {
    let leads_to = if as_spelled { source.to_owned() } else { join(&reader.shell.cwd, source) };
    reader.link(target, &leads_to);
}

pub fn ln(reader: &mut Reader, call: &Call) -> Exit {
    let (options, mut operands) =
        call.parse("s|symbolic f|force r|relative h|n|no-dereference t|target-directory= T|no-target-directory S|suffix=");
    if operands.len() == 1 && !options.has("target-directory") {
        operands.push(".");
    }
    let links = match operands[..] {
        [source, target]
            if options.has("no-dereference") && reader.kind(target, false) == Some(Kind::Link) =>
        {
            vec![(source, target.to_owned())]
        }
        _ => pairs(reader, &options, &operands),
    };
    for (source, target) in links {
        link(reader, source, &target, options.has("symbolic") && !options.has("relative"));
    }
    Exit::status(None)
}

/// Both Perl's `rename s/a/b/ FILES` and util-linux's `rename a b FILES`.
pub fn rename(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("n|nono|no-act");
    let script = operands.first().and_then(|first| sed::Script::from_perl(first));
    for file in operands.iter().skip(if script.is_some() { 1 } else { 2 }).filter(|_| !options.has("no-act"))
    {
        let renamed = match &script {
            Some(script) => script.run(reader, file, false),
            None => (!operands[0].contains('/')).then(|| file.replacen(operands[0], operands[1], 1)),
        };
        match renamed {
            Some(renamed) if !reader.is_unmatched(file) => move_path(reader, file, &renamed),
            _ => {}
        }
    }
    super::unknown_program(reader, call.name)
}

/// `host:path` and `rsync://host/path`.
fn is_remote(word: &str) -> bool {
    word.split('/').next().is_some_and(|first| first.contains(':'))
}

pub fn rsync(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(match call.name {
        "scp" => "r|recursive P= i= o= F= J= l= c= S=",
        _ => "a|archive r|recursive n|dry-run list-only R|relative e|rsh= f|filter= F C|cvs-exclude exclude= include= \
              exclude-from= include-from= files-from= remove-source-files existing ignore-existing u|update b|backup \
              log-file= chmod= chown= link-dest= port= timeout= bwlimit=",
    });
    for remote in operands.iter().filter(|operand| is_remote(operand)) {
        reader.network(Some(remote));
    }
    let [sources @ .., target] = &operands[..] else { return Exit::unsure() };
    if options.has("dry-run list-only") {
        return Exit::unsure();
    }
    if options.has("relative filter F cvs-exclude include exclude-from include-from files-from existing ignore-existing update backup log-file") {
        if !is_remote(target) {
            reader.write_unknown(&join(target, HOLE));
        }
        return super::unknown_program(reader, call.name);
    }
    let tree = Tree { exclude: options.values("exclude").map(str::to_owned).collect(), ..Tree::default() };
    for source in sources {
        let is_folder = reader.is_folder(source);
        if is_remote(target) {
            reader.read_tree(source, is_folder.then(|| tree.clone()));
            continue;
        }
        let is_contents = (call.name == "rsync" && source.ends_with('/')) || base_name(source) == ".";
        let is_into = sources.len() > 1
            || target.ends_with('/')
            || reader.is_folder(target)
            || (is_folder && call.name == "rsync");
        let name = base_name(source.rsplit(':').next().unwrap_or(source));
        let landing = if is_into && !is_contents { join(target, name) } else { (*target).to_owned() };
        if is_remote(source) {
            reader.write_unknown(&if is_contents { join(&landing, HOLE) } else { landing });
            reader.unknown("what another machine sends is not known");
        } else if !reader.is_unmatched(source) && (!is_folder || options.has("archive recursive")) {
            reader.make_folder(folder_name(&landing));
            if is_folder {
                mirror(reader, &options, source, &landing, &tree);
            } else if !super::search::rules_of(&tree.exclude).is_ignored(name, false) {
                reader.copy(source, &landing, Touch::Replace, Tree::default());
                if options.has("remove-source-files") {
                    reader.remove(source);
                }
            }
        }
    }
    Exit::unsure()
}

fn mirror(reader: &mut Reader, options: &Options, source: &str, target: &str, tree: &Tree) {
    let selection = Selection { tree: tree.clone(), with_folders: true, follow_links: false };
    if options.flags.iter().any(|flag| flag.name.starts_with("del")) && reader.is_folder(target) {
        for (path, _) in select(reader, target, &selection) {
            let twin = path.strip_prefix(target).map(|inner| join(source, inner.trim_start_matches('/')));
            if twin.is_none_or(|twin| reader.is_missing(&twin) && reader.kind(&path, false).is_some()) {
                reader.remove(&path);
            }
        }
    }
    reader.copy(source, target, Touch::Write, tree.clone());
    if options.has("remove-source-files") {
        select(reader, source, &Selection { with_folders: false, ..selection })
            .iter()
            .for_each(|(path, _)| reader.remove(path));
    }
}
