use rulekeep_core::effect::{Action, Command, Effect, EffectKind, FileEffect, Moment, Op, Origin};
use rulekeep_core::facts::{Answer, Coverage, Facts};
use rulekeep_core::judge;
use rulekeep_core::policy::{Contract, Policy};
use rulekeep_core::verdict::{Level, Verdict};

#[track_caller]
pub fn policy(yaml: &str) -> Policy {
    Policy::parse("rulekeep.yaml", yaml.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

/// A policy whose one rule, `r`, has this check.
#[track_caller]
pub fn with_check(check: &str) -> Policy {
    policy(&format!("rules:\n- id: r\n  text: The rule\n  check:\n    {check}"))
}

#[track_caller]
pub fn contract(yaml: &str) -> Contract {
    Contract::parse("task.yaml", yaml.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn with_task(yaml: &str) -> Policy {
    Policy { task: Some(contract(yaml)), ..Policy::default() }
}

pub fn of(file: FileEffect, origin: Origin) -> Effect {
    Effect::new(EffectKind::File(file), origin)
}

pub fn file(op: Op, path: &str) -> Effect {
    of(FileEffect::new(op, path), Origin::Tool)
}

pub fn edit(path: &str) -> Effect {
    file(Op::Modify, path)
}

pub fn in_diff(op: Op, path: &str) -> Effect {
    of(FileEffect::new(op, path), Origin::Diff)
}

pub fn run(line: &str) -> Effect {
    let mut words = line.split(' ').map(str::to_owned);
    let command = Command { program: words.next().unwrap(), args: words.collect(), ..Command::default() };
    Effect::new(EffectKind::Run(command), Origin::Shell)
}

pub fn milestone(moment: Moment, op: Op, paths: &[&str]) -> Effect {
    let changes = paths.iter().map(|path| FileEffect::new(op, *path)).collect();
    Effect::new(EffectKind::Milestone { moment, changes }, Origin::Tool)
}

pub fn reach(host: Option<&str>) -> Effect {
    Effect::new(EffectKind::Network { host: host.map(Into::into) }, Origin::Shell)
}

pub fn after(requires: &[usize], effect: Effect) -> Effect {
    Effect { requires: requires.to_vec(), ..effect }
}

pub fn by(parent: usize, effect: Effect) -> Effect {
    Effect { parent: Some(parent), origin: Origin::Shell, ..effect }
}

pub fn answer(covers: Coverage, approved: bool) -> Answer {
    Answer { id: "q1".into(), rule: None, covers, approved, used: false }
}

pub fn knowing(facts: &Facts, policy: &Policy, effects: impl Into<Vec<Effect>>) -> Verdict {
    judge(policy, &Action { actor: None, effects: effects.into() }, facts)
}

pub fn verdict(policy: &Policy, effects: impl Into<Vec<Effect>>) -> Verdict {
    knowing(&Facts::default(), policy, effects)
}

pub fn level(policy: &Policy, effects: impl Into<Vec<Effect>>) -> Level {
    verdict(policy, effects).level
}
