//! The calls that may be changing a worktree right now, over all runs.
//!
//! Hooks only append here, so a call costs the same however long the list is. A look reads and trims it.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{At, Repo, Result, atomic, log};

/// A call that has been open for this long belongs to an agent that died.
const STALE_MS: u64 = 2 * 60 * 60 * 1000;
const MOST_OPEN: usize = 256;

/// The time from a call's gate to its end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Window {
    /// The run's id.
    pub run: String,
    /// The call's id.
    pub call: String,
    /// The sub-agent's id.
    pub agent: Option<String>,
    /// When it opened, in milliseconds since 1970.
    pub at: u64,
    /// The call does things that the gate could not see.
    pub blind: bool,
    /// Files that it was seen to create.
    pub creates: Vec<String>,
    /// Files that it was seen to modify.
    pub modifies: Vec<String>,
    /// Files that it was seen to delete.
    pub deletes: Vec<String>,
    /// Revisions that it merges or replays.
    pub sources: Vec<String>,
    /// The approvals under which it runs.
    pub approvals: Vec<String>,
    /// It runs only if the user says yes.
    pub asked: bool,
    /// Those of rulekeep's own commands that it runs.
    pub verbs: Vec<String>,
    /// It starts another agent.
    pub starts_agent: bool,
    /// It is over, and no look has yet booked what it did.
    pub ended: bool,
}

impl Window {
    /// Whether the call may still be running.
    pub fn is_open(&self) -> bool {
        !self.ended && crate::now().abs_diff(self.at) < STALE_MS
    }

    /// Whether the gate saw this change coming and let it through.
    pub(super) fn foresaw(&self, path: &str, removed: bool) -> bool {
        let lists = |paths: &[String]| paths.iter().any(|listed| listed == path);
        // Emptying a file is judged as deleting it.
        let listed = lists(&self.deletes) || (!removed && (lists(&self.creates) || lists(&self.modifies)));
        listed && (self.ended || !self.asked)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Opened(Window),
    Ended { run: String, call: String },
    Abandoned { run: String, call: String },
}

/// A worktree's list of windows. Change it only under the [lock](Repo::lock).
#[derive(Debug)]
pub struct Activity {
    path: PathBuf,
}

impl Activity {
    /// The list of this worktree.
    pub fn of(repo: &Repo) -> Self {
        Self { path: repo.worktree_state_dir().join("activity.jsonl") }
    }

    /// A call is let through.
    pub fn open(&self, window: Window) -> Result<()> {
        self.append(&Line::Opened(window))
    }

    /// A call has run.
    pub fn end(&self, run: &str, call: &str) -> Result<()> {
        self.append(&Line::Ended { run: run.into(), call: call.into() })
    }

    /// Closes calls whose end never came: the user may have refused them, or broken them off.
    pub fn abandon(&self, chosen: impl Fn(&Window) -> bool) -> Result<()> {
        let mut open = self.windows().into_iter().filter(|window| !window.ended && chosen(window));
        open.try_for_each(|Window { run, call, .. }| self.append(&Line::Abandoned { run, call }))
    }

    /// Oldest first.
    pub fn windows(&self) -> Vec<Window> {
        let mut windows: Vec<Window> = Vec::new();
        for line in log::read_all(&self.path).unwrap_or_default() {
            let (run, call, ran) = match line {
                Line::Opened(window) => {
                    windows.push(window);
                    continue;
                }
                Line::Ended { run, call } => (run, call, true),
                Line::Abandoned { run, call } => (run, call, false),
            };
            let recent = windows.iter_mut().rev().take(MOST_OPEN);
            for window in recent.filter(|window| !window.ended && window.call == call && window.run == run) {
                if window.asked && !ran {
                    *window = Window::default();
                }
                window.blind &= ran;
                window.ended = true;
            }
        }
        windows
    }

    /// Forgets the windows that a look has dealt with.
    pub(super) fn trim(&self, windows: &[Window]) -> Result<()> {
        let open: Vec<_> = windows.iter().filter(|window| window.is_open()).collect();
        let kept = open.get(open.len().saturating_sub(MOST_OPEN)..).unwrap_or_default();
        match kept {
            _ if kept.len() == windows.len() => Ok(()),
            [] => std::fs::remove_file(&self.path).at(&self.path),
            _ => {
                let lines = kept.iter().map(|window| encode(&Line::Opened((*window).clone())));
                atomic::write(&self.path, lines.collect::<String>())
            }
        }
    }

    fn append(&self, line: &Line) -> Result<()> {
        let mut file = atomic::open(&self.path, File::options().append(true).create(true))?;
        file.write_all(encode(line).as_bytes()).at(&self.path)
    }
}

/// The line break comes first, so that a line cut short cannot swallow the next.
fn encode(line: &Line) -> String {
    format!("\n{}", serde_json::to_string(line).unwrap_or_default())
}
