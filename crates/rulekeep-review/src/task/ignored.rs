//! Ignored files that a rule is aimed at, such as `.env`. Git has no baseline for them, so a task
//! keeps their digests. Their content, which may be secret, is never stored.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hasher;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rulekeep_core::effect::{FileEffect, Op};
use rulekeep_core::glob::Glob;
use rulekeep_store::Repo;
use rulekeep_store::ledger::ActiveTask;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::diff::{Diff, ignore_rules_at};

/// The aimed-at ignored files at a task's start.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ignored {
    /// A rule that is added later has no baseline, and so is left to the gate.
    globs: Vec<Glob>,
    files: BTreeMap<String, Mark>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Mark {
    /// Size and change time, which spare reading a file that nobody has touched.
    stamp: (u64, i64, i64),
    digest: Option<u64>,
}

fn stamp(path: &Path) -> (u64, i64, i64) {
    path.symlink_metadata().map(|entry| (entry.len(), entry.ctime(), entry.ctime_nsec())).unwrap_or_default()
}

/// `None` for a file that cannot be read.
fn digest(path: &Path) -> Option<u64> {
    let (mut hasher, mut buffer) = (xxhash_rust::xxh3::Xxh3::new(), vec![0; 1 << 16]);
    if let Ok(target) = path.read_link() {
        hasher.write(target.as_os_str().as_bytes());
        return Some(hasher.finish());
    }
    let mut file = path.is_file().then(|| std::fs::File::open(path).ok())??;
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(hasher.finish()),
            count => hasher.write(&buffer[..count]),
        }
    }
}

impl Ignored {
    pub fn take(diff: &Diff, guarded: &[Glob]) -> Result<Self> {
        let mark = |path: String| {
            let file = diff.file(path.as_bytes());
            (path, Mark { stamp: stamp(&file), digest: digest(&file) })
        };
        Ok(Self {
            files: diff.aimed_at_ignored(guarded)?.into_iter().map(mark).collect(),
            globs: guarded.to_vec(),
        })
    }

    /// How these files have changed since, less what the hooks saw happen outside any agent's call.
    pub fn changes(&self, repo: &Repo, task: &ActiveTask, diff: &Diff) -> Result<Vec<FileEffect>> {
        let now: BTreeSet<String> = diff.aimed_at_ignored(&self.globs)?.into_iter().collect();
        let created = now
            .iter()
            .filter(|path| !self.files.contains_key(*path))
            .map(|path| FileEffect::new(Op::Create, path));
        let changed = self.files.iter().filter_map(|(path, mark)| {
            let file = diff.file(path.as_bytes());
            let op = if file.symlink_metadata().is_ok() { Op::Modify } else { Op::Delete };
            (stamp(&file) != mark.stamp && digest(&file) != mark.digest).then(|| FileEffect::new(op, path))
        });
        let mut files: Vec<FileEffect> = created.chain(changed).collect();
        if !files.is_empty() {
            let (rules, users) =
                (ignore_rules_at(repo, task.baseline.as_deref())?, super::unattributed(repo, task));
            let in_diff: BTreeSet<String> = diff.changes.iter().map(|change| change.path()).collect();
            files.retain(|file| !users.contains(&file.path) && !in_diff.contains(&file.path));
            files.iter_mut().for_each(|file| file.mark_ignored(&rules));
            files.retain(|file| !file.is_work());
        }
        Ok(files)
    }
}
