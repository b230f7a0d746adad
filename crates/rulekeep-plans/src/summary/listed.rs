//! The YAML form: a `deviations:` list, bare, fenced or in the front matter. Only the list is
//! parsed, one entry at a time, since the rest of the file need not be YAML.

use std::fmt::Write as _;
use std::ops::Range;

use rulekeep_core::deviation::{Deviation, Status, Type};
use rulekeep_core::document;
use serde_json::{Map, Value, json};

use super::{Header, headed};
use crate::Error;
use crate::saved::Saved;

/// What a new summary starts with, before its task's id.
pub(super) const TITLE: &str = "# Summary of task ";

/// A `deviations:` list among the lines of a file.
struct List {
    key: usize,
    /// The entries, each with the lines that it stands on. Those on the key's line have none.
    entries: Vec<(Range<usize>, Deviation)>,
    /// What stands after the colon, if it is neither a comment nor a list.
    scalar: Option<String>,
    indent: String,
}

fn indentation(line: &str) -> &str {
    line.strip_suffix(line.trim_start()).unwrap_or("")
}

fn is_filler(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

fn lists(file: &str, lines: &[&str]) -> Result<Vec<List>, Error> {
    let keys =
        lines.iter().enumerate().filter_map(|(at, line)| Some((at, line.strip_prefix("deviations:")?)));
    keys.map(|(key, inline)| list(file, lines, key, inline.split(" #").next().unwrap_or("").trim())).collect()
}

fn list(file: &str, lines: &[&str], key: usize, inline: &str) -> Result<List, Error> {
    let mut list = List { key, entries: Vec::new(), scalar: None, indent: "  ".into() };
    if !inline.is_empty() {
        match yaml(file, key, inline) {
            Ok(Value::Array(items)) => {
                for item in items {
                    list.entries.push((key + 1..key + 1, entry(file, key, item)?));
                }
            }
            Err(error) if inline.starts_with('[') => return Err(error),
            _ => list.scalar = Some(inline.to_owned()),
        }
        return Ok(list);
    }
    let body = lines.iter().enumerate().skip(key + 1);
    let Some((_, first)) = body.clone().find(|(_, line)| !is_filler(line)) else { return Ok(list) };
    let indent = indentation(first);
    let opens = |line: &str| {
        line.strip_prefix(indent).is_some_and(|rest| rest.starts_with("- ") || rest.trim_end() == "-")
    };
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (at, line) in
        body.clone().take_while(|(_, line)| !line.starts_with("##")).filter(|(_, line)| !is_filler(line))
    {
        match ranges.last_mut() {
            _ if opens(line) => ranges.push(at..at + 1),
            Some(open) if indentation(line).len() > indent.len() => open.end = at + 1,
            _ if indentation(line).is_empty() => break,
            _ => {
                return Err(Error::new(
                    file,
                    Some(at + 1),
                    "expected an entry that starts with \"- rule:\", in line with the others",
                ));
            }
        }
    }
    for range in ranges {
        list.entries.push((range.clone(), entry(file, range.start, item(file, lines, &range)?)?));
        indent.clone_into(&mut list.indent);
    }
    Ok(list)
}

/// The entry that stands on these lines, as it was written.
fn item(file: &str, lines: &[&str], range: &Range<usize>) -> Result<Value, Error> {
    let own = lines.get(range.clone()).unwrap_or_default();
    let source: String = own.iter().map(|line| format!("{}\n", line.trim_end())).collect();
    Ok(yaml(file, range.start, &source)?.get_mut(0).map(Value::take).unwrap_or_default())
}

fn yaml(file: &str, at: usize, source: &str) -> Result<Value, Error> {
    document::parse(file, source.as_bytes()).map_err(|error| {
        Error::new(file, Some(at + error.line), format!("{}. {}", error.message, error.help))
    })
}

pub(super) fn no_such_rule(rule: impl std::fmt::Display) -> String {
    format!("there is no rule {rule}; the rules are 1, 2, 3 and 4")
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim_end().to_owned(),
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn entry(file: &str, at: usize, item: Value) -> Result<Deviation, Error> {
    let wrong = |problem: String| Error::new(file, Some(at + 1), problem);
    let fields: Map<String, Value> = match item {
        Value::Object(fields) if fields.len() > 1 || fields.keys().all(|key| !key.contains(' ')) => {
            fields.into_iter().map(|(key, value)| (key.to_lowercase().replace('-', "_"), value)).collect()
        }
        other => {
            let pair = other.as_object().and_then(|pair| pair.iter().next());
            let text =
                pair.map_or_else(|| text_of(&other), |(key, value)| format!("{key}: {}", text_of(value)));
            let (rule, _, description) = headed::title(&text).unwrap_or((None, String::new(), text));
            Map::from_iter([("rule".into(), json!(rule)), ("description".into(), json!(description))])
        }
    };
    let text =
        |names: &[&str]| names.iter().find_map(|name| fields.get(*name)).map(text_of).unwrap_or_default();
    let rule = text(&["rule"]);
    let by_rule = match rule.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()) {
        Some(digits) => {
            Some(digits.parse().ok().and_then(Type::of_rule).ok_or_else(|| wrong(no_such_rule(digits)))?)
        }
        None => None,
    };
    let kind = match (by_rule, Type::named(&text(&["type"]))) {
        (Some(usual), Some(named)) if usual.rule() != named.rule() => {
            return Err(wrong(format!(
                "rule {rule} is {}, and the type says {}; correct one of them",
                usual.name(),
                named.name()
            )));
        }
        (usual, named) => named.or(usual).unwrap_or(Type::Noted),
    };
    let description = text(&["description", "title", "summary", "what", "issue"]);
    if description.is_empty() {
        return Err(wrong("this entry has no description; add one".into()));
    }
    let status = match text(&["status"]).to_uppercase().replace([' ', '-'], "_").as_str() {
        _ if kind.rule() != Some(4) => None,
        "" | "PENDING" | "PENDING_APPROVAL" => Some(Status::PendingApproval),
        "APPROVED" => Some(Status::Approved),
        "REJECTED" => Some(Status::Rejected),
        other => {
            return Err(wrong(format!("{other} is no status; write PENDING_APPROVAL, APPROVED or REJECTED")));
        }
    };
    Ok(Deviation {
        status,
        location: text(&["location", "file", "files", "files_modified"]),
        reason: text(&["reason", "why"]),
        original_code: text(&["original_code"]),
        fixed_code: text(&["fixed_code"]),
        added: text(&["added"]),
        command: text(&["command"]),
        current: text(&["current"]),
        proposed: text(&["proposed"]),
        question: text(&["question"]),
        changes: text(&["changes"]).split(", ").filter_map(|change| change.parse().ok()).collect(),
        security: !matches!(
            text(&["security", "security_fix", "security_flag"]).as_str(),
            "" | "false" | "no"
        ),
        question_id: text(&["question_id"]),
        approved_by: text(&["approved_by"]),
        approved_at: text(&["approved_at"]),
        follow_up: text(&["follow_up"]),
        blocks: text(&["blocks"]) == "true",
        ..Deviation::new(kind, description)
    })
}

pub(super) fn read(file: &str, text: &str) -> Result<Vec<Deviation>, Error> {
    let lists = lists(file, &text.lines().collect::<Vec<_>>())?;
    Ok(lists.into_iter().flat_map(|list| list.entries).map(|(_, deviation)| deviation).collect())
}

/// A YAML scalar. JSON's strings are YAML's too, apart from the characters that YAML must escape.
fn scalar(value: &Value) -> String {
    let must_escape = |c: char| {
        matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    value
        .to_string()
        .chars()
        .map(|c| if must_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() })
        .collect()
}

fn render(deviation: &Deviation, indent: &str) -> String {
    let mut text = String::new();
    for (key, value) in json!(deviation).as_object().into_iter().flatten() {
        let value = if matches!(key.as_str(), "type" | "status") { text_of(value) } else { scalar(value) };
        let _ = writeln!(text, "{indent}{} {key}: {value}", if text.is_empty() { '-' } else { ' ' });
    }
    text
}

/// The fields of a written entry that its record lacks. Only the record can say what was approved.
fn render_rest(written: &Value, record: &Deviation, indent: &str) -> String {
    let recorded = json!(record);
    let is_own = |key: &str| {
        let key = key.to_lowercase().replace('-', "_");
        recorded.get(&key).is_none()
            && !["status", "approved_by", "approved_at", "question_id"].contains(&&*key)
    };
    let is_plain = |key: &str| key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let fields = written.as_object().into_iter().flatten().filter(|(key, _)| is_own(key) && is_plain(key));
    fields.map(|(key, value)| format!("{indent}  {key}: {}\n", scalar(value))).collect()
}

pub(super) fn write(
    file: &str,
    saved: &Saved,
    header: Header<'_>,
    recorded: &[Deviation],
) -> Result<String, Error> {
    let end = saved.line_end();
    let lines: Vec<&str> = saved.text.split_inclusive(if end == "\r" { '\r' } else { '\n' }).collect();
    let mut output: Vec<String> = lines.iter().map(|line| (*line).to_owned()).collect();
    let mut replace = |range: Range<usize>, text: String| {
        output.iter_mut().take(range.end).skip(range.start).for_each(String::clear);
        output.get_mut(range.start).into_iter().for_each(|line| *line = text.replace('\n', end));
    };
    let Some(list) = lists(file, &lines)?.into_iter().rfind(|list| list.scalar.is_none()) else {
        return Ok(saved.text.clone() + &fresh(&saved.text, header, recorded).replace('\n', end));
    };
    let mut new: Vec<&Deviation> = recorded.iter().collect();
    let mut inline = Vec::new();
    for (range, written) in &list.entries {
        let record = new.iter().position(|record| record.is_same_as(written)).map(|at| new.remove(at));
        if range.is_empty() {
            inline.push(record.unwrap_or(written));
        } else if let Some(record) = record.filter(|record| *record != written) {
            let rest = render_rest(&item(file, &lines, range)?, record, &list.indent);
            replace(range.clone(), render(record, &list.indent) + &rest);
        }
    }
    let last = list.entries.last().map_or(list.key + 1, |(range, _)| range.end);
    let added: String = inline.iter().chain(&new).map(|deviation| render(deviation, &list.indent)).collect();
    if added.is_empty() {
        return Ok(output.concat());
    }
    if last == list.key + 1 {
        replace(list.key..last, "deviations:\n".into());
    }
    let (before, after) = output.split_at(last);
    let before = before.concat();
    let gap = if before.ends_with(['\n', '\r']) { "" } else { end };
    Ok(format!("{before}{gap}{}{}", added.replace('\n', end), after.concat()))
}

/// What to append to a summary that has no list yet.
fn fresh(existing: &str, header: Header<'_>, recorded: &[Deviation]) -> String {
    let mut yaml = String::new();
    for (key, value) in [("phase", header.phase), ("plan", header.plan)] {
        let Some(value) =
            value.filter(|_| !existing.lines().any(|line| line.starts_with(&format!("{key}:"))))
        else {
            continue;
        };
        let is_number = value.parse::<u32>().is_ok_and(|number| number.to_string() == value);
        let _ = writeln!(yaml, "{key}: {}", if is_number { value.to_owned() } else { scalar(&json!(value)) });
    }
    yaml += if recorded.is_empty() { "deviations: []\n" } else { "deviations:\n" };
    yaml.extend(recorded.iter().map(|deviation| render(deviation, "  ")));
    match existing.trim() {
        "" => format!("{TITLE}{}\n{yaml}", header.task_id),
        _ if recorded.is_empty() => String::new(),
        _ => {
            let gap = if existing.ends_with(['\n', '\r']) { "\n" } else { "\n\n" };
            format!("{gap}## Recorded deviations\n\n```yaml\n{yaml}```\n")
        }
    }
}
