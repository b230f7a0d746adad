//! The life of a task: from a starter contract, through its start and verification, to its end.
//!
//! Each step returns a report and prints nothing.

mod baseline;
mod close;
mod criteria;
mod deviations;
mod draft;
mod feature;
mod ignored;
mod record;
mod rollback;
mod runner;
mod start;
mod status;
mod summary;
mod verify;

use std::path::{Path, PathBuf};

pub(crate) use baseline::{diff, foreign};
pub(crate) use close::{ARCHIVED_REPORT, ARCHIVED_STEM};
pub use close::{Closing, abandon, close};
pub(crate) use criteria::command_of;
pub use draft::Pick;
pub(crate) use record::Record;
use rollback::unattributed;
pub use rollback::{Rollback, RollbackOptions, Step, rollback};
use rulekeep_core::contract::{Contract, TASKS_DIR};
use rulekeep_store::ledger::{ActiveTask, LedgerEvent};
use rulekeep_store::{At, Ledger, Repo};
pub use runner::Ran;
pub use start::{Started, new, start};
pub use status::{Shown, Status, Verified, show, status};
pub use summary::{Known, deviations};
pub use verify::{DEFAULT_TIME_LIMIT, Verification, verify};

use crate::local::Local;
use crate::{Result, refused};

/// Reads a contract from a file. One without a `task_id` takes the file's name.
pub fn load(repo: &Repo, file: &Path) -> Result<Contract> {
    let bytes = std::fs::read(file).at(file)?;
    let contract = Contract::parse_in(&repo.root().to_string_lossy(), &file.to_string_lossy(), &bytes)
        .map_err(refused)?;
    Ok(crate::check::named(contract, &file.file_stem().unwrap_or_default().to_string_lossy()))
}

/// The file that the user means: this one, or else the open contract with that id.
pub fn locate(repo: &Repo, file: PathBuf) -> PathBuf {
    let open = ["yaml", "yml", "json"]
        .map(|extension| repo.root().join(TASKS_DIR).join(format!("{}.{extension}", file.display())));
    open.into_iter().find(|path| !file.is_file() && path.is_file()).unwrap_or(file)
}

/// The file's path from the worktree's root, if it lies there.
pub(crate) fn path_in(repo: &Repo, file: &Path) -> Option<String> {
    Some(file.canonicalize().ok()?.strip_prefix(repo.root()).ok()?.to_str()?.to_owned())
}

fn require_active(task: Option<&ActiveTask>) -> Result<ActiveTask> {
    let cure = "Write a contract with `rulekeep task new ID`, and begin with `rulekeep task start FILE`.";
    task.cloned().ok_or_else(|| refused(format!("no task is active in this worktree. {cure}")))
}

/// The active task, with the policy in force.
fn open(repo: &Repo) -> Result<(ActiveTask, Local)> {
    let local = Local::open(repo)?.sound()?;
    Ok((require_active(local.task.as_ref())?, local))
}

/// Ends the task, and lets git forget its baseline.
fn end(repo: &Repo, ledger: &mut Ledger, task: &ActiveTask, how: &str, by: String) -> Result<()> {
    if ledger.task(repo) != Some(task) {
        return Err(refused(format!("task {} has just been ended by another command.", task.id)));
    }
    ledger.record(LedgerEvent::TaskEnded {
        worktree: repo.worktree_key(),
        id: task.id.clone(),
        how: how.into(),
        by,
    })?;
    baseline::release(repo);
    Ok(())
}
