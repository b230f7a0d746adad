//! What passes between the kernel's judge and the hooks of the agent that it confines.

use std::fs;
use std::path::{Path, PathBuf};

use rulekeep_store::{At, Repo, Result, atomic};

use crate::run::Run;

/// The id of the run that a hook last worked for.
const RUN_FILE: &str = "run";
/// What the agent has yet to be told.
const WORD_FILE: &str = "word";
const BETWEEN_WORDS: &str = "\n\n";
/// A script that is refused a thousand files is told of this many.
const MOST_WORDS: usize = 5;

/// A folder in the state folder, for one confined command. Use it under the repository's lock.
#[derive(Clone, Debug)]
pub struct Link(PathBuf);

impl Link {
    /// The variable that names the folder, for a process that runs outside on the command's behalf.
    pub const VARIABLE: &str = "RULEKEEP_CONFINED";

    pub(super) fn new(repo: &Repo, session: &str) -> Self {
        Self(repo.state_dir().join("confined").join(session))
    }

    pub(crate) fn current() -> Option<Self> {
        std::env::var_os(Self::VARIABLE).map(|folder| Self(folder.into()))
    }

    /// The value for [`VARIABLE`](Self::VARIABLE).
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// Whether this is the repository that the command is confined to, or a worktree of it.
    /// Git must not run outside the confinement in one that the command has set up.
    pub fn is_of(&self, repo: &Repo) -> bool {
        self.0.ancestors().nth(2) == Some(repo.state_dir())
    }

    pub(super) fn run(&self) -> Option<String> {
        fs::read_to_string(self.0.join(RUN_FILE)).ok()
    }

    pub(crate) fn note_run(&self, id: &str) -> Result<()> {
        if self.run().as_deref() == Some(id) { Ok(()) } else { atomic::write(&self.0.join(RUN_FILE), id) }
    }

    pub(super) fn leave_word(&self, text: &str) -> Result<()> {
        let path = self.0.join(WORD_FILE);
        let mut words: Vec<String> = atomic::read_cache(&path).unwrap_or_default();
        if words.len() > MOST_WORDS || self.run().is_none() {
            return Ok(());
        }
        words.push(
            if words.len() < MOST_WORDS { text } else { "There was more of the kind: see `rulekeep log`." }
                .into(),
        );
        atomic::write_json(&path, &words)
    }

    pub(super) fn remove(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

impl Run<'_> {
    /// Tells the agent what the kernel has refused since it was last told.
    pub(crate) fn relay_kernel(&mut self) -> Result<()> {
        let Some(path) = self.setting.env.confined.as_ref().map(|link| link.0.join(WORD_FILE)) else {
            return Ok(());
        };
        let Some(words) = atomic::read_cache::<Vec<String>>(&path) else { return Ok(()) };
        self.tell(&words.join(BETWEEN_WORDS));
        fs::remove_file(&path).at(&path)
    }
}
