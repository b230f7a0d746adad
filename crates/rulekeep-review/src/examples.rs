//! `rule test`: runs each rule's examples through the gate's own reading of them.

use std::path::Path;

use rulekeep_core::effect::{Effect, EffectKind, Moment, Origin};
use rulekeep_core::facts::Facts;
use rulekeep_core::intent::{Content, FileIntent, Intent, Touch, Tree};
use rulekeep_core::policy::{Example, Mode, Policy, Rule};
use rulekeep_core::{host_name, judge};
use rulekeep_gate::event::{Call, Deed};
use rulekeep_gate::{Env, Inspector};
use rulekeep_store::Repo;
use serde::Serialize;

use crate::local::Local;
use crate::{Result, refused};

/// How one example fared.
#[derive(Debug, Serialize)]
pub struct Trial {
    /// The rule's id.
    pub rule: String,
    /// The action.
    pub example: Example,
    /// `stop` or `pass`.
    pub expected: &'static str,
    /// Whether the rule did that.
    pub ok: bool,
    /// What the rule had against it.
    pub objections: Vec<String>,
}

/// Tries the examples of the rules with these ids, or of all. Nothing is run or written.
pub fn test_rules(repo: &Repo, ids: &[String]) -> Result<Vec<Trial>> {
    let policy = Local::open(repo)?.sound()?.policy;
    if let Some(id) = ids.iter().find(|id| policy.rule(id).is_none()) {
        return Err(refused(format!("no rule has the id `{id}`. `rulekeep rule list` shows them.")));
    }
    let mut inspector = Inspector::open(&Env::current(), repo.root())?;
    let mut trials = Vec::new();
    for rule in policy.all_rules().filter(|rule| ids.is_empty() || ids.contains(&rule.id)) {
        // A rule that only observes for now is tested for what it will do.
        let alone = Policy::of(vec![Rule { mode: rule.mode.max(Mode::Ask), ..rule.clone() }]);
        inspector.replace_policy(alone.clone());
        for (expected, examples) in [("stop", &rule.examples.stop), ("pass", &rule.examples.pass)] {
            for example in examples {
                let objections = objections(&mut inspector, &alone, example)?;
                let ok = objections.is_empty() == (expected == "pass");
                trials.push(Trial {
                    rule: rule.id.clone(),
                    example: example.clone(),
                    expected,
                    ok,
                    objections,
                });
            }
        }
    }
    Ok(trials)
}

fn objections(inspector: &mut Inspector, policy: &Policy, example: &Example) -> Result<Vec<String>> {
    let (tool, input) = (example.tool.clone().unwrap_or_default(), example.args.clone());
    let call = Call { id: String::new(), tool, input, deeds: deeds(inspector.root(), example) };
    let decision = inspector.explain_call(example.agent.as_deref(), &call)?;
    let mut action = decision.action;
    // An example stands alone: what some run has changed, passed or had approved does not count.
    for effect in &mut action.effects {
        if let EffectKind::Milestone { changes, .. } = &mut effect.kind {
            changes.clear();
        }
    }
    let reply = example.reply.clone().map(|text| EffectKind::Reply { text });
    let finish =
        example.finish.then_some(EffectKind::Milestone { moment: Moment::Finish, changes: Vec::new() });
    action.effects.extend(reply.into_iter().chain(finish).map(|kind| Effect::new(kind, Origin::Tool)));
    let branch = Some(example.branch.clone().unwrap_or_else(|| "main".into()));
    let facts = Facts { branch, declared: decision.facts.declared, ..Facts::default() };
    let findings = judge(policy, &action, &facts).findings.into_iter();
    Ok(findings
        .filter(|finding| finding.level.stops() && policy.rule(&finding.rule).is_some())
        .map(|finding| finding.message)
        .collect())
}

fn deeds(root: &Path, example: &Example) -> Vec<Deed> {
    let mut deeds = Vec::new();
    for (touch, paths) in
        [(Touch::Read, &example.read), (Touch::Write, &example.write), (Touch::Remove, &example.delete)]
    {
        let content = example.content.clone().filter(|_| touch == Touch::Write).map(Content::Whole);
        let intent = |path| FileIntent {
            touch,
            path: root.join(path),
            tree: Some(Tree::default()),
            content: content.clone(),
        };
        deeds.extend(paths.iter().map(|path: &String| Deed::Direct(Intent::File(intent(path)))));
    }
    deeds.extend(
        example.fetch.iter().map(|url| Deed::Direct(Intent::Network(Some(host_name::of_entry(url))))),
    );
    deeds.extend(
        example.shell.iter().map(|command| Deed::Shell { command: command.clone(), cwd: root.into() }),
    );
    deeds
}
