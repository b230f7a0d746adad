//! What the proxy needs from the gate.

use std::path::PathBuf;
use std::sync::Mutex;

use rulekeep_core::tools::Tools;
use rulekeep_gate::event::{Answer, Event, Host};
use rulekeep_gate::{Env, Options};
use rulekeep_store::Repo;
use rulekeep_store::in_force::{InForce, Occasion};

use crate::lock;

/// The proxy as a host: nobody is there to ask, and a reply can be sent back to the model.
pub const HOST: Host =
    Host { name: "proxy", asks: false, context_before_call: false, holds_stop: true, context_limit: 100_000 };

/// Judges and journals for a proxy. It is called from many threads, and may block.
pub trait Gate: Send + Sync {
    /// Answers each of one run's events, in order. `received` is what [`Gate::tamper`] made of a handoff among them.
    fn handle(&self, events: &[Event], received: Option<&str>) -> Result<Vec<Answer>, String>;

    /// The repository and the `tools` section now in force.
    fn workspace(&self) -> Result<Workspace, String>;

    /// Tells the user something.
    fn notice(&self, text: &str);

    /// Text to deliver in place of `text` as it crosses `boundary`. Only an experiment does this.
    fn tamper(&self, _boundary: &str, _text: &str) -> Option<String> {
        None
    }
}

/// Where the agent works, and how its tools are read.
#[derive(Clone, Debug, Default)]
pub struct Workspace {
    /// The repository's root.
    pub root: PathBuf,
    /// The policy's `tools` section.
    pub tools: Tools,
}

/// The gate of a repository, as its hooks have it.
pub struct RepoGate {
    env: Env,
    repo: Repo,
    notice: fn(&str),
    /// The policy file's bytes and their `tools` section, for as long as that file is in force as it stands.
    known: Mutex<Option<(Option<Vec<u8>>, Tools)>>,
}

impl RepoGate {
    /// `notice` shows a text to the user.
    pub fn new(env: Env, repo: Repo, notice: fn(&str)) -> Self {
        Self { env, repo, notice, known: Mutex::default() }
    }
}

impl Gate for RepoGate {
    fn handle(&self, events: &[Event], _: Option<&str>) -> Result<Vec<Answer>, String> {
        let options = Options { late_baseline: true, ..Options::default() };
        rulekeep_gate::handle_all(&self.env, &options, events).map_err(|error| error.to_string())
    }

    fn workspace(&self) -> Result<Workspace, String> {
        let (root, file) = (self.repo.root().into(), std::fs::read(self.repo.policy_path()).ok());
        let mut known = lock(&self.known);
        if let Some((_, tools)) = known.as_ref().filter(|(bytes, _)| *bytes == file) {
            return Ok(Workspace { root, tools: tools.clone() });
        }
        let in_force = InForce::load(&self.repo, None, Occasion::Look).map_err(|error| error.to_string())?;
        *known = in_force.troubles.is_empty().then(|| (file, in_force.policy.tools.clone()));
        Ok(Workspace { root, tools: in_force.policy.tools })
    }

    fn notice(&self, text: &str) {
        (self.notice)(text);
    }
}
