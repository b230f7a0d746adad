use serde::{Deserialize, Serialize};

use super::{Checker, require};
use crate::document::Problem;
use crate::glob::{self, Glob};
use crate::is_default;
use crate::judge::{Objection, Site};
use crate::policy::Watch;

/// Only some paths may be changed.
///
/// Reading is free, and so are by-products and files outside the repository. For a limit with
/// warnings and a budget, use a contract.
///
/// ```yaml
/// paths_only: ["app/**", "tests/**"]
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct PathsOnly {
    /// The paths that may be changed.
    #[serde(deserialize_with = "glob::permitting_list")]
    pub globs: Vec<Glob>,
    /// Paths among them that may not.
    #[serde(skip_serializing_if = "is_default")]
    pub except: Vec<Glob>,
}

impl Checker for PathsOnly {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let Some(file) = site.change().filter(|file| file.is_work()) else { return Vec::new() };
        if glob::any(&self.globs, &file.path, site.facts.fold_case) && !site.targets(file, &self.except, &[])
        {
            return Vec::new();
        }
        let advice =
            format!("Keep to {}. If the task needs more, tell the user.", glob::quote_list(&self.globs));
        vec![Objection::to_file(file).adding(", outside the permitted paths").advise(advice)]
    }

    fn validate(&self) -> Result<(), Problem> {
        require(!self.globs.is_empty(), "globs: [\"app/**\", \"tests/**\"]")
    }

    fn covers(&self, older: &Self) -> bool {
        glob::list_covers(&older.globs, &self.globs) && glob::list_covers(&self.except, &older.except)
    }

    fn globs(&self) -> Vec<&[Glob]> {
        vec![&self.globs]
    }

    fn watch(&self, watch: &mut Watch) {
        watch.everything = true;
    }
}
