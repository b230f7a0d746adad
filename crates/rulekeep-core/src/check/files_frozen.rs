use serde::{Deserialize, Serialize};

use super::{Checker, require};
use crate::document::Problem;
use crate::glob::{self, Glob};
use crate::is_default;
use crate::judge::{Objection, Site};
use crate::policy::Watch;

/// Some files must stay exactly as they were at the baseline: none is changed, deleted or added.
///
/// ```yaml
/// files_frozen: [requirements.txt, "schema/*.sql"]
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct FilesFrozen {
    /// The files.
    pub globs: Vec<Glob>,
    /// Files that are left out.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "glob::permitting_list")]
    pub except: Vec<Glob>,
}

impl Checker for FilesFrozen {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let frozen = site.change().filter(|file| site.targets(file, &self.globs, &self.except));
        let advice = "Leave it as it is. If the task needs this change, tell the user.";
        frozen
            .map(|file| Objection::to_file(file).adding(", which is frozen").advise(advice))
            .into_iter()
            .collect()
    }

    fn validate(&self) -> Result<(), Problem> {
        require(!self.globs.is_empty(), "glob: requirements.txt")
    }

    fn covers(&self, older: &Self) -> bool {
        glob::list_covers(&self.globs, &older.globs) && glob::list_covers(&older.except, &self.except)
    }

    fn globs(&self) -> Vec<&[Glob]> {
        vec![&self.globs]
    }

    fn watch(&self, watch: &mut Watch) {
        watch.add(&self.globs, true, false);
    }
}
