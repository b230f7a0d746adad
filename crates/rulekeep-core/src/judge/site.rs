//! One effect in its context, as a check sees it.

use serde_json::Value;

use crate::command::Pattern;
use crate::effect::{Action, Command, Effect, EffectKind, FileEffect, Moment};
use crate::facts::Facts;
use crate::glob::Glob;
use crate::policy::names_agent;

#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub action: &'a Action,
    pub index: usize,
    pub effect: &'a Effect,
    pub facts: &'a Facts,
    /// The id of the rule that is being applied.
    pub rule: &'a str,
}

impl<'a> Site<'a> {
    /// Another effect of the same action.
    pub fn at(&self, index: usize) -> Self {
        Self { index, effect: self.action.effects.get(index).unwrap_or(self.effect), ..*self }
    }

    pub fn earlier(&self) -> &'a [Effect] {
        &self.action.effects[..self.index]
    }

    /// The file, even if the effect only takes back the agent's own change.
    pub fn any_file(&self) -> Option<&'a FileEffect> {
        match &self.effect.kind {
            EffectKind::File(file) => Some(file),
            _ => None,
        }
    }

    /// The file that is read or changed. No rule stands in the way of an undo.
    pub fn file(&self) -> Option<&'a FileEffect> {
        self.any_file().filter(|file| !file.undo)
    }

    pub fn change(&self) -> Option<&'a FileEffect> {
        self.file().filter(|file| file.is_change())
    }

    pub fn command(&self) -> Option<&'a Command> {
        match &self.effect.kind {
            EffectKind::Run(command) => Some(command),
            _ => None,
        }
    }

    pub fn command_matching(&self, patterns: &[Pattern]) -> Option<&'a Command> {
        self.command().filter(|command| patterns.iter().any(|pattern| pattern.matches(command)))
    }

    pub fn tool(&self) -> Option<(&'a str, &'a Value)> {
        match &self.effect.kind {
            EffectKind::Tool { name, args } => Some((name, args)),
            _ => None,
        }
    }

    pub fn reply_by(&self, agents: &[String]) -> Option<&'a str> {
        match &self.effect.kind {
            EffectKind::Reply { text } if names_agent(agents, self.action.actor.as_deref()) => Some(text),
            _ => None,
        }
    }

    pub fn milestone(&self) -> Option<(Moment, &'a [FileEffect])> {
        match &self.effect.kind {
            EffectKind::Milestone { moment, changes } => Some((*moment, changes)),
            _ => None,
        }
    }

    /// A milestone's changes, with those that this call makes before it and that are not on disk yet.
    pub fn changes_with(&self, changes: &'a [FileEffect]) -> impl Iterator<Item = &'a FileEffect> {
        let site = *self;
        let planned =
            (0..self.index).map(move |index| site.at(index)).filter(|site| !site.effect.origin.is_past());
        changes.iter().filter(|file| !file.undo).chain(planned.filter_map(|site| site.change()))
    }

    /// Whether the globs, less the exceptions, are about this file.
    pub fn targets(&self, file: &FileEffect, globs: &[Glob], except: &[Glob]) -> bool {
        file.targeted_by(globs, except, self.facts.fold_case).is_some()
    }

    /// This effect, then what runs it, and so on outward. The count bounds a journal with a cycle.
    fn lineage(&self) -> impl Iterator<Item = Self> {
        let parent = |site: &Self| {
            site.effect.parent.filter(|index| *index < site.action.effects.len()).map(|index| site.at(index))
        };
        std::iter::successors(Some(*self), parent).take(self.action.effects.len())
    }

    /// The commands that bring this effect about, the nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = &'a Command> {
        self.lineage().skip(1).filter_map(|site| site.command())
    }

    pub fn is_done_by(&self, index: usize) -> bool {
        self.lineage().any(|site| site.index == index)
    }

    /// Whether this effect happens only if that one has succeeded.
    pub fn follows_success_of(&self, index: usize) -> bool {
        self.lineage().any(|site| site.effect.requires.contains(&index))
    }

    /// Names this rule and actor in [`Facts::met`].
    pub fn met_key(&self) -> String {
        format!("{} {}", self.rule, self.action.actor.as_deref().unwrap_or_default())
    }
}
