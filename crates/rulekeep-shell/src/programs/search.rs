//! Which files a recursive search visits.

use std::path::Path;

use rulekeep_core::glob::IgnoreRules;
use rulekeep_core::intent::Tree;

use crate::eval::{Reader, Walk, expand_braces};
use crate::holes::{HOLE, is_known};
use crate::view::{base_name, join};
use crate::world::Kind;

pub struct Selection {
    pub tree: Tree,
    pub with_folders: bool,
    pub follow_links: bool,
}

/// The entries under `folder`, spelled from it on. A hole stands for what could not be visited.
pub fn select(reader: &mut Reader, folder: &str, selection: &Selection) -> Vec<(String, Kind)> {
    let Selection { tree, with_folders, follow_links } = selection;
    let unknown = (HOLE.to_owned(), Kind::File);
    let is_sure = tree.include.iter().chain(&tree.exclude).all(|glob| is_known(glob));
    let Some(root) = reader.path(if folder.is_empty() { "." } else { folder }).filter(|_| is_sure) else {
        return vec![unknown];
    };
    let (include, exclude) = (rules_of(&tree.include), rules_of(&tree.exclude));
    let root = reader.view.resolve(&root, true);
    let mut ignored = tree.skip_ignored.then(|| Ignored::above(reader, &root));
    let mut found = Vec::new();
    let complete = reader.walk(folder, &mut |reader, path, kind, _| {
        let kind =
            if *follow_links && kind == Kind::Link { reader.kind(path, true).unwrap_or(kind) } else { kind };
        let inner = path[folder.len()..].trim_start_matches('/');
        let is_folder = kind == Kind::Folder;
        let is_named = !tree.include.is_empty() && !is_folder && include.is_ignored(inner, false);
        let is_hidden = tree.skip_hidden && base_name(path).starts_with('.');
        let is_ignored =
            ignored.as_mut().is_some_and(|ignored| ignored.visit(reader, &root.join(inner), is_folder));
        // ripgrep searches a file that `-g` names even if it is ignored.
        if exclude.is_ignored(inner, is_folder) || ((is_hidden || is_ignored) && (!is_named || *with_folders))
        {
            return Walk::Skip;
        }
        if (is_named || tree.include.is_empty()) && (kind == Kind::File || *with_folders) {
            found.push((path.to_owned(), kind));
        }
        if is_folder { Walk::Enter } else { Walk::Skip }
    });
    found.extend((!complete).then_some(unknown));
    found
}

/// Globs as one `.gitignore` file, whose "ignored" then means "matched".
pub fn rules_of(globs: &[String]) -> IgnoreRules {
    let mut rules = IgnoreRules::default();
    rules.add(
        "",
        &globs.iter().filter_map(|glob| expand_braces(glob)).flatten().collect::<Vec<_>>().join("\n"),
    );
    rules
}

/// The ignore files met so far, with paths taken from the root of the file system.
struct Ignored {
    rules: IgnoreRules,
    files: &'static [&'static str],
}

impl Ignored {
    fn above(reader: &mut Reader, folder: &Path) -> Self {
        let top =
            folder.ancestors().position(|above| reader.view.entry(&above.join(".git"), false).is_some());
        let files =
            if top.is_some() { &[".git/info/exclude", ".gitignore", ".ignore"][..] } else { &[".ignore"] };
        let mut ignored = Self { rules: IgnoreRules::default(), files };
        for above in folder.ancestors().take(top.unwrap_or(0) + 1).collect::<Vec<_>>().into_iter().rev() {
            ignored.load(reader, &above.to_string_lossy());
        }
        ignored.files = &files[usize::from(top.is_some())..];
        ignored
    }

    fn load(&mut self, reader: &mut Reader, folder: &str) {
        for file in self.files {
            if let Some(text) = reader.view.text(Path::new(&join(folder, file))) {
                self.rules.add(folder.trim_start_matches('/'), &text);
            }
        }
    }

    fn visit(&mut self, reader: &mut Reader, path: &Path, is_folder: bool) -> bool {
        let path = path.to_string_lossy();
        let is_ignored = self.rules.is_ignored(path.trim_start_matches('/'), is_folder);
        if is_folder && !is_ignored {
            self.load(reader, &path);
        }
        is_ignored
    }
}
