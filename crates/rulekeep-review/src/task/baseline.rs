//! The files as they were when a task started, kept as a commit that no branch holds.

use rulekeep_core::glob::{self, Glob};
use rulekeep_store::Repo;
use rulekeep_store::ledger::ActiveTask;

use super::Record;
use super::ignored::Ignored;
use crate::diff::objects::{self, ScratchIndex};
use crate::diff::{Change, Comparison, Diff, Foreign, Start, Version};
use crate::{Result, refused};

fn reference(repo: &Repo) -> String {
    format!("refs/rulekeep/baselines/{}", repo.worktree_key())
}

/// Keeps the index and the worktree as two commits on top of `base`, as `git stash` does, safe from
/// `git gc`. Returns the worktree's tree.
pub(super) fn keep(diff: &mut Diff, base: Option<&str>, reference: &str, message: &str) -> Result<String> {
    diff.identify(|_| true, true)?;
    let base = base.map_or_else(|| objects::empty_tree(diff.git), |base| Ok(base.to_owned()))?;
    let index = ScratchIndex::of(diff.git, &base)?;
    let (mut tree, mut parent) = (String::new(), diff.head().map(str::to_owned));
    let sides: [fn(&Change) -> Option<&Version>; 2] =
        [|change| change.staged.as_ref(), |change| change.now.as_ref()];
    for side in sides {
        let files = diff.changes.iter().map(|change| (change.name.as_slice(), side(change)));
        index.feed(
            &["update-index", "-z", "--replace", "--index-info"],
            &objects::index_info(files, base.len()),
        )?;
        tree = index.feed(&["write-tree"], b"")?;
        let parents = parent.iter().flat_map(|parent| ["-p", parent]);
        let args: Vec<&str> =
            ["commit-tree", "--no-gpg-sign", "-m", message, &tree].into_iter().chain(parents).collect();
        parent = Some(index.feed(&args, b"")?);
    }
    index.feed(&["update-ref", reference, &parent.unwrap_or_default()], b"")?;
    Ok(tree)
}

/// Takes the baseline of a task that is starting, and fills in its `head` and `baseline`.
pub(super) fn take(repo: &Repo, task: &mut ActiveTask, diff: &mut Diff, guarded: &[Glob]) -> Result<Record> {
    diff.changes.retain(|change| {
        change.staged.is_some() || change.before.is_some() || !glob::is_by_product(&change.path())
    });
    task.head = diff.head().map(str::to_owned);
    task.baseline =
        Some(keep(diff, task.head.as_deref(), &reference(repo), &format!("Baseline of task {}", task.id))?);
    let mut record = Record::default();
    record.ignored = Ignored::take(diff, guarded)?;
    let newest_branches =
        ["for-each-ref", "--count=500", "--sort=-committerdate", "--format=%(objectname)", "refs/heads"];
    record.tips = diff.git.line(&newest_branches)?.lines().map(str::to_owned).collect();
    for change in &diff.changes {
        record.from_start.push((change.path(), change.staged.clone()));
        record.from_start.extend(change.is_submodule().then(|| (change.path(), change.now.clone())));
    }
    Ok(record)
}

pub(super) fn release(repo: &Repo) {
    // A reference that stays behind only keeps a few objects, until the next task replaces it.
    let _ = repo.git().map(|git| git.run(&["update-ref", "-d", &reference(repo)]));
}

/// Everything that differs from the task's baseline.
pub(crate) fn diff<'a>(
    repo: &'a Repo,
    task: &ActiveTask,
    record: &Record,
    guarded: &[Glob],
) -> Result<Diff<'a>> {
    let lost = || {
        refused(format!("task {} has no baseline. Run `rulekeep task abandon`, and start it again.", task.id))
    };
    let base = Some(task.baseline.as_deref().ok_or_else(lost)?);
    Diff::take(repo, &Comparison { base, staged_only: false, from_start: &record.from_start, guarded })
}

/// What others' commits have brought since the task started.
pub(crate) fn foreign(repo: &Repo, task: &ActiveTask, diff: &Diff) -> Result<Foreign> {
    let tips = Record::load(repo, task)?.tips;
    let head = task.head.as_deref().filter(|start| Some(*start) != diff.head() && diff.head().is_some());
    Foreign::find(repo, head.map(|head| Start { head, at: task.started, tips: &tips }))
}
