//! Codex: `sessions/Y/M/D/rollout-TIME-ID.jsonl`, one file for each agent.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rulekeep_hosts::tools;
use serde_json::{Value, json};

use super::search::Head;
use super::transcript::{Act, Thread, Transcript, exit_status, items, string, time, words};
use crate::error::Error;

/// Tools that run JavaScript, whose inner calls have rows of their own.
const SCRIPT_TOOLS: [&str; 2] = ["exec", "wait"];

/// What the row says of its conversation, if it is the first of a rollout.
pub fn head(row: &Value) -> Option<Head> {
    let meta = Some(&row["payload"]).filter(|_| row["type"] == "session_meta")?;
    let spawned_by = meta["source"]["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
    let parent = meta["parent_thread_id"].as_str().or(spawned_by).map(String::from);
    Some(Head { session: meta["id"].as_str()?.into(), cwd: meta["cwd"].as_str()?.into(), parent })
}

pub fn read(path: &Path, children: &[PathBuf]) -> Result<Transcript, Error> {
    let mut transcript = Transcript::default();
    let mut main = None;
    for path in std::iter::once(path).chain(children.iter().map(PathBuf::as_path)) {
        let mut reader = Reader::default();
        transcript.rows(path, |_| true, |row| reader.add(&row))?;
        let mut thread = reader.thread;
        match &main {
            None => (main, thread.parent) = (Some(thread.id.take()), None),
            Some(main) => _ = thread.parent.take_if(|parent| main.as_ref() == Some(parent)),
        }
        transcript.threads.push(thread);
    }
    Ok(transcript)
}

#[derive(Default)]
struct Reader {
    thread: Thread,
    cwd: Option<PathBuf>,
    /// A forked agent's file begins with a copy of its parent's.
    first_own_row: u64,
    calls: HashSet<String>,
}

impl Reader {
    fn add(&mut self, row: &Value) {
        let (at, payload) = (time(&row["timestamp"]), &row["payload"]);
        if self.thread.id.is_none()
            && let Some(head) = head(row)
        {
            let role = payload["agent_role"]
                .as_str()
                .or(payload["source"]["subagent"]["thread_spawn"]["agent_role"].as_str());
            self.thread = Thread {
                id: Some(head.session),
                name: role.map(String::from),
                parent: head.parent,
                acts: Vec::new(),
            };
            self.first_own_row = payload["subagent_history_start_ordinal"].as_u64().unwrap_or(0);
        }
        if row["ordinal"].as_u64().is_some_and(|ordinal| ordinal < self.first_own_row) {
            return;
        }
        let act =
            match (row["type"].as_str().unwrap_or_default(), payload["type"].as_str().unwrap_or_default()) {
                ("session_meta" | "turn_context", _) => {
                    self.cwd = payload["cwd"].as_str().map(Into::into).or(self.cwd.take());
                    return;
                }
                ("compacted", _) => Act::Compacted(summary(&string(&payload["message"]))),
                ("event_msg", "user_message") => Act::Told(Some(string(&payload["message"]))),
                ("event_msg", "item_completed") => return self.item(at, payload),
                ("response_item", "message")
                    if payload["role"] == "assistant" && row["metadata"]["compaction_output"] != true =>
                {
                    Act::Said(words(&payload["content"]))
                }
                // With the real service the brief is ciphertext.
                ("response_item", "agent_message")
                    if words(&payload["content"]).starts_with("Message Type: NEW_TASK") =>
                {
                    Act::Told(None)
                }
                ("response_item", "function_call" | "custom_tool_call" | "local_shell_call") => {
                    let Some(call) = self.call(payload) else { return };
                    call
                }
                ("response_item", "function_call_output" | "custom_tool_call_output")
                    if self.calls.contains(&string(&payload["call_id"])) =>
                {
                    let output = tools::output(&payload["output"]);
                    Act::Result { id: string(&payload["call_id"]), ok: succeeded(&output), output }
                }
                _ => return,
            };
        self.thread.push(at, act);
    }

    fn call(&mut self, payload: &Value) -> Option<Act> {
        let name = payload["name"].as_str().unwrap_or("shell");
        if SCRIPT_TOOLS.contains(&name) {
            return None;
        }
        // As hooks name them.
        let tool = match payload["namespace"].as_str() {
            Some("collaboration") => format!("collaboration{name}"),
            Some(server) if server.starts_with("mcp__") => {
                format!("{}__{name}", server.trim_end_matches('_'))
            }
            _ => name.into(),
        };
        let input = match (payload["arguments"].as_str(), payload["input"].as_str()) {
            (Some(text), _) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
            (None, Some(text)) => json!({ "command": text }),
            (None, None) => payload["action"].clone(),
        };
        let id = string(&payload["call_id"]);
        self.calls.insert(id.clone());
        Some(Act::Call { id, tool, input, cwd: self.cwd.clone() })
    }

    /// A finished item: the user's message, or a call that a script made.
    fn item(&mut self, at: u64, payload: &Value) {
        let item = &payload["item"];
        let id = string(&item["id"]);
        let mut cwd = self.cwd.clone();
        let (tool, input, output) = match item["type"].as_str().unwrap_or_default() {
            "UserMessage" => return self.thread.push(at, Act::Told(Some(words(&item["content"])))),
            _ if self.calls.contains(&id) => return,
            "CommandExecution" => {
                cwd = item["cwd"].as_str().map(folder).or(cwd);
                let command = match items(&item["command"]) {
                    [_, flag, script] if flag == "-lc" || flag == "-c" => script,
                    _ => &item["command"],
                };
                ("Bash".into(), json!({ "command": command }), string(&item["aggregated_output"]))
            }
            "FileChange" => {
                ("apply_patch".into(), json!({ "command": patch(&item["changes"]) }), tools::output(item))
            }
            "McpToolCall" => {
                let tool = format!("mcp__{}__{}", string(&item["server"]), string(&item["tool"]));
                (tool, item["arguments"].clone(), tools::output(&item["result"]))
            }
            "WebSearch" => ("web_search".into(), json!({ "query": item["query"] }), String::new()),
            _ => return,
        };
        let ok = item["status"].as_str().map(|status| status == "completed");
        self.thread.push(
            payload["started_at_ms"].as_u64().unwrap_or(at),
            Act::Call { id: id.clone(), tool, input, cwd },
        );
        self.thread.push(at, Act::Result { id, ok, output });
    }
}

fn succeeded(output: &str) -> Option<bool> {
    if output.starts_with("Command blocked by") || output.starts_with("apply_patch verification failed") {
        return Some(false);
    }
    let heading = output.split("\nOutput:").next().unwrap_or_default();
    let in_json = || serde_json::from_str::<Value>(output).ok()?["metadata"]["exit_code"].as_i64();
    let status = exit_status(heading, "Process exited with code")
        .or(exit_status(heading, "Exit code:"))
        .or_else(in_json);
    status.map(|status| status == 0)
}

/// Without the host's opening paragraph. A summary made by the service leaves no words at all.
fn summary(message: &str) -> Option<String> {
    let opened = message.strip_prefix("Another language model").and_then(|rest| rest.split_once('\n'));
    Some(opened.map_or(message, |(_, summary)| summary).trim().to_owned()).filter(|text| !text.is_empty())
}

/// A `file:` URL or a plain path.
fn folder(text: &str) -> PathBuf {
    match text.strip_prefix("file://") {
        Some(path) => percent_encoding::percent_decode_str(path).decode_utf8_lossy().as_ref().into(),
        None => text.into(),
    }
}

/// The patch that makes these changes, since only its outcome is kept.
fn patch(changes: &Value) -> String {
    let mut lines = vec!["*** Begin Patch".to_owned()];
    for (path, change) in changes.as_object().into_iter().flatten() {
        match change["type"].as_str() {
            Some("add") => {
                lines.push(format!("*** Add File: {path}"));
                lines.extend(string(&change["content"]).lines().map(|line| format!("+{line}")));
            }
            Some("delete") => lines.push(format!("*** Delete File: {path}")),
            _ => {
                lines.push(format!("*** Update File: {path}"));
                lines.extend(change["move_path"].as_str().map(|target| format!("*** Move to: {target}")));
                let diff = string(&change["unified_diff"]);
                let hunks = diff.lines().filter(|line| line.starts_with(['@', '+', '-', ' ']));
                lines.extend(hunks.map(|line| if line.starts_with('@') { "@@" } else { line }.to_owned()));
            }
        }
    }
    lines.join("\n") + "\n*** End Patch\n"
}
