//! Gemini CLI. Its calls have no ids, a sub-agent's calls look like its parent's, and no event
//! follows a compaction.

use std::io::{Read, Seek, SeekFrom};

use rulekeep_gate::event::{Agent, Answer, Event, EventKind, Host, Repin};
use serde_json::{Value, json};

use super::{Adapter, Reply, claude, events, framed, prompt, put, reason, told_after, with_longer_brief};
use crate::payload::{Payload, Unreadable};
use crate::{speech, tools};

const HOST: Host =
    Host { name: "gemini", asks: false, context_before_call: false, holds_stop: true, context_limit: 30_000 };

pub(super) static ADAPTER: Adapter = Adapter { host: HOST, before_call: "BeforeTool", read, reply };

/// The tool with which a sub-agent hands back its reply.
const HAND_BACK: &str = "complete_task";
/// The turn that the host puts in the model's mouth after a summary.
const AFTER_SUMMARY: &str = "Got it. Thanks for the additional context!";
const TRANSCRIPT_TAIL: u64 = 256 * 1024;

pub(super) fn owns(payload: &Payload) -> bool {
    matches!(payload.event(), "BeforeTool" | "AfterTool" | "BeforeAgent" | "AfterAgent" | "BeforeModel")
        || payload.text("transcript_path").is_some_and(|path| path.contains("/chats/session-"))
}

fn read(payload: &Payload) -> Result<Vec<Event>, Unreadable> {
    let hands_back = payload.get("tool_name") == HAND_BACK;
    let (agent, kinds) = match payload.event() {
        "SessionStart" | "SessionEnd" => {
            (Agent::main(), Vec::from_iter(claude::kind(payload.event(), payload)?))
        }
        "BeforeAgent" => (Agent::main(), vec![prompt(payload.text("prompt").unwrap_or_default(), true)]),
        "AfterAgent" => (Agent::main(), vec![EventKind::Stop { text: last_reply(payload), busy: false }]),
        "BeforeModel" => (Agent::main(), after_compaction(payload)),
        "BeforeTool" if hands_back => {
            (Agent::default(), vec![EventKind::AgentStop { text: report(payload.get("tool_input")) }])
        }
        "BeforeTool" => (Agent::default(), vec![EventKind::Before(claude::call(payload)?)]),
        "AfterTool" if !hands_back => {
            let output = tools::output(payload.get("tool_response"));
            let ok = outcome(payload, &output);
            (Agent::default(), vec![EventKind::After { call: claude::call(payload)?, ok, output }])
        }
        _ => return Ok(Vec::new()),
    };
    events(HOST, payload, agent, kinds)
}

fn messages(payload: &Payload) -> &[Value] {
    payload.get("llm_request")["messages"].as_array().map_or(&[], Vec::as_slice)
}

/// A request that starts from a summary has lost the pin, and an edit to a request lasts for that
/// request only. So from the first compaction on, each one gets the pin.
fn after_compaction(payload: &Payload) -> Vec<EventKind> {
    let summary = messages(payload).windows(2).take(3).find_map(|pair| match pair {
        [summary, next] if next["role"] == "model" && next["content"] == AFTER_SUMMARY => {
            summary["content"].as_str()
        }
        _ => None,
    });
    let compacted = |text: &str| EventKind::Compacted { summary: Some(text.into()), repin: Repin::Elsewhere };
    summary.map_or_else(Vec::new, |text| vec![compacted(text), EventKind::Request])
}

/// Each kind of sub-agent has its own result schema; most hold one text.
fn report(input: &Value) -> String {
    match input {
        Value::String(text) => text.clone(),
        Value::Object(fields) if fields.len() == 1 => fields.values().map(report).collect(),
        other => other.to_string(),
    }
}

/// The host names a command's exit status only when it is not zero.
fn outcome(payload: &Payload, output: &str) -> Option<bool> {
    if !payload.get("tool_response")["error"].is_null() {
        return Some(false);
    }
    if payload.get("tool_name") != "run_shell_command" {
        return Some(true);
    }
    let line = |start| output.lines().any(|line| line.starts_with(start));
    let ended = line("Output: ") && payload.get("tool_input")["is_background"] != true;
    ended.then(|| !line("Exit Code: ") && !line("Signal: "))
}

/// The payload joins all that the model said in this turn, a reply that was sent back included, so
/// a corrected reply could never pass. The transcript has the last message alone.
fn last_reply(payload: &Payload) -> String {
    let said = payload.text("prompt_response").unwrap_or_default();
    let last = || {
        let mut file = std::fs::File::open(payload.text("transcript_path")?).ok()?;
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL))).ok()?;
        let mut tail = Vec::new();
        file.take(TRANSCRIPT_TAIL).read_to_end(&mut tail).ok()?;
        let mut rows =
            tail.rsplit(|byte| *byte == b'\n').filter_map(|row| serde_json::from_slice::<Value>(row).ok());
        rows.find(|row| row["type"] == "gemini").map(|row| tools::output(&row["content"]))
    };
    let is_last = |text: &String| !text.trim().is_empty() && said.trim_end().ends_with(text.trim());
    last().filter(is_last).unwrap_or_else(|| said.into())
}

fn reply(event: &str, payload: &Payload, answer: &Answer) -> Reply {
    let mut specific = Reply::new();
    let mut block = None;
    match event {
        "BeforeTool" => {
            block = reason(answer).map(|why| ("deny", why.to_owned()));
            put(&mut specific, "tool_input", with_longer_brief(payload.get("tool_input"), answer));
        }
        "AfterAgent" => block = reason(answer).map(|why| ("deny", speech::signed(why))),
        "AfterTool" => put(&mut specific, "additionalContext", told_after(answer)),
        "SessionStart" | "BeforeAgent" => put(&mut specific, "additionalContext", answer.context.as_deref()),
        "BeforeModel" => put(&mut specific, "llm_request", pinned_request(payload, answer)),
        _ => {}
    }
    framed(event, specific, block, answer)
}

/// The host lays the messages returned over its own in order, so the rest stay as they are.
fn pinned_request(payload: &Payload, answer: &Answer) -> Option<Value> {
    let (pin, first) = (answer.context.as_deref()?, messages(payload).first()?);
    let content = format!("{}\n\n<hook_context>{pin}</hook_context>", first["content"].as_str()?);
    Some(json!({ "messages": [{ "role": first["role"], "content": content }] }))
}
