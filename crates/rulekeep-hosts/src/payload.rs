//! A hook's input, read so that a field or value it has never seen does no harm.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

/// Why a payload cannot be turned into events.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

/// The JSON object that a host sends.
#[derive(Debug)]
pub struct Payload(Value);

impl Payload {
    /// Parses what came on standard input.
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let parsed = serde_json::from_slice(bytes).or_else(|_| serde_json::from_str(&repair(bytes)));
        match parsed {
            Ok(value @ Value::Object(_)) => Ok(Self(value)),
            Ok(_) => Err(Unreadable("the hook's input is not a JSON object".into())),
            Err(error) if error.is_eof() => Err(Unreadable(format!("the hook's input is cut off ({error})"))),
            Err(error) => Err(Unreadable(format!("the hook's input is not valid JSON ({error})"))),
        }
    }

    /// What is left of input that does not parse: the event's name, which decides the reply's shape.
    pub fn salvage(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let name = ["\"hook_event_name\"", "\"event\""].into_iter().find_map(|key| {
            let value = text.split_once(key)?.1.trim_start().strip_prefix(':')?;
            Some(value.trim_start().strip_prefix('"')?.split_once('"')?.0)
        });
        Self(json!({ "hook_event_name": name }))
    }

    /// The host's name for the event; empty if there is none.
    pub fn event(&self) -> &str {
        self.text("hook_event_name").or(self.text("event")).unwrap_or_default()
    }

    /// A field; null if it is absent.
    pub fn get(&self, key: &str) -> &Value {
        &self.0[key]
    }

    /// A field that holds text, unless that is empty.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key).as_str().filter(|text| !text.is_empty())
    }

    /// A field without which the event means nothing.
    pub fn require(&self, key: &str) -> Result<&str, Unreadable> {
        self.text(key).ok_or_else(|| Unreadable(format!("the hook's input has no `{key}`")))
    }

    /// The folder of the call; the hook's own when the host names none.
    pub fn cwd(&self) -> Result<PathBuf, Unreadable> {
        let named = self.text("cwd").or(self.get("workspace_roots")[0].as_str());
        std::path::absolute(Path::new(named.unwrap_or(".")))
            .map_err(|error| Unreadable(format!("the call's folder cannot be found ({error})")))
    }
}

/// Mends what JavaScript hosts really send: text cut in the middle of a character, or a leading BOM.
fn repair(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut rest = text.trim_start_matches('\u{feff}');
    let mut mended = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        let (plain, escape) = rest.split_at(at);
        mended.push_str(plain);
        let (length, whole) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, true),
            (Some(0xd800..=0xdfff), _) => (6, false),
            _ => (escape.chars().take(2).map(char::len_utf8).sum(), true),
        };
        let (taken, after) = escape.split_at(length);
        mended.push_str(if whole { taken } else { "\u{fffd}" });
        rest = after;
    }
    mended + rest
}
