use serde::{Deserialize, Serialize};

use super::{Checker, includes, require};
use crate::document::Problem;
use crate::effect::{EffectKind, Op, Origin};
use crate::glob::{self, Glob};
use crate::is_default;
use crate::judge::{Objection, Site};
use crate::policy::Watch;

/// A file must be read in this run before certain paths are changed.
///
/// A diff does not show what was read, so `check` gives a note.
///
/// ```yaml
/// read_before: {read: docs/schema.md, when_changed: "db/**"}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ReadBefore {
    /// What must be read: each of these, and for a glob one file that it matches.
    #[serde(deserialize_with = "glob::permitting_list")]
    pub read: Vec<Glob>,
    /// The paths whose change needs it. The default is all.
    #[serde(skip_serializing_if = "is_default")]
    pub when_changed: Vec<Glob>,
}

fn was_read(site: &Site, wanted: &Glob) -> bool {
    let in_this_call = site.earlier().iter().filter_map(|effect| match &effect.kind {
        EffectKind::File(file) if file.op == Op::Read && !file.copied => Some(file.names()),
        _ => None,
    });
    let mut read = site.facts.read.iter().map(String::as_str).chain(in_this_call.flatten());
    read.any(|path| wanted.matches(path, site.facts.fold_case))
}

impl Checker for ReadBefore {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let Some(file) = site.change() else { return Vec::new() };
        let applies = if self.when_changed.is_empty() {
            file.is_work()
        } else {
            site.targets(file, &self.when_changed, &[])
        };
        // A file that is only now being written cannot have been read.
        if !applies || (file.op == Op::Create && site.targets(file, &self.read, &[])) {
            return Vec::new();
        }
        let unread: Vec<Glob> = self.read.iter().filter(|wanted| !was_read(site, wanted)).cloned().collect();
        if unread.is_empty() {
            return Vec::new();
        }
        let (objection, unread) = (Objection::to_file(file), glob::quote_list(&unread));
        vec![if site.effect.origin == Origin::Diff {
            objection.adding(format!("; a diff does not show whether {unread} was read first")).note()
        } else {
            objection
                .adding(format!(" before reading {unread}"))
                .advise(format!("Read {unread}, then try again."))
        }]
    }

    fn validate(&self) -> Result<(), Problem> {
        require(!self.read.is_empty(), "read: docs/schema.md")
    }

    fn covers(&self, older: &Self) -> bool {
        includes(&self.read, &older.read)
            && (self.when_changed.is_empty()
                || (!older.when_changed.is_empty()
                    && glob::list_covers(&self.when_changed, &older.when_changed)))
    }

    fn globs(&self) -> Vec<&[Glob]> {
        vec![&self.read, &self.when_changed]
    }

    fn watch(&self, watch: &mut Watch) {
        watch.add(&self.read, false, true);
        watch.add_or_all(&self.when_changed, true, false);
    }
}
