//! Reading rulekeep's own journal.

use std::path::Path;

use rulekeep_core::journal::{self, Entry, Event, Header, Record, Violation};
use rulekeep_core::policy::{Mode, Policy, Rule};
use rulekeep_core::tally::Tally;
use serde_json::Value;

use super::{Run, StoredRule, decision};
use crate::error::{Error, InFile};
use crate::files;

pub fn read(folder: &Path) -> Result<Run, Error> {
    let mut run = Run { folder: folder.into(), header: header(folder)?, ..Run::default() };
    let trace = folder.join(journal::TRACE_FILE);
    let mut tally = Tally::default();
    files::lines(&trace, |number, line| {
        match files::parse_line::<Entry>(&trace, number, line)? {
            Some(entry) => {
                tally.add(entry.step, &entry.event);
                run.entries.push(entry);
            }
            None => run.torn_lines += 1,
        }
        Ok(true)
    })?;

    let record = files::json::<Record>(&folder.join(journal::RECORD_FILE))?.unwrap_or_default();
    let decides = |entry: &Entry| {
        decision(entry).is_some() || matches!(entry.event, Event::Settled { .. } | Event::Result { .. })
    };
    // The summary files are written at each stop. A run that went on after its last one has only its trace.
    let outdated = run.entries.iter().any(|entry| entry.step > record.steps && decides(entry));
    let saved = files::json::<Vec<Violation>>(&folder.join(journal::VIOLATIONS_FILE))?;
    run.violations = saved.filter(|_| !outdated).unwrap_or_else(|| tally.violations());
    run.task_passed = record.task_passed;

    run.rules = rules(folder, &run.entries)?;
    Ok(run)
}

/// Every rule that was in force, as it last stood, with the steps at which it was.
fn rules(folder: &Path, entries: &[Entry]) -> Result<Vec<StoredRule>, Error> {
    let hash = |entry: &Entry| match &entry.event {
        Event::Policy { hash } => Some((entry.step, hash.clone())),
        _ => decision(entry).map(|decision| (entry.step, decision.policy.clone())),
    };
    let mut reigns: Vec<_> = entries.iter().filter_map(hash).filter(|(_, hash)| !hash.is_empty()).collect();
    reigns.dedup_by(|later, earlier| later.1 == earlier.1);
    let mut rules: Vec<StoredRule> = Vec::new();
    for (index, (from, hash)) in reigns.iter().enumerate() {
        let steps = if index == 0 { 0 } else { *from }..reigns.get(index + 1).map_or(u64::MAX, |next| next.0);
        // Without its policy a run can still be told from its findings.
        let policy = files::json::<Policy>(&policy_path(folder, hash)?)?.unwrap_or_default();
        for mut rule in policy.all_rules().map(stored) {
            rule.in_force.push(steps.clone());
            match rules.iter_mut().find(|known| known.id == rule.id) {
                Some(known) => {
                    rule.in_force.append(&mut known.in_force);
                    *known = rule;
                }
                None => rules.push(rule),
            }
        }
    }
    Ok(rules)
}

/// The header, unless a newer rulekeep wrote it.
pub fn header(folder: &Path) -> Result<Header, Error> {
    let path = folder.join(journal::HEADER_FILE);
    let json: Value = files::required(&path, files::json)?;
    match json.get("version").and_then(Value::as_u64) {
        None => Err(Error::in_file(&path, "not a run's header: it has no `version`")),
        Some(found) if found > journal::VERSION.into() => Err(Error::in_file(
            &path,
            format_args!(
                "a newer rulekeep wrote it (format {found}; this one reads {}). Upgrade rulekeep",
                journal::VERSION
            ),
        )),
        Some(_) => serde_json::from_value(json).in_file(&path),
    }
}

/// A hash comes from the trace, so it must not lead out of the folder.
pub fn policy_path(folder: &Path, hash: &str) -> Result<std::path::PathBuf, Error> {
    if hash.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        Ok(folder.join(journal::POLICIES_DIR).join(format!("{hash}.json")))
    } else {
        Err(Error::in_file(
            &folder.join(journal::TRACE_FILE),
            format_args!("{hash:?} is not a policy's hash"),
        ))
    }
}

fn stored(rule: &Rule) -> StoredRule {
    let name = rule.check.as_ref().map(|check| check.name());
    let check = serde_json::to_value(&rule.check).unwrap_or_default();
    StoredRule {
        id: rule.id.clone(),
        text: rule.text.clone(),
        kind: serde_json::to_value(rule.kind).unwrap_or_default().as_str().unwrap_or_default().into(),
        check: name.map(String::from),
        settings: name.and_then(|name| check.get(name)).cloned().unwrap_or_default(),
        observed: rule.mode == Mode::Observe,
        keywords: rule.keywords.clone(),
        agents: rule.agents.clone(),
        boundaries: rule.boundaries.clone(),
        in_force: Vec::new(),
    }
}
