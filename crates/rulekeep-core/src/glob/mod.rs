//! Globs as in `.gitignore`, plus braces, relative to the worktree's root.

mod braces;
mod ignore;
mod pattern;
mod segment;

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use ignore::{IgnoreRules, by_product_name, is_by_product};
use pattern::Pattern;
pub use segment::wildcard_matches;

/// A set of paths. A match on a folder covers everything in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "String", inline))]
pub struct Glob {
    source: String,
    negated: bool,
    alternatives: Vec<Pattern>,
}

/// Why a text is not a glob.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the glob `{glob}` {problem}\n{cure}")]
pub struct GlobError {
    /// The text as written.
    pub glob: String,
    /// What is wrong with it.
    pub problem: &'static str,
    /// What to write instead.
    pub cure: &'static str,
}

impl Glob {
    /// A glob for a list that forbids: a name without a slash matches at any depth.
    pub fn new(text: &str) -> Result<Self, GlobError> {
        Self::parse(text, false)
    }

    /// A glob for a list that permits: a plain name means that name at the root only.
    pub fn permitting(text: &str) -> Result<Self, GlobError> {
        Self::parse(text, true)
    }

    /// The glob that matches this path, and what is under it, whatever characters it holds.
    pub fn literal(path: &str) -> Self {
        let mut source = String::with_capacity(path.len() + 1);
        if !path.trim_end_matches('/').contains('/') {
            source.push('/');
        }
        for (index, c) in path.char_indices() {
            match c {
                '*' => source.push_str("[*]"),
                ',' if path[index..].starts_with(", ") => source.push_str("[,]"),
                '?' | '[' | ']' | '{' | '}' | '\\' => source.extend(['\\', c]),
                '!' | ' ' if index == 0 => source.extend(['\\', c]),
                _ => source.push(c),
            }
        }
        let alternatives = vec![Pattern::new(&source, true)];
        Self { source, negated: false, alternatives }
    }

    fn parse(text: &str, permitting: bool) -> Result<Self, GlobError> {
        let error = |(problem, cure)| GlobError { glob: text.to_owned(), problem, cure };
        let source = text.trim();
        let (negated, body) = source.strip_prefix('!').map_or((false, source), |body| (true, body));
        // What a `!` takes out of a list has the opposite sense.
        let permitting = permitting != negated;
        let build = |body: &str| pattern::validate(body).map(|()| Pattern::new(body, permitting));
        let alternatives = if body.contains('{') {
            braces::expand(body).and_then(|bodies| bodies.iter().map(|body| build(body)).collect())
        } else {
            build(body).map(|pattern| vec![pattern])
        };
        Ok(Self { source: source.to_owned(), negated, alternatives: alternatives.map_err(error)? })
    }

    /// The glob as written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// A glob that matches at least as much, and means the same when it is stored and read with [`Self::new`].
    pub fn storable(self) -> Self {
        match Self::new(&self.source) {
            Ok(read) if read == self => self,
            _ if self.is_plain() => Self::new(&format!("/{}", self.source)).unwrap_or(self),
            read => read.unwrap_or(self),
        }
    }

    /// Whether it starts with `!`. Such a glob matches nothing by itself; see [`any`].
    pub fn is_negated(&self) -> bool {
        self.negated
    }

    /// Whether the path, or a folder above it, matches. Only a glob that starts with `/` or `~/`
    /// reaches outside the repository.
    pub fn matches(&self, path: &str, fold_case: bool) -> bool {
        !self.negated && self.hits(path, fold_case)
    }

    fn hits(&self, path: &str, fold_case: bool) -> bool {
        self.alternatives.iter().any(|pattern| pattern.matches(path, fold_case))
    }

    /// Whether anything under the folder can match, in any letter case. The root is `""`.
    pub fn may_match_under(&self, folder: &str) -> bool {
        !self.negated && self.alternatives.iter().any(|pattern| pattern.may_match_under(folder))
    }

    /// The whole path segments that every match starts with, without a final slash; `""` if it floats.
    pub fn literal_prefix(&self) -> &str {
        let mut prefixes = self.alternatives.iter().map(Pattern::literal_prefix);
        let mut common = prefixes.next().unwrap_or_default();
        for prefix in prefixes {
            while !is_within(prefix, common) {
                common = common.rsplit_once('/').map_or("", |(parent, _)| parent);
            }
        }
        common
    }

    /// Whether it has no wildcard, and so names one file or folder.
    pub fn is_plain(&self) -> bool {
        matches!(self.alternatives.as_slice(), [only] if only.is_plain())
    }

    /// Whether a part of the glob other than a bare `*` or `**` matches this file or folder name.
    pub fn names(&self, name: &str, fold_case: bool) -> bool {
        self.alternatives.iter().any(|pattern| pattern.names(name, fold_case))
    }

    /// Whether this surely matches all that `other` does. `false` may also mean "cannot tell".
    pub fn covers(&self, other: &Self) -> bool {
        other.alternatives.iter().all(|theirs| self.alternatives.iter().any(|ours| ours.covers(theirs)))
    }
}

/// Whether the path is the folder or lies under it. Everything is within `""`.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether the path lies outside the repository.
pub fn is_outside(path: &str) -> bool {
    path.starts_with('/') || path.starts_with("~/")
}

/// The glob of the list that matches the path. As in `.gitignore` the last match decides, so a
/// later `!glob` takes paths out again.
pub fn find<'a>(globs: &'a [Glob], path: &str, fold_case: bool) -> Option<&'a Glob> {
    globs.iter().rfind(|glob| glob.hits(path, fold_case)).filter(|glob| !glob.negated)
}

/// Whether the list matches the path.
pub fn any(globs: &[Glob], path: &str, fold_case: bool) -> bool {
    find(globs, path, fold_case).is_some()
}

/// Whether the list `wider` surely matches every path that `narrower` does.
pub fn list_covers(wider: &[Glob], narrower: &[Glob]) -> bool {
    if wider.iter().any(Glob::is_negated) {
        // Order matters here, so only globs added at the end are known to be safe.
        return wider.strip_prefix(narrower).is_some_and(|added| !added.iter().any(Glob::is_negated));
    }
    narrower.iter().all(|theirs| theirs.negated || wider.iter().any(|ours| ours.covers(theirs)))
}

/// The globs in backticks, separated by commas.
pub fn quote_list(globs: &[Glob]) -> String {
    crate::wording::quoted(globs.iter().map(Glob::as_str))
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl Serialize for Glob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.source)
    }
}

impl<'de> Deserialize<'de> for Glob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// A glob that is read with [`Glob::permitting`].
pub(crate) struct Permitting(pub Glob);

impl<'de> Deserialize<'de> for Permitting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Glob::permitting(&String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}

/// Reads a list that permits; for `#[serde(deserialize_with)]`.
pub fn permitting_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Glob>, D::Error> {
    Ok(Vec::<Permitting>::deserialize(deserializer)?.into_iter().map(|glob| glob.0).collect())
}
