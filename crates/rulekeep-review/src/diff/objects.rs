//! Git's plumbing: trees, blobs and an index of our own.

use std::ffi::OsStr;
use std::io::{Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rulekeep_store::{At, Error, Git, Repo};

use super::{Name, Version};
use crate::{Result, refused};

/// Of a larger file, only this much is read for its lines.
const LARGEST_TEXT: u64 = 64 << 20;
/// Follows the commit id of a submodule that has changes of its own.
pub(crate) const DIRTY: &str = "-dirty";

/// A path's two versions in `git diff-tree`.
pub(crate) struct Shift {
    pub name: Name,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

pub(crate) fn empty_tree(git: Git) -> Result<String> {
    git.line(&["hash-object", "-t", "tree", "--stdin"])
}

pub(super) const DIFF_TREE: [&str; 6] =
    ["diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];

pub(crate) fn tree_diff(git: Git, old: &str, new: &str) -> Result<Vec<Shift>> {
    Ok(shifts(&git.run(&[&DIFF_TREE[..], &[old, new, "--"]].concat())?))
}

pub(super) fn shifts(raw: &[u8]) -> Vec<Shift> {
    let (mut records, mut shifts) = (records(raw), Vec::new());
    while let (Some(fields), Some(name)) = (records.next(), records.next()) {
        if let [_, old_mode, new_mode, old, new, _] =
            fields.split(|byte| b": ".contains(byte)).collect::<Vec<_>>()[..]
        {
            shifts.push(Shift {
                name: name.to_vec(),
                old: Version::parse(old_mode, old),
                new: Version::parse(new_mode, new),
            });
        }
    }
    shifts
}

/// The chosen files of a tree, at or under `paths` if there are any.
pub(crate) fn list_tree(
    git: Git,
    tree: &str,
    paths: &[&str],
    chosen: impl Fn(&[u8]) -> bool,
) -> Result<Vec<(Name, Version)>> {
    let file = |record: &[u8]| {
        let mut fields = record.splitn(4, |byte| matches!(byte, b' ' | b'\t'));
        let (mode, id, name) = (fields.next()?, fields.nth(1)?, fields.next()?);
        chosen(name).then(|| Some((name.to_vec(), Version::parse(mode, id)?)))?
    };
    Ok(records(&git.run(&[&["ls-tree", "-r", "-z", tree, "--"], paths].concat())?).filter_map(file).collect())
}

/// The content of each version; empty for one that is absent, or a submodule.
pub(crate) fn blobs(git: Git, versions: &[Option<Version>]) -> Result<Vec<Vec<u8>>> {
    let ids: Vec<Option<&str>> = versions
        .iter()
        .map(|version| version.as_ref().filter(|it| it.mode != Version::SUBMODULE).map(|it| it.id.as_str()))
        .collect();
    let input: String = ids.iter().flatten().flat_map(|id| [id, "\n"]).collect();
    let output =
        if input.is_empty() { Vec::new() } else { git.feed(&["cat-file", "--batch"], input.as_bytes())? };
    let mut rest = output.as_slice();
    let mut next = || {
        let (header, body) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')?);
        let size: usize = str::from_utf8(header).ok()?.rsplit(' ').next()?.parse().ok()?;
        rest = body.get(size + 2..)?;
        Some(body[1..=size].to_vec())
    };
    let missing = |id| {
        refused(format!(
            "git does not have the object {id}. In a partial clone, run `git fetch --refetch --no-filter`."
        ))
    };
    ids.into_iter().map(|id| id.map_or(Ok(Vec::new()), |id| next().ok_or_else(|| missing(id)))).collect()
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path).and_then(|file| file.take(LARGEST_TEXT).read_to_end(&mut bytes)).at(path)?;
    Ok(bytes)
}

/// Fills in the mode and id of worktree files.
pub(super) fn identify(git: Git, root: &Path, files: Vec<(&[u8], &mut Version)>, store: bool) -> Result<()> {
    let hash = |how| [&["hash-object", how][..], if store { &["-w"][..] } else { &[] }].concat();
    let (mut regular, mut input) = (Vec::new(), Vec::new());
    for (name, version) in files {
        let path = root.join(OsStr::from_bytes(name));
        let entry = path.symlink_metadata().at(&path)?;
        if entry.is_symlink() {
            let id = git.feed(&hash("--stdin"), path.read_link().at(&path)?.as_os_str().as_bytes())?;
            *version = Version { mode: Version::LINK, id: String::from_utf8_lossy(&id).trim().into() };
        } else if entry.is_dir() {
            *version = Version { mode: Version::SUBMODULE, id: submodule_state(&path)? };
        } else if entry.is_file() {
            if version.mode == super::status::UNSEEN {
                version.mode = if entry.permissions().mode() & 0o100 == 0 { 0o100_644 } else { 0o100_755 };
            }
            input.extend(quoted(name));
            regular.push(version);
        }
    }
    if !regular.is_empty() {
        let ids = git.feed(&hash("--stdin-paths"), &input)?;
        regular
            .into_iter()
            .zip(String::from_utf8_lossy(&ids).lines())
            .for_each(|(version, id)| version.id = id.into());
    }
    Ok(())
}

/// A line for `--stdin-paths`, which has no `-z`.
fn quoted(name: &[u8]) -> Vec<u8> {
    let mut line = vec![b'"'];
    for byte in name {
        match byte {
            b'"' | b'\\' | ..b' ' => line.extend(format!("\\{byte:03o}").bytes()),
            _ => line.push(*byte),
        }
    }
    line.extend(b"\"\n");
    line
}

/// The submodule's commit, followed by a digest of its own changes if it has any.
fn submodule_state(path: &Path) -> Result<String> {
    let repo = Repo::worktree_at(path);
    let Some(git) = repo.as_ref().and_then(Repo::git) else { return Ok(DIRTY.into()) };
    // Inside a git hook this variable names the outer repository's index.
    let run = |args: &[&str]| {
        git.command(args).env_remove("GIT_INDEX_FILE").output().map(|output| output.stdout).at(path)
    };
    let (head, own) =
        (git.commit("HEAD").unwrap_or_default(), run(&["status", "--porcelain", "--untracked-files=all"])?);
    if own.is_empty() && !head.is_empty() {
        return Ok(head);
    }
    Ok(format!(
        "{head}{DIRTY}{}",
        rulekeep_store::digest([own, run(&["diff-index", "-p", "--binary", "HEAD"])?].concat())
    ))
}

/// The input of `git update-index -z --index-info` that sets or removes these paths.
pub(crate) fn index_info<'a>(
    files: impl IntoIterator<Item = (&'a [u8], Option<&'a Version>)>,
    id_length: usize,
) -> Vec<u8> {
    let (mut removals, mut additions) = (Vec::new(), Vec::new());
    for (name, version) in files {
        let id = version.and_then(|version| version.id.split(DIRTY).next()).filter(|id| !id.is_empty());
        match version.zip(id) {
            Some((version, id)) => {
                additions.extend([format!("{:o} {id}\t", version.mode).as_bytes(), name, b"\0"].concat())
            }
            None => {
                removals.extend([format!("0 {}\t", "0".repeat(id_length)).as_bytes(), name, b"\0"].concat())
            }
        }
    }
    [removals, additions].concat()
}

/// An index that is not the user's.
pub(crate) struct ScratchIndex<'a> {
    git: Git<'a>,
    folder: tempfile::TempDir,
}

impl<'a> ScratchIndex<'a> {
    pub fn of(git: Git<'a>, tree: &str) -> Result<Self> {
        let index = Self { git, folder: tempfile::tempdir().at(&std::env::temp_dir())? };
        index.feed(&["read-tree", tree], b"").map(|_| index)
    }

    /// What the command prints, trimmed.
    pub fn feed(&self, args: &[&str], input: &[u8]) -> Result<String> {
        let run = || {
            let mut stdin = tempfile::tempfile_in(&self.folder)?;
            stdin.write_all(input).and_then(|()| stdin.rewind())?;
            let mut command = self.git.command(&[&["-c", "core.splitIndex=false"], args].concat());
            // The commits made here are rulekeep's, and must not depend on the user's identity being set.
            for role in ["AUTHOR", "COMMITTER"] {
                command
                    .env(format!("GIT_{role}_NAME"), "rulekeep")
                    .env(format!("GIT_{role}_EMAIL"), "rulekeep@localhost");
            }
            command.env("GIT_INDEX_FILE", self.folder.path().join("index")).stdin(stdin).output()
        };
        let output = run().at(self.folder.path())?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() {
            return Ok(text(&output.stdout));
        }
        Err(Error::Git {
            command: args.first().copied().unwrap_or_default().into(),
            message: text(&output.stderr),
        })
    }
}
