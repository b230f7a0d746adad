//! The entry for `rulekeep mcp` in a host's list of MCP servers.

use std::path::Path;

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::json;

const NAME: &str = "rulekeep";
const TOML_SERVERS: &str = "mcp_servers";

/// A list of servers: a file, and in JSON the keys that lead to the object that has `mcpServers`.
pub(crate) struct Servers<'a> {
    pub file: &'a Path,
    pub under: &'a [&'a str],
}

pub(crate) fn toml(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error| format!("it is not valid TOML: {error}"))
}

impl Servers<'_> {
    fn is_toml(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension == "toml")
    }

    fn place(&self) -> Vec<&str> {
        self.under.iter().copied().chain(["mcpServers", NAME]).collect()
    }

    /// `None` if there is no entry; else its program, unless the user has given it other arguments.
    pub fn program(&self, text: &str) -> Result<Option<Option<String>>, String> {
        if self.is_toml() {
            let document = toml(text)?;
            return Ok(document.get(TOML_SERVERS).and_then(|servers| servers.get(NAME)).map(|entry| {
                let args = entry.get("args")?.as_array()?;
                let ours = args.iter().map(|arg| arg.as_str()).eq([Some("mcp")]);
                entry.get("command")?.as_str().filter(|_| ours).map(str::to_owned)
            }));
        }
        let settings = json::value(text)?;
        let entry = self.place().into_iter().try_fold(&settings, |value, key| value.get(key));
        Ok(entry.map(|entry| {
            entry["command"].as_str().filter(|_| entry["args"] == json!(["mcp"])).map(str::to_owned)
        }))
    }

    pub fn add(&self, text: &str, program: &str) -> Result<String, String> {
        match (self.program(text)?, self.is_toml()) {
            (Some(old), _) if old.as_deref().is_none_or(|old| old == program) => Ok(text.into()),
            (Some(_), false) => {
                json::set(text, &[&self.place()[..], &["command"]].concat(), Value::from(program))
            }
            (None, false) => json::set(text, &self.place(), json!({ "command": program, "args": ["mcp"] })),
            (_, true) => edit_toml(text, |servers| {
                let entry = servers.entry(NAME).or_insert(toml_edit::table());
                entry["command"] = toml_edit::value(program);
                entry["args"] = toml_edit::value(toml_edit::Array::from_iter(["mcp"]));
            }),
        }
    }

    /// Removes the entry if its program is one that `ours` accepts.
    pub fn remove(&self, text: &str, ours: impl Fn(&str) -> bool) -> Result<String, String> {
        match self.program(text)?.flatten().filter(|program| ours(program)) {
            None => Ok(text.into()),
            Some(_) if self.is_toml() => edit_toml(text, |servers| drop(servers.remove(NAME))),
            Some(_) => json::remove(text, &self.place()),
        }
    }
}

fn edit_toml(text: &str, edit: impl FnOnce(&mut dyn toml_edit::TableLike)) -> Result<String, String> {
    let mut document = toml(text)?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry(TOML_SERVERS).or_insert(Item::Table(headless));
    edit(servers.as_table_like_mut().ok_or(format!("`{TOML_SERVERS}` should be a table"))?);
    let edited = document.to_string();
    // toml_edit writes Unix line ends.
    Ok(if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited })
}
