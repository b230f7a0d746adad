//! Git's ignore rules as they were at one moment, since an agent can edit `.gitignore`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;
use std::sync::OnceLock;

use rulekeep_core::effect::FileEffect;
use rulekeep_core::glob::{IgnoreRules, is_within};
use serde::{Deserialize, Serialize};

use crate::{Repo, Result};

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
            None => Self::take(repo, paths, std::iter::empty()).unwrap_or_default(),
        }
    }

    /// Reads the rules above `roots`, and the `.gitignore` files among `listed`.
    pub(super) fn take<'a>(
        repo: &Repo,
        roots: &[&str],
        listed: impl Iterator<Item = &'a str>,
    ) -> Result<Self> {
        let read =
            |path: &Path| std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let mut ignores = Self::default();
        if let (Some(git), Some(common)) = (repo.git(), repo.common_dir()) {
            let usual = "--default=~/.config/git/ignore";
            let personal =
                git.line(&["config", "--type=path", usual, "core.excludesFile"]).unwrap_or_default();
            let general = [repo.root().join(personal), common.join("info/exclude")];
            ignores.files.extend(general.iter().filter_map(|path| Some((String::new(), read(path)?))));
            let args = [&["ls-files", "-zci", "--exclude-standard", "--"], super::snapshot::pathspecs(roots)]
                .concat();
            ignores.tracked.extend(git.records(&args)?);
        }
        let above = roots.iter().flat_map(|root| Path::new(root).ancestors()).filter_map(Path::to_str);
        let below: Vec<_> = listed.filter_map(|path| path.strip_suffix("/.gitignore")).collect();
        let folders: BTreeSet<_> = above.chain(below).chain([""]).collect();
        let text =
            |folder: &str| Some((folder.to_owned(), read(&repo.root().join(folder).join(".gitignore"))?));
        ignores.files.extend(folders.into_iter().filter_map(text).collect::<BTreeMap<_, _>>());
        Ok(ignores)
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
