//! The gate: a call is judged before it runs.

use rulekeep_core::effect::{EffectKind, Op};
use rulekeep_core::glob::is_outside;
use rulekeep_core::journal::{Decision, Event};
use rulekeep_core::verdict::Level;
use rulekeep_store::watch::{Activity, Window};
use rulekeep_store::{Result, now};

use crate::calls::{self, Prepared};
use crate::event::{Call, Deed, Hold};
use crate::run::Run;
use crate::state::{input_key, refusal_key};
use crate::{budget, trim, wording};

/// Hooks that are registered twice run side by side, well within this time.
const TWIN_MS: u64 = 2_000;

impl Run<'_> {
    pub fn before(&mut self, prepared: &Prepared) -> Result<()> {
        let call = prepared.call;
        let input = trim::input(&call.input);
        if self.is_twin(call, &input) {
            return Ok(());
        }
        let met = self.state().met.clone();
        let mut decision =
            self.setting.assess(self.agent.name.as_deref(), prepared, |facts| facts.met.clone_from(&met))?;
        decision.unenforced = !self.enforcing;
        if let Some(cause) = self.cannot_judge(prepared, &decision).filter(|_| self.enforcing) {
            let reason = format!("rulekeep refused this call, because it cannot judge it. {cause}");
            self.answer.hold = Some(Hold::Refuse(rulekeep_text::printable(&reason).into_owned()));
            return self.record(Event::Notice { text: trim::text(&reason) });
        }

        let (quote, level) =
            (self.options.quote_rules, if self.enforcing { decision.verdict.level } else { Level::Allow });
        if self.options.twin {
            // A question is left to the other registration, whose answer the host heeds as well.
            let refusal = (level == Level::Deny).then(|| wording::refusal(&decision, 1, quote));
            self.answer.hold = refusal.map(Hold::Refuse);
            return Ok(());
        }
        let mut approvals = decision.verdict.uses.clone();
        let told = match level {
            Level::Allow => None,
            Level::Warn => Some(wording::warning(&decision, quote)),
            Level::Ask => {
                let questions = self.ask(&decision, self.host.asks.then_some(&call.id))?;
                approvals.extend(questions.iter().map(|question| question.id.clone()));
                Some(wording::asking(&decision, &questions, quote))
            }
            Level::Deny => {
                let earlier =
                    self.state().refusals.get(&refusal_key(&decision.verdict)).copied().unwrap_or_default();
                Some(wording::refusal(&decision, earlier + 1, quote))
            }
        };
        match (level, told.clone()) {
            (Level::Ask, Some(text)) if self.host.asks => self.answer.hold = Some(Hold::Ask(text)),
            (Level::Ask | Level::Deny, Some(text)) => self.answer.hold = Some(Hold::Refuse(text)),
            (_, Some(text)) if self.host.context_before_call => self.tell(&text),
            _ => {}
        }

        let may_run = !matches!(self.answer.hold, Some(Hold::Refuse(_)));
        if may_run {
            if self.awaits_baseline() && calls::may_change(&decision.action.effects) {
                self.take_baseline()?;
            }
            self.setting.charge(&decision, budget::contents)?;
            self.open_window(call, &decision, approvals)?;
        }
        let holds_secret = trim::decision(&mut decision, &self.secret_files());
        let (input, told) = if holds_secret { (trim::WITHHELD.into(), None) } else { (input, told) };
        self.record(Event::Call { id: call.id.clone(), tool: call.tool.clone(), input, decision, told })?;
        if may_run {
            self.hand_over(call)?;
        }
        if self.answer.hold.is_none() && self.host.context_before_call {
            self.pin_if_due(false)?;
        }
        Ok(())
    }

    /// Whether this very call was let through a moment ago, under the same policy, and has not ended.
    fn is_twin(&self, call: &Call, input: &serde_json::Value) -> bool {
        self.state().open.get(&call.id).is_some_and(|open| {
            !open.stopped
                && now().abs_diff(open.at) < TWIN_MS
                && open.policy == self.setting.in_force.hash
                && open.input == input_key(&call.tool, input)
                && *input == call.input
                && self.enforcing
        })
    }

    fn cannot_judge(&self, prepared: &Prepared, decision: &Decision) -> Option<String> {
        let policy = self.setting.policy();
        let has_rules =
            policy.all_rules().any(|rule| rule.check.is_some()) || policy.contracts().next().is_some();
        let broken =
            self.setting.in_force.never_good().filter(|_| calls::may_change(&decision.action.effects));
        let broken = broken.map(|error| format!("Reading still works. Ask the user to fix this:\n{error}"));
        broken.or_else(|| prepared.too_large.clone().filter(|_| has_rules))
    }

    /// Notes what the call is about to do, so that changes on disk can be put down to it.
    fn open_window(&mut self, call: &Call, decision: &Decision, approvals: Vec<String>) -> Result<()> {
        let effects = &decision.action.effects;
        let mut window = Window {
            run: self.setting.run_id.clone(),
            call: call.id.clone(),
            agent: self.agent.id.clone(),
            at: now(),
            blind: calls::is_blind(effects),
            sources: calls::merged_revisions(effects),
            approvals,
            asked: self.answer.hold.is_some(),
            verbs: calls::own_verbs(&call.tool, effects),
            starts_agent: calls::starts_agent(effects),
            ..Window::default()
        };
        for effect in effects {
            let EffectKind::File(file) = &effect.kind else { continue };
            let needs = self.setting.policy().needs(&file.path);
            // What a blind call leaves in such a file is judged afterwards.
            if is_outside(&file.path) || (window.blind && (needs.lines || needs.texts)) {
                continue;
            }
            let paths = match file.op {
                Op::Read => continue,
                Op::Create => &mut window.creates,
                Op::Modify => &mut window.modifies,
                Op::Delete => &mut window.deletes,
            };
            paths.insert(file.path.clone());
        }
        if window.blind {
            // What has changed up to now is not this call's doing.
            self.setting.watcher()?;
            self.note_settled()?;
        }
        let writes =
            [&window.creates, &window.modifies, &window.deletes].iter().any(|paths| !paths.is_empty());
        if window.blind || writes || !window.verbs.is_empty() {
            Activity::of(&self.setting.repo).open(window)?;
        }
        Ok(())
    }

    fn hand_over(&mut self, call: &Call) -> Result<()> {
        for deed in &call.deeds {
            let Deed::Handoff { to, brief, pin_in_brief } = deed else { continue };
            let boundary = format!("delegation:{}->{to}", self.agent_name());
            let sent = brief.as_deref().map(trim::text);
            let received = self.options.received.as_deref().map(trim::text).or_else(|| sent.clone());
            self.record(Event::Handoff { boundary: boundary.clone(), sent, received })?;
            let is_new =
                |pin: &crate::pin::Pin| !brief.as_ref().is_some_and(|brief| brief.contains(&pin.text));
            if let Some(pin) = self.pin_for(&boundary).filter(|pin| *pin_in_brief && is_new(pin)) {
                self.answer.brief_suffix = Some(pin.text.clone());
                self.record_pin(boundary, pin)?;
            }
        }
        Ok(())
    }

    pub fn secret_files(&self) -> Vec<rulekeep_core::glob::Glob> {
        self.setting.policy().watch().reads
    }
}
