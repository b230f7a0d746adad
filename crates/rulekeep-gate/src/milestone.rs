//! Commit, push and finish carry the whole change so far.

use std::collections::BTreeSet;

use rulekeep_core::command;
use rulekeep_core::command::git_args;
use rulekeep_core::effect::{Effect, EffectKind, FileEffect, Moment, Op};
use rulekeep_core::glob::Glob;
use rulekeep_store::Result;

use crate::calls::commands;
use crate::setting::Setting;

impl Setting {
    /// Adds a milestone after the call's effects for each commit or push that a rule looks at, and
    /// returns the rules whose command has passed.
    pub fn add_milestones(&mut self, effects: &mut Vec<Effect>) -> Result<BTreeSet<String>> {
        let moment = |(index, effect): (usize, &Effect)| match &effect.kind {
            EffectKind::Run(run) => {
                command::moment(run).filter(|moment| self.policy().looks_at(*moment)).zip(Some(index))
            }
            _ => None,
        };
        let moments: Vec<_> = effects.iter().enumerate().filter_map(moment).collect();
        if moments.is_empty() {
            return Ok(BTreeSet::new());
        }
        let mut changes = self.whole_change()?;
        let created: Vec<_> =
            changes.iter().filter(|file| file.op == Op::Create).map(|file| file.path.as_str()).collect();
        let tracked = if created.is_empty() { BTreeSet::new() } else { self.watcher()?.tracked(&created) };
        let added = added_by(effects);
        // A new file that git does not hold, and is not being given, stays behind.
        changes.retain(|file| {
            file.op != Op::Create
                || tracked.contains(&file.path)
                || added.iter().any(|glob| glob.matches(&file.path, false))
        });
        for (moment, index) in moments {
            let Some(Effect { origin, requires, .. }) = effects.get(index).cloned() else { continue };
            let kind = EffectKind::Milestone { moment, changes: changes.clone() };
            effects.push(Effect { kind, origin, requires, parent: Some(index) });
        }
        self.passed_rules()
    }

    /// The end of a turn, if a rule looks at it.
    pub fn finish_effect(&mut self) -> Result<Option<EffectKind>> {
        if !self.policy().looks_at(Moment::Finish) {
            return Ok(None);
        }
        Ok(Some(EffectKind::Milestone { moment: Moment::Finish, changes: self.whole_change()? }))
    }

    /// Every watched file that the run's agents have changed.
    fn whole_change(&mut self) -> Result<Vec<FileEffect>> {
        if !self.writable {
            return Ok(Vec::new());
        }
        let watcher = self.watcher()?;
        let changed = watcher.changes.files.iter().filter(|(_, change)| change.before != change.now);
        let effect = |(path, change): (&String, &rulekeep_store::watch::Change)| {
            let op = match (&change.before, &change.now) {
                (None, _) => Op::Create,
                (_, None) => Op::Delete,
                _ => Op::Modify,
            };
            let mut file = FileEffect::new(op, path);
            watcher.ignores().mark(&mut file);
            file
        };
        Ok(changed.map(effect).collect())
    }
}

/// What the call's `git add` commands take in. A name counts at any depth, as the folder may be any.
fn added_by(effects: &[Effect]) -> Vec<Glob> {
    let mut globs = Vec::new();
    for args in commands(effects).filter_map(|command| git_args(command, &["add", "stage"])) {
        let mut specs: Vec<_> = args.iter().filter(|arg| !arg.starts_with('-')).map(String::as_str).collect();
        let tracked_only = args.iter().any(|arg| arg == "-u" || arg == "--update");
        specs.extend((specs.is_empty() && !tracked_only).then_some("."));
        let glob = |spec: &str| match spec.trim_start_matches("../").trim_start_matches("./") {
            "." | ".." | "" | ":/" => Glob::new("**"),
            spec => Glob::new(&format!("**/{}", spec.trim_start_matches('/'))),
        };
        globs.extend(specs.into_iter().filter(|_| !tracked_only).flat_map(glob));
    }
    globs
}
