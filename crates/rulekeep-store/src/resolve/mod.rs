//! From what a call sets out to do, to the effects that are judged.

mod content;
mod place;
mod tree;

use std::cell::OnceCell;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub use content::{fill_content, text_after};
use rulekeep_core::check::{ChangesTogether, Check, RunBefore};
use rulekeep_core::effect::{Effect, EffectKind, FileEffect, Op, Origin};
use rulekeep_core::glob::{self, Glob};
use rulekeep_core::guard;
use rulekeep_core::intent::{Content, FileIntent, Intent, Step, Touch};
use rulekeep_core::policy::{Policy, Watch};

use crate::Repo;
use crate::watch::{Ignores, Reach};
use place::Place;

/// Arguments are cut here before they are judged, so that the journal holds exactly what the judge saw.
const LONGEST_ARGUMENT: usize = 4096;

/// Resolves intents against one worktree, looking at no more of it than the policy cares about.
#[derive(Debug)]
pub struct Resolver<'a> {
    repo: &'a Repo,
    policy: &'a Policy,
    home: Option<&'a Path>,
    watch: OnceCell<Watch>,
    links: OnceCell<Vec<(String, String)>>,
    ignores: OnceCell<Ignores>,
}

/// The effects of a call.
#[derive(Clone, Debug, Default)]
pub struct Resolved {
    /// In the order they happen.
    pub effects: Vec<Effect>,
    /// For each effect, the index of the step that it came from.
    pub steps: Vec<usize>,
}

impl<'a> Resolver<'a> {
    /// Paths under `home` are named `~/…`.
    pub fn new(repo: &'a Repo, policy: &'a Policy, home: Option<&'a Path>) -> Self {
        Self { repo, policy, home, watch: OnceCell::new(), links: OnceCell::new(), ignores: OnceCell::new() }
    }

    /// The paths that the policy cares about.
    pub fn watch(&self) -> &Watch {
        self.watch.get_or_init(|| self.policy.watch())
    }

    /// The files in the worktree whose change can matter: the policy's, and rulekeep's own.
    pub fn reach(&self) -> Reach {
        let own = guard::PROTECTED.iter().chain(rulekeep_core::prompt_text::WATCHED);
        let own = own.filter_map(|text| Glob::permitting(text).ok());
        let (mut globs, mut everything) = (self.through_links(&self.watch().writes), self.watch().everything);
        for check in self.policy.all_rules().filter_map(|rule| rule.check.as_ref()) {
            if let Check::RunBefore(RunBefore { when_changed, .. })
            | Check::ChangesTogether(ChangesTogether { when_changed, .. }) = check
            {
                everything |= when_changed.is_empty();
                globs.extend(check.globs().concat());
            }
        }
        globs.extend(own.chain(self.policy.task_file.as_deref().map(Glob::literal)));
        let in_worktree =
            |text: &str| !text.starts_with('~') && !glob::is_within(text.trim_start_matches('/'), ".git");
        globs.retain(|glob| in_worktree(glob.as_str()) && !glob.is_negated());
        Reach { globs: globs.into_iter().map(Glob::storable).collect(), everything }
    }

    /// The effects of these steps.
    pub fn resolve(&self, steps: &[Step]) -> Resolved {
        let mut resolved = Resolved::default();
        let mut first_effect = Vec::with_capacity(steps.len());
        for (index, step) in steps.iter().enumerate() {
            first_effect.push(resolved.effects.len());
            let moved = |step: &usize| first_effect.get(*step).copied();
            let requires: Vec<_> = step.requires.iter().filter_map(moved).collect();
            let parent = step.parent.as_ref().and_then(moved);
            for kind in self.kinds(step) {
                resolved.effects.push(Effect {
                    kind,
                    origin: step.origin,
                    requires: requires.clone(),
                    parent,
                });
                resolved.steps.push(index);
            }
        }
        resolved
    }

    /// The name under which the judge knows a path.
    pub fn name(&self, path: &Path) -> String {
        self.place(path, true).name
    }

    /// As [`Self::name`], for a symlink itself and not its target.
    pub fn entry_name(&self, path: &Path) -> String {
        self.place(path, false).name
    }

    fn kinds(&self, step: &Step) -> Vec<EffectKind> {
        vec![match &step.intent {
            Intent::File(file) => return self.file_kinds(file, step.origin),
            Intent::Run(command) => {
                let mut command = command.clone();
                command
                    .args
                    .iter_mut()
                    .for_each(|arg| arg.truncate(arg.floor_char_boundary(LONGEST_ARGUMENT)));
                EffectKind::Run(command)
            }
            Intent::Network(host) => EffectKind::Network { host: host.clone() },
            Intent::Install(install) => EffectKind::Install(install.clone()),
            Intent::Unknown(reason) => EffectKind::Unknown { reason: reason.clone() },
        }]
    }

    fn file_kinds(&self, intent: &FileIntent, origin: Origin) -> Vec<EffectKind> {
        let place = self.place(&intent.path, !matches!(intent.touch, Touch::Replace | Touch::Remove));
        let mut kinds = Vec::new();
        if let Some(Content::CopyOf(source)) = &intent.content {
            let read = FileIntent { tree: intent.tree.clone(), ..FileIntent::new(Touch::Read, source) };
            kinds = self.file_kinds(&read, origin);
            for kind in &mut kinds {
                if let EffectKind::File(file) = kind {
                    file.copied = !place.is_device();
                }
            }
        }
        if place.is_device() {
            return kinds;
        }
        match (&intent.tree, &intent.content) {
            (Some(tree), Some(Content::CopyOf(source))) if source.is_dir() => {
                self.copy_tree(&place, source, tree, &mut kinds);
            }
            (Some(tree), _) if place.is_folder() => self.touch_tree(&place, intent.touch, tree, &mut kinds),
            _ => self.touch_one(&place, intent, origin, &mut kinds),
        }
        kinds
    }

    fn touch_one(&self, place: &Place, intent: &FileIntent, origin: Origin, kinds: &mut Vec<EffectKind>) {
        let exists = place.entry.is_some();
        let is_emptied = || {
            let has_content = place.entry.as_ref().is_some_and(|entry| entry.len() > 0);
            has_content && matches!(&intent.content, Some(Content::Whole(text)) if text.is_empty())
        };
        let op = match intent.touch {
            Touch::Read if place.is_folder() => return,
            Touch::Read => Op::Read,
            // `rm -f` of what is not there changes nothing.
            Touch::Remove | Touch::Metadata if !exists && origin != Origin::Tool => return,
            Touch::Remove => Op::Delete,
            Touch::Metadata => Op::Modify,
            Touch::MakeDir if exists => return,
            Touch::MakeDir => Op::Create,
            Touch::Write | Touch::Replace if place.is_folder() && intent.tree.is_none() => return,
            Touch::Write | Touch::Replace if !exists => Op::Create,
            Touch::Write | Touch::Replace if is_emptied() => Op::Delete,
            Touch::Write | Touch::Replace => Op::Modify,
        };
        let is_folder = place.is_folder() || intent.touch == Touch::MakeDir;
        let mut file = self.effect(place, op, if is_folder { "/" } else { "" });
        // Git has no empty folders, so making one matters only where a rule forbids the place itself.
        let is_named = |name: &String| self.watch().writes.iter().any(|glob| glob.matches(name, true));
        if intent.touch == Touch::MakeDir && !is_named(&file.path) && !file.aliases.iter().any(is_named) {
            return;
        }
        let mut unknown = None;
        if op != Op::Read && intent.touch != Touch::Metadata && !is_folder {
            let before = || content::read_text(&place.path);
            let after = |before: &str| match &intent.content {
                _ if op == Op::Delete => Some(String::new()),
                content => text_after(before, content.as_ref()?),
            };
            if !fill_content(self.policy, &mut file, before, after) {
                match &intent.content {
                    Some(Content::Patch(lines)) if !self.policy.needs(&file.path).texts => {
                        file.lines = Some(lines.clone())
                    }
                    _ => unknown = Some(format!("what {} will hold is not known", file.path)),
                }
            }
            if intent.touch == Touch::Write && place.entry.as_ref().is_some_and(|entry| entry.nlink() > 1) {
                unknown = Some(format!("{} is a hard link", file.path));
            }
        }
        kinds.push(EffectKind::File(file));
        kinds.extend(unknown.map(|reason| EffectKind::Unknown { reason }));
    }

    fn effect(&self, place: &Place, op: Op, ending: &str) -> FileEffect {
        let mut file = self.named_effect(op, [&place.name, ending].concat());
        let spelled = place.spelled.iter().map(|name| [name, ending].concat());
        file.aliases.extend(spelled.filter(|name| !file.aliases.contains(name)).collect::<Vec<_>>());
        file
    }

    /// An effect on a resolved name, with the other names that rules know it by.
    pub fn named_effect(&self, op: Op, name: String) -> FileEffect {
        let through = |(link, target): &(String, String)| {
            glob::is_within(&name, target)
                .then(|| [link, name.get(target.len()..).unwrap_or_default()].concat())
        };
        let aliases = self.links().iter().filter_map(through).collect();
        FileEffect { aliases, ..FileEffect::new(op, name) }
    }
}
