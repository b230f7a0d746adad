//! A deviation that is too big for its task becomes a task of its own.

use rulekeep_core::contract::{Contract, TASKS_DIR};
use rulekeep_core::deviation::Deviation;
use rulekeep_core::glob::Glob;
use serde_json::json;

use crate::contract_file::with_field;
use crate::ledger::ActiveTask;
use crate::{Repo, Result, atomic};

/// What stands between a task's id and the number of its follow-up.
pub const FOLLOW_UP: &str = "-follow-up-";

/// Writes the follow-up's contract and returns its id. If the deviation blocks, the task comes to depend on it.
pub fn write_follow_up(
    repo: &Repo,
    task: &ActiveTask,
    contract: &Contract,
    deviation: &Deviation,
    earlier: usize,
) -> Result<String> {
    let path_of = |id: &str| repo.root().join(TASKS_DIR).join(format!("{id}.yaml"));
    let stem: String = task.id.chars().take(80).collect();
    let id = (earlier + 1..)
        .map(|n| format!("{stem}{FOLLOW_UP}{n}"))
        .find(|id| !path_of(id).exists())
        .unwrap_or_default();
    let files: Vec<Glob> = deviation.places().iter().map(|place| Glob::literal(&place.path)).collect();
    let goal = [&deviation.description, &deviation.proposed].map(String::as_str).join("\n");
    let mut text =
        format!("# A follow-up to {}. Review it before you start it.\ntask_id: {}\n", task.id, json!(id));
    text += &format!("goal: {}\n", json!(goal.trim()));
    if !files.is_empty() {
        text += &format!("allowed_files: {}\n", json!(files));
    }
    text += &format!("forbidden_files: {}\n", json!(contract.forbidden()));
    text += &format!("acceptance_criteria: {}\n", json!(contract.acceptance_criteria));
    // A goal would grant the changes that it names, and no human has seen this one yet.
    text += "approvals_required: [architectural change]\n";
    let link = || {
        let depends_on = json!([contract.depends_on.as_slice(), std::slice::from_ref(&id)].concat());
        with_field(
            &task.file,
            &atomic::read(&repo.root().join(&task.file))?.unwrap_or_default(),
            "depends_on",
            &depends_on,
        )
    };
    let linked = deviation.blocks.then(link).transpose()?;
    atomic::write(&path_of(&id), text)?;
    linked.map_or(Ok(()), |text| atomic::write(&repo.root().join(&task.file), text))?;
    Ok(id)
}
