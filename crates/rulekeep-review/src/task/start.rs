//! `task new` and `task start`.

use std::path::{Path, PathBuf};

use rulekeep_core::contract::{CLOSED_DIR, Contract, TASKS_DIR, is_task_id};
use rulekeep_core::glob::{self, Glob};
use rulekeep_core::policy::Policy;
use rulekeep_plans::brief::Remark;
use rulekeep_plans::features::State;
use rulekeep_store::in_force::{InForce, Occasion};
use rulekeep_store::ledger::{ActiveTask, LedgerEvent};
use rulekeep_store::{At, Ledger, Repo, atomic};
use serde::Serialize;
use serde_json::json;

use super::draft::{self, Draft, Pick};
use super::{baseline, feature, path_in};
use crate::diff::{Comparison, Diff};
use crate::local::Local;
use crate::{Result, refused};

/// A task that has just started.
#[derive(Debug, Serialize)]
pub struct Started {
    /// Its contract.
    #[serde(flatten)]
    pub contract: Contract,
    /// Where the contract in force is kept, from the worktree's root.
    pub file: String,
    /// Files that were already changed. They are the user's, and do not count.
    pub dirty: Vec<String>,
    /// Doubts about the contract.
    pub warnings: Vec<String>,
    /// Lines of its brief that it does not enforce.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_understood: Vec<Remark>,
}

/// Files that show how a project runs its tests.
const TEST_COMMANDS: &[(&str, &str)] = &[
    ("Cargo.toml", "cargo test"),
    ("go.mod", "go test ./..."),
    ("pnpm-lock.yaml", "pnpm test"),
    ("yarn.lock", "yarn test"),
    ("package.json", "npm test"),
    ("uv.lock", "uv run pytest"),
    ("pyproject.toml", "pytest"),
    ("pytest.ini", "pytest"),
    ("tests/conftest.py", "pytest"),
    ("pom.xml", "mvn test"),
    ("gradlew", "./gradlew test"),
    ("Makefile", "make test"),
];
/// What a task seldom has a reason to touch.
const USUALLY_FORBIDDEN: &[&str] =
    &[".github/workflows", "migrations", "db/migrate", "deploy", "infra", "scripts", "vendor"];

/// Writes a starter contract that suits the repository, and returns its path.
pub fn new(repo: &Repo, id: &str, goal: &str, allowed: &[String]) -> Result<PathBuf> {
    if !is_task_id(id) {
        return Err(refused(format!(
            "`{id}` cannot be a task's id. Use letters, digits, dots and dashes, as in `login-401`."
        )));
    }
    let path = repo.root().join(format!("{TASKS_DIR}/{id}.yaml"));
    if path.symlink_metadata().is_ok() {
        return Err(refused(format!("{TASKS_DIR}/{id}.yaml exists already. Edit it, or choose another id.")));
    }
    let globs =
        allowed.iter().map(|text| Glob::permitting(text).map_err(refused)).collect::<Result<Vec<_>>>()?;
    let exists = |name: &str| repo.root().join(name).exists();
    let is_needed = |folder: &str| {
        globs.iter().any(|glob| !glob.literal_prefix().is_empty() && glob.may_match_under(folder))
    };
    let forbidden = USUALLY_FORBIDDEN
        .iter()
        .filter(|folder| exists(folder) && !is_needed(folder))
        .map(|folder| format!("{folder}/**"));
    let tests = TEST_COMMANDS.iter().find(|(file, _)| exists(file)).map(|(_, command)| (*command).to_owned());
    let list = |items: Vec<String>| {
        format!("[{}]", items.iter().map(|item| json!(item).to_string()).collect::<Vec<_>>().join(", "))
    };
    let text = format!(
        "task_id: {}
# One sentence that says when the task is done.
goal: {}

# The paths in scope, as in .gitignore. A glob such as \"app/**/login*.py\" survives a move.
allowed_files: {}
# Never changed, whatever the budget. Keep the key even if the list is empty.
forbidden_files: {}

# Commands that `rulekeep task verify` runs. A sentence is listed for a human to confirm.
acceptance_criteria: {}
rollback_plan: Revert the commit.

# What a human must approve first: globs, commands, kinds of change, or your own words.
approvals_required: [\"new dependency\"]
# How many off-scope files pass with a warning.
violation_budget: 2
# severity: {{\"docs/**\": note, \"config/prod/**\": block}}
# max_files: 10
# time_budget_minutes: 30
# network_egress: [\"pypi.org\"]
",
        json!(id),
        json!(goal),
        list(allowed.to_vec()),
        list(forbidden.collect()),
        list(Vec::from_iter(tests)),
    );
    atomic::write(&path, text).map(|()| path)
}

/// Makes a contract the worktree's active one, and takes its baseline.
pub fn start(repo: &Repo, file: &Path, pick: &Pick) -> Result<Started> {
    let Draft { contract, not_understood, text } = draft::draft(repo, file, pick)?;
    let local = Local::open(repo)?;
    refuse_a_second(repo, local.task.as_ref(), &contract)?;
    let by = local.who.clone();
    let policy = Policy { task: Some(contract.clone()), ..local.sound()?.policy };
    let guarded = policy.watch().writes;
    let mut diff = Diff::take(repo, &Comparison { guarded: &guarded, ..Comparison::default() })?;
    let mut warnings = contract.warnings(&diff.known_paths());
    if contract.allowed_files.as_ref().is_some_and(Vec::is_empty) {
        warnings
            .push(format!("{}: `allowed_files` is empty, so every change is off scope", contract.title()));
    }
    let own = path_in(repo, file);
    let is_users = |path: &String| {
        !path.starts_with(".rulekeep/") && !glob::is_by_product(path) && Some(path) != own.as_ref()
    };
    let dirty: Vec<String> = diff.changes.iter().map(|change| change.path()).filter(is_users).collect();
    draft::check_start(repo, &contract, &dirty, &mut warnings)?;
    feature::check_start(repo, &contract, &mut warnings)?;

    let _lock = repo.lock()?;
    let mut ledger = Ledger::open(repo)?;
    refuse_a_second(repo, ledger.task(repo), &contract)?;
    let id = contract.task_id.clone();
    if let Some((worktree, _)) = ledger.state().tasks.iter().find(|(_, task)| task.id == id) {
        if repo.has_worktree(worktree) {
            return Err(refused(format!(
                "task {id} is active in another worktree. Give this one another `task_id`."
            )));
        }
        // Its worktree is gone, so nobody could end it.
        let (worktree, id, by) = (worktree.clone(), id.clone(), by.clone());
        ledger.record(LedgerEvent::TaskEnded { worktree, id, how: "abandoned".into(), by })?;
    }
    let kept = file_away(repo, file, text, &id, &mut warnings)?;
    let mut task = ActiveTask {
        id,
        file: kept.clone(),
        started: rulekeep_store::now(),
        branch: repo.branch(),
        ..ActiveTask::default()
    };
    baseline::take(repo, &mut task, &mut diff, &guarded)?.save(repo, &task)?;
    ledger.record(LedgerEvent::TaskStarted { worktree: repo.worktree_key(), task: task.clone(), by })?;
    // From here on a later edit of the file is weighed against this version.
    InForce::load(repo, Some(&task), Occasion::Event)?;
    feature::mark(repo, &contract, State::InProgress)?;
    Ok(Started { contract, file: kept, dirty, warnings, not_understood })
}

fn refuse_a_second(repo: &Repo, active: Option<&ActiveTask>, contract: &Contract) -> Result<()> {
    let id = &contract.task_id;
    if let Some(ActiveTask { id, .. }) = active {
        let cure = "End it with `rulekeep task close` or `rulekeep task abandon`, or use another worktree.";
        return Err(refused(format!("task {id} is active in this worktree. {cure}")));
    }
    if !is_task_id(id) {
        return Err(refused(
            "the contract has no `task_id`, and its file's name cannot serve as one. Add one.",
        ));
    }
    if repo.root().join(CLOSED_DIR).join(id).exists() {
        return Err(refused(format!(
            "task {id} is closed already, in {CLOSED_DIR}/{id}. Give this one another `task_id`."
        )));
    }
    Ok(())
}

/// Copies the contract to the tasks' folder, where CI looks for it, unless it is there already.
fn file_away(
    repo: &Repo,
    file: &Path,
    text: Option<String>,
    id: &str,
    warnings: &mut Vec<String>,
) -> Result<String> {
    let is_filed = |path: &String| {
        Path::new(path).parent() == Some(Path::new(TASKS_DIR)) && !rulekeep_plans::brief::is_brief(path)
    };
    if let Some(path) = path_in(repo, file).filter(is_filed) {
        return text.map_or(Ok(()), |text| atomic::write(file, text)).map(|()| path);
    }
    let bytes = text.map_or_else(|| std::fs::read(file).at(file), |text| Ok(text.into_bytes()))?;
    let extension = if file.extension().is_some_and(|extension| extension == "json")
        && !file.ends_with(rulekeep_plans::features::FILE_NAME)
    {
        "json"
    } else {
        "yaml"
    };
    let name = format!("{TASKS_DIR}/{id}.{extension}");
    let target = repo.root().join(&name);
    if let Some(older) = atomic::read(&target)?.filter(|older| *older != bytes) {
        let saved = repo.state_dir().join(format!("saved/{}-{id}.{extension}", rulekeep_store::now()));
        atomic::write(&saved, older)?;
        warnings.push(format!("an earlier {name} was replaced; it is saved as {}", saved.display()));
    }
    atomic::write(&target, bytes).map(|()| name)
}
