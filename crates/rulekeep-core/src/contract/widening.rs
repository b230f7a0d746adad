//! Whether one contract lets through what an older one stopped.

use super::{Contract, DEFAULT_VIOLATION_BUDGET, Severity};
use crate::check::includes;
use crate::glob::{self, Glob};
use crate::host_name;
use crate::policy::Rule;

impl Contract {
    /// How this contract may be wider than `older`, each a clause that follows "the contract".
    pub fn widenings(&self, older: &Self) -> Vec<String> {
        let mut found = Vec::new();
        match (&self.allowed_files, &older.allowed_files) {
            (None, Some(_)) => found.push("has lost `allowed_files`".to_owned()),
            (Some(allowed), Some(old)) => {
                found.extend(uncovered(old, allowed).map(|globs| format!("now allows {globs}")))
            }
            (_, None) => {}
        }
        found.extend(
            uncovered(self.forbidden(), older.forbidden()).map(|globs| format!("no longer forbids {globs}")),
        );
        let budget = |contract: &Self| contract.violation_budget.or(Some(DEFAULT_VIOLATION_BUDGET));
        for (key, newer, old) in [
            ("violation_budget", budget(self), budget(older)),
            ("max_files", self.max_files, older.max_files),
        ] {
            if old.is_some_and(|old| newer.is_none_or(|newer| newer > old)) {
                found.push(format!("has a larger `{key}`"));
            }
        }
        let is_within = |old: &Vec<String>| {
            let is_covered = |host: &String| {
                old.contains(host) || (!host.starts_with('.') && host_name::is_listed(old, host))
            };
            self.network_egress.as_ref().is_some_and(|hosts| hosts.iter().all(is_covered))
        };
        for (is_kept, widening) in [
            (
                older
                    .time_budget_minutes
                    .is_none_or(|old| self.time_budget_minutes.is_some_and(|time| time <= old)),
                "has a larger `time_budget_minutes`",
            ),
            (self.keeps_severities_of(older), "has a milder severity"),
            (older.network_egress.as_ref().is_none_or(is_within), "lets more hosts be reached"),
            (includes(&self.approvals_required, &older.approvals_required), "needs fewer approvals"),
            (includes(&older.named_changes(), &self.named_changes()), "plans a further architectural change"),
            (glob::list_covers(&self.frozen_files, &older.frozen_files), "has fewer frozen files"),
            (includes(&self.stop_if, &older.stop_if), "has lost a reason to stop"),
            (includes(&self.depends_on, &older.depends_on), "depends on fewer tasks"),
            (
                older.commit_subject.is_none() || self.commit_subject == older.commit_subject,
                "has another commit subject",
            ),
            (
                includes(&self.acceptance_criteria, &older.acceptance_criteria),
                "has lost an acceptance criterion",
            ),
        ] {
            found.extend((!is_kept).then(|| widening.to_owned()));
        }
        found.extend(
            Rule::loosenings(&self.rules, &older.rules).into_iter().map(|how| format!("has changed: {how}")),
        );
        found
    }

    fn families(&self) -> impl Iterator<Item = (&Glob, Severity)> {
        let soft = self.docs_paths_soft.iter().map(|glob| (glob, Severity::Note));
        self.severity.0.iter().map(|(glob, severity)| (glob, *severity)).chain(soft)
    }

    /// Every family that raised a severity still does, and no new one lowers it.
    fn keeps_severities_of(&self, older: &Self) -> bool {
        let is_note = |(_, severity): &(&Glob, Severity)| *severity == Severity::Note;
        let still_raised =
            |(old, was): (&Glob, Severity)| self.families().any(|(glob, is)| is >= was && glob.covers(old));
        let was_lowered =
            |(glob, _): (&Glob, Severity)| older.families().filter(is_note).any(|(old, _)| old.covers(glob));
        older.families().filter(|family| !is_note(family)).all(still_raised)
            && self.families().filter(is_note).all(was_lowered)
    }
}

/// The globs of `narrower` that `wider` may not cover, in words.
fn uncovered(wider: &[Glob], narrower: &[Glob]) -> Option<String> {
    let is_uncovered = |glob: &&Glob| !glob::list_covers(wider, std::slice::from_ref(glob));
    (!glob::list_covers(wider, narrower))
        .then(|| crate::wording::quoted(narrower.iter().filter(is_uncovered).map(Glob::as_str)))
}
