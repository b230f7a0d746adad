//! Edits to a JSON settings file that leave its other bytes, comments included, as they are.
//!
//! A place is a list of keys; in an array the key is the index. [`remove`] undoes [`add`].

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::Serialize;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, String>;

fn tree(text: &str) -> Result<Node<'_>> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        ..Default::default()
    };
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map(|parsed| parsed.value) {
        Ok(Some(node @ Node::Object(_))) => Ok(node),
        Ok(_) => Err("it does not hold a JSON object".into()),
        Err(error) => Err(format!("it is not valid JSON: {error}")),
    }
}

/// What the file says. An empty file is an empty object.
pub(crate) fn value(text: &str) -> Result<Value> {
    if text.trim().is_empty() { Ok(json!({})) } else { Ok(tree(text)?.into()) }
}

/// One member of an object or array. It starts at its key.
struct Member<'n, 'a> {
    key: String,
    start: usize,
    node: &'n Node<'a>,
}

fn members<'n, 'a>(node: &'n Node<'a>) -> Vec<Member<'n, 'a>> {
    match node {
        Node::Object(object) => (object.properties.iter())
            .map(|field| Member { key: field.name.as_str().into(), start: field.start(), node: &field.value })
            .collect(),
        Node::Array(array) => (array.elements.iter().enumerate())
            .map(|(index, node)| Member { key: index.to_string(), start: node.start(), node })
            .collect(),
        _ => Vec::new(),
    }
}

/// Of two equal keys the last counts, as it does for the hosts.
fn find<'n, 'a>(root: &'n Node<'a>, place: &[&str]) -> Option<&'n Node<'a>> {
    place
        .iter()
        .try_fold(root, |node, key| Some(members(node).into_iter().rfind(|member| member.key == *key)?.node))
}

fn indent_at(text: &str, at: usize) -> &str {
    let line = text[..at].rsplit('\n').next().unwrap_or_default();
    &line[..line.len() - line.trim_start().len()]
}

/// The file's line ending and one step of its indentation.
fn style(text: &str) -> (&str, &str) {
    let step = text.lines().map(|line| indent_at(line, line.len())).find(|indent| !indent.is_empty());
    (if text.contains("\r\n") { "\r\n" } else { "\n" }, step.unwrap_or("  "))
}

fn render(text: &str, value: &Value, indent: &str) -> String {
    let (newline, step) = style(text);
    let mut bytes = Vec::new();
    let formatter = serde_json::ser::PrettyFormatter::with_indent(step.as_bytes());
    // Writing a `Value` to memory cannot fail.
    let _ = value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter));
    String::from_utf8_lossy(&bytes).replace('\n', &format!("{newline}{indent}"))
}

fn splice(text: &str, from: usize, to: usize, new: &str) -> String {
    [&text[..from], new, &text[to..]].concat()
}

/// Puts a value under `key` in the object at `place`, or without a key at the end of the array there.
pub(crate) fn add(text: &str, place: &[&str], key: Option<&str>, value: Value) -> Result<String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let root = tree(text)?;
    let (node, label) = match (find(&root, place), key, place.split_last()) {
        (Some(node @ Node::Object(_)), Some(key), _) => (node, format!("{}: ", json!(key))),
        (Some(node @ Node::Array(_)), None, _) => (node, String::new()),
        (None, _, Some((name, parent))) => {
            let wrapped = key.map_or_else(|| json!([value]), |key| json!({ key: value }));
            return add(text, parent, Some(name), wrapped);
        }
        _ => {
            return Err(format!("`{}` should be {}", place.join("."), key.map_or("a list", |_| "an object")));
        }
    };
    let (newline, step) = style(text);
    let outer = indent_at(text, node.start());
    let last = members(node).pop();
    let own_line = last.as_ref().filter(|last| text[node.start()..last.start].contains('\n'));
    let indent = own_line.map_or_else(|| format!("{outer}{step}"), |last| indent_at(text, last.start).into());
    let member = format!("{newline}{indent}{label}{}", render(text, &value, &indent));
    let inside = node.start() + 1;
    Ok(match last {
        Some(last) => splice(text, last.node.end(), last.node.end(), &format!(",{member}")),
        None if text[inside..node.end()].contains('\n') => splice(text, inside, inside, &member),
        None => splice(text, inside, inside, &format!("{member}{newline}{outer}")),
    })
}

/// Sets the value at `place`, and leaves the file alone if it is that already.
pub(crate) fn set(text: &str, place: &[&str], new: Value) -> Result<String> {
    let root = (!text.trim().is_empty()).then(|| tree(text)).transpose()?;
    match (root.as_ref().and_then(|root| find(root, place)), place.split_last()) {
        (Some(node), _) if Value::from(node.clone()) == new => Ok(text.into()),
        (Some(node), _) => {
            Ok(splice(text, node.start(), node.end(), &render(text, &new, indent_at(text, node.start()))))
        }
        (None, Some((key, parent))) => add(text, parent, Some(key), new),
        (None, None) => Ok(render(text, &new, "")),
    }
}

/// Removes the value at `place`, and each container that is left with nothing in it. When that is
/// the whole file, the result is empty.
pub(crate) fn remove(text: &str, place: &[&str]) -> Result<String> {
    let root = tree(text)?;
    let Some((key, outer)) = place.split_last() else { return Ok(String::new()) };
    let Some(parent) = find(&root, outer) else { return Ok(text.into()) };
    let all = members(parent);
    let Some(index) = all.iter().rposition(|member| member.key == *key) else { return Ok(text.into()) };
    let member = &all[index];
    let start = text[..member.start].trim_end().len();
    // Between members there are only spaces, comments and one comma.
    let comma = |from: usize, to: usize| {
        let mut scanner = jsonc_parser::Scanner::new(&text[from..to], &Default::default());
        while let Some(token) = scanner.scan().ok()? {
            if token == jsonc_parser::tokens::Token::Comma {
                return Some(from + scanner.token_start());
            }
        }
        None
    };
    let before = index.checked_sub(1).and_then(|previous| comma(all[previous].node.end(), member.start));
    let after = comma(member.node.end(), all.get(index + 1).map_or(parent.end(), |next| next.start));
    // A line comment before the member still needs its line break.
    let gap = before.unwrap_or(parent.start());
    let start = if text[gap..start].contains("//") { member.start } else { start };
    let edited = match (before, after) {
        (Some(at), _) => splice(&splice(text, start, member.node.end(), ""), at, at + 1, ""),
        (None, Some(at)) => splice(&splice(text, at, at + 1, ""), start, member.node.end(), ""),
        (None, None) => splice(text, start, member.node.end(), ""),
    };
    let span = if outer.is_empty() { 0..text.len() } else { parent.start()..parent.end() };
    let left = &edited[span.start..span.end - (text.len() - edited.len())];
    if left.chars().all(|c| c.is_whitespace() || "{}[]".contains(c)) {
        remove(text, outer)
    } else {
        Ok(edited)
    }
}
