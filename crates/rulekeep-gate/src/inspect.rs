//! Judging without recording.

use std::collections::BTreeSet;
use std::path::Path;

use rulekeep_core::effect::Action;
use rulekeep_core::facts::Facts;
use rulekeep_core::journal::{Agent, Decision};
use rulekeep_core::judge;
use rulekeep_core::policy::Policy;
use rulekeep_store::in_force::{InForce, Occasion, Trouble};
use rulekeep_store::ledger::ActiveTask;
use rulekeep_store::resolve::Resolver;
use rulekeep_store::watch::{Changes, Stage};
use rulekeep_store::{Error, Ledger, Lock, Repo, Result};

use crate::Env;
use crate::calls::{self, Prepared};
use crate::event::{Call, Deed};
use crate::request::{TERMINAL_RUN, calling_run, last_run};
use crate::setting::Setting;

/// What is in force in a worktree, as its last run sees it. Hooks wait while one lives, so drop it soon.
pub struct Inspector {
    setting: Setting,
    _lock: Option<Lock>,
}

impl Inspector {
    /// Opens the repository around a folder. It makes no state folder where there is none.
    pub fn open(env: &Env, cwd: &Path) -> Result<Self> {
        let repo = Repo::discover_or_here(cwd);
        let writing = repo.state_dir().is_dir().then(|| repo.lock().ok()).flatten();
        let writable = writing.is_some();
        let lock = writing.or_else(|| repo.lock_to_read());
        let run = calling_run(&repo).or_else(|| last_run(&repo)).unwrap_or_else(|| TERMINAL_RUN.into());
        let mut setting = Setting::open(env, repo.clone(), &repo, &run, Occasion::Look)?;
        setting.writable = writable;
        setting.refund()?;
        Ok(Self { setting, _lock: lock })
    }

    /// The worktree.
    pub fn repo(&self) -> &Repo {
        &self.setting.repo
    }

    /// The worktree's top folder.
    pub fn root(&self) -> &Path {
        self.setting.repo.root()
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        self.setting.policy()
    }

    /// Judges by another policy from here on.
    pub fn replace_policy(&mut self, policy: Policy) {
        self.setting.in_force = InForce { hash: policy.hash(), policy, troubles: Vec::new() };
    }

    /// Why the policy in force differs from its files.
    pub fn troubles(&self) -> &[Trouble] {
        &self.setting.in_force.troubles
    }

    /// The active task.
    pub fn task(&self) -> Option<&ActiveTask> {
        self.setting.task.as_ref()
    }

    /// The ledger.
    pub fn ledger(&self) -> &Ledger {
        &self.setting.ledger
    }

    /// The id of the run whose answers and changes count.
    pub fn run_id(&self) -> &str {
        &self.setting.run_id
    }

    /// The answers, spending and time that bear on an action.
    pub fn facts(&self, action: &Action) -> Facts {
        self.setting.facts(action)
    }

    /// The files whose change by the run's agents broke a rule, as of its last event.
    pub fn violations(&self) -> BTreeSet<String> {
        let changes = Changes::load(&self.setting.repo, &self.setting.run_id);
        changes
            .doubts()
            .filter(|(_, doubt)| doubt.stage != Stage::Fresh)
            .map(|(path, _)| path.clone())
            .collect()
    }

    /// What the gate would decide if an unknown actor did this.
    pub fn explain(&mut self, deeds: Vec<Deed>) -> Result<Decision> {
        self.explain_call(
            None,
            &Call { id: String::new(), tool: String::new(), input: Default::default(), deeds },
        )
    }

    /// What the gate would decide on a call.
    pub fn explain_call(&mut self, actor: Option<&str>, call: &Call) -> Result<Decision> {
        let prepared = Prepared::of(&self.setting.env, call);
        match prepared.too_large.as_deref().or(self.setting.in_force.never_good()) {
            Some(cause) => Err(Error::Refused(cause.into())),
            None => self.setting.assess(actor, &prepared, |_| ()),
        }
    }
}

/// Whether a call only reads, and only what it may. This needs nothing of the state folder.
pub(crate) fn only_reads(env: &Env, repo: &Repo, agent: &Agent, call: &Prepared) -> bool {
    InForce::load(repo, None, Occasion::Look).is_ok_and(|InForce { policy, .. }| {
        let mut effects = Resolver::new(repo, &policy, env.home.as_deref()).resolve(&call.steps).effects;
        let tool = rulekeep_core::effect::EffectKind::Tool {
            name: call.call.tool.clone(),
            args: call.call.input.clone(),
        };
        effects.push(rulekeep_core::effect::Effect::new(tool, rulekeep_core::effect::Origin::Tool));
        let action = Action { actor: agent.name.clone(), effects };
        !calls::may_change(&action.effects) && !judge(&policy, &action, &Facts::default()).level.stops()
    })
}
