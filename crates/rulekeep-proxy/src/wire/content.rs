//! A message's content, which every API gives as a string or as a list of parts.

use serde_json::{Value, json};

/// Its text parts, joined.
pub(crate) fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        _ => String::new(),
    }
}

/// Adds a paragraph, as a part of type `part` where there are parts.
pub(crate) fn append(content: &mut Value, addition: &str, part: &str) {
    match content {
        Value::Array(parts) => parts.push(json!({"type": part, "text": addition})),
        Value::String(text) if !text.is_empty() => *text = format!("{text}\n\n{addition}"),
        _ => *content = addition.into(),
    }
}

/// Replaces the first `old` in each text with `new`.
pub(crate) fn swap(content: &mut Value, old: &str, new: &str) {
    match content {
        Value::String(text) => *text = text.replacen(old, new, 1),
        Value::Array(parts) => {
            parts.iter_mut().filter_map(|part| part.get_mut("text")).for_each(|text| swap(text, old, new));
        }
        _ => {}
    }
}
