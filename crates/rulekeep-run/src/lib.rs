//! `rulekeep run`: joins the kernel backend to a repository's policy, ledger and journal.

mod agents;
mod endpoints;
pub mod forward;
mod git;
mod grants;
mod plan;
mod temporary;
mod walls;
mod warden;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rulekeep_confine::{Confined, Judge, Request, Ruling};
pub use rulekeep_confine::{Ending, Hold, Protections, exit_by_signal};
use rulekeep_gate::Env;
use rulekeep_gate::kernel::Kernel;
pub use rulekeep_gate::kernel::Summary;
use rulekeep_store::Repo;

pub use agents::{AGENTS, Agent};
use endpoints::Endpoint;
use grants::Grants;
use walls::Walls;
use warden::Warden;

/// What to run, and what it is given besides what the policy says.
#[derive(Debug, Default)]
pub struct Settings {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// The agent whose state and model it needs; by default the one that the command names.
    pub agent: Option<&'static Agent>,
    /// More places that are writable.
    pub writable: Vec<PathBuf>,
    /// More hosts that can be reached.
    pub hosts: Vec<String>,
    /// No other host can be reached, whatever the contract says.
    pub offline: bool,
    /// The most time that it may take, besides the contract's budget.
    pub time_limit: Option<Duration>,
    /// No policy applies and nothing is journalled: the working folder is writable as a whole.
    pub no_rules: bool,
    /// Do without user namespaces.
    pub no_namespaces: bool,
}

/// Why the command was not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The policy or the state folder is not usable.
    #[error(transparent)]
    Store(#[from] rulekeep_store::Error),
    /// The program could not be started.
    #[error(transparent)]
    Start(std::io::Error),
    /// The confinement could not be set up or kept up.
    #[error(transparent)]
    Confine(rulekeep_confine::Error),
}

impl From<rulekeep_confine::Error> for Error {
    fn from(error: rulekeep_confine::Error) -> Self {
        match error {
            rulekeep_confine::Error::Start(cause) => Self::Start(cause),
            other => Self::Confine(other),
        }
    }
}

/// A command that is confined and waits to start.
pub struct Prepared {
    confined: Confined,
    judge: Overseer,
    /// What holds.
    pub protections: Protections,
    /// The hosts that can be reached besides the contract's, where the network is limited.
    pub extra_hosts: Vec<String>,
    /// Why the policy in force differs from its files.
    pub troubles: Vec<String>,
    /// The time that the command has.
    pub time_left: Option<Duration>,
}

/// How it went.
pub struct Outcome {
    /// How the command ended.
    pub ending: Ending,
    /// The final check; `None` where no rules apply.
    pub summary: Option<Result<Summary, rulekeep_store::Error>>,
    /// Why some calls were refused without being judged.
    pub failure: Option<String>,
    /// Limits that the policy gained after the start, and that the kernel therefore did not hold.
    pub too_late: Vec<&'static str>,
    /// Where the files are that the command left half saved, if it left any.
    pub leftovers: Option<PathBuf>,
}

/// Confines the command. This forks, so call it before any thread is started.
pub fn prepare(env: &Env, cwd: &Path, settings: &Settings) -> Result<Prepared, Error> {
    let repo = Repo::discover_or_here(cwd);
    let line = settings.command.iter().map(|arg| arg.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let mut kernel = (!settings.no_rules).then(|| Kernel::open(env, repo, &line)).transpose()?;
    let section = kernel.as_ref().map(|kernel| kernel.policy().confine.clone()).unwrap_or_default();
    let root = kernel.as_ref().map_or(cwd, |kernel| kernel.repo().root());

    let (home, agent) = (env.home.as_deref(), settings.agent.or_else(|| Agent::named_in(&settings.command)));
    let from_here = settings
        .writable
        .iter()
        .map(|path| if path.starts_with("~") { path.clone() } else { cwd.join(path) });
    let named = section
        .writable
        .iter()
        .map(PathBuf::from)
        .chain(from_here)
        .chain(settings.no_rules.then(|| cwd.into()));
    let grants = Grants::new(home, agent, root, named);
    let hosts = [
        agent.map(|agent| agent.endpoints(home, &settings.command)).unwrap_or_default(),
        section.hosts,
        settings.hosts.clone(),
    ];
    let endpoints: Vec<_> = hosts.iter().flatten().map(|entry| Endpoint::parse(entry)).collect();

    let plan::Drawn { plan, unmasked } = plan::draw(settings, home, &grants, &endpoints, kernel.as_mut());
    let confined = Confined::prepare(&plan, |temp, command| {
        // Claude Code does not heed TMPDIR.
        command.env("CLAUDE_CODE_TMPDIR", temp);
        command.envs(std::env::var_os("XDG_RUNTIME_DIR").map(|_| ("XDG_RUNTIME_DIR", temp)));
        command.envs(kernel.as_ref().map(|_| (rulekeep_store::BROKER_VARIABLE, forward::socket(temp))));
    })?;
    let mut protections = confined.protections().clone();
    if unmasked && protections.reads == Hold::Firm {
        protections.reads =
            Hold::Partial("git can read tracked files, and a file that can be approved is not masked".into());
    }

    let limited = protections.network != Hold::NotAsked;
    let extra_hosts = endpoints.iter().filter(|_| limited).map(ToString::to_string).collect();
    let troubles = kernel.iter().flat_map(Kernel::troubles).cloned().collect();
    let grants = Arc::new(grants);
    let warden =
        kernel.map(|kernel| Arc::new(Mutex::new(Warden::new(kernel, Walls::new(Arc::clone(&grants))))));
    let deadline = settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    let mut judge = Overseer { warden, grants, endpoints, offline: settings.offline, deadline };
    Ok(Prepared { time_left: judge.time_left(), confined, judge, protections, extra_hosts, troubles })
}

impl Prepared {
    /// Whether a policy applies, so that changes are checked at the end.
    pub fn has_rules(&self) -> bool {
        self.judge.warden.is_some()
    }

    /// Runs the command and the final check.
    pub fn run(self) -> Result<Outcome, Error> {
        let Some(warden) = self.judge.warden.clone() else {
            return Ok(Outcome {
                ending: self.confined.run(self.judge)?,
                summary: None,
                failure: None,
                too_late: Vec::new(),
                leftovers: None,
            });
        };
        let saw_all_writes = !matches!(self.protections.writes, Hold::Off(_));
        if !saw_all_writes {
            lock(&warden).kernel.begin()?;
        }
        forward::serve(self.confined.temp_dir(), Arc::clone(&warden))
            .map_err(rulekeep_confine::Error::Confine)?;
        let ending = self.confined.run(self.judge)?;
        let mut warden = lock(&warden);
        let leftovers = Some(warden.kernel.attic()).filter(|attic| attic.exists());
        let summary = Some(warden.kernel.finish(saw_all_writes));
        warden.refresh();
        let (asked, held) = (warden.asked.1, &self.protections);
        let limits =
            [(asked.reads, &held.reads, "read rules"), (asked.network, &held.network, "network limits")];
        let too_late = limits.into_iter().filter(|(asked, hold, _)| *asked && **hold == Hold::NotAsked);
        Ok(Outcome {
            ending,
            summary,
            too_late: too_late.map(|(.., name)| name).collect(),
            failure: warden.failure.take(),
            leftovers,
        })
    }
}

/// Applies what the command line says, and leaves the rest to the policy's warden.
struct Overseer {
    warden: Option<Arc<Mutex<Warden>>>,
    grants: Arc<Grants>,
    endpoints: Vec<Endpoint>,
    offline: bool,
    deadline: Option<Instant>,
}

impl Judge for Overseer {
    fn files(&mut self, request: &Request) -> Ruling {
        match &self.warden {
            Some(warden) => lock(warden).files(request),
            None if request.intents.iter().all(|intent| self.grants.permit(intent)) => Ruling::Allow,
            None => Ruling::Refuse,
        }
    }

    fn connection(&mut self, host: &str, port: u16) -> Result<(), String> {
        match &self.warden {
            _ if self.endpoints.iter().any(|endpoint| endpoint.covers(host, port)) => Ok(()),
            Some(warden) if !self.offline => lock(warden).connection(host),
            _ => Err(format!("{host} cannot be reached, as this command runs offline")),
        }
    }

    fn time_left(&mut self) -> Option<Duration> {
        let own = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        own.into_iter().chain(self.warden.as_ref().and_then(|warden| lock(warden).time_left())).min()
    }
}

fn lock(warden: &Mutex<Warden>) -> MutexGuard<'_, Warden> {
    warden.lock().unwrap_or_else(PoisonError::into_inner)
}
