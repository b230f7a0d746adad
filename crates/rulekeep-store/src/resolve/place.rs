//! Where a path really leads, and what the judge calls that place.

use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};

use rulekeep_core::glob::Glob;

use super::Resolver;
use crate::Repo;

/// Where the kernel gives up too.
const MOST_LINKS: usize = 40;

pub(super) struct Place {
    /// Absolute, with no symlink above it.
    pub path: PathBuf,
    pub entry: Option<Metadata>,
    pub name: String,
    /// Its name with no symlink followed, where that differs.
    pub spelled: Option<String>,
}

impl Place {
    pub fn is_folder(&self) -> bool {
        self.entry.as_ref().is_some_and(Metadata::is_dir)
    }

    pub fn is_device(&self) -> bool {
        self.name.starts_with("/proc/")
            || (self.name.starts_with("/dev/") && !self.name.starts_with("/dev/shm/"))
    }
}

/// Follows symlinks as the kernel would, and goes on by spelling where the path does not exist yet.
fn follow(mut at: PathBuf, rest: &Path, last_too: bool, links: &mut usize) -> PathBuf {
    let mut parts = rest.components().peekable();
    while let Some(part) = parts.next() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(at.pop()),
            Component::RootDir | Component::Prefix(_) => at.push(part),
            Component::Normal(name) => {
                at.push(name);
                // What these lead to depends on the process that asks.
                let personal = at.starts_with("/proc") || at.parent() == Some(Path::new("/dev"));
                if (last_too || parts.peek().is_some())
                    && !personal
                    && *links < MOST_LINKS
                    && let Ok(target) = fs::read_link(&at)
                {
                    *links += 1;
                    at.pop();
                    at = follow(at, &target, true, links);
                }
            }
        }
    }
    at
}

impl Resolver<'_> {
    pub(super) fn place(&self, spelled: &Path, follow_last: bool) -> Place {
        let root = self.repo.root();
        let rest = spelled.strip_prefix(root).unwrap_or(spelled);
        // A final slash makes even `rm` look through a symlink.
        let follow_last = follow_last || spelled.as_os_str().as_encoded_bytes().ends_with(b"/");
        let mut links = 0;
        let path = follow(root.into(), rest, follow_last, &mut links);
        let name = self.name_of(&path);
        // After a symlink, `..` does not lead where it reads, so that spelling names nothing.
        let reads_true = links > 0 && !rest.components().any(|part| part == Component::ParentDir);
        let spelled = reads_true.then(|| self.name_of(&root.join(rest).components().collect::<PathBuf>()));
        Place {
            entry: fs::symlink_metadata(&path).ok(),
            spelled: spelled.filter(|other| *other != name),
            name,
            path,
        }
    }

    /// The worktree of this repository that a path lies in.
    pub(super) fn worktree_of(&self, path: &Path) -> Option<Repo> {
        path.ancestors().find_map(|folder| match folder == self.repo.root() {
            true => Some(self.repo.clone()),
            false => Repo::worktree_at(folder).filter(|other| other.state_dir() == self.repo.state_dir()),
        })
    }

    fn name_of(&self, path: &Path) -> String {
        let under = |folder: Option<&Path>, name: &str| {
            let inside = Path::new(name).join(path.strip_prefix(folder?).ok()?);
            Some(inside.to_string_lossy().trim_end_matches('/').to_owned())
        };
        under(self.repo.common_dir(), ".git")
            .or_else(|| under(self.worktree_of(path).as_ref().map(Repo::root), ""))
            .or_else(|| under(self.home, "~").filter(|name| name != "~"))
            .unwrap_or_else(|| path.to_string_lossy().into_owned())
    }

    /// Each path that a rule names and that leads through a symlink, with where it leads.
    pub(super) fn links(&self) -> &[(String, String)] {
        self.links.get_or_init(|| {
            let watch = self.watch();
            let mut named: Vec<_> = watch.writes.iter().chain(&watch.reads).map(named_path).collect();
            named.sort_unstable();
            named.dedup();
            let leads = |name: &str| {
                let mut links = 0;
                let path = follow(self.repo.root().into(), Path::new(name), true, &mut links);
                (links > 0).then(|| (name.to_owned(), self.name_of(&path)))
            };
            named.into_iter().filter_map(leads).filter(|(_, target)| !target.is_empty()).collect()
        })
    }

    /// These globs, and the places that the symlinks they name lead to.
    pub fn through_links(&self, globs: &[Glob]) -> Vec<Glob> {
        let is_named = |(link, _): &&(String, String)| globs.iter().any(|glob| named_path(glob) == link);
        let targets = self.links().iter().filter(is_named).map(|(_, target)| Glob::literal(target));
        globs.iter().cloned().chain(targets).collect()
    }
}

/// A plain name matches at any depth; the one at the root is the one that is meant.
fn named_path(glob: &Glob) -> &str {
    if glob.is_plain() { glob.as_str().trim_matches('/') } else { glob.literal_prefix() }
}
