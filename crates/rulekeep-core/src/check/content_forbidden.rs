use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::text_pattern::{first_found, validate_all};
use super::{Checker, TextPattern, includes};
use crate::document::Problem;
use crate::effect::FileEffect;
use crate::glob::{self, Glob};
use crate::is_default;
use crate::judge::{Objection, Site};
use crate::policy::{Needs, Watch};
use crate::wording::excerpt;

/// Lines that match a pattern may not be added, or may not be removed.
///
/// A line that only moves within its file, or changes its indentation, is neither. Where the new
/// text is not known before a call, it is judged afterwards.
///
/// ```yaml
/// content_forbidden: {pattern: '@pytest\.mark\.skip', glob: "tests/**"}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ContentForbidden {
    /// Regular expressions, matched against each line.
    #[serde(skip_serializing_if = "is_default")]
    pub patterns: Vec<TextPattern>,
    /// Exact texts to look for.
    #[serde(skip_serializing_if = "is_default")]
    pub text: Vec<String>,
    /// Which lines: `added` (the default), `removed` or both.
    #[serde(skip_serializing_if = "is_default")]
    pub lines: Vec<Side>,
    /// The files. The default is all.
    #[serde(skip_serializing_if = "is_default")]
    pub globs: Vec<Glob>,
    /// Files that are left out.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "glob::permitting_list")]
    pub except: Vec<Glob>,
    /// Each file is judged only above the first line that starts with this, such as `#[cfg(test)]`.
    #[serde(skip_serializing_if = "is_default")]
    pub until: Option<String>,
}

/// One side of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// Lines that are new.
    Added,
    /// Lines that are gone.
    Removed,
}

impl ContentForbidden {
    fn sides(&self) -> &[Side] {
        if self.lines.is_empty() { &[Side::Added] } else { &self.lines }
    }

    /// The judged part of the file before and after, if that is less than the whole.
    fn heads(&self, file: &FileEffect) -> Option<[Vec<String>; 2]> {
        let (until, texts) = (self.until.as_deref()?, file.texts.as_ref()?);
        let head = |text: &str| {
            text.lines().take_while(|line| !line.trim_start().starts_with(until)).map(String::from).collect()
        };
        (texts.before.contains(until) || texts.after.contains(until))
            .then(|| [head(&texts.before), head(&texts.after)])
    }

    /// The first matching line that has no twin on the other side.
    fn first_unmatched<'a>(&self, lines: &'a [String], other_side: &[String]) -> Option<&'a str> {
        let mut hits =
            lines.iter().filter(|line| first_found(&self.text, &self.patterns, line).is_some()).peekable();
        hits.peek()?;
        let mut twins: HashMap<&str, usize> = HashMap::new();
        other_side.iter().for_each(|line| *twins.entry(line.trim()).or_default() += 1);
        hits.map(|line| line.trim()).find(|line| match twins.get_mut(line) {
            Some(left) if *left > 0 => {
                *left -= 1;
                false
            }
            _ => true,
        })
    }
}

impl Checker for ContentForbidden {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let Some((file, lines)) = site.change().and_then(|file| Some((file, file.lines.as_ref()?))) else {
            return Vec::new();
        };
        let applies = if self.globs.is_empty() {
            file.is_work() && !glob::any(&self.except, &file.path, site.facts.fold_case)
        } else {
            site.targets(file, &self.globs, &self.except)
        };
        // The policy has to spell out the patterns that it forbids.
        if !applies || file.path == crate::policy::FILE_NAME {
            return Vec::new();
        }
        let heads = self.heads(file);
        let [removed, added] =
            heads.as_ref().map_or([&lines.removed, &lines.added], |heads| heads.each_ref());
        let object = |side: &Side| {
            let (line, verb, place, advice) = match side {
                Side::Added => (self.first_unmatched(added, removed)?, "adds", "to", "Do without that line."),
                Side::Removed => {
                    (self.first_unmatched(removed, added)?, "removes", "from", "Keep that line.")
                }
            };
            let message = format!("{verb} `{}` {place} {}", excerpt(line), file.path);
            Some(Objection { message, ..Objection::to_file(file) }.advise(advice))
        };
        self.sides().iter().filter_map(object).collect()
    }

    fn validate(&self) -> Result<(), Problem> {
        validate_all(&self.text, &self.patterns)
    }

    fn covers(&self, older: &Self) -> bool {
        includes(&self.patterns, &older.patterns)
            && includes(&self.text, &older.text)
            && includes(self.sides(), older.sides())
            && (self.until.is_none() || self.until == older.until)
            && glob::list_covers(&older.except, &self.except)
            && (self.globs.is_empty()
                || (!older.globs.is_empty() && glob::list_covers(&self.globs, &older.globs)))
    }

    fn globs(&self) -> Vec<&[Glob]> {
        vec![&self.globs]
    }

    fn watch(&self, watch: &mut Watch) {
        watch.add_or_all(&self.globs, true, false);
    }

    fn needs(&self, path: &str) -> Needs {
        let lines = self.globs.is_empty() || glob::any(&self.globs, path, true);
        Needs { lines, texts: lines && self.until.is_some() }
    }
}
