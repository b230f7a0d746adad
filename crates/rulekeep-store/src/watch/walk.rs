//! Listing the files that rules care about, and no others.

use std::collections::VecDeque;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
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

/// A folder that waits to be listed, with what its entries inherit.
struct Folder {
    path: String,
    /// An ignore rule matches it or a folder above it.
    ignored: bool,
    by_product: bool,
}

impl Walk<'_> {
    /// The files in reach at or under these paths, in no order.
    pub fn under(&self, roots: &[&str]) -> Vec<Found> {
        let (mut found, mut waiting) = (Vec::new(), VecDeque::new());
        for root in roots {
            let path = root.to_string();
            match fs::symlink_metadata(self.repo.root().join(root)) {
                Ok(entry) if entry.is_dir() => {
                    waiting.push_back(Folder {
                        ignored: self.ignores.matches(root),
                        by_product: is_by_product(root),
                        path,
                    });
                }
                Ok(entry) if self.takes(root) => found.push(Found::new(path, &entry)),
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
    fn list(&self, folder: &Folder, found: &mut Vec<Found>) -> Vec<Folder> {
        let on_disk = self.repo.root().join(&folder.path);
        let globs: Vec<_> =
            self.reach.globs.iter().filter(|glob| glob.may_match_under(&folder.path)).collect();
        let (mut folders, start) = (Vec::new(), found.len());
        if on_disk == self.repo.state_dir() {
            return folders;
        }
        for entry in fs::read_dir(&on_disk).into_iter().flatten().flatten() {
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            let name = name.to_string_lossy();
            if name == ".git" {
                // The repository's other worktrees are not this one's files.
                let is_ours = |other: Repo| other.state_dir() == self.repo.state_dir();
                if !folder.path.is_empty() && Repo::worktree_at(&on_disk).is_some_and(is_ours) {
                    found.truncate(start);
                    return Vec::new();
                }
                continue;
            }
            let path =
                if folder.path.is_empty() { name.to_string() } else { [&folder.path, "/", &name].concat() };
            let ignored = || folder.ignored || self.ignores.matches_entry(&path, kind.is_dir());
            let by_product = || folder.by_product || is_by_product(&name);
            if kind.is_dir() {
                let inner = Folder { ignored: ignored(), by_product: by_product(), path };
                folders.extend(self.enters(&inner, folder, &globs).then_some(inner));
            } else if kind.is_file() || kind.is_symlink() {
                let ordinary = || !by_product() && (!ignored() || self.ignores.holds_tracked(&path));
                if (self.reach.everything && ordinary())
                    || globs.iter().any(|glob| glob.matches(&path, self.fold_case))
                {
                    found.extend(entry.metadata().ok().map(|metadata| Found::new(path, &metadata)));
                }
            }
        }
        folders
    }

    /// An ignored folder or a cache is entered only for a glob that is aimed at it.
    fn enters(&self, folder: &Folder, parent: &Folder, globs: &[&Glob]) -> bool {
        let mut relevant = globs.iter().filter(|glob| glob.may_match_under(&folder.path));
        if !folder.by_product && (!folder.ignored || self.ignores.holds_tracked(&folder.path)) {
            return self.reach.everything || relevant.next().is_some();
        }
        let takes_all = |glob: &Glob, folder: &Folder| {
            glob.matches(format!("{}/\u{1}", folder.path).trim_start_matches('/'), self.fold_case)
        };
        relevant.any(|glob| {
            let named = glob.literal_prefix();
            is_within(named, &folder.path)
                || is_by_product(named)
                || self.ignores.matches(named)
                || (takes_all(glob, folder)
                    && (!takes_all(glob, parent) || parent.ignored || parent.by_product))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::snapshot::Snapshot;
    use super::*;

    const NAMES: &[&str] = &["a", "b.log", "build", "c.txt", "dist", "é"];
    const LINES: &[&str] =
        &["*.log", "!b.log", "build/", "/dist", "a/**", "a/*/c.txt", "**/é", "[bc].*", "*", "!*/", "d?st"];

    #[test]
    fn a_walk_of_everything_finds_what_git_does() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..25 {
            let folder = tempfile::tempdir().unwrap();
            let mut path = |depth| {
                (0..random.usize(1..=depth))
                    .map(|_| *random.choice(NAMES).unwrap())
                    .collect::<Vec<_>>()
                    .join("/")
            };
            let mut files: Vec<_> = (0..60).map(|_| path(4)).collect();
            files.extend([".gitignore".into(), path(1) + "/.gitignore", path(2) + "/.gitignore"]);
            for file in files.iter().rev() {
                let lines: Vec<_> = (0..3).map(|_| *random.choice(LINES).unwrap()).collect();
                // A name that is a folder already cannot also be a file.
                let _ = crate::atomic::write(&folder.path().join(file), lines.join("\n"));
            }
            let git = crate::Git::new(folder.path());
            git.run(&["init", "-q"]).unwrap();
            let _ = git.run(&["add", "-f", &files[0]]);

            let repo = Repo::discover(folder.path()).unwrap();
            let snapshot = Snapshot::take(&repo, Reach { globs: Vec::new(), everything: true }, &[]).unwrap();
            let found: BTreeSet<_> = snapshot.loaded().map(|record| record.path.to_owned()).collect();
            assert_eq!(
                found,
                git.records(&["ls-files", "-zco", "--exclude-standard"]).unwrap().into_iter().collect()
            );
        }
    }
}
