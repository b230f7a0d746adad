//! Chat Completions chunks.
//!
//! Clients join fragments of calls in different ways, so each call is released as one piece: what was judged.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Flow, Relay, extend_text, sse};
use crate::wire::{Chat, Dialect, Release, Turn, elements, parse_json, set, take};

#[derive(Default)]
pub(crate) struct ChatRelay {
    /// The first chunk without its choices: every later one must carry the same id.
    envelope: Option<Value>,
    retried: bool,
    /// Clients join strings across chunks, a repeated role too.
    role_sent: bool,
    attempt: Attempt,
}

#[derive(Default)]
struct Attempt {
    choices: BTreeMap<u64, Choice>,
    /// The chunks that end the reply, and their bytes if they are unchanged.
    ending: Vec<(Value, Option<sse::Event>)>,
    done: bool,
}

#[derive(Default)]
struct Choice {
    /// Everything but the calls.
    message: Value,
    calls: Vec<Value>,
    legacy: Option<Value>,
    finished: bool,
}

impl Choice {
    fn add_call(&mut self, fragment: &Value) {
        let named =
            |call: &Value| ["/function/name", "/custom/name"].iter().any(|name| is_text(call.pointer(name)));
        let known = self
            .calls
            .iter_mut()
            .rfind(|call| fragment["index"].is_null() || call["index"] == fragment["index"]);
        // Some servers give every call the same index, or none.
        let is_whole = |call: &Value| {
            call["function"]["arguments"].as_str().is_some_and(|text| parse_json(text.as_bytes()).is_ok())
        };
        let another = |call: &Value| match is_text(fragment.get("id")) {
            true => named(fragment) && call["id"] != fragment["id"],
            false => named(fragment) && is_text(fragment.pointer("/function/arguments")) && is_whole(call),
        };
        match known {
            Some(call) if !(named(call) && another(call)) => merge(call, fragment),
            _ => self.calls.push(fragment.clone()),
        }
    }

    fn whole(&self) -> Value {
        let mut message = self.message.clone();
        set(&mut message, "tool_calls", self.calls.clone());
        set(&mut message, "function_call", self.legacy.clone());
        json!({"message": message})
    }
}

fn is_text(value: Option<&Value>) -> bool {
    value.and_then(Value::as_str).is_some_and(|text| !text.is_empty())
}

fn merge(whole: &mut Value, fragment: &Value) {
    for (key, part) in fragment.as_object().into_iter().flatten() {
        let repeats = matches!(key.as_str(), "id" | "type" | "role") || key == "name" && whole[key] == *part;
        match (whole.get_mut(key), part) {
            (_, Value::Null) => {}
            (Some(Value::String(old)), _) if repeats && !old.is_empty() => {}
            (_, Value::String(text)) => extend_text(whole, key, text),
            (Some(inner @ Value::Object(_)), Value::Object(_)) => merge(inner, part),
            (Some(Value::Array(list)), Value::Array(more)) => list.extend(more.iter().cloned()),
            _ => set(whole, key, part.clone()),
        }
    }
}

impl ChatRelay {
    /// Takes the calls out of a chunk, and says whether there were any.
    fn absorb(&mut self, chunk: &mut Value) -> bool {
        let mut had_calls = false;
        for choice in chunk.get_mut("choices").and_then(Value::as_array_mut).into_iter().flatten() {
            let fresh = || Choice { message: json!({"content": null}), ..Choice::default() };
            let state =
                self.attempt.choices.entry(choice["index"].as_u64().unwrap_or(0)).or_insert_with(fresh);
            state.finished |= is_text(choice.get("finish_reason"));
            let Some(delta) = choice.get_mut("delta") else { continue };
            for fragment in elements(&take(delta, "tool_calls").unwrap_or_default()) {
                state.add_call(fragment);
                had_calls = true;
            }
            if let Some(fragment) = take(delta, "function_call").filter(Value::is_object) {
                merge(state.legacy.get_or_insert_with(|| json!({})), &fragment);
                had_calls = true;
            }
            merge(&mut state.message, delta);
        }
        had_calls
    }

    fn send(&mut self, mut chunk: Value, unchanged: Option<&sse::Event>, out: &mut Vec<u8>) {
        for delta in deltas(&mut chunk) {
            if self.retried && self.role_sent {
                take(delta, "role");
            }
            self.role_sent |= delta["role"].is_string();
        }
        match (unchanged, &self.envelope) {
            (Some(event), _) if !self.retried => return out.extend_from_slice(&event.raw),
            (_, Some(first)) if self.retried => set(&mut chunk, "id", first["id"].clone()),
            _ => {}
        }
        sse::write(&chunk, out);
    }

    fn send_delta(&mut self, choice: u64, mut delta: Value, out: &mut Vec<u8>) {
        if !self.role_sent {
            set(&mut delta, "role", "assistant");
        }
        let mut chunk = self.envelope.clone().unwrap_or_else(|| json!({}));
        set(&mut chunk, "choices", json!([{"index": choice, "delta": delta, "finish_reason": null}]));
        self.send(chunk, None, out);
    }
}

fn deltas(chunk: &mut Value) -> impl Iterator<Item = &mut Value> {
    let choices = chunk.get_mut("choices").and_then(Value::as_array_mut).into_iter().flatten();
    choices.filter_map(|choice| choice.get_mut("delta"))
}

fn says_something(chunk: &Value) -> bool {
    let fields = elements(&chunk["choices"]).iter().filter_map(|choice| choice["delta"].as_object());
    fields.flatten().any(|(_, value)| !value.is_null() && value != "")
}

impl Relay for ChatRelay {
    fn feed(&mut self, event: &sse::Event, mut chunk: Value, out: &mut Vec<u8>) -> Flow {
        let had_calls = self.absorb(&mut chunk);
        let unchanged = (!had_calls).then_some(event);
        if !chunk["error"].is_null() {
            self.send(chunk, unchanged, out);
            return Flow::Failed;
        }
        let choices = elements(&chunk["choices"]);
        if self.envelope.is_none() && !choices.is_empty() {
            let mut envelope = chunk.clone();
            take(&mut envelope, "usage");
            self.envelope = Some(envelope);
        }
        let finishes = choices.iter().any(|choice| is_text(choice.get("finish_reason")));
        let after_finish =
            self.attempt.choices.values().any(|choice| choice.finished) && !says_something(&chunk);
        if finishes && says_something(&chunk) {
            let mut words = chunk.clone();
            take(&mut words, "usage");
            for choice in words.get_mut("choices").and_then(Value::as_array_mut).into_iter().flatten() {
                set(choice, "finish_reason", Value::Null);
            }
            self.send(words, None, out);
            deltas(&mut chunk).for_each(|delta| *delta = json!({}));
            self.attempt.ending.push((chunk, None));
        } else if finishes || after_finish {
            self.attempt.ending.push((chunk, unchanged.cloned()));
        } else if !had_calls || says_something(&chunk) {
            self.send(chunk, unchanged, out);
        }
        Flow::More
    }

    fn done(&mut self) {
        self.attempt.done = true;
    }

    fn turn(&self) -> Option<Turn> {
        let choices = &self.attempt.choices;
        let complete =
            self.attempt.done || !choices.is_empty() && choices.values().all(|choice| choice.finished);
        Chat.turn(&json!({"choices": choices.values().map(Choice::whole).collect::<Vec<_>>()}))
            .filter(|_| complete)
    }

    fn release(&mut self, release: &Release, out: &mut Vec<u8>) {
        let Attempt { choices, ending, .. } = std::mem::take(&mut self.attempt);
        let (mut seen, mut emptied) = (0.., Vec::new());
        for (index, choice) in choices {
            let had_calls = !choice.calls.is_empty() || choice.legacy.is_some();
            let mut deltas = Vec::new();
            for (mut call, _) in choice.calls.into_iter().zip(&mut seen).filter(|(_, at)| release.keeps(*at))
            {
                set(&mut call, "index", deltas.len());
                deltas.push(json!({"tool_calls": [call]}));
            }
            let legacy = choice.legacy.into_iter().zip(&mut seen).filter(|(_, at)| release.keeps(*at));
            deltas.extend(legacy.map(|(call, _)| json!({"function_call": call})));
            if had_calls && deltas.is_empty() {
                emptied.push(index);
                deltas.extend(release.text.iter().map(|text| json!({"content": text})));
            }
            deltas.into_iter().for_each(|delta| self.send_delta(index, delta, out));
        }
        for (mut chunk, mut unchanged) in ending {
            for choice in chunk.get_mut("choices").and_then(Value::as_array_mut).into_iter().flatten() {
                if is_text(choice.get("finish_reason"))
                    && emptied.contains(&choice["index"].as_u64().unwrap_or(0))
                {
                    set(choice, "finish_reason", "stop");
                    unchanged = None;
                }
            }
            self.send(chunk, unchanged.as_ref(), out);
        }
        out.extend_from_slice(b"data: [DONE]\n\n");
    }

    fn restart(&mut self, out: &mut Vec<u8>) {
        for (index, choice) in std::mem::take(&mut self.attempt).choices {
            if is_text(choice.message.get("content")) {
                self.send_delta(index, json!({"content": "\n\n"}), out);
            }
        }
        self.retried = true;
    }

    fn fail(&mut self, message: &str, out: &mut Vec<u8>) {
        sse::write(&Chat.error(message), out);
    }
}
