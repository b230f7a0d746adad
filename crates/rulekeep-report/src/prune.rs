//! Removing old runs. Nothing else ever removes one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rulekeep_core::journal::{Event, HEADER_FILE, TRACE_FILE};
use rulekeep_store::watch::Changes;
use rulekeep_store::{Lock, Repo};
use serde::Serialize;

use crate::error::{Error, InFile};
use crate::run::{Run, last_active};

/// A run with an event this recent may still be going, unless it has ended.
const STILL_GOING: Duration = Duration::from_secs(3600);

/// Which runs are old. A run must meet both conditions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// Its last event came before this.
    pub before: Option<SystemTime>,
    /// It is not among this many latest runs.
    pub keep: usize,
    /// Also a run that left a rule broken, whose journal may hold the only way to restore the files.
    pub broken_too: bool,
}

/// What is to be done with one old run.
#[derive(Clone, Debug, Serialize)]
pub struct Old {
    /// The name of its folder.
    pub run_id: String,
    /// What it takes on disk.
    pub bytes: u64,
    /// Why it stays all the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spared: Option<&'static str>,
    #[serde(skip)]
    folder: PathBuf,
}

/// The old runs directly in a folder, oldest first. Links and whatever is no run of rulekeep's are left alone.
pub fn old_runs(runs: &Path, limits: Limits) -> Result<Vec<Old>, Error> {
    let mut dated = Vec::new();
    for entry in
        runs.exists().then(|| std::fs::read_dir(runs)).transpose().in_file(runs)?.into_iter().flatten()
    {
        let folder = entry.in_file(runs)?.path();
        if !folder.is_symlink() && [HEADER_FILE, TRACE_FILE].iter().any(|name| folder.join(name).is_file()) {
            dated.extend(last_active(&folder).map(|active| (active, folder)));
        }
    }
    dated.sort();
    dated.truncate(dated.len().saturating_sub(limits.keep));
    dated.retain(|(active, _)| limits.before.is_none_or(|before| *active < before));
    let old = |(active, folder): (SystemTime, PathBuf)| {
        let read = Run::read(&folder);
        let (is_read, run) = (read.is_ok(), read.unwrap_or_default());
        let imported = run.label("imported").is_some();
        let ended = imported || run.entries.last().is_some_and(|it| it.event == Event::End);
        let spared = if !ended && active.elapsed().ok().is_none_or(|age| age < STILL_GOING) {
            Some("it may still be going")
        } else if !limits.broken_too && !is_read {
            Some("it cannot be read, and may have left a rule broken")
        } else if !limits.broken_too && !imported && run.violations.iter().any(|it| it.settled.is_none()) {
            Some("it left a rule broken")
        } else {
            None
        };
        Old {
            run_id: folder.file_name().unwrap_or_default().to_string_lossy().into(),
            bytes: size(&folder),
            spared,
            folder,
        }
    };
    Ok(dated.into_iter().map(old).collect())
}

impl Old {
    /// Removes the run and the notes on what it changed, unless it is spared.
    pub fn remove(&self, repo: &Repo, _: &Lock) -> Result<(), Error> {
        if self.spared.is_some() {
            return Ok(());
        }
        for file in Changes::files_of(repo, &self.run_id) {
            std::fs::remove_file(&file).in_file(&file)?;
        }
        std::fs::remove_dir_all(&self.folder).in_file(&self.folder)
    }
}

/// Removes the copies of files that no snapshot or run refers to, and says how many bytes they took.
///
/// What a restore or rollback displaced is the user's, and is never removed.
pub fn remove_unused_copies(repo: &Repo, _: &Lock) -> Result<u64, Error> {
    let copies = std::fs::read_dir(repo.state_dir().join("contents")).into_iter().flatten().flatten();
    let mut unused =
        HashMap::<_, _>::from_iter(copies.map(|it| (it.file_name().into_encoded_bytes(), it.path())));
    let mut waiting =
        Vec::from_iter(Some(repo.state_dir().join("worktrees")).filter(|folder| folder.exists()));
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            for entry in std::fs::read_dir(&path).in_file(&path)? {
                waiting.push(entry.in_file(&path)?.path());
            }
        } else {
            let notes = std::fs::read(&path).in_file(&path)?;
            notes
                .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'-')
                .for_each(|id| _ = unused.remove(id));
        }
    }
    let freed = unused.values().map(|copy| size(copy)).sum();
    unused.values().try_for_each(|copy| std::fs::remove_file(copy).in_file(copy))?;
    Ok(freed)
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(entry) if entry.is_dir() => {
            std::fs::read_dir(path).into_iter().flatten().flatten().map(|it| size(&it.path())).sum()
        }
        entry => entry.map_or(0, |entry| entry.len()),
    }
}
