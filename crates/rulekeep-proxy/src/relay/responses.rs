//! OpenAI Responses events.

use serde_json::{Value, json};

use super::{Flow, Relay, sse};
use crate::wire::{Dialect, Release, Responses, Turn, elements, field, is_call, parse_json, set};

#[derive(Default)]
pub(crate) struct ResponsesRelay {
    retried: bool,
    /// Clients insist that a response keeps its id, so every attempt goes by the first one's.
    first_id: Option<String>,
    /// Once something was left out, later events are numbered anew.
    renumber: bool,
    sequence: u64,
    /// The items that the client has been given, in its order.
    shown: Vec<Value>,
    attempt: Attempt,
}

#[derive(Default)]
struct Attempt {
    items: Vec<Output>,
    /// From the first call on, everything waits: the order of items is part of the response.
    held: Vec<(sse::Event, Value, Option<usize>)>,
    ending: Option<(sse::Event, Value)>,
}

struct Output {
    index: Value,
    shown_as: Option<usize>,
    item: Value,
    /// The arguments as their fragments spell them.
    fragments: String,
}

impl Output {
    fn new(index: Value, item: Value) -> Self {
        Self { index, shown_as: None, item, fragments: String::new() }
    }

    /// Some clients join the fragments and others read the finished item, so they must agree.
    fn judged(&self) -> Value {
        let mut item = self.item.clone();
        let whole = field(&item, "arguments");
        let agree = || parse_json(whole.as_bytes()).ok() == parse_json(self.fragments.as_bytes()).ok();
        if !self.fragments.is_empty() && whole.is_empty() {
            set(&mut item, "arguments", self.fragments.as_str());
        } else if !self.fragments.is_empty() && !agree() {
            set(&mut item, "arguments", format!("{}{whole}", self.fragments));
        }
        item
    }
}

impl Attempt {
    /// The item that an event is about. Some servers give no `output_index`.
    fn place(&mut self, data: &Value) -> Option<usize> {
        let (index, item) = (&data["output_index"], &data["item"]);
        let id = data.get("item_id").or(item.get("id")).or(item.get("call_id")).unwrap_or(&Value::Null);
        let known = self.items.iter().rposition(|output| match index {
            Value::Null => !id.is_null() && (output.item["id"] == *id || output.item["call_id"] == *id),
            _ => output.index == *index,
        });
        match known {
            Some(at) if data["type"] != "response.output_item.added" => {
                if item.is_object() {
                    self.items[at].item = item.clone();
                }
                Some(at)
            }
            _ if item.is_object() => {
                self.items.push(Output::new(index.clone(), item.clone()));
                Some(self.items.len() - 1)
            }
            _ if id.is_null() => None,
            _ => self.items.len().checked_sub(1),
        }
    }

    /// Adds what only the last event lists. A call that it spells otherwise is judged in both spellings.
    fn complete(&mut self, response: &Value) {
        for item in elements(&response["output"]) {
            let same_call = |seen: &Value| {
                ["call_id", "name", "arguments", "input", "action", "operation"]
                    .iter()
                    .all(|key| seen[key] == item[key])
            };
            let same = |seen: &Value| if is_call(item) { same_call(seen) } else { seen["id"] == item["id"] };
            if !self.items.iter().any(|output| output.item["type"] == item["type"] && same(&output.judged()))
            {
                self.items.push(Output::new(Value::Null, item.clone()));
            }
        }
    }

    fn goes(&self, at: usize, release: &Release) -> bool {
        let earlier = self.items[..at].iter().filter(|output| is_call(&output.item)).count();
        !is_call(&self.items[at].item) || release.keeps(earlier)
    }
}

impl ResponsesRelay {
    fn show(&mut self, at: usize) -> usize {
        let output = &mut self.attempt.items[at];
        *output.shown_as.get_or_insert_with(|| {
            self.shown.push(Value::Null);
            self.shown.len() - 1
        })
    }

    fn send(&mut self, event: Option<&sse::Event>, mut data: Value, item: Option<usize>, out: &mut Vec<u8>) {
        let index = item.map(|at| self.show(at));
        match event {
            Some(event) if !self.renumber => out.extend_from_slice(&event.raw),
            _ => {
                if let Some(index) = index {
                    set(&mut data, "output_index", index);
                }
                if let (Some(response), Some(id)) = (data.get_mut("response"), &self.first_id) {
                    set(response, "id", id.as_str());
                }
                set(&mut data, "sequence_number", self.sequence);
                sse::write(&data, out);
            }
        }
        self.sequence = data["sequence_number"].as_u64().unwrap_or(self.sequence).saturating_add(1);
    }

    fn flush(&mut self, release: &Release, out: &mut Vec<u8>) {
        for (event, data, item) in std::mem::take(&mut self.attempt.held) {
            if item.is_none_or(|at| self.attempt.goes(at, release)) {
                self.send(Some(&event), data, item, out);
            }
        }
        for at in 0..self.attempt.items.len() {
            if self.attempt.goes(at, release) {
                let index = self.show(at);
                self.shown[index] = self.attempt.items[at].judged();
            }
        }
    }

    fn say(&mut self, text: &str, out: &mut Vec<u8>) {
        let item = Responses::message(text);
        let (mut empty, mut part) = (item.clone(), item["content"][0].clone());
        set(&mut empty, "content", json!([]));
        set(&mut part, "text", "");
        let steps = [
            ("output_item.added", "item", empty),
            ("content_part.added", "part", part),
            ("output_text.delta", "delta", text.into()),
            ("output_text.done", "text", text.into()),
            ("content_part.done", "part", item["content"][0].clone()),
            ("output_item.done", "item", item.clone()),
        ];
        for (kind, key, value) in steps {
            let data = json!({
                "type": format!("response.{kind}"), key: value, "output_index": self.shown.len(),
                "item_id": item["id"], "content_index": 0, "logprobs": [],
            });
            self.send(None, data, None, out);
        }
        self.shown.push(item);
    }
}

impl Relay for ResponsesRelay {
    fn feed(&mut self, event: &sse::Event, mut data: Value, out: &mut Vec<u8>) -> Flow {
        let kind = field(&data, "type");
        if matches!(kind.as_str(), "response.completed" | "response.incomplete") {
            self.attempt.complete(&data["response"]);
            self.attempt.ending = Some((event.clone(), data));
            return Flow::Done;
        }
        let failed = matches!(kind.as_str(), "error" | "response.failed") || data["error"].is_object();
        if failed || data["response"].is_object() {
            // A snapshot of the response, even of a failed one, may list calls.
            let clean = !elements(&data["response"]["output"]).iter().any(is_call);
            if let Some(response) = data.get_mut("response") {
                Responses.amend(response, &Release::default());
            }
            if failed || !self.retried {
                self.send(clean.then_some(event), data, None, out);
            }
            return if failed { Flow::Failed } else { Flow::More };
        }
        let item = self.attempt.place(&data);
        if let (Some(at), "response.function_call_arguments.delta") = (item, kind.as_str()) {
            self.attempt.items[at].fragments.push_str(data["delta"].as_str().unwrap_or_default());
        }
        if self.attempt.items.iter().any(|output| is_call(&output.item)) {
            self.attempt.held.push((event.clone(), data, item));
        } else {
            self.send(Some(event), data, item, out);
        }
        Flow::More
    }

    fn turn(&self) -> Option<Turn> {
        let response = &self.attempt.ending.as_ref()?.1["response"];
        let output: Vec<_> = self.attempt.items.iter().map(Output::judged).collect();
        Responses.turn(&json!({"id": response["id"], "store": response["store"], "output": output}))
    }

    fn release(&mut self, release: &Release, out: &mut Vec<u8>) {
        self.renumber |= !release.is_whole();
        self.flush(release, out);
        if let Some(text) = &release.text {
            self.say(text, out);
        }
        if let Some((event, mut data)) = self.attempt.ending.take() {
            if let Some(response) = data.get_mut("response") {
                set(response, "output", std::mem::take(&mut self.shown));
            }
            self.send(Some(&event), data, None, out);
        }
    }

    fn restart(&mut self, out: &mut Vec<u8>) {
        (self.retried, self.renumber) = (true, true);
        self.first_id = self.first_id.take().or_else(|| self.turn()?.id);
        self.flush(&Release::default(), out);
        self.attempt = Attempt::default();
    }

    fn fail(&mut self, message: &str, out: &mut Vec<u8>) {
        // The fields of the API's own error event, and the `error` object that makes clients raise.
        let error = Responses.error(message)["error"].take();
        let data = json!({"type": "error", "code": "rulekeep_error", "message": message, "param": null, "error": error});
        self.send(None, data, None, out);
    }
}
