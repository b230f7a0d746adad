//! Naming a file's content as git would, and keeping the content that git does not have.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use rulekeep_core::glob::Glob;
use serde::{Deserialize, Serialize};

use super::walk::Found;
use crate::{Git, Repo, Result, atomic, digest};

pub(super) const SYMLINK: u32 = 0o120000;
/// Larger files are told apart by their stamp, and cannot be restored.
const LARGEST_FILE: u64 = 32 << 20;
/// What one look copies at most, so that a rule on a build folder cannot fill the disk.
const MOST_BYTES: u64 = 128 << 20;
const MOST_FILES: usize = 5_000;
/// Paths per git command, well inside every system's limit on arguments.
const PATHS_PER_COMMAND: usize = 500;

/// One state of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// Git's id of the content, where git is there to say.
    pub id: String,
    /// As git writes it.
    pub mode: u32,
}

/// Files by path; one that is missing does not exist there.
pub(super) type Versions = BTreeMap<String, Version>;

impl Version {
    /// Reads git's `MODE` and `ID` fields; `None` for its way of saying that there is no file.
    pub(super) fn from_git(mode: &str, id: &str) -> Option<Self> {
        u32::from_str_radix(mode, 8).ok().filter(|mode| *mode != 0).map(|mode| Self { id: id.into(), mode })
    }

    /// The content, from rulekeep's copy or from git.
    pub fn bytes(&self, repo: &Repo, path: &str) -> Option<Vec<u8>> {
        let from_git = || match self.mode {
            SYMLINK => repo.git()?.run(&["cat-file", "blob", &self.id]).ok(),
            _ => repo.git()?.run(&["cat-file", "--filters", &format!("--path={path}"), &self.id]).ok(),
        };
        fs::read(self.copy_path(repo)).ok().or_else(from_git)
    }

    fn copy_path(&self, repo: &Repo) -> PathBuf {
        repo.state_dir().join("contents").join(&self.id)
    }
}

/// The versions of files on disk, in their order. Copies are kept, except of `secret` files.
pub(super) fn take(repo: &Repo, files: &[&Found], secret: &[Glob]) -> Result<Vec<Version>> {
    let plain = |file: &Found| file.mode != SYMLINK && file.size <= LARGEST_FILE;
    let paths: Vec<_> = files.iter().filter(|file| plain(file)).map(|file| file.path.as_str()).collect();
    let mut ids = repo.git().map(|git| hash_files(git, &paths)).unwrap_or_default().into_iter();
    // Asking git costs more than copying a few files.
    let committed = match repo.git() {
        Some(git) if files.len() > 50 => in_commit(git, "HEAD", &paths),
        _ => Versions::new(),
    };
    let (mut bytes_left, mut files_left) = (MOST_BYTES, MOST_FILES);
    let mut versions = Vec::with_capacity(files.len());
    for file in files {
        let read = || read_entry(repo, file).filter(|_| file.size <= LARGEST_FILE);
        let id = match repo.git() {
            Some(_) if plain(file) => ids.next().flatten(),
            Some(git) => {
                read().and_then(|target| first_line(git.feed(&["hash-object", "--stdin"], &target).ok()?))
            }
            None => read().map(digest),
        };
        let version =
            Version { id: id.unwrap_or_else(|| format!("stamp-{:x}", file.stamp)), mode: file.mode };
        let wanted = files_left > 0
            && file.size <= bytes_left
            && committed.get(&file.path) != Some(&version)
            && !secret.iter().any(|glob| glob.matches(&file.path, true))
            && !version.copy_path(repo).exists();
        if let Some(bytes) = wanted.then(read).flatten() {
            atomic::write(&version.copy_path(repo), bytes)?;
            (bytes_left, files_left) = (bytes_left - file.size, files_left - 1);
        }
        versions.push(version);
    }
    Ok(versions)
}

fn read_entry(repo: &Repo, file: &Found) -> Option<Vec<u8>> {
    let path = repo.root().join(&file.path);
    match file.mode {
        SYMLINK => fs::read_link(path).ok().map(|target| target.into_os_string().into_encoded_bytes()),
        _ if file.size <= LARGEST_FILE => fs::read(path).ok(),
        _ => None,
    }
}

fn first_line(output: Vec<u8>) -> Option<String> {
    String::from_utf8(output).ok()?.lines().next().map(String::from)
}

/// One unreadable or vanished file fails the whole command, so the list is halved until it is found.
fn hash_files(git: Git, paths: &[&str]) -> Vec<Option<String>> {
    if paths.is_empty() {
        return Vec::new();
    }
    let quote = |path: &&str| path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let input: String = paths.iter().map(|path| format!("\"{}\"\n", quote(path))).collect();
    match git.feed(&["hash-object", "--stdin-paths"], input.as_bytes()) {
        Ok(output) => String::from_utf8_lossy(&output).lines().map(|id| Some(id.into())).collect(),
        Err(_) if paths.len() == 1 => vec![None],
        Err(_) => paths.chunks(paths.len().div_ceil(2)).flat_map(|half| hash_files(git, half)).collect(),
    }
}

/// These paths as a commit or tree has them. One that does not exist has none of them.
pub(super) fn in_commit(git: Git, revision: &str, paths: &[&str]) -> Versions {
    listing(git, &["ls-tree", "-rz", "--end-of-options", revision], paths, |fields| match fields {
        [mode, _, id] => Version::from_git(mode, id),
        _ => None,
    })
}

/// These paths as they are staged, leaving out those in conflict.
pub(super) fn in_index(git: Git, paths: &[&str]) -> Versions {
    listing(git, &["ls-files", "-sz", "--"], paths, |fields| match fields {
        [mode, id, "0"] => Version::from_git(mode, id),
        _ => None,
    })
}

fn listing(git: Git, args: &[&str], paths: &[&str], read: impl Fn(&[&str]) -> Option<Version>) -> Versions {
    let records =
        paths.chunks(PATHS_PER_COMMAND).flat_map(|some| git.records(&[args, some].concat())).flatten();
    let entry = |record: String| {
        let (fields, path) = record.split_once('\t')?;
        Some((path.to_owned(), read(&fields.split(' ').collect::<Vec<_>>())?))
    };
    records.filter_map(entry).collect()
}
