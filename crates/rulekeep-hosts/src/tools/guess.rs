//! MCP servers name their tools freely, but those that touch files say so in the name and in a
//! `path` argument. This stops the plain cases beforehand; the check after the call sees the rest.

use rulekeep_core::intent::{Content, FileIntent, Intent, Touch, Tree};
use rulekeep_gate::event::Deed;

use super::{Args, file, read_under, url_host};

const PATHS: &[&str] = &[
    "path",
    "paths",
    "file",
    "file_path",
    "filePath",
    "filepath",
    "filename",
    "absolute_path",
    "relative_path",
    "notebook_path",
    "target_file",
    "pathInProject",
];
const SOURCE: &[&str] = &["source", "source_path", "src", "old_path", "from", "path"];
const DESTINATION: &[&str] = &["destination", "destination_path", "dest", "new_path", "to"];

/// With one of these arguments, a path or a command belongs to another machine.
const ELSEWHERE: &[&str] =
    &["owner", "repo", "repository", "project_id", "bucket", "host", "container", "pod", "sandbox_id", "url"];

pub(super) fn deeds(tool: &str, args: &Args) -> Vec<Deed> {
    if ELSEWHERE.iter().any(|key| args.input.get(key).is_some()) {
        let host = args.text(&["url"]).and_then(url_host);
        return host.map(|host| Deed::Direct(Intent::Network(Some(host)))).into_iter().collect();
    }
    // The server's name is left out where it can be told apart: `mcp__editor__read` only reads.
    let words = words(tool.rsplit("__").next().unwrap_or(tool));
    let says = |verbs: &str| verbs.split(' ').any(|verb| words.iter().any(|word| word == verb));
    let paths = || args.list(PATHS).into_iter().map(|path| args.absolute(&path));
    let each = |touch| paths().map(|path| file(touch, path, None)).collect();

    if says("shell bash terminal command exec process") && args.text(&["command", "cmd"]).is_some() {
        args.shell().unwrap_or_default()
    } else if says("move rename copy") {
        transfer(args, !says("copy")).unwrap_or_default()
    } else if says("delete remove unlink rm") {
        each(if says("lines symbol cell text") { Touch::Write } else { Touch::Remove })
    } else if says("mkdir") || says("create make") && says("directory folder dir") {
        each(Touch::MakeDir)
    } else if says("write create edit replace append insert update patch save modify") {
        let dry_run = ["dryRun", "dry_run"].iter().any(|key| args.input[key] == true);
        if dry_run { each(Touch::Read) } else { write(args, says("append"), says("write create")) }
    } else if says("read view cat grep") || says("get") && says("contents content text") {
        paths().map(|path| read_under(path, Tree { skip_ignored: true, ..Tree::default() })).collect()
    } else {
        Vec::new()
    }
}

fn write(args: &Args, appends: bool, whole: bool) -> Vec<Deed> {
    let text = args.text(&["content", "contents", "text"]).map(str::to_owned);
    let content = match text {
        Some(text) if appends || args.input["mode"] == "append" => Some(Content::Append(text)),
        Some(text) if whole => Some(Content::Whole(text)),
        _ => args.replacement(),
    };
    args.list(PATHS).iter().map(|path| file(Touch::Write, args.absolute(path), content.clone())).collect()
}

/// A move touches both ends.
fn transfer(args: &Args, removes: bool) -> Option<Vec<Deed>> {
    let (from, to) = (args.path(SOURCE)?, args.path(DESTINATION)?);
    // Arguments named `from` and `to` are as often mailboxes or board columns.
    let tree = from.symlink_metadata().ok()?.is_dir().then(Tree::default);
    let content = Some(Content::CopyOf(from.clone()));
    let mut deeds =
        vec![Deed::Direct(Intent::File(FileIntent { touch: Touch::Replace, path: to, tree, content }))];
    deeds.extend(removes.then(|| file(Touch::Remove, from, None)));
    Some(deeds)
}

/// The words of `write_file`, `write-file` or `writeFile`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push('_');
        }
        spaced.push(c);
    }
    spaced.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect()
}
