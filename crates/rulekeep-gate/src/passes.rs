//! Commands that have passed, each tied to the content that it ran on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rulekeep_core::effect::{Effect, EffectKind};
use rulekeep_core::glob::{self, Glob};
use rulekeep_store::watch::Watcher;
use rulekeep_store::{Result, atomic};
use serde::{Deserialize, Serialize};

use crate::setting::Setting;

#[derive(Serialize, Deserialize)]
struct Pass {
    /// The [sum](Watcher::content_sum) of the files that bear on the rule.
    content: u64,
    /// The agent's untracked files among them, with their shares. Removing one spoils nothing.
    scratch: Vec<(String, u64)>,
}

/// A rule that requires a command.
struct Required {
    rule: String,
    /// Changes with the command or the files, so that an edited rule needs a new pass.
    key: String,
    files: Vec<Glob>,
}

impl Required {
    fn covers(&self, path: &str) -> bool {
        if self.files.is_empty() {
            !glob::is_within(path, ".rulekeep")
        } else {
            glob::any(&self.files, path, false)
        }
    }
}

impl Setting {
    fn passes_path(&self) -> PathBuf {
        self.repo.worktree_state_dir().join("passes.json")
    }

    fn required(&self, chosen: impl Fn(&rulekeep_core::command::Pattern) -> bool) -> Vec<Required> {
        let commands = self.policy().required_commands().filter(|(_, command, _)| chosen(command));
        let required = commands.map(|(rule, command, files)| Required {
            rule: rule.into(),
            key: format!("{} on {}", command.as_str(), glob::quote_list(files)),
            files: files.into(),
        });
        required.collect()
    }

    /// The rules whose command has passed on the files as they are.
    pub fn passed_rules(&mut self) -> Result<BTreeSet<String>> {
        let passes: BTreeMap<String, Pass> = atomic::read_cache(&self.passes_path()).unwrap_or_default();
        let mut passed = BTreeSet::new();
        for required in self.required(|_| self.writable) {
            let Some(pass) = passes.get(&required.key) else { continue };
            let removed = pass
                .scratch
                .iter()
                .filter(|(path, _)| self.repo.root().join(path).symlink_metadata().is_err());
            let expected = removed.fold(pass.content, |sum, (_, share)| sum ^ share);
            if self.watcher()?.content_sum(|path| required.covers(path)) == expected {
                passed.insert(required.rule);
            }
        }
        Ok(passed)
    }

    /// Records the required commands among the effects of a call that exited with 0. One counts only
    /// if the call's status is its own, and nothing in the call wrote after it.
    pub fn record_passes(&mut self, effects: &[Effect], anything_changed: bool) -> Result<Vec<String>> {
        let is_under = |mut index: usize, above: usize| loop {
            match effects.get(index).and_then(|effect| effect.parent) {
                Some(parent) if parent == above => break true,
                Some(parent) if parent < index => index = parent,
                _ => break false,
            }
        };
        let has_last_word = |index: usize| {
            let mut later =
                effects.iter().enumerate().skip(index + 1).filter(|(later, _)| !is_under(*later, index));
            !later.any(|(_, effect)| match &effect.kind {
                EffectKind::File(file) => file.is_change() && !glob::is_outside(&file.path),
                EffectKind::Unknown { .. } => anything_changed,
                _ => false,
            })
        };
        let passed = self.required(|pattern| {
            effects.iter().enumerate().any(|(index, effect)| {
                matches!(&effect.kind, EffectKind::Run(run) if run.decides_status && pattern.matches(run) && has_last_word(index))
            })
        });
        if passed.is_empty() {
            return Ok(Vec::new());
        }
        let path = self.passes_path();
        let mut passes: BTreeMap<String, Pass> = atomic::read_cache(&path).unwrap_or_default();
        let watcher = self.watcher()?;
        let made = watcher.changes.files.iter().filter(|(_, change)| change.before.is_none());
        let mut scratch: Vec<_> =
            made.filter_map(|(path, change)| Some((path.clone(), change.now.clone()?.id))).collect();
        let tracked = watcher.tracked(&scratch.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>());
        scratch.retain(|(path, _)| !tracked.contains(path) && !watcher.is_output(path));
        for required in &passed {
            let covered = scratch.iter().filter(|(path, _)| required.covers(path));
            let scratch = covered.map(|(path, id)| (path.clone(), Watcher::share(path, id))).collect();
            let content = watcher.content_sum(|path| required.covers(path));
            passes.insert(required.key.clone(), Pass { content, scratch });
        }
        atomic::write_json(&path, &passes)?;
        Ok(passed.into_iter().map(|required| required.rule).collect())
    }
}
