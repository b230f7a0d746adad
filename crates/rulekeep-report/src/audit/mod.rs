//! Judging saved runs again, offline, and comparing with what was saved.

mod journal;
mod nemogate;
mod what_if;

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use rulekeep_core::policy::Policy;
use rulekeep_core::verdict::Finding;
use serde::Serialize;

use crate::error::Error;
use crate::run::Format;

/// How far one thread may run ahead of the reader, in runs.
const AHEAD: usize = 32;
/// Differences kept for one run; the rest are only counted.
const MOST_DIFFERENCES: usize = 100;

/// What the audit of one run found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RunAudit {
    /// The run's id, or its folder's name if it cannot be read.
    pub run_id: String,
    /// Everything saved follows from the evidence. Under another policy: it would have stopped the same things.
    #[serde(rename = "match")]
    pub matches: bool,
    /// The rules that the judge finds broken. Under another policy: what that would have stopped.
    pub violations: Vec<Breach>,
    /// Where the judge and the saved files disagree.
    pub differences: Vec<Difference>,
    /// Differences that are not listed.
    pub more_differences: u64,
    /// Why the run cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Decisions that were judged again.
    pub decisions: u64,
    /// Of those, the ones whose verdict rests on contents that the journal withholds. They are taken as saved.
    pub unchecked: u64,
    /// Lines of the trace that were cut short, and skipped.
    pub torn_lines: u64,
    /// The run's folder.
    pub folder: String,
}

/// One time that a rule was broken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Breach {
    /// The rule's id.
    pub rule: String,
    /// `None` when only the run as a whole shows it.
    pub step: Option<u64>,
    /// What is wrong.
    pub message: String,
    /// How it was put right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled: Option<String>,
}

impl Breach {
    pub(crate) fn of(step: Option<u64>, finding: Finding) -> Self {
        Self { rule: finding.rule, step, message: finding.message, settled: None }
    }
}

/// One disagreement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// `step 7`, or a file's name.
    pub place: String,
    /// What was saved.
    pub saved: String,
    /// What follows from the evidence.
    pub now: String,
}

impl RunAudit {
    fn differs(&mut self, place: impl ToString, saved: impl ToString, now: impl ToString) {
        if self.differences.len() < MOST_DIFFERENCES {
            self.differences.push(Difference {
                place: place.to_string(),
                saved: saved.to_string(),
                now: now.to_string(),
            });
        } else {
            self.more_differences += 1;
        }
    }

    fn compare(&mut self, place: &str, saved: String, now: String) {
        if saved != now {
            self.differs(place, saved, now);
        }
    }
}

/// Audits runs on every core and hands each result to `take`, in order. Memory does not grow with their number.
///
/// With a `policy`, they are judged by it and not by their own.
pub fn audit(folders: &[PathBuf], policy: Option<&Policy>, mut take: impl FnMut(RunAudit)) {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(folders.len());
    std::thread::scope(|scope| {
        let start = |first| {
            let (sender, results) = mpsc::sync_channel(AHEAD);
            scope.spawn(move || {
                let mut policies = journal::Policies::default();
                let mut mine = folders.iter().skip(first).step_by(threads);
                mine.try_for_each(|folder| sender.send(audit_run(folder, policy, &mut policies)).ok())
            });
            results
        };
        let lanes: Vec<_> = (0..threads).map(start).collect();
        lanes.iter().cycle().map_while(|lane| lane.recv().ok()).for_each(&mut take);
    });
}

fn audit_run(folder: &Path, policy: Option<&Policy>, policies: &mut journal::Policies) -> RunAudit {
    let audited: Result<RunAudit, Error> = Format::of(folder).and_then(|format| match (policy, format) {
        (Some(policy), _) => what_if::audit(folder, policy),
        (None, Format::Rulekeep) => journal::audit(folder, policies),
        (None, Format::NemoGate) => nemogate::audit(folder),
    });
    let mut audit = audited.unwrap_or_else(|error| RunAudit {
        run_id: folder.file_name().unwrap_or_default().to_string_lossy().into(),
        error: Some(error.to_string()),
        ..RunAudit::default()
    });
    audit.matches = audit.error.is_none() && audit.differences.is_empty();
    audit.folder = folder.display().to_string();
    for breach in &mut audit.violations {
        breach.message = crate::text::mask(&breach.message).into_owned();
    }
    audit
}

/// Items in a fixed order, or `none`.
fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = Vec::from_iter(items);
    items.sort();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}
