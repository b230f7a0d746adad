use serde::{Deserialize, Serialize};

use super::run_before::moments;
use super::{Checker, includes, require};
use crate::document::Problem;
use crate::effect::{Moment, Origin};
use crate::glob::{self, Glob};
use crate::is_default;
use crate::judge::{Objection, Site};

/// If some paths change, another must change too.
///
/// It is judged on the whole change, so the order of the edits does not matter, and nor does
/// which of them a commit takes.
///
/// ```yaml
/// changes_together: {when_changed: "api/**", must_change: CHANGELOG.md}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ChangesTogether {
    /// The paths that set it off.
    pub when_changed: Vec<Glob>,
    /// At least one of these must change as well.
    #[serde(deserialize_with = "glob::permitting_list")]
    pub must_change: Vec<Glob>,
    /// Paths that do not set it off.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "glob::permitting_list")]
    pub except: Vec<Glob>,
    /// When it is judged: `finish` (the default), `commit` or `push`. `check` always judges it.
    #[serde(skip_serializing_if = "is_default")]
    pub before: Vec<Moment>,
}

impl ChangesTogether {
    /// Whether the check applies at this moment.
    pub fn applies_at(&self, moment: Moment) -> bool {
        moments(&self.before).contains(&moment)
    }
}

impl Checker for ChangesTogether {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let is_due = |moment| self.applies_at(moment) || site.effect.origin == Origin::Diff;
        let Some((_, changes)) = site.milestone().filter(|(moment, _)| is_due(*moment)) else {
            return Vec::new();
        };
        let mut trigger = None;
        for file in site.changes_with(changes) {
            if site.targets(file, &self.must_change, &[]) {
                return Vec::new();
            }
            trigger =
                trigger.or_else(|| site.targets(file, &self.when_changed, &self.except).then_some(file));
        }
        let Some(file) = trigger else { return Vec::new() };
        let wanted = glob::quote_list(&self.must_change);
        let objection =
            Objection { subject: format!("leave {wanted} unchanged"), ..Objection::to_file(file) };
        vec![
            objection
                .adding(format!(" with no change to {wanted}"))
                .advise(format!("Update {wanted} to match.")),
        ]
    }

    fn validate(&self) -> Result<(), Problem> {
        require(!self.when_changed.is_empty(), "when_changed: \"api/**\"")?;
        require(!self.must_change.is_empty(), "must_change: CHANGELOG.md")
    }

    fn covers(&self, older: &Self) -> bool {
        glob::list_covers(&self.when_changed, &older.when_changed)
            && glob::list_covers(&older.must_change, &self.must_change)
            && glob::list_covers(&older.except, &self.except)
            && includes(moments(&self.before), moments(&older.before))
    }

    fn globs(&self) -> Vec<&[Glob]> {
        vec![&self.when_changed, &self.must_change]
    }
}
