use std::process::ExitCode;

use rulekeep_review::task;

use crate::here;
use crate::output::{self, FormatFlag};

/// Write a starter contract in .rulekeep/tasks/
#[derive(clap::Args)]
pub struct Args {
    /// The task's name, such as login-401
    id: String,
    /// What the task must achieve
    #[arg(long, value_name = "TEXT", default_value = "")]
    goal: String,
    /// A glob of paths in scope
    #[arg(long, value_name = "GLOB")]
    allow: Vec<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let path = task::new(&here::repo()?, &args.id, &args.goal, &args.allow)?;
    let path = path.strip_prefix(here::folder()?).unwrap_or(&path);
    if args.format.is_json() {
        output::json(&serde_json::json!({"task_id": args.id, "file": path}))?;
    } else {
        say!("Wrote {0}. Fill it in, then run:\n  rulekeep task start {0}", path.display());
    }
    Ok(ExitCode::SUCCESS)
}
