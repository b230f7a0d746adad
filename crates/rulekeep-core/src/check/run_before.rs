use serde::{Deserialize, Serialize};

use super::{Checker, includes};
use crate::command::Pattern;
use crate::document::Problem;
use crate::effect::{EffectKind, FileEffect, Moment, Origin};
use crate::glob::{self, Glob};
use crate::is_default;
use crate::judge::{Objection, Site};

/// A command must have passed on the current content before the agent finishes, commits or pushes.
///
/// `make lint && git commit` in one call satisfies it; `make lint; git commit` and
/// `make lint || true` do not. Where a host reports no exit status, `rulekeep exec -- COMMAND`
/// runs the command and leaves a receipt. A turn that changed nothing is never held. A diff does not
/// show what was run, so `check` gives a note.
///
/// More flags or operands, as in `cargo test login`, and a run in any folder count as the command.
/// `when_changed` looks at this run's changes, not at the commits of earlier runs that a push also sends.
///
/// ```yaml
/// run_before: {command: make lint, before: [commit, finish], when_changed: "src/**"}
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RunBefore {
    /// The command.
    #[cfg_attr(test, schemars(with = "String"))]
    pub command: Pattern,
    /// When it must have passed: `finish` (the default), `commit` or `push`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub before: Vec<Moment>,
    /// Only if one of these paths has changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub when_changed: Vec<Glob>,
}

/// The moments of a `before` key, with its default.
pub(super) fn moments(before: &[Moment]) -> &[Moment] {
    if before.is_empty() { &[Moment::Finish] } else { before }
}

impl RunBefore {
    /// Whether the check applies at this moment.
    pub fn applies_at(&self, moment: Moment) -> bool {
        moments(&self.before).contains(&moment)
    }

    fn is_trigger(&self, site: &Site, file: &FileEffect) -> bool {
        if self.when_changed.is_empty() {
            file.is_work()
        } else {
            site.targets(file, &self.when_changed, &[])
        }
    }

    /// Whether the command has passed, earlier or in this call, with no edit since.
    fn has_passed(&self, site: &Site) -> bool {
        let mut passed = site.facts.passed.contains(site.rule);
        let mut runner = None;
        for (index, effect) in site.earlier().iter().enumerate() {
            match &effect.kind {
                EffectKind::Run(command)
                    if self.command.matches(command) && site.follows_success_of(index) =>
                {
                    (passed, runner) = (true, Some(index));
                }
                // What the command writes itself, such as its log, does not spoil its pass.
                EffectKind::File(file) if file.is_change() && self.is_trigger(site, file) => {
                    passed &= runner.is_some_and(|runner| site.at(index).is_done_by(runner));
                }
                _ => {}
            }
        }
        passed
    }
}

impl Checker for RunBefore {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let Some((moment, changes)) = site.milestone() else { return Vec::new() };
        let in_diff = site.effect.origin == Origin::Diff;
        let is_due = (moment != Moment::Finish && self.when_changed.is_empty())
            || site.changes_with(changes).any(|file| self.is_trigger(site, file));
        if !(in_diff || self.applies_at(moment)) || !is_due || self.has_passed(site) {
            return Vec::new();
        }
        let command = self.command.as_str();
        let subject = format!("{} without {command}", moment.verb());
        vec![if in_diff {
            Objection::new(format!("needs `{command}` to pass, which a diff does not show"), subject).note()
        } else {
            Objection::new(
                format!("{} before `{command}` has passed on the current content", moment.verb()),
                subject,
            )
            .advise(format!("Run `rulekeep exec -- {command}`, and fix what it reports."))
        }]
    }

    fn validate(&self) -> Result<(), Problem> {
        Ok(())
    }

    fn covers(&self, older: &Self) -> bool {
        self.command == older.command
            && includes(moments(&self.before), moments(&older.before))
            && (self.when_changed.is_empty()
                || (!older.when_changed.is_empty()
                    && glob::list_covers(&self.when_changed, &older.when_changed)))
    }

    fn globs(&self) -> Vec<&[Glob]> {
        vec![&self.when_changed]
    }
}
