//! What the ledger's events add up to. Every hook reads it, so it holds only what is still in play.

use std::collections::{BTreeMap, BTreeSet};

use rulekeep_core::facts::Answer;
use serde::{Deserialize, Serialize};

use super::{ActiveTask, LedgerEntry, LedgerEvent, Original, Question, Scope};
use crate::log::Fold;

/// How many runs keep their answers and budget. An older one that resumes is asked again.
const RUNS_KEPT: usize = 32;

/// The fold of the ledger.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LedgerState {
    /// The newest format among the entries.
    pub version: u32,
    /// How many questions there have been.
    pub asked: u64,
    /// The questions that wait, oldest first.
    pub questions: Vec<Question>,
    /// The active task of each worktree.
    pub tasks: BTreeMap<String, ActiveTask>,
    /// The least recently used comes first.
    accounts: Vec<(Scope, Account)>,
}

/// The answers and spending of one task or run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    /// Oldest first.
    pub answers: Vec<Answer>,
    /// Off-scope files.
    pub spent: BTreeMap<String, Original>,
    /// Files that count toward the file budget.
    pub changed: BTreeMap<String, Original>,
    /// Files read that some rule wants read.
    pub read: BTreeSet<String>,
    /// Frozen files that are in place, each with its digest.
    pub placed: BTreeMap<String, String>,
    /// Why the task is halted, if it is.
    pub halt: Option<String>,
    /// The feature that the run last worked on.
    pub feature: Option<String>,
}

impl LedgerState {
    /// The account of a task or run, if anything was ever put on it.
    pub fn account(&self, scope: &Scope) -> Option<&Account> {
        self.accounts.iter().find(|(owner, _)| owner == scope).map(|(_, account)| account)
    }

    fn update(&mut self, scope: &Scope, change: impl FnOnce(&mut Account)) {
        let found = self.accounts.iter().position(|(owner, _)| owner == scope);
        let mut account = found.map(|index| self.accounts.remove(index).1).unwrap_or_default();
        change(&mut account);
        self.accounts.push((scope.clone(), account));
        let mut runs = self.accounts.iter().rev().filter(|(owner, _)| matches!(owner, Scope::Run(_)));
        if let Some(oldest) = runs.nth(RUNS_KEPT).map(|(owner, _)| owner.clone()) {
            self.forget(&oldest);
        }
    }

    fn forget(&mut self, scope: &Scope) {
        self.accounts.retain(|(owner, _)| owner != scope);
        self.questions.retain(|question| question.scope != *scope);
    }
}

impl Fold for LedgerState {
    type Entry = LedgerEntry;

    fn apply(&mut self, entry: &LedgerEntry) {
        self.version = self.version.max(entry.version);
        match &entry.event {
            LedgerEvent::Asked(question) => {
                match self.questions.iter_mut().find(|open| open.id == question.id) {
                    Some(open) => *open = question.clone(),
                    None => {
                        self.asked += 1;
                        self.questions.push(question.clone());
                    }
                }
                self.update(&question.scope, |_| ());
            }
            LedgerEvent::Answered { scope, answer, .. } => {
                self.questions.retain(|open| open.id != answer.id);
                self.update(scope, |account| account.answers.push(answer.clone()));
            }
            LedgerEvent::Withdrawn { id } => self.questions.retain(|open| open.id != *id),
            LedgerEvent::Rule { .. } => {}
            LedgerEvent::Used { scope, ids } => self.update(scope, |account| {
                account.answers.iter_mut().for_each(|answer| answer.used |= ids.contains(&answer.id));
            }),
            LedgerEvent::Spent { scope, path, original } => self.update(scope, |account| {
                account.spent.entry(path.clone()).or_insert_with(|| original.clone());
            }),
            LedgerEvent::Changed { scope, path, original } => self.update(scope, |account| {
                account.changed.entry(path.clone()).or_insert_with(|| original.clone());
            }),
            LedgerEvent::Refunded { scope, path } => self.update(scope, |account| {
                account.spent.remove(path);
                account.changed.remove(path);
            }),
            LedgerEvent::Read { scope, path } => self.update(scope, |account| {
                account.read.insert(path.clone());
            }),
            LedgerEvent::Halted { scope, reason, .. } => {
                self.update(scope, |account| account.halt.clone_from(reason))
            }
            LedgerEvent::Placed { scope, path, digest } => self.update(scope, |account| {
                account.placed.insert(path.clone(), digest.clone());
            }),
            LedgerEvent::FeatureTaken { scope, feature } => {
                self.update(scope, |account| account.feature = Some(feature.clone()))
            }
            LedgerEvent::TaskStarted { worktree, task, .. } => {
                self.tasks.insert(worktree.clone(), task.clone());
            }
            LedgerEvent::TaskEnded { worktree, id, .. } => {
                self.tasks.remove(worktree);
                if self.tasks.values().all(|task| task.id != *id) {
                    self.forget(&Scope::Task(id.clone()));
                }
            }
            LedgerEvent::Deviated { .. }
            | LedgerEvent::Accepted { .. }
            | LedgerEvent::Paused { .. }
            | LedgerEvent::Other => {}
        }
    }
}
