//! What a policy needs to be told, so that callers gather no more than that.

use super::Policy;
use crate::check::Check;
use crate::command::Pattern;
use crate::effect::Moment;
use crate::glob::{self, Glob};
use crate::tool_name;

/// The paths whose change or reading can matter. The [guard](crate::guard)'s are not among them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Watch {
    /// A change to these can matter.
    pub writes: Vec<Glob>,
    /// Reading these can matter.
    pub reads: Vec<Glob>,
    /// A change anywhere in the repository can matter.
    pub everything: bool,
}

impl Watch {
    pub(crate) fn add(&mut self, globs: &[Glob], writes: bool, reads: bool) {
        for (list, wanted) in [(&mut self.writes, writes), (&mut self.reads, reads)] {
            list.extend(globs.iter().filter(|glob| wanted && !glob.is_negated()).cloned());
        }
    }

    /// As `add`, for a list in which "empty" means "all".
    pub(crate) fn add_or_all(&mut self, globs: &[Glob], writes: bool, reads: bool) {
        self.add(globs, writes, reads);
        if globs.is_empty() {
            self.everything |= writes;
            self.reads.extend(reads.then(|| Glob::new("**").ok()).flatten());
        }
    }
}

/// What the judge must know of a changed file besides its path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// The added and removed lines.
    pub lines: bool,
    /// The whole text before and after.
    pub texts: bool,
}

impl Policy {
    fn checks(&self) -> impl Iterator<Item = &Check> {
        self.all_rules().filter_map(|rule| rule.check.as_ref())
    }

    /// The paths whose change or reading can matter call by call. Rules about the whole change add
    /// nothing here; see [`looks_at`](Self::looks_at).
    pub fn watch(&self) -> Watch {
        let mut watch = Watch::default();
        self.checks().for_each(|check| check.watch(&mut watch));
        self.contracts().for_each(|contract| contract.watch(&mut watch));
        self.watch_deviations(&mut watch);
        watch
    }

    /// What the judge must know of a change to this path.
    pub fn needs(&self, path: &str) -> Needs {
        let mut all = self.deviations_need(path);
        all.lines |= crate::prompt_text::is_instruction_file(path);
        for needs in self.checks().map(|check| check.needs(path)) {
            all.lines |= needs.lines;
            all.texts |= needs.texts;
        }
        all
    }

    /// Whether a rule looks at this tool's arguments.
    pub fn looks_at_args(&self, tool: &str) -> bool {
        self.all_rules().any(|rule| match &rule.check {
            Some(Check::ToolArgBound(check)) => tool_name::any(&check.tools, tool),
            // An approval is for one call, which its arguments tell from the next.
            Some(Check::ApprovalBefore(check)) => tool_name::any(&check.tools, tool),
            Some(Check::ToolForbidden(check)) => {
                rule.mode == super::Mode::Ask && tool_name::any(&check.tools, tool)
            }
            _ => false,
        })
    }

    /// Whether the whole change is judged at this moment.
    pub fn looks_at(&self, moment: Moment) -> bool {
        (moment == Moment::Commit
            && self
                .contracts()
                .any(|contract| contract.allowed_files.is_some() || contract.max_files.is_some()))
            || (moment == Moment::Finish && self.task.is_some())
            || self.checks().any(|check| match check {
                Check::RunBefore(check) => check.applies_at(moment),
                Check::ChangesTogether(check) => check.applies_at(moment),
                _ => false,
            })
    }

    /// Whether a rule depends on the branch.
    pub fn looks_at_branch(&self) -> bool {
        self.checks()
            .any(|check| matches!(check, Check::CommandForbidden(check) if !check.on_branch.is_empty()))
    }

    /// The id, command and `when_changed` of each `run_before` rule.
    pub fn required_commands(&self) -> impl Iterator<Item = (&str, &Pattern, &[Glob])> {
        self.all_rules().filter_map(|rule| match &rule.check {
            Some(Check::RunBefore(check)) => {
                Some((rule.id.as_str(), &check.command, check.when_changed.as_slice()))
            }
            _ => None,
        })
    }

    /// Whether a rule wants this file read, so that reading it belongs in the facts.
    pub fn wants_read(&self, path: &str) -> bool {
        self.checks()
            .any(|check| matches!(check, Check::ReadBefore(check) if glob::any(&check.read, path, true)))
    }

    /// Whether the changed paths must be counted.
    pub fn has_file_budget(&self) -> bool {
        self.contracts().any(|contract| contract.max_files.is_some())
    }
}
