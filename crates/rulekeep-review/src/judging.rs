//! Puts a change's files to the judge, and sorts them by where they stand.

use std::collections::BTreeSet;

use rulekeep_core::check::Check;
use rulekeep_core::contract::{Contract, Severity, Standing};
use rulekeep_core::deviation::Deviation;
use rulekeep_core::effect::{Action, Effect, EffectKind, FileEffect, Moment, Origin};
use rulekeep_core::facts::Facts;
use rulekeep_core::judge;
use rulekeep_core::manifest;
use rulekeep_core::policy::Policy;
use rulekeep_core::verdict::{self, Level};
use rulekeep_store::Repo;
use rulekeep_store::deviations;

use crate::{Budget, Finding, Report, Result, ids, local, task};

/// A review while it is being put together.
pub(crate) struct Review<'a> {
    pub repo: &'a Repo,
    pub policy: Policy,
    /// Tasks found in a pull request. Each path must fit one of them.
    pub alternatives: Vec<Contract>,
    pub files: Vec<FileEffect>,
    pub uses_local_facts: bool,
    /// The commit whose code may import a new dependency, unless that is the active task's baseline.
    pub base: Option<String>,
    /// See [`Facts::recorded`].
    pub recorded: Option<Vec<Deviation>>,
    pub report: Report,
}

impl<'a> Review<'a> {
    pub fn new(repo: &'a Repo, policy: Policy) -> Self {
        Self {
            repo,
            policy,
            alternatives: Vec::new(),
            files: Vec::new(),
            uses_local_facts: false,
            base: None,
            recorded: None,
            report: Report::default(),
        }
    }

    /// A policy with every contract that may apply, to ask what is needed and what is doubtful.
    pub fn widest_policy(&self) -> Policy {
        let mut policy = self.policy.clone();
        policy.more_contracts.extend(self.alternatives.iter().cloned());
        policy
    }

    /// The shell text of the acceptance commands, and of those that rules require.
    pub fn commands(&self) -> Vec<String> {
        let policy = self.widest_policy();
        let accepting = policy.scope().criteria().into_iter().filter_map(task::command_of);
        accepting
            .chain(policy.required_commands().map(|(_, command, _)| command.as_str()))
            .map(str::to_owned)
            .collect()
    }

    /// The policy's warnings, less the omissions that are findings.
    pub fn warnings(&self, paths: &[&str]) -> Vec<String> {
        let policy = self.widest_policy();
        let omissions: Vec<String> = policy.tasks().flat_map(Contract::omissions).collect();
        let mut warnings = policy.warnings(paths);
        warnings.retain(|warning| !omissions.iter().any(|omission| warning.ends_with(omission)));
        warnings
    }

    /// Judges the files. Paperwork is in scope whatever the rules say.
    pub fn conclude(mut self, is_paperwork: impl Fn(&str) -> bool) -> Result<Report> {
        let (paperwork, files): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.files).into_iter().partition(|file| is_paperwork(&file.path));
        self.report.in_scope.extend(paperwork.into_iter().map(|file| file.path));
        self.describe_tasks();

        let with_task = |task: &Contract| Policy { task: Some(task.clone()), ..self.policy.clone() };
        let mut policies: Vec<Policy> = self.alternatives.iter().map(with_task).collect();
        if policies.is_empty() {
            policies.push(self.policy.clone());
        }
        let fold_case = self.repo.folds_case();
        let changes: Vec<FileEffect> =
            files.iter().map(|file| FileEffect { lines: None, texts: None, ..file.clone() }).collect();
        let mut actions = vec![Action::default(); policies.len()];
        for file in files {
            let best =
                policies.iter().zip(&mut actions).min_by_key(|(policy, _)| misfit(policy, &file, fold_case));
            best.into_iter().for_each(|(_, action)| {
                action.effects.push(Effect::new(EffectKind::File(file.clone()), Origin::Diff))
            });
        }
        for (policy, mut action) in policies.iter().zip(actions) {
            let finish = EffectKind::Milestone { moment: Moment::Finish, changes: changes.clone() };
            action.effects.push(Effect::new(finish, Origin::Diff));
            let mut facts = if self.uses_local_facts {
                local::facts(self.repo.root(), &action)?
            } else {
                Facts::default()
            };
            let has_manifest = changes.iter().any(|file| manifest::ecosystem(&file.path).is_some());
            if let Some(base) = self.base.as_ref().filter(|_| has_manifest) {
                let imported = deviations::imported(self.repo, (policy, &action, &facts), base, Vec::new);
                facts.imported.extend(imported);
            }
            self.judge(policy, &action, &Facts { fold_case, recorded: self.recorded.clone(), ..facts });
        }
        Ok(self.report)
    }

    fn describe_tasks(&mut self) {
        let policy = self.widest_policy();
        for task in policy.tasks() {
            self.report.tasks.push(task.task_id.clone());
            let finding = |omission| {
                Finding::new(ids::INCOMPLETE, Severity::Warn, None, format!("{}: {omission}", task.title()))
            };
            self.report.findings.extend(task.omissions().into_iter().map(finding));
        }
        let approvals =
            policy.contracts().flat_map(|contract| &contract.approvals_required).filter(|it| !it.has_check());
        self.report
            .for_reviewer
            .extend(approvals.map(|approval| format!("Needs approval: {}", approval.as_str())));
        let statements =
            policy.scope().criteria().into_iter().filter(|criterion| task::command_of(criterion).is_none());
        self.report
            .for_reviewer
            .extend(statements.map(|criterion| format!("Must be true: {}", criterion.as_str())));
    }

    fn judge(&mut self, policy: &Policy, action: &Action, facts: &Facts) {
        let verdict = judge(policy, action, facts);
        let paths_with = |chosen: &dyn Fn(&verdict::Finding) -> bool| -> BTreeSet<usize> {
            verdict.findings.iter().filter(|finding| chosen(finding)).map(|finding| finding.effect).collect()
        };
        let check_of =
            |finding: &verdict::Finding| policy.rule(&finding.rule).and_then(|rule| rule.check.as_ref());
        let forbidden = paths_with(&|finding| {
            let forbids_paths =
                matches!(check_of(finding), Some(Check::PathForbidden(_) | Check::FilesFrozen(_)));
            finding.level.stops()
                && (forbids_paths
                    || [judge::ids::FORBIDDEN, judge::ids::FROZEN].contains(&finding.rule.as_str()))
        });
        let off_scope = paths_with(&|finding| {
            finding.rule == judge::ids::SCOPE
                || (finding.level > Level::Allow && matches!(check_of(finding), Some(Check::PathsOnly(_))))
        });
        for (index, effect) in action.effects.iter().enumerate() {
            let EffectKind::File(file) = &effect.kind else { continue };
            match (forbidden.contains(&index), off_scope.contains(&index)) {
                (true, _) => self.report.forbidden.push(file.path.clone()),
                (_, true) => self.report.off_scope.push(file.path.clone()),
                _ => self.report.in_scope.extend(file.is_work().then(|| file.path.clone())),
            }
        }
        if policy.contracts().any(|contract| contract.allowed_files.is_some()) {
            let budget: &mut Budget = self.report.budget.get_or_insert_default();
            budget.spent += verdict.spends.len();
            budget.limit += policy.scope().violation_budget() as usize;
        }
        // Rules about the whole change object once, however many tasks share it.
        let known = self.report.findings.len();
        for finding in verdict.findings {
            let is_whole = finding.effect + 1 == action.effects.len();
            let finding = Finding::from(finding);
            if !(is_whole && self.report.findings[..known].contains(&finding)) {
                self.report.findings.push(finding);
            }
        }
    }
}

/// How badly a file fits a task. One that fits no task answers first to a task that forbids it.
fn misfit(policy: &Policy, file: &FileEffect, fold_case: bool) -> (u8, Option<Severity>) {
    match policy.scope().standing(file, fold_case) {
        Standing::InScope => (0, None),
        Standing::Forbidden(..) => (1, None),
        Standing::OffScope(_, severity) => (2, Some(severity)),
    }
}
