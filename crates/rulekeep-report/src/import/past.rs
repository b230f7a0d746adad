//! A worktree as it was when a conversation began, as far as git remembers, and as the conversation changed it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rulekeep_core::effect::{FileEffect, Op};
use rulekeep_core::glob::{self, Glob, IgnoreRules};
use rulekeep_core::intent::{Content, FileIntent, Touch, Tree};
use rulekeep_core::policy::{Policy, Watch};
use rulekeep_shell::{Disk, Entry, Kind, World};
use rulekeep_store::Repo;

use crate::paths::{below, tidy};
use crate::retrial::add_lines;

/// Files of one folder that become effects. Those that a rule names come first.
const MOST_IN_TREE: usize = 200;
/// Where Claude Code puts an isolated sub-agent's copy of the repository.
const AGENT_WORKTREES: &str = ".claude/worktrees/";

pub struct Past {
    root: String,
    /// The files of the last commit before the start; `None` outside git.
    baseline: Option<BTreeSet<String>>,
    /// The baseline, with what the conversation has made and removed.
    files: BTreeSet<String>,
    removed: BTreeSet<String>,
    ignores: IgnoreRules,
    today: Disk,
}

impl Past {
    pub fn new(root: &Path, started: u64, home: Option<&Path>) -> Self {
        let repo = Repo::discover(root).filter(|repo| repo.root() == root);
        let mut ignores = IgnoreRules::default();
        let baseline = repo.as_ref().and_then(Repo::git).and_then(|git| {
            let before = format!("--before=@{} +0000", started / 1000);
            let commit =
                git.line(&["rev-list", "-1", &before, "HEAD"]).ok().filter(|commit| !commit.is_empty());
            let commit = commit.or_else(|| git.line(&["rev-list", "--max-parents=0", "-1", "HEAD"]).ok())?;
            let files =
                BTreeSet::from_iter(git.records(&["ls-tree", "-r", "-z", "--name-only", &commit]).ok()?);
            for file in &files {
                if let Some(folder) =
                    file.strip_suffix(".gitignore").filter(|it| it.is_empty() || it.ends_with('/'))
                {
                    let text =
                        git.run(&["cat-file", "blob", &format!("{commit}:{file}")]).unwrap_or_default();
                    ignores.add(folder.trim_end_matches('/'), &String::from_utf8_lossy(&text));
                }
            }
            Some(files)
        });
        let (files, today) = (baseline.clone().unwrap_or_default(), Disk::new(home.map(Into::into)));
        Self {
            root: tidy(&root.to_string_lossy()),
            baseline,
            files,
            removed: BTreeSet::new(),
            ignores,
            today,
        }
    }

    /// The effects of one intent.
    pub fn resolve(&self, intent: &FileIntent, policy: &Policy, watch: &Watch) -> Vec<FileEffect> {
        let name = self.name(&intent.path);
        let is_folder = self.entry(&intent.path, true).is_some_and(|entry| entry.kind == Kind::Folder);
        if name.starts_with("/dev/") || intent.touch == Touch::MakeDir {
            return Vec::new();
        }
        let source = match &intent.content {
            Some(Content::CopyOf(source)) => {
                Some(self.name(source)).filter(|source| self.under(source).next().is_some())
            }
            _ => None,
        };
        let whole = Tree::default();
        let names = match (intent.tree.as_ref().or(is_folder.then_some(&whole)), &source) {
            (None, _) => vec![name],
            (Some(_), None) if intent.tree.is_none() && intent.touch != Touch::Remove => Vec::new(),
            (Some(_), None) if !is_folder => vec![name],
            (Some(tree), _) => {
                self.expand(source.as_ref().unwrap_or(&name), &name, tree, intent.touch, watch)
            }
        };
        let effect = |name: String| {
            let was_there = self.was_there(&name);
            let op = match (intent.touch, &intent.content) {
                (Touch::Read, _) => Op::Read,
                (Touch::Remove, _) => Op::Delete,
                (_, Some(Content::Whole(text))) if text.is_empty() && was_there => Op::Delete,
                _ if was_there => Op::Modify,
                // An edit needs a file, whether or not git knew of it.
                (Touch::Metadata, _) | (_, Some(Content::Replace { .. })) if !self.files.contains(&name) => {
                    Op::Modify
                }
                _ => Op::Create,
            };
            let mut file = FileEffect::new(op, name);
            file.undo = intent.content == Some(Content::Committed)
                || op == Op::Delete && !was_there && self.files.contains(&file.path);
            if !glob::is_outside(&file.path)
                && !self.baseline.as_ref().is_some_and(|files| files.contains(&file.path))
            {
                file.mark_ignored(&self.ignores);
            }
            intent
                .content
                .iter()
                .filter(|_| op != Op::Read)
                .for_each(|content| add_lines(policy, &mut file, content));
            file
        };
        names.into_iter().map(effect).collect()
    }

    /// Notes that a change has happened.
    pub fn apply(&mut self, file: &FileEffect) {
        match file.op {
            Op::Create => _ = (self.removed.remove(&file.path), self.files.insert(file.path.clone())),
            Op::Delete => _ = (self.files.remove(&file.path), self.removed.insert(file.path.clone())),
            Op::Read | Op::Modify => {}
        }
    }

    fn was_there(&self, name: &str) -> bool {
        match &self.baseline {
            Some(files) => files.contains(name),
            None => !self.files.contains(name) && Path::new(&self.root).join(name).is_file(),
        }
    }

    /// The files under `from` that a recursive program visits, named as if they lay under `to`.
    fn expand(&self, from: &str, to: &str, tree: &Tree, touch: Touch, watch: &Watch) -> Vec<String> {
        let globs = |texts: &[String]| Vec::from_iter(texts.iter().filter_map(|text| Glob::new(text).ok()));
        let (include, exclude) = (globs(&tree.include), globs(&tree.exclude));
        let visited = self.under(from).filter(|rest| {
            let hidden = tree.skip_hidden && rest.split('/').any(|part| part.starts_with('.'));
            !hidden
                && (include.is_empty() || glob::any(&include, rest, false))
                && !glob::any(&exclude, rest, false)
        });
        let watched = if touch == Touch::Read { &watch.reads } else { &watch.writes };
        let names = visited.map(|rest| if to.is_empty() { rest.into() } else { format!("{to}/{rest}") });
        let (mut named, others): (Vec<_>, Vec<_>) = names.partition(|name| glob::any(watched, name, false));
        if touch != Touch::Read {
            named.extend(others);
        }
        if named.is_empty() && touch == Touch::Remove {
            named.push(format!("{to}/"));
        }
        named.truncate(MOST_IN_TREE);
        named
    }

    /// The known files under a folder, relative to it.
    fn under(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.files.range(prefix.clone()..).map_while(move |file| file.strip_prefix(&prefix))
    }

    /// The name under which the judge knows a path.
    fn name(&self, path: &Path) -> String {
        let path = tidy(&path.to_string_lossy());
        let home = self.today.home().and_then(Path::to_str);
        match (below(&path, &self.root), home.and_then(|home| below(&path, home))) {
            (Some(name), _) => {
                let isolated = name
                    .strip_prefix(AGENT_WORKTREES)
                    .map(|rest| rest.split_once('/').map_or("", |parts| parts.1));
                isolated.unwrap_or(name).into()
            }
            (None, Some(rest)) => format!("~/{rest}"),
            (None, None) => path,
        }
    }
}

/// Names are those of the past, and contents those of today, which is the best guess at a script.
impl World for Past {
    fn home(&self) -> Option<&Path> {
        self.today.home()
    }

    fn has_variable(&self, name: &str) -> bool {
        self.today.has_variable(name)
    }

    fn entry(&self, path: &Path, follow: bool) -> Option<Entry> {
        let name = self.name(path);
        let kind = match (self.files.contains(&name), name.is_empty() || self.under(&name).next().is_some()) {
            (true, _) => Kind::File,
            (_, true) => Kind::Folder,
            _ => return self.today.entry(path, follow).filter(|_| !self.removed.contains(&name)),
        };
        Some(Entry { kind, size: None, mode: None, modified: None, age: None })
    }

    fn list(&self, folder: &Path) -> Vec<(String, Kind)> {
        let first = |rest: &str| {
            rest.split_once('/').map_or((rest.into(), Kind::File), |(name, _)| (name.into(), Kind::Folder))
        };
        let mut names: Vec<(String, Kind)> = self.under(&self.name(folder)).map(first).collect();
        names.dedup();
        names
    }

    fn link_target(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn read(&self, path: &Path, limit: usize) -> Option<Vec<u8>> {
        // What the conversation wrote is not what the file holds today.
        let name = self.name(path);
        self.was_there(&name).then(|| self.today.read(path, limit)).flatten()
    }

    fn git(&self, _: &Path, _: &[&str]) -> Option<String> {
        None
    }
}
