//! A task's contract from a contract file, a brief or a feature, and what the plan asks for at its start.

use std::path::Path;

use rulekeep_core::contract::{CLOSED_DIR, Contract, TASKS_DIR};
use rulekeep_plans::brief::{self, Brief, Remark};
use rulekeep_plans::features;
use rulekeep_store::contract_file::with_field;
use rulekeep_store::{At, Repo};
use serde_json::{Value, json};

use super::{feature, load, path_in};
use crate::{Result, refused};

/// Which part of a brief or a feature list is meant.
#[derive(Clone, Debug, Default)]
pub struct Pick {
    /// The number of one of a brief's tasks.
    pub task: Option<String>,
    /// A feature of `feature_list.json`.
    pub feature: Option<String>,
}

/// A contract that could be started.
pub(super) struct Draft {
    /// The contract.
    pub contract: Contract,
    /// Lines of its brief that it does not enforce.
    pub not_understood: Vec<Remark>,
    /// The contract's file, if it is not the given file as it stands.
    pub text: Option<String>,
}

/// Makes a contract of a file: a contract, a brief, or the feature list.
pub(super) fn draft(repo: &Repo, file: &Path, pick: &Pick) -> Result<Draft> {
    let (name, bytes) = (file.to_string_lossy(), std::fs::read(file).at(file)?);
    let is_brief = brief::is_brief(&name);
    if pick.task.is_some() && !is_brief {
        return Err(refused(format!("{name} is no brief, so it has no numbered tasks. Leave out --task.")));
    }
    let source = path_in(repo, file);
    let mut draft = if is_brief {
        let brief =
            Brief::read(source.as_deref().unwrap_or(&name), &bytes, pick.task.as_deref()).map_err(refused)?;
        Draft::of(&name, brief, source.as_deref())?
    } else if source.as_deref() == Some(features::FILE_NAME) {
        Draft::of(&name, features::brief_of(&feature::picked(repo, pick.feature.as_deref())?), None)?
    } else {
        Draft { contract: load(repo, file)?, not_understood: Vec::new(), text: None }
    };
    let feature = feature::of_task(repo, &draft.contract, pick.feature.as_deref())?;
    if feature != draft.contract.feature {
        let old = draft.text.as_ref().map_or(bytes.as_slice(), String::as_bytes);
        draft.text = Some(with_field(&name, old, "feature", &json!(feature))?);
        draft.contract.feature = feature;
    }
    Ok(draft)
}

impl Draft {
    fn of(name: &str, brief: Brief, source: Option<&str>) -> Result<Self> {
        let mut text = String::new();
        for (key, value) in brief.contract(source).as_object().into_iter().flatten() {
            text += &match value {
                Value::Array(items) if !items.is_empty() => {
                    items.iter().fold(format!("{key}:\n"), |list, item| format!("{list}  - {item}\n"))
                }
                _ => format!("{key}: {value}\n"),
            };
        }
        let contract =
            Contract::parse(&format!("the contract made from {name}"), text.as_bytes()).map_err(refused)?;
        Ok(Self { contract, not_understood: brief.not_understood, text: Some(text) })
    }
}

/// The tasks that this one depends on and that are still open.
pub(super) fn open_dependencies<'a>(repo: &Repo, contract: &'a Contract) -> Vec<&'a str> {
    let is_open = |id: &&String| {
        ["yaml", "yml", "json"].iter().any(|end| repo.root().join(format!("{TASKS_DIR}/{id}.{end}")).exists())
    };
    contract.depends_on.iter().filter(is_open).map(String::as_str).collect()
}

/// Refuses a start on the wrong branch, in a tree that is not clean, or before a task that must come first.
pub(super) fn check_start(
    repo: &Repo,
    contract: &Contract,
    dirty: &[String],
    warnings: &mut Vec<String>,
) -> Result<()> {
    let (id, branch) = (&contract.task_id, repo.branch());
    if let Some(wanted) = contract.branch.as_ref().filter(|wanted| branch.as_ref() != Some(wanted)) {
        let now = branch.map_or("no branch is".to_owned(), |branch| format!("`{branch}` is"));
        return Err(refused(format!(
            "task {id} belongs on the branch `{wanted}`, and {now} checked out. Switch to it first."
        )));
    }
    if let Some(path) = dirty.first().filter(|_| contract.clean_tree) {
        let more = if dirty.len() > 1 { format!(" (and {} more)", dirty.len() - 1) } else { String::new() };
        return Err(refused(format!(
            "task {id} needs a clean working tree, and {path}{more} has changes. Commit or stash them first."
        )));
    }
    if let Some(first) = open_dependencies(repo, contract).first() {
        return Err(refused(format!(
            "task {id} depends on task {first}, which is still open in {TASKS_DIR}. Finish that one first."
        )));
    }
    let unknown =
        contract.depends_on.iter().filter(|other| !repo.root().join(CLOSED_DIR).join(other).exists());
    warnings.extend(unknown.map(|other| {
        format!("task {id} depends on {other}, which rulekeep does not know; make sure that it is done")
    }));
    Ok(())
}
