//! The check when an agent ends its turn.

use rulekeep_core::check::Check;
use rulekeep_core::effect::{Action, Effect, EffectKind, Origin};
use rulekeep_core::journal::{Decision, Event};
use rulekeep_store::Result;
use rulekeep_store::watch::{Activity, Doubt, Stage};

use crate::event::Hold;
use crate::review::broken_paths;
use crate::run::Run;
use crate::{trim, wording};

/// How often an agent is sent back to work before the user is told instead.
const MOST_HOLDS: u32 = 3;
/// The same for a sub-agent whose only fault is its reply.
const MOST_REPLY_HOLDS: u32 = 2;

/// What an agent leaves on disk at the end of its turn.
#[derive(Default)]
struct Work {
    /// Changes that it has been told break a rule, and their effects.
    doubts: Vec<(String, Doubt)>,
    effects: Vec<Effect>,
    /// The whole change, if the turn added to it.
    finish: Option<EffectKind>,
}

impl Run<'_> {
    pub fn agent_stop(&mut self, text: &str) -> Result<()> {
        self.end_turn(text, false)?;
        if self.answer.hold.is_none() {
            let sent = Some(trim::text(text));
            let received = self.options.received.as_deref().map(trim::text).or_else(|| sent.clone());
            self.record(Event::Handoff {
                boundary: format!("return:{}->main", self.agent_name()),
                sent,
                received,
            })?;
        }
        self.write_summary()
    }

    pub fn stop(&mut self, text: &str, busy: bool) -> Result<()> {
        if busy {
            let decision = self.setting.decide(Action::default(), Default::default());
            self.record(Event::Reply { text: trim::text(text), decision, held: false, told: None })?;
        } else {
            self.end_turn(text, true)?;
        }
        self.relay_waiting_questions()?;
        self.write_summary()
    }

    pub fn end(&mut self) -> Result<()> {
        Activity::of(&self.setting.repo).abandon(|window| window.run == self.setting.run_id)?;
        self.record(Event::End)?;
        self.write_summary()
    }

    fn end_turn(&mut self, text: &str, is_main: bool) -> Result<()> {
        let at_work = !self.awaits_baseline();
        let Work { doubts, mut effects, finish } =
            if at_work { self.work(is_main)? } else { Work::default() };
        let passed = if finish.is_some() { self.setting.passed_rules()? } else { Default::default() };
        let reply = self.reads_replies().then(|| EffectKind::Reply { text: text.into() });
        effects.extend(finish.into_iter().chain(reply).map(|kind| Effect::new(kind, Origin::Tool)));

        self.setting.refund()?;
        let action = Action { actor: self.agent.name.clone(), effects };
        let facts = rulekeep_core::facts::Facts { passed, ..self.facts_for_doubts(&action, &doubts) };
        let mut decision = Decision { unenforced: !self.enforcing, ..self.setting.decide(action, facts) };
        if at_work {
            let approved = self.settle_doubts(&doubts, &decision)?;
            self.record_settled(approved, "approved")?;
        }

        let on_disk = !broken_paths(&decision).is_empty();
        let most = if is_main || on_disk { MOST_HOLDS } else { MOST_REPLY_HOLDS };
        let is_broken = decision.verdict.level.stops() && self.enforcing;
        let held = is_broken
            && self.host.holds_stop
            && self.setting.halt().is_none()
            && self.agent_state().map_or(0, |agent| agent.holds) < most;
        let mut told = None;
        if held {
            let reason = wording::not_finished(&decision, on_disk, self.options.quote_rules)
                + &self.open_ends(&decision)?;
            self.answer.hold = Some(Hold::Refuse(told.insert(reason).clone()));
        } else if is_main {
            if at_work {
                self.close_turn()?;
            }
            self.relay_halt()?;
        }
        // A sub-agent's changes on disk go on to hold the main agent, so the user need not hear of them yet.
        if is_broken && !held && (is_main || !on_disk || self.works_apart()) {
            self.notify(told.insert(wording::finished_anyway(&decision, on_disk)))?;
        }
        let holds_secret = trim::decision(&mut decision, &self.secret_files());
        let told = told.filter(|_| !holds_secret);
        self.record(Event::Reply { text: trim::text(text), decision, held, told })
    }

    fn work(&mut self, is_main: bool) -> Result<Work> {
        let (run, agent) = (self.setting.run_id.clone(), self.agent.id.clone());
        // What a call did is put to the agent even if the call's end never came.
        self.setting.watcher()?;
        Activity::of(&self.setting.repo)
            .abandon(|window| window.run == run && (is_main || window.agent == agent))?;
        self.review(None)?;
        // The reason for the hold says it all again.
        self.answer.context = None;

        let doubts =
            self.doubts(|doubt| doubt.stage == Stage::Raised && (is_main || doubt.agent == agent))?;
        let effects = self.doubted_effects(&doubts)?;
        let changes = &self.setting.watcher()?.changes;
        let has_new_work = is_main && !changes.files.is_empty() && changes.work() != changes.work_at_turn;
        let finish = if has_new_work { self.setting.finish_effect()? } else { None };
        Ok(Work { doubts, effects, finish })
    }

    /// What stands now has been reported, and holds no later turn.
    fn close_turn(&mut self) -> Result<()> {
        let watcher = self.setting.watcher()?;
        let doubts = watcher.changes.files.values_mut().filter_map(|change| change.doubt.as_mut());
        doubts.filter(|doubt| doubt.stage == Stage::Raised).for_each(|doubt| doubt.stage = Stage::Released);
        self.begin_turn()
    }

    /// Only work that is done from here on can hold the turn's end.
    pub fn begin_turn(&mut self) -> Result<()> {
        let watcher = self.setting.watcher()?;
        watcher.changes.work_at_turn = watcher.changes.work();
        watcher.save()
    }

    fn reads_replies(&self) -> bool {
        let mut checks = self.setting.policy().all_rules().filter_map(|rule| rule.check.as_ref());
        checks.any(|check| matches!(check, Check::OutputMustInclude(_) | Check::OutputMustNotInclude(_)))
    }

    /// Whether the agent is in another worktree than the one the run began in.
    pub fn works_apart(&self) -> bool {
        self.journal.header.root != self.setting.repo.root().to_string_lossy()
    }
}
