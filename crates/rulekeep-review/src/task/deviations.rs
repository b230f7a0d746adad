//! Verifies a task's deviations, and what else its plan asks for at the end.

use rulekeep_core::contract::{Contract, Severity};
use rulekeep_core::deviation::{Deviation, Place, Status, Type};
use rulekeep_core::judge;
use rulekeep_store::deviations::Record;
use rulekeep_store::ledger::ActiveTask;
use rulekeep_store::{Ledger, Repo, atomic};
use similar::{ChangeTag, TextDiff};

use super::summary::{self, Known};
use super::{baseline, draft, feature};
use crate::check::text_of;
use crate::diff::{Change, Diff, git_of};
use crate::{Finding, Result, ids};

/// How far later edits may have moved an addition from the lines that its record gives.
const DRIFT: usize = 5;

/// The task's deviations, and the findings against them.
pub(super) struct Examined {
    pub deviations: Vec<Known>,
    pub findings: Vec<Finding>,
}

/// Reads the record and the summaries that the task has written, and holds them to its change.
pub(super) fn examine(
    repo: &Repo,
    task: &ActiveTask,
    contract: &Contract,
    has_commands: bool,
) -> Result<Examined> {
    let record = Record::of(&Ledger::open(repo)?, &task.id)?;
    let diff = baseline::diff(repo, task, &super::Record::load(repo, task)?, &[])?;
    let (mut findings, mut claims) = (Vec::new(), Vec::new());
    let read = |file: &str, bytes: &[u8]| Known::claims(file, bytes, std::slice::from_ref(&record));
    let summaries: Vec<&Change> =
        diff.changes.iter().filter(|change| change.path().ends_with("SUMMARY.md")).collect();
    for (change, [before, after]) in summaries.iter().zip(diff.contents(&summaries)?) {
        // What a summary said before the task began is about other work.
        let older = read(&change.path(), &before).unwrap_or_default();
        match read(&change.path(), &after) {
            Ok(now) => claims.extend(
                now.into_iter().filter(|claim| !older.iter().any(|old| old.deviation == claim.deviation)),
            ),
            Err(error) => findings.push(Finding::new(
                ids::INVALID,
                Severity::Block,
                Some(change.path()),
                error.to_string(),
            )),
        }
    }
    let own = summary::path(repo, contract);
    if !summaries.iter().any(|change| change.path() == own) {
        // Git may not see it, as in an ignored folder of plans; and it may be an earlier task's as well.
        let every = Record::all(&Ledger::open(repo)?)?;
        match Known::claims(&own, &atomic::read(&repo.root().join(&own))?.unwrap_or_default(), &every) {
            Ok(all) => {
                claims.extend(all.into_iter().filter(|claim| !is_on_record_elsewhere(claim, &every, &record)))
            }
            Err(error) => {
                findings.push(Finding::new(ids::INVALID, Severity::Block, Some(own), error.to_string()))
            }
        }
    }
    let deviations = Known::merged(&record, claims);
    for known in &deviations {
        findings.extend(against(known, &diff)?);
    }
    if !has_commands && deviations.iter().any(|known| known.deviation.is_fix()) {
        let finding = Finding::new(
            ids::UNVERIFIED,
            Severity::Warn,
            None,
            "no test or build was run after the fixes under rules 1 to 3",
        );
        findings.push(finding.advising("Give the contract a command in `acceptance_criteria`."));
    }
    for other in draft::open_dependencies(repo, contract) {
        let finding = Finding::new(
            ids::BLOCKED,
            Severity::Block,
            None,
            format!("depends on task {other}, which is still open"),
        );
        findings.push(finding.advising("Halt this task, so that the user can have that one done first."));
    }
    findings.extend(
        feature::trouble(repo, contract)
            .map(|cause| Finding::new(judge::ids::FEATURE, Severity::Block, None, cause)),
    );
    Ok(Examined { deviations, findings })
}

fn is_on_record_elsewhere(claim: &Known, every: &[Record], own: &Record) -> bool {
    let has = |record: &Record| {
        record
            .deviations()
            .iter()
            .any(|filed| filed.is_same_as(&claim.deviation) && filed.status == claim.deviation.status)
    };
    // An entry with a question's id was written by an earlier close, perhaps in another clone.
    !has(own) && (!claim.deviation.question_id.is_empty() || every.iter().any(has))
}

fn against(known: &Known, diff: &Diff) -> Result<Option<Finding>> {
    let Known { deviation, summary, backed } = known;
    let finding = |rule, path, what: &str| {
        Finding::new(rule, Severity::Block, path, format!("{what}: {}", deviation.description))
    };
    Ok(match (deviation.status, backed) {
        (_, Some(false)) => Some(
            finding(ids::CLAIMED, summary.clone(), "says APPROVED, and no human's approval is on record")
                .advising("Ask with `rulekeep deviate --rule 4`, or take the claim out."),
        ),
        (Some(Status::PendingApproval), _) if summary.is_none() => {
            let what = format!("waits for the answer to question {}", deviation.question_id);
            Some(finding(judge::ids::DEVIATION, None, &what).advising("The user can approve or reject it."))
        }
        _ if deviation.r#type == Type::MissingCritical && deviation.is_fix() => {
            missing_addition(deviation, diff)?.map(|what| {
                let path = deviation.places().into_iter().next().map(|place| place.path);
                finding(ids::UNVERIFIED, path, &what)
                    .advising("Add it, or record it again with the right --location and --added.")
            })
        }
        _ => None,
    })
}

/// Why the diff does not bear out a rule 2 addition, if it does not.
fn missing_addition(deviation: &Deviation, diff: &Diff) -> Result<Option<String>> {
    let places = deviation.places();
    if places.is_empty() {
        return Ok(Some("gives no location for its rule 2 addition".into()));
    }
    let (mut all_added, mut is_at_place) = (String::new(), false);
    for place in &places {
        let changes: Vec<&Change> =
            diff.changes.iter().filter(|change| place.holds(&change.path())).collect();
        for [before, after] in diff.contents(&changes)? {
            for (number, line) in added_code(&text_of(&before), &text_of(&after)) {
                is_at_place |= is_near(place, number);
                all_added.extend(line.split_whitespace());
            }
        }
    }
    let location = &deviation.location;
    let missing = deviation
        .added_code()
        .into_iter()
        .find(|code| !all_added.contains(&code.replace(char::is_whitespace, "")));
    Ok(match missing {
        _ if !is_at_place => Some(format!("adds no code at {location}, where rule 2 has an addition")),
        Some(code) => Some(format!("does not add `{code}` at {location}, as rule 2 has it")),
        None => None,
    })
}

fn is_near(place: &Place, line: usize) -> bool {
    place.lines.is_none_or(|(first, last)| {
        (first.saturating_sub(DRIFT)..=last.saturating_add(DRIFT)).contains(&line)
    })
}

/// The new lines that are neither blank nor comments, each with its number.
fn added_code(before: &str, after: &str) -> Vec<(usize, String)> {
    let [old, new]: [Vec<&str>; 2] = [before, after].map(|text| text.lines().map(str::trim).collect());
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_slices(&old, &new);
    let is_code = |line: &str| {
        !line.is_empty() && !["# ", "//", "/*", "* ", "-- ", "<!--"].iter().any(|sign| line.starts_with(sign))
    };
    let added =
        diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Insert && is_code(change.value()));
    added.filter_map(|change| Some((change.new_index()? + 1, change.value().to_owned()))).collect()
}

/// The finding if no commit of the task has the subject that its contract asks for. It blocks only a close,
/// since the work is verified before it is committed.
pub(super) fn commit_subject(
    repo: &Repo,
    task: &ActiveTask,
    contract: &Contract,
    closing: bool,
) -> Result<Option<Finding>> {
    let Some(wanted) = &contract.commit_subject else { return Ok(None) };
    let range = task.head.as_ref().map_or("HEAD".to_owned(), |head| format!("{head}..HEAD"));
    let subjects = git_of(repo)?
        .records(&["log", "-z", "--no-show-signature", "--format=%s", &range, "--"])
        .unwrap_or_default();
    let last = subjects.first().map(|subject| format!("; the last is `{subject}`")).unwrap_or_default();
    let severity = if closing { Severity::Block } else { Severity::Note };
    let finding = Finding::new(
        ids::COMMIT_SUBJECT,
        severity,
        None,
        format!("has no commit with the subject `{wanted}`{last}"),
    );
    Ok((!subjects.iter().any(|subject| subject == wanted.trim()))
        .then(|| finding.advising("Commit the work under that subject before you close.")))
}
