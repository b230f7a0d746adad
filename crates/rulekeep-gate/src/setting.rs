//! What a decision is made against: the worktree, the policy in force and the ledger.

use std::collections::BTreeSet;

use rulekeep_core::effect::{Action, EffectKind};
use rulekeep_core::facts::Facts;
use rulekeep_core::manifest;
use rulekeep_core::policy::Policy;
use rulekeep_store::in_force::{InForce, Occasion};
use rulekeep_store::ledger::{Account, ActiveTask, Scope};
use rulekeep_store::resolve::Resolver;
use rulekeep_store::watch::Watcher;
use rulekeep_store::{Ledger, Repo, Result, now};

use crate::Env;

/// Whoever makes one holds the repository's lock for as long as it lives.
pub(crate) struct Setting {
    pub env: Env,
    /// The worktree that is worked in.
    pub repo: Repo,
    pub ledger: Ledger,
    pub in_force: InForce,
    pub task: Option<ActiveTask>,
    pub run_id: String,
    /// The run whose answers and budget count: the first of a chain of agents that started each other.
    pub owner: Scope,
    /// Whether the state folder may be written to.
    pub writable: bool,
    /// How many rules at the end of the policy were said in chat.
    pub chat_rules: usize,
    watcher: Option<Watcher>,
}

impl Setting {
    /// `home` is the worktree whose policy and task apply.
    pub fn open(env: &Env, repo: Repo, home: &Repo, run_id: &str, occasion: Occasion) -> Result<Self> {
        let ledger = Ledger::open(&repo)?;
        let task = ledger.task(home).cloned();
        let mut setting = Self {
            in_force: InForce::load(home, task.as_ref(), occasion)?,
            env: env.clone(),
            run_id: run_id.into(),
            owner: Scope::Run(run_id.into()),
            writable: occasion != Occasion::Look,
            chat_rules: 0,
            watcher: None,
            repo,
            ledger,
            task,
        };
        if occasion == Occasion::Look {
            setting.add_current_chat_rules()?;
        }
        Ok(setting)
    }

    pub fn policy(&self) -> &Policy {
        &self.in_force.policy
    }

    pub fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.repo, self.policy(), self.env.home.as_deref())
    }

    /// Where budgets are spent and questions asked.
    pub fn scope(&self) -> Scope {
        self.task.as_ref().map_or_else(|| self.owner.clone(), |task| Scope::Task(task.id.clone()))
    }

    pub fn account(&self) -> Option<&Account> {
        self.ledger.state().account(&self.scope())
    }

    /// The run's account, then the task's.
    pub fn accounts(&self) -> impl Iterator<Item = (Scope, &Account)> {
        let scopes = [self.owner.clone()].into_iter().chain(self.task.as_ref().map(|_| self.scope()));
        scopes.filter_map(|scope| self.ledger.state().account(&scope).map(|account| (scope, account)))
    }

    /// The run's changes, looked at once per event.
    pub fn watcher(&mut self) -> Result<&mut Watcher> {
        self.watch(false, "")
    }

    /// As [`Self::watcher`], at the start of a run or the end of a call.
    pub fn watch(&mut self, new_run: bool, call: &str) -> Result<&mut Watcher> {
        let watcher = match self.watcher.take() {
            Some(watcher) => watcher,
            None => {
                let resolver = self.resolver();
                Watcher::open(
                    &self.repo,
                    &self.run_id,
                    &resolver.reach(),
                    &resolver.watch().reads,
                    new_run,
                    call,
                )?
            }
        };
        Ok(self.watcher.insert(watcher))
    }

    /// The watcher, if this event has needed one.
    pub fn watcher_in_use(&mut self) -> Option<&mut Watcher> {
        self.watcher.as_mut()
    }

    /// What the ledger and the repository know, as far as it can bear on this action.
    pub fn facts(&self, action: &Action) -> Facts {
        let is_done = |effect: &rulekeep_core::effect::Effect| {
            effect.origin.is_past() || matches!(effect.kind, EffectKind::Milestone { .. })
        };
        let used_ones_count = action.effects.iter().any(is_done);
        let answers = self.accounts().flat_map(|(_, account)| &account.answers);
        let account = self.account();
        let facts = Facts {
            task_seconds: self.task.as_ref().map(|task| now().saturating_sub(task.started) / 1000),
            branch: self.policy().looks_at_branch().then(|| self.repo.branch()).flatten(),
            fold_case: self.repo.folds_case(),
            answers: answers.filter(|answer| used_ones_count || !answer.is_spent()).cloned().collect(),
            spent: account.iter().flat_map(|account| account.spent.keys().cloned()).collect(),
            changed: account.iter().flat_map(|account| account.changed.keys().cloned()).collect(),
            read: self.accounts().flat_map(|(_, account)| account.read.iter().cloned()).collect(),
            ..Facts::default()
        };
        self.with_plan_facts(action, facts)
    }

    /// Of the packages that the action installs, those that a tracked manifest declares.
    pub fn declared(&self, action: &Action) -> BTreeSet<String> {
        let mut wanted = BTreeSet::new();
        for effect in &action.effects {
            if let EffectKind::Install(install) = &effect.kind {
                let name = |package: &String| manifest::normalize(&install.ecosystem, package);
                wanted.extend(
                    install.packages.iter().map(|package| format!("{}:{}", install.ecosystem, name(package))),
                );
            }
        }
        if wanted.is_empty() {
            return wanted;
        }
        let tracked =
            self.repo.git().and_then(|git| git.records(&["ls-files", "-z"]).ok()).unwrap_or_default();
        let at_root = std::fs::read_dir(self.repo.root()).into_iter().flatten().flatten();
        let paths =
            tracked.into_iter().chain(at_root.filter_map(|entry| entry.file_name().into_string().ok()));
        let names = |path: String| {
            let ecosystem = manifest::ecosystem(&path)?;
            let text = std::fs::read_to_string(self.repo.root().join(&path)).ok()?;
            let names = manifest::dependencies(&path, &text).ok()?.into_keys();
            Some(names.map(|name| format!("{ecosystem}:{name}")).collect::<Vec<_>>())
        };
        paths.filter_map(names).flatten().filter(|name| wanted.contains(name)).collect()
    }
}
