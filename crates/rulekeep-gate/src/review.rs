//! Judging what was found on disk.

use std::collections::BTreeSet;

use rulekeep_core::effect::{Action, Effect, EffectKind, FileEffect, Op, Origin};
use rulekeep_core::facts::Facts;
use rulekeep_core::journal::{Decision, Event};
use rulekeep_core::judge::ids;
use rulekeep_core::verdict::Level;
use rulekeep_core::{guard, policy};
use rulekeep_store::resolve::fill_content;
use rulekeep_store::watch::{Activity, Doubt, Settled, Shift, Stage, Version};
use rulekeep_store::{Repo, Result};

use crate::run::Run;
use crate::{budget, trim, wording};

impl Run<'_> {
    /// Judges the changes that the gate did not see, tells the agent of those that break a rule, and
    /// tells the user of protected files that somebody else changed.
    pub fn review(&mut self, call: Option<&str>) -> Result<()> {
        self.setting.watcher()?;
        let windows = Activity::of(&self.setting.repo).windows();
        // A call that is still running is told at its own end.
        let is_running =
            |doubt: &Doubt| windows.iter().any(|window| window.is_open() && window.call == doubt.call);
        self.review_fresh(call, is_running)?;
        self.report_strays()
    }

    /// Judges every change that has not been, also those of calls that still run.
    pub fn review_all(&mut self) -> Result<()> {
        self.review_fresh(None, |_| false)
    }

    fn review_fresh(&mut self, call: Option<&str>, is_running: impl Fn(&Doubt) -> bool) -> Result<()> {
        let fresh = self.doubts(|doubt| doubt.stage == Stage::Fresh && !is_running(doubt))?;
        self.note_settled()?;
        if !fresh.is_empty() {
            let mut decision = self.judge_doubts(&fresh)?;
            self.settle_doubts(&fresh, &decision)?;
            if decision
                .verdict
                .findings
                .iter()
                .any(|finding| finding.level > Level::Allow || finding.observed)
            {
                let told = self.enforcing.then(|| self.raise(&decision)).transpose()?.flatten();
                let holds_secret = trim::decision(&mut decision, &self.secret_files());
                let told = told.filter(|_| !holds_secret);
                self.record(Event::Observed { call: call.map(String::from), decision, told })?;
                self.write_summary()?;
            }
        }
        Ok(())
    }

    /// The chosen doubts, by path.
    pub fn doubts(&mut self, chosen: impl Fn(&Doubt) -> bool) -> Result<Vec<(String, Doubt)>> {
        let doubts = self.setting.watcher()?.changes.doubts().filter(|(_, doubt)| chosen(doubt));
        Ok(doubts.map(|(path, doubt)| (path.clone(), doubt.clone())).collect())
    }

    /// The effects of doubted changes, without those that are nobody's fault.
    pub fn doubted_effects(&mut self, doubts: &[(String, Doubt)]) -> Result<Vec<Effect>> {
        let mut effects = Vec::new();
        for (path, doubt) in doubts {
            let shift = Shift {
                path: path.clone(),
                before: doubt.target.clone(),
                after: doubt.made.last().cloned().flatten(),
            };
            let baseline =
                self.setting.watcher()?.changes.files.get(path).and_then(|change| change.before.clone());
            let mut file = self.observed(&shift)?;
            match file.op {
                _ if baseline.is_some() => file.undo = doubt.made.iter().all(|made| *made == baseline),
                Op::Delete => file.undo = true,
                _ => file.op = Op::Create,
            }
            if !self.is_excused(&shift, doubt) {
                effects.push(Effect::new(EffectKind::File(file), Origin::Observed));
            }
        }
        Ok(effects)
    }

    /// An approval that was used up excuses only the call that used it.
    pub fn facts_for_doubts(&self, action: &Action, doubts: &[(String, Doubt)]) -> Facts {
        let mut facts = Facts { met: self.state().met.clone(), ..self.setting.facts(action) };
        facts.answers.retain(|answer| {
            !answer.is_spent() || doubts.iter().any(|(_, doubt)| doubt.approvals.contains(&answer.id))
        });
        facts
    }

    fn judge_doubts(&mut self, doubts: &[(String, Doubt)]) -> Result<Decision> {
        self.setting.refund()?;
        let action = Action { actor: self.agent.name.clone(), effects: self.doubted_effects(doubts)? };
        let facts = self.facts_for_doubts(&action, doubts);
        Ok(Decision { unenforced: !self.enforcing, ..self.setting.decide(action, facts) })
    }

    /// Keeps the doubts that break a rule, books the cost of the others, and returns the latter's paths.
    pub fn settle_doubts(&mut self, doubts: &[(String, Doubt)], decision: &Decision) -> Result<Vec<String>> {
        let broken = broken_paths(decision);
        let before = |repo: &Repo, path: &str| {
            doubts.iter().find(|(other, _)| other == path)?.1.target.as_ref()?.bytes(repo, path)
        };
        self.setting.charge(decision, before)?;
        // What happened during a pause was the user's decision, and holds no later stop.
        let stage = if self.enforcing { Stage::Raised } else { Stage::Released };
        let watcher = self.setting.watcher()?;
        let mut cleared = Vec::new();
        for (path, _) in doubts {
            match watcher.changes.files.get_mut(path).and_then(|change| change.doubt.as_mut()) {
                Some(doubt) if broken.contains(path.as_str()) => doubt.stage = stage,
                _ => {
                    watcher.changes.clear(path);
                    cleared.push(path.clone());
                }
            }
        }
        watcher.save().map(|()| cleared)
    }

    fn raise(&mut self, decision: &Decision) -> Result<Option<String>> {
        let quote = self.options.quote_rules;
        let text = match decision.verdict.level {
            Level::Allow => return Ok(None),
            Level::Warn => wording::warning(decision, quote),
            Level::Ask | Level::Deny => {
                wording::broken_during_call(decision, quote) + &self.open_ends(decision)?
            }
        };
        self.tell(&text);
        Ok(Some(text))
    }

    /// What else the agent needs to know of broken rules: commits to undo, and questions that could allow them.
    pub fn open_ends(&mut self, decision: &Decision) -> Result<String> {
        let mut text = String::new();
        let committed =
            self.setting.watcher()?.committed(&broken_paths(decision).into_iter().collect::<Vec<_>>());
        if !committed.is_empty() {
            text = format!(
                "\n{}",
                wording::commit_the_undoing(&committed.iter().map(String::as_str).collect::<Vec<_>>())
            );
        }
        for question in self.ask(decision, None)? {
            text += &format!("\nThe user may instead approve it, as question {}.", question.id);
        }
        Ok(text)
    }

    fn observed(&mut self, Shift { path, before, after }: &Shift) -> Result<FileEffect> {
        let repo = self.setting.repo.clone();
        let bytes =
            |version: &Option<Version>| version.as_ref().and_then(|version| version.bytes(&repo, path));
        let is_empty_now = || repo.root().join(path).symlink_metadata().is_ok_and(|entry| entry.len() == 0);
        let op = match (before, after) {
            (None, _) => Op::Create,
            (_, None) => Op::Delete,
            (Some(old), Some(new)) if old.id != new.id && is_empty_now() => Op::Delete,
            _ => Op::Modify,
        };
        let mut file = self.setting.resolver().named_effect(op, path.clone());
        let text = |bytes: Option<Vec<u8>>| String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned();
        // No copy is kept of a file under a read rule, so all of it counts as new.
        let now = || bytes(after).or_else(|| budget::contents(&repo, path));
        fill_content(self.setting.policy(), &mut file, || text(bytes(before)), |_| Some(text(now())));
        self.setting.watcher()?.ignores().mark(&mut file);
        Ok(file)
    }

    /// rulekeep's own files have other legitimate writers: rulekeep, the user, and the hosts.
    fn is_excused(&self, Shift { path, before, after }: &Shift, doubt: &Doubt) -> bool {
        let in_force = &self.setting.in_force;
        if doubt.by_rulekeep && (path.starts_with(".rulekeep/") || in_force.policy.scope().is_paperwork(path))
        {
            return true;
        }
        if path == policy::FILE_NAME || in_force.policy.task_file.as_ref() == Some(path) {
            return in_force.troubles.is_empty();
        }
        if !guard::protects(&in_force.policy, path, false) || path.starts_with(".rulekeep/") {
            return false;
        }
        let text = |version: &Option<Version>| {
            let bytes = version.as_ref().and_then(|version| version.bytes(&self.setting.repo, path));
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
        };
        guard::keeps_hooks(&text(before), &text(after))
    }

    /// Journals the violations that looks have found to be over.
    pub fn note_settled(&mut self) -> Result<()> {
        let Some(watcher) = self.setting.watcher_in_use() else { return Ok(()) };
        let settled = std::mem::take(&mut watcher.settled);
        for (kind, how) in [(Settled::Undone, "undone"), (Settled::Unattributed, "unattributed")] {
            let paths: Vec<_> =
                settled.iter().filter(|(other, _)| *other == kind).map(|(_, path)| path.clone()).collect();
            self.record_settled(paths, how)?;
        }
        Ok(())
    }

    pub fn record_settled(&mut self, paths: Vec<String>, how: &str) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        self.record(Event::Settled { paths, how: how.into() })?;
        self.write_summary()
    }

    fn report_strays(&mut self) -> Result<()> {
        let strays = std::mem::take(&mut self.setting.watcher()?.changes.strays);
        if strays.is_empty() {
            return Ok(());
        }
        let mut effects = Vec::new();
        for shift in &strays {
            effects.push(Effect::new(EffectKind::File(self.observed(shift)?), Origin::Observed));
        }
        let mut decision = self.setting.decide(Action { actor: None, effects }, Facts::default());
        // People may work anywhere; only a file that no agent may touch is worth a word.
        let is_news = |rule: &str| rule == ids::FORBIDDEN || self.setting.policy().rule(rule).is_some();
        decision.verdict.findings.retain(|finding| is_news(&finding.rule));
        let paths: Vec<_> = broken_paths(&decision).into_iter().collect();
        if !paths.is_empty() {
            self.notify(&wording::not_the_agents(&paths))?;
        }
        self.setting.watcher()?.save()
    }
}

/// The files that a stopping finding is about.
pub(crate) fn broken_paths(decision: &Decision) -> BTreeSet<&str> {
    let stopping = decision.verdict.findings.iter().filter(|finding| finding.level.stops());
    let effects = stopping.filter_map(|finding| decision.action.effects.get(finding.effect));
    let paths = effects.filter_map(|effect| match &effect.kind {
        EffectKind::File(file) => Some(file.path.as_str()),
        _ => None,
    });
    paths.collect()
}
