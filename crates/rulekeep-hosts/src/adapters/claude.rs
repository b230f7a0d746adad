//! Claude Code, whose format Codex and others follow.

use rulekeep_gate::event::{Agent, Answer, Call, Event, EventKind, Hold, Host, Repin};

use super::{Adapter, Reply, events, framed, prompt, put, reason, told_after, with_longer_brief};
use crate::payload::{Payload, Unreadable};
use crate::{speech, tools};

const HOST: Host =
    Host { name: "claude", asks: true, context_before_call: true, holds_stop: true, context_limit: 9_900 };

pub(super) static ADAPTER: Adapter = Adapter { host: HOST, before_call: "PreToolUse", read, reply };

fn read(payload: &Payload) -> Result<Vec<Event>, Unreadable> {
    events(HOST, payload, agent(payload), kind(payload.event(), payload)?)
}

pub(super) fn agent(payload: &Payload) -> Agent {
    match payload.text("agent_id") {
        Some(id) => Agent { id: Some(id.into()), name: payload.text("agent_type").map(str::to_owned) },
        None => Agent::main(),
    }
}

pub(super) fn kind(event: &str, payload: &Payload) -> Result<Option<EventKind>, Unreadable> {
    let text = |key| payload.text(key).unwrap_or_default().to_owned();
    Ok(Some(match event {
        "SessionStart" => match payload.text("source") {
            Some("compact") => EventKind::Compacted { summary: None, repin: Repin::Now },
            source => EventKind::Start { resumed: source == Some("resume") },
        },
        "PostCompact" => {
            let summary = payload.text("compact_summary").map(str::to_owned);
            EventKind::Compacted { summary, repin: Repin::Elsewhere }
        }
        "SubagentStart" => EventKind::AgentStart,
        "UserPromptSubmit" => prompt(&text("prompt"), payload.text("agent_id").is_none()),
        "PreToolUse" => EventKind::Before(call(payload)?),
        "PostToolUse" => {
            let output = tools::output(payload.get("tool_response"));
            EventKind::After { call: call(payload)?, ok: outcome(payload), output }
        }
        "PostToolUseFailure" => {
            EventKind::After { call: call(payload)?, ok: Some(false), output: text("error") }
        }
        // The host's own helpers, such as the summariser, stop without a type and never started.
        "SubagentStop" if payload.get("agent_type") != "" => {
            EventKind::AgentStop { text: text("last_assistant_message") }
        }
        "Stop" => EventKind::Stop { text: text("last_assistant_message"), busy: agents_at_work(payload) },
        "SessionEnd" => EventKind::End,
        _ => return Ok(None),
    }))
}

pub(super) fn call(payload: &Payload) -> Result<Call, Unreadable> {
    let (id, tool) = (payload.text("tool_use_id"), payload.require("tool_name")?);
    Ok(super::call(id, tool, payload.get("tool_input"), &payload.cwd()?))
}

/// A failure has its own event, but this one also comes for a command that still runs, and for one
/// whose non-zero status the host excuses.
fn outcome(payload: &Payload) -> Option<bool> {
    let response = payload.get("tool_response");
    let runs_on = payload.get("tool_input")["run_in_background"] == true
        || response["status"] == "async_launched"
        || ["backgroundTaskId", "taskId"].iter().any(|key| response[key].is_string());
    let failed = response["interrupted"] == true || response["returnCodeInterpretation"].is_string();
    (!runs_on).then_some(!failed)
}

/// A dev server in the background does not count: it would put off the stop check for ever.
fn agents_at_work(payload: &Payload) -> bool {
    payload.get("background_tasks").as_array().into_iter().flatten().any(|task| {
        let kind = task["type"].as_str().unwrap_or_default();
        ["agent", "workflow", "teammate"].iter().any(|word| kind.contains(word))
            && matches!(task["status"].as_str(), None | Some("running" | "pending"))
    })
}

/// Never says "allow", which would skip the user's own permission prompt.
pub(super) fn reply(event: &str, payload: &Payload, answer: &Answer) -> Reply {
    let mut specific = Reply::new();
    let mut block = None;
    match event {
        "PreToolUse" => {
            let decision = |hold: &Hold| if matches!(hold, Hold::Ask(_)) { "ask" } else { "deny" };
            put(&mut specific, "permissionDecision", answer.hold.as_ref().map(decision));
            put(&mut specific, "permissionDecisionReason", reason(answer));
            put(&mut specific, "updatedInput", with_longer_brief(payload.get("tool_input"), answer));
            put(&mut specific, "additionalContext", answer.context.as_deref());
        }
        "PostToolUse" | "PostToolUseFailure" => put(&mut specific, "additionalContext", told_after(answer)),
        "SessionStart" | "SubagentStart" | "UserPromptSubmit" => {
            put(&mut specific, "additionalContext", answer.context.as_deref());
        }
        "Stop" | "SubagentStop" | "ConfigChange" => {
            block = reason(answer).map(|why| ("block", speech::signed(why)))
        }
        _ => {}
    }
    framed(event, specific, block, answer)
}
