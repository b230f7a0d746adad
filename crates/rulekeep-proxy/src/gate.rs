//! What the proxy needs from the gate.

use std::path::PathBuf;

use rulekeep_core::tools::Tools;
use rulekeep_gate::Env;
use rulekeep_gate::event::{Answer, Event, Host};
use rulekeep_store::Repo;
use rulekeep_store::in_force::{InForce, Occasion};

/// The proxy as a host: nobody is there to ask, and a reply can be sent back to the model.
pub const HOST: Host =
    Host { name: "proxy", asks: false, context_before_call: false, holds_stop: true, context_limit: 100_000 };

/// Judges and journals for a proxy. It is called from many threads, and may block.
pub trait Gate: Send + Sync {
    /// Answers an event. `received` is what [`Gate::tamper`] made of the event's handoff.
    fn handle(&self, event: &Event, received: Option<&str>) -> Result<Answer, String>;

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
    /// The proxy's own environment.
    pub env: Env,
    /// Where the agent works.
    pub repo: Repo,
    /// Shows a notice to the user.
    pub notice: fn(&str),
}

impl Gate for RepoGate {
    fn handle(&self, event: &Event, _: Option<&str>) -> Result<Answer, String> {
        rulekeep_gate::handle(&self.env, event).map_err(|error| error.to_string())
    }

    fn workspace(&self) -> Result<Workspace, String> {
        let in_force = InForce::load(&self.repo, None, Occasion::Look).map_err(|error| error.to_string())?;
        Ok(Workspace { root: self.repo.root().into(), tools: in_force.policy.tools })
    }

    fn notice(&self, text: &str) {
        (self.notice)(text);
    }
}
