//! Hosts that run the hooks in Claude Code's settings, as Cursor and Copilot CLI say they do. The
//! reply carries each one's fields at once. Written from their documentation and not run against them.

use rulekeep_gate::event::{Answer, Event, EventKind, Host};

use super::{Adapter, Reply, claude, events, put, reason};
use crate::payload::{Payload, Unreadable};

const HOST: Host =
    Host { name: "guest", asks: false, context_before_call: false, holds_stop: true, context_limit: 9_900 };

pub(super) static ADAPTER: Adapter = Adapter { host: HOST, before_call: "PreToolUse", read, reply };

/// Cursor starts Claude Code's event names in lower case.
fn claude_name(event: &str) -> String {
    let mut letters = event.chars();
    match event {
        "beforeSubmitPrompt" => "UserPromptSubmit".into(),
        _ => letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect(),
    }
}

fn read(payload: &Payload) -> Result<Vec<Event>, Unreadable> {
    let mut kind = claude::kind(&claude_name(payload.event()), payload)?;
    // Neither promises a separate event for a command that failed.
    if let Some(EventKind::After { ok: ok @ Some(true), .. }) = &mut kind {
        *ok = None;
    }
    events(HOST, payload, claude::agent(payload), kind)
}

fn reply(event: &str, payload: &Payload, answer: &Answer) -> Reply {
    let event = claude_name(event);
    let mut reply = claude::reply(&event, payload, answer);
    let why = reason(answer);
    if event == "PreToolUse" {
        put(&mut reply, "permission", why.and(Some("deny")));
        put(&mut reply, "agent_message", why);
        put(&mut reply, "permissionDecision", why.and(Some("deny")));
        put(&mut reply, "permissionDecisionReason", why);
    }
    let context = reply.get("hookSpecificOutput").and_then(|fields| fields.get("additionalContext")).cloned();
    put(&mut reply, "additional_context", context.clone());
    put(&mut reply, "additionalContext", context);
    let followup = reply.get("reason").cloned();
    put(&mut reply, "followup_message", followup);
    reply
}
