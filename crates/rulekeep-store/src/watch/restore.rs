//! Taking back an agent's change, after saving what that displaces.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::versions::SYMLINK;
use super::{Activity, Version, Watcher, Window};
use crate::{At, Error, Result, atomic};

/// What a restore did.
#[derive(Debug, Default, serde::Serialize)]
pub struct Restored {
    /// Files that are as they were before the change.
    pub paths: Vec<String>,
    /// Of those, the ones whose change is in a commit. Their undoing is staged.
    pub committed: Vec<String>,
    /// Files left alone, because no copy of their earlier content was kept.
    pub unavailable: Vec<String>,
    /// The folder with what was displaced, if anything was.
    pub saved: Option<PathBuf>,
}

impl Watcher {
    /// Puts doubted files back, in the worktree and in git's index. Commits are left as they are.
    pub fn restore(&mut self, paths: &[&str]) -> Result<Restored> {
        if let Some(operation) = self.repo.operation_under_way() {
            return Err(Error::Refused(format!(
                "A {operation} is under way, and restoring now could drop somebody else's work from it. \
                 Finish or abort the {operation} first."
            )));
        }
        let mut done = Restored::default();
        let mut plan = Vec::new();
        for (path, doubt) in self.changes.doubts().filter(|(path, _)| paths.contains(&path.as_str())) {
            match doubt.target.as_ref().map(|version| (version, version.bytes(&self.repo, path))) {
                Some((_, None)) => done.unavailable.push(path.clone()),
                Some((version, Some(bytes))) => plan.push((path.clone(), Some((version.clone(), bytes)))),
                None => plan.push((path.clone(), None)),
            }
        }
        // Removals come first: one of them may be a symlink or a file where a folder used to be.
        plan.sort_by_key(|(_, target)| target.is_some());

        let shelf =
            self.repo.state_dir().join("saved").join(format!("{}-{}", crate::now(), std::process::id()));
        let in_git = self.left_in_git(paths);
        for (path, target) in &plan {
            let file = self.repo.root().join(path);
            refuse_detour(self.repo.root(), path)?;
            if shelve(&file, &shelf.join(path))? {
                done.saved = Some(shelf.clone());
            }
            match target {
                Some((version, bytes)) => put(&file, version, bytes, self.ignores().is_ignored(path, false))?,
                None => remove(self.repo.root(), &file)?,
            }
            done.paths.push(path.clone());
        }

        let staged: Vec<_> = done.paths.iter().filter(|path| in_git.staged.contains(*path)).collect();
        if let Some(git) = self.repo.git().filter(|_| !staged.is_empty()) {
            let width = git.commit("HEAD").map_or(40, |commit| commit.len());
            let entry = |path: &&String| match in_git.original.get(*path) {
                Some(Version { id, mode }) => format!("{mode:o} {id}\t{path}\0"),
                None => format!("0 {}\t{path}\0", "0".repeat(width)),
            };
            git.feed(
                &["update-index", "-z", "--index-info"],
                staged.iter().map(entry).collect::<String>().as_bytes(),
            )?;
        }
        done.committed = done.paths.iter().filter(|path| in_git.committed.contains(*path)).cloned().collect();

        let own = Window {
            run: self.run.clone(),
            deletes: done.paths.iter().cloned().collect(),
            ended: true,
            ..Window::default()
        };
        Activity::of(&self.repo).open(own)?;
        self.look("")?;
        Ok(done)
    }
}

/// A folder that has become a symlink would lead the write somewhere else.
fn refuse_detour(root: &Path, path: &str) -> Result<()> {
    match Path::new(path).ancestors().skip(1).find(|folder| root.join(folder).is_symlink()) {
        Some(link) => Err(Error::Refused(format!(
            "{} is now a symlink. Move it aside to restore {path}.",
            link.display()
        ))),
        None => Ok(()),
    }
}

/// Says whether there was anything to save.
fn shelve(file: &Path, copy: &Path) -> Result<bool> {
    let Some(entry) = fs::symlink_metadata(file).ok().filter(|entry| !entry.is_dir()) else {
        return Ok(false);
    };
    fs::create_dir_all(copy.parent().unwrap_or(copy)).at(copy)?;
    if entry.is_symlink() {
        std::os::unix::fs::symlink(fs::read_link(file).at(file)?, copy).at(copy)?;
    } else {
        fs::copy(file, copy).and_then(|_| fs::File::open(copy)?.sync_data()).at(copy)?;
    }
    Ok(true)
}

/// Git knows no modes for others, so an ignored file that is gone, such as `.env`, comes back private.
fn put(file: &Path, version: &Version, bytes: &[u8], is_ignored: bool) -> Result<()> {
    match fs::symlink_metadata(file) {
        Ok(entry) if entry.is_dir() => fs::remove_dir(file).at(file)?,
        Ok(entry) if entry.is_symlink() || version.mode == SYMLINK => fs::remove_file(file).at(file)?,
        _ => {}
    }
    if version.mode == SYMLINK {
        fs::create_dir_all(file.parent().unwrap_or(file)).at(file)?;
        return std::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(bytes), file).at(file);
    }
    if is_ignored && !file.exists() {
        atomic::open(file, fs::File::options().write(true).create_new(true).mode(0o600))?;
    }
    atomic::write(file, bytes)?;
    let mode = fs::metadata(file).at(file)?.permissions().mode();
    let mode = if version.mode & 0o100 == 0 { mode & !0o111 } else { mode | (mode & 0o444) >> 2 };
    fs::set_permissions(file, fs::Permissions::from_mode(mode)).at(file)
}

/// Folders that this leaves empty go too, as they do with git.
fn remove(root: &Path, file: &Path) -> Result<()> {
    if fs::symlink_metadata(file).is_ok() {
        fs::remove_file(file).at(file)?;
    }
    let folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
    let _ = folders.map(fs::remove_dir).find(Result::is_err);
    Ok(())
}
