//! Adds rules to the text of `rulekeep.yaml` and takes them out, leaving every other byte as it was.
//! Each edit is proved by reading the result back.

use std::ops::Range;

use rulekeep_core::document::LoadError;
use rulekeep_core::policy::{FILE_NAME, Policy, Rule};
use rulekeep_core::text_file;
use serde_json::Value;

/// Why the file was left alone.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    /// It does not load as it is.
    #[error(transparent)]
    Broken(#[from] LoadError),
    /// It has no such rule.
    #[error("{FILE_NAME} has no rule `{0}`; `rulekeep rule list` shows the ids")]
    NoSuchRule(String),
    /// Its layout is one that cannot be edited safely.
    #[error("{FILE_NAME} is laid out in a way that cannot be edited safely; make this change by hand:\n{0}")]
    Layout(String),
}

/// The file with these rules after its last one. `bytes` is empty for a new file.
pub fn append(bytes: &[u8], rules: &[Rule]) -> Result<Vec<u8>, EditError> {
    let mut file = File::read(if bytes.is_empty() { b"version: 1\n" } else { bytes })?;
    let as_block = |indent| rules.iter().map(|rule| block(rule, indent)).collect::<String>();
    let in_flow = || {
        rules
            .iter()
            .map(|rule| serde_json::to_string(rule).unwrap_or_default())
            .collect::<Vec<_>>()
            .join(", ")
    };
    match file.rules_key() {
        None if file.text.trim_start().starts_with('{') => {
            let at = file.text.find('{').unwrap_or(0) + 1;
            file.text.insert_str(at, &format!("\"rules\": [{}], ", in_flow()));
        }
        None => {
            let at =
                file.lines().find(|(_, line)| line.trim_end() == "...").map_or(file.text.len(), |(at, _)| at);
            file.insert_lines(at, &format!("rules:\n{}", as_block(2)));
        }
        Some(value) => {
            let written = file.text[value.clone()].trim();
            if matches!(written, "" | "[]" | "~" | "null") && !file.is_json() {
                let (items, indent) = file.items(value.end);
                let end = items.last().map_or_else(|| file.line_end(value.end), |item| item.end);
                file.insert_lines(end, &as_block(indent));
                file.text.replace_range(value, "");
            } else if let Some(close) = closing_bracket(&file.text, value.start) {
                let end = file.text[..close].trim_end().len();
                let comma = if file.text[..end].ends_with(['[', ',']) { "" } else { ", " };
                file.text.insert_str(end, &format!("{comma}{}", in_flow()));
            }
        }
    }
    let mut wanted = file.policy.clone();
    wanted.rules.extend_from_slice(rules);
    file.prove(&wanted).ok_or_else(|| EditError::Layout(as_block(2)))
}

/// The file without this rule, and the rule.
pub fn remove(bytes: &[u8], id: &str) -> Result<(Vec<u8>, Rule), EditError> {
    let mut file = File::read(bytes)?;
    let mut wanted = file.policy.clone();
    let index = wanted
        .rules
        .iter()
        .position(|rule| rule.id == id)
        .ok_or_else(|| EditError::NoSuchRule(id.to_owned()))?;
    let rule = wanted.rules.remove(index);
    if let Some(value) = file.rules_key()
        && let Some(item) = file.items(value.end).0.get(index)
    {
        file.text.replace_range(item.clone(), "");
        if wanted.rules.is_empty() {
            file.text.replace_range(value, " []");
        }
    }
    let edited = file.prove(&wanted).ok_or_else(|| EditError::Layout(format!("delete the rule `{id}`")))?;
    Ok((edited, rule))
}

/// A rule as an item of a block list, with its check on one line.
fn block(rule: &Rule, indent: usize) -> String {
    let Ok(Value::Object(fields)) = serde_json::to_value(rule) else { return String::new() };
    let pad = " ".repeat(indent);
    let field = |(index, (key, value)): (usize, (&String, &Value))| {
        let start = format!("{pad}{} {key}:", if index == 0 { '-' } else { ' ' });
        match value.as_object().and_then(|check| check.iter().next()).filter(|_| key == "check") {
            Some((name, settings)) => format!("{start}\n{pad}    {name}: {}\n", flow(settings)),
            None => format!("{start} {}\n", flow(value)),
        }
    };
    fields.iter().enumerate().map(field).collect()
}

fn flow(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            format!(
                "{{{}}}",
                fields
                    .iter()
                    .map(|(key, value)| format!("{key}: {}", flow(value)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Value::String(text) if is_plain(text) => text.clone(),
        // JSON leaves these raw, but YAML takes them for line breaks or refuses them.
        other => other
            .to_string()
            .chars()
            .map(|c| match c {
                '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                    format!("\\u{:04x}", u32::from(c))
                }
                c => c.into(),
            })
            .collect(),
    }
}

fn is_plain(text: &str) -> bool {
    let is_keyword = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"]
        .contains(&text.to_ascii_lowercase().as_str());
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " ._/-".contains(c))
        && !is_keyword
}

/// The `]` that closes the flow list that starts at or after `from`.
fn closing_bracket(text: &str, from: usize) -> Option<usize> {
    let (mut depth, mut quote, mut last) = (0, None, ' ');
    for (at, c) in text[from..].char_indices() {
        match (quote, c) {
            (Some('"'), _) if last == '\\' => {
                last = ' ';
                continue;
            }
            (Some(end), _) if c == end => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') if !last.is_alphanumeric() => quote = Some(c),
            (None, '#') if last.is_whitespace() => quote = Some('\n'),
            (None, '[') => depth += 1,
            (None, ']') if depth == 1 => return Some(from + at),
            (None, ']') => depth -= 1,
            (None, _) => {}
        }
        last = c;
    }
    None
}

struct File<'a> {
    bytes: &'a [u8],
    text: String,
    policy: Policy,
}

impl<'a> File<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, EditError> {
        let policy = Policy::parse(FILE_NAME, bytes)?;
        Ok(Self { bytes, text: text_file::decode(bytes).unwrap_or_default(), policy })
    }

    fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{')
    }

    fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.text
            .split_inclusive('\n')
            .scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |length| at + length + 1)
    }

    /// What stands after `rules:` on its line, up to any comment.
    fn rules_key(&self) -> Option<Range<usize>> {
        if self.is_json() {
            let at = ["\"rules\"", "rules:"].iter().find_map(|key| Some(self.text.find(key)? + key.len()))?;
            return Some(at..at);
        }
        self.lines().find_map(|(at, line)| {
            let (key, value) = line.split_once(':')?;
            let value = value.split(" #").next().unwrap_or_default().trim_end();
            (key.trim_end().trim_matches(['"', '\'']) == "rules")
                .then(|| at + key.len() + 1..at + key.len() + 1 + value.len())
        })
    }

    /// The items of the block list below `at`, without the comments between them, and their indent.
    fn items(&self, at: usize) -> (Vec<Range<usize>>, usize) {
        let (mut items, mut indent) = (Vec::<Range<usize>>::new(), None);
        for (start, line) in self.lines().filter(|(start, _)| *start > at) {
            let (content, end) = (line.trim_start(), start + line.len());
            let depth = line.len() - content.len();
            let starts_item = content.starts_with("- ") || content.trim_end() == "-";
            match items.last_mut() {
                _ if content.is_empty() => {}
                Some(item) if indent.is_some_and(|indent| depth > indent) => item.end = end,
                _ if content.starts_with('#') => {}
                _ if starts_item && *indent.get_or_insert(depth) == depth => items.push(start..end),
                _ => break,
            }
        }
        (items, indent.unwrap_or(2))
    }

    fn insert_lines(&mut self, at: usize, lines: &str) {
        let line_break = if self.text[..at].ends_with('\n') || at == 0 { "" } else { "\n" };
        self.text.insert_str(at, &format!("{line_break}{lines}"));
    }

    /// The edited text in the file's own encoding and line ends, if it loads as `wanted`.
    fn prove(&self, wanted: &Policy) -> Option<Vec<u8>> {
        let has_crlf = [&b"\r\n"[..], b"\r\0\n"]
            .iter()
            .any(|end| self.bytes.windows(end.len()).any(|part| part == *end));
        let text = if has_crlf { self.text.replace('\n', "\r\n") } else { self.text.clone() };
        let utf16 =
            |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
        let bytes: Vec<u8> = match self.bytes {
            [0xFF, 0xFE, ..] | [_, 0, ..] => utf16(u16::to_le_bytes),
            [0xFE, 0xFF, ..] | [0, ..] => utf16(u16::to_be_bytes),
            [0xEF, 0xBB, 0xBF, ..] => format!("\u{feff}{text}").into_bytes(),
            _ => text.into_bytes(),
        };
        Policy::parse(FILE_NAME, &bytes).is_ok_and(|policy| policy == *wanted).then_some(bytes)
    }
}
