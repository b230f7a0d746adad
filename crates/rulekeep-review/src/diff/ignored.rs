//! Ignore rules are those of the baseline, since an agent can edit `.gitignore`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rulekeep_core::glob::{self, Glob};
use rulekeep_store::{At, Repo};

use super::Name;
use super::status::Status;
use crate::Result;

pub(super) fn is_ignore_file(name: &[u8]) -> bool {
    name == b".gitignore" || name.ends_with(b"/.gitignore")
}

/// Makes the untracked files those that the baseline's rules do not ignore. `is_edited` says that a
/// commit since has changed an ignore file.
pub(super) fn apply_baseline_rules(
    repo: &Repo,
    status: &mut Status,
    base: Option<&str>,
    is_edited: bool,
    guarded: &[Glob],
    at_base: &dyn Fn(&Name) -> bool,
) -> Result<()> {
    // Tools such as virtualenv leave a `.gitignore` that hides its own folder. That is no edit of the
    // rules, except in a folder that a rule is about.
    let self_ignoring = status.ignored.iter().filter(|name| is_ignore_file(name));
    let folders =
        self_ignoring.map(|name| String::from_utf8_lossy(name).trim_end_matches(".gitignore").to_owned());
    let (suspect, harmless): (Vec<_>, Vec<_>) = folders.partition(|folder| is_guarded(folder, guarded));
    let is_edited = is_edited || status.entries.keys().any(|name| is_ignore_file(name));
    if is_edited || !suspect.is_empty() {
        let mut rules = super::ignore_rules_at(repo, base)?;
        harmless.iter().for_each(|folder| rules.add(folder, "*"));
        let is_untracked = |name: &Name, entry: &super::status::Entry| {
            entry.head.is_none() && entry.index.is_none() && !at_base(name)
        };
        status.entries.retain(|name, entry| {
            !(is_untracked(name, entry) && rules.is_ignored(&String::from_utf8_lossy(name), false))
        });
        for name in status.ignored.clone() {
            let was_ignored = |path: &str| glob::is_by_product(path) || rules.is_ignored(path, false);
            files_under(repo.root(), name, was_ignored)?.iter().for_each(|file| status.add_untracked(file));
        }
    }
    // A file that has left the index, and is ignored, may well be as it was.
    for name in status.ignored.clone() {
        if at_base(&name) || status.entries.contains_key(&name) {
            status.add_untracked(&name);
        }
    }
    Ok(())
}

fn is_guarded(folder: &str, guarded: &[Glob]) -> bool {
    let is_about = |glob: &Glob| {
        glob.matches(folder, true) || (!glob.literal_prefix().is_empty() && glob.may_match_under(folder))
    };
    !glob::is_by_product(folder)
        && guarded.iter().any(|glob| !glob.matches("any name", false) && is_about(glob))
}

/// The files at or under a name that git lists as ignored, less what `is_skipped`.
pub(super) fn files_under(root: &Path, name: Name, is_skipped: impl Fn(&str) -> bool) -> Result<Vec<Name>> {
    let (mut pending, mut files) = (vec![name], Vec::new());
    while let Some(name) = pending.pop() {
        let on_disk = root.join(OsStr::from_bytes(&name));
        if is_skipped(&String::from_utf8_lossy(&name)) {
            continue;
        }
        if !name.ends_with(b"/") || on_disk.join(".git").exists() {
            files.push(name);
            continue;
        }
        for entry in on_disk.read_dir().at(&on_disk)? {
            let (entry, kind) =
                entry.and_then(|entry| entry.file_type().map(|kind| (entry, kind))).at(&on_disk)?;
            if kind.is_dir() || kind.is_file() || kind.is_symlink() {
                let slash = if kind.is_dir() { &b"/"[..] } else { b"" };
                pending.push([name.as_slice(), entry.file_name().as_bytes(), slash].concat());
            }
        }
    }
    Ok(files)
}
