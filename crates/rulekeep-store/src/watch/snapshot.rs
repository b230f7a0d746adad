//! The watched files as last seen: a line of JSON, then one record per file.
//!
//! When nothing has changed, the first line is all that is read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use rulekeep_core::glob::Glob;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::history::GitState;
use super::versions::{self, Version};
use super::walk::{Found, Reach, Walk};
use super::{Ignores, Shift};
use crate::{Git, Repo, Result, at_once, atomic};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub reach: Reach,
    pub ignores: Ignores,
    pub git: GitState,
    /// Of every path and stamp.
    pub sum: u64,
}

#[derive(Debug)]
pub(super) struct Snapshot {
    pub header: Header,
    /// Open at the first record, until they are needed.
    unread: Option<BufReader<File>>,
    /// `STAMP MODE ID PATH\0` each.
    records: String,
}

/// A file in the snapshot.
pub(super) struct Record<'a> {
    pub path: &'a str,
    stamp: &'a str,
    mode: &'a str,
    pub id: &'a str,
}

impl Record<'_> {
    pub fn version(&self) -> Option<Version> {
        Version::from_git(self.mode, self.id)
    }
}

/// The paths as git wants them: none at all for the whole worktree.
pub(super) fn pathspecs<'a>(roots: &'a [&'a str]) -> &'a [&'a str] {
    if roots.contains(&"") { &[] } else { roots }
}

fn file_path(repo: &Repo) -> PathBuf {
    repo.worktree_state_dir().join("snapshot")
}

fn sum(files: &[Found]) -> u64 {
    files.iter().fold(0, |sum, file| sum.wrapping_add(xxh3_64_with_seed(file.path.as_bytes(), file.stamp)))
}

fn push(records: &mut String, file: &Found, id: &str) {
    let _ = write!(records, "{:x} {:o} {id} {}\0", file.stamp, file.mode, file.path);
}

impl Snapshot {
    pub fn open(repo: &Repo) -> Option<Self> {
        let mut reader = BufReader::new(File::open(file_path(repo)).ok()?);
        let mut line = String::new();
        reader.read_line(&mut line).ok()?;
        Some(Self { header: serde_json::from_str(&line).ok()?, unread: Some(reader), records: String::new() })
    }

    /// Takes a new baseline. Git's index names the clean files, so only the others are read.
    pub fn take(repo: &Repo, reach: Reach, secret: &[Glob]) -> Result<Self> {
        let roots = reach.roots();
        let list = |args: &[&str]| {
            let records = |git: Git| git.records(&[args, &["--"], pathspecs(&roots)].concat());
            repo.git().map_or(Ok(Vec::new()), records)
        };
        let status = [
            "status",
            "--porcelain",
            "-z",
            "-uall",
            "--ignored=matching",
            "--no-renames",
            "--ignore-submodules",
        ];
        let ((tracked, status), (ignores, git)) = at_once(
            || at_once(|| list(&["ls-files", "-svz"]), || list(&status)),
            || at_once(|| Ignores::ask_git(repo, &roots), || GitState::take(repo)),
        );
        let (tracked, status) = (tracked?, status?);
        let dirty: HashSet<_> = status.iter().filter_map(|record| record.get(3..)).collect();
        let tracked = tracked.iter().filter_map(|record| record.split_once('\t'));
        let listed = tracked.clone().map(|(_, path)| path).chain(dirty.iter().copied());
        let ignores = ignores?.with_files(repo, &roots, listed);
        // Any tag but `H` marks a file whose changes git has been told not to notice.
        let clean: HashMap<_, _> = tracked
            .filter(|(fields, path)| fields.starts_with('H') && !dirty.contains(path))
            .filter_map(|(fields, path)| Some((path, fields.split(' ').nth(2)?)))
            .collect();

        let files =
            Walk { repo, reach: &reach, ignores: &ignores, fold_case: repo.folds_case() }.under(&roots);
        let (mut records, mut unnamed) = (String::new(), Vec::new());
        for file in &files {
            match clean.get(file.path.as_str()) {
                Some(id) => push(&mut records, file, id),
                None => unnamed.push(file),
            }
        }
        for (file, version) in unnamed.iter().zip(versions::take(repo, &unnamed, secret)?) {
            push(&mut records, file, &version.id);
        }
        let header = Header { reach, ignores, git, sum: sum(&files) };
        Ok(Self { header, unread: None, records })
    }

    pub fn walk<'a>(&'a self, repo: &'a Repo) -> Walk<'a> {
        Walk { repo, reach: &self.header.reach, ignores: &self.header.ignores, fold_case: repo.folds_case() }
    }

    /// Brings the records up to date. `None` when no file was so much as touched.
    pub fn refresh(&mut self, repo: &Repo, secret: &[Glob]) -> Result<Option<Vec<Shift>>> {
        let files = self.walk(repo).under(&self.header.reach.roots());
        if sum(&files) == self.header.sum {
            return Ok(None);
        }
        let mut old: HashMap<_, _> = self.records().map(|record| (record.path, record)).collect();
        let (mut records, mut touched, mut before) = (String::new(), Vec::new(), Vec::new());
        for file in &files {
            match old.remove(file.path.as_str()) {
                Some(record) if u64::from_str_radix(record.stamp, 16) == Ok(file.stamp) => {
                    records.extend([record.stamp, " ", record.mode, " ", record.id, " ", record.path, "\0"]);
                }
                record => {
                    touched.push(file);
                    before.push(record.and_then(|record| record.version()));
                }
            }
        }
        let gone = |(path, record): (&str, Record)| Shift {
            path: path.into(),
            before: record.version(),
            after: None,
        };
        let mut shifts: Vec<_> = old.into_iter().map(gone).collect();
        for ((file, before), after) in touched.iter().zip(before).zip(versions::take(repo, &touched, secret)?)
        {
            push(&mut records, file, &after.id);
            if before.as_ref() != Some(&after) {
                shifts.push(Shift { path: file.path.clone(), before, after: Some(after) });
            }
        }
        shifts.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        (self.records, self.header.sum) = (records, sum(&files));
        Ok(Some(shifts))
    }

    pub fn load(&mut self) {
        if let Some(mut reader) = self.unread.take() {
            let _ = reader.read_to_string(&mut self.records);
        }
    }

    fn records(&mut self) -> impl Iterator<Item = Record<'_>> {
        self.load();
        self.loaded()
    }

    pub fn loaded(&self) -> impl Iterator<Item = Record<'_>> {
        self.records.split_terminator('\0').filter_map(|record| {
            let mut fields = record.splitn(4, ' ');
            Some(Record {
                stamp: fields.next()?,
                mode: fields.next()?,
                id: fields.next()?,
                path: fields.next()?,
            })
        })
    }

    /// The versions of the chosen files.
    pub fn versions(&mut self, chosen: impl Fn(&str) -> bool) -> BTreeMap<String, Version> {
        let records = self.records().filter(|record| chosen(record.path));
        records.filter_map(|record| Some((record.path.to_owned(), record.version()?))).collect()
    }

    pub fn save(&mut self, repo: &Repo) -> Result<()> {
        self.load();
        let header = serde_json::to_string(&self.header).unwrap_or_default();
        atomic::write(&file_path(repo), [&header, "\n", &self.records].concat())
    }
}
