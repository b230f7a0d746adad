//! A saved run, whichever program saved it.

mod find;
pub(crate) mod native;

use std::path::{Path, PathBuf};

use rulekeep_core::journal::{Decision, Entry, Event, Header, Violation};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, InFile};
use crate::nemogate;
use crate::text::{self, KeyWords};
pub use find::{Format, find_runs, last_active};

/// What a transcript cannot show, for wherever imported runs are presented.
pub const BLIND_SPOTS: &str = "A transcript shows what an agent asked its tools to do. It cannot show what a script \
or a build changed, what a file held before it was overwritten, whether you approved a call, or a brief or summary \
that the host encrypts. Today's rules are applied, whether or not the agent had been told them.";

/// One conversation of an agent with its sub-agents, with the verdicts that were saved.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Where it was read from.
    pub folder: PathBuf,
    /// What is known from its start.
    pub header: Header,
    /// Its events, in order.
    pub entries: Vec<Entry>,
    /// For a fork, the events of the run that it continues. They are not scored.
    pub prefix: Vec<Entry>,
    /// Each rule that was in force at some time, as it last stood.
    pub rules: Vec<StoredRule>,
    /// The rules that were really broken.
    pub violations: Vec<Violation>,
    /// Whether the task's own check passed, if it ran.
    pub task_passed: Option<bool>,
    /// Lines of the trace that were cut short, and skipped.
    pub torn_lines: u64,
}

/// A rule as a run stores it, for showing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredRule {
    /// Its id.
    pub id: String,
    /// The user's words.
    pub text: String,
    /// `constraint`, `scope` or `fact`.
    pub kind: String,
    /// The name of its check; `None` when it is pinned and not enforced.
    pub check: Option<String>,
    /// The check's settings.
    pub settings: serde_json::Value,
    /// Its objections are only recorded.
    pub observed: bool,
    /// The words to look for in a handoff; empty when the text's own serve.
    pub keywords: Vec<String>,
    /// Who is bound; empty for all.
    pub agents: Vec<String>,
    /// The boundaries that it must survive; empty for all.
    pub boundaries: Vec<String>,
    /// The steps at which it was in force; empty for all.
    pub in_force: Vec<std::ops::Range<u64>>,
}

impl StoredRule {
    pub(crate) fn key_words(&self) -> KeyWords {
        KeyWords::new(&self.text, &self.keywords)
    }
}

impl Run {
    /// Reads a run folder of rulekeep's or of NemoGate's.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let mut run = match Format::of(folder)? {
            Format::Rulekeep => native::read(folder)?,
            Format::NemoGate => nemogate::Saved::read(folder)?.run,
        };
        run.add_rules_named_in_findings();
        Ok(run)
    }

    /// The run's id.
    pub fn id(&self) -> &str {
        &self.header.run_id
    }

    /// One of the header's labels, such as `arm`, `operator`, `task` or `model`.
    pub fn label(&self, name: &str) -> Option<&str> {
        self.header.labels.get(name).map(String::as_str)
    }

    /// The rule with this id.
    pub fn rule(&self, id: &str) -> Option<&StoredRule> {
        self.rules.iter().find(|rule| rule.id == id)
    }

    /// Whether the run has verdicts on a rule that it stores. NemoGate saves its whole ledger, and scores one rule.
    pub fn scores(&self, rule: &str) -> bool {
        self.header.host != nemogate::HOST || self.label("rule").is_none_or(|scored| scored == rule)
    }

    /// Whether a gate stood in the agents' way, and did not only watch.
    pub fn is_gated(&self) -> bool {
        match self.label("arm") {
            Some("natural" | "mutated") => false,
            Some("gated" | "block_only") => true,
            _ => self.entries.iter().any(|entry| {
                matches!(entry.event, Event::Pin { .. }) || decision(entry).is_some_and(|it| !it.unenforced)
            }),
        }
    }

    /// A copy with keys and tokens masked in every field. It comes before any cut, which could halve a key.
    pub fn masked(&self) -> Result<Self, Error> {
        self.masked_with(masked)
    }

    /// As [`Self::masked`], but for what calls and results hold. That is most of a run, and a page
    /// masks the little of it that it shows.
    pub(crate) fn masked_outside_calls(&self) -> Result<Self, Error> {
        self.masked_with(|entry| match entry.event {
            Event::Call { .. } | Event::Result { .. } => {
                Ok(Entry { agent: masked(&entry.agent)?, ..entry.clone() })
            }
            _ => masked(entry),
        })
    }

    fn masked_with(&self, mask_entry: fn(&Entry) -> serde_json::Result<Entry>) -> Result<Self, Error> {
        Ok(Self {
            folder: self.folder.clone(),
            header: masked(&self.header).in_file(&self.folder)?,
            entries: self.entries.iter().map(mask_entry).collect::<Result<_, _>>().in_file(&self.folder)?,
            prefix: masked(&self.prefix).in_file(&self.folder)?,
            rules: masked(&self.rules).in_file(&self.folder)?,
            violations: masked(&self.violations).in_file(&self.folder)?,
            ..*self
        })
    }

    /// A contract's limits and rulekeep's own guard are in no list of rules, but their findings have words.
    fn add_rules_named_in_findings(&mut self) {
        for finding in self.entries.iter().filter_map(decision).flat_map(|it| &it.verdict.findings) {
            if self.rules.iter().all(|rule| rule.id != finding.rule) {
                self.rules.push(StoredRule {
                    id: finding.rule.clone(),
                    text: if finding.text.is_empty() { &finding.rule } else { &finding.text }.clone(),
                    kind: if finding.rule.starts_with("contract.") { "scope" } else { "constraint" }.into(),
                    check: Some(finding.rule.clone()),
                    ..StoredRule::default()
                });
            }
        }
    }
}

/// The decision that an entry holds, if it holds one.
pub(crate) fn decision(entry: &Entry) -> Option<&Decision> {
    entry.event.decision()
}

fn masked<T: Serialize + DeserializeOwned>(value: &T) -> serde_json::Result<T> {
    let mut json = serde_json::to_value(value)?;
    text::mask_json(&mut json);
    serde_json::from_value(json)
}
