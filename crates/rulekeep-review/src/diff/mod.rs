//! What differs between a git tree and the work, whether it is committed, staged, unstaged or untracked.

mod foreign;
mod ignored;
pub(crate) mod objects;
mod status;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rulekeep_core::effect::Op;
use rulekeep_core::glob::{Glob, IgnoreRules};
use rulekeep_store::{Git, Repo, at_once};
use serde::{Deserialize, Serialize};

use crate::{Result, refused};
pub(crate) use foreign::{Foreign, Start};
use objects::tree_diff;
use status::Status;

/// A file name as git has it, which need not be UTF-8.
pub(crate) type Name = Vec<u8>;

/// A file's mode and content, as git names them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub mode: u32,
    /// Empty for a new file that nobody has needed to read.
    pub id: String,
}

impl Version {
    pub const LINK: u32 = 0o120_000;
    pub const SUBMODULE: u32 = 0o160_000;

    /// From the fields of git's raw output; `None` for a file that is absent.
    fn parse(mode: &[u8], id: &[u8]) -> Option<Self> {
        let mode = u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok().filter(|mode| *mode != 0)?;
        Some(Self { mode, id: String::from_utf8_lossy(id).into_owned() })
    }

    fn is_empty_file(&self) -> bool {
        // The empty blob, in SHA-1 and in SHA-256.
        self.id.starts_with("e69de29bb2d1d6434b8b29ae775ad8c2")
            || self.id.starts_with("473a0f4c3be8a93681a267e3b1e9a7dc")
    }
}

/// One path that differs.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub name: Name,
    pub before: Option<Version>,
    /// In the index.
    pub staged: Option<Version>,
    /// In the worktree, or in the index when only that is looked at.
    pub now: Option<Version>,
    /// The change is in the index alone.
    pub only_staged: bool,
    pub unmerged: bool,
}

impl Change {
    pub fn path(&self) -> String {
        String::from_utf8_lossy(&self.name).into_owned()
    }

    /// The version that is judged.
    pub fn after(&self) -> Option<&Version> {
        if self.only_staged { self.staged.as_ref() } else { self.now.as_ref() }
    }

    pub fn op(&self) -> Op {
        match (&self.before, self.after()) {
            (None, _) => Op::Create,
            (_, None) => Op::Delete,
            (Some(before), Some(after)) if after.is_empty_file() && !before.is_empty_file() => Op::Delete,
            _ => Op::Modify,
        }
    }

    pub fn is_submodule(&self) -> bool {
        self.before.iter().chain(self.after()).any(|version| version.mode == Version::SUBMODULE)
    }
}

/// What to compare.
#[derive(Default)]
pub(crate) struct Comparison<'a> {
    /// A commit or tree; `None` is HEAD.
    pub base: Option<&'a str>,
    /// Look at the index and not at the worktree.
    pub staged_only: bool,
    /// Staged versions and dirty submodules that were there from the start, and so are no change.
    pub from_start: &'a [(String, Option<Version>)],
    /// Paths that no self-ignoring folder may hide.
    pub guarded: &'a [Glob],
}

/// The changes, with the files that git tracks.
pub(crate) struct Diff<'a> {
    repo: &'a Repo,
    pub git: Git<'a>,
    pub changes: Vec<Change>,
    staged_only: bool,
    status: Status,
    /// Untracked files, whether or not they are changes.
    untracked: Vec<Name>,
}

/// Git in this worktree, or else why there is no diff to look at.
pub(crate) fn git_of(repo: &Repo) -> Result<Git<'_>> {
    let cure = "Run `git init` and commit your files, or give `rulekeep check` a patch with --diff.";
    repo.git().ok_or_else(|| refused(format!("{} is not in a git repository. {cure}", repo.root().display())))
}

impl<'a> Diff<'a> {
    pub fn take(repo: &'a Repo, comparison: &Comparison) -> Result<Self> {
        let git = git_of(repo)?;
        let since_base = |base| {
            tree_diff(git, base, "HEAD").or_else(|error| match git.commit("HEAD") {
                None => tree_diff(git, base, &objects::empty_tree(git)?),
                Some(_) => Err(error),
            })
        };
        let (status, shifts) = at_once(
            || Status::take(repo, comparison.staged_only),
            || comparison.base.map(since_base).transpose(),
        );
        let (mut status, shifts) = (status?, shifts?.unwrap_or_default());
        // For each path, its version at the base and at HEAD.
        let mut committed: BTreeMap<_, _> =
            shifts.into_iter().map(|shift| (shift.name, (shift.old, shift.new))).collect();
        let at_base = |name: &Name| committed.get(name).is_some_and(|(old, _)| old.is_some());
        let base = comparison.base.or(status.head.as_deref()).map(str::to_owned);
        let is_edited = committed.keys().any(|name| ignored::is_ignore_file(name));
        ignored::apply_baseline_rules(
            repo,
            &mut status,
            base.as_deref(),
            is_edited,
            comparison.guarded,
            &at_base,
        )?;

        let untracked = status
            .entries
            .iter()
            .filter(|(_, entry)| entry.index.is_none())
            .map(|(name, _)| name.clone())
            .collect();
        let mut changes = Vec::new();
        for (name, entry) in std::mem::take(&mut status.entries) {
            let before = committed.remove(&name).map_or(entry.head, |(old, _)| old);
            let (staged, now, unmerged) = (entry.index, entry.now, entry.unmerged);
            changes.push(Change { name, before, staged, now, only_staged: false, unmerged });
        }
        let as_at_head = |(name, (before, head)): (Name, (_, Option<Version>))| Change {
            name,
            before,
            staged: head.clone(),
            now: head,
            only_staged: false,
            unmerged: false,
        };
        changes.extend(committed.into_iter().map(as_at_head));
        changes.sort_by(|a, b| a.name.cmp(&b.name));

        let mut diff = Self { repo, git, changes, staged_only: comparison.staged_only, status, untracked };
        diff.identify(|change| change.before.is_some() || change.is_submodule(), false)?;
        diff.changes.retain_mut(|change| {
            let was_there = |version: &Option<Version>| {
                let is_it = |(path, known): &(String, Option<Version>)| {
                    path.as_bytes() == change.name && known == version
                };
                *version == change.before || comparison.from_start.iter().any(is_it)
            };
            let is_dirty_submodule = change.is_submodule() && was_there(&change.now);
            let in_worktree = change.now != change.before && !is_dirty_submodule;
            // A file that has only left the index is still there.
            let in_index = change.staged.is_some() && !was_there(&change.staged);
            change.only_staged = !in_worktree;
            in_worktree || in_index
        });
        Ok(diff)
    }

    /// The commit that is checked out.
    pub fn head(&self) -> Option<&str> {
        self.status.head.as_deref()
    }

    /// Every path that git knows of, and the changed ones.
    pub fn known_paths(&self) -> Vec<&str> {
        let changed = self.changes.iter().map(|change| change.name.as_slice());
        let ignored = self.status.ignored.iter().chain(&self.untracked).map(Vec::as_slice);
        self.status
            .tracked()
            .chain(ignored)
            .chain(changed)
            .filter_map(|name| str::from_utf8(name).ok())
            .collect()
    }

    /// The ignored files that one of the globs is aimed at. Other ignored folders are not walked.
    pub fn aimed_at_ignored(&self, globs: &[Glob]) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for name in &self.status.ignored {
            let entry = String::from_utf8_lossy(name);
            let aimed: Vec<&Glob> = globs
                .iter()
                .filter(|glob| entry.split('/').any(|part| !part.is_empty() && glob.names(part, false)))
                .collect();
            let is_wanted = |path: &str| {
                let is_named = |glob: &Glob| {
                    rulekeep_core::glob::by_product_name(path).is_none_or(|cache| glob.names(cache, false))
                };
                aimed.iter().any(|glob| {
                    is_named(glob)
                        && if path.ends_with('/') {
                            glob.may_match_under(path)
                        } else {
                            glob.matches(path, false)
                        }
                })
            };
            let files = ignored::files_under(self.repo.root(), name.clone(), |path| !is_wanted(path))?;
            found.extend(files.into_iter().filter_map(|file| String::from_utf8(file).ok()));
        }
        Ok(found)
    }

    pub fn file(&self, name: &[u8]) -> PathBuf {
        self.repo.root().join(OsStr::from_bytes(name))
    }

    /// Gives the chosen worktree files their ids. With `store`, git also keeps their content.
    pub fn identify(&mut self, chosen: impl Fn(&Change) -> bool, store: bool) -> Result<()> {
        let root = self.repo.root();
        let is_due = |change: &&mut Change| {
            chosen(change)
                && change
                    .now
                    .as_ref()
                    .is_some_and(|now| now.id.is_empty() || (store && change.now != change.staged))
        };
        let due = self.changes.iter_mut().filter(is_due);
        objects::identify(
            self.git,
            root,
            due.filter_map(|change| Some((change.name.as_slice(), change.now.as_mut()?))).collect(),
            store,
        )
    }

    /// The bytes before and after, for each of these changes.
    pub fn contents(&self, changes: &[&Change]) -> Result<Vec<[Vec<u8>; 2]>> {
        let is_on_disk =
            |change: &Change| !self.staged_only && !change.only_staged && change.now != change.staged;
        let in_git = |change: &&Change| {
            [change.before.clone(), change.after().filter(|_| !is_on_disk(change)).cloned()]
        };
        let mut blobs =
            objects::blobs(self.git, &changes.iter().flat_map(in_git).collect::<Vec<_>>())?.into_iter();
        let pair = |change: &&Change| {
            let [before, after] = [(); 2].map(|()| blobs.next().unwrap_or_default());
            let is_file = change.now.as_ref().is_some_and(|now| now.mode < Version::LINK);
            let on_disk = (is_file && is_on_disk(change))
                .then(|| objects::read_file(&self.file(&change.name)))
                .transpose()?;
            Ok([before, on_disk.unwrap_or(after)])
        };
        changes.iter().map(pair).collect()
    }

    /// Leaves out what others' commits brought, and measures the rest from where those left it.
    pub fn set_aside(&mut self, foreign: &Foreign) -> Result<()> {
        self.identify(|change| foreign.versions(&change.name).is_some(), false)?;
        self.changes.retain_mut(|change| {
            let Some(versions) = foreign.versions(&change.name) else { return true };
            let is_theirs =
                change.unmerged || versions.iter().any(|version| version.as_ref() == change.after());
            change.before = versions.first().cloned().flatten();
            !is_theirs
        });
        Ok(())
    }
}

/// The ignore rules as a tree has them, with the user's own.
pub(crate) fn ignore_rules_at(repo: &Repo, tree: Option<&str>) -> Result<IgnoreRules> {
    let (git, mut rules) = (git_of(repo)?, IgnoreRules::default());
    let personal =
        git.line(&["config", "--type=path", "--default=~/.config/git/ignore", "core.excludesFile"]);
    let general = [
        personal.ok().map(|path| repo.root().join(path)),
        repo.common_dir().map(|dir| dir.join("info/exclude")),
    ];
    for bytes in general.into_iter().flatten().filter_map(|path| std::fs::read(path).ok()) {
        rules.add("", &String::from_utf8_lossy(&bytes));
    }
    let Some(tree) = tree else { return Ok(rules) };
    let files = objects::list_tree(git, tree, &[], ignored::is_ignore_file)?;
    let texts =
        objects::blobs(git, &files.iter().map(|(_, version)| Some(version.clone())).collect::<Vec<_>>())?;
    for ((name, _), text) in files.iter().zip(texts) {
        rules.add(
            String::from_utf8_lossy(name).trim_end_matches(".gitignore"),
            &String::from_utf8_lossy(&text),
        );
    }
    Ok(rules)
}
