//! What git did between two looks: which content is other people's, and what was staged or committed unseen.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};

use super::Shift;
use super::versions::{self, Version};
use super::walk::stamp;
use crate::{Git, Repo};

/// Git's side of a snapshot.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct GitState {
    marks: Marks,
    pub head: Option<String>,
    /// Where the index differs from `head`.
    staged: BTreeMap<String, Option<Version>>,
}

/// Tells, without running git, that it has done nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Marks {
    stamps: u64,
    reflog_size: u64,
    under_way: bool,
}

impl Marks {
    fn read(repo: &Repo) -> Self {
        let (Some(own), Some(common)) = (repo.git_dir(), repo.common_dir()) else { return Self::default() };
        let head = fs::read_to_string(own.join("HEAD")).unwrap_or_default();
        let branch = common.join(head.trim().trim_start_matches("ref: "));
        let files = [own.join("index"), own.join("HEAD"), branch, common.join("reftable/tables.list")];
        Self {
            stamps: files.iter().flat_map(fs::metadata).fold(0, |all, file| all ^ stamp(&file)),
            reflog_size: fs::metadata(own.join("logs/HEAD")).map_or(0, |log| log.len()),
            under_way: repo.operation_under_way().is_some(),
        }
    }
}

impl GitState {
    pub fn take(repo: &Repo) -> Self {
        let marks = Marks::read(repo);
        let Some((git, head)) = repo.git().and_then(|git| Some((git, git.commit("HEAD")?))) else {
            return Self { marks, ..Self::default() };
        };
        let staged =
            raw_diff(git, &["diff-index", "--cached", "--ita-invisible-in-index", "--diff-filter=u", &head]);
        Self {
            marks,
            head: Some(head),
            staged: staged.into_iter().map(|shift| (shift.path, shift.after)).collect(),
        }
    }

    pub fn is_current(&self, repo: &Repo) -> bool {
        self.marks == Marks::read(repo)
    }
}

fn raw_diff(git: Git, args: &[&str]) -> Vec<Shift> {
    let records = git.records(&[args, &["-r", "-z", "--raw", "--no-renames", "--no-abbrev"]].concat());
    let shift = |pair: &[String]| {
        let [fields, path] = pair else { return None };
        let fields: Vec<_> = fields.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old, new, _] = fields[..] else { return None };
        Some(Shift {
            path: path.clone(),
            before: Version::from_git(old_mode, old),
            after: Version::from_git(new_mode, new),
        })
    };
    records.unwrap_or_default().chunks(2).filter_map(shift).collect()
}

/// Why `HEAD` moved.
#[derive(Clone, Copy, PartialEq)]
enum Move {
    /// To content that was there already: a switch, merge, pull, rebase or cherry-pick.
    Brings,
    /// A merge that was finished by hand, and so may hold more than was merged.
    ConcludesMerge,
    /// A new commit.
    Authors,
    /// A reset to an earlier commit.
    Rewinds,
}

impl Move {
    fn of(git: Git, message: &str) -> Self {
        let names_a_branch = |name: &str| {
            let full =
                git.line(&["rev-parse", "--symbolic-full-name", "-q", "--verify", "--end-of-options", name]);
            ["FETCH_HEAD", "ORIG_HEAD"].contains(&name) || full.is_ok_and(|full| full.starts_with("refs/"))
        };
        let brings = ["checkout", "merge", "pull", "rebase", "cherry-pick", "commit (cherry-pick)", "clone"];
        match message.strip_prefix("reset: moving to ") {
            Some(target) if names_a_branch(target) => Self::Brings,
            Some(_) => Self::Rewinds,
            None if message.starts_with("commit (merge)") => Self::ConcludesMerge,
            None if brings.iter().any(|verb| message.starts_with(verb)) => Self::Brings,
            None => Self::Authors,
        }
    }
}

/// The time between two states of git.
pub(super) struct History<'a> {
    repo: &'a Repo,
    git: Git<'a>,
    then: &'a GitState,
    now: &'a GitState,
    /// Paths that only moves to existing content touched.
    brought: BTreeSet<String>,
    /// What new commits changed.
    committed: Vec<Shift>,
}

impl<'a> History<'a> {
    pub fn between(repo: &'a Repo, then: &'a GitState, now: &'a GitState) -> Option<Self> {
        let git = repo.git()?;
        let mut history = Self { repo, git, then, now, brought: BTreeSet::new(), committed: Vec::new() };
        let mut own = BTreeSet::new();
        for (kind, old, new) in history.moves() {
            let mut shifts = raw_diff(git, &["diff-tree", &old, &new]);
            if kind == Move::ConcludesMerge {
                // Where both parents agree, nothing was there to merge.
                let merged = raw_diff(git, &["diff-tree", &old, &format!("{new}^2")]);
                let merged: BTreeSet<_> = merged.into_iter().map(|shift| shift.path).collect();
                shifts.retain(|shift| !merged.contains(&shift.path));
                history.brought.extend(merged);
            }
            let paths = shifts.iter().map(|shift| shift.path.clone());
            if kind == Move::Brings {
                history.brought.extend(paths)
            } else {
                own.extend(paths)
            }
            if matches!(kind, Move::Authors | Move::ConcludesMerge) {
                history.committed.extend(shifts);
            }
        }
        history.brought.retain(|path| !own.contains(path));
        Some(history)
    }

    /// From the reflog, with neighbours of one kind joined.
    fn moves(&self) -> Vec<(Move, String, String)> {
        let mut moves: Vec<(Move, String, String)> = Vec::new();
        let log = self.new_reflog().unwrap_or_default();
        for line in String::from_utf8_lossy(&log).lines() {
            let mut commits = line.split(' ');
            let (Some(old), Some(new)) = (commits.next(), commits.next()) else { continue };
            let kind = Move::of(self.git, line.split_once('\t').map_or("", |(_, message)| message));
            match moves.last_mut() {
                _ if old == new => {}
                Some(last) if last.0 == kind && kind != Move::ConcludesMerge => last.2 = new.into(),
                _ => moves.push((kind, old.into(), new.into())),
            }
        }
        // Without a reflog in a file, only the last move can be asked for.
        if let (true, Some(old), Some(new)) = (moves.is_empty(), &self.then.head, &self.now.head)
            && old != new
        {
            let message = self.git.line(&["reflog", "-1", "--format=%gs"]).unwrap_or_default();
            moves.push((Move::of(self.git, &message), old.clone(), new.clone()));
        }
        moves
    }

    fn new_reflog(&self) -> Option<Vec<u8>> {
        let mut file = fs::File::open(self.repo.git_dir()?.join("logs/HEAD")).ok()?;
        file.seek(SeekFrom::Start(self.then.marks.reflog_size)).ok()?;
        let mut log = Vec::new();
        file.read_to_end(&mut log).ok()?;
        // `git gc` may have rewritten the file, and then the offset means nothing.
        log.starts_with(self.then.head.as_ref()?.as_bytes()).then_some(log)
    }

    /// What was newly staged or committed, whether or not the worktree ever showed it.
    pub fn recorded(&self) -> Vec<Shift> {
        let is_new = |path: &str, version: &Option<Version>| self.then.staged.get(path) != Some(version);
        let staged = self.now.staged.iter().map(|(path, version)| (path.clone(), version.clone()));
        let committed = self.committed.iter().map(|shift| (shift.path.clone(), shift.after.clone()));
        let latest: BTreeMap<_, _> =
            committed.chain(staged).filter(|(path, version)| is_new(path, version)).collect();
        latest.into_iter().map(|(path, after)| Shift { path, before: None, after }).collect()
    }

    /// The paths whose new content is not the work of whoever ran git. `sources` were named in the command.
    pub fn foreign(&self, shifts: &[&Shift], sources: &[&str]) -> BTreeSet<String> {
        let paths: Vec<_> = shifts.iter().map(|shift| shift.path.as_str()).collect();
        let mut foreign = BTreeSet::new();
        let mut accept = |revision: &str, fits: &dyn Fn(&Shift) -> bool| {
            if !shifts.iter().any(|shift| fits(shift))
                || self.git.line(&["rev-parse", "-q", "--verify", "--end-of-options", revision]).is_err()
            {
                return false;
            }
            let there = versions::in_commit(self.git, revision, &paths);
            let same =
                shifts.iter().filter(|shift| fits(shift) && there.get(&shift.path) == shift.after.as_ref());
            foreign.extend(same.map(|shift| shift.path.clone()));
            true
        };
        let (was_under_way, under_way) = (self.then.marks.under_way, self.now.marks.under_way);
        let given_up = was_under_way && !under_way && self.committed.is_empty();
        accept("HEAD", &|shift| given_up || self.brought.contains(&shift.path));
        for source in sources {
            accept(source, &|shift| shift.after.is_some() || self.removes(source, &shift.path));
        }
        if under_way {
            accept("AUTO_MERGE", &|_| true);
            accept("HEAD", &|shift| shift.after.is_some());
            let squashed = self.squashed().unwrap_or_default();
            for side in ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", &squashed] {
                accept(side, &|shift| shift.after.is_some() || self.removes(side, &shift.path));
            }
            let conflicts = self.git.records(&["ls-files", "-uz"]).unwrap_or_default();
            foreign.extend(conflicts.iter().filter_map(|record| Some(record.split_once('\t')?.1.to_owned())));
        }
        foreign
    }

    /// Whether a side deleted the file, as opposed to never having had it.
    fn removes(&self, side: &str, path: &str) -> bool {
        let since = format!("^{}", self.then.head.as_deref().unwrap_or("HEAD"));
        let log =
            ["log", "-1", "--format=%H", "--diff-filter=D", "--no-renames", "--end-of-options", side, &since];
        self.git.line(&[&log[..], &["--", path]].concat()).is_ok_and(|commit| !commit.is_empty())
    }

    fn squashed(&self) -> Option<String> {
        let message = fs::read_to_string(self.repo.git_dir()?.join("SQUASH_MSG")).ok()?;
        message.lines().find_map(|line| line.strip_prefix("commit ")).map(String::from)
    }
}
