//! The files as they will be at one point of the command: the world, and over it what came earlier.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use crate::holes::{HOLE, is_known};
use crate::limits::{Budget, MAX_BYTES, MAX_ENTRIES, MAX_WORK_BYTES};
use crate::world::{Entry, Kind, World};

const MAX_LINKS: usize = 40;
const FREE_LINKS: usize = 4;
const FREE_DEPTH: usize = 32;
/// The longest path that the kernel takes.
pub const MAX_PATH: usize = 4096;

/// Something that the command does to a path.
pub enum Change {
    Remove,
    MakeFolder,
    Write(String),
    Append(String),
    Link(PathBuf),
    CopyFrom(PathBuf),
}

#[derive(Clone)]
enum Node {
    Gone,
    /// A new folder: nothing on disk shows through it.
    Folder,
    File(String),
    Link(PathBuf),
    /// Whatever the world has at this path.
    OnDisk(PathBuf),
}

pub struct View<'w> {
    pub world: &'w dyn World,
    /// Changes are applied only once something asks, so that `echo x > y` looks at no file.
    pending: Vec<(PathBuf, Change)>,
    /// Keyed by paths without symlinks.
    nodes: BTreeMap<PathBuf, Node>,
    /// Whether the command has made a link or a copy, which the caller's resolver cannot see.
    has_aliases: bool,
    /// Something unknown has run, so what is missing may be there and the other way round.
    pub stale: bool,
    /// Earlier git commands have changed these, so git's answers about them are out of date.
    pub index_moved: bool,
    pub head_moved: bool,
    pub remotes_moved: bool,
    /// Text from a file may have found its way into values.
    pub has_read: bool,
    pub entries: Budget,
    pub bytes: Budget,
}

impl<'w> View<'w> {
    pub fn new(world: &'w dyn World) -> Self {
        let (entries, bytes) = (Budget::new(MAX_ENTRIES), Budget::new(MAX_WORK_BYTES));
        Self {
            world,
            pending: Vec::new(),
            nodes: BTreeMap::new(),
            has_aliases: false,
            stale: false,
            index_moved: false,
            head_moved: false,
            remotes_moved: false,
            has_read: false,
            entries,
            bytes,
        }
    }

    pub fn change(&mut self, path: PathBuf, change: Change) {
        self.has_aliases |= matches!(change, Change::Link(_) | Change::CopyFrom(_));
        self.pending.push((path, change));
    }

    pub fn is_untouched(&self) -> bool {
        self.pending.is_empty() && self.nodes.is_empty()
    }

    pub fn entry(&mut self, path: &Path, follow: bool) -> Option<Entry> {
        if self.is_untouched() {
            return self.world.entry(path, follow);
        }
        let made = |kind, size| Some(Entry { kind, size, mode: None, modified: None, age: None });
        let real = self.resolve(path, follow);
        match self.node(&real) {
            Node::Gone => None,
            Node::Folder => made(Kind::Folder, None),
            Node::Link(_) => made(Kind::Link, None),
            Node::File(text) => made(Kind::File, is_known(&text).then_some(text.len() as u64)),
            Node::OnDisk(path) => self.world.entry(&path, false),
        }
    }

    pub fn kind(&mut self, path: &Path, follow: bool) -> Option<Kind> {
        self.entry(path, follow).map(|entry| entry.kind)
    }

    /// `None` once the budget of entries is spent.
    pub fn list(&mut self, folder: &Path) -> Option<Vec<(String, Kind)>> {
        self.entries.spend(1).then_some(())?;
        let names = if self.is_untouched() {
            self.world.list(folder)
        } else {
            let real = self.resolve(folder, true);
            self.list_resolved(&real)
        };
        self.entries.spend(names.len()).then_some(names)
    }

    /// A file's text; a hole where it is unknown, too long or not UTF-8.
    pub fn text(&mut self, path: &Path) -> Option<String> {
        let Some(bytes) = self.bytes_of(path, MAX_BYTES) else {
            return self.entry(path, true).map(|_| HOLE.to_owned());
        };
        Some(
            String::from_utf8(bytes)
                .ok()
                .filter(|text| text.len() < MAX_BYTES)
                .unwrap_or_else(|| HOLE.to_owned()),
        )
    }

    /// At least the first `limit` bytes of a regular file.
    pub fn bytes_of(&mut self, path: &Path, limit: usize) -> Option<Vec<u8>> {
        self.bytes.spend(4096).then_some(())?;
        self.has_read = true;
        let bytes = if self.is_untouched() {
            self.world.read(path, limit)?
        } else {
            let real = self.resolve(path, true);
            match self.node(&real) {
                Node::File(text) => text.into_bytes(),
                Node::OnDisk(path) => self.world.read(&path, limit)?,
                _ => return None,
            }
        };
        self.bytes.spend(bytes.len()).then_some(bytes)
    }

    /// Where on disk the path's content is now, or `None` if the command has changed it or anything in it.
    pub fn origin(&mut self, path: &Path) -> Option<PathBuf> {
        if self.is_untouched() {
            return Some(path.to_owned());
        }
        let real = self.resolve(path, true);
        match self.node(&real) {
            Node::OnDisk(_) if self.below(&real).next().is_some() => None,
            Node::OnDisk(origin) if origin != real => Some(origin),
            Node::OnDisk(_) => Some(self.as_seen_from_outside(path, true)),
            _ => None,
        }
    }

    /// The file that the path is a copy of, made earlier in the command.
    pub fn copied_from(&mut self, path: &Path) -> Option<PathBuf> {
        let real = self.has_aliases.then(|| self.resolve(path, true))?;
        if let Node::OnDisk(origin) = self.node(&real) { (origin != real).then_some(origin) } else { None }
    }

    /// The path, respelled if it leads through a link that is not on disk yet.
    pub fn as_seen_from_outside(&mut self, path: &Path, follow: bool) -> PathBuf {
        if self.has_aliases {
            self.settle();
            if let (real, true) = self.follow_links(path, follow) {
                return real;
            }
        }
        path.to_owned()
    }

    /// The path without symlinks or `..`.
    pub fn resolve(&mut self, path: &Path, follow: bool) -> PathBuf {
        self.settle();
        self.follow_links(path, follow).0
    }

    /// Also says whether one of the links was made by the command.
    fn follow_links(&mut self, path: &Path, follow: bool) -> (PathBuf, bool) {
        let text = path.as_os_str().as_encoded_bytes();
        let follow = follow || text.ends_with(b"/") || text.ends_with(b"/.");
        let (mut real, mut rest, mut made) = (PathBuf::new(), path.to_owned(), false);
        'links: for links in 0..MAX_LINKS {
            let mut parts = rest.components();
            while let Some(part) = parts.next() {
                match part {
                    Component::CurDir => continue,
                    Component::ParentDir => drop(real.pop()),
                    _ => real.push(part),
                }
                if !matches!(part, Component::Normal(_))
                    || (!follow && parts.as_path().as_os_str().is_empty())
                {
                    continue;
                }
                if !self.affords(&real, links) {
                    return (real.join(parts.as_path()), made);
                }
                let (target, is_new) = match self.find(&real) {
                    Some((Node::Link(target), _)) => (Some(target.clone()), true),
                    Some((Node::OnDisk(origin), inner)) => {
                        (self.world.link_target(&joined(origin, inner)), true)
                    }
                    Some(_) => (None, false),
                    None => (self.world.link_target(&real), false),
                };
                if let Some(target) = target {
                    made |= is_new;
                    real.pop();
                    rest = target.join(parts.as_path());
                    continue 'links;
                }
            }
            break;
        }
        (real, made)
    }

    /// Looking a path up costs the square of its depth, so deep paths and long chains of links are paid for.
    fn affords(&mut self, real: &Path, links: usize) -> bool {
        let depth = real.as_os_str().as_encoded_bytes().iter().filter(|&&b| b == b'/').count();
        (depth <= FREE_DEPTH && links <= FREE_LINKS) || self.bytes.spend(1024 + 16 * depth * depth)
    }

    /// The nearest change at or above a resolved path, and the rest of the path.
    fn find<'p>(&self, real: &'p Path) -> Option<(&Node, &'p Path)> {
        real.ancestors().find_map(|above| Some((self.nodes.get(above)?, real.strip_prefix(above).ok()?)))
    }

    fn node(&mut self, real: &Path) -> Node {
        let node = match self.affords(real, 0).then(|| self.find(real)).flatten() {
            None => Node::OnDisk(real.to_owned()),
            Some((Node::OnDisk(origin), inner)) => Node::OnDisk(joined(origin, inner)),
            Some((Node::File(_), inner)) if self.bytes.is_spent() && inner.as_os_str().is_empty() => {
                Node::File(HOLE.into())
            }
            Some((node, inner)) if inner.as_os_str().is_empty() => node.clone(),
            Some(_) => Node::Gone,
        };
        if let Node::File(text) = &node {
            self.bytes.spend(text.len());
        }
        node
    }

    fn below<'s>(&'s self, real: &'s Path) -> impl Iterator<Item = &'s PathBuf> {
        let after = (std::ops::Bound::Excluded(real), std::ops::Bound::Unbounded);
        self.nodes
            .range::<Path, _>(after)
            .map(|(path, _)| path)
            .take_while(move |path| path.starts_with(real))
    }

    fn list_resolved(&mut self, real: &Path) -> Vec<(String, Kind)> {
        let mut names = match self.node(real) {
            Node::OnDisk(folder) => self.world.list(&folder),
            _ => Vec::new(),
        };
        let mut changed = self.below(real).peekable();
        if changed.peek().is_some() {
            names.retain(|(name, _)| !self.nodes.contains_key(&real.join(name)));
        }
        names.extend(changed.filter(|path| path.parent() == Some(real)).filter_map(|path| {
            let kind = match self.nodes.get(path)? {
                Node::Gone => return None,
                Node::Folder => Kind::Folder,
                Node::File(_) => Kind::File,
                Node::Link(_) => Kind::Link,
                Node::OnDisk(origin) => self.world.entry(origin, false)?.kind,
            };
            Some((path.file_name()?.to_str()?.to_owned(), kind))
        }));
        names
    }

    fn settle(&mut self) {
        for (path, change) in std::mem::take(&mut self.pending) {
            let real = self.follow_links(&path, matches!(change, Change::Write(_) | Change::Append(_))).0;
            let mut inner = Vec::new();
            let node = match change {
                Change::Remove => Node::Gone,
                Change::MakeFolder => Node::Folder,
                Change::Write(text) => Node::File(text),
                Change::Link(target) => Node::Link(target),
                Change::Append(text) => Node::File(self.text_before_append(&real) + &text),
                Change::CopyFrom(source) => {
                    let source = self.follow_links(&source, false).0;
                    for path in self.below(&source).cloned().collect::<Vec<_>>() {
                        if let (true, Ok(rest)) = (self.entries.spend(8), path.strip_prefix(&source)) {
                            inner.push((real.join(rest), self.node(&path)));
                        }
                    }
                    self.node(&source)
                }
            };
            for path in self.below(&real).cloned().collect::<Vec<_>>() {
                self.nodes.remove(&path);
            }
            self.nodes.insert(real, node);
            self.nodes.extend(inner);
        }
    }

    fn text_before_append(&mut self, real: &Path) -> String {
        match self.node(real) {
            Node::File(text) if text.len() < MAX_BYTES => text,
            Node::Gone => String::new(),
            Node::OnDisk(path) => {
                match self.world.entry(&path, true).map(|entry| entry.size.unwrap_or(u64::MAX)) {
                    None => String::new(),
                    Some(size @ ..65_536) if self.bytes.spend(size as usize) => {
                        let text =
                            self.world.read(&path, 65_536).and_then(|bytes| String::from_utf8(bytes).ok());
                        text.unwrap_or_else(|| HOLE.to_owned())
                    }
                    Some(_) => HOLE.to_owned(),
                }
            }
            _ => HOLE.to_owned(),
        }
    }
}

/// `Path::join` would add a slash for an empty `rest`, which makes the kernel follow a link.
fn joined(base: &Path, rest: &Path) -> PathBuf {
    if rest.as_os_str().is_empty() { base.to_owned() } else { base.join(rest) }
}

/// Drops `.` and `..` without looking at the files, as `cd` does.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}

/// `name` inside `folder`, both as the command spells them.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.starts_with('/') {
        name.to_owned()
    } else if folder.ends_with('/') {
        format!("{folder}{name}")
    } else {
        format!("{folder}/{name}")
    }
}

/// As `basename` gives it.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path)
}

/// As `dirname` gives it.
pub fn folder_name(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/').map(|(folder, _)| folder.trim_end_matches('/')) {
        Some(folder) if !folder.is_empty() => folder,
        _ if path.starts_with('/') => "/",
        _ => ".",
    }
}
