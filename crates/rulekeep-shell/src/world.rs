//! What the reader may look at.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

/// A read-only view of the machine. Paths are absolute.
pub trait World {
    /// The user's home folder.
    fn home(&self) -> Option<&Path>;
    /// Whether a variable is in the environment. Its value is never asked for: it may be a secret.
    fn has_variable(&self, name: &str) -> bool;
    /// What is at the path, following a symlink there or not.
    fn entry(&self, path: &Path, follow: bool) -> Option<Entry>;
    /// The names in a folder, in the order of the file system.
    fn list(&self, folder: &Path) -> Vec<(String, Kind)>;
    /// Where a symlink points.
    fn link_target(&self, path: &Path) -> Option<PathBuf>;
    /// The first `limit` bytes of a regular file.
    fn read(&self, path: &Path, limit: usize) -> Option<Vec<u8>>;
    /// The output of a git command that only reads, if it succeeds.
    fn git(&self, folder: &Path, args: &[&str]) -> Option<String>;
}

/// The kinds of folder entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A symlink.
    Link,
    /// A device, socket or pipe.
    Other,
}

/// What is known about a path without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// What it is.
    pub kind: Kind,
    /// Its length in bytes.
    pub size: Option<u64>,
    /// Its permission bits.
    pub mode: Option<u32>,
    /// When it last changed.
    pub modified: Option<std::time::SystemTime>,
    /// How long ago that was.
    pub age: Option<Duration>,
}

/// The real files and the real git.
#[derive(Clone, Debug)]
pub struct Disk {
    home: Option<PathBuf>,
}

impl Disk {
    /// `home` is what `~` stands for.
    pub fn new(home: Option<PathBuf>) -> Self {
        Self { home }
    }
}

fn kind_of(file_type: fs::FileType) -> Kind {
    match file_type {
        t if t.is_file() => Kind::File,
        t if t.is_dir() => Kind::Folder,
        t if t.is_symlink() => Kind::Link,
        _ => Kind::Other,
    }
}

impl World for Disk {
    fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    fn has_variable(&self, name: &str) -> bool {
        std::env::var_os(name).is_some()
    }

    fn entry(&self, path: &Path, follow: bool) -> Option<Entry> {
        let data = if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }.ok()?;
        #[cfg(unix)]
        let mode = Some(std::os::unix::fs::MetadataExt::mode(&data) & 0o7777);
        #[cfg(not(unix))]
        let mode = None;
        let modified = data.modified().ok();
        let age = modified.map(|time| time.elapsed().unwrap_or_default());
        Some(Entry { kind: kind_of(data.file_type()), size: Some(data.len()), mode, modified, age })
    }

    fn list(&self, folder: &Path) -> Vec<(String, Kind)> {
        let named = |entry: fs::DirEntry| {
            // A name that is not UTF-8 cannot be spelled, so it is an unknown one.
            let name = entry.file_name().into_string().unwrap_or_else(|name| {
                name.to_string_lossy().replace(char::REPLACEMENT_CHARACTER, crate::holes::HOLE)
            });
            Some((name, kind_of(entry.file_type().ok()?)))
        };
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(named).collect()
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        fs::read_link(path).ok()
    }

    fn read(&self, path: &Path, limit: usize) -> Option<Vec<u8>> {
        // Opening a pipe would wait for a writer, and so may reading from the kernel's own folders.
        let data = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let length = data.len().min(limit as u64);
        if path.starts_with("/proc") || path.starts_with("/sys") {
            return None;
        }
        let mut bytes = Vec::with_capacity(usize::try_from(length).ok()?);
        fs::File::open(path).ok()?.take(length).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn git(&self, folder: &Path, args: &[&str]) -> Option<String> {
        let mut git = Command::new("git");
        git.args(["--no-optional-locks", "--no-pager"]);
        for setting in
            ["core.fsmonitor=false", "color.ui=never", "core.quotePath=false", "protocol.allow=never"]
        {
            git.args(["-c", setting]);
        }
        git.args(args).current_dir(folder).env("LC_ALL", "C").env("GIT_NO_LAZY_FETCH", "1");
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        let output = git.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
        // `git grep` exits with 1 when nothing matches.
        let found_nothing = args.first() == Some(&"grep") && output.status.code() == Some(1);
        String::from_utf8(output.stdout).ok().filter(|_| output.status.success() || found_nothing)
    }
}
