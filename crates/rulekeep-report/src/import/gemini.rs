//! Gemini CLI: `tmp/PROJECT/chats/session-TIME-ID.jsonl`, with sub-agents under `chats/SESSION/`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::search::{Head, files_under};
use super::transcript::{Act, Thread, Transcript, exit_status, items, string, time, words};
use crate::error::Error;
use crate::files;

/// What the row says of its conversation, if it is the first of a chat. Its folder is known only by a hash.
pub fn head(row: &Value, path: &Path, roots: &[PathBuf]) -> Option<Head> {
    let (session, hash) = (row["sessionId"].as_str()?, row["projectHash"].as_str()?);
    let marked =
        path.ancestors().nth(2).and_then(|project| files::text(&project.join(".project_root")).ok()?);
    let hashed = || {
        roots.iter().find(|root| format!("{:x}", Sha256::digest(root.as_os_str().as_encoded_bytes())) == hash)
    };
    let cwd = marked.map(|root| root.trim().into()).or_else(|| hashed().cloned()).unwrap_or_default();
    Some(Head { session: session.into(), cwd, parent: (row["kind"] == "subagent").then(String::new) })
}

pub fn read(path: &Path, session: &str) -> Result<Transcript, Error> {
    let mut transcript = Transcript::default();
    let main = thread(&mut transcript, path, None)?;
    transcript.threads.push(main);
    let is_name = Path::new(session).file_name().is_some_and(|name| name == session);
    for file in files_under(&path.with_file_name(session), 2).into_iter().filter(|_| is_name) {
        let child = thread(&mut transcript, &file, file.file_stem().map(|id| id.to_string_lossy().into()))?;
        transcript.threads.push(child);
    }
    Ok(transcript)
}

fn thread(transcript: &mut Transcript, path: &Path, id: Option<String>) -> Result<Thread, Error> {
    // A message is written again as its calls progress. Patches only change what the model is shown.
    let (mut messages, mut places) = (Vec::new(), HashMap::new());
    let mut keep = |message: Value| {
        if let Some(id) = message["id"].as_str() {
            let place = *places.entry(id.to_owned()).or_insert(messages.len());
            match messages.get_mut(place) {
                Some(earlier) => *earlier = message,
                None => messages.push(message),
            }
        }
    };
    if path.extension().is_some_and(|extension| extension == "json") {
        // Older versions keep one document.
        items(&files::required::<Value>(path, files::json)?["messages"]).iter().cloned().for_each(keep);
    } else {
        transcript.rows(path, |line| !line.starts_with(r#"{"$"#), &mut keep)?;
    }
    let mut thread = Thread { id, ..Thread::default() };
    messages.iter().for_each(|message| add(&mut thread, message));
    Ok(thread)
}

fn add(thread: &mut Thread, message: &Value) {
    let (at, text) = (time(&message["timestamp"]), words(&message["content"]));
    let after_summary = matches!(thread.acts.last(), Some((_, Act::Compacted(_))));
    match message["type"].as_str() {
        _ if text.trim().is_empty() || text.starts_with("<session_context>") => {}
        Some("user") if text.contains("<state_snapshot>") => thread.push(at, Act::Compacted(Some(text))),
        Some("user") => thread.push(at, Act::Told(Some(text))),
        // The host answers a summary itself.
        Some("gemini") if !(after_summary && message["model"].is_null()) => thread.push(at, Act::Said(text)),
        _ => {}
    }
    let (mut results, mut last_words) = (Vec::new(), None);
    for call in items(&message["toolCalls"]) {
        let (id, tool, ended) = (string(&call["id"]), string(&call["name"]), time(&call["timestamp"]));
        if tool == "complete_task" {
            let result = call["args"].get("result").unwrap_or(&call["args"]);
            let text = result
                .as_str()
                .or(result["response"].as_str())
                .map_or_else(|| result.to_string(), String::from);
            last_words = Some((ended, Act::Said(text)));
            continue;
        }
        let response = &call["result"][0]["functionResponse"]["response"];
        let output = string(response.get("output").unwrap_or(&response["error"]));
        let failed = tool == "run_shell_command"
            && exit_status(&output, "Exit Code:").is_some_and(|status| status != 0);
        if let Some(status @ ("success" | "error" | "cancelled")) = call["status"].as_str() {
            results.push((
                ended,
                Act::Result { id: id.clone(), ok: Some(status == "success" && !failed), output },
            ));
        }
        thread.push(at, Act::Call { id, tool, input: call["args"].clone(), cwd: None });
    }
    results.into_iter().chain(last_words).for_each(|(at, act)| thread.push(at, act));
}
