//! A human's pause. It lives beside the state folder, so that it works when that is damaged.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{At, Repo, Result, atomic};

/// A clock that is set back by less than this does not end a pause.
const CLOCK_SLACK_MS: u64 = 60_000;

/// A time during which calls are recorded and none is stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    /// When it began, in milliseconds since 1970.
    pub from: u64,
    /// When it ends.
    pub until: u64,
    /// Who asked for it.
    pub by: String,
}

impl Pause {
    /// The pause that holds now. A clock that jumps back ends it rather than making it last.
    pub fn current(repo: &Repo, now: u64) -> Option<Self> {
        let pause: Self = atomic::read_cache(&path(repo))?;
        (pause.from.saturating_sub(CLOCK_SLACK_MS)..pause.until).contains(&now).then_some(pause)
    }

    /// Puts it in force.
    pub fn begin(&self, repo: &Repo) -> Result<()> {
        atomic::write_json(&path(repo), self)
    }

    /// Ends any pause.
    pub fn end(repo: &Repo) -> Result<()> {
        let path = path(repo);
        if path.exists() { std::fs::remove_file(&path).at(&path) } else { Ok(()) }
    }
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().with_extension("pause")
}
