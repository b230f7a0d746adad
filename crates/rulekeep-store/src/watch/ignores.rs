//! Git's ignore rules as they were at one moment, since an agent can edit `.gitignore`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;
use std::sync::OnceLock;

use rulekeep_core::effect::FileEffect;
use rulekeep_core::glob::{IgnoreRules, is_within};
use serde::{Deserialize, Serialize};

use crate::{Repo, Result, at_once};

/// Which paths git ignored when this was taken.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ignores {
    /// Each file's folder and text, the weakest first.
    files: Vec<(String, String)>,
    /// Tracked files that the rules match all the same.
    tracked: BTreeSet<String>,
    #[serde(skip)]
    rules: OnceLock<IgnoreRules>,
}

impl Ignores {
    /// The rules of the worktree's snapshot, or without one those that now bear on these paths.
    pub fn of_baseline(repo: &Repo, paths: &[&str]) -> Self {
        match super::snapshot::Snapshot::open(repo) {
            Some(snapshot) => snapshot.header.ignores,
            None => {
                Self::ask_git(repo, paths).unwrap_or_default().with_files(repo, paths, std::iter::empty())
            }
        }
    }

    /// The rules that hold in every folder, and the tracked files under `roots` that any rule matches.
    pub(super) fn ask_git(repo: &Repo, roots: &[&str]) -> Result<Self> {
        let mut ignores = Self::default();
        if let (Some(git), Some(common)) = (repo.git(), repo.common_dir()) {
            let usual = "--default=~/.config/git/ignore";
            let list = [&["ls-files", "-zci", "--exclude-standard", "--"], super::snapshot::pathspecs(roots)];
            let (personal, tracked) = at_once(
                || git.line(&["config", "--type=path", usual, "core.excludesFile"]).unwrap_or_default(),
                || git.records(&list.concat()),
            );
            let general = [repo.root().join(personal), common.join("info/exclude")];
            ignores.files.extend(general.iter().filter_map(|path| Some((String::new(), read(path)?))));
            ignores.tracked.extend(tracked?);
        }
        Ok(ignores)
    }

    /// Adds the `.gitignore` files above `roots` and among `listed`.
    pub(super) fn with_files<'a>(
        mut self,
        repo: &Repo,
        roots: &[&str],
        listed: impl Iterator<Item = &'a str>,
    ) -> Self {
        let above = roots.iter().flat_map(|root| Path::new(root).ancestors()).filter_map(Path::to_str);
        let below: Vec<_> = listed.filter_map(|path| path.strip_suffix("/.gitignore")).collect();
        let folders: BTreeSet<_> = above.chain(below).chain([""]).collect();
        let text =
            |folder: &str| Some((folder.to_owned(), read(&repo.root().join(folder).join(".gitignore"))?));
        self.files.extend(folders.into_iter().filter_map(text).collect::<BTreeMap<_, _>>());
        self
    }

    fn rules(&self) -> &IgnoreRules {
        self.rules.get_or_init(|| {
            let mut rules = IgnoreRules::default();
            self.files.iter().for_each(|(folder, text)| rules.add(folder, text));
            rules
        })
    }

    /// Tells the judge whether the file is ignored.
    pub fn mark(&self, file: &mut FileEffect) {
        if self.is_ignored(file.path.trim_end_matches('/'), file.path.ends_with('/')) {
            file.mark_ignored(self.rules());
        }
    }

    /// Whether git ignores a file, or everything in a folder.
    pub fn is_ignored(&self, path: &str, is_dir: bool) -> bool {
        self.rules().is_ignored(path, is_dir) && !self.holds_tracked(path)
    }

    /// Whether a rule matches this very entry, in a folder that none matches.
    pub(super) fn matches_entry(&self, path: &str, is_dir: bool) -> bool {
        self.rules().is_entry_ignored(path, is_dir)
    }

    /// Whether the path is, or has in it, a tracked file that the rules match.
    pub(super) fn holds_tracked(&self, path: &str) -> bool {
        let after = self.tracked.range::<str, _>((Bound::Included(path), Bound::Unbounded));
        after.take_while(|file| file.starts_with(path)).any(|file| is_within(file, path))
    }

    pub(super) fn matches(&self, folder: &str) -> bool {
        !folder.is_empty() && self.rules().is_ignored(folder, true)
    }
}

fn read(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}
