//! How the index and the worktree differ from HEAD.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use rulekeep_store::{Repo, at_once};

use super::objects::records;
use super::{Name, Version, git_of};
use crate::Result;

/// A path that is not clean.
#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub head: Option<Version>,
    pub index: Option<Version>,
    /// Its id is empty until it has been read.
    pub now: Option<Version>,
    pub unmerged: bool,
}

#[derive(Debug, Default)]
pub(super) struct Status {
    pub head: Option<String>,
    pub entries: BTreeMap<Name, Entry>,
    /// Ignored files, and ignored folders with a final slash.
    pub ignored: Vec<Name>,
    /// The output of `git ls-files -v`.
    listing: Vec<u8>,
}

/// The mode of a worktree file that has not been looked at yet.
pub(super) const UNSEEN: u32 = 1;

impl Status {
    pub fn take(repo: &Repo, staged_only: bool) -> Result<Self> {
        let git = git_of(repo)?;
        let mut args =
            vec!["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
        args.push("--ignore-submodules=none");
        args.extend(if staged_only {
            ["--untracked-files=no", "--ignored=no"]
        } else {
            ["--untracked-files=all", "--ignored=matching"]
        });
        let (output, listing) = at_once(|| git.run(&args), || git.run(&["ls-files", "-z", "-v"]));
        let mut status = Self { listing: listing?, ..Self::default() };
        records(&output?).for_each(|record| status.add(record, staged_only));
        if !staged_only {
            status.add_unwatched(repo)?;
        }
        Ok(status)
    }

    pub fn tracked(&self) -> impl Iterator<Item = &[u8]> {
        records(&self.listing).filter_map(|record| record.get(2..))
    }

    fn add(&mut self, record: &[u8], staged_only: bool) {
        let fields = |count| record.splitn(count, |byte| *byte == b' ').collect::<Vec<_>>();
        let unread = |mode: &[u8]| Version::parse(mode, b"");
        match record.first() {
            Some(b'#') => {
                let id = record.strip_prefix(b"# branch.oid ").filter(|id| *id != b"(initial)");
                self.head = self.head.take().or(id.map(|id| String::from_utf8_lossy(id).into_owned()));
            }
            Some(b'1') => {
                let [_, states, _, head_mode, index_mode, mode, head, index, name] = fields(9)[..] else {
                    return;
                };
                let (head, index) = (Version::parse(head_mode, head), Version::parse(index_mode, index));
                let now = if staged_only || states.ends_with(b".") { index.clone() } else { unread(mode) };
                self.entries.insert(name.to_vec(), Entry { head, index, now, unmerged: false });
            }
            Some(b'u') => {
                let [_, _, _, _, our_mode, _, mode, _, ours, _, name] = fields(11)[..] else { return };
                let head = Version::parse(our_mode, ours);
                let now = if staged_only { head.clone() } else { unread(mode) };
                self.entries.insert(name.to_vec(), Entry { index: head.clone(), head, now, unmerged: true });
            }
            Some(b'?') => self.add_untracked(record.get(2..).unwrap_or_default()),
            Some(b'!') => self.ignored.extend(record.get(2..).map(<[u8]>::to_vec)),
            _ => {}
        }
    }

    /// A name with a final slash is a repository inside this one.
    pub fn add_untracked(&mut self, name: &[u8]) {
        let (name, mode) =
            name.strip_suffix(b"/").map_or((name, UNSEEN), |folder| (folder, Version::SUBMODULE));
        self.entries.entry(name.to_vec()).or_default().now = Some(Version { mode, id: String::new() });
    }

    /// Adds the files that git has been told not to look at, as with `--assume-unchanged`.
    fn add_unwatched(&mut self, repo: &Repo) -> Result<()> {
        let is_unwatched =
            |record: &&[u8]| record.first().is_some_and(|tag| tag.is_ascii_lowercase() || *tag == b'S');
        if !records(&self.listing).any(|record| is_unwatched(&record)) {
            return Ok(());
        }
        let (git, root) = (git_of(repo)?, repo.root());
        for record in records(&git.run(&["ls-files", "-z", "-v", "--stage"])?).filter(is_unwatched) {
            let [tag, mode, id, _, name] =
                record.splitn(5, |byte| matches!(byte, b' ' | b'\t')).collect::<Vec<_>>()[..]
            else {
                continue;
            };
            let exists = root.join(OsStr::from_bytes(name)).symlink_metadata().is_ok();
            // A sparse checkout leaves such files out on purpose.
            if exists || tag == b"h" {
                let index = Version::parse(mode, id);
                let entry = self.entries.entry(name.to_vec()).or_insert(Entry {
                    head: index.clone(),
                    index,
                    ..Entry::default()
                });
                entry.now = Version::parse(mode, b"").filter(|_| exists);
            }
        }
        Ok(())
    }
}
