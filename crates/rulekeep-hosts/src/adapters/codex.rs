//! Codex. It follows Claude Code's format, but runs a call that the hook asks about, and ignores a
//! reply with a field that it does not know.

use rulekeep_gate::event::{Answer, Event, EventKind, Host, Repin};

use super::{Adapter, Reply, claude, events};
use crate::payload::{Payload, Unreadable};
use crate::tools;

// Codex cuts context at about 2,500 tokens, which it estimates from bytes.
const HOST: Host =
    Host { name: "codex", asks: false, context_before_call: true, holds_stop: true, context_limit: 9_000 };

pub(super) static ADAPTER: Adapter = Adapter { host: HOST, before_call: "PreToolUse", read, reply };

fn read(payload: &Payload) -> Result<Vec<Event>, Unreadable> {
    let agent = claude::agent(payload);
    let kind = match payload.event() {
        // Only the main agent gets a `SessionStart` after a compaction.
        "PostCompact" => {
            let repin = if agent.id.is_some() { Repin::Next } else { Repin::Elsewhere };
            Some(EventKind::Compacted { summary: None, repin })
        }
        "PostToolUse" => {
            let (call, output) = (claude::call(payload)?, tools::output(payload.get("tool_response")));
            let ok = match call.tool.as_str() {
                // No exit status is given, and a command's output could print any.
                "Bash" => None,
                "apply_patch" => Some(output.starts_with("Exit code: 0\n") || output.starts_with("Success")),
                _ => Some(payload.get("tool_response")["isError"] != true),
            };
            Some(EventKind::After { call, ok, output })
        }
        event => claude::kind(event, payload)?,
    };
    events(HOST, payload, agent, kind)
}

fn reply(event: &str, payload: &Payload, answer: &Answer) -> Reply {
    let mut reply = claude::reply(event, payload, answer);
    // A rewrite counts only beside "allow", which in Codex skips neither sandbox nor approval.
    let specific = reply.get_mut("hookSpecificOutput").and_then(|fields| fields.as_object_mut());
    if let Some(fields) = specific.filter(|fields| fields.contains_key("updatedInput")) {
        fields.insert("permissionDecision".into(), "allow".into());
    }
    reply
}
