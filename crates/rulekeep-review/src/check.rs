//! `rulekeep check`: picks the change and the rules, and puts the one to the other.

use std::path::PathBuf;

use rulekeep_core::contract::{CLOSED_DIR, Contract, Severity, TASKS_DIR};
use rulekeep_core::deviation::Deviation;
use rulekeep_core::effect::FileEffect;
use rulekeep_core::glob::is_within;
use rulekeep_core::policy::{self, Policy};
use rulekeep_core::{guard, text_file};
use rulekeep_store::Repo;
use rulekeep_store::resolve::{Resolver, fill_content};

use crate::diff::{Change, Comparison, Diff, Foreign};
use crate::judging::Review;
use crate::local::Local;
use crate::pull_request::PullRequest;
use crate::task::{self, Record};
use crate::{Finding, Report, Result, Waiver, definitions, ids, patch};

/// Where the change is read from.
#[derive(Clone, Debug, Default)]
pub enum Source {
    /// Everything: commits since the base, the index and the worktree.
    #[default]
    Worktree,
    /// What a commit would hold now.
    Staged,
    /// A unified diff.
    Patch(Vec<u8>),
}

/// What to review. The default is the work of the active task, or else all that differs from HEAD.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Where the change is read from.
    pub source: Source,
    /// Compare from the merge base with this revision, and judge by that revision's rules.
    pub base: Option<String>,
    /// Contracts that all bind the change, besides the project's.
    pub contracts: Vec<PathBuf>,
    /// Rules that do not bind this change.
    pub waivers: Vec<Waiver>,
}

/// Reviews a change.
pub fn check(repo: &Repo, request: &Request) -> Result<Report> {
    check_against(repo, request, None)
}

/// As [`check`]. At a task's end, each off-scope change must be among the `recorded` deviations.
pub(crate) fn check_against(
    repo: &Repo,
    request: &Request,
    recorded: Option<Vec<Deviation>>,
) -> Result<Report> {
    let local = Local::open(repo)?;
    let pull_request = request.base.as_ref().map(|base| PullRequest::open(repo, base)).transpose()?;
    let local = if pull_request.is_some() { local } else { local.sound()? };
    let mut review = Review { recorded, ..Review::new(repo, local.policy.clone()) };
    review.base = pull_request
        .as_ref()
        .map(|it| it.merge_base.clone())
        .or_else(|| local.task.is_none().then(|| "HEAD".into()));
    // An answer given in some run on this machine says nothing about a pull request.
    review.uses_local_facts = pull_request.is_none() || local.task.is_some();
    match &pull_request {
        Some(pull_request) => pull_request.set_rules(&mut review, &request.waivers)?,
        None => review.report.warnings.extend(local.troubles.iter().map(ToString::to_string)),
    }
    let given = add_contracts(repo, &mut review, request)?;

    if let Source::Patch(bytes) = &request.source {
        patch::read(bytes, pull_request.as_ref().map_or("HEAD", |it| &it.merge_base), &mut review)?;
        return Ok(review.conclude(|_| false)?.concluded(&request.waivers));
    }
    let diff = take_diff(&mut review, request, &local, pull_request.as_ref())?;
    match &pull_request {
        Some(pull_request) => pull_request.read_paperwork(&diff, &given, &mut review)?,
        None => note_uncommitted_loosenings(&diff, &mut review)?,
    }
    add_files(&diff, &mut review)?;
    review.report.findings.extend(definitions::redefined(&review.commands(), &diff)?);
    let paths = diff.known_paths();
    review.report.warnings.extend(review.warnings(&paths));
    if review.policy.rules.is_empty() && review.widest_policy().scope().is_empty() {
        review.report.warnings.push("no rule or contract binds this change".into());
    }
    // The gate guards the rules on this machine, so a change to them here is the user's.
    let is_users = |path: &str| pull_request.is_none() && guard::protects(&local.policy, path, false);
    let is_paperwork = |path: &str| {
        is_within(path, TASKS_DIR)
            || is_within(path, CLOSED_DIR)
            || given.iter().any(|file| file == path)
            || is_users(path)
    };
    Ok(review.conclude(is_paperwork)?.concluded(&request.waivers))
}

/// Adds the contracts named in the request. Returns the paths of those that lie in the repository.
fn add_contracts(repo: &Repo, review: &mut Review, request: &Request) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for file in &request.contracts {
        let contract = task::load(repo, file)?;
        paths.extend(task::path_in(repo, file));
        match &review.policy.task {
            None => review.policy.task = Some(contract),
            Some(active) if *active == contract => {}
            Some(_) => review.policy.more_contracts.push(contract),
        }
    }
    Ok(paths)
}

fn take_diff<'a>(
    review: &mut Review<'a>,
    request: &Request,
    local: &Local,
    pull_request: Option<&PullRequest>,
) -> Result<Diff<'a>> {
    let (repo, staged_only) = (review.repo, matches!(request.source, Source::Staged));
    let guarded = review.policy.watch().writes;
    let from_head = Comparison { staged_only, guarded: &guarded, ..Comparison::default() };
    let (diff, compared_with) = match (pull_request, &local.task) {
        (Some(pull_request), _) => {
            let base = Some(pull_request.merge_base.as_str());
            (Diff::take(repo, &Comparison { base, ..from_head })?, pull_request.describe())
        }
        (None, Some(task)) if !staged_only => {
            let record = Record::load(repo, task)?;
            let mut diff = task::diff(repo, task, &record, &guarded)?;
            review.files = record.ignored.changes(repo, task, &diff)?;
            diff.set_aside(&task::foreign(repo, task, &diff)?)?;
            (diff, format!("the start of task {}", task.id))
        }
        (None, _) => {
            let mut diff = Diff::take(repo, &from_head)?;
            diff.set_aside(&Foreign::find(repo, None)?)?;
            (diff, "HEAD".to_owned())
        }
    };
    review.report.compared_with = Some(compared_with);
    Ok(diff)
}

/// Outside CI the policy on disk is the user's to change, so a loosening is shown and does not block.
fn note_uncommitted_loosenings(diff: &Diff, review: &mut Review) -> Result<()> {
    let is_policy = |change: &&Change| change.name == policy::FILE_NAME.as_bytes();
    for [before, after] in diff.contents(&Vec::from_iter(diff.changes.iter().find(is_policy)))? {
        let (Ok(older), Ok(newer)) = (Policy::parse("", &before), Policy::parse("", &after)) else {
            continue;
        };
        let finding = |how| Finding::new(ids::LOOSENED, Severity::Warn, Some(policy::FILE_NAME.into()), how);
        review.report.findings.extend(newer.loosenings(&older).into_iter().map(finding));
    }
    Ok(())
}

/// Turns the changes into effects, with the content that the rules need.
fn add_files(diff: &Diff, review: &mut Review) -> Result<()> {
    let policy = review.widest_policy();
    let resolver = Resolver::new(review.repo, &policy, None);
    let effect = |change: &Change| {
        let mut file = resolver.named_effect(change.op(), change.path());
        file.tracked = change.staged.is_some() || (change.before.is_some() && change.now.is_none());
        // A submodule is also the folder that it stands for.
        file.aliases.extend(change.is_submodule().then(|| format!("{}/", file.path)));
        file
    };
    let mut files: Vec<FileEffect> = diff.changes.iter().map(effect).collect();
    let needs_content = |file: &FileEffect| {
        file.is_work() && file.names().any(|name| policy.needs(name) != Default::default())
    };
    let mut wanting: Vec<_> =
        diff.changes.iter().zip(&mut files).filter(|(_, file)| needs_content(file)).collect();
    // A few hundred at a time, so that a large change is never all in memory.
    for batch in wanting.chunks_mut(256) {
        let contents = diff.contents(&batch.iter().map(|(change, _)| *change).collect::<Vec<_>>())?;
        for ((_, file), [before, after]) in batch.iter_mut().zip(contents) {
            fill_content(&policy, file, || text_of(&before), |_| Some(text_of(&after)));
        }
    }
    review.files.extend(files);
    Ok(())
}

/// A file's text in whatever encoding it has; nothing for a binary file.
pub(crate) fn text_of(bytes: &[u8]) -> String {
    let lossy =
        |_| if bytes.contains(&0) { String::new() } else { String::from_utf8_lossy(bytes).into_owned() };
    text_file::decode(bytes).unwrap_or_else(lossy)
}

/// A task's contract under the name of its file, if it gives itself none.
pub(crate) fn named(mut contract: Contract, name: &str) -> Contract {
    if contract.task_id.is_empty() {
        let safe = name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "-");
        contract.task_id = safe.trim_start_matches(['-', '_', '.']).to_owned();
    }
    contract
}
