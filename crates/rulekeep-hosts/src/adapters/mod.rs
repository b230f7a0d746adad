//! One adapter per host. Adding a host means one file here and one line in [`named`].

mod claude;
mod codex;
mod gemini;
mod generic;
mod guest;
mod opencode;

use std::path::Path;

use rulekeep_gate::event::{Agent, Answer, Call, Event, EventKind, Hold, Host};
use serde_json::{Map, Value};

use crate::payload::{Payload, Unreadable};
use crate::{speech, tools};

/// The two translations between a host and the gate.
pub struct Adapter {
    /// What the host can do.
    pub host: Host,
    /// Its name for the event before a call.
    pub before_call: &'static str,
    /// The events in a payload; none for one that rulekeep has no use for.
    pub read: fn(&Payload) -> Result<Vec<Event>, Unreadable>,
    /// The reply to the named event of that payload.
    pub reply: fn(&str, &Payload, &Answer) -> Reply,
}

/// A JSON object for the host. An empty one changes nothing.
pub type Reply = Map<String, Value>;

/// The adapter for `rulekeep hook NAME`.
pub fn named(name: &str) -> Option<&'static Adapter> {
    let all = [&claude::ADAPTER, &codex::ADAPTER, &gemini::ADAPTER, &opencode::ADAPTER, &generic::ADAPTER];
    all.into_iter().find(|adapter| adapter.host.name == name)
}

impl Adapter {
    /// The adapter of whoever really sent the payload. Other hosts read or import Claude Code's hook
    /// settings, and would ignore a refusal in its shape or run a call that it asks about.
    pub fn for_sender(&'static self, payload: &Payload) -> &'static Self {
        let has = |key| !payload.get(key).is_null();
        let transcript = payload.text("transcript_path").unwrap_or_default();
        if self.host != claude::ADAPTER.host {
            self
        } else if has("turn_id") && !has("prompt_id") || transcript.contains("/rollout-") {
            &codex::ADAPTER
        } else if gemini::owns(payload) {
            &gemini::ADAPTER
        } else if has("cursor_version")
            || has("timestamp") && !has("prompt_id") && !transcript.contains("claude")
        {
            &guest::ADAPTER
        } else {
            self
        }
    }
}

/// Places what happened in the conversation and folder that the payload names.
fn events(
    host: Host,
    payload: &Payload,
    agent: Agent,
    kinds: impl IntoIterator<Item = EventKind>,
) -> Result<Vec<Event>, Unreadable> {
    let event = |kind| {
        let session = payload.text("conversation_id").map_or_else(|| payload.require("session_id"), Ok)?;
        Ok(Event { host, session: session.into(), cwd: payload.cwd()?, agent: agent.clone(), kind })
    };
    kinds.into_iter().map(event).collect()
}

fn call(id: Option<&str>, tool: &str, input: &Value, cwd: &Path) -> Call {
    let id = id.map_or_else(|| fingerprint(tool, input), str::to_owned);
    Call { id, tool: tool.into(), input: input.clone(), deeds: tools::deeds(tool, input, cwd) }
}

/// Stands in for a call's id. A brief grows between the call's two events, so only its first line counts.
fn fingerprint(tool: &str, input: &Value) -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    hasher.update(tool.as_bytes());
    for (key, value) in input.as_object().into_iter().flatten() {
        match (key.as_str(), value.as_str()) {
            ("wait_for_previous", _) => {}
            ("prompt", Some(brief)) => hasher.update(brief.lines().next().unwrap_or_default().as_bytes()),
            _ => hasher.update(format!("{key}={value}").as_bytes()),
        }
    }
    format!("{:016x}", hasher.digest())
}

/// A message. Only the main agent hears from a person.
fn prompt(text: &str, to_main: bool) -> EventKind {
    let human = to_main && speech::human_words(text).is_some();
    EventKind::Prompt { text: speech::without_additions(text).into(), human }
}

fn reason(answer: &Answer) -> Option<&str> {
    answer.hold.as_ref().map(|(Hold::Ask(reason) | Hold::Refuse(reason))| reason.as_str())
}

/// Adds a field, if it has a value.
fn put(reply: &mut Reply, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        reply.insert(key.into(), value.into());
    }
}

/// The frame that Claude Code, Codex and Gemini CLI share.
fn framed(event: &str, specific: Reply, block: Option<(&str, String)>, answer: &Answer) -> Reply {
    let mut reply = Reply::new();
    if let Some((decision, reason)) = block {
        reply.extend([("decision".into(), decision.into()), ("reason".into(), reason.into())]);
    }
    if !specific.is_empty() {
        let fields = [("hookEventName".to_owned(), event.into())].into_iter().chain(specific);
        reply.insert("hookSpecificOutput".into(), Value::Object(fields.collect()));
    }
    put(&mut reply, "systemMessage", answer.notice.as_deref());
    reply
}

/// What the model should read after a call. Blocking there would hide the call's own result.
fn told_after(answer: &Answer) -> Option<String> {
    let parts: Vec<_> = reason(answer).into_iter().chain(answer.context.as_deref()).collect();
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

/// A handoff's arguments with the answer's addition to the brief. Hosts want all of them back, even
/// Gemini CLI, whose manual says that it merges.
fn with_longer_brief(input: &Value, answer: &Answer) -> Option<Value> {
    let suffix = answer.brief_suffix.as_deref().filter(|_| answer.hold.is_none())?;
    let (key, brief) = tools::BRIEF.iter().find_map(|key| Some((*key, input[key].as_str()?)))?;
    let mut fields = input.as_object()?.clone();
    fields.insert(key.into(), format!("{brief}\n\n{}", suffix.trim_start()).into());
    Some(fields.into())
}
