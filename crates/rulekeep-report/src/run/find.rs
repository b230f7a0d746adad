//! Finding run folders.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rulekeep_core::journal::{HEADER_FILE, POLICIES_DIR, RECORD_FILE, TRACE_FILE};

use crate::error::{Error, InFile};
use crate::nemogate::LEDGER_FILE;

/// Sweeps keep runs a few folders down. The limit also ends a loop of symlinks.
const DEEPEST: usize = 6;

/// The layouts of a run folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// rulekeep's journal.
    Rulekeep,
    /// NemoGate's run folder.
    NemoGate,
}

impl Format {
    /// The layout of this folder. One that has lost some of its files is still recognised, so that it can be named.
    pub fn of(folder: &Path) -> Result<Self, Error> {
        Self::guess(folder).ok_or_else(|| {
            Error::in_file(
                folder,
                format_args!("not a run folder: it holds no {HEADER_FILE} or {TRACE_FILE}"),
            )
        })
    }

    fn guess(folder: &Path) -> Option<Self> {
        let has = |name: &str| folder.join(name).exists();
        if has(HEADER_FILE) {
            Some(Self::Rulekeep)
        } else if has(TRACE_FILE) || has(RECORD_FILE) {
            Some(if has(POLICIES_DIR) && !has(LEDGER_FILE) { Self::Rulekeep } else { Self::NemoGate })
        } else {
            None
        }
    }
}

/// The folder itself if it is a run, or else the runs under it, in order of name.
pub fn find_runs(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut found = Vec::new();
    if Format::guess(folder).is_some() {
        found.push(folder.into());
    } else {
        walk(folder, DEEPEST, &mut found)?;
    }
    found.sort();
    Ok(found)
}

fn walk(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<(), Error> {
    for entry in std::fs::read_dir(folder).in_file(folder)? {
        let path = entry.in_file(folder)?.path();
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".draft-")) {
            continue;
        }
        if Format::guess(&path).is_some() {
            found.push(path);
        } else if depth > 1 && path.is_dir() && walk(&path, depth - 1, found).is_err() {
            // It may be a run that we may not open: whoever reads it will name it, and go on.
            found.push(path);
        }
    }
    Ok(())
}

/// When a run last had an event. Copying a run makes its files young, so the trace's own word counts too.
pub fn last_active(folder: &Path) -> Option<SystemTime> {
    let trace = folder.join(TRACE_FILE);
    let written = [&trace, folder].iter().find_map(|path| path.metadata().ok()?.modified().ok())?;
    Some(last_event(&trace).map_or(written, |at| at.min(written)))
}

fn last_event(trace: &Path) -> Option<SystemTime> {
    #[derive(serde::Deserialize)]
    struct Dated {
        at: u64,
    }
    const TAIL: u64 = 16 << 10;
    let (mut file, mut tail) = (std::fs::File::open(trace).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    let last =
        tail.rsplit(|byte| *byte == b'\n').find_map(|line| serde_json::from_slice::<Dated>(line).ok())?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(last.at)).filter(|_| last.at > 0)
}
