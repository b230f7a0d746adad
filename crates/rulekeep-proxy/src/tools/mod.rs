//! From a tool call to what it does.

mod known;
mod paths;

use rulekeep_core::intent::Intent;
use rulekeep_core::tools::ToolUse;
use rulekeep_gate::event::Deed;
use serde_json::{Value, json};

pub(crate) use self::paths::Paths;
use crate::wire::{elements, set};

/// The arguments in which hosts' tools take a file or a folder.
const PLACES: [&str; 7] =
    ["file_path", "filePath", "path", "dir_path", "workdir", "working_directory", "cwd"];

/// What a call does: by the policy's map, or as a framework's tool, or as a host's. `offered` is the request's tools.
pub(crate) fn deeds(name: &str, arguments: &Value, offered: &[u8], paths: &Paths) -> Vec<Deed> {
    match paths.workspace.tools.map.get(name) {
        Some(tool) => mapped(name, tool, arguments, paths),
        None => known::deeds(name, arguments, paths)
            .or_else(|| known::agent_as_tool(name, arguments, offered))
            .unwrap_or_else(|| as_host(name, arguments, paths)),
    }
}

/// Reads a call as a hook would, once its paths are the real ones.
fn as_host(tool: &str, arguments: &Value, paths: &Paths) -> Vec<Deed> {
    fn in_shell(command: &mut Value, paths: &Paths) {
        match command {
            Value::String(text) => *text = paths.in_shell(text),
            Value::Array(words) => words.iter_mut().for_each(|word| in_shell(word, paths)),
            _ => {}
        }
    }
    let mut real = arguments.clone();
    for key in ["command", "cmd"] {
        real.get_mut(key).into_iter().for_each(|command| in_shell(command, paths));
    }
    let read = |real: &Value| rulekeep_hosts::tools::deeds(tool, real, paths.start());
    let Some((key, path)) = PLACES.into_iter().find_map(|key| Some((key, arguments[key].as_str()?))) else {
        return read(&real);
    };
    let at = |place: std::path::PathBuf| {
        set(&mut real, key, place.to_string_lossy());
        read(&real)
    };
    paths.resolve(path).into_iter().flat_map(at).collect()
}

fn on_path(tool: &str, path: &str, paths: &Paths) -> Vec<Deed> {
    as_host(tool, &json!({"path": path}), paths)
}

fn mapped(name: &str, tool: &ToolUse, arguments: &Value, paths: &Paths) -> Vec<Deed> {
    let values = |key: &Option<String>| key.as_deref().map(|key| lookup(arguments, key)).unwrap_or_default();
    let texts = |key| values(key).into_iter().flat_map(strings).collect::<Vec<_>>();
    let (written, contents, cwd) =
        (texts(&tool.write), texts(&tool.content), texts(&tool.cwd).first().copied());
    let content = |at: usize| contents.get(at).filter(|_| contents.len() == written.len());

    let mut calls = Vec::new();
    // A search of a file reads it, and a search of a folder reads all that is in it.
    calls
        .extend(texts(&tool.read).into_iter().map(|path| ("Grep", json!({"path": path, "no_ignore": true}))));
    calls.extend(
        written.iter().enumerate().map(|(at, path)| ("Write", json!({"path": path, "content": content(at)}))),
    );
    calls.extend(texts(&tool.delete).into_iter().map(|path| ("Delete", json!({"path": path}))));
    calls.extend(
        values(&tool.shell).into_iter().map(|command| ("Bash", json!({"command": command, "cwd": cwd}))),
    );
    calls.extend(texts(&tool.fetch).into_iter().map(|url| ("WebFetch", json!({"url": url}))));
    let mut deeds: Vec<_> =
        calls.iter().flat_map(|(tool, arguments)| as_host(tool, arguments, paths)).collect();
    deeds.extend(
        texts(&tool.brief).into_iter().map(|brief| handoff(tool.to.as_deref().unwrap_or(name), Some(brief))),
    );

    let needed = [&tool.read, &tool.write, &tool.delete, &tool.shell, &tool.fetch, &tool.brief];
    let missing = needed.into_iter().filter(|key| texts(key).is_empty()).flatten();
    let reasons =
        missing.map(|key| format!("tools.map.{name} names the argument `{key}`, which a call lacks"));
    deeds.extend(reasons.map(|reason| Deed::Direct(Intent::Unknown(reason))));
    deeds
}

/// The values at a dotted key, looking into every element of a list on the way.
fn lookup<'a>(arguments: &'a Value, key: &str) -> Vec<&'a Value> {
    match (arguments, key.split_once('.')) {
        (Value::Array(list), _) => list.iter().flat_map(|element| lookup(element, key)).collect(),
        (_, Some((first, rest))) if arguments.get(key).is_none() => lookup(&arguments[first], rest),
        _ => arguments.get(key).into_iter().collect(),
    }
}

/// A string, or the strings of a list.
fn strings(value: &Value) -> Vec<&str> {
    value.as_str().into_iter().chain(elements(value).iter().filter_map(Value::as_str)).collect()
}

/// The kinds of offered tool that the provider runs itself, and that reach other machines.
pub(crate) fn run_by_provider(offered: &Value) -> impl Iterator<Item = &str> {
    let kinds = elements(offered).iter().filter_map(|tool| tool["type"].as_str());
    kinds.filter(|kind| ["web_search", "web_fetch", "mcp"].iter().any(|hosted| kind.starts_with(hosted)))
}

/// Why the files are looked at after a call that was understood.
const KEEPS_ITS_FOLDER: &str = "this shell lives on between calls, and may be in another folder";

/// Whether the tool or its arguments were not understood.
pub(crate) fn is_unknown(deed: &Deed) -> bool {
    matches!(deed, Deed::Direct(Intent::Unknown(reason)) if reason != KEEPS_ITS_FOLDER)
}

fn handoff(to: &str, brief: Option<&str>) -> Deed {
    Deed::Handoff { to: to.to_owned(), brief: brief.map(str::to_owned), pin_in_brief: false }
}

/// Whether a call succeeded, where the API itself does not say. A command without a stated status has none.
pub(crate) fn succeeded(deeds: &[Deed], output: &str) -> Option<bool> {
    if !deeds.iter().any(|deed| matches!(deed, Deed::Shell { .. })) {
        return Some(!output.starts_with("Error"));
    }
    // Deep Agents writes the status after the output, and the Agents SDK before it.
    let last = output.lines().rev().take(2).filter(|line| line.starts_with("[Command "));
    let first = output.lines().take(4).take_while(|line| *line != "Output:");
    let status = last.chain(first.filter(|line| line.starts_with("Process exited with code "))).next()?;
    status.trim_end_matches(']').rsplit_once("code ").map(|(_, code)| code == "0")
}

#[cfg(test)]
mod tests;
