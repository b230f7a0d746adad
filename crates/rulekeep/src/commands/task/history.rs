use std::process::ExitCode;

use rulekeep_store::Ledger;
use rulekeep_store::deviations::{Decision, history};
use rulekeep_text::printable_line;

use crate::here;
use crate::output::{self, FAINT, FormatFlag, STRONG, paint};

/// List each decision about a task: what changed, who decided, and when
#[derive(clap::Args)]
pub struct Args {
    /// The task; the default is the active one, or else all
    id: Option<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let _lock = repo.lock_to_read();
    let ledger = Ledger::open(&repo)?;
    let mut decisions = history(&ledger)?;
    if let Some(id) = args.id.as_ref().or(ledger.task(&repo).map(|task| &task.id)) {
        decisions.retain(|decision| decision.task == *id);
        anyhow::ensure!(
            !decisions.is_empty(),
            "no task `{}` has been started in this repository",
            printable_line(id)
        );
    }
    if args.format.is_json() {
        output::json(&serde_json::json!({ "history": decisions }))?;
    } else if decisions.is_empty() {
        say!("No task has been started in this repository.");
    } else {
        decisions.iter().for_each(show);
    }
    Ok(ExitCode::SUCCESS)
}

fn show(Decision { task, field, old_value, new_value, who, when, note }: &Decision) {
    let old = old_value.as_ref().map(|old| format!("{old} → ")).unwrap_or_default();
    let (task, by) =
        (paint(STRONG, printable_line(task)), paint(FAINT, format!("({})", printable_line(who))));
    say!("{} {task} {} {by}", paint(FAINT, when), printable_line(&format!("{field}: {old}{new_value}")));
    if !note.is_empty() {
        say!("  {}", printable_line(note));
    }
}
