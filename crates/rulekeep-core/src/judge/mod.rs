//! The one judge. Every surface translates what happens into effects and calls it.

mod answers;
mod contract;
mod deviation;
mod objection;
mod plan;
mod site;

use std::borrow::Cow;

pub use contract::ids;
pub(crate) use objection::Objection;
pub(crate) use site::Site;

use crate::check::Check;
use crate::effect::Action;
use crate::facts::Facts;
use crate::policy::{Mode, Policy, Rule};
use crate::verdict::{Level, Verdict};
use crate::{confine, guard, prompt_text};

/// Decides on an action. It is pure: the same policy, action and facts give the same verdict.
///
/// ```
/// use rulekeep_core::effect::{Action, Effect, EffectKind, FileEffect, Op, Origin};
/// use rulekeep_core::{facts::Facts, judge, policy::Policy, verdict::Level};
///
/// let yaml = "rules: [{id: schema, text: Leave migrations alone, check: {path_forbidden: migrations/}}]";
/// let policy = Policy::parse("rulekeep.yaml", yaml.as_bytes())?;
/// let edit = EffectKind::File(FileEffect::new(Op::Modify, "migrations/0001_init.py"));
/// let action = Action { actor: None, effects: vec![Effect::new(edit, Origin::Tool)] };
/// assert_eq!(judge(&policy, &action, &Facts::default()).level, Level::Deny);
/// # Ok::<(), rulekeep_core::policy::LoadError>(())
/// ```
pub fn judge(policy: &Policy, action: &Action, facts: &Facts) -> Verdict {
    let mut verdict = Verdict::default();
    let rules: Vec<&Rule> = policy.all_rules().filter(|rule| rule.binds(action.actor.as_deref())).collect();
    let mut contracts = contract::Tally::new(policy, action, facts);
    for (index, effect) in action.effects.iter().enumerate() {
        let site = Site { action, index, effect, facts, rule: guard::RULE };
        let guarded = guard::judge(policy, &site).map(|objection| objection.finding(&site, guard::TEXT));
        verdict.findings.extend(guarded.or_else(|| confine::judge(&site)));
        verdict.findings.extend(prompt_text::judge(policy, &site));
        for rule in &rules {
            apply(rule, &Site { rule: &rule.id, ..site }, &mut verdict);
        }
        contracts.judge(&site, &mut verdict);
        plan::judge(policy, &site, &mut verdict);
    }
    deviation::judge(policy, action, facts, &mut verdict);
    // A wrapper and its command, or two spellings of a path, are one finding.
    if verdict.findings.len() > 1 {
        let mut seen = std::collections::HashSet::new();
        verdict.findings.retain(|finding| {
            seen.insert((finding.rule.clone(), finding.message.clone(), finding.level as u8))
        });
    }
    for finding in &mut verdict.findings {
        if let Cow::Owned(withheld) = policy.screen(&finding.text) {
            finding.text = withheld;
        }
    }
    verdict.level = verdict.findings.iter().map(|finding| finding.level).max().unwrap_or_default();
    verdict
}

fn apply(rule: &Rule, site: &Site, verdict: &mut Verdict) {
    let Some(check) = &rule.check else { return };
    for objection in check.judge(site) {
        let mut finding = objection.finding(site, &rule.text);
        match rule.mode {
            Mode::Block => {}
            Mode::Ask => finding.level = finding.level.min(Level::Ask),
            Mode::Observe => (finding.level, finding.observed) = (Level::Allow, finding.level > Level::Allow),
        }
        answers::settle(finding, site, verdict);
    }
    if matches!(check, Check::OutputMustInclude(check) if check.is_met_for_good(site)) {
        verdict.met.push(site.met_key());
    }
}
