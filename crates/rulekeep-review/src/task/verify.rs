//! `task verify`: runs the acceptance commands, and reviews the change.

use std::time::Duration;

use rulekeep_core::contract::Criterion;
use rulekeep_core::facts::Coverage;
use rulekeep_core::glob;
use rulekeep_core::policy::Policy;
use rulekeep_store::ledger::{ActiveTask, Question, Scope};
use rulekeep_store::{Ledger, Repo};
use serde::Serialize;

use super::record::{Content, LastRun};
use super::{Known, Ran, Record, baseline, command_of, deviations, open, runner};
use crate::check::check_against;
use crate::{Report, Request, Result};

/// How long each acceptance command may take unless the user says.
pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);

/// Whether a task is done.
#[derive(Debug, Serialize)]
pub struct Verification {
    /// The task.
    pub task_id: String,
    /// Every command has passed on the current content, and no finding blocks.
    pub passed: bool,
    /// The acceptance commands.
    pub commands: Vec<Ran>,
    /// Why their run does not count for the current content, if it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale: Option<String>,
    /// The review of the task's change. Its `for_reviewer` has the criteria that are no commands.
    pub check: Report,
    /// The ids of the questions that wait for a human's answer.
    pub questions: Vec<String>,
    /// The task's deviations, from its record and its summary.
    pub deviations: Vec<Known>,
    /// In a sandbox, where the result cannot be recorded: what to print for the hook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<String>,
}

/// Each acceptance command, with what it must print.
pub(super) fn commands(policy: &Policy) -> Vec<(&str, &[String])> {
    fn command(criterion: &Criterion) -> Option<(&str, &[String])> {
        let prints = if let Criterion::Command { prints, .. } = criterion { prints.as_slice() } else { &[] };
        Some((command_of(criterion)?, prints))
    }
    policy.scope().criteria().into_iter().filter_map(command).collect()
}

/// The work as it is now. Staging or committing it does not change this.
pub(super) fn content(repo: &Repo, task: &ActiveTask, policy: &Policy) -> Result<Content> {
    let mut diff = baseline::diff(repo, task, &Record::load(repo, task)?, &policy.watch().writes)?;
    let is_work = |path: &str| !glob::is_by_product(path) && !policy.scope().is_paperwork(path);
    diff.changes.retain(|change| !change.only_staged && is_work(&change.path()));
    diff.identify(|_| true, false)?;
    Ok(diff.changes.iter().map(|change| (change.path(), change.now.clone())).collect())
}

/// A path on which the two differ.
fn first_difference<'a>(then: &'a Content, now: &'a Content) -> Option<&'a String> {
    then.keys().chain(now.keys()).find(|path| then.get(*path) != now.get(*path))
}

/// The last run of the commands, and why it does not count now if it does not.
pub(super) fn last_run(
    repo: &Repo,
    task: &ActiveTask,
    policy: &Policy,
    last: Option<LastRun>,
) -> Result<(Vec<Ran>, Option<String>)> {
    let wanted = commands(policy);
    let Some(last) = last.filter(|_| !wanted.is_empty()) else {
        return Ok((
            Vec::new(),
            (!wanted.is_empty()).then(|| "the acceptance commands have not been run".to_owned()),
        ));
    };
    let stale = if last.commands.iter().map(|ran| (ran.command.as_str(), ran.prints.as_slice())).ne(wanted) {
        Some("the acceptance commands have changed since they were run".to_owned())
    } else {
        let now = content(repo, task, policy)?;
        let changed = match &last.digest {
            Some(digest) => (*digest != LastRun::digest_of(&now)).then_some("the work"),
            None => first_difference(&last.content, &now).map(String::as_str),
        };
        changed.map(|path| format!("{path} has changed since the acceptance commands began"))
    };
    Ok((last.commands, stale))
}

/// Runs every acceptance command, each within `limit`, and then reviews the change. `on_start` hears
/// of each command as it begins.
pub fn verify(repo: &Repo, limit: Duration, mut on_start: impl FnMut(&str)) -> Result<Verification> {
    let (task, local) = open(repo)?;
    let mut content_before = content(repo, &task, &local.policy)?;
    let mut results = Vec::new();
    for (command, prints) in commands(&local.policy) {
        on_start(command);
        results.push(runner::run(repo.root(), command, prints, limit)?);
    }
    // What the commands leave beside the work, such as a report, is their output and spoils nothing.
    let tracked = crate::diff::git_of(repo)?.records(&["ls-files", "-z"])?;
    let mut record = Record::load(repo, &task)?;
    for (path, version) in content(repo, &task, &local.policy)? {
        let is_output = record.outputs.contains(&path) || !content_before.contains_key(&path);
        if is_output && tracked.binary_search(&path).is_err() {
            record.outputs.insert(path.clone());
            content_before.insert(path, version);
        }
    }
    let run = LastRun { commands: results, content: content_before, digest: None };
    record.last_run = Some(run.clone());
    let receipt = match record.save(repo, &task) {
        Err(error) if error.is_read_only() => {
            let verified = rulekeep_gate::Request::Verified { run: run.for_receipt(&task) };
            verified.receipt().json["receipt"].as_str().map(str::to_owned)
        }
        saved => saved.map(|()| None)?,
    };
    Ok(Verification { receipt, ..assess(repo, &task, &local.policy, Some(run), false)? })
}

/// Where the task stands, without running anything. What waits for an approval is put to a human.
pub(super) fn assess(
    repo: &Repo,
    task: &ActiveTask,
    policy: &Policy,
    last: Option<LastRun>,
    closing: bool,
) -> Result<Verification> {
    let has_commands = !self::commands(policy).is_empty();
    let (commands, stale) = last_run(repo, task, policy, last)?;
    let contract = policy.task.clone().unwrap_or_default();
    let deviations::Examined { deviations, findings } =
        deviations::examine(repo, task, &contract, has_commands)?;
    let recorded =
        deviations.iter().filter(|known| known.backed != Some(false)).map(|known| known.deviation.clone());
    let mut check = check_against(repo, &Request::default(), Some(recorded.collect()))?;
    check
        .findings
        .extend(findings.into_iter().chain(deviations::commit_subject(repo, task, &contract, closing)?));
    let check = check.concluded(&[]);
    let questions = match ask_about(repo, task, &check) {
        Err(error) if error.is_read_only() => Vec::new(),
        asked => asked?,
    };
    let passed = stale.is_none() && commands.iter().all(|ran| ran.passed) && !check.blocks();
    Ok(Verification {
        task_id: task.id.clone(),
        passed,
        commands,
        stale,
        check,
        questions,
        deviations,
        receipt: None,
    })
}

fn ask_about(repo: &Repo, task: &ActiveTask, report: &Report) -> Result<Vec<String>> {
    /// Past this many, the change needs a wider contract or an undo, and not answers one by one.
    const MOST_QUESTIONS: usize = 10;
    let _lock = repo.lock()?;
    let (mut ledger, scope) = (Ledger::open(repo)?, Scope::Task(task.id.clone()));
    for (finding, subject) in
        report.findings.iter().filter_map(|it| Some((it, it.awaits.as_ref()?))).take(MOST_QUESTIONS)
    {
        let is_asked = |open: &Question| {
            open.scope == scope && matches!(&open.covers, Coverage::Once(all) if all.contains(subject))
        };
        if !ledger.state().questions.iter().any(is_asked) {
            ledger.ask(Question {
                id: String::new(),
                scope: scope.clone(),
                run: None,
                call: None,
                rule: Some(finding.rule.clone()),
                deviation_rule: (finding.rule == rulekeep_core::judge::ids::DEVIATION).then_some(4),
                summary: rulekeep_text::printable_line(&format!("task {} {}", task.id, finding.message))
                    .into_owned(),
                covers: Coverage::Once(vec![subject.clone()]),
            })?;
        }
    }
    Ok(ledger
        .state()
        .questions
        .iter()
        .filter(|open| open.scope == scope)
        .map(|open| open.id.clone())
        .collect())
}
