//! Anthropic Messages events.

use serde_json::{Value, json};

use super::{Flow, Relay, extend_text, sse};
use crate::wire::{Dialect, Messages, Release, Turn, field, parse_json, set};

#[derive(Default)]
pub(crate) struct MessagesRelay {
    started: bool,
    /// Clients need blocks numbered without gaps, across attempts.
    blocks_shown: u64,
    attempt: Attempt,
}

#[derive(Default)]
struct Attempt {
    blocks: Vec<Block>,
    /// From the first call on, everything waits: the order of blocks is part of the message.
    held: Vec<(sse::Event, Value)>,
    stop_reason: Value,
    complete: bool,
    /// The usage in the opening of a retry, which the client does not get.
    usage: Value,
}

struct Block {
    index: Value,
    shown_as: Option<u64>,
    content: Value,
    input: String,
    /// Its place among the calls, if it is one.
    call: Option<usize>,
}

impl Block {
    fn add(&mut self, delta: &Value) {
        self.input.push_str(delta["partial_json"].as_str().unwrap_or_default());
        for key in ["text", "thinking", "signature"] {
            if let Some(fragment) = delta[key].as_str() {
                extend_text(&mut self.content, key, fragment);
            }
        }
    }

    fn whole(&self) -> Value {
        let mut content = self.content.clone();
        if !self.input.is_empty() {
            let input = parse_json(self.input.as_bytes()).unwrap_or_else(|_| self.input.as_str().into());
            set(&mut content, "input", input);
        }
        content
    }
}

impl Attempt {
    fn block(&mut self, data: &Value) -> Option<&mut Block> {
        self.blocks.iter_mut().rfind(|block| block.index == data["index"])
    }

    fn calls(&self) -> usize {
        self.blocks.iter().filter(|block| block.call.is_some()).count()
    }
}

impl MessagesRelay {
    /// Sends an event, unless it belongs to a call that does not go.
    fn send(&mut self, event: &sse::Event, mut data: Value, release: &Release, out: &mut Vec<u8>) {
        if let Some(block) = self.attempt.block(&data) {
            if block.call.is_some_and(|call| !release.keeps(call)) {
                return;
            }
            let index = *block.shown_as.get_or_insert(self.blocks_shown);
            self.blocks_shown = self.blocks_shown.max(index + 1);
            if data["index"] != index {
                set(&mut data, "index", index);
                return sse::write(&data, out);
            }
        }
        out.extend_from_slice(&event.raw);
    }

    /// Sends the held blocks, and returns the events that end the message.
    fn flush(&mut self, release: &Release, out: &mut Vec<u8>) -> Vec<(sse::Event, Value)> {
        let (blocks, ending): (Vec<_>, _) = std::mem::take(&mut self.attempt.held)
            .into_iter()
            .partition(|(_, data)| !data["index"].is_null());
        blocks.into_iter().for_each(|(event, data)| self.send(&event, data, release, out));
        ending
    }
}

impl Relay for MessagesRelay {
    fn feed(&mut self, event: &sse::Event, mut data: Value, out: &mut Vec<u8>) -> Flow {
        let kind = field(&data, "type");
        let attempt = &mut self.attempt;
        match kind.as_str() {
            "error" => {
                out.extend_from_slice(&event.raw);
                return Flow::Failed;
            }
            "message_start" if std::mem::replace(&mut self.started, true) => {
                attempt.usage = data["message"]["usage"].clone();
                return Flow::More;
            }
            "message_delta" if attempt.usage.is_object() => {
                let mut usage = attempt.usage.take();
                let last = data["usage"].as_object().into_iter().flatten();
                last.filter(|(_, count)| !count.is_null())
                    .for_each(|(key, count)| set(&mut usage, key, count.clone()));
                set(&mut data, "usage", usage);
                let mut raw = Vec::new();
                sse::write(&data, &mut raw);
                return self.feed(&sse::Event { raw: raw.into(), data: Vec::new() }, data, out);
            }
            // A message may open with whole blocks. They go on as events, so that its calls wait too.
            "message_start" if data["message"]["content"].get(0).is_some() => {
                let blocks = std::mem::replace(&mut data["message"]["content"], json!([]));
                sse::write(&data, out);
                for (index, block) in crate::wire::elements(&blocks).iter().enumerate() {
                    for data in block_events(index as u64, block, None) {
                        let mut raw = Vec::new();
                        sse::write(&data, &mut raw);
                        self.feed(&sse::Event { raw: raw.into(), data: Vec::new() }, data, out);
                    }
                }
                return Flow::More;
            }
            "content_block_start" => {
                let (index, content) = (data["index"].clone(), data["content_block"].clone());
                let call = (content["type"] == "tool_use").then(|| attempt.calls());
                attempt.blocks.push(Block { index, shown_as: None, content, input: String::new(), call });
            }
            "content_block_delta" => {
                attempt.block(&data).into_iter().for_each(|block| block.add(&data["delta"]))
            }
            "message_delta" => attempt.stop_reason = data["delta"]["stop_reason"].clone(),
            "message_stop" => attempt.complete = true,
            _ => {}
        }
        if matches!(kind.as_str(), "message_delta" | "message_stop") || kind != "ping" && attempt.calls() > 0
        {
            attempt.held.push((event.clone(), data));
        } else {
            self.send(event, data, &Release::default(), out);
        }
        if self.attempt.complete { Flow::Done } else { Flow::More }
    }

    fn turn(&self) -> Option<Turn> {
        let content: Vec<_> = self.attempt.blocks.iter().map(Block::whole).collect();
        let reply = json!({"content": content, "stop_reason": self.attempt.stop_reason});
        Messages.turn(&reply).filter(|_| self.attempt.complete)
    }

    fn release(&mut self, release: &Release, out: &mut Vec<u8>) {
        let ending = self.flush(release, out);
        if let Some(text) = &release.text {
            let events = block_events(self.blocks_shown, &json!({"type": "text", "text": ""}), Some(text));
            events.for_each(|data| sse::write(&data, out));
        }
        for (event, mut data) in ending {
            match data.get_mut("delta").filter(|_| release.drops_all()) {
                Some(delta) => {
                    set(delta, "stop_reason", "end_turn");
                    sse::write(&data, out);
                }
                None => out.extend_from_slice(&event.raw),
            }
        }
    }

    fn restart(&mut self, out: &mut Vec<u8>) {
        self.flush(&Release::default(), out);
        self.attempt = Attempt::default();
    }

    fn fail(&mut self, message: &str, out: &mut Vec<u8>) {
        sse::write(&Messages.error(message), out);
    }
}

fn block_events(index: u64, block: &Value, text: Option<&str>) -> impl Iterator<Item = Value> + use<> {
    let start = json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = text
        .map(|text| json!({"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": text}}));
    [Some(start), delta, Some(json!({"type": "content_block_stop", "index": index}))].into_iter().flatten()
}
