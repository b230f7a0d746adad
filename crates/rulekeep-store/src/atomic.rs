//! Files that are whole or not there, whenever the process is killed.

use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{At, Result};

/// Replaces a file in one step, making its folder if need be. Its mode is kept, and a symlink stays one.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    static WRITES: AtomicU32 = AtomicU32::new(0);
    let target = if path.is_symlink() { path.canonicalize().at(path)? } else { path.into() };
    let count = WRITES.fetch_add(1, Ordering::Relaxed);
    let draft = target.with_file_name(format!(".rulekeep-{}-{count}.tmp", std::process::id()));
    let mut file = open(&draft, File::options().write(true).create(true).truncate(true))?;
    // The mode comes first, so that a private file's content is never open to others.
    let written = fs::metadata(&target)
        .map_or(Ok(()), |old| file.set_permissions(old.permissions()))
        .and_then(|()| file.write_all(contents.as_ref()))
        .and_then(|()| fs::rename(&draft, &target));
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written.at(path)
}

/// [`write`] for JSON that people may read.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, serde_json::to_string_pretty(value).at(path)? + "\n")
}

/// A file's bytes, or `None` if it is not there.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).at(path),
    }
}

/// A JSON file that can be made again, so a damaged one counts as absent.
pub fn read_cache<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_str(&fs::read_to_string(path).ok()?).ok()
}

/// Opens a file, making its folder only when that turns out to be missing.
pub(crate) fn open(path: &Path, options: &OpenOptions) -> Result<File> {
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).at(folder)?;
            options.open(path).at(path)
        }
        (opened, _) => opened.at(path),
    }
}

/// Makes a folder that only its owner can enter.
pub(crate) fn make_private(folder: &Path) -> Result<()> {
    if let Some(parent) = folder.parent() {
        fs::create_dir_all(parent).at(parent)?;
    }
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).at(folder)
}
