//! Holds an action to the contracts: scope, budgets, egress and approvals.

use std::collections::BTreeSet;

use super::{Objection, Site, answers};
use crate::contract::{Contract, Minutes, Scope, Severity, Standing};
use crate::effect::{Action, EffectKind, FileEffect, Moment, Op, Origin};
use crate::facts::Facts;
use crate::policy::Policy;
use crate::verdict::{Finding, Level, Verdict};
use crate::wording::{count, quoted};
use crate::{glob, manifest};

/// The rule ids of the findings that contracts give.
pub mod ids {
    /// A path in `forbidden_files`.
    pub const FORBIDDEN: &str = "contract.forbidden";
    /// A path outside `allowed_files`, within the violation budget or past it.
    pub const SCOPE: &str = "contract.scope";
    /// More changed files than `max_files`.
    pub const FILES: &str = "contract.files";
    /// A change after `time_budget_minutes`.
    pub const TIME: &str = "contract.time";
    /// A host outside `network_egress`.
    pub const EGRESS: &str = "contract.egress";
    /// An entry of `approvals_required`.
    pub const APPROVAL: &str = "contract.approval";
    /// An architectural change: deviation rule 4.
    pub const DEVIATION: &str = "contract.deviation";
    /// An off-scope change that no deviation accounts for.
    pub const UNRECORDED: &str = "contract.unrecorded";
    /// A change to one of `frozen_files`.
    pub const FROZEN: &str = "contract.frozen";
    /// A second feature.
    pub const FEATURE: &str = "contract.feature";
}

const ASK_TO_WIDEN: &str = "If the task needs it, ask with `rulekeep ask`.";

/// The budgets as they are spent, effect by effect.
pub(super) struct Tally<'a> {
    policy: &'a Policy,
    scope: Scope<'a>,
    action: &'a Action,
    facts: &'a Facts,
    /// Paths that this action adds to the changed ones.
    changed: BTreeSet<&'a str>,
}

impl<'a> Tally<'a> {
    pub fn new(policy: &'a Policy, action: &'a Action, facts: &'a Facts) -> Self {
        Self { policy, scope: policy.scope(), action, facts, changed: BTreeSet::new() }
    }

    pub fn judge(&mut self, site: &Site<'a>, verdict: &mut Verdict) {
        if self.scope.is_empty() {
            return;
        }
        if let Some(file) = site.change() {
            // Agents make many scratch files, so a new one counts only once it is to be kept.
            let is_scratch = file.op == Op::Create && site.effect.origin != Origin::Diff;
            self.judge_file(site, file, is_scratch, verdict);
            self.judge_time(site, file, verdict);
        } else if let Some((Moment::Commit, changes)) = site.milestone() {
            for file in site.changes_with(changes).filter(|file| file.op == Op::Create) {
                self.judge_file(site, file, false, verdict);
            }
        } else if let EffectKind::Network { host } = &site.effect.kind {
            self.judge_egress(site, host.as_deref(), verdict);
        }
        let site = Site { rule: ids::APPROVAL, ..*site };
        for approval in self.policy.contracts().flat_map(|contract| &contract.approvals_required) {
            for objection in approval.judge(&site) {
                let text = format!("A human must first approve: {}", approval.as_str());
                answers::settle(objection.finding(&site, &text), &site, verdict);
            }
        }
    }

    fn judge_file(&mut self, site: &Site, file: &'a FileEffect, is_scratch: bool, verdict: &mut Verdict) {
        match self.scope.standing(file, self.facts.fold_case) {
            Standing::Forbidden(contract, glob) => {
                let text = format!("{} forbids changes to `{glob}`.", self.subject(contract));
                let objection = Objection::to_file(file)
                    .advise("Leave it as it is. If the task needs this change, tell the user.");
                return verdict
                    .findings
                    .push(objection.finding(&Site { rule: ids::FORBIDDEN, ..*site }, &text));
            }
            Standing::OffScope(contract, severity) => {
                let site = Site { rule: ids::SCOPE, ..*site };
                let text = match contract.allowed_files.as_deref().unwrap_or_default() {
                    [] => format!("{} allows no changes.", self.subject(contract)),
                    allowed => format!(
                        "{} allows changes only to {}.",
                        self.subject(contract),
                        glob::quote_list(allowed)
                    ),
                };
                let finding =
                    Objection::to_file(file).adding(", which is off scope").note().finding(&site, &text);
                match answers::apply(finding, &site, verdict) {
                    Some(open) if open.level == Level::Allow => {
                        self.weigh(open, severity, is_scratch, &site, verdict)
                    }
                    answered => verdict.findings.extend(answered),
                }
            }
            Standing::InScope => {}
        }
        if !is_scratch {
            self.count_file(site, file, verdict);
        }
    }

    /// Gives an off-scope change its level, and spends budget on it.
    fn weigh(
        &self,
        mut finding: Finding,
        severity: Severity,
        is_scratch: bool,
        site: &Site,
        verdict: &mut Verdict,
    ) {
        let path = finding.path.clone().unwrap_or_default();
        let budget = self.scope.violation_budget() as usize;
        let spent = self.facts.spent.len() + verdict.spends.len();
        let is_paid = self.facts.spent.contains(&path) || verdict.spends.contains(&path);
        (finding.level, finding.advice) = match severity {
            Severity::Note => (Level::Allow, String::new()),
            _ if is_scratch && !is_paid => {
                (Level::Allow, "It will count once it is committed. Remove it if it is scratch.".to_owned())
            }
            Severity::Block => (Level::Deny, format!("Leave it as it is. {ASK_TO_WIDEN}")),
            // The agent was told when the path was paid for.
            Severity::Warn if is_paid && site.effect.origin != Origin::Diff => return,
            Severity::Warn if is_paid => (Level::Warn, String::new()),
            Severity::Warn if self.follows_manifest(&path) => {
                (Level::Allow, "It follows its manifest.".to_owned())
            }
            Severity::Warn if spent < budget => {
                finding.message.push_str(&format!(" ({} of {budget} allowed)", spent + 1));
                verdict.spends.push(path);
                (Level::Warn, "Undo it unless the task needs it; that refunds the budget.".to_owned())
            }
            Severity::Warn => {
                finding.message.push_str(&format!(" and over the budget of {}", count(budget, "such file")));
                (Level::Ask, "Keep to the task's files, or have a human approve this one.".to_owned())
            }
        };
        verdict.findings.push(finding);
    }

    /// Whether the path is a lockfile whose manifest answers for both.
    fn follows_manifest(&self, path: &str) -> bool {
        let changes = |manifest: &String| {
            let is_it = |file: &FileEffect| file.path == *manifest && file.is_change() && !file.undo;
            self.action
                .effects
                .iter()
                .any(|effect| matches!(&effect.kind, EffectKind::File(file) if is_it(file)))
        };
        manifest::manifests_of(path)
            .iter()
            .any(|manifest| self.facts.spent.contains(manifest) || changes(manifest))
    }

    fn count_file(&mut self, site: &Site, file: &'a FileEffect, verdict: &mut Verdict) {
        let Some(limit) = self.scope.max_files().filter(|_| self.scope.counts(file)) else { return };
        if self.facts.changed.contains(&file.path) || !self.changed.insert(&file.path) {
            return;
        }
        let number = self.facts.changed.len() + self.changed.len();
        if number > limit as usize {
            let site = Site { rule: ids::FILES, ..*site };
            let text = format!("The task may change at most {}.", count(limit as usize, "file"));
            let objection =
                Objection::to_file(file).adding(format!(", which makes {}", count(number, "changed file")));
            let objection = objection
                .ask()
                .advise("Undo a change that the task does not need, or have a human approve this one.");
            answers::settle(objection.finding(&site, &text), &site, verdict);
        }
    }

    fn judge_time(&self, site: &Site, file: &FileEffect, verdict: &mut Verdict) {
        let (Some(limit), Some(seconds)) = (self.scope.time_budget(), self.facts.task_seconds) else {
            return;
        };
        if std::time::Duration::from_secs(seconds) >= limit && self.scope.counts(file) {
            let site = Site { rule: ids::TIME, ..*site };
            let text = format!("The task may take at most {}.", Minutes(limit));
            let objection = Objection::to_file(file).adding(" after the time is up").ask();
            let objection = objection.advise("Stop, and tell the user what is done and what is left.");
            answers::settle(objection.finding(&site, &text), &site, verdict);
        }
    }

    fn judge_egress(&self, site: &Site, host: Option<&str>, verdict: &mut Verdict) {
        let barring = match host {
            // The kernel backend lets the command's own servers through, so this is another's.
            Some(host) if site.effect.origin == Origin::Kernel => self.scope.omitting(host),
            _ => self.scope.barring(host),
        };
        let Some(hosts) = barring else { return };
        let site = Site { rule: ids::EGRESS, ..*site };
        let text = match hosts {
            [] => "The contract allows no use of the network.".to_owned(),
            hosts => format!("The contract allows only these hosts: {}.", quoted(hosts)),
        };
        let finding =
            Objection::to_host(host).advise(format!("Do without it. {ASK_TO_WIDEN}")).finding(&site, &text);
        let unsettled = answers::apply(finding, &site, verdict);
        verdict.findings.extend(unsettled);
    }

    /// The contract, as the subject of a sentence.
    fn subject(&self, contract: &Contract) -> String {
        if self.policy.contract.as_ref().is_some_and(|project| std::ptr::eq(project, contract)) {
            "The project's contract".to_owned()
        } else if contract.task_id.is_empty() {
            "The task's contract".to_owned()
        } else {
            format!("Task {}", contract.task_id)
        }
    }
}
