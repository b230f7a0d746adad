//! Applies what humans have approved and rejected.

use super::Site;
use crate::facts::{Answer, Coverage};
use crate::glob::Glob;
use crate::manifest;
use crate::verdict::{Finding, Level, Verdict};

/// Adds the finding to the verdict, unless it asks something that a human has approved.
pub(crate) fn settle(finding: Finding, site: &Site, verdict: &mut Verdict) {
    let unsettled = if finding.level == Level::Ask { apply(finding, site, verdict) } else { Some(finding) };
    verdict.findings.extend(unsettled);
}

/// What is left of a finding after the latest answer that covers it: nothing after an approval, and
/// a refusal after a rejection.
pub(super) fn apply(mut finding: Finding, site: &Site, verdict: &mut Verdict) -> Option<Finding> {
    // A commit holds files that are already on disk, as a diff does.
    let is_done =
        site.effect.origin.is_past() || (site.milestone().is_some() && finding.subject.starts_with("write "));
    let mut usable = site.facts.answers.iter().rev().filter(|answer| is_done || !answer.used);
    let Some(answer) = usable.find(|answer| covers(answer, &finding, site)) else { return Some(finding) };
    if !answer.approved {
        finding.level = Level::Deny;
        finding.message.push_str(&format!(", which a human has rejected ({})", answer.id));
        let undo = if is_done { "Back off: undo this change" } else { "Back off: do not try this again" };
        finding.advice = format!("{undo}, and do the task without it.");
        return Some(finding);
    }
    let is_one_time = matches!(answer.covers, Coverage::Once(_) | Coverage::Next);
    if is_one_time && !answer.used && !verdict.uses.contains(&answer.id) {
        verdict.uses.push(answer.id.clone());
    }
    None
}

fn covers(answer: &Answer, finding: &Finding, site: &Site) -> bool {
    if answer.rule.as_ref().is_some_and(|rule| *rule != finding.rule) {
        return false;
    }
    // A lockfile follows its manifest.
    let manifests = || finding.path.iter().flat_map(|path| manifest::manifests_of(path));
    match &answer.covers {
        Coverage::Rule | Coverage::Next => true,
        Coverage::Once(subjects) => {
            subjects.contains(&finding.subject)
                || manifests().any(|path| subjects.contains(&format!("write {path}")))
        }
        Coverage::Glob(text) => Glob::permitting(text).is_ok_and(|glob| {
            finding
                .path
                .iter()
                .cloned()
                .chain(manifests())
                .any(|path| glob.matches(&path, site.facts.fold_case))
        }),
    }
}
