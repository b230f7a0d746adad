//! Booking what a decision costs: budget spent, approvals used up, and refunds.

use std::collections::BTreeSet;

use rulekeep_core::effect::{EffectKind, FileEffect, Moment, Op};
use rulekeep_core::journal::Decision;
use rulekeep_store::ledger::{LedgerEvent, Original};
use rulekeep_store::watch::{Activity, Window};
use rulekeep_store::{Repo, Result, digest};

use crate::setting::Setting;

/// A regular file's bytes.
pub(crate) fn contents(repo: &Repo, path: &str) -> Option<Vec<u8>> {
    let file = repo.root().join(path);
    file.is_file().then(|| std::fs::read(file).ok()).flatten()
}

impl Setting {
    /// Books a decision that goes ahead. `before` gives a file's bytes before the change.
    pub fn charge(
        &mut self,
        decision: &Decision,
        before: impl Fn(&Repo, &str) -> Option<Vec<u8>>,
    ) -> Result<()> {
        let mut events = Vec::new();
        let kept: Vec<_> = kept_files(decision).collect();
        let original = |path: &str| {
            let is_new = kept.iter().any(|file| file.path == path && file.op == Op::Create);
            let digest = if is_new { None } else { before(&self.repo, path).map(digest) };
            Original { worktree: self.repo.worktree_key(), digest }
        };
        for path in &decision.verdict.spends {
            events.push(LedgerEvent::Spent {
                scope: self.scope(),
                path: path.clone(),
                original: original(path),
            });
        }
        if self.policy().has_file_budget() {
            let counted =
                kept.iter().filter(|file| self.policy().scope().counts(file)).map(|file| &file.path);
            for path in
                counted.filter(|path| !decision.facts.changed.contains(*path)).collect::<BTreeSet<_>>()
            {
                events.push(LedgerEvent::Changed {
                    scope: self.scope(),
                    path: path.clone(),
                    original: original(path),
                });
            }
        }
        for (scope, account) in self.accounts() {
            let held = account.answers.iter().map(|answer| &answer.id);
            let ids: Vec<_> = held.filter(|id| decision.verdict.uses.contains(id)).cloned().collect();
            events.extend((!ids.is_empty()).then_some(LedgerEvent::Used { scope, ids }));
        }
        for effect in &decision.action.effects {
            let EffectKind::File(file @ FileEffect { op: Op::Read, copied: false, .. }) = &effect.kind else {
                continue;
            };
            let new = file
                .names()
                .filter(|name| !decision.facts.read.contains(*name) && self.policy().wants_read(name));
            events.extend(new.map(|name| LedgerEvent::Read { scope: self.owner.clone(), path: name.into() }));
        }
        events.into_iter().try_for_each(|event| self.ledger.record(event))
    }

    /// The files that have cost budget and are now as they were.
    pub fn refundable(&self) -> BTreeSet<String> {
        let Some(account) = self.account().filter(|account| account.spent.len() + account.changed.len() > 0)
        else {
            return BTreeSet::new();
        };
        let open: Vec<_> = Activity::of(&self.repo).windows().into_iter().filter(Window::is_open).collect();
        let is_pending = |path: &String| {
            open.iter().any(|window| window.modifies.contains(path) || window.deletes.contains(path))
        };
        let here = self.repo.worktree_key();
        let paid =
            account.spent.iter().chain(&account.changed).filter(|(_, original)| original.worktree == here);
        let undone = paid.filter(|(path, original)| {
            original.digest == contents(&self.repo, path).map(digest) && !is_pending(path)
        });
        undone.map(|(path, _)| path.clone()).collect()
    }

    /// Gives back what undone changes have cost.
    pub fn refund(&mut self) -> Result<()> {
        for path in self.refundable().into_iter().filter(|_| self.writable) {
            self.ledger.record(LedgerEvent::Refunded { scope: self.scope(), path })?;
        }
        Ok(())
    }
}

/// The changes that count: a new file does so only once it is committed.
fn kept_files(decision: &Decision) -> impl Iterator<Item = &FileEffect> {
    let effects = &decision.action.effects;
    let commits = effects
        .iter()
        .any(|effect| matches!(effect.kind, EffectKind::Milestone { moment: Moment::Commit, .. }));
    let files = effects.iter().flat_map(|effect| match &effect.kind {
        EffectKind::File(file) => std::slice::from_ref(file),
        EffectKind::Milestone { moment: Moment::Commit, changes } => changes.as_slice(),
        _ => &[],
    });
    files.filter(move |file| file.is_change() && !file.undo && (commits || file.op != Op::Create))
}
