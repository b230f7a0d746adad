//! A change under review in CI: the rules come from its base, and its task from its own paperwork.

use std::collections::BTreeMap;

use rulekeep_core::contract::{CLOSED_DIR, Contract, Severity, TASKS_DIR};
use rulekeep_core::guard;
use rulekeep_core::policy::{FILE_NAME, LoadError, Policy};
use rulekeep_store::deviations::FOLLOW_UP;
use rulekeep_store::{Git, Repo};

use crate::check::named;
use crate::diff::{Change, Diff, git_of, objects};
use crate::judging::Review;
use crate::{Claim, Finding, Result, Waiver, ids, refused, task};

const WAIVE_IT: &str = "Only a person may loosen the rules: a maintainer can waive `rulekeep.loosened`.";

pub(crate) struct PullRequest<'a> {
    git: Git<'a>,
    /// As the user named it.
    base: &'a str,
    tip: String,
    pub merge_base: String,
    is_linked: bool,
}

/// A task's contract on both sides of the change, each with its path.
#[derive(Default)]
struct Sides {
    before: Option<Contract>,
    after: Option<(String, Contract)>,
    /// The path that it had before.
    old_path: String,
    /// It was closed before this change, which therefore is not its work.
    was_closed: bool,
    is_invalid: bool,
}

impl<'a> PullRequest<'a> {
    pub fn open(repo: &'a Repo, base: &'a str) -> Result<Self> {
        let git = git_of(repo)?;
        let is_shallow = || repo.common_dir().is_some_and(|folder| folder.join("shallow").exists());
        let deepen = "This is a shallow clone: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`.";
        let Some(tip) = git.commit(base) else {
            let cure = match git.commit(&format!("origin/{base}")) {
                Some(_) => format!("Did you mean origin/{base}?"),
                None if is_shallow() => deepen.to_owned(),
                None => "Check the name, or run `git fetch`.".to_owned(),
            };
            return Err(refused(format!("the base `{base}` is not a commit of this repository. {cure}")));
        };
        // In the middle of a merge, what is being merged is part of the history too.
        let merging = repo.operation_under_way().and_then(|_| git.commit("MERGE_HEAD"));
        let args: Vec<&str> = ["merge-base", &tip, "HEAD"].into_iter().chain(merging.as_deref()).collect();
        let merge_base = git.line(&args).map_err(|_| {
            let cure = if is_shallow() { deepen } else { "Give the branch that this one started from." };
            refused(format!("`{base}` and HEAD have no commit in common. {cure}"))
        })?;
        Ok(Self { git, base, tip, merge_base, is_linked: repo.root().join(FILE_NAME).is_symlink() })
    }

    pub fn describe(&self) -> String {
        format!("{} at {}", self.base, self.merge_base.get(..10).unwrap_or_default())
    }

    /// Puts the base's rules and project contract in place of the worktree's.
    pub fn set_rules(&self, review: &mut Review, waivers: &[Waiver]) -> Result<()> {
        let rules = match self.policy_bytes()? {
            None => {
                if review.repo.root().join(FILE_NAME).exists() {
                    let warning =
                        format!("{} has no {FILE_NAME}, so its rules do not bind this change yet", self.base);
                    review.report.warnings.push(warning);
                }
                Policy::default()
            }
            Some(bytes) => match Policy::parse(&format!("{}:{FILE_NAME}", self.base), &bytes) {
                Ok(policy) => policy,
                // Otherwise no change could ever mend it.
                Err(error)
                    if waivers.iter().any(|waiver| [ids::INVALID, "all"].contains(&waiver.rule.as_str())) =>
                {
                    let message = format!(
                        "the base's policy cannot be read, so this change's own is used: {}",
                        error.message
                    );
                    review.report.findings.push(Finding::new(
                        ids::INVALID,
                        Severity::Block,
                        Some(FILE_NAME.into()),
                        message,
                    ));
                    return Ok(());
                }
                Err(error) => {
                    return Err(refused(format!(
                        "{error}\nTo review the change that mends it, waive `{}`.",
                        ids::INVALID
                    )));
                }
            },
        };
        review.policy =
            Policy { task: review.policy.task.take(), task_file: review.policy.task_file.take(), ..rules };
        Ok(())
    }

    /// The base's policy file, through a symlink if it is one.
    fn policy_bytes(&self) -> Result<Option<Vec<u8>>> {
        let request = format!("{}:{FILE_NAME}\n", self.tip);
        let answer =
            self.git.feed(&["cat-file", "--batch-check", "--follow-symlinks"], request.as_bytes())?;
        match String::from_utf8_lossy(&answer).split_whitespace().collect::<Vec<_>>()[..] {
            [id, "blob", _] => self.git.run(&["cat-file", "blob", id]).map(Some),
            _ if objects::list_tree(self.git, &self.tip, &[FILE_NAME], |_| true)?.is_empty() => Ok(None),
            _ => Err(refused(format!(
                "{FILE_NAME} in {} cannot be read. Fetch it, or make it a plain file.",
                self.base
            ))),
        }
    }

    /// The file that the base's policy is a symlink to. Git is asked only if the worktree's is one.
    fn linked_policy(&self) -> Option<String> {
        self.is_linked.then_some(())?;
        let target = self.git.line(&["cat-file", "blob", &format!("{}:{FILE_NAME}", self.tip)]).ok()?;
        Some(target.trim_start_matches("./").to_owned())
    }

    /// Finds the change's tasks and claims, and what it loosens. `given` are contracts named by the user.
    pub fn read_paperwork(&self, diff: &Diff, given: &[String], review: &mut Review) -> Result<()> {
        let linked = self.linked_policy();
        let is_policy = |path: &String| path == FILE_NAME || Some(path) == linked.as_ref();
        let is_paperwork = |change: &&Change| {
            let path = change.path();
            is_policy(&path)
                || contract_name(&path).is_some()
                || given.contains(&path)
                || guard::protects(&Policy::default(), &path, false)
        };
        let changes: Vec<&Change> = diff.changes.iter().filter(is_paperwork).collect();
        let (mut tasks, findings) = (BTreeMap::<String, Sides>::new(), &mut review.report.findings);
        for (change, [before, after]) in changes.iter().zip(diff.contents(&changes)?) {
            let path = change.path();
            if is_policy(&path) {
                findings.extend(policy_loosenings(&before, &after));
            } else if let Some(name) = contract_name(&path).or(given.contains(&path).then_some(&path)) {
                let sides = tasks.entry(name.to_owned()).or_default();
                let parse =
                    |bytes: &[u8]| Contract::parse(&path, bytes).map(|contract| named(contract, name));
                if change.before.is_some() {
                    (sides.before, sides.was_closed) = (parse(&before).ok(), path.starts_with(CLOSED_DIR));
                    sides.old_path.clone_from(&path);
                }
                match change.after().map(|_| parse(&after)) {
                    Some(Ok(contract)) => sides.after = Some((path.clone(), contract)),
                    Some(Err(error)) => {
                        sides.is_invalid = true;
                        findings.push(invalid(error));
                    }
                    None => {}
                }
            } else if path.starts_with(CLOSED_DIR) {
                review.report.claims.extend(claims_in(&path, &after));
            } else {
                let message = format!("changes {path}, which can turn rulekeep's hooks off");
                findings.push(Finding::new(guard::RULE, Severity::Warn, Some(path), message));
            }
        }
        let found: Vec<Contract> = tasks.into_values().filter_map(|sides| sides.task(findings)).collect();
        // A contract named by the user stands, and so does an active task that the change does not mention.
        let is_found = |task: &Contract| {
            review.policy.task_file.is_some() && found.iter().any(|it| it.task_id == task.task_id)
        };
        if !found.is_empty() && given.is_empty() && review.policy.tasks().all(is_found) {
            (review.policy.task, review.alternatives) = (None, found);
        }
        Ok(())
    }
}

impl Sides {
    /// The contract that binds the change: the base's version, where it has one.
    fn task(self, findings: &mut Vec<Finding>) -> Option<Contract> {
        let loosened = |path: &str, message| {
            Finding::new(ids::LOOSENED, Severity::Block, Some(path.into()), message).advising(WAIVE_IT)
        };
        match (&self.before, &self.after) {
            (Some(older), Some((path, newer))) => {
                let widenings = newer.widenings(older).into_iter();
                findings.extend(
                    widenings.map(|how| loosened(path, format!("the contract of {} {how}", older.title()))),
                );
            }
            (Some(older), None) if !self.was_closed && !self.is_invalid => {
                findings.push(loosened(
                    &self.old_path,
                    format!("the contract of {} is removed, not closed", older.title()),
                ));
            }
            _ => {}
        }
        // A follow-up that the change only proposes is no task of the change, and must not widen it.
        let is_proposed = |path: &str| {
            let number = path.strip_suffix(".yaml").and_then(|stem| stem.rsplit_once(FOLLOW_UP));
            number.is_some_and(|(_, number)| number.parse::<u32>().is_ok()) && !path.starts_with(CLOSED_DIR)
        };
        let added = self.after.filter(|(path, _)| !is_proposed(path)).map(|(_, contract)| contract);
        self.before.or(added).filter(|_| !self.was_closed)
    }
}

/// The task's name, if the path is where its contract is kept, open or closed.
fn contract_name(path: &str) -> Option<&str> {
    let stem = [".yaml", ".yml", ".json"].iter().find_map(|extension| path.strip_suffix(extension))?;
    let name = match stem.strip_prefix(CLOSED_DIR) {
        Some(rest) => {
            rest.strip_suffix(task::ARCHIVED_STEM).and_then(|folder| folder.strip_suffix('/')).unwrap_or(rest)
        }
        None => stem.strip_prefix(TASKS_DIR)?,
    };
    name.strip_prefix('/').filter(|name| !name.contains('/'))
}

fn policy_loosenings(before: &[u8], after: &[u8]) -> Vec<Finding> {
    match (Policy::parse(FILE_NAME, before), Policy::parse(FILE_NAME, after)) {
        (_, Err(error)) => vec![invalid(error)],
        (Err(_), Ok(_)) => Vec::new(),
        (Ok(older), Ok(newer)) => {
            let finding = |how| {
                Finding::new(ids::LOOSENED, Severity::Block, Some(FILE_NAME.into()), how).advising(WAIVE_IT)
            };
            newer.loosenings(&older).into_iter().map(finding).collect()
        }
    }
}

fn invalid(error: LoadError) -> Finding {
    let message = format!("{}:{}:{} cannot be read: {}", error.file, error.line, error.column, error.message);
    let finding = Finding::new(ids::INVALID, Severity::Block, Some(error.file), message);
    Finding { line: Some(error.line), column: Some(error.column), ..finding.advising(&error.help) }
}

fn claims_in(path: &str, bytes: &[u8]) -> Vec<Claim> {
    #[derive(Default, serde::Deserialize)]
    struct Archived {
        approvals: Vec<Claim>,
    }
    let report =
        path.ends_with(task::ARCHIVED_REPORT).then(|| serde_json::from_slice::<Archived>(bytes).ok());
    report.flatten().unwrap_or_default().approvals
}
