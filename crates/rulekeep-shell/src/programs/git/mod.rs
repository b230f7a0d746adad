//! git. Commands that write given paths name the files that would really change, which git itself is
//! asked for. Those that move between commits are unknown: what they bring in is not the agent's work.

mod queries;
mod writes;

use rulekeep_core::command::GIT_OPTIONS;

use super::{Call, Exit};
use crate::eval::Reader;
use crate::holes::is_known;

pub fn git(reader: &mut Reader, call: &Call) -> Exit {
    let (options, _) = call.parse(GIT_OPTIONS);
    let Some((name, args)) = call.tail(&options).split_first() else { return Exit::unsure() };
    let call = Call { name, args };
    let is_elsewhere = options.has("git-dir work-tree")
        || ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().any(|name| reader.shell.get(name).is_some());
    let outer = reader.shell.cwd.clone();
    options.values("C").for_each(|folder| reader.enter(folder));
    let alias = options
        .values("c")
        .find_map(|setting| setting.strip_prefix("alias.")?.strip_prefix(name.as_str())?.strip_prefix('='));
    let exit = match alias {
        Some(alias) => run_alias(reader, alias, args),
        None if args.first().is_some_and(|arg| arg == "--help" || arg == "-h") => Exit::unsure(),
        None if is_elsewhere => unknown(reader, &call),
        None => subcommand(reader, &call),
    };
    reader.shell.cwd = outer;
    exit
}

fn subcommand(reader: &mut Reader, call: &Call) -> Exit {
    match call.name {
        "rm" => writes::rm(reader, call),
        "mv" if call.parse("n|dry-run").0.has("dry-run") => Exit::unsure(),
        "mv" => {
            reader.view.index_moved = true;
            super::copying::mv(reader, call)
        }
        "checkout" => writes::checkout(reader, call),
        "restore" => writes::restore(reader, call),
        "reset" => writes::reset(reader, call),
        "clean" => writes::clean(reader, call),
        "stash" => writes::stash(reader, call),
        "apply" => writes::apply(reader, call),
        "ls-files" | "ls-tree" | "status" | "rev-parse" | "branch" => queries::names(reader, call),
        "diff" | "show" | "log" | "blame" | "annotate" | "cat-file" | "diff-tree" | "diff-index"
        | "whatchanged" => queries::show(reader, call),
        "grep" => queries::grep(reader, call),
        "add" | "stage" => {
            reader.view.index_moved = true;
            Exit::status(None)
        }
        "archive" | "format-patch" | "bundle"
            if !call.args.iter().any(|arg| arg.starts_with("--output") || arg.starts_with("-o")) =>
        {
            if call.name == "archive" || call.args.iter().any(|arg| arg == "--stdout") {
                Exit::unsure()
            } else {
                unknown(reader, call)
            }
        }
        "archive" | "format-patch" => {
            let (options, _) = call.parse("o|output-directory|output=");
            let inside = if call.name == "archive" { "" } else { crate::holes::HOLE };
            options.values("output").for_each(|target| {
                reader.write_unknown(crate::view::join(target, inside).trim_end_matches('/'))
            });
            Exit::unsure()
        }
        "fetch" | "ls-remote" | "push" | "pull" | "clone" => remote(reader, call),
        "config" if !call.args.iter().any(|arg| arg == "-f" || arg.starts_with("--file")) => Exit::unsure(),
        "worktree" | "submodule" if call.args.first().is_some_and(|arg| arg == "list" || arg == "status") => {
            Exit::unsure()
        }
        "switch" if matches!(call.args, [flag, _] if flag == "-c" || flag == "-C" || flag == "--create") => {
            Exit::status(None)
        }
        "tag" | "remote" | "describe" | "shortlog" | "reflog" | "rev-list" | "merge-base" | "name-rev"
        | "show-ref" | "show-branch" | "for-each-ref" | "symbolic-ref" | "check-ignore" | "check-attr"
        | "cherry" | "count-objects" | "range-diff" | "hash-object" | "fsck" | "var" | "version" | "help"
        | "verify-commit" | "notes" => Exit::unsure(),
        "init" | "worktree" if call.args.len() > usize::from(call.name == "worktree") => {
            let (_, operands) = call.parse("b|B|initial-branch= template= reason=");
            if let ("init", [folder]) | ("worktree", ["add", folder, ..]) = (call.name, &operands[..]) {
                reader.make_folder(folder);
            }
            unknown(reader, call)
        }
        "commit" | "merge" | "rebase" | "switch" | "cherry-pick" | "revert" | "am" | "init" | "worktree"
        | "submodule" | "bisect" | "config" | "gc" | "update-index" | "update-ref" | "read-tree"
        | "checkout-index" | "filter-branch" | "lfs" => unknown(reader, call),
        name => {
            let alias =
                is_known(name).then(|| ask(reader, &["config", "--get", &format!("alias.{name}")])).flatten();
            match alias {
                Some(alias) => run_alias(reader, alias.trim_end(), call.args),
                None => unknown(reader, call),
            }
        }
    }
}

fn unknown(reader: &mut Reader, call: &Call) -> Exit {
    reader.view.head_moved = true;
    reader.unknown(format!("what `git {}` and its hooks change is only known afterwards", call.name));
    Exit::unsure()
}

fn run_alias(reader: &mut Reader, alias: &str, args: &[String]) -> Exit {
    let text = alias.strip_prefix('!').map_or_else(|| format!("git {alias}"), str::to_owned);
    let mut shell = reader.shell.child("git", args);
    if alias.starts_with('!') {
        shell.cwd = top(reader).unwrap_or(shell.cwd);
    }
    Exit::Like(reader.in_new_shell(shell, |reader| reader.eval(&format!("{text} \"$@\""))))
}

fn remote(reader: &mut Reader, call: &Call) -> Exit {
    let (_, operands) =
        call.parse("b|branch= depth= o|origin|push-option= c|config= j|jobs= filter= s|strategy= X=");
    let address = operands.first().copied().unwrap_or("");
    let is_url =
        address.contains("://") || address.split('/').next().is_some_and(|first| first.contains(':'));
    if !address.starts_with(['.', '/'])
        && !address.starts_with("file://")
        && (is_url || call.name != "clone" || !is_known(address))
    {
        reader.network(is_url.then_some(address));
    }
    if call.name == "clone" {
        let name =
            crate::view::base_name(address.rsplit(':').next().unwrap_or(address)).trim_end_matches(".git");
        reader.make_folder(operands.get(1).unwrap_or(&name));
    }
    match call.name {
        "ls-remote" => Exit::unsure(),
        "fetch" => {
            reader.view.remotes_moved = true;
            Exit::unsure()
        }
        _ => unknown(reader, call),
    }
}

/// Runs a git command that only reads. Callers pass the agent's words only where they cannot be options.
fn ask(reader: &mut Reader, args: &[&str]) -> Option<String> {
    /// As much work as reading this many bytes, so that a loop cannot start git without end.
    const COST: usize = 4 << 20;
    let folder = reader.path(".").filter(|_| args.iter().all(|arg| is_known(arg)))?;
    reader.view.bytes.spend(COST).then(|| reader.view.world.git(&folder, args))?
}

/// The top folder of the worktree.
fn top(reader: &mut Reader) -> Option<String> {
    let folder = reader.view.resolve(&reader.path(".")?, true);
    let top = folder.ancestors().find(|above| reader.view.entry(&above.join(".git"), false).is_some())?;
    top.to_str().map(str::to_owned)
}
