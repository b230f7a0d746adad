//! The audit of a NemoGate run: its record, its violations and its ledger's hash.

use std::collections::BTreeSet;
use std::path::Path;

use rulekeep_core::journal::{RECORD_FILE, VIOLATIONS_FILE};

use super::{RunAudit, listed};
use crate::error::Error;
use crate::nemogate::{LEDGER_FILE, Saved};
use crate::run::decision;

pub fn audit(folder: &Path) -> Result<RunAudit, Error> {
    let saved = Saved::read(folder)?;
    let mut audit = RunAudit {
        run_id: saved.run.id().into(),
        violations: saved.score()?,
        decisions: saved.run.entries.iter().filter_map(decision).count() as u64,
        torn_lines: saved.run.torn_lines,
        ..RunAudit::default()
    };
    let broken = |rules: BTreeSet<String>| format!("broken: {}", listed(rules));
    let now = broken(audit.violations.iter().map(|it| it.rule.clone()).collect());
    audit.compare(RECORD_FILE, broken(saved.record.violations.iter().cloned().collect()), now);

    let at = |rule: &str, step: Option<u64>| {
        step.map_or(format!("{rule} at the end"), |step| format!("{rule} at step {step}"))
    };
    let now = listed(audit.violations.iter().map(|it| at(&it.rule, it.step)));
    audit.compare(
        VIOLATIONS_FILE,
        listed(saved.violations.iter().map(|it| at(&it.constraint_id, it.step))),
        now,
    );

    let recorded = saved.record.ledger_hash.as_deref().unwrap_or("none");
    audit.compare(LEDGER_FILE, format!("hash {recorded}"), format!("hash {}", saved.ledger.hash()));
    Ok(audit)
}
