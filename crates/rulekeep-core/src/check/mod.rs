//! The checks that a rule can carry. Each is one file, whose doc comment is its manual section.

mod approval_before;
mod branch;
mod changes_together;
mod command_forbidden;
mod content_forbidden;
mod dependencies_frozen;
mod files_frozen;
mod network_forbidden;
mod ops;
mod output_must_include;
mod output_must_not_include;
mod path_forbidden;
mod paths_only;
mod read_before;
mod run_before;
mod text_pattern;
mod tool_arg_bound;
mod tool_forbidden;

use serde::{Deserialize, Serialize};

pub use approval_before::ApprovalBefore;
pub use changes_together::ChangesTogether;
pub use command_forbidden::CommandForbidden;
pub use content_forbidden::{ContentForbidden, Side};
pub use dependencies_frozen::{DependenciesFrozen, DependencyChange};
pub use files_frozen::FilesFrozen;
pub use network_forbidden::NetworkForbidden;
pub use ops::OpName;
pub use output_must_include::OutputMustInclude;
pub use output_must_not_include::OutputMustNotInclude;
pub use path_forbidden::PathForbidden;
pub use paths_only::PathsOnly;
pub use read_before::ReadBefore;
pub use run_before::RunBefore;
pub use text_pattern::TextPattern;
pub use tool_arg_bound::{Operator, ToolArgBound};
pub use tool_forbidden::ToolForbidden;

use crate::document::Problem;
use crate::glob::Glob;
use crate::judge::{Objection, Site};
use crate::policy::{Needs, Watch};

/// What every check can do.
pub(crate) trait Checker {
    /// The check's objections to one effect.
    fn judge(&self, site: &Site) -> Vec<Objection>;

    /// Refuses settings under which the check could never apply.
    fn validate(&self) -> Result<(), Problem>;

    /// Whether this surely objects to all that `older` does.
    fn covers(&self, older: &Self) -> bool;

    /// The lists of globs that say which paths it is about.
    fn globs(&self) -> Vec<&[Glob]> {
        Vec::new()
    }

    /// Adds the paths whose change or reading it must hear of.
    fn watch(&self, _watch: &mut Watch) {}

    /// What it must know of a change to this path.
    fn needs(&self, _path: &str) -> Needs {
        Needs::default()
    }
}

macro_rules! checks {
    ($($name:literal => $check:ident,)*) => {
        /// How a rule is enforced.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        pub enum Check {
            $(#[doc = concat!("The `", $name, "` check.")] #[serde(rename = $name)] $check($check),)*
        }

        impl Check {
            /// The name of every check, as written in a policy.
            pub const NAMES: &[&str] = &[$($name),*];

            /// Its name as written in a policy.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$check(_) => $name,)* }
            }

            /// The lists of globs that say which paths it is about.
            pub fn globs(&self) -> Vec<&[Glob]> {
                match self { $(Self::$check(check) => check.globs(),)* }
            }

            /// Whether this surely objects to all that `older` does.
            pub fn covers(&self, older: &Self) -> bool {
                match (self, older) {
                    $((Self::$check(check), Self::$check(older)) => check.covers(older),)*
                    _ => false,
                }
            }

            /// Refuses settings under which the check could never apply.
            pub fn validate(&self) -> Result<(), Problem> {
                match self { $(Self::$check(check) => check.validate(),)* }
                    .and_then(|()| self.globs().into_iter().try_for_each(Problem::check_negations))
                    .map_err(|problem| problem.or_near(self.name()))
            }

            pub(crate) fn judge(&self, site: &Site) -> Vec<Objection> {
                match self { $(Self::$check(check) => check.judge(site),)* }
            }

            pub(crate) fn watch(&self, watch: &mut Watch) {
                match self { $(Self::$check(check) => check.watch(watch),)* }
            }

            pub(crate) fn needs(&self, path: &str) -> Needs {
                match self { $(Self::$check(check) => check.needs(path),)* }
            }
        }
    };
}

checks! {
    "path_forbidden" => PathForbidden,
    "files_frozen" => FilesFrozen,
    "paths_only" => PathsOnly,
    "command_forbidden" => CommandForbidden,
    "tool_forbidden" => ToolForbidden,
    "tool_arg_bound" => ToolArgBound,
    "approval_before" => ApprovalBefore,
    "run_before" => RunBefore,
    "changes_together" => ChangesTogether,
    "read_before" => ReadBefore,
    "content_forbidden" => ContentForbidden,
    "dependencies_frozen" => DependenciesFrozen,
    "network_forbidden" => NetworkForbidden,
    "output_must_include" => OutputMustInclude,
    "output_must_not_include" => OutputMustNotInclude,
}

/// Whether every item of `part` is in `whole`.
pub(crate) fn includes<T: PartialEq>(whole: &[T], part: &[T]) -> bool {
    part.iter().all(|item| whole.contains(item))
}

/// As [`includes`], for lists in which "empty" means "all".
pub(crate) fn includes_or_all<T: PartialEq>(whole: &[T], part: &[T]) -> bool {
    whole.is_empty() || (!part.is_empty() && includes(whole, part))
}

/// Refuses a check that lacks a key, showing an example of it.
fn require(present: bool, example: &str) -> Result<(), Problem> {
    let key = example.split(':').next().unwrap_or_default();
    if present {
        Ok(())
    } else {
        Err(Problem::new(format!("this check needs `{key}`"), format!("Add it, as in `{example}`.")))
    }
}
