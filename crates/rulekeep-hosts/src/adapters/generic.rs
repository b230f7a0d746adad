//! The protocol for any other framework, described in `docs/generic-protocol.md`.

use std::path::Path;

use rulekeep_core::intent::{Content, Intent, Touch};
use rulekeep_gate::event::{Agent, Answer, Call, Deed, Event, EventKind, Hold, Host, Repin};
use serde_json::Value;

use super::{Adapter, Reply, put, reason};
use crate::payload::{Payload, Unreadable};
use crate::tools;

const VERSION: u64 = 1;

const EVENTS: &str = "start, prompt, request, before, after, agent_start, agent_stop, compacted, stop, end";

const HOST: Host =
    Host { name: "generic", asks: false, context_before_call: true, holds_stop: true, context_limit: 30_000 };

pub(super) static ADAPTER: Adapter = Adapter { host: HOST, before_call: "before", read, reply };

fn read(payload: &Payload) -> Result<Vec<Event>, Unreadable> {
    let version = payload.get("version");
    if !version.is_null() && version != VERSION {
        let cure = format!("this rulekeep speaks version {VERSION}; send that or upgrade rulekeep");
        return Err(Unreadable(format!("the hook's input has protocol version {version}, and {cure}")));
    }
    let cwd = payload.cwd()?;
    let text = || payload.text("text").unwrap_or_default().to_owned();
    let flag = |key| payload.get(key) == true;
    let kind = match payload.require("event")? {
        "start" => EventKind::Start { resumed: flag("resumed") },
        "agent_start" => EventKind::AgentStart,
        "compacted" => {
            EventKind::Compacted { summary: payload.text("text").map(str::to_owned), repin: Repin::Now }
        }
        "request" => EventKind::Request,
        "prompt" => EventKind::Prompt { text: text(), human: flag("human") },
        "before" => EventKind::Before(call(payload, &cwd)?),
        "after" => {
            let output = tools::output(payload.get("output"));
            EventKind::After { call: call(payload, &cwd)?, ok: payload.get("ok").as_bool(), output }
        }
        "agent_stop" => EventKind::AgentStop { text: text() },
        "stop" => EventKind::Stop { text: text(), busy: flag("busy") },
        "end" => EventKind::End,
        other => return Err(Unreadable(format!("there is no event `{other}`; the events are {EVENTS}"))),
    };
    let of_agent = |key: &str| payload.get("agent")[key].as_str().map(str::to_owned);
    let agent = match payload.get("agent") {
        Value::Null => Agent::main(),
        Value::String(name) if name == "main" => Agent::main(),
        Value::String(name) => Agent { id: Some(name.clone()), name: Some(name.clone()) },
        _ => Agent { id: of_agent("id"), name: of_agent("name") },
    };
    let can = payload.get("can");
    let host = Host {
        asks: can["ask"] == true,
        context_before_call: can["context_before_call"] != false,
        holds_stop: can["hold_stop"] != false,
        context_limit: can["context_limit"]
            .as_u64()
            .and_then(|n| n.try_into().ok())
            .unwrap_or(HOST.context_limit),
        ..HOST
    };
    Ok(vec![Event { host, session: payload.require("session")?.into(), cwd, agent, kind }])
}

fn call(payload: &Payload, cwd: &Path) -> Result<Call, Unreadable> {
    let mut call = super::call(payload.text("id"), payload.require("tool")?, payload.get("input"), cwd);
    match payload.get("does") {
        Value::Null => {}
        Value::Array(deeds) => {
            call.deeds = deeds.iter().map(|item| deed(item, cwd)).collect::<Result<_, _>>()?
        }
        _ => return Err(Unreadable(r#"`does` must be a list, such as [{"write": "a.txt"}]"#.into())),
    }
    Ok(call)
}

fn deed(item: &Value, cwd: &Path) -> Result<Deed, Unreadable> {
    let text = |key: &str| item[key].as_str().map(str::to_owned);
    let file = |key, touch, content| Some(tools::file(touch, cwd.join(text(key)?), content));
    let shell =
        |command| Deed::Shell { command, cwd: text("cwd").map_or(cwd.into(), |folder| cwd.join(folder)) };
    let handoff =
        |to| Deed::Handoff { to, brief: text("brief"), pin_in_brief: item["pin_in_brief"] != false };
    (text("shell").map(shell))
        .or_else(|| file("read", Touch::Read, None))
        .or_else(|| file("write", Touch::Write, text("content").map(Content::Whole)))
        .or_else(|| file("delete", Touch::Remove, None))
        .or_else(|| text("fetch").map(|url| Deed::Direct(Intent::Network(tools::url_host(&url)))))
        .or_else(|| text("handoff").map(handoff))
        .or_else(|| text("unknown").map(|why| Deed::Direct(Intent::Unknown(why))))
        .ok_or_else(|| {
            let keys = "shell, read, write, delete, fetch, handoff or unknown";
            Unreadable(format!("each item of `does` needs text under one of the keys {keys}"))
        })
}

fn reply(event: &str, _payload: &Payload, answer: &Answer) -> Reply {
    // Here a strange name is more likely a slip than news, and must not pass for a judged call.
    let strange = !EVENTS.split(", ").any(|known| known == event);
    let decision = match answer.hold {
        None if strange => "refuse",
        None => "proceed",
        Some(Hold::Ask(_)) => "ask",
        Some(Hold::Refuse(_)) => "refuse",
    };
    let mut reply =
        Reply::from_iter([("version".into(), VERSION.into()), ("decision".into(), decision.into())]);
    put(&mut reply, "reason", reason(answer).or(answer.notice.as_deref().filter(|_| strange)));
    put(&mut reply, "context", answer.context.as_deref());
    put(&mut reply, "brief_suffix", answer.brief_suffix.as_deref());
    put(&mut reply, "notice", answer.notice.as_deref());
    reply
}
