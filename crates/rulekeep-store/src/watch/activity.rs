//! The calls that may be changing a worktree right now, over all runs.
//!
//! Hooks only append here, so a call costs the same however long the list is. A look reads and trims it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{At, Repo, Result, atomic, log};

/// A call that has been open for this long belongs to an agent that died.
const STALE_MS: u64 = 2 * 60 * 60 * 1000;
const MOST_OPEN: usize = 256;
/// The size in bytes from which the list is condensed, and how many of its last windows stay as they are.
const LONG: u64 = 8 << 10;
const RECENT: usize = 32;

/// The time from a call's gate to its end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Window {
    /// The run's id.
    pub run: String,
    /// The call's id.
    pub call: String,
    /// The sub-agent's id.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// When it opened, in milliseconds since 1970.
    pub at: u64,
    /// The call does things that the gate could not see.
    #[serde(skip_serializing_if = "is_default")]
    pub blind: bool,
    /// Files that it was seen to create.
    #[serde(skip_serializing_if = "is_default")]
    pub creates: BTreeSet<String>,
    /// Files that it was seen to modify.
    #[serde(skip_serializing_if = "is_default")]
    pub modifies: BTreeSet<String>,
    /// Files that it was seen to delete.
    #[serde(skip_serializing_if = "is_default")]
    pub deletes: BTreeSet<String>,
    /// Revisions that it merges or replays.
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<String>,
    /// The approvals under which it runs.
    #[serde(skip_serializing_if = "is_default")]
    pub approvals: Vec<String>,
    /// It runs only if the user says yes.
    #[serde(skip_serializing_if = "is_default")]
    pub asked: bool,
    /// Those of rulekeep's own commands that it runs.
    #[serde(skip_serializing_if = "is_default")]
    pub verbs: Vec<String>,
    /// It starts another agent.
    #[serde(skip_serializing_if = "is_default")]
    pub starts_agent: bool,
    /// It is over, and no look has yet booked what it did.
    #[serde(skip_serializing_if = "is_default")]
    pub ended: bool,
}

impl Window {
    /// Whether the call may still be running.
    pub fn is_open(&self) -> bool {
        !self.ended && crate::now().abs_diff(self.at) < STALE_MS
    }

    /// Whether the gate saw this change coming and let it through.
    pub(super) fn foresaw(&self, path: &str, removed: bool) -> bool {
        let written = self.creates.contains(path) || self.modifies.contains(path);
        // Emptying a file is judged as deleting it.
        let listed = self.deletes.contains(path) || (written && !removed);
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
    pub(super) fn trim(&self, mut windows: Vec<Window>) -> Result<()> {
        let count = windows.len();
        windows.retain(Window::is_open);
        windows.drain(..windows.len().saturating_sub(MOST_OPEN));
        match windows.len() {
            left if left == count => Ok(()),
            0 => std::fs::remove_file(&self.path).at(&self.path),
            _ => self.replace(windows),
        }
    }

    /// Joins the calls that the gate saw through into one window per run, for a long stretch without a look.
    fn condense(&self) -> Result<()> {
        let windows = self.windows();
        let recent = windows.len().saturating_sub(RECENT);
        let (mut joined, mut kept) = (BTreeMap::<String, Window>::new(), Vec::new());
        for (index, window) in windows.into_iter().enumerate() {
            if window.blind || (!window.ended && (window.asked || index >= recent)) {
                kept.push(window);
                continue;
            }
            let new = Window { run: window.run.clone(), ended: true, ..Window::default() };
            let all = joined.entry(window.run).or_insert(new);
            all.creates.extend(window.creates);
            all.modifies.extend(window.modifies);
            all.deletes.extend(window.deletes);
        }
        self.replace(joined.into_values().chain(kept).collect())
    }

    fn replace(&self, windows: Vec<Window>) -> Result<()> {
        atomic::write(
            &self.path,
            windows.into_iter().map(|window| encode(&Line::Opened(window))).collect::<String>(),
        )
    }

    fn append(&self, line: &Line) -> Result<()> {
        let (mut file, line) =
            (atomic::open(&self.path, File::options().append(true).create(true))?, encode(line));
        let size = file.write_all(line.as_bytes()).and_then(|()| file.stream_position()).at(&self.path)?;
        // Only each time it doubles, so that a list that cannot shrink is not rewritten for every call.
        let doubled = size.checked_ilog2() != size.saturating_sub(line.len() as u64).checked_ilog2();
        if size >= LONG && doubled { self.condense() } else { Ok(()) }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The line break comes first, so that a line cut short cannot swallow the next.
fn encode(line: &Line) -> String {
    format!("\n{}", serde_json::to_string(line).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_stretch_of_edits_stays_short_and_keeps_what_matters() {
        let folder = tempfile::tempdir().unwrap();
        let activity = Activity { path: folder.path().join("activity.jsonl") };
        let window =
            |call: &str| Window { run: "r".into(), call: call.into(), at: crate::now(), ..Window::default() };
        activity.open(Window { blind: true, ..window("script") }).unwrap();
        activity.open(Window { asked: true, modifies: ["asked".into()].into(), ..window("asked") }).unwrap();
        for call in 0..1000 {
            activity
                .open(Window { modifies: [format!("f{}", call / 100)].into(), ..window(&call.to_string()) })
                .unwrap();
            if call % 2 == 0 {
                activity.end("r", &call.to_string()).unwrap();
            }
        }
        let windows = activity.windows();
        let foreseen = |path: &str| windows.iter().any(|window| window.foresaw(path, false));
        assert!(activity.path.metadata().unwrap().len() <= LONG);
        assert!((0..10).all(|file| foreseen(&format!("f{file}"))) && !foreseen("asked"));
        assert!(windows.iter().any(|window| window.blind && window.is_open()));
    }
}
