use std::process::ExitCode;

use rulekeep_core::wording::count;
use rulekeep_review::formats;
use rulekeep_review::task::{self, Status, Verified};
use rulekeep_text::printable_line;

use crate::output::{self, FormatFlag, STRONG, paint};
use crate::{findings, here};

/// Say how the active task stands: scope, budgets, verification and questions
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match (task::status(&here::repo()?)?, args.format.is_json()) {
        (Some(status), true) => output::json(&status)?,
        (Some(status), false) => show(&status),
        (None, true) => output::json(&serde_json::json!({"task_id": null}))?,
        (None, false) => {
            say!("No task is active in this worktree. Write a contract with `rulekeep task new ID`.")
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn show(status: &Status) {
    let goal = printable_line(status.goal.trim());
    let colon = if goal.is_empty() { "" } else { ": " };
    say!("{}{colon}{goal}\n", paint(STRONG, format!("Task {}", status.task_id)));
    status.halted.iter().for_each(|reason| say!("Halted: {}\n", printable_line(reason)));
    findings::show_findings(&status.check);
    findings::show_list(
        "Approved:",
        status.approvals.iter().map(|claim| format!("{}, by {}", claim.what, claim.by)),
    );
    findings::show_list(
        "Waiting for a human:",
        status.questions.iter().map(|open| format!("{}: {}", open.id, open.summary)),
    );
    say!("Change: {}.", printable_line(&formats::tally(&status.check)));
    if let Some(budget) = status.check.budget {
        say!("Budget: {} of {} spent.", budget.spent, count(budget.limit, "off-scope file"));
    }
    let limit = status.time_budget_minutes.map(|limit| format!(", of {limit}")).unwrap_or_default();
    say!("Time: {}{limit}.", count(status.minutes as usize, "minute"));
    let (state, next) = match status.verified {
        Verified::NothingToRun => ("has no commands", "close"),
        Verified::Passed => ("has passed on the current content", "close"),
        Verified::NotRun => ("has not been run", "verify"),
        Verified::Stale => ("was run on other content", "verify"),
        Verified::Failed => ("has failed", "verify"),
    };
    let first = if status.check.blocks() { "undo or have approved what blocks, then " } else { "" };
    say!("Acceptance {state}.\nNext: {first}`rulekeep task {next}`.");
}
