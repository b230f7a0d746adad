//! What no rule has to say: the places that a confined command may write at all.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use rulekeep_core::guard;
use rulekeep_core::intent::{Content, FileIntent, Touch};
use rulekeep_store::Repo;

use crate::git::{self, Access, SystemGit};
use crate::grants::Grants;

/// Where a path lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone<'a> {
    /// In the worktree, at this path.
    Worktree(&'a Path),
    /// In git's own folder, where rules about names such as `*.lock` do not apply.
    Git,
    /// Outside the repository, where it may be touched in this way unless a rule says otherwise.
    Granted,
    /// It may not be touched in this way.
    Closed,
}

pub struct Walls {
    grants: Arc<Grants>,
    git: OnceCell<SystemGit>,
}

impl Walls {
    pub fn new(grants: Arc<Grants>) -> Self {
        Self { grants, git: OnceCell::new() }
    }

    pub fn git(&self) -> &SystemGit {
        self.git.get_or_init(SystemGit::find)
    }

    pub fn zone<'a>(&self, repo: &Repo, intent: &'a FileIntent, pid: u32) -> Zone<'a> {
        let path = intent.path.as_path();
        let reads = intent.touch == Touch::Read;
        if let Some(inside) = repo.common_dir().and_then(|folder| path.strip_prefix(folder).ok()) {
            return if reads || self.opens_in_git(inside, intent, pid) { Zone::Git } else { Zone::Closed };
        }
        let is_entry = matches!(intent.touch, Touch::Replace | Touch::Remove);
        match path.strip_prefix(repo.root()) {
            Ok(inside) if !reads && stands_for_more(inside, intent) => Zone::Closed,
            Ok(inside) => Zone::Worktree(inside),
            Err(_) if reads => Zone::Granted,
            Err(_)
                if is_entry
                    && [Some(repo.root()), repo.common_dir()]
                        .into_iter()
                        .flatten()
                        .any(|own| own.starts_with(path)) =>
            {
                Zone::Closed
            }
            Err(_)
                if self
                    .grants
                    .closed
                    .iter()
                    .any(|closed| path.starts_with(closed) || (is_entry && closed.starts_with(path))) =>
            {
                Zone::Closed
            }
            Err(_) if self.grants.permit(intent) => Zone::Granted,
            Err(_) => Zone::Closed,
        }
    }

    fn opens_in_git(&self, inside: &Path, intent: &FileIntent, pid: u32) -> bool {
        match (git::access(inside), &intent.content) {
            (Access::Open, _) if intent.tree.is_none() || intent.touch == Touch::Remove => true,
            (Access::Open | Access::GitOnly, _) => self.git().is(pid),
            (Access::Settings, Some(Content::CopyOf(new))) => {
                *new == intent.path.with_added_extension("lock")
                    && self.git().is(pid)
                    && git::changes_are_harmless(&intent.path, new)
            }
            // Git removes a worktree's or a submodule's settings with it.
            (Access::Settings, _) => {
                intent.touch == Touch::Remove && inside.iter().count() > 1 && self.git().is(pid)
            }
            (Access::Closed, _) => false,
        }
    }
}

/// Whether changing this entry would change what a guarded path leads to, as a symlink named `.claude` would.
fn stands_for_more(inside: &Path, intent: &FileIntent) -> bool {
    let is_above =
        |guarded: &&str| Path::new(guarded).parent().is_some_and(|folder| folder.starts_with(inside));
    match intent.touch {
        Touch::MakeDir | Touch::Metadata | Touch::Read => false,
        _ if inside == Path::new(".git") || inside.as_os_str().is_empty() => true,
        Touch::Replace => intent.tree.is_none() && guard::PROTECTED.iter().any(is_above),
        Touch::Write | Touch::Remove => false,
    }
}
