//! The repository's files, as far as the compiler needs them to tell what a name refers to.

use std::cell::{LazyCell, RefCell};
use std::collections::{HashMap, HashSet};

use rulekeep_core::glob::Glob;

type Loader = Box<dyn FnOnce() -> Index>;

/// A list of files that is fetched only if some sentence needs it.
pub struct Tree {
    root: String,
    index: LazyCell<Index, Loader>,
    matched: RefCell<HashMap<String, bool>>,
}

#[derive(Default)]
struct Index {
    files: Vec<String>,
    /// Folders (ending in `/`) and files, by their last part in lower case and up to its first dot.
    by_stem: HashMap<String, Vec<String>>,
}

impl Tree {
    /// `list` gives the paths of the files relative to `root`, with `/` between folders.
    pub fn new(root: &str, list: impl FnOnce() -> Vec<String> + 'static) -> Self {
        let index = LazyCell::new(Box::new(|| Index::of(list())) as Loader);
        Self { root: format!("{}/", root.trim_end_matches('/')), index, matched: RefCell::default() }
    }

    /// Every file.
    pub fn files(&self) -> &[String] {
        &self.index.files
    }

    /// An absolute path inside the repository, made relative.
    pub(crate) fn relative<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(&self.root).filter(|_| self.root.len() > 1)
    }

    /// The folders (ending in `/`) and files whose name, up to its first dot, is that of `path`.
    pub(crate) fn namesakes(&self, path: &str) -> impl Iterator<Item = &str> {
        self.index.by_stem.get(&stem(path)).into_iter().flatten().map(String::as_str)
    }

    /// The folders and files whose path ends in `tail`, in any letter case.
    pub(crate) fn ending_in(&self, tail: &str) -> Vec<&str> {
        let tail = tail.trim_end_matches('/');
        let ends_so = |path: &&str| {
            let path = path.trim_end_matches('/');
            let split = path.len().checked_sub(tail.len()).and_then(|at| path.split_at_checked(at));
            split.is_some_and(|(head, end)| {
                end.eq_ignore_ascii_case(tail) && (head.is_empty() || head.ends_with('/'))
            })
        };
        self.namesakes(tail).filter(ends_so).collect()
    }

    /// Whether the glob matches a file outside the `covered` folders.
    pub(crate) fn has_match(&self, glob: &str, covered: &[&str]) -> bool {
        let search = || {
            let is_outside = |file: &&String| !covered.iter().any(|folder| file.starts_with(folder));
            Glob::new(glob)
                .is_ok_and(|glob| self.files().iter().filter(is_outside).any(|f| glob.matches(f, false)))
        };
        *self.matched.borrow_mut().entry(glob.to_owned()).or_insert_with(search)
    }
}

impl Index {
    fn of(files: Vec<String>) -> Self {
        let mut by_stem = HashMap::<String, Vec<String>>::new();
        let mut seen = HashSet::new();
        for file in &files {
            let folders = file
                .rmatch_indices('/')
                .map(|(at, _)| &file[..=at])
                .take_while(|folder| seen.insert(*folder));
            for path in folders.chain((!file.ends_with('/')).then_some(file.as_str())) {
                by_stem.entry(stem(path)).or_default().push(path.to_owned());
            }
        }
        Self { files, by_stem }
    }
}

fn stem(path: &str) -> String {
    let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    name.trim_start_matches('.').split('.').next().unwrap_or_default().to_ascii_lowercase()
}
