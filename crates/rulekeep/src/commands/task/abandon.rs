use std::process::ExitCode;

use rulekeep_review::task;
use rulekeep_text::printable_line;

use crate::here;
use crate::output::{self, FormatFlag};

/// End the active task, and leave its changes as they are
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let task = task::abandon(&here::repo()?)?;
    if args.format.is_json() {
        output::json(&serde_json::json!({"task_id": task.id, "file": task.file}))?;
    } else {
        say!(
            "Task {} is abandoned. Its changes and {} are left as they are.",
            task.id,
            printable_line(&task.file)
        );
    }
    Ok(ExitCode::SUCCESS)
}
