//! By-products: what git ignores, and the caches that tools leave behind.

use super::is_outside;
use super::segment::wildcard_matches;

const CACHE_NAMES: &[&str] = &[
    ".DS_Store",
    ".coverage",
    ".eslintcache",
    ".gradle",
    ".hypothesis",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".nox",
    ".nyc_output",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".sass-cache",
    ".stylelintcache",
    ".tox",
    ".turbo",
    ".venv",
    "Thumbs.db",
    "__pycache__",
    "node_modules",
];
const CACHE_ENDINGS: &[&str] = &[".egg-info", ".pyc", ".pyo", ".swo", ".swp", ".tsbuildinfo"];

/// The file or folder name that makes the path a well-known cache.
pub fn by_product_name(path: &str) -> Option<&str> {
    path.split('/')
        .find(|name| CACHE_NAMES.contains(name) || CACHE_ENDINGS.iter().any(|end| name.ends_with(end)))
}

/// Whether the path is in a well-known cache, such as `__pycache__`.
pub fn is_by_product(path: &str) -> bool {
    by_product_name(path).is_some()
}

/// The lines of a repository's `.gitignore` files.
#[derive(Clone, Debug, Default)]
pub struct IgnoreRules {
    /// Shallow folders first, so that the last match wins.
    files: Vec<IgnoreFile>,
}

#[derive(Clone, Debug)]
struct IgnoreFile {
    depth: usize,
    folder: String,
    lines: Vec<Line>,
}

#[derive(Clone, Debug)]
struct Line {
    parts: Vec<String>,
    anchored: bool,
    folders_only: bool,
    negated: bool,
    /// The bytes that a matching name must start and end with, which rule most lines out at once.
    ends: [Option<u8>; 2],
}

impl IgnoreRules {
    /// Adds the `.gitignore` of a folder; the root is `""`. Within one folder, later text wins.
    pub fn add(&mut self, folder: &str, gitignore_text: &str) {
        let folder = folder.trim_matches('/');
        let depth = if folder.is_empty() { 0 } else { folder.split('/').count() };
        let lines = gitignore_text.trim_start_matches('\u{feff}').lines().filter_map(Line::parse).collect();
        let at = self.files.partition_point(|file| file.depth <= depth);
        self.files.insert(at, IgnoreFile { depth, folder: folder.to_owned(), lines });
    }

    /// Whether git would ignore the path if it were untracked.
    pub fn is_ignored(&self, path: &str, is_dir: bool) -> bool {
        !self.ignored_names(path, is_dir).is_empty()
    }

    /// As [`Self::is_ignored`], for a walk that already knows that no folder above the path is ignored.
    pub fn is_entry_ignored(&self, path: &str, is_dir: bool) -> bool {
        let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
        let ends = [name.bytes().next(), name.bytes().next_back()];
        let above = self
            .files
            .iter()
            .rev()
            .filter(|file| path != file.folder && super::is_within(path, &file.folder));
        for file in above {
            let mut likely = file.lines.iter().filter(|line| line.may_match(name, ends));
            let inside = || path.split('/').skip(file.depth).collect::<Vec<_>>();
            if let Some(line) = likely.rfind(|line| line.matches(&inside(), is_dir)) {
                return !line.negated;
            }
        }
        false
    }

    /// The names in the path that the rules ignore: `dist` for `dist/a.js`, under `dist/` or `dist/*`.
    pub fn ignored_names(&self, path: &str, is_dir: bool) -> Vec<String> {
        let mut ignored = Vec::new();
        if is_outside(path) {
            return ignored;
        }
        let is_dir = is_dir || path.ends_with('/');
        let names: Vec<&str> = path.trim_end_matches('/').split('/').collect();
        for end in 1..=names.len() {
            let deciding = self.files.iter().rev().find_map(|file| {
                let inside = names.get(file.depth..end).filter(|inside| !inside.is_empty())?;
                let is_dir = is_dir || end < names.len();
                super::is_within(path, &file.folder).then_some(())?;
                file.lines.iter().rfind(|line| line.matches(inside, is_dir))
            });
            if let Some(line) = deciding.filter(|line| !line.negated) {
                let whole_folder = line.parts.last().is_some_and(|part| part == "*" || part == "**");
                let start = end.saturating_sub(1 + usize::from(whole_folder));
                ignored.extend(names[start..end].iter().map(|name| (*name).to_owned()));
            }
        }
        ignored.dedup();
        ignored
    }
}

impl Line {
    fn parse(line: &str) -> Option<Self> {
        let trimmed = line.trim_end_matches(' ');
        let line = if trimmed.ends_with('\\') { line.get(..=trimmed.len())? } else { trimmed };
        if line.starts_with('#') {
            return None;
        }
        let (negated, line) = line.strip_prefix('!').map_or((false, line), |rest| (true, rest));
        let (folders_only, line) = line.strip_suffix('/').map_or((false, line), |rest| (true, rest));
        let parts: Vec<_> = line.strip_prefix('/').unwrap_or(line).split('/').map(str::to_owned).collect();
        let name = parts.last()?.as_bytes();
        let ends =
            [name.first(), name.last()].map(|byte| byte.copied().filter(|byte| !b"*?[]\\".contains(byte)));
        (!line.is_empty()).then_some(Self {
            parts,
            anchored: line.contains('/'),
            folders_only,
            negated,
            ends,
        })
    }

    fn may_match(&self, name: &str, [first, last]: [Option<u8>; 2]) -> bool {
        (self.ends[0].is_none() || self.ends[0] == first)
            && (self.ends[1].is_none() || self.ends[1] == last)
            && self.parts.last().is_some_and(|part| wildcard_matches(part, name, false))
    }

    fn matches(&self, names: &[&str], is_dir: bool) -> bool {
        let names = if self.anchored { names } else { &names[names.len().saturating_sub(1)..] };
        (is_dir || !self.folders_only) && matches_exactly(&self.parts, names)
    }
}

fn matches_exactly(parts: &[String], names: &[&str]) -> bool {
    // reached[n]: the parts so far can match the first n names.
    let mut reached = vec![false; names.len() + 1];
    reached[0] = true;
    for (index, part) in parts.iter().enumerate() {
        let Some(first) = reached.iter().position(|&is_reached| is_reached) else { return false };
        if part == "**" {
            let least = first + usize::from(index + 1 == parts.len());
            reached.iter_mut().enumerate().for_each(|(count, slot)| *slot = count >= least);
        } else {
            for count in (0..names.len()).rev() {
                reached[count + 1] = reached[count] && wildcard_matches(part, names[count], false);
            }
            reached[0] = false;
        }
    }
    reached[names.len()]
}
