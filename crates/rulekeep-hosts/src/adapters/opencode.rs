//! OpenCode, through the plugin in `install/opencode.js`. The payload is a plugin callback's name
//! with its `input` and `output`; the plugin adds `root` and `agent` inside a sub-agent.

use rulekeep_gate::event::{Agent, Answer, Event, EventKind, Host, Repin};
use serde_json::Value;

use super::{Adapter, Reply, call, prompt, put, reason, told_after, with_longer_brief};
use crate::payload::{Payload, Unreadable};
use crate::{speech, tools};

const HOST: Host = Host {
    name: "opencode",
    asks: false,
    context_before_call: false,
    holds_stop: false,
    context_limit: 30_000,
};

pub(super) static ADAPTER: Adapter = Adapter { host: HOST, before_call: "tool.execute.before", read, reply };

/// The plugin's own event, for a sub-agent's reply that has not reached its parent yet.
const TASK_REPLY: &str = "task.reply";

fn read(payload: &Payload) -> Result<Vec<Event>, Unreadable> {
    let (input, output) = (payload.get("input"), payload.get("output"));
    let field = |key: &str| {
        input[key].as_str().ok_or_else(|| Unreadable(format!("the hook's input has no `input.{key}`")))
    };
    let root = payload.text("root").or(input["info"]["parentID"].as_str());
    let said = || output["text"].as_str().unwrap_or_default().to_owned();
    let cwd = payload.cwd()?;
    let kind = match payload.event() {
        "session.created" if root.is_some() => EventKind::AgentStart,
        "session.created" => EventKind::Start { resumed: false },
        "session.resumed" if root.is_none() => EventKind::Start { resumed: true },
        "experimental.chat.system.transform" if input["sessionID"].is_string() => EventKind::Request,
        "chat.message" => message(&output["parts"], root.is_none()),
        "tool.execute.before" => {
            EventKind::Before(call(input["callID"].as_str(), field("tool")?, &output["args"], &cwd))
        }
        "tool.execute.after" => {
            let call = call(input["callID"].as_str(), field("tool")?, &input["args"], &cwd);
            let ok = match call.tool.as_str() {
                "bash" => output["metadata"]["exit"].as_i64().map(|status| status == 0),
                _ => Some(output["isError"] != true),
            };
            EventKind::After { call, ok, output: tools::output(output) }
        }
        "session.compacted" => EventKind::Compacted {
            summary: output["text"].as_str().map(str::to_owned),
            repin: Repin::Elsewhere,
        },
        TASK_REPLY => EventKind::AgentStop { text: said() },
        "session.idle" if root.is_none() => EventKind::Stop { text: said(), busy: false },
        _ => return Ok(Vec::new()),
    };
    let own = field("sessionID")?;
    let name = payload.text("agent").or(input["info"]["agent"].as_str()).map(str::to_owned);
    let agent = if root.is_some() { Agent { id: Some(own.into()), name } } else { Agent::main() };
    let host = Host { holds_stop: payload.event() == TASK_REPLY, ..HOST };
    Ok(vec![Event { host, session: root.unwrap_or(own).into(), cwd, agent, kind }])
}

/// Synthetic parts hold attached files and the host's own nudges.
fn message(parts: &Value, to_main: bool) -> EventKind {
    let typed = parts.as_array().into_iter().flatten().filter(|part| part["synthetic"] != true);
    let text = typed.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n");
    // `opencode run` wraps a prompt in quotes, and escapes those inside it.
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match inner.filter(|inner| !inner.replace("\\\"", "").contains('"')) {
        Some(inner) => prompt(&inner.replace("\\\"", "\""), to_main),
        None => prompt(&text, to_main),
    }
}

fn reply(event: &str, payload: &Payload, answer: &Answer) -> Reply {
    let mut reply = Reply::new();
    match event {
        "tool.execute.before" => {
            put(&mut reply, "deny", reason(answer));
            put(&mut reply, "args", with_longer_brief(&payload.get("output")["args"], answer));
        }
        TASK_REPLY => put(&mut reply, "deny", reason(answer).map(speech::signed)),
        // The pin travels in every request instead.
        "session.created" | "session.resumed" => {}
        _ => put(&mut reply, "context", told_after(answer)),
    }
    put(&mut reply, "notice", answer.notice.as_deref());
    reply
}
