//! Content that came from other people's commits, which is not the work under review.

use std::collections::{BTreeMap, HashSet};

use rulekeep_store::{Git, Repo};

use super::objects::{DIFF_TREE, shifts};
use super::{Name, Version, git_of};
use crate::Result;

/// For each path, the versions that others' commits gave it, newest first.
#[derive(Debug, Default)]
pub(crate) struct Foreign(BTreeMap<Name, Vec<Option<Version>>>);

impl Foreign {
    /// What a merge, squash, rebase or cherry-pick under way brings, and what has arrived from
    /// upstream since the commit `start` was checked out at the time `started`.
    pub fn find(repo: &Repo, since: Option<(&str, u64)>) -> Result<Self> {
        let git = git_of(repo)?;
        let mut commits = being_brought_in(repo, git)?;
        if let Some((start, started)) = since {
            commits.extend(arrived(repo, git, start, started)?);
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

fn arrived(repo: &Repo, git: Git, start: &str, started: u64) -> Result<Vec<String>> {
    let since_start = ["rev-list", "--ignore-missing", "HEAD", "--not", start];
    let new = lines(git, &since_start)?;
    if new.is_empty() {
        return Ok(new);
    }
    let branch = repo.branch();
    let trunks = ["main", "master"].into_iter().filter(|trunk| branch.as_deref() != Some(trunk));
    let upstream: Vec<&str> = ["--remotes", "FETCH_HEAD"].into_iter().chain(trunks).collect();
    let mut own: HashSet<String> = lines(git, &[&since_start[..], &upstream].concat())?.into_iter().collect();
    // The task's own commits are upstream too once they are pushed. The reflog still knows them.
    if let Some(branch) = &branch {
        let since = format!("--since=@{} +0000", started / 1000);
        let log =
            lines(git, &["log", "-g", "--format=%H %gs", &since, &format!("refs/heads/{branch}"), "--"])?;
        let makes_a_commit = |(_, action): &(&str, &str)| {
            ["commit", "revert", "cherry-pick", "am"].iter().any(|verb| action.starts_with(verb))
        };
        own.extend(
            log.iter()
                .filter_map(|line| line.split_once(' '))
                .filter(makes_a_commit)
                .map(|(id, _)| id.to_owned()),
        );
    }
    let rewritten = lines(git, &["log", "-g", "--format=%H %gs", "HEAD", "--"]).unwrap_or_default();
    let is_rewrite = |(_, action): &(&str, &str)| {
        ["(pick)", "(continue)", "(squash)", "(fixup)", "(reword)", "Merge made by"]
            .iter()
            .any(|mark| action.contains(mark))
    };
    own.extend(
        rewritten
            .iter()
            .filter_map(|line| line.split_once(' '))
            .filter(is_rewrite)
            .map(|(id, _)| id.to_owned()),
    );
    Ok(new.into_iter().filter(|commit| !own.contains(commit)).collect())
}
