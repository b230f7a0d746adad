//! OpenAI Responses.

use serde_json::{Value, json};

use super::{Chat, Dialect, Item, Release, Request, ToolCall, Turn, content, elements, field, set, take};
use crate::relay::{self, Relay};

pub(crate) struct Responses;

/// Whether an output item is a call that the client runs. The provider's own tools have run by the time they are seen.
pub(crate) fn is_call(item: &Value) -> bool {
    let hosted = item["environment"]["type"] == "container_reference" || item["execution"] == "server";
    item["call_id"].is_string()
        && item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
        && !hosted
        || item["type"] == "function_call"
}

fn call(item: &Value) -> ToolCall {
    let kind = field(item, "type");
    let arguments = match kind.as_str() {
        "custom_tool_call" => Some(json!({"input": item["input"]})),
        "apply_patch_call" => Some(json!({"operation": item["operation"]})),
        _ if item["action"].is_object() => Some(item["action"].clone()),
        _ => ToolCall::parse_arguments(&item["arguments"]),
    };
    let name = item["name"].as_str().unwrap_or(kind.trim_end_matches("_call")).to_owned();
    ToolCall { id: field(item, "call_id"), name, arguments, kind }
}

fn result(item: &Value) -> Item {
    let id = item["call_id"].as_str().or(item["id"].as_str()).unwrap_or_default().to_owned();
    let runs = elements(&item["output"]);
    if item["type"] == "shell_call_output" {
        return Item::Result {
            id,
            output: runs.iter().flat_map(|run| [field(run, "stdout"), field(run, "stderr")]).collect(),
            ok: Some(!runs.is_empty() && runs.iter().all(|run| run["outcome"]["exit_code"] == 0)),
            pointer: format!("/output/{}/stderr", runs.len().saturating_sub(1)),
        };
    }
    let ok = (item["status"] == "failed").then_some(false);
    Item::Result { id, output: content::text(&item["output"]), ok, pointer: "/output".into() }
}

impl Responses {
    /// An output item that says `text`.
    pub(crate) fn message(text: &str) -> Value {
        let part = json!({"type": "output_text", "text": text, "annotations": []});
        json!({"type": "message", "id": "msg_rulekeep", "status": "completed", "role": "assistant", "content": [part]})
    }
}

impl Dialect for Responses {
    fn list_key(&self) -> &'static str {
        "input"
    }

    fn text_part(&self) -> &'static str {
        "input_text"
    }

    fn items(&self, item: &Value) -> Vec<Item> {
        let text = content::text(&item["content"]);
        let kind = item["type"].as_str().unwrap_or("message");
        vec![match item["role"].as_str() {
            Some("system" | "developer") => Item::System,
            Some("user") => Item::User { text },
            Some(_) => Item::Assistant { text, calls: Vec::new() },
            None if is_call(item) => Item::Assistant { text: String::new(), calls: vec![call(item)] },
            None if kind.ends_with("_call_output") => result(item),
            None if kind == "reasoning" || kind.ends_with("_call") => {
                Item::Assistant { text: String::new(), calls: Vec::new() }
            }
            None => Item::System,
        }]
    }

    /// `instructions` are not carried over by `previous_response_id`, so the rules never pile up.
    fn pin(&self, request: &mut Request, text: &str) {
        let mut instructions = request.get("instructions");
        if !content::text(&instructions).contains(text) {
            content::append(&mut instructions, text, "input_text");
            request.set("instructions", &instructions);
        }
    }

    fn turn(&self, reply: &Value) -> Option<Turn> {
        let output = reply["output"].as_array()?;
        let mut native = output.clone();
        // With nothing stored, an id points nowhere, and reasoning can only go back encrypted.
        if reply["store"] == false {
            native.retain(|item| item["type"] != "reasoning" || item["encrypted_content"].is_string());
            for item in native.iter_mut().filter(|item| item["type"] == "function_call") {
                take(item, "id");
            }
        }
        for item in native.iter_mut().filter(|item| is_call(item) && call(item).arguments.is_none()) {
            set(item, "arguments", "{}");
        }
        let messages = output.iter().filter(|item| item["type"] == "message");
        Some(Turn {
            id: reply["id"].as_str().map(str::to_owned),
            text: messages.map(|item| content::text(&item["content"])).collect(),
            calls: output.iter().filter(|item| is_call(item)).map(call).collect(),
            native,
            paused: false,
        })
    }

    fn amend(&self, reply: &mut Value, release: &Release) {
        if let Some(output) = reply.get_mut("output").and_then(Value::as_array_mut) {
            release.retain(output, &mut 0, is_call);
            output.extend(release.text.as_deref().map(Self::message));
        }
    }

    fn refusal(&self, call: &ToolCall, text: &str) -> Value {
        let (kind, id) = (format!("{}_output", call.kind), &call.id);
        match call.kind.as_str() {
            "shell_call" => {
                let run = json!({"stdout": "", "stderr": text, "outcome": {"type": "exit", "exit_code": 1}});
                json!({"type": kind, "call_id": id, "output": [run]})
            }
            "apply_patch_call" => json!({"type": kind, "call_id": id, "status": "failed", "output": text}),
            "local_shell_call" => json!({"type": kind, "id": id, "call_id": id, "output": text}),
            _ => json!({"type": kind, "call_id": id, "output": text}),
        }
    }

    fn add_turn(&self, request: &mut Request, native: &[Value]) {
        if request.get("conversation").is_null() {
            request.extend(native.iter().cloned());
        } else {
            // The server has already added the input and the turn to the conversation.
            request.splice(0..request.len(), []);
        }
    }

    fn error(&self, message: &str) -> Value {
        Chat.error(message)
    }

    fn relay(&self) -> Box<dyn Relay> {
        Box::<relay::ResponsesRelay>::default()
    }
}
