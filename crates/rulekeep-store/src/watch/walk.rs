//! Listing the files that rules care about, and no others.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;

use rulekeep_core::glob::{Glob, is_by_product, is_within};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Ignores;
use crate::Repo;

/// With this many folders waiting, more threads repay their start.
const WIDE: usize = 24;

/// The part of a worktree that is looked at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// Files that match one of these, ignored or not.
    pub globs: Vec<Glob>,
    /// And every file that is neither ignored nor a by-product.
    pub everything: bool,
}

/// A file or symlink on disk.
#[derive(Debug)]
pub(crate) struct Found {
    pub path: String,
    /// Changes whenever the file does.
    pub stamp: u64,
    /// As git writes it.
    pub mode: u32,
    pub size: u64,
}

impl Found {
    fn new(path: String, entry: &Metadata) -> Self {
        let executable = if entry.mode() & 0o100 == 0 { 0o100644 } else { 0o100755 };
        let mode = if entry.is_symlink() { super::versions::SYMLINK } else { executable };
        Self { path, stamp: stamp(entry), mode, size: entry.len() }
    }
}

/// Includes the change time, which a program cannot set back.
pub(super) fn stamp(entry: &Metadata) -> u64 {
    let times =
        [entry.mtime(), entry.mtime_nsec(), entry.ctime(), entry.ctime_nsec()].map(|time| time as u64);
    let rest = [entry.len(), entry.ino(), entry.mode().into(), 0];
    xxh3_64([times, rest].map(|words| words.map(u64::to_le_bytes)).as_flattened().as_flattened())
}

impl Reach {
    /// Whether it takes in all that `other` does.
    pub(super) fn covers(&self, other: &Self) -> bool {
        (self.everything || !other.everything) && other.globs.iter().all(|glob| self.globs.contains(glob))
    }

    pub(super) fn extend(&mut self, other: &Self) {
        let new: Vec<_> = other.globs.iter().filter(|glob| !self.globs.contains(glob)).cloned().collect();
        self.globs.extend(new);
        self.everything |= other.everything;
    }

    /// The fewest paths under which all of it lies; `""` is the whole worktree.
    pub(crate) fn roots(&self) -> Vec<&str> {
        let mut roots: Vec<_> =
            self.globs.iter().map(Glob::literal_prefix).chain(self.everything.then_some("")).collect();
        roots.sort_unstable_by_key(|root| root.len());
        roots.into_iter().fold(Vec::new(), |mut kept, root| {
            if !kept.iter().any(|above| is_within(root, above)) {
                kept.push(root);
            }
            kept
        })
    }
}

/// A walk over one worktree. Symlinks are listed, never followed.
pub(crate) struct Walk<'a> {
    pub repo: &'a Repo,
    pub reach: &'a Reach,
    pub ignores: &'a Ignores,
    pub fold_case: bool,
}

impl Walk<'_> {
    /// The files in reach at or under these paths, in no order.
    pub fn under(&self, roots: &[&str]) -> Vec<Found> {
        let (mut found, mut waiting) = (Vec::new(), std::collections::VecDeque::new());
        for root in roots {
            match fs::symlink_metadata(self.repo.root().join(root)) {
                Ok(entry) if entry.is_dir() => waiting.push_back(root.to_string()),
                Ok(entry) if self.takes(root) => found.push(Found::new(root.to_string(), &entry)),
                _ => {}
            }
        }
        while waiting.len() < WIDE {
            let Some(folder) = waiting.pop_front() else { return found };
            waiting.extend(self.list(&folder, &mut found));
        }
        let waiting = Mutex::new(waiting);
        let work = || {
            let (mut found, mut own) = (Vec::new(), Vec::new());
            while let Some(folder) = own.pop().or_else(|| waiting.lock().ok()?.pop_front()) {
                own.extend(self.list(&folder, &mut found));
            }
            found
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        std::thread::scope(|scope| {
            let start = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..threads).filter_map(start).collect();
            found.extend(work());
            found.extend(others.into_iter().flat_map(|other| other.join().unwrap_or_default()));
        });
        found
    }

    /// Whether a file is in reach.
    pub fn takes(&self, path: &str) -> bool {
        let ordinary = || !is_by_product(path) && !self.ignores.is_ignored(path, false);
        (self.reach.everything && ordinary())
            || self.reach.globs.iter().any(|glob| glob.matches(path, self.fold_case))
    }

    /// Adds a folder's files to `found`, and returns the folders in it that are worth entering.
    fn list(&self, folder: &str, found: &mut Vec<Found>) -> Vec<String> {
        let mut folders = Vec::new();
        for entry in fs::read_dir(self.repo.root().join(folder)).into_iter().flatten().flatten() {
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            let name = name.to_string_lossy();
            let path = if folder.is_empty() { name.to_string() } else { [folder, "/", &name].concat() };
            if name == ".git" {
                continue;
            } else if kind.is_dir() {
                folders.extend(self.enters(&path, folder).then_some(path));
            } else if (kind.is_file() || kind.is_symlink()) && self.takes(&path) {
                found.extend(entry.metadata().ok().map(|metadata| Found::new(path, &metadata)));
            }
        }
        folders
    }

    fn enters(&self, folder: &str, parent: &str) -> bool {
        let Reach { globs, everything } = self.reach;
        if !everything && !globs.iter().any(|glob| glob.may_match_under(folder)) {
            return false;
        }
        let inside = |folder: &str| format!("{folder}/\u{1}").trim_start_matches('/').to_owned();
        let passed_over =
            |folder: &str| is_by_product(&inside(folder)) || self.ignores.is_ignored(folder, true);
        let takes_all = |glob: &Glob, folder: &str| glob.matches(&inside(folder), self.fold_case);
        let aimed_here = |glob: &Glob| {
            let named = glob.literal_prefix();
            is_within(named, folder)
                || (!named.is_empty() && is_within(folder, named) && passed_over(named))
                || (takes_all(glob, folder) && (!takes_all(glob, parent) || passed_over(parent)))
        };
        (!passed_over(folder) || globs.iter().any(aimed_here))
            && !self.is_apart(&self.repo.root().join(folder))
    }

    /// The state folder and the repository's other worktrees are not this worktree's files.
    fn is_apart(&self, folder: &Path) -> bool {
        let state = self.repo.state_dir();
        folder == state || Repo::worktree_at(folder).is_some_and(|other| other.state_dir() == state)
    }
}
