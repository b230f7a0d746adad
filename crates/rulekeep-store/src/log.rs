//! An append-only file of JSON lines, with its fold cached so that opening it reads only the tail.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{At, Result, atomic};

/// What a log's entries add up to.
pub trait Fold: Default + Serialize + DeserializeOwned {
    /// One line of the log.
    type Entry: Serialize + DeserializeOwned;

    /// Takes one more entry into account.
    fn apply(&mut self, entry: &Self::Entry);
}

/// A log and the fold of all its entries. Use it only under the repository's [lock](crate::Lock).
#[derive(Debug)]
pub struct Log<S> {
    path: PathBuf,
    cached: Cached<S>,
    /// A writer died in mid-line, so the next entry must start a new one.
    torn: bool,
    unsaved: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Cached<S> {
    /// The log's inode, so that a log that was replaced is read again.
    inode: u64,
    offset: u64,
    state: S,
}

impl<S: Fold> Log<S> {
    /// Reads the log, which need not exist. Nothing is written until [`Self::append`].
    pub fn open(path: PathBuf) -> Result<Self> {
        let mut log = Self { path, cached: Cached::default(), torn: false, unsaved: false };
        let on_disk = match std::fs::metadata(&log.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(log),
            other => other.at(&log.path)?,
        };
        let fits = |cached: &Cached<S>| cached.inode == on_disk.ino() && cached.offset <= on_disk.len();
        log.cached = log.read_cache().filter(fits).unwrap_or_default();
        log.cached.inode = on_disk.ino();
        if log.cached.offset < on_disk.len() {
            let state = &mut log.cached.state;
            log.torn = read_from(&log.path, log.cached.offset, |entry| state.apply(&entry))?;
            log.cached.offset = on_disk.len();
            log.unsaved = true;
        }
        Ok(log)
    }

    /// The fold of every entry so far.
    pub fn state(&self) -> &S {
        &self.cached.state
    }

    /// How many bytes it holds, which changes with every entry.
    pub fn size(&self) -> u64 {
        self.cached.offset
    }

    /// Adds an entry. Once this returns, killing the process cannot lose it.
    pub fn append(&mut self, entry: &S::Entry) -> Result<()> {
        let mut line = Vec::with_capacity(1024);
        line.extend(self.torn.then_some(b'\n'));
        serde_json::to_writer(&mut line, entry).at(&self.path)?;
        line.push(b'\n');
        let mut file = atomic::open(&self.path, File::options().append(true).create(true))?;
        if let Err(error) = file.write_all(&line) {
            // A full disk takes part of a line; what is left must not swallow the next one.
            self.torn |= file.set_len(self.cached.offset).is_err();
            return Err(error).at(&self.path);
        }
        if self.cached.offset == 0 {
            self.cached.inode = file.metadata().at(&self.path)?.ino();
        }
        self.cached.offset += line.len() as u64;
        self.cached.state.apply(entry);
        (self.torn, self.unsaved) = (false, true);
        Ok(())
    }

    /// Waits until the log is on the disk itself, for entries that a power cut must not take.
    pub fn sync(&self) -> Result<()> {
        File::open(&self.path).and_then(|file| file.sync_data()).at(&self.path)
    }

    /// Every entry, oldest first.
    pub fn entries(&self) -> Result<Vec<S::Entry>> {
        read_all(&self.path)
    }

    /// Saves the fold for the next reader. Without it the next reader is slower, and no less right.
    pub fn save(&mut self) {
        if !std::mem::take(&mut self.unsaved) || self.torn {
            return;
        }
        let Ok(json) = serde_json::to_string(&self.cached) else { return };
        // Written in place, which costs a tenth of a rename; the checksum exposes a write that was cut short.
        if let Ok(file) = File::options().write(true).create(true).truncate(false).open(self.cache_path()) {
            let _ = file.write_all_at(format!("{} {json}\n", checksum(&json)).as_bytes(), 0);
        }
    }

    fn cache_path(&self) -> PathBuf {
        self.path.with_extension("cache")
    }

    fn read_cache(&self) -> Option<Cached<S>> {
        let bytes = std::fs::read(self.cache_path()).ok()?;
        let line = std::str::from_utf8(bytes.get(..memchr::memchr(b'\n', &bytes)?)?).ok()?;
        let (sum, json) = line.split_once(' ')?;
        serde_json::from_str(json).ok().filter(|_| sum == checksum(json))
    }
}

/// Seeded with the program's version, because another version may fold differently.
fn checksum(json: &str) -> String {
    let seed = xxh3_64_with_seed(env!("CARGO_PKG_VERSION").as_bytes(), 0);
    format!("{:016x}", xxh3_64_with_seed(json.as_bytes(), seed))
}

/// Every entry of a file of JSON lines that can be read; none if the file is not there.
pub fn read_all<E: DeserializeOwned>(path: &Path) -> Result<Vec<E>> {
    let mut entries = Vec::new();
    if path.exists() {
        read_from(path, 0, |entry| entries.push(entry))?;
    }
    Ok(entries)
}

/// Skips lines that were cut short, which nobody was ever told are stored. Says if the last one was.
fn read_from<E: DeserializeOwned>(path: &Path, offset: u64, mut take: impl FnMut(E)) -> Result<bool> {
    let mut reader = BufReader::new(File::open(path).at(path)?);
    reader.seek(SeekFrom::Start(offset)).at(path)?;
    let (mut line, mut torn) = (Vec::new(), false);
    while reader.read_until(b'\n', &mut line).at(path)? > 0 {
        torn = !line.ends_with(b"\n");
        if let Some(entry) = std::str::from_utf8(&line).ok().and_then(|line| serde_json::from_str(line).ok())
        {
            take(entry);
        }
        line.clear();
    }
    Ok(torn)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, Serialize, Deserialize)]
    struct Seen(Vec<u32>);

    impl Fold for Seen {
        type Entry = [u32; 1];

        fn apply(&mut self, entry: &[u32; 1]) {
            self.0.extend(entry);
        }
    }

    fn add(path: &Path, value: u32) {
        let mut log = Log::<Seen>::open(path.into()).unwrap();
        log.append(&[value]).unwrap();
        log.save();
    }

    fn seen(path: &Path) -> Vec<u32> {
        Log::<Seen>::open(path.into()).unwrap().state().0.clone()
    }

    #[test]
    fn a_write_cut_at_any_byte_loses_no_other_entry() {
        for cut in 0.."[777]".len() {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("log.jsonl");
            add(&path, 1);
            File::options().append(true).open(&path).unwrap().write_all(&b"[777]"[..cut]).unwrap();
            add(&path, 2);
            assert_eq!(seen(&path), [1, 2]);
            assert_eq!(read_all::<[u32; 1]>(&path).unwrap(), [[1], [2]]);
        }
    }

    #[test]
    fn a_cache_damaged_at_any_byte_is_not_believed() {
        let folder = tempfile::tempdir().unwrap();
        let (path, cache) = (folder.path().join("log.jsonl"), folder.path().join("log.cache"));
        add(&path, 1);
        add(&path, 2);
        let whole = std::fs::read(&cache).unwrap();
        for index in 0..whole.len() {
            let mut damaged = whole.clone();
            damaged[index] = b'7';
            std::fs::write(&cache, damaged).unwrap();
            assert_eq!(seen(&path), [1, 2]);
        }
    }

    #[test]
    fn entries_after_the_cache_are_read_and_those_before_it_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.jsonl");
        add(&path, 1);
        Log::<Seen>::open(path.clone()).unwrap().append(&[2]).unwrap();
        File::options().write(true).open(&path).unwrap().write_all(b"[9]").unwrap();
        assert_eq!(seen(&path), [1, 2]);
    }
}
