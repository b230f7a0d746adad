use serde::{Deserialize, Serialize};

use super::{Checker, OpName, includes, ops};
use crate::command::Pattern;
use crate::document::Problem;
use crate::effect::{FileEffect, Op};
use crate::glob::{self, Glob};
use crate::judge::{Objection, Site};
use crate::policy::Watch;
use crate::{is_default, tool_name};

/// A human must approve a command, a tool call or a change first.
///
/// An approval covers the action that it was asked for, and not later ones, unless the human
/// approves a glob. `ops` without `globs` concerns every file but by-products.
///
/// ```yaml
/// approval_before: {command: git push, glob: ".github/workflows/**"}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalBefore {
    /// Commands, matched as for `command_forbidden`.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub commands: Vec<Pattern>,
    /// Tools, named as for `tool_forbidden`.
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Vec<String>,
    /// Paths.
    #[serde(skip_serializing_if = "is_default")]
    pub globs: Vec<Glob>,
    /// What needs approval on those paths, as for `path_forbidden`.
    #[serde(skip_serializing_if = "is_default")]
    pub ops: Vec<OpName>,
    /// Paths that are left out.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "glob::permitting_list")]
    pub except: Vec<Glob>,
}

impl ApprovalBefore {
    fn is_about_files(&self) -> bool {
        !self.globs.is_empty() || !self.ops.is_empty()
    }

    fn concerns(&self, site: &Site, file: &FileEffect) -> bool {
        if !self.is_about_files() || !ops::include(&self.ops, file.op) {
            return false;
        }
        if self.globs.is_empty() {
            return file.is_work() && !glob::any(&self.except, &file.path, site.facts.fold_case);
        }
        site.targets(file, &self.globs, &self.except)
    }
}

impl Checker for ApprovalBefore {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let file = site.file().filter(|file| self.concerns(site, file)).map(Objection::to_file);
        let command = site.command_matching(&self.commands).map(Objection::to_command);
        let tool = site.tool().filter(|(name, _)| tool_name::any(&self.tools, name));
        let tool = tool.map(|(name, args)| Objection::to_tool(name, args));
        file.or(command).or(tool).map(Objection::ask).into_iter().collect()
    }

    fn validate(&self) -> Result<(), Problem> {
        let is_glob = |text: &&str| {
            !text.contains(' ') && (text.contains("**") || text.ends_with('/') || text.starts_with("*."))
        };
        if let Some(text) = self.commands.iter().map(Pattern::as_str).find(is_glob) {
            return Err(Problem::new(
                "this is read as a command",
                format!("For paths, write `glob: \"{text}\"`."),
            )
            .near(text));
        }
        if self.is_about_files() || !self.commands.is_empty() || !self.tools.is_empty() {
            return Ok(());
        }
        Err(Problem::new(
            "this check does not say what needs approval",
            "Add `command`, `tool`, `glob` or `ops`.",
        ))
    }

    fn covers(&self, older: &Self) -> bool {
        let covers_paths = match (self.globs.is_empty(), older.globs.is_empty()) {
            (false, false) => glob::list_covers(&self.globs, &older.globs),
            (newer, older) => newer == older,
        };
        let covers_files = self.is_about_files()
            && covers_paths
            && ops::cover(&self.ops, &older.ops)
            && glob::list_covers(&older.except, &self.except);
        includes(&self.commands, &older.commands)
            && includes(&self.tools, &older.tools)
            && (covers_files || !older.is_about_files())
    }

    fn globs(&self) -> Vec<&[Glob]> {
        vec![&self.globs]
    }

    fn watch(&self, watch: &mut Watch) {
        if self.is_about_files() {
            watch.add_or_all(
                &self.globs,
                ops::include_a_change(&self.ops),
                ops::include(&self.ops, Op::Read),
            );
        }
    }
}
