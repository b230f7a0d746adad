//! Finding a repository and its state folder, without running git.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::lock::PATIENCE;
use crate::{At, Git, Lock, Result, atomic, digest};

/// The name of the policy file, at the root of a worktree.
pub const POLICY_FILE: &str = "rulekeep.yaml";

/// Set inside `rulekeep run`, where it names the socket of the confining process.
pub const BROKER_VARIABLE: &str = "RULEKEEP_BROKER";

/// A git worktree, or outside git a folder with a policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repo {
    root: PathBuf,
    folders: Option<GitFolders>,
    state: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct GitFolders {
    own: PathBuf,
    common: PathBuf,
}

impl Repo {
    /// The repository around a folder, which need not exist any more.
    pub fn discover(cwd: &Path) -> Option<Self> {
        let start = cwd.ancestors().find_map(|folder| folder.canonicalize().ok())?;
        let has_policy =
            |folder: &&Path| folder.join(POLICY_FILE).exists() || folder.join(".rulekeep").is_dir();
        start
            .ancestors()
            .find_map(Self::worktree_at)
            .or_else(|| start.ancestors().find(has_policy).map(Self::plain))
    }

    /// The repository around a folder, or else that folder itself.
    pub fn discover_or_here(cwd: &Path) -> Self {
        Self::discover(cwd).unwrap_or_else(|| Self::plain(cwd))
    }

    fn plain(root: &Path) -> Self {
        Self { root: root.into(), folders: None, state: root.join(".rulekeep/state") }
    }

    /// The git worktree whose root is exactly this folder.
    pub fn worktree_at(root: &Path) -> Option<Self> {
        let entry = root.join(".git");
        let folders = if fs::metadata(&entry).ok()?.is_dir() {
            let own = if entry.is_symlink() { entry.canonicalize().ok()? } else { entry };
            own.join("HEAD").exists().then(|| GitFolders { common: own.clone(), own })?
        } else {
            let pointer = fs::read_to_string(&entry).ok()?;
            let own = root.join(pointer.strip_prefix("gitdir:")?.trim()).canonicalize().ok()?;
            let common = match fs::read_to_string(own.join("commondir")) {
                Ok(relative) => own.join(relative.trim()).canonicalize().ok()?,
                Err(_) => own.clone(),
            };
            GitFolders { own, common }
        };
        Some(Self { root: root.into(), state: folders.common.join("rulekeep"), folders: Some(folders) })
    }

    /// The worktree's top folder, with symlinks resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of journals, baselines and approvals, shared by all worktrees.
    pub fn state_dir(&self) -> &Path {
        &self.state
    }

    /// The folder with one journal per run.
    pub fn runs_dir(&self) -> PathBuf {
        self.state.join("runs")
    }

    /// Whether a host's conversation has a journal here.
    pub fn has_run(&self, host: &str, session: &str) -> bool {
        self.runs_dir().join(crate::journal::run_id(host, session)).exists()
    }

    /// This worktree's own git folder.
    pub fn git_dir(&self) -> Option<&Path> {
        self.folders.as_ref().map(|folders| folders.own.as_path())
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> Option<&Path> {
        self.folders.as_ref().map(|folders| folders.common.as_path())
    }

    /// Runs git in this worktree; `None` outside git.
    pub fn git(&self) -> Option<Git<'_>> {
        self.folders.as_ref().map(|_| Git::new(&self.root))
    }

    /// Names this worktree among the repository's, and survives moving the repository.
    pub fn worktree_key(&self) -> String {
        match &self.folders {
            Some(GitFolders { own, common }) if own != common => {
                digest(own.file_name().unwrap_or_default().as_encoded_bytes())
            }
            _ => "main".into(),
        }
    }

    /// Whether git still has the worktree with this [key](Self::worktree_key).
    pub fn has_worktree(&self, key: &str) -> bool {
        let linked = self.common_dir().and_then(|common| fs::read_dir(common.join("worktrees")).ok());
        key == "main"
            || linked
                .into_iter()
                .flatten()
                .flatten()
                .any(|own| digest(own.file_name().as_encoded_bytes()) == key)
    }

    /// The part of the state folder that concerns this worktree alone.
    pub fn worktree_state_dir(&self) -> PathBuf {
        self.state.join("worktrees").join(self.worktree_key())
    }

    /// The main worktree, if this is a linked one.
    pub fn main_worktree(&self) -> Option<Self> {
        let folders = self.folders.as_ref().filter(|folders| folders.own != folders.common)?;
        Self::worktree_at(folders.common.parent()?).filter(|main| main.state == self.state)
    }

    /// The policy file. A linked worktree that has none goes by the main worktree's.
    pub fn policy_path(&self) -> PathBuf {
        let own = self.root.join(POLICY_FILE);
        match self.main_worktree() {
            Some(main) if !own.exists() => main.root.join(POLICY_FILE),
            _ => own,
        }
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_dir()?.join("HEAD")).ok()?;
        match head.trim().strip_prefix("ref: refs/heads/")? {
            // A reftable repository keeps this placeholder in the file.
            ".invalid" => self.git()?.line(&["symbolic-ref", "--short", "-q", "HEAD"]).ok(),
            name => Some(name.into()),
        }
    }

    /// The git operation that has stopped halfway, if one has.
    pub fn operation_under_way(&self) -> Option<&'static str> {
        const MARKS: [(&str, &str); 5] = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("SQUASH_MSG", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
        ];
        let folder = self.git_dir()?;
        MARKS.iter().find(|(mark, _)| folder.join(mark).exists()).map(|(_, operation)| *operation)
    }

    /// Whether the volume treats `A` and `a` as one name.
    pub fn folds_case(&self) -> bool {
        let name = if self.folders.is_some() { ".git" } else { POLICY_FILE };
        let inode = |name: &str| fs::symlink_metadata(self.root.join(name)).ok().map(|entry| entry.ino());
        inode(&name.to_uppercase()).is_some_and(|upper| Some(upper) == inode(name))
    }

    /// Waits until the state folder is this process's alone, and makes it if it is not there.
    pub fn lock(&self) -> Result<Lock> {
        let path = self.state.join("lock");
        let open = || File::options().append(true).create(true).open(&path);
        let file = match open() {
            Ok(file) => file,
            Err(_) => {
                atomic::make_private(&self.state)?;
                open().at(&path)?
            }
        };
        Lock::take(file, PATIENCE).at(&path)
    }

    /// The lock for reading only, which also works in a sandbox; `None` when there is no state to read.
    pub fn lock_to_read(&self) -> Option<Lock> {
        // Under `rulekeep run`, whoever grants this process's writes needs the lock to judge them.
        if std::env::var_os(BROKER_VARIABLE).is_some() {
            return None;
        }
        Lock::take(File::open(self.state.join("lock")).ok()?, PATIENCE).ok()
    }
}
