//! `task close` and `task abandon`.

use std::path::Path;

use rulekeep_core::contract::{CLOSED_DIR, Contract};
use rulekeep_store::ledger::ActiveTask;
use rulekeep_store::{At, Ledger, Repo, atomic};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Record, Verification, end, feature, open, require_active, status, summary, verify};
use crate::Result;
use crate::local::Local;
use rulekeep_plans::features::State;
use rulekeep_store::deviations;

/// The name of the contract in a closed task's folder, without its extension.
pub(crate) const ARCHIVED_STEM: &str = "contract";
pub(crate) const ARCHIVED_REPORT: &str = "report.json";
const REPORT_VERSION: u32 = 1;

/// An attempt to close a task.
#[derive(Debug, Serialize)]
pub struct Closing {
    /// Whether it is done.
    #[serde(flatten)]
    pub verification: Verification,
    /// The folder with its contract and report; `None` when it did not pass, and stays open.
    pub archive: Option<String>,
    /// The summary that its deviations were written to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

/// Archives the active task, if its commands have passed on the current content and nothing blocks.
pub fn close(repo: &Repo) -> Result<Closing> {
    let (task, local) = open(repo)?;
    let verification = verify::assess(repo, &task, &local.policy, Record::load(repo, &task)?.last_run, true)?;
    if !verification.passed {
        return Ok(Closing { verification, archive: None, summary: None });
    }
    let _lock = repo.lock()?;
    let mut ledger = Ledger::open(repo)?;
    let archive = format!("{CLOSED_DIR}/{}", task.id);
    let folder = repo.root().join(&archive);
    let report = json!({
        "version": REPORT_VERSION,
        "task_id": task.id,
        "started": task.started,
        "closed": rulekeep_store::now(),
        "started_at_commit": task.head,
        "commands": verification.commands,
        "approvals": status::approvals(&ledger, &task)?,
        "check": verification.check,
    });
    let in_force = status::grown(local.policy.task.unwrap_or_default(), &ledger, &task);
    let summary = summary::write(repo, &in_force, &deviations::Record::of(&ledger, &task.id)?)?;
    feature::mark(repo, &in_force, State::Done)?;
    archive_contract(repo, &task, &in_force, &folder)?;
    atomic::write_json(&folder.join(ARCHIVED_REPORT), &report)?;
    end(repo, &mut ledger, &task, "closed", local.who)?;
    // Last, so that a kill on the way leaves a task that can be closed again, or one that is closed.
    let open_file = repo.root().join(&task.file);
    if open_file.exists() {
        std::fs::remove_file(&open_file).at(&open_file)?;
    }
    Ok(Closing { verification, archive: Some(archive), summary: Some(summary) })
}

/// Copies the contract's file. If what was in force differs from it, as after an approved glob, that
/// is written out and the file is kept beside it.
fn archive_contract(repo: &Repo, task: &ActiveTask, in_force: &Contract, folder: &Path) -> Result<()> {
    let file = repo.root().join(&task.file);
    let extension = file.extension().unwrap_or("yaml".as_ref());
    let is_current = super::load(repo, &file).is_ok_and(|written| written == *in_force);
    if let Some(bytes) = atomic::read(&file)? {
        atomic::write(
            &folder.join(if is_current { ARCHIVED_STEM } else { "as-written" }).with_extension(extension),
            bytes,
        )?;
    }
    if !is_current && let Value::Object(fields) = json!(in_force) {
        let lines: String = fields.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
        atomic::write(&folder.join(ARCHIVED_STEM).with_extension("yaml"), lines)?;
    }
    Ok(())
}

/// Ends the active task, and leaves its changes and its contract where they are.
pub fn abandon(repo: &Repo) -> Result<ActiveTask> {
    let contract = Local::open(repo).ok().and_then(|local| local.policy.task);
    let _lock = repo.lock()?;
    let mut ledger = Ledger::open(repo)?;
    let task = require_active(ledger.task(repo))?;
    feature::reopen(repo, contract.as_ref());
    end(repo, &mut ledger, &task, "abandoned", rulekeep_gate::Env::current().user).map(|()| task)
}
