//! The tools of the common frameworks. Most are a host's tool under another name.

use std::path::Path;

use rulekeep_core::intent::{Content, FileIntent, Intent, Touch};
use rulekeep_gate::event::Deed;
use serde_json::{Value, json};

use super::{KEEPS_ITS_FOLDER, Paths, as_host, handoff, is_unknown, on_path, strings};
use crate::wire::{elements, parse_json, set};

/// Each host tool, and the frameworks' names for it.
const ALIASES: &[(&str, &str)] = &[
    ("Read", "read_file read_text_file read_media_file"),
    ("Write", "write_file create_file write_to_file save_file"),
    ("Edit", "edit_file str_replace"),
    ("Delete", "delete delete_file file_delete remove_file"),
    ("Bash", "execute local_shell shell terminal execute_command run_command run_shell"),
    ("WebFetch", "fetch fetch_url http_get http_request requests_get requests_delete visit_webpage"),
    ("LS", "ls list_files directory_tree file_search search_files get_file_info compact_conversation"),
    ("LS", "check_async_task list_async_tasks cancel_async_task"),
];
/// Each argument of a host's, and the frameworks' names for it.
const ARGUMENTS: &[(&str, &str)] = &[("file_path", "filepath filename file_name file"), ("content", "text")];

/// `None` when the name is no framework's, or the arguments do not fit it.
pub(super) fn deeds(name: &str, arguments: &Value, paths: &Paths) -> Option<Vec<Deed>> {
    let text = |keys: &[&str]| keys.iter().find_map(|key| arguments[key].as_str());
    let path = || text(&["file_path", "path"]);
    let deeds = match name {
        "write_file" if arguments["append"] == true => {
            let content = text(&["text", "content"]).map(|text| Content::Append(text.into()));
            touch(path()?, paths, &FileIntent { content, ..FileIntent::new(Touch::Write, "") })
        }
        "read_multiple_files" => strings(arguments.get("paths")?)
            .into_iter()
            .flat_map(|path| on_path("Read", path, paths))
            .collect(),
        "str_replace_based_edit_tool" | "str_replace_editor" | "text_editor" => match text(&["command"])? {
            "view" => on_path("Read", path()?, paths),
            "create" => as_host("Write", arguments, paths),
            "insert" => {
                let content = text(&["insert_text", "new_str"]).map(|text| Content::Append(text.into()));
                touch(path()?, paths, &FileIntent { content, ..FileIntent::new(Touch::Write, "") })
            }
            _ => as_host("Edit", arguments, paths),
        },
        "create_directory" => touch(path()?, paths, &FileIntent::new(Touch::MakeDir, "")),
        "copy_file" | "move_file" | "rename_file" => {
            let from = text(&["source_path", "source", "src", "old_path"])?;
            let to = text(&["destination_path", "destination", "dst", "new_path"])?;
            let real =
                |path| paths.resolve(path).into_iter().next().map(|path| path.to_string_lossy().into_owned());
            let program = if name == "copy_file" { "cp" } else { "mv" };
            as_host("Bash", &json!({"command": [program, "--", real(from)?, real(to)?]}), paths)
        }
        "apply_patch" => match arguments.get("operation") {
            Some(operation) => patch(&as_patch(operation)?, paths),
            None => patch(text(&["input", "patch", "command"])?, paths),
        },
        "bash" if *arguments == json!({"restart": true}) => Vec::new(),
        "bash" => {
            [as_host(name, arguments, paths), vec![Deed::Direct(Intent::Unknown(KEEPS_ITS_FOLDER.into()))]]
                .concat()
        }
        "task" | "start_async_task" => {
            vec![handoff(text(&["subagent_type"])?, text(&["prompt", "description"]))]
        }
        "delegate_work_to_coworker" | "ask_question_to_coworker" => {
            vec![handoff(text(&["coworker"])?, text(&["task", "question"]))]
        }
        _ => match name.strip_prefix("transfer_to_").or(name.strip_prefix("transfer_back_to_")) {
            Some(agent) => vec![handoff(agent, None)],
            None => aliased(name, arguments, paths)?,
        },
    };
    Some(deeds)
}

fn aliased(name: &str, arguments: &Value, paths: &Paths) -> Option<Vec<Deed>> {
    let (tool, _) = ALIASES.iter().find(|(_, names)| names.split(' ').any(|alias| alias == name))?;
    let mut renamed = arguments.clone();
    for (key, aliases) in ARGUMENTS.iter().filter(|(key, _)| arguments[key].is_null()) {
        if let Some(value) = aliases.split(' ').find_map(|alias| arguments.get(alias)) {
            set(&mut renamed, key, value.clone());
        }
    }
    // `commands` are several lines of shell, where a `command` that is a list is the words of one.
    let lines = strings(&arguments["commands"]);
    let mut deeds = Vec::new();
    // Some executors start each line afresh, so after a `cd` a line is judged in both folders.
    for line in lines.iter().skip_while(|line| !line.contains("cd ")).skip(1) {
        set(&mut renamed, "command", *line);
        deeds.extend(as_host(tool, &renamed, paths));
    }
    if arguments.get("commands").is_some() {
        set(&mut renamed, "command", lines.join("\n"));
    }
    deeds.splice(..0, as_host(tool, &renamed, paths));
    let fits = (*tool != "WebFetch" || arguments["url"].is_string()) && !deeds.iter().any(is_unknown);

    fits.then_some(deeds)
}

/// The Agents SDK names an agent that is used as a tool freely, but marks its schema.
pub(super) fn agent_as_tool(name: &str, arguments: &Value, offered: &[u8]) -> Option<Vec<Deed>> {
    let brief = arguments["input"].as_str()?;
    let offered = parse_json(offered).ok()?;
    let mut functions = elements(&offered).iter().map(|tool| tool.get("function").unwrap_or(tool));
    let function = functions.find(|function| function["name"] == name)?;
    let schema = function.get("parameters").unwrap_or(&function["input_schema"]);
    (schema["title"] == "AgentAsToolInput").then(|| vec![handoff(name, Some(brief))])
}

/// `intent` at each place that `path` may mean.
fn touch(path: &str, paths: &Paths, intent: &FileIntent) -> Vec<Deed> {
    let deed = |path| Deed::Direct(Intent::File(FileIntent { path, ..intent.clone() }));
    paths.resolve(path).into_iter().map(deed).collect()
}

fn patch(text: &str, paths: &Paths) -> Vec<Deed> {
    // Read from a folder that cannot be meant, so that relative paths can be told from absolute ones.
    let here = Path::new("/\0");
    let spelled = |path: &Path| path.strip_prefix(here).unwrap_or(path).to_string_lossy().into_owned();
    let deeds = rulekeep_shell::patch::apply_patch(text, here).into_iter().flat_map(|intent| match intent {
        Intent::File(mut file) => {
            if let Some(Content::CopyOf(from)) = &file.content {
                file.content = paths.resolve(&spelled(from)).into_iter().next().map(Content::CopyOf);
            }
            touch(&spelled(&file.path), paths, &file)
        }
        other => vec![Deed::Direct(other)],
    });
    deeds.collect()
}

/// The Responses API's form of one file's change, as the patch text that it stands for.
fn as_patch(operation: &Value) -> Option<String> {
    let verb = match operation["type"].as_str()? {
        "create_file" => "Add",
        "delete_file" => "Delete",
        _ => "Update",
    };
    let path = operation["path"].as_str().filter(|path| !path.contains('\n'))?;
    let moved = operation["move_to"].as_str().map(|to| format!("*** Move to: {to}\n")).unwrap_or_default();
    let diff: String =
        operation["diff"].as_str().unwrap_or_default().lines().flat_map(|line| [line, "\n"]).collect();
    Some(format!("*** Begin Patch\n*** {verb} File: {path}\n{moved}{diff}*** End Patch\n"))
}
