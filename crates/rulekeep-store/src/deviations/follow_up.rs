//! A deviation that is too big for its task becomes a task of its own.

use rulekeep_core::contract::{Contract, TASKS_DIR};
use rulekeep_core::deviation::Deviation;
use rulekeep_core::glob::Glob;
use rulekeep_core::text_file;
use serde_json::{Value, json};

use crate::ledger::ActiveTask;
use crate::{Error, Repo, Result, atomic};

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
        .map(|n| format!("{stem}-follow-up-{n}"))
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
    let linked = deviation.blocks.then(|| with_dependency(repo, task, &id)).transpose()?;
    atomic::write(&path_of(&id), text)?;
    linked.map_or(Ok(()), |text| atomic::write(&repo.root().join(&task.file), text))?;
    Ok(id)
}

/// The task's contract file with one more entry in `depends_on`, and its other lines as they were.
fn with_dependency(repo: &Repo, task: &ActiveTask, id: &str) -> Result<String> {
    let refused =
        |cause: String| Error::Refused(format!("cannot add {id} to `depends_on` in {}: {cause}", task.file));
    let parse = |bytes: &[u8]| Contract::parse(&task.file, bytes).map_err(|error| refused(error.to_string()));
    let bytes = atomic::read(&repo.root().join(&task.file))?.unwrap_or_default();
    let mut wanted = parse(&bytes)?;
    wanted.depends_on.push(id.into());
    let old = text_file::decode(&bytes).map_err(|error| refused(error.to_string()))?;
    let new = match serde_json::from_str(&old) {
        Ok(Value::Object(mut fields)) => {
            fields.insert("depends_on".into(), json!(wanted.depends_on));
            format!("{:#}\n", Value::Object(fields))
        }
        _ => {
            let mut in_list = false;
            let others = old.lines().filter(|line| {
                in_list = line.starts_with("depends_on:") || in_list && line.starts_with([' ', '-']);
                !in_list
            });
            others
                .map(|line| format!("{line}\n"))
                .chain([format!("depends_on: {}\n", json!(wanted.depends_on))])
                .collect()
        }
    };
    if parse(new.as_bytes()).ok() != Some(wanted) {
        return Err(refused("its layout is unusual. Leave out --blocks, and tell the user.".into()));
    }
    Ok(if bytes.contains(&b'\r') { new.replace('\n', "\r\n") } else { new })
}
