//! What programs do to files: each method reports a step and keeps the view in line with it.

use std::path::{Path, PathBuf};

use rulekeep_core::intent::{Content, FileIntent, Intent, Touch, Tree};

use super::Reader;
use crate::holes::{HOLE, is_hole, is_known};
use crate::view::{Change, MAX_PATH, join, tidy};
use crate::world::Kind;

/// Deeper than any real tree; a walk that follows a cycle of symlinks ends here.
const MAX_WALK_DEPTH: usize = 64;

/// What a walk does after a visit.
#[derive(PartialEq)]
pub enum Walk {
    Enter,
    Skip,
}

impl Reader<'_> {
    /// The absolute path that a word names, if that is known.
    pub fn path(&self, word: &str) -> Option<PathBuf> {
        let path = join(&self.shell.cwd, word);
        (!word.is_empty() && path.len() < MAX_PATH && is_known(&path)).then(|| path.into())
    }

    /// Like [`Self::path`], but an unknown path is an unknown effect, and a device is nothing. For
    /// `db/$name` the folder is certain, so the path is kept with the name as it was spelled.
    pub fn path_to_change(&mut self, word: &str) -> Option<PathBuf> {
        if let Some(socket) = word.strip_prefix("/dev/tcp/").or_else(|| word.strip_prefix("/dev/udp/")) {
            self.network(Some(socket));
        }
        if word.is_empty() || (word.starts_with("/dev/") && !word.starts_with("/dev/shm/")) {
            return None;
        }
        let Some(path) = self.path(word) else {
            self.unknown(format!("the path `{word}` is only known when the command runs"));
            let (before, after) = word.split_at(word.find(is_hole)?);
            let is_placed = before.trim_start_matches(['.', '/']).contains('/')
                || (!before.is_empty() && !after.contains('/'));
            let is_placed = is_placed && !after.contains("..");
            return self
                .path(&(before.to_owned() + &self.holes.show(after).replace('/', "_")))
                .filter(|_| is_placed);
        };
        let named = path.file_name().filter(|_| self.doubts_folders).map_or(path.as_path(), Path::new);
        if self.doubt == Some(true) && !self.is_aimed_at(named) {
            self.unknown("which files a loop changes depends on a test that is only decided when it runs");
            return None;
        }
        Some(path)
    }

    /// Whether the command names the file or one of its folders, rather than sweeping it up.
    pub fn is_aimed_at(&mut self, path: &Path) -> bool {
        self.names_one_of_last(usize::MAX, path)
    }

    /// Whether it names the file or the very folder that holds it.
    pub fn is_aimed_straight_at(&mut self, path: &Path) -> bool {
        self.names_one_of_last(2, path)
    }

    fn names_one_of_last(&mut self, parts: usize, path: &Path) -> bool {
        let path = tidy(path);
        let mut names = path
            .strip_prefix(self.start)
            .unwrap_or(&path)
            .iter()
            .rev()
            .take(parts)
            .filter_map(|name| name.to_str());
        let is_edge =
            |byte: Option<&u8>| byte.is_none_or(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        let source = self.source.as_bytes();
        self.view.bytes.spend(source.len())
            && names.any(|name| {
                let mut mentions = memchr::memmem::find_iter(source, name);
                name != "/"
                    && mentions.any(|at| is_edge(source[..at].last()) && is_edge(source.get(at + name.len())))
            })
    }

    pub fn kind(&mut self, word: &str, follow: bool) -> Option<Kind> {
        self.view.kind(&self.path(word)?, follow)
    }

    pub fn is_folder(&mut self, word: &str) -> bool {
        self.kind(word, true) == Some(Kind::Folder)
    }

    /// Whether there is certainly nothing there.
    pub fn is_missing(&mut self, word: &str) -> bool {
        !self.view.stale && self.path(word).is_some_and(|path| self.view.entry(&path, false).is_none())
    }

    /// A pattern that matched nothing, and so was passed on as it is.
    pub fn is_unmatched(&mut self, word: &str) -> bool {
        word.contains(['*', '?', '[']) && self.is_missing(word)
    }

    /// The file's text, or standard input for `-`. `None` if it is certainly missing.
    pub fn text_of(&mut self, word: &str) -> Option<String> {
        if matches!(word, "-" | "/dev/stdin") {
            return Some(self.take_input(None));
        }
        if word == "/dev/null" {
            return Some(String::new());
        }
        let Some(path) = self.path(word) else { return Some(HOLE.into()) };
        self.view.text(&path).or_else(|| self.view.stale.then(|| HOLE.into()))
    }

    /// Goes into a folder as a process does, through symlinks.
    pub fn enter(&mut self, folder: &str) {
        let folder = join(&self.shell.cwd, folder);
        self.shell.cwd = if folder.len() < MAX_PATH { folder } else { HOLE.into() };
    }

    /// Reports a step without changing the view.
    pub fn report(&mut self, touch: Touch, path: &Path, tree: Option<Tree>, content: Option<Content>) {
        let follows = matches!(touch, Touch::Read | Touch::Write | Touch::Metadata);
        let path = self.view.as_seen_from_outside(path, follows);
        if self.removed_links.iter().any(|link| path.starts_with(link) && (follows || path != *link)) {
            return self.recheck("a path leads through what was a symlink");
        }
        self.record(Intent::File(FileIntent { touch, path, tree, content }));
    }

    pub fn read_file(&mut self, word: &str) {
        self.read_tree(word, None);
    }

    pub fn read_tree(&mut self, word: &str, tree: Option<Tree>) {
        if let Some(path) = self.path(word).filter(|_| word != "-" && !word.starts_with("/dev/")) {
            if let Some(original) = self.view.copied_from(&path) {
                self.report(Touch::Read, &original, tree.clone(), None);
            }
            self.report(Touch::Read, &path, tree, None);
        }
    }

    /// Writes `text`, which may have holes.
    pub fn write(&mut self, word: &str, text: String, append: bool) {
        if let Some(path) = self.path_to_change(word) {
            self.write_path(path, text, append);
        }
    }

    pub fn write_unknown(&mut self, word: &str) {
        self.write(word, HOLE.into(), false);
    }

    pub fn write_path(&mut self, path: PathBuf, text: String, append: bool) {
        if append && text.is_empty() && self.view.entry(&path, true).is_some() {
            return;
        }
        let text = if self.view.bytes.spend(text.len()) { text } else { HOLE.into() };
        let content = is_known(&text)
            .then(|| if append { Content::Append(text.clone()) } else { Content::Whole(text.clone()) });
        self.report(Touch::Write, &path, None, content);
        self.view.change(path, if append { Change::Append(text) } else { Change::Write(text) });
    }

    /// Removes a file, or a folder with all in it.
    pub fn remove(&mut self, word: &str) {
        let Some(path) = self.path_to_change(word) else { return };
        let kind = self.view.kind(&path, false);
        let through_link = word.ends_with('/') && self.view.kind(&tidy(&path), false) == Some(Kind::Link);
        let path = if through_link { self.view.resolve(&path, true) } else { path };
        let on_disk = self.view.as_seen_from_outside(&path, false);
        // What the command itself made was reported when it was made, and leaves no trace.
        if self.view.is_untouched() || kind.is_none() || self.view.world.entry(&on_disk, false).is_some() {
            let tree = (kind == Some(Kind::Folder)).then(Tree::default);
            self.report(Touch::Remove, &path, tree, None);
        }
        if kind == Some(Kind::Link) && self.removed_links.len() < 64 {
            self.removed_links.push(on_disk);
        }
        self.view.change(path.clone(), Change::Remove);
        if through_link {
            self.view.change(path, Change::MakeFolder);
        }
    }

    pub fn make_folder(&mut self, word: &str) {
        let Some(path) = self.path_to_change(word) else { return };
        let missing: Vec<_> =
            path.ancestors().take_while(|folder| self.view.entry(folder, false).is_none()).collect();
        if !missing.is_empty() {
            self.report(Touch::MakeDir, &path, None, None);
        }
        for folder in missing.into_iter().rev().filter(|folder| folder.file_name().is_some()) {
            self.view.change(folder.to_owned(), Change::MakeFolder);
        }
    }

    pub fn change_metadata(&mut self, word: &str, recursive: bool) {
        if let Some(path) = self.path_to_change(word).filter(|_| !self.is_unmatched(word)) {
            let tree = (recursive && self.is_folder(word)).then(Tree::default);
            self.report(Touch::Metadata, &path, tree, None);
        }
    }

    /// Makes a link at `word` that leads to `target`.
    pub fn link(&mut self, word: &str, target: &str) {
        if let Some(path) = self.path_to_change(word) {
            self.report(Touch::Replace, &path, None, None);
            if !is_known(target) {
                self.unknown(format!("where the link `{word}` leads is only known when the command runs"));
            }
            self.view.change(path, Change::Link(target.into()));
        }
    }

    /// Copies a file or folder to exactly `target`. With `Touch::Replace` a symlink stays one.
    pub fn copy(&mut self, source: &str, target: &str, touch: Touch, tree: Tree) {
        let Some(to) = self.path_to_change(target) else { return };
        match self.path(source) {
            Some(from) if source != "/dev/null" => self.copy_path(&from, to, touch, &tree, 0),
            _ => self.write_path(to, if source == "/dev/null" { String::new() } else { HOLE.into() }, false),
        }
    }

    fn copy_path(&mut self, from: &Path, to: PathBuf, touch: Touch, tree: &Tree, depth: usize) {
        let follow = touch == Touch::Write && depth == 0;
        let kind = self.view.kind(from, follow);
        let origin = self.view.origin(from);
        let real = self.view.resolve(from, follow);
        match (kind, origin) {
            (Some(Kind::Link), _) => self.report(Touch::Replace, &to, None, None),
            (Some(Kind::Folder), Some(origin)) => {
                self.report(touch, &to, Some(tree.clone()), Some(Content::CopyOf(origin)));
                if self.view.entry(&to, true).is_some() || *tree != Tree::default() {
                    // The two folders merge, which the view does not follow.
                    self.view.stale = true;
                    return;
                }
            }
            (Some(Kind::Folder), None) => {
                let names =
                    self.view.list(from).filter(|_| depth < MAX_WALK_DEPTH && *tree == Tree::default());
                let Some(names) = names else {
                    return self.unknown("what a copied folder holds is not known");
                };
                if self.view.entry(&to, true).is_none() {
                    self.view.change(to.clone(), Change::MakeFolder);
                }
                return names.iter().for_each(|(name, _)| {
                    self.copy_path(&from.join(name), to.join(name), touch, tree, depth + 1)
                });
            }
            (Some(_), Some(origin)) => self.report(touch, &to, None, Some(Content::CopyOf(origin))),
            (None, origin) => {
                self.report(touch, &to, None, origin.map(Content::CopyOf));
                return self.view.change(to, Change::Write(HOLE.into()));
            }
            (Some(_), None) => {
                let text = self.view.text(from).filter(|text| is_known(text));
                self.report(touch, &to, None, text.map(Content::Whole));
            }
        }
        let to = if follow { self.view.resolve(&to, true) } else { to };
        self.view.change(to, Change::CopyFrom(real));
    }

    /// Visits all under a folder, spelled from `folder` on, with its kind and depth. Says whether
    /// the walk was complete.
    pub fn walk(
        &mut self,
        folder: &str,
        visit: &mut dyn FnMut(&mut Self, &str, Kind, usize) -> Walk,
    ) -> bool {
        self.walk_from(folder, 1, visit)
    }

    fn walk_from(
        &mut self,
        folder: &str,
        depth: usize,
        visit: &mut dyn FnMut(&mut Self, &str, Kind, usize) -> Walk,
    ) -> bool {
        let path = self.path(if folder.is_empty() { "." } else { folder }).filter(|_| depth < MAX_WALK_DEPTH);
        let Some(names) = path.and_then(|path| self.view.list(&path)) else { return false };
        let mut complete = true;
        for (name, kind) in names {
            let inner = join(folder, &name);
            if visit(self, &inner, kind, depth) == Walk::Enter && matches!(kind, Kind::Folder | Kind::Link) {
                complete &= self.walk_from(&inner, depth + 1, visit);
            }
        }
        complete
    }
}
