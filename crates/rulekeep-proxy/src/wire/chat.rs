//! OpenAI Chat Completions.

use serde_json::{Value, json};

use super::{Dialect, Item, Release, Request, ToolCall, Turn, content, elements, field, set, take};
use crate::relay::{self, Relay};

/// The kind, and the id, of a call in the form that came before `tool_calls`.
const LEGACY: &str = "function_call";

pub(crate) struct Chat;

fn calls(message: &Value) -> Vec<ToolCall> {
    let function = |id: String, kind: &str, function: &Value| ToolCall {
        id,
        name: field(function, "name"),
        arguments: ToolCall::parse_arguments(&function["arguments"]),
        kind: kind.into(),
    };
    let listed = elements(&message["tool_calls"]).iter().map(|call| match &call["custom"] {
        Value::Null => function(field(call, "id"), "function", &call["function"]),
        custom => ToolCall {
            arguments: Some(json!({"input": custom["input"]})),
            ..function(field(call, "id"), "custom", custom)
        },
    });
    let legacy = message[LEGACY].is_object().then(|| function(LEGACY.into(), LEGACY, &message[LEGACY]));
    listed.chain(legacy).collect()
}

/// A reply's message as servers accept it back.
fn resendable(message: &Value) -> Value {
    let mut message = message.clone();
    if let Some(fields) = message.as_object_mut() {
        fields.retain(|key, value| key == "content" || !(value.is_null() || *value == json!([])));
        fields.insert("role".into(), "assistant".into());
    }
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        take(call, "index");
        if call["type"].is_null() {
            set(call, "type", "function");
        }
        if let Some(function) = call.get_mut("function")
            && ToolCall::parse_arguments(&function["arguments"]).is_none()
        {
            set(function, "arguments", "{}");
        }
    }
    message
}

impl Dialect for Chat {
    fn items(&self, message: &Value) -> Vec<Item> {
        let text = content::text(&message["content"]);
        let result = |id, output| Item::Result { id, output, ok: None, pointer: "/content".into() };
        vec![match message["role"].as_str() {
            Some("system" | "developer") => Item::System,
            Some("assistant") => Item::Assistant { text, calls: calls(message) },
            Some("tool") => result(field(message, "tool_call_id"), text),
            Some("function") => result(LEGACY.into(), text),
            _ => Item::User { text },
        }]
    }

    fn pin(&self, request: &mut Request, text: &str) {
        let mut first = request.message(0);
        if self.items(&first) != [Item::System] {
            request.splice(0..0, [json!({"role": "system", "content": text})]);
        } else if !content::text(&first["content"]).contains(text) {
            content::append(&mut first["content"], text, "text");
            request.replace(0, first);
        }
    }

    fn turn(&self, reply: &Value) -> Option<Turn> {
        let messages: Vec<_> = reply["choices"].as_array()?.iter().map(|choice| &choice["message"]).collect();
        let mut turn =
            Turn { calls: messages.iter().flat_map(|message| calls(message)).collect(), ..Turn::default() };
        // Of several choices, the conversation goes on from the first that calls a tool.
        if let Some(message) = messages.iter().find(|message| !calls(message).is_empty()).or(messages.first())
        {
            turn.text = content::text(&message["content"]);
            turn.native = vec![resendable(message)];
        }
        Some(turn)
    }

    fn amend(&self, reply: &mut Value, release: &Release) {
        let mut seen = 0;
        for choice in reply.get_mut("choices").and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(message) = choice.get_mut("message").filter(|message| !calls(message).is_empty()) else {
                continue;
            };
            if let Some(list) = message.get_mut("tool_calls").and_then(Value::as_array_mut) {
                release.retain(list, &mut seen, |_| true);
            }
            if message[LEGACY].is_object() {
                if !release.keeps(seen) {
                    take(message, LEGACY);
                }
                seen += 1;
            }
            if calls(message).is_empty() {
                take(message, "tool_calls");
                content::append(&mut message["content"], release.text.as_deref().unwrap_or_default(), "text");
                set(choice, "finish_reason", "stop");
            }
        }
    }

    fn refusal(&self, call: &ToolCall, text: &str) -> Value {
        if call.kind == LEGACY {
            json!({"role": "function", "name": call.name, "content": text})
        } else {
            json!({"role": "tool", "tool_call_id": call.id, "content": text})
        }
    }

    fn error(&self, message: &str) -> Value {
        json!({"error": {"message": message, "type": "rulekeep_error", "param": null, "code": null}})
    }

    fn relay(&self) -> Box<dyn Relay> {
        Box::<relay::ChatRelay>::default()
    }
}
