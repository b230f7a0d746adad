//! Folders as a whole: which of the files in one a rule could care about.

use std::path::Path;

use rulekeep_core::effect::{EffectKind, Op, Origin};
use rulekeep_core::glob::{self, Glob};
use rulekeep_core::guard;
use rulekeep_core::intent::{Content, FileIntent, Touch, Tree};

use super::Resolver;
use super::place::Place;
use crate::watch::walk::Walk;
use crate::watch::{Ignores, Reach};

/// Files past this many are left to the check after the call.
const MOST_FILES: usize = 20_000;

/// The files that a recursive program leaves out.
struct Filter {
    include: Vec<Glob>,
    exclude: Vec<Glob>,
    skip_hidden: bool,
}

impl Filter {
    fn of(tree: &Tree) -> Self {
        let globs = |texts: &[String]| texts.iter().filter_map(|text| Glob::new(text).ok()).collect();
        Self { include: globs(&tree.include), exclude: globs(&tree.exclude), skip_hidden: tree.skip_hidden }
    }

    fn visits(&self, relative: &str) -> bool {
        let is_hidden = self.skip_hidden && relative.split('/').any(|name| name.starts_with('.'));
        (self.include.is_empty() || glob::any(&self.include, relative, false))
            && !glob::any(&self.exclude, relative, false)
            && !is_hidden
    }
}

impl Resolver<'_> {
    pub(super) fn touch_tree(&self, place: &Place, touch: Touch, tree: &Tree, kinds: &mut Vec<EffectKind>) {
        let op = match touch {
            Touch::Read if self.watch().reads.is_empty() => return,
            Touch::Read => Op::Read,
            Touch::Remove => Op::Delete,
            Touch::MakeDir => return,
            Touch::Write | Touch::Replace | Touch::Metadata => Op::Modify,
        };
        let reach = match op {
            Op::Read => Reach { globs: self.through_links(&self.watch().reads), everything: false },
            _ => self.reach(),
        };
        let mut names = self.files_under(place, &reach, tree);
        names.extend(self.named_outside(place, op));
        if names.is_empty() && tree.include.is_empty() && op != Op::Read && !place.name.is_empty() {
            kinds.push(EffectKind::File(self.effect(place, op, "/")));
        }
        if names.len() > MOST_FILES {
            // What rules name comes first, so that it is never among those left out.
            names.sort_by_key(|name| !reach.globs.iter().any(|glob| glob.matches(name, true)));
            names.truncate(MOST_FILES);
            kinds.push(EffectKind::Unknown {
                reason: format!("more than {MOST_FILES} files under {}", place.name),
            });
        }
        for name in names {
            let mut file = self.named_effect(op, name);
            if op == Op::Delete {
                let before = || super::content::read_text(&self.repo.root().join(&file.path));
                let mut filled = file.clone();
                super::fill_content(self.policy, &mut filled, before, |_| Some(String::new()));
                file = filled;
            }
            kinds.push(EffectKind::File(file));
        }
    }

    fn files_under(&self, place: &Place, reach: &Reach, tree: &Tree) -> Vec<String> {
        let (worktree, folder) = match self.worktree_of(&place.path) {
            Some(_) if glob::is_within(&place.name, ".git") => return Vec::new(),
            Some(worktree) => (worktree, place.name.as_str()),
            None if self.repo.root().starts_with(&place.path) => (self.repo.clone(), ""),
            None => return Vec::new(),
        };
        let mut roots: Vec<_> =
            reach.roots().into_iter().filter(|root| glob::is_within(root, folder)).collect();
        if reach.roots().iter().any(|root| glob::is_within(folder, root)) {
            roots = vec![folder];
        }
        if roots.is_empty() {
            return Vec::new();
        }
        let baseline = || self.ignores.get_or_init(|| Ignores::of_baseline(self.repo, &roots));
        // A search that does not heed git reads ignored files like any others.
        let heeds_git = tree.skip_ignored || reach.everything;
        let none = Ignores::default();
        let ignores = if heeds_git { baseline() } else { &none };
        let found = Walk { repo: &worktree, reach, ignores, fold_case: self.repo.folds_case() }.under(&roots);
        let filter = Filter::of(tree);
        let is_visited = |path: &String| {
            let relative = path.get(folder.len()..).unwrap_or_default().trim_start_matches('/');
            filter.visits(relative) && !(tree.skip_ignored && ignores.is_ignored(path, false))
        };
        let mut names: Vec<_> = found.into_iter().map(|file| file.path).filter(is_visited).collect();
        names.sort_unstable();
        names
    }

    /// Places that no walk of the worktree finds: rulekeep's state, and what rules name in the home folder.
    fn named_outside(&self, place: &Place, op: Op) -> Vec<String> {
        let globs = if op == Op::Read { &self.watch().reads } else { &self.watch().writes };
        let own = guard::PROTECTED.iter().copied().filter(|_| op != Op::Read);
        let named = globs.iter().map(Glob::literal_prefix).chain(own);
        let at_home = named.filter_map(|name| Some(self.home?.join(name.strip_prefix("~/")?)));
        let state = (op != Op::Read).then(|| self.repo.state_dir().to_owned());
        let inside = at_home.chain(state).filter(|path| path.starts_with(&place.path) && path.exists());
        inside.map(|path| self.name(&path) + if path.is_dir() { "/" } else { "" }).collect()
    }

    pub(super) fn copy_tree(&self, target: &Place, source: &Path, tree: &Tree, kinds: &mut Vec<EffectKind>) {
        let (reach, filter) = (self.reach(), Filter::of(tree));
        let name = |relative: &str| format!("{}/{relative}", target.name).trim_start_matches('/').to_owned();
        let matters = |relative: &str, is_folder: bool| {
            let (name, spelled) = (name(relative), target.spelled.is_some());
            let is_named =
                |glob: &Glob| if is_folder { glob.may_match_under(&name) } else { glob.matches(&name, true) };
            spelled || (reach.everything && !glob::is_by_product(&name)) || reach.globs.iter().any(is_named)
        };
        if glob::is_outside(&target.name) && !self.repo.root().starts_with(&target.path) {
            return kinds.push(EffectKind::File(self.effect(target, Op::Create, "/")));
        }
        let (mut waiting, mut seen) = (vec![String::new()], 0);
        while let Some(folder) = waiting.pop() {
            for entry in std::fs::read_dir(source.join(&folder)).into_iter().flatten().flatten() {
                let relative = format!("{folder}{}", entry.file_name().to_string_lossy());
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                seen += 1;
                if seen > MOST_FILES {
                    let reason = format!("more than {MOST_FILES} files are copied to {}", target.name);
                    return kinds.push(EffectKind::Unknown { reason });
                } else if !matters(&relative, is_folder) {
                    continue;
                } else if is_folder {
                    waiting.push(relative + "/");
                } else if filter.visits(&relative) {
                    let mut copy = FileIntent::new(Touch::Write, target.path.join(&relative));
                    copy.content = Some(Content::CopyOf(entry.path()));
                    self.touch_one(&self.place(&copy.path, true), &copy, Origin::Shell, kinds);
                }
            }
        }
    }
}
