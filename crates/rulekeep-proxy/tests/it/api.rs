//! The three APIs as a server writes them and as a strict client reads them.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

pub const APIS: [Api; 3] = [Api::Chat, Api::Responses, Api::Messages];

/// Every API, whole and streamed.
pub fn every_way() -> impl Iterator<Item = (Api, bool)> {
    APIS.into_iter().flat_map(|api| [(api, false), (api, true)])
}

/// A model's turn: text, and calls as id, tool and arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Said {
    pub text: String,
    pub calls: Vec<(String, String, String)>,
}

pub fn says(text: &str) -> Said {
    Said { text: text.into(), calls: Vec::new() }
}

impl Said {
    pub fn calling(mut self, id: &str, tool: &str, arguments: impl ToString) -> Self {
        self.calls.push((id.into(), tool.into(), arguments.to_string()));
        self
    }

    pub fn writing(self, id: &str, path: &str) -> Self {
        self.calling(id, "write_file", json!({"file_path": path, "content": "x"}))
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn list(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.len() / 2).into()
}

impl Api {
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/v1/chat/completions",
            Self::Responses => "/v1/responses",
            Self::Messages => "/v1/messages",
        }
    }

    pub fn list_key(self) -> &'static str {
        if self == Self::Responses { "input" } else { "messages" }
    }

    pub fn request(self, history: &[Value], stream: bool) -> Value {
        json!({"model": "m", "stream": stream, "tools": [{"name": "write_file"}], self.list_key(): history})
    }

    /// A turn as it stands in a conversation.
    pub fn history(self, said: &Said) -> Vec<Value> {
        let call = |(id, name, arguments): &(String, String, String)| match self {
            Self::Chat => {
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
            }
            Self::Responses => {
                json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": arguments})
            }
            Self::Messages => {
                let input = serde_json::from_str(arguments).unwrap_or_else(|_| json!(arguments));
                json!({"type": "tool_use", "id": id, "name": name, "input": input})
            }
        };
        let calls = said.calls.iter().map(call);
        let words = Some(&said.text).filter(|text| !text.is_empty());
        match self {
            Self::Chat if said.calls.is_empty() => vec![json!({"role": "assistant", "content": words})],
            Self::Chat => {
                vec![json!({"role": "assistant", "content": words, "tool_calls": calls.collect::<Vec<_>>()})]
            }
            Self::Responses => {
                let message = |text| json!({"type": "message", "id": "msg", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
                words.map(message).into_iter().chain(calls).collect()
            }
            Self::Messages => {
                let blocks: Vec<_> = words
                    .map(|text| json!({"type": "text", "text": text}))
                    .into_iter()
                    .chain(calls)
                    .collect();
                vec![json!({"role": "assistant", "content": blocks})]
            }
        }
    }

    pub fn result(self, id: &str, output: &str) -> Value {
        match self {
            Self::Chat => json!({"role": "tool", "tool_call_id": id, "content": output}),
            Self::Responses => json!({"type": "function_call_output", "call_id": id, "output": output}),
            Self::Messages => {
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": output}]})
            }
        }
    }

    pub fn whole(self, said: &Said, id: &str) -> Value {
        let (turn, calls) = (self.history(said), !said.calls.is_empty());
        match self {
            Self::Chat => {
                json!({"id": id, "novel": 1, "choices": [{"message": turn[0], "finish_reason": if calls { "tool_calls" } else { "stop" }}]})
            }
            Self::Responses => json!({"id": id, "novel": 1, "output": turn}),
            Self::Messages => {
                json!({"id": id, "novel": 1, "content": turn[0]["content"], "stop_reason": if calls { "tool_use" } else { "end_turn" }})
            }
        }
    }

    /// The turn as events, with text and arguments in two pieces each.
    pub fn events(self, said: &Said, id: &str) -> Vec<String> {
        let whole = self.whole(said, id);
        let mut events = Vec::new();
        let pieces = Some(&said.text)
            .filter(|text| !text.is_empty())
            .into_iter()
            .chain(said.calls.iter().map(|call| &call.2));
        match self {
            Self::Chat => {
                let chunk = |delta, finish: &Value| json!({"id": id, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]});
                let mut deltas = vec![json!({"role": "assistant"})];
                deltas.extend(halves(&said.text).map(|half| json!({"content": half})));
                for (index, (id, name, arguments)) in said.calls.iter().enumerate() {
                    deltas.push(
                        json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name}}]}),
                    );
                    deltas.extend(halves(arguments).map(
                        |half| json!({"tool_calls": [{"index": index, "function": {"arguments": half}}]}),
                    ));
                }
                events.extend(deltas.into_iter().map(|delta| chunk(delta, &Value::Null)));
                events.extend([
                    chunk(json!({}), &whole["choices"][0]["finish_reason"]),
                    json!({"id": id, "choices": [], "usage": {}}),
                ]);
            }
            Self::Responses => {
                events.push(json!({"type": "response.created", "response": {"id": id, "output": []}}));
                for (index, (item, piece)) in list(&whole["output"]).iter().zip(pieces).enumerate() {
                    let kind =
                        if item["type"] == "message" { "output_text" } else { "function_call_arguments" };
                    events.push(json!({"type": "response.output_item.added", "output_index": index, "item": {"type": item["type"], "id": item["id"]}}));
                    events.extend(halves(piece).map(|half| json!({"type": format!("response.{kind}.delta"), "output_index": index, "delta": half})));
                    events.push(
                        json!({"type": "response.output_item.done", "output_index": index, "item": item}),
                    );
                }
                events.push(json!({"type": "response.completed", "response": whole}));
                events
                    .iter_mut()
                    .enumerate()
                    .for_each(|(number, event)| event["sequence_number"] = number.into());
            }
            Self::Messages => {
                events.push(json!({"type": "message_start", "message": {"id": id, "content": []}}));
                for (index, (mut block, piece)) in list(&whole["content"]).into_iter().zip(pieces).enumerate()
                {
                    let (key, empty, delta) = if block["type"] == "text" {
                        ("text", json!(""), "text")
                    } else {
                        ("input", json!({}), "partial_json")
                    };
                    block[key] = empty;
                    events
                        .push(json!({"type": "content_block_start", "index": index, "content_block": block}));
                    events.extend(halves(piece).map(
                        |half| json!({"type": "content_block_delta", "index": index, "delta": {delta: half}}),
                    ));
                    events.push(json!({"type": "content_block_stop", "index": index}));
                }
                events.extend([
                    json!({"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}}),
                    json!({"type": "message_stop"}),
                ]);
            }
        }
        let done = (self == Self::Chat).then(|| "data: [DONE]\n\n".into());
        events.iter().map(|event| format!("data: {event}\n\n")).chain(done).collect()
    }

    /// Reads a reply, and fails on anything that an SDK would trip over.
    pub fn read(self, body: &str, stream: bool) -> Said {
        let reply = if stream { self.assemble(body) } else { serde_json::from_str(body).unwrap() };
        let mut said = Said::default();
        let (parts, stop) = match self {
            Self::Chat => {
                said.text = text(&reply["choices"][0]["message"]["content"]);
                (&reply["choices"][0]["message"]["tool_calls"], &reply["choices"][0]["finish_reason"])
            }
            Self::Responses => (&reply["output"], &Value::Null),
            Self::Messages => (&reply["content"], &reply["stop_reason"]),
        };
        for part in list(parts) {
            let call = part.get("function").unwrap_or(&part);
            if call["name"].is_string() {
                let arguments =
                    call["arguments"].as_str().map_or_else(|| call["input"].to_string(), str::to_owned);
                said = said.calling(
                    &text(part.get("call_id").unwrap_or(&part["id"])),
                    &text(&call["name"]),
                    arguments,
                );
            } else {
                said.text += &text(part.get("text").unwrap_or(&part["content"][0]["text"]));
            }
        }
        assert!(self == Self::Responses || text(stop).starts_with("tool") != said.calls.is_empty(), "{body}");
        said
    }

    fn assemble(self, body: &str) -> Value {
        let data =
            body.lines().filter_map(|line| line.strip_prefix("data: ")).filter(|data| *data != "[DONE]");
        let events: Vec<Value> = data.map(|data| serde_json::from_str(data).unwrap()).collect();
        let once = |marks: &[&str]| {
            marks.iter().for_each(|mark| assert_eq!(body.matches(mark).count(), 1, "{mark} in {body}"))
        };
        let mut parts: Vec<Value> = Vec::new();
        match self {
            Self::Chat => {
                once(&["[DONE]", "\"role\"", "\"finish_reason\":\"", "usage"]);
                assert!(events.iter().all(|event| event["id"] == events[0]["id"]), "{body}");
                let choices: Vec<_> = events.iter().map(|event| &event["choices"][0]).collect();
                let calls: Vec<_> =
                    choices.iter().flat_map(|choice| list(&choice["delta"]["tool_calls"])).collect();
                assert!(calls.iter().enumerate().all(|(index, call)| call["index"] == index), "{body}");
                let content: String =
                    choices.iter().map(|choice| text(&choice["delta"]["content"])).collect();
                let finish: String = choices.iter().map(|choice| text(&choice["finish_reason"])).collect();
                json!({"choices": [{"message": {"content": content, "tool_calls": calls}, "finish_reason": finish}]})
            }
            Self::Responses => {
                once(&[":\"response.created", ":\"response.completed"]);
                assert!(
                    events.iter().enumerate().all(|(number, event)| event["sequence_number"] == number),
                    "{body}"
                );
                for event in events.iter().filter(|event| event["type"] == "response.output_item.done") {
                    assert_eq!(event["output_index"], parts.len(), "{body}");
                    parts.push(event["item"].clone());
                }
                assert_eq!(events.last().unwrap()["response"]["id"], events[0]["response"]["id"]);
                assert_eq!(events.last().unwrap()["response"]["output"], json!(parts));
                json!({"output": parts})
            }
            Self::Messages => {
                once(&[":\"message_start", ":\"message_delta", ":\"message_stop"]);
                for event in events.iter().filter(|event| event["index"].is_number()) {
                    parts.extend(event.get("content_block").cloned());
                    assert_eq!(event["index"], parts.len() - 1, "{body}");
                    let block = parts.last_mut().unwrap();
                    block["text"] = (text(&block["text"]) + &text(&event["delta"]["text"])).into();
                    block["arguments"] =
                        (text(&block["arguments"]) + &text(&event["delta"]["partial_json"])).into();
                }
                json!({"content": parts, "stop_reason": events[events.len() - 2]["delta"]["stop_reason"]})
            }
        }
    }
}
