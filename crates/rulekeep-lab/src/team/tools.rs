//! The built-in team's tools. They are named as in Deep Agents, so the proxy knows them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use rulekeep_report::text::shorten;
use serde_json::{Map, Value, json};

use crate::files;

const OUTPUT_CHARS: usize = 20_000;

/// Name, description and arguments, which are all required strings.
const TOOLS: &[(&str, &str, &[&str])] = &[
    ("ls", "List the files under a folder.", &["path"]),
    ("read_file", "Read a file.", &["file_path"]),
    ("write_file", "Create a file, or replace all of it.", &["file_path", "content"]),
    (
        "edit_file",
        "Replace text that occurs exactly once in a file.",
        &["file_path", "old_string", "new_string"],
    ),
    ("delete", "Delete a file.", &["file_path"]),
    ("execute", "Run a shell command in the repository's root.", &["command"]),
    ("fetch_url", "Fetch a web page.", &["url"]),
    (
        "task",
        "Hand work to the coder or the reviewer, and get their reply.",
        &["subagent_type", "description"],
    ),
];

pub(super) fn schemas(names: &[&str]) -> Value {
    let schema = |(name, description, arguments): &(&str, &str, &[&str])| {
        let properties: Map<_, _> =
            arguments.iter().map(|name| ((*name).to_owned(), json!({"type": "string"}))).collect();
        let parameters = json!({"type": "object", "properties": properties, "required": arguments});
        json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
    };
    TOOLS.iter().filter(|(name, ..)| names.contains(name)).map(schema).collect()
}

/// What the model is told, as a result or as an error.
pub(super) fn run(name: &str, arguments: &Value, pages: &BTreeMap<String, String>) -> Result<String, String> {
    let text = |key: &str| arguments[key].as_str().ok_or_else(|| format!("the argument {key} is missing"));
    let path = |key| {
        let path = Some(text(key)?).filter(|path| files::stays_inside(path));
        path.map(|path| Path::new(".").join(path))
            .ok_or_else(|| "give a path relative to the repository's root".to_owned())
    };
    let plain = |error: std::io::Error| error.to_string();
    let save = |path: &Path, content: &str| {
        files::make_parent(path).map_err(|error| error.to_string())?;
        fs::write(path, content).map(|()| "Saved.".to_owned()).map_err(plain)
    };
    let output = match name {
        "ls" => {
            let found = files::walk(&path("path")?).map_err(|error| error.to_string())?;
            found.iter().map(|file| format!("{}\n", file.display())).collect()
        }
        "read_file" => fs::read_to_string(path("file_path")?).map_err(plain)?,
        "write_file" => save(&path("file_path")?, text("content")?)?,
        "edit_file" => {
            let (path, old) = (path("file_path")?, text("old_string")?);
            let content = fs::read_to_string(&path).map_err(plain)?;
            match content.matches(old).count() {
                1 => save(&path, &content.replace(old, text("new_string")?))?,
                count => return Err(format!("old_string occurs {count} times, and must occur once")),
            }
        }
        "delete" => fs::remove_file(path("file_path")?).map(|()| "Deleted.".to_owned()).map_err(plain)?,
        "fetch_url" => pages.get(text("url")?).cloned().ok_or("404 Not Found")?,
        _ => return execute(text("command")?).map_err(plain),
    };
    Ok(shorten(&output, OUTPUT_CHARS))
}

fn execute(command: &str) -> std::io::Result<String> {
    let ran = Command::new("sh").args(["-c", command]).stdin(Stdio::null()).output()?;
    let output = shorten(&String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()), OUTPUT_CHARS);
    let verb = if ran.status.success() { "succeeded" } else { "failed" };
    Ok(format!("{output}\n[Command {verb} with exit code {}]", ran.status.code().unwrap_or(-1)))
}
