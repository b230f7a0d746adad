//! Claude Code: `projects/FOLDER/SESSION.jsonl`, with sub-agents under `SESSION/subagents/`.

use std::collections::HashSet;
use std::path::Path;

use rulekeep_hosts::tools;
use serde_json::Value;

use super::search::{Head, files_under};
use super::transcript::{Act, Thread, Transcript, items, string, time, words};
use crate::error::Error;
use crate::files;

/// What the row says of its conversation, if it is one of Claude Code's.
pub fn head(row: &Value) -> Option<Head> {
    let (session, cwd) = (row["sessionId"].as_str()?, row["cwd"].as_str()?);
    let parent = (row["isSidechain"] == true).then(|| session.into());
    Some(Head { session: session.into(), cwd: cwd.into(), parent })
}

pub fn read(path: &Path) -> Result<Transcript, Error> {
    let mut transcript = Transcript::default();
    let main = thread(&mut transcript, path, Thread::default())?;
    let mut children = Vec::new();
    for file in files_under(&path.with_extension("").join("subagents"), 3) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let Some(id) = name.strip_prefix("agent-").and_then(|rest| rest.strip_suffix(".jsonl")) else {
            continue;
        };
        let meta: Value = files::json(&file.with_extension("meta.json")).ok().flatten().unwrap_or_default();
        let text = |key: &str| meta[key].as_str().map(String::from);
        let child = Thread {
            id: Some(id.into()),
            name: text("agentType"),
            parent: text("parentAgentId"),
            acts: Vec::new(),
        };
        children.push((meta["spawnDepth"].as_u64(), thread(&mut transcript, &file, child)?));
    }
    children.sort_by_key(|(depth, _)| *depth);
    transcript.threads = std::iter::once(main).chain(children.into_iter().map(|(_, child)| child)).collect();
    Ok(transcript)
}

fn thread(transcript: &mut Transcript, path: &Path, mut thread: Thread) -> Result<Thread, Error> {
    let mut seen = HashSet::new();
    // The copies of each request to the model are most of a file.
    let wanted = |line: &str| !line.starts_with(r#"{"type":"api-request"#);
    transcript.rows(path, wanted, |row| {
        // A resumed conversation may repeat rows.
        if row["uuid"].as_str().is_none_or(|uuid| seen.insert(uuid.to_owned())) {
            acts(&row).into_iter().for_each(|act| thread.push(time(&row["timestamp"]), act));
        }
    })?;
    Ok(thread)
}

fn acts(row: &Value) -> Vec<Act> {
    let content = &row["message"]["content"];
    let blocks = |kind: &'static str| items(content).iter().filter(move |block| block["type"] == kind);
    let text = Some(words(content)).filter(|text| !text.trim().is_empty());
    match row["type"].as_str() {
        Some("user") if row["isCompactSummary"] == true => vec![Act::Compacted(text.as_deref().map(summary))],
        Some("user") => {
            let results = blocks("tool_result").map(|block| Act::Result {
                id: string(&block["tool_use_id"]),
                ok: Some(block["is_error"] != true),
                output: tools::output(&block["content"]),
            });
            let from_host = row["isMeta"] == true || row["promptSource"] == "system";
            let told = text.filter(|text| {
                !from_host && !text.starts_with("<command-") && !text.starts_with("[Request interrupted")
            });
            results.chain(told.map(|text| Act::Told(Some(text)))).collect()
        }
        Some("assistant") if row["isApiErrorMessage"] != true && row["message"]["model"] != "<synthetic>" => {
            let calls = blocks("tool_use").map(|block| Act::Call {
                id: string(&block["id"]),
                tool: string(&block["name"]),
                input: block["input"].clone(),
                cwd: row["cwd"].as_str().map(Into::into),
            });
            text.map(Act::Said).into_iter().chain(calls).collect()
        }
        _ => Vec::new(),
    }
}

/// The summary without the host's words around it.
fn summary(message: &str) -> String {
    let text = message.split_once("\nSummary:\n").map_or(message, |(_, summary)| summary);
    let endings = ["\n\nIf you need specific details from before", "\nContinue the conversation from where"];
    endings
        .iter()
        .find_map(|ending| text.rsplit_once(ending))
        .map_or(text, |(summary, _)| summary)
        .trim()
        .into()
}
