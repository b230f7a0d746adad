//! Judging a past run by a policy that was not in force then.
//!
//! The gate gathers only the facts that its policy needs, so those of another must be rebuilt from the trace.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rulekeep_core::effect::{Action, Effect, EffectKind, FileEffect, Moment, Op, Origin};
use rulekeep_core::facts::Facts;
use rulekeep_core::intent::{Content, Intent};
use rulekeep_core::journal::{Decision, Event};
use rulekeep_core::judge::judge;
use rulekeep_core::policy::Policy;
use rulekeep_core::{command, glob};
use rulekeep_gate::event::Deed;
use serde_json::Value;

pub struct Retrial<'a> {
    policy: &'a Policy,
    hash: String,
    facts: Facts,
    changes: BTreeMap<String, FileEffect>,
    uncommitted: BTreeMap<String, FileEffect>,
    changed_this_turn: bool,
    running: HashMap<String, Action>,
}

impl<'a> Retrial<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        let (changes, uncommitted, running) = Default::default();
        Self {
            policy,
            hash: policy.hash(),
            facts: Facts::default(),
            changes,
            uncommitted,
            changed_this_turn: false,
            running,
        }
    }

    /// Takes in the next event, and replaces its decision with this policy's, unenforced.
    pub fn add(&mut self, event: &mut Event) {
        match event {
            Event::Call { id, tool, input, decision, .. } => {
                self.add_arguments(&mut decision.action, tool, input);
                self.add_milestones(&mut decision.action);
                self.decide(decision);
                self.running.insert(id.clone(), decision.action.clone());
            }
            Event::Result { id, ok, .. } => {
                if let Some(action) = self.running.remove(id) {
                    self.happen(&action, *ok);
                }
            }
            Event::Observed { decision, .. } => {
                self.decide(decision);
                self.happen(&decision.action, None);
            }
            Event::Reply { text, decision, held, .. } => {
                let effects = &mut decision.action.effects;
                if !effects.iter().any(|effect| matches!(effect.kind, EffectKind::Reply { .. })) {
                    effects.push(Effect::new(EffectKind::Reply { text: text.clone() }, Origin::Tool));
                }
                let finishes = decision.action.actor.as_deref() == Some("main") && self.changed_this_turn;
                if finishes && self.policy.looks_at(Moment::Finish) && !has_milestone(&decision.action) {
                    let changes = self.changes.values().cloned().collect();
                    decision.action.effects.push(Effect::new(
                        EffectKind::Milestone { moment: Moment::Finish, changes },
                        Origin::Tool,
                    ));
                }
                self.changed_this_turn &= !finishes || *held;
                self.decide(decision);
            }
            _ => {}
        }
    }

    fn decide(&mut self, decision: &mut Decision) {
        let (ours, facts) = (&mut self.facts, &mut decision.facts);
        facts.passed.extend(ours.passed.iter().cloned());
        facts.read.extend(ours.read.iter().cloned());
        (facts.spent, facts.changed, facts.met) =
            (ours.spent.clone(), ours.changed.clone(), ours.met.clone());
        decision.verdict = judge(self.policy, &decision.action, facts);
        (decision.policy, decision.unenforced) = (self.hash.clone(), true);
        ours.spent.extend(decision.verdict.spends.iter().cloned());
        ours.met.extend(decision.verdict.met.iter().cloned());
    }

    fn happen(&mut self, action: &Action, ok: Option<bool>) {
        // A host's own tool does nothing when it fails. A shell command may have done half.
        for effect in
            action.effects.iter().filter(|effect| ok != Some(false) || effect.origin != Origin::Tool)
        {
            match &effect.kind {
                EffectKind::File(file) if file.is_change() => self.change(file),
                EffectKind::File(file) => self
                    .facts
                    .read
                    .extend(file.names().filter(|name| self.policy.wants_read(name)).map(String::from)),
                EffectKind::Run(run) if ok != Some(false) && command::moment(run) == Some(Moment::Commit) => {
                    self.uncommitted.clear()
                }
                _ => {}
            }
        }
        // After the changes, so that what a command writes itself does not spoil its pass.
        for effect in action.effects.iter().filter(|_| ok == Some(true)) {
            let EffectKind::Run(run) = &effect.kind else { continue };
            let passed = self
                .policy
                .required_commands()
                .filter(|(_, wanted, _)| run.decides_status && wanted.matches(run));
            self.facts.passed.extend(passed.map(|(rule, ..)| rule.to_owned()));
        }
    }

    fn change(&mut self, file: &FileEffect) {
        for (rule, _, when_changed) in self.policy.required_commands() {
            if if when_changed.is_empty() {
                file.is_work()
            } else {
                glob::any(when_changed, &file.path, false)
            } {
                self.facts.passed.remove(rule);
            }
        }
        if !file.is_work() {
            return;
        }
        self.changed_this_turn = true;
        if self.policy.has_file_budget() {
            self.facts.changed.insert(file.path.clone());
        }
        for changes in [&mut self.changes, &mut self.uncommitted] {
            let made_here = changes.remove(&file.path).is_some_and(|earlier| earlier.op == Op::Create);
            if !(made_here && file.op == Op::Delete) {
                changes.insert(
                    file.path.clone(),
                    FileEffect::new(if made_here { Op::Create } else { file.op }, &file.path),
                );
            }
        }
    }

    fn add_arguments(&self, action: &mut Action, tool: &str, input: &Value) {
        for effect in action.effects.iter_mut().filter(|effect| effect.origin == Origin::Tool) {
            match &mut effect.kind {
                EffectKind::Tool { args, .. } if args.is_null() && self.policy.looks_at_args(tool) => {
                    *args = input.clone()
                }
                EffectKind::File(file)
                    if file.is_change() && file.lines.is_none() && self.policy.needs(&file.path).lines =>
                {
                    for deed in rulekeep_hosts::tools::deeds(tool, input, Path::new("/")) {
                        if let Deed::Direct(Intent::File(intent)) = deed
                            && intent.path.ends_with(&file.path)
                            && let Some(content) = &intent.content
                        {
                            add_lines(self.policy, file, content);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn add_milestones(&self, action: &mut Action) {
        if has_milestone(action) {
            return;
        }
        let milestone = |(index, effect): (usize, &Effect)| {
            let EffectKind::Run(run) = &effect.kind else { return None };
            let moment = command::moment(run).filter(|moment| self.policy.looks_at(*moment))?;
            let changes = if moment == Moment::Commit { &self.uncommitted } else { &self.changes };
            let kind = EffectKind::Milestone { moment, changes: changes.values().cloned().collect() };
            Some(Effect { kind, parent: Some(index), ..effect.clone() })
        };
        let milestones: Vec<_> = action.effects.iter().enumerate().filter_map(milestone).collect();
        action.effects.extend(milestones);
    }
}

fn has_milestone(action: &Action) -> bool {
    action.effects.iter().any(|effect| matches!(effect.kind, EffectKind::Milestone { .. }))
}

/// Adds the changed lines that a call spells out. Those of a whole file that replaces another cannot be told.
pub fn add_lines(policy: &Policy, file: &mut FileEffect, content: &Content) {
    let mut filled = FileEffect::new(file.op, &file.path);
    let mut fill = |old: &str, new: &str| {
        rulekeep_store::resolve::fill_content(policy, &mut filled, || old.into(), |_| Some(new.into()))
    };
    match content {
        Content::Whole(text) if file.op == Op::Create => _ = fill("", text),
        Content::Append(text) => _ = fill("", text),
        Content::Replace { old, new, .. } => _ = fill(old, new),
        Content::Patch(lines) if policy.needs(&file.path).lines => filled.lines = Some(lines.clone()),
        _ => {}
    }
    if let Some(more) = filled.lines {
        let lines = file.lines.get_or_insert_default();
        lines.added.extend(more.added);
        lines.removed.extend(more.removed);
    }
}
