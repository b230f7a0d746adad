//! From a call to the decision on it.

use rulekeep_core::effect::{Action, Effect, EffectKind, Origin};
use rulekeep_core::facts::Facts;
use rulekeep_core::journal::Decision;
use rulekeep_core::judge;
use rulekeep_store::Result;
use rulekeep_store::resolve::Resolved;

use crate::calls::Prepared;
use crate::event::Deed;
use crate::setting::Setting;

impl Setting {
    /// The call's own effects, then the tool and its handoffs.
    pub fn effects(&self, prepared: &Prepared) -> Resolved {
        let mut resolved = self.resolver().resolve(&prepared.steps);
        let call = prepared.call;
        let args =
            if self.policy().looks_at_args(&call.tool) { call.input.clone() } else { Default::default() };
        let tool = (!call.tool.is_empty()).then(|| EffectKind::Tool { name: call.tool.clone(), args });
        let handoffs = call.deeds.iter().filter_map(|deed| match deed {
            Deed::Handoff { to, .. } => Some(EffectKind::Handoff { to: to.clone() }),
            _ => None,
        });
        resolved.effects.extend(tool.into_iter().chain(handoffs).map(|kind| Effect::new(kind, Origin::Tool)));
        resolved
    }

    /// Judges with what is cheap to know. Only if a rule then objects does it look up what could excuse the call.
    pub fn assess(
        &mut self,
        actor: Option<&str>,
        prepared: &Prepared,
        known: impl Fn(&mut Facts),
    ) -> Result<Decision> {
        let Resolved { effects, steps } = self.effects(prepared);
        let mut action = Action { actor: actor.map(String::from), effects };
        self.add_staged_files(prepared, &mut action.effects);
        let passed = self.add_milestones(&mut action.effects)?;
        let facts = |setting: &Self, action: &Action| {
            let mut facts = Facts { passed: passed.clone(), ..setting.facts(action) };
            known(&mut facts);
            facts
        };
        let first = facts(self, &action);
        let mut decision = self.decide(action, first);
        if !decision.verdict.findings.is_empty() || !decision.verdict.uses.is_empty() {
            let mut action = decision.action;
            self.apply_hindsight(&mut action.effects, &steps, &prepared.steps);
            self.refund()?;
            let facts = Facts { declared: self.declared(&action), ..facts(self, &action) };
            decision = self.decide(action, facts);
        }
        Ok(decision)
    }

    pub fn decide(&self, action: Action, facts: Facts) -> Decision {
        let verdict = judge(self.policy(), &action, &facts);
        Decision { policy: self.in_force.hash.clone(), action, facts, verdict, unenforced: false }
    }
}
