//! What this worktree's own state says: the policy in force, the active task, and the answers given.

use std::path::Path;

use rulekeep_core::effect::Action;
use rulekeep_core::facts::Facts;
use rulekeep_core::policy::Policy;
use rulekeep_gate::{Env, Inspector};
use rulekeep_store::Repo;
use rulekeep_store::in_force::Trouble;
use rulekeep_store::ledger::ActiveTask;
use rulekeep_store::watch::Activity;

use crate::{Result, refused};

/// A copy, so that no hook waits for the lock while git or an acceptance command runs.
pub(crate) struct Local {
    pub policy: Policy,
    pub task: Option<ActiveTask>,
    pub troubles: Vec<Trouble>,
    /// Who is running this command, for the task's history.
    pub who: String,
}

impl Local {
    pub fn open(repo: &Repo) -> Result<Self> {
        let inspector = Inspector::open(&Env::current(), repo.root())?;
        let (mut policy, task) = (inspector.policy().clone(), inspector.task().cloned());
        if let Some((contract, task)) = policy.task.as_mut().zip(task.as_ref()) {
            contract.task_id.clone_from(&task.id);
        }
        let is_agents =
            Activity::of(repo).windows().iter().any(|call| call.is_open() && !call.verbs.is_empty());
        if !is_agents {
            // What was said in chat binds that run, and not whoever checks the tree afterwards.
            policy.rules.retain(|rule| !rule.id.starts_with("chat."));
        }
        let who =
            if is_agents { format!("agent in run {}", inspector.run_id()) } else { Env::current().user };
        Ok(Self { policy, task, troubles: inspector.troubles().to_vec(), who })
    }

    /// Refuses to go on with a file that cannot be read: a pass would say nothing about its rules.
    pub fn sound(self) -> Result<Self> {
        match self
            .troubles
            .iter()
            .find(|trouble| matches!(trouble, Trouble::Broken(_) | Trouble::NeverGood(_)))
        {
            Some(Trouble::Broken(error) | Trouble::NeverGood(error)) => Err(refused(error)),
            _ => Ok(self),
        }
    }
}

/// The gate's facts, less what a review works out from the diff itself.
pub(crate) fn facts(root: &Path, action: &Action) -> Result<Facts> {
    let facts = Inspector::open(&Env::current(), root)?.facts(action);
    Ok(Facts { spent: Default::default(), changed: Default::default(), task_seconds: None, ..facts })
}
