use std::process::ExitCode;

use rulekeep_store::Ledger;
use rulekeep_store::ledger::{Question, Scope};
use rulekeep_text::printable_line;

use crate::here;
use crate::output::{self, FAINT, FormatFlag, STRONG, paint};

/// List the questions that wait for a human, over all worktrees
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let questions = {
        let _lock = repo.lock_to_read();
        Ledger::open(&repo)?.state().questions.clone()
    };
    if args.format.is_json() {
        output::json(&serde_json::json!({ "questions": questions }))?;
    } else if questions.is_empty() {
        say!("No question waits.");
    } else {
        questions.iter().for_each(show);
        say!("\nAnswer with `rulekeep approve ID` or `rulekeep reject ID`.");
    }
    Ok(ExitCode::SUCCESS)
}

pub fn show(question: &Question) {
    let owner = match &question.scope {
        Scope::Task(id) => format!("task {id}"),
        Scope::Run(id) => format!("run {id}"),
    };
    let owner = paint(FAINT, printable_line(&owner));
    say!("  {}  {}  {owner}", paint(STRONG, &question.id), printable_line(&question.summary));
}
