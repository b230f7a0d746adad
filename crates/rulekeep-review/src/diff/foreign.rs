//! Content that came from other people's commits, which is not the work under review.

use std::collections::{BTreeMap, HashSet};

use rulekeep_store::{Git, Repo, at_once};

use super::objects::{DIFF_TREE, shifts};
use super::{Name, Version, git_of};
use crate::Result;

/// The words with which a reflog records a new commit, and a rebase's copy of one.
const COMMITS: &[&str] = &["commit", "revert", "cherry-pick", "am"];
const REWRITES: &[&str] = &["(pick)", "(continue)", "(squash)", "(fixup)", "(reword)"];

/// For each path, the versions that others' commits gave it, newest first.
#[derive(Debug, Default)]
pub(crate) struct Foreign(BTreeMap<Name, Vec<Option<Version>>>);

/// The history as it was when some work began.
#[derive(Clone, Copy)]
pub(crate) struct Start<'a> {
    /// The commit that was checked out.
    pub head: &'a str,
    /// Milliseconds since 1970.
    pub at: u64,
    /// The commits that the local branches stood at.
    pub tips: &'a [String],
}

impl Foreign {
    /// What a merge, squash, rebase or cherry-pick under way brings, and what has arrived from
    /// upstream since a start.
    pub fn find(repo: &Repo, since: Option<Start>) -> Result<Self> {
        let git = git_of(repo)?;
        let mut commits = being_brought_in(repo, git)?;
        if let Some(start) = since {
            commits.extend(arrived(repo, git, &start)?);
        }
        let mut foreign = Self::default();
        if !commits.is_empty() {
            let args = [&DIFF_TREE[..], &["-m", "--root", "--no-commit-id", "--stdin"]].concat();
            for shift in shifts(&git.feed(&args, (commits.join("\n") + "\n").as_bytes())?) {
                foreign.0.entry(shift.name).or_default().push(shift.new);
            }
        }
        Ok(foreign)
    }

    pub fn versions(&self, name: &Name) -> Option<&[Option<Version>]> {
        self.0.get(name).map(Vec::as_slice)
    }
}

fn lines(git: Git, args: &[&str]) -> Result<Vec<String>> {
    Ok(git.line(args)?.lines().map(str::to_owned).collect())
}

fn being_brought_in(repo: &Repo, git: Git) -> Result<Vec<String>> {
    let Some(folder) = repo.git_dir().filter(|_| repo.operation_under_way().is_some()) else {
        return Ok(Vec::new());
    };
    let read = |name| std::fs::read_to_string(folder.join(name)).unwrap_or_default();
    let (merged, squashed, picked) =
        (read("MERGE_HEAD"), read("SQUASH_MSG"), read("CHERRY_PICK_HEAD") + &read("REBASE_HEAD"));
    let mut commits =
        lines(git, &[vec!["rev-list", "--ignore-missing", "^HEAD"], merged.lines().collect()].concat())?;
    commits.extend(
        squashed
            .lines()
            .filter_map(|line| line.strip_prefix("commit "))
            .chain(picked.lines())
            .map(str::to_owned),
    );
    Ok(commits)
}

/// The commits since `start` that a remote, the trunk or an older branch has, and that were not made here.
fn arrived(repo: &Repo, git: Git, start: &Start) -> Result<Vec<String>> {
    let Start { head: start, at: started, tips } = *start;
    let branch = repo.branch();
    let trunks = ["main", "master"].into_iter().filter(|trunk| branch.as_deref() != Some(trunk));
    let since_start = ["rev-list", "--ignore-missing", "HEAD", "--not", start];
    let only_local: Vec<&str> = since_start
        .into_iter()
        .chain(["--remotes", "FETCH_HEAD"])
        .chain(trunks)
        .chain(tips.iter().map(String::as_str))
        .chain(["--"])
        .collect();
    let (new, local) =
        at_once(|| lines(git, &[&since_start[..], &["--"]].concat()), || lines(git, &only_local));
    let (mut new, local): (_, HashSet<String>) = (new?, local?.into_iter().collect());
    new.retain(|commit| !local.contains(commit));
    if !new.is_empty() {
        // The task's own commits are upstream too once they are pushed. The reflogs still know them.
        let mut own = made_here(git, "HEAD", started, REWRITES)?;
        if let Some(branch) = &branch {
            own.extend(made_here(git, &format!("refs/heads/{branch}"), started, COMMITS)?);
        }
        new.retain(|commit| !own.contains(commit));
    }
    Ok(new)
}

/// The commits that a reflog shows were made by one of these actions since a time.
fn made_here(git: Git, reference: &str, since: u64, actions: &[&str]) -> Result<HashSet<String>> {
    let since = format!("--since=@{} +0000", since / 1000);
    let log = lines(git, &["log", "-g", "--no-show-signature", "--format=%H %gs", &since, reference, "--"])?;
    let is_made = |entry: &str| {
        let action = entry.split(':').next().unwrap_or_default();
        actions.iter().any(|name| action.split(' ').any(|word| word == *name))
            || entry.contains(": Merge made by")
    };
    Ok(log
        .iter()
        .filter_map(|line| line.split_once(' '))
        .filter(|(_, entry)| is_made(entry))
        .map(|(id, _)| id.to_owned())
        .collect())
}
