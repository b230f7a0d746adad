//! YAML or JSON text as a tree in which every node knows its place.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Span};

use super::Problem;

const MAX_DEPTH: usize = 32;
/// Aliases can multiply a small file many times over.
const MAX_WEIGHT: usize = 4 * super::MAX_BYTES;
const QUOTE_IT: &str =
    "Put quotes around a value that starts with `*`, `!`, `{`, `[`, `@` or a backtick, or has `: ` in it.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub line: usize,
    pub column: usize,
    pub width: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    /// Only text without quotes can be a number or a boolean.
    Scalar {
        text: String,
        quoted: bool,
    },
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn entries(&self) -> &[(Node, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The items of a list. One value is a list of one, and nothing is an empty list.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    /// The first key or value that is this word.
    pub fn find_word(&self, word: &str) -> Option<&Node> {
        match &self.value {
            Value::Null => None,
            Value::Scalar { text, .. } => (text.trim() == word.trim()).then_some(self),
            Value::List(items) => items.iter().find_map(|item| item.find_word(word)),
            Value::Map(entries) => {
                entries.iter().find_map(|(key, value)| key.find_word(word).or_else(|| value.find_word(word)))
            }
        }
    }
}

pub(super) fn build(text: &str) -> Result<Node, Problem> {
    let events =
        Parser::new_from_str(text).collect::<Result<Vec<_>, _>>().map_err(|error| explain(text, &error))?;
    let mut builder = Builder { events: events.into_iter(), anchors: HashMap::new(), weight: 0 };
    let mut root = Node { value: Value::Null, place: Place { line: 1, column: 1, width: 1 } };
    while builder.events.len() > 0 {
        let Some(node) = builder.node(0)?.filter(|node| !matches!(node.value, Value::Null)) else { continue };
        if !matches!(root.value, Value::Null) {
            return Err(
                Problem::new("a second document starts here", "Remove the `---` above it.").at(node.place)
            );
        }
        root = node;
    }
    Ok(root)
}

/// An anchored node, with what it adds to the tree's weight and depth at each use.
struct Anchored {
    node: Node,
    weight: usize,
}

struct Builder<'a> {
    events: std::vec::IntoIter<(Event<'a>, Span)>,
    anchors: HashMap<usize, Anchored>,
    weight: usize,
}

impl Builder<'_> {
    /// The next node; `None` at the end of a list, a mapping or a document.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Problem> {
        let Some((event, span)) = self.events.find(|(event, _)| !is_comment(event)) else { return Ok(None) };
        let width = if span.start.line() == span.end.line() { span.len() } else { 1 };
        let place = Place { line: span.start.line(), column: span.start.col() + 1, width };
        let weight_before = self.weight;
        self.weight += size_of::<Node>() + event.scalar().map_or(0, |(text, _)| text.len());
        if depth > MAX_DEPTH || self.weight > MAX_WEIGHT {
            return Err(Problem::new(
                "the file is nested too deeply, or holds too many values",
                "Simplify it.",
            )
            .at(place));
        }
        if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) {
            let place = span.tag_start().map_or(place, |at| Place {
                line: at.line(),
                column: at.col() + 1,
                width: 1,
            });
            return Err(Problem::new(
                "YAML reads a value that starts with `!` as a tag",
                "Put quotes around it.",
            )
            .at(place));
        }
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar { value, style, .. } => {
                match (&*value, !matches!(style, ScalarStyle::Plain { .. })) {
                    ("" | "~" | "null" | "Null" | "NULL", false) => Value::Null,
                    (_, quoted) => Value::Scalar { text: value.into_owned(), quoted },
                }
            }
            Event::SequenceStart { .. } => Value::List(self.children(depth)?),
            Event::MappingStart { .. } => Value::Map(pair_up(self.children(depth)?)?),
            Event::Alias { anchor_id, .. } => {
                let unusable = || {
                    Problem::new("this alias refers to itself, or nests too deeply", "Write the value out.")
                        .at(place)
                };
                let anchored =
                    self.anchors.get(&anchor_id).filter(|it| depth + height(&it.node) <= MAX_DEPTH);
                let anchored = anchored.ok_or_else(unusable)?;
                self.weight += anchored.weight;
                anchored.node.value.clone()
            }
            _ => return Ok(None),
        };
        let node = Node { value, place };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, Anchored { node: node.clone(), weight: self.weight - weight_before });
        }
        Ok(Some(node))
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Node>, Problem> {
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect()
    }
}

/// Comments are events only when another crate turns that feature of the parser on.
fn is_comment(event: &Event) -> bool {
    !event.is_node()
        && !matches!(
            event,
            Event::SequenceEnd { .. }
                | Event::MappingEnd { .. }
                | Event::DocumentEnd { .. }
                | Event::StreamEnd { .. }
        )
}

fn height(node: &Node) -> usize {
    match &node.value {
        Value::List(items) => 1 + items.iter().map(height).max().unwrap_or(0),
        Value::Map(entries) => 1 + entries.iter().map(|(_, value)| height(value)).max().unwrap_or(0),
        _ => 0,
    }
}

/// Pairs keys with values, refuses a repeated key, and applies `<<` merges.
fn pair_up(nodes: Vec<Node>) -> Result<Vec<(Node, Node)>, Problem> {
    let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut nodes = nodes.into_iter();
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        match key.text() {
            None => return Err(Problem::new("a key must be text", QUOTE_IT).at(key.place)),
            Some("<<") => merged.extend(value.items().iter().flat_map(Node::entries).cloned()),
            Some(name) if seen.insert(name.to_owned()) => entries.push((key, value)),
            Some(name) => {
                let help = "Keep one of them. If a new item starts here, put `- ` before it.";
                return Err(Problem::new(format!("`{name}` is given twice"), help).at(key.place));
            }
        }
    }
    entries
        .extend(merged.into_iter().filter(|(key, _)| seen.insert(key.text().unwrap_or_default().to_owned())));
    Ok(entries)
}

/// What is wrong with a line that was pasted or left in, and the cure. The parser trips far from it.
fn stray_line(line: &str) -> Option<(&'static str, &'static str)> {
    Some(if line.starts_with("<<<<<<< ") {
        ("the file has a merge conflict", "Resolve it, and remove the markers.")
    } else if line.starts_with("```") {
        ("this is a Markdown code fence", "Remove it, and the one that closes it.")
    } else if line.trim_start().starts_with("//") || line.trim_start().starts_with("/*") {
        ("neither JSON nor YAML has such comments", "Remove it, or start it with `#`.")
    } else if line.contains(":\u{a0}")
        || line.contains("-\u{a0}")
        || line.trim_start_matches(' ').starts_with('\u{a0}')
    {
        (
            "this line has a non-breaking space, as text copied from a web page does",
            "Type a plain space in its place.",
        )
    } else {
        return None;
    })
}

/// Words a syntax error by its likely cause.
fn explain(text: &str, error: &ScanError) -> Problem {
    let mut place = Place { line: error.marker().line(), column: error.marker().col() + 1, width: 1 };
    if let Some((line, message, help)) = text
        .lines()
        .enumerate()
        .find_map(|(index, line)| stray_line(line).map(|(message, help)| (index + 1, message, help)))
    {
        return Problem::new(message, help).at(Place { line, column: 1, width: 3 });
    }
    // A tab is reported at the value before it.
    let mut from_error = text.lines().enumerate().skip(place.line.saturating_sub(1));
    if error.info().contains("tab")
        && let Some((index, _)) = from_error.find(|(_, line)| line.trim_start_matches(' ').starts_with('\t'))
    {
        place = Place { line: index + 1, column: 1, width: 1 };
    }
    let line = text.lines().nth(place.line.saturating_sub(1)).unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let (info, is_json) = (error.info(), text.trim_start().starts_with('{'));
    if line.chars().nth(place.column - 1) == Some('*') {
        return Problem::new(
            "YAML reads a value that starts with `*` as an alias",
            "Put quotes around it: \"*.env\".",
        )
        .at(place);
    }
    let help = if info.contains("escape") {
        if is_json {
            "Write each backslash twice."
        } else {
            "Use single quotes around text with backslashes."
        }
    } else if is_json {
        "Look for a missing comma, quote or bracket here or just before."
    } else if indent.contains('\t') {
        "Indent with spaces, not tabs."
    } else if place.column <= indent.len() + 1 {
        "Line this up with the keys or items beside it, and check the line above for an unclosed quote or bracket."
    } else {
        QUOTE_IT
    };
    Problem::new(format!("this is not valid {}: {info}", if is_json { "JSON" } else { "YAML" }), help)
        .at(place)
}
