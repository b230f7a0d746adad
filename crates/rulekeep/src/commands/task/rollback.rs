use std::io::IsTerminal;
use std::process::ExitCode;

use rulekeep_review::task::{self, Rollback, RollbackOptions};
use rulekeep_text::printable_line;

use crate::output::{self, FormatFlag};
use crate::{findings, here, setup};

/// Put the files back as they were when the task started, and end it
///
/// It shows its plan and asks first. What it displaces is saved in git, and commits are left alone.
#[derive(clap::Args)]
pub struct Args {
    /// Do it without asking
    #[arg(long, short)]
    yes: bool,
    /// Also undo changes that were made outside any agent's call
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let roll_back = |apply| task::rollback(&repo, RollbackOptions { apply, all: args.all });
    let mut rollback = roll_back(args.yes)?;
    if args.format.is_json() {
        return output::json(&rollback).map(|()| ExitCode::SUCCESS);
    }
    show_plan(&rollback);
    if !args.yes && std::io::stdin().is_terminal() && setup::confirm()? {
        rollback = roll_back(true)?;
    }
    let Some(saved) = &rollback.saved else {
        say!("Nothing was changed. To roll back, run `rulekeep task rollback --yes`.");
        return Ok(ExitCode::SUCCESS);
    };
    say!(
        "Task {} is rolled back. What it displaced is saved in {saved}; to get a file back:",
        rollback.task_id
    );
    say!("  git restore --source={saved} -- PATH");
    if rollback.has_commits {
        say!("Commits stay as they are. Their undoing is staged, ready to commit.");
    }
    Ok(ExitCode::SUCCESS)
}

fn show_plan(rollback: &Rollback) {
    if !rollback.rollback_plan.is_empty() {
        say!("The contract's rollback plan: {}\n", printable_line(rollback.rollback_plan.trim()));
    }
    findings::show_list(
        "Files:",
        rollback.steps.iter().map(|step| format!("{:<7} {}", step.action, step.path)),
    );
    findings::show_list(
        "Left as they are:",
        rollback.kept.iter().map(|(path, why)| format!("{path}: {why}")),
    );
}
