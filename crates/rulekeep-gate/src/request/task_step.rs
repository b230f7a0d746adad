//! `task start`, `verify` and `close` from inside a sandbox, where the task's records are read-only.
//!
//! The hook never runs an acceptance command: those stay in the sandbox, and only their result comes out.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rulekeep_store::journal::run_id;
use rulekeep_store::watch::Activity;
use rulekeep_store::{At, Repo, Result, atomic};

use super::{RECEIPT, Request, receipts};
use crate::event::{Deed, Event, EventKind};

impl Request {
    /// Where the hook leaves the result of a verification that ran in a sandbox.
    pub fn verified_path(repo: &Repo) -> PathBuf {
        repo.worktree_state_dir().join("task-run.json")
    }

    /// Carries out the task steps in a call's output, and returns what the agent is to be told. Call it
    /// before the event is handled: the steps take the lock, and must still count as that call's doing.
    pub fn redeem_task_steps(event: &Event) -> Vec<String> {
        let EventKind::After { call, output, .. } = &event.kind else { return Vec::new() };
        let has_receipt =
            call.deeds.iter().any(|deed| matches!(deed, Deed::Shell { .. })) && output.contains(RECEIPT);
        let repo = has_receipt.then(|| Repo::discover(&event.cwd)).flatten();
        let is_permitted = |repo: &Repo| crate::kernel::Link::current().is_none_or(|link| link.is_of(repo));
        let Some(repo) = repo.filter(is_permitted) else { return Vec::new() };
        let steps =
            receipts(output, &Activity::of(&repo), &run_id(event.host.name, &event.session), &call.id);
        let told =
            steps.iter().map(|step| step.take_task_step(&repo).unwrap_or_else(|error| error.to_string()));
        told.filter(|text| !text.is_empty())
            .map(|text| format!("rulekeep: {}", rulekeep_text::printable(&text)))
            .collect()
    }

    pub(crate) fn is_task_step(&self) -> bool {
        matches!(self, Self::StartTask { .. } | Self::Verified { .. } | Self::CloseTask)
    }

    fn take_task_step(&self, repo: &Repo) -> Result<String> {
        let program = std::env::current_exe().at(Path::new("rulekeep"))?;
        let mut command = Command::new(&program);
        match self {
            Self::Verified { run } => {
                return atomic::write_json(&Self::verified_path(repo), run).map(|()| String::new());
            }
            Self::CloseTask => command.args(["task", "close"]),
            Self::StartTask { file, task, feature } => {
                let options = [("task", task), ("feature", feature)].into_iter();
                let options =
                    options.filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
                command.args(["task", "start"]).args(options).arg("--").arg(file)
            }
            _ => return Ok(String::new()),
        };
        let output = command
            .current_dir(repo.root())
            .stdin(Stdio::null())
            .env("NO_COLOR", "1")
            .output()
            .at(&program)?;
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned())
    }
}
