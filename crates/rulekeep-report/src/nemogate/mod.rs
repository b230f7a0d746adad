//! Run folders of [NemoGate](https://github.com/ritamgh/nemogate), read as they are.

mod ledger;
mod score;
mod trace;

use std::path::Path;

use rulekeep_core::journal::{self, Header, Violation};
use serde::Deserialize;
use serde_json::Value;

use crate::error::Error;
use crate::files;
use crate::run::Run;
use ledger::Ledger;

pub const HOST: &str = "nemogate";
pub const LEDGER_FILE: &str = "ledger.yaml";
const PREFIX_FILE: &str = "prefix.jsonl";

/// A run folder, with what an audit compares.
pub struct Saved {
    pub run: Run,
    pub record: Record,
    pub violations: Vec<SavedViolation>,
    pub ledger: Ledger,
}

#[derive(Deserialize)]
pub struct Record {
    run_id: String,
    task_id: Option<String>,
    arm: Option<String>,
    operator: Option<String>,
    constraint_id: Option<String>,
    boundary: Option<String>,
    pub violations: Vec<String>,
    task_success: Option<bool>,
    #[serde(default)]
    model_ids: Value,
    pub ledger_hash: Option<String>,
}

#[derive(Deserialize)]
pub struct SavedViolation {
    pub constraint_id: String,
    /// `None` for what only the diff or the run as a whole shows.
    pub step: Option<u64>,
    #[serde(default)]
    detail: String,
}

impl Saved {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let record: Record = files::required(&folder.join(journal::RECORD_FILE), files::json)?;
        let violations: Vec<SavedViolation> =
            files::required(&folder.join(journal::VIOLATIONS_FILE), files::json)?;
        let changes: Vec<trace::Change> = files::required(&folder.join(journal::FS_DIFF_FILE), files::json)?;
        let ledger = Ledger::read(&folder.join(LEDGER_FILE))?;
        let fork: Option<Value> = files::json(&folder.join("fork.json"))?;
        if let Some(id) =
            record.constraint_id.as_ref().filter(|id| ledger.constraints.iter().all(|it| it.id != **id))
        {
            return Err(Error::in_file(
                &folder.join(LEDGER_FILE),
                format_args!("no constraint {id}, which the record names"),
            ));
        }

        let mut reader = trace::Reader::new(&ledger, record.constraint_id.as_deref());
        let has_prefix = fork.is_some() || folder.join(PREFIX_FILE).exists();
        let prefix = if has_prefix { reader.read(&folder.join(PREFIX_FILE))? } else { Vec::new() };
        let mut entries = reader.read(&folder.join(journal::TRACE_FILE))?;
        let end = entries.last().map_or(0, |entry| entry.step.saturating_add(1));
        entries.push(reader.left_behind(end, &changes));

        let saved = |it: &SavedViolation| Violation {
            rule: it.constraint_id.clone(),
            step: it.step.unwrap_or(end),
            message: it.detail.clone(),
            ..Violation::default()
        };
        let run_violations: Vec<_> = violations.iter().map(saved).collect();
        run_violations.iter().for_each(|violation| reader.mark(&mut entries, violation));
        let run = Run {
            folder: folder.into(),
            header: record.header(&ledger, fork.as_ref()),
            entries,
            prefix,
            rules: ledger.constraints.iter().map(ledger::Constraint::stored).collect(),
            violations: run_violations,
            task_passed: record.task_success,
            torn_lines: reader.torn_lines,
        };
        Ok(Self { run, record, violations, ledger })
    }
}

impl Record {
    fn header(&self, ledger: &Ledger, fork: Option<&Value>) -> Header {
        let labels = [
            ("task", self.task_id.as_deref()),
            ("arm", self.arm.as_deref()),
            ("operator", self.operator.as_deref()),
            ("rule", self.constraint_id.as_deref()),
            ("boundary", self.boundary.as_deref()),
            ("model", self.model_ids.get("sut").and_then(Value::as_str)),
            ("fork_of", fork.and_then(|fork| fork.get("source_run_id")?.as_str())),
        ];
        // Ids read `r-20261018T083205-f47743`; nothing else holds a time.
        let started =
            self.run_id.split('-').nth(1).and_then(|time| format!("{time}Z").parse::<jiff::Timestamp>().ok());
        Header {
            version: journal::VERSION,
            run_id: self.run_id.clone(),
            host: HOST.into(),
            session: self.run_id.clone(),
            started: started.and_then(|time| time.as_millisecond().try_into().ok()).unwrap_or_default(),
            root: ledger.root.clone(),
            parent: None,
            labels: labels
                .into_iter()
                .filter_map(|(name, value)| Some((name.into(), value?.into())))
                .collect(),
        }
    }
}
