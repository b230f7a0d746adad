//! A conversation as every host's reader hands it on.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::Error;
use crate::files;

#[derive(Debug, Default)]
pub struct Transcript {
    /// The main agent's first, and a parent's before its children's.
    pub threads: Vec<Thread>,
    /// Rows that were not JSON.
    pub skipped: u64,
}

/// What one agent heard and did.
#[derive(Debug, Default)]
pub struct Thread {
    /// `None` for the main agent.
    pub id: Option<String>,
    /// A sub-agent's type, where its own transcript says it.
    pub name: Option<String>,
    /// The sub-agent that started it; `None` for the main agent and its children.
    pub parent: Option<String>,
    /// Each with its time in milliseconds since 1970.
    pub acts: Vec<(u64, Act)>,
}

#[derive(Debug, PartialEq)]
pub enum Act {
    /// A message to the agent; `None` when the host hides it.
    Told(Option<String>),
    Call {
        id: String,
        tool: String,
        input: Value,
        cwd: Option<PathBuf>,
    },
    Result {
        id: String,
        ok: Option<bool>,
        output: String,
    },
    /// The agent's words. They are a reply if nothing follows before it is told more.
    Said(String),
    /// The summary; `None` when the host hides it.
    Compacted(Option<String>),
}

impl Transcript {
    /// When the first thing happened; `None` if no agent did anything.
    pub fn started(&self) -> Option<u64> {
        let acts = || self.threads.iter().flat_map(|thread| &thread.acts);
        acts().find(|(_, act)| !matches!(act, Act::Told(_)))?;
        Some(acts().map(|(at, _)| *at).filter(|at| *at > 0).min().unwrap_or(0))
    }

    /// Visits the rows of a file that `wanted` picks by their text, which spares parsing the bulk that hosts also keep.
    pub fn rows(
        &mut self,
        path: &Path,
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(Value),
    ) -> Result<(), Error> {
        files::lines(path, |_, line| {
            if wanted(line) {
                serde_json::from_str(line).map_or_else(|_| self.skipped += 1, &mut visit);
            }
            Ok(true)
        })
        .map(drop)
    }
}

impl Thread {
    /// Time never runs backwards within a thread, whatever the clock did.
    pub fn push(&mut self, at: u64, act: Act) {
        self.acts.push((at.max(self.acts.last().map_or(0, |(last, _)| *last)), act));
    }
}

/// An RFC 3339 time in milliseconds since 1970; 0 if it is none.
pub fn time(value: &Value) -> u64 {
    let parsed = value.as_str().and_then(|text| text.parse::<jiff::Timestamp>().ok());
    parsed.and_then(|time| time.as_millisecond().try_into().ok()).unwrap_or(0)
}

/// A string field; empty if it is none.
pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// The items of a list; none if it is no list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The words of a message that is a string or a list of parts, without thoughts, images and tool results.
pub fn words(content: &Value) -> String {
    let parts =
        items(content).iter().filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}

/// The status in a line such as `Exit Code: 3`. The last one is the host's.
pub fn exit_status(output: &str, label: &str) -> Option<i64> {
    output.lines().rev().find_map(|line| line.strip_prefix(label)?.trim().parse().ok())
}
