//! Writing a run's journal. The format is [`rulekeep_core::journal`].

use std::path::{Path, PathBuf};

use rulekeep_core::journal::{self, Entry, Header};
use rulekeep_core::policy::Policy;

use crate::log::{Fold, Log};
use crate::{Error, Repo, Result, atomic, digest};

/// One run's folder, with its trace folded into `S`.
#[derive(Debug)]
pub struct Journal<S> {
    folder: PathBuf,
    /// The run's header.
    pub header: Header,
    /// The run's trace.
    pub trace: Log<S>,
}

/// The id of a host's conversation: safe as a folder name, whatever the host calls it.
pub fn run_id(host: &str, session: &str) -> String {
    let plain = |text: &str| {
        (1..=64).contains(&text.len())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let part = |text: &str| if plain(text) { text.into() } else { digest(text) };
    format!("{}-{}", part(host), part(session))
}

/// The ids of a repository's runs, the last one to have had an event first.
pub fn recent_runs(repo: &Repo) -> Vec<String> {
    let dated = |entry: std::fs::DirEntry| {
        let changed = entry.path().join(journal::TRACE_FILE).metadata().ok()?.modified().ok()?;
        Some((changed, entry.file_name().into_string().ok()?))
    };
    let mut runs: Vec<_> =
        std::fs::read_dir(repo.runs_dir()).into_iter().flatten().flatten().filter_map(dated).collect();
    runs.sort_unstable_by(|left, right| right.cmp(left));
    runs.into_iter().map(|(_, id)| id).collect()
}

impl<S: Fold<Entry = Entry>> Journal<S> {
    /// Opens a run; `None` if it has no header that can be read.
    pub fn open(repo: &Repo, run_id: &str) -> Result<Option<Self>> {
        let folder = repo.runs_dir().join(run_id);
        let path = folder.join(journal::HEADER_FILE);
        match atomic::read_cache::<Header>(&path) {
            Some(header) if header.version > journal::VERSION => {
                Err(Error::Newer { path, found: header.version })
            }
            Some(header) => Self::with_header(folder, header).map(Some),
            None => Ok(None),
        }
    }

    /// Writes a run's header. A trace that is already there is kept.
    pub fn create(repo: &Repo, header: Header) -> Result<Self> {
        let folder = repo.runs_dir().join(&header.run_id);
        atomic::write_json(&folder.join(journal::HEADER_FILE), &header)?;
        Self::with_header(folder, header)
    }

    fn with_header(folder: PathBuf, header: Header) -> Result<Self> {
        Ok(Self { trace: Log::open(folder.join(journal::TRACE_FILE))?, folder, header })
    }

    /// The run's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Keeps a copy of a policy that decisions name by its hash.
    pub fn keep_policy(&self, hash: &str, policy: &Policy) -> Result<()> {
        atomic::write_json(&self.folder.join(journal::POLICIES_DIR).join(format!("{hash}.json")), policy)
    }
}
