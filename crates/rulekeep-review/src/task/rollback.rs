//! `task rollback`: puts the files back as they were when the task started.

use std::collections::BTreeSet;
use std::path::Path;

use rulekeep_core::effect::Op;
use rulekeep_core::glob;
use rulekeep_store::journal::recent_runs;
use rulekeep_store::ledger::ActiveTask;
use rulekeep_store::watch::Changes;
use rulekeep_store::{At, Git, Ledger, Repo};
use serde::Serialize;

use super::{Record, baseline, end, require_active};
use crate::diff::objects::{self, ScratchIndex};
use crate::diff::{Change, Diff};
use crate::local::Local;
use crate::{Result, refused};

/// How to roll back.
#[derive(Clone, Copy, Debug, Default)]
pub struct RollbackOptions {
    /// Do it. Otherwise only the plan is returned.
    pub apply: bool,
    /// Also undo changes that no agent's call made.
    pub all: bool,
}

/// A rollback, planned or done.
#[derive(Debug, Serialize)]
pub struct Rollback {
    /// The task.
    pub task_id: String,
    /// The contract's own words on how to undo the task.
    pub rollback_plan: String,
    /// What is put back.
    pub steps: Vec<Step>,
    /// Changed paths that are left as they are, each with the reason.
    pub kept: Vec<(String, &'static str)>,
    /// The task has made commits. They stay, and their undoing is staged.
    pub has_commits: bool,
    /// The git reference that holds what was displaced; `None` for a plan.
    pub saved: Option<String>,
}

/// One file of a rollback.
#[derive(Debug, Serialize)]
pub struct Step {
    /// From the worktree's root.
    pub path: String,
    /// `restore` or `remove`.
    pub action: &'static str,
}

/// Whether another branch is checked out, which did not grow from where the task began.
fn has_left(repo: &Repo, task: &ActiveTask, branch: &str) -> bool {
    let is_ancestor =
        |(git, head): (Git, &String)| git.run(&["merge-base", "--is-ancestor", head, "HEAD"]).is_ok();
    repo.branch().is_some_and(|now| now != branch)
        && !repo.git().zip(task.head.as_ref()).is_none_or(is_ancestor)
}

/// Plans or makes the rollback. Making it saves the current files first, and ends the task.
pub fn rollback(repo: &Repo, options: RollbackOptions) -> Result<Rollback> {
    let Local { policy, task, who, .. } = Local::open(repo)?;
    let task = require_active(task.as_ref())?;
    if let Some(operation) = repo.operation_under_way() {
        let why = "and a rollback could drop other people's work from it";
        return Err(refused(format!("a {operation} is under way, {why}. Finish or abort it first.")));
    }
    if let Some(branch) = task.branch.as_ref().filter(|branch| has_left(repo, &task, branch)) {
        return Err(refused(format!(
            "the task began on `{branch}`, and this branch does not hold its work. Switch back first."
        )));
    }
    let record = Record::load(repo, &task)?;
    let mut diff = baseline::diff(repo, &task, &record, &policy.watch().writes)?;
    let whole = diff.changes.clone();
    diff.set_aside(&baseline::foreign(repo, &task, &diff)?)?;

    let others = if options.all { BTreeSet::new() } else { unattributed(repo, &task) };
    let (mut undone, mut kept) = (Vec::new(), Vec::new());
    for change in std::mem::replace(&mut diff.changes, whole) {
        match change.path() {
            path if path.starts_with(".rulekeep/")
                || (change.op() == Op::Create && change.staged.is_none() && glob::is_by_product(&path)) => {}
            path if change.is_submodule() => kept.push((path, "it is a submodule")),
            path if others.contains(&path) => {
                kept.push((path, "it changed outside any agent's call; --all undoes it too"))
            }
            _ => undone.push(change),
        }
    }
    let step = |change: &Change| Step {
        path: change.path(),
        action: if change.before.is_some() { "restore" } else { "remove" },
    };
    let mut rollback = Rollback {
        task_id: task.id.clone(),
        rollback_plan: policy
            .task
            .as_ref()
            .map(|contract| contract.rollback_plan.clone())
            .unwrap_or_default(),
        steps: undone.iter().map(step).collect(),
        kept,
        has_commits: diff.head() != task.head.as_deref(),
        saved: None,
    };
    if options.apply {
        refuse_to_displace_ignored(&diff, &undone)?;
        let _lock = repo.lock()?;
        let reference =
            format!("refs/rulekeep/saved/{}-{}", task.id.replace('.', "-"), rulekeep_store::now());
        diff.changes.retain(|change| {
            change.before.is_some() || change.staged.is_some() || !glob::is_by_product(&change.path())
        });
        baseline::keep(
            &mut diff,
            task.baseline.as_deref(),
            &reference,
            &format!("Before the rollback of task {}", task.id),
        )?;
        let failed = |error| {
            refused(format!("{error}\nThe files as they were before the rollback are saved in {reference}."))
        };
        restore(repo, &diff, &undone, &record, task.baseline.as_deref().unwrap_or_default())
            .map_err(failed)?;
        super::feature::reopen(repo, policy.task.as_ref());
        end(repo, &mut Ledger::open(repo)?, &task, "rolled_back", who)?;
        rollback.saved = Some(reference);
    }
    Ok(rollback)
}

/// The paths that changed during the task's runs, and not by their agents.
pub(super) fn unattributed(repo: &Repo, task: &ActiveTask) -> BTreeSet<String> {
    let started = std::time::UNIX_EPOCH + std::time::Duration::from_millis(task.started);
    let is_recent = |run: &String| {
        let trace = repo.runs_dir().join(run).join(rulekeep_core::journal::TRACE_FILE);
        trace.metadata().and_then(|entry| entry.modified()).is_ok_and(|at| at >= started)
    };
    recent_runs(repo)
        .into_iter()
        .filter(is_recent)
        .map(|run| Changes::load(repo, &run))
        .flat_map(|changes| {
            let between_runs = changes.before_run.into_iter().filter(|(at, _)| *at >= task.started);
            changes.unattributed.into_iter().chain(between_runs.map(|(_, path)| path))
        })
        .collect()
}

/// A folder that stands where a file must return may hold ignored files, which no commit would save.
fn refuse_to_displace_ignored(diff: &Diff, undone: &[Change]) -> Result<()> {
    for change in undone.iter().filter(|change| change.before.is_some()) {
        let (path, name) = (diff.file(&change.name), change.path());
        let is_folder = path.symlink_metadata().is_ok_and(|entry| entry.is_dir());
        if is_folder
            && !diff
                .git
                .run(&["ls-files", "--others", "--ignored", "--exclude-standard", "--", &name])?
                .is_empty()
        {
            return Err(refused(format!(
                "{name} was a file, and is now a folder with ignored files in it. Move it aside first."
            )));
        }
    }
    Ok(())
}

fn restore(repo: &Repo, diff: &Diff, undone: &[Change], record: &Record, baseline: &str) -> Result<()> {
    // The index goes first: if git holds its lock, nothing has been touched.
    let at_start =
        |change: &Change| record.from_start.iter().find(|(path, _)| path.as_bytes() == change.name);
    let staged = undone.iter().map(|change| {
        (change.name.as_slice(), at_start(change).map_or(&change.before, |(_, staged)| staged).as_ref())
    });
    diff.git.feed(
        &["update-index", "-z", "--replace", "--index-info"],
        &objects::index_info(staged, baseline.len()),
    )?;

    for change in undone.iter().filter(|change| change.before.is_none() && change.now.is_some()) {
        let path = diff.file(&change.name);
        std::fs::remove_file(&path).at(&path)?;
        let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != repo.root());
        // Only a folder that is now empty can be removed.
        let _ = folders.try_for_each(|folder: &Path| std::fs::remove_dir(folder));
    }
    let returning = undone
        .iter()
        .filter(|change| change.before.is_some())
        .map(|change| (change.name.as_slice(), change.before.as_ref()));
    let index = ScratchIndex::of(diff.git, baseline)?;
    index.feed(
        &["update-index", "-z", "--replace", "--index-info"],
        &objects::index_info(returning.clone(), baseline.len()),
    )?;
    let names: Vec<u8> = returning.flat_map(|(name, _)| name.iter().chain(b"\0")).copied().collect();
    index.feed(&["checkout-index", "--force", "-z", "--stdin"], &names)?;
    // Git exits with 1 here when some file is still dirty, which is no failure.
    let _ = diff.git.run(&["update-index", "-q", "--refresh"]);
    Ok(())
}
