//! Anthropic Messages.

use serde_json::{Value, json};

use super::{Dialect, Item, Release, Request, ToolCall, Turn, content, elements, field, set};
use crate::relay::{self, Relay};

pub(crate) struct Messages;

fn is_call(block: &Value) -> bool {
    block["type"] == "tool_use"
}

fn calls(blocks: &Value) -> Vec<ToolCall> {
    let call = |block: &Value| ToolCall {
        id: field(block, "id"),
        name: field(block, "name"),
        arguments: ToolCall::parse_arguments(&block["input"]),
        kind: "tool_use".into(),
    };
    elements(blocks).iter().filter(|block| is_call(block)).map(call).collect()
}

impl Dialect for Messages {
    fn items(&self, message: &Value) -> Vec<Item> {
        let blocks = &message["content"];
        let text = content::text(blocks);
        match message["role"].as_str() {
            Some("assistant") => return vec![Item::Assistant { text, calls: calls(blocks) }],
            Some("system") => return vec![Item::System],
            _ => {}
        }
        let results = elements(blocks).iter().enumerate().filter(|(_, block)| block["type"] == "tool_result");
        let mut items: Vec<_> = results
            .map(|(at, block)| Item::Result {
                id: field(block, "tool_use_id"),
                output: content::text(&block["content"]),
                ok: (block["is_error"] == true).then_some(false),
                pointer: format!("/content/{at}/content"),
            })
            .collect();
        if items.is_empty() || !text.is_empty() {
            items.push(Item::User { text });
        }
        items
    }

    fn pin(&self, request: &mut Request, text: &str) {
        let mut system = request.get("system");
        if !content::text(&system).contains(text) {
            content::append(&mut system, text, "text");
            request.set("system", &system);
        }
    }

    fn turn(&self, reply: &Value) -> Option<Turn> {
        let mut blocks = reply["content"].as_array()?.clone();
        // The API takes back neither empty text nor arguments that are not an object.
        blocks.retain(|block| block["text"] != "");
        for block in blocks.iter_mut().filter(|block| is_call(block) && !block["input"].is_object()) {
            set(block, "input", ToolCall::parse_arguments(&block["input"]).unwrap_or_else(|| json!({})));
        }
        let message = (!blocks.is_empty()).then(|| json!({"role": "assistant", "content": blocks}));
        Some(Turn {
            id: None,
            text: content::text(&reply["content"]),
            calls: calls(&reply["content"]),
            native: message.into_iter().collect(),
            paused: reply["stop_reason"] == "pause_turn",
        })
    }

    fn amend(&self, reply: &mut Value, release: &Release) {
        if let Some(blocks) = reply.get_mut("content").and_then(Value::as_array_mut) {
            release.retain(blocks, &mut 0, is_call);
            blocks.extend(release.text.iter().map(|text| json!({"type": "text", "text": text})));
        }
        if release.drops_all() {
            set(reply, "stop_reason", "end_turn");
        }
    }

    fn refusal(&self, call: &ToolCall, text: &str) -> Value {
        json!({"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": true})
    }

    /// Every result of a turn must be in the one message that follows it.
    fn add_results(&self, request: &mut Request, at: usize, results: Vec<Value>) {
        let mut next = request.message(at);
        match next.get_mut("content").and_then(Value::as_array_mut) {
            Some(blocks) => {
                blocks.splice(0..0, results);
                request.replace(at, next);
            }
            None => request.splice(at..at, [json!({"role": "user", "content": results})]),
        }
    }

    fn error(&self, message: &str) -> Value {
        json!({"type": "error", "error": {"type": "api_error", "message": message}})
    }

    fn relay(&self) -> Box<dyn Relay> {
        Box::<relay::MessagesRelay>::default()
    }
}
