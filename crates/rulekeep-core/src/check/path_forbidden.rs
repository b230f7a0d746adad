use serde::{Deserialize, Serialize};

use super::{Checker, OpName, ops, require};
use crate::document::Problem;
use crate::effect::{Command, FileEffect, Op, Origin};
use crate::glob::{self, Glob};
use crate::is_default;
use crate::judge::{Objection, Site};
use crate::policy::Watch;

/// Some paths may not be changed, or may not be read.
///
/// Searching or counting a file is reading it, even with `grep -l` or `wc`.
///
/// With `by_hand`, the agent's edit tools and text commands such as `sed` or `echo >` are refused,
/// while a generator may write the file. A diff cannot tell which it was, so `check` gives a note.
///
/// ```yaml
/// path_forbidden: {glob: "migrations/**", ops: [write, delete], except: migrations/README.md}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct PathForbidden {
    /// The paths.
    pub globs: Vec<Glob>,
    /// What may not be done: `read`, `create`, `modify`, `delete`, or `write` for create and modify.
    /// The default is write and delete.
    #[serde(skip_serializing_if = "is_default")]
    pub ops: Vec<OpName>,
    /// Paths that are left out.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "glob::permitting_list")]
    pub except: Vec<Glob>,
    /// Only the agent's own edits and reading are refused; other programs may do either.
    #[serde(skip_serializing_if = "is_default")]
    pub by_hand: bool,
}

/// Programs with which an agent writes or shows text itself.
const HAND_TOOLS: &[&str] = &[
    "apply_patch",
    "awk",
    "bat",
    "cat",
    "cp",
    "cut",
    "dd",
    "diff",
    "echo",
    "ed",
    "egrep",
    "ex",
    "gawk",
    "grep",
    "gsed",
    "head",
    "install",
    "jq",
    "less",
    "ln",
    "more",
    "mv",
    "nl",
    "od",
    "patch",
    "printf",
    "rg",
    "sd",
    "sed",
    "sort",
    "sponge",
    "strings",
    "tac",
    "tail",
    "tee",
    "touch",
    "tr",
    "truncate",
    "uniq",
    "vi",
    "vim",
    "xxd",
    "yq",
    ":",
    "true",
];
const INTERPRETERS: &[&str] = &["bash", "bun", "dash", "node", "perl", "php", "python", "ruby", "sh", "zsh"];

fn works_by_hand(command: &Command) -> bool {
    let program = crate::command::program_name(&command.program);
    let is_inline_code = || {
        let mut flags = command.args.iter().take_while(|arg| arg.starts_with('-'));
        command.args.is_empty()
            || flags.any(|flag| {
                flag == "-" || flag == "--eval" || (!flag.starts_with("--") && flag.contains(['c', 'e', 'i']))
            })
    };
    HAND_TOOLS.contains(&program) || program == "git" || (INTERPRETERS.contains(&program) && is_inline_code())
}

impl PathForbidden {
    fn is_by_hand(&self, site: &Site, file: &FileEffect) -> bool {
        match site.effect.origin {
            Origin::Tool => true,
            // Clearing the output before generating it again is no edit, unless the rule says so.
            Origin::Shell => site.ancestors().next().is_none_or(|command| {
                (works_by_hand(command) && !file.copied)
                    || (file.op == Op::Delete && self.ops.contains(&OpName::Delete))
            }),
            Origin::Script | Origin::Kernel | Origin::Observed | Origin::Diff => false,
        }
    }
}

impl Checker for PathForbidden {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let Some(file) = site.file().filter(|file| ops::include(&self.ops, file.op)) else {
            return Vec::new();
        };
        if !site.targets(file, &self.globs, &self.except) {
            return Vec::new();
        }
        let objection = Objection::to_file(file);
        vec![match (self.by_hand, file.op) {
            (true, _) if site.effect.origin == Origin::Diff => objection
                .note()
                .adding(", which only its generator may do")
                .advise("Make sure that it was generated."),
            (true, _) if !self.is_by_hand(site, file) => return Vec::new(),
            (_, Op::Read) => objection.advise("Work without its contents, and leave it out of searches."),
            (true, _) => objection.adding(" by hand").advise("Change its source and run its generator."),
            (false, Op::Modify) if !ops::include(&self.ops, Op::Create) => {
                objection.advise("Leave existing files there as they are. You may add a new one.")
            }
            (false, _) => {
                objection.advise("Leave it as it is. If the task needs this change, tell the user.")
            }
        }]
    }

    fn validate(&self) -> Result<(), Problem> {
        require(!self.globs.is_empty(), "glob: \"migrations/**\"")
    }

    fn covers(&self, older: &Self) -> bool {
        glob::list_covers(&self.globs, &older.globs)
            && glob::list_covers(&older.except, &self.except)
            && ops::cover(&self.ops, &older.ops)
            && (!self.by_hand || (older.by_hand && super::includes(&self.ops, &older.ops)))
    }

    fn globs(&self) -> Vec<&[Glob]> {
        vec![&self.globs]
    }

    fn watch(&self, watch: &mut Watch) {
        watch.add(&self.globs, ops::include_a_change(&self.ops), ops::include(&self.ops, Op::Read));
    }
}
