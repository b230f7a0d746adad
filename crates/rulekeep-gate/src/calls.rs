//! A call's deeds as steps, and what can be read off its commands.

use rulekeep_core::command::{self, git_args, program_name};
use rulekeep_core::effect::{Command, Effect, EffectKind, Origin};
use rulekeep_core::intent::{Intent, Step};
use rulekeep_shell::Disk;

use crate::Env;
use crate::event::{Call, Deed};

const AGENT_PROGRAMS: &[&str] = &["claude", "codex", "gemini", "opencode"];

/// A call whose shell text has been read.
pub(crate) struct Prepared<'a> {
    pub call: &'a Call,
    pub steps: Vec<Step>,
    /// Why part of it could not be read.
    pub too_large: Option<String>,
}

impl<'a> Prepared<'a> {
    pub fn of(env: &Env, call: &'a Call) -> Self {
        let mut prepared = Self { call, steps: Vec::new(), too_large: None };
        for deed in &call.deeds {
            match deed {
                Deed::Shell { command, cwd } => {
                    match rulekeep_shell::read(command, cwd, &Disk::new(env.home.clone())) {
                        Ok(steps) => prepared.add(steps),
                        Err(limit) => {
                            prepared.steps.push(Step::new(Intent::Unknown(limit.to_string()), Origin::Shell));
                            prepared.too_large = Some(limit.to_string());
                        }
                    }
                }
                Deed::Direct(intent) => prepared.steps.push(Step::new(intent.clone(), Origin::Tool)),
                Deed::Handoff { .. } => {}
            }
        }
        prepared
    }

    fn add(&mut self, steps: Vec<Step>) {
        let offset = self.steps.len();
        self.steps.extend(steps.into_iter().map(|mut step| {
            step.requires.iter_mut().chain(&mut step.parent).for_each(|index| *index += offset);
            step
        }));
    }
}

pub(crate) fn commands(effects: &[Effect]) -> impl Iterator<Item = &Command> {
    effects.iter().filter_map(|effect| match &effect.kind {
        EffectKind::Run(command) => Some(command),
        _ => None,
    })
}

/// The revisions that the call merges without git's reflog saying so, as with `merge --squash`.
pub(crate) fn merged_revisions(effects: &[Effect]) -> Vec<String> {
    let pulls = commands(effects).filter_map(|command| git_args(command, &["pull"])).map(|_| "FETCH_HEAD");
    let named =
        commands(effects).filter_map(|command| git_args(command, &["merge", "cherry-pick"])).flatten();
    let named = named
        .filter(|arg| !arg.starts_with('-') && !arg.contains(' '))
        .filter_map(|arg| arg.rsplit("..").next());
    pulls.chain(named).map(String::from).collect()
}

/// Those of rulekeep's own commands that the call runs.
pub(crate) fn own_verbs(tool: &str, effects: &[Effect]) -> Vec<String> {
    let own = commands(effects).filter(|command| program_name(&command.program) == "rulekeep");
    let verbs = own.filter_map(|command| command.args.first().cloned());
    verbs.chain(tool.contains("rulekeep").then(|| "mcp".into())).collect()
}

pub(crate) fn starts_agent(effects: &[Effect]) -> bool {
    commands(effects).any(|command| AGENT_PROGRAMS.contains(&program_name(&command.program)))
}

/// Whether the call does something that the gate cannot see.
pub(crate) fn is_blind(effects: &[Effect]) -> bool {
    effects.iter().any(|effect| matches!(effect.kind, EffectKind::Unknown { .. }))
}

/// Whether the call could change anything.
pub(crate) fn may_change(effects: &[Effect]) -> bool {
    effects.iter().any(|effect| match &effect.kind {
        EffectKind::File(file) => file.is_change(),
        EffectKind::Run(command) => command::moment(command).is_some(),
        EffectKind::Unknown { .. } | EffectKind::Install(_) => true,
        _ => false,
    })
}
