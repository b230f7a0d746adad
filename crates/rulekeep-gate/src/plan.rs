//! What the gate keeps of a task's plan: deviations, frozen files, the run's feature, and halts.

use rulekeep_core::effect::{Action, EffectKind, Moment};
use rulekeep_core::facts::Facts;
use rulekeep_core::{glob, manifest};
use rulekeep_store::deviations::{self, Record};
use rulekeep_store::ledger::LedgerEvent;
use rulekeep_store::{Error, Result};
use serde_json::json;

use crate::request::{Outcome, TERMINAL_RUN};
use crate::run::Run;
use crate::setting::Setting;
use crate::trim;

impl Setting {
    /// Adds the facts of the plan. Each is looked up only for an action that it can bear on.
    pub fn with_plan_facts(&self, action: &Action, mut facts: Facts) -> Facts {
        facts.feature = self.ledger.state().account(&self.owner).and_then(|account| account.feature.clone());
        let Some((task, contract)) = self.task.as_ref().zip(self.policy().task.as_ref()) else {
            return facts;
        };
        let recorded =
            || Record::of(&self.ledger, &task.id).map(|record| record.deviations()).unwrap_or_default();
        let (mut adds_dependency, mut frozen) = (false, None);
        for effect in &action.effects {
            match &effect.kind {
                EffectKind::Install(install) => adds_dependency |= !install.packages.is_empty(),
                EffectKind::File(file) if file.is_change() => {
                    adds_dependency |= manifest::ecosystem(&file.path).is_some();
                    if glob::any(&contract.frozen_files, &file.path, facts.fold_case) {
                        let now = frozen
                            .get_or_insert_with(|| deviations::frozen_on_disk(&self.repo, self.policy()))
                            .get(&file.path);
                        let placed = self.account().and_then(|account| account.placed.get(&file.path));
                        let was_in_place = if effect.origin.is_past() {
                            placed.is_some() && placed != now
                        } else {
                            now.is_some()
                        };
                        facts.frozen.extend(was_in_place.then(|| file.path.clone()));
                    }
                }
                EffectKind::Milestone { moment: Moment::Finish, .. }
                    if !effect.origin.is_past() && !facts.spent.is_empty() =>
                {
                    facts.recorded = Some(recorded());
                }
                _ => {}
            }
        }
        if adds_dependency {
            let baseline = task.baseline.as_deref().or(task.head.as_deref()).unwrap_or("HEAD");
            facts.imported =
                deviations::imported(&self.repo, (self.policy(), action, &facts), baseline, recorded);
        }
        facts
    }

    /// Notes the feature that the run works on, and each frozen file when it is first seen in place.
    pub fn note_plan(&mut self) -> Result<()> {
        let Some(contract) = self.policy().task.as_ref() else { return Ok(()) };
        let noted = self.ledger.state().account(&self.owner).and_then(|account| account.feature.as_ref());
        let feature = contract.feature.clone().filter(|feature| noted != Some(feature));
        let mut events = Vec::from_iter(
            feature.map(|feature| LedgerEvent::FeatureTaken { scope: self.owner.clone(), feature }),
        );
        if !contract.frozen_files.is_empty() {
            let is_new = |(path, _): &(String, String)| {
                self.account().is_none_or(|account| !account.placed.contains_key(path))
            };
            let new = deviations::frozen_on_disk(&self.repo, self.policy()).into_iter().filter(is_new);
            events.extend(new.map(|(path, digest)| LedgerEvent::Placed {
                scope: self.scope(),
                path,
                digest,
            }));
        }
        events.into_iter().try_for_each(|event| self.ledger.record(event))
    }

    /// Why the agent has halted the task, if it has.
    pub fn halt(&self) -> Option<&str> {
        self.account()?.halt.as_deref()
    }
}

impl Run<'_> {
    /// Who is behind a command: this run's agent during one of its calls, or else the user.
    pub(crate) fn who(&self) -> String {
        let by_agent = self.host.name != crate::event::Host::COMMAND_LINE.name
            || crate::request::calling_run(&self.setting.repo).is_some();
        if by_agent && self.setting.run_id != TERMINAL_RUN {
            format!("agent in run {}", self.setting.run_id)
        } else {
            self.setting.env.user.clone()
        }
    }

    pub(crate) fn halt(&mut self, reason: &str) -> Result<Outcome> {
        let Some(task) = self.setting.task.clone() else {
            return Err(Error::Refused("no task is active, so there is none to halt".into()));
        };
        let mut reason = rulekeep_text::printable_line(reason.trim()).into_owned();
        if reason.is_empty() {
            return Err(Error::Refused("give the reason, which is what the user will read".into()));
        }
        trim::shorten(&mut reason, 2000);
        let json = json!({"task_id": task.id, "status": "halted", "reason": reason});
        let (scope, by) = (self.setting.scope(), self.who());
        self.setting.ledger.record(LedgerEvent::Halted { scope, reason: Some(reason), by })?;
        let text = format!(
            "Task {} is halted, and is not done. End your turn now, and tell the user what works and what does not.",
            task.id
        );
        Ok(Outcome { text, json, incomplete: false })
    }

    /// The user has heard of a halt, and their next message takes the task up again.
    pub(crate) fn resume_task(&mut self) -> Result<()> {
        if self.setting.halt().is_none() {
            return Ok(());
        }
        let (scope, by) = (self.setting.scope(), self.setting.env.user.clone());
        self.setting.ledger.record(LedgerEvent::Halted { scope, reason: None, by })
    }

    /// Tells the user why the agent stops with its task undone.
    pub(crate) fn relay_halt(&mut self) -> Result<()> {
        let Some((task, reason)) = self.setting.task.as_ref().zip(self.setting.halt()) else { return Ok(()) };
        self.notify(&format!("the agent halted task {}, which is not done: {reason}", task.id))
    }
}
