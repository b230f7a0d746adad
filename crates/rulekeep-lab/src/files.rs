//! Folders of files, with errors that name the path.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Error, Result};

/// For `map_err`.
pub(crate) fn at(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Io { path: path.as_ref().into(), source }
}

/// What a folder holds, in order; nothing if it is not there.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(at(folder))?,
    };
    let mut paths =
        entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>().map_err(at(folder))?;
    paths.sort();
    Ok(paths)
}

/// The files and links under a folder, relative to it, without git's folder.
pub(crate) fn walk(root: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in list(&folder)?.into_iter().filter(|path| !path.ends_with(".git")) {
            if path.is_dir() && !path.is_symlink() {
                folders.push(path);
            } else {
                found.extend(path.strip_prefix(root).map(Path::to_owned));
            }
        }
    }
    found.sort();
    Ok(found)
}

/// Copies what [`walk`] finds, with modes and links.
pub(crate) fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for name in walk(from)? {
        let (source, target) = (from.join(&name), to.join(&name));
        make_parent(&target)?;
        #[cfg(unix)]
        if let Ok(link) = fs::read_link(&source) {
            std::os::unix::fs::symlink(link, &target).map_err(at(&target))?;
            continue;
        }
        fs::copy(&source, &target).map_err(at(&source))?;
    }
    Ok(())
}

pub(crate) fn make_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).map_err(at(parent)))
}

/// Whether a path stays under the folder that it starts from.
pub(crate) fn stays_inside(path: &str) -> bool {
    use std::path::Component::{CurDir, Normal};
    Path::new(path).components().all(|part| matches!(part, Normal(_) | CurDir))
}
