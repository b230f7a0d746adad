//! The three model APIs, read into one shape and written back in their own.

mod chat;
pub(crate) mod content;
mod messages;
mod request;
mod responses;

use std::ops::Range;

use serde_json::Value;

pub(crate) use self::chat::Chat;
pub(crate) use self::messages::Messages;
pub(crate) use self::request::{Request, parse_json};
pub(crate) use self::responses::{Responses, is_call};
use crate::relay::Relay;

/// One model API.
pub(crate) trait Dialect: Sync {
    /// The request field that holds the conversation.
    fn list_key(&self) -> &'static str {
        "messages"
    }
    /// The `type` of a text part in what is sent to the model.
    fn text_part(&self) -> &'static str {
        "text"
    }
    /// What one element of the conversation holds.
    fn items(&self, message: &Value) -> Vec<Item>;
    /// Adds `text` to the end of the system prompt, unless it is there already.
    fn pin(&self, request: &mut Request, text: &str);
    /// Reads a whole reply; `None` if it is not one.
    fn turn(&self, reply: &Value) -> Option<Turn>;
    /// Takes calls out of a whole reply and adds the release's text.
    fn amend(&self, reply: &mut Value, release: &Release);
    /// The result that tells the model of a refusal.
    fn refusal(&self, call: &ToolCall, text: &str) -> Value;
    /// Puts results at `at`, ahead of any that are there.
    fn add_results(&self, request: &mut Request, at: usize, results: Vec<Value>) {
        request.splice(at..at, results);
    }
    /// Appends the model's own turn, in the form that this request can carry.
    fn add_turn(&self, request: &mut Request, native: &[Value]) {
        request.extend(native.iter().cloned());
    }
    /// The body of an error.
    fn error(&self, message: &str) -> Value;
    /// A relay for one streamed reply.
    fn relay(&self) -> Box<dyn Relay>;
}

/// The dialect spoken at a URL path, if the proxy judges it.
pub(crate) fn at_path(path: &str) -> Option<&'static dyn Dialect> {
    let path = path.trim_end_matches('/');
    if path.ends_with("/chat/completions") {
        Some(&Chat)
    } else if path.ends_with("/responses") {
        Some(&Responses)
    } else if path.ends_with("/messages") && !path.contains("/threads/") {
        Some(&Messages)
    } else {
        None
    }
}

/// A piece of a conversation. `pointer` leads from its message to its content.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    System,
    User { text: String },
    Assistant { text: String, calls: Vec<ToolCall> },
    Result { id: String, output: String, ok: Option<bool>, pointer: String },
}

/// A call as the model made it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    /// `None` when they are not valid JSON: a client might repair them into anything.
    pub arguments: Option<Value>,
    /// The API's name for this sort of call, which decides the shape of its result.
    pub kind: String,
}

impl ToolCall {
    /// Arguments come as JSON text, or already parsed from some servers.
    fn parse_arguments(given: &Value) -> Option<Value> {
        match given.as_str().map(str::trim) {
            None if !given.is_null() => Some(given.clone()),
            None | Some("") => Some(Value::Object(serde_json::Map::new())),
            Some(text) => parse_json(text.as_bytes()).ok(),
        }
    }
}

/// One reply of the model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Turn {
    /// The id by which a later request can continue it.
    pub id: Option<String>,
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The turn as elements of a later request.
    pub native: Vec<Value>,
    /// The model has not finished: the server only paused a long turn.
    pub paused: bool,
}

/// What of a turn goes to the client.
#[derive(Clone, Debug, Default)]
pub(crate) struct Release {
    /// For each call, whether it goes; a call past the end does not.
    pub keep: Vec<bool>,
    /// Said in place of the calls when the model gives no other.
    pub text: Option<String>,
}

impl Release {
    pub fn keeps(&self, call: usize) -> bool {
        self.keep.get(call).copied().unwrap_or(false)
    }

    /// The turn goes as it came.
    pub fn is_whole(&self) -> bool {
        self.text.is_none() && self.keep.iter().all(|kept| *kept)
    }

    /// The turn had calls, and none is left.
    pub fn drops_all(&self) -> bool {
        !self.keep.is_empty() && !self.keep.contains(&true)
    }

    /// Removes from `list` the calls that do not go. `seen` counts calls across lists.
    fn retain(&self, list: &mut Vec<Value>, seen: &mut usize, is_call: impl Fn(&Value) -> bool) {
        list.retain(|element| {
            if !is_call(element) {
                return true;
            }
            *seen += 1;
            self.keeps(*seen - 1)
        });
    }
}

/// An assistant's turn in a request, which may take several elements.
#[derive(Clone, Debug, Default)]
pub(crate) struct PastTurn {
    pub range: Range<usize>,
    pub text: String,
    pub calls: Vec<ToolCall>,
}

/// The last assistant turn that ends at or before `end`, and the items between it and `end` in order.
pub(crate) fn last_turn(request: &Request, end: usize) -> (Option<PastTurn>, Vec<(usize, Item)>) {
    let mut turn: Option<PastTurn> = None;
    let mut tail = Vec::new();
    for at in (0..end).rev() {
        let items = request.items(at);
        if let [Item::Assistant { text, calls }] = items.as_slice() {
            let turn = turn.get_or_insert_with(|| PastTurn { range: at..at + 1, ..PastTurn::default() });
            turn.range.start = at;
            turn.text.insert_str(0, text);
            turn.calls.splice(0..0, calls.iter().cloned());
        } else if turn.is_some() {
            break;
        } else {
            tail.extend(items.into_iter().rev().map(|item| (at, item)));
        }
    }
    tail.reverse();
    (turn, tail)
}

/// The string at `key`, or nothing.
pub(crate) fn field(value: &Value, key: &str) -> String {
    value[key].as_str().unwrap_or_default().to_owned()
}

/// Sets a field if `value` is an object; indexing would panic on what an upstream may send.
pub(crate) fn set(value: &mut Value, key: &str, new: impl Into<Value>) {
    if let Some(object) = value.as_object_mut() {
        object.insert(key.to_owned(), new.into());
    }
}

/// Removes a field, keeping the order of the others.
pub(crate) fn take(value: &mut Value, key: &str) -> Option<Value> {
    value.as_object_mut()?.shift_remove(key)
}

/// The elements of an array; none for anything else.
pub(crate) fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
