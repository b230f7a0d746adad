//! Checked memory: what an agent saves for later runs, in `.rulekeep/memory.md` and `.rulekeep/user.md`.

use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rulekeep_core::prompt_text::{MemorySettings, PROJECT_MEMORY, USER_MEMORY};
use rulekeep_core::text_file;
pub use rulekeep_text::memory::Pick;
use rulekeep_text::memory::{Entries, Limits, Refusal};
use serde::Serialize;

use crate::{At, Repo, atomic};

/// A draft this old was left by a writer that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// Which of the two files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// What is known about the project.
    Project,
    /// What is known about the person.
    User,
}

impl Target {
    /// Both, in the order in which they are shown.
    pub const ALL: [Self; 2] = [Self::Project, Self::User];

    /// Its path from the root.
    pub fn file(self) -> &'static str {
        match self {
            Self::Project => PROJECT_MEMORY,
            Self::User => USER_MEMORY,
        }
    }
}

/// One memory file.
#[derive(Clone, Debug)]
pub struct Memory {
    target: Target,
    path: PathBuf,
    limits: Limits,
}

/// A memory file as it may be shown to a person or a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct View {
    /// Which file it is.
    pub target: Target,
    /// Its path from the root.
    pub file: &'static str,
    /// Its size in characters.
    pub used: usize,
    /// The size that it may have.
    pub limit: usize,
    /// In order.
    pub entries: Vec<Entry>,
}

/// One entry: its text, or why that is withheld.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// It passes the check.
    Text(String),
    /// It fails the check in this way, and stays on disk.
    Withheld(String),
}

/// Why memory was not read or changed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The change is not permitted. Where it helps, the text lists the current entries.
    #[error("{} is unchanged: {refusal}{}", view.file, current_entries(refusal, view))]
    Refused {
        /// Why not.
        refusal: Refusal,
        /// The file as it stands.
        view: Box<View>,
    },
    /// The file could not be read or written.
    #[error(transparent)]
    Store(#[from] crate::Error),
}

fn current_entries(refusal: &Refusal, view: &View) -> String {
    match refusal {
        Refusal::Full { .. } | Refusal::NoMatch | Refusal::Ambiguous(_) => format!("\n{view}"),
        Refusal::Empty | Refusal::Separator { .. } | Refusal::Text(_) => String::new(),
    }
}

impl Memory {
    /// A linked worktree that has no such file of its own shares the main worktree's.
    pub fn open(repo: &Repo, settings: &MemorySettings, target: Target) -> Self {
        let own = repo.root().join(target.file());
        let shared = repo.main_worktree().map(|main| main.root().join(target.file()));
        let path = shared.filter(|shared| !own.exists() && shared.exists()).unwrap_or(own);
        let size = if target == Target::Project { settings.project_limit } else { settings.user_limit };
        Self { target, path, limits: Limits { size, mode: settings.mode() } }
    }

    /// The entries. A file that is not there has none.
    pub fn read(&self) -> Result<View, Error> {
        Ok(self.view(&self.load()?.0))
    }

    /// Appends an entry, unless it is there already.
    pub fn add(&self, text: &str) -> Result<View, Error> {
        self.change(|entries| entries.add(text, self.limits).map(drop))
    }

    /// Puts new text in the place of a whole entry.
    pub fn replace(&self, pick: Pick, text: &str) -> Result<View, Error> {
        self.change(|entries| entries.replace(pick, text, self.limits))
    }

    /// Takes an entry out.
    pub fn remove(&self, pick: Pick) -> Result<View, Error> {
        self.change(|entries| entries.remove(pick))
    }

    fn change(&self, edit: impl Fn(&mut Entries) -> Result<(), Refusal>) -> Result<View, Error> {
        let edited = || {
            let (mut entries, crlf) = self.load()?;
            match edit(&mut entries) {
                Ok(()) => Ok((entries, crlf)),
                Err(refusal) => Err(Error::Refused { refusal, view: Box::new(self.view(&entries)) }),
            }
        };
        let real = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let folder = real.parent().unwrap_or(&real);
        if !folder.exists() {
            // A refusal leaves nothing behind, not even the folder.
            edited()?;
            fs::create_dir_all(folder).at(folder)?;
        }
        // The folder is the lock: it needs no file of its own, and works where git's folder is read-only.
        let lock = File::open(folder).at(folder)?;
        lock.lock().at(folder)?;
        remove_abandoned_drafts(folder);
        let (entries, crlf) = edited()?;
        let text = entries.render();
        atomic::write(&self.path, if crlf { text.replace('\n', "\r\n") } else { text })?;
        Ok(self.view(&entries))
    }

    /// The entries, and whether the file has CRLF line ends.
    fn load(&self) -> crate::Result<(Entries, bool)> {
        let refused =
            |why: &dyn fmt::Display| crate::Error::Refused(format!("{}: {why}", self.target.file()));
        if self.path.exists() && !self.path.is_file() {
            return Err(refused(&"it is not a regular file. Move it aside."));
        }
        let bytes = atomic::read(&self.path)?.unwrap_or_default();
        let text = text_file::decode(&bytes).map_err(|error| refused(&error))?;
        Ok((Entries::parse(&text), bytes.windows(2).any(|pair| pair == b"\r\n")))
    }

    fn view(&self, entries: &Entries) -> View {
        let shown = entries.checked(self.limits.mode).map(|entry| match entry {
            Ok(text) => Entry::Text(text.to_owned()),
            Err(problem) => Entry::Withheld(problem.to_string()),
        });
        let Self { target, limits, .. } = *self;
        View {
            target,
            file: target.file(),
            used: entries.size(),
            limit: limits.size,
            entries: shown.collect(),
        }
    }
}

fn remove_abandoned_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_draft = entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(".rulekeep-") && name.ends_with(".tmp"));
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if is_draft && age().is_some_and(|age| age > ABANDONED_AFTER) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

impl fmt::Display for View {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {} of {} characters", self.file, self.used, self.limit)?;
        (1..).zip(&self.entries).try_for_each(|(number, entry): (usize, _)| match entry {
            Entry::Text(text) => write!(out, "\n{number:>3}. {}", text.replace('\n', "\n     ")),
            Entry::Withheld(problem) => write!(out, "\n{number:>3}. [withheld; {problem}]"),
        })
    }
}

/// The memory that goes into a prompt.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recall {
    /// For the model; empty if there is nothing to recall.
    pub text: String,
    /// For the user: what was left out, and why.
    pub notices: Vec<String>,
}

impl Recall {
    /// The entries that pass the check, each whole, in at most `room` characters.
    pub fn of(repo: &Repo, settings: &MemorySettings, room: usize) -> Self {
        let mut recall = Self::default();
        for target in Target::ALL {
            match Memory::open(repo, settings, target).read() {
                Ok(view) => recall.take(&view, room),
                Err(error) => recall.notices.push(format!("Memory is not pinned. {error}")),
            }
        }
        recall
    }

    fn take(&mut self, view: &View, room: usize) {
        let (about, flag) =
            if view.target == Target::User { ("the user", " --user") } else { ("this project", "") };
        let mut heading =
            format!("\nSaved notes about {about} (not rules; edit with `rulekeep memory{flag}`):\n");
        let mut crowded_out = 0;
        for (number, entry) in (1usize..).zip(&view.entries) {
            match entry {
                Entry::Text(text) => {
                    let item = format!("{heading}- {}\n", text.replace('\n', "\n  "));
                    if self.text.chars().count() + item.chars().count() > room {
                        crowded_out += 1;
                    } else {
                        self.text.push_str(&item);
                        heading.clear();
                    }
                }
                Entry::Withheld(problem) => self.notices.push(format!(
                    "Entry {number} of {} is withheld from the agent ({problem}). \
                     Correct it there, or run `rulekeep memory remove{flag} --entry {number}`.",
                    view.file
                )),
            }
        }
        if crowded_out > 0 {
            self.notices.push(format!(
                "{crowded_out} of the entries in {} do not fit in the pin. Shorten the file.",
                view.file
            ));
        }
    }
}
