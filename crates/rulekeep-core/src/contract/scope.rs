//! The contracts of a policy, merged by least privilege.
//!
//! They are never folded into one list of globs. Each is asked about the path, and the strictest
//! answer stands. The project's severities and budget serve as the defaults of a task's.

use super::{Contract, Criterion, DEFAULT_VIOLATION_BUDGET, Severity};
use crate::effect::FileEffect;
use crate::glob::{self, Glob};
use crate::policy::Policy;
use crate::{host_name, manifest};

/// The limits that all of a policy's contracts set together.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    policy: &'a Policy,
}

/// Where a changed file stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing<'a> {
    /// Every contract allows it.
    InScope,
    /// This contract does not list it.
    OffScope(&'a Contract, Severity),
    /// This contract forbids it with this glob.
    Forbidden(&'a Contract, &'a Glob),
}

impl Contract {
    /// The strictest severity that the contract gives the path.
    pub(super) fn severity_of(&self, path: &str, fold_case: bool) -> Option<Severity> {
        let listed = self
            .severity
            .0
            .iter()
            .filter(|(glob, _)| glob.matches(path, fold_case))
            .map(|(_, severity)| *severity);
        listed.max().or_else(|| glob::any(&self.docs_paths_soft, path, fold_case).then_some(Severity::Note))
    }

    fn lists(&self, path: &str, fold_case: bool) -> bool {
        self.allowed_files.as_ref().is_none_or(|allowed| glob::any(allowed, path, fold_case))
    }

    /// A lockfile is allowed wherever its manifest is.
    fn allows(&self, path: &str, fold_case: bool) -> bool {
        self.lists(path, fold_case)
            || manifest::manifests_of(path).iter().any(|manifest| self.lists(manifest, fold_case))
    }

    fn forbids(&self, file: &FileEffect, fold_case: bool) -> Option<&Glob> {
        file.targeted_by(self.forbidden(), &[], fold_case).or_else(|| {
            let is_named = self.allowed_files.is_some() && self.lists(&file.path, fold_case);
            let manifests =
                if is_named || !file.is_work() { Vec::new() } else { manifest::manifests_of(&file.path) };
            manifests.iter().find_map(|manifest| glob::find(self.forbidden(), manifest, fold_case))
        })
    }
}

impl<'a> Scope<'a> {
    pub(crate) fn of(policy: &'a Policy) -> Self {
        Self { policy }
    }

    /// Whether there is no contract at all.
    pub fn is_empty(self) -> bool {
        self.policy.contracts().next().is_none()
    }

    /// Where a change to this file stands, before any approval.
    pub fn standing(self, file: &FileEffect, fold_case: bool) -> Standing<'a> {
        let contracts = || self.policy.contracts();
        if let Some((contract, glob)) =
            contracts().find_map(|contract| Some((contract, contract.forbids(file, fold_case)?)))
        {
            return Standing::Forbidden(contract, glob);
        }
        let path = file.path.as_str();
        let severity = |contract: &Contract| contract.severity_of(path, fold_case);
        let default = || self.policy.contract.as_ref().and_then(severity).unwrap_or(Severity::Warn);
        let excluding = contracts().filter(|contract| !contract.allows(path, fold_case));
        let strictest = excluding
            .map(|contract| (contract, severity(contract).unwrap_or_else(default)))
            .max_by_key(|(_, own)| *own);
        match strictest.filter(|_| self.counts(file)) {
            Some((contract, own)) => {
                Standing::OffScope(contract, contracts().filter_map(severity).fold(own, Severity::max))
            }
            None => Standing::InScope,
        }
    }

    /// Whether the file is part of the work, as opposed to a by-product or the task's own paperwork.
    pub fn counts(self, file: &FileEffect) -> bool {
        file.is_work() && !self.is_paperwork(&file.path)
    }

    /// Whether the path is a task's contract, summary or feature status, which are always in scope.
    pub fn is_paperwork(self, path: &str) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_beside = |brief: &String| brief.rsplit_once('/').map_or("", |(parent, _)| parent) == folder;
        let belongs_to = |task: &Contract| {
            (name == "feature_list.json" && task.feature.is_some())
                || (name.ends_with("SUMMARY.md") && task.brief.iter().any(is_beside))
        };
        path.starts_with(".rulekeep/")
            || self.policy.task_file.as_deref() == Some(path)
            || self.policy.contracts().any(belongs_to)
    }

    /// How many off-scope paths pass with a warning.
    pub fn violation_budget(self) -> u32 {
        let default = self
            .policy
            .contract
            .as_ref()
            .and_then(|project| project.violation_budget)
            .unwrap_or(DEFAULT_VIOLATION_BUDGET);
        let budget = |contract: &Contract| {
            contract.violation_budget.or(contract.allowed_files.as_ref().map(|_| default))
        };
        self.policy.contracts().filter_map(budget).min().unwrap_or(default)
    }

    /// How many files may change.
    pub fn max_files(self) -> Option<u32> {
        self.policy.contracts().filter_map(|contract| contract.max_files).min()
    }

    /// How long the task may take.
    pub fn time_budget(self) -> Option<std::time::Duration> {
        self.policy
            .contracts()
            .filter_map(|contract| contract.time_budget_minutes)
            .min()
            .map(|minutes| minutes.0)
    }

    /// The first egress list that keeps this host out. An unnamed host is kept out by an empty list only.
    pub fn barring(self, host: Option<&str>) -> Option<&'a [String]> {
        match host {
            Some(host) => self.omitting(host).filter(|_| !host_name::is_loopback(host)),
            None => self.egress_lists().find(|hosts| hosts.is_empty()),
        }
    }

    /// The first egress list that does not name this host, even if it is this machine.
    pub fn omitting(self, host: &str) -> Option<&'a [String]> {
        self.egress_lists().find(|hosts| !host_name::is_listed(hosts, host))
    }

    /// Each contract's `network_egress`, where it has one.
    pub fn egress_lists(self) -> impl Iterator<Item = &'a [String]> {
        self.policy.contracts().filter_map(|contract| contract.network_egress.as_deref())
    }

    /// The acceptance criteria of all the contracts, each once.
    pub fn criteria(self) -> Vec<&'a Criterion> {
        let mut criteria = Vec::new();
        for criterion in self.policy.contracts().flat_map(|contract| &contract.acceptance_criteria) {
            if !criteria.contains(&criterion) {
                criteria.push(criterion);
            }
        }
        criteria
    }
}
