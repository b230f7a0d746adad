//! `task show` and `task status`.

use std::path::Path;

use rulekeep_core::contract::{Contract, Minutes};
use rulekeep_core::facts::{Answer, Coverage};
use rulekeep_core::glob::Glob;
use rulekeep_plans::brief::Remark;
use rulekeep_store::ledger::{ActiveTask, LedgerEvent, Question, Scope};
use rulekeep_store::{Ledger, Repo};
use serde::Serialize;

use super::draft::{Draft, Pick, draft};
use super::{open, verify};
use crate::local::Local;
use crate::{Claim, Report, Request, Result, check};

/// Where the active task stands.
#[derive(Debug, Serialize)]
pub struct Status {
    /// The task.
    pub task_id: String,
    /// What it must achieve.
    pub goal: String,
    /// Whole minutes since it started.
    pub minutes: u64,
    /// How many it may take.
    pub time_budget_minutes: Option<Minutes>,
    /// How the acceptance commands stand.
    pub verified: Verified,
    /// The review of its change so far.
    pub check: Report,
    /// What humans have approved.
    pub approvals: Vec<Claim>,
    /// What waits for a human.
    pub questions: Vec<Question>,
    /// Why the agent has halted it, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halted: Option<String>,
}

/// How a task's acceptance commands stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verified {
    /// The contracts have none.
    NothingToRun,
    /// They have not been run.
    NotRun,
    /// The content has changed since they were.
    Stale,
    /// One has failed on the current content.
    Failed,
    /// All have passed on the current content.
    Passed,
}

/// Reviews the active task's change, and says how its commands, time and questions stand.
pub fn status(repo: &Repo) -> Result<Option<Status>> {
    let local = Local::open(repo)?.sound()?;
    let Some(task) = local.task.clone() else { return Ok(None) };
    let (commands, stale) =
        verify::last_run(repo, &task, &local.policy, super::Record::load(repo, &task)?.last_run)?;
    let verified = match (commands.is_empty(), stale) {
        (true, None) => Verified::NothingToRun,
        (true, Some(_)) => Verified::NotRun,
        (false, Some(_)) => Verified::Stale,
        (false, None) if commands.iter().all(|ran| ran.passed) => Verified::Passed,
        (false, None) => Verified::Failed,
    };
    let check = check(repo, &Request::default())?;
    let _lock = repo.lock_to_read();
    let ledger = Ledger::open(repo)?;
    let questions = ledger.state().questions.iter().filter(|open| open.scope == Scope::Task(task.id.clone()));
    Ok(Some(Status {
        goal: local.policy.task.as_ref().map(|contract| contract.goal.clone()).unwrap_or_default(),
        minutes: rulekeep_store::now().saturating_sub(task.started) / 60_000,
        time_budget_minutes: local.policy.scope().time_budget().map(Minutes),
        verified,
        check,
        approvals: approvals(&ledger, &task)?,
        questions: questions.cloned().collect(),
        halted: ledger
            .state()
            .account(&Scope::Task(task.id.clone()))
            .and_then(|account| account.halt.clone()),
        task_id: task.id,
    }))
}

/// A contract, with the doubts about it.
#[derive(Debug, Serialize)]
pub struct Shown {
    /// The contract.
    #[serde(flatten)]
    pub contract: Contract,
    /// What it lacks, and globs that are probably wrong.
    pub warnings: Vec<String>,
    /// Lines of its brief that it does not enforce.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_understood: Vec<Remark>,
}

/// The contract in a file, or else the active one, grown by the globs that humans have approved.
pub fn show(repo: &Repo, file: Option<&Path>, pick: &Pick) -> Result<Shown> {
    let (contract, not_understood) = match file {
        Some(file) => draft(repo, file, pick)
            .map(|Draft { contract, not_understood, .. }| (contract, not_understood))?,
        None => {
            let (task, local) = open(repo)?;
            let _lock = repo.lock_to_read();
            (grown(local.policy.task.unwrap_or_default(), &Ledger::open(repo)?, &task), Vec::new())
        }
    };
    let warnings = match repo.git() {
        Some(git) => contract.warnings(&git.records(&[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])?),
        None => contract.omissions(),
    };
    Ok(Shown { contract, warnings, not_understood })
}

pub(super) fn grown(mut contract: Contract, ledger: &Ledger, task: &ActiveTask) -> Contract {
    let answers =
        ledger.state().account(&Scope::Task(task.id.clone())).map(|account| account.answers.as_slice());
    let widens =
        |answer: &&Answer| answer.rule.as_deref().is_none_or(|rule| rule == rulekeep_core::judge::ids::SCOPE);
    for answer in answers.unwrap_or_default().iter().filter(|answer| answer.approved).filter(widens) {
        if let (Coverage::Glob(text), Some(allowed)) = (&answer.covers, &mut contract.allowed_files) {
            allowed.extend(Glob::permitting(text).ok().filter(|glob| !allowed.contains(glob)));
        }
    }
    contract
}

/// Who approved what and when, since the task started.
pub(super) fn approvals(ledger: &Ledger, task: &ActiveTask) -> Result<Vec<Claim>> {
    let (scope, mut claims) = (Scope::Task(task.id.clone()), Vec::new());
    let mut summaries = std::collections::HashMap::new();
    for entry in ledger.entries()? {
        match entry.event {
            LedgerEvent::TaskStarted { task: started, .. } if started.id == task.id => claims.clear(),
            LedgerEvent::Asked(question) => drop(summaries.insert(question.id, question.summary)),
            LedgerEvent::Answered { scope: owner, answer, by } if owner == scope && answer.approved => {
                let what = match answer.covers {
                    Coverage::Once(subjects) if !subjects.is_empty() => subjects.join(", "),
                    Coverage::Glob(glob) => format!("changes to {glob}"),
                    _ => summaries.remove(&answer.id).unwrap_or(answer.id),
                };
                claims.push(Claim { task: task.id.clone(), what, by, at: entry.at });
            }
            _ => {}
        }
    }
    Ok(claims)
}
