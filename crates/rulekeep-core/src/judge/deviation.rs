//! Holds an action to the deviation rules: architectural changes wait for a human, and what is off scope
//! needs a record.

use super::{Objection, Site, ids};
use crate::contract::Contract;
use crate::deviation::{self, Change, Kind, Response};
use crate::effect::{Action, EffectKind, Moment};
use crate::facts::{Answer, Coverage, Facts};
use crate::glob::{self, Glob};
use crate::policy::Policy;
use crate::verdict::{Level, Verdict};

const RULE_4: &str =
    "Deviation rule 4: an architectural change needs a human's approval, whatever it is filed as.";
const RULE_3: &str = "Deviation rule 3: a dependency that the code already imports may be added.";
const RECORD: &str = "Every change outside the task's files needs a deviation record.";

pub(super) fn judge(policy: &Policy, action: &Action, facts: &Facts, verdict: &mut Verdict) {
    let site_at =
        |index: usize, rule| Some(Site { action, index, effect: action.effects.get(index)?, facts, rule });
    for (index, change) in deviation::detect(policy, action, facts) {
        if let Some(site) = site_at(index, ids::DEVIATION) {
            judge_change(policy, &change, &site, verdict);
        }
    }
    let finish = action
        .effects
        .iter()
        .position(|e| matches!(e.kind, EffectKind::Milestone { moment: Moment::Finish, .. }));
    if let Some(site) = finish.and_then(|index| site_at(index, ids::UNRECORDED)) {
        judge_records(policy, &site, verdict);
    }
}

fn judge_change(policy: &Policy, change: &Change, site: &Site, verdict: &mut Verdict) {
    let path = site.file().map(|file| file.path.as_str());
    let place =
        path.filter(|path| *path != change.name).map(|path| format!(" in {path}")).unwrap_or_default();
    let objection = Objection {
        path: path.map(str::to_owned),
        ..Objection::new(change.describe() + &place, change.subject())
    };
    let approval = policy.approval_for(change.kind);
    let site =
        &Site { rule: if policy.tasks().next().is_some() { ids::DEVIATION } else { ids::APPROVAL }, ..*site };
    let text =
        approval.map_or(RULE_4.to_owned(), |entry| format!("A human must first approve: {}", entry.as_str()));
    let objection = match site.facts.answers.iter().rev().find(|answer| covers(answer, change, path, site)) {
        Some(answer) if answer.approved => return,
        Some(answer) => {
            let undo = if site.effect.origin.is_past() { "undo this change" } else { "do not try this again" };
            let objection = objection.adding(format!(", which a human has rejected ({})", answer.id));
            objection.advise(format!("Back off: {undo}, and do the task without it."))
        }
        None if approval.is_some() => objection.ask().advise("Wait for the answer, or do without it."),
        None if policy.deviations.allow.iter().any(|allowed| allowed.covers(change)) => return,
        None if policy.tasks().any(|task| names(task, change, path)) => return,
        None if change.kind == Kind::Dependency && site.facts.imported.contains(&change.name) => {
            let objection = objection.note().advise("Record it with `rulekeep deviate --rule 3`.");
            return verdict.findings.push(objection.finding(site, RULE_3));
        }
        None if policy.response(change.kind) == Response::Warn => objection.warn().advise("Tell the user."),
        None => objection.ask().advise(format!(
            "Give your reasons with `rulekeep deviate --rule 4 --change {change} --description TEXT`, and wait for the answer."
        )),
    };
    verdict.findings.push(objection.finding(site, &text));
}

/// An answer about a change holds for the whole task, since one table takes a model and a migration. A
/// yes to something else, such as a wider scope or "whatever comes next", says nothing about it.
fn covers(answer: &Answer, change: &Change, path: Option<&str>, site: &Site) -> bool {
    let is_own = answer.rule.as_deref() == Some(site.rule);
    match &answer.covers {
        Coverage::Once(subjects) => {
            subjects.iter().filter_map(|s| Change::of_subject(s)).any(|leave| leave.covers(change))
        }
        Coverage::Glob(text) => {
            is_own
                && path.is_some_and(|path| {
                    Glob::permitting(text).is_ok_and(|glob| glob.matches(path, site.facts.fold_case))
                })
        }
        Coverage::Rule => is_own,
        Coverage::Next => false,
    }
}

/// Whether the contract already names the change: outright, or by listing the very file that is that change.
fn names(task: &Contract, change: &Change, path: Option<&str>) -> bool {
    let allowed = task.allowed_files.as_deref().unwrap_or_default();
    let is_listed = |path: &str| allowed.iter().any(|glob| glob.as_str().trim_start_matches('/') == path);
    let by_path = path.is_some_and(|path| match change.kind {
        Kind::Api | Kind::Auth | Kind::Package => is_listed(path),
        Kind::Table | Kind::Service => is_listed(path) && change.is_named_by_file(path),
        Kind::Schema | Kind::Column | Kind::Dependency => false,
    });
    by_path || task.named_changes().iter().any(|named| named.covers(change))
}

fn judge_records(policy: &Policy, site: &Site, verdict: &mut Verdict) {
    let (Some(records), Some(_)) = (&site.facts.recorded, &policy.task) else { return };
    let level = match policy.deviations.unrecorded {
        Response::Ask => Level::Deny,
        Response::Warn => Level::Warn,
        Response::Off => return,
    };
    let off_scope = site.facts.spent.iter().chain(&verdict.spends);
    let is_approved = |path: &str| {
        site.facts.answers.iter().filter(|answer| answer.approved).any(|answer| match &answer.covers {
            Coverage::Once(subjects) => subjects.contains(&format!("write {path}")),
            Coverage::Glob(text) => {
                Glob::permitting(text).is_ok_and(|g| glob::any(&[g], path, site.facts.fold_case))
            }
            Coverage::Next | Coverage::Rule => false,
        })
    };
    for path in
        off_scope.filter(|path| !records.iter().any(|record| record.accounts_for(path)) && !is_approved(path))
    {
        let objection = Objection::new(
            format!("leaves {path} changed off scope, with no record"),
            format!("record {path}"),
        );
        let advice = format!(
            "Undo it, or record why: `rulekeep deviate --rule N --location {path} --description TEXT`."
        );
        let objection = Objection { level, path: Some(path.clone()), ..objection.advise(advice) };
        verdict.findings.push(objection.finding(site, RECORD));
    }
}
